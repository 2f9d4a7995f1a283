//! Builds traced copies of a program and of the project's libraries that it links.

use super::{INDEX_FILE, Index};
use crate::compiler::command_line::CommandLine;
use crate::compiler::flags::{InputKind, Role, joined};
use crate::store::{State, StoredLink};
use crate::{link, record, sources, tools};
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_llvm::TraceRequest;
use parcc_model::build::{Language, Unit};
use parcc_model::trace::{Place, Site, TracePlan, Watched};
use parcc_runtime::trace::layout::{
    MOST_LOOPS, MOST_SITES, MOST_UNITS, PRIVATE_SITE, THOROUGH_LOOP,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use xxhash_rust::xxh3::xxh3_64;

const TRACER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tracer.o"));
const TRACER_NAME: &str = "libparcc-trace.so";
const PROGRAM_NAME: &str = "program";

struct Builder<'b> {
    folder: &'b Path,
    /// `None` to trace every loop of the project's own.
    chosen: Option<&'b TracePlan>,
    plan: &'b TracePlan,
    is_thorough: bool,
    loops: Numbering<Watched>,
    sites: Numbering<Site>,
}

/// Returns the build's folder and its program.
pub fn traced_program(state: &State, link: u64, takes_all: bool) -> Result<(PathBuf, PathBuf)> {
    let stored = state.links()?;
    let program = stored
        .iter()
        .find(|stored| stored.id == link)
        .context("this program is not the project's current build; link it again to trace it")?;
    let libraries = stored.iter().filter(|stored| program.link.uses(&stored.link));
    let links = libraries.chain([program]).collect_vec();
    let ids = links.iter().flat_map(|stored| &stored.link.units).copied().unique().collect_vec();
    let plan = state.trace_plan().filter(|plan| ids.iter().all(|id| plan.units.contains(id)));
    let key = xxh3_64(&record::encode(&(
        links.iter().map(|stored| stored.id).collect_vec(),
        takes_all,
        &plan,
    ))?);
    let folder = state.trace_folder().join(format!("{key:016x}"));

    if !folder.join(PROGRAM_NAME).exists() {
        let scratch = std::fs::create_dir_all(state.trace_folder())
            .and_then(|()| tempfile::tempdir_in(state.trace_folder()));
        let scratch = scratch
            .with_context(|| format!("cannot write to {}", state.trace_folder().display()))?;
        let units: Vec<_> = ids.iter().map(|&id| state.unit(id)).try_collect()?;
        let (chosen, empty) = (plan.as_ref().filter(|_| !takes_all), TracePlan::default());
        let plan = plan.as_ref().unwrap_or(&empty);
        Builder {
            folder: scratch.path(),
            chosen,
            plan,
            is_thorough: takes_all,
            loops: Numbering::default(),
            sites: Numbering::default(),
        }
        .build(&units, &links)?;
        // A run that started at the same time may have been quicker. Only the program may have gone.
        if std::fs::rename(scratch.path(), &folder).is_err() && !folder.join(PROGRAM_NAME).exists()
        {
            std::fs::remove_dir_all(&folder)
                .and_then(|()| std::fs::rename(scratch.path(), &folder))
                .with_context(|| format!("cannot write {}", folder.display()))?;
        }
    }
    Ok((folder.clone(), folder.join(PROGRAM_NAME)))
}

