//! A loop whose last statements run in the order of its iterations, while the rest does not wait.

use super::attempt::{Case, Order};
use super::stages;
use crate::region::Region;
use itertools::Itertools;
use parcc_model::ir::{Op, SlotId, ValueId, Variable};
use parcc_model::position::Span;
use parcc_model::proof::{Proof, Role};
use parcc_model::remedy::{Expense, Held};
use rustc_hash::FxHashSet;

const MOST_ATTEMPTS: usize = 4;
const MOST_HELD: usize = 8;
/// The starts of the names of the functions that do not work alike on every thread.
const TIED_TO_THREAD: [&str; 5] = ["__errno_location", "perror", "strerror", "MPI_", "getrusage"];

pub fn prove(case: &Case, offenders: &[Span]) -> Option<Proof> {
    let mut section = section_from(case, offenders)?;
    for _ in 0..MOST_ATTEMPTS {
        case.surroundings.affords(case.region.span, Expense::Ordering(section)).then_some(())?;
        match case.attempt(&[], Order { serial: &[section], splits_streams: false }) {
            Ok(proof) => return Some(proof),
            Err(failure) => {
                section = section_from(case, &failure.offenders?)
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
        && region.whole.has_plain_streams()
}

/// The statements of the body from the first offender on. Some must come before them.
fn section_from(case: &Case, offenders: &[Span]) -> Option<Span> {
    let (whole, first) = (case.region.span, offenders.iter().min()?.start);
    let start = stages::statements(case, first.into())?.start;
    let all = case.question.loop_syntax().map(|it| &it.body.statements);
    let anchors = case.region.values().map(|it| case.region.body[it].anchor);
    let later = anchors.filter(|&at| whole.contains(at) && at.line > whole.start.line).min();
    let body = all.map_or(Some(Span { start: later.unwrap_or(whole.end), ..whole }), |all| {
        Some(all.first()?.0.hull(all.last()?.0))
    })?;
    (start > body.start).then_some(Span { start, ..body })
}

/// Whether a variable that the loop assigns points to a local.
pub fn names_local_by_pointer(region: &Region) -> bool {
    let original = &region.whole.program.functions[region.host].body;
    original.placed().map(|it| &original[it.1]).any(|it| {
        matches!(it.op, Op::Set(_))
            && region.span.contains(it.anchor)
            && original
                .roots(it.operands[0])
                .iter()
                .any(|&root| matches!(original[root].op, Op::Local(_)))
    })
}

/// The variables whose values in an iteration are all that its ordered statements need of it.
pub fn held(case: &Case, section: Span, roles: &[(Variable, Role)]) -> Option<Vec<Held>> {
    let (region, body, syntax) = (case.region, &case.region.body, case.question.loop_syntax()?);
    let start = syntax.body.statements.iter().find(|it| it.0.start == section.start)?.1;
    let is_inside = |value: &ValueId| section.contains(body[*value].anchor);
    // Such as the length of an array type.
    let uses_unnamed_value = |value: ValueId| {
        !matches!(body[value].op, Op::Get(_) | Op::Phi { .. })
            && body[value].operands.iter().any(|it| region.is_in_loop(*it) && !is_inside(it))
    };
    let is_cleanup = |value: ValueId| body[value].anchor >= section.end && region.acts(value);
    let names = syntax.references.iter().map(|it| (&it.name, it.declared)).unique();
    let may_have_label = !syntax.can_be_copied;
    if may_have_label
        || region.whole.calls.is_recursive[region.host]
        || region.values().filter(is_inside).any(uses_unnamed_value)
        || region.values().any(is_cleanup)
        || !names
            .filter(|it| {
                !section.contains(it.1)
                    && syntax
                        .references
                        .iter()
                        .any(|used| used.name == *it.0 && used.expanded_at >= start)
            })
            .map(|it| it.0)
            .all_unique()
        || syntax.body.continues.iter().any(|&at| at < start)
        || names_local_by_pointer(region)
        || case.effects.touches_own_memory(region, &is_inside)
    {
        return None;
    }
    let marks = |name: &str, wanted: fn(&Op) -> Option<SlotId>| {
        region
            .values()
            .filter(is_inside)
            .filter(|&it| {
                wanted(&body[it].op).is_some_and(|slot| body.slots[slot].variable.name == name)
            })
            .collect_vec()
    };
    let mut found = Vec::new();
    for reference in syntax
        .references
        .iter()
        .filter(|it| it.expanded_at >= start && !section.contains(it.declared))
    {
        let role =
            roles.iter().find(|(variable, _)| variable.name == reference.name).map(|it| &it.1);
        let is_assigned =
            !marks(&reference.name, |op| if let Op::Set(slot) = op { Some(*slot) } else { None })
                .is_empty();
        let reads =
            marks(&reference.name, |op| if let Op::Get(slot) = op { Some(*slot) } else { None });
        let is_changed = |&read: &ValueId| matches!(body[read].op, Op::Get(slot) if region.assigned.contains(&slot));
        let is_own = |&read: &ValueId| comes_from(region, body[read].operands[0], &is_inside);
        let is_inner = region.span.contains(reference.declared);
        match role {
            Some(Role::InOrder | Role::Reduction { .. } | Role::SummedParts(_)) => continue,
            Some(Role::Private { keeps_first: false, .. })
                if is_assigned && reads.iter().all(is_own) =>
            {
                continue;
            }
            _ if is_assigned => return None,
            _ if !is_inner && !reads.iter().any(is_changed) => continue,
            _ if reference.is_static || !(reference.is_reference || reference.is_small_value) => {
                return None;
            }
            _ => found
                .push(Held { name: reference.name.clone(), is_reference: reference.is_reference }),
        }
    }
    Some(found.into_iter().unique().collect_vec()).filter(|found| found.len() <= MOST_HELD)
}

/// Whether each value that reaches a read was assigned in some code.
fn comes_from(region: &Region, value: ValueId, is_inside: &dyn Fn(&ValueId) -> bool) -> bool {
    let (body, mut pending, mut seen) = (&region.body, vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match body[value].op {
            Op::Phi { slot: Some(_), .. }
                if region.is_in_loop(value) && region.home(value) != region.header() =>
            {
                pending.extend(body[value].operands.iter().filter(|&&way| seen.insert(way)));
            }
            _ if is_inside(&value) && !matches!(body[value].op, Op::Phi { slot: Some(_), .. }) => {}
            _ => return false,
        }
    }
    true
}
