//! The range of its arrays that a recursive function stays within, shown by induction over its calls.

use super::attempt::Case;
use crate::accesses::{Access, Bytes, Effects};
use crate::configuration::Configuration;
use crate::evaluate::Evaluator;
use crate::evaluate::invariants::{self, Invariant};
use crate::points_to::Objects;
use crate::region::Region;
use crate::solver::{Budget, System, at_most};
use itertools::Itertools;
use parcc_model::atom::{Atom, Constant, Storage};
use parcc_model::guard::{Fact, Sign, Test};
use parcc_model::ir::{Op, Type, ValueId};
use parcc_model::poly::Poly;
use parcc_model::program::FunctionId;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

/// The solver's budget for all guesses at a range.
const MOST_ELIMINATIONS: u32 = 40_000;
const MOST_LOOPS: usize = 16;
const MOST_INTEGERS: usize = 4;

/// A call whose ranges start at no negative index, and end no earlier, stays within them in some objects.
#[derive(Clone)]
struct Footprint {
    function: FunctionId,
    objects: Objects,
    ranges: Vec<(Array, Indices)>,
    pins: Vec<Arc<Constant>>,
}

#[derive(Clone)]
struct Array {
    base: Base,
    objects: Objects,
    bytes_of_element: i128,
}

#[derive(Clone, PartialEq)]
enum Base {
    Parameter(usize),
    Global(Atom),
}

/// Parameters go by their indices.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Indices {
    /// `None` for zero.
    first: Option<usize>,
    /// Their sum.
    end: Vec<usize>,
    /// One if the range includes its end.
    beyond: i128,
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
    let (body, configuration, effects) = (
        &region.body,
        Configuration::new(&region, case.question.syntax),
        Effects::with_reads(&region, true),
    );
    let fresh = || {
        let mut evaluator = Evaluator::new(&region, &configuration, &budget, effects.written());
        evaluator.may_rely = false;
        evaluator
    };
    let parameters: BTreeMap<_, _> = body
        .placed()
        .filter_map(|(_, value)| Some((region.parameter_index(value)?, value)))
        .collect();
    let integers =
        parameters.iter().filter(|it| matches!(body[*it.1].ty, Type::Integer { bits: 32.. }));
    let integers = integers.map(|it| *it.0).take(MOST_INTEGERS).collect_vec();
    let written = &region.whole.summaries[function].written;
    guesses(arrays(&mut fresh()), &integers).into_iter().find_map(|ranges| {
        let at_start = |terms, constant| Invariant {
            block: region.header(),
            terms,
            constant,
            sign: Sign::NotNegative,
        };
        let given =
            ranges.iter().map(|it| &it.1).unique().flat_map(|Indices { first, end, beyond }| {
                let terms = end
                    .iter()
                    .map(|it| (1, parameters[it]))
                    .chain(first.map(|it| (-1, parameters[&it])));
                [at_start(terms.collect(), *beyond)]
                    .into_iter()
                    .chain(first.map(|it| at_start(vec![(1, parameters[&it])], 0)))
            });
        (!budget.is_spent()).then_some(())?;
        let mut evaluator = fresh();
        evaluator.invariants = invariants::find(&given.collect_vec(), &fresh);
        let mut with_reads = written.clone();
        ranges.iter().for_each(|it| with_reads.add(&it.0.objects));
        let footprints = [with_reads, written.clone()].into_iter().dedup();
        let mut footprints = footprints.map(|objects| Footprint {
            function,
            objects,
            ranges: ranges.clone(),
            pins: Vec::new(),
        });
        let found = footprints.find(|it| {
            it.holds(case, &mut evaluator, &effects, &|index| parameters.get(&index).copied())
                .is_some()
        })?;
        Some(Footprint { pins: evaluator.pins, ..found })
    })
}

