//! A link's debug information, kept so that its samples can be read after it is stripped or moved.

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use anyhow::Result;
use object::{Object, ObjectSection};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::collections::BTreeMap;

/// The sections that lead from an address to a line, through inlined calls.
const SECTIONS: [SectionId; 10] = {
    use SectionId::*;
    [
        DebugAbbrev,
        DebugAddr,
        DebugAranges,
        DebugInfo,
        DebugLine,
        DebugLineStr,
        DebugRanges,
        DebugRngLists,
        DebugStr,
        DebugStrOffsets,
    ]
};
/// How far back an instruction without a line looks for one that has a line.
const MOST_BYTES_BACK: u64 = 256;

#[derive(Serialize, Deserialize)]
pub struct LineTables {
    sections: BTreeMap<String, ByteBuf>,
}

pub struct Symbolizer<'a> {
    context: addr2line::Context<EndianSlice<'a, LittleEndian>>,
}

/// A file, a line and a column.
pub type Place<'a> = (&'a str, u32, u32);

impl LineTables {
    pub fn extract(file: &object::File) -> Result<Self> {
        let present =
            SECTIONS.iter().filter_map(|id| Some((id.name(), file.section_by_name(id.name())?)));
        let sections = present.map(|(name, section)| {
            Ok((name.to_owned(), ByteBuf::from(section.uncompressed_data()?.into_owned())))
        });
        Ok(LineTables { sections: sections.collect::<Result<_>>()? })
    }

    pub fn symbolizer(&self) -> Result<Symbolizer<'_>> {
        let dwarf = Dwarf::load(|id| {
            let bytes = self.sections.get(id.name()).map_or(&[][..], |bytes| bytes);
            anyhow::Ok(EndianSlice::new(bytes, LittleEndian))
        })?;
        Ok(Symbolizer { context: addr2line::Context::from_dwarf(dwarf)? })
    }
}

impl Symbolizer<'_> {
    /// The places of the inlined calls around an address, outermost first, and then its own.
    pub fn places(&self, address: u64) -> Vec<Place<'_>> {
        // An instruction that the optimiser merged from several lines has none. It most likely
        // belongs to the loop of the instruction before it.
        let has_line = |&address: &u64| match self.context.find_location(address) {
            Ok(Some(location)) => location.line.is_some(),
            _ => true,
        };
        let mut earlier = (address.saturating_sub(MOST_BYTES_BACK)..=address).rev();
        let address = earlier.find(has_line).unwrap_or(address);
        let Ok(mut frames) = self.context.find_frames(address).skip_all_loads() else {
            return Vec::new();
        };
        let locations =
            std::iter::from_fn(|| frames.next().ok()?).filter_map(|frame| frame.location);
        let mut places: Vec<_> =
            locations.filter_map(|at| Some((at.file?, at.line?, at.column.unwrap_or(0)))).collect();
        places.reverse();
        places
    }
}
