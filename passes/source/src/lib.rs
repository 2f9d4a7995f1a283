//! Reads what the source says beyond the IR, with libclang: statements, scopes, types and macros.

#![allow(non_upper_case_globals, reason = "libclang's names are used in patterns")]

mod constants;
mod ffi;
mod functions;
mod loops;
mod macros;
mod sequences;
mod statements;
mod statics;
mod text;
mod types;
mod walk;

use anyhow::Result;
use parcc_model::position::{FileId, Position, Span};
use parcc_model::syntax::UnitSyntax;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsStr;
use std::path::Path;

pub struct Request<'r> {
    /// The compiler and all its arguments, the source among them.
    pub command: &'r [&'r OsStr],
    /// The project's own files in the unit, the main one first.
    pub files: &'r [(FileId, &'r Path)],
    /// The loops to describe, by the position of their keyword.
    pub loops: &'r FxHashSet<Position>,
    /// The sequences of statements to describe, by their lines.
    pub sequences: &'r [Span],
    /// A position in each function whose constants matter.
    pub functions: &'r [Position],
}

/// Fails without libclang. The inner error is one that it finds in the source.
pub fn read(request: &Request) -> Result<Result<UnitSyntax, String>> {
    Ok(ffi::Unit::parse(request.command)?.map(|unit| describe(&unit, request)))
}

fn describe(unit: &ffi::Unit, request: &Request) -> UnitSyntax {
    let files = request.files.iter().filter_map(|&(id, path)| Some((unit.file(path)?, id)));
    let texts = files.map(|(file, id)| (file, text::Text::new(unit, file, id))).collect();
    let mut source = Source { unit, texts, macros: macros::Macros::default() };
    let declarations = unit.root().children();
    source.macros = macros::Macros::new(&source, &declarations);
    let mut syntax = walk::walk(&source, request, &declarations);
    syntax.conditionals = source.conditionals();
    syntax.macros = source.macros.bodies();
    syntax
}

/// A parsed unit, and the text of the project's own files in it.
struct Source<'u> {
    unit: &'u ffi::Unit,
    texts: FxHashMap<ffi::File<'u>, text::Text<'u>>,
    macros: macros::Macros<'u>,
}

impl<'u> Source<'u> {
    /// `None` outside the project's own files.
    fn position(&self, place: ffi::Place) -> Option<Position> {
        Some(Position {
            file: self.texts.get(&place.file)?.id,
            line: place.line,
            column: place.column,
        })
    }

    fn span(&self, cursor: ffi::Cursor) -> Option<Span> {
        let (start, end) =
            (self.position(cursor.start().expanded())?, self.position(cursor.end().expanded())?);
        Some(Span { start, end })
    }
}
