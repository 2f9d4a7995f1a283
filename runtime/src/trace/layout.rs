//! The format of a trace file. The tracer maps it, so it is whole however the run ends.

use crate::layout::plain_data;
use bytemuck::{Pod, Zeroable};

pub const MAGIC: [u8; 8] = *b"parccTRC";
pub const VERSION: u32 = 1;

pub const MOST_UNITS: usize = 1 << 14;
pub const MOST_LOOPS: usize = 1 << 14;
pub const MOST_CONFLICTS: usize = 1 << 14;
pub const MOST_TASKS: usize = 16;
pub const SITE_BITS: u32 = 20;
/// A site's number is twice its index, and flags.
pub const MOST_SITES: usize = 1 << (SITE_BITS - 1);
pub const MOST_CHAINS: usize = MOST_SITES / 2;

/// Set in a site's number if its index is into [`Trace::chains`].
pub const CHAINED_SITE: u32 = MOST_SITES as u32;
pub const NO_CALLER: u32 = u32::MAX;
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
    pub chains: [Link; MOST_CHAINS],
}

/// A site, under the calls that lead to it. The caller comes earlier in [`Trace::chains`].
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Link {
    pub caller: u32,
    pub site: u32,
}

impl Trace {
    /// A site and each call around it: its number with its callers, and without.
    pub fn chain(&self, number: u32) -> impl Iterator<Item = (u32, u32)> {
        let link = |number: u32| {
            let index = (number as usize >> 1) % MOST_CHAINS;
            (number & CHAINED_SITE != 0).then(|| self.chains[index])
        };
        let caller =
            move |&number: &u32| link(number).map(|link| link.caller).filter(|&it| it < number);
        core::iter::successors(Some(number), caller)
            .map(move |it| (it, link(it).map_or(it, |link| link.site)))
    }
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
    /// For each task of a sequence, as bits: the earlier ones that it conflicts with.
    pub waits: [u16; MOST_TASKS],
    /// If not zero: a sequence was traced only so many times inside itself.
    pub depth: u64,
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

/// What a library call does to a stream or descriptor, and to its file.
pub const MOVES: u32 = 1;
pub const CLOSES: u32 = 2;
pub const READS_FILE: u32 = 4;
pub const WRITES_FILE: u32 = 8;

plain_data!(Trace, Link, LoopRecord, Conflict);
