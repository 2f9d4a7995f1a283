//! Prepares function bodies for analysis, by inlining small callees and promoting locals to SSA.
//!
//! Nothing else is optimised: a store that an optimiser would delete still races in the source.

mod inline;
mod promote;
mod split;
mod tidy;

pub(crate) use inline::{Inlined, inline_calls, split_after};
pub(crate) use promote::promote;
pub(crate) use tidy::{redirect_phis, replace_uses, tidy};

use crate::library;
use index_vec::IndexVec;
use parcc_model::ir::{Body, Op};
use parcc_model::program::{FunctionId, Program};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// Accessors and operators are inlined, so that their callers' locals can be promoted.
const MOST_INSTRUCTIONS_OF_ACCESSOR: usize = 40;
const MOST_INSTRUCTIONS_OF_FORWARDER: usize = 8;
/// Allocator wrappers are inlined, so that each use is an allocation site of its own.
const MOST_INSTRUCTIONS_OF_ALLOCATOR: usize = 400;
const MOST_CALLS_OF_ALLOCATOR: usize = 6;
/// A function stops taking callees in once it has grown by this much.
const MOST_GROWTH: usize = 6_000;

/// Flattens every body. The functions in `hosts` hold loops to be judged: they are never inlined,
/// and the reads and writes of their variables stay marked. Returns what each function took in.
pub fn flatten(
    program: &mut Program,
    hosts: &FxHashSet<FunctionId>,
) -> IndexVec<FunctionId, Vec<Inlined>> {
    let mut taken_in: IndexVec<FunctionId, _> =
        program.functions.iter().map(|_| Vec::new()).collect();
    let mut is_inlinable: IndexVec<FunctionId, bool> =
        program.functions.iter().map(|_| false).collect();
    for level in levels(program) {
        let bodies: Vec<_> =
            level.iter().map(|&id| std::mem::take(&mut program.functions[id].body)).collect();
        let flattened: Vec<_> = (bodies.into_par_iter().zip(&level))
            .map(|(mut body, id)| {
                let limit = body.instructions.len() + MOST_GROWTH;
                let copies = inline_calls(program, &mut body, limit, |body, call, _| {
                    let symbol = &program.symbols[body.direct_callee(call)?];
                    match symbol.definitions() {
                        &[callee] if is_inlinable[callee] && !symbol.is_foreign => Some(callee),
                        _ => None,
                    }
                });
                let function = &program.functions[*id];
                if !function.returns_twice {
                    promote(&mut body, &|_| hosts.contains(id));
                }
                tidy::compact(&mut body);
                let is_plain =
                    !function.is_variadic && !function.returns_twice && !hosts.contains(id);
                let is_inlinable = is_plain && is_worth_inlining(program, &body);
                (body, is_inlinable, copies)
            })
            .collect();
        for (id, result) in level.into_iter().zip(flattened) {
            (program.functions[id].body, is_inlinable[id], taken_in[id]) = result;
        }
    }
    taken_in
}

/// Groups the functions so that each comes after those it calls directly, cycles apart.
fn levels(program: &Program) -> Vec<Vec<FunctionId>> {
    let mut graph = DiGraph::<(), ()>::new();
    program.functions.iter().for_each(|_| _ = graph.add_node(()));
    for (id, function) in program.functions.iter_enumerated() {
        for symbol in
            function.body.placed().filter_map(|(_, value)| function.body.direct_callee(value))
        {
            for callee in program.symbols[symbol].definitions() {
                graph.add_edge(NodeIndex::new(id.index()), NodeIndex::new(callee.index()), ());
            }
        }
    }
    let mut heights = vec![0; program.functions.len()];
    let mut levels: Vec<Vec<FunctionId>> = Vec::new();
    for node in kosaraju_scc(&graph).into_iter().flatten() {
        let height = graph.neighbors(node).map(|callee| heights[callee.index()]).max().unwrap_or(0);
        heights[node.index()] = height + 1;
        levels.resize(levels.len().max(height + 1), Vec::new());
        levels[height].push(FunctionId::new(node.index()));
    }
    levels
}

fn is_worth_inlining(program: &Program, body: &Body) -> bool {
    let mut size = 0;
    let (mut allocates, mut calls) = (false, 0);
    for (_, value) in body.placed() {
        match &body[value].op {
            Op::Local(_) if !body[value].operands.is_empty() => return false,
            Op::Integer(_) | Op::Real(_) | Op::Symbol(_) | Op::Parameter { .. } | Op::Jump => {}
            _ => size += 1,
        }
        let model = library::model_of(program, body, value);
        calls += usize::from(model.is_none() && matches!(body[value].op, Op::Call { .. }));
        allocates |= model.is_some_and(|model| model.allocates());
    }
    (allocates && size <= MOST_INSTRUCTIONS_OF_ALLOCATOR && calls <= MOST_CALLS_OF_ALLOCATOR)
        || (calls == 1 && size <= MOST_INSTRUCTIONS_OF_FORWARDER)
        || (calls == 0 && size <= MOST_INSTRUCTIONS_OF_ACCESSOR && body.cfg().loops.is_empty())
}
