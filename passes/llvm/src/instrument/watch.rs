//! Lets the runtime watch the accesses that analysis is likely to leave open: stores whose subscript
//! comes from the data, and the other accesses to the same array in the same loop. Such a loop is not
//! vectorised, so one more test costs it little.

use crate::ffi::LLVMOpcode::*;
use crate::ffi::{Module, Value};
use itertools::Itertools;
use parcc_runtime::layout::{IS_OF_LOCAL, IS_WRITE};
use rustc_hash::{FxHashMap, FxHashSet};

pub const HOOKS: &str = include_str!("watch.ll");

/// How many instructions are followed back from a subscript.
const MOST_STEPS: usize = 64;

/// Returns whether it added any call of [`HOOKS`].
pub fn add<'m>(module: &'m Module, function: Value<'m>) -> bool {
    let is_subscripted = |it: Value| it.opcode() == Some(LLVMStore) && Access::of(it).is_some();
    if !function.blocks().flat_map(|block| block.instructions()).any(is_subscripted) {
        return false;
    }
    let (blocks, cfg, editor): (Vec<_>, _, _) =
        (function.blocks().collect(), function.cfg(), module.editor());
    let by_loop = cfg.order.iter().into_group_map_by(|&&block| cfg.innermost_loop[block]);
    let in_loops = by_loop.iter().filter(|(id, _)| id.is_some()).flat_map(|(_, own)| own);
    let reborn: FxHashSet<_> = in_loops
        .flat_map(|block| blocks[block.index()].instructions())
        .filter(|call| call.callee().is_some_and(|it| it.name().starts_with(b"llvm.lifetime")))
        .filter_map(|call| call.arguments().nth(1))
        .collect();
    let mut has_added = false;
    for (_, own) in by_loop.into_iter().sorted() {
        let code = own.iter().flat_map(|block| blocks[block.index()].instructions()).collect_vec();
        let accesses = code.iter().filter_map(|&it| Access::of(it)).collect_vec();
        let assigned = code.iter().filter(|it| it.opcode() == Some(LLVMStore));
        let assigned = assigned.filter_map(|store| store.operands().rev().collect_tuple());
        let assigned = assigned.into_group_map().into_iter().collect();
        let scattered = accesses
            .iter()
            .filter(|access| access.is_write && is_irregular(&access.subscripts, &assigned));
        let scattered: FxHashSet<_> = scattered.map(|access| &access.array).collect();
        for access in accesses.iter().filter(|access| scattered.contains(&access.array)) {
            let Array { root, path } = &access.array;
            let is_local = root.opcode() == Some(LLVMAlloca) && !path.contains(&None);
            if !(is_local && reborn.contains(root)) {
                let flags =
                    u32::from(access.is_write) * IS_WRITE + u32::from(is_local) * IS_OF_LOCAL;
                editor.move_before(access.instruction);
                editor.call("__parcc_on_irregular", &[access.address, editor.word(flags.into())]);
                has_added = true;
            }
        }
    }
    has_added
}

/// A load or store with a subscript that is not a constant.
struct Access<'m> {
    instruction: Value<'m>,
    address: Value<'m>,
    is_write: bool,
    subscripts: Vec<Value<'m>>,
    array: Array<'m>,
}

/// How the source gets to an array: from a variable, by members and by loads, which are `None`.
#[derive(PartialEq, Eq, Hash)]
struct Array<'m> {
    root: Value<'m>,
    path: Vec<Option<i64>>,
}

impl<'m> Access<'m> {
    fn of(instruction: Value<'m>) -> Option<Self> {
        let is_write = instruction.opcode()? == LLVMStore;
        let address =
            Some(instruction).filter(|_| is_write || instruction.opcode() == Some(LLVMLoad));
        let address =
            address?.operands().next_back().filter(|address| address.is_plain_pointer())?;
        let (mut root, mut subscripts, mut path) = (address, Vec::new(), Vec::new());
        loop {
            let mut steps: Vec<_> = match root.opcode() {
                Some(LLVMGetElementPtr) => root.operands().collect(),
                Some(LLVMLoad) if !subscripts.is_empty() => root.operands().collect(),
                _ if is_subscript_operator(root) => root.arguments().collect(),
                _ => break,
            };
            let is_indirect = root.opcode() != Some(LLVMGetElementPtr);
            root = steps.remove(0);
            if !path.contains(&None) {
                subscripts.extend(steps.iter().filter(|step| step.integer().is_none()));
            }
            path.extend(steps.iter().filter_map(|step| step.integer()).map(Some));
            path.extend(is_indirect.then_some(None));
        }
        let array = Array { root, path };
        (!subscripts.is_empty()).then_some(Self {
            instruction,
            address,
            is_write,
            subscripts,
            array,
        })
    }
}

fn is_subscript_operator(call: Value) -> bool {
    call.callee().is_some_and(|callee| callee.name().ends_with(b"ixEm"))
        && call.arguments().count() == 2
}

/// `assigned` holds what the loop itself stores at each address.
fn is_irregular<'m>(
    subscripts: &[Value<'m>],
    assigned: &FxHashMap<Value<'m>, Vec<Value<'m>>>,
) -> bool {
    let mut pending = subscripts.to_vec();
    for index in 0..MOST_STEPS {
        let Some(&value) = pending.get(index) else { break };
        let sources = match value.opcode() {
            Some(LLVMLoad) if Access::of(value).is_some() => return true,
            Some(LLVMSRem | LLVMURem | LLVMAnd | LLVMXor | LLVMFPToSI | LLVMFPToUI) => return true,
            Some(LLVMCall | LLVMInvoke) if !value.arguments().all(Value::is_plain_pointer) => {
                return true;
            }
            Some(LLVMLoad) => {
                value.operands().filter_map(|from| assigned.get(&from)).flatten().copied().collect()
            }
            Some(LLVMCall | LLVMInvoke) | None => Vec::new(),
            Some(_) => value.operands().collect(),
        };
        sources
            .into_iter()
            .for_each(|it| pending.extend(Some(it).filter(|it| !pending.contains(it))));
    }
    false
}
