//! Hooks wherever control may pass from one task of a sequence to another, or out of them.

use super::TraceRequest;
use crate::ffi::Value;
use crate::instrument::start_of;
use itertools::Itertools;
use parcc_model::trace::Watched;

/// Each hook with the instruction that it precedes and its arguments.
pub fn hooks_of<'m>(
    function: Value<'m>,
    request: &TraceRequest,
) -> Vec<(&'static str, Value<'m>, Vec<u64>)> {
    let Some(start) = function.location().map(|it| request.place(it)) else { return Vec::new() };
    let mut found = Vec::new();
    for &sequence in
        request.sequences.iter().filter(|it| it.file == start.file && it.lines[0] >= start.line)
    {
        let count = sequence.lines.len() - 1;
        let task_of = |instruction: Value| {
            let line =
                instruction.locations().first().map(|it| it.line).filter(|&line| line > 0)?;
            Some(
                sequence
                    .lines
                    .partition_point(|&first| first <= line)
                    .checked_sub(1)
                    .unwrap_or(count),
            )
        };
        let blocks = function.blocks().map(|block| {
            let code = block.instructions().skip_while(|&it| it != start_of(block));
            let code = code.take_while_inclusive(|it| !it.must_be_tail_call());
            code.filter_map(|it| Some((it, task_of(it)?))).dedup_by(|a, b| a.1 == b.1).collect_vec()
        });
        let (blocks, cfg) = (blocks.collect_vec(), function.cfg());
        let is_here = blocks.iter().flatten().any(|it| it.1 < count);
        let Some(number) =
            is_here.then(|| (request.region_number)(Watched::Sequence(sequence.clone()))).flatten()
        else {
            continue;
        };
        for (steps, sources) in blocks.iter().zip(&cfg.predecessors) {
            let is_same = |from: &parcc_model::cfg::BlockId| {
                blocks[from.index()].last().map(|it| it.1) == steps.first().map(|it| it.1)
            };
            let changes =
                steps.iter().skip(usize::from(!sources.is_empty() && sources.iter().all(is_same)));
            found.extend(changes.map(|&(before, task)| {
                ("__parcc_task", before, vec![number.into(), task as u64, count as u64])
            }));
        }
    }
    found
}
