//! Decides whether the iterations of a loop can run in any order, and under which condition.
//!
//! [`WholeProgram`] holds what all regions share. [`prove`] then works on a copy of one function,
//! into which the callees that matter have been inlined; the others count by their summaries.

mod accesses;
mod configuration;
mod dependence;
mod evaluate;
mod flatten;
mod library;
mod points_to;
mod readable;
mod region;
mod remedies;
mod scalars;
mod solver;
mod verdict;
mod whole;

pub use verdict::{Question, Surroundings, pairing, prove};
pub use whole::WholeProgram;
