//! Puts the verdicts in the form that reports show.

use super::judge::Region;
use super::select::{Patch, gain};
use super::{Context, evidence, identity, measurements, nesting, pairs, sequences};
use itertools::Itertools;
use parcc_model::build::Link;
use parcc_model::finding::{self, Grade, Missing, Pattern, Reason, Report, Structure};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::Position;
use parcc_model::proof::{Proof, Role};

pub fn report(context: &Context, regions: &[Region], patches: &[Patch], links: &[Link]) -> Report {
    let patched =
        regions.iter().filter_map(|region| Some((region.span, region.verdict.as_ref().ok()?)));
    let patched = patched.filter(|it| it.1.passed_over.is_none());
    let is_inner = |span| {
        patched
            .clone()
            .any(|(outer, it)| nesting::may_run_inside(context, span, outer, &it.reaches))
    };
    let saved =
        patched.clone().filter(|it| !is_inner(it.0)).map(|it| gain(context, it.1).profiled).sum();
    let is_sequence = |it: &Region| !context.costs.loops[&it.span].tasks.is_empty();
    // The call pairs say what else blocks a sequence.
    let is_near = |it: &Region| {
        it.open.is_some()
            || it.verdict.as_ref().is_err_and(|all| {
                all.iter()
                    .any(|it| matches!(it.code, Code::Rejected | Code::Contradicted | Code::NoName))
            })
    };
    let is_held = |part: &Region| {
        let holds = |it: &Region| it.span != part.span && it.span.hull(part.span) == it.span;
        regions.iter().any(|it| is_sequence(it) && is_near(it) && holds(it))
    };
    // A sequence with a barrier is patched in parts.
    let is_telling = |it: &&Region| match &it.verdict {
        _ if !is_sequence(it)
            || (context.ignores_costs && context.costs.loops[&it.span].tasks.len() == 2) =>
        {
            true
        }
        Ok(safe) => {
            safe.passed_over.is_none()
                || !is_held(it) && safe.plan.proof.tasks.iter().all(|it| !it.has_barrier())
        }
        Err(_) => is_near(it) && !is_held(it),
    };
    let missing = links.iter().flat_map(|link| &link.missing).sorted().dedup();
    Report {
        seconds: context.costs.seconds,
        runs: context.costs.runs,
        cores: context.cores,
        predicted_speedup: speedup(context, saved),
        call_pairs: pairs::ranked(context),
        regions: regions
            .iter()
            .filter(is_telling)
            .map(|region| describe(context, regions, region))
            .collect(),
        functions: measurements::functions(context),
        patches: patches.iter().map(|patch| patch.name.clone()).collect(),
        missing: missing
            .map(|missing| Missing {
                file: context.files.relative(&missing.source).display().to_string(),
                reason: missing.reason.clone(),
            })
            .collect(),
    }
}

fn speedup(context: &Context, saved: f64) -> f64 {
    1.0 / (1.0 - saved / context.costs.seconds).max(1.0 / context.cores as f64)
}

fn structure(context: &Context, regions: &[Region], proof: &Proof) -> Option<Structure> {
    let (span, remedies) = (proof.nest[0].span, &proof.remedies);
    if let Some(graph) = sequences::widest_graph(context, regions, span) {
        return Some(Structure { formula: graph.to_string(), lines: graph.lines.clone() });
    }
    let head = remedies.producer.as_ref().map(|_| (span.start.line, true));
    let rest = match &remedies.ordered {
        Some(ordered) => {
            ordered.stages.iter().map(|it| (it.text.start.line, it.is_serial)).collect()
        }
        None => vec![(remedies.producer.as_ref()?.last_line + 1, false)],
    };
    let (lines, are_serial): (_, Vec<_>) = head.into_iter().chain(rest).unzip();
    let mut names = (1..)
        .zip(are_serial)
        .map(|(number, is_serial)| format!("S{number}{}", if is_serial { "" } else { "+" }));
    Some(Structure { formula: names.join(" => "), lines })
}

fn describe(context: &Context, regions: &[Region], region: &Region) -> finding::Region {
    let (cost, safe) = (&context.costs.loops[&region.span], region.verdict.as_ref().ok());
    let assumptions =
        safe.iter().flat_map(|safe| safe.plan.proof.assumptions.iter().copied()).collect_vec();
    let (grade, obstacles) = match &region.verdict {
        Err(obstacles) => (Grade::Blocked, &obstacles[..]),
        Ok(safe) if !assumptions.is_empty() => (Grade::Assumed, safe.passed_over.as_slice()),
        Ok(safe) => (
            if safe.edit.guard.is_empty() { Grade::Proven } else { Grade::Guarded },
            safe.passed_over.as_slice(),
        ),
    };
    let mut roles = safe.iter().flat_map(|safe| &safe.plan.proof.variables);
    let combines = roles.any(|(_, role)| {
        matches!(role, Role::Reduction { .. } | Role::SummedParts(_) | Role::Extreme { .. })
    });
    finding::Region {
        id: identity::id(context, region.span),
        fingerprint: safe
            .filter(|_| grade == Grade::Assumed)
            .map(|safe| identity::fingerprint(context, &safe.texts)),
        trace: evidence::summary(context, region),
        location: context.files.location(region.span.start),
        function: context.whole.program.functions[cost.hosts[0]].name.clone(),
        pattern: if !cost.tasks.is_empty() {
            Pattern::Tasks
        } else if safe.is_some_and(|it| {
            it.plan.proof.remedies.producer.is_some() || it.plan.proof.remedies.ordered.is_some()
        }) {
            Pattern::Pipeline
        } else if safe.is_some_and(|it| it.plan.proof.is_recursive) {
            Pattern::Recursion
        } else if combines {
            Pattern::Reduction
        } else {
            Pattern::Loop
        },
        grade,
        time_share: context.costs.share(&region.span),
        entries: cost.entries + cost.nested.0,
        iterations: cost.iterations + cost.nested.1,
        trip_variation: cost.trip_variation(),
        unevenness: cost.unevenness,
        body: measurements::body(context, region.span),
        sampled_dependences: measurements::dependences(context, region.span, &cost.sampled),
        patched: obstacles.is_empty(),
        predicted_speedup: safe.map(|it| speedup(context, gain(context, it).profiled)),
        structure: safe.and_then(|it| structure(context, regions, &it.plan.proof)),
        tuning: safe.map(|it| {
            parcc_plan::parameters(&it.plan, &identity::tuning(context, region.span), context.cores)
        }),
        guard: safe.map_or(Vec::new(), |safe| safe.edit.guard.clone()),
        constants: safe
            .iter()
            .flat_map(|safe| &safe.plan.proof.constants)
            .map(|it| finding::Constant {
                name: it.name.clone(),
                value: it.value,
                origin: context.files.location(it.origin),
            })
            .collect(),
        assumptions,
        reasons: obstacles.iter().map(|obstacle| reason(context, obstacle)).collect(),
    }
}

pub fn demangled(name: &str) -> String {
    let symbol = cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    symbol.and_then(|symbol| symbol.demangle(&options).ok()).unwrap_or(name.into())
}

fn reason(context: &Context, obstacle: &Obstacle) -> Reason {
    let message = Obstacle { subject: demangled(&obstacle.subject), ..obstacle.clone() }.message();
    let places = obstacle.places.iter().filter(|&&place| place != Position::NOWHERE);
    Reason {
        code: obstacle.code,
        message,
        locations: places.map(|&place| context.files.location(place)).collect(),
    }
}
