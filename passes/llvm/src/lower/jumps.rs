//! Clang leaves a scope by noting a number, ending the lives of its variables, and switching on that
//! number. Where that is all, a jump can go straight to its target.

use crate::ffi::{Block, LLVMOpcode, Value};
use itertools::Itertools;

const MOST_SCOPES: usize = 16;

pub fn successors(block: Block) -> Vec<Block> {
    target(block).map_or_else(|| block.successors().collect(), |only| vec![only])
}

fn target(block: Block) -> Option<Block> {
    let next = block.successors().exactly_one().ok()?;
    let (store, jump) = code(block).tuple_windows().last()?;
    (store.opcode() == Some(LLVMOpcode::LLVMStore) && jump.opcode() == Some(LLVMOpcode::LLVMBr))
        .then_some(())?;
    let (number, slot) = store.operands().collect_tuple()?;
    let number = number.integer().filter(|_| slot.opcode() == Some(LLVMOpcode::LLVMAlloca))?;
    let onward = |&block: &Block<'_>| {
        let (load, switch) = code(block).collect_tuple()?;
        // No variable of the source's is read at no place.
        let is_dispatch = load.opcode() == Some(LLVMOpcode::LLVMLoad)
            && load.operands().eq([slot])
            && load.location().is_none()
            && switch.opcode() == Some(LLVMOpcode::LLVMSwitch)
            && switch.operands().next() == Some(load);
        let case = switch.operands().skip(2).step_by(2).position(|it| it.integer() == Some(number));
        is_dispatch.then(|| case.map_or(0, |it| it + 1))
    };
    let has_phi =
        |block: &Block| block.instructions().any(|it| it.opcode() == Some(LLVMOpcode::LLVMPHI));
    let way = std::iter::successors(Some(next), |it| it.successors().nth(onward(it)?));
    way.take(MOST_SCOPES).take_while(|it| !has_phi(it)).last()
}

fn code(block: Block<'_>) -> impl Iterator<Item = Value<'_>> {
    let is_marker = |it: &Value| {
        it.callee().is_some_and(|it| {
            it.name().starts_with(b"llvm.lifetime.") || it.name().starts_with(b"llvm.dbg.")
        })
    };
    block.instructions().filter(move |it| !is_marker(it))
}
