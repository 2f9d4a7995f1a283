//! The names and binary formats that the instrumenter, the link step and the runtime agree on.
//!
//! A profile file is a [`Header`], [`NODE_CAPACITY`] [`Node`]s, [`REUSE_CAPACITY`] [`Reuse`]s, and
//! from [`COUNTERS_OFFSET`] on an image of the module's counter section.

use bytemuck::{Pod, Zeroable};

pub const PAGE_SIZE: usize = 4096;

/// Holds each unit's 16-byte id, followed by its 8-byte counters.
pub const COUNTER_SECTION: &str = "parcc_counters";
/// Holds the module's [`Home`].
pub const HOME_SECTION: &str = "parcc_home";

/// Called on entry to a function that may be a thread's first.
pub const THREAD_HOOK: &str = "__parcc_thread_may_start";
/// Called with the first two arguments of `sigaction` and its kin, before the call.
pub const HANDLER_HOOK: &str = "__parcc_handler_will_change";
/// Called with the signal set of `sigwait` and its kin, before the call.
pub const WAIT_HOOK: &str = "__parcc_signals_will_be_awaited";
/// Called with the first argument of `sigaltstack`, before the call.
pub const STACK_HOOK: &str = "__parcc_signal_stack_will_change";
/// Called before a call that installs a seccomp filter.
pub const FILTER_HOOK: &str = "__parcc_system_calls_will_be_filtered";

/// The subcommand that a program hands a traced run to.
pub const TRACE_COMMAND: &core::ffi::CStr = c"run-traced";

/// The folder of profile files, inside the state folder.
pub const PROFILE_FOLDER: &str = "profiles";
pub const PROFILE_MAGIC: [u8; 8] = *b"parccPRF";
pub const PROFILE_VERSION: u32 = 1;

pub const REUSES_OFFSET: usize = 1 << 20;
pub const COUNTERS_OFFSET: usize = REUSES_OFFSET + REUSE_CAPACITY * size_of::<Reuse>();
pub const NODE_CAPACITY: usize = (REUSES_OFFSET - size_of::<Header>()) / size_of::<Node>();
pub const REUSE_CAPACITY: usize = 256;
pub const MOST_CHANGES: usize = 61;

/// Flags of a watched access.
pub const IS_WRITE: u32 = 1;
/// The array is a local of the accessing function, and is declared outside its loops.
pub const IS_OF_LOCAL: u32 = 2;

/// What the link step writes into a finished module. While it is zero, the runtime does nothing.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Home {
    pub link: u64,
    /// The counter section's address, less this structure's own.
    pub counters_distance: i64,
    pub counters_size: u64,
    /// The state folder's path, ending in a zero byte.
    pub state: [u8; 4096],
    /// The path of the parcc that linked it, ending in a zero byte. Empty in a library.
    pub parcc: [u8; 4096],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    pub magic: [u8; 8],
    pub version: u32,
    /// How many nodes are in use. The first is the root, which stands for no call.
    pub node_count: u32,
    pub link: u64,
    pub runs: u64,
}

/// One place in the tree of sampled call chains.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Node {
    /// The link whose code `address` lies in.
    pub link: u64,
    /// The time of the samples whose chain ends here.
    pub nanoseconds: u64,
    /// As in the linked file, and inside the sampled or calling instruction.
    pub address: u32,
    /// Always smaller than this node's own index.
    pub parent: u32,
    /// Zero for none.
    pub first_child: u32,
    /// Zero for none.
    pub next_sibling: u32,
}

/// Two accesses to one address, of which at least one writes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reuse {
    /// The earlier access and the later one.
    pub nodes: [u32; 2],
    pub flags: [u32; 2],
    /// Zero in an unused entry.
    pub change_count: u64,
    /// The counters that changed between the two.
    pub changes: [Change; MOST_CHANGES],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Change {
    /// Its place in the counter section.
    pub word: u32,
    pub amount: u32,
}

macro_rules! plain_data {
    ($($name:ident),*) => {$(
        // SAFETY: the structure is `repr(C)`, holds only integers and has no padding.
        unsafe impl Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl Pod for $name {}
    )*};
}
pub(crate) use plain_data;
plain_data!(Home, Header, Node, Reuse, Change);
