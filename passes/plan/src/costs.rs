//! The time, entries and iterations of each loop, and of each sequence of heavy calls, in the project's own files.

use crate::call_graph::CallGraph;
use crate::estimate::{Counts, Estimator};
use crate::reuses;
use crate::sequences::{self, Task};
use index_vec::IndexVec;
use itertools::Itertools;
use parcc_model::build::Unit;
use parcc_model::cfg::{BlockId, ENTRY};
use parcc_model::ir::{Op, ValueId};
use parcc_model::position::{Position, Span};
use parcc_model::profile::{Frame, Profile};
use parcc_model::program::{FunctionId, Program};
use parcc_model::trace::Dependence;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Samples and estimates count equally in a profile of this many seconds, which is 5 to 20 samples.
const SECONDS_OF_EQUAL_TRUST: f64 = 0.02;

pub struct Costs {
    pub loops: BTreeMap<Span, LoopCost>,
    pub seconds: f64,
    pub runs: u64,
    pub graph: CallGraph,
    /// Those of one copy of each sampled function.
    pub heavy_calls: Vec<(FunctionId, Vec<Task>)>,
    /// The places of the calls that were made, or whose blocks have no counter.
    calls: FxHashSet<Position>,
}

/// The total over all copies of one loop's text.
#[derive(Clone, Debug, Default)]
pub struct LoopCost {
    /// The functions that hold a copy.
    pub hosts: Vec<FunctionId>,
    /// Apart from those under a recursive call that the loop makes, which are in `nested`.
    pub entries: u64,
    pub iterations: u64,
    pub nested: (u64, u64),
    /// Callees included.
    pub seconds: f64,
    /// The bytes that its own text stores to arrays and structures, repeats included.
    pub stored_bytes: f64,
    /// Over its entries, the sum of the squares of how often each made its test.
    pub(crate) squared_tests: Option<f64>,
    /// The mean [`Self::trip_variation`] of the loops inside it, weighted by time.
    pub unevenness: f64,
    pub sampled: Vec<Dependence>,
    /// For a sequence of heavy statements: each of them, and how deep they recurse.
    pub tasks: Vec<Task>,
    pub depth: usize,
}

impl Costs {
    /// `program` must still have the blocks that were counted.
    pub fn new(program: &Program, units: &[Unit], profile: &Profile) -> Self {
        let [counts, squares] =
            [false, true].map(|is_squared| block_counts(program, units, profile, is_squared));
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
                let iterations = count(found.header).unwrap_or(0).saturating_sub(entries);
                let is_own_call = |&value: &ValueId| {
                    body.direct_callee(value)
                        .is_some_and(|it| program.symbols[it].definitions() == [id])
                };
                let own_calls = found.blocks.iter().filter_map(|&block| {
                    Some(
                        count(block)?
                            * body.blocks[block].values.iter().filter(|it| is_own_call(it)).count()
                                as u64,
                    )
                });
                let outer = match own_calls.sum::<u64>() {
                    0 => (entries, iterations),
                    inner => {
                        let outer = count(ENTRY)
                            .unwrap_or(0)
                            .saturating_sub(inner)
                            .clamp(1, entries.max(1));
                        (outer.min(entries), iterations / entries.max(1) * outer)
                    }
                };
                (cost.entries, cost.iterations) =
                    (cost.entries + outer.0, cost.iterations + outer.1);
                cost.nested =
                    (cost.nested.0 + entries - outer.0, cost.nested.1 + iterations - outer.1);
                if let Some(&squares) = squares[id].get(&found.header) {
                    *cost.squared_tests.get_or_insert_default() += squares as f64;
                }
                cost.stored_bytes +=
                    found.blocks.iter().map(|&block| seconds[block].stored_bytes).sum::<f64>();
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
        let (places, around) = locate_frames(program, profile, loops.keys().copied());
        for cost in loops.values_mut() {
            cost.seconds = seconds * doubt * (cost.seconds / estimated).min(1.0);
        }
        for stack in &profile.stacks {
            let time = seconds * (1.0 - doubt) * stack.nanoseconds as f64 * 1e-9 / sampled;
            let inwards = stack.frames.iter().flat_map(|&frame| &around[frame as usize]);
            let (innermost, outer) = (inwards.clone().last(), inwards.unique());
            let variation = innermost.and_then(|span| loops[span].trip_variation()).unwrap_or(0.0);
            for span in outer {
                let cost = loops.get_mut(span).expect("frames are placed in known loops");
                cost.seconds += time;
                cost.unevenness += if Some(span) == innermost { 0.0 } else { time * variation };
            }
        }
        loops.values_mut().for_each(|cost| cost.unevenness /= cost.seconds.max(f64::MIN_POSITIVE));
        for (span, dependence) in reuses::carried(program, units, profile, &around) {
            loops.entry(span).or_default().sampled.push(dependence);
        }
        let graph = CallGraph::new(program, &counts, profile, &places, &around);
        for (span, cost) in sequences::find(program, &graph, &loops, seconds) {
            loops.entry(span).and_modify(|known| known.hosts.extend(&cost.hosts)).or_insert(cost);
        }
        let functions = program.functions.iter_enumerated().unique_by(|it| it.1.position);
        let heavy_calls = functions.filter_map(|(id, it)| {
            Some((id, sequences::heavy_calls(program, graph.functions.get(&it.position)?, id)))
        });
        Self {
            loops,
            seconds,
            runs: profile.runs,
            heavy_calls: heavy_calls.collect(),
            graph,
            calls,
        }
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

    /// The standard deviation of that number, over the mean. Only innermost loops have one.
    pub fn trip_variation(&self) -> Option<f64> {
        let squares = self.squared_tests.filter(|_| self.iterations > 0)?
            / (self.entries + self.nested.0).max(1) as f64;
        Some((squares - (self.trips() + 1.0).powi(2)).max(0.0).sqrt() / self.trips())
    }
}

fn block_counts(program: &Program, units: &[Unit], profile: &Profile, is_squared: bool) -> Counts {
    let mut counts: Counts =
        program.functions.iter().map(|_| FxHashMap::default()).collect::<IndexVec<_, _>>();
    for (unit, functions) in units.iter().zip(&program.unit_functions) {
        for (counter, &count) in unit
            .counters
            .iter()
            .zip(profile.counts.get(&unit.id).into_iter().flatten())
            .filter(|(counter, _)| counter.is_squared == is_squared)
        {
            let total = counts[functions[counter.function as usize]]
                .entry(BlockId::from_raw(counter.block))
                .or_default();
            *total = total.saturating_add(count).min(if is_squared { u64::MAX } else { 1 << 56 });
        }
    }
    counts
}

/// The place of each of the profile's frames, and the loops around it, outermost first.
fn locate_frames(
    program: &Program,
    profile: &Profile,
    loops: impl Iterator<Item = Span>,
) -> (Vec<Position>, Vec<Vec<Span>>) {
    let by_file = loops.into_group_map_by(|span| span.start.file);
    let files: FxHashMap<_, _> =
        program.files.iter_enumerated().map(|(id, file)| (&file.path, id)).collect();
    let locate = |Frame { file, line, column }: &Frame| {
        let place = files.get(file).map_or(Position::NOWHERE, |&file| Position {
            file,
            line: *line,
            column: *column,
        });
        let holds = |span: &&Span| {
            span.contains(place) || (place.column == 0 && place.line == span.start.line)
        };
        (place, by_file.get(&place.file).into_iter().flatten().filter(holds).copied().collect())
    };
    profile.frames.iter().map(locate).unzip()
}
