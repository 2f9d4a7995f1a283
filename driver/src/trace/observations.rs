//! Adds up the traced runs of the current build.

use super::{INDEX_FILE, Index};
use crate::record;
use crate::store::{State, files_in};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use parcc_model::build::{Unit, UnitId};
use parcc_model::trace::{Dependence, DependenceKind, Observation, Sequence, Site, Watched};
use parcc_runtime::trace::index_of;
use parcc_runtime::trace::layout::{self, Trace};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Observations {
    pub regions: FxHashMap<Watched, Observation>,
    /// Each line that accesses memory or calls, and whether any run did so inside a traced loop.
    pub lines: BTreeMap<(PathBuf, u32), bool>,
}

impl Observations {
    /// Removes the builds that are out of date. A file that cannot be read gets a warning.
    pub fn load(state: &State, units: &[Unit], warnings: &mut Vec<String>) -> Self {
        let current: FxHashSet<_> = units.iter().map(|unit| unit.id).collect();
        let mut observations = Self::default();
        for folder in files_in(&state.trace_folder()) {
            let index = std::fs::read(folder.join(INDEX_FILE))
                .map_err(Into::into)
                .and_then(|bytes| record::decode::<Index>(&bytes));
            match index {
                Err(error) => warnings.push(format!(
                    "the traces in {} have no usable index ({error:#}); they are skipped",
                    folder.display()
                )),
                Ok(index) if index.units.iter().all(|id| current.contains(id)) => {
                    for path in files_in(&folder).iter().filter(|path| {
                        path.extension().is_some_and(|extension| extension == "trace")
                    }) {
                        match read(path, &index) {
                            Ok(trace) => observations.add(&trace, &index),
                            Err(error) => warnings.push(format!(
                                "the trace {} {error:#}; it is skipped",
                                path.display()
                            )),
                        }
                    }
                }
                Ok(_) => _ = std::fs::remove_dir_all(folder),
            }
        }
        observations
    }

    fn add(&mut self, trace: &Trace, index: &Index) {
        let untraced: BTreeSet<UnitId> = index
            .units
            .iter()
            .zip(trace.units)
            .filter(|(_, is_loaded)| *is_loaded == 0)
            .map(|(id, _)| *id)
            .collect();
        for (keyword, record) in index
            .loops
            .iter()
            .zip(&trace.loops)
            .filter(|(_, record)| record.entries > 0 || record.missed > 0)
        {
            let seen = self.regions.entry(keyword.clone()).or_default();
            let iterations = record.headers.saturating_sub(record.entries);
            (seen.runs, seen.iterations) =
                (seen.runs + 1, seen.iterations.saturating_add(iterations));
            seen.has_repeated |= iterations > record.entries;
            seen.is_partial |= record.missed > 0 || trace.has_failed != 0;
            seen.conflicts = seen.conflicts.saturating_add(record.conflicts);
            seen.untraced_units.extend(&untraced);
            if let Watched::Sequence(Sequence { lines, .. }) = keyword {
                let pairs = lines.iter().zip(record.waits).enumerate().tuple_combinations();
                let waits = pairs.filter(|((index, _), (_, (_, waits)))| waits >> index & 1 != 0);
                seen.waits.extend(waits.map(|((_, earlier), (_, later))| [*earlier.0, *later.0]));
                seen.depth = seen
                    .depth
                    .into_iter()
                    .chain((record.depth > 0).then_some(record.depth as u32))
                    .min();
                seen.has_repeated = true;
            }
        }
        for conflict in trace.conflicts.iter().filter(|conflict| conflict.count > 0) {
            let [earlier, later] = [conflict.earlier, conflict.later].map(|number| {
                let sites = trace
                    .chain(number)
                    .map(|(_, site)| &index.sites[site as usize >> 1])
                    .collect_vec();
                Site {
                    places: sites.iter().flat_map(|site| site.places.clone()).collect(),
                    ..*sites[0]
                }
            });
            let watched = &index.loops[index_of(conflict.carrier)];
            let is_copied =
                earlier.is_private && later.is_private && matches!(watched, Watched::Loop(_));
            let Some(seen) = self.regions.get_mut(watched).filter(|_| !is_copied) else {
                continue;
            };
            let kind = match conflict.kind {
                layout::READ_AFTER_WRITE => DependenceKind::ReadAfterWrite,
                layout::WRITE_AFTER_READ => DependenceKind::WriteAfterRead,
                _ => DependenceKind::WriteAfterWrite,
            };
            let distance = Some(conflict.distance).filter(|&distance| distance != u64::MAX);
            seen.dependences.push(Dependence {
                kind,
                earlier,
                later,
                distance,
                count: conflict.count,
            });
        }
        for (site, flags) in index.sites.iter().zip(trace.sites.chunks(2)) {
            for place in &site.places {
                *self.lines.entry((place.file.clone(), place.line)).or_default() |= flags != [0, 0];
            }
        }
    }
}

fn read(path: &Path, index: &Index) -> Result<Box<Trace>> {
    let bytes = std::fs::read(path).context("cannot be read")?;
    ensure!(
        bytes.iter().zip(layout::MAGIC).all(|(&byte, due)| byte == due),
        "is not one of parcc's"
    );
    ensure!(
        bytes.get(8..12).is_none_or(|version| version == layout::VERSION.to_le_bytes()),
        "is from another version of parcc"
    );
    ensure!(bytes.len() == size_of::<Trace>(), "is truncated");
    let mut trace = bytemuck::zeroed_box::<Trace>();
    bytemuck::bytes_of_mut(&mut *trace).copy_from_slice(&bytes);
    let is_known =
        |number| trace.chain(number).all(|(_, site)| (site as usize >> 1) < index.sites.len());
    let mut conflicts = trace.conflicts.iter().filter(|conflict| conflict.count > 0);
    ensure!(
        conflicts.all(|conflict| index_of(conflict.carrier) < index.loops.len()
            && is_known(conflict.earlier)
            && is_known(conflict.later)),
        "is damaged"
    );
    Ok(trace)
}
