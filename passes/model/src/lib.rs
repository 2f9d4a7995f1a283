//! The types that parcc's phases hand to each other. No LLVM, no clang, no I/O.

pub mod assumption;
pub mod build;
pub mod cfg;
pub mod ir;
pub mod module;
pub mod position;
pub mod profile;
pub mod program;
