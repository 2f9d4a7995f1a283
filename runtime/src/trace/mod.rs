//! The tracer: finds every dependence between the iterations of chosen loops, and between the
//! statements of chosen blocks, which it treats as iterations too.
//!
//! It is a shared library of its own, which only traced builds load. It follows the thread that
//! loaded it; a loop that another thread enters counts as missed.

mod chains;
mod conflicts;
mod files;
pub mod layout;
mod levels;
mod shadow;
#[cfg(parcc_tracer)]
mod standalone;

use chains::Chains;
use conflicts::record;
use files::Files;
use layout::*;
use levels::Levels;
use shadow::{Cell, Shadow, Stamp};

/// After a loop's first conflict, this many more iterations and accesses are traced in all.
const STEPS_AFTER_CONFLICT: u64 = 1 << 21;

/// A block is traced only this deep, which leaves room for the loops inside it.
const MOST_DEPTH_OF_BLOCK: usize = 5;

/// So is a sequence inside itself, which leaves room for the recursion of a callee.
const MOST_RECURSION: usize = 5;
const MOST_DEPTH_OF_RECURSION: usize = 9;

pub struct Tracer {
    trace: &'static mut Trace,
    shadow: Shadow,
    levels: Levels,
    chains: Chains,
    files: Files,
    steps: u64,
    /// For each loop with a conflict, the step at which its tracing ends.
    deadlines: &'static mut [u64; MOST_LOOPS],
}

impl Tracer {
    /// `trace` must be zeroed.
    pub fn new(trace: &'static mut Trace) -> Option<Self> {
        (trace.magic, trace.version) = (MAGIC, VERSION);
        // SAFETY: zeros are valid numbers.
        let deadlines = unsafe { shadow::zeroed()? };
        Some(Self {
            trace,
            shadow: Shadow::new()?,
            levels: Levels::new(),
            chains: Chains::new()?,
            files: Files::new()?,
            steps: 0,
            deadlines,
        })
    }

    pub fn is_active(&self) -> bool {
        self.levels.depth() > 0
    }

    /// `frame` tells apart the calls of a recursive function.
    pub fn enter(&mut self, number: u32, frame: usize) {
        self.leave(number, frame);
        let is_traced = !self.is_settled(number) && self.levels.push(number, frame);
        let record = self.record(number);
        *(if is_traced { &mut record.entries } else { &mut record.missed }) += 1;
    }

    /// Of a recursive function's blocks, only the outermost is traced.
    pub fn enter_block(&mut self, number: u32, frame: usize) {
        self.leave(number, frame);
        let depth = self.levels.depth();
        if depth < MOST_DEPTH_OF_BLOCK
            && (0..depth).all(|outer| self.levels.number(outer) != number)
        {
            self.enter(number, frame);
            self.iterate(number, frame);
        }
    }

    /// Code of a sequence is about to run. The task after the last one stands for all other code.
    pub fn task(&mut self, number: u32, frame: usize, task: usize, count: usize) {
        let begun = |tracer: &Self| {
            tracer.levels.find(number, frame).map(|it| tracer.levels.iterations(it))
        };
        if task == count {
            return self.leave(number, frame);
        } else if task == 0 && begun(self) != Some(1) {
            self.leave(number, frame);
            let depth = self.levels.depth();
            let own = (0..depth).filter(|&outer| self.levels.number(outer) == number).count();
            let record = self.record(number);
            if own > 0 && (own >= MOST_RECURSION || depth >= MOST_DEPTH_OF_RECURSION) {
                return record.depth = record.depth.wrapping_sub(1).min(own as u64 - 1) + 1;
            } else if (1..count).all(|it| record.waits[it % MOST_TASKS] >> (it - 1) & 1 != 0) {
                return record.missed += 1;
            }
            self.enter(number, frame);
        }
        while begun(self).is_some_and(|it| it <= task) {
            self.iterate(number, frame);
        }
    }

    /// The number of a site that is reached under some calls.
    #[inline]
    pub fn site(&mut self, caller: u32, site: u32) -> u32 {
        self.trace.sites[site as usize % MOST_SITES] = 1;
        self.chains.number(self.trace, Link { caller, site })
    }

    /// `stream` is the address of an object, which stands for its position if it has no descriptor.
    pub fn transfer(&mut self, stream: Option<usize>, descriptor: i32, flags: u32, site: u32) {
        if let Some(position) =
            self.files.position(descriptor).or(stream).filter(|_| flags & MOVES != 0)
        {
            self.write(position, 8, site);
            self.forget(position, if flags & CLOSES != 0 { 8 } else { 0 });
        }
        match self.files.contents(descriptor) {
            Some(file) if flags & WRITES_FILE != 0 => self.write(file, 8, site),
            Some(file) if flags & READS_FILE != 0 => self.read(file, 8, site),
            _ => {}
        }
    }

    #[inline]
    pub fn iterate(&mut self, number: u32, frame: usize) {
        let Some(depth) = self.levels.find(number, frame) else { return };
        self.steps += 1;
        self.record(number).headers += 1;
        if self.is_settled(number) {
            self.record(number).missed += 1;
            self.levels.truncate(depth);
        } else if !self.levels.advance(depth) {
            self.fail();
        }
    }

    pub fn leave(&mut self, number: u32, frame: usize) {
        if let Some(depth) = self.levels.find(number, frame) {
            self.levels.truncate(depth);
        }
    }

    #[inline]
    pub fn read(&mut self, address: usize, bytes: usize, site: u32) {
        self.touch(address, bytes, |tracer, cell| {
            let (levels, written) = (&tracer.levels, cell.written);
            let carriers = levels.carriers(cell.read.time(), cell.read.levels());
            cell.read = Stamp::new(levels.now(), carriers, site);
            if let Some(depth) = levels.carrier(written.time()) {
                tracer.conflict(depth, READ_AFTER_WRITE, written, site);
            }
        });
    }

