//! What traced runs say of a region: they can support `observed`, and they check every proof.

use super::judge::{Region, Safe};
use super::{Context, identity, measurements, sequences};
use itertools::Itertools;
use parcc_model::assumption::Assumption;
use parcc_model::build::UnitId;
use parcc_model::finding;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::{Position, Span};
use parcc_model::program::FunctionId;
use parcc_model::proof::{Proof, Role};
use parcc_model::remedy::{Purpose, Remedies};
use parcc_model::trace::{
    Dependence, DependenceKind, Observation, Place, Site, TracePlan, Watched,
};
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::collections::BTreeSet;

/// A loop that nothing blocks but a dependence through memory, which may never arise.
pub struct Open {
    /// Why it is blocked, unless traces or an acceptance say otherwise.
    pub obstacles: Vec<Obstacle>,
    pub may_be_safe: bool,
    is_observed: bool,
    /// The number of arrays that threads would have copies of.
    scratch: usize,
    units: BTreeSet<UnitId>,
    private_places: Vec<Position>,
}

impl Open {
    pub fn new(
        context: &Context,
        statement: Span,
        reaches: &FxHashSet<FunctionId>,
        proofs: &[Proof],
        mut obstacles: Vec<Obstacle>,
    ) -> Self {
        // The linker may keep any unit's copy of an inline function.
        let hosts = &context.costs.loops[&statement].hosts;
        let holders = context.units.iter().zip(&context.whole.program.unit_functions);
        let holders = holders.filter(|(_, functions)| {
            functions.iter().any(|function| reaches.contains(function) || hosts.contains(function))
        });
        let units: BTreeSet<_> = holders.map(|(unit, _)| unit.id).collect();

        let seen = observation(context, statement);
        // The conflicts of tasks become waits, which only a trace at hand can give.
        let (seen, is_loop) = (seen.as_deref(), proofs.iter().all(|it| it.tasks.is_none()));
        let scratch = proofs.iter().flat_map(|proof| &proof.scratch_places);
        let scratch = scratch
            .map(|places| places.map(|it| context.files.place(it)))
            .into_group_map_by(|it| it[0].clone());
        let is_scratch = |site: &Site| {
            let mut known =
                site.places.first().and_then(|it| scratch.get(it)).into_iter().flatten();
            known.any(|it| site.places.contains(&it[1]))
        };
        let is_harmless = |it: &&Dependence| {
            it.kind != DependenceKind::ReadAfterWrite
                && is_scratch(&it.earlier)
                && is_scratch(&it.later)
        };
        let is_sampled = !context.costs.loops[&statement].sampled.iter().all(|it| is_harmless(&it));
        // The list of dependences may have overflowed, so they are counted.
        let has_conflict = is_sampled
            || seen.is_some_and(|seen| {
                is_loop
                    && seen.conflicts
                        > seen.dependences.iter().filter(is_harmless).map(|it| it.count).sum()
            });
        let is_observed = !has_conflict
            && seen.is_some_and(|seen| {
                seen.has_repeated && !seen.is_partial && seen.untraced_units.is_disjoint(&units)
            });
        let was_accepted =
            context.project.settings.accepted.contains_key(&identity::id(context, statement));
        obstacles.extend((seen.is_none() && !is_sampled).then(|| Code::Untraced.about("", &[])));
        let private_places =
            proofs.iter().flat_map(|proof| proof.private_places.iter().copied()).collect();
        Self {
            obstacles,
            may_be_safe: is_observed || (was_accepted && is_loop && !has_conflict),
            is_observed,
            units,
            scratch: proofs.iter().map(|it| it.remedies.copies.len()).max().unwrap_or(0),
            private_places,
        }
    }
}

