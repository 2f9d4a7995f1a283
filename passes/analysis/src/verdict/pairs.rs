//! All that may stand between two calls of one function, wherever they are in it. No patch rests on this.

use super::attempt::Case;
use super::waits::{self, Memory};
use super::{Question, Surroundings};
use crate::accesses::Effects;
use crate::configuration::Configuration;
use crate::evaluate::Evaluator;
use crate::region::Region;
use crate::solver::Budget;
use crate::whole::{WholeProgram, ends_the_run};
use itertools::Itertools;
use parcc_model::ir::{Op, ValueId};
use parcc_model::position::Span;
use parcc_model::program::FunctionId;
use parcc_model::tasks::{Wait, WaitKind};
use rustc_hash::FxHashSet;

const MOST_ELIMINATIONS: u32 = 3000;

pub struct Pairing {
    pub waits: Vec<Wait>,
    /// Neither call is made without the other.
    pub are_together: bool,
}

/// For the calls on the first and the last line of some text. `None` if the first never leads to the second.
pub fn pairing(
    whole: &WholeProgram,
    host: FunctionId,
    text: Span,
    last_line: u32,
    surroundings: &dyn Surroundings,
) -> Option<Pairing> {
    let region = &Region::of_stretch(whole, host, text)?;
    let (body, lines) = (&region.body, [text.start.line, last_line]);
    let statements = |value: ValueId| match body[value].anchor.line {
        line if line == lines[0] => Some(line),
        line => (lines[1]..=text.end.line).contains(&line).then_some(lines[1]),
    };
    let [first, second] =
        lines.map(|line| region.values().filter(|&it| statements(it) == Some(line)).collect_vec());
    let homes = [*first.first()?, *second.first()?].map(|it| region.home(it));

    let question = &Question { tasks: &lines, ..Question::plain(host, text) };
    let (configuration, effects) = (&Configuration::new(region, &[]), &Effects::of(region));
    let case = Case { region, configuration, effects, question, surroundings, targets: &[] };
    let budget = Budget::new(MOST_ELIMINATIONS);
    let mut found = [true, false].into_iter().find_map(|may_rely| {
        let mut evaluator = Evaluator::new(region, configuration, &budget, effects.written());
        evaluator.may_rely = may_rely;
        let accesses = effects.accesses(&mut evaluator);
        Memory::new(&case, &mut evaluator, accesses, &statements).waits(&[])
    })?;
    found.extend(waits::of_variables(region, &statements));
    found.extend(waits::of_streams(&case, &statements));

    let early_exits = region
        .cfg
        .exits(region.id)
        .filter(|exit| !region.cfg.dominates(homes[1], exit.0))
        .collect_vec();
    let decides = |branch: ValueId| early_exits.iter().any(|exit| exit.0 == region.home(branch));
    let mut waits = Vec::new();
    for (value, source) in results(region, &first) {
        let kind = match body[value].op {
            Op::Get(_) if statements(value) == Some(lines[1]) => WaitKind::True,
            Op::Branch | Op::Switch if decides(value) => WaitKind::Control,
            _ => continue,
        };
        let name = match body[source].op {
            Op::Set(slot) => body.slots[slot].variable.name.clone(),
            _ => "its result".into(),
        };
        waits.push(Wait { kind, name, chains: [source, value].map(|it| vec![body[it].anchor]) });
    }
    let waits =
        found.into_iter().map(|it| it.wait).chain(waits).unique_by(|it| (it.kind, it.name.clone()));
    let with_calls = |wait: Wait| Wait {
        chains: wait.chains.map(|it| whole.call_chain(host, it[0], it[it.len() - 1])),
        ..wait
    };
    let are_together = region.cfg.dominates(homes[0], homes[1])
        && homes.iter().all(|&it| region.inner_loops(it).is_empty())
        && early_exits.iter().all(|exit| ends_the_run(body, exit.1).is_some());
    Some(Pairing {
        waits: waits.sorted_by_key(|it| it.kind).map(with_calls).collect(),
        are_together,
    })
}

/// What is computed from the results of some instructions, each with the assignment or branch that it
/// comes from.
fn results(region: &Region, code: &[ValueId]) -> Vec<(ValueId, ValueId)> {
    let body = &region.body;
    let is_result = |&it: &ValueId| match body[it].op {
        Op::Set(_) | Op::Branch | Op::Switch => body[it].position == body[it].anchor,
        _ => false,
    };
    let sources = code
        .iter()
        .copied()
        .filter(is_result)
        .sorted_by_key(|&it| !matches!(body[it].op, Op::Set(_)));
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for source in sources {
        let mut pending = vec![body[source].operands[0]];
        while let Some(value) = pending.pop() {
            if region.is_in_loop(value) && seen.insert(value) {
                found.push((value, source));
                pending.extend(&region.users[value]);
            }
        }
    }
    found
}
