//! Turns stored bitcode into that of a traced build.
//!
//! Loops are marked first, while they are as written. Then small callees are inlined and their locals
//! promoted, and every access that is left gets a hook. No pass so far deletes a store, and the locals
//! of a function with a marked loop stay in memory unless they are plain scalars, which the analysis
//! follows by itself.

mod accesses;
mod hooks;
mod regions;
mod sequences;
mod streams;

use crate::ffi::{Location, Module, START_SECTION};
use anyhow::Result;
use parcc_model::trace::{Place, Sequence, Watched};
use std::path::{Path, PathBuf};

pub struct TraceRequest<'r> {
    /// What the unit calls itself when it is loaded.
    pub unit: u64,
    pub sequences: &'r [&'r Sequence],
    pub resolve: &'r dyn Fn(PathBuf) -> PathBuf,
    /// The number of a loop or a body, if it is to be traced.
    pub region_number: &'r dyn Fn(Watched) -> Option<u32>,
    /// The number of an access: given its places, and whether it names a variable directly.
    pub site_number: &'r dyn Fn(Vec<Place>, bool) -> u32,
}

pub fn write_traced(bitcode: &[u8], request: &TraceRequest, output: &Path) -> Result<()> {
    let mut module = Module::parse(bitcode)?;
    module.expose_debug_records();
    regions::mark(&module, request);
    module.run_passes(c"always-inline,function(sroa),cgscc(inline,function(sroa))")?;
    accesses::mark(&module, request);
    module.editor().call_at_start("__parcc_unit_loaded", request.unit);
    module.retain_sections(&[START_SECTION]);
    module.link_text(&hooks::text())?;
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
