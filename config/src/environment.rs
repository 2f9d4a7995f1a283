//! The environment variables that parcc reads. An empty one counts as unset.

use parcc_model::build::Language;
use std::ffi::OsString;
use std::path::PathBuf;

/// `PARCC_DIR`, made absolute.
pub fn state_folder() -> Option<PathBuf> {
    std::path::absolute(variable("PARCC_DIR")?).ok()
}

/// Whether `PARCC_DISABLE` makes parcc a plain compiler.
pub fn is_disabled() -> bool {
    variable("PARCC_DISABLE").is_some_and(|value| value != "0")
}

/// `PARCC_TRACE`.
pub fn trace_mode() -> Option<OsString> {
    variable("PARCC_TRACE")
}

/// The compiler for files that clang cannot build.
pub fn fallback_compiler(language: Language) -> OsString {
    match language {
        Language::C => variable("PARCC_FALLBACK_CC").unwrap_or("gcc".into()),
        Language::Cxx => variable("PARCC_FALLBACK_CXX").unwrap_or("g++".into()),
    }
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
