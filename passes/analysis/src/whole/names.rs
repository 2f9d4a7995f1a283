//! What the source calls the memory that is written at a place.

use super::WholeProgram;
use crate::Surroundings;
use crate::region::name_of;
use parcc_model::ir::Op;
use parcc_model::position::Position;

impl WholeProgram {
    pub fn name_at(&self, place: Position, surroundings: &dyn Surroundings) -> Option<String> {
        let before = self.program.functions.iter().filter(|function| {
            function.position.file == place.file && function.position.line <= place.line
        });
        let bodies = before.map(|function| &function.body);
        let mut found = bodies.flat_map(|body| {
            body.placed()
                .filter(move |&(_, value)| body[value].anchor == place)
                .map(move |it| (body, it.1))
        });
        found.find_map(|(body, value)| match body[value].op {
            Op::Set(slot) => Some(body.slots[slot].variable.name.clone()),
            Op::Store(_) | Op::Copy | Op::Fill => {
                Some(name_of(&self.program, body, body[value].operands[0], &|at| {
                    surroundings.word_at(at)
                }))
            }
            _ => self
                .model_of(body, value)
                .filter(|model| model.uses_stream())
                .map(|_| "a stream, file or buffer".into()),
        })
    }
}
