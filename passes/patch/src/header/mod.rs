//! The one header that a patch set may add. It holds only the parts that the patches use.

use bstr::ByteSlice;
use itertools::Itertools;

pub const HEADER_NAME: &str = "parcc_guards.h";

/// Each part, with the words that call for it. The header has those words too.
const PARTS: [(&[&str], &str); 11] = [
    (&[""], include_str!("ranges.h")),
    (
        &["PARCC_THREAD", "PARCC_WANTS_TASKS", "parcc_open_log", "parcc_open_batch"],
        include_str!("threads.h"),
    ),
    (&["parcc_open_log", "parcc_open_batch"], include_str!("turns.h")),
    (&["parcc_open_batch"], include_str!("batch.h")),
    (&["PARCC_COPY", "PARCC_ADD_UP"], include_str!("copies.h")),
    (&["parcc_open_log"], include_str!("log.h")),
    (&["parcc_open_claims", "PARCC_ARE_DISTINCT"], include_str!("claims.h")),
    (&["PARCC_WANTS_TASKS"], include_str!("tasks.h")),
    (&["PARCC_ARE_DISTINCT"], include_str!("nodes.h")),
    (&["PARCC_ENTER_STAGE"], include_str!("stages.h")),
    (&["parcc_open_buffers"], include_str!("input.h")),
];

pub fn is_used_by(text: &[u8]) -> bool {
    text.contains_str("PARCC_") || text.contains_str("parcc_open_")
}

/// `users` are the new texts, and the header that earlier patches left.
pub fn header_text(users: &[&[u8]]) -> String {
    let is_used = |word: &&str| users.iter().any(|text| text.contains_str(word));
    let parts =
        PARTS.iter().filter(|part| part.0.iter().any(is_used)).map(|part| part.1).join("\n");
    format!(
        "/* Helpers for the loops that use threads. */\n#ifndef PARCC_GUARDS_H\n#define PARCC_GUARDS_H\n\n{parts}\n#endif\n"
    )
}
