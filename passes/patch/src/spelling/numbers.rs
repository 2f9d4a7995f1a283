//! Polynomials as expressions that compute in a wide signed type.

use super::places::Scalar;
use super::{Spelled, Speller};
use itertools::Itertools;
use parcc_model::atom::{Application, Atom, Cell, Constant, Function};
use parcc_model::guard::{Fact, Sign};
use parcc_model::ir::{Part, Slot};
use parcc_model::poly::Poly;
use parcc_model::remedy::INSPECTED;
use parcc_model::syntax::{Shape, TypeId};
use std::sync::Arc;

#[derive(Clone)]
pub struct Number {
    pub text: String,
    width: Width,
    /// It needs no parentheses to be an operand.
    is_primary: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Width {
    /// `int` or narrower.
    Narrow,
    Wide,
    /// It has the right value, in a type that may be unsigned.
    Unsure,
}

impl Number {
    fn primary(text: String, width: Width) -> Self {
        Self { text, width, is_primary: true }
    }

    fn operand(&self) -> String {
        if self.is_primary { self.text.clone() } else { format!("({})", self.text) }
    }
}

impl Speller<'_> {
    pub(super) fn fact(&mut self, fact: &Fact) -> Spelled<String> {
        let positive = Poly::from_terms(
            fact.value.terms().iter().filter(|term| term.1 > 0 && !term.0.is_empty()).cloned(),
        );
        let is_mirrored = positive == Poly::ZERO;
        let left =
            if is_mirrored { -&fact.value.keep_terms(|atoms| !atoms.is_empty()) } else { positive };
        let right = if is_mirrored { &fact.value + &left } else { &left - &fact.value };
        let (relation, right) = match (fact.sign, is_mirrored, right.constant_term()) {
            (Sign::Zero, ..) => ("==", right),
            (Sign::NotZero, ..) => ("!=", right),
            (_, false, 1) => (">", right - 1),
            (_, false, _) => (">=", right),
            (_, true, -1) => ("<", right + 1),
            (_, true, _) => ("<=", right),
        };
        let is_against_size = right.as_constant() > Some(0)
            || (right == Poly::ZERO && relation != ">=" && relation != "<");
        let mut side = |value: &Poly| {
            let number = self.exact_sum(value)?;
            Ok(if number.width == Width::Unsure && !is_against_size {
                self.widened(number)
            } else {
                number
            }
            .text)
        };
        Ok(format!("{} {relation} {}", side(&left)?, side(&right)?))
    }

    /// As [`Self::exact_sum`], for a size: one that is an `int` is not near the limit of its type.
    pub(super) fn sum(&mut self, value: &Poly) -> Spelled<Number> {
        let value = self.normalised(value)?;
        let (rest, constant) = (value.keep_terms(|atoms| !atoms.is_empty()), value.constant_term());
        match rest.as_atom().map(|atom| self.atom(atom)).transpose()? {
            Some(Number { text, width: Width::Narrow, .. })
                if (1..=64).contains(&constant.abs()) =>
            {
                Ok(Number {
                    text: format!("{text} {} {}", sign(constant), constant.abs()),
                    width: Width::Narrow,
                    is_primary: false,
                })
            }
            _ => self.exact_sum(&value),
        }
    }

    /// A number of iterations, as a signed expression.
    pub fn count(&mut self, value: &Poly) -> Spelled<String> {
        let value = self.normalised(value)?;
        let number = self.exact_sum(&value)?;
        Ok(if number.width == Width::Unsure { self.widened(number) } else { number }.text)
    }

    /// The step of a `linear` clause: in elements, for a pointer to this type.
    pub fn step(&mut self, step: &Poly, ty: TypeId) -> Spelled<String> {
        let size = match self.site.unit.types[ty].shape {
            Shape::Pointer(target) => self.size_of(target, false),
            Shape::Integer { .. } => Some(1.into()),
            _ => None,
        };
        let step = size
            .and_then(|size| step.divide_exactly(&size))
            .ok_or_else(|| self.nameless("the step of a variable"))?;
        let known = self.conditions.len();
        // clang multiplies the step by the iteration's number in the step's own type.
        let number = self.sum(&step)?;
        let text = if self.site.unit.types[ty].bytes == Some(8) && step.as_constant() != Some(1) {
            self.widened(number)
        } else {
            number
        }
        .text;
        if self.conditions.len() == known {
            Ok(text)
        } else {
            Err(self.nameless("the step of a variable"))
        }
    }

