//! Compiles one source to an object that carries its unit and counts its blocks.
//!
//! clang's front end writes unoptimised bitcode, parcc adds to it, and clang's back end compiles the
//! result with the user's flags. If any of that goes wrong, the source is compiled plainly.

use super::command_line::{Argument, CommandLine};
use super::flags::{InputKind, Role};
use super::origin::Origin;
use super::preprocess;
use super::process::{self, Outcome};
use crate::record::{self, MISSING_SECTION, UNIT_SECTION};
use crate::{sources, tools};
use anyhow::{Result, bail, ensure};
use parcc_llvm::Instrumented;
use parcc_model::build::{Language, MissingSource, Unit, UnitId};
use parcc_runtime::layout::PAGE_SIZE;
use rustc_hash::FxHashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use xxhash_rust::xxh3::xxh3_128;

/// Full debug information and unwind tables, and bitcode that no pass has seen.
const FRONT_END_FLAGS: &str = "-emit-llvm -g -gcolumn-info -fasynchronous-unwind-tables \
    -Xclang -disable-llvm-passes -Xclang -disable-O0-optnone -Xclang -no-emit-llvm-uselists";

pub struct Job<'a> {
    /// The user's flags, without the sources and the output.
    flags: CommandLine,
    source: &'a Argument,
    object: &'a Path,
}

impl<'a> Job<'a> {
    /// Of the jobs of one command, at most one `warns_of_unused` arguments.
    pub fn new(
        line: &CommandLine,
        source: &'a Argument,
        object: &'a Path,
        warns_of_unused: bool,
    ) -> Self {
        let mut flags = line.keeping(|role| match role {
            Role::Input(kind) => warns_of_unused && kind == InputKind::Linkable,
            _ => !matches!(role, Role::Output | Role::InputLanguage | Role::CompileOnly),
        });
        if !warns_of_unused {
            flags = flags.and(["-Qunused-arguments"]);
        }
        // The defaults follow the output, which parcc's own commands name differently.
        let named = line.object_for(source);
        let requests = || line.with_role(Role::WriteDependencies);
        if line.has(Role::WriteDependencies) {
            if !line.has(Role::DependencyFile) && requests().all(|flag| flag.value.is_empty()) {
                flags = flags.and(["-MF".as_ref(), named.with_extension("d").as_os_str()]);
            }
            if !line.has(Role::DependencyTarget) {
                flags = flags.and(["-MQ".as_ref(), named.as_os_str()]);
            }
        }
        Job { flags, source, object }
    }

    pub fn compile(self, scratch: &Path) -> Result<Outcome> {
        match self.source.role {
            Role::Input(InputKind::Source(language)) if !self.source.is_standard_input() => {
                self.instrument_or_not(language, None, scratch)
            }
            Role::Input(InputKind::Preprocessed(language)) if !self.source.is_standard_input() => {
                match preprocess::shipped_origin(self.source.path()) {
                    Some(origin) => self.compile_shipped(origin, language, scratch),
                    None => self.plain(
                        self.source.path(),
                        "it was compiled from preprocessed text",
                        scratch,
                    ),
                }
            }
            _ => process::clang_or_fallback(&self.command(&self.flags, self.object)),
        }
    }

    /// Compiles what distcc sent from another machine, with the macros that it left behind there.
    fn compile_shipped(
        self,
        origin: Origin,
        language: Language,
        scratch: &Path,
    ) -> Result<Outcome> {
        let mut flags = self.flags;
        let shipped = CommandLine::parse(flags.driver, &origin.flags).arguments.into_iter();
        flags.arguments.extend(shipped.filter(|flag| {
            ["-D", "-U", "-Wp,-D", "-Wp,-U"]
                .iter()
                .any(|name| flag.words[0].as_encoded_bytes().starts_with(name.as_bytes()))
        }));
        let name = if origin.language == Language::C { "c" } else { "c++" };
        let source = Argument { language: Some(name.into()), ..self.source.clone() };
        Job { flags, source: &source, object: self.object }.instrument_or_not(
            language,
            Some(origin),
            scratch,
        )
    }

    fn instrument_or_not(
        &self,
        language: Language,
        shipped: Option<Origin>,
        scratch: &Path,
    ) -> Result<Outcome> {
        let name = shipped.as_ref().map_or(self.source.path(), |origin| &origin.source).to_owned();
        let (bitcode, headers) = (scratch.join("unit.bc"), scratch.join("headers"));
        let front_end = process::clang(&self.front_end(shipped.as_ref(), &bitcode, &headers))?;
        if front_end.was_killed() {
            return Ok(front_end);
        }
        let attempt = || {
            ensure!(front_end.succeeded(), "{}", front_end.first_error());
            let origin = shipped
                .map_or_else(|| Origin::gather(&self.flags, self.source, language, &headers), Ok)?;
            self.add_probes(origin, &bitcode)?;
            self.back_end(&bitcode)
        };
        match attempt() {
            Ok(back_end) if back_end.stderr.is_empty() => Ok(front_end),
            // What a back end says of bitcode is not what it says of the source.
            Ok(_) => match process::clang(&self.command(&self.flags, &scratch.join("plain.o")))? {
                diagnosed if diagnosed.succeeded() => Ok(diagnosed),
                _ => self.plain(&name, "clang cannot build it", scratch),
            },
            Err(error) => {
                self.plain(&name, &format!("instrumenting it failed: {error:#}"), scratch)
            }
        }
    }