impl Builder<'_> {
    fn build(self, units: &[Unit], links: &[&StoredLink]) -> Result<()> {
        let objects = self.folder.join("objects");
        std::fs::create_dir(&objects)?;
        let object_of = |id| {
            objects.join(format!(
                "{}.o",
                units.iter().position(|unit| unit.id == id).unwrap_or_default()
            ))
        };
        units
            .par_iter()
            .enumerate()
            .try_for_each(|(number, unit)| self.compile(number, unit, &object_of(unit.id)))?;
        let index = Index {
            units: units.iter().map(|unit| unit.id).collect(),
            loops: self.loops.into_list(),
            sites: self.sites.into_list(),
        };
        ensure!(
            index.units.len() <= MOST_UNITS
                && index.loops.len() <= MOST_LOOPS
                && 2 * index.sites.len() <= MOST_SITES,
            "this program has too many loops or accesses to trace them all; run `parcc analyze`, then use PARCC_TRACE=full"
        );
        std::fs::write(self.folder.join(INDEX_FILE), record::encode(&index)?)?;

        let tracer = self.folder.join(TRACER_NAME);
        std::fs::write(objects.join("tracer.o"), TRACER)?;
        let options = [
            "-shared",
            "-Wl,--gc-sections,-Bsymbolic-functions",
            &format!("-Wl,-soname,{TRACER_NAME}"),
            "-o",
        ];
        run(Command::new(tools::clang(Language::C)?)
            .args(options)
            .arg(&tracer)
            .arg(objects.join("tracer.o")))?;
        for stored in links {
            let name = if stored.link.is_shared_library {
                link::name_when_loaded(&stored.link.output)
            } else {
                PROGRAM_NAME.into()
            };
            let mut command = Command::new(tools::clang(stored.recipe.driver)?);
            command
                .args(stored.link.units.iter().map(|&id| object_of(id)))
                .args(other_arguments(stored))
                .arg(&tracer);
            let command = command
                .arg("-Qunused-arguments")
                .arg(joined("-o", self.folder.join(name)))
                .current_dir(&stored.recipe.directory);
            run(command).with_context(|| format!("cannot link a traced {}; build the project again, and keep its libraries and objects", stored.link.output.display()))?;
        }
        Ok(std::fs::remove_dir_all(objects)?)
    }

    fn compile(&self, number: usize, unit: &Unit, object: &Path) -> Result<()> {
        let (bitcode, path) = (sources::decompress_bitcode(unit)?, object.with_extension("bc"));
        if self.chosen.is_none_or(|plan| plan.reached_units.contains(&unit.id)) {
            let resolved = RefCell::new(FxHashMap::default());
            let resolve = |path: PathBuf| {
                resolved
                    .borrow_mut()
                    .entry(path)
                    .or_insert_with_key(|path| sources::resolve(unit, path))
                    .clone()
            };
            let region_number = |watched: Watched| {
                let is_chosen = match (&watched, self.chosen) {
                    (Watched::Loop(keyword), Some(plan)) => plan.open_loops.contains(keyword),
                    (Watched::Loop(keyword), None) => {
                        unit.files.iter().any(|file| file.path == keyword.file)
                    }
                    (Watched::Sequence(_), _) => true,
                    (Watched::Body(start), _) => {
                        self.is_thorough && self.plan.heavy_bodies.contains(start)
                    }
                };
                let outlasts_conflicts = matches!(watched, Watched::Sequence(_))
                    || matches!(&watched, Watched::Loop(keyword) if self.plan.thorough_loops.contains(keyword));
                is_chosen.then(|| {
                    self.loops.number(watched) << 1
                        | if self.is_thorough || outlasts_conflicts { THOROUGH_LOOP } else { 0 }
                })
            };
            let site_number = |places: Vec<Place>, names_variable: bool| {
                let is_private = names_variable
                    && places.first().is_some_and(|place| self.plan.private_places.contains(place));
                self.sites.number(Site { places, names_variable, is_private }) << 1
                    | if is_private { PRIVATE_SITE } else { 0 }
            };
            let sequences = self.plan.sequences.iter().filter(|it| it.1 || self.is_thorough);
            let request = TraceRequest {
                sequences: &sequences.map(|it| &it.0).collect_vec(),
                unit: number as u64,
                resolve: &resolve,
                region_number: &region_number,
                site_number: &site_number,
            };
            parcc_llvm::write_traced(&bitcode, &request, &path)?;
        } else {
            std::fs::write(&path, bitcode)?;
        }
        let flags = CommandLine::parse(unit.language, &unit.flags)
            .keeping(|role| matches!(role, Role::Compile | Role::Target));
        let mut command = Command::new(tools::clang(unit.language)?);
        command
            .args(flags.words_for_clang())
            .args(["-w", "-g0", "-fno-lto", "-Qunused-arguments", "-c", "-x", "ir"])
            .arg(&path)
            .arg(joined("-o", object));
        run(&mut command)
            .with_context(|| format!("cannot build a traced {}", unit.source.display()))
    }
}

/// The link's arguments, without its output and the objects that have traced copies.
fn other_arguments(stored: &StoredLink) -> Vec<OsString> {
    let mut line = CommandLine::parse(stored.recipe.driver, &stored.recipe.words)
        .keeping(|role| role != Role::Output);
    line.arguments.retain(|argument| match argument.role {
        Role::Input(InputKind::Linkable) => {
            link::is_needed_beside_units(&stored.recipe.directory.join(argument.path()))
        }
        _ => !["-static", "-static-pie"].iter().any(|flag| argument.words[0] == *flag),
    });
    let origin = stored.link.output.parent().unwrap_or(Path::new("/")).as_os_str().as_bytes();
    line.words_for_clang()
        .map(|word| {
            OsStr::from_bytes(
                &word.as_bytes().replace("${ORIGIN}", origin).replace("$ORIGIN", origin),
            )
            .into()
        })
        .collect()
}

fn run(command: &mut Command) -> Result<()> {
    let output = command
        .stdin(std::process::Stdio::null())
        .output()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{}", output.stderr.to_str_lossy().lines().take(2).join(" "));
    Ok(())
}

/// Numbers values from zero, in the order in which any thread first brings them.
struct Numbering<T>(Mutex<FxHashMap<T, u32>>);

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Hash + Eq> Numbering<T> {
    fn number(&self, value: T) -> u32 {
        let mut numbers = self.0.lock().expect("no thread panics while it holds the lock");
        let next = numbers.len() as u32;
        *numbers.entry(value).or_insert(next)
    }

    fn into_list(self) -> Vec<T> {
        let numbers = self.0.into_inner().expect("no thread panics while it holds the lock");
        numbers.into_iter().sorted_by_key(|entry| entry.1).map(|entry| entry.0).collect()
    }
}
