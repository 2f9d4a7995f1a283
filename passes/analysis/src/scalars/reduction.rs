//! Variables into which iterations only combine values, by one operation.

use super::Usage;
use crate::evaluate::Evaluator;
use parcc_model::ir::{Cast, Op, Operator, Relation, Type, ValueId};
use parcc_model::proof::{Reduction, Role};
use rustc_hash::FxHashSet;

pub struct Found {
    pub role: Role,
    pub reorders_floats: bool,
}

pub fn find(evaluator: &mut Evaluator, usage: &Usage, phi: ValueId) -> Option<Found> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    // The partial results: all that is computed from the variable.
    let (mut chain, mut pending) = (FxHashSet::from_iter([phi]), vec![phi]);
    while let Some(value) = pending.pop() {
        pending.extend(
            region.users[value]
                .iter()
                .filter(|&&user| region.is_in_loop(user) && chain.insert(user)),
        );
    }
    // A `bool` is cut to one bit when it is read.
    let is_truth = body[phi].ty.bits() == Some(8)
        && chain
            .iter()
            .any(|&it| body[it].op == Op::Cast(Cast::Truncate) && body[it].ty.bits() == Some(1));
    let (mut operations, mut steps, mut reorders_floats) = (Vec::new(), Vec::new(), false);
    for &link in chain.iter().filter(|&&link| link != phi) {
        let partial: Vec<_> =
            body[link].operands.iter().map(|operand| chain.contains(operand)).collect();
        let operation = match (&body[link].op, &partial[..]) {
            (Op::Get(slot) | Op::Set(slot), _) if *slot == usage.slot => continue,
            (Op::Phi { .. }, _)
                if !partial.contains(&false) && region.home(link) != region.header() =>
            {
                continue;
            }
            (Op::Select, [false, true, true]) | (Op::Cast(Cast::ResizeReal), _) => continue,
            (Op::Cast(Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate), _)
                if body[link].ty.bits() >= body[phi].ty.bits() =>
            {
                continue;
            }
            (Op::Cast(Cast::Truncate | Cast::ZeroExtend), _) if is_truth => continue,
            (Op::Compare { relation: Relation::NotEqual, .. }, [true, false])
                if is_truth && body.integer(body[link].operands[1]) == Some(0) =>
            {
                continue;
            }
            (Op::MultiplyAdd { may_reassociate }, [false, false, true]) => {
                reorders_floats |= !may_reassociate;
                Reduction::Sum
            }
            (Op::RealBinary { operator, may_reassociate }, &[left, right]) if left != right => {
                reorders_floats |= !may_reassociate;
                operation_of(*operator, left)?
            }
            (Op::Binary { operator, .. }, &[left, right]) if left != right => {
                steps.push((link, body[link].operands[usize::from(left)]));
                operation_of(*operator, left)?
            }
            _ => return None,
        };
        operations.push(operation);
    }
    let operation =
        *operations.first().filter(|first| operations.iter().all(|other| other == *first))?;
    let is_closed = usage.sets.iter().all(|set| chain.contains(set))
        && chain.contains(&region.first_and_next(phi)?.1);
    let is_signed = |&(link, _): &(ValueId, ValueId)| {
        matches!(body[link].op, Op::Binary { no_signed_wrap: true, .. })
            && body[link].ty == body[phi].ty
    };
    let may_overflow = steps.iter().any(is_signed)
        && !(operation == Reduction::Sum && only_grows(evaluator, phi, &steps));
    let is_closed = is_closed && (!is_truth || matches!(operation, Reduction::And | Reduction::Or));
    (is_closed && body[phi].ty != Type::Pointer)
        .then_some(Found { role: Role::Reduction { operation, may_overflow }, reorders_floats })
}

fn operation_of(operator: Operator, is_partial_left: bool) -> Option<Reduction> {
    match operator {
        Operator::Add => Some(Reduction::Sum),
        Operator::Subtract if is_partial_left => Some(Reduction::Sum),
        Operator::Multiply => Some(Reduction::Product),
        Operator::And => Some(Reduction::And),
        Operator::Or => Some(Reduction::Or),
        Operator::Xor => Some(Reduction::Xor),
        _ => None,
    }
}

/// Whether no partial sum can exceed the total, or no run can last long enough to overflow one.
fn only_grows(evaluator: &mut Evaluator, phi: ValueId, steps: &[(ValueId, ValueId)]) -> bool {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let is_short =
        evaluator.tested(region.id).is_some_and(|tested| body[tested.phi].ty.bits() <= Some(32));
    let is_small = |&(link, amount): &(ValueId, ValueId)| match body[amount].op {
        Op::Integer(_) => {
            evaluator.plain_integer(amount).is_some_and(|amount| amount.unsigned_abs() < 256)
        }
        Op::Cast(Cast::SignExtend | Cast::ZeroExtend) => {
            let is_once =
                steps.len() == 1 && region.cfg.innermost_loop[region.home(link)] == Some(region.id);
            body[body[amount].operands[0]].ty.bits() <= Some(8) || (is_short && is_once)
        }
        _ => false,
    };
    if body[phi].ty.bits() == Some(64) && steps.iter().all(is_small) {
        return true;
    }
    let first = region.first_and_next(phi).map_or(phi, |values| values.0);
    evaluator.plain_integer(first) >= Some(0)
        && steps.iter().all(|&(link, amount)| {
            let amount = evaluator.signed(amount);
            matches!(body[link].op, Op::Binary { operator: Operator::Add, .. })
                && evaluator.system(region.home(link)).is_not_negative(&amount)
        })
}
