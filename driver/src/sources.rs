//! The contents of a unit's source files and bitcode.

use anyhow::{Context, Result};
use parcc_model::build::Unit;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_128;

/// The value that `SourceHash::hash` holds for a file.
pub fn hash_file(path: &Path) -> std::io::Result<u128> {
    Ok(xxh3_128(&std::fs::read(path)?))
}

pub fn compress_bitcode(bitcode: &[u8]) -> Result<Vec<u8>> {
    Ok(zstd::bulk::compress(bitcode, 1)?)
}

pub fn decompress_bitcode(unit: &Unit) -> Result<Vec<u8>> {
    zstd::decode_all(&unit.bitcode[..]).with_context(|| {
        format!(
            "the stored code of {} is damaged; run `parcc clean` and rebuild",
            unit.source.display()
        )
    })
}

/// A path from a unit's debug information, in the form that the rest of parcc uses.
pub fn resolve(unit: &Unit, path: &Path) -> PathBuf {
    let path = unit.directory.join(path);
    path.canonicalize().unwrap_or(path)
}
