//! Decides which of the recorded links still stand for the sources as they are.

use super::StoredLink;
use crate::link::link_id_of;
use crate::sources::hash_file;
use anyhow::{Result, bail};
use itertools::Itertools;
use parcc_config::Project;
use parcc_model::build::{SourceHash, Unit, UnitId};
use rustc_hash::FxHashMap;

/// A link whose sources have changed is an error while its output is there, since a patch has to
/// hold for that program too. Once the output is gone or replaced, the link is just history.
pub fn select<'a>(
    project: &Project,
    stored: &'a [StoredLink],
    units: &FxHashMap<UnitId, Unit>,
    warnings: &mut Vec<String>,
) -> Result<Vec<&'a StoredLink>> {
    let paths = units.values().flat_map(|unit| &unit.files).map(|file| &file.path).unique();
    let hashes: FxHashMap<_, _> = paths.map(|path| (path, hash_file(path).ok())).collect();
    let is_edited = |file: &&SourceHash| hashes[&file.path].is_some_and(|hash| hash != file.hash);
    let is_ours = |stored: &&StoredLink| {
        stored.root.starts_with(&project.root) || project.root.starts_with(&stored.root)
    };
    let (mut current, mut outdated) = (Vec::new(), None);
    for stored in stored.iter().filter(is_ours) {
        let (link, output) = (&stored.link, stored.link.output.display());
        let files = || link.units.iter().flat_map(|id| &units[id].files);
        let sources = link.units.iter().map(|id| &units[id].source);
        let mut sources = sources.chain(link.missing.iter().map(|missing| &missing.source));
        let is_in_place = || link_id_of(&link.output) == Some(stored.id);
        let gone = files().find(|file| hashes[&file.path].is_none());
        if let Some(edited) = files().find(is_edited) {
            let path = edited.path.display();
            let problem = format!(
                "{path} has changed since {output} was built; rebuild it with parcc and run it again"
            );
            if is_in_place() {
                bail!("{problem}, or delete it");
            }
            outdated.get_or_insert(problem);
        } else if sources.any(|path| path.exists()) {
            match gone.map(|file| format!("{}, a source of {output}, is gone", file.path.display()))
            {
                Some(problem) if !is_in_place() => {
                    outdated.get_or_insert(format!("{problem}; rebuild with parcc and run again"));
                }
                // A build may delete the sources that it generated.
                problem => {
                    warnings.extend(problem);
                    current.push(stored);
                }
            }
        }
    }
    if current.is_empty() {
        bail!(outdated.unwrap_or_else(|| format!(
            "nothing has been built with parcc in {}; build with CC=parcc CXX=parc++, then run the program",
            project.root.display()
        )));
    }
    Ok(current)
}
