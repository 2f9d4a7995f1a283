//! Compiles one source in the best way that works: instrumented, by clang alone, or by the fallback.

use super::flags::{self, InputKind, Role};
use super::job::Job;
use super::process::{self, Outcome};
use super::{instrumented, preprocess};
use crate::record::{self, MISSING_SECTION};
use crate::tools;
use anyhow::Result;
use parcc_model::build::MissingSource;
use std::path::Path;
use std::process::Command;

pub fn compile(job: Job, scratch: &Path) -> Result<Outcome> {
    if job.source.is_standard_input() || job.source.role == Role::Input(InputKind::OtherSource) {
        return process::clang_or_fallback(&job.command());
    }
    let is_preprocessed = matches!(job.source.role, Role::Input(InputKind::Preprocessed(_)));
    let job = match is_preprocessed.then(|| preprocess::shipped_origin(job.source.path())).flatten()
    {
        Some(origin) => job.shipped_from(origin),
        None => job,
    };
    let failure = match instrumented::build(&job, scratch) {
        Ok(outcome) => return Ok(outcome),
        Err(error) => error,
    };
    let plain = process::clang(&job.command())?;
    if plain.succeeded() {
        note_missing(&job, format!("it could not be instrumented: {failure:#}"), scratch);
    }
    Ok(if plain.succeeded() || plain.was_killed() {
        plain
    } else {
        fall_back(&job, plain, scratch)
    })
}

fn fall_back(job: &Job, refusal: Outcome, scratch: &Path) -> Outcome {
    // clang's linker plug-in could not read gcc's intermediate code.
    let Some(outcome) = process::fallback(&job.and(["-fno-lto"]).command()) else {
        _ = std::fs::remove_file(&job.object);
        return refusal;
    };
    // Often clang only makes an error of what gcc allows, such as a call without a declaration.
    let lenient = Job { object: scratch.join("lenient.o"), ..job.and(["-Wno-everything"]) };
    let is_instrumented = instrumented::build(&lenient, scratch)
        .is_ok_and(|built| built.succeeded())
        && std::fs::copy(&lenient.object, &job.object).is_ok();
    if !is_instrumented {
        note_missing(job, format!("clang cannot build it: {}", refusal.first_error()), scratch);
    }
    outcome
}

/// Notes in an object why it has no unit. Without the note, it is still known to be foreign code.
fn note_missing(job: &Job, reason: String, scratch: &Path) {
    let attempt = || {
        let note = scratch.join("missing");
        std::fs::write(
            &note,
            record::encode(&MissingSource { source: job.source_path(), reason })?,
        )?;
        let section = flags::joined(&format!("--add-section={MISSING_SECTION}="), &note);
        anyhow::Ok(Command::new(tools::objcopy()?).arg(section).arg(&job.object).output()?)
    };
    _ = attempt();
}
