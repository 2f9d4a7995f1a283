//! A loop of unknown length whose head can run ahead of its body: it walks a list or reads a stream.
//! The statements of the body up to its last `break` count as its head.

use super::attempt::Case;
use super::counting::test_values;
use super::{input, ordering};
use crate::accesses::{Access, Hazard, Standing};
use crate::dependence::{may_meet, ranges};
use crate::evaluate::Evaluator;
use crate::region::Region;
use crate::whole::ends_the_run;
use itertools::Itertools;
use parcc_model::atom::Atom;
use parcc_model::cfg::BlockId;
use parcc_model::ir::{Op, SlotId, Type, ValueId};
use parcc_model::obstacle::Code;
use parcc_model::position::{Position, Span};
use parcc_model::remedy::{Expense, Producer};
use parcc_model::syntax::Head;
use rustc_hash::FxHashSet;

/// The number under which the accesses to a list's nodes are kept apart.
const OWN_NODE: usize = usize::MAX;

pub struct Found {
    pub producer: Producer,
    pub slots: Vec<SlotId>,
    pub reading: Option<input::Reading>,
    code: FxHashSet<ValueId>,
    /// Its statements at the start of the body.
    first: Option<Span>,
}

pub fn find(evaluator: &mut Evaluator, case: &Case) -> Option<Found> {
    let (region, body) = (case.region, &case.region.body);
    let needed = needed_by_test(region)?;
    let Text { code, leading, first, steps_in_body } = text_around(case, needed)?;
    let last_line = first.map_or(region.span.start.line, |it| it.end.line);
    let (mut slots, mut calls) = (Vec::new(), Vec::new());
    for &value in code.iter().sorted() {
        match body[value].op {
            Op::Set(slot) if body.slots[slot].is_whole => slots.push(slot),
            Op::Set(_) => return None,
            _ if input::fills_buffer(region, value) => calls.push(value),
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
        && !case.effects.touches_own_memory(region, &|it| code.contains(it))
        && (leading == 0 || !ordering::names_local_by_pointer(region))
        && region
            .leaving_code()
            .all(|it| first.is_none_or(|first| !first.contains(body[it].anchor)))
        && region.lifted.iter().all(|it| !variables.contains(&it.variable));
    is_plain.then_some(())?;
    let reading = match calls.into_iter().at_most_one().ok()? {
        Some(call) => Some(input::find(evaluator, case, call, &code)?),
        None => None,
    };
    let bytes = reading.as_ref().map_or(0, |it| it.known_bytes);
    case.surroundings
        .affords(region.span, Expense::Production { last_line, bytes })
        .then_some(())?;
    evaluator.rely_on(
        code.iter()
            .copied()
            .filter(|&it| matches!(body[it].op, Op::Load(_) | Op::Copy | Op::Call { .. }))
            .collect(),
    );
    let input = reading.as_ref().map(|it| it.input.clone());
    Some(Found {
        producer: Producer { variables, leading, last_line, steps_in_body, node: None, input },
        slots,
        reading,
        code,
        first,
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

/// The text that a patch runs ahead.
struct Text {
    code: FxHashSet<ValueId>,
    leading: usize,
    first: Option<Span>,
    steps_in_body: bool,
}

fn text_around(case: &Case, needed: FxHashSet<ValueId>) -> Option<Text> {
    let (region, body) = (case.region, &case.region.body);
    let within = |text: Span| {
        let values =
            region.values().filter(|&it| !matches!(body[it].op, Op::Phi { slot: Some(_), .. }));
        values.filter(move |&it| text.contains(body[it].anchor))
    };
    let Some(syntax) = case.question.loop_syntax() else {
        let exits = region.cfg.exits(region.id).filter(|it| {
            ends_the_run(body, it.1).is_none() || Some(*it) == region.test_of(region.id)
        });
        let end = exits.map(|it| body.terminator(it.0).anchor).max()?;
        let is_step = |&it: &ValueId| {
            body[it].anchor.line == region.span.start.line
                && region.cfg.loops[region.id].latches.contains(&region.home(it))
        };
        let leading = Span { end: Position { column: u32::MAX, ..end }, ..region.span };
        let leading = within(leading).filter(|_| end.line > region.span.start.line);
        let code = region.values().filter(is_step).chain(leading).chain(needed).collect();
        return Some(Text {
            code,
            leading: 0,
            first: (end.line > region.span.start.line).then_some(Span { end, ..region.span }),
            steps_in_body: false,
        });
    };
    let Head::Parts { step, .. } = &syntax.head else { return None };
    let (statements, leading) = (&syntax.body.statements, syntax.body.movable.len());
    (leading == 0 || leading < statements.len()).then_some(())?;
    let head = within(region.span).filter(|&it| body[it].anchor < syntax.body.start);
    let first = statements[..leading].iter().map(|it| it.0).reduce(Span::hull);
    let mut code: FxHashSet<_> = head.chain(first.into_iter().flat_map(within)).collect();
    let steps_in_body = !needed.is_subset(&code);
    if steps_in_body {
        let [.., before, last] = &statements[leading..] else { return None };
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
    // The step runs after the buffer has been copied, and may run twice.
    let is_early = |it: ValueId| {
        first.is_some_and(|first| first.contains(body[it].anchor))
            || test_values(region).any(|test| test == it)
    };
    let is_harmless =
        |&it: &ValueId| !region.acts(it) || matches!(body[it].op, Op::Set(_)) || is_early(it);
    (needed.is_subset(&code) && code.iter().all(is_harmless)).then_some(Text {
        code,
        leading,
        first,
        steps_in_body,
    })
}

impl Found {
    /// Whether a hazard is one of its own calls or `break` statements.
    pub fn excuses(&self, region: &Region, hazard: &Hazard) -> bool {
        let is_own = |&from: &BlockId| {
            !region.cfg.loop_contains(region.id, from)
                || region.body.blocks[from].values.last().is_some_and(|it| self.code.contains(it))
        };
        match hazard.cause {
            Some(call) => self.reading.iter().any(|it| it.calls.contains(&call)),
            None => {
                hazard.obstacle.code == Code::EarlyExit
                    && region.cfg.predecessors[hazard.block].iter().all(is_own)
            }
        }
    }

    /// Whether a stage would hold some of its first statements.
    pub fn leads_into(&self, stage: Span) -> bool {
        self.first.is_some_and(|it| stage.start <= it.end)
    }

    /// Settles the accesses that a check of the nodes or a copy of the buffer keeps apart.
    pub fn settle(&mut self, evaluator: &mut Evaluator, accesses: &mut [Access]) -> Option<()> {
        self.reading.iter().try_for_each(|reading| reading.settle(accesses, &self.code))?;
        let is_produced = |it: &Access| it.instruction.is_some_and(|it| self.code.contains(&it));
        accesses
            .iter()
            .all(|it| !it.is_write || !is_produced(it) || it.standing == Standing::Impossible)
            .then_some(())?;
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
