//! Traced runs: a program that finds `PARCC_TRACE` set hands its run over to this hidden subcommand,
//! which builds a traced copy from the stored IR, and runs that in its place.
//!
//! Each build has a folder under `traces/`, named by what went into it. The folder holds an index of
//! its loops and sites, the linked files, and one file for each run.

mod build;
mod observations;

pub use observations::Observations;

use crate::store::State;
use anyhow::{Context, Result, bail};
use parcc_config::environment;
use parcc_model::build::UnitId;
use parcc_model::trace::{Site, Watched};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

const INDEX_FILE: &str = "index";

#[derive(clap::Args)]
pub struct Arguments {
    state: PathBuf,
    link: u64,
    /// The run's own arguments, the program's name first
    #[arg(last = true, required = true)]
    words: Vec<OsString>,
}

/// What the numbers in a build's trace files stand for.
#[derive(Default, Serialize, Deserialize)]
struct Index {
    /// All units of the build, traced or not.
    units: Vec<UnitId>,
    loops: Vec<Watched>,
    sites: Vec<Site>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let takes_all = match environment::trace_mode().as_ref().and_then(|mode| mode.to_str()) {
        Some("full") => false,
        Some("all") => true,
        _ => bail!("PARCC_TRACE must be `full` or `all`"),
    };
    let folder = environment::state_folder().unwrap_or(arguments.state);
    let (built, program) = build::traced_program(&State::at(&folder), arguments.link, takes_all)?;
    let inherited = std::env::var_os("LD_LIBRARY_PATH").filter(|folders| !folders.is_empty());
    let libraries = std::env::join_paths(
        [built].into_iter().chain(inherited.iter().flat_map(std::env::split_paths)),
    )?;
    let error = Command::new(&program)
        .arg0(&arguments.words[0])
        .args(&arguments.words[1..])
        .env("LD_LIBRARY_PATH", libraries)
        .exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}
