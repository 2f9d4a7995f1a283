//! Hooks at the entries, steps and exits of the traced loops and bodies. A body takes a step at each
//! line of its own.

use super::{TraceRequest, sequences};
use crate::ffi::{Editor, LLVMOpcode, Module, Value};
use crate::instrument::{accepts_probes, start_of};
use itertools::Itertools;
use parcc_model::cfg::{ENTRY, LoopId};
use parcc_model::trace::{Place, Watched};
use rustc_hash::FxHashSet;

const ITERATE: &str = "__parcc_on_iterate";
const LEAVE: &str = "__parcc_on_leave";
const ENTER_BODY: &str = "__parcc_enter_block";

pub fn mark(module: &Module, request: &TraceRequest) {
    let editor = module.editor();
    for function in module.defined_functions().filter(|&function| accepts_probes(function)) {
        let hooks = hooks_of(function, request);
        let tasks = sequences::hooks_of(function, request);
        let Some(entry) =
            function.blocks().next().filter(|_| !hooks.is_empty() || !tasks.is_empty())
        else {
            continue;
        };
        keep_locals_in_memory(&editor, function);
        editor.keep_out_of_line(function);
        editor.move_before(entry.instructions().next().unwrap_or(start_of(entry)));
        let frame = editor.local_word();
        // One region is left before the next is entered at the same place, and tasks hold whole loops.
        let (leaving, others): (Vec<_>, Vec<_>) =
            hooks.into_iter().partition(|hook| hook.0 == LEAVE);
        let plain = |(hook, before, number): (_, _, u32)| (hook, before, vec![number.into()]);
        for (hook, before, words) in
            leaving.into_iter().map(plain).chain(tasks).chain(others.into_iter().map(plain))
        {
            editor.move_before(before);
            editor.call(
                hook,
                &[frame]
                    .into_iter()
                    .chain(words.into_iter().map(|it| editor.word(it)))
                    .collect_vec(),
            );
        }
    }
}

/// Each hook with the instruction that it precedes and its region, outer regions first.
fn hooks_of<'m>(
    function: Value<'m>,
    request: &TraceRequest,
) -> Vec<(&'static str, Value<'m>, u32)> {
    let (blocks, cfg): (Vec<_>, _) = (function.blocks().collect(), function.cfg());
    let steps = |level: Option<LoopId>| {
        let own = cfg.order.iter().filter(|&&block| cfg.innermost_loop[block] == level);
        own.flat_map(|block| {
            let block = blocks[block.index()];
            let code = block
                .instructions()
                .skip_while(move |&it| it != start_of(block))
                .take_while_inclusive(|it| !it.must_be_tail_call());
            let lines = code.filter_map(|it| Some((it, it.locations().first()?.line)));
            lines.dedup_by(|a, b| a.1 == b.1).map(|(first, _)| (ITERATE, first))
        })
        .collect_vec()
    };
    let mut found = Vec::new();
    let mut add = |watched, hooks: &dyn Fn() -> Vec<(&'static str, Value<'m>)>| {
        if let Some(number) = (request.region_number)(watched) {
            found.extend(hooks().into_iter().map(|(hook, before)| (hook, before, number)));
        }
    };
    if let Some(start) = function.location() {
        add(Watched::Body(Place { column: 0, ..request.place(start) }), &|| {
            let ends = blocks.iter().filter(|block| {
                block.successors().next().is_none()
                    && !block.instructions().any(Value::must_be_tail_call)
            });
            let ends = ends.map(|block| (LEAVE, block.terminator())).collect();
            [vec![(ENTER_BODY, start_of(blocks[ENTRY.index()]))], steps(None), ends].concat()
        });
    }
    for (id, inner) in cfg.loops.iter_enumerated() {
        let keyword = inner.latches.iter().find_map(|latch| {
            blocks[latch.index()].terminator().metadata("llvm.loop")?.node_operand(1)?.location()
        });
        let Some(keyword) = keyword.map(|keyword| request.place(keyword)) else { continue };
        let header = start_of(blocks[inner.header.index()]);
        let exits = cfg.exits(id).map(|(_, to)| to).unique();
        let exits = exits.map(|block| (LEAVE, start_of(blocks[block.index()]))).collect_vec();
        add(Watched::Loop(keyword.clone()), &|| {
            let entries = cfg
                .entering_blocks(id)
                .map(|block| ("__parcc_enter", blocks[block.index()].terminator()));
            entries.chain([(ITERATE, header)]).chain(exits.clone()).collect()
        });
        add(Watched::Body(keyword), &|| {
            [vec![(ENTER_BODY, header)], steps(Some(id)), exits.clone()].concat()
        });
    }
    found
}

/// Shows a hook each local whose address is used for more than a plain load or store.
fn keep_locals_in_memory<'m>(editor: &Editor<'m>, function: Value<'m>) {
    let instructions = function.blocks().flat_map(|block| block.instructions());
    let addresses = instructions.flat_map(|user| {
        let is_marker =
            user.callee().is_some_and(|callee| callee.name().starts_with(b"llvm.lifetime"));
        let count = match user.opcode() {
            Some(LLVMOpcode::LLVMStore) => 1,
            opcode => {
                if is_marker || opcode == Some(LLVMOpcode::LLVMLoad) {
                    0
                } else {
                    usize::MAX
                }
            }
        };
        user.operands().take(count)
    });
    let addresses: FxHashSet<_> = addresses.collect();
    let Some(entry) = function.blocks().next() else { return };
    let start = start_of(entry);
    for local in entry
        .instructions()
        .take_while(|&local| local != start)
        .filter(|local| addresses.contains(local))
        .collect::<Vec<_>>()
    {
        editor.move_before(start);
        editor.call("__parcc_on_allocation", &[local, editor.word(0)]);
    }
}
