//! Invariant bounds of varying values.
//!
//! If `fact` and `factor` are not negative, `value - factor * fact` is a lower bound of `value`. Atoms
//! are cancelled that way one by one, the latest first.

use super::axioms::{at_most, axioms};
use super::{MOST_STEPS, System, is_type_limit};
use itertools::Itertools;
use parcc_model::atom::{Atom, Function, Site};
use parcc_model::guard::{Fact, Sign};
use parcc_model::poly::Poly;

/// How many different bounds are sought for one value.
const MOST_ALTERNATIVES: usize = 8;
const MOST_CANCELLATIONS: u32 = 16;

impl System<'_> {
    /// An invariant value that is never greater.
    pub fn least(&self, value: &Poly) -> Option<Poly> {
        self.tightest(self.lower_bounds(value, MOST_CANCELLATIONS).into_iter())
    }

    pub fn greatest(&self, value: &Poly) -> Option<Poly> {
        self.least(&-value).map(|bound| -&bound)
    }

    /// Invariant facts under which a value is not negative: none if it never is. Facts that
    /// contradict the known ones are of no use, and are not given.
    pub fn conditions(&self, value: &Poly) -> Option<Vec<Fact>> {
        if self.is_not_negative(value) {
            return Some(Vec::new());
        }
        let bounds = self.lower_bounds(value, MOST_CANCELLATIONS);
        if value.varies() && bounds.iter().any(|bound| self.is_not_negative(bound)) {
            return Some(Vec::new());
        }
        let is_possible = |bound: &Poly| {
            bound.built().as_constant().is_none_or(|c| c >= 0)
                && !self.is_not_negative(&(-bound - 1))
        };
        self.tightest(bounds.into_iter().filter(is_possible))
            .map(|bound| vec![Fact::not_negative(bound)])
    }

    /// Facts that settle the sign of each symbolic stride in a value, the way that it is written.
    pub fn stride_signs(&self, value: &Poly) -> Vec<Fact> {
        let mut found: Vec<Fact> = Vec::new();
        for stride in value.atoms().filter(|atom| atom.varies()).map(|atom| value.coefficient(atom))
        {
            let Some((_, leading)) =
                stride.terms().last().filter(|_| stride.degree() > 0 && !stride.varies())
            else {
                continue;
            };
            let size = stride.divide(&(stride.content() * leading.signum()).into()).0;
            if !self.with(found.clone()).is_not_negative(&size) && !self.is_not_negative(&-&size) {
                found.push(Fact::not_negative(size));
            }
        }
        found
    }

    fn tightest(&self, bounds: impl Iterator<Item = Poly>) -> Option<Poly> {
        bounds.reduce(|best, other| {
            if other != best && self.is_not_negative(&(&other - &best)) { other } else { best }
        })
    }

    fn lower_bounds(&self, value: &Poly, steps: u32) -> Vec<Poly> {
        if value.is_lost() || steps == 0 || self.budget.is_spent() {
            return Vec::new();
        }
        let Some(atom) = value.atoms().filter(|atom| atom.varies()).max_by_key(|atom| rank(atom))
        else {
            return vec![value.clone()];
        };
        let mut found = Vec::new();
        let own =
            axioms(atom).0.into_iter().map(|fact| fact.value).filter(|bound| !is_type_limit(bound));
        let is_earlier =
            |bound: &Poly| bound.atoms().all(|other| other == atom || rank(other) < rank(atom));
        for bound in
            self.bounds_of(atom).chain(self.remainder_bounds(atom)).chain(own).filter(is_earlier)
        {
            if found.len() < MOST_ALTERNATIVES
                && let Some(less) = self.cancel(value, atom, &bound, MOST_STEPS)
            {
                found.extend(self.lower_bounds(&less, steps - 1));
            }
        }
        if let Some(applied) = atom.application().filter(|_| found.is_empty())
            && matches!(applied.function, Function::Min | Function::Max | Function::Either(_))
        {
            let with = |side: &Poly| {
                value.map(|other| if other == atom { side.clone() } else { other.into() })
            };
            let [left, right] = [&applied.left, &applied.right]
                .map(|side| self.lower_bounds(&with(side), steps - 1));
            found.extend(
                left.into_iter().zip(right).map(|(left, right)| Function::Min.of(left, right)),
            );
        }
        found = found.into_iter().unique().collect();
        found.truncate(MOST_ALTERNATIVES);
        found
    }

    /// The known non-negative values that hold an atom.
    pub(super) fn bounds_of(&self, atom: &Atom) -> impl Iterator<Item = Poly> {
        let facts =
            self.facts.iter().filter(move |fact| fact.value.atoms().any(|other| other == atom));
        facts.flat_map(|fact| match fact.sign {
            Sign::NotNegative => vec![fact.value.clone()],
            Sign::Zero => vec![fact.value.clone(), -&fact.value],
            Sign::NotZero => Vec::new(),
        })
    }

    /// What a division of non-negative numbers leaves lies below the divisor.
    fn remainder_bounds(&self, atom: &Atom) -> Vec<Poly> {
        let division = atom.application().filter(|applied| applied.function == Function::Divide);
        let Some(division) =
            division.filter(|d| self.is_not_negative(&d.left) && self.is_not_negative(&d.right))
        else {
            return Vec::new();
        };
        let remainder = &division.left - &division.right * Poly::from(atom);
        vec![
            remainder.clone(),
            at_most(remainder + 1, division.right.clone()).value,
            atom.into(),
            &division.left - Poly::from(atom),
        ]
    }

    /// A lower bound of `value` from which `atom` is gone, given that `known` is not negative.
    pub(super) fn cancel(
        &self,
        value: &Poly,
        atom: &Atom,
        known: &Poly,
        steps: u32,
    ) -> Option<Poly> {
        let (wanted, offered) = (value.coefficient(atom), known.coefficient(atom));
        let (factor, known) = match wanted.divide_exactly(&offered) {
            Some(factor) => (factor, known.clone()),
            None => {
                let weight = offered.as_constant().filter(|&weight| weight != 0)?;
                let rest =
                    Function::Floor.of(known - Poly::from(atom) * weight, weight.abs().into());
                (wanted * weight.signum(), Poly::from(atom) * weight.signum() + rest)
            }
        };
        self.is_not_negative_within(&factor, steps).then(|| value - factor * known)
    }
}

/// Orders atoms so that each comes after those that it is computed from.
fn rank(atom: &Atom) -> (Option<Site>, usize) {
    let inner = atom.arguments().flat_map(Poly::atoms).map(rank).max();
    let nested = inner.map_or((None, 0), |(site, depth)| (site, depth + 1));
    nested.max((atom.varying_site(), 0))
}
