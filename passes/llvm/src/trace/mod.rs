//! Turns stored bitcode into that of a traced build.
//!
//! Loops are marked first, while they are as written. Then small callees are inlined and their locals
//! promoted, and every access that is left gets a hook. No pass so far deletes a store, and the locals
//! of a function with a marked loop stay in memory unless they are plain scalars, which the analysis
//! follows by itself.

mod accesses;
mod loops;

use crate::ffi::{Location, Module, START_SECTION};
use anyhow::Result;
use parcc_model::trace::Place;
use std::path::{Path, PathBuf};

pub struct TraceRequest<'r> {
    /// What the unit calls itself when it is loaded.
    pub unit: u64,
    pub resolve: &'r dyn Fn(PathBuf) -> PathBuf,
    /// The number of the loop whose keyword is at a place, if it is to be traced.
    pub loop_number: &'r dyn Fn(Place) -> Option<u32>,
    /// The number of an access: given its places, and whether it names a variable directly.
    pub site_number: &'r dyn Fn(Vec<Place>, bool) -> u32,
}

pub fn write_traced(bitcode: &[u8], request: &TraceRequest, output: &Path) -> Result<()> {
    let mut module = Module::parse(bitcode)?;
    module.expose_debug_records();
    loops::mark(&module, request);
    module.run_passes(c"always-inline,function(sroa),cgscc(inline,function(sroa))")?;
    accesses::mark(&module, request);
    module.editor().call_at_start("__parcc_unit_loaded", request.unit);
    module.retain_sections(&[START_SECTION]);
    module.link_text(include_str!("hooks.ll"))?;
    module.strip_debug_information();
    module.write(output)
}

impl TraceRequest<'_> {
    fn place(&self, location: Location) -> Place {
        Place {
            file: (self.resolve)(location.path()),
            line: location.line,
            column: location.column,
        }
    }
}
