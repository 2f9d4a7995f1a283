//! `-E`, and what ccache and distcc need from it.
//!
//! Both take preprocessed text for all that there is to a source. But a unit also records where its
//! files are, what they hash to, and the columns of their text. Each tool is recognised by the
//! temporary file into which it sends the text.

use super::command_line::{Argument, CommandLine};
use super::flags::{InputKind, Role};
use super::origin::Origin;
use super::process::{self, Outcome};
use crate::record;
use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use xxhash_rust::xxh3::xxh3_128;

const ORIGIN_START: &str = "/* parcc origin ";
const ORIGIN_END: &str = " */\n";

pub fn run(line: &CommandLine) -> Result<Outcome> {
    let standard_output = std::fs::read_link("/proc/self/fd/1").unwrap_or_default();
    let name = line.output().unwrap_or(&standard_output).file_name().unwrap_or_default();
    let name = name.as_encoded_bytes();
    let special = if name.starts_with(b"distcc_") && !line.has_flag(&["-imacros"]) {
        for_distcc(line)
    } else if name.contains_str("cpp_stdout") {
        for_ccache(line)
    } else {
        None
    };
    special.map_or_else(|| process::clang_or_fallback(line), Ok)
}

/// The origin that a file made for distcc starts with.
pub fn shipped_origin(path: &Path) -> Option<Origin> {
    let mut first = String::new();
    BufReader::new(std::fs::File::open(path).ok()?).read_line(&mut first).ok()?;
    let digits = first.strip_prefix(ORIGIN_START)?.strip_suffix(ORIGIN_END)?;
    record::decode(&hex::decode(digits).ok()?).ok()
}

/// Ships the origin, and the text with its headers inlined but its macros unexpanded.
fn for_distcc(line: &CommandLine) -> Option<Outcome> {
    let (mut outcome, origin) = with_origin(&line.and(["-frewrite-includes"]))?;
    let first = format!("{ORIGIN_START}{}{ORIGIN_END}", hex::encode(origin));
    outcome.stdout.splice(..0, first.into_bytes());
    Some(outcome)
}

/// Ends the text in a line marker that names the origin's hash as a file. That makes the origin part
/// of the cache key. As there is no such file, ccache also keeps out of its direct mode, in which
/// it would hand one checkout's object to another.
fn for_ccache(line: &CommandLine) -> Option<Outcome> {
    let (mut outcome, origin) = with_origin(line)?;
    let marker = format!("# 1 \"/parcc-origin/{:032x}\"\n", xxh3_128(&origin));
    match line.output() {
        Some(path) => std::fs::File::options()
            .append(true)
            .open(path)
            .ok()?
            .write_all(marker.as_bytes())
            .ok()?,
        None => outcome.stdout.extend(marker.as_bytes()),
    }
    Some(outcome)
}

fn with_origin(line: &CommandLine) -> Option<(Outcome, Vec<u8>)> {
    let source: &Argument = line.inputs().exactly_one().ok()?;
    let Role::Input(InputKind::Source(language)) = source.role else { return None };
    let scratch = tempfile::TempDir::with_prefix("parcc-").ok()?;
    let list = scratch.path().join("headers");
    let outcome =
        process::clang(&line.and(Origin::listing_flags(&list))).ok().filter(Outcome::succeeded)?;
    let mut origin = Origin::gather(line, source, language, &list).ok()?;
    origin.flags.retain(|flag| flag != "-frewrite-includes");
    Some((outcome, record::encode(&origin).ok()?))
}
