//! The pairs of heavy calls in each hot function, ranked by what running them together promises.

use super::Context;
use itertools::Itertools;
use parcc_model::finding::{CallDependence, CallPair};
use parcc_model::position::{Position, Span};
use parcc_model::tasks::WaitKind;
use rayon::prelude::*;

/// Those that could save the most are judged.
const MOST_PAIRS: usize = 48;

pub fn ranked(context: &Context) -> Vec<CallPair> {
    let program = &context.whole.program;
    let pairs = context.costs.heavy_calls.iter().flat_map(|&(id, ref calls)| {
        let cost = &context.costs.graph.functions[&program.functions[id].position];
        // No sample shows a call of the function itself that the compiler has made a loop of.
        let own = calls.iter().filter(|it| it.recurses).count() as f64;
        let calls = calls.iter().map(move |it| {
            (it.text, if it.recurses && it.share == 0.0 { cost.share / own } else { it.share })
        });
        calls.tuple_combinations().map(move |(a, b)| (id, a.0, b.0, a.1.min(b.1)))
    });
    let pairs = pairs.filter(|it| it.1.end < it.2.start).sorted_by(|a, b| b.3.total_cmp(&a.3));
    let locations =
        |chain: &[Position]| chain.iter().map(|&it| context.files.location(it)).collect();
    let judged = pairs.take(MOST_PAIRS).collect_vec().into_par_iter().filter_map(
        |(host, first, second, saving)| {
            let text = Span { end: second.end, ..first };
            let pairing =
                parcc_analysis::pairing(context.whole, host, text, second.start.line, context)?;
            let weights = pairing.waits.iter().map(|it| weight(it.kind)).sum::<f64>()
                + f64::from(!pairing.are_together);
            let dependences = pairing.waits.into_iter().map(|it| CallDependence {
                kind: it.kind,
                earlier: locations(&it.chains[0]),
                later: locations(&it.chains[1]),
                variable: super::findings::demangled(&it.name),
            });
            Some(CallPair {
                function: program.functions[host].name.clone(),
                calls: [first, second].map(|it| context.files.location(it.start)),
                saving,
                most_speedup: 1.0 / (1.0 - saving),
                always_together: pairing.are_together,
                dependences: dependences.collect(),
                score: saving / (weights / 10.0).exp(),
            })
        },
    );
    judged.collect::<Vec<_>>().into_iter().sorted_by(|a, b| b.score.total_cmp(&a.score)).collect()
}

fn weight(kind: WaitKind) -> f64 {
    match kind {
        WaitKind::True => 3.0,
        WaitKind::Control => 2.0,
        WaitKind::Anti | WaitKind::Output => 1.0,
    }
}
