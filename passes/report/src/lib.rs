//! Renders what an analysis found.

mod explanation;
mod json;
mod terminal;

pub use explanation::explanation;
pub use json::json;
pub use terminal::terminal;
