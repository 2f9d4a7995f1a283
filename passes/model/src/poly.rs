//! Polynomials over [`Atom`]s, with mathematical integers as coefficients.

use crate::atom::{Atom, Function};
use smallvec::SmallVec;
use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};

/// Past these sizes a polynomial is lost. They keep all arithmetic far from overflow, and every
/// walk over nested atoms short.
const MOST_TERMS: usize = 48;
const MOST_ATOMS: usize = 160;
const HIGHEST_DEGREE: usize = 6;
const LARGEST_COEFFICIENT: i128 = 1 << 60;

/// A sorted product of atoms; empty for the constant term.
pub type Monomial = SmallVec<[Atom; 2]>;

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Poly {
    /// By rising degree, without zero coefficients.
    terms: Vec<(Monomial, i128)>,
    /// The value grew too complex to track. Whatever is computed from it is lost too.
    is_lost: bool,
}

impl Poly {
    pub const ZERO: Self = Self { terms: Vec::new(), is_lost: false };
    pub const LOST: Self = Self { terms: Vec::new(), is_lost: true };

    pub fn from_terms(terms: impl IntoIterator<Item = (Monomial, i128)>) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
        terms.dedup_by(|next, kept| {
            let is_like = next.0 == kept.0;
            kept.1 = kept.1.saturating_add(if is_like { next.1 } else { 0 });
            is_like
        });
        terms.retain(|term| term.1 != 0);
        let is_tame = |(atoms, factor): &(Monomial, i128)| {
            atoms.len() <= HIGHEST_DEGREE && factor.abs() <= LARGEST_COEFFICIENT
        };
        let size: usize = terms.iter().flat_map(|term| &term.0).map(Atom::size).sum();
        if terms.len() > MOST_TERMS || size > MOST_ATOMS || !terms.iter().all(is_tame) {
            return Self::LOST;
        }
        Self { terms, is_lost: false }
    }

    pub fn terms(&self) -> &[(Monomial, i128)] {
        &self.terms
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    pub fn degree(&self) -> usize {
        self.terms.last().map_or(0, |term| term.0.len())
    }

    pub fn constant_term(&self) -> i128 {
        self.terms.first().filter(|term| term.0.is_empty()).map_or(0, |term| term.1)
    }

    pub fn as_constant(&self) -> Option<i128> {
        (!self.is_lost && self.degree() == 0).then(|| self.constant_term())
    }

    pub fn as_atom(&self) -> Option<&Atom> {
        match &self.terms[..] {
            [(atoms, 1)] if atoms.len() == 1 => Some(&atoms[0]),
            _ => None,
        }
    }

    /// The atoms of the terms themselves, with repeats.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.terms.iter().flat_map(|term| &term.0)
    }

    /// Whether any atom passes the test, at any depth.
    pub fn mentions(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        self.atoms().any(|atom| atom.mentions(test))
    }

    /// Adds the atoms at any depth that `found` lacks, inner ones first.
    pub fn collect_atoms(&self, found: &mut Vec<Atom>) {
        for atom in self.atoms() {
            if !found.contains(atom) {
                atom.arguments().for_each(|argument| argument.collect_atoms(found));
                found.push(atom.clone());
            }
        }
    }

    /// Whether the value may change during one run of the region.
    pub fn varies(&self) -> bool {
        self.is_lost || self.atoms().any(Atom::varies)
    }

    /// Whether a part of the value that varies may wrap around.
    pub fn wraps(&self) -> bool {
        self.mentions(&|atom| {
            atom.application().is_some_and(|applied| {
                matches!(applied.function, Function::Wrap { .. }) && applied.left.varies()
            })
        })
    }

    pub fn twin(&self) -> Self {
        self.map(Atom::twin)
    }

    /// The value in this build, with numbers in place of macros.
    pub fn built(&self) -> Self {
        self.substitute(&Atom::built_value)
    }

    /// The sum of the terms that hold an atom, each divided by it.
    pub fn coefficient(&self, atom: &Atom) -> Self {
        self.divide(&atom.into()).0
    }

    /// The pointer that an address is an offset from.
    pub fn base(&self) -> Option<&Atom> {
        let mut pointers = self.terms.iter().filter(|term| term.0.iter().any(Atom::is_pointer));
        match (pointers.next()?, pointers.next()) {
            ((atoms, 1), None) if atoms.len() == 1 => Some(&atoms[0]),
            _ => None,
        }
    }

    /// The greatest common divisor of the coefficients; zero for zero.
    pub fn content(&self) -> i128 {
        self.terms.iter().fold(0, |divisor, term| num_integer::gcd(divisor, term.1))
    }

    pub fn keep_terms(&self, keep: impl Fn(&Monomial) -> bool) -> Self {
        let terms = self.terms.iter().filter(|term| keep(&term.0)).cloned().collect();
        Self { terms, is_lost: self.is_lost }
    }

    /// Replaces each atom of the terms themselves.
    pub fn map(&self, mut replace: impl FnMut(&Atom) -> Poly) -> Self {
        let mut terms = Vec::new();
        for (atoms, factor) in &self.terms {
            let product = atoms.iter().fold(Self::from(*factor), |all, atom| all * replace(atom));
            if product.is_lost {
                return Self::LOST;
            }
            terms.extend(product.terms);
        }
        if self.is_lost { Self::LOST } else { Self::from_terms(terms) }
    }

    /// Replaces atoms at any depth, outermost first.
    pub fn substitute(&self, replace: &dyn Fn(&Atom) -> Option<Poly>) -> Self {
        self.map(|atom| {
            replace(atom).unwrap_or_else(|| atom.map_arguments(|inner| inner.substitute(replace)))
        })
    }

    /// Returns `(quotient, remainder)` with `self == quotient * divisor + remainder`. No term of
    /// the remainder is a multiple of the divisor's highest term.
    pub fn divide(&self, divisor: &Poly) -> (Self, Self) {
        let (mut quotient, mut remainder) = (Self::ZERO, self.clone());
        let Some((leading, leading_factor)) = divisor.terms.last() else {
            return (quotient, remainder);
        };
        let share_of = |(atoms, factor): &(Monomial, i128)| {
            let mut rest = atoms.clone();
            for atom in leading {
                rest.remove(rest.iter().position(|other| other == atom)?);
            }
            (factor % leading_factor == 0).then_some((rest, factor / leading_factor))
        };
        while let Some(share) = remainder.terms.iter().rev().find_map(share_of) {
            let share = Self::from_terms([share]);
            remainder = remainder - &share * divisor;
            quotient = quotient + share;
        }
        (quotient, remainder)
    }

    pub fn divide_exactly(&self, divisor: &Poly) -> Option<Self> {
        let (quotient, remainder) = self.divide(divisor);
        (remainder == Self::ZERO && !quotient.is_lost).then_some(quotient)
    }

    fn plus(&self, other: &Self) -> Self {
        if self.is_lost || other.is_lost {
            return Self::LOST;
        }
        Self::from_terms(self.terms.iter().chain(&other.terms).cloned())
    }

    fn minus(&self, other: &Self) -> Self {
        self.plus(&-other)
    }

    fn times(&self, other: &Self) -> Self {
        if self.is_lost || other.is_lost {
            return Self::LOST;
        }
        let pairs = self.terms.iter().flat_map(|a| other.terms.iter().map(move |b| (a, b)));
        Self::from_terms(pairs.map(|(a, b)| {
            let mut atoms: Monomial = a.0.iter().chain(&b.0).cloned().collect();
            atoms.sort();
            (atoms, a.1 * b.1)
        }))
    }
}

