//! What makes one statement of a sequence wait for another: variables, memory, streams and branches.

use super::attempt::Case;
use super::{footprint, observed};
use crate::accesses::Access;
use crate::dependence::{Conflict, Tester, independence_except};
use crate::evaluate::Evaluator;
use crate::region::Region;
use itertools::Itertools;
use parcc_model::guard::Test;
use parcc_model::ir::{Op, SlotId, ValueId};
use parcc_model::obstacle::Code;
use parcc_model::poly::Poly;
use parcc_model::position::Position;
use parcc_model::tasks::{Wait, WaitKind};
use rustc_hash::FxHashSet;

/// Which statement an instruction belongs to, by its first line. `None` for one that does not count.
pub type Statements<'s> = &'s dyn Fn(ValueId) -> Option<u32>;

/// A wait of the statement on the second line for that on the first, and the obstacle that it makes.
pub struct Found {
    pub lines: [u32; 2],
    pub code: Code,
    pub wait: Wait,
}

pub struct Memory<'m> {
    case: &'m Case<'m>,
    accesses: Vec<Access>,
    lines: Vec<Option<u32>>,
    tester: Tester<'m>,
    /// Under which recursive callees keep to their ranges.
    pub tests: Vec<Test>,
    /// How much of such a range the statements work on.
    pub size: Option<Poly>,
}

impl<'m> Memory<'m> {
    pub fn new(
        case: &'m Case,
        evaluator: &mut Evaluator<'m>,
        mut accesses: Vec<Access>,
        statements: Statements,
    ) -> Self {
        let region = case.region;
        let (tests, size) = match case.question.trusts_trace {
            true => <_>::default(),
            false => footprint::narrow(case, evaluator, &mut accesses),
        };
        let lines = accesses.iter().map(|it| statements(it.instruction?)).collect_vec();
        let mut seen = FxHashSet::default();
        for (it, line) in accesses.iter_mut().zip(&lines) {
            it.is_relied_on |= it.instruction.is_some_and(|it| evaluator.tentative.contains(&it));
            let home = it.instruction.map(|it| region.home(it));
            it.is_repeat &=
                !seen.insert((line, it.bytes.clone(), it.is_write, it.is_relied_on, home));
        }
        let tester = Tester::new(
            region.counter_of(region.id),
            &accesses,
            evaluator.vectors(),
            evaluator.budget,
        );
        Self { case, accesses, lines, tester, tests, size }
    }

    /// One for each pair of statements, kind and name. `None` if a statement may change a value that
    /// was taken to be the same throughout.
    /// The search ends with the first wait between the two lines of `decisive`.
    pub fn waits(&mut self, decisive: &[u32]) -> Option<Vec<Found>> {
        let (case, accesses, lines) = (self.case, &self.accesses, &self.lines);
        let names = accesses.iter().map(|it| case.name(it)).collect_vec();
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut excuses = |conflict @ (write, other): Conflict, has_failed: bool| {
            if found.last().is_some_and(|it: &Found| it.lines == decisive) {
                return true;
            } else if accesses[other].is_relied_on {
                return false;
            }
            let Some(pair) = in_order(case, accesses, lines, conflict) else { return true };
            let [earlier, later] = pair.map(|it| &accesses[it.1]);
            let (lines, kind) =
                (pair.map(|it| it.0), WaitKind::between(earlier.is_write, later.is_write));
            let key = (lines, kind, &names[write]);
            if has_failed && seen.insert(key) {
                let chains =
                    [earlier, later].map(|it| places(case.region, it.position, it.instruction));
                let wait = Wait { kind, name: names[write].clone(), chains };
                found.push(Found { lines, code: Code::SharedMemory, wait });
            }
            seen.contains(&key)
        };
        independence_except(&mut self.tester, accesses, &mut excuses).ok().map(|_| found)
    }

