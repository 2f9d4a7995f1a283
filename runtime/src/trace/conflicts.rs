//! The table of distinct conflicts.

use super::layout::{Conflict, MOST_CONFLICTS};

/// A conflict that finds no place within this many is only counted for its loop.
const MOST_PROBES: usize = 32;

pub fn record(table: &mut [Conflict; MOST_CONFLICTS], new: Conflict) {
    let key =
        |conflict: &Conflict| [conflict.carrier, conflict.kind, conflict.earlier, conflict.later];
    let hash = key(&new)
        .iter()
        .fold(0u32, |hash, &part| (hash ^ part).wrapping_mul(0x9e37_79b1).rotate_left(15));
    for probe in 0..MOST_PROBES {
        let entry = &mut table[(hash as usize + probe) % MOST_CONFLICTS];
        if entry.count == 0 {
            return *entry = new;
        } else if key(entry) == key(&new) {
            return (entry.count, entry.distance) =
                (entry.count + 1, entry.distance.min(new.distance));
        }
    }
}
