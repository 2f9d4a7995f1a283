//! Whether two accesses through one pointer can share a byte.
//!
//! A symbolic stride makes their distance nonlinear. It is split off as a dimension: if the rest of
//! the distance is shorter than one stride, the accesses meet only where the multiple of the stride
//! is zero. What remains is linear, and is projected onto the values that a guard can test.

use crate::accesses::Bytes;
use crate::solver::{System, at_most, collect_numbers};
use itertools::Itertools;
use parcc_model::atom::Atom;
use parcc_model::guard::{Fact, Sign};
use parcc_model::poly::Poly;

/// A guard is of no use if it holds only for loops shorter than this.
const MANY_ITERATIONS: i128 = 1 << 16;
const MOST_ALTERNATIVES: usize = 3;

/// The tests under which the two never meet: of each, one fact must hold.
pub fn never_meet(system: &System, first: &Bytes, second: &Bytes) -> Option<Vec<Vec<Fact>>> {
    let distance = &first.start - &second.start;
    let pair = Pair { first: &first.count, second: &second.count };
    if distance.is_lost() {
        return None;
    } else if system.refutes(&pair.meeting(&distance)) {
        return Some(Vec::new());
    }
    let by_dimension = pair.by_dimension(system, &distance);
    let is_offset_symbolic =
        distance.keep_terms(|atoms| !atoms.iter().any(Atom::varies)).degree() > 0;
    if by_dimension.as_ref().is_some_and(Vec::is_empty)
        || !is_offset_symbolic
        || strides(&distance).is_empty()
    {
        return by_dimension;
    }
    // Two blocks of one array, an unknown distance apart.
    let signs = system.stride_signs(&distance);
    let signed = system.with(signs.clone());
    let sides =
        [&distance - &second.count, -&distance - &first.count].map(|gap| signed.conditions(&gap));
    let mut tests = if sides.contains(&Some(Vec::new())) {
        Vec::new()
    } else {
        by_dimension.unwrap_or(vec![Vec::new()])
    };
    let sides: Vec<_> =
        sides.into_iter().flatten().flatten().filter(|side| is_plausible(&signed, side)).collect();
    tests.iter_mut().for_each(|test| test.extend(sides.clone()));
    tests.extend(signs.into_iter().map(|sign| vec![sign]));
    tests.iter().all(|test| !test.is_empty()).then_some(tests)
}

struct Pair<'p> {
    first: &'p Poly,
    second: &'p Poly,
}

impl Pair<'_> {
    fn meeting(&self, distance: &Poly) -> [Fact; 2] {
        [at_most(1, distance + self.first), at_most(distance + 1, self.second.clone())]
    }

    fn by_dimension(&self, system: &System, distance: &Poly) -> Option<Vec<Vec<Fact>>> {
        let strides = strides(distance);
        if strides.is_empty() {
            return self.by_projection(system, distance);
        }
        let mut best: Option<Vec<Vec<Fact>>> = None;
        for stride in strides.iter().take(MOST_ALTERNATIVES) {
            let multiple = distance.divide(stride).0;
            let varying = multiple.keep_terms(|atoms| atoms.iter().any(Atom::varies));
            for multiple in [multiple, varying].into_iter().dedup() {
                match self.split(system, distance, stride, multiple) {
                    Some(tests) if tests.is_empty() => return Some(tests),
                    found => best = best.into_iter().chain(found).min_by_key(Vec::len),
                }
            }
        }
        best
    }

    fn split(
        &self,
        system: &System,
        distance: &Poly,
        stride: &Poly,
        multiple: Poly,
    ) -> Option<Vec<Vec<Fact>>> {
        let rest = distance - stride * &multiple;
        let mut needed = system.stride_signs(&rest);
        for room in [stride - self.first - &rest, stride - self.second + &rest] {
            needed.extend(system.with(needed.clone()).conditions(&room)?);
        }
        if !needed.iter().all(|fact| is_plausible(system, fact)) {
            return None;
        }
        let inner = system.with(needed.iter().cloned().chain([Fact::zero(multiple)]));
        let inner_tests = if inner.refutes(&inner.facts()[inner.facts().len() - 1..]) {
            Vec::new()
        } else {
            self.by_dimension(&inner, &rest)?
        };
        Some(needed.into_iter().map(|fact| vec![fact]).chain(inner_tests).collect())
    }

    fn by_projection(&self, system: &System, distance: &Poly) -> Option<Vec<Vec<Fact>>> {
        // Earlier dimensions are tied to this one only by the facts.
        let mut claims = self.meeting(distance).to_vec();
        claims.extend(
            system
                .facts()
                .iter()
                .filter(|fact| fact.sign == Sign::Zero && fact.value.varies())
                .cloned(),
        );
        escapes(system, &claims)
    }
}

/// The tests under which some claims cannot all hold.
pub fn escapes(system: &System, claims: &[Fact]) -> Option<Vec<Vec<Fact>>> {
    let Some(consequences) =
        system.invariant_consequences(claims).filter(|_| !system.refutes(claims))
    else {
        return Some(Vec::new());
    };
    let escapes = consequences.into_iter().map(|needed| Fact::not_negative(needed).negated());
    let mut escapes: Vec<_> = escapes.filter(|escape| is_plausible(system, escape)).collect();
    escapes.sort_by_key(|escape| escape.value.terms().len());
    let mut kept: Vec<Fact> = Vec::new();
    for escape in escapes {
        if !kept.iter().any(|weaker| system.with([escape.clone()]).implies(weaker)) {
            kept.retain(|stronger| !system.with([stronger.clone()]).implies(&escape));
            kept.push(escape);
        }
    }
    kept.truncate(MOST_ALTERNATIVES);
    (!kept.is_empty()).then(|| vec![kept])
}

/// The symbolic factors of the varying atoms in a distance, largest first.
fn strides(distance: &Poly) -> Vec<Poly> {
    let factors =
        distance.atoms().filter(|atom| atom.varies()).map(|atom| distance.coefficient(atom));
    let symbolic = factors.filter(|factor| factor.degree() > 0 && !factor.varies());
    let positive =
        symbolic.map(|factor| &factor * factor.terms().last().map_or(1, |term| term.1.signum()));
    positive
        .sorted_by_key(|stride| {
            (std::cmp::Reverse(stride.degree()), stride.content(), stride.clone())
        })
        .dedup()
        .collect()
}

/// Whether a fact can hold in this build while the loops are long enough to be worth a guard.
pub fn is_plausible(system: &System, fact: &Fact) -> bool {
    let mut atoms = Vec::new();
    system.facts().iter().for_each(|known| collect_numbers(&known.value, &mut atoms));
    collect_numbers(&fact.value, &mut atoms);
    let built =
        atoms.iter().filter_map(|atom| Some(Fact::zero(Poly::from(atom) - atom.built_value()?)));
    let mut system = system.with(built);
    let counters = atoms.iter().filter(|atom| matches!(atom, Atom::Counter(_))).sorted();
    for (depth, counter) in counters.enumerate() {
        let wishes = [MANY_ITERATIONS, 16, 1].into_iter().skip(if depth == 0 { 0 } else { 2 });
        system = system.with(
            wishes
                .map(|least| at_most(least, counter))
                .find(|wish| !system.refutes(std::slice::from_ref(wish))),
        );
    }
    fact.value.constant_term().abs() < 1 << 30
        && !system.refutes(std::slice::from_ref(fact))
        && !(fact.value.degree() > 1 && system.implies(&fact.negated()))
}