    pub(super) fn product(&self, factors: Vec<Number>) -> Number {
        if let [only] = &factors[..] {
            return only.clone();
        }
        let needs_cast = factors[0].width != Width::Wide && factors[1].width != Width::Wide;
        let factor = |(index, number): (usize, Number)| {
            if number.width == Width::Unsure || (index == 0 && needs_cast) {
                self.widened(number)
            } else {
                number
            }
            .operand()
        };
        Number {
            text: factors.into_iter().enumerate().map(factor).join(" * "),
            width: Width::Wide,
            is_primary: false,
        }
    }

    /// Puts numbers for the macros that have no name here, and sizes for the ends of vectors.
    pub(super) fn normalised(&mut self, value: &Poly) -> Spelled<Poly> {
        let (mut atoms, mut replacements) = (Vec::new(), Vec::new());
        value.collect_atoms(&mut atoms);
        for atom in atoms {
            let start = match &atom {
                Atom::Macro(constant) if self.constant(constant)?.is_none() => {
                    replacements.extend(atom.built_value().map(|built| (atom.clone(), built)));
                    continue;
                }
                _ if !atom.is_pointer() => continue,
                Atom::Cell(cell) => {
                    Atom::Cell(Arc::new(Cell { address: &cell.address - 8, ..**cell }))
                }
                Atom::Input(slot) if let Some(offset) = slot.part.offset.checked_sub(8) => {
                    Atom::Input(Arc::new(Slot {
                        part: Part { offset, ..slot.part },
                        ..(**slot).clone()
                    }))
                }
                _ => continue,
            };
            if let Ok(Scalar::VectorEnd(vector, element)) = self.scalar(&atom)
                && let Some(size) = self.size_of(element, true)
            {
                let count = Constant {
                    text: Some(format!("{vector}size()")),
                    built: 0,
                    names: Vec::new(),
                    is_configurable: false,
                    is_size: true,
                };
                replacements.push((
                    atom,
                    Poly::from(start) + size * Poly::from(Atom::Macro(Arc::new(count))),
                ));
            }
        }
        Ok(value.substitute(&|atom| {
            replacements.iter().find(|known| known.0 == *atom).map(|known| known.1.clone())
        }))
    }

    fn exact_sum(&mut self, value: &Poly) -> Spelled<Number> {
        if value.is_lost() {
            return Err(self.nameless("a value that is too complex"));
        } else if let Some(constant) = value.as_constant() {
            return Ok(Number {
                text: constant.to_string(),
                width: Width::Narrow,
                is_primary: constant >= 0,
            });
        } else if let Some(atom) = value.as_atom() {
            return self.atom(atom);
        }
        let mut text = String::new();
        for (atoms, factor) in
            value.terms().iter().rev().sorted_by_key(|term| (term.0.is_empty(), term.1 < 0))
        {
            let mut factors: Vec<_> = atoms.iter().map(|atom| self.atom(atom)).try_collect()?;
            factors.extend(
                (factor.abs() != 1 || atoms.is_empty())
                    .then(|| Number::primary(factor.abs().to_string(), Width::Narrow)),
            );
            let term = self.product(factors);
            let term = if term.width == Width::Unsure || text.is_empty() {
                self.widened(term)
            } else {
                term
            };
            text = match (text.is_empty(), *factor < 0) {
                (true, is_negative) => {
                    format!("{}{}", if is_negative { "-" } else { "" }, term.text)
                }
                (false, _) => format!("{text} {} {}", sign(*factor), term.text),
            };
        }
        Ok(Number { text, width: Width::Wide, is_primary: false })
    }

    fn widened(&self, number: Number) -> Number {
        if number.width == Width::Wide {
            number
        } else {
            self.cast(self.site.dialect.wide(), &number, Width::Wide)
        }
    }

    fn cast(&self, ty: &str, number: &Number, width: Width) -> Number {
        Number::primary(format!("({ty}){}", number.operand()), width)
    }

