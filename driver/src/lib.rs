//! An automatic parallelizer that stands in for cc.

mod analyze;
mod compiler;
mod link;
mod record;
pub mod sources;
pub mod store;
mod subcommands;
pub mod tools;
mod trace;

use parcc_model::build::Language;
use std::ffi::OsString;
use std::process::ExitCode;

/// Runs a subcommand if the first argument names one, and otherwise the compiler: that for C++ if
/// the program's name ends in `++`.
pub fn main(words: Vec<OsString>) -> ExitCode {
    let Some((program, arguments)) = words.split_first() else { return ExitCode::FAILURE };
    let is_cxx = program.as_encoded_bytes().ends_with(b"++");
    let outcome = match arguments.first() {
        Some(first) if subcommands::exists(first) => subcommands::run(&words),
        _ => compiler::run(if is_cxx { Language::Cxx } else { Language::C }, arguments),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("parcc: error: {error:#}");
        ExitCode::FAILURE
    })
}
