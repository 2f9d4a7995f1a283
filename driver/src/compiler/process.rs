//! Runs a compiler, holding back what it says until parcc knows that this run is the one that counts.

use super::command_line::{Argument, CommandLine};
use super::response_files;
use crate::tools;
use anyhow::{Context, Result};
use bstr::ByteSlice;
use std::ffi::OsString;
use std::fs::File;
use std::io::{IsTerminal, Seek, Write};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::OnceLock;

/// Longer commands go through a response file.
const LONGEST_COMMAND: usize = 100_000;

/// What a run of a compiler said, and how it ended.
#[derive(Default)]
#[must_use]
pub struct Outcome {
    status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.status.success()
    }

    pub fn was_killed(&self) -> bool {
        self.status.signal().is_some()
    }

    /// The first error, without colours, to explain a failure in a report.
    pub fn first_error(&self) -> String {
        let text = anstream::adapter::strip_bytes(&self.stderr).into_vec();
        let line = text.lines().find(|line| line.contains_str("error"));
        line.map_or_else(|| self.status.to_string(), |line| line.to_str_lossy().into_owned())
    }

    /// Passes the output on, and returns the exit status as a shell would give it.
    pub fn report(self) -> u8 {
        // A closed pipe is the reader's choice, as it is for the compiler.
        _ = std::io::stdout().write_all(&self.stdout);
        _ = std::io::stderr().write_all(&self.stderr);
        self.status.code().or(self.status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
    }
}

pub fn clang(line: &CommandLine) -> Result<Outcome> {
    run(&tools::clang(line.driver)?, line, line.words_for_clang())
}

/// Nothing if there is no fallback compiler, or it fails too.
pub fn fallback(line: &CommandLine) -> Option<Outcome> {
    // clang has drained a pipe, and what is left would compile as an empty file.
    let is_pipe =
        |input: &Argument| input.path().metadata().is_ok_and(|file| file.file_type().is_fifo());
    if line.inputs().any(is_pipe) {
        return None;
    }
    let outcome = run(&tools::fallback(line.driver).ok()?, line, line.words_for_gcc());
    outcome.ok().filter(Outcome::succeeded)
}

/// Runs clang, then the fallback compiler if clang fails. If both fail, the errors are clang's.
pub fn clang_or_fallback(line: &CommandLine) -> Result<Outcome> {
    let outcome = clang(line)?;
    let is_final = outcome.succeeded() || outcome.was_killed();
    Ok(if is_final { outcome } else { fallback(line).unwrap_or(outcome) })
}

/// Runs the user's own command, since parcc cannot write the files that it needs for more.
pub fn without_temporary_files(line: &CommandLine) -> Result<Outcome> {
    eprintln!("parcc: warning: building without profiling; set TMPDIR to a writable folder");
    clang_or_fallback(line)
}

fn run(
    program: &Path,
    line: &CommandLine,
    words: impl Iterator<Item = OsString>,
) -> Result<Outcome> {
    let colour = wants_colour().then(|| "-fdiagnostics-color=always".into());
    let mut words: Vec<_> = colour.into_iter().chain(words).collect();
    let mut _response_file = None;
    if words.iter().map(|word| word.len() + 1).sum::<usize>() > LONGEST_COMMAND {
        let (file, argument) = response_files::write(&words)?;
        (_response_file, words) = (Some(file), vec![argument]);
    }
    let reads_input = line.inputs().any(Argument::is_standard_input);
    let input = if reads_input { saved_input()?.into() } else { Stdio::inherit() };
    let output = Command::new(program).args(words).stdin(input).output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    Ok(Outcome { status: output.status, stdout: output.stdout, stderr: output.stderr })
}

fn wants_colour() -> bool {
    let is_set =
        |name| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "dumb");
    std::io::stderr().is_terminal() && is_set("TERM") && !is_set("NO_COLOR")
}

/// Standard input from its start, however many compilers have read it before.
fn saved_input() -> Result<File> {
    static SAVED: OnceLock<File> = OnceLock::new();
    let mut file = match SAVED.get() {
        Some(file) => file,
        None => {
            let mut file = tempfile::tempfile()?;
            std::io::copy(&mut std::io::stdin(), &mut file)
                .context("cannot read standard input")?;
            SAVED.get_or_init(|| file)
        }
    };
    file.rewind()?;
    Ok(file.try_clone()?)
}
