//! Scalars that live in memory, as globals do, but that the statement assigns by name.
//!
//! A clause can give such a scalar to each thread, so within the statement it is lifted into a
//! variable. That holds only if nothing else in the loop touches its storage.

use super::{find_loop, loop_test};
use crate::flatten::promote;
use crate::whole::WholeProgram;
use parcc_model::atom::Storage;
use parcc_model::cfg::{BlockId, ENTRY};
use parcc_model::ir::{AliasClass, Body, Local, Op, Part, Transfer, Type, ValueId, Variable};
use parcc_model::position::{Position, Span};
use parcc_model::program::FunctionId;
use std::collections::BTreeMap;

pub struct Lifted {
    pub storage: Storage,
    pub variable: Variable,
    pub bytes: u64,
    /// Where the statement assigns it.
    pub position: Position,
}

pub fn lift(
    whole: &WholeProgram,
    host: FunctionId,
    span: Span,
    original_exit: BlockId,
    body: &mut Body,
) -> Vec<Lifted> {
    let cfg = body.cfg();
    let Some((_, exit)) = find_loop(body, &cfg, span).and_then(|id| loop_test(body, &cfg, id))
    else {
        return Vec::new();
    };
    let mut uses: BTreeMap<(Storage, Variable, Part), Vec<(ValueId, usize)>> = BTreeMap::new();
    for (_, user) in body.placed().filter(|&(_, value)| span.contains(body[value].anchor)) {
        for (index, &operand) in body[user].operands.iter().enumerate() {
            if let Some(scalar) = named_scalar(whole, body, span, operand) {
                uses.entry(scalar).or_default().push((user, index));
            }
        }
    }

    let mut lifted = Vec::new();
    for ((storage, variable, part), uses) in uses {
        let is_direct = |&(user, index): &(ValueId, usize)| {
            index == 0
                && matches!(body[user].op, Op::Load(moved) | Op::Store(moved) if moved.bytes == part.bytes && !moved.is_ordered)
        };
        let store = uses.iter().find(|(user, _)| matches!(body[*user].op, Op::Store(_)));
        let Some(&(store, _)) = store.filter(|_| uses.iter().all(is_direct)) else { continue };

        let (first, transfer) = (
            body.blocks[ENTRY].values[0],
            Transfer { bytes: part.bytes, class: AliasClass::Raw, is_ordered: false },
        );
        let local =
            Local { bytes: part.bytes, parts: vec![part], variable: Some(variable.clone()) };
        let local = body.add_beside(first, Op::Local(Box::new(local)), &[], Type::Pointer);
        let before = body.add_beside(first, Op::Pure, &[], part.ty);
        let start = body.add_beside(first, Op::Store(transfer), &[local, before], Type::Void);
        [local, before, start]
            .iter()
            .for_each(|&added| body.instructions[added].anchor = Position::NOWHERE);
        body.blocks[ENTRY].values.splice(0..0, [local, before, start]);
        uses.iter().for_each(|&(user, _)| body.instructions[user].operands[0] = local);
        if !matches!(storage, Storage::Global(global) if !whole.is_global_live(global, host, original_exit))
        {
            let read = body.add_beside(local, Op::Load(transfer), &[local], part.ty);
            let after_phis = body.phis(exit).count();
            body.blocks[exit].values.insert(after_phis, read);
        }
        lifted.push(Lifted {
            storage,
            variable,
            bytes: part.bytes,
            position: body[store].position,
        });
    }
    if !lifted.is_empty() {
        promote(body, &|_| true);
    }
    lifted
}

/// The outer scalar whose address a value is, unless a callee's text names it.
fn named_scalar(
    whole: &WholeProgram,
    body: &Body,
    span: Span,
    address: ValueId,
) -> Option<(Storage, Variable, Part)> {
    let (storage, variable, part) = match &body[address].op {
        Op::Symbol(symbol) if body[address].position == body[address].anchor => {
            let data = whole.program.symbols[*symbol]
                .data()
                .filter(|data| !data.is_thread_local && !data.is_aliased)?;
            (Storage::Global(*symbol), data.variable.clone()?, data.scalar?)
        }
        Op::Local(local) if let [only] = local.parts[..] => {
            (Storage::Local(address, local.variable.clone()), local.variable.clone()?, only)
        }
        _ => return None,
    };
    // The column of a static variable is unknown.
    let is_inner = span.contains(variable.declared)
        || span.contains(Position { column: span.start.column, ..variable.declared })
            && variable.declared.column == 0;
    (!is_inner).then_some((storage, variable, part))
}
