//! Compiles edited files before they are offered: by clang and gcc, with and without `-fopenmp`.
//!
//! The unit's own files are copied under a scratch folder, at their full paths, so that includes
//! between them find the edited copies.

use super::Context;
use super::judge::{Region, language_name};
use super::select::changed_files;
use crate::tools;
use anyhow::{Context as _, Result};
use itertools::Itertools;
use parcc_model::build::Unit;
use parcc_patch::Edit;
use rayon::prelude::*;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Of the units that include an edited header and do not use its loop, this many are compiled.
const MOST_OTHER_INCLUDERS: usize = 2;

/// For each region, the first new error or warning that its edit brings.
pub fn rejected(context: &Context, regions: &[&Region]) -> Result<Vec<Option<String>>> {
    let by_unit = regions.iter().enumerate().flat_map(|(index, region)| {
        units_of(context, region).into_iter().map(move |unit| (unit, index))
    });
    let check_unit = |(unit, members): (usize, Vec<usize>)| {
        let problem_of = |members: &[usize]| {
            first_problem(
                context,
                &context.units[unit],
                &members.iter().map(|&index| regions[index]).collect_vec(),
            )
        };
        let Some(joint) = problem_of(&members)? else { return Ok(Vec::new()) };
        let alone = members
            .par_iter()
            .filter(|_| members.len() > 1)
            .map(|&index| Ok(problem_of(&[index])?.map(|problem| (index, problem))));
        let culprits: Vec<_> = alone.filter_map(Result::transpose).collect::<Result<_>>()?;
        Ok(if culprits.is_empty() {
            members.iter().map(|&index| (index, joint.clone())).collect()
        } else {
            culprits
        })
    };
    let mut problems = vec![None; regions.len()];
    for (index, problem) in by_unit
        .into_group_map()
        .into_par_iter()
        .map(check_unit)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .sorted()
    {
        problems[index] = Some(problem);
    }
    Ok(problems)
}

fn units_of(context: &Context, region: &Region) -> Vec<usize> {
    let path = context.files.path(region.span.start.file);
    let hosts = context.costs.loops[&region.span]
        .hosts
        .iter()
        .map(|&host| context.whole.program.functions[host].unit);
    let includers = |path: &Path| {
        context
            .units
            .iter()
            .positions(|unit| unit.files.iter().any(|file| file.path == path))
            .take(MOST_OTHER_INCLUDERS)
            .collect_vec()
    };
    let others = region
        .verdict
        .iter()
        .flat_map(|safe| &safe.edit.elsewhere)
        .map(|it| context.files.path(it.file));
    hosts.chain([path].into_iter().chain(others).flat_map(includers)).unique().collect()
}

fn first_problem(context: &Context, unit: &Unit, regions: &[&Region]) -> Result<Option<String>> {
    let edits = regions
        .iter()
        .filter_map(|region| {
            Some((region.span.start.file, with_tie_asserted(&region.verdict.as_ref().ok()?.edit)))
        })
        .collect_vec();
    let scratch = tempfile::tempdir_in(&context.project.state)
        .with_context(|| format!("cannot write to {}", context.project.state.display()))?;
    let originals = unit
        .files
        .iter()
        .filter_map(|file| Some((file.path.clone(), std::fs::read(&file.path).ok()?)));
    let changed =
        changed_files(context, &edits.iter().map(|(file, edit)| (*file, edit)).collect_vec());
    for (path, text) in originals.chain(changed.into_iter().map(|file| (file.path, file.text))) {
        let copy = under(scratch.path(), &path);
        std::fs::create_dir_all(copy.parent().unwrap_or(scratch.path()))
            .and_then(|()| std::fs::write(&copy, text))
            .with_context(|| format!("cannot write {}", copy.display()))?;
    }

    // gcc finds some faults of a directive only after parsing.
    let clang = (tools::clang(unit.language)?, &["-fsyntax-only"][..]);
    let gcc = tools::fallback(unit.language).ok().map(|gcc| (gcc, &["-S", "-o", "/dev/null"][..]));
    let modes = if edits.iter().all(|(_, edit)| edit.is_directive_only) {
        &["-fopenmp"][..]
    } else {
        &["-fopenmp", "-fno-openmp"]
    };
    let builds =
        [clang].into_iter().chain(gcc).cartesian_product(modes.iter().copied()).collect_vec();
    let problems = builds.par_iter().map(|((compiler, mode), openmp)| {
        let diagnostics =
            |root: &Path| diagnostics(Command::new(compiler).args(*mode), unit, root, openmp);
        let found = diagnostics(scratch.path())?;
        let old = if found.is_empty() { Vec::new() } else { diagnostics(Path::new("/"))? };
        // A compiler that cannot build the original has nothing to say.
        let is_broken = old.iter().any(|message| message.contains("error: "));
        Ok(found.into_iter().find(|message| !is_broken && !old.contains(message)))
    });
    Ok(problems.collect::<Result<Vec<_>>>()?.into_iter().flatten().next())
}

/// A patch that is tied to another configuration than this one would do nothing.
fn with_tie_asserted(edit: &Edit) -> Edit {
    let assertion = edit.tie.as_ref().map(|tie| {
        format!("\n#if !({tie})\n#error the configuration cannot be tested at the loop\n#endif\n")
    });
    Edit {
        replacement: [assertion.unwrap_or_default().as_bytes(), &edit.replacement].concat(),
        ..edit.clone()
    }
}

/// The errors and warnings for the copy of a unit under `root`, without their places.
fn diagnostics(
    command: &mut Command,
    unit: &Unit,
    root: &Path,
    openmp: &str,
) -> Result<Vec<String>> {
    for (flag, next) in unit.flags.iter().zip(unit.flags.iter().skip(1).map(Some).chain([None])) {
        for option in ["-I", "-iquote"] {
            let folder = flag.as_bytes().strip_prefix(option.as_bytes()).and_then(|joined| {
                if joined.is_empty() {
                    next.cloned()
                } else {
                    Some(OsStr::from_bytes(joined).into())
                }
            });
            if let Some(folder) =
                folder.and_then(|folder| unit.directory.join(folder).canonicalize().ok())
            {
                command.arg(option).arg(under(root, &folder));
            }
        }
    }
    command.args(&unit.flags).arg("-iquote").arg(unit.source.parent().unwrap_or(&unit.directory));
    command.args([
        "-O0",
        "-g0",
        "-Wall",
        "-Wextra",
        "-Wno-error",
        "-Wno-unknown-pragmas",
        "-fdiagnostics-color=never",
        openmp,
        "-x",
        language_name(unit),
    ]);
    let command = command
        .arg(under(root, &unit.source))
        .current_dir(if unit.directory.is_dir() { &unit.directory } else { root })
        .env("LC_ALL", "C");
    let output = command
        .output()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let text = String::from_utf8_lossy(&output.stderr);
    let message = |line: &str| {
        ["error: ", "warning: "]
            .iter()
            .find_map(|kind| line.find(kind))
            .filter(|_| !line.starts_with(' '))
            .map(|start| line[start..].to_owned())
    };
    let failure = (!output.status.success()).then(|| "error: the compiler failed".into());
    // A serial copy of a loop repeats the warnings of the original.
    Ok(text.lines().filter_map(message).chain(failure).unique().collect())
}

fn under(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}
