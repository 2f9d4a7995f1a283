//! One timer for each sampled thread, running on that thread's processor time.
//!
//! The kernel raises such a timer's signal when the thread returns to user mode, so a sample never
//! interrupts a system call. Each timer fires once and is armed again by the sample, so a host that
//! takes the signal over stops the sampling.

use crate::signal::SIGNAL;
use crate::system::{self, syscall};
use core::mem::zeroed;
use core::ptr::dangling;

const MOST_THREADS: usize = 1024;
/// The kernel checks these timers at each scheduler tick, so the rate is at most `CONFIG_HZ`.
pub const SHORTEST_INTERVAL_NANOSECONDS: u64 = 500_000;
/// The host's own `SA_ONSTACK` handlers may end up on this stack too.
const SIGNAL_STACK_SIZE: usize = 256 << 10;
/// How many entries a new thread checks for an ended thread whose place it can take.
const REUSE_TRIES: usize = 8;

/// All zeros is the stopped state.
#[repr(C)]
pub struct Threads {
    is_sampling: bool,
    /// Has a value in each thread that has been seen.
    key: libc::pthread_key_t,
    count: usize,
    reuse_cursor: usize,
    entries: [Thread; MOST_THREADS],
}

#[repr(C)]
pub struct Thread {
    /// Zero if the entry has no timer.
    id: usize,
    timer: i32,
    signal_stack: usize,
    /// The thread's processor time when its timer was last armed.
    pub armed_at: u64,
    /// The processor time that its samples have taken.
    pub spent: u64,
}

impl Threads {
    pub fn start(&mut self) {
        // SAFETY: the key is writable. It has no destructor, whose code could be unloaded.
        self.is_sampling = unsafe { libc::pthread_key_create(&mut self.key, None) } == 0;
    }

    pub fn key(&self) -> Option<libc::pthread_key_t> {
        self.is_sampling.then_some(self.key)
    }

    pub fn watch_current(&mut self) {
        // SAFETY: the key is valid while sampling lasts, and its value is never dereferenced.
        let is_new = self.is_sampling
            && unsafe {
                libc::pthread_getspecific(self.key).is_null()
                    && libc::pthread_setspecific(self.key, dangling()) == 0
            };
        if is_new && let Some(thread) = self.vacancy() {
            thread.occupy();
        }
    }

    pub fn current(&mut self) -> Option<&mut Thread> {
        let id = system::thread_id();
        self.used().iter_mut().find(|thread| thread.id == id)
    }

    /// Timers do not survive a `fork`, and of the threads only this one does.
    pub fn restart_in_child(&mut self) {
        if !self.is_sampling || self.current().is_some() {
            return;
        }
        let own_stack = current_signal_stack();
        for thread in self.used() {
            thread.id = 0;
        }
        let own = self.used().iter().position(|thread| Some(thread.signal_stack) == own_stack);
        let thread = match own {
            Some(index) => self.used().get_mut(index),
            None => self.vacancy(),
        };
        thread.map(Thread::occupy);
    }

    /// Deletes every timer. The signal stacks of other threads stay, as only they can remove them.
    pub fn stop(&mut self) {
        if !core::mem::take(&mut self.is_sampling) {
            return;
        }
        let own_stack = current_signal_stack();
        for thread in self.used() {
            thread.vacate();
            if own_stack == Some(thread.signal_stack) && set_signal_stack(None) {
                // SAFETY: the kernel has let go of the stack, which it refuses while it is in use.
                unsafe { system::unmap(thread.signal_stack, SIGNAL_STACK_SIZE) }
            }
        }
        self.count = 0;
        // SAFETY: `start` created the key.
        unsafe { libc::pthread_key_delete(self.key) };
    }

    fn used(&mut self) -> &mut [Thread] {
        self.entries.get_mut(..self.count).unwrap_or_default()
    }

    fn vacancy(&mut self) -> Option<&mut Thread> {
        for _ in 0..REUSE_TRIES.min(self.count) {
            self.reuse_cursor = (self.reuse_cursor + 1).checked_rem(self.count)?;
            if self.entries.get(self.reuse_cursor)?.has_ended() {
                return self.entries.get_mut(self.reuse_cursor);
            }
        }
        let thread = self.entries.get_mut(self.count)?;
        self.count += 1;
        Some(thread)
    }
}

impl Thread {
    pub fn arm(&mut self, nanoseconds: u64) {
        self.armed_at = system::thread_nanoseconds();
        // SAFETY: the structure is plain integers, and only read.
        unsafe {
            let mut setting: libc::itimerspec = zeroed();
            setting.it_value.tv_sec = (nanoseconds / 1_000_000_000) as i64;
            setting.it_value.tv_nsec = (nanoseconds % 1_000_000_000) as i64;
            _ = syscall!(SYS_timer_settime, self.timer, 0, &raw const setting, 0);
        }
    }

    /// Makes the entry the calling thread's.
    fn occupy(&mut self) {
        self.vacate();
        // A sample must not use the host's stack, which may be tiny or nearly full.
        if current_signal_stack().is_none() {
            if self.signal_stack == 0 {
                self.signal_stack = system::allocate(SIGNAL_STACK_SIZE).unwrap_or(0);
            }
            if self.signal_stack == 0 || !set_signal_stack(Some(self.signal_stack)) {
                return;
            }
        }
        let id = system::thread_id();
        // SAFETY: the event is plain integers, and `self.timer` is writable.
        let created = unsafe {
            let mut event: libc::sigevent = zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = SIGNAL;
            event.sigev_notify_thread_id = id as i32;
            let clock = libc::CLOCK_THREAD_CPUTIME_ID;
            syscall!(SYS_timer_create, clock, &raw const event, &raw mut self.timer)
        };
        if created.is_ok() {
            (self.id, self.spent) = (id, 0);
            self.arm(SHORTEST_INTERVAL_NANOSECONDS);
        }
    }

    fn vacate(&mut self) {
        if core::mem::take(&mut self.id) != 0 {
            // SAFETY: takes no pointer.
            _ = unsafe { syscall!(SYS_timer_delete, self.timer) };
        }
    }

    fn has_ended(&self) -> bool {
        // SAFETY: signal zero only tests whether the thread exists.
        let probe = || unsafe { syscall!(SYS_tgkill, syscall!(SYS_getpid)?, self.id, 0) };
        self.id == 0 || probe() == Err(libc::ESRCH)
    }
}

fn current_signal_stack() -> Option<usize> {
    // SAFETY: the structure is plain data, and writable.
    unsafe {
        let mut stack: libc::stack_t = zeroed();
        syscall!(SYS_sigaltstack, 0, &raw mut stack).ok()?;
        (stack.ss_flags & libc::SS_DISABLE == 0).then_some(stack.ss_sp as usize)
    }
}

fn set_signal_stack(start: Option<usize>) -> bool {
    let stack = libc::stack_t {
        ss_sp: start.unwrap_or(0) as *mut _,
        ss_flags: start.map_or(libc::SS_DISABLE, |_| 0),
        ss_size: SIGNAL_STACK_SIZE,
    };
    // SAFETY: the memory stays mapped for as long as the thread has it as its signal stack.
    unsafe { syscall!(SYS_sigaltstack, &raw const stack, 0) }.is_ok()
}
