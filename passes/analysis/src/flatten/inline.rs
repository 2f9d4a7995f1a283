//! Replaces calls by copies of their callees. The caller's landing pads must have no phis.

use super::tidy::{redirect_phis, replace_uses};
use parcc_model::cfg::BlockId;
use parcc_model::ir::{Block, Body, Op, Type, ValueId};
use parcc_model::position::Position;
use parcc_model::program::{FunctionId, Program};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// A callee's copy in its caller.
#[derive(Clone, Copy)]
pub struct Inlined {
    pub callee: FunctionId,
    pub anchor: Position,
    /// The copy of the callee's first instruction. The others follow in order.
    pub first: ValueId,
}

/// Inlines the calls for which `callee_of` gives a function, as far as the body stays within
/// `limit` instructions.
pub fn inline_calls(
    program: &Program,
    body: &mut Body,
    limit: usize,
    callee_of: impl Fn(&Body, ValueId, &[Inlined]) -> Option<FunctionId>,
) -> Vec<Inlined> {
    let (mut results, mut copies) = (FxHashMap::default(), Vec::new());
    let mut pending: VecDeque<_> = body.blocks.indices().collect();
    while let Some(block) = pending.pop_front() {
        let found = body.blocks[block].values.iter().enumerate().find_map(|(index, &call)| {
            let is_call = matches!(body[call].op, Op::Call { .. });
            let id = is_call.then(|| callee_of(body, call, &copies))??;
            let callee = &program.functions[id];
            if body.instructions.len() + callee.body.instructions.len() > limit {
                return None;
            }
            let mut parameters =
                callee.body.instructions.iter().filter_map(|instruction| match instruction.op {
                    Op::Parameter { index, .. } => Some((index as usize, instruction.ty)),
                    _ => None,
                });
            // C lets a call disagree with its callee.
            let arguments = &body[call].operands[1..];
            let agrees = arguments.len() == callee.parameter_count
                && parameters.all(|(index, ty)| body[arguments[index]].ty == ty);
            agrees.then_some((index, id))
        });
        if let Some((index, callee)) = found {
            let call = body.blocks[block].values[index];
            let (first, rest, result) = inline(body, block, index, &program.functions[callee].body);
            copies.push(Inlined { callee, anchor: body[call].anchor, first });
            results.insert(call, result);
            pending.push_front(rest);
            pending.extend(body.blocks.indices().skip(rest.index() + 1));
        }
    }
    replace_uses(body, &results);
    copies
}

/// Returns the first copied instruction, the block that continues after the call, and the call's result.
fn inline(
    body: &mut Body,
    block: BlockId,
    index: usize,
    callee: &Body,
) -> (ValueId, BlockId, ValueId) {
    let call = body.blocks[block].values[index];
    let pad = body.landing_pad(block).filter(|_| index + 2 == body.blocks[block].values.len());
    let rest = split_after(body, block, index);
    body.blocks[rest].successors.truncate(if pad.is_some() { 1 } else { usize::MAX });
    let (first_block, first_value) = (body.blocks.len(), body.instructions.len());
    body.blocks[block].values.remove(index);
    body.blocks[block].successors = vec![BlockId::new(first_block)];

    let (anchor, arguments) = (body[call].anchor, body[call].operands.clone());
    let copy_of = |value: ValueId| match callee[callee.underlying(value)].op {
        Op::Parameter { index, .. } => arguments[index as usize + 1],
        _ => callee.underlying(value) + first_value,
    };
    for instruction in &callee.instructions {
        let mut copy = instruction.clone();
        copy.anchor = anchor;
        copy.operands.iter_mut().for_each(|operand| *operand = copy_of(*operand));
        match &mut copy.op {
            Op::Phi { from, slot } => {
                from.iter_mut().for_each(|source| *source += first_block);
                *slot = None;
            }
            Op::Local(local) => local.variable = None,
            _ => {}
        }
        body.instructions.push(copy);
    }

    let (mut from, mut returned) = (Vec::new(), Vec::new());
    for original in &callee.blocks {
        let values = original.values.iter().filter(|&&value| {
            !matches!(callee[value].op, Op::Parameter { .. } | Op::Get(_) | Op::Set(_))
        });
        let mut copy = Block {
            values: values.map(|&value| value + first_value).collect(),
            successors: original.successors.iter().map(|&next| next + first_block).collect(),
            closes_loop: original.closes_loop,
        };
        let end =
            &mut body.instructions[*copy.values.last().expect("a block ends in a terminator")];
        match (&end.op, pad) {
            (Op::Return, _) => {
                from.extend(end.operands.first().map(|_| body.blocks.next_idx()));
                returned.extend(end.operands.pop());
                (end.op, copy.successors) = (Op::Jump, vec![rest]);
            }
            (Op::Resume, Some(pad)) => (end.op, copy.successors) = (Op::Jump, vec![pad]),
            _ => {}
        }
        body.blocks.push(copy);
    }
    let result = body.add_beside(call, Op::Phi { from, slot: None }, &returned, body[call].ty);
    body.blocks[rest].values.insert(0, result);
    if let Some(pad) = pad {
        (first_block..body.blocks.len()).for_each(|copy| unwind_to(body, BlockId::new(copy), pad));
    }
    (ValueId::new(first_value), rest, result)
}

/// Gives each call of a block that may throw, and has no landing pad, this one.
fn unwind_to(body: &mut Body, mut block: BlockId, pad: BlockId) {
    loop {
        let values = &body.blocks[block].values;
        let unhandled =
            values.len() - if body.landing_pad(block).is_some() { 2 } else { 1 }.min(values.len());
        let may_throw = |&value: &ValueId| body[value].op == Op::Call { may_unwind: true };
        let Some(index) = values[..unhandled].iter().position(may_throw) else { return };
        let rest = split_after(body, block, index);
        body.blocks[block].successors.push(pad);
        block = rest;
    }
}

/// Moves what follows an instruction into a new block, and returns that.
pub fn split_after(body: &mut Body, block: BlockId, index: usize) -> BlockId {
    let rest = body.blocks.next_idx();
    let jump = body.add_beside(body.blocks[block].values[index], Op::Jump, &[], Type::Void);
    let first = &mut body.blocks[block];
    let second = Block {
        values: first.values.split_off(index + 1),
        successors: std::mem::replace(&mut first.successors, vec![rest]),
        closes_loop: first.closes_loop.take(),
    };
    first.values.push(jump);
    body.blocks.push(second);
    redirect_phis(body, block, rest);
    rest
}
