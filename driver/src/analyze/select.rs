//! Chooses among the safe loops, and makes the patches of those whose edits compile.

use super::judge::{Region, Safe};
use super::{Context, check, identity, nesting};
use anyhow::Result;
use itertools::Itertools;
use parcc_model::assumption::Assumption;
use parcc_model::ir::Variable;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::{FileId, Span};
use parcc_patch::{Edit, HEADER_NAME};
use parcc_plan::{Gain, Offer};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A patch must save this share of the whole time to be worth a review.
const LEAST_GAIN_SHARE: f64 = 0.001;

/// A few tasks cannot use more cores than the planned ones, as loops can.
const WEIGHT_OF_FIXED_WIDTH: f64 = 0.8;

pub struct Patch {
    pub name: String,
    pub diff: Vec<u8>,
}

/// A file as the edits leave it.
pub struct Changed {
    pub path: PathBuf,
    pub text: Vec<u8>,
}

pub fn select(context: &Context, regions: &mut [Region]) -> Result<Vec<Patch>> {
    let mut passed = Vec::new();
    loop {
        let chosen = choose(context, regions);
        if let Some((index, obstacle)) = clash(context, regions, &chosen) {
            regions[index].verdict = Err(vec![obstacle]);
            continue;
        }
        let unchecked =
            chosen.iter().copied().filter(|index| !passed.contains(index)).collect_vec();
        let rejected = check::rejected(
            context,
            &unchecked.iter().map(|&index| &regions[index]).collect_vec(),
        )?;
        if rejected.iter().all(Option::is_none) {
            let edits = chosen.iter().filter_map(|&index| {
                Some((regions[index].span.start.file, &regions[index].verdict.as_ref().ok()?.edit))
            });
            return Ok(changed_files(context, &edits.collect_vec())
                .iter()
                .enumerate()
                .filter_map(|(number, file)| patch(context, number, file))
                .collect());
        }
        for (index, problem) in unchecked.into_iter().zip(rejected) {
            match problem {
                Some(problem) => {
                    regions[index].verdict =
                        Err(vec![Code::Rejected.about(problem, &[regions[index].span.start])])
                }
                None => passed.push(index),
            }
        }
    }
}

/// Where one region makes a global `threadprivate` and another shares it, the one that gains less.
fn clash(context: &Context, regions: &[Region], chosen: &[usize]) -> Option<(usize, Obstacle)> {
    let safe =
        chosen.iter().filter_map(|&index| Some((index, regions[index].verdict.as_ref().ok()?)));
    safe.clone().cartesian_product(safe).find_map(|(first, second)| {
        let (symbols, other) = (&context.whole.program.symbols, &second.1.plan.proof);
        let is_shared =
            |variable: &Variable| {
                other.globals.iter().any(|&it| {
                    symbols[it].data().and_then(|it| it.variable.as_ref()) == Some(variable)
                }) && other.remedies.statics().all(|it| it.1 != variable)
            };
        let (_, variable) = first.1.plan.proof.remedies.statics().find(|it| is_shared(it.1))?;
        let loser = if gain(context, second.1).expected <= gain(context, first.1).expected {
            second.0
        } else {
            first.0
        };
        Some((loser, Code::Shared.about(&variable.name, &[])))
    })
}

pub fn gain(context: &Context, safe: &Safe) -> Gain {
    parcc_plan::gain(&safe.plan, context.costs, context.cores, safe.edit.has_threshold)
}

/// The edited files, and the guard header if they need it: in the folder that they share.
pub fn changed_files(context: &Context, edits: &[(FileId, &Edit)]) -> Vec<Changed> {
    let folder_of =
        |file: FileId| context.files.path(file).parent().unwrap_or(&context.project.root);
    let users = edits
        .iter()
        .filter(|(_, edit)| edit.include_at.is_some())
        .map(|(file, _)| folder_of(*file));
    let shared =
        users.reduce(|a, b| a.ancestors().find(|folder| b.starts_with(folder)).unwrap_or(a));
    let header = shared.map(|folder| {
        let (path, new) =
            (folder.join(HEADER_NAME), edits.iter().map(|(_, edit)| &edit.replacement[..]));
        let old = std::fs::read(&path).unwrap_or_default();
        Changed {
            text: parcc_patch::header_text(&new.chain([&old[..]]).collect_vec()).into(),
            path,
        }
    });
    let insertions = edits.iter().flat_map(|(_, edit)| &edit.elsewhere).collect_vec();
    let files = edits.iter().map(|edit| edit.0).chain(insertions.iter().map(|it| it.file)).unique();
    let sources = files.sorted_by_key(|&file| context.files.path(file)).map(|file| {
        let edits = edits.iter().filter(|edit| edit.0 == file).map(|edit| edit.1).collect_vec();
        let insertions = insertions.iter().copied().filter(|it| it.file == file).collect_vec();
        let include = header
            .as_ref()
            .and_then(|header| pathdiff::diff_paths(&header.path, folder_of(file)))
            .unwrap_or_default();
        Changed {
            path: context.files.path(file).into(),
            text: parcc_patch::apply(
                context.files.text(file),
                &edits,
                &insertions,
                &include.to_string_lossy(),
            ),
        }
    });
    sources.collect_vec().into_iter().chain(header).collect()
}

