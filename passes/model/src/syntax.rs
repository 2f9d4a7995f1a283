//! What the source text says, beyond the IR: statements, scopes, types and the preprocessor.

use crate::obstacle::Obstacle;
use crate::poly::Poly;
use crate::position::{Position, Span};
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

index_vec::define_index_type! { pub struct TypeId = u32; }

/// What one parse of a unit found.
#[derive(Debug, Default)]
pub struct UnitSyntax {
    /// By the position of the loop's keyword.
    pub loops: FxHashMap<Position, Result<LoopSyntax, Obstacle>>,
    /// Runs of plain statements, by their lines. Each counts as the body of a loop without a head.
    pub sequences: FxHashMap<Span, Result<LoopSyntax, Obstacle>>,
    pub types: IndexVec<TypeId, SourceType>,
    /// The definitions of functions in the project's own files.
    pub functions: Vec<Span>,
    pub constants: Vec<ConstantUse>,
    /// The array dimensions in the project's own files, and how each is written.
    pub lengths: FxHashSet<(Dimension, Poly)>,
    pub conditionals: Vec<Conditional>,
    /// The project's macros that have one meaning throughout the unit, each with its body.
    pub macros: FxHashMap<String, String>,
    /// The static variables that a reference, a constant pointer or a default argument stands for. The
    /// IR does not show which name was used.
    pub aliased: FxHashSet<String>,
    /// By name and line, the `static` variables of the main file that are declared just once.
    pub statics: FxHashMap<(String, Position), StaticVariable>,
}

#[derive(Clone, Debug)]
pub struct StaticVariable {
    /// Where a line can be added after its declaration.
    pub line_end: usize,
    /// From the end of its declarator to its `;`, if code computes its first value.
    pub initialiser: Option<Range<usize>>,
    /// `None` if a compiler flag can change it.
    pub bytes: Option<u64>,
}

impl UnitSyntax {
    pub fn statement(&self, text: Span) -> Option<&Result<LoopSyntax, Obstacle>> {
        self.sequences.get(&text).or_else(|| self.loops.get(&text.start))
    }

    /// The definitions on whose lines a place lies. A function's own position has no column.
    pub fn functions_around(&self, at: Position) -> impl Iterator<Item = &Span> {
        self.functions.iter().filter(move |text| {
            text.start.file == at.file && (text.start.line..=text.end.line).contains(&at.line)
        })
    }
}

/// The length of an array, known by all that the IR shows of the array's type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dimension {
    /// Its own, then those of its elements.
    pub lengths: Vec<u64>,
    /// The size of the innermost element.
    pub unit: u64,
    /// The array is an element of another, or what a pointer points to.
    pub is_inner: bool,
}

/// A largest integer constant expression.
#[derive(Clone, Debug)]
pub struct ConstantUse {
    /// The expression or statement that uses it.
    pub user: Span,
    /// The text that it chooses among, or else its user.
    pub governs: Span,
    pub value: i64,
    /// The value, in terms of macros.
    pub written: Poly,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// An operand, which the IR keeps.
    Value,
    /// A subscript, an offset or the size of a copy, which may be folded into addresses.
    Address,
    /// A condition or a label, by which the compiler chooses code.
    Control,
}

/// An `#if` group whose choice decides the code at some places.
#[derive(Clone, Debug)]
pub struct Conditional {
    /// The group itself, and the uses of the macros that it defines.
    pub decides: Vec<Span>,
    /// A preprocessor expression that holds exactly when the group chooses as it did.
    pub choice: String,
}

