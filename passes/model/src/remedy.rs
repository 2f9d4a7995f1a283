//! What a patch does about memory that iterations would otherwise share.

use crate::atom::Atom;
use crate::guard::Range;
use crate::ir::{Type, ValueId, Variable};
use crate::poly::Poly;
use crate::position::{Position, Span};
use crate::program::SymbolId;

/// Stands for the number of the iteration in a [`Claim`].
pub const INSPECTED: Atom =
    Atom::Fixed(ValueId::from_raw_unchecked(u32::MAX - 1), Type::Integer { bits: 64 });

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Remedies {
    pub copies: Vec<Copied>,
    /// Sums into one place each, which threads make in variables of their own.
    pub totals: Vec<Vec<Update>>,
    /// Updates that threads note down, and then make in the order of their iterations.
    pub deferred: Vec<Update>,
    /// Each list is checked before the loop: no range that is written may overlap another.
    pub inspections: Vec<Vec<Claim>>,
    pub ordered: Option<Ordered>,
    /// The body's error checks that are made for all iterations before the loop, by index.
    pub checks: Vec<usize>,
    pub producer: Option<Producer>,
}

/// The head of a loop of unknown length, which runs ahead of the body by a batch of iterations.
#[derive(Clone, Debug, PartialEq)]
pub struct Producer {
    /// Those that it assigns. Each iteration gets the values that they had after its test.
    pub variables: Vec<Variable>,
    /// So many of the body's first statements belong to it, with the variables that they declare.
    pub leading: usize,
    pub last_line: u32,
    /// The body's last statement advances them, in place of a step in the head.
    pub steps_in_body: bool,
    /// One of them that points to a node which iterations write, and how far into it they reach.
    pub node: Option<(Variable, u64)>,
    pub input: Option<Input>,
}

/// A stream that a producer reads into a buffer, of which each iteration gets a copy.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// `None` for standard input.
    pub stream: Option<Atom>,
    pub buffer: Variable,
    /// `None` if the variable is the buffer itself.
    pub bytes: Option<Poly>,
    /// The streams that the body writes, beside the standard ones.
    pub outputs: Vec<Atom>,
    /// The cells that can be read once an iteration is sure to run.
    pub readable: Vec<Atom>,
}

/// A body of which some statements run in the order of the iterations.
#[derive(Clone, Debug, PartialEq)]
pub struct Ordered {
    /// All of its statements but a producer's.
    pub stages: Vec<Stage>,
    /// If a tail can wait until a thread has begun several iterations: all that it needs of each.
    pub held: Option<Vec<Held>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stage {
    pub text: Span,
    /// It takes one iteration at a time.
    pub is_serial: bool,
}

impl Ordered {
    pub fn serial(&self) -> impl Iterator<Item = Span> + '_ {
        self.stages.iter().filter(|it| it.is_serial).map(|it| it.text)
    }

    /// The last statements, if no others are serial.
    pub fn tail(&self) -> Option<Span> {
        match self.stages[..] {
            [Stage { is_serial: false, .. }, Stage { is_serial: true, text }] => Some(text),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Held {
    pub name: String,
    pub is_reference: bool,
}

/// Memory of which each thread has its own copy.
#[derive(Clone, Debug, PartialEq)]
pub struct Copied {
    /// All the ways in which the loop gets at it.
    pub handles: Vec<Handle>,
    /// What the loop may write; `None` if that cannot be told.
    pub range: Option<Range>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// No iteration reads what another wrote. If it is used after the loop, the last iteration writes
    /// all that any does.
    Scratch { is_used_after: bool },
    /// Each iteration of a search finds in it what it held before the loop, and leaves nothing that is used.
    State,
    /// Iterations only add to its elements.
    Sums { bytes: u64, is_real: bool },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handle {
    /// The memory is this variable.
    Whole(Variable),
    /// The variable is a pointer to it, or begins with one.
    Pointer(Variable),
    /// The variable refers to something that begins with such a pointer.
    Indirect(Variable),
    /// A member that points to it, by the places where the loop reads that.
    Member(Vec<Position>),
    /// A static variable that a callee names: the memory itself, or else a pointer to it.
    Static { symbol: SymbolId, variable: Variable, is_whole: bool },
}

/// A statement that adds to memory or to a variable, and does nothing else with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub operator: Position,
    pub is_real: bool,
    /// The innermost loop around it.
    pub within: Span,
}

/// The ranges that the iterations of a loop touch through an index or a row pointer.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// [`INSPECTED`] runs from zero up to just before this.
    pub count: Poly,
    pub range: Range,
    pub is_write: bool,
}

impl Remedies {
    /// The static variables that become one for each thread, throughout the program.
    pub fn statics(&self) -> impl Iterator<Item = (SymbolId, &Variable)> {
        self.copies.iter().flat_map(|copy| &copy.handles).filter_map(|handle| match handle {
            Handle::Static { symbol, variable, .. } => Some((*symbol, variable)),
            _ => None,
        })
    }
}

/// What a remedy adds to a loop's time.
#[derive(Clone, Copy)]
pub enum Expense<'e> {
    Deferral(&'e [Update]),
    /// A check of this many ranges for each iteration.
    Inspection(usize),
    /// These last statements run on one thread at a time.
    Ordering(Span),
    /// So does each of these stages.
    Stages(&'e [Span]),
    /// A pass over the iterations that makes their error checks.
    Checks,
    /// The loop runs on one thread up to a line, and copies some bytes for each iteration.
    Production {
        last_line: u32,
        bytes: u64,
    },
}