/// The parameters and globals that the function subscripts.
fn arrays(evaluator: &mut Evaluator) -> Vec<Array> {
    let (region, body, mut found) = (evaluator.region, &evaluator.region.body, Vec::<Array>::new());
    for value in region.values() {
        let Op::Element(step) = &body[value].op else { continue };
        let (pointer, is_first) =
            (body[value].operands[0], body.integer(body[value].operands[1]) == Some(0));
        let is_global = |it: &Atom| match it {
            Atom::Cell(cell) => {
                matches!(cell.address.as_atom(), Some(Atom::Address(_))) && !it.varies()
            }
            _ => matches!(it, Atom::Address(storage) if matches!(**storage, Storage::Global(_))),
        };
        let base = match region.parameter_index(pointer) {
            Some(index) => Some(Base::Parameter(index)),
            None => evaluator
                .signed(pointer)
                .as_atom()
                .filter(|it| !is_first && is_global(it))
                .cloned()
                .map(Base::Global),
        };
        if let Some(base) = base.filter(|base| found.iter().all(|it| it.base != *base)) {
            found.push(Array {
                base,
                objects: region.objects(pointer),
                bytes_of_element: step.stride().into(),
            });
        }
    }
    found
}

/// One range for all arrays. Or else each has its length after it, or the sum of the others' lengths.
fn guesses(arrays: Vec<Array>, integers: &[usize]) -> Vec<Vec<(Array, Indices)>> {
    let from_zero = |end| Indices { first: None, end, beyond: 0 };
    let pairs = integers.iter().tuple_combinations().cartesian_product([0, 1]);
    let pairs = pairs.map(|((&first, &end), beyond)| Indices {
        first: Some(first),
        end: vec![end],
        beyond,
    });
    let common = pairs.chain(integers.iter().map(|&end| from_zero(vec![end])));
    let common =
        common.map(|indices| arrays.iter().map(|it| (it.clone(), indices.clone())).collect());
    let length = |array: &Array| {
        integers.iter().copied().find(|&it| it > 0 && array.base == Base::Parameter(it - 1))
    };
    let lengths = arrays.iter().filter_map(length).collect_vec();
    let own = arrays
        .iter()
        .map(|it| (it.clone(), from_zero(length(it).map_or(lengths.clone(), |it| vec![it]))));
    (lengths.len() > 1).then(|| own.collect()).into_iter().chain(common).collect()
}

/// Those of the recursive functions that some accesses are made by, but for those that lead to `caller`.
fn of_callees(
    case: &Case,
    region: &Region,
    accesses: &[Access],
    caller: Option<FunctionId>,
) -> Vec<Footprint> {
    let whole = region.whole;
    let calls = accesses
        .iter()
        .filter(|it| it.is_write)
        .filter_map(|it| region.body.direct_callee(it.instruction?));
    let callees = calls.filter_map(|it| {
        whole.program.symbols[it].definitions().iter().copied().exactly_one().ok()
    });
    let cycle =
        whole.calls.cycles.iter().find(|it| caller.is_some_and(|caller| it.contains(&caller)));
    let callees = callees.filter(|it| {
        whole.calls.is_recursive[*it] && cycle.is_none_or(|cycle| !cycle.contains(it))
    });
    callees.unique().filter_map(|it| of(case, it)).collect()
}

impl Footprint {
    /// Narrows the accesses that calls of the function make. Returns what each such call needs.
    fn apply(&self, evaluator: &mut Evaluator, accesses: &mut [Access]) -> Vec<(ValueId, Fact)> {
        let (region, mut needs) = (evaluator.region, Vec::new());
        let is_call = |&call: &ValueId| region.calls(call, self.function);
        for access in accesses.iter_mut().filter(|it| it.objects.meets(&self.objects)) {
            let Some(call) = access.instruction.filter(is_call) else { continue };
            let argument = |index: usize| region.body[call].operands.get(index + 1).copied();
            let passed = self.ranges.iter().filter(|(array, _)| match array.base {
                Base::Parameter(index) => {
                    access.address.is_some() && argument(index) == access.address
                }
                Base::Global(_) => access.address.is_none() && array.objects.meets(&access.objects),
            });
            let is_passed_twice =
                region.body[call].operands.iter().filter(|&&it| Some(it) == access.address).count()
                    > 1;
            if let (Ok(range), false) = (passed.exactly_one(), is_passed_twice)
                && let Some((bytes, facts)) = bytes_of(evaluator, range, &argument)
                && let Some(base) = bytes.start.base().filter(|_| {
                    access.address.is_some()
                        || access.objects.within(&range.0.objects) == access.objects
                })
            {
                access.base = Some(base.clone());
                access.facts.push(at_most(1, bytes.count.clone()));
                access.bytes = Some(bytes);
                needs.extend(facts.map(|fact| (call, fact)));
            }
        }
        needs
    }

