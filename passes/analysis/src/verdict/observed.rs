//! What is left to a trace when a dependence through memory cannot be ruled out.

use super::attempt::Case;
use crate::accesses::Access;
use crate::dependence::may_meet;
use crate::region::Region;
use crate::remedies::Outcome;
use itertools::Itertools;
use parcc_model::atom::{Atom, Storage};
use parcc_model::ir::Op;
use parcc_model::position::Position;
use parcc_model::remedy::{Copied, Handle, Purpose};
use rustc_hash::FxHashSet;

/// `None` if a trace could miss a conflict.
pub fn outcome(case: &Case, accesses: &[Access], runs_ahead: bool) -> Option<Outcome> {
    let region = case.region;
    let private: FxHashSet<_> = private_places(region).collect();
    // A trace does not see into library functions, nor the start of the head. Within a macro, it
    // cannot tell a fixed part of one variable from a private variable.
    let is_untraced = |access: &Access| {
        let is_in_head = (runs_ahead && access.is_relied_on)
            || access.instruction.is_some_and(|it| !region.is_in_loop(it));
        let is_fixed = access.instruction.is_some()
            && matches!(access.base, Some(Atom::Address(_)))
            && access.bytes.as_ref().is_some_and(|it| !it.start.varies());
        is_in_library(case, access)
            || (is_in_head || is_fixed && private.contains(&access.position))
                && accesses.iter().any(|write| write.is_write && may_meet(write, access))
    };
    if accesses.iter().any(is_untraced) {
        return None;
    }
    let mut outcome = Outcome { rests_on_trace: true, ..Outcome::default() };
    let written = accesses.iter().filter(|it| it.is_write && case.question.rewrites);
    for base in written.filter_map(|it| it.base.as_ref()).unique() {
        if let Some((handle, places)) = scratch(case, accesses, base) {
            let purpose = Purpose::Scratch { is_used_after: false };
            outcome.remedies.copies.push(Copied { handles: vec![handle], range: None, purpose });
            outcome.scratch_places.extend(places);
        }
    }
    Some(outcome)
}

/// Whether a library function may touch what an access writes.
pub fn is_in_library(case: &Case, access: &Access) -> bool {
    access.is_write && access.objects.meets(&case.effects.untraced)
}

pub fn private_places<'r>(region: &'r Region) -> impl Iterator<Item = Position> + 'r {
    let marks =
        region.values().filter(|&value| matches!(region.body[value].op, Op::Get(_) | Op::Set(_)));
    marks.map(|value| region.body[value].position)
}

/// A local array that nothing uses but one entry of the loop, and the places of its accesses.
fn scratch(case: &Case, accesses: &[Access], base: &Atom) -> Option<(Handle, Vec<[Position; 2]>)> {
    let region = case.region;
    let Atom::Address(storage) = base else { return None };
    let Storage::Local(local, Some(variable)) = &**storage else { return None };
    let (own, others): (Vec<_>, Vec<_>) =
        accesses.iter().partition(|it| it.base.as_ref() == Some(base));
    let places =
        |it: &&Access| it.instruction.map(|value| [it.position, region.body[value].anchor]);
    let found: FxHashSet<_> = own.iter().map(places).collect::<Option<_>>()?;
    let is_apart = |other: &&Access| places(other).is_none_or(|it| !found.contains(&it));
    (region.cfg.loops[region.id].parent.is_none()
        && region.users[*local].iter().all(|&user| region.is_in_loop(user))
        && !case.configuration.may_hide(variable, case.surroundings)
        && region
            .whole
            .other_readers(&own[0].objects, region.host, region.span)
            .is_some_and(|it| it.is_empty())
        && others.iter().all(is_apart))
    .then(|| (Handle::Whole(variable.clone()), found.into_iter().collect()))
}
