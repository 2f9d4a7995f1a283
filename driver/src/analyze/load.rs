//! Lowers the stored units and links them into one program.

use crate::sources::{self, decompress_bitcode};
use crate::store::Recorded;
use anyhow::{Context, Result};
use parcc_model::build::Unit;
use parcc_model::program::Program;
use rayon::prelude::*;
use std::path::PathBuf;

pub fn program(recorded: &Recorded) -> Result<Program> {
    let lower = |unit: &Unit| {
        let resolve = |path: PathBuf| sources::resolve(unit, &path);
        let problem = || {
            format!(
                "cannot read the stored code of {}; run `parcc clean` and rebuild",
                unit.source.display()
            )
        };
        parcc_llvm::lower(&decompress_bitcode(unit)?, &resolve).with_context(problem)
    };
    let modules = recorded.units.par_iter().map(lower).collect::<Result<_>>()?;
    Ok(parcc_model::module::link(modules, &recorded.units, &recorded.links))
}
