//! Hooks before loads, stores, copies and calls, and wherever memory gets a new owner.

use super::{TraceRequest, streams};
use crate::ffi::{Editor, LLVMOpcode, Module, Value};
use crate::instrument::{accepts_probes, start_of};
use rustc_hash::FxHashSet;

const READ: &str = "__parcc_on_read";
const WRITE: &str = "__parcc_on_write";

/// Allocators by the start of their names, with the arguments whose product is the size.
const ALLOCATORS: [(&str, usize, Option<usize>); 8] = [
    ("malloc", 0, None),
    ("calloc", 0, Some(1)),
    ("realloc", 1, None),
    ("aligned_alloc", 1, None),
    ("memalign", 1, None),
    ("valloc", 0, None),
    ("_Znwm", 0, None),
    ("_Znam", 0, None),
];

pub fn mark(module: &Module, request: &TraceRequest) {
    let editor = module.editor();
    for function in module.defined_functions().filter(|&function| accepts_probes(function)) {
        renew_locals(module, &editor, function);
        let instructions: Vec<_> =
            function.blocks().flat_map(|block| block.instructions()).collect();
        editor.move_before(start_of(function.blocks().next().expect("a definition has an entry")));
        let callers = editor.call_for_word("__parcc_callers");
        let calls_code = |call: Value| {
            call.callee().is_some_and(|callee| {
                !callee.name().starts_with(b"llvm.") && !callee.name().starts_with(b"__parcc")
            })
        };
        let has_calls = instructions.iter().copied().any(calls_code);
        for (index, &instruction) in instructions.iter().enumerate() {
            let site = |names_variable| {
                let locations =
                    instruction.locations().into_iter().filter(|location| location.line != 0);
                let places = locations.map(|location| request.place(location)).collect();
                editor.word((request.site_number)(places, names_variable).into())
            };
            editor.move_before(instruction);
            let mut accesses = accesses_of(module, &editor, instruction);
            if let Some(transfer) = streams::transfer_by(&editor, instruction) {
                editor.call(
                    transfer.hook,
                    &[&transfer.arguments[..], &[callers, site(false)]].concat(),
                );
                accesses.extend(transfer.buffer.map(|(start, bytes, is_written)| {
                    (if is_written { WRITE } else { READ }, start, bytes)
                }));
            }
            for (hook, address, bytes) in accesses {
                let root = root_of(address);
                if !(root.is_variable() && root.is_read_only()) && address.is_plain_pointer() {
                    editor.call(
                        hook,
                        &[address, editor.to_word(bytes), callers, site(names_variable(root))],
                    );
                }
            }
            let is_after_tail_call = || index > 0 && instructions[index - 1].must_be_tail_call();
            if calls_code(instruction) {
                editor.call("__parcc_on_call", &[callers, site(false)]);
            } else if has_calls
                && instruction.opcode() == Some(LLVMOpcode::LLVMRet)
                && !is_after_tail_call()
            {
                editor.call("__parcc_on_return", &[callers]);
            }
            if let Some((count, size)) = allocated_by(&editor, instruction) {
                let after = instruction
                    .block_after()
                    .filter(|block| block.has_one_predecessor())
                    .map(start_of);
                if let Some(after) = if instruction.opcode() == Some(LLVMOpcode::LLVMInvoke) {
                    after
                } else {
                    instructions.get(index + 1).copied()
                } {
                    editor.move_before(after);
                    editor.call(
                        "__parcc_on_allocation",
                        &[
                            instruction,
                            editor.multiply(editor.to_word(count), editor.to_word(size)),
                        ],
                    );
                }
            }
        }
    }
}

