//! Finds the loop that carries each sampled reuse of an address.
//!
//! It is the outermost one around both accesses that went on to another iteration, and was not
//! entered anew. A reuse with an allocation in between may be of another object, and is dropped.

use itertools::Itertools;
use parcc_model::build::Unit;
use parcc_model::cfg::BlockId;
use parcc_model::ir::Body;
use parcc_model::position::Span;
use parcc_model::profile::{Frame, Profile, Reuse};
use parcc_model::program::{FunctionId, Program};
use parcc_model::trace::{Dependence, Place, Site};
use rustc_hash::{FxHashMap, FxHashSet};

/// The starts of the names of the functions that begin or end an object's life.
const ALLOCATORS: [&str; 7] = ["malloc", "calloc", "realloc", "free", "munmap", "_Zn", "_Zd"];

/// `loops` holds those around each of the profile's frames, outermost first.
pub fn carried(
    program: &Program,
    units: &[Unit],
    profile: &Profile,
    loops: &[Vec<Span>],
) -> Vec<(Span, Dependence)> {
    let units: FxHashMap<_, _> =
        units.iter().zip(&program.unit_functions).map(|it| (it.0.id, it)).collect();
    let describe = |reuse: &Reuse| {
        let changes = reuse.changes.iter().filter_map(|&(unit, index, amount)| {
            let (unit, functions) = units.get(&unit)?;
            let counter = unit.counters.get(index).filter(|counter| !counter.is_squared)?;
            Some(((functions[counter.function as usize], BlockId::from_raw(counter.block)), amount))
        });
        let changes: FxHashMap<_, _> = changes.collect();
        let running = running_loops(program, &changes);
        let frames = reuse.chains[0].iter().zip(&reuse.chains[1]);
        let mut common = frames.enumerate().take_while_inclusive(|(_, (a, b))| a == b);
        let (depth, span, distance) = common.find_map(|(depth, (&a, &b))| {
            let mut around =
                loops[a as usize].iter().filter(|span| loops[b as usize].contains(span));
            around.find_map(|span| Some((depth, *span, *running.get(span)?)))
        })?;
        let is_in_callee = reuse.chains.iter().any(|chain| chain.len() > depth + 1);
        let place = |&frame: &u32| {
            let Frame { file, line, column } = profile.frames[frame as usize].clone();
            Place { file, line, column }
        };
        let [earlier, later] = reuse.chains.each_ref().map(|chain| Site {
            places: chain[depth..].iter().rev().map(place).collect(),
            ..Site::default()
        });
        let dependence =
            Dependence { kind: reuse.kind, earlier, later, distance: Some(distance), count: 1 };
        (!(reuse.is_local && is_in_callee || allocates(program, changes.keys().copied())))
            .then_some((span, dependence))
    };
    profile.reuses.iter().filter_map(describe).collect()
}

/// The loops that advanced within one entry, and by how many iterations.
fn running_loops(
    program: &Program,
    changes: &FxHashMap<(FunctionId, BlockId), u64>,
) -> FxHashMap<Span, u64> {
    let mut found = FxHashMap::default();
    for function in changes.keys().map(|key| key.0).unique() {
        let body = &program.functions[function].body;
        let cfg = body.cfg();
        for (id, inner) in cfg.loops.iter_enumerated() {
            if cfg.entering_blocks(id).all(|block| !changes.contains_key(&(function, block))) {
                found.extend(
                    body.loop_span(inner).zip(changes.get(&(function, inner.header)).copied()),
                );
            }
        }
    }
    found
}

/// Whether some blocks may allocate or free memory, themselves or through library code.
fn allocates(program: &Program, blocks: impl Iterator<Item = (FunctionId, BlockId)>) -> bool {
    let callees = |body: &Body, block: BlockId| {
        body.blocks[block].values.iter().filter_map(|&call| body.direct_callee(call)).collect_vec()
    };
    let mut pending = blocks
        .flat_map(|(function, block)| callees(&program.functions[function].body, block))
        .collect_vec();
    let mut seen = FxHashSet::default();
    while let Some(symbol) = pending.pop() {
        let symbol = &program.symbols[symbol];
        if symbol.is_foreign && ALLOCATORS.iter().any(|name| symbol.name.starts_with(name)) {
            return true;
        }
        for function in symbol
            .definitions()
            .iter()
            .filter(|&&id| seen.insert(id))
            .map(|&id| &program.functions[id])
        {
            if !program.files[function.position.file].is_own {
                pending.extend(
                    function.body.blocks.indices().flat_map(|block| callees(&function.body, block)),
                );
            }
        }
    }
    false
}
