//! A loop of unknown length whose head can run ahead of its body: it walks a list or reads a stream.

use super::attempt::Case;
use super::counting::test_values;
use super::input;
use crate::accesses::{Access, Standing};
use crate::dependence::{may_meet, ranges};
use crate::evaluate::Evaluator;
use crate::region::Region;
use itertools::Itertools;
use parcc_model::atom::Atom;
use parcc_model::ir::{Op, SlotId, Type, ValueId};
use parcc_model::position::Span;
use parcc_model::remedy::{Expense, Producer};
use parcc_model::syntax::Head;
use rustc_hash::FxHashSet;

/// The number under which the accesses to a list's nodes are kept apart.
const OWN_NODE: usize = usize::MAX;

pub struct Found {
    pub producer: Producer,
    pub slots: Vec<SlotId>,
    pub reading: Option<input::Reading>,
}

pub fn find(evaluator: &mut Evaluator, case: &Case) -> Option<Found> {
    let (region, body) = (case.region, &case.region.body);
    let needed = needed_by_test(region)?;
    let (code, steps_in_body) = text_around(case, needed)?;
    let (mut slots, mut calls) = (Vec::new(), Vec::new());
    for &value in code.iter().sorted() {
        match body[value].op {
            Op::Set(slot) if body.slots[slot].is_whole => slots.push(slot),
            Op::Call { .. } => calls.push(value),
            _ if region.acts(value) => return None,
            _ => {}
        }
    }
    let slots = slots.into_iter().unique().collect_vec();
    let stays_apart = |value: ValueId| match body[value].op {
        Op::Set(slot) => code.contains(&value) == slots.contains(&slot),
        Op::Get(slot) if code.contains(&value) => {
            slots.contains(&slot) || !region.assigned_in_loop.contains(&slot)
        }
        _ => true,
    };
    let variables = slots.iter().map(|&slot| body.slots[slot].variable.clone()).collect_vec();
    // A batch would take room in each frame of a recursion.
    let is_plain = !region.whole.calls.is_recursive[region.host]
        && region.values().all(stays_apart)
        && region.initialisation().all(|it| {
            !region.acts(it) || matches!(body[it].op, Op::Set(slot) if slots.contains(&slot))
        })
        && region.lifted.iter().all(|it| !variables.contains(&it.variable));
    is_plain.then_some(())?;
    let reading = match calls.into_iter().at_most_one().ok()? {
        // The step must leave the buffer as the test has filled it.
        Some(call) if test_values(region).contains(&call) => {
            Some(input::find(evaluator, case, call)?)
        }
        Some(_) => return None,
        None => None,
    };
    let copied = reading.as_ref().map_or(0, |it| it.known_bytes);
    case.surroundings.affords(region.span, Expense::Production(copied)).then_some(())?;
    evaluator.rely_on(code.into_iter().filter(|&it| matches!(body[it].op, Op::Load(_))).collect());
    let input = reading.as_ref().map(|it| it.input.clone());
    Some(Found {
        producer: Producer { variables, steps_in_body, node: None, input },
        slots,
        reading,
    })
}

/// The instructions that decide whether the loop goes on.
fn needed_by_test(region: &Region) -> Option<FxHashSet<ValueId>> {
    let body = &region.body;
    let mut pending =
        test_values(region).filter(|&it| !matches!(body[it].op, Op::Phi { .. })).collect_vec();
    let mut found: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        let sets = region.users[value].iter().filter(|&&it| {
            matches!(body[it].op, Op::Set(_)) && body[it].anchor.line == body[value].anchor.line
        });
        let next = body[value].operands.iter().chain(sets);
        pending.extend(next.filter(|&&it| region.is_in_loop(it) && found.insert(it)));
    }
    found.retain(|&it| !matches!(body[it].op, Op::Phi { .. }));
    (!found.is_empty()).then_some(found)
}