/// Marks where the life of each local begins: at its marker, else its declaration, else its `alloca`.
fn renew_locals<'m>(module: &'m Module, editor: &Editor<'m>, function: Value<'m>) {
    use LLVMOpcode::LLVMAlloca;
    let instructions: Vec<_> = function.blocks().flat_map(|block| block.instructions()).collect();
    let is_call_of = |call: &Value, name: &[u8]| {
        call.callee().is_some_and(|callee| callee.name().starts_with(name))
    };
    let markers = instructions.iter().filter(|call| is_call_of(call, b"llvm.lifetime.start"));
    let markers: Vec<_> =
        markers.filter_map(|&call| Some((call.arguments().nth(1)?, call))).collect();
    let marked: FxHashSet<_> = markers.iter().map(|marker| marker.0).collect();
    let declarations = instructions.iter().filter(|call| is_call_of(call, b"llvm.dbg.declare"));
    let declarations =
        declarations.filter_map(|&call| Some((call.arguments().next()?.node_operand(0)?, call)));
    let after = |index: usize| {
        instructions[index..].iter().copied().find(|next| next.opcode() != Some(LLVMAlloca))
    };
    let allocations =
        instructions.iter().enumerate().filter_map(|(index, &local)| Some((local, after(index)?)));
    let unmarked = declarations.chain(allocations).filter(|(local, _)| !marked.contains(local));
    for (local, before) in unmarked
        .chain(markers.iter().copied())
        .filter(|(local, _)| local.opcode() == Some(LLVMAlloca))
    {
        editor.move_before(before);
        let count = editor.to_word(local.operands().next().expect("a local has a count"));
        editor.call(
            "__parcc_on_allocation",
            &[local, editor.multiply(count, editor.word(module.size_of(local.held_type())))],
        );
    }
}

/// Each hook that an instruction needs, with an address and a number of bytes.
fn accesses_of<'m>(
    module: &'m Module,
    editor: &Editor<'m>,
    instruction: Value<'m>,
) -> Vec<(&'static str, Value<'m>, Value<'m>)> {
    let size = |ty| editor.word(module.stored_size_of(ty));
    let operands: Vec<_> = instruction.operands().collect();
    let calls = |names: &[&[u8]]| {
        instruction
            .callee()
            .is_some_and(|callee| names.iter().any(|name| callee.name().starts_with(name)))
    };
    match (instruction.opcode(), &operands[..]) {
        (Some(LLVMOpcode::LLVMLoad), &[from]) => vec![(READ, from, size(instruction.ty()))],
        (Some(LLVMOpcode::LLVMStore), &[value, to]) => vec![(WRITE, to, size(value.ty()))],
        (_, &[to, from, bytes, ..]) if calls(&[b"llvm.memcpy", b"llvm.memmove"]) => {
            vec![(READ, from, bytes), (WRITE, to, bytes)]
        }
        (_, &[to, _, bytes, ..]) if calls(&[b"llvm.memset"]) => vec![(WRITE, to, bytes)],
        // A structure that is passed by value is copied by the call itself.
        _ => (0..)
            .zip(instruction.callee().iter().flat_map(|_| instruction.arguments()))
            .filter_map(|(index, argument)| {
                Some((READ, argument, size(instruction.type_copied_by_call(index)?)))
            })
            .collect(),
    }
}

fn allocated_by<'m>(editor: &Editor<'m>, call: Value<'m>) -> Option<(Value<'m>, Value<'m>)> {
    let name = call.callee()?.name();
    let is_it = |known: &str| {
        name == known.as_bytes() || (known.starts_with("_Z") && name.starts_with(known.as_bytes()))
    };
    let &(_, count, size) = ALLOCATORS
        .iter()
        .find(|allocator| is_it(allocator.0))
        .filter(|_| call.is_plain_pointer())?;
    let number = |index| {
        call.arguments().nth(index).filter(|argument| argument.ty().integer_bits().is_some())
    };
    Some((number(count)?, size.map_or(Some(editor.word(1)), number)?))
}

/// The variable or pointer that an address is a fixed part of.
fn root_of(address: Value) -> Value {
    let is_fixed_part = address.opcode() == Some(LLVMOpcode::LLVMGetElementPtr)
        && address.operands().skip(1).all(|index| index.integer().is_some());
    address.operands().next().filter(|_| is_fixed_part).map_or(address, root_of)
}

/// `std::max` and its kin choose between the addresses of their arguments.
fn names_variable(root: Value) -> bool {
    let is_variable =
        |value: Value| value.is_variable() || value.opcode() == Some(LLVMOpcode::LLVMAlloca);
    let is_choice = matches!(root.opcode(), Some(LLVMOpcode::LLVMPHI | LLVMOpcode::LLVMSelect));
    is_variable(root) || (is_choice && root.operands().any(is_variable))
}
