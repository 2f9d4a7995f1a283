//! What users declare of a library function whose code parcc cannot see.

use serde::Deserialize;

/// The function does no more than this, keeps no pointer that it is given, and calls nothing back.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Effects {
    /// The arguments, counted from 1, through which it reads and through which it writes.
    pub reads: Vec<std::num::NonZeroU8>,
    pub writes: Vec<std::num::NonZeroU8>,
    /// It returns new memory.
    pub allocates: bool,
    pub sets_errno: bool,
    /// It does input or output, or keeps state, so the order of its calls matters.
    pub ordered: bool,
}
