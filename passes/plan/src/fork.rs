//! The pattern of heavy calls in a row that run side by side.

use crate::call_graph::{CallGraph, FunctionCost};
use crate::costs::LoopCost;
use crate::parallel_loop::Gain;
use itertools::Itertools;
use parcc_model::cfg::BlockId;
use parcc_model::ir::{Body, Op, ValueId};
use parcc_model::position::{Position, Span};
use parcc_model::program::Program;

/// A call with less of the time is no task of its own.
const LEAST_SHARE: f64 = 0.01;
const MOST_TASKS: usize = 8;
/// Starting a team, and doing that for a tree of tasks.
const SECONDS_PER_ENTRY: [f64; 2] = [5e-6, 2e-4];

/// Each run of heavy calls that always happen together, as if it were a loop over them.
pub fn sequences(program: &Program, graph: &CallGraph, seconds: f64) -> Vec<(Span, LoopCost)> {
    let mut found = Vec::new();
    for (id, function) in program.functions.iter_enumerated() {
        let Some(cost) = graph.functions.get(&function.position) else { continue };
        let (body, cfg) = (&function.body, function.body.cfg());
        // The compiler may have made a loop of a call of the function itself, which no sample then shows.
        let is_own = |call: ValueId| {
            body.direct_callee(call).is_some_and(|it| program.symbols[it].definitions() == [id])
        };
        let is_heavy = |&(_, call): &(BlockId, ValueId)| {
            let known = cost
                .calls
                .get(&body[call].position)
                .filter(|_| matches!(body[call].op, Op::Call { .. }));
            known.is_some_and(|it| {
                if is_own(call) {
                    cost.share >= LEAST_SHARE
                } else {
                    it.share >= LEAST_SHARE && !it.targets.is_empty()
                }
            })
        };
        let before = |&block: &BlockId| match cfg.predecessors[block][..] {
            [only]
                if body.terminator(only).op == Op::Jump
                    && cfg.is_reachable(only)
                    && body.blocks[only].successors[0] == block =>
            {
                Some(only)
            }
            _ => None,
        };
        let start_of = |block: BlockId| std::iter::successors(Some(block), before).last();
        let runs = body
            .placed()
            .filter(is_heavy)
            .map(|(block, call)| (start_of(block), call))
            .into_group_map();
        for calls in runs.into_values() {
            let calls = calls
                .into_iter()
                .sorted_by_key(|&call| body[call].position)
                .dedup_by(|&a, &b| body[a].position.line == body[b].position.line)
                .collect_vec();
            for window in (2..=MOST_TASKS).flat_map(|length| calls.windows(length)) {
                let (span, cost) = describe(body, cost, window, &is_own, seconds);
                found.push((span, LoopCost { hosts: vec![id], ..cost }));
            }
        }
    }
    found
}

fn describe(
    body: &Body,
    function: &FunctionCost,
    calls: &[ValueId],
    is_own: &dyn Fn(ValueId) -> bool,
    seconds: f64,
) -> (Span, LoopCost) {
    let (first, last) = (body[calls[0]].position, calls[calls.len() - 1]);
    let cost = |call: &ValueId| &function.calls[&body[*call].position];
    let recurses = calls.iter().any(|&call| is_own(call));
    let own_calls = body
        .placed()
        .filter(|it| is_own(it.1))
        .filter_map(|it| function.calls.get(&body[it.1].position));
    let inner: u64 = own_calls.filter_map(|it| it.count).sum();
    let entries = if recurses {
        function.entries.map(|all| all.saturating_sub(inner))
    } else {
        cost(&last).count
    };
    let entries = entries.unwrap_or(1).max(1);
    let total = calls.iter().map(|call| cost(call).share).sum::<f64>().min(function.share);
    let end = Position { line: last_line(body, last), column: u32::MAX, ..first };
    let cost = LoopCost {
        entries,
        iterations: entries * calls.len() as u64,
        seconds: seconds * if recurses { function.share } else { total },
        tasks: calls
            .iter()
            .map(|call| (body[*call].position.line, seconds * cost(call).share))
            .collect(),
        depth: if recurses { function.depth.max(2) } else { 0 },
        ..LoopCost::default()
    };
    (Span { start: Position { column: 1, ..first }, end }, cost)
}

/// Arguments may stand on later lines than their call.
fn last_line(body: &Body, value: ValueId) -> u32 {
    let operands = body[value]
        .operands
        .iter()
        .filter(|&&it| it < value && body[it].position > body[value].position);
    operands.map(|&it| last_line(body, it)).fold(body[value].position.line, u32::max)
}

/// By the longest task, or in a recursion by the levels that have fewer calls than there are cores.
pub fn gain(cost: &LoopCost, cores: usize) -> Gain {
    let each = 1.0 / cores as f64;
    let remaining = match cost.depth {
        0 => {
            let mut ends = vec![0.0f64; cores];
            for (_, seconds) in &cost.tasks {
                ends.sort_by(f64::total_cmp);
                ends[0] += seconds;
            }
            ends.into_iter().fold(0.0, f64::max)
        }
        depth => {
            let levels = (0..).map(|level| (cost.tasks.len() as f64).powi(-level) - each);
            cost.seconds
                * (each + levels.take_while(|&idle| idle > 0.0).sum::<f64>() / depth as f64)
        }
    };
    let overhead = cost.entries as f64 * SECONDS_PER_ENTRY[usize::from(cost.depth > 0)];
    let saved = (cost.seconds - remaining - overhead).max(0.0);
    Gain { profiled: saved, expected: saved }
}
