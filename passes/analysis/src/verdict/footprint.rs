//! The range of its arrays that a recursive function stays within, shown by induction over its calls.

use super::attempt::Case;
use crate::accesses::{Access, Bytes, Effects};
use crate::configuration::Configuration;
use crate::evaluate::Evaluator;
use crate::evaluate::invariants::{self, Invariant};
use crate::region::Region;
use crate::solver::{Budget, System, at_most};
use itertools::Itertools;
use parcc_model::atom::Constant;
use parcc_model::guard::{Fact, Sign, Test};
use parcc_model::ir::{Op, Type, ValueId};
use parcc_model::poly::Poly;
use parcc_model::program::FunctionId;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, OnceLock};

/// The solver's budget for all guesses at a range.
const MOST_ELIMINATIONS: u32 = 40_000;
const MOST_LOOPS: usize = 16;
const MOST_INTEGERS: usize = 4;

/// A call whose range starts at no negative index, and ends no earlier, stays within that range in all
/// that the function writes. Parameters go by their indices.
#[derive(Clone)]
pub struct Footprint {
    function: FunctionId,
    /// Each pointer, with the size of its elements.
    arrays: Vec<(usize, i128)>,
    /// `None` for zero.
    first: Option<usize>,
    end: usize,
    /// One if the range includes `end`.
    beyond: i128,
    pub pins: Vec<Arc<Constant>>,
}

/// What has been found for each function, with its syntax and without.
#[derive(Default)]
pub struct Footprints(Mutex<FxHashMap<(FunctionId, bool), Arc<Sought>>>);

type Sought = OnceLock<Option<Footprint>>;

fn of(case: &Case, function: FunctionId) -> Option<Footprint> {
    let key = (function, case.question.syntax.is_empty());
    let known = case.region.whole.footprints.0.lock().ok()?.entry(key).or_default().clone();
    known.get_or_init(|| find(case, function)).clone()
}

fn find(case: &Case, function: FunctionId) -> Option<Footprint> {
    let region = Region::of_function(case.region.whole, function)
        .filter(|it| it.cfg.loops.len() <= MOST_LOOPS)?;
    let budget = Budget::new(MOST_ELIMINATIONS);
    let (body, configuration, effects) =
        (&region.body, Configuration::new(&region, case.question.syntax), Effects::of(&region));
    let index = |value: ValueId| {
        if let Op::Parameter { index, .. } = body[value].op { Some(index as usize) } else { None }
    };
    let parameters =
        body.placed().filter_map(|(_, value)| Some((index(value)?, value))).sorted().collect_vec();
    let array = |value: ValueId| match &body[value].op {
        Op::Element(step) => Some((index(body[value].operands[0])?, i128::from(step.stride()))),
        _ => None,
    };
    let arrays = region.values().filter_map(array).unique_by(|it| it.0).collect_vec();
    let integers = parameters
        .iter()
        .filter(|it| matches!(body[it.1].ty, Type::Integer { bits: 32.. }))
        .take(MOST_INTEGERS);
    let pairs = integers
        .clone()
        .tuple_combinations()
        .cartesian_product([0, 1])
        .map(|((first, end), beyond)| (Some(first), end, beyond));
    pairs.chain(integers.map(|end| (None, end, 0))).find_map(|(first, end, beyond)| {
        let mut footprint = Footprint {
            function,
            arrays: arrays.clone(),
            first: first.map(|it| it.0),
            end: end.0,
            beyond,
            pins: Vec::new(),
        };
        let at_start = |terms, constant| Invariant {
            block: region.header(),
            terms,
            constant,
            sign: Sign::NotNegative,
        };
        let length =
            at_start([(1, end.1)].into_iter().chain(first.map(|it| (-1, it.1))).collect(), beyond);
        let given =
            [length].into_iter().chain(first.map(|it| at_start(vec![(1, it.1)], 0))).collect_vec();
        (!budget.is_spent()).then_some(())?;
        let fresh = || {
            let mut evaluator = Evaluator::new(&region, &configuration, &budget, effects.written());
            evaluator.may_rely = false;
            evaluator
        };
        let mut evaluator = fresh();
        evaluator.invariants = invariants::find(&given, &fresh);
        let own = |index: usize| parameters.iter().find(|it| it.0 == index).map(|it| it.1);
        footprint.holds(&mut evaluator, &effects, &own)?;
        footprint.pins = evaluator.pins;
        Some(footprint)
    })
}

