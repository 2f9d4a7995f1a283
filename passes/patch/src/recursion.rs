//! Keeps threads to the outermost level of a recursion. Below it runs a copy of the function as it was.

use crate::body::Change;
use crate::clauses::fresh_name;
use crate::spelling::Spelled;
use crate::{Insertion, Site};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::obstacle::Code;
use parcc_model::proof::Proof;

/// Returns the copy and its calls elsewhere in the function, whose frame may grow with the patch, and the
/// changes that make the statement call it.
pub fn cut_off(site: &Site, proof: &Proof) -> Spelled<(Vec<Insertion>, Vec<Change>)> {
    let start = proof.nest[0].span.start;
    let function = site
        .syntax
        .recursive
        .as_ref()
        .ok_or_else(|| Code::Remedy.about("copy its function", &[start]))?;
    let (name, serial) = (&function.name, fresh_name(site, &format!("{}_serially", function.name)));
    let mut text = format!(
        "/* As {name}, on one thread. */\n{}",
        if function.is_static { "" } else { "static " }
    )
    .into_bytes();
    let (mut copied, mut changes) = (function.bytes.start, Vec::new());
    for &at in function.names.iter().sorted().dedup() {
        text.extend([&site.text[copied..at], serial.as_bytes()].concat());
        copied = at + name.len();
        changes.extend(
            site.syntax.bytes.contains(&at).then(|| (copied, 0, serial[name.len()..].to_owned())),
        );
    }
    text.extend([&site.text[copied..function.bytes.end], b"\n\n"].concat());
    let copy =
        Insertion { file: start.file, at: function.room_before, text: text.replace("\r\n", "\n") };
    let others = function.names[1..].iter().filter(|&at| !site.syntax.bytes.contains(at)).unique();
    let others = others.map(|at| Insertion {
        file: start.file,
        at: at + name.len(),
        text: serial[name.len()..].into(),
    });
    Ok((others.chain([copy]).collect(), changes))
}
