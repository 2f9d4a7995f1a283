//! Reasoning about polynomials under a set of facts. Every answer errs towards "not shown".

mod axioms;
mod bounds;
mod elimination;

pub use axioms::at_most;
use axioms::{Cases, axioms};
use parcc_model::atom::{Atom, Function, integer_range};
use parcc_model::guard::{Fact, Sign};
use parcc_model::poly::{Monomial, Poly};
use std::cell::Cell;

/// The most choices among cases that one proof nests.
const MOST_SPLITS: usize = 3;
/// How many times a product is replaced by a bound of one factor, in one proof.
const MOST_STEPS: u32 = 5;

/// A larger elimination counts as several.
const WORK_OF_ELIMINATION: usize = 10_000;

/// The eliminations that one region may still make. Once it is spent, nothing more is shown.
pub struct Budget(Cell<u32>);

impl Budget {
    pub fn new(eliminations: u32) -> Self {
        Self(Cell::new(eliminations))
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }

    fn spend(&self, work: usize) {
        self.0.set(self.0.get().saturating_sub(1 + (work / WORK_OF_ELIMINATION) as u32));
    }
}

#[derive(Clone)]
pub struct System<'b> {
    facts: Vec<Fact>,
    budget: &'b Budget,
}

impl<'b> System<'b> {
    pub fn new(facts: Vec<Fact>, budget: &'b Budget) -> Self {
        Self { facts, budget }
    }

    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    pub fn with(&self, more: impl IntoIterator<Item = Fact>) -> Self {
        Self { facts: self.facts.iter().cloned().chain(more).collect(), budget: self.budget }
    }

    /// Whether the facts rule out that all of `claims` hold.
    pub fn refutes(&self, claims: &[Fact]) -> bool {
        if claims.iter().any(|claim| claim.truth() == Some(false)) {
            return true;
        }
        let (mut facts, cases) = self.around(claims);
        self.refutes_by_cases(&mut facts, &cases, MOST_SPLITS)
    }

    pub fn implies(&self, claim: &Fact) -> bool {
        match claim.sign {
            Sign::NotNegative => self.is_not_negative(&claim.value),
            _ => self.refutes(&[claim.negated()]),
        }
    }

    pub fn is_not_negative(&self, value: &Poly) -> bool {
        self.is_not_negative_within(value, MOST_STEPS)
    }

    /// What the facts and `claims` imply about the values that do not vary; `None` if they clash.
    pub fn invariant_consequences(&self, claims: &[Fact]) -> Option<Vec<Poly>> {
        self.project(&self.around(claims).0, &|atoms| !atoms.iter().any(Atom::varies))
    }

    /// Removes the wrap-arounds that cannot happen. If `provisos` is given, one that may happen in a
    /// varying value is removed too, where invariant facts can rule it out.
    pub fn unwrapped(&self, value: &Poly, mut provisos: Option<&mut Vec<Fact>>) -> Poly {
        value.map(|atom| {
            let Some(applied) = atom.application() else { return atom.into() };
            let left = self.unwrapped(&applied.left, provisos.as_deref_mut());
            if let Function::Wrap { bits, is_signed } = applied.function {
                let (least, greatest) = integer_range(bits, is_signed);
                let margins = [&left - least, -&left + greatest];
                // An unsigned variable is better known by its unsigned value.
                let is_variable = left.as_atom().is_some_and(|atom| atom.ty().is_some());
                let mut open =
                    margins.iter().filter(|margin| is_variable || !self.is_not_negative(margin));
                match provisos.as_deref_mut().filter(|_| left.varies()) {
                    None if open.next().is_none() => return left,
                    None => {}
                    Some(provisos) => {
                        let needed: Option<Vec<_>> =
                            open.map(|margin| self.conditions(margin)).collect();
                        if let Some(needed) = needed {
                            provisos.extend(needed.into_iter().flatten());
                            return left;
                        }
                    }
                }
            }
            applied.function.of(left, self.unwrapped(&applied.right, provisos.as_deref_mut()))
        })
    }

    fn is_not_negative_within(&self, value: &Poly, steps: u32) -> bool {
        if let Some(constant) = value.as_constant() {
            return constant >= 0;
        }
        if value.is_lost() || self.budget.is_spent() {
            return false;
        }
        if self.refutes(&[Fact::not_negative(-value - 1)]) {
            return true;
        }
        let Some((product, _)) = value.terms().last().filter(|term| term.0.len() > 1 && steps > 0)
        else {
            return false;
        };
        // Only the first step tries each factor, which keeps the search small.
        let factors =
            product.iter().rev().take(if steps == MOST_STEPS { product.len() } else { 1 });
        factors.into_iter().any(|factor| {
            let known = self.around(&[Fact::not_zero(factor.into())]).0;
            let constant_bounds =
                self.project(&known, &|atoms| matches!(&atoms[..], [only] if only == factor));
            let constant_bounds = constant_bounds
                .unwrap_or_default()
                .into_iter()
                .filter(|bound| !is_type_limit(bound));
            let others = self.bounds_of(factor).filter(|bound| bound.atoms().count() > 1);
            let sign_steps = steps - 1;
            constant_bounds.chain(others).take(4).any(|bound| {
                self.cancel(value, factor, &bound, sign_steps)
                    .is_some_and(|less| self.is_not_negative_within(&less, steps - 1))
            })
        })
    }

