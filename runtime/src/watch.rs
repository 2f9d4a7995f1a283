//! Samples dependences with one watchpoint in software.
//!
//! Compiled code tests the address of each irregular subscript against its module's [`Window`]. A
//! sample opens the window wide, and the next access narrows it to its own address. The access that
//! comes back there is logged with both call chains and with the counters that changed in between,
//! which tell the loop that carries it and the distance.

use crate::layout::{Change, IS_OF_LOCAL, IS_WRITE, MOST_CHANGES, Reuse};
use crate::process::Process;
use crate::unwind::Registers;
use crate::{hooks, sample, system};
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The accesses that may be looked at after each sample, and before the first.
const ACCESSES_PER_SAMPLE: u32 = 6;
const ACCESSES_AT_START: u32 = 40;
/// Each look goes through all counters, so a module skips one sample for this many bytes of them.
const COUNTER_BYTES_PER_SKIP: usize = 32 << 10;
/// An address is watched for up to 2 to this power of samples, and mostly for one.
const LONGEST_PATIENCE: u32 = 6;
/// An address this little above the stack pointer is taken to be on the stack.
const STACK_REACH: usize = 1 << 30;

/// The addresses from `start` to just before `start + size` are watched.
#[repr(C)]
pub struct Window {
    start: AtomicUsize,
    size: AtomicUsize,
}

#[repr(C)]
pub struct Watch {
    window: &'static Window,
    counters: Range<usize>,
    /// A copy of the counters at the earlier access; zero until it is needed.
    copy: usize,
    earlier: Option<Earlier>,
    credit: u32,
    samples: u32,
    /// The sample at which the watched address is given up.
    deadline: u32,
    choices: u32,
}

#[derive(Clone, Copy)]
struct Earlier {
    address: usize,
    node: u32,
    flags: u32,
    thread: usize,
}

/// What compiled code reports, with the registers that its frame can be unwound from.
struct Access {
    window: *const Window,
    address: usize,
    flags: u32,
    registers: Registers,
}

impl Watch {
    pub fn new(window: &'static Window, counters: Range<usize>) -> Self {
        let (credit, earlier) = (ACCESSES_AT_START, None);
        let watch = Self {
            window,
            counters,
            copy: 0,
            earlier,
            credit,
            samples: 0,
            deadline: 0,
            choices: 0,
        };
        watch.set_window();
        watch
    }

    pub fn on_sample(&mut self) {
        self.samples = self.samples.wrapping_add(1);
        if self.samples.is_multiple_of(1 + (self.counters.len() / COUNTER_BYTES_PER_SKIP) as u32) {
            self.credit = ACCESSES_PER_SAMPLE;
            self.earlier.take_if(|_| self.samples >= self.deadline);
            self.set_window();
        }
    }

    /// A forked child has other counters.
    pub fn forget(&mut self) {
        self.earlier = None;
    }

    pub fn stop(&mut self) {
        self.window.size.store(0, Relaxed);
        if self.copy != 0 {
            // SAFETY: only this value uses the copy.
            unsafe { system::unmap(core::mem::take(&mut self.copy), self.counters.len()) }
        }
    }

    fn set_window(&self) {
        let (start, size) = self.earlier.map_or((0, usize::MAX), |earlier| (earlier.address, 1));
        self.window.start.store(start, Relaxed);
        self.window.size.store(if self.credit == 0 { 0 } else { size }, Relaxed);
    }

    /// Returns the reuse that an access completes, if it does.
    fn see(&mut self, new: Earlier) -> Option<Reuse> {
        if self.copy == 0 {
            self.copy = system::allocate(self.counters.len()).ok()?;
        }
        let count = self.counters.len() / size_of::<u64>();
        // SAFETY: both are mapped and hold that many words. Other threads may add to the counters.
        let (copy, now) = unsafe {
            let start = self.counters.start as *const u64;
            let now = move |index| start.add(index).read_volatile();
            (core::slice::from_raw_parts_mut(self.copy as *mut u64, count), now)
        };
        let mut reuse: Reuse = bytemuck::Zeroable::zeroed();
        for (index, before) in copy.iter_mut().enumerate() {
            let amount = now(index).wrapping_sub(*before);
            if amount != 0 {
                if let Some(change) = reuse.changes.get_mut(reuse.change_count as usize) {
                    *change = Change { word: index as u32, amount: amount.min(1 << 31) as u32 };
                }
                (*before, reuse.change_count) =
                    (before.wrapping_add(amount), reuse.change_count + 1);
            }
        }
        let old = self.earlier.replace(new);
        let Some(old) = old.filter(|old| (old.address, old.thread) == (new.address, new.thread))
        else {
            self.choices = self.choices.wrapping_add(1);
            self.deadline =
                self.samples.wrapping_add(1 << self.choices.trailing_zeros().min(LONGEST_PATIENCE));
            return None;
        };
        if reuse.change_count == 0 {
            self.earlier = Some(if new.flags & IS_WRITE != 0 { new } else { old });
            return None;
        }
        self.earlier = None;
        (reuse.nodes, reuse.flags) = ([old.node, new.node], [old.flags, new.flags]);
        ((old.flags | new.flags) & IS_WRITE != 0 && reuse.change_count as usize <= MOST_CHANGES)
            .then_some(reuse)
    }
}

/// Looks at an access that fell into the window.
///
/// # Safety
/// `stack` points at the return address into the accessing code, whose `rbp` is `frame`.
pub unsafe extern "C" fn hit(
    address: usize,
    flags: u32,
    stack: *const u64,
    frame: u64,
    window: &'static Window,
) {
    window.size.store(0, Relaxed);
    // SAFETY: the caller vouches for the stack.
    let registers = Registers::at_call(unsafe { *stack }, stack as u64 + 8, frame);
    let access = Access { window, address, flags, registers };
    hooks::change(|process| sample::on_own_stack(process, look, &access));
}

unsafe extern "C" fn look(process: *mut Process, access: &Access) {
    // SAFETY: the lock is held, and this runs on the scratch stack.
    let (_, modules, frames) = unsafe { sample::parts(process) };
    let frames = sample::collect(access.registers, modules, frames);
    let Some(module) =
        modules.iter_mut().find(|own| core::ptr::eq(own.watch.window, access.window))
    else {
        return;
    };
    let (watch, project) = (&mut module.watch, module.project);
    let Some(tree) = &mut module.tree else { return };
    let chain = frames.iter().rev().filter(|frame| frame.project == project);
    // Nothing tells when a caller's local began its life.
    let is_callers_local = access.flags & IS_OF_LOCAL == 0
        && access.address.wrapping_sub(access.registers.stack_pointer()) < STACK_REACH;
    watch.credit = watch.credit.saturating_sub(1);
    if !is_callers_local && let Ok(node) = tree.node(chain.map(|frame| (frame.link, frame.address)))
    {
        let Access { address, flags, .. } = *access;
        if let Some(reuse) =
            watch.see(Earlier { address, node, flags, thread: system::thread_id() })
        {
            tree.log(&reuse);
        }
    }
    watch.set_window();
}
