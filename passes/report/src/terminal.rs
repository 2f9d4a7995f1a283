//! The ranked report that `parcc analyze` prints.

use itertools::Itertools;
use parcc_model::finding::{Dependence, Location, Reason, Region, Report, Structure, Trace};
use parcc_model::obstacle::Code;

/// Patched regions are all shown. Of the others, these many.
const MOST_UNPATCHED: usize = 10;
const MOST_DEPENDENCES: usize = 3;
const MOST_UNREACHED: usize = 6;
const MOST_PAIRS: usize = 3;
const LEAST_SAVING: f64 = 0.05;
const LEAST_SHARE: f64 = 0.005;

/// `patches` is the folder of the patch set, as a shell word that works from the project's root.
pub fn terminal(report: &Report, patches: &str) -> String {
    let plural =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let mut lines = vec![
        format!(
            "Profile: {}, {:.3} s of processor time",
            plural(report.runs as usize, "run"),
            report.seconds
        ),
        String::new(),
    ];
    let is_beside_patch =
        |region: &&Region| region.reasons.iter().any(|reason| reason.code == Code::Nested);
    let mut unpatched = 0;
    let shown = report.regions.iter().filter(|region| !is_beside_patch(region)).filter(|region| {
        unpatched += usize::from(!region.patched);
        region.patched
            || region.reasons.iter().any(|reason| reason.code == Code::Contradicted)
            || unpatched == 1
            || (unpatched <= MOST_UNPATCHED && region.time_share >= LEAST_SHARE)
    });
    let shown = shown.collect_vec();
    lines.push(if shown.is_empty() {
        "No loop of the project's own ran.".into()
    } else {
        "  time  grade    patch  region".into()
    });
    lines.extend(shown.iter().flat_map(|region| describe(region)));
    if shown.len() < report.regions.len() {
        lines.push(format!(
            "{:24}and {} more in report.json",
            "",
            report.regions.len() - shown.len()
        ));
    }
    lines.push(String::new());
    lines.extend(describe_pairs(report));
    lines.extend(
        report
            .missing
            .iter()
            .map(|missing| format!("Not analysed: {} ({})", missing.file, missing.reason)),
    );

    let patched = report.regions.iter().filter(|region| region.patched).count();
    if patched == 0 {
        lines.push("No patch.".into());
    } else {
        let prediction = format!(
            "{:.2}x predicted for the profiled input on {} cores",
            report.predicted_speedup, report.cores
        );
        lines.push(format!("{} patched; {prediction}.", plural(patched, "region")));
        lines.push(format!("Next: review and `git apply {patches}/*.patch` in the project's root, then build with -fopenmp."));
    }
    printable(&lines)
}

/// A file's name or text must not steer the terminal.
pub fn printable(lines: &[String]) -> String {
    lines.iter().map(|line| line.replace(char::is_control, "?") + "\n").collect()
}

fn describe(region: &Region) -> Vec<String> {
    let patch = if region.patched { "yes" } else { "no" };
    let head = format!(
        "{:5.1}%  {:8} {patch:6} {} in {}",
        100.0 * region.time_share,
        region.grade.to_string(),
        place(&region.location),
        region.function
    );
    let reasons = region.reasons.iter().map(|it| reason(region, it));
    let guard = region.guard.iter().filter(|_| region.patched).map(|test| format!("if {test}"));
    let sampled = describe_dependences(
        "sampled",
        if region.patched { &[] } else { &region.sampled_dependences },
    );
    [head]
        .into_iter()
        .chain(
            reasons
                .chain(region.structure.as_ref().map(structure))
                .chain(region.trace.as_ref().map_or(sampled, describe_trace))
                .chain(guard)
                .map(|detail| format!("{:26}{detail}", "")),
        )
        .collect()
}

pub fn structure(Structure { formula, lines }: &Structure) -> String {
    format!("{formula}, at lines {}", lines.iter().join(", "))
}

/// Those that could save more than the patches do.
fn describe_pairs(report: &Report) -> Vec<String> {
    let gained = 1.0 - 1.0 / report.predicted_speedup;
    let pairs = report.call_pairs.iter().filter(|it| it.saving >= LEAST_SAVING.max(gained));
    let lines = pairs.take(MOST_PAIRS).flat_map(|pair| {
        let waits = pair.dependences.iter().take(MOST_DEPENDENCES).map(|it| {
            format!(
                "{} dependence on `{}` ({}; {})",
                it.kind,
                it.variable,
                chain(&it.earlier),
                chain(&it.later)
            )
        });
        let apart = (!pair.always_together).then(|| "they do not always run together".into());
        let head = format!(
            "{:5.1}%  {} and {} in {}",
            100.0 * pair.saving,
            place(&pair.calls[0]),
            pair.calls[1].line,
            pair.function
        );
        [head].into_iter().chain(waits.chain(apart).map(|detail| format!("{:10}{detail}", "")))
    });
    let lines = lines.collect_vec();
    let title = " saves  at most, if these calls ran side by side".to_owned();
    if lines.is_empty() { lines } else { [vec![title], lines, vec![String::new()]].concat() }
}

pub fn chain(places: &[Location]) -> String {
    places.iter().map(place).join(", called from ")
}

pub fn reason(region: &Region, reason: &Reason) -> String {
    match &reason.locations[..] {
        [only] if *only == region.location => reason.message.clone(),
        [] => reason.message.clone(),
        places => format!("{} ({})", reason.message, places.iter().map(place).join(", ")),
    }
}

fn describe_dependences(how: &str, dependences: &[Dependence]) -> Vec<String> {
    let lines = dependences.iter().map(
        |Dependence { kind, variable, earlier, later, distance, .. }| {
            let distance =
                distance.map_or(String::new(), |distance| format!(" at distance {distance}"));
            let places = [earlier, later]
                .into_iter()
                .filter_map(|chain| chain.first())
                .map(place)
                .join(", ");
            format!("{how}: {kind} of `{variable}`{distance} ({places})")
        },
    );
    lines.unique().take(MOST_DEPENDENCES).collect()
}

fn describe_trace(trace: &Trace) -> Vec<String> {
    let mut lines = describe_dependences("traced", &trace.dependences);
    if lines.is_empty() && trace.complete {
        let more = if trace.unreached.len() > MOST_UNREACHED { " and more" } else { "" };
        lines.push(format!("traced: no conflict in {} iterations", trace.iterations));
        let unreached = trace.unreached.iter().take(MOST_UNREACHED).map(place).join(", ");
        lines.extend(
            (!unreached.is_empty()).then(|| format!("no traced run reached {unreached}{more}")),
        );
    }
    lines
}

pub fn place(at: &Location) -> String {
    format!("{}:{}", at.file, at.line)
}