    /// The claims, the facts that share an atom with them directly or through others, and the axioms
    /// of all those atoms.
    fn around(&self, claims: &[Fact]) -> (Vec<Fact>, Vec<Cases>) {
        let (mut found, mut atoms) = (claims.to_vec(), Vec::new());
        claims.iter().for_each(|claim| collect_numbers(&claim.value, &mut atoms));
        let mut rest: Vec<_> = self.facts.iter().collect();
        while let Some(index) = rest.iter().position(|fact| shares_number(&fact.value, &atoms)) {
            let fact = rest.remove(index);
            collect_numbers(&fact.value, &mut atoms);
            found.push(fact.clone());
        }
        let differences = found.iter().filter(|fact| fact.sign == Sign::NotZero);
        let mut cases: Vec<Cases> = differences
            .map(|fact| {
                vec![vec![at_most(1, fact.value.clone())], vec![at_most(fact.value.clone(), -1)]]
            })
            .collect();
        // The limits of `int` matter only to claims that come near them.
        let is_extreme = claims.iter().any(|claim| is_type_limit(&claim.value));
        for atom in &atoms {
            let (always, more) = axioms(atom);
            found.extend(
                always.into_iter().filter(|fact| is_extreme || !is_type_limit(&fact.value)),
            );
            let is_plain_wrap = atom.application().is_some_and(|applied| {
                applied.left.as_atom().is_some()
                    && applied.right == Poly::ZERO
                    && matches!(applied.function, Function::Wrap { .. })
            });
            cases.extend(Some(more).filter(|more| !more.is_empty() && !is_plain_wrap));
        }
        (found, cases)
    }

    fn refutes_by_cases(&self, facts: &mut Vec<Fact>, cases: &[Cases], splits: usize) -> bool {
        if self.project(facts, &|_| false).is_none() {
            return true;
        }
        let Some((first, rest)) = cases.split_first().filter(|_| splits > 0) else { return false };
        let known = facts.len();
        first.iter().all(|case| {
            facts.extend(case.iter().cloned());
            let is_refuted = self.refutes_by_cases(facts, rest, splits - 1);
            facts.truncate(known);
            is_refuted
        })
    }

    fn project(&self, facts: &[Fact], keep: &dyn Fn(&Monomial) -> bool) -> Option<Vec<Poly>> {
        if self.budget.is_spent() {
            return Some(Vec::new());
        }
        let mut work = 0;
        let found = elimination::project(facts.iter(), keep, &mut work);
        self.budget.spend(work);
        found
    }
}

fn is_type_limit(value: &Poly) -> bool {
    value.constant_term().abs() >= 1 << 30
}

/// Adds a value's atoms and those of the functions that it applies, but not those in addresses.
pub fn collect_numbers(value: &Poly, found: &mut Vec<Atom>) {
    for atom in value.atoms() {
        if !found.contains(atom) {
            found.push(atom.clone());
            atom.application()
                .iter()
                .flat_map(|a| [&a.left, &a.right])
                .for_each(|side| collect_numbers(side, found));
        }
    }
}

pub fn shares_number(value: &Poly, atoms: &[Atom]) -> bool {
    value.atoms().any(|atom| {
        atoms.contains(atom)
            || atom
                .application()
                .is_some_and(|a| shares_number(&a.left, atoms) || shares_number(&a.right, atoms))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use parcc_model::atom::Site;
    use parcc_model::ir::Type;

    fn fixed(index: usize) -> Poly {
        Atom::Fixed(index.into(), Type::Integer { bits: 64 }).into()
    }

    fn counter(order: u32) -> Poly {
        Atom::Counter(Site { order, value: 0.into(), is_twin: false }).into()
    }

    #[test]
    fn an_odd_number_is_never_even() {
        let budget = Budget::new(100);
        let system = System::new(Vec::new(), &budget);
        assert!(system.refutes(&[Fact::zero(counter(1) * 2 - counter(2) * 2 + 1)]));
        assert!(!system.refutes(&[Fact::zero(counter(1) * 2 - counter(2) * 3 + 1)]));
    }

    #[test]
    fn a_cell_of_a_matrix_lies_before_its_end() {
        let (i, j, rows, columns) = (counter(1), counter(2), fixed(1), fixed(2));
        let budget = Budget::new(1000);
        let system = System::new(
            vec![at_most(&i + 1, rows.clone()), at_most(&j + 1, columns.clone())],
            &budget,
        );
        let index = &i * &columns + &j;
        assert_eq!(system.greatest(&index), Some(&rows * &columns - 1));
        assert_eq!(system.conditions(&(&rows * &columns - &index - 1)), Some(Vec::new()));
        assert!(!system.is_not_negative(&(&rows * &columns - &index - 2)));
    }
}
