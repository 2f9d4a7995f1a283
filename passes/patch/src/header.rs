//! The one header that a patch set may add.

pub const HEADER_NAME: &str = "parcc_guards.h";

/// What all the names that it defines start with.
pub const PREFIX: &str = "PARCC_";

pub fn header_text() -> &'static str {
    include_str!("parcc_guards.h")
}
