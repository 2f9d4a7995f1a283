//! Links a program or library with the runtime, and records it in its project's state folder.

mod foreign;
mod image;
mod options;

pub use foreign::is_needed_beside_units;
pub use image::{link_id_of, name_when_loaded};

use crate::compiler::command_line::{Argument, CommandLine};
use crate::compiler::process::{self, Outcome};
use crate::store::{Recipe, State, StoredLink};
use crate::tools;
use anyhow::Result;
use image::Image;
use options::LinkerOptions;
use parcc_config::{LinkedSources, Project};
use parcc_model::build::{Link, Unit, UnitId};
use rustc_hash::FxHashSet;
use std::path::Path;
use std::process::Command;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

/// Links a command whose inputs are all objects and libraries.
pub fn run(line: &CommandLine, scratch: &Path) -> Result<Outcome> {
    let options = LinkerOptions::read(line, scratch);
    if line.has_flag(&["-r"]) || options.is_relocatable() {
        return process::clang_or_fallback(line);
    }
    let runtime = scratch.join("parcc-runtime.o");
    if std::fs::write(&runtime, RUNTIME).is_err() {
        return process::without_temporary_files(line);
    }
    let bare = options.recordable(line);
    let commands: Vec<_> = with_runtime(&bare, &runtime).into_iter().chain([bare]).collect();
    let by_clang = commands.iter().map(|command| process::clang(command).ok());
    let mut attempts = by_clang.chain(commands.iter().map(process::fallback)).flatten();
    let outcome = match attempts.find(|outcome| outcome.succeeded() || outcome.was_killed()) {
        Some(outcome) => outcome,
        // The user's own command has the last word, and gives the errors.
        None => return process::clang_or_fallback(line),
    };
    let output = line.output().unwrap_or(Path::new("a.out"));
    if outcome.succeeded() && output.is_file() {
        if let Err(error) = record(line, output, &options, &runtime) {
            eprintln!("parcc: warning: {} will not be profiled: {error:#}", output.display());
        }
        options.hide_from_dependency_file(&runtime);
        if options.strip_flag().is_some_and(|flag| !strip(output, flag)) {
            return process::clang_or_fallback(line);
        }
    }
    Ok(outcome)
}

/// Fails on a raw image, for one.
fn strip(output: &Path, flag: &str) -> bool {
    let run = |objcopy| Command::new(objcopy).arg(flag).arg(output).output();
    tools::objcopy().is_ok_and(|objcopy| run(objcopy).is_ok_and(|ran| ran.status.success()))
}

/// The runtime follows the user's objects, so that it ends the counter section. It needs libc.
fn with_runtime(line: &CommandLine, runtime: &Path) -> Option<CommandLine> {
    let is_libc = |flag: &Argument| flag.words == ["-lc"] || flag.words == ["-l", "c"];
    let position = match line.has_flag(&["-nostdlib", "-nodefaultlibs", "-nolibc"]) {
        true => line.arguments.iter().rposition(is_libc)?,
        false => line.arguments.len(),
    };
    let mut line = line.clone();
    line.arguments.insert(position, Argument::linkable(runtime));
    Some(line)
}

fn record(
    line: &CommandLine,
    output: &Path,
    options: &LinkerOptions,
    runtime: &Path,
) -> Result<()> {
    let output = output.canonicalize()?;
    let Some(image) = Image::read(&output)?.filter(Image::has_sources) else { return Ok(()) };
    let inputs = foreign::Inputs::read(&options.dependency_file, runtime);
    let project = Project::create_for(&linked_sources(&image, &inputs.named_units)?)?;
    let mut foreign_names = inputs.foreign_names.unwrap_or_else(|| image.all_names.clone());
    foreign_names.extend(image.exports.iter().cloned().chain(options.mentioned_names()));
    let link = Link {
        is_shared_library: line.has_flag(&["-shared", "--shared"]) || options.is_shared(),
        units: image.units.iter().map(|unit| unit.id).collect(),
        foreign_names,
        redirected_names: options.redirected_names(),
        libraries: inputs.libraries.into_iter().map(Into::into).collect(),
        missing: image.missing.clone(),
        output,
    };
    let stored = StoredLink {
        id: image.id,
        root: project.root.clone(),
        counters: image.counters.clone(),
        link,
        recipe: Recipe {
            driver: line.driver,
            directory: std::env::current_dir()?,
            words: line.words_for_gcc().collect(),
        },
    };
    let saved = State::of(&project).save(&stored, &image.units, &image.line_tables);
    saved.map_err(|error| project.unwritable(error))?;
    image.write_home(&stored.link, &project.state)
}

fn linked_sources(image: &Image, named_units: &FxHashSet<UnitId>) -> Result<LinkedSources> {
    let (named, archived): (Vec<&Unit>, Vec<_>) =
        image.units.iter().partition(|unit| named_units.contains(&unit.id));
    let mut own: Vec<_> = named.iter().map(|unit| unit.source.clone()).collect();
    if own.is_empty() {
        own.extend(image.missing.iter().map(|missing| missing.source.clone()));
    }
    let archived = archived.iter().map(|unit| (unit.source.clone(), unit.directory.clone()));
    Ok(LinkedSources { directory: std::env::current_dir()?, own, archived: archived.collect() })
}