    fn front_end(&self, shipped: Option<&Origin>, bitcode: &Path, headers: &Path) -> CommandLine {
        let mut flags = self.flags.keeping(|role| role != Role::DebugPaths);
        for flag in flags.arguments.iter_mut().filter(|flag| flag.role == Role::AllPaths) {
            flag.words = vec![joined("-fmacro-prefix-map=", &flag.value)];
        }
        let directory = shipped.map(|origin| joined("-fdebug-compilation-dir=", &origin.directory));
        let flags = flags.and(FRONT_END_FLAGS.split_whitespace()).and(directory);
        self.command(&flags.and(Origin::listing_flags(headers)), bitcode)
    }

    /// Replaces the front end's bitcode by the back end's.
    fn add_probes(&self, origin: Origin, path: &Path) -> Result<()> {
        let bitcode = std::fs::read(path)?;
        let id = UnitId(xxh3_128(&bitcode) ^ xxh3_128(&record::encode(&origin)?));
        let mut module = Instrumented::parse(&bitcode)?;
        // Link-time optimisation may place these counters after the runtime's page-aligned end.
        let is_late =
            self.flags.words_for_clang().any(|word| word.as_encoded_bytes().starts_with(b"-flto"));
        let alignment = if is_late { PAGE_SIZE } else { size_of::<u64>() };
        let mut verdicts = FxHashMap::default();
        let is_own =
            |file: &PathBuf| !origin.is_system(&file.canonicalize().unwrap_or(file.clone()));
        let mut is_counted = |file| *verdicts.entry(file).or_insert_with_key(is_own);
        let counters = module.add_probes(id, origin.language, alignment, &mut is_counted);
        let Origin { language, source, directory, flags, files, .. } = origin;
        let bitcode = sources::compress_bitcode(&bitcode)?;
        let unit = Unit { id, language, source, directory, flags, files, counters, bitcode };
        module.finish(
            (UNIT_SECTION, &record::encode(&unit)?),
            !self.wants_debug_information(),
            path,
        )
    }

    fn back_end(&self, bitcode: &Path) -> Result<Outcome> {
        let flags = self.flags.keeping(|role| matches!(role, Role::Compile | Role::Target));
        let flags = flags.and([
            "-Qunused-arguments",
            "-Wno-unknown-warning-option",
            "-Wno-ignored-optimization-argument",
            "-c",
            "-x",
            "ir",
        ]);
        let outcome = process::clang(&flags.and([bitcode, "-o".as_ref(), self.object]))?;
        if !outcome.succeeded() {
            bail!("{}", outcome.first_error());
        }
        Ok(outcome)
    }

    /// Compiles without parcc's additions, and notes in the object why it has no unit.
    fn plain(&self, name: &Path, reason: &str, scratch: &Path) -> Result<Outcome> {
        let command = self.command(&self.flags, self.object);
        let (mut outcome, mut reason) = (process::clang(&command)?, reason.to_owned());
        if !outcome.succeeded() {
            // clang's linker plug-in could not read gcc's intermediate code.
            let retry =
                (!outcome.was_killed()).then(|| process::fallback(&command.and(["-fno-lto"])));
            let Some(built) = retry.flatten() else {
                _ = std::fs::remove_file(self.object);
                return Ok(outcome);
            };
            (reason, outcome) =
                (format!("clang cannot build it: {}", outcome.first_error()), built);
        }
        let source = name.canonicalize().unwrap_or(name.into());
        // Without the note, the object is still known to be foreign code.
        _ = add_note(self.object, &MissingSource { source, reason }, scratch);
        Ok(outcome)
    }

    fn command(&self, flags: &CommandLine, output: &Path) -> CommandLine {
        let language =
            self.source.language.iter().flat_map(|name| ["-x".as_ref(), name.as_os_str()]);
        flags.and(language.chain([
            self.source.value.as_os_str(),
            "-c".as_ref(),
            "-o".as_ref(),
            output.as_os_str(),
        ]))
    }

    fn wants_debug_information(&self) -> bool {
        let mut flags = self.flags.arguments.iter().rev().filter_map(|flag| flag.words[0].to_str());
        let level = flags.find_map(|flag| match flag {
            "-g0" | "-ggdb0" | "-g1" | "-ggdb1" | "-gmlt" | "-gline-tables-only" => Some(false),
            "-g" | "-g2" | "-g3" | "-gfull" | "-glldb" => Some(true),
            _ => (flag.starts_with("-ggdb") || flag.starts_with("-gdwarf")).then_some(true),
        });
        level.unwrap_or(false)
    }
}

fn add_note(object: &Path, missing: &MissingSource, scratch: &Path) -> Result<()> {
    let note = scratch.join("missing");
    std::fs::write(&note, record::encode(missing)?)?;
    let section = joined(&format!("--add-section={MISSING_SECTION}="), &note);
    Command::new(tools::objcopy()?).arg(section).arg(object).output()?;
    Ok(())
}

fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([flag.as_ref(), value.as_ref()])
}
