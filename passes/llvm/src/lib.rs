//! The only user of LLVM: instruments bitcode, and lowers it to the model.

pub mod ffi;
mod instrument;
mod lower;
mod trace;

pub use instrument::{Instrumented, names_without_section};
pub use lower::lower;
pub use trace::{TraceRequest, write_traced};
