//! Whether something can happen after a point in the program, through calls and returns.

use super::WholeProgram;
use parcc_model::cfg::{BlockId, ENTRY};
use parcc_model::ir::{Body, Op, ValueId};
use parcc_model::position::Position;
use parcc_model::program::FunctionId;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// This is what the walk looks for.
    Hit,
    /// Nothing past this matters.
    Stop,
    Pass,
    /// A branch that takes only this successor.
    Only(usize),
}

pub struct Walk<'w, F> {
    whole: &'w WholeProgram,
    step: F,
    /// The functions in which a hit can be reached from the entry.
    exposed: FxHashMap<FunctionId, Position>,
}

impl<'w, F: Fn(FunctionId, &Body, ValueId) -> Step> Walk<'w, F> {
    /// `holders` are the functions that have a hit.
    pub fn new(
        whole: &'w WholeProgram,
        holders: impl IntoIterator<Item = FunctionId>,
        step: F,
    ) -> Self {
        let mut walk = Self { whole, step, exposed: FxHashMap::default() };
        let mut pending: Vec<_> = holders.into_iter().collect();
        while let Some(function) = pending.pop() {
            if !walk.exposed.contains_key(&function)
                && let Err(hit) = walk.within(function, ENTRY, 0)
            {
                walk.exposed.insert(function, hit);
                pending.extend(whole.calls.callers[function].iter().map(|site| site.0));
            }
        }
        walk
    }

    /// A hit that can follow the start of a block.
    pub fn after_start_of(&self, function: FunctionId, block: BlockId) -> Option<Position> {
        self.from(vec![(function, block, 0)])
    }

    /// A hit that can follow an instruction.
    pub fn after(&self, function: FunctionId, value: ValueId) -> Option<Position> {
        self.from(self.point_after((function, value)).into_iter().collect())
    }

    fn point_after(
        &self,
        (function, value): (FunctionId, ValueId),
    ) -> Option<(FunctionId, BlockId, usize)> {
        let mut blocks = self.whole.program.functions[function].body.blocks.iter_enumerated();
        blocks.find_map(|(id, block)| {
            Some((function, id, block.values.iter().position(|&other| other == value)? + 1))
        })
    }

    fn from(&self, mut pending: Vec<(FunctionId, BlockId, usize)>) -> Option<Position> {
        let mut left = FxHashSet::default();
        while let Some((function, block, index)) = pending.pop() {
            match self.within(function, block, index) {
                Err(hit) => return Some(hit),
                Ok(true) if left.insert(function) => {
                    pending.extend(
                        self.whole.calls.callers[function]
                            .iter()
                            .filter_map(|&site| self.point_after(site)),
                    );
                }
                Ok(_) => {}
            }
        }
        // A `longjmp` may lead back to any of these.
        let mut functions = self
            .whole
            .program
            .functions
            .iter_enumerated()
            .filter(|(_, function)| function.returns_twice);
        if let Some(hit) = functions.find_map(|(id, function)| {
            function.body.blocks.indices().find_map(|block| self.within(id, block, 0).err())
        }) {
            return Some(hit);
        }
        // Code without IR may call these at any time: handlers, callbacks and a library's exports.
        let symbols = self.whole.program.symbols.iter_enumerated();
        let called_back = symbols
            .filter(|(id, symbol)| symbol.name != "main" && self.whole.points_to.has_escaped(*id));
        called_back
            .flat_map(|(_, symbol)| symbol.definitions())
            .find_map(|function| self.exposed.get(function).copied())
    }

    /// Returns whether the function can be left, or else a hit.
    fn within(&self, function: FunctionId, block: BlockId, index: usize) -> Result<bool, Position> {
        let body = &self.whole.program.functions[function].body;
        let callees = self.whole.calls.callees[function].iter();
        let hits: FxHashMap<_, _> = callees
            .filter_map(|(call, callee)| Some((*call, *self.exposed.get(callee)?)))
            .collect();
        let (mut pending, mut seen, mut can_leave) =
            (vec![(block, index)], FxHashSet::default(), false);
        'blocks: while let Some((block, index)) = pending.pop() {
            let mut successors = &body.blocks[block].successors[..];
            for &value in &body.blocks[block].values[index..] {
                match ((self.step)(function, body, value), hits.get(&value)) {
                    (Step::Hit, _) => return Err(body[value].position),
                    (_, Some(&hit)) => return Err(hit),
                    (Step::Stop, _) => continue 'blocks,
                    (Step::Only(side), _) => successors = &successors[side..=side],
                    (Step::Pass, _) => {
                        can_leave |= matches!(body[value].op, Op::Return | Op::Resume)
                            || (self.whole.catches
                                && body[value].op == Op::Call { may_unwind: true })
                    }
                }
            }
            pending.extend(
                successors.iter().filter(|&&next| seen.insert(next)).map(|&next| (next, 0)),
            );
        }
        Ok(can_leave)
    }
}
