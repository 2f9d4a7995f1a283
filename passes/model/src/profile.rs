//! What the runs of a project's programs measured, added up.

use crate::build::UnitId;
use crate::trace::DependenceKind;
use rustc_hash::FxHashMap;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub runs: u64,
    /// Per unit, one total for each of [`crate::build::Unit::counters`].
    pub counts: FxHashMap<UnitId, Vec<u64>>,
    /// The distinct source places that samples passed through.
    pub frames: Vec<Frame>,
    pub stacks: Vec<Stack>,
    pub reuses: Vec<Reuse>,
}

/// A place in the source: the sampled instruction or one of the calls that led to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// Absolute, with symbolic links resolved.
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
}

/// The processor time sampled under one chain of calls.
#[derive(Clone, Debug)]
pub struct Stack {
    /// Indices into [`Profile::frames`], outermost first, inlined calls included.
    pub frames: Vec<u32>,
    pub nanoseconds: u64,
}

/// Two sampled accesses to one address.
#[derive(Clone, Debug)]
pub struct Reuse {
    pub kind: DependenceKind,
    /// The earlier and the later one, each as the frames of a [`Stack`].
    pub chains: [Vec<u32>; 2],
    /// The memory is a local of the accessing function.
    pub is_local: bool,
    /// What was added to counters in between: the unit, the counter's index and the amount.
    pub changes: Vec<(UnitId, usize, u64)>,
}
