//! What an analysis found, as every form of the report shows it.

use crate::assumption::Assumption;
use crate::obstacle::Code;
use crate::plan::Tuning;
use crate::tasks::WaitKind;
use crate::trace::DependenceKind;
use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Debug, Serialize, Deserialize)]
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
    /// The most promising first.
    pub call_pairs: Vec<CallPair>,
    /// The sampled call graph, hottest first.
    pub functions: Vec<Function>,
    /// The names of the patch files.
    pub patches: Vec<String>,
    pub missing: Vec<Missing>,
}

#[derive(Debug, Serialize, Deserialize)]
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
    /// The standard deviation of its trip count over the mean, if it is an innermost loop.
    pub trip_variation: Option<f64>,
    /// The same for the time of its iterations, at most, judged by the loops inside it.
    pub unevenness: f64,
    pub body: Block,
    /// Those between iterations that the profiled runs came upon.
    pub sampled_dependences: Vec<Dependence>,
    pub patched: bool,
    /// For the profiled runs of the whole program, with this region's patch alone.
    pub predicted_speedup: Option<f64>,
    /// How its tasks or stages run.
    pub structure: Option<Structure>,
    pub tuning: Option<Tuning>,
    /// What the patch tests before it uses threads, as it is spelled there.
    pub guard: Vec<String>,
    /// The constants from elsewhere in the program that the guard tests.
    pub constants: Vec<Constant>,
    pub assumptions: Vec<Assumption>,
    /// A hash of its text and of all that it calls, if it is `assumed`.
    pub fingerprint: Option<String>,
    pub trace: Option<Trace>,
    /// Why it is not patched.
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Structure {
    /// Such as `T1; (T2 || T3)` or `S1 => S2+`.
    pub formula: String,
    /// The first of each task or stage.
    pub lines: Vec<u32>,
}

/// Two heavy calls of one function.
#[derive(Debug, Serialize, Deserialize)]
pub struct CallPair {
    pub function: String,
    pub calls: [Location; 2],
    /// The time share of the shorter one.
    pub saving: f64,
    /// For the whole program, if they ran side by side.
    pub most_speedup: f64,
    pub always_together: bool,
    pub dependences: Vec<CallDependence>,
    pub score: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CallDependence {
    pub kind: WaitKind,
    pub variable: String,
    /// Each use, then the calls that lead to it.
    pub earlier: Vec<Location>,
    pub later: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// Relative to the project's root, if it lies there.
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Pattern {
    Loop,
    Reduction,
    Pipeline,
    Recursion,
    Tasks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Grade {
    Proven,
    Guarded,
    Assumed,
    Blocked,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reason {
    pub code: Code,
    pub message: String,
    /// For a dependence: the write, then the other access.
    pub locations: Vec<Location>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Constant {
    pub name: String,
    pub value: i64,
    pub origin: Location,
}

/// What traced runs saw of a region.
#[derive(Debug, Serialize, Deserialize)]
pub struct Trace {
    pub runs: u64,
    pub iterations: u64,
    /// Every entry was traced to its end.
    pub complete: bool,
    pub dependences: Vec<Dependence>,
    /// The lines in it and in its callees that access memory, and that no traced run reached.
    pub unreached: Vec<Location>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Dependence {
    pub kind: DependenceKind,
    pub variable: String,
    /// Each access, then the calls that lead to it from the region.
    pub earlier: Vec<Location>,
    pub later: Vec<Location>,
    /// The fewest iterations between the two, if that is known.
    pub distance: Option<u64>,
    pub count: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    #[serde(flatten)]
    pub location: Location,
    pub entries: Option<u64>,
    pub time_share: f64,
    /// Without the project's functions that it calls.
    pub own_time_share: f64,
    /// The most times that it was on one sampled stack.
    pub recursion_depth: usize,
    pub calls: Vec<Call>,
    pub body: Block,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    pub line: u32,
    pub column: u32,
    pub count: Option<u64>,
    pub time_share: f64,
    pub targets: Vec<Target>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Target {
    pub function: String,
    #[serde(flatten)]
    pub location: Location,
    pub time_share: f64,
}

/// The body of a function or a loop.
#[derive(Debug, Serialize, Deserialize)]
pub struct Block {
    pub statements: Vec<Statement>,
    /// Those between its statements, if it was traced.
    pub dependences: Option<Vec<Dependence>>,
}

/// A line, or a loop that starts on it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Statement {
    pub line: u32,
    pub time_share: f64,
}

/// A source that was built without instrumentation.
#[derive(Debug, Serialize, Deserialize)]
pub struct Missing {
    pub file: String,
    pub reason: String,
}
