//! System calls made directly, so that they reach no function of the host's and leave `errno` alone.

use core::arch::asm;
use core::fmt;

/// An `errno` value.
pub type Error = i32;

/// Makes a system call with up to six arguments, each cast to a machine word.
macro_rules! syscall {
    ($name:ident $(, $argument:expr)*) => {
        $crate::system::call(libc::$name, &[$($argument as usize),*])
    };
}
pub(crate) use syscall;

/// # Safety
/// The arguments must be valid for the system call.
pub unsafe fn call(number: i64, arguments: &[usize]) -> Result<usize, Error> {
    let argument = |index| arguments.get(index).copied().unwrap_or(0);
    let result: i64;
    // SAFETY: this is the x86-64 Linux convention; the caller vouches for the arguments.
    unsafe {
        asm!("syscall", inlateout("rax") number => result, in("rdi") argument(0),
            in("rsi") argument(1), in("rdx") argument(2), in("r10") argument(3),
            in("r8") argument(4), in("r9") argument(5), lateout("rcx") _, lateout("r11") _,
            options(nostack));
    }
    if (-4095..0).contains(&result) { Err(-result as Error) } else { Ok(result as usize) }
}

pub const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// Maps fresh, zeroed memory.
pub fn allocate(size: usize) -> Result<usize, Error> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a mapping at an address of the kernel's choice replaces nothing.
    unsafe { syscall!(SYS_mmap, 0, size, READ_WRITE, flags, -1i32, 0) }
}

/// # Safety
/// Nothing may use the range afterwards.
pub unsafe fn unmap(start: usize, size: usize) {
    // SAFETY: the caller gives the range up.
    _ = unsafe { syscall!(SYS_munmap, start, size) };
}

/// Whether the eight bytes at an address can be read.
pub fn is_readable(address: usize) -> bool {
    // SAFETY: the kernel reads the set before it rejects the operation, and changes nothing.
    let outcome = unsafe { syscall!(SYS_rt_sigprocmask, -1i32, address, 0, 8) };
    outcome == Err(libc::EINVAL)
}

/// The processor time that this thread has used.
pub fn thread_nanoseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    _ = unsafe { syscall!(SYS_clock_gettime, libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub fn thread_id() -> usize {
    // SAFETY: takes no arguments.
    unsafe { syscall!(SYS_gettid) }.unwrap_or(0)
}

pub fn yield_processor() {
    // SAFETY: takes no arguments.
    _ = unsafe { syscall!(SYS_sched_yield) };
}

/// Runs code that calls libc, and puts `errno` back.
pub fn keeping_errno(action: impl FnOnce()) {
    // SAFETY: libc returns this thread's `errno`, which lives as long as the thread.
    unsafe {
        let saved = *libc::__errno_location();
        action();
        *libc::__errno_location() = saved;
    }
}

/// A zero-terminated string of bounded length. What does not fit is cut off.
#[derive(Clone)]
pub struct Text {
    bytes: [u8; 1024],
    length: usize,
}

impl Text {
    pub const fn new() -> Self {
        Text { bytes: [0; _], length: 0 }
    }

    pub fn push(&mut self, more: &[u8]) -> fmt::Result {
        for &byte in more {
            if self.length + 1 >= self.bytes.len() {
                return Err(fmt::Error);
            }
            self.bytes[self.length] = byte;
            self.length += 1;
        }
        Ok(())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub fn as_ptr(&self) -> *const u8 {
        self.bytes.as_ptr()
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes())
    }
}
