//! Heavy calls and loops that follow each other in one block.

use crate::call_graph::{CallGraph, FunctionCost};
use crate::costs::LoopCost;
use itertools::Itertools;
use parcc_model::cfg::{BlockId, Cfg};
use parcc_model::ir::{Body, Op, ValueId};
use parcc_model::position::{Position, Span};
use parcc_model::program::{FunctionId, Program};
use parcc_model::tasks::MOST_TASKS;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// A statement with less of the time is no task of its own.
const LEAST_SHARE: f64 = 0.01;
const MOST_IN_REGION: usize = 8;

#[derive(Clone, Debug)]
pub struct Task {
    /// Whole lines.
    pub text: Span,
    /// Of all the time, or in a sequence of that one's. A call of the function itself counts at the top
    /// level only.
    pub share: f64,
    pub count: Option<u64>,
    pub recurses: bool,
    pub as_loop: Option<Span>,
    block: BlockId,
}

/// Each run of heavy statements that always happen together, as if it were a loop over them.
pub fn find(
    program: &Program,
    graph: &CallGraph,
    loops: &BTreeMap<Span, LoopCost>,
    seconds: f64,
) -> Vec<(Span, LoopCost)> {
    let mut found = Vec::new();
    for (id, function) in program.functions.iter_enumerated() {
        let Some(cost) = graph.functions.get(&function.position) else { continue };
        let (body, cfg) = (&function.body, function.body.cfg());
        let heavy_loops = cfg.loops.iter_enumerated().filter_map(|(id, it)| {
            let (span, block) = (body.loop_span(it)?, cfg.entering_blocks(id).exactly_one().ok()?);
            let (share, count) =
                loops.get(&span).map(|it| (it.seconds / seconds, Some(it.entries)))?;
            let text = lines(span.start, span.end.line);
            (share >= LEAST_SHARE && cost.depth <= 1).then_some(Task {
                text,
                share,
                count,
                recurses: false,
                as_loop: Some(span),
                block,
            })
        });
        let mut runs: Vec<Vec<Task>> = Vec::new();
        for task in heavy_calls(program, cost, id)
            .into_iter()
            .chain(heavy_loops)
            .sorted_by_key(|it| it.text.start)
        {
            let goes_on = |run: &&mut Vec<Task>| {
                run.last().is_some_and(|last| {
                    run.len() < MOST_TASKS
                        && last.text.end < task.text.start
                        && always_follows(body, &cfg, last.block, task.block)
                })
            };
            match runs.iter_mut().rfind(goes_on) {
                Some(run) => run.push(task),
                None => runs.push(vec![task]),
            }
        }
        let inner = own_calls(program, id)
            .filter_map(|call| cost.calls.get(&body[call].position)?.count)
            .sum();
        for tasks in
            runs.iter().flat_map(|run| (2..=MOST_IN_REGION).flat_map(|length| run.windows(length)))
        {
            let span = Span { start: tasks[0].text.start, end: tasks[tasks.len() - 1].text.end };
            found.push((
                span,
                LoopCost { hosts: vec![id], ..describe(cost, tasks, inner, seconds) },
            ));
        }
    }
    found
}

/// The heaviest on each line, in the order of the text.
pub fn heavy_calls(program: &Program, cost: &FunctionCost, id: FunctionId) -> Vec<Task> {
    let (body, own) = (&program.functions[id].body, own_calls(program, id).collect_vec());
    let task = |(block, call): (BlockId, ValueId)| {
        let known = cost
            .calls
            .get(&body[call].position)
            .filter(|_| matches!(body[call].op, Op::Call { .. }))?;
        // The compiler may have made a loop of a call of the function itself, which no sample then shows.
        let recurses = own.contains(&call);
        let is_heavy = if recurses {
            cost.share >= LEAST_SHARE
        } else {
            known.share >= LEAST_SHARE && !known.targets.is_empty()
        };
        let (text, share) = (
            lines(body[call].position, last_line(body, call)),
            if recurses { known.outermost_share } else { known.share },
        );
        is_heavy.then_some(Task { text, share, count: known.count, recurses, as_loop: None, block })
    };
    let calls = body
        .placed()
        .filter_map(task)
        .sorted_by(|a, b| a.text.start.cmp(&b.text.start).then(b.share.total_cmp(&a.share)));
    calls.dedup_by(|a, b| a.text.start == b.text.start).collect()
}

fn own_calls(program: &Program, id: FunctionId) -> impl Iterator<Item = ValueId> {
    let body = &program.functions[id].body;
    let is_own = move |&call: &ValueId| {
        body.direct_callee(call).is_some_and(|it| program.symbols[it].definitions() == [id])
    };
    body.placed().map(|it| it.1).filter(is_own)
}

fn lines(first: Position, last: u32) -> Span {
    Span {
        start: Position { column: 1, ..first },
        end: Position { line: last, column: u32::MAX, ..first },
    }
}

/// Whether neither block runs without the other, unless the run ends or an exception is thrown.
fn always_follows(body: &Body, cfg: &Cfg, first: BlockId, second: BlockId) -> bool {
    let level = cfg.innermost_loop[first];
    let (mut pending, mut seen) = (vec![first], FxHashSet::from_iter([second]));
    while let Some(block) = pending.pop().filter(|_| first != second) {
        let (end, next) = (&body.terminator(block).op, &body.blocks[block].successors);
        let next = if *end == Op::Jump { &next[..1] } else { next };
        if *end == Op::Return || level.is_some_and(|id| next.contains(&cfg.loops[id].header)) {
            return false;
        }
        pending.extend(next.iter().filter(|&&it| seen.insert(it)));
    }
    cfg.dominates(first, second) && level == cfg.innermost_loop[second]
}

/// `inner` is how often the function called itself.
fn describe(function: &FunctionCost, tasks: &[Task], inner: u64, seconds: f64) -> LoopCost {
    let recurses = tasks.iter().any(|it| it.recurses);
    let entries = if recurses {
        function.entries.map(|all| all.saturating_sub(inner))
    } else {
        tasks[0].count
    };
    let entries = entries.into_iter().chain(tasks[0].count).min().unwrap_or(1).max(1);
    let total = tasks.iter().map(|it| it.share).sum::<f64>().min(function.share);
    LoopCost {
        entries,
        iterations: entries * tasks.len() as u64,
        nested: if recurses { (inner / tasks.len() as u64, inner) } else { (0, 0) },
        seconds: seconds * if recurses { function.share } else { total },
        tasks: tasks
            .iter()
            .map(|it| Task {
                share: it.share / if recurses { function.share } else { total },
                ..it.clone()
            })
            .collect(),
        depth: if recurses { function.depth.max(2) } else { 0 },
        ..LoopCost::default()
    }
}

/// Arguments may stand on later lines than their call.
fn last_line(body: &Body, value: ValueId) -> u32 {
    let operands = body[value]
        .operands
        .iter()
        .filter(|&&it| it < value && body[it].position > body[value].position);
    operands.map(|&it| last_line(body, it)).fold(body[value].position.line, u32::max)
}
