//! The types that parcc's phases hand to each other. No LLVM, no clang, no I/O.

pub mod assumption;
pub mod atom;
pub mod build;
pub mod cfg;
pub mod effects;
pub mod finding;
pub mod guard;
pub mod ir;
pub mod module;
pub mod obstacle;
pub mod plan;
pub mod poly;
pub mod position;
pub mod profile;
pub mod program;
pub mod proof;
pub mod remedy;
pub mod syntax;
pub mod tasks;
pub mod trace;
