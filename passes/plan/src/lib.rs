//! Decides where threads pay, and how a proven loop is to use them.

mod call_graph;
mod choice;
mod costs;
mod estimate;
mod expenses;
mod fork;
mod parallel_loop;
mod reuses;
mod sequences;
mod tuning;
mod verifier;

pub use choice::{Offer, choose};
pub use costs::{Costs, LoopCost};
pub use expenses::affords;
pub use fork::most_saving;
pub use parallel_loop::{Gain, gain, may_pay, plan};
pub use sequences::Task;
pub use tuning::{parameters, tune};
pub use verifier::verify;
