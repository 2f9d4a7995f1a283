//! What is known of the whole program before any region is judged.

mod calls;
mod constants;
mod names;
mod paths;
mod process;
mod summary;
mod users;
mod walk;

pub use calls::Calls;
pub use paths::{ends_the_run, failure_from, last_instructions, usual_successors};
pub use summary::{Effect, Summary, Target, effects_of};
pub use walk::{Step, Walk};

use crate::flatten::{Inlined, flatten};
use crate::library::{self, Model};
use crate::points_to::PointsTo;
use crate::verdict::Footprints;
use index_vec::IndexVec;
use parcc_model::ir::{Body, ValueId};
use parcc_model::program::{FunctionId, Program};
use rustc_hash::FxHashSet;
use std::sync::OnceLock;

pub struct WholeProgram {
    pub program: Program,
    pub(crate) points_to: PointsTo,
    pub(crate) calls: Calls,
    /// The callees that flattening copied into each function.
    pub(crate) inlined: IndexVec<FunctionId, Vec<Inlined>>,
    pub(crate) summaries: IndexVec<FunctionId, Summary>,
    /// The project's own code has a `catch`.
    pub(crate) catches: bool,
    pub(crate) footprints: Footprints,
    uses: OnceLock<users::Uses>,
}

impl WholeProgram {
    /// `hosts` are the functions whose loops will be judged.
    pub fn new(mut program: Program, hosts: &FxHashSet<FunctionId>) -> Self {
        library::prefer_models(&mut program);
        let inlined = flatten(&mut program, hosts);
        let points_to = PointsTo::new(&program);
        let calls = Calls::new(&program, &points_to);
        let mut whole = Self {
            program,
            points_to,
            calls,
            inlined,
            summaries: IndexVec::new(),
            catches: false,
            footprints: Footprints::default(),
            uses: OnceLock::new(),
        };
        let catches = whole.calls_to(&["__cxa_begin_catch"]).any(|(function, call)| {
            whole.program.files[whole.program.functions[function].body[call].position.file].is_own
        });
        whole.catches = catches;
        whole.summaries = summary::summarise(&whole);
        whole
    }

    /// The model of the library function that an instruction calls directly.
    pub(crate) fn model_of(&self, body: &Body, call: ValueId) -> Option<Model> {
        library::model_of(&self.program, body, call)
    }
}