/// Withholds a proof that a trace contradicts, and an open loop that nothing speaks for any more.
pub fn cross_check(
    context: &Context,
    statement: Span,
    safe: Safe,
    open: Option<&Open>,
) -> Result<Safe, Vec<Obstacle>> {
    if let Some(open) = open {
        let is_unchanged =
            identity::acceptance(context, &identity::id(context, statement), &safe.texts).is_some();
        // The trace was judged with scratch memory copied.
        let lacks_copies = open.scratch > safe.plan.proof.remedies.copies.len()
            && safe.plan.proof.assumptions.contains(&Assumption::Observed);
        return if (open.is_observed || is_unchanged) && !lacks_copies {
            Ok(safe)
        } else {
            Err(open.obstacles.clone())
        };
    }
    let private: FxHashSet<_> = safe
        .plan
        .proof
        .private_places
        .iter()
        .map(|&position| context.files.place(position))
        .collect();
    let is_marked = |site: &Site| site.places.first().is_some_and(|place| private.contains(place));
    // A callee may get at a private variable through a pointer.
    let is_private = |it: &Dependence| {
        is_marked(&it.earlier)
            && is_marked(&it.later)
            && (it.earlier.names_variable || it.later.names_variable)
    };
    // A guarded loop may have been traced while its guard did not hold.
    let remedies = &safe.plan.proof.remedies;
    let only_scratch = remedies
        .copies
        .iter()
        .filter(|it| matches!(it.purpose, Purpose::Scratch { .. }))
        .cloned()
        .collect();
    let is_checkable = safe.plan.proof.guard.is_empty()
        && safe.plan.proof.variables.iter().all(|it| !matches!(it.1, Role::SummedParts(_)))
        && *remedies == Remedies { copies: only_scratch, ..Remedies::default() };
    let seen = observation(context, statement).filter(|_| is_checkable);
    if let Some(graph) = &safe.plan.proof.tasks {
        let is_awaited = |&[a, b]: &[u32; 2]| graph.are_ordered(graph.task_at(a), graph.task_at(b));
        // A trace counts light statements to the task before them, and may overstate who read a value.
        let is_exact = |seen: &&Cow<Observation>| {
            graph.lines == sequences::lines(context, statement)
                && seen.dependences.iter().all(|it| it.kind != DependenceKind::WriteAfterRead)
        };
        let agrees = seen
            .iter()
            .filter(is_exact)
            .all(|seen| seen.dependences.is_empty() || seen.waits.iter().all(is_awaited));
        return agrees.then_some(safe).ok_or(vec![Code::Contradicted.at(statement.start)]);
    }
    // Scratch memory is overwritten, but no value passes through it.
    let is_settled = |kind| !remedies.copies.is_empty() && kind != DependenceKind::ReadAfterWrite;
    match seen
        .iter()
        .flat_map(|seen| &seen.dependences)
        .all(|it| is_settled(it.kind) || is_private(it))
    {
        true => Ok(safe),
        false => Err(vec![Code::Contradicted.at(statement.start)]),
    }
}

pub fn trace_plan(context: &Context, regions: &[Region]) -> TracePlan {
    let open = || regions.iter().filter_map(|region| Some((region.span, region.open.as_ref()?)));
    let of_safe = regions
        .iter()
        .flat_map(|region| &region.verdict)
        .flat_map(|safe| &safe.plan.proof.private_places);
    TracePlan {
        units: context.units.iter().map(|unit| unit.id).collect(),
        open_loops: open().map(|(span, _)| context.files.place(span.start)).collect(),
        thorough_loops: open()
            .filter(|it| it.1.scratch > 0)
            .map(|(span, _)| context.files.place(span.start))
            .collect(),
        sequences: sequences::to_trace(context, regions),
        heavy_bodies: context
            .costs
            .graph
            .heavy_blocks()
            .map(|start| context.files.place(start))
            .collect(),
        reached_units: open().flat_map(|(_, open)| open.units.iter().copied()).collect(),
        private_places: open()
            .flat_map(|(_, open)| &open.private_places)
            .chain(of_safe)
            .map(|&position| context.files.place(position))
            .collect(),
    }
}

pub fn summary(context: &Context, region: &Region) -> Option<finding::Trace> {
    let seen = observation(context, region.span)?;
    let texts =
        region.verdict.as_ref().map_or(std::slice::from_ref(&region.span), |safe| &safe.texts);
    let lines = texts.iter().flat_map(|text| {
        let file = context.files.path(text.start.file).to_path_buf();
        context
            .observations
            .lines
            .range((file.clone(), text.start.line)..=(file, text.end.line.max(text.start.line)))
    });
    let unreached =
        lines.filter(|(_, is_reached)| !**is_reached).map(|(line, _)| line).sorted().dedup();
    Some(finding::Trace {
        runs: seen.runs,
        iterations: seen.iterations,
        complete: !seen.is_partial,
        dependences: measurements::dependences(context, region.span, &seen.dependences),
        unreached: unreached
            .map(|(file, line)| {
                context.files.locate(&Place { file: file.clone(), line: *line, column: 0 })
            })
            .collect(),
    })
}

pub fn observation<'s>(context: &'s Context, statement: Span) -> Option<Cow<'s, Observation>> {
    match context.costs.loops[&statement].tasks[..] {
        [] => context
            .observations
            .regions
            .get(&Watched::Loop(context.files.place(statement.start)))
            .map(Cow::Borrowed),
        _ => sequences::observation(context, statement).map(Cow::Owned),
    }
}

pub fn waits(context: &Context, statement: Span) -> Vec<[u32; 2]> {
    observation(context, statement).iter().flat_map(|it| it.waits.iter().copied()).collect()
}
