//! The sampled time of each function, call site and statement in the project's own files.

use crate::estimate::Counts;
use itertools::Itertools;
use parcc_model::cfg::ENTRY;
use parcc_model::ir::Op;
use parcc_model::position::{Position, Span};
use parcc_model::profile::Profile;
use parcc_model::program::Program;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// A block is worth tracing if two of its statements have this share of the time.
const LEAST_HEAVY_SHARE: f64 = 0.01;

/// Functions and loops go by where they start, so the copies of a template count as one.
#[derive(Default)]
pub struct CallGraph {
    pub functions: BTreeMap<Position, FunctionCost>,
    /// For the body of each function and loop, the share of each line. An inner loop counts at its first.
    pub statements: BTreeMap<Position, BTreeMap<u32, f64>>,
}

/// Shares are of all sampled time.
pub struct FunctionCost {
    pub name: String,
    pub text: Span,
    /// `None` if it has no counters.
    pub entries: Option<u64>,
    pub share: f64,
    /// Without the project's functions that it calls.
    pub own_share: f64,
    /// The most times that it was on one sampled stack.
    pub depth: usize,
    pub calls: BTreeMap<Position, CallCost>,
}

#[derive(Default)]
pub struct CallCost {
    pub count: Option<u64>,
    pub share: f64,
    /// That in its function's outermost call alone.
    pub outermost_share: f64,
    /// The share of each of the project's functions that was reached from here.
    pub targets: BTreeMap<Position, f64>,
}

impl CallGraph {
    /// `places` and `loops` have an entry for each of the profile's frames.
    pub fn new(
        program: &Program,
        counts: &Counts,
        profile: &Profile,
        places: &[Position],
        loops: &[Vec<Span>],
    ) -> Self {
        let (mut graph, owners) = Self::of_sampled_functions(program, counts, places);
        let total: f64 = profile.stacks.iter().map(|stack| stack.nanoseconds as f64).sum();
        for stack in &profile.stacks {
            let share = stack.nanoseconds as f64 / total;
            let own = stack
                .frames
                .iter()
                .filter_map(|&frame| Some((frame as usize, owners[frame as usize]?)));
            let own = own.collect_vec();
            for (function, depth) in own.iter().map(|frame| frame.1).counts() {
                let cost = graph.function(function);
                (cost.share, cost.depth) = (cost.share + share, cost.depth.max(depth));
            }
            own.last().iter().for_each(|last| graph.function(last.1).own_share += share);
            for &(frame, function) in own.iter().unique() {
                graph
                    .function(function)
                    .calls
                    .entry(places[frame])
                    .and_modify(|call| call.share += share);
            }
            for &(frame, function) in own.iter().unique_by(|it| it.1) {
                graph
                    .function(function)
                    .calls
                    .entry(places[frame])
                    .and_modify(|call| call.outermost_share += share);
            }
            for (&(frame, function), target) in
                own.iter().tuple_windows().map(|(from, to)| (from, to.1)).unique()
            {
                if let Some(call) = graph.function(function).calls.get_mut(&places[frame]) {
                    *call.targets.entry(target).or_default() += share;
                }
            }
            let statements = own.iter().flat_map(|&(frame, function)| {
                let loops = loops[frame]
                    .iter()
                    .map(|span| span.start)
                    .filter(move |&start| start > function);
                [function].into_iter().chain(loops).chain([places[frame]]).tuple_windows()
            });
            for (block, line) in statements.map(|(block, inner)| (block, inner.line)).unique() {
                *graph.statements.entry(block).or_default().entry(line).or_default() += share;
            }
        }
        graph
    }

    /// The bodies in which running statements side by side could save time.
    pub fn heavy_blocks(&self) -> impl Iterator<Item = Position> + '_ {
        let is_heavy = |lines: &BTreeMap<u32, f64>| {
            lines.values().filter(|&&share| share >= LEAST_HEAVY_SHARE).count() > 1
        };
        self.statements.iter().filter(move |(_, lines)| is_heavy(lines)).map(|(block, _)| *block)
    }

    fn function(&mut self, start: Position) -> &mut FunctionCost {
        self.functions.get_mut(&start).expect("each frame's owner has a cost")
    }

    /// Also returns the function that holds each place.
    fn of_sampled_functions(
        program: &Program,
        counts: &Counts,
        places: &[Position],
    ) -> (Self, Vec<Option<Position>>) {
        let line_of = |place: Position| Position { column: 0, ..place };
        let lines: FxHashSet<_> = places.iter().copied().map(line_of).collect();
        let (mut graph, mut owners) = (Self::default(), FxHashMap::default());
        for (function, counts) in program.functions.iter().zip(counts) {
            let (body, start) = (&function.body, function.position);
            let written =
                body.instructions.iter().map(|it| it.position).filter(|at| at.file == start.file);
            let written = written.chain([start]).filter(|_| program.files[start.file].is_own);
            let sampled = written.clone().filter(|&at| lines.contains(&line_of(at))).collect_vec();
            let Some(end) = written.max().filter(|_| !sampled.is_empty()) else { continue };
            owners.extend(sampled.into_iter().flat_map(|at| [(at, start), (line_of(at), start)]));
            let cost = graph.functions.entry(start).or_insert_with(|| FunctionCost {
                name: function.name.clone(),
                text: Span { start, end },
                entries: None,
                share: 0.0,
                own_share: 0.0,
                depth: 0,
                calls: BTreeMap::new(),
            });
            let add = |total: &mut Option<u64>, more: Option<&u64>| {
                *total = total.iter().chain(more).copied().reduce(u64::saturating_add);
            };
            add(&mut cost.entries, counts.get(&ENTRY));
            let calls = body.placed().filter(|&(_, call)| matches!(body[call].op, Op::Call { .. }));
            for (block, place) in
                calls.map(|(block, call)| (block, body[call].position)).unique_by(|call| call.1)
            {
                add(&mut cost.calls.entry(place).or_default().count, counts.get(&block));
            }
        }
        let owner = |place: &Position| owners.get(place).or(owners.get(&line_of(*place))).copied();
        (graph, places.iter().map(owner).collect())
    }
}
