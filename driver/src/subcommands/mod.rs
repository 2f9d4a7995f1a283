//! The commands other than compiling.

mod accept;
mod clean;
mod doctor;
mod explain;
mod toolchain;

use crate::{analyze, trace};
use anyhow::Result;
use clap::{Parser, Subcommand};
use std::ffi::{OsStr, OsString};
use std::process::ExitCode;

/// An automatic parallelizer. With any other first argument, parcc is a C compiler and parc++ a C++ compiler
#[derive(Parser)]
#[command(name = "parcc", version)]
enum Command {
    /// Report on the hot regions of the profiled runs, and write the patch set
    Analyze(analyze::Arguments),
    /// Show why a region got its grade
    Explain(explain::Arguments),
    /// Record in parcc.toml that one region's assumptions hold
    Accept(accept::Arguments),
    #[command(hide = true)]
    RunTraced(trace::Arguments),
    /// Print the path of a CMake toolchain file that selects parcc
    Toolchain,
    /// Check that parcc can build and profile programs here
    Doctor,
    /// Remove the project's recorded builds, profiles, reports and patches
    Clean,
}

pub fn exists(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| name == "help" || Command::has_subcommand(name))
}

/// `words` starts with the program's name.
pub fn run(words: &[OsString]) -> Result<ExitCode> {
    match Command::parse_from(words) {
        Command::Analyze(arguments) => analyze::run(arguments)?,
        Command::Explain(arguments) => explain::run(arguments)?,
        Command::Accept(arguments) => accept::run(arguments)?,
        Command::RunTraced(arguments) => trace::run(arguments)?,
        Command::Toolchain => toolchain::run()?,
        Command::Doctor => return Ok(doctor::run()),
        Command::Clean => clean::run()?,
    }
    Ok(ExitCode::SUCCESS)
}
