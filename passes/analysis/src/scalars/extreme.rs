//! Variables that keep the least or greatest value so far, and those assigned along with them.
//!
//! Among floating-point values, the first of two equal ones wins, and `0.0` equals `-0.0`. So they
//! are a plain reduction only if no candidate can be `-0.0`, and the start is an ordinary number.

use super::Usage;
use crate::configuration::Written;
use crate::evaluate::Evaluator;
use crate::region::Region;
use itertools::Itertools;
use parcc_model::cfg::BlockId;
use parcc_model::ir::{Body, Cast, Domain, Op, Operator, Relation, SlotId, Type, ValueId};
use parcc_model::proof::{Reduction, Role};
use rustc_hash::FxHashSet;

/// How deep two expressions are compared.
const MOST_DEPTH: u32 = 12;

pub struct Found {
    pub role: Role,
    pub companions: Vec<SlotId>,
    /// How an integer is compared.
    pub is_signed: Option<bool>,
}

/// One place where the variable is compared with a candidate and may take it.
struct Update {
    comparison: ValueId,
    candidate: ValueId,
    /// The candidate as it is computed again for the assignment.
    taken: ValueId,
    is_greatest: bool,
    /// It keeps the old value on a tie, and where the candidate is NaN.
    is_strict: bool,
    /// The block that branches, unless it is a select.
    fork: Option<BlockId>,
}

pub fn find(evaluator: &Evaluator, usage: &Usage, usages: &[Usage]) -> Option<Found> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let phi =
        usage.phi.filter(|_| usage.carried_read.is_some() && body.slots[usage.slot].is_whole)?;
    let (mut chain, mut pending) = (FxHashSet::from_iter([phi]), vec![phi]);
    let mut comparisons = FxHashSet::default();
    while let Some(value) = pending.pop() {
        for &user in region.users[value].iter().filter(|&&user| region.is_in_loop(user)) {
            match body[user].op {
                Op::Compare { .. } => _ = comparisons.insert(user),
                Op::Cast(Cast::SignExtend | Cast::ZeroExtend)
                    if let [only] = region.users[user][..]
                        && matches!(body[only].op, Op::Compare { .. }) =>
                {
                    _ = comparisons.insert(only)
                }
                Op::Get(slot) | Op::Set(slot) if slot != usage.slot => return None,
                Op::Get(_) | Op::Set(_) | Op::Phi { .. } | Op::Select => {
                    pending.extend(chain.insert(user).then_some(user))
                }
                Op::Call { .. } if library_extreme(region, user).is_some() => {
                    pending.extend(chain.insert(user).then_some(user))
                }
                _ => return None,
            }
        }
    }

    let mut updates = Vec::new();
    for &link in chain.iter().filter(|&&link| link != phi) {
        let is_merge = !matches!(body[link].op, Op::Select | Op::Call { .. })
            && body[link].operands.iter().all(|operand| chain.contains(operand));
        if !is_merge {
            updates.push(update(evaluator, link, &chain)?);
        } else if region.home(link) == region.header() && matches!(body[link].op, Op::Phi { .. }) {
            return None;
        }
    }
    let is_greatest = updates.first()?.is_greatest;
    let is_used_once = |comparison: &ValueId| {
        region.users[*comparison].len() == 1
            && updates.iter().any(|update| update.comparison == *comparison)
    };
    if updates.iter().any(|update| update.is_greatest != is_greatest)
        || !comparisons.iter().all(is_used_once)
        || !chain.contains(&region.first_and_next(phi)?.1)
    {
        return None;
    }

    let companions = companions(region, usage, usages, &updates)?;
    let is_strict = updates.iter().all(|update| update.is_strict);
    let is_plain = companions.is_empty()
        && (body[phi].ty != Type::Real
            || {
                let first = body.underlying(region.first_and_next(phi)?.0);
                let is_ordinary = matches!(body[first].op, Op::Real(start) if start.is_finite() && start.to_bits() != (-0.0f64).to_bits());
                is_ordinary
                    && updates.iter().all(|update| {
                        (update.is_strict
                            || update.fork.is_none() && body[update.comparison].ty == Type::Real)
                            && is_never_minus_zero(evaluator, update.candidate, MOST_DEPTH)
                    })
            });
    let role = match is_plain {
        true => Role::Reduction {
            operation: if is_greatest { Reduction::Max } else { Reduction::Min },
            may_overflow: false,
        },
        false if is_strict => Role::Extreme { is_greatest },
        false => return None,
    };
    let is_signed = |update: &Update| match body[update.comparison].op {
        Op::Compare { domain: domain @ (Domain::Signed | Domain::Unsigned), .. } => {
            Some(narrowed(body, update.comparison).map_or(domain == Domain::Signed, |it| it.1))
        }
        _ => None,
    };
    let is_signed = updates.iter().map(is_signed).all_equal_value().ok()?;
    (body[phi].ty != Type::Pointer).then_some(Found { role, companions, is_signed })
}

