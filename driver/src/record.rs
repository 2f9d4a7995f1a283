//! The one framing of what parcc keeps in object sections and state files.
//!
//! A record is a versioned tag, a length, a checksum and a value. A linker may join records, with
//! zeros between them.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

/// Holds the `Unit` of each instrumented object.
pub const UNIT_SECTION: &str = "parcc_units";
/// Holds a `MissingSource` in each object that could not be instrumented.
pub const MISSING_SECTION: &str = ".parcc_missing";

const TAG: &[u8; 8] = b"parcc001";

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let body = postcard::to_stdvec(value)?;
    Ok([TAG, &(body.len() as u64).to_le_bytes(), &xxh3_64(&body).to_le_bytes(), &body[..]].concat())
}

pub fn decode_all<T: DeserializeOwned>(mut bytes: &[u8]) -> Result<Vec<T>> {
    let mut values = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        let rest =
            bytes[start..].strip_prefix(TAG).context("not written by this version of parcc")?;
        let (length, rest) = rest.split_first_chunk().context("truncated")?;
        let (checksum, rest) = rest.split_first_chunk().context("truncated")?;
        let length = u64::from_le_bytes(*length) as usize;
        let (body, rest) = rest.split_at_checked(length).context("truncated")?;
        ensure!(xxh3_64(body) == u64::from_le_bytes(*checksum), "damaged");
        values.push(postcard::from_bytes(body).context("damaged")?);
        bytes = rest;
    }
    Ok(values)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    decode_all(bytes)?.pop().context("empty")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_records_come_apart() {
        let joined = [encode(&"a").unwrap(), vec![0; 3], encode(&"b").unwrap(), vec![0]].concat();
        assert_eq!(decode_all::<String>(&joined).unwrap(), ["a", "b"]);
    }

    #[test]
    fn every_truncation_is_an_error() {
        let whole = encode(&"text").unwrap();
        assert!((0..whole.len()).all(|length| decode::<String>(&whole[..length]).is_err()));
    }
}
