//! Puts the parts together: a proof for a loop, or what stands in the way of one.
//!
//! A loop is first tried as it stands. If that fails, it is tried for the constants that reach it, and
//! then with the statements that stood in the way running in order. Last come the likely targets of its
//! indirect calls.

mod attempt;
mod checks;
mod clones;
mod counting;
mod footprint;
mod fork;
mod guard;
mod hazards;
mod input;
mod observed;
mod ordering;
mod pairs;
mod producer;
mod stages;
mod targets;
mod waits;

use crate::accesses::Effects;
use crate::configuration::Configuration;
use crate::region::Region;
use crate::whole::WholeProgram;
pub use attempt::Obstacles;
use attempt::{Case, Order};
pub use footprint::Footprints;
pub use pairs::pairing;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::{Position, Span};
use parcc_model::program::FunctionId;
use parcc_model::proof::Proof;
use parcc_model::remedy::Expense;
use parcc_model::syntax::{LoopSyntax, UnitSyntax};
pub use targets::Target;

#[derive(Clone, Copy)]
pub struct Question<'q> {
    pub host: FunctionId,
    pub statement: Span,
    /// If the statement is a sequence, not a loop: the first line of each task.
    pub tasks: &'q [u32],
    /// The lines between which traces saw a dependence, the earlier one first.
    pub traced_waits: &'q [[u32; 2]],
    /// The syntax of the units that the loop reaches. Without it, macros count as plain numbers.
    pub syntax: &'q [&'q UnitSyntax],
    /// Take it that iterations share no memory, wherever a trace could show that they did not.
    pub trusts_trace: bool,
    /// The proof may rest on `float-reorder`.
    pub reorders_floats: bool,
    /// The user lets any input be read early.
    pub reads_ahead: bool,
    /// The patch may copy memory, defer updates or inspect indices.
    pub rewrites: bool,
}

/// What the analysis asks of the profile and of the source text.
pub trait Surroundings: Sync {
    /// Whether the profiled runs made the call at a place.
    fn was_called(&self, place: Position) -> bool;
    /// Where the function starts that a call led to for most of its sampled time.
    fn hottest_target(&self, call: Position) -> Option<Position>;
    /// Whether a loop would still gain from threads.
    fn affords(&self, statement: Span, expense: Expense) -> bool;
    /// Whether some text holds a word.
    fn mentions(&self, text: Span, word: &str) -> bool;
    /// Whether some lines hold more than numbers and punctuation.
    fn has_name(&self, text: Span) -> bool;
    /// Whether the assignment or declaration at a place ends in a number that is written out.
    fn assigns_number(&self, place: Position) -> bool;
    /// The identifier that starts at a place.
    fn word_at(&self, place: Position) -> Option<String>;
    /// Whether the project's text has OpenMP directives already.
    fn has_directives(&self) -> bool;
}

pub fn prove(
    whole: &WholeProgram,
    question: &Question,
    surroundings: &dyn Surroundings,
) -> Result<Proof, Vec<Obstacle>> {
    prove_for(whole, question, surroundings, &[]).or_else(|obstacles| {
        let targets = Some(targets::likely(whole, question.host, question.statement, surroundings))
            .filter(|it| !it.is_empty() && question.tasks.is_empty());
        targets
            .and_then(|targets| prove_for(whole, question, surroundings, &targets).ok())
            .ok_or(obstacles)
    })
}

fn prove_for(
    whole: &WholeProgram,
    question: &Question,
    surroundings: &dyn Surroundings,
    targets: &[Target],
) -> Result<Proof, Vec<Obstacle>> {
    let region = match question.tasks {
        [] => Region::new(whole, question.host, question.statement, targets),
        _ => Region::of_sequence(whole, question.host, question.statement)
            .ok_or(Code::Remedy.about("move its statements", &[question.statement.start])),
    };
    let mut region = region.map_err(|obstacle| vec![obstacle])?;
    let configuration = Configuration::new(&region, question.syntax);
    region.unsure = configuration.unsure_pointers(&region, surroundings);
    let effects = Effects::of(&region);
    let case = Case {
        region: &region,
        configuration: &configuration,
        effects: &effects,
        question,
        surroundings,
        targets,
    };
    if !question.tasks.is_empty() {
        return fork::prove(&case);
    }
    case.attempt(&[], Order::default()).or_else(|failure| {
        clones::prove(&case, &failure)
            .or_else(|| stages::prove(&case, &failure))
            .ok_or(failure.obstacles)
    })
}

impl<'q> Question<'q> {
    /// Without syntax or traces, and with every remedy allowed.
    pub fn plain(host: FunctionId, statement: Span) -> Self {
        Self {
            host,
            statement,
            tasks: &[],
            traced_waits: &[],
            syntax: &[],
            trusts_trace: false,
            reorders_floats: true,
            reads_ahead: false,
            rewrites: true,
        }
    }

    fn loop_syntax(&self) -> Option<&'q LoopSyntax> {
        self.syntax.iter().find_map(|unit| unit.statement(self.statement)?.as_ref().ok())
    }
}
