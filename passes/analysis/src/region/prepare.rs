//! Copies a function, and inlines into one statement the callees whose detail matters.

use super::find_loop;
use super::objects::origin;
use crate::flatten::{Inlined, inline_calls, promote, replace_uses, tidy};
use crate::points_to::Objects;
use crate::verdict;
use crate::whole::{Effect, Target, WholeProgram, effects_of, usual_successors};
use parcc_model::ir::{Body, Op, SlotId, Type};
use parcc_model::position::Span;
use parcc_model::program::FunctionId;
use rustc_hash::{FxHashMap, FxHashSet};

/// Callees past this many instructions in all count by their summaries.
const MOST_GROWTH: usize = 40_000;
/// A callee this small is inlined for the sake of its result.
const MOST_INSTRUCTIONS_OF_HELPER: usize = 120;

/// `unmark` takes the marks off the variables that need none, after each round of promotion.
pub fn expand(
    whole: &WholeProgram,
    (host, span): (FunctionId, Span),
    mut body: Body,
    targets: &[verdict::Target],
    unmark: fn(&mut Body, Span),
) -> (Body, Vec<Inlined>) {
    for target in targets {
        let callee = body.add_beside(target.call, Op::Symbol(target.symbol), &[], Type::Pointer);
        let home = body.homes()[target.call].expect("a call is placed");
        let after_phis = body.phis(home).count();
        body.blocks[home].values.insert(after_phis, callee);
        body.instructions[target.call].operands[0] = callee;
    }
    let written = written_objects(whole, host, span);
    keep_usual_paths(whole, &mut body, span);
    let limit = body.instructions.len() + MOST_GROWTH;
    let copies = inline_calls(&whole.program, &mut body, limit, |body, call, copies| {
        let only_target = || match whole.calls.targets(origin(whole, host, copies, call)?)? {
            &[only] => Some(only),
            _ => None,
        };
        let (symbol, anchor) = (body.direct_callee(call).or_else(only_target)?, body[call].anchor);
        let symbol = &whole.program.symbols[symbol];
        let &[callee] = symbol.definitions() else { return None };
        let (function, summary) = (&whole.program.functions[callee], &whole.summaries[callee]);
        let is_plain = !symbol.is_foreign
            && !function.is_variadic
            && !function.returns_twice
            && !whole.calls.is_recursive[callee];
        let is_small = function.body.instructions.len() <= MOST_INSTRUCTIONS_OF_HELPER;
        // A guard may keep a callee from its hazard, but seldom one that lies far down.
        let may_be_guarded = summary.hazard.as_ref().is_some_and(|hazard| {
            hazard.places.first().is_some_and(|&place| {
                function.body.instructions.iter().any(|i| i.position == place)
            })
        });
        let matters = is_small
            || may_be_guarded
            || summary.failure.is_some()
            || summary.stack == u64::MAX
            || (summary.hazard.is_none() && summary.used.meets(&written));
        (span.contains(anchor) && is_plain && matters).then_some(callee)
    });
    keep_usual_paths(whole, &mut body, span);
    // A variable whose address an unmarked one held can be promoted in the second round.
    for _ in 0..2 {
        if !whole.program.functions[host].returns_twice {
            promote(&mut body, &|_| true);
        }
        unmark(&mut body, span);
    }
    (body, copies)
}

/// All that the statement may write, by the summaries.
fn written_objects(whole: &WholeProgram, host: FunctionId, span: Span) -> Objects {
    let body = &whole.program.functions[host].body;
    let mut written = Objects::default();
    for (_, value) in body.placed().filter(|&(_, value)| span.contains(body[value].anchor)) {
        effects_of(whole, &whole.summaries, body, value, Some((host, value)), &mut |effect| {
            match effect {
                Effect::Access { target: Target::Within(objects, _), is_write: true, .. } => {
                    written.add(objects)
                }
                Effect::Access { target, is_write: true, .. } => target
                    .address()
                    .iter()
                    .for_each(|&address| written.add(&whole.points_to.objects(host, address))),
                _ => {}
            }
        });
    }
    let callees =
        whole.calls.callees[host].iter().filter(|(call, _)| span.contains(body[*call].anchor));
    callees.for_each(|&(_, callee)| written.add(&whole.summaries[callee].written));
    written
}

fn keep_usual_paths(whole: &WholeProgram, body: &mut Body, span: Span) {
    let inside =
        body.blocks.indices().filter(|&block| span.contains(body.terminator(block).anchor));
    let kept: Vec<_> = inside.map(|block| (block, usual_successors(whole, body, block))).collect();
    for (block, successors) in kept {
        if successors.len() == 1 {
            let end = &mut body.instructions
                [*body.blocks[block].values.last().expect("a block ends in a terminator")];
            (end.op, end.operands) = (Op::Jump, [].into_iter().collect());
        }
        body.blocks[block].successors = successors;
    }
    tidy(body);
}

/// A variable that the loop's body declares needs no clause, so its reads and writes need no marks.
pub fn unmark_inner_variables(body: &mut Body, span: Span) {
    let cfg = body.cfg();
    let Some(id) = find_loop(body, &cfg, span) else { return };
    let mut inner: FxHashSet<_> = body
        .slots
        .indices()
        .filter(|&slot| span.contains(body.slots[slot].variable.declared))
        .collect();
    for block in cfg.dominators(cfg.loops[id].header).skip(1) {
        for &value in &body.blocks[block].values {
            if let Op::Set(slot) = body[value].op {
                inner.remove(&slot);
            }
        }
    }
    unmark(body, &inner);
}

pub fn unmark_all_variables(body: &mut Body, _: Span) {
    unmark(body, &body.slots.indices().collect());
}

fn unmark(body: &mut Body, inner: &FxHashSet<SlotId>) {
    let is_inner = |op: &Op| matches!(op, Op::Get(slot) | Op::Set(slot) if inner.contains(slot));
    let marks = body.placed().map(|(_, value)| value).filter(|&value| is_inner(&body[value].op));
    let found: FxHashMap<_, _> = marks.map(|mark| (mark, body[mark].operands[0])).collect();
    body.blocks
        .iter_mut()
        .for_each(|block| block.values.retain(|value| !found.contains_key(value)));
    replace_uses(body, &found);
    tidy(body);
}
