//! Where the compilers and the other programs that parcc runs are.

use anyhow::{Context, Result};
use parcc_config::environment;
use parcc_model::build::Language;
use std::path::PathBuf;

/// `clang-19` or `clang++-19`.
pub fn clang(language: Language) -> Result<PathBuf> {
    let name = match language {
        Language::C => "clang-19",
        Language::Cxx => "clang++-19",
    };
    which::which(name)
        .ok()
        .with_context(|| format!("{name} is not on PATH; install the package clang-19"))
}

/// The compiler for files that clang cannot build: gcc or g++, unless the environment names another.
/// A link to parcc under that name is passed over.
pub fn fallback(language: Language) -> Result<PathBuf> {
    let name = environment::fallback_compiler(language);
    let own = std::env::current_exe().ok();
    let mut found = which::which_all(&name).into_iter().flatten();
    found.find(|path| path.canonicalize().ok() != own).with_context(|| {
        let name = name.display();
        format!(
            "{name} is not on PATH; install it, or set PARCC_FALLBACK_CC and PARCC_FALLBACK_CXX"
        )
    })
}

pub fn objcopy() -> Result<PathBuf> {
    which::which("objcopy").ok().context("objcopy is not on PATH; install the package binutils")
}
