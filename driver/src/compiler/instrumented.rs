//! Builds an object that carries its unit and counts its blocks.
//!
//! clang's front end writes unoptimised bitcode, parcc adds to it, and clang's back end compiles the
//! result with the user's flags.

use super::command_line::CommandLine;
use super::flags::{self, InputKind, Role};
use super::job::Job;
use super::origin::Origin;
use super::process::{self, Outcome};
use crate::record::{self, UNIT_SECTION};
use crate::sources;
use anyhow::{Result, bail, ensure};
use parcc_llvm::Instrumented;
use parcc_model::build::{Unit, UnitId};
use parcc_runtime::layout::PAGE_SIZE;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_128;

/// Full debug information and unwind tables, and bitcode that no pass has seen.
const FRONT_END_FLAGS: &str = "-emit-llvm -g -gcolumn-info -fasynchronous-unwind-tables \
    -Xclang -disable-llvm-passes -Xclang -disable-O0-optnone -Xclang -no-emit-llvm-uselists";
/// The front end has already said what there is to say of the flags, and its debug information
/// needs no verifying. An external assembler is told to mark sections as kept only from 2.36 on.
const BACK_END_FLAGS: &str = "-Qunused-arguments -Wno-unknown-warning-option \
    -Wno-ignored-optimization-argument -mllvm -disable-auto-upgrade-debug-info \
    -fbinutils-version=2.36 -c -x ir";

/// Returns what clang says of the source, unless the object could not be built this way.
pub fn build(job: &Job, scratch: &Path) -> Result<Outcome> {
    let Role::Input(InputKind::Source(language)) = job.source.role else {
        bail!("it was compiled from preprocessed text");
    };
    let (bitcode, headers) = (scratch.join("unit.bc"), scratch.join("headers"));
    let front_end = process::clang(&front_end(job, &headers).command_to(&bitcode))?;
    if front_end.was_killed() {
        return Ok(front_end);
    }
    ensure!(front_end.succeeded(), "{}", front_end.first_error());
    let origin = match &job.shipped {
        Some(origin) => origin.clone(),
        None => Origin::gather(&job.flags, &job.source, language, &headers)?,
    };
    add_probes(&job.flags, origin, &bitcode)?;

    let flags = job.flags.keeping(|role| matches!(role, Role::Compile | Role::Target));
    let flags = flags.and(BACK_END_FLAGS.split_whitespace());
    let back_end = process::clang(&flags.and([&bitcode, Path::new("-o"), &job.object]))?;
    ensure!(back_end.succeeded(), "{}", back_end.first_error());
    if back_end.stderr.is_empty() {
        return Ok(front_end);
    }
    // What a back end says of bitcode is not what it says of the source.
    let diagnosed = process::clang(&job.command_to(&scratch.join("plain.o")))?;
    ensure!(diagnosed.succeeded(), "{}", diagnosed.first_error());
    Ok(diagnosed)
}

fn front_end(job: &Job, headers: &Path) -> Job {
    let mut flags = job.flags.keeping(|role| role != Role::DebugPaths);
    for flag in flags.arguments.iter_mut().filter(|flag| flag.role == Role::AllPaths) {
        flag.words = vec![flags::joined("-fmacro-prefix-map=", &flag.value)];
    }
    let directory = job
        .shipped
        .iter()
        .map(|origin| flags::joined("-fdebug-compilation-dir=", &origin.directory));
    let flags = flags.and(FRONT_END_FLAGS.split_whitespace()).and(directory);
    Job { flags: flags.and(Origin::listing_flags(headers)), ..job.clone() }
}

/// Replaces the front end's bitcode by the back end's.
fn add_probes(line: &CommandLine, origin: Origin, path: &Path) -> Result<()> {
    let bitcode = std::fs::read(path)?;
    let id = UnitId(xxh3_128(&bitcode) ^ xxh3_128(&record::encode(&origin)?));
    let mut module = Instrumented::parse(&bitcode)?;
    // Link-time optimisation may place these counters after the runtime's page-aligned end.
    let is_late = line.words_for_clang().any(|word| word.as_encoded_bytes().starts_with(b"-flto"));
    let alignment = if is_late { PAGE_SIZE } else { size_of::<u64>() };
    let mut verdicts = FxHashMap::default();
    let is_own = |file: &PathBuf| !origin.is_system(&file.canonicalize().unwrap_or(file.clone()));
    let mut is_counted = |file| *verdicts.entry(file).or_insert_with_key(is_own);
    let counters = module.add_probes(id, origin.language, alignment, &mut is_counted)?;
    let Origin { language, source, directory, flags, files, .. } = origin;
    let bitcode = sources::compress_bitcode(&bitcode)?;
    let unit = Unit { id, language, source, directory, flags, files, counters, bitcode };
    module.finish((UNIT_SECTION, &record::encode(&unit)?), !wants_debug_information(line), path)
}

/// Whether the user asks for more than line tables.
fn wants_debug_information(line: &CommandLine) -> bool {
    let mut flags = line.arguments.iter().rev().filter_map(|flag| flag.words[0].to_str());
    let level = flags.find_map(|flag| match flag {
        "-g0" | "-ggdb0" | "-g1" | "-ggdb1" | "-gmlt" | "-gline-tables-only" => Some(false),
        "-g" | "-g2" | "-g3" | "-gfull" | "-glldb" => Some(true),
        _ => (flag.starts_with("-ggdb") || flag.starts_with("-gdwarf")).then_some(true),
    });
    level.unwrap_or(false)
}
