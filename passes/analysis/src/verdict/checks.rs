//! Error checks that can be made for all iterations before the loop starts.

use super::attempt::Case;
use crate::evaluate::Evaluator;
use itertools::Itertools;
use parcc_model::ir::{Op, ValueId};
use parcc_model::position::Position;
use parcc_model::remedy::Expense;
use parcc_model::syntax::Head;

/// The index among the body's `if` statements of the one that leads to a place, if its condition reads
/// only the counter and what the loop leaves alone.
pub fn leading_to(evaluator: &mut Evaluator, case: &Case, place: Position) -> Option<usize> {
    let (region, body, syntax) = (case.region, &case.region.body, case.question.loop_syntax()?);
    let index = syntax.body.checks.iter().position(|check| check.consequence.contains(place))?;
    let (check, counter) = (&syntax.body.checks[index], evaluator.tested(region.id)?.phi);
    let code =
        region.values().filter(|&value| check.condition.contains(body[value].anchor)).collect_vec();
    let written = case.effects.written();
    let is_steady = |&value: &ValueId| match body[value].op {
        Op::Get(slot) => {
            !region.assigned.contains(&slot)
                || (body.underlying(value) == counter
                    && matches!(body[counter].op, Op::Phi { slot: Some(own), .. } if own == slot))
        }
        Op::Load(_) => {
            written.iter().all(|write| !write.0.meets(&region.objects(body[value].operands[0])))
        }
        _ => !region.acts(value),
    };
    let in_body = syntax.body.statements.first()?.0.start..=region.span.end;
    let mut names = syntax.references.iter().filter(|it| check.bytes.contains(&it.expanded_at));
    let is_canonical = !matches!(syntax.head, Head::Parts { counter: None, .. });
    (is_canonical
        // A macro may add a statement after the `if`.
        && syntax.body.statements.iter().all(|it| !check.consequence.contains(it.0.start))
        && code.iter().all(is_steady)
        && names.all(|it| !in_body.contains(&it.declared))
        && syntax.body.continues.iter().all(|&at| at > check.bytes.start)
        && evaluator.conditions_of(region.home(*code.first()?))?.is_empty()
        && case.surroundings.affords(region.span, Expense::Checks))
    .then_some(index)
}
