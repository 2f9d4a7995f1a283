//! A loop whose last statements run in the order of its iterations, while the rest does not wait.

use super::attempt::{Case, Failure};
use crate::region::Region;
use parcc_model::ir::{Op, ValueId};
use parcc_model::position::{Position, Span};
use parcc_model::proof::Proof;
use parcc_model::remedy::Expense;

const MOST_ATTEMPTS: usize = 4;
/// The starts of the names of the functions that do not work alike on every thread.
const TIED_TO_THREAD: [&str; 5] = ["__errno_location", "perror", "strerror", "MPI_", "getrusage"];

pub fn prove(case: &Case, failure: &Failure) -> Option<Proof> {
    let mut section = section_from(case, failure.first_offender?)?;
    for _ in 0..MOST_ATTEMPTS {
        case.surroundings.affords(case.region.span, Expense::Ordering(section)).then_some(())?;
        match case.attempt(&[], Some(section)) {
            Ok(proof) => return Some(proof),
            Err(failure) => {
                section = section_from(case, failure.first_offender?)
                    .filter(|longer| longer.start < section.start)?
            }
        }
    }
    None
}

/// Whether a hazard is gone if the calls are made in order, though by different threads.
pub fn is_matter_of_order(region: &Region, call: ValueId) -> bool {
    let is_odd = |&value: &ValueId| matches!(region.body[value].op, Op::Symbol(it) if region.whole.program.symbols[it].data().is_some_and(|it| it.is_odd_format));
    region
        .library_name(call)
        .is_some_and(|name| TIED_TO_THREAD.iter().all(|start| !name.starts_with(start)))
        && !region.body[call].operands.iter().any(is_odd)
}

/// The statements of the body from the one that holds a place. Some must come before it.
fn section_from(case: &Case, place: Position) -> Option<Span> {
    let region = case.region;
    let Some(syntax) = case.question.loop_syntax() else {
        let inner = region.cfg.loops.iter().filter_map(|found| region.body.loop_span(found));
        let around = inner.filter(|span| span.start > region.span.start && span.contains(place));
        let start = around.map(|span| span.start).min().unwrap_or(Position { column: 0, ..place });
        return (start > region.span.start).then_some(Span { start, end: region.span.end });
    };
    let statements = &syntax.body.statements;
    let first =
        statements.iter().rposition(|(span, _)| span.start <= place).filter(|&index| index > 0)?;
    Some(Span { start: statements[first].0.start, end: statements.last()?.0.end })
}