/// The sides of a comparison before both were widened alike, and whether they count as signed.
fn narrowed(body: &Body, comparison: ValueId) -> Option<([ValueId; 2], bool)> {
    let [left, right] = [0, 1].map(|side| &body[body[comparison].operands[side]]);
    let is_signed = match (&left.op, &body[comparison].op) {
        (Op::Cast(Cast::ZeroExtend), _) => false,
        (Op::Cast(Cast::SignExtend), Op::Compare { domain: Domain::Signed, .. }) => true,
        _ => return None,
    };
    (left.op == right.op && body[left.operands[0]].ty == body[right.operands[0]].ty)
        .then(|| ([left.operands[0], right.operands[0]], is_signed))
}

/// Whether a call is of `fmax`, or else of `fmin`.
fn library_extreme(region: &Region, call: ValueId) -> Option<bool> {
    match region.library_name(call)? {
        "fmax" | "fmaxf" | "maxnum" => Some(true),
        "fmin" | "fminf" | "minnum" => Some(false),
        _ => None,
    }
}

fn update(evaluator: &Evaluator, link: ValueId, chain: &FxHashSet<ValueId>) -> Option<Update> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    if let Some(is_greatest) = library_extreme(region, link) {
        let candidate =
            *body[link].operands[1..].iter().find(|operand| !chain.contains(operand))?;
        return Some(Update {
            comparison: link,
            candidate,
            taken: candidate,
            is_greatest,
            is_strict: false,
            fork: None,
        });
    }
    let (fork, condition, sides) = deciding_branch(region, link, chain)?;
    let takes_if_true = chain.contains(&sides[1]);
    let (taken, kept) = (sides[usize::from(!takes_if_true)], sides[usize::from(takes_if_true)]);
    let (Op::Compare { relation, domain }, &[left, right]) =
        (&body[condition].op, &body[condition].operands[..])
    else {
        return None;
    };
    let [left, right] = narrowed(body, condition).map_or([left, right], |it| it.0);
    let (candidate, old, relation) = if chain.contains(&right) {
        (left, right, *relation)
    } else {
        (right, left, relation.mirrored())
    };
    // The negation of a comparison of floating-point numbers holds for NaN too.
    if !takes_if_true && *domain == Domain::Real
        || chain.contains(&candidate)
        || body.underlying(old) != body.underlying(kept)
    {
        return None;
    }
    let (is_greatest, is_strict) = match if takes_if_true { relation } else { relation.negated() } {
        Relation::Greater => (true, true),
        Relation::GreaterOrEqual => (true, false),
        Relation::Less => (false, true),
        Relation::LessOrEqual => (false, false),
        _ => return None,
    };
    are_equal(evaluator, candidate, taken, MOST_DEPTH).then_some(Update {
        comparison: condition,
        candidate,
        taken,
        is_greatest,
        is_strict,
        fork,
    })
}

/// The block that branches, its condition, and the values that the two ways give. Other ways may
/// lead to the same phi with the old value, as in `if (valid && x > best)`.
fn deciding_branch(
    region: &Region,
    link: ValueId,
    chain: &FxHashSet<ValueId>,
) -> Option<(Option<BlockId>, ValueId, [ValueId; 2])> {
    let (body, join) = (&region.body, region.home(link));
    if let Some((condition, sides)) = region.choice(link) {
        return Some((
            region.cfg.dominator[join].filter(|_| body[link].op != Op::Select),
            condition,
            sides,
        ));
    }
    let (side, taken) =
        body.incoming(link).filter(|(_, value)| !chain.contains(value)).exactly_one().ok()?;
    let &[fork] = &region.cfg.predecessors[side][..] else { return None };
    let (_, kept) = body
        .incoming(link)
        .find(|&(from, _)| from == fork && body.terminator(fork).op == Op::Branch)?;
    let sides = if body.blocks[fork].successors[0] == side { [taken, kept] } else { [kept, taken] };
    Some((Some(fork), body.terminator(fork).operands[0], sides))
}

