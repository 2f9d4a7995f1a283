//! Applies edits to a file's bytes, and writes the difference as `git apply` reads it.

use crate::layout::line_end;
use crate::{Edit, Insertion};
use bstr::ByteSlice;
use itertools::Itertools;
use similar::TextDiff;

/// The edits must not overlap. `header` is the guard header's path from the file's folder.
pub fn apply(text: &[u8], edits: &[&Edit], insertions: &[&Insertion], header: &str) -> Vec<u8> {
    let include = [b"#include \"", header.as_bytes(), b"\"", line_end(text)].concat();
    let include_at = edits
        .iter()
        .filter_map(|edit| edit.include_at)
        .min()
        .filter(|_| !text.contains_str(&include));
    let lines = |it: &Insertion| it.text.replace("\n", line_end(text));
    let inserted: Vec<(_, Vec<u8>)> =
        insertions.iter().unique().map(|it| (it.at, lines(it))).collect();
    let changes = (include_at.map(|at| (at..at, &include)).into_iter())
        .chain(inserted.iter().map(|(at, text)| (*at..*at, text)))
        .chain(edits.iter().map(|edit| (edit.bytes.clone(), &edit.replacement)));
    let (mut patched, mut copied) = (Vec::new(), 0);
    for (bytes, replacement) in changes.sorted_by_key(|change| change.0.start) {
        patched.extend(&text[copied..bytes.start]);
        patched.extend(replacement);
        copied = bytes.end;
    }
    patched.extend(&text[copied..]);
    patched
}

/// `old` is `None` for a new file.
///
/// There is no `diff --git` line: with one, git reads the path from the top of the repository, and
/// skips it in silence if the project's root is a folder further down.
pub fn unified_diff(path: &[u8], old: Option<&[u8]>, new: &[u8]) -> Vec<u8> {
    let end: &[u8] = if path.contains(&b' ') { b"\t\n" } else { b"\n" };
    let from = if old.is_some() { [b"a/", path, end].concat() } else { b"/dev/null\n".to_vec() };
    let mut patch = [b"--- ", &from[..], b"+++ b/", path, end].concat();
    let [old, new] =
        [old.unwrap_or_default(), new].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
    let diff = TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
    // Only a single hunk's writer keeps bytes that are not UTF-8.
    for hunk in diff.unified_diff().iter_hunks() {
        hunk.to_writer(&mut patch).expect("writing to memory succeeds");
    }
    patch
}
