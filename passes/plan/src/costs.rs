//! The time, entries and iterations of each loop in the project's own files.

use crate::estimate::{Counts, Estimator};
use index_vec::IndexVec;
use itertools::Itertools;
use parcc_model::build::Unit;
use parcc_model::cfg::BlockId;
use parcc_model::ir::Op;
use parcc_model::position::{Position, Span};
use parcc_model::profile::Profile;
use parcc_model::program::{FunctionId, Program};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Samples and estimates count equally in a profile of this many seconds, which is 5 to 20 samples.
const SECONDS_OF_EQUAL_TRUST: f64 = 0.02;

pub struct Costs {
    pub loops: BTreeMap<Span, LoopCost>,
    pub seconds: f64,
    pub runs: u64,
    /// The places of the calls that were made, or whose blocks have no counter.
    calls: FxHashSet<Position>,
}

/// The total over all copies of one loop's text.
#[derive(Clone, Debug, Default)]
pub struct LoopCost {
    /// The functions that hold a copy.
    pub hosts: Vec<FunctionId>,
    pub entries: u64,
    pub iterations: u64,
    /// Callees included.
    pub seconds: f64,
    /// The bytes that its own text stores to arrays and structures, repeats included.
    pub stored_bytes: f64,
}

impl Costs {
    /// `program` must still have the blocks that were counted.
    pub fn new(program: &Program, units: &[Unit], profile: &Profile) -> Self {
        let counts = block_counts(program, units, profile);
        let mut estimator = Estimator::new(program, &counts);
        let (mut loops, mut calls) = (BTreeMap::<Span, LoopCost>::new(), FxHashSet::default());
        let mut estimated = f64::MIN_POSITIVE;
        for (id, function) in program.functions.iter_enumerated() {
            let (body, count) = (&function.body, |block: BlockId| counts[id].get(&block).copied());
            let made = body.placed().filter(|&(block, value)| {
                matches!(body[value].op, Op::Call { .. }) && count(block) != Some(0)
            });
            calls.extend(made.map(|(_, call)| body[call].position));
            if !program.files[function.position.file].is_own {
                continue;
            }
            let cfg = body.cfg();
            let seconds = estimator.block_seconds(id, &cfg);
            estimated += seconds.iter().map(|block| block.own).sum::<f64>();
            for (number, found) in cfg.loops.iter_enumerated() {
                let Some(span) =
                    body.loop_span(found).filter(|span| program.files[span.start.file].is_own)
                else {
                    continue;
                };
                let entries: u64 = cfg.entering_blocks(number).filter_map(count).sum();
                let cost = loops.entry(span).or_default();
                cost.hosts.extend(Some(id).filter(|id| !cost.hosts.contains(id)));
                cost.entries += entries;
                cost.stored_bytes +=
                    found.blocks.iter().map(|&block| seconds[block].stored_bytes).sum::<f64>();
                cost.iterations += count(found.header).unwrap_or(0).saturating_sub(entries);
                cost.seconds += found
                    .blocks
                    .iter()
                    .map(|&block| seconds[block].own + seconds[block].callees)
                    .sum::<f64>();
            }
        }

        let sampled =
            profile.stacks.iter().map(|stack| stack.nanoseconds as f64 * 1e-9).sum::<f64>();
        let doubt = SECONDS_OF_EQUAL_TRUST / (sampled + SECONDS_OF_EQUAL_TRUST);
        // A few samples measure the whole far better than any part of it.
        let seconds = (doubt.powi(2) * estimated + (1.0 - doubt.powi(2)) * sampled).max(1e-9);
        let samples = sampled_seconds(program, profile, loops.keys().copied());
        for (span, cost) in &mut loops {
            let by_samples = samples.get(span).map_or(0.0, |own| own / sampled);
            cost.seconds = seconds
                * (doubt * (cost.seconds / estimated).min(1.0) + (1.0 - doubt) * by_samples);
        }
        Self { loops, seconds, runs: profile.runs, calls }
    }

    pub fn share(&self, span: &Span) -> f64 {
        self.loops[span].seconds / self.seconds
    }

    pub fn was_called(&self, place: Position) -> bool {
        self.calls.contains(&place)
    }
}

impl LoopCost {
    /// The mean number of iterations of an entry.
    pub fn trips(&self) -> f64 {
        self.iterations as f64 / self.entries.max(1) as f64
    }
}

fn block_counts(program: &Program, units: &[Unit], profile: &Profile) -> Counts {
    let mut counts: Counts =
        program.functions.iter().map(|_| FxHashMap::default()).collect::<IndexVec<_, _>>();
    for (unit, functions) in units.iter().zip(&program.unit_functions) {
        for (counter, &count) in
            unit.counters.iter().zip(profile.counts.get(&unit.id).into_iter().flatten())
        {
            let total = counts[functions[counter.function as usize]]
                .entry(BlockId::from_raw(counter.block))
                .or_default();
            *total = total.saturating_add(count).min(1 << 56);
        }
    }
    counts
}

fn sampled_seconds(
    program: &Program,
    profile: &Profile,
    loops: impl Iterator<Item = Span>,
) -> FxHashMap<Span, f64> {
    let by_file = loops.into_group_map_by(|span| &program.files[span.start.file].path);
    let around: Vec<Vec<Span>> = (profile.frames.iter())
        .map(|frame| {
            let holds = |span: &&Span| {
                let column = if frame.column == 0 && frame.line == span.start.line {
                    span.start.column
                } else {
                    frame.column
                };
                span.contains(Position { file: span.start.file, line: frame.line, column })
            };
            by_file.get(&frame.file).into_iter().flatten().filter(holds).copied().collect()
        })
        .collect();
    let mut seconds = FxHashMap::default();
    for stack in &profile.stacks {
        for &span in stack.frames.iter().flat_map(|&frame| &around[frame as usize]).unique() {
            *seconds.entry(span).or_default() += stack.nanoseconds as f64 * 1e-9;
        }
    }
    seconds
}
