//! The condition under which no iteration writes what another uses.

pub mod ranges;
pub mod subscripts;

use crate::accesses::{Access, Bytes, Standing};
use crate::solver::{Budget, System, at_most};
use parcc_model::atom::Atom;
use parcc_model::guard::{Fact, Test};
use parcc_model::ir::AliasClass;
use parcc_model::poly::Poly;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// A guard with more tests of ranges than this is no longer readable.
const MOST_RANGE_TESTS: usize = 24;

pub struct Independence {
    pub tests: Vec<Test>,
    /// Some test protects an access that is relied on.
    pub protects_reliance: bool,
}

/// A write, and another access that it may meet, by their indices.
pub type Conflict = (usize, usize);

/// Keeps its results from one test of a loop's accesses to the next.
pub struct Tester<'b> {
    counter: Atom,
    budget: &'b Budget,
    apart_windows: FxHashMap<(Bytes, Bytes), bool>,
    pairs: FxHashMap<(Conflict, bool), Option<Vec<Vec<Fact>>>>,
}

pub fn independence(tester: &mut Tester, accesses: &[Access]) -> Result<Independence, Conflict> {
    let budget = tester.budget;
    let mut found = Independence { tests: Vec::new(), protects_reliance: false };
    let mut across_bases: BTreeMap<(&Atom, &Atom), Vec<(usize, usize)>> = BTreeMap::new();
    for (index, write) in
        accesses.iter().enumerate().filter(|(_, access)| access.is_write && !access.is_repeat)
    {
        // Reads come first, as a flow of values explains a dependence best.
        let reads = accesses.iter().enumerate().filter(|(_, other)| !other.is_write);
        let writes = accesses
            .iter()
            .enumerate()
            .skip(index + usize::from(write.is_relied_on))
            .filter(|(_, other)| other.is_write);
        for (other_index, other) in reads
            .chain(writes)
            .filter(|(_, other)| !other.is_repeat && must_be_tested(write, other))
        {
            let (conflict, is_alone) =
                ((index, other_index), write.must_be_alone() || other.must_be_alone());
            let bases = write
                .base
                .as_ref()
                .zip(other.base.as_ref())
                .filter(|(a, b)| !a.varies() && !b.varies());
            let tests = match bases.ok_or(conflict)? {
                (first, second) if first == second => {
                    if !tester.pairs.contains_key(&(conflict, is_alone)) {
                        let found = tester.same_base(write, other, &Poly::ZERO);
                        tester.pairs.insert((conflict, is_alone), found);
                    }
                    tester.pairs[&(conflict, is_alone)].clone().ok_or(conflict)?
                }
                (first, second) => {
                    let (bases, pair) = if first < second {
                        ((first, second), (index, other_index))
                    } else {
                        ((second, first), (other_index, index))
                    };
                    across_bases.entry(bases).or_default().push(pair);
                    found.protects_reliance |= is_alone;
                    Vec::new()
                }
            };
            found.protects_reliance |= !tests.is_empty() && is_alone;
            found.tests.extend(tests.into_iter().map(Test::Any));
            found
                .tests
                .extend(write.provisos.iter().chain(&other.provisos).cloned().map(Test::from));
        }
    }

    for (number, ((first, second), pairs)) in across_bases.into_iter().enumerate() {
        let conflict = |(a, b): (usize, usize)| {
            if accesses[a].is_write { (a, b) } else { (b, a) }
        };
        let mut range = |base: &Atom, side: fn(&(usize, usize)) -> usize| {
            let members: BTreeSet<_> = pairs.iter().map(side).collect();
            let range = ranges::hull(
                base,
                members.iter().map(|&index| &accesses[index]),
                budget,
                &mut found.tests,
            );
            range.filter(|_| number < MOST_RANGE_TESTS).ok_or(conflict(pairs[0]))
        };
        let (first_range, second_range) =
            (range(first, |pair| pair.0)?, range(second, |pair| pair.1)?);
        let shift = Poly::from(first) - Poly::from(second);
        let may_be_identical = first_range.extent.is_some()
            && first_range.extent == second_range.extent
            && pairs.iter().all(|&(a, b)| {
                tester
                    .same_base(&accesses[a], &accesses[b], &shift)
                    .is_some_and(|tests| tests.is_empty())
            });
        found.tests.push(Test::Apart {
            first: first_range,
            second: second_range,
            may_be_identical,
        });
    }
    Ok(found)
}

