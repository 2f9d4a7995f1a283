//! parcc as a stand-in for the compiler.
//!
//! Whatever parcc does inside, the exit status, the diagnostics and the files are those of clang,
//! or of the fallback compiler where only that succeeds.

pub mod command_line;
pub mod flags;
mod instrumented;
mod job;
mod object;
mod origin;
mod precompiled;
mod preprocess;
mod probe;
pub mod process;
pub mod response_files;

use crate::{link, tools};
use anyhow::{Context, Result};
use bstr::ByteSlice;
use command_line::{Argument, CommandLine};
use flags::{InputKind, Role};
use job::Job;
use parcc_config::environment;
use parcc_model::build::Language;
use process::Outcome;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

pub fn run(driver: Language, words: &[OsString]) -> Result<ExitCode> {
    let line = CommandLine::parse(driver, words);
    let names_library = |flag: &Argument| flag.words[0].as_encoded_bytes().starts_with(b"-l");
    let is_query = line.inputs().next().is_none()
        && line.output().is_none()
        && !line.with_role(Role::Link).any(names_library);
    if is_query || words.first().is_some_and(|word| word.as_encoded_bytes().starts_with(b"-cc1")) {
        let clang = tools::clang(driver)?;
        let error = Command::new(&clang).args(line.words_for_clang()).exec();
        return Err(error).with_context(|| format!("cannot run {}", clang.display()));
    }
    let status = if probe::is_probe(&line) {
        run_probe(&line)?.report()
    } else if !is_profiled(&line) {
        process::clang_or_fallback(&line)?.report()
    } else if line.has(Role::PreprocessOnly) {
        preprocess::run(&line)?.report()
    } else if line.has(Role::SideOutput) {
        build_after_plain_run(&line)?
    } else {
        build(&line, &mut Outcome::report)?
    };
    Ok(status.into())
}

/// Whether the command may lead to objects or programs that parcc can profile.
fn is_profiled(line: &CommandLine) -> bool {
    let is_native = |target: &Argument| {
        let name = target.value.as_encoded_bytes();
        name.starts_with(b"x86_64-") && (name.ends_with(b"-linux-gnu") || name.ends_with(b"-linux"))
    };
    let is_special = |path: &Path| path == "-" || path.metadata().is_ok_and(|file| !file.is_file());
    let shares_output =
        line.has(Role::CompileOnly) && line.has(Role::Output) && line.sources().count() > 1;
    !environment::is_disabled()
        && !line.has(Role::Unprofiled)
        && !line.has(Role::Input(InputKind::Header))
        && line.with_role(Role::Target).next_back().is_none_or(is_native)
        && !line.output().is_some_and(is_special)
        && !shares_output
        && line.inputs().all(|input| input.is_standard_input() || input.path().is_file())
        && (!line.has(Role::CompileOnly) || line.sources().next().is_some())
}

/// A probe learns what clang can build, or the project would be configured for the fallback
/// compiler. Only a flag that clang does not know, which may be the user's own, is forgiven.
fn run_probe(line: &CommandLine) -> Result<Outcome> {
    let outcome = process::clang(line)?;
    let lacks_flag = !outcome.succeeded() && outcome.stderr.contains_str("unknown argument");
    Ok(lacks_flag.then(|| process::fallback(line)).flatten().unwrap_or(outcome))
}

/// Gets the side outputs from the command as it stands, then replaces the main output in silence.
fn build_after_plain_run(line: &CommandLine) -> Result<u8> {
    let outcome = process::clang_or_fallback(line)?;
    if outcome.succeeded() {
        let quiet = line.keeping(|role| role != Role::SideOutput);
        if build(&quiet, &mut |outcome| u8::from(!outcome.succeeded()))? != 0 {
            return Ok(process::clang_or_fallback(line)?.report());
        }
    }
    Ok(outcome.report())
}

/// Compiles each source, and links unless told not to. `report` turns each step's outcome into an
/// exit status.
fn build(line: &CommandLine, report: &mut dyn FnMut(Outcome) -> u8) -> Result<u8> {
    let Ok(scratch) = tempfile::TempDir::with_prefix("parcc-") else {
        return Ok(report(process::without_temporary_files(line)?));
    };
    let is_link = !line.has(Role::CompileOnly);
    let mut linked = line.keeping(|role| role != Role::InputLanguage);
    let mut status = 0;
    for (index, source) in
        linked.arguments.iter_mut().filter(|argument| argument.is_source()).enumerate()
    {
        let object = match is_link {
            true => scratch.path().join(format!("{index}.o")),
            false => line.object_for(source),
        };
        let job = Job::new(line, source, &object, !is_link && index == 0);
        status = status.max(report(object::compile(job, scratch.path())?));
        *source = Argument::linkable(&object);
    }
    if !is_link || status != 0 {
        return Ok(status);
    }
    if line.sources().next().is_some() {
        linked = linked.and(["-Qunused-arguments"]);
    }
    Ok(report(link::run(&linked, scratch.path())?))
}