    fn holds(
        &self,
        case: &Case,
        evaluator: &mut Evaluator,
        effects: &Effects,
        own: &dyn Fn(usize) -> Option<ValueId>,
    ) -> Option<()> {
        let (region, budget) = (evaluator.region, evaluator.budget);
        let mut accesses = effects.accesses(evaluator);
        let mut needs = self.apply(evaluator, &mut accesses);
        for callee in of_callees(case, region, &accesses, Some(self.function)) {
            needs.extend(callee.apply(evaluator, &mut accesses));
            evaluator.pins.extend(callee.pins);
        }
        let ranges: Vec<_> = self
            .ranges
            .iter()
            .map(|it| Some(bytes_of(evaluator, it, own)?.0))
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
        (accesses.iter().filter(|it| it.objects.meets(&self.objects)).all(stays_inside)
            && needs.iter().all(|(call, fact)| evaluator.system(region.home(*call)).implies(fact))
            && evaluator.provisos.iter().all(|it| at_start.implies(it)))
        .then_some(())
    }
}

/// Also returns what makes the range a valid one.
fn bytes_of(
    evaluator: &mut Evaluator,
    (array, indices): &(Array, Indices),
    argument: &dyn Fn(usize) -> Option<ValueId>,
) -> Option<(Bytes, [Fact; 2])> {
    let mut value = |index: usize| Some(evaluator.signed(argument(index)?));
    let first = indices.first.map_or(Some(Poly::ZERO), &mut value)?;
    let length =
        indices.end.iter().try_fold(-&first + indices.beyond, |sum, &it| Some(sum + value(it)?))?;
    let base = match &array.base {
        Base::Parameter(index) => value(*index)?,
        Base::Global(atom) => atom.into(),
    };
    if let Base::Global(Atom::Cell(cell)) = &array.base {
        let Atom::Address(storage) = cell.address.as_atom()? else { return None };
        let Storage::Global(pointer) = **storage else { return None };
        (!evaluator.may_write(&evaluator.region.whole.points_to.global(pointer))).then_some(())?;
    }
    let bytes = Bytes {
        start: base + &first * array.bytes_of_element,
        count: &length * array.bytes_of_element,
    };
    (!bytes.start.is_lost() && !bytes.count.is_lost())
        .then_some((bytes, [first, length].map(Fact::not_negative)))
}

/// Narrows what recursive callees write. Returns the tests under which they keep to that, and the total
/// length of the ranges that the function passes to itself.
pub fn narrow(
    case: &Case,
    evaluator: &mut Evaluator,
    accesses: &mut [Access],
) -> (Vec<Test>, Option<Poly>) {
    let (region, mut tests, mut size) = (case.region, Vec::new(), None);
    for footprint in of_callees(case, region, accesses, None) {
        let mut narrowed = accesses.to_vec();
        let needs = footprint.apply(evaluator, &mut narrowed);
        if needs.iter().all(|it| !it.1.value.varies()) {
            let facts = needs.iter().map(|it| it.1.clone()).unique().collect_vec();
            narrowed.iter_mut().for_each(|it| it.facts.extend(facts.clone()));
            accesses.clone_from_slice(&narrowed);
            if footprint.function == region.host {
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
