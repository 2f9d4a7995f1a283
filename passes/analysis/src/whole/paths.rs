//! The paths that the promise covers: not those of a failed `assert` or of exhausted memory.
//!
//! Nor do exceptions count as paths. Whatever throws one is a hazard by itself.

use super::WholeProgram;
use crate::library::{self, Conduct};
use parcc_model::cfg::{BlockId, ENTRY};
use parcc_model::ir::{Body, Op, Relation, ValueId};
use parcc_model::obstacle::{Code, Obstacle};

/// How many blocks an error path may have.
const MOST_BLOCKS: usize = 32;
const MOST_DEPTH_OF_FAILURE: u32 = 3;
/// The starts of the names of the functions that print a message or make a standard exception.
const REPORTERS: [&str; 21] = [
    "printf",
    "fprintf",
    "vfprintf",
    "__printf_chk",
    "__fprintf_chk",
    "puts",
    "fputs",
    "fputc",
    "putchar",
    "fflush",
    "strlen",
    "llvm.va_",
    "_ZNSo",
    "_ZStlsI",
    "_ZSt4endl",
    "_ZSt16__ostream_insert",
    "_ZNSt13runtime_errorC",
    "_ZNSt11logic_errorC",
    "_ZNSt12out_of_rangeC",
    "_ZNSt12domain_errorC",
    "_ZNSt16invalid_argumentC",
];

pub fn usual_successors(whole: &WholeProgram, body: &Body, block: BlockId) -> Vec<BlockId> {
    let successors = &body.blocks[block].successors;
    if body.terminator(block).op == Op::Jump {
        return successors[..1].to_vec();
    }
    let if_exhausted = exhausted_side(whole, body, block).map(|side| successors[side]);
    let is_failure = |next: BlockId| {
        ends_the_run(body, next).is_some_and(|calls| {
            let conduct = |&call: &ValueId| Some(whole.model_of(body, call)?.conduct);
            let throws =
                |call: &ValueId| body[*call].op == Op::Call { may_unwind: true } && whole.catches;
            let fails = |call: &ValueId| match conduct(call) {
                Some(Conduct::Fails | Conduct::ThrowsExhausted) => !throws(call),
                _ => false,
            };
            calls.iter().all(fails) || (if_exhausted == Some(next) && !calls.iter().any(throws))
        })
    };
    let usual: Vec<_> = successors.iter().copied().filter(|&next| !is_failure(next)).collect();
    if usual.is_empty() { successors.clone() } else { usual }
}

/// If all paths from a block only print a message and then end the run, how they end it.
pub fn failure_from(whole: &WholeProgram, body: &Body, start: BlockId) -> Option<Obstacle> {
    failure_within(whole, body, start, MOST_DEPTH_OF_FAILURE)
}

fn failure_within(
    whole: &WholeProgram,
    body: &Body,
    start: BlockId,
    depth: u32,
) -> Option<Obstacle> {
    let mut found = None;
    for value in last_instructions(body, start)? {
        let is_own =
            |address| body.roots(address).iter().all(|&root| matches!(body[root].op, Op::Local(_)));
        match body[value].op {
            Op::Store(_) | Op::Copy | Op::Fill if !is_own(body[value].operands[0]) => return None,
            Op::Unmodelled(_) => return None,
            Op::Call { .. } => {}
            _ => continue,
        }
        let symbol = &whole.program.symbols[body.direct_callee(value)?];
        let about = |code: Code| Some(code.about(symbol.source_name(), &[body[value].position]));
        let model = library::model(symbol);
        match (model.map(|model| model.conduct), symbol.definitions()) {
            (Some(Conduct::Ends | Conduct::Fails), _) => found = about(Code::Ending),
            (Some(Conduct::Throws | Conduct::ThrowsExhausted), _) if !whole.catches => {
                found = about(Code::Exception)
            }
            _ if model.is_some_and(|model| model.is_pure()) => {}
            _ if REPORTERS.iter().any(|start| symbol.name.starts_with(start)) => {}
            (None, &[callee]) => {
                found = Some(failure_within(
                    whole,
                    &whole.program.functions[callee].body,
                    ENTRY,
                    depth.checked_sub(1)?,
                )?);
            }
            _ => return None,
        }
    }
    found
}

/// If no path from a block returns, the calls on the way.
pub fn ends_the_run(body: &Body, start: BlockId) -> Option<Vec<ValueId>> {
    let values = last_instructions(body, start)?.into_iter();
    Some(values.filter(|&value| matches!(body[value].op, Op::Call { .. })).collect())
}

pub fn last_instructions(body: &Body, start: BlockId) -> Option<Vec<ValueId>> {
    let mut blocks = vec![start];
    let mut has_end = false;
    for index in 0.. {
        let Some(&block) = blocks.get(index) else { break };
        let successors = &body.blocks[block].successors;
        let next = match body.terminator(block).op {
            Op::Return | Op::Resume => return None,
            Op::Jump => &successors[..1],
            _ => successors,
        };
        has_end |= next.is_empty();
        if index == MOST_BLOCKS || next.contains(&start) {
            return None;
        }
        next.iter()
            .for_each(|next| blocks.extend(Some(next).filter(|next| !blocks.contains(next))));
    }
    let values = blocks.iter().flat_map(|&block| &body.blocks[block].values).copied();
    has_end.then(|| values.collect())
}

/// Which way a branch goes when the allocation that it tests has failed.
fn exhausted_side(whole: &WholeProgram, body: &Body, block: BlockId) -> Option<usize> {
    let branch = Some(body.terminator(block)).filter(|end| end.op == Op::Branch)?;
    let test = &body[branch.operands[0]];
    let Op::Compare { relation: relation @ (Relation::Equal | Relation::NotEqual), .. } = test.op
    else {
        return None;
    };
    let is_allocation = whole.model_of(body, body.underlying(test.operands[0]))?.allocates();
    (is_allocation && body[test.operands[1]].op == Op::Null)
        .then_some(usize::from(relation == Relation::NotEqual))
}
