//! The files of the state folder. Each is replaced at once, so parallel links need no lock.
//!
//! | Folder | One file for each | Named by |
//! |---|---|---|
//! | `links/` | output of a link | the hash of the output's path |
//! | `units/` | unit | its id |
//! | `lines/` | link | its id |
//! | `profiles/` | link, host and simultaneous run | all three |
//! | `traces/` | traced build, as a folder | the hash of what went into it |

use super::{CounterLayout, LineTables};
use crate::record;
use anyhow::Result;
use parcc_config::Project;
use parcc_model::build::{Language, Link, Unit, UnitId, path_bytes};
use parcc_model::trace::TracePlan;
use parcc_runtime::layout::PROFILE_FOLDER;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64;

const LINK_FOLDER: &str = "links";
const UNIT_FOLDER: &str = "units";
const TRACE_FOLDER: &str = "traces";
const TRACE_PLAN_FILE: &str = "trace-plan";
const LINE_FOLDER: &str = "lines";
/// A unit that no link names is kept this long, as its link may be under way.
const UNUSED_UNIT_LIFE: Duration = Duration::from_secs(3600);

#[derive(Serialize, Deserialize)]
pub struct StoredLink {
    pub id: u64,
    /// The project's root at the time, which shows when a project has been copied with its state.
    #[serde(with = "path_bytes")]
    pub root: PathBuf,
    pub counters: CounterLayout,
    pub link: Link,
    pub recipe: Recipe,
}

/// How to make a link again.
#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub driver: Language,
    #[serde(with = "path_bytes")]
    pub directory: PathBuf,
    pub words: Vec<OsString>,
}

pub struct State<'a> {
    folder: &'a Path,
}

impl<'a> State<'a> {
    pub fn of(project: &'a Project) -> Self {
        State { folder: &project.state }
    }

    pub fn at(folder: &'a Path) -> Self {
        State { folder }
    }

    /// Replaces the output's earlier link, and drops that link's profiles.
    pub fn save(&self, stored: &StoredLink, units: &[Unit], lines: &LineTables) -> io::Result<()> {
        for unit in units.iter().filter(|unit| !self.unit_path(unit.id).exists()) {
            write(&self.unit_path(unit.id), unit)?;
        }
        write(&self.lines_path(stored.id), lines)?;
        std::fs::create_dir_all(self.profile_folder())?;
        let output = xxh3_64(stored.link.output.as_os_str().as_encoded_bytes());
        let path = self.folder.join(LINK_FOLDER).join(format!("{output:016x}"));
        let earlier = read::<StoredLink>(&path).ok().filter(|earlier| earlier.id != stored.id);
        write(&path, stored)?;
        if let Some(earlier) = earlier {
            let prefix = format!("{:016x}-", earlier.id);
            let profiles =
                self.profiles().into_iter().filter(|path| name_of(path).starts_with(&prefix));
            // What cannot be removed is skipped when the state is read.
            profiles
                .chain([self.lines_path(earlier.id)])
                .for_each(|path| _ = std::fs::remove_file(path));
        }
        Ok(())
    }

    /// In the order of their outputs' paths.
    pub fn links(&self) -> Result<Vec<StoredLink>> {
        let paths = files_in(&self.folder.join(LINK_FOLDER));
        let mut links = paths.iter().map(|path| read(path)).collect::<Result<Vec<StoredLink>>>()?;
        links.sort_by(|left, right| left.link.output.cmp(&right.link.output));
        Ok(links)
    }

    pub fn unit(&self, id: UnitId) -> Result<Unit> {
        read(&self.unit_path(id))
    }

    pub fn lines(&self, link: u64) -> Result<LineTables> {
        read(&self.lines_path(link))
    }

    pub fn profile_folder(&self) -> PathBuf {
        self.folder.join(PROFILE_FOLDER)
    }

    pub fn profiles(&self) -> Vec<PathBuf> {
        files_in(&self.profile_folder())
    }

    pub fn trace_folder(&self) -> PathBuf {
        self.folder.join(TRACE_FOLDER)
    }

    /// `None` before the first analysis. A run is then traced throughout.
    pub fn trace_plan(&self) -> Option<TracePlan> {
        read(&self.folder.join(TRACE_PLAN_FILE)).ok()
    }

    pub fn save_trace_plan(&self, plan: &TracePlan) -> io::Result<()> {
        write(&self.folder.join(TRACE_PLAN_FILE), plan)
    }

    pub fn remove_unused_units(&self, used: &FxHashMap<UnitId, Unit>) {
        for path in files_in(&self.folder.join(UNIT_FOLDER)) {
            let id = u128::from_str_radix(&name_of(&path), 16).map(UnitId);
            let age = path.metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
            if id.is_ok_and(|id| !used.contains_key(&id)) && age > Some(UNUSED_UNIT_LIFE) {
                _ = std::fs::remove_file(path);
            }
        }
    }

    fn unit_path(&self, id: UnitId) -> PathBuf {
        self.folder.join(UNIT_FOLDER).join(format!("{:032x}", id.0))
    }

    fn lines_path(&self, link: u64) -> PathBuf {
        self.folder.join(LINE_FOLDER).join(format!("{link:016x}"))
    }
}

/// In order, without the hidden files that are still being written.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| !name_of(path).starts_with('.'));
    paths.sort();
    paths
}

fn name_of(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let value = std::fs::read(path).map_err(Into::into).and_then(|bytes| record::decode(&bytes));
    value.map_err(|error| {
        anyhow::anyhow!("cannot read {}: {error:#}; run `parcc clean` and rebuild", path.display())
    })
}

fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let permissions = std::fs::Permissions::from_mode(0o666);
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    file.write_all(&record::encode(value).map_err(io::Error::other)?)?;
    file.persist(path)?;
    Ok(())
}