    #[inline]
    pub fn write(&mut self, address: usize, bytes: usize, site: u32) {
        self.touch(address, bytes, |tracer, cell| {
            let Cell { written, read } = core::mem::replace(
                cell,
                Cell { written: Stamp::new(tracer.levels.now(), 0, site), read: Stamp::NEVER },
            );
            let mut carriers = tracer.levels.carriers(read.time(), read.levels());
            while carriers != 0 {
                tracer.conflict(carriers.trailing_zeros() as usize, WRITE_AFTER_READ, read, site);
                carriers &= carriers - 1;
            }
            if let Some(depth) = tracer.levels.carrier(written.time()) {
                tracer.conflict(depth, WRITE_AFTER_WRITE, written, site);
            }
        });
    }

    /// Memory has been allocated, so what earlier owners did to it does not count.
    pub fn forget(&mut self, address: usize, bytes: usize) {
        if self.shadow.clear(address, bytes).is_none() {
            self.fail();
        }
    }

    #[inline]
    fn touch(
        &mut self,
        mut address: usize,
        mut bytes: usize,
        visit: impl Fn(&mut Self, &mut Cell),
    ) {
        self.steps += 1;
        while bytes > 0 {
            let Some((cells, covered)) = self.shadow.cells(address, bytes) else {
                return self.fail();
            };
            cells.iter_mut().for_each(|cell| visit(self, cell));
            (address, bytes) = (address + covered, bytes - covered);
        }
    }

    #[inline(never)]
    fn conflict(&mut self, depth: usize, kind: u32, earlier: Stamp, later: u32) {
        let (carrier, distance) =
            (self.levels.number(depth), self.levels.distance(depth, earlier.time()));
        record(
            &mut self.trace.conflicts,
            Conflict { count: 1, distance, carrier, kind, earlier: earlier.site(), later },
        );
        let task = self.levels.iterations(depth).wrapping_sub(1);
        if let Some(waits) = self.record(carrier).waits.get_mut(task) {
            // Only the last of several reads is known.
            let (last, has_others) =
                (task.saturating_sub(distance as usize), earlier.levels() >> depth & 1 != 0);
            *waits |= match (distance, has_others) {
                (u64::MAX, _) => (1 << task) - 1,
                (_, true) => u16::MAX >> (15 - last),
                (_, false) => 1 << last,
            };
        }
        if earlier.site() & later & PRIVATE_SITE == 0 {
            self.record(carrier).conflicts += 1;
            let deadline = &mut self.deadlines[index_of(carrier)];
            if *deadline == 0 && carrier & THOROUGH_LOOP == 0 {
                *deadline = self.steps + STEPS_AFTER_CONFLICT;
            }
        }
    }

    fn is_settled(&self, number: u32) -> bool {
        self.deadlines[index_of(number)].wrapping_sub(1) < self.steps || self.trace.has_failed != 0
    }

    fn record(&mut self, number: u32) -> &mut LoopRecord {
        &mut self.trace.loops[index_of(number)]
    }

    #[cold]
    fn fail(&mut self) {
        self.trace.has_failed = 1;
        self.levels.truncate(0);
    }
}

/// A loop's place in [`Trace::loops`].
pub fn index_of(number: u32) -> usize {
    (number >> 1) as usize % MOST_LOOPS
}

#[cfg(test)]
mod tests {
    use super::*;

    const CELL: usize = 0x7000_0000;

    /// Runs `body(tracer, outer, inner)` in two nested loops, numbered 0 and 2.
    fn conflicts(body: impl Fn(&mut Tracer, usize, usize)) -> Vec<(u32, u32, u64)> {
        // SAFETY: a trace is plain numbers.
        let mut tracer = Tracer::new(unsafe { shadow::zeroed().unwrap() }).unwrap();
        tracer.enter(0, 1);
        for outer in 0..4 {
            tracer.iterate(0, 1);
            tracer.enter(2, 1);
            for inner in 0..4 {
                tracer.iterate(2, 1);
                body(&mut tracer, outer, inner);
            }
            tracer.leave(2, 1);
        }
        let found = tracer.trace.conflicts.iter().filter(|conflict| conflict.count > 0);
        let mut found: Vec<_> =
            found.map(|conflict| (conflict.carrier, conflict.kind, conflict.distance)).collect();
        found.sort();
        found
    }

    #[test]
    fn a_dependence_belongs_to_the_loop_that_carries_it() {
        let found = conflicts(|tracer, outer, inner| {
            tracer.read(CELL + 8 * (4 * outer + inner), 8, 2);
            tracer.write(CELL + 8 * (4 * (outer + 2) + inner), 8, 4);
        });
        assert_eq!(found, [(0, READ_AFTER_WRITE, 2)]);
    }

    #[test]
    fn a_later_read_does_not_hide_an_earlier_one() {
        let found = conflicts(|tracer, outer, inner| {
            tracer.read(CELL, 4, 2);
            if (outer, inner) == (3, 3) {
                tracer.write(CELL, 4, 4);
            }
        });
        assert_eq!(
            found.iter().map(|found| (found.0, found.1)).collect::<Vec<_>>(),
            [(0, WRITE_AFTER_READ), (2, WRITE_AFTER_READ)]
        );
    }

    #[test]
    fn neighbouring_bytes_and_reused_memory_do_not_conflict() {
        let found = conflicts(|tracer, outer, inner| {
            tracer.write(CELL + 4090 + 4 * outer + inner, 1, 2);
            tracer.forget(CELL + 64, 24);
            tracer.write(CELL + 64, 24, 4);
        });
        assert_eq!(found, []);
    }
}
