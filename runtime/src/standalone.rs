//! What ties the runtime to the module it is linked into. Left out of the driver's copy.

use crate::layout::{Home, PAGE_SIZE};
use crate::{handover, hooks, module, watch};
use core::arch::global_asm;
use core::ffi::{c_char, c_int};

// Written in assembly because Rust can neither hide a symbol nor align an empty section.
global_asm!(
    // The last part of the counter section, which so starts and ends on a page boundary.
    ".section parcc_counters, \"awR\", @progbits",
    ".balign {page_size}",
    ".quad 0",
    ".balign {page_size}",

    ".section parcc_home, \"aR\", @progbits",
    ".balign 8",
    ".globl __parcc_home",
    ".hidden __parcc_home",
    "__parcc_home: .zero {home_size}",
    ".bss",
    ".balign 16",
    ".globl __parcc_window",
    ".hidden __parcc_window",
    "__parcc_window: .zero 16",
    // Before the host's constructors, and after its destructors.
    ".section .init_array.00001, \"aw\", @init_array",
    ".balign 8",
    ".quad {start}",
    ".section .fini_array.00001, \"aw\", @fini_array",
    ".balign 8",
    ".quad {stop}",
    ".text",
    ".macro hook name, target",
    ".globl \\name",
    ".hidden \\name",
    ".type \\name, @function",
    "\\name: jmp \\target",
    ".endm",
    "hook __parcc_thread_may_start, {thread}",
    "hook __parcc_handler_will_change, {handler}",
    "hook __parcc_signals_will_be_awaited, {wait}",
    "hook __parcc_signal_stack_will_change, {stack}",
    "hook __parcc_system_calls_will_be_filtered, {filter}",
    "hook __parcc_access_in_window, 2f",
    "2: mov %rsp, %rdx",
    "mov %rbp, %rcx",
    "lea __parcc_window(%rip), %r8",
    "jmp {hit}",
    hit = sym watch::hit,
    page_size = const PAGE_SIZE,
    home_size = const size_of::<Home>(),
    start = sym start,
    stop = sym module::stop,
    thread = sym hooks::thread_may_start,
    handler = sym hooks::handler_will_change,
    wait = sym hooks::signals_will_be_awaited,
    stack = sym hooks::signal_stack_will_change,
    filter = sym hooks::system_calls_will_be_filtered,
    options(att_syntax),
);

unsafe extern "C" {
    static __parcc_home: Home;
    static __parcc_window: watch::Window;
}

extern "C" fn start(
    count: c_int,
    arguments: *const *const c_char,
    environment: *const *const c_char,
) {
    // SAFETY: glibc gives constructors the arguments and environment of the process.
    unsafe { handover::if_tracing(&__parcc_home, count as usize, arguments, environment) };
    // SAFETY: the link step fills the home in only if the counters are whole pages.
    unsafe { module::start(&__parcc_home, &__parcc_window) }
}
