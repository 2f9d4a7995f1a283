//! The symbols of which addresses and bounds are polynomials.
//!
//! An atom stands for a mathematical integer: the signed reading of a machine value. Arithmetic
//! in 64 bits is taken not to wrap, as no object or loop is that large. In narrower types it wraps
//! unless the language says that it cannot.

use crate::ir::{Slot, Type, ValueId, Variable};
use crate::poly::Poly;
use crate::position::Position;
use crate::program::SymbolId;
use std::sync::Arc;

/// A function of more than this is not worth reasoning about.
const MOST_ATOMS_OF_APPLICATION: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// What a variable holds when the region starts.
    Input(Arc<Slot>),
    /// The address of a global, or of a local that outlives an iteration.
    Address(Arc<Storage>),
    /// What memory holds, which the region does not change.
    Cell(Arc<Cell>),
    /// A constant that another build may give another value.
    Macro(Arc<Constant>),
    Apply(Arc<Application>),
    /// A value that stays the same throughout the region, and has no name.
    Fixed(ValueId, Type),
    /// The number of iterations that a loop has finished.
    Counter(Site),
    /// A value that may be another at each execution.
    Unknown(Site, Type),
    /// The address of memory that belongs to one iteration.
    Fresh(Site),
}

/// Where a value is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    /// Greater than that of every site that dominates it.
    pub order: u32,
    pub value: ValueId,
    /// It belongs to the second of two iterations that are being compared.
    pub is_twin: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Storage {
    Global(SymbolId),
    Local(ValueId, Option<Variable>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub address: Poly,
    pub bytes: u64,
    pub ty: Type,
}

/// A macro, a named constant, or an integer expression that uses one or `sizeof`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constant {
    /// As an operand; `None` if it is a nameless part of a macro's expansion.
    pub text: Option<String>,
    /// Its value in this build.
    pub built: i64,
    /// The macros and constants that it names, each with its definition.
    pub names: Vec<(String, Definition)>,
    /// A compiler flag or an `#if` can change it, without an edit to its definition.
    pub is_configurable: bool,
    /// It measures a type, and so is related to strides that the compiler has folded.
    pub is_size: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Definition {
    /// A macro with this body.
    Macro(String),
    /// An enumerator or a constant variable.
    Declared(Position),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Application {
    pub function: Function,
    pub left: Poly,
    pub right: Poly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Function {
    /// The left side, reduced to the range of an integer type.
    Wrap {
        bits: u8,
        is_signed: bool,
    },
    /// Rounds towards zero.
    Divide,
    /// Rounds down. The right side is a positive constant.
    Floor,
    Min,
    Max,
    /// One of the two sides, as decided at that site.
    Either(Site),
}

impl Atom {
    pub fn arguments(&self) -> impl Iterator<Item = &Poly> {
        match self {
            Self::Cell(cell) => [Some(&cell.address), None],
            Self::Apply(applied) => [Some(&applied.left), Some(&applied.right)],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn map_arguments(&self, mut change: impl FnMut(&Poly) -> Poly) -> Poly {
        match self {
            Self::Cell(cell) => match change(&cell.address) {
                address if address.is_lost() => Poly::LOST,
                address => Self::Cell(Arc::new(Cell { address, ..**cell })).into(),
            },
            Self::Apply(applied) => {
                applied.function.of(change(&applied.left), change(&applied.right))
            }
            _ => self.into(),
        }
    }

    /// The number of atoms in it, at any depth and with repeats.
    pub fn size(&self) -> usize {
        1 + self.arguments().flat_map(Poly::atoms).map(Atom::size).sum::<usize>()
    }

    pub fn mentions(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        test(self) || self.arguments().any(|argument| argument.mentions(test))
    }

    pub fn application(&self) -> Option<&Application> {
        match self {
            Self::Apply(applied) => Some(applied),
            _ => None,
        }
    }

    /// Where a value that varies by itself is made.
    pub fn varying_site(&self) -> Option<Site> {
        match self {
            Self::Counter(site) | Self::Unknown(site, _) | Self::Fresh(site) => Some(*site),
            Self::Apply(applied) => match applied.function {
                Function::Either(site) => Some(site),
                _ => None,
            },
            _ => None,
        }
    }

    /// The same value in the second of two iterations.
    pub fn twin(&self) -> Poly {
        let twin = |site: &Site| Site { is_twin: true, ..*site };
        match self {
            Self::Counter(site) => Self::Counter(twin(site)).into(),
            Self::Unknown(site, ty) => Self::Unknown(twin(site), *ty).into(),
            Self::Fresh(site) => Self::Fresh(twin(site)).into(),
            Self::Apply(applied) if let Function::Either(site) = &applied.function => {
                Function::Either(twin(site)).of(applied.left.twin(), applied.right.twin())
            }
            _ => self.map_arguments(Poly::twin),
        }
    }

    pub fn varies(&self) -> bool {
        self.mentions(&|atom| atom.varying_site().is_some())
    }

    pub fn ty(&self) -> Option<Type> {
        match self {
            Self::Fixed(_, ty) | Self::Unknown(_, ty) => Some(*ty),
            Self::Input(slot) => Some(slot.part.ty),
            Self::Cell(cell) => Some(cell.ty),
            Self::Address(_) | Self::Fresh(_) => Some(Type::Pointer),
            Self::Macro(_) | Self::Apply(_) | Self::Counter(_) => None,
        }
    }

    pub fn is_pointer(&self) -> bool {
        self.ty() == Some(Type::Pointer)
    }

    /// The value that a macro has in this build.
    pub fn built_value(&self) -> Option<Poly> {
        match self {
            Self::Macro(constant) => Some(i128::from(constant.built).into()),
            _ => None,
        }
    }
}

impl Function {
    pub fn is_extreme(self) -> bool {
        matches!(self, Self::Min | Self::Max)
    }

    pub fn of(self, left: Poly, right: Poly) -> Poly {
        if left.is_lost() || right.is_lost() {
            return Poly::LOST;
        }
        let difference = (&left - &right).as_constant();
        match (self, left.as_constant(), right.as_constant(), difference) {
            (Self::Wrap { bits: 64.., .. }, ..) => return left,
            (Self::Wrap { bits, is_signed }, ..) => {
                let (least, greatest) = integer_range(bits, is_signed);
                let range = left.as_atom().and_then(atom_range);
                if range.is_some_and(|(low, high)| least <= low && high <= greatest) {
                    return left;
                }
                if let Some(inner) = left.as_atom().and_then(Atom::application)
                    && matches!(inner.function, Self::Wrap { bits: wider, .. } if wider >= bits)
                {
                    return self.of(inner.left.clone(), right);
                }
                if let Some(constant) = left.as_constant() {
                    return ((constant - least).rem_euclid(1 << bits) + least).into();
                }
            }
            (Self::Divide, Some(a), Some(b), _) if b != 0 => return (a / b).into(),
            (Self::Floor, Some(a), Some(b), _) => return a.div_euclid(b).into(),
            (Self::Divide | Self::Floor, _, Some(1..), _) => {
                if let Some(quotient) = left.divide_exactly(&right) {
                    return quotient;
                }
            }
            (Self::Min, .., Some(..=0)) | (Self::Max, .., Some(0..)) => return left,
            (Self::Min | Self::Max, .., Some(_)) | (Self::Either(_), .., Some(0)) => return right,
            _ => {}
        }
        let atom = Atom::Apply(Arc::new(Application { function: self, left, right }));
        if atom.size() > MOST_ATOMS_OF_APPLICATION { Poly::LOST } else { atom.into() }
    }
}

pub fn wrap(value: Poly, bits: u8, is_signed: bool) -> Poly {
    Function::Wrap { bits, is_signed }.of(value, Poly::ZERO)
}

pub fn integer_range(bits: u8, is_signed: bool) -> (i128, i128) {
    let least = if is_signed { -(1 << (bits - 1)) } else { 0 };
    (least, least + (1 << bits) - 1)
}

/// The range that an atom's narrow type confines it to.
pub fn atom_range(atom: &Atom) -> Option<(i128, i128)> {
    match (atom.application().map(|applied| applied.function), atom.ty()) {
        (Some(Function::Wrap { bits, is_signed }), _) => Some(integer_range(bits, is_signed)),
        (_, Some(Type::Integer { bits: bits @ ..=32 })) => Some(integer_range(bits, true)),
        _ => None,
    }
}
