//! Puts the verdicts in the form that reports show.

use super::judge::Region;
use super::select::{Patch, gain};
use super::{Context, evidence, identity, measurements};
use itertools::Itertools;
use parcc_model::build::Link;
use parcc_model::finding::{self, Grade, Missing, Pattern, Reason, Report};
use parcc_model::obstacle::Obstacle;
use parcc_model::position::Position;
use parcc_model::proof::Role;

pub fn report(context: &Context, regions: &[Region], patches: &[Patch], links: &[Link]) -> Report {
    let patched = regions
        .iter()
        .filter_map(|region| region.verdict.as_ref().ok())
        .filter(|safe| safe.passed_over.is_none());
    let (saved, seconds) =
        (patched.map(|safe| gain(context, safe).profiled).sum::<f64>(), context.costs.seconds);
    // A longer run of calls is blocked by a pair of them.
    let is_telling =
        |it: &&Region| it.verdict.is_ok() || context.costs.loops[&it.span].tasks.len() <= 2;
    let missing = links.iter().flat_map(|link| &link.missing).sorted().dedup();
    Report {
        seconds,
        runs: context.costs.runs,
        cores: context.cores,
        predicted_speedup: seconds / (seconds - saved).max(seconds / context.cores as f64),
        regions: regions
            .iter()
            .filter(is_telling)
            .map(|region| describe(context, region))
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

fn describe(context: &Context, region: &Region) -> finding::Region {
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
        } else if safe.is_some_and(|it| it.plan.proof.remedies.producer.is_some()) {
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

fn reason(context: &Context, obstacle: &Obstacle) -> Reason {
    let symbol = cpp_demangle::Symbol::new(&obstacle.subject)
        .ok()
        .filter(|_| obstacle.subject.starts_with("_Z"));
    let plain = symbol.and_then(|symbol| {
        symbol.demangle(&cpp_demangle::DemangleOptions::new().no_params().no_return_type()).ok()
    });
    let message =
        Obstacle { subject: plain.unwrap_or(obstacle.subject.clone()), ..obstacle.clone() }
            .message();
    let places = obstacle.places.iter().filter(|&&place| place != Position::NOWHERE);
    Reason {
        code: obstacle.code,
        message,
        locations: places.map(|&place| context.files.location(place)).collect(),
    }
}
