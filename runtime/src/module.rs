//! What one copy of the runtime does when its module is loaded, forked and unloaded.

use crate::call_tree::CallTree;
use crate::layout::Home;
use crate::process::{self, Module};
use crate::signal::{self, Owner};
use crate::system::{self, Error, Text, syscall};
use crate::unwind::LoadedObject;
use crate::watch::{Watch, Window};
use crate::{hooks, slot};
use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::fmt::Write;
use core::ops::Range;

unsafe extern "C" {
    pub(crate) fn secure_getenv(name: *const c_char) -> *const c_char;
    fn strerrordesc_np(error: c_int) -> *const c_char;
    /// `pthread_atfork`, with the handle by which `__cxa_finalize` removes the handlers again.
    fn __register_atfork(
        prepare: Option<extern "C" fn()>,
        parent: Option<extern "C" fn()>,
        child: Option<extern "C" fn()>,
        handle: *const c_void,
    ) -> c_int;
    fn __cxa_finalize(handle: *const c_void);
}

/// Where this module's measurements go.
struct Destination {
    state: Text,
    link: u64,
    counters: Range<usize>,
}

struct WrittenOnce(UnsafeCell<Destination>);
// SAFETY: only `start` writes it, before any other code of the module runs.
unsafe impl Sync for WrittenOnce {}

static DESTINATION: WrittenOnce =
    WrittenOnce(UnsafeCell::new(Destination { state: Text::new(), link: 0, counters: 0..0 }));

/// Starts counting and sampling.
///
/// # Safety
/// Called once, as the module's first constructor. `home` is the module's own, and the counters
/// that it names are whole pages.
pub unsafe fn start(home: &Home, window: &'static Window) {
    if home.link == 0 {
        return;
    }
    // SAFETY: nothing reads the destination yet.
    let destination = unsafe { &mut *DESTINATION.0.get() };
    let counters = (&raw const *home as usize).wrapping_add_signed(home.counters_distance as isize);
    destination.counters = counters..counters + home.counters_size as usize;
    destination.link = home.link;
    system::keeping_errno(|| {
        let claimed = destination.set_state(home).and_then(|()| destination.claim());
        let tree = claimed.inspect_err(|&error| destination.warn_once(error)).ok();
        // SAFETY: `stop` removes the handler before its code is unloaded.
        unsafe { __register_atfork(None, None, Some(continue_in_child), fork_handle()) };
        join_sampler(destination, tree, window);
    });
}

/// Leaves the sampler to the remaining modules. Counting goes on while the counters are mapped.
pub extern "C" fn stop() {
    // SAFETY: nothing but the fork handler was registered under this handle.
    system::keeping_errno(|| unsafe { __cxa_finalize(fork_handle()) });
    hooks::set_thread_key(None);
    if process::is_confined() {
        return;
    }
    let mut is_last = false;
    hooks::change(|process| {
        process.remove_module(signal::own_handler());
        let heir = process.modules().first().map(|module| module.handler);
        is_last = heir.is_none();
        match (heir, signal::owner()) {
            (None, _) => signal::release(process),
            (Some(heir), Owner::Runtime { handler, .. }) if handler == signal::own_handler() => {
                signal::install(heir);
            }
            _ => {}
        }
    });
    process::detach(is_last);
}

fn join_sampler(destination: &Destination, mut tree: Option<CallTree>, window: &'static Window) {
    let project = destination.project();
    let existing = match (signal::owner(), &mut tree) {
        (Owner::Runtime { shared, .. }, _) if !shared.is_null() => Some(shared),
        (Owner::Host, Some(tree)) => return tree.count_run(),
        (Owner::Host, None) => return,
        _ => None,
    };
    let handler = signal::own_handler();
    let Some(LoadedObject { addresses, bias, .. }) = LoadedObject::containing(handler) else {
        return;
    };
    process::attach(existing);
    hooks::change(|process| {
        let is_first = process.modules().iter().all(|module| module.project != project);
        if let Some(tree) = tree.as_mut().filter(|_| is_first) {
            tree.count_run();
        }
        let (link, watch) = (destination.link, Watch::new(window, destination.counters.clone()));
        process.add_module(Module { addresses, bias, link, project, handler, tree, watch });
        if existing.is_none() {
            signal::install(handler);
            process.threads.start();
        }
        process.threads.watch_current();
        hooks::set_thread_key(process.threads.key());
    });
}

/// Gives the child a file of its own, as two processes adding to one counter would lose counts.
/// A child that cannot have one goes on counting in its parent's, and takes no samples.
extern "C" fn continue_in_child() {
    if process::is_confined() {
        return;
    }
    // SAFETY: `start` has finished writing it.
    let tree = unsafe { &*DESTINATION.0.get() }.claim().ok();
    process::unlock_in_child();
    hooks::change(|process| {
        let mut modules = process.modules().iter_mut();
        if let Some(own) = modules.find(|module| module.handler == signal::own_handler()) {
            own.tree = tree;
            own.watch.forget();
        }
        process.threads.restart_in_child();
    });
}

fn fork_handle() -> *const c_void {
    DESTINATION.0.get().cast()
}

impl Destination {
    fn set_state(&mut self, home: &Home) -> Result<(), Error> {
        // SAFETY: the name ends in a zero, and so does the value.
        let chosen = unsafe {
            let value = secure_getenv(c"PARCC_DIR".as_ptr());
            (!value.is_null()).then(|| CStr::from_ptr(value)).filter(|value| !value.is_empty())
        };
        let linked = CStr::from_bytes_until_nul(&home.state).unwrap_or_default();
        let path = chosen.unwrap_or(linked).to_bytes();
        if !path.starts_with(b"/") {
            // A child may claim its file after a `chdir`.
            let mut folder = [0u8; 1024];
            // SAFETY: the buffer is writable, and of the stated length.
            let length = unsafe { syscall!(SYS_getcwd, folder.as_mut_ptr(), folder.len())? };
            _ = self.state.push(folder.get(..length - 1).unwrap_or_default());
            _ = self.state.push(b"/");
        }
        self.state.push(path).or(Err(libc::ENAMETOOLONG))
    }

    fn claim(&self) -> Result<CallTree, Error> {
        // SAFETY: the caller of `start` vouches for the counters.
        unsafe { slot::claim(&self.state, self.link, self.counters.clone()) }
    }

    /// The FNV-1a hash of the state folder's path.
    fn project(&self) -> u64 {
        let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        self.state.bytes().iter().fold(0xcbf2_9ce4_8422_2325, mix)
    }

    /// Warns unless an earlier module of this process has done so.
    fn warn_once(&self, error: Error) {
        if let Owner::Runtime { shared, .. } = signal::owner() {
            process::attach(Some(shared));
        }
        let mut has_warned = false;
        hooks::change(|process| {
            has_warned = process.modules().iter().any(|module| module.tree.is_none());
        });
        if has_warned {
            return;
        }
        let mut text = Text::new();
        _ = text.write_str("parcc: warning: this run is not profiled: cannot write to ");
        _ = text.push(self.state.bytes());
        _ = text.write_str(": ");
        // SAFETY: a description is null or ends in a zero, and `text` is of the stated length.
        unsafe {
            let description = strerrordesc_np(error);
            if !description.is_null() {
                _ = text.push(CStr::from_ptr(description).to_bytes());
            }
            _ = text.write_str("; set PARCC_DIR to a writable folder\n");
            _ = syscall!(SYS_write, libc::STDERR_FILENO, text.as_ptr(), text.bytes().len());
        }
    }
}