    /// The tests under which the statements that do not wait for each other are independent.
    pub fn tests(&mut self, are_ordered: &dyn Fn(u32, u32) -> bool) -> Option<Vec<Test>> {
        let mut excuses = |conflict: Conflict, _| {
            let pair = in_order(self.case, &self.accesses, &self.lines, conflict);
            !self.accesses[conflict.1].is_relied_on
                && pair.is_none_or(|[a, b]| are_ordered(a.0, b.0))
        };
        Some(independence_except(&mut self.tester, &self.accesses, &mut excuses).ok()?.tests)
    }
}

/// Each access with its statement. `None` if that is the same one, or if a trace speaks for them.
fn in_order(
    case: &Case,
    accesses: &[Access],
    lines: &[Option<u32>],
    (write, other): Conflict,
) -> Option<[(u32, usize); 2]> {
    let (a, b) = ((lines[write]?, write), (lines[other]?, other));
    let is_traced = case.question.trusts_trace
        && !observed::is_in_library(case, &accesses[write])
        && !is_all_but_certain(case.region, [write, other].map(|it| &accesses[it]));
    (a.0 != b.0 && !is_traced).then_some([a.min(b), a.max(b)])
}

/// Different code that works on one array is not worth a trace.
fn is_all_but_certain(region: &Region, pair: [&Access; 2]) -> bool {
    let [a, b] = pair.map(|it| it.instruction.and_then(|it| region.body.direct_callee(it)));
    let [first, second] = pair.map(|it| it.address.map(|it| region.body.underlying(it)));
    let is_same_start = first == second || pair.iter().any(|it| it.bytes.is_some());
    pair[0].base.is_some()
        && pair[0].base == pair[1].base
        && is_same_start
        && (a.is_none() || a != b)
}

fn places(region: &Region, place: Position, value: Option<ValueId>) -> Vec<Position> {
    [place].into_iter().chain(value.map(|it| region.body[it].anchor)).dedup().collect()
}

/// A variable, a statement, whether that assigns it, and where.
type Mark = (SlotId, u32, bool, ValueId);

pub fn of_variables(region: &Region, statements: Statements) -> Vec<Found> {
    let body = &region.body;
    let marks = region.values().filter_map(|value| match body[value].op {
        Op::Get(slot) | Op::Set(slot) if region.assigned_in_loop.contains(&slot) => {
            Some((slot, statements(value)?, matches!(body[value].op, Op::Set(_)), value))
        }
        _ => None,
    });
    let marks = marks.unique_by(|it| (it.0, it.1, it.2)).sorted().collect_vec();
    let pairs = marks.chunk_by(|a, b| a.0 == b.0).flat_map(|it| it.iter().tuple_combinations());
    let describe = |(a, b): (&Mark, &Mark)| {
        let name = body.slots[a.0].variable.name.clone();
        let chains =
            [a.3, b.3].map(|it| places(region, region.own_place(body[it].position, it), Some(it)));
        let wait = Wait { kind: WaitKind::between(a.2, b.2), name, chains };
        (a.1 != b.1 && (a.2 || b.2)).then_some(Found {
            lines: [a.1, b.1],
            code: Code::SharedVariable,
            wait,
        })
    };
    pairs.filter_map(describe).collect()
}

/// All input, output and hidden state count as one thing that each use writes.
pub fn of_streams(case: &Case, statements: Statements) -> Vec<Found> {
    let uses = case.effects.hazards.iter().filter(|it| {
        matches!(it.obstacle.code, Code::Stream | Code::HiddenState | Code::UnknownCall)
    });
    let uses = uses.filter_map(|it| Some((statements(it.cause?)?, it.cause?, &it.obstacle)));
    let uses = uses.unique_by(|it| it.0).sorted_by_key(|it| it.0);
    let pairs = uses.tuple_combinations().map(|(a, b)| {
        let chains = [a, b].map(|it| places(case.region, it.2.places[0], Some(it.1)));
        let wait = Wait { kind: WaitKind::Output, name: b.2.subject.clone(), chains };
        Found { lines: [a.0, b.0], code: b.2.code, wait }
    });
    pairs.collect()
}
