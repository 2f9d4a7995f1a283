//! Removes what inlining and promotion leave behind.

use index_vec::{IndexVec, index_vec};
use parcc_model::cfg::BlockId;
use parcc_model::ir::{Body, Op, ValueId};
use rustc_hash::FxHashMap;

/// Makes every use of a key use its value. Replacements may form chains.
pub fn replace_uses(body: &mut Body, replacements: &FxHashMap<ValueId, ValueId>) {
    if replacements.is_empty() {
        return;
    }
    for operand in body.instructions.iter_mut().flat_map(|instruction| &mut instruction.operands) {
        while let Some(&replacement) = replacements.get(operand) {
            *operand = replacement;
        }
    }
}

/// Tells the phis after `new` that it has taken over the edges of `old`.
pub fn redirect_phis(body: &mut Body, old: BlockId, new: BlockId) {
    let phis: Vec<_> =
        body.blocks[new].successors.iter().flat_map(|&next| body.phis(next)).collect();
    for phi in phis {
        if let Op::Phi { from, .. } = &mut body.instructions[phi].op {
            from.iter_mut().filter(|source| **source == old).for_each(|source| *source = new);
        }
    }
}

/// Drops unreachable blocks, phis with one value and unused results, and joins straight blocks.
pub fn tidy(body: &mut Body) {
    let cfg = body.cfg();
    let mut replacements = FxHashMap::default();
    for &block in &cfg.order {
        for phi in body.phis(block).collect::<Vec<_>>() {
            let incoming =
                body.incoming(phi).filter(|(source, _)| cfg.predecessors[block].contains(source));
            let (sources, operands): (Vec<_>, _) = incoming.unzip();
            let instruction = &mut body.instructions[phi];
            instruction.operands = operands;
            if let Op::Phi { from, .. } = &mut instruction.op {
                *from = sources;
            }
            match instruction.operands[..] {
                [] => instruction.op = Op::Undefined,
                [only] => _ = replacements.insert(phi, only),
                _ => {}
            }
        }
        let Body { blocks, instructions, .. } = body;
        blocks[block].values.retain(|value| !replacements.contains_key(value));
        blocks[block]
            .values
            .sort_by_key(|&value| !matches!(instructions[value].op, Op::Phi { .. }));
    }
    replace_uses(body, &replacements);

    let mut is_kept: IndexVec<BlockId, bool> =
        body.blocks.indices().map(|block| cfg.is_reachable(block)).collect();
    for &block in &cfg.order {
        while let [next] = body.blocks[block].successors[..]
            && cfg.predecessors[next].len() == 1
        {
            let absorbed = std::mem::take(&mut body.blocks[next]);
            let joined = &mut body.blocks[block];
            joined.values.pop();
            joined.values.extend(absorbed.values);
            (joined.successors, joined.closes_loop) = (absorbed.successors, absorbed.closes_loop);
            is_kept[next] = false;
            redirect_phis(body, next, block);
        }
    }
    keep_blocks(body, &is_kept);
    remove_unused(body);
}

fn keep_blocks(body: &mut Body, is_kept: &IndexVec<BlockId, bool>) {
    let mut numbers = index_vec![BlockId::new(0); is_kept.len()];
    for (id, block) in
        std::mem::take(&mut body.blocks).into_iter_enumerated().filter(|(id, _)| is_kept[*id])
    {
        numbers[id] = body.blocks.push(block);
    }
    for block in &mut body.blocks {
        block.successors.iter_mut().for_each(|next| *next = numbers[*next]);
        for &value in &block.values {
            if let Op::Phi { from, .. } = &mut body.instructions[value].op {
                from.iter_mut().for_each(|source| *source = numbers[*source]);
            }
        }
    }
}

/// A load stays even if nothing uses it, and so does a read of a variable: both can race.
fn remove_unused(body: &mut Body) {
    let matters = |value: &ValueId| {
        body[*value].op.has_effect() || matches!(body[*value].op, Op::Load(_) | Op::Get(_))
    };
    let mut pending: Vec<_> = body.placed().map(|(_, value)| value).filter(matters).collect();
    let mut is_used: IndexVec<ValueId, bool> = index_vec![false; body.instructions.len()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_used[value], true) {
            pending.extend(&body[value].operands);
        }
    }
    body.blocks.iter_mut().for_each(|block| block.values.retain(|&value| is_used[value]));
}

/// Numbers the instructions afresh, without those that no block holds.
pub fn compact(body: &mut Body) {
    let mut numbers: IndexVec<ValueId, ValueId> =
        index_vec![ValueId::new(0); body.instructions.len()];
    let mut kept = IndexVec::with_capacity(body.placed().count());
    for value in body.blocks.iter_mut().flat_map(|block| &mut block.values) {
        numbers[*value] = kept.push(body.instructions[*value].clone());
        *value = numbers[*value];
    }
    kept.iter_mut()
        .flat_map(|instruction| &mut instruction.operands)
        .for_each(|operand| *operand = numbers[*operand]);
    body.instructions = kept;
}
