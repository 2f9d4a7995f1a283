//! `report.json`.

use parcc_model::finding::Report;
use serde::Serialize;

/// Goes up when a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<'r> {
    version: u32,
    #[serde(flatten)]
    report: &'r Report,
}

pub fn json(report: &Report) -> String {
    serde_json::to_string_pretty(&Versioned { version: VERSION, report })
        .expect("a report has only text keys")
        + "\n"
}
