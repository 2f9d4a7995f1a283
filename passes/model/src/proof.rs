//! What the analysis shows about a loop whose iterations can run in any order.

use crate::assumption::Assumption;
use crate::atom::Atom;
use crate::guard::{Fact, Test};
use crate::ir::{Part, Variable};
use crate::poly::Poly;
use crate::position::{Position, Span};
use crate::program::SymbolId;
use crate::remedy::Remedies;
use crate::syntax::Dimension;
use crate::tasks::TaskGraph;
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    /// `None` if OpenMP cannot count with the loop's head, so that a patch must number the iterations.
    pub counter: Option<Variable>,
    pub is_counter_used_after: bool,
    /// Its test changes a variable, as `n--` does.
    pub test_assigns: bool,
    /// It may call the function that holds it, and then does so by name.
    pub is_recursive: bool,
    /// If it is a sequence of statements, not a loop.
    pub tasks: Option<TaskGraph>,
    pub remedies: Remedies,
    /// The values that callers or initialisers give, and that the guard tests.
    pub constants: Vec<Given>,
    /// The global variables that the loop or its callees name.
    pub globals: BTreeSet<SymbolId>,
    /// What becomes of each variable that the loop assigns and does not declare.
    pub variables: Vec<(Variable, Role)>,
    /// The integer extremes among them, each with whether it is compared as a signed number.
    pub compared: Vec<(Variable, bool)>,
    /// The loop has no iteration unless this holds, and OpenMP's count of them may then overflow.
    pub entry_test: Option<Fact>,
    /// Where the loop reads and assigns variables that are not in shared memory.
    pub private_places: Vec<Position>,
    /// Where it uses scratch memory of which a trace must show that no value passes through it: the
    /// place of each access, and the place in the loop that leads to it.
    pub scratch_places: Vec<[Position; 2]>,
    /// The proof holds where all of these do.
    pub guard: Vec<Test>,
    /// Where the guard fails, even one thread may not run the loop as OpenMP would.
    pub needs_original: bool,
    /// The cells that may be read at the loop's start, each with the facts to be tested first.
    pub readable: Vec<(Atom, Vec<Fact>)>,
    /// Preprocessor expressions that hold in the configuration that the proof is for.
    pub ties: Vec<String>,
    /// The array dimensions that count as macros.
    pub lengths: Vec<(Dimension, Poly)>,
    pub assumptions: BTreeSet<Assumption>,
    /// The loop itself, then the loops inside it.
    pub nest: Vec<NestedLoop>,
    /// How much an iteration does depends on the data.
    pub is_irregular: bool,
}

/// A constant that reaches a loop from elsewhere in the program.
#[derive(Clone, Debug, PartialEq)]
pub struct Given {
    pub atom: Atom,
    pub name: String,
    pub value: i64,
    /// Where it is written.
    pub origin: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NestedLoop {
    pub span: Span,
    /// The loop around it, as an index into the nest.
    pub parent: Option<usize>,
    /// The number of iterations, where it is known at the region's start. Not positive for none. For
    /// recursive tasks, the length of the range that they work on.
    pub trips: Option<Poly>,
    /// The number grows or shrinks with the region's counter.
    pub is_triangular: bool,
    pub is_data_dependent: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// Each iteration assigns it before it reads it.
    Private { keeps_first: bool, keeps_last: bool },
    /// Some iterations assign it, none reads an earlier one's value, and the last value is used. An iteration that
    /// assigns it passes one of these assignments.
    LastAssigned(Vec<Position>),
    /// Each iteration adds this much, in bytes for a pointer.
    Linear(Poly),
    /// Iterations only combine values into it, and the order does not matter.
    Reduction { operation: Reduction, may_overflow: bool },
    /// A structure to some of whose members iterations only add.
    SummedParts(Vec<Part>),
    /// The least or greatest value so far, where the first of equal ones must win.
    Extreme { is_greatest: bool },
    /// Assigned together with this extreme: its index, say.
    Companion(Variable),
    /// Threads share it, as only deferred updates or ordered statements use it.
    InOrder,
}

impl Role {
    /// Whether threads must hand in their copies in the order of their iterations.
    pub fn needs_order(&self) -> bool {
        matches!(self, Self::Extreme { .. } | Self::LastAssigned(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Product,
    And,
    Or,
    Xor,
    Min,
    Max,
}
