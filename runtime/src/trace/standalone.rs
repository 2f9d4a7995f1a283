//! The functions that traced code calls, and the file that a run leaves beside the library.

use super::Tracer;
use super::layout::{MOST_UNITS, NO_CALLER, Trace};
use crate::system::{self, READ_WRITE, Text, syscall};
use core::arch::asm;
use core::ffi::CStr;
use core::fmt::Write;

/// Not zero while a traced loop runs. Traced code tests it before each call but those that enter.
#[unsafe(no_mangle)]
static mut __parcc_is_tracing: u8 = 0;

/// The calls that lead to the function that is about to start.
#[unsafe(no_mangle)]
static mut __parcc_chain: u64 = NO_CALLER as u64;

static mut TRACER: Option<Tracer> = None;
/// The traced thread, or zero while the tracer is at work, so that a signal handler passes it by.
static mut OWNER: usize = 0;

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    let tracer = create_file().and_then(Tracer::new);
    // SAFETY: libraries start before any traced code runs.
    unsafe {
        if tracer.is_none() {
            let text = "parcc: warning: this run is not traced: cannot write to the state folder\n";
            _ = syscall!(SYS_write, libc::STDERR_FILENO, text.as_ptr(), text.len());
        }
        (TRACER, OWNER) = (tracer, this_thread());
    }
}

fn create_file() -> Option<&'static mut Trace> {
    // SAFETY: each structure is plain and writable, and each path ends in a zero. The mapping is as
    // large as a trace, of which zeros are a valid one.
    unsafe {
        let (mut library, mut time) = core::mem::zeroed::<(libc::Dl_info, libc::timespec)>();
        system::keeping_errno(|| _ = libc::dladdr(start as *const _, &mut library));
        let library = CStr::from_ptr(library.dli_fname.as_ref()?).to_bytes();
        let mut path = Text::new();
        path.push(&library[..library.iter().rposition(|&byte| byte == b'/')?]).ok()?;
        syscall!(SYS_clock_gettime, libc::CLOCK_REALTIME, &raw mut time).ok()?;
        write!(path, "/{}-{}-{}.trace", time.tv_sec, time.tv_nsec, system::thread_id()).ok()?;
        let file =
            syscall!(SYS_open, path.as_ptr(), libc::O_RDWR | libc::O_CREAT | libc::O_EXCL, 0o666)
                .ok()?;
        // Reserved room, as a write to a mapping on a full disk would kill the program.
        let reserved = syscall!(SYS_fallocate, file, 0, 0, size_of::<Trace>());
        let mapped = reserved.and_then(|_| {
            syscall!(SYS_mmap, 0, size_of::<Trace>(), READ_WRITE, libc::MAP_SHARED, file, 0)
        });
        _ = syscall!(SYS_close, file);
        mapped.ok().map(|start| &mut *(start as *mut Trace))
    }
}

#[inline(always)]
fn this_thread() -> usize {
    let block;
    // SAFETY: the first word of a thread's control block is its own address.
    unsafe {
        asm!("mov {}, fs:0", out(reg) block, options(nostack, readonly, pure, preserves_flags))
    };
    block
}

/// Returns whether the caller is the traced thread.
#[inline(always)]
fn with_tracer(action: impl FnOnce(&mut Tracer)) -> bool {
    let (thread, owner) = (this_thread(), &raw mut OWNER);
    // SAFETY: only the owner gets past the test, and only once at a time.
    unsafe {
        let Some(tracer) =
            (owner.read_volatile() == thread).then(|| (*&raw mut TRACER).as_mut()).flatten()
        else {
            return false;
        };
        owner.write_volatile(0);
        action(tracer);
        owner.write_volatile(thread);
    }
    true
}

/// As [`with_tracer`], for what may start or end all tracing.
#[inline(always)]
fn with_loops(action: impl FnOnce(&mut Tracer)) -> bool {
    with_tracer(|tracer| {
        action(tracer);
        // SAFETY: only the traced thread writes it, and others pass the tracer by in any case.
        unsafe { __parcc_is_tracing = tracer.is_active().into() };
        if !tracer.is_active() {
            set_chain(NO_CALLER);
        }
    })
}

/// The file alone, for what any thread may write there.
fn trace() -> Option<*mut Trace> {
    // SAFETY: the field is set before any traced code runs.
    unsafe { (*&raw mut TRACER).as_mut().map(|tracer| &raw mut *tracer.trace) }
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_unit_loaded(unit: u64) {
    // SAFETY: the trace stays mapped.
    trace().iter().for_each(|&trace| unsafe { (*trace).units[unit as usize % MOST_UNITS] = 1 });
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_enter(frame: usize, number: u64) {
    or_miss(number, |tracer| tracer.enter(number as u32, frame));
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_task(frame: usize, number: u64, task: usize, count: usize) {
    or_miss(number, |tracer| tracer.task(number as u32, frame, task, count));
}

#[inline(always)]
fn or_miss(number: u64, action: impl FnOnce(&mut Tracer)) {
    if !with_loops(action) {
        // SAFETY: the trace stays mapped, and only zero or not matters of this count.
        trace().iter().for_each(|&trace| unsafe {
            (*trace).loops[super::index_of(number as u32)].missed = 1
        });
    }
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_iterate(frame: usize, number: u64) {
    with_loops(|tracer| tracer.iterate(number as u32, frame));
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_leave(frame: usize, number: u64) {
    with_loops(|tracer| tracer.leave(number as u32, frame));
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_enter_block(frame: usize, number: u64) {
    with_loops(|tracer| tracer.enter_block(number as u32, frame));
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_read(address: usize, bytes: usize, caller: u64, site: u64) {
    at_site(caller, site, |tracer, site| tracer.read(address, bytes, site));
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_write(address: usize, bytes: usize, caller: u64, site: u64) {
    at_site(caller, site, |tracer, site| tracer.write(address, bytes, site));
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_file(file: *mut libc::FILE, flags: u64, caller: u64, site: u64) {
    if !file.is_null() {
        let mut descriptor = -1;
        // SAFETY: the program is about to use the stream itself.
        system::keeping_errno(|| descriptor = unsafe { libc::fileno(file) });
        at_site(caller, site, |tracer, site| {
            tracer.transfer(Some(file as usize), descriptor, flags as u32, site)
        });
    }
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_descriptor(descriptor: u64, flags: u64, caller: u64, site: u64) {
    at_site(caller, site, |tracer, site| {
        tracer.transfer(None, descriptor as i32, flags as u32, site)
    });
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_stream(stream: usize, flags: u64, caller: u64, site: u64) {
    at_site(caller, site, |tracer, site| tracer.transfer(Some(stream), -1, flags as u32, site));
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_allocation(address: usize, bytes: usize) {
    with_tracer(|tracer| tracer.forget(address, if address == 0 { 0 } else { bytes }));
}

#[unsafe(no_mangle)]
extern "C" fn __parcc_call(caller: u64, site: u64) {
    at_site(caller, site, |_, site| set_chain(site));
}

/// A library may call back more than once.
#[unsafe(no_mangle)]
extern "C" fn __parcc_return(caller: u64) {
    with_tracer(|_| set_chain(caller as u32));
}

#[inline(always)]
fn at_site(caller: u64, site: u64, action: impl FnOnce(&mut Tracer, u32)) {
    with_tracer(|tracer| {
        let site = tracer.site(caller as u32, site as u32);
        action(tracer, site);
    });
}

fn set_chain(number: u32) {
    // SAFETY: only the traced thread writes it, and what others read of it is not used.
    unsafe { __parcc_chain = number.into() };
}
