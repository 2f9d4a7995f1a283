//! The format of a trace file. The tracer maps it, so it is whole however the run ends.

use crate::layout::plain_data;
use bytemuck::{Pod, Zeroable};

pub const MAGIC: [u8; 8] = *b"parccTRC";
pub const VERSION: u32 = 1;

pub const MOST_UNITS: usize = 1 << 14;
pub const MOST_LOOPS: usize = 1 << 14;
pub const MOST_CONFLICTS: usize = 1 << 14;
pub const SITE_BITS: u32 = 20;
pub const MOST_SITES: usize = 1 << SITE_BITS;

/// Set in a site's number if a clause may give each thread its own copy of what it accesses.
pub const PRIVATE_SITE: u32 = 1;
/// Set in a loop's number if it is to be traced on after a conflict has settled its verdict.
pub const THOROUGH_LOOP: u32 = 1;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Trace {
    pub magic: [u8; 8],
    pub version: u32,
    /// Not zero if the tracer ran out of memory or of time stamps.
    pub has_failed: u32,
    /// Not zero for each unit whose traced copy was loaded.
    pub units: [u8; MOST_UNITS],
    /// Not zero for each site that ran inside a traced loop.
    pub sites: [u8; MOST_SITES],
    pub loops: [LoopRecord; MOST_LOOPS],
    /// A hash table. An entry with a count of zero is empty.
    pub conflicts: [Conflict; MOST_CONFLICTS],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct LoopRecord {
    /// The traced entries, and how often they passed the loop's header.
    pub entries: u64,
    pub headers: u64,
    /// The entries that were not traced to their end.
    pub missed: u64,
    /// The conflicts in which some site is not private.
    pub conflicts: u64,
}

/// Two sites that touched one byte in different iterations of a loop.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Conflict {
    pub count: u64,
    /// The fewest iterations between the two; `u64::MAX` if it is not known.
    pub distance: u64,
    pub carrier: u32,
    pub kind: u32,
    pub earlier: u32,
    pub later: u32,
}

pub const READ_AFTER_WRITE: u32 = 0;
pub const WRITE_AFTER_READ: u32 = 1;
pub const WRITE_AFTER_WRITE: u32 = 2;

plain_data!(Trace, LoopRecord, Conflict);