impl From<i128> for Poly {
    fn from(constant: i128) -> Self {
        Self::from_terms([(Monomial::new(), constant)])
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Self {
        Self { terms: vec![(Monomial::from_iter([atom]), 1)], is_lost: false }
    }
}

impl From<&Atom> for Poly {
    fn from(atom: &Atom) -> Self {
        atom.clone().into()
    }
}

impl Neg for &Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        let terms = self.terms.iter().map(|(atoms, factor)| (atoms.clone(), -factor)).collect();
        Poly { terms, is_lost: self.is_lost }
    }
}

/// Implements an operator for owned and borrowed polynomials, and for a constant on the right.
macro_rules! operator {
    ($name:ident $method:ident $work:ident) => {
        operator!($name $method $work for Poly);
        operator!($name $method $work for &Poly);
    };
    ($name:ident $method:ident $work:ident for $left:ty) => {
        impl $name<&Poly> for $left {
            type Output = Poly;
            fn $method(self, other: &Poly) -> Poly {
                self.$work(other)
            }
        }
        impl $name<Poly> for $left {
            type Output = Poly;
            fn $method(self, other: Poly) -> Poly {
                self.$work(&other)
            }
        }
        impl $name<i128> for $left {
            type Output = Poly;
            fn $method(self, other: i128) -> Poly {
                self.$work(&other.into())
            }
        }
    };
}

operator!(Add add plus);
operator!(Sub sub minus);
operator!(Mul mul times);

impl fmt::Debug for Poly {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.terms.is_empty() {
            return out.write_str(if self.is_lost { "lost" } else { "0" });
        }
        for (atoms, factor) in self.terms.iter().rev() {
            write!(out, "{factor:+}")?;
            atoms.iter().try_for_each(|atom| write!(out, "*{atom:?}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Type;

    fn symbol(index: usize) -> Poly {
        Atom::Fixed(index.into(), Type::Integer { bits: 32 }).into()
    }

    #[test]
    fn division_recovers_a_padded_row_length() {
        let (i, j, n) = (symbol(0), symbol(1), symbol(2));
        let row = &n + 2;
        assert_eq!((&i * &row + &j).divide(&row), (i, j));
    }

    #[test]
    fn a_lost_value_never_cancels() {
        let huge = Poly::from(1 << 59) * 4;
        assert!((&huge - &huge).is_lost());
        assert_eq!((huge * Poly::ZERO).as_constant(), None);
    }
}