fn must_be_tested(write: &Access, other: &Access) -> bool {
    let are_settled = write.standing == other.standing && write.standing != Standing::Shared;
    let is_relied_on = write.is_relied_on || other.is_relied_on;
    (!are_settled || is_relied_on) && may_meet(write, other)
}

pub fn may_meet(write: &Access, other: &Access) -> bool {
    let are_different_variables = matches!((&write.base, &other.base), (Some(a @ Atom::Address(_)), Some(b @ Atom::Address(_))) if a != b);
    // Memory may change its type, but not while every iteration reads it as the same one.
    let is_invariant_read =
        !other.is_write && other.bytes.as_ref().is_some_and(|bytes| !bytes.start.varies());
    let differ_in_type =
        is_invariant_read && other.class != AliasClass::Raw && !write.class.may_alias(other.class);
    ![write.standing, other.standing].contains(&Standing::Impossible)
        && write.objects.meets(&other.objects)
        && !are_different_variables
        && !differ_in_type
}

impl<'b> Tester<'b> {
    pub fn new(counter: Atom, budget: &'b Budget) -> Self {
        Self { counter, budget, apart_windows: <_>::default(), pairs: <_>::default() }
    }

    /// The tests under which two accesses never meet, if the second is moved by `shift`. Each test
    /// is a choice of facts.
    fn same_base(
        &mut self,
        first: &Access,
        second: &Access,
        shift: &Poly,
    ) -> Option<Vec<Vec<Fact>>> {
        let in_any_iteration = first.must_be_alone() || second.must_be_alone();
        let moved =
            |bytes: &Bytes| Bytes { start: bytes.start.twin() + shift, count: bytes.count.twin() };
        let (counter, twin) = (Poly::from(&self.counter), self.counter.twin());
        let orders = [vec![at_most(&counter + 1, twin.clone())], vec![at_most(&twin + 1, counter)]];
        let orders = match in_any_iteration {
            true => &[Vec::new()][..],
            false if std::ptr::eq(first, second) => &orders[..1],
            false => &orders[..],
        };
        for (a, b) in first.windows.iter().zip(&second.windows).filter(|_| !in_any_iteration) {
            let is_apart = || {
                let has_bytes = [at_most(1, a.count.clone()), at_most(1, b.count.clone())];
                let system = System::new(has_bytes.to_vec(), self.budget);
                let orders = [
                    at_most(Poly::from(&self.counter) + 1, twin.clone()),
                    at_most(&twin + 1, &self.counter),
                ];
                orders.into_iter().all(|order| {
                    subscripts::never_meet(&system.with([order]), a, &moved(b))
                        .is_some_and(|tests| tests.is_empty())
                })
            };
            if *self.apart_windows.entry((a.clone(), moved(b))).or_insert_with(is_apart) {
                return Some(Vec::new());
            }
        }
        let (a, b) = (first.bytes.as_ref()?, moved(second.bytes.as_ref()?));
        let others = second
            .facts
            .iter()
            .map(|fact| fact.map(Poly::twin))
            .filter(|fact| !first.facts.contains(fact));
        let system = System::new(first.facts.iter().cloned().chain(others).collect(), self.budget);
        let tests =
            orders.iter().map(|order| subscripts::never_meet(&system.with(order.clone()), a, &b));
        Some(tests.collect::<Option<Vec<_>>>()?.concat())
    }
}
