//! What becomes of the variables that a loop assigns.

mod extreme;
mod reduction;

use crate::Surroundings;
use crate::evaluate::Evaluator;
use crate::region::Region;
use crate::remedies::update;
use crate::verdict::Obstacles;
use itertools::Itertools;
use parcc_model::ir::{Op, Part, SlotId, Type, ValueId, Variable};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::Span;
use parcc_model::proof::{Reduction, Role};
use parcc_model::remedy::Update;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Scalars {
    pub roles: Vec<(Variable, Role)>,
    /// Some floating-point result depends on the order of the iterations.
    pub reorders_floats: bool,
    pub compared: Vec<(Variable, bool)>,
    pub deferred: Vec<Update>,
}

/// What may be done about a variable that carries a value.
pub struct Allowed<'a> {
    /// The stages that each run in the order of the iterations.
    pub serial: &'a [Span],
    pub reorders_floats: bool,
    /// The variables that a producer assigns.
    pub produced: &'a [SlotId],
    pub defers: &'a dyn Fn(&[Update]) -> bool,
    pub surroundings: &'a dyn Surroundings,
}

/// How the loop uses one part of a variable.
struct Usage {
    slot: SlotId,
    phi: Option<ValueId>,
    sets: Vec<ValueId>,
    /// A read that may find the value of an earlier iteration.
    carried_read: Option<ValueId>,
    is_used_after: bool,
    is_always_assigned: bool,
}

/// Gives each variable but the counter its role, or else adds an obstacle.
pub fn classify(
    evaluator: &mut Evaluator,
    counter: Option<ValueId>,
    allowed: &Allowed,
    obstacles: &mut Obstacles,
) -> Scalars {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let mut scalars = Scalars::default();
    let usages = region
        .assigned_in_loop
        .iter()
        .filter(|slot| !allowed.produced.contains(slot))
        .sorted()
        .map(|&slot| usage(region, slot));
    let usages: Vec<_> =
        usages.filter(|usage| usage.phi.is_none() || usage.phi != counter).collect();
    let extremes: Vec<_> = usages
        .iter()
        .filter_map(|usage| Some((usage, extreme::find(evaluator, usage, &usages)?)))
        .collect();
    for (variable, parts) in &usages.iter().chunk_by(|usage| &body.slots[usage.slot].variable) {
        let parts: Vec<_> = parts.collect();
        let leader = extremes.iter().find(|(_, found)| found.companions.contains(&parts[0].slot));
        let role = match (&parts[..], leader) {
            _ if uses(region, variable)
                .is_some_and(|all| allowed.serial.iter().any(|&it| it.hull(all) == it)) =>
            {
                Ok(Role::InOrder)
            }
            ([_], Some((leader, _))) => {
                Ok(Role::Companion(body.slots[leader.slot].variable.clone()))
            }
            ([only], _)
                if let Some((_, found)) =
                    extremes.iter().find(|(usage, _)| usage.slot == only.slot) =>
            {
                Ok(found.role.clone())
            }
            ([only], _) if only.carried_read.is_some() && body.slots[only.slot].is_whole => {
                carried(evaluator, only, allowed, &mut scalars)
            }
            _ if let Some(summed) = summed_parts(evaluator, &parts) => {
                Ok(Role::SummedParts(summed))
            }
            _ => private(evaluator, variable, &parts),
        };
        match role {
            Ok(role) if region.span.contains(variable.declared) && counter.is_some() => {
                let is_harmless = matches!(role, Role::Private { .. });
                let form = || {
                    Code::Form.about(
                        "it declares a second variable that it changes",
                        &[variable.declared],
                    )
                };
                obstacles.extend((!is_harmless).then(|| (form(), None)));
            }
            Ok(role) => scalars.roles.push((variable.clone(), role)),
            Err(obstacle) => obstacles.push((obstacle, uses(region, variable))),
        }
    }
    let integers = extremes.iter().filter_map(|(usage, found)| {
        Some((body.slots[usage.slot].variable.clone(), found.is_signed?))
    });
    scalars.compared = integers.collect();
    obstacles.extend(unnamed_carriers(region, counter).map(|obstacle| (obstacle, None)));
    scalars
}

/// From the first to the last.
pub fn uses(region: &Region, variable: &Variable) -> Option<Span> {
    let body = &region.body;
    let is_mark = move |value: &ValueId| matches!(body[*value].op, Op::Get(slot) | Op::Set(slot) if body.slots[slot].variable == *variable);
    region.values().filter(is_mark).map(|mark| body[mark].anchor.into()).reduce(Span::hull)
}