impl Footprint {
    /// Narrows the accesses that calls of the function make. Returns what each such call needs.
    fn apply(&self, evaluator: &mut Evaluator, accesses: &mut [Access]) -> Vec<(ValueId, Fact)> {
        let (region, mut needs) = (evaluator.region, Vec::new());
        let written = &region.whole.summaries[self.function].written;
        let is_call = |&call: &ValueId| {
            region
                .body
                .direct_callee(call)
                .is_some_and(|it| region.whole.program.symbols[it].definitions() == [self.function])
        };
        for access in accesses.iter_mut().filter(|it| it.objects.meets(written)) {
            let Some(call) = access.instruction.filter(is_call) else { continue };
            let argument = |index: usize| region.body[call].operands.get(index + 1).copied();
            let passed = self.arrays.iter().filter(|it| argument(it.0) == access.address);
            let is_passed_once =
                region.body[call].operands.iter().filter(|&&it| Some(it) == access.address).count()
                    == 1;
            if let (Ok(array), true) =
                (passed.exactly_one(), is_passed_once && access.base.is_some())
                && let Some((bytes, facts)) = self.bytes(evaluator, array, &argument)
            {
                access.facts.push(at_most(1, bytes.count.clone()));
                access.bytes = Some(bytes);
                needs.extend(facts.map(|fact| (call, fact)));
            }
        }
        needs
    }

    fn bytes(
        &self,
        evaluator: &mut Evaluator,
        &(pointer, size): &(usize, i128),
        argument: &dyn Fn(usize) -> Option<ValueId>,
    ) -> Option<(Bytes, [Fact; 2])> {
        let first = self
            .first
            .map_or(Some(Poly::ZERO), |index| Some(evaluator.signed(argument(index)?)))?;
        let length = evaluator.signed(argument(self.end)?) + self.beyond - &first;
        let bytes = Bytes {
            start: evaluator.signed(argument(pointer)?) + &first * size,
            count: &length * size,
        };
        (!bytes.start.is_lost() && !bytes.count.is_lost())
            .then_some((bytes, [first, length].map(Fact::not_negative)))
    }

    fn holds(
        &self,
        evaluator: &mut Evaluator,
        effects: &Effects,
        own: &dyn Fn(usize) -> Option<ValueId>,
    ) -> Option<()> {
        let (region, budget) = (evaluator.region, evaluator.budget);
        let written = &region.whole.summaries[self.function].written;
        let mut accesses = effects.accesses(evaluator);
        let needs = self.apply(evaluator, &mut accesses);
        let ranges: Vec<_> = self
            .arrays
            .iter()
            .map(|it| Some(self.bytes(evaluator, it, own)?.0))
            .collect::<Option<_>>()?;
        let stays_inside = |access: &Access| {
            let system = System::new(access.facts.clone(), budget);
            let range = ranges.iter().find(|it| it.start.base() == access.base.as_ref());
            access.bytes.as_ref().zip(range).is_some_and(|(bytes, range)| {
                let lead = &bytes.start - &range.start;
                let room = &range.count - &lead - &bytes.count;
                system.is_not_negative(&lead)
                    && system.is_not_negative(&room)
                    && access.provisos.iter().all(|it| system.implies(it))
            })
        };
        let at_start = evaluator.system(region.header());
        (accesses.iter().filter(|it| it.objects.meets(written)).all(stays_inside)
            && needs.iter().all(|(call, fact)| evaluator.system(region.home(*call)).implies(fact))
            && evaluator.provisos.iter().all(|it| at_start.implies(it)))
        .then_some(())
    }
}

/// Narrows what recursive callees write. Returns the tests under which they keep to that, and the total
/// length of the ranges that the function passes to itself.
pub fn narrow(
    case: &Case,
    evaluator: &mut Evaluator,
    accesses: &mut [Access],
) -> (Vec<Test>, Option<Poly>) {
    let (region, whole, mut tests, mut size) = (case.region, case.region.whole, Vec::new(), None);
    let calls = accesses
        .iter()
        .filter(|it| it.is_write)
        .filter_map(|it| region.body.direct_callee(it.instruction?));
    let callees = calls.filter_map(|it| {
        whole.program.symbols[it].definitions().iter().copied().exactly_one().ok()
    });
    for callee in callees.filter(|&it| whole.calls.is_recursive[it]).unique().collect_vec() {
        let (Some(footprint), mut narrowed) = (of(case, callee), accesses.to_vec()) else {
            continue;
        };
        let needs = footprint.apply(evaluator, &mut narrowed);
        if needs.iter().all(|it| !it.1.value.varies()) {
            let facts = needs.iter().map(|it| it.1.clone()).unique().collect_vec();
            narrowed.iter_mut().for_each(|it| it.facts.extend(facts.clone()));
            accesses.clone_from_slice(&narrowed);
            if callee == region.host {
                let lengths =
                    needs.chunks(2).unique_by(|it| it[1].0).map(|it| it[1].1.value.clone());
                size = lengths.reduce(|a, b| a + b);
            }
            tests.extend(facts.into_iter().map(Test::from));
            evaluator.pins.extend(footprint.pins);
        }
    }
    (tests, size)
}