/// The variables that the updates also assign; `None` if they do anything else, or if an assignment
/// of the variable itself is not one of theirs.
fn companions(
    region: &Region,
    usage: &Usage,
    usages: &[Usage],
    updates: &[Update],
) -> Option<Vec<SlotId>> {
    let body = &region.body;
    let (mut found, mut guarded) = (Vec::new(), Vec::new());
    for (fork, taken) in updates.iter().filter_map(|update| Some((update.fork?, update.taken))) {
        let sides = &body.blocks[fork].successors;
        for &side in sides.iter().filter(|&&side| region.cfg.predecessors[side].len() == 1) {
            let &[join] = &body.blocks[side].successors[..] else { return None };
            if region.cfg.dominator[join] != Some(fork) && !sides.contains(&join) {
                return None;
            }
            // A thread takes candidates that the serial loop passes over, so nothing there may trap.
            let mut repeated = vec![taken];
            for &value in body.blocks[side].values.iter().rev() {
                if repeated.contains(&value) {
                    repeated.extend(&body[value].operands);
                } else if may_trap(&body[value].op) {
                    return None;
                }
            }
            let assigns_it =
                body.blocks[side].values.iter().any(|value| usage.sets.contains(value));
            for &value in body.blocks[side].values.iter().filter(|&&value| region.acts(value)) {
                let Op::Set(slot) = body[value].op else { return None };
                guarded.push(value);
                found.extend(
                    Some(slot).filter(|&slot| slot != usage.slot && !found.contains(&slot)),
                );
                if !assigns_it {
                    return None;
                }
            }
            // What is computed for the update alone must not reach the rest of the iteration.
            let is_accounted = |phi| matches!(body[phi].op, Op::Phi { slot: Some(slot), .. } if slot == usage.slot || found.contains(&slot));
            if body.phis(join).filter(|&phi| !is_accounted(phi)).count() > usize::from(!assigns_it)
            {
                return None;
            }
        }
    }
    let is_own = |set: &ValueId| {
        guarded.contains(set)
            || !matches!(
                body[body.underlying(body[*set].operands[0])].op,
                Op::Real(_) | Op::Integer(_)
            )
    };
    let follows = |slot: &SlotId| {
        let companion = usages.iter().find(|other| other.slot == *slot);
        companion.is_some_and(|other| {
            let is_read = region.values().any(|value| body[value].op == Op::Get(*slot));
            !is_read
                && body.slots[*slot].is_whole
                && other.sets.iter().all(|set| guarded.contains(set))
                && other.sets.len() == updates.len()
        })
    };
    (usage.sets.iter().all(is_own) && found.iter().all(follows)).then_some(found)
}

fn may_trap(op: &Op) -> bool {
    use Operator::*;
    matches!(
        op,
        Op::Load(_)
            | Op::Call { .. }
            | Op::Binary { operator: Divide | DivideUnsigned | Remainder | RemainderUnsigned, .. }
    )
}

/// Whether two expressions have one value. The second is computed right after the first is compared.
fn are_equal(evaluator: &Evaluator, first: ValueId, second: ValueId, depth: u32) -> bool {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let (first, second) = (body.underlying(first), body.underlying(second));
    let is_repeatable = match body[first].op {
        Op::Load(_) => {
            let mut later =
                body.blocks[region.home(first)].values.iter().skip_while(|&&value| value != first);
            let is_near = [Some(region.home(second)), region.cfg.dominator[region.home(second)]]
                .contains(&Some(region.home(first)));
            is_near
                && !later.any(|&value| region.acts(value) && !matches!(body[value].op, Op::Set(_)))
        }
        Op::Call { .. } => region.is_pure_call(first),
        Op::Integer(number) => match [first, second]
            .map(|value| evaluator.configuration.written(body[value].position, number))
        {
            [Some(Written::As(a)), Some(Written::As(b))] => a == b,
            others => others.iter().all(Option::is_none),
        },
        Op::Phi { .. } | Op::Local(_) | Op::Undefined | Op::Unmodelled(_) | Op::Pure => false,
        _ => true,
    };
    let (a, b) = (&body[first], &body[second]);
    let mut pairs = a.operands.iter().zip(&b.operands);
    first == second
        || (depth > 0
            && is_repeatable
            && (&a.op, a.ty, a.operands.len()) == (&b.op, b.ty, b.operands.len())
            && pairs.all(|(&a, &b)| are_equal(evaluator, a, b, depth - 1)))
}

fn is_never_minus_zero(evaluator: &Evaluator, value: ValueId, depth: u32) -> bool {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let value = body.underlying(value);
    let operands = &body[value].operands;
    let holds_for =
        |operand: ValueId| depth > 0 && is_never_minus_zero(evaluator, operand, depth - 1);
    let is_square = || are_equal(evaluator, operands[0], operands[1], MOST_DEPTH);
    match body[value].op {
        Op::Real(constant) => constant.is_sign_positive(),
        Op::RealBinary { operator: Operator::Multiply, .. } => is_square(),
        // A sum is `-0.0` only if both its terms are.
        Op::RealBinary { operator: Operator::Add, .. } => {
            holds_for(operands[0]) || holds_for(operands[1])
        }
        Op::MultiplyAdd { .. } => is_square(),
        Op::Cast(Cast::Convert) => true,
        Op::Call { .. } => match region.library_name(value) {
            Some("fabs" | "fabsf" | "hypot" | "hypotf" | "exp" | "expf" | "cabs") => true,
            Some("sqrt" | "sqrtf") => holds_for(operands[1]),
            _ => false,
        },
        _ => false,
    }
}
