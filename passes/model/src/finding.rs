//! What an analysis found, as every form of the report shows it.

use crate::assumption::Assumption;
use crate::obstacle::Code;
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

/// A source that was built without instrumentation.
#[derive(Debug, Serialize)]
pub struct Missing {
    pub file: String,
    pub reason: String,
}