/// Returns the indices of the chosen regions, and tells each other safe one why it is not.
fn choose(context: &Context, regions: &mut [Region]) -> Vec<usize> {
    for region in regions.iter_mut() {
        let Ok(safe) = &mut region.verdict else { continue };
        let id = identity::id(context, region.span);
        let own = identity::acceptance(context, &id, &safe.texts);
        let is_accepted = |assumption: &&Assumption| {
            context.accepted.contains(assumption)
                || own.is_some_and(|own| own.assume.contains(assumption))
        };
        let unaccepted = safe
            .plan
            .proof
            .assumptions
            .iter()
            .filter(|assumption| !is_accepted(assumption))
            .join(" --assume ");
        let is_small = !context.ignores_costs
            && gain(context, safe).expected < LEAST_GAIN_SHARE * context.costs.seconds;
        let graph = safe.plan.proof.tasks.as_ref();
        let reason = if identity::tuning(context, region.span).enabled == Some(false) {
            Some(Code::Disabled)
        } else if graph.is_some_and(|it| it.has_barrier()) {
            Some(Code::Nested)
        } else if is_small {
            Some(Code::TooSmall)
        } else {
            (!unaccepted.is_empty()).then_some(Code::NotAccepted)
        };
        safe.passed_over = reason.map(|code| {
            code.about(format!("`--assume {unaccepted}`, or `parcc accept {id}`"), &[])
        });
    }
    let open = regions.iter().enumerate().filter_map(|(index, region)| {
        Some((
            index,
            region.span,
            region.verdict.as_ref().ok().filter(|safe| safe.passed_over.is_none())?,
        ))
    });
    let open = open.collect_vec();
    let offers = open.iter().map(|(_, outer, safe)| {
        let is_inside = |(_, inner, other): &(_, Span, &Safe)| {
            nesting::may_run_inside(context, *inner, *outer, &safe.reaches)
                && !share_team(context, safe, other)
        };
        let is_fixed_width = safe.plan.proof.tasks.is_some() && !safe.plan.proof.is_recursive;
        let weight = if context.ignores_costs {
            0.0
        } else if is_fixed_width {
            WEIGHT_OF_FIXED_WIDTH
        } else {
            1.0
        };
        Offer {
            gain: weight * gain(context, safe).expected,
            inside: open.iter().positions(is_inside).collect(),
        }
    });
    let chosen = parcc_plan::choose(&offers.collect_vec())
        .into_iter()
        .map(|offer| open[offer].0)
        .collect_vec();
    for (_, region) in regions.iter_mut().enumerate().filter(|(index, _)| !chosen.contains(index)) {
        region
            .verdict
            .iter_mut()
            .for_each(|safe| _ = safe.passed_over.get_or_insert(Code::Nested.about("", &[])));
    }
    chosen
}

/// The tasks of one recursion join the team of another in the same file, which calls it.
fn share_team(context: &Context, outer: &Safe, inner: &Safe) -> bool {
    let [a, b] = [outer, inner].map(|it| it.plan.proof.nest[0].span);
    [outer, inner].iter().all(|it| it.plan.proof.is_recursive && it.plan.proof.tasks.is_some())
        && a.start.file == b.start.file
        && !context.costs.loops[&a].hosts.iter().any(|host| inner.reaches.contains(host))
}

fn patch(context: &Context, number: usize, file: &Changed) -> Option<Patch> {
    let (old, path): (_, &Path) =
        (std::fs::read(&file.path).ok(), context.files.relative(&file.path));
    let name = path
        .file_name()?
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
    let diff =
        || parcc_patch::unified_diff(path.as_os_str().as_bytes(), old.as_deref(), &file.text);
    (old.as_ref() != Some(&file.text))
        .then(|| Patch { name: format!("{:03}-{name}.patch", number + 1), diff: diff() })
}
