//! The sampling signal's handler, through which the copies of the runtime also find each other.

use crate::layout::PROFILE_VERSION;
use crate::process::{self, Process, SHARED, Shared};
use crate::sample;
use crate::system::{self, syscall};
use core::arch::naked_asm;
use core::ffi::c_int;
use core::mem::zeroed;
use core::ptr::{null, null_mut};
use core::sync::atomic::{AtomicPtr, Ordering};

/// Rarely used, and ignored by default: a late one harms nothing.
pub const SIGNAL: c_int = libc::SIGURG;

/// Marks a handler as that of a runtime whose shared state has this copy's layout.
const SIGNATURE: u64 =
    0x7061_7263 << 32 | (PROFILE_VERSION as u64) << 24 | size_of::<Shared>() as u64;
const SIGNATURE_OFFSET: usize = 8;

/// Who handles the signal.
pub enum Owner {
    Nobody,
    Runtime { handler: usize, shared: *mut Shared },
    Host,
}

pub fn owner() -> Owner {
    // SAFETY: the structure is plain data, and writable.
    let handler = unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(SIGNAL, null(), &mut action);
        action.sa_sigaction
    };
    if handler == libc::SIG_DFL || handler == libc::SIG_IGN {
        return Owner::Nobody;
    }
    let label = handler + SIGNATURE_OFFSET;
    // SAFETY: the signature is read only if it can be, and shows that `entry`'s layout follows.
    unsafe {
        if !system::is_readable(label) || (label as *const u64).read_unaligned() != SIGNATURE {
            return Owner::Host;
        }
        let distance = ((label + 8) as *const isize).read_unaligned();
        let shared = (label + 8).wrapping_add_signed(distance) as *const AtomicPtr<Shared>;
        Owner::Runtime { handler, shared: (*shared).load(Ordering::SeqCst) }
    }
}

/// This copy's handler, whose address also identifies the copy.
pub fn own_handler() -> usize {
    entry as *const () as usize
}

/// Installs one of the copies' handlers, or `SIG_DFL`.
pub fn install(handler: usize) {
    // SAFETY: the structure is plain data, and the handler is of the `SA_SIGINFO` kind.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = handler;
        if handler != libc::SIG_DFL {
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
            // With glibc's cancellation signals too, which `sigfillset` would leave out.
            (&raw mut action.sa_mask).cast::<u64>().write(u64::MAX);
        }
        libc::sigaction(SIGNAL, &action, null_mut());
    }
}

/// Ends sampling in the whole process. Restoring the default also discards pending signals.
pub fn release(process: &mut Process) {
    process.threads.stop();
    if let Owner::Runtime { .. } = owner() {
        install(libc::SIG_DFL);
    }
}

/// Runs an action during which this thread takes no sample and runs no handler.
pub fn without_signals<T>(action: impl FnOnce() -> T) -> T {
    let (blocked, mut before) = (u64::MAX, 0u64);
    // SAFETY: both sets are eight valid bytes.
    unsafe {
        _ = syscall!(SYS_rt_sigprocmask, libc::SIG_BLOCK, &raw const blocked, &raw mut before, 8);
        let result = action();
        _ = syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const before, 0, 8);
        result
    }
}

/// A jump to `handle`, then the signature, then the distance to this copy's `SHARED`.
// SAFETY: the jump leaves the arguments and the stack as the kernel set them.
#[unsafe(naked)]
extern "C" fn entry() {
    naked_asm!(
        "2: jmp {handle}",
        ".org 2b + {offset}",
        ".quad {signature}",
        ".quad {shared} - .",
        handle = sym handle,
        offset = const SIGNATURE_OFFSET,
        signature = const SIGNATURE,
        shared = sym SHARED,
    )
}

extern "C" fn handle(_: c_int, _: *mut libc::siginfo_t, context: &libc::ucontext_t) {
    process::with(|process| sample::on_own_stack(process, sample::take, context));
}
