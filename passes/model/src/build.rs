//! What compiles and links leave behind for the analysis.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

/// Identifies a [`Unit`] by its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UnitId(pub u128);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    C,
    Cxx,
}

/// One translation unit, as its object file carries it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    pub id: UnitId,
    pub language: Language,
    /// The main source file: absolute, with symbolic links resolved.
    #[serde(with = "path_bytes")]
    pub source: PathBuf,
    /// The compiler's working directory, against which relative paths in `flags` resolve.
    #[serde(with = "path_bytes")]
    pub directory: PathBuf,
    /// What clang needs to compile `source` again: no inputs, outputs, modes or link flags.
    pub flags: Vec<OsString>,
    /// The main source and every header outside the system's folders.
    pub files: Vec<SourceHash>,
    /// What each of the unit's run-time counters counts.
    pub counters: Vec<CountedBlock>,
    /// Compressed, unoptimised, uninstrumented bitcode with full debug information.
    pub bitcode: Vec<u8>,
}

/// A file that went into a unit, as it was then.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceHash {
    /// Absolute, with symbolic links resolved.
    #[serde(with = "path_bytes")]
    pub path: PathBuf,
    pub hash: u128,
}

/// A basic block whose executions are counted: a function's entry, a loop's header, a block that
/// enters a loop, or a block that calls and is reached without an exception. Functions in system
/// headers have no counters. Nor do functions that reach no loop and no call with effects, or the
/// blocks that call only those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CountedBlock {
    /// Position among the module's functions that have a body, in the stored bitcode.
    pub function: u32,
    /// Position among that function's blocks.
    pub block: u32,
    /// The block is a loop's header, and the counter sums the squares of its count in each entry.
    pub is_squared: bool,
}

/// One linked executable or shared library.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    #[serde(with = "path_bytes")]
    pub output: PathBuf,
    pub is_shared_library: bool,
    /// The units that the linker kept, in link order.
    pub units: Vec<UnitId>,
    /// Symbols that code without IR can name: the dynamic exports, and what the other linked
    /// objects leave undefined or define themselves.
    pub foreign_names: BTreeSet<String>,
    /// Symbols that the linker was told to bind to something else, as by `--wrap` and `--defsym`.
    /// A use of one may reach code other than its definition. They are foreign names too.
    pub redirected_names: BTreeSet<String>,
    /// The shared libraries that the linker read, with symbolic links resolved.
    pub libraries: Vec<OsString>,
    /// Sources that were linked in without IR.
    pub missing: Vec<MissingSource>,
}

impl Link {
    /// Whether another link is a shared library that this one uses.
    pub fn uses(&self, other: &Link) -> bool {
        other.is_shared_library && self.libraries.iter().any(|path| *path == other.output)
    }
}

/// A source file that was built without instrumentation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MissingSource {
    #[serde(with = "path_bytes")]
    pub source: PathBuf,
    pub reason: String,
}

/// Stores a path as its bytes, which need not be UTF-8.
pub mod path_bytes {
    use serde::{Deserialize, Deserializer, Serializer};
    use std::ffi::OsString;
    use std::os::unix::ffi::{OsStrExt, OsStringExt};
    use std::path::{Path, PathBuf};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(path.as_os_str().as_bytes())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Ok(OsString::from_vec(Vec::deserialize(deserializer)?).into())
    }
}
