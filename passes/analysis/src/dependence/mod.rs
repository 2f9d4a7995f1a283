//! The condition under which no iteration writes what another uses.

mod ranges;
mod subscripts;

use crate::accesses::{Access, Bytes};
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

/// A write, and another access that it may meet.
pub type Conflict<'a> = (&'a Access, &'a Access);

struct Tester<'b> {
    counter: Atom,
    budget: &'b Budget,
    apart_windows: FxHashMap<(Bytes, Bytes), bool>,
}

pub fn independence<'a>(
    accesses: &'a [Access],
    counter: &Atom,
    budget: &Budget,
) -> Result<Independence, Conflict<'a>> {
    let mut tester =
        Tester { counter: counter.clone(), budget, apart_windows: FxHashMap::default() };
    let mut found = Independence { tests: Vec::new(), protects_reliance: false };
    let mut across_bases: BTreeMap<(&Atom, &Atom), Vec<(usize, usize)>> = BTreeMap::new();
    for (index, write) in accesses.iter().enumerate().filter(|(_, access)| access.is_write) {
        // Reads come first, as a flow of values explains a dependence best.
        let reads = accesses.iter().enumerate().filter(|(_, other)| !other.is_write);
        let writes = accesses
            .iter()
            .enumerate()
            .skip(index + usize::from(write.is_relied_on))
            .filter(|(_, other)| other.is_write);
        for (other_index, other) in reads.chain(writes).filter(|(_, other)| may_meet(write, other))
        {
            let bases = write
                .base
                .as_ref()
                .zip(other.base.as_ref())
                .filter(|(a, b)| !a.varies() && !b.varies());
            let tests = match bases.ok_or((write, other))? {
                (first, second) if first == second => {
                    tester.same_base(write, other, &Poly::ZERO).ok_or((write, other))?
                }
                (first, second) => {
                    let (bases, pair) = if first < second {
                        ((first, second), (index, other_index))
                    } else {
                        ((second, first), (other_index, index))
                    };
                    across_bases.entry(bases).or_default().push(pair);
                    found.protects_reliance |= write.is_relied_on || other.is_relied_on;
                    Vec::new()
                }
            };
            found.protects_reliance |=
                !tests.is_empty() && (write.is_relied_on || other.is_relied_on);
            found.tests.extend(tests.into_iter().map(Test::Any));
            found
                .tests
                .extend(write.provisos.iter().chain(&other.provisos).cloned().map(Test::from));
        }
    }

    for (number, ((first, second), pairs)) in across_bases.into_iter().enumerate() {
        let conflict = |(a, b): (usize, usize)| {
            if accesses[a].is_write {
                (&accesses[a], &accesses[b])
            } else {
                (&accesses[b], &accesses[a])
            }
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

fn may_meet(write: &Access, other: &Access) -> bool {
    let are_different_variables = matches!((&write.base, &other.base), (Some(a @ Atom::Address(_)), Some(b @ Atom::Address(_))) if a != b);
    // Memory may change its type, but not while every iteration reads it as the same one.
    let is_invariant_read =
        !other.is_write && other.bytes.as_ref().is_some_and(|bytes| !bytes.start.varies());
    let differ_in_type =
        is_invariant_read && other.class != AliasClass::Raw && !write.class.may_alias(other.class);
    write.objects.meets(&other.objects) && !are_different_variables && !differ_in_type
}

impl Tester<'_> {
    /// The tests under which two accesses never meet, if the second is moved by `shift`. Each test
    /// is a choice of facts.
    fn same_base(
        &mut self,
        first: &Access,
        second: &Access,
        shift: &Poly,
    ) -> Option<Vec<Vec<Fact>>> {
        let in_any_iteration = first.is_relied_on || second.is_relied_on;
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
