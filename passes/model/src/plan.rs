//! How one loop is to be run in parallel.

use crate::poly::Poly;
use crate::proof::Proof;

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub proof: Proof,
    pub schedule: Schedule,
    /// The trip counts whose product measures the work, outermost first.
    pub work: Vec<Work>,
    /// The time of one entry that makes threads pay, as a share of a typical entry's time.
    pub break_even: f64,
    /// The loop is entered so often, and so briefly, that even an idle directive would cost.
    pub is_often_small: bool,
    /// How many deferred updates a thread can hold; a power of two.
    pub log_size: u32,
    /// How many iterations a producer runs ahead, and how many of them pay for threads.
    pub batch: u32,
    pub least_batch: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Work {
    pub trips: Poly,
    /// The mean in the profile.
    pub typical: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// One contiguous share for each thread.
    Static,
    /// Threads take this many iterations at a time.
    Dynamic(u32),
    /// Threads take turns, with this many iterations each.
    InTurns(u32),
}
