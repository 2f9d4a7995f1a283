//! Which hot loops run inside which.

use super::Context;
use itertools::Itertools;
use parcc_model::position::Span;
use parcc_model::program::FunctionId;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// A serial loop with less than this share of its time in safe loops alternates with them.
const SHARE_OF_PARALLEL_PHASE: f64 = 0.85;

/// The functions that any copy of a loop may call.
pub fn reaches(context: &Context, statement: Span) -> FxHashSet<FunctionId> {
    let hosts = context.costs.loops[&statement].hosts.iter();
    hosts.flat_map(|&host| context.whole.reached_from(host, statement)).collect()
}

pub fn may_run_inside(
    context: &Context,
    inner: Span,
    outer: Span,
    outer_reaches: &FxHashSet<FunctionId>,
) -> bool {
    // Of two sequences that start together, the shorter one is inside.
    inner.hull(outer) != inner
        && (outer.contains(inner.start)
            || context.costs.loops[&inner].hosts.iter().any(|host| outer_reaches.contains(host)))
}

/// The safe loops between whose entries much serial code runs, and those inside them.
pub fn alternating(
    context: &Context,
    hot: &[Span],
    safe: &[(Span, &FxHashSet<FunctionId>)],
) -> FxHashSet<Span> {
    let cost = |span: &Span| &context.costs.loops[span];
    let paying = safe
        .iter()
        .filter(|(span, _)| parcc_plan::may_pay(cost(span), context.costs))
        .collect_vec();
    let is_nested = |inner: Span| {
        paying.iter().any(|(outer, reaches)| may_run_inside(context, inner, *outer, reaches))
    };
    let outermost =
        paying.iter().map(|(span, _)| *span).filter(|&span| !is_nested(span)).collect_vec();
    let serial = hot
        .par_iter()
        .filter(|outer| !outermost.is_empty() && safe.iter().all(|(span, _)| span != *outer));
    let members = |outer: &Span| {
        let reaches = reaches(context, *outer);
        (
            cost(outer),
            outermost
                .iter()
                .copied()
                .filter(|&inner| may_run_inside(context, inner, *outer, &reaches))
                .collect_vec(),
        )
    };
    let serial: Vec<_> = serial.map(members).collect();
    let alternates = |span: &Span| {
        let around = serial.iter().filter(|(_, members)| members.contains(span));
        let nearest = around.max_by_key(|(outer, _)| outer.iterations);
        nearest.is_some_and(|(outer, members)| {
            members.iter().map(|inner| cost(inner).seconds).sum::<f64>()
                < SHARE_OF_PARALLEL_PHASE * outer.seconds
        })
    };
    let outer = paying
        .iter()
        .filter(|(span, _)| outermost.contains(span) && alternates(span))
        .collect_vec();
    let is_within = |&inner: &Span| {
        outer
            .iter()
            .any(|(span, reaches)| inner == *span || may_run_inside(context, inner, *span, reaches))
    };
    safe.iter().map(|(span, _)| *span).filter(is_within).collect()
}
