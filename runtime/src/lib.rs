//! The profiler that is linked into programs.
//!
//! Each executable and shared library holds its own hidden copy. A copy maps a profile file over
//! its module's counters, so that nothing is left to write when the process ends, however it ends.
//! The copies in one process share one sampler, which walks whole stacks across modules.
//!
//! The host may have replaced `malloc`, `open` or `write`, and may be stopped anywhere by a sample.
//! So nothing here allocates, keeps a file descriptor or changes `errno`.

#![cfg_attr(not(test), no_std)]
#![allow(unsafe_code)]

mod call_tree;
pub mod handover;
pub mod hooks;
pub mod layout;
pub mod module;
mod process;
mod sample;
mod signal;
mod slot;
#[cfg(parcc_standalone)]
mod standalone;
mod system;
mod threads;
pub mod trace;
mod unwind;
pub mod watch;

#[cfg(any(parcc_standalone, parcc_tracer))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: traps, as nothing can unwind from here.
    unsafe { core::arch::asm!("ud2", options(noreturn)) }
}
