//! Places in source files.

index_vec::define_index_type! { pub struct FileId = u32; DEBUG_FORMAT = "file{}"; }

/// A line and a byte column, both from 1. Code from a macro stands where the macro is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

/// The text from one position to another, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

impl Position {
    /// Where code that the compiler made up stands. File 0 has an empty path.
    pub const NOWHERE: Self = Self { file: FileId::from_raw_unchecked(0), line: 0, column: 0 };
}

impl From<Position> for Span {
    fn from(place: Position) -> Self {
        Self { start: place, end: place }
    }
}

impl Span {
    /// The least text that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn contains(&self, position: Position) -> bool {
        self.start <= position && position <= self.end
    }
}
