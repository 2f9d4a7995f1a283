//! Where a unit comes from: its source, its flags, and the headers that it includes.

use super::command_line::{Argument, CommandLine};
use super::flags::Role;
use super::precompiled;
use crate::sources::hash_file;
use anyhow::{Context, Result};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::build::{Language, SourceHash, path_bytes};
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const SYSTEM_FOLDERS: [&str; 5] =
    ["/usr/include", "/usr/lib", "/usr/lib64", "/usr/local/include", "/usr/local/lib"];

/// The fields of a `Unit` that do not come from its code.
#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    pub language: Language,
    #[serde(with = "path_bytes")]
    pub source: PathBuf,
    #[serde(with = "path_bytes")]
    pub directory: PathBuf,
    pub flags: Vec<OsString>,
    pub files: Vec<SourceHash>,
    system_folders: Vec<OsString>,
}

impl Origin {
    /// Makes clang list the headers that it reads, whatever dependency file the user asks for.
    pub fn listing_flags(list: &Path) -> [&OsStr; 4] {
        ["-Xclang".as_ref(), "-header-include-file".as_ref(), "-Xclang".as_ref(), list.as_ref()]
    }

    /// Takes the `list` that clang has just written, and removes it.
    pub fn gather(
        line: &CommandLine,
        source: &Argument,
        language: Language,
        list: &Path,
    ) -> Result<Self> {
        let source = source.path().canonicalize()?;
        let line = line.and(include_flags_from_environment(language));
        let named =
            line.with_role(Role::SystemFolder).filter_map(|flag| flag.path().canonicalize().ok());
        let named = named.filter(|folder| !source.starts_with(folder)).map(OsString::from);
        let is_flag = |role| {
            use Role::*;
            matches!(role, Compile | SystemFolder | Target | DebugPaths | AllPaths)
        };
        let (flags, precompiled) = precompiled::replace(&line.keeping(is_flag))?;
        let mut origin = Origin {
            language,
            directory: std::env::current_dir()?,
            flags,
            files: Vec::new(),
            system_folders: SYSTEM_FOLDERS.iter().map(OsString::from).chain(named).collect(),
            source,
        };
        let listed = std::fs::read(list)?;
        std::fs::remove_file(list)?;
        // clang escapes the names as in a string literal.
        let names =
            listed.lines().unique().map(|name| name.replace("\\\"", "\"").replace("\\\\", "\\"));
        let headers = names.map(|name| name.to_path_lossy().into_owned()).chain(precompiled);
        let headers = headers.filter_map(|path| path.canonicalize().ok());
        let files = [origin.source.clone()].into_iter().chain(headers);
        let files = files.filter(|path| !origin.is_system(path)).unique().map(|path| {
            let hash =
                hash_file(&path).with_context(|| format!("cannot read {}", path.display()))?;
            Ok(SourceHash { path, hash })
        });
        origin.files = files.collect::<Result<_>>()?;
        Ok(origin)
    }

    /// Whether a resolved path is that of a system header.
    pub fn is_system(&self, path: &Path) -> bool {
        path != self.source && self.system_folders.iter().any(|folder| path.starts_with(folder))
    }
}

/// The header search paths that the environment adds, which may be unset when the unit is analysed.
fn include_flags_from_environment(language: Language) -> Vec<OsString> {
    let system = match language {
        Language::C => "C_INCLUDE_PATH",
        Language::Cxx => "CPLUS_INCLUDE_PATH",
    };
    let mut flags = Vec::new();
    for (variable, flag) in [("CPATH", "-I"), (system, "-isystem")] {
        let folders = std::env::var_os(variable).filter(|value| !value.is_empty());
        for folder in folders.iter().flat_map(std::env::split_paths) {
            flags.extend([flag.into(), Path::new(".").join(folder).into()]);
        }
    }
    flags
}
