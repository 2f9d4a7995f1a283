//! Replaces the patch set and the report, each at once.

use super::select::Patch;
use anyhow::{Context, Result};
use parcc_config::Project;
use parcc_model::finding::Report;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use std::fs;

pub const PATCH_FOLDER: &str = "patches";
const REPORT_FILE: &str = "report.json";

/// Returns the folder of the patches, as a shell word.
pub fn publish(project: &Project, patches: &[Patch], report: &str) -> Result<String> {
    let folder = project.state.join(PATCH_FOLDER);
    let write = || {
        let scratch = tempfile::tempdir_in(&project.state)?;
        let (new_patches, new_report) =
            (scratch.path().join(PATCH_FOLDER), scratch.path().join(REPORT_FILE));
        fs::create_dir(&new_patches)?;
        patches
            .iter()
            .try_for_each(|patch| fs::write(new_patches.join(&patch.name), &patch.diff))?;
        fs::write(&new_report, report)?;
        fs::create_dir_all(&folder)?;
        renameat_with(CWD, &new_patches, CWD, &folder, RenameFlags::EXCHANGE)?;
        fs::rename(new_report, project.state.join(REPORT_FILE))
    };
    write().with_context(|| format!("cannot write the patches to {}", folder.display()))?;
    Ok(shlex::try_quote(&folder.strip_prefix(&project.root).unwrap_or(&folder).to_string_lossy())?
        .into_owned())
}

pub fn read_report(project: &Project) -> Result<Report> {
    let report = fs::read(project.state.join(REPORT_FILE))
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok());
    report.context("there is no report yet; run `parcc analyze`")
}
