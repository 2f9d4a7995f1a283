//! All the code of a project's linked programs, with names resolved.
//!
//! Programs share one model, so that a verdict holds for each program that uses the text. A name
//! that different programs define differently has several definitions.

use crate::effects::Effects;
use crate::ir::{Body, Part, Variable};
use crate::position::{FileId, Position};
use index_vec::IndexVec;
use std::path::PathBuf;

index_vec::define_index_type! { pub struct SymbolId = u32; DEBUG_FORMAT = "@{}"; }
index_vec::define_index_type! { pub struct FunctionId = u32; DEBUG_FORMAT = "fn{}"; }

#[derive(Debug, Default)]
pub struct Program {
    pub files: IndexVec<FileId, File>,
    pub symbols: IndexVec<SymbolId, Symbol>,
    pub functions: IndexVec<FunctionId, Function>,
    /// Per unit, the function that stands for each of its definitions. Copies of one inline
    /// function share one.
    pub unit_functions: Vec<Vec<FunctionId>>,
}

#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    /// The file belongs to the project: some unit lists it among its own.
    pub is_own: bool,
}

#[derive(Debug)]
pub struct Symbol {
    /// As the linker knows it.
    pub name: String,
    /// Code without IR can name it.
    pub is_exposed: bool,
    /// In some program, code without IR defines it.
    pub is_foreign: bool,
    pub kind: SymbolKind,
    /// What the project's settings say that a function without IR does.
    pub declared: Option<Effects>,
}

#[derive(Clone, Debug)]
pub enum SymbolKind {
    Function(Vec<FunctionId>),
    Data(Data),
}

#[derive(Clone, Debug, Default)]
pub struct Data {
    pub variable: Option<Variable>,
    /// Its one part, if it has no more.
    pub scalar: Option<Part>,
    pub is_read_only: bool,
    pub is_thread_local: bool,
    /// Another symbol names the same storage.
    pub is_aliased: bool,
    /// It is a string with `%m`, which prints `errno`, or with `%n`, which writes to an argument.
    pub is_odd_format: bool,
    /// The first few integers that it starts with, each with its offset.
    pub initial_integers: Vec<(u64, i64)>,
    pub initial_pointers: Vec<InitialPointer>,
}

/// A pointer that a global holds when the program starts.
#[derive(Clone, Copy, Debug)]
pub struct InitialPointer {
    pub at: u64,
    pub target: SymbolId,
    /// Into the target, if known.
    pub offset: Option<i64>,
}

#[derive(Debug)]
pub struct Function {
    /// As the source names it.
    pub name: String,
    pub position: Position,
    /// The first unit that holds it, as an index into the list of units.
    pub unit: usize,
    pub parameter_count: usize,
    pub is_variadic: bool,
    /// It calls `setjmp` or the like.
    pub returns_twice: bool,
    pub body: Body,
}

impl Symbol {
    pub fn definitions(&self) -> &[FunctionId] {
        match &self.kind {
            SymbolKind::Function(definitions) => definitions,
            SymbolKind::Data(_) => &[],
        }
    }

    /// The name that a message should use. For a C++ function it is still mangled.
    pub fn source_name(&self) -> &str {
        self.data()
            .and_then(|data| data.variable.as_ref())
            .map_or(&self.name, |variable| &variable.name)
    }

    pub fn data(&self) -> Option<&Data> {
        match &self.kind {
            SymbolKind::Data(data) => Some(data),
            SymbolKind::Function(_) => None,
        }
    }
}
