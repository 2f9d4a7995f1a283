//! Takes one sample: walks the interrupted stack, and charges the time since the last one to it.

use crate::process::{Module, Process};
use crate::system;
use crate::threads::{SHORTEST_INTERVAL_NANOSECONDS, Threads};
use crate::unwind::{self, Registers};
use core::arch::asm;

/// Past this many frames, recursion is cut short: a call is recorded only if it is not there yet.
const EXACT_DEPTH: usize = 96;
const MOST_FRAMES: usize = 512;
/// A sample is put off until its thread has run this many times as long as its samples have taken.
const RUN_TO_SAMPLE_RATIO: u64 = 40;
/// Sampling time that is not held against a thread, as its first samples wait for page faults.
const FREE_NANOSECONDS: u64 = 5_000_000;
const STACK_SIZE: usize = 64 << 10;

/// Working memory for a sample.
#[repr(C, align(16))]
pub struct Scratch {
    stack: [u8; STACK_SIZE],
    frames: [Frame; MOST_FRAMES],
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Frame {
    pub link: u64,
    pub project: u64,
    pub address: u32,
}

/// Runs an action on the scratch stack, as the host's can be too small for unwinding.
pub fn on_own_stack<T>(
    process: &mut Process,
    action: unsafe extern "C" fn(*mut Process, &T),
    given: &T,
) {
    let top = process.scratch.stack.as_mut_ptr_range().end;
    // SAFETY: the lock that `process` stands for makes the stack this thread's. `r12` survives the call.
    unsafe {
        asm!("mov r12, rsp", "mov rsp, {top}", "call {action}", "mov rsp, r12",
            top = in(reg) top, action = in(reg) action, in("rdi") process, in("rsi") given,
            out("r12") _, clobber_abi("C"));
    }
}

/// All of the shared state but the scratch stack, which no reference may cover while it is in use.
///
/// # Safety
/// The caller holds the lock on `process`.
pub unsafe fn parts<'p>(
    process: *mut Process,
) -> (&'p mut Threads, &'p mut [Module], &'p mut [Frame]) {
    // SAFETY: the lock makes access exclusive.
    unsafe {
        let modules = (*process).modules.get_mut(..(*process).module_count).unwrap_or_default();
        (&mut (*process).threads, modules, &mut (*process).scratch.frames)
    }
}

/// # Safety
/// The caller holds the lock on `process`, and `context` is a signal handler's.
pub unsafe extern "C" fn take(process: *mut Process, context: &libc::ucontext_t) {
    // SAFETY: the caller vouches for the lock.
    let (threads, modules, frames) = unsafe { parts(process) };
    let Some(thread) = threads.current() else { return };
    let now = system::thread_nanoseconds();
    let frames = collect(Registers::interrupted(context), modules, frames);
    modules.iter_mut().for_each(|module| module.watch.on_sample());
    // Modules of several projects can be on one stack. Each project gets the frames of its own.
    for (index, outermost) in frames.iter().enumerate() {
        let is_same_project = |frame: &&Frame| frame.project == outermost.project;
        if frames[index + 1..].iter().any(|frame| is_same_project(&frame)) {
            continue;
        }
        let owners = modules.iter_mut().filter(|module| module.link == outermost.link);
        if let Some(tree) = owners.filter_map(|module| module.tree.as_mut()).next() {
            let chain = frames.iter().rev().filter(is_same_project);
            let elapsed = now.saturating_sub(thread.armed_at);
            tree.add(chain.map(|frame| (frame.link, frame.address)), elapsed);
        }
    }
    thread.spent += system::thread_nanoseconds().saturating_sub(now);
    let due = thread.spent.saturating_sub(FREE_NANOSECONDS) * RUN_TO_SAMPLE_RATIO;
    thread.arm(SHORTEST_INTERVAL_NANOSECONDS.max(due.saturating_sub(now)));
}

/// The frames that lie in profiled modules, innermost first.
pub fn collect<'a>(
    registers: Registers,
    modules: &[Module],
    frames: &'a mut [Frame],
) -> &'a [Frame] {
    let mut count = 0;
    unwind::walk(registers, |address| {
        let Some(module) = modules.iter().find(|module| module.addresses.contains(&address)) else {
            return;
        };
        let address = address.wrapping_sub(module.bias) as u32;
        let frame = Frame { link: module.link, project: module.project, address };
        if count < MOST_FRAMES && (count < EXACT_DEPTH || !frames[..count].contains(&frame)) {
            frames[count] = frame;
            count += 1;
        }
    });
    &frames[..count]
}
