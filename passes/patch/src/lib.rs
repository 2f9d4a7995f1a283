//! Turns plans into edits of the source text, and edits into diffs.

mod body;
mod clauses;
mod comment;
mod copies;
mod diff;
mod fork;
mod header;
mod inspections;
mod layout;
mod ordering;
mod production;
mod recursion;
mod spelling;
mod stages;
mod statement;
mod updates;

pub use diff::{apply, unified_diff};
pub use header::{HEADER_NAME, header_text};
pub use statement::rewrite;

use parcc_model::position::FileId;
use parcc_model::program::Program;
use parcc_model::syntax::{LoopSyntax, Movable, UnitSyntax};
use std::ops::Range;

/// Where a loop stands.
pub struct Site<'s> {
    pub program: &'s Program,
    pub unit: &'s UnitSyntax,
    /// Those of its callees too.
    pub units: &'s [&'s UnitSyntax],
    pub syntax: &'s LoopSyntax,
    /// All of the file.
    pub text: &'s [u8],
    pub dialect: Dialect,
}

#[derive(Clone, Copy)]
pub struct Dialect {
    pub is_cxx: bool,
    /// C89 or C++98, which lack `long long`.
    pub is_old: bool,
    /// Warnings are errors, and gcc warns of a directive without `-fopenmp`.
    pub is_strict: bool,
}

impl Site<'_> {
    /// Those of some statements, to stand before them. `None` if one would hide a name that a patch may use.
    fn declarations(&self, statements: &[Movable]) -> Option<Vec<Vec<u8>>> {
        let mut names = statements.iter().filter_map(|it| it.name.clone());
        let hides = names.any(|name| {
            self.syntax.scope.iter().any(|it| it.name.as_bytes() == &self.text[name.clone()])
        });
        (!hides).then(|| statements.iter().filter_map(|it| it.declaration(self.text)).collect())
    }
}

impl Dialect {
    /// The widest signed integer type.
    fn wide(self) -> &'static str {
        if self.is_old { "long" } else { "long long" }
    }
}

/// Text that an edit needs in another place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Insertion {
    pub file: FileId,
    pub at: usize,
    /// With `\n` for the file's own line end.
    pub text: Vec<u8>,
}

/// The new text of one loop statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub bytes: Range<usize>,
    pub replacement: Vec<u8>,
    pub elsewhere: Vec<Insertion>,
    /// Where the guard header is to be included, if the text needs it.
    pub include_at: Option<usize>,
    /// The tests that make it safe, as they are spelled.
    pub guard: Vec<String>,
    /// The preprocessor expression under which it has an effect, if any.
    pub tie: Option<String>,
    pub has_threshold: bool,
    /// It adds nothing that a compiler sees without `-fopenmp`.
    pub is_directive_only: bool,
}