/// Whether what a header phi holds when the loop ends is ever read.
pub fn is_used_after(region: &Region, phi: ValueId) -> bool {
    let flows = region.flows_from(phi, |_| true);
    let mut users = flows.iter().flat_map(|&value| &region.users[value]);
    users.any(|&user| !region.is_in_loop(user) && !matches!(region.body[user].op, Op::Phi { .. }))
}

fn usage(region: &Region, slot: SlotId) -> Usage {
    let body = &region.body;
    let phi = body
        .phis(region.header())
        .find(|&phi| matches!(body[phi].op, Op::Phi { slot: Some(own), .. } if own == slot));
    let unchanged =
        phi.map_or(Vec::new(), |phi| region.flows_from(phi, |next| region.is_in_loop(next)));
    let mut readers = unchanged.iter().flat_map(|&value| &region.users[value]).copied();
    let next = phi.and_then(|phi| region.first_and_next(phi)).map(|values| values.1);
    Usage {
        slot,
        phi,
        sets: region.values().filter(|&value| body[value].op == Op::Set(slot)).collect(),
        carried_read: readers
            .find(|&user| region.is_in_loop(user) && !matches!(body[user].op, Op::Phi { .. })),
        is_used_after: phi.is_some_and(|phi| is_used_after(region, phi)),
        is_always_assigned: next.is_some_and(|next| !unchanged.contains(&next)),
    }
}

fn carried(
    evaluator: &mut Evaluator,
    usage: &Usage,
    allowed: &Allowed,
    scalars: &mut Scalars,
) -> Result<Role, Obstacle> {
    let phi = usage.phi.expect("a carried variable has a phi");
    if let Some(found) = reduction::find(evaluator, usage, phi) {
        if allowed.reorders_floats || !found.reorders_floats {
            scalars.reorders_floats |= found.reorders_floats;
            return Ok(found.role);
        }
        let region = evaluator.region;
        let updates = usage.sets.iter().map(|&set| update(region, set)).collect::<Option<Vec<_>>>();
        let is_sum = matches!(found.role, Role::Reduction { operation: Reduction::Sum, .. })
            && region.body.slots[usage.slot].part.bytes <= 8;
        if let Some(updates) = updates.filter(|updates| {
            is_sum && (allowed.defers)(&[&scalars.deferred[..], updates].concat())
        }) {
            scalars.deferred.extend(updates);
            return Ok(Role::InOrder);
        }
    }
    if is_reset(evaluator, phi, allowed.surroundings) {
        return Ok(Role::Private { keeps_first: true, keeps_last: false });
    }
    let is_wide = evaluator.region.body[phi].ty.bits() >= Some(32);
    let advance = evaluator.advance(phi).filter(|advance| is_wide && !advance.step.varies());
    advance
        .map(|advance| Role::Linear(advance.step))
        .ok_or_else(|| carried_obstacle(evaluator.region, usage))
}

fn summed_parts(evaluator: &mut Evaluator, parts: &[&Usage]) -> Option<Vec<Part>> {
    let exact = Role::Reduction { operation: Reduction::Sum, may_overflow: false };
    let summed = |usage: &&Usage| {
        let found =
            reduction::find(evaluator, usage, usage.phi.filter(|_| usage.carried_read.is_some())?)?;
        let part = evaluator.region.body.slots[usage.slot].part;
        (found.role == exact && part.ty != Type::Real).then_some(part)
    };
    parts.iter().map(summed).collect()
}

/// Whether each iteration leaves a variable with the constant that it had before the loop.
fn is_reset(evaluator: &Evaluator, phi: ValueId, surroundings: &dyn Surroundings) -> bool {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let constant = |value: ValueId| match body[body.underlying(value)].op {
        Op::Real(number)
            if number.to_bits() == 0
                && !evaluator.configuration.is_context_unsure
                && surroundings.assigns_number(body[body.underlying(value)].position) =>
        {
            Some(0)
        }
        _ => evaluator.plain_integer(value),
    };
    region
        .first_and_next(phi)
        .is_some_and(|(first, next)| constant(first).is_some() && constant(first) == constant(next))
}

