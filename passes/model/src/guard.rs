//! Conditions under which a proof holds, for a patch to test when its region starts.

use crate::atom::{Atom, Constant, Function};
use crate::poly::Poly;
use std::sync::Arc;

/// A statement about the sign of a polynomial.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fact {
    pub value: Poly,
    pub sign: Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    NotNegative,
    Zero,
    NotZero,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Test {
    /// A constant that the compiler folded away still has the value it was built with.
    Unchanged(Arc<Constant>),
    /// At least one of these holds.
    Any(Vec<Fact>),
    /// A pointer is that to a function.
    Calls { pointer: Atom, function: String },
    /// Two ranges share no byte.
    Apart { first: Range, second: Range, may_be_identical: bool },
}

/// Some memory around a pointer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Range {
    pub base: Atom,
    /// `None` for all of the variable whose address the base is.
    pub extent: Option<Extent>,
}

/// From `start` up to just before `end`, in bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extent {
    pub start: Poly,
    pub end: Poly,
}

impl Fact {
    pub fn not_negative(value: Poly) -> Self {
        Self { value, sign: Sign::NotNegative }
    }

    pub fn zero(value: Poly) -> Self {
        Self { value, sign: Sign::Zero }
    }

    pub fn not_zero(value: Poly) -> Self {
        Self { value, sign: Sign::NotZero }
    }

    pub fn negated(&self) -> Self {
        match self.sign {
            Sign::NotNegative => Self::not_negative(-&self.value - 1),
            Sign::Zero => Self::not_zero(self.value.clone()),
            Sign::NotZero => Self::zero(self.value.clone()),
        }
    }

    pub fn map(&self, change: impl FnOnce(&Poly) -> Poly) -> Self {
        Self { value: change(&self.value), sign: self.sign }
    }

    /// The same fact without a common factor, or a rounding of all of it.
    pub fn reduced(&self) -> Self {
        let (symbolic, constant) =
            (self.value.keep_terms(|atoms| !atoms.is_empty()), self.value.constant_term());
        if let Some(quotient) = symbolic
            .as_atom()
            .and_then(Atom::application)
            .filter(|a| a.function == Function::Floor && self.sign == Sign::NotNegative)
        {
            return self.map(|_| &quotient.left + &quotient.right * constant).reduced();
        }
        let factor = symbolic.content();
        if factor <= 1 || (self.sign != Sign::NotNegative && constant % factor != 0) {
            return self.clone();
        }
        self.map(|_| symbolic.divide(&factor.into()).0 + constant.div_euclid(factor))
    }

    /// Whether a fact about a constant is true.
    pub fn truth(&self) -> Option<bool> {
        self.value.as_constant().map(|constant| match self.sign {
            Sign::NotNegative => constant >= 0,
            Sign::Zero => constant == 0,
            Sign::NotZero => constant != 0,
        })
    }
}

impl From<Fact> for Test {
    fn from(fact: Fact) -> Self {
        Self::Any(vec![fact])
    }
}

impl Test {
    /// Every atom that the test needs the value of, inner ones first.
    pub fn collect_atoms(&self, found: &mut Vec<Atom>) {
        match self {
            Self::Unchanged(_) => {}
            Self::Calls { pointer, .. } => Poly::from(pointer).collect_atoms(found),
            Self::Any(facts) => facts.iter().for_each(|fact| fact.value.collect_atoms(found)),
            Self::Apart { first, second, .. } => {
                for Range { base, extent } in [first, second] {
                    Poly::from(base).collect_atoms(found);
                    let bounds = extent.iter().flat_map(|e| [&e.start, &e.end]);
                    bounds.for_each(|bound| bound.collect_atoms(found));
                }
            }
        }
    }
}
