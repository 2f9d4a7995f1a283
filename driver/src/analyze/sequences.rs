//! How the regions of one run of statements, which overlap, share a trace and a formula.

use super::Context;
use super::judge::Region;
use itertools::Itertools;
use parcc_model::position::Span;
use parcc_model::tasks::TaskGraph;
use parcc_model::trace::{Observation, Sequence, Watched};

/// Tracing a sequence slows all that it calls, so it must promise this share of the time.
const LEAST_TRACED_SAVING: f64 = 0.05;

/// The first line of each task; none for a loop.
pub fn lines(context: &Context, statement: Span) -> Vec<u32> {
    context.costs.loops[&statement].tasks.iter().map(|task| task.text.start.line).collect()
}

pub fn is_worth_tracing(context: &Context, statement: Span) -> bool {
    let cost = &context.costs.loops[&statement];
    context.ignores_costs
        || parcc_plan::most_saving(cost, context.cores)
            >= LEAST_TRACED_SAVING * context.costs.seconds
}

/// Regions that share a task are traced as one. Each comes with whether it is open.
pub fn to_trace(context: &Context, regions: &[Region]) -> Vec<(Sequence, bool)> {
    let watched = regions.iter().filter(|it| it.open.is_some() || it.verdict.is_ok());
    let watched = watched.map(|it| (it.span, lines(context, it.span), it.open.is_some()));
    let mut runs: Vec<(Span, Vec<u32>, bool)> = Vec::new();
    for (span, lines, is_open) in watched.filter(|it| !it.1.is_empty()).sorted() {
        match runs
            .iter_mut()
            .find(|run| run.0.start.file == span.start.file && run.1.contains(&lines[0]))
        {
            Some(run) => {
                (run.0.end, run.2) = (run.0.end.max(span.end), run.2 || is_open);
                run.1 = run.1.iter().merge(&lines).dedup().copied().collect();
            }
            None => runs.push((span, lines, is_open)),
        }
    }
    let describe = |(span, lines, is_open): (Span, Vec<u32>, bool)| {
        let file = context.files.path(span.start.file).into();
        (Sequence { file, lines: [lines, vec![span.end.line + 1]].concat() }, is_open)
    };
    runs.into_iter().map(describe).collect()
}

/// What the traces of the sequences that hold a region saw between its own tasks.
pub fn observation(context: &Context, statement: Span) -> Option<Observation> {
    let (own, file) = (lines(context, statement), context.files.path(statement.start.file));
    let holding = context.observations.regions.iter().filter_map(|(watched, seen)| match watched {
        Watched::Sequence(it)
            if it.file == file
                && it.lines[..it.lines.len() - 1].windows(own.len()).any(|it| it == own) =>
        {
            Some(seen)
        }
        _ => None,
    });
    let is_inside = |places: &[parcc_model::trace::Place]| {
        places.iter().any(|it| it.file == file && (own[0]..=statement.end.line).contains(&it.line))
    };
    let mut all = holding.cloned().reduce(|mut all, more| {
        (all.runs, all.iterations) = (all.runs + more.runs, all.iterations + more.iterations);
        all.is_partial |= more.is_partial;
        all.depth = all.depth.into_iter().chain(more.depth).min();
        all.untraced_units.extend(more.untraced_units);
        all.waits.extend(more.waits);
        all.dependences.extend(more.dependences);
        all
    })?;
    all.waits.retain(|pair| pair.iter().all(|line| own.contains(line)));
    all.dependences.retain(|it| {
        !all.waits.is_empty() && is_inside(&it.earlier.places) && is_inside(&it.later.places)
    });
    // A call outside the region would start it anew, below the levels that were traced.
    let recursing =
        context.costs.loops.iter().filter(|it| it.1.hosts == context.costs.loops[&statement].hosts);
    let mut recursing = recursing.flat_map(|it| &it.1.tasks).filter(|it| it.recurses);
    all.is_partial |= all.depth.is_some() && recursing.any(|it| !statement.contains(it.text.start));
    Some(all)
}

/// That of the longest safe region that holds all of a region's tasks.
pub fn widest_graph<'r>(
    context: &Context,
    regions: &'r [Region],
    statement: Span,
) -> Option<&'r TaskGraph> {
    let own = lines(context, statement);
    let holds = |it: &&Region| {
        it.span.contains(statement.start)
            && own.iter().all(|line| lines(context, it.span).contains(line))
    };
    let graphs = regions.iter().filter(holds).filter_map(|it| {
        it.verdict
            .as_ref()
            .ok()?
            .plan
            .proof
            .tasks
            .as_ref()
            .filter(|graph| it.span == statement || graph.has_barrier())
    });
    graphs.filter(|_| !own.is_empty()).max_by_key(|it| it.lines.len())
}
