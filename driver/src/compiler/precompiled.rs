//! Sees through precompiled headers.
//!
//! clang does not list the headers that it takes from one. And one serves only the flags and the
//! compiler that made it, while a unit is compiled again with others.

use super::command_line::CommandLine;
use super::flags::joined;
use super::process;
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Makes flags include headers as text, and returns them with the files that were precompiled.
pub fn replace(line: &CommandLine) -> Result<(Vec<OsString>, Vec<PathBuf>)> {
    let words: Vec<_> = line.words_for_clang().collect();
    let words: Vec<_> = words.iter().map(|word| word.as_encoded_bytes()).collect();
    let (mut rest, mut flags, mut files) = (&words[..], Vec::<OsString>::new(), Vec::new());
    while let [first, after @ ..] = rest {
        rest = match rest {
            [b"-include-pch", path, after @ ..] => {
                let inputs = inputs_of(line, path.to_path()?)?;
                let header = inputs.first().context("a precompiled header is empty")?;
                flags.push(as_text(header.as_os_str().as_encoded_bytes()));
                files.extend(inputs);
                after
            }
            // CMake's spelling, which names the header itself as well.
            [b"-Xclang", b"-include-pch", b"-Xclang", path, after @ ..] => {
                files.extend(inputs_of(line, path.to_path()?)?);
                after
            }
            [b"-Xclang", b"-include", b"-Xclang", header, after @ ..] => {
                flags.push(as_text(header));
                after
            }
            [b"-include", header, after @ ..] if let Some(path) = beside(header.to_path()?) => {
                // clang ignores a file there that is gcc's.
                files.extend(inputs_of(line, &path).unwrap_or_default());
                flags.push(as_text(header));
                after
            }
            _ => {
                flags.push(first.to_os_str_lossy().into());
                after
            }
        };
    }
    Ok((flags, files))
}

/// Includes a header without looking for a precompiled one beside it.
fn as_text(header: &[u8]) -> OsString {
    joined("-Wp,-include,", header.to_os_str_lossy())
}

fn beside(header: &Path) -> Option<PathBuf> {
    ["pch", "gch"]
        .map(|extension| header.with_added_extension(extension))
        .into_iter()
        .find(|path| path.is_file())
}

/// The header that was precompiled, then all that it includes.
fn inputs_of(line: &CommandLine, precompiled: &Path) -> Result<Vec<PathBuf>> {
    let words =
        ["-module-file-info".as_ref(), "-x".as_ref(), "ast".as_ref(), precompiled.as_os_str()];
    let outcome = process::clang(&line.keeping(|_| false).and(words))?;
    ensure!(outcome.succeeded(), "{}", outcome.first_error());
    let names = outcome.stdout.lines().filter_map(|line| line.strip_prefix(b"  Input file: "));
    let names = names.map(|name| name.strip_suffix(b" [System]").unwrap_or(name));
    Ok(names.map(|name| name.to_path_lossy().into_owned()).collect())
}
