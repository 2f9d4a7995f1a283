//! The only user of LLVM: instruments bitcode, and lowers it to the model.

pub mod ffi;
mod instrument;
mod lower;

pub use instrument::{Instrumented, names_without_section};
pub use lower::lower;
