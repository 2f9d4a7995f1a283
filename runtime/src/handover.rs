//! Hands a run over to parcc if `PARCC_TRACE` is set, so that it runs a traced build instead.

use crate::layout::{Home, TRACE_COMMAND};
use crate::module::secure_getenv;
use crate::system::{self, Text, syscall};
use core::ffi::{CStr, c_char};
use core::fmt::Write;

/// Returns only if this run is not to be traced, or parcc is gone.
///
/// # Safety
/// `arguments` and `environment` must be what the process started with.
pub unsafe fn if_tracing(
    home: &Home,
    count: usize,
    arguments: *const *const c_char,
    environment: *const *const c_char,
) {
    // SAFETY: strings end in zeros, and the new list has room for all that is copied into it.
    unsafe {
        let mode = secure_getenv(c"PARCC_TRACE".as_ptr());
        if home.parcc[0] == 0 || mode.is_null() || CStr::from_ptr(mode).is_empty() {
            return;
        }
        let mut link = Text::new();
        _ = write!(link, "{}", home.link);
        let first = [
            home.parcc.as_ptr(),
            TRACE_COMMAND.as_ptr().cast(),
            home.state.as_ptr(),
            link.as_ptr(),
            c"--".as_ptr().cast(),
        ];
        if let Ok(list) = system::allocate(size_of::<usize>() * (first.len() + count + 1)) {
            let list = list as *mut *const u8;
            list.copy_from(first.as_ptr(), first.len());
            list.add(first.len()).copy_from(arguments.cast(), count);
            _ = syscall!(SYS_execve, home.parcc.as_ptr(), list, environment);
        }
        let text = "parcc: warning: this run is not traced: parcc is no longer where it linked the program\n";
        _ = syscall!(SYS_write, libc::STDERR_FILENO, text.as_ptr(), text.len());
    }
}
