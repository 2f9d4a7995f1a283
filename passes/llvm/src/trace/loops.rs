//! Hooks at the entries, iterations and exits of the traced loops.

use super::TraceRequest;
use crate::ffi::{Editor, LLVMOpcode, Module, Value};
use crate::instrument::{accepts_probes, start_of};
use rustc_hash::FxHashSet;

pub fn mark(module: &Module, request: &TraceRequest) {
    let editor = module.editor();
    for function in module.defined_functions().filter(|&function| accepts_probes(function)) {
        let (blocks, cfg): (Vec<_>, _) = (function.blocks().collect(), function.cfg());
        let mut frame = None;
        for (id, found) in cfg.loops.iter_enumerated() {
            let keyword = found.latches.iter().find_map(|latch| {
                blocks[latch.index()]
                    .terminator()
                    .metadata("llvm.loop")?
                    .node_operand(1)?
                    .location()
            });
            let Some(number) =
                keyword.and_then(|keyword| (request.loop_number)(request.place(keyword)))
            else {
                continue;
            };
            let frame = *frame.get_or_insert_with(|| {
                keep_locals_in_memory(&editor, function);
                editor.keep_out_of_line(function);
                editor.move_before(blocks[0].instructions().next().unwrap_or(start_of(blocks[0])));
                editor.local_word()
            });
            let entries = cfg
                .entering_blocks(id)
                .map(|block| ("__parcc_on_enter", blocks[block.index()].terminator()));
            let exits: FxHashSet<_> = cfg.exits(id).map(|(_, to)| to).collect();
            let exits = exits
                .into_iter()
                .map(|block| ("__parcc_on_leave", start_of(blocks[block.index()])));
            for (hook, before) in exits
                .chain(entries)
                .chain([("__parcc_on_iterate", start_of(blocks[found.header.index()]))])
            {
                editor.move_before(before);
                editor.call(hook, &[frame, editor.word(number.into())]);
            }
        }
    }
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
        editor.call("__parcc_on_allocation", &[local, editor.word(0), editor.word(0)]);
    }
}
