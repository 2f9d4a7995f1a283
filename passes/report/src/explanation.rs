//! What `parcc explain` prints of one region.

use crate::terminal::{chain, place, printable, reason, structure};
use itertools::Itertools;
use parcc_model::finding::{Dependence, Region};

pub fn explanation(region: &Region) -> String {
    let state = if region.patched { "patched" } else { "not patched" };
    let mut lines = vec![
        format!(
            "{} in {} ({}): {}, {state}",
            place(&region.location),
            region.function,
            region.id,
            region.grade
        ),
        format!(
            "{:.1}% of the time; entries: {}; iterations: {}",
            100.0 * region.time_share,
            region.entries,
            region.iterations
        ),
    ];
    let constants = region
        .constants
        .iter()
        .map(|it| format!("{} == {}, from {}", it.name, it.value, place(&it.origin)));
    let tuning = serde_json::to_value(&region.tuning).unwrap_or_default();
    let parameters =
        tuning.as_object().into_iter().flatten().map(|(name, value)| format!("{name} = {value}"));
    let sections = [
        ("Why not", region.reasons.iter().map(|it| reason(region, it)).collect_vec()),
        (
            "It assumes that",
            region.assumptions.iter().map(|it| format!("{} ({it})", it.statement())).collect(),
        ),
        ("Its parallel version is a clone for these constants", constants.collect()),
        ("It runs as", region.structure.iter().map(structure).collect()),
        (
            "Its patch alone is predicted to gain",
            region.predicted_speedup.iter().map(|it| format!("{it:.2}x")).collect(),
        ),
        (
            &format!("Its parameters, for [tuning.{}] in parcc.toml", region.id),
            parameters.collect(),
        ),
        ("It uses threads if", region.guard.clone()),
        ("Sampled dependences", region.sampled_dependences.iter().map(dependence).collect()),
        (
            "Traced dependences",
            region.trace.iter().flat_map(|it| &it.dependences).map(dependence).collect(),
        ),
    ];
    for (title, entries) in sections.into_iter().filter(|section| !section.1.is_empty()) {
        lines.extend([String::new(), format!("{title}:")]);
        lines.extend(entries.iter().map(|entry| format!("  {entry}")));
    }
    printable(&lines)
}

fn dependence(Dependence { kind, variable, earlier, later, distance, .. }: &Dependence) -> String {
    let distance = distance.map_or(String::new(), |distance| format!(" at distance {distance}"));
    format!("{kind} of `{variable}`{distance}: first {}; then {}", chain(earlier), chain(later))
}
