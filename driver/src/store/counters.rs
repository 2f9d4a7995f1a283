//! Where each unit's counters lie in a link's counter section.

use parcc_model::build::{Unit, UnitId};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;

const WORD: usize = size_of::<u64>();

#[derive(Clone, Serialize, Deserialize)]
pub struct CounterLayout {
    /// The section's size in bytes.
    pub size: usize,
    /// Byte ranges in the section. A unit that was linked twice has two.
    ranges: Vec<(UnitId, Range<usize>)>,
}

impl CounterLayout {
    /// In the linked file, the section is all zeros but for the id before each unit's counters.
    pub fn find(section: &[u8], units: &[Unit]) -> Self {
        let lengths: FxHashMap<_, _> =
            units.iter().map(|unit| (unit.id, unit.counters.len())).collect();
        let ranges = (0..section.len()).step_by(WORD).filter_map(|offset| {
            let id = UnitId(u128::from_le_bytes(*section[offset..].first_chunk()?));
            let start = offset + size_of::<UnitId>();
            Some((id, start..start + lengths.get(&id)? * WORD))
        });
        CounterLayout { size: section.len(), ranges: ranges.collect() }
    }

    /// The unit and the index of the counter at a word of the section.
    pub fn counter_at(&self, word: usize) -> Option<(UnitId, usize)> {
        let (id, range) = self.ranges.iter().find(|(_, range)| range.contains(&(word * WORD)))?;
        Some((*id, word - range.start / WORD))
    }

    /// Adds the counts in a run's image of the section to each unit's totals.
    pub fn add_up(&self, image: &[u8], totals: &mut FxHashMap<UnitId, Vec<u64>>) {
        for (id, range) in &self.ranges {
            let words = image.get(range.clone()).unwrap_or_default().as_chunks::<WORD>().0;
            let totals = totals.entry(*id).or_insert_with(|| vec![0; range.len() / WORD]);
            for (total, word) in totals.iter_mut().zip(words) {
                *total = total.saturating_add(u64::from_le_bytes(*word));
            }
        }
    }
}