/// A `for` or `while` statement.
#[derive(Clone, Debug)]
pub struct LoopSyntax {
    /// From the keyword to just past the last `}` or `;`.
    pub bytes: Range<usize>,
    pub head: Head,
    pub body: LoopBody,
    /// What the head declares.
    pub declared: Vec<Named>,
    pub updates: Vec<UpdateSyntax>,
    /// Each use of a member outside macros: the place of its name, and all of the expression.
    pub members: Vec<(Position, Range<usize>)>,
    /// Its parent is a compound statement.
    pub is_in_block: bool,
    /// It holds no label, static variable or `#define`, so its text may appear twice.
    pub can_be_copied: bool,
    /// The variables and enumerators in scope, innermost last.
    pub scope: Vec<Named>,
    pub references: Vec<Reference>,
    /// The assignments whose values are not used: the place of each `=`, and where the text starts.
    pub assignments: Vec<(Position, usize)>,
    /// The function that holds it, if that names itself and can be copied under another name.
    pub recursive: Option<FunctionSyntax>,
    /// Where in the file an `#include` can be added.
    pub include_at: usize,
    /// Preprocessor expressions that must hold for no other pragma to apply to the loop.
    pub ties: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct FunctionSyntax {
    pub name: String,
    pub bytes: Range<usize>,
    /// The offsets of its name, in its head and in its calls of itself.
    pub names: Vec<usize>,
    pub is_static: bool,
    /// Where another definition can go before it and its comment.
    pub room_before: usize,
}

#[derive(Clone, Debug)]
pub enum Head {
    RangeBased,
    /// A sequence, all of whose statements are movable.
    None,
    /// The parts are empty where they are left out.
    Parts {
        /// The variable that it counts with, if it is in OpenMP's canonical form.
        counter: Option<String>,
        start: Range<usize>,
        test: Range<usize>,
        step: Range<usize>,
    },
}

#[derive(Clone, Debug)]
pub struct LoopBody {
    pub start: Position,
    pub bytes: Range<usize>,
    pub is_braced: bool,
    /// Where each of its statements is, and the offset at which that starts.
    pub statements: Vec<(Span, usize)>,
    /// The offsets of the `continue` and `break` statements that belong to this loop.
    pub continues: Vec<usize>,
    pub breaks: Vec<usize>,
    pub checks: Vec<Check>,
    /// Its first statements, up to the last one that has a `break`, if each can move.
    pub movable: Vec<Movable>,
}

/// A statement that can move into another block, if what it declares is declared before.
#[derive(Clone, Debug)]
pub struct Movable {
    pub bytes: Range<usize>,
    /// That of the one number or pointer which it declares.
    pub name: Option<Range<usize>>,
}

impl Movable {
    /// Without the type of a declaration. `None` if that gives no value.
    pub fn action_start(&self, text: &[u8]) -> Option<usize> {
        let start = |name: &Range<usize>| {
            (!text[name.end..].trim_ascii_start().starts_with(b";")).then_some(name.start)
        };
        self.name.as_ref().map_or(Some(self.bytes.start), start)
    }

    pub fn declaration(&self, text: &[u8]) -> Option<Vec<u8>> {
        Some([&text[self.bytes.start..self.name.as_ref()?.end], b";"].concat())
    }
}

/// An `if` statement that stands directly in a loop's body.
#[derive(Clone, Debug)]
pub struct Check {
    pub condition: Span,
    /// Those of the condition.
    pub bytes: Range<usize>,
    pub consequence: Span,
}

/// A statement such as `x += y`, `x = x - y` or `x++`.
#[derive(Clone, Debug)]
pub struct UpdateSyntax {
    pub operator: Position,
    /// Without the `;`.
    pub bytes: Range<usize>,
    pub target: Range<usize>,
    /// `None` for one.
    pub amount: Option<Range<usize>>,
    pub subtracts: bool,
}

/// A place where a statement names a variable.
#[derive(Clone, Debug)]
pub struct Reference {
    pub name: String,
    pub declared: Position,
    pub is_static: bool,
    /// Where it is, if it is outside macros and only built-in arithmetic and assignments use it.
    pub offset: Option<usize>,
    /// Where it is, or the macro that it comes from.
    pub expanded_at: usize,
    /// It is an array, named without a qualifier and used as a pointer to its first element.
    pub decays: bool,
    /// The variable is a reference, or else a small value that is copied byte by byte.
    pub is_reference: bool,
    pub is_small_value: bool,
}

#[derive(Clone, Debug)]
pub struct Named {
    /// As it is written at the loop: `n`, `this` or `grid::size`.
    pub name: String,
    pub declared: Position,
    /// The linker's name for a variable that other files can name too.
    pub symbol: Option<String>,
    /// It is an integer, of a type that a compiler flag can change through a macro.
    pub is_type_configurable: bool,
    pub is_static: bool,
    pub ty: TypeId,
}

#[derive(Clone, Debug)]
pub struct SourceType {
    /// Without typedefs and qualifiers.
    pub spelling: String,
    pub bytes: Option<u64>,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Integer {
        is_signed: bool,
    },
    Enumeration,
    Real,
    Pointer(TypeId),
    Reference(TypeId),
    Array(TypeId),
    /// The members include those of base classes. A plain record is copied byte by byte.
    Record {
        members: Vec<Member>,
        is_plain: bool,
    },
    /// A `std::vector` of this element type.
    Vector(TypeId),
    /// A `std::string` or `std::span`: a pointer to such elements, then their number.
    Sequence(TypeId),
    /// A `std::array`.
    Elements(TypeId),
    Other,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub offset: u64,
    pub is_public: bool,
    pub ty: TypeId,
}
