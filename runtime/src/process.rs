//! The state that all copies of the runtime in one process share, under one lock.

use crate::call_tree::CallTree;
use crate::sample::Scratch;
use crate::system;
use crate::threads::Threads;
use crate::watch::Watch;
use core::ops::Range;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

const MOST_MODULES: usize = 256;
/// The lock's holder may be the very code that a signal has interrupted, so waiting is bounded.
const MOST_TRIES: u32 = 2000;

/// All zeros is the empty state.
#[repr(C)]
pub struct Process {
    pub module_count: usize,
    pub modules: [Module; MOST_MODULES],
    pub threads: Threads,
    pub scratch: Scratch,
}

/// A loaded executable or library that holds a copy of the runtime.
#[repr(C)]
pub struct Module {
    pub addresses: Range<usize>,
    /// What loading added to the addresses in the file.
    pub bias: usize,
    pub link: u64,
    /// Equal for modules that report to the same state folder.
    pub project: u64,
    /// This copy's signal handler, which can stand in when another copy is unloaded.
    pub handler: usize,
    pub tree: Option<CallTree>,
    pub watch: Watch,
}

#[repr(C)]
pub struct Shared {
    is_locked: AtomicBool,
    /// Whether the host filters system calls, so that the runtime must make none.
    is_confined: AtomicBool,
    process: Process,
}

/// This copy's way to the shared state; null while it takes no part in sampling.
pub static SHARED: AtomicPtr<Shared> = AtomicPtr::new(null_mut());
/// How many threads may be using what they read from `SHARED`.
static USERS: AtomicU32 = AtomicU32::new(0);

impl Process {
    pub fn modules(&mut self) -> &mut [Module] {
        self.modules.get_mut(..self.module_count).unwrap_or_default()
    }

    pub fn add_module(&mut self, module: Module) {
        if let Some(place) = self.modules.get_mut(self.module_count) {
            *place = module;
            self.module_count += 1;
        }
    }

    pub fn remove_module(&mut self, handler: usize) {
        let modules = self.modules();
        if let Some(index) = modules.iter().position(|module| module.handler == handler) {
            modules[index].tree = None;
            modules[index].watch.stop();
            modules.swap(index, modules.len() - 1);
            self.module_count -= 1;
        }
    }
}

/// Joins another copy's shared state, or starts one.
pub fn attach(existing: Option<*mut Shared>) {
    let fresh = || system::allocate(size_of::<Shared>()).ok().map(|start| start as *mut Shared);
    SHARED.store(existing.or_else(fresh).unwrap_or_default(), SeqCst);
}

/// Waits until no thread uses the shared state through this copy, and frees it after the last copy.
pub fn detach(is_last: bool) {
    let shared = SHARED.swap(null_mut(), SeqCst);
    if retry(|| USERS.load(SeqCst) == 0) && is_last && !shared.is_null() {
        // SAFETY: no other copy is attached, and no thread is inside `with`.
        unsafe { system::unmap(shared as usize, size_of::<Shared>()) }
    }
}

/// Runs an action under the lock. Returns nothing if this copy is not attached or the lock is stuck.
pub fn with<T>(action: impl FnOnce(&mut Process) -> T) -> Option<T> {
    // SAFETY: the state is mapped, and the lock makes the access exclusive.
    let locked = while_mapped(|shared| unsafe {
        retry(|| !(*shared).is_locked.swap(true, Acquire)).then(|| {
            let result = action(&mut (*shared).process);
            (*shared).is_locked.store(false, Release);
            result
        })
    });
    locked.flatten()
}

pub fn confine() {
    // SAFETY: the state is mapped.
    while_mapped(|shared| unsafe { (*shared).is_confined.store(true, SeqCst) });
}

pub fn is_confined() -> bool {
    // SAFETY: the state is mapped.
    while_mapped(|shared| unsafe { (*shared).is_confined.load(SeqCst) }) == Some(true)
}

/// Runs an action on the shared state, if this copy is attached, and keeps `detach` waiting.
fn while_mapped<T>(action: impl FnOnce(*mut Shared) -> T) -> Option<T> {
    USERS.fetch_add(1, SeqCst);
    let shared = SHARED.load(SeqCst);
    let result = (!shared.is_null()).then(|| action(shared));
    USERS.fetch_sub(1, SeqCst);
    result
}

/// Forgets the threads that were inside `with` at a `fork`, and do not exist in the child.
pub fn unlock_in_child() {
    USERS.store(0, SeqCst);
    // SAFETY: the child has one thread, so nothing unmaps the state meanwhile.
    if let Some(shared) = unsafe { SHARED.load(SeqCst).as_ref() } {
        shared.is_locked.store(false, Release);
    }
}

fn retry(mut attempt: impl FnMut() -> bool) -> bool {
    (0..MOST_TRIES).any(|_| {
        let has_succeeded = attempt();
        if !has_succeeded {
            system::yield_processor();
        }
        has_succeeded
    })
}
