//! What traced runs are asked to watch, and what they saw.

use crate::build::{UnitId, path_bytes};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;
use strum::Display;

/// A place in the source that means the same to a build and to an analysis.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    /// Absolute, with symbolic links resolved.
    #[serde(with = "path_bytes")]
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
}

/// A loop by its keyword; a body by that of its loop, or by its function's line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Watched {
    Loop(Place),
    Body(Place),
    Sequence(Sequence),
}

/// Heavy statements in a row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Sequence {
    #[serde(with = "path_bytes")]
    pub file: PathBuf,
    /// The first of each task, and then the one after them all.
    pub lines: Vec<u32>,
}

/// What an analysis leaves for the traced runs after it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TracePlan {
    /// The units that were analysed.
    pub units: BTreeSet<UnitId>,
    /// The keywords of the loops that only a trace can decide.
    pub open_loops: BTreeSet<Place>,
    /// Those among them that have scratch memory, so that a conflict does not settle them.
    pub thorough_loops: BTreeSet<Place>,
    /// None overlaps another. Each is open, or else safe.
    pub sequences: Vec<(Sequence, bool)>,
    /// The bodies that have several heavy statements.
    pub heavy_bodies: BTreeSet<Place>,
    /// The units that open loops may run code of.
    pub reached_units: BTreeSet<UnitId>,
    /// Where safe and open loops name the variables that their clauses copy.
    pub private_places: BTreeSet<Place>,
}

/// An instruction that reads or writes memory, or calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site {
    /// Its own place, then those of the calls that lead to it.
    pub places: Vec<Place>,
    /// It names a variable, rather than going through a pointer or a subscript.
    pub names_variable: bool,
    /// It does so at one of the plan's private places.
    pub is_private: bool,
}

/// What all traced runs together saw of one loop or body.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The runs that entered it.
    pub runs: u64,
    pub iterations: u64,
    /// Some entry ran more than once through its body.
    pub has_repeated: bool,
    /// Some entry was not traced to its end.
    pub is_partial: bool,
    /// The units whose code was not traced in some of those runs.
    pub untraced_units: BTreeSet<UnitId>,
    /// How often two iterations touched one byte that no private variable holds.
    pub conflicts: u64,
    pub dependences: Vec<Dependence>,
    /// In a sequence: the lines of the tasks that conflict, and how many levels of a recursion were
    /// traced, if not all.
    pub waits: BTreeSet<[u32; 2]>,
    pub depth: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Dependence {
    pub kind: DependenceKind,
    pub earlier: Site,
    pub later: Site,
    /// The fewest iterations between the two, if that is known.
    pub distance: Option<u64>,
    pub count: u64,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum DependenceKind {
    ReadAfterWrite,
    WriteAfterRead,
    WriteAfterWrite,
}
