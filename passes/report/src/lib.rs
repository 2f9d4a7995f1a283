//! Renders what an analysis found.

mod json;
mod terminal;

pub use json::json;
pub use terminal::terminal;
