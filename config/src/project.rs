//! A project's root and state folder, found from a link or from where the user stands.

use crate::root::{LinkedSources, marked_root};
use crate::{SETTINGS_FILE, STATE_FOLDER, Settings, environment};
use anyhow::{Context, Result, anyhow, bail};
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// In a state folder: the path of its project's root.
const ROOT_FILE: &str = "root";
/// In the `.parcc` of a build folder outside the project: the path of the project's root.
const POINTER_FILE: &str = "project";
/// How far below the working directory a project is looked for.
const SEARCH_DEPTH: usize = 3;

#[derive(Clone, Debug)]
pub struct Project {
    /// Absolute, with symbolic links resolved.
    pub root: PathBuf,
    /// Where everything that parcc writes goes. It may not exist yet.
    pub state: PathBuf,
    pub settings: Settings,
}

impl Project {
    /// The project that a folder, or the build in it, belongs to.
    pub fn discover(directory: &Path) -> Result<Self> {
        let mut project = Self::locate(directory)?;
        project.settings = Settings::read(&project.root.join(SETTINGS_FILE))?;
        Ok(project)
    }

    /// As [`Self::discover`], but with default settings in place of those in `parcc.toml`.
    pub fn locate(directory: &Path) -> Result<Self> {
        let context = || format!("cannot use the folder {}", directory.display());
        let directory = directory.canonicalize().with_context(context)?;
        let built = match environment::state_folder() {
            Some(state) => read_path(&state.join(ROOT_FILE)),
            None => built_above(&directory)
                .map_or_else(|| built_below(&directory), |root| Ok(Some(root)))?,
        };
        Ok(Self::at(built.unwrap_or_else(|| marked_root(&directory).unwrap_or(&directory).into())))
    }

    /// The project of a link, with its state folder made. `parcc.toml` is not read, as a mistake
    /// in it must not break a build.
    pub fn create_for(sources: &LinkedSources) -> Result<Self> {
        let mut project = Self::at(sources.root());
        let build = sources.build_folder();
        if environment::state_folder().is_some() {
            let earlier = read_path(&project.state.join(ROOT_FILE));
            project.root =
                earlier.filter(|root| project.root.starts_with(root)).unwrap_or(project.root);
        } else if !build.starts_with(&project.root) {
            // Only a convenience, so a read-only build folder is no error.
            _ = write_path(&build.join(STATE_FOLDER), POINTER_FILE, &project.root);
        }
        write_path(&project.state, ROOT_FILE, &project.root)
            .map_err(|error| project.unwritable(error))?;
        Ok(project)
    }

    /// Explains a failure to write into the state folder.
    pub fn unwritable(&self, cause: std::io::Error) -> anyhow::Error {
        let (state, cause) = (self.state.display(), cause.kind());
        anyhow!("cannot write to {state}: {cause}; set PARCC_DIR to a writable folder")
    }

    /// Whether a link or a run has made the state folder.
    pub fn has_state(&self) -> bool {
        is_state(&self.state) || (self.state.ends_with(STATE_FOLDER) && self.state.is_dir())
    }

    /// Removes the state folder. One that `PARCC_DIR` gave another name may hold the user's own
    /// files, so it only stops being a state folder.
    pub fn remove_state(&self) -> Result<()> {
        let context = || format!("cannot clean {}", self.state.display());
        if self.state.ends_with(STATE_FOLDER) {
            return std::fs::remove_dir_all(&self.state).with_context(context);
        }
        std::fs::remove_file(self.state.join(ROOT_FILE)).with_context(context)
    }

    fn at(root: PathBuf) -> Self {
        let state = environment::state_folder().unwrap_or_else(|| root.join(STATE_FOLDER));
        Project { root, state, settings: Settings::default() }
    }
}

pub(crate) fn is_state(folder: &Path) -> bool {
    folder.join(ROOT_FILE).is_file()
}

/// The root that a folder's own `.parcc` stands for.
fn built_in(folder: &Path) -> Option<PathBuf> {
    let state = folder.join(STATE_FOLDER);
    if is_state(&state) { Some(folder.into()) } else { read_path(&state.join(POINTER_FILE)) }
}

fn built_above(directory: &Path) -> Option<PathBuf> {
    for folder in directory.ancestors() {
        let root = built_in(folder);
        // A submodule's `.git` is a file, and the search goes on to the project around it.
        if root.is_some() || folder.join(SETTINGS_FILE).exists() || folder.join(".git").is_dir() {
            return root;
        }
    }
    None
}

fn built_below(directory: &Path) -> Result<Option<PathBuf>> {
    let entries = WalkDir::new(directory).max_depth(SEARCH_DEPTH).into_iter();
    let folders = entries.filter_entry(|entry| entry.file_type().is_dir()).flatten();
    let mut roots: Vec<_> = folders.filter_map(|entry| built_in(entry.path())).collect();
    roots.sort();
    roots.dedup();
    if let [first, second, ..] = &roots[..] {
        bail!(
            "{} and {} were built as separate projects; run parcc in one of them, or put an empty \
             {SETTINGS_FILE} in a folder above both and link again",
            first.display(),
            second.display()
        );
    }
    Ok(roots.pop())
}

fn read_path(file: &Path) -> Option<PathBuf> {
    let bytes = std::fs::read(file).ok().filter(|bytes| !bytes.is_empty())?;
    Some(OsString::from_vec(bytes).into())
}

/// Writes a file into a folder that ignores itself in git.
fn write_path(folder: &Path, name: &str, path: &Path) -> std::io::Result<()> {
    if read_path(&folder.join(name)).as_deref() == Some(path) {
        return Ok(());
    }
    let ignore_list = folder.join(".gitignore");
    std::fs::create_dir_all(folder)?;
    if !ignore_list.exists() {
        std::fs::write(&ignore_list, "*\n")?;
    }
    std::fs::write(folder.join(name), path.as_os_str().as_bytes())
}
