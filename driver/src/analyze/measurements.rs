//! Puts what runs measured in the form that reports show: times, calls and dependences.

use super::Context;
use itertools::Itertools;
use parcc_model::finding::{Block, Call, Dependence, Function, Statement, Target};
use parcc_model::position::{Position, Span};
use parcc_model::trace::{self, DependenceKind, Place, Site, Watched};

/// Functions and calls with less of the time are left out.
const LEAST_SHARE: f64 = 0.001;

/// Hottest first.
pub fn functions(context: &Context) -> Vec<Function> {
    let functions = &context.costs.graph.functions;
    let hot = functions.values().filter(|cost| cost.share >= LEAST_SHARE);
    hot.sorted_by(|a, b| b.share.total_cmp(&a.share))
        .map(|cost| {
            let target = |(start, &time_share): (&Position, &f64)| Target {
                function: functions[start].name.clone(),
                location: context.files.location(*start),
                time_share,
            };
            let calls = cost.calls.iter().filter(|(_, call)| call.share >= LEAST_SHARE);
            let calls = calls.map(|(at, call)| Call {
                line: at.line,
                column: at.column,
                count: call.count,
                time_share: call.share,
                targets: call.targets.iter().map(target).collect(),
            });
            Function {
                name: cost.name.clone(),
                location: context.files.location(cost.text.start),
                entries: cost.entries,
                time_share: cost.share,
                own_time_share: cost.own_share,
                recursion_depth: cost.depth,
                calls: calls.collect(),
                body: body(context, cost.text),
            }
        })
        .collect()
}

/// That of a function or a loop.
pub fn body(context: &Context, text: Span) -> Block {
    let lines = context.costs.graph.statements.get(&text.start).into_iter().flatten();
    let seen = context.observations.regions.get(&Watched::Body(context.files.place(text.start)));
    let between_lines = |found: &Dependence| {
        found.earlier.last().map(|at| at.line) != found.later.last().map(|at| at.line)
    };
    Block {
        statements: lines.map(|(&line, &time_share)| Statement { line, time_share }).collect(),
        dependences: seen.map(|seen| {
            let found = dependences(context, text, &seen.dependences).into_iter();
            found
                .filter(between_lines)
                .map(|found| Dependence { distance: None, ..found })
                .collect()
        }),
    }
}

/// With chains of calls that end in `text`, and each only once.
pub fn dependences(context: &Context, text: Span, seen: &[trace::Dependence]) -> Vec<Dependence> {
    let (start, end) = (context.files.place(text.start), context.files.place(text.end));
    // A library's own lines mean little to its user.
    let chain = |site: &Site| {
        let own = site.places.iter().filter(|place| place.file.starts_with(&context.project.root));
        own.take_while_inclusive(|&place| !(&start..=&end).contains(&place)).cloned().collect_vec()
    };
    let alike =
        seen.iter().into_group_map_by(|seen| (seen.kind, chain(&seen.earlier), chain(&seen.later)));
    let locations =
        |chain: &[Place]| chain.iter().map(|place| context.files.locate(place)).collect();
    (alike.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)))
        .map(|((kind, earlier, later), alike)| {
            let write = if kind == DependenceKind::WriteAfterRead { &later } else { &earlier };
            let name = |place| context.whole.name_at(context.files.position(place)?, context);
            Dependence {
                kind,
                variable: write.iter().find_map(name).unwrap_or("memory".into()),
                earlier: locations(&earlier),
                later: locations(&later),
                distance: alike.iter().filter_map(|seen| seen.distance).min(),
                count: alike.iter().fold(0, |all, seen| all.saturating_add(seen.count)),
            }
        })
        .collect()
}
