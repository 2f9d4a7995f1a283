//! Keeps threads to the outermost level of a recursion. Below it runs a copy of the function as it was.

use crate::clauses::{Clauses, fresh_name};
use crate::spelling::Spelled;
use crate::{Insertion, Site};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::obstacle::Code;
use parcc_model::proof::Proof;

pub fn cut_off(site: &Site, proof: &Proof, found: &mut Clauses) -> Spelled<()> {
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
    let mut copied = function.bytes.start;
    for &at in function.names.iter().sorted().dedup() {
        text.extend([&site.text[copied..at], serial.as_bytes()].concat());
        copied = at + name.len();
        found.changes.extend(
            site.syntax.bytes.contains(&at).then(|| (copied, 0, serial[name.len()..].to_owned())),
        );
    }
    text.extend([&site.text[copied..function.bytes.end], b"\n\n"].concat());
    found.elsewhere.push(Insertion {
        file: start.file,
        at: function.room_before,
        text: text.replace("\r\n", "\n"),
    });
    Ok(())
}
