//! `parcc analyze`.

use crate::store;
use anyhow::Result;
use parcc_config::Project;
use parcc_model::assumption::Assumption;
use std::path::Path;

#[derive(clap::Args)]
pub struct Arguments {
    /// Accept a named fact that parcc cannot prove
    #[arg(long, value_name = "NAME")]
    assume: Vec<Assumption>,
    /// Patch every safe region, whether or not it pays
    #[arg(long)]
    all: bool,
}

pub fn run(_arguments: Arguments) -> Result<()> {
    let recorded = store::load(&Project::discover(Path::new("."))?)?;
    for warning in &recorded.warnings {
        eprintln!("parcc: warning: {warning}");
    }
    let nanoseconds: u64 = recorded.profile.stacks.iter().map(|stack| stack.nanoseconds).sum();
    println!(
        "{} links, {} units, {} runs, {} blocks counted, {:.3} s sampled",
        recorded.links.len(),
        recorded.units.len(),
        recorded.profile.runs,
        recorded.profile.counts.values().flatten().sum::<u64>(),
        nanoseconds as f64 / 1e9
    );
    Ok(())
}
