//! Adds counters and the runtime's hooks to unoptimised bitcode.
//!
//! The result needs no symbol from the runtime, so its object also links without parcc.

mod counters;
mod hooks;
mod shapes;
mod watch;

use crate::ffi::{Block, LLVMLinkage, LLVMOpcode, Module, Value};
use anyhow::Result;
use parcc_model::build::{CountedBlock, Language, UnitId};
use parcc_runtime::layout::COUNTER_SECTION;
use std::path::{Path, PathBuf};

/// A module on its way from clang's front end to its back end.
pub struct Instrumented {
    module: Module,
}

impl Instrumented {
    /// Takes what clang has just written, so it is not verified.
    pub fn parse(bitcode: &[u8]) -> Result<Self> {
        Module::trust_debug_information();
        Ok(Instrumented { module: Module::parse(bitcode)? })
    }

    /// Counts in the functions whose file `is_counted` accepts. The counters follow `id` in
    /// [`COUNTER_SECTION`], and are padded to a multiple of `alignment` bytes.
    pub fn add_probes(
        &mut self,
        id: UnitId,
        language: Language,
        alignment: usize,
        is_counted: &mut dyn FnMut(PathBuf) -> bool,
    ) -> Result<Vec<CountedBlock>> {
        let own = (0..).zip(self.module.defined_functions()).filter(|&(_, function)| {
            accepts_probes(function) && function.location().is_some_and(|at| is_counted(at.path()))
        });
        let own: Vec<_> = own.collect();
        let watched =
            own.iter().filter(|(_, function)| watch::add(&self.module, *function)).count();
        let counted = counters::add(&self.module, id, language, alignment, own);
        hooks::add(&self.module);
        if watched > 0 {
            self.module.link_text(watch::HOOKS)?;
        }
        Ok(counted)
    }

    /// Writes the bitcode, with `record` in a section that optimisers and linkers keep.
    pub fn finish(
        mut self,
        (section, record): (&str, &[u8]),
        keeps_only_lines: bool,
        path: &Path,
    ) -> Result<()> {
        self.module.editor().add_bytes(section, record);
        self.module.retain_sections(&[section, COUNTER_SECTION]);
        if keeps_only_lines {
            self.module.run_passes(c"strip-nonlinetable-debuginfo")?;
        }
        self.module.write(path)
    }
}

/// The external names of a bitcode object, or none if it has something in `section`.
pub fn names_without_section(bitcode: &[u8], section: &str) -> Result<Vec<Vec<u8>>> {
    let module = Module::parse(bitcode)?;
    if module.variables().any(|variable| variable.is_in_section(section)) {
        return Ok(Vec::new());
    }
    let globals = module.functions().chain(module.variables()).chain(module.aliases());
    let names = globals.filter(|&global| !is_private(global)).map(Value::name);
    let names = names.map(|name| name.strip_prefix(b"\x01").unwrap_or(name));
    let words = module.assembly().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    Ok(names.chain(words).map(<[u8]>::to_vec).collect())
}

fn is_private(global: Value) -> bool {
    matches!(global.linkage(), LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
}

/// Whether a function's body may be added to.
pub(crate) fn accepts_probes(function: Value) -> bool {
    !function.has_attribute("naked") && !function.has_attribute("noprofile")
}

/// The first instruction of a block before which code may go.
pub(crate) fn start_of(block: Block<'_>) -> Value<'_> {
    use LLVMOpcode::{LLVMAlloca, LLVMLandingPad, LLVMPHI};
    let is_prologue = |instruction: &Value| {
        matches!(instruction.opcode(), Some(LLVMPHI | LLVMLandingPad | LLVMAlloca))
    };
    block.instructions().find(|instruction| !is_prologue(instruction)).unwrap_or(block.terminator())
}

/// The calls in a block, apart from those of intrinsics.
fn calls_in(block: Block<'_>) -> impl Iterator<Item = (Value<'_>, Value<'_>)> {
    let calls = block.instructions().filter_map(|call| Some((call, call.callee()?)));
    calls.filter(|(_, callee)| !callee.name().starts_with(b"llvm."))
}
