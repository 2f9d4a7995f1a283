//! The loops that are running, and a clock that ticks at each of their iterations.
//!
//! A loop carries a dependence if the earlier access falls after its entry and before its present
//! iteration. At most one running loop can.

use super::shadow::{LEVEL_BITS, TIME_BITS};

/// Distances up to this are exact in any loop. Longer ones are known in an innermost loop only.
const REMEMBERED_ITERATIONS: usize = 64;
const MOST_DEPTH: usize = LEVEL_BITS as usize;

#[derive(Clone, Copy)]
struct Level {
    number: u32,
    frame: usize,
    entered: u64,
    /// When the present iteration began.
    began: u64,
    iterations: u64,
    beginnings: [u64; REMEMBERED_ITERATIONS],
}

pub struct Levels {
    now: u64,
    depth: usize,
    /// Copies of the outermost `entered` and the innermost `began`. No time outside them conflicts.
    earliest: u64,
    latest: u64,
    stack: [Level; MOST_DEPTH],
}

impl Levels {
    pub fn new() -> Self {
        let level =
            Level { number: 0, frame: 0, entered: 0, began: 0, iterations: 0, beginnings: [0; _] };
        Self { now: 0, depth: 0, earliest: 0, latest: 0, stack: [level; _] }
    }

    pub fn now(&self) -> u64 {
        self.now
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn number(&self, depth: usize) -> u32 {
        self.stack[depth].number
    }

    /// How many have begun.
    pub fn iterations(&self, depth: usize) -> usize {
        self.stack[depth].iterations as usize
    }

    #[inline]
    pub fn find(&self, number: u32, frame: usize) -> Option<usize> {
        self.running().iter().rposition(|level| (level.number, level.frame) == (number, frame))
    }

    /// Returns whether there was room.
    pub fn push(&mut self, number: u32, frame: usize) -> bool {
        let Some(level) = self.stack.get_mut(self.depth) else { return false };
        (level.number, level.frame, level.iterations) = (number, frame, 0);
        (level.entered, level.began) = (self.now + 1, self.now + 1);
        self.truncate(self.depth + 1);
        true
    }

    /// Begins an iteration, which ends the loops inside it. Returns whether the clock has room.
    #[inline]
    pub fn advance(&mut self, depth: usize) -> bool {
        self.now += 1;
        let level = &mut self.stack[depth];
        level.beginnings[level.iterations as usize % REMEMBERED_ITERATIONS] = self.now;
        (level.began, level.iterations) = (self.now, level.iterations + 1);
        (self.depth, self.latest) = (depth + 1, self.now);
        self.now < 1 << TIME_BITS
    }

    pub fn truncate(&mut self, depth: usize) {
        self.depth = depth;
        self.earliest = self.stack[0].entered;
        self.latest = self.running().last().map_or(0, |level| level.began);
    }

    /// The depth of the loop in an earlier iteration of which a time lies.
    #[inline]
    pub fn carrier(&self, time: u64) -> Option<usize> {
        if time < self.earliest || time >= self.latest {
            return None;
        }
        let depth = self.running().iter().rposition(|level| level.entered <= time)?;
        (time < self.stack[depth].began).then_some(depth)
    }

    /// The depths, as bits, of the loops in whose earlier iterations a cell was read. `known` are
    /// those that were so at the time of its last read.
    #[inline]
    pub fn carriers(&self, time: u64, known: u32) -> u32 {
        if time >= self.latest {
            return known & ((1 << self.depth) - 1);
        } else if time < self.earliest {
            return 0;
        }
        let Some(depth) = self.running().iter().rposition(|level| level.entered <= time) else {
            return 0;
        };
        known & ((2 << depth) - 1) | u32::from(time < self.stack[depth].began) << depth
    }

    /// How many iterations of a loop lie between a time and now.
    pub fn distance(&self, depth: usize, time: u64) -> u64 {
        let level = &self.stack[depth];
        let began = |back: u64| {
            level.beginnings[(level.iterations - 1 - back) as usize % REMEMBERED_ITERATIONS]
        };
        if time >= level.began {
            u64::MAX
        } else if level.began + 1 - level.entered == level.iterations {
            level.began - time
        } else {
            (1..level.iterations.min(REMEMBERED_ITERATIONS as u64))
                .find(|&back| began(back) <= time)
                .unwrap_or(u64::MAX)
        }
    }

    fn running(&self) -> &[Level] {
        &self.stack[..self.depth]
    }
}
