//! `parcc clean`.

use anyhow::{Context, Result};
use parcc_config::Project;
use std::path::Path;

/// What parcc writes into a state folder. `PARCC_DIR` may name a folder that holds more.
const ENTRIES: [&str; 10] = [
    "traces",
    "trace-plan",
    "links",
    "units",
    "lines",
    "profiles",
    "patches",
    "report.json",
    "report.html",
    "report.sarif",
];

pub fn run() -> Result<()> {
    let project = Project::locate(Path::new("."))?;
    if !project.has_state() {
        return Ok(());
    }
    for path in ENTRIES.map(|name| project.state.join(name)).iter().filter(|path| path.exists()) {
        let removed =
            if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
        removed.with_context(|| format!("cannot remove {}", path.display()))?;
    }
    project.remove_state()
}
