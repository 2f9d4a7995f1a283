//! What an analysis found, as every form of the report shows it.

use crate::assumption::Assumption;
use crate::obstacle::Code;
use crate::trace::DependenceKind;
use serde::Serialize;
use strum::Display;

#[derive(Debug, Serialize)]
pub struct Report {
    /// The processor time of all profiled runs.
    pub seconds: f64,
    pub runs: u64,
    /// The number of cores that the patches are planned for.
    pub cores: usize,
    /// For the profiled runs, with all patches applied.
    pub predicted_speedup: f64,
    /// Hottest first.
    pub regions: Vec<Region>,
    /// The names of the patch files.
    pub patches: Vec<String>,
    pub missing: Vec<Missing>,
}

#[derive(Debug, Serialize)]
pub struct Region {
    pub id: String,
    #[serde(flatten)]
    pub location: Location,
    pub function: String,
    pub pattern: Pattern,
    pub grade: Grade,
    /// Of all profiled time, callees included.
    pub time_share: f64,
    pub entries: u64,
    pub iterations: u64,
    pub patched: bool,
    /// What the patch tests before it uses threads, as it is spelled there.
    pub guard: Vec<String>,
    pub assumptions: Vec<Assumption>,
    /// A hash of its text and of all that it calls, if it is `assumed`.
    pub fingerprint: Option<String>,
    pub trace: Option<Trace>,
    /// Why it is not patched.
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    /// Relative to the project's root, if it lies there.
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Pattern {
    Loop,
    Reduction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Grade {
    Proven,
    Guarded,
    Assumed,
    Blocked,
}

#[derive(Debug, Serialize)]
pub struct Reason {
    pub code: Code,
    pub message: String,
    /// For a dependence: the write, then the other access.
    pub locations: Vec<Location>,
}

/// What traced runs saw of a region.
#[derive(Debug, Serialize)]
pub struct Trace {
    pub runs: u64,
    pub iterations: u64,
    /// Every entry was traced to its end.
    pub complete: bool,
    pub dependences: Vec<Dependence>,
    /// The lines in it and in its callees that access memory, and that no traced run reached.
    pub unreached: Vec<Location>,
}

#[derive(Debug, Serialize)]
pub struct Dependence {
    pub kind: DependenceKind,
    /// Each access, then the inlined calls that lead to it.
    pub earlier: Vec<Location>,
    pub later: Vec<Location>,
    /// The fewest iterations between the two, if that is known.
    pub distance: Option<u64>,
    pub count: u64,
}

/// A source that was built without instrumentation.
#[derive(Debug, Serialize)]
pub struct Missing {
    pub file: String,
    pub reason: String,
}
