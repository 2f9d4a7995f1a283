//! The only user of LLVM: instruments bitcode, and lowers it to the model.

pub mod ffi;
mod lower;

pub use lower::lower;
