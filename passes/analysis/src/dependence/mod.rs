//! The condition under which no iteration writes what another uses.

mod clusters;
mod quotients;
pub mod ranges;
pub mod subscripts;
mod vectors;

use crate::accesses::{Access, Bytes, Standing};
use crate::solver::{Budget, System, at_most};
use clusters::Clusters;
use itertools::Itertools;
use parcc_model::atom::Atom;
use parcc_model::guard::{Fact, Test};
use parcc_model::ir::AliasClass;
use parcc_model::poly::Poly;
use rustc_hash::{FxHashMap, FxHashSet};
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
    apart_subscripts: FxHashMap<(Poly, Poly), bool>,
    clusters: Clusters,
    /// The cells that point to the elements of a `std::vector`.
    vectors: FxHashSet<Atom>,
    apart_clusters: FxHashMap<(usize, usize), bool>,
}

/// A write that meets itself, which is the quickest kind of conflict to find.
pub fn repeated_write(tester: &mut Tester, accesses: &[Access]) -> Option<Conflict> {
    let writes = accesses.iter().positions(|it| {
        it.is_write && !it.is_repeat && !it.is_relied_on && it.standing == Standing::Shared
    });
    writes.map(|write| (write, write)).find(|&pair| tester.pair(accesses, pair).is_none())
}

pub fn independence(tester: &mut Tester, accesses: &[Access]) -> Result<Independence, Conflict> {
    independence_except(tester, accesses, &mut |_, _| false)
}

/// `excuses` says whether a pair need not be apart. It is asked before the test, and with `true` after
/// one that failed.
pub fn independence_except(
    tester: &mut Tester,
    accesses: &[Access],
    excuses: &mut dyn FnMut(Conflict, bool) -> bool,
) -> Result<Independence, Conflict> {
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
            if excuses(conflict, false) {
                continue;
            }
            let bases = write
                .base
                .as_ref()
                .zip(other.base.as_ref())
                .filter(|(a, b)| !a.varies() && !b.varies() && a != b);
            let tests = match (tester.pair(accesses, conflict), bases) {
                (Some(tests), _) => tests,
                (None, None) if excuses(conflict, true) => continue,
                (None, None) => return Err(conflict),
                (None, Some((first, second))) => {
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
            range.filter(|_| number < MOST_RANGE_TESTS)
        };
        let Some((first_range, second_range)) =
            range(first, |pair| pair.0).and_then(|it| Some((it, range(second, |pair| pair.1)?)))
        else {
            pairs
                .iter()
                .map(|&pair| conflict(pair))
                .find(|&it| !excuses(it, true))
                .map_or(Ok(()), Err)?;
            continue;
        };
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

/// Where two accesses lie in arrays of one shape, the subscripts that pick their rows at each level.
fn inner_subscripts(first: &[Bytes], second: &[Bytes]) -> Vec<(Poly, Poly)> {
    let are_aligned = first.first().zip(second.first()).is_some_and(|(a, b)| {
        a.count == b.count
            && !a.count.varies()
            && (&a.start - b.start.twin()).divide_exactly(&a.count).is_some()
    });
    let subscript = |pair: &[Bytes]| {
        pair[0].count.divide_exactly(&pair[1].count)?;
        (&pair[1].start - &pair[0].start).divide_exactly(&pair[1].count)
    };
    let levels = first
        .windows(2)
        .zip(second.windows(2))
        .take_while(|(a, b)| are_aligned && a[1].count == b[1].count);
    levels.map_while(|(a, b)| subscript(a).zip(subscript(b))).collect()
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
    pub fn new(
        counter: Atom,
        accesses: &[Access],
        vectors: FxHashSet<Atom>,
        budget: &'b Budget,
    ) -> Self {
        let (apart_windows, apart_subscripts, pairs, apart_clusters) = <_>::default();
        Self {
            counter,
            budget,
            apart_windows,
            apart_subscripts,
            pairs,
            clusters: Clusters::of(accesses),
            vectors,
            apart_clusters,
        }
    }

    /// As [`Self::same_base`], and `None` too for pointers of which nothing is known. Most pairs are
    /// settled by their clusters.
    fn pair(&mut self, accesses: &[Access], conflict @ (a, b): Conflict) -> Option<Vec<Vec<Fact>>> {
        let is_alone = accesses[a].must_be_alone() || accesses[b].must_be_alone();
        let is_same_base = accesses[a].base.as_ref().is_some_and(|base| !base.varies())
            && accesses[a].base == accesses[b].base;
        if let (Some(first), Some(second), false) =
            (self.clusters.index[a], self.clusters.index[b], is_alone || !is_same_base)
        {
            let key = (first.min(second), first.max(second));
            if !self.apart_clusters.contains_key(&key) {
                let [first, second] = [first, second].map(|index| self.clusters.all[index].clone());
                let is_apart = self
                    .same_base(&first, &second, &Poly::ZERO)
                    .is_some_and(|tests| tests.is_empty());
                self.apart_clusters.insert(key, is_apart);
            }
            if self.apart_clusters[&key] {
                return Some(Vec::new());
            }
        }
        if !self.pairs.contains_key(&(conflict, is_alone)) {
            let (first, second) = (&accesses[a], &accesses[b]);
            let found = if is_same_base {
                self.same_base(first, second, &Poly::ZERO)
            } else {
                self.by_vectors(first, second)
            };
            self.pairs.insert((conflict, is_alone), found);
        }
        self.pairs[&(conflict, is_alone)].clone()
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
        let differ = |(a, b): (Poly, Poly)| {
            let is_apart = || {
                let system = System::new(vec![Fact::zero(&a - b.twin())], self.budget);
                [
                    at_most(Poly::from(&self.counter) + 1, twin.clone()),
                    at_most(&twin + 1, &self.counter),
                ]
                .iter()
                .all(|order| system.refutes(std::slice::from_ref(order)))
            };
            *self.apart_subscripts.entry((a.clone(), b.clone())).or_insert_with(is_apart)
        };
        if !in_any_iteration
            && *shift == Poly::ZERO
            && inner_subscripts(&first.windows, &second.windows).into_iter().any(differ)
        {
            return Some(Vec::new());
        }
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
        let by_quotient = (!in_any_iteration).then(|| self.by_quotient(&system, a, &b)).flatten();
        by_quotient.or_else(|| Some(tests.collect::<Option<Vec<_>>>()?.concat()))
    }
}