/// The instructions of the text that a patch runs ahead, and whether that has the last statement.
fn text_around(case: &Case, needed: FxHashSet<ValueId>) -> Option<(FxHashSet<ValueId>, bool)> {
    let (region, body) = (case.region, &case.region.body);
    let Some(syntax) = case.question.loop_syntax() else {
        let is_in_first_line = |it: &ValueId| body[*it].anchor.line == region.span.start.line;
        let steps = region.values().filter(is_in_first_line).filter(|&it| {
            matches!(body[it].op, Op::Set(_))
                && region.cfg.loops[region.id].latches.contains(&region.home(it))
        });
        return Some((steps.chain(needed).collect(), false));
    };
    let Head::Parts { step, .. } = &syntax.head else { return None };
    let within = |text: Span| {
        let values =
            region.values().filter(|&it| !matches!(body[it].op, Op::Phi { slot: Some(_), .. }));
        values.filter(move |&it| text.start <= body[it].anchor && body[it].anchor < text.end)
    };
    let mut code: FxHashSet<_> =
        within(Span { start: region.span.start, end: syntax.body.start }).collect();
    let steps_in_body = !needed.is_subset(&code);
    if steps_in_body {
        let [.., before, last] = &syntax.body.statements[..] else { return None };
        (step.is_empty()
            && syntax.body.continues.is_empty()
            && syntax.can_be_copied
            && before.0.end < last.0.start)
            .then_some(())?;
        code.extend(within(last.0));
        let mut named = syntax.references.iter().filter(|it| it.expanded_at >= last.1);
        named
            .all(|it| it.declared < syntax.body.start || !region.span.contains(it.declared))
            .then_some(())?;
    }
    needed.is_subset(&code).then_some((code, steps_in_body))
}

impl Found {
    /// Settles the accesses that a check of the nodes or a copy of the buffer keeps apart.
    pub fn settle(&mut self, evaluator: &mut Evaluator, accesses: &mut [Access]) -> Option<()> {
        self.reading.iter().try_for_each(|reading| reading.settle(accesses))?;
        let (region, body) = (evaluator.region, &evaluator.region.body);
        for phi in body.phis(region.header()).filter(|&phi| body[phi].ty == Type::Pointer) {
            let Op::Phi { slot: Some(slot), .. } = body[phi].op else { continue };
            let node =
                evaluator.signed(phi).as_atom().cloned().filter(|_| self.slots.contains(&slot));
            if let Some(reach) = node.and_then(|node| own_node(evaluator, accesses, &node)) {
                self.producer.node = Some((body.slots[slot].variable.clone(), reach));
                break;
            }
        }
        Some(())
    }
}

/// How far into its node an iteration reaches, if it writes there and leaves the links alone.
fn own_node(evaluator: &mut Evaluator, accesses: &mut [Access], node: &Atom) -> Option<u64> {
    let is_member =
        |it: &Access| it.base.as_ref() == Some(node) && it.standing != Standing::Impossible;
    let span = |access: &Access| {
        let mut tests = Vec::new();
        let part = (access.bytes.clone()?, access.facts.clone());
        let extent = ranges::extent(node, vec![part], evaluator.budget, &mut tests)?.extent?;
        let (start, end) = (extent.start.as_constant()?, extent.end.as_constant()?);
        (start >= 0 && tests.is_empty() && access.provisos.is_empty()).then_some(start..end)
    };
    let members = accesses.iter().filter(|it| is_member(it));
    let spans: Vec<_> = members.map(|it| Some((it, span(it)?))).collect::<Option<_>>()?;
    let writes = spans.iter().filter(|it| it.0.is_write).collect_vec();
    let is_kept = |(link, bytes): &(&Access, std::ops::Range<i128>)| {
        writes.iter().all(|write| write.1.end <= bytes.start || bytes.end <= write.1.start)
            && accesses.iter().all(|it| !it.is_write || is_member(it) || !may_meet(it, link))
    };
    (!writes.is_empty() && spans.iter().filter(|it| it.0.is_relied_on).all(is_kept))
        .then_some(())?;
    let reach = spans.iter().map(|it| it.1.end).max()?;
    for access in accesses.iter_mut().filter(|it| is_member(it)) {
        (access.standing, access.is_relied_on) = (Standing::Arranged(OWN_NODE), false);
    }
    reach.try_into().ok()
}