fn carried_obstacle(region: &Region, usage: &Usage) -> Obstacle {
    let places = usage
        .sets
        .last()
        .into_iter()
        .chain(&usage.carried_read)
        .map(|&value| region.own_place(region.body[value].position, value));
    Code::CarriedVariable.about(&region.body.slots[usage.slot].variable.name, &places.collect_vec())
}

fn private(evaluator: &Evaluator, variable: &Variable, parts: &[&Usage]) -> Result<Role, Obstacle> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    if let Some(carried) = parts.iter().find(|part| part.carried_read.is_some()) {
        return Err(carried_obstacle(region, carried));
    }
    let others = body
        .slots
        .iter_enumerated()
        .filter(|(id, slot)| slot.variable == *variable && !region.assigned_in_loop.contains(id));
    let others: FxHashSet<_> = others.map(|(id, _)| id).collect();
    let reads_other_part = region
        .values()
        .any(|value| matches!(body[value].op, Op::Get(slot) if others.contains(&slot)));
    match parts.iter().find(|part| part.is_used_after && !part.is_always_assigned) {
        Some(part) if body.slots[part.slot].is_whole => Ok(last_assigned(evaluator, part)),
        Some(part) => Err(Code::LastValue.about(&variable.name, &[body[part.sets[0]].position])),
        None => {
            let keeps_last = parts.iter().any(|part| part.is_used_after);
            Ok(Role::Private { keeps_first: keeps_last || reads_other_part, keeps_last })
        }
    }
}

/// A flag that is only ever raised, or only ever cleared, is a reduction.
fn last_assigned(evaluator: &Evaluator, usage: &Usage) -> Role {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let number = |value: ValueId| evaluator.plain_integer(value);
    let assigned = usage
        .sets
        .iter()
        .map(|&set| number(body[set].operands[0]))
        .all_equal_value()
        .ok()
        .flatten();
    let first = usage.phi.and_then(|phi| number(region.first_and_next(phi)?.0));
    let is_read = region.values().any(|value| body[value].op == Op::Get(usage.slot));
    match (first, assigned.filter(|_| !is_read)) {
        (_, Some(0)) => Role::Reduction { operation: Reduction::And, may_overflow: false },
        (Some(0), Some(_)) => Role::Reduction { operation: Reduction::Or, may_overflow: false },
        _ => {
            let precedes = |a: ValueId, b: ValueId| {
                region.site(a) < region.site(b)
                    && region.cfg.dominates(region.home(a), region.home(b))
            };
            let firsts = usage
                .sets
                .iter()
                .filter(|&&set| !usage.sets.iter().any(|&other| precedes(other, set)));
            Role::LastAssigned(firsts.map(|&set| body[set].position).collect())
        }
    }
}

/// Header phis that no marked variable accounts for. One that only ever holds what the loop's own
/// variables held before they were initialised carries nothing.
fn unnamed_carriers(region: &Region, counter: Option<ValueId>) -> Option<Obstacle> {
    let body = &region.body;
    let is_marked = |phi: ValueId| matches!(body[phi].op, Op::Phi { slot: Some(slot), .. } if region.assigned_in_loop.contains(&slot));
    let starts_defined = |&phi: &ValueId| {
        let (mut pending, mut seen) = (vec![phi], FxHashSet::default());
        while let Some(value) = pending.pop() {
            match body[value].op {
                Op::Phi { .. } if value == phi || !region.is_in_loop(value) => pending
                    .extend(body[value].operands.iter().filter(|&&operand| seen.insert(operand))),
                Op::Undefined => {}
                _ if region.is_in_loop(value) => {}
                _ => return true,
            }
        }
        false
    };
    let is_changed =
        |&phi: &ValueId| region.first_and_next(phi).is_none_or(|(_, next)| next != phi);
    // Clang keeps the target of a jump out of a scope in a variable, which it sets before each use.
    let is_read = |&phi: &ValueId| {
        body[phi].ty != Type::Void
            && region.flows_from(phi, |_| true).iter().any(|&value| {
                region.users[value]
                    .iter()
                    .any(|&user| !matches!(body[user].op, Op::Phi { .. } | Op::Switch))
            })
    };
    let mut phis =
        body.phis(region.header()).filter(|&phi| Some(phi) != counter && !is_marked(phi));
    phis.find(|phi| is_changed(phi) && starts_defined(phi) && is_read(phi))
        .map(|phi| Code::CarriedVariable.about("a temporary", &[body[phi].position]))
}