    fn atom(&mut self, atom: &Atom) -> Spelled<Number> {
        match atom {
            Atom::Macro(constant) => {
                let text =
                    self.constant(constant)?.unwrap_or_else(|| format!("({})", constant.built));
                Ok(Number::primary(text, Width::Unsure))
            }
            Atom::Apply(applied) => self.application(applied),
            _ if *atom == INSPECTED => {
                Ok(Number::primary(crate::inspections::index_name(self.site), Width::Wide))
            }
            _ if atom.is_pointer() && self.is_rough => Err(self.nameless("an address")),
            _ if atom.is_pointer() => Ok(Number::primary(
                format!("PARCC_AT((const char *){}, 0)", self.pointer(atom)?.text),
                Width::Wide,
            )),
            _ => match self.integer(atom)? {
                (text, bytes, true) => {
                    Ok(Number::primary(text, if bytes == 8 { Width::Wide } else { Width::Narrow }))
                }
                (text, 8, false) if self.is_rough => Ok(Number::primary(text, Width::Unsure)),
                (text, 8, false) => Ok(self.widened(Number::primary(text, Width::Unsure))),
                (text, bytes, false) => Ok(self.cast(
                    integer_type(bytes as u8 * 8, true).unwrap_or("int"),
                    &Number::primary(text, Width::Unsure),
                    Width::Narrow,
                )),
            },
        }
    }

    /// The text, size and signedness of what holds an integer.
    fn integer(&mut self, atom: &Atom) -> Spelled<(String, u64, bool)> {
        let (text, ty) = match self.scalar(atom)? {
            Scalar::Plain(text, ty) => (text, ty),
            Scalar::Size(text) => return Ok((text, 8, false)),
            _ => return Err(self.nameless("a part of a vector")),
        };
        let ty = &self.site.unit.types[ty];
        match (&ty.shape, ty.bytes) {
            (Shape::Integer { .. }, _) if ty.spelling.ends_with("ool") => Ok((text, 1, true)),
            (Shape::Integer { is_signed }, Some(bytes)) => Ok((text, bytes, *is_signed)),
            (Shape::Enumeration, Some(bytes)) => Ok((text, bytes, false)),
            _ => Err(self.nameless(&format!("the bits of `{text}`"))),
        }
    }

    fn application(
        &mut self,
        Application { function, left, right }: &Application,
    ) -> Spelled<Number> {
        if let Function::Wrap { bits, is_signed } = *function {
            let width = if is_signed || bits < 32 { Width::Narrow } else { Width::Unsure };
            if let Some(Ok((text, bytes, own_sign))) =
                left.as_atom().filter(|atom| atom.ty().is_some()).map(|atom| self.integer(atom))
                && (bytes * 8, own_sign) == (bits.into(), is_signed)
            {
                return Ok(Number::primary(text, width));
            }
            let ty = integer_type(bits, is_signed).ok_or_else(|| self.nameless("a truth value"))?;
            let wrapped = self.exact_sum(left)?;
            return Ok(self.cast(ty, &wrapped, width));
        }
        let [a, b] = [left, right].map(|side| {
            self.exact_sum(side)
                .map(|side| if side.width == Width::Unsure { self.widened(side) } else { side })
        });
        let (a, b) = (a?, b?);
        let width = if a.width == Width::Wide || b.width == Width::Wide {
            Width::Wide
        } else {
            Width::Narrow
        };
        let name = match function {
            Function::Floor if !self.is_rough => "PARCC_FLOOR",
            Function::Floor | Function::Divide => {
                self.any(&[Fact::not_negative(right - 1)])?;
                return Ok(Number::primary(format!("({} / {})", a.operand(), b.operand()), width));
            }
            Function::Min => "PARCC_MIN",
            Function::Max => "PARCC_MAX",
            _ => return Err(self.nameless("a value that the loop chooses")),
        };
        Ok(Number::primary(format!("{name}({}, {})", a.text, b.text), width))
    }
}

fn sign(number: i128) -> char {
    if number < 0 { '-' } else { '+' }
}

fn integer_type(bits: u8, is_signed: bool) -> Option<&'static str> {
    let names = match bits {
        8 => ["unsigned char", "signed char"],
        16 => ["unsigned short", "short"],
        32 => ["unsigned", "int"],
        _ => return None,
    };
    Some(names[usize::from(is_signed)])
}
