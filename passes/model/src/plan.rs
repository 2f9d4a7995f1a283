//! How one region is to be run in parallel.

use crate::poly::Poly;
use crate::proof::Proof;
use serde::{Deserialize, Serialize};
use std::num::{NonZeroU8, NonZeroU16};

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
    /// What the buffers of a batch may take.
    pub buffer_megabytes: u32,
    /// How many levels of a recursion make tasks.
    pub depth: u32,
    /// The number of threads, if it is not left to OpenMP.
    pub replicas: Option<u32>,
}

/// What a user may set of a plan. A report lists those that apply, with their values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tuning {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<NonZeroU16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<NonZeroU8>,
    /// The numbers of the tasks or stages that are joined to the one before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fuse: Option<Vec<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<NonZeroU16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffer_megabytes: Option<NonZeroU16>,
}

impl Plan {
    pub fn new(proof: Proof) -> Self {
        Self {
            proof,
            schedule: Schedule::Static,
            work: Vec::new(),
            break_even: 0.0,
            is_often_small: false,
            log_size: 0,
            batch: 0,
            least_batch: 0,
            buffer_megabytes: 64,
            depth: 0,
            replicas: None,
        }
    }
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
