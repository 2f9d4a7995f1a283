//! What instrumented code calls where the host starts a thread, deals with signals or confines itself.

use crate::process;
use crate::signal::{self, SIGNAL};
use crate::system;
use core::ffi::c_int;
use core::sync::atomic::{AtomicU32, Ordering};

const NO_KEY: u32 = u32::MAX;
/// A copy of `Threads::key`, so that a thread already seen needs no lock.
static KEY: AtomicU32 = AtomicU32::new(NO_KEY);

pub(crate) fn set_thread_key(key: Option<libc::pthread_key_t>) {
    KEY.store(key.unwrap_or(NO_KEY), Ordering::Relaxed);
}

pub extern "C" fn thread_may_start() {
    let key = KEY.load(Ordering::Relaxed);
    // SAFETY: glibc returns null for a key that has been deleted.
    if key != NO_KEY && unsafe { libc::pthread_getspecific(key) }.is_null() {
        change(|process| {
            process.threads.watch_current();
            set_thread_key(process.threads.key());
        });
    }
}

/// Gives the signal up before the host installs a handler for it.
pub extern "C" fn handler_will_change(number: c_int, action: usize) {
    if number == SIGNAL && action != 0 {
        change(signal::release);
    }
}

/// Gives the signal up before the host waits for it.
///
/// # Safety
/// `set` is null or a `sigset_t`.
pub unsafe extern "C" fn signals_will_be_awaited(set: *const u64) {
    // SAFETY: the first word of a set holds the standard signals.
    if unsafe { set.as_ref() }.is_some_and(|signals| signals >> (SIGNAL - 1) & 1 != 0) {
        change(signal::release);
    }
}

/// Gives the signal up before the host installs a signal stack that a sample could overflow.
///
/// # Safety
/// `stack` is null or a `stack_t`.
pub unsafe extern "C" fn signal_stack_will_change(stack: *const libc::stack_t) {
    let is_small = |stack: &libc::stack_t| {
        stack.ss_flags & libc::SS_DISABLE == 0 && stack.ss_size < libc::SIGSTKSZ
    };
    // SAFETY: the caller vouches for the pointer.
    if unsafe { stack.as_ref() }.is_some_and(is_small) {
        change(signal::release);
    }
}

/// Makes the runtime's last system calls, as the host's filter may kill it for any later one.
pub extern "C" fn system_calls_will_be_filtered() {
    change(|process| {
        signal::release(process);
        process::confine();
    });
}

/// Changes the shared state from ordinary code, unseen by the host.
pub(crate) fn change(action: impl FnOnce(&mut process::Process)) {
    if !process::is_confined() {
        system::keeping_errno(|| _ = signal::without_signals(|| process::with(action)));
    }
}
