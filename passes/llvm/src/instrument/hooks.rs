//! Tells the runtime where a thread may begin, and where sampling could harm the program.

use super::{accepts_probes, calls_in, start_of};
use crate::ffi::LLVMTypeKind::{LLVMIntegerTypeKind, LLVMPointerTypeKind};
use crate::ffi::{LLVMTypeKind, Module, Value};
use parcc_runtime::layout::{FILTER_HOOK, HANDLER_HOOK, STACK_HOOK, THREAD_HOOK, WAIT_HOOK};
use rustc_hash::FxHashSet;

/// Functions that start a thread, and the position of its routine among their arguments.
const THREAD_STARTERS: [(&str, usize); 3] =
    [("pthread_create", 2), ("thrd_create", 1), ("__kmpc_fork_call", 2)];

/// A hook, with the positions and kinds of the arguments that it is given.
type Hook = (&'static str, &'static [(usize, LLVMTypeKind)]);
const SETS_HANDLER: Hook = (HANDLER_HOOK, &[(0, LLVMIntegerTypeKind), (1, LLVMPointerTypeKind)]);
const AWAITS_FIRST: Hook = (WAIT_HOOK, &[(0, LLVMPointerTypeKind)]);
const SIGNAL_FUNCTIONS: [(&str, Hook); 11] = [
    ("sigaction", SETS_HANDLER),
    ("signal", SETS_HANDLER),
    ("sigset", SETS_HANDLER),
    ("bsd_signal", SETS_HANDLER),
    ("sysv_signal", SETS_HANDLER),
    ("__sysv_signal", SETS_HANDLER),
    ("sigwait", AWAITS_FIRST),
    ("sigwaitinfo", AWAITS_FIRST),
    ("sigtimedwait", AWAITS_FIRST),
    ("signalfd", (WAIT_HOOK, &[(1, LLVMPointerTypeKind)])),
    ("sigaltstack", (STACK_HOOK, &[(0, LLVMPointerTypeKind)])),
];

/// Functions that install a seccomp filter, and the first argument with which they do so:
/// `PR_SET_SECCOMP`, `SYS_seccomp` or any.
const FILTER_INSTALLERS: [(&str, Option<i64>); 3] =
    [("prctl", Some(22)), ("syscall", Some(317)), ("seccomp_load", None)];

pub fn add(module: &Module) {
    let editor = module.editor();
    let functions: Vec<_> = module.defined_functions().filter(|&f| accepts_probes(f)).collect();
    let calls: Vec<_> = functions.iter().flat_map(|f| f.blocks().flat_map(calls_in)).collect();
    let called: FxHashSet<_> = calls.iter().map(|&(_, callee)| callee).collect();
    let mut routines = FxHashSet::default();
    for (call, callee) in calls.into_iter().filter(|(_, callee)| callee.is_declaration()) {
        if let Some(position) = look_up(&THREAD_STARTERS, callee) {
            routines.extend(call.arguments().nth(position));
        }
        let first = || call.arguments().next().and_then(Value::integer);
        if look_up(&FILTER_INSTALLERS, callee).is_some_and(|due| due.is_none() || due == first()) {
            editor.move_before(call);
            editor.call_hook(FILTER_HOOK, &[]);
        }
        if let Some((hook, wanted)) = look_up(&SIGNAL_FUNCTIONS, callee) {
            let pick = |&(position, kind): &(usize, LLVMTypeKind)| {
                call.arguments().nth(position).filter(|argument| argument.ty().kind() == kind)
            };
            if let Some(arguments) = wanted.iter().map(pick).collect::<Option<Vec<_>>>() {
                editor.move_before(call);
                editor.call_hook(hook, &arguments);
            }
        }
    }
    for function in functions {
        let may_start_thread = routines.contains(&function)
            || (!called.contains(&function) && looks_like_thread_routine(function));
        if let Some(entry) = function.blocks().next().filter(|_| may_start_thread) {
            editor.move_before(start_of(entry));
            editor.call_hook(THREAD_HOOK, &[]);
        }
    }
}

fn look_up<T: Copy>(table: &[(&str, T)], function: Value) -> Option<T> {
    table.iter().find(|(name, _)| name.as_bytes() == function.name()).map(|&(_, found)| found)
}

/// Whether a function has the type of a POSIX thread's routine, or is the body of a `std::thread`.
fn looks_like_thread_routine(function: Value) -> bool {
    let name = function.name();
    if name.starts_with(b"_Z") {
        let is_standard =
            name.starts_with(b"_ZNSt6thread11_State_impl") && name.ends_with(b"6_M_runEv");
        // The mangled name ends in the parameters: one `void *`.
        if is_standard || !name.ends_with(b"Pv") {
            return is_standard;
        }
    }
    function.result_type() == Some(LLVMPointerTypeKind)
        && function.parameters().map(|parameter| parameter.ty().kind()).eq([LLVMPointerTypeKind])
}
