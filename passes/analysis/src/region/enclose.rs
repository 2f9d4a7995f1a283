//! Makes a loop of code that is none, so that it can be judged as one iteration.

use super::{find_loop, loop_test};
use crate::flatten::{redirect_phis, replace_uses, split_after, tidy};
use crate::whole::ends_the_run;
use itertools::Itertools;
use parcc_model::cfg::{BlockId, Cfg, ENTRY};
use parcc_model::ir::{Block, Body, Op, Type, ValueId};
use parcc_model::position::{Position, Span};

/// A block, and an index into its instructions.
type Point = (BlockId, usize);

/// Puts a function's code into a loop, each return becoming the end of an iteration.
pub fn function(body: &mut Body, span: Span) {
    let first = body.blocks[ENTRY].values[0];
    let [start, header, latch] = [0, 1, 2].map(|offset| body.blocks.next_idx() + offset);
    let mut code = std::mem::take(&mut body.blocks[ENTRY]);
    let mut before: Vec<_> = code
        .values
        .extract_if(.., |value| matches!(body[*value].op, Op::Parameter { .. }))
        .collect();
    body.blocks.push(code);
    redirect_phis(body, ENTRY, start);
    for block in body.blocks.iter_mut().skip(1) {
        let end =
            &mut body.instructions[*block.values.last().expect("a block ends in a terminator")];
        if end.op == Op::Return {
            // A switch keeps the returned value in use.
            let op = if end.operands.is_empty() { Op::Jump } else { Op::Switch };
            (block.successors, end.op) = (vec![latch; 1 + end.operands.len()], op);
        }
    }
    let [enter, begin, repeat] =
        [(); 3].map(|()| body.add_beside(first, Op::Jump, &[], Type::Void));
    before.push(enter);
    before.iter().for_each(|&value| body.instructions[value].anchor = Position::NOWHERE);
    body.blocks[ENTRY] = Block { values: before, successors: vec![header], closes_loop: None };
    body.blocks.push(Block { values: vec![begin], successors: vec![start], closes_loop: None });
    body.blocks.push(Block {
        values: vec![repeat],
        successors: vec![header],
        closes_loop: Some(span),
    });
}

/// Returns where the function goes on: after an instruction, or else at the start of a block.
pub fn statements(
    body: &mut Body,
    span: Span,
    is_whole: bool,
) -> Option<(BlockId, Option<ValueId>)> {
    let (first, last) = ends(body, &body.cfg(), span, is_whole)?;
    let before = last.1.checked_sub(1).map(|index| body.blocks[last.0].values[index]);
    let before = before.filter(|&it| !matches!(body[it].op, Op::Phi { .. }));
    let rest = split_at(body, last);
    let jump = *body.blocks[last.0].values.last()?;
    let unknown = body.add_beside(jump, Op::Undefined, &[], Type::Integer { bits: 1 });
    let repeat = body.add_beside(jump, Op::Branch, &[unknown], Type::Void);
    let latch = body.blocks.push(Block {
        values: vec![unknown, repeat],
        successors: Vec::new(),
        closes_loop: Some(span),
    });
    body.blocks[last.0].successors = vec![latch];
    let header = split_at(body, first);
    body.blocks[latch].successors = vec![header, rest];
    Some((last.0, before))
}

/// Variables enter with the values that they have, and no other iteration changes them.
pub fn run_once(body: &mut Body, span: Span) {
    let cfg = body.cfg();
    let Some(id) = find_loop(body, &cfg, span) else { return };
    let header = cfg.loops[id].header;
    let first = |phi| Some((phi, body.incoming(phi).find(|it| !cfg.loop_contains(id, it.0))?.1));
    let firsts: rustc_hash::FxHashMap<_, _> = body.phis(header).filter_map(first).collect();
    body.blocks[header].values.retain(|it| !firsts.contains_key(it));
    replace_uses(body, &firsts);
    tidy(body);
}

fn split_at(body: &mut Body, (block, index): Point) -> BlockId {
    let mark = body.add_beside(body.blocks[block].values[index], Op::Undefined, &[], Type::Void);
    body.instructions[mark].anchor = Position::NOWHERE;
    body.blocks[block].values.insert(index, mark);
    split_after(body, block, index)
}

/// The point before the text, and the one after it.
fn ends(body: &Body, cfg: &Cfg, span: Span, is_whole: bool) -> Option<(Point, Point)> {
    let is_inside = |value: &ValueId| {
        span.contains(body[*value].anchor)
            && !matches!(body[*value].op, Op::Phi { .. } | Op::Local(_) | Op::Parameter { .. })
    };
    let is_on_path = |block| {
        cfg.dominators(block)
            .all(|it| cfg.dominator[it].is_none_or(|above| body.landing_pad(above) != Some(it)))
    };
    let code = cfg.order.iter().filter(|&&block| is_on_path(block)).flat_map(|&block| {
        let values = &body.blocks[block].values;
        values[..values.len() - 1].iter().positions(is_inside).map(move |index| (block, index))
    });
    let code = code.collect_vec();
    let is_own = |id| body.loop_span(&cfg.loops[id]).is_some_and(|it| span.contains(it.start));
    let holds_all = |id| {
        !is_own(id)
            && code
                .iter()
                .all(|it| cfg.loop_contains(id, it.0) || ends_the_run(body, it.0).is_some())
    };
    let level = cfg.loops_around(code.first()?.0).find(|&id| holds_all(id));
    let is_top = |&block: &BlockId| {
        cfg.innermost_loop[block] == level && code.iter().all(|it| cfg.dominates(block, it.0))
    };
    let top = cfg.dominators(code[0].0).find(is_top)?;
    let first = if top == code[0].0 { code[0] } else { (top, body.blocks[top].values.len() - 1) };

    let anchor = |point: &&Point| body[body.blocks[point.0].values[point.1]].anchor;
    let mut own_loops =
        cfg.loops.iter_enumerated().filter(|it| is_own(it.0) && it.1.parent == level);
    let last_loop =
        own_loops.rfind(|it| body.loop_span(it.1).is_some_and(|it| it.end.line == span.end.line));
    let last = match last_loop {
        Some((id, _)) if is_whole => {
            let exit = loop_test(body, cfg, id)?.1;
            code.iter()
                .rfind(|it| it.0 == exit)
                .map_or((exit, body.phis(exit).count()), |it| (exit, it.1 + 1))
        }
        _ => {
            let line = code.iter().map(|it| anchor(&it).line).max()?;
            let ending = code.iter().rfind(|it| anchor(it).line == line)?;
            let later =
                code.iter().rfind(|it| cfg.dominates(ending.0, it.0) && is_whole).unwrap_or(ending);
            (later.0, later.1 + 1)
        }
    };
    (!is_whole || cfg.innermost_loop[last.0] == level).then_some((first, last))
}
