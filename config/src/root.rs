//! Finds a project's root from the sources of one of its programs.

use crate::{SETTINGS_FILE, STATE_FOLDER};
use std::path::{Path, PathBuf};

/// Files that build systems leave at the top of a build folder.
const BUILD_MARKERS: [&str; 3] = ["CMakeCache.txt", "build.ninja", "config.status"];

/// The sources of one link, as absolute paths.
pub struct LinkedSources {
    /// The linker's working directory.
    pub directory: PathBuf,
    /// Those of the objects that the command names.
    pub own: Vec<PathBuf>,
    /// Those of archive members, each with the folder in which it was compiled.
    pub archived: Vec<(PathBuf, PathBuf)>,
}

impl LinkedSources {
    /// The nearest folder with `parcc.toml`, else the git top level, else the common folder.
    /// Where the sources disagree, the folder that holds most of them wins.
    pub(crate) fn root(&self) -> PathBuf {
        let archived = self.archived.iter().map(|(source, _)| source);
        let sources: Vec<_> = match self.own.is_empty() {
            true => archived.collect(),
            false => self.own.iter().collect(),
        };
        let held = |root: &&Path| sources.iter().filter(|source| source.starts_with(root)).count();
        let marked = sources.iter().rev().filter_map(|source| marked_root(source));
        marked.max_by_key(held).map_or_else(|| self.common_folder(sources), Path::to_path_buf)
    }

    /// The top of the build that this link is part of.
    pub(crate) fn build_folder(&self) -> &Path {
        let is_top = |folder: &&Path| BUILD_MARKERS.iter().any(|name| folder.join(name).exists());
        self.directory.ancestors().find(is_top).unwrap_or(&self.directory)
    }

    /// Archives made by the same build belong to the project; sources that it generated do not.
    fn common_folder<'a>(&'a self, mut sources: Vec<&'a PathBuf>) -> PathBuf {
        let build = self.build_folder();
        let built_here = self.archived.iter().filter(|(_, directory)| directory.starts_with(build));
        sources.extend(built_here.map(|(source, _)| source));
        let is_apart = BUILD_MARKERS.iter().any(|name| build.join(name).exists())
            && sources.iter().any(|source| !source.starts_with(build));
        sources.retain(|source| !(is_apart && source.starts_with(build)));
        let mut folders = sources.first().into_iter().flat_map(|first| first.ancestors().skip(1));
        let common = folders.find(|folder| sources.iter().all(|source| source.starts_with(folder)));
        let common = common.unwrap_or(build);
        // An earlier link of this build, such as a library's, may have settled on a folder above.
        let mut above = common.ancestors().take_while(|folder| folder.starts_with(build));
        above
            .find(|folder| crate::project::is_state(&folder.join(STATE_FOLDER)))
            .unwrap_or(common)
            .into()
    }
}

/// The nearest folder at or above a path with `parcc.toml`, else the git top level.
pub(crate) fn marked_root(path: &Path) -> Option<&Path> {
    let nearest = |name| path.ancestors().find(|folder| folder.join(name).exists());
    nearest(SETTINGS_FILE).or_else(|| nearest(".git"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The root, relative to a fresh folder that holds `markers`, of a link that runs in `build`.
    fn root(markers: &[&str], own: &[&str], archived: &[(&str, &str)]) -> PathBuf {
        let top = tempfile::tempdir().unwrap();
        let at = |path: &str| top.path().join(path);
        for marker in markers {
            std::fs::create_dir_all(at(marker)).unwrap();
        }
        let sources = LinkedSources {
            directory: at("build"),
            own: own.iter().map(|source| at(source)).collect(),
            archived: archived.iter().map(|(source, folder)| (at(source), at(folder))).collect(),
        };
        sources.root().strip_prefix(top.path()).unwrap().into()
    }

    #[test]
    fn settings_come_before_git() {
        assert_eq!(root(&["p/parcc.toml", "p/a/.git"], &["p/a/main.c"], &[]), Path::new("p"));
    }

    #[test]
    fn dependencies_do_not_decide() {
        let markers = ["p/.git", "p/module/.git", "other/.git"];
        let (own, archived) =
            (["p/module/a.c", "p/module/b.c", "p/main.c"], [("other/x.c", "other")]);
        assert_eq!(root(&markers, &own, &archived), Path::new("p"));
    }

    #[test]
    fn without_markers_the_common_folder_spans_this_build() {
        let archived = [("p/lib/x.c", "build/lib"), ("other/y.c", "other")];
        let own = ["p/app/main.c", "build/generated.c"];
        assert_eq!(root(&["build/CMakeCache.txt"], &own, &archived), Path::new("p"));
    }
}
