//! Recognises the test programs with which build systems examine a compiler.

use super::command_line::{Argument, CommandLine};
use std::path::Path;

/// Autoconf and libtool.
const FILE_PREFIXES: [&str; 2] = ["conftest.", "libconftest."];
/// CMake and Meson.
const FOLDERS: [&str; 5] =
    ["CMakeScratch", "CMakeTmp", "CompilerIdC", "CompilerIdCXX", "meson-private"];

pub fn is_probe(line: &CommandLine) -> bool {
    let directory = std::env::current_dir().unwrap_or_default();
    let mut paths = line.inputs().map(Argument::path).chain(line.output());
    is_in_probe_folder(&directory)
        || paths.any(|path| has_probe_name(path) || is_in_probe_folder(path))
}

fn has_probe_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    FILE_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

fn is_in_probe_folder(path: &Path) -> bool {
    path.iter().any(|part| FOLDERS.iter().any(|folder| part == *folder))
}
