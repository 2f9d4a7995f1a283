//! `parcc explain`: all that the last analysis knows of one region.

use crate::analyze::read_report;
use anyhow::{Context, Result};
use parcc_config::Project;
use parcc_model::finding::{Pattern, Region};
use std::path::Path;

#[derive(clap::Args)]
pub struct Arguments {
    /// The region's id, or FILE:LINE of its start
    region: String,
}

pub fn run(Arguments { region: wanted }: Arguments) -> Result<()> {
    let project = Project::discover(Path::new("."))?;
    let report = read_report(&project)?;
    let is_at = |region: &Region, (file, line): (&str, &str)| {
        let path = project.root.join(&region.location.file);
        line.parse() == Ok(region.location.line)
            && (path.ends_with(file) || Path::new(file).canonicalize().is_ok_and(|it| it == path))
    };
    let is_wanted = |region: &&Region| {
        region.id == wanted || wanted.rsplit_once(':').is_some_and(|place| is_at(region, place))
    };
    let region = report
        .regions
        .iter()
        .filter(is_wanted)
        .min_by_key(|it| (!it.patched, it.pattern == Pattern::Tasks));
    let region = region.with_context(|| {
        format!("the report has no region `{wanted}`; `parcc analyze --all` judges every loop")
    })?;
    print!("{}", parcc_report::explanation(region));
    Ok(())
}
