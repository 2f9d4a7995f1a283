//! Integer arithmetic, casts and choices as polynomials.

use super::Evaluator;
use parcc_model::atom::{Atom, Function, wrap};
use parcc_model::guard::{Fact, Sign};
use parcc_model::ir::{Cast, Op, Operator, ValueId};
use parcc_model::poly::Poly;

/// A 64-bit product that may wrap is a hash, not an offset, if it has a factor this large.
const LEAST_HASH_FACTOR: i128 = 1 << 28;
/// Shifting an unsigned 64-bit number by up to this much leaves it too large to be an offset, if
/// its top bit was set.
const MOST_HARMLESS_SHIFT: u32 = 12;

impl Evaluator<'_> {
    pub(super) fn arithmetic(&mut self, value: ValueId, bits: u8, is_signed: bool) -> Option<Poly> {
        let body = &self.region.body;
        let left = body[value].operands[0];
        let (operator, no_signed_wrap) = match body[value].op {
            Op::Binary { operator, no_signed_wrap } => (operator, no_signed_wrap),
            Op::Cast(Cast::ZeroExtend) => return Some(self.read(left, false)),
            Op::Cast(Cast::SignExtend | Cast::Truncate) => {
                return Some(wrap(self.signed(left), bits, is_signed));
            }
            Op::Cast(Cast::PointerToInteger) if bits == 64 => return Some(self.signed(left)),
            _ => return None,
        };
        let right = body[value].operands[1];
        let exact = match operator {
            Operator::Add | Operator::Subtract | Operator::Multiply | Operator::ShiftLeft => {
                let as_signed = is_signed || no_signed_wrap;
                // A constant is small whichever way it is read: `i + -1` is `i - 1`.
                let mut side =
                    |side: ValueId| self.read(side, as_signed || body.integer(side).is_some());
                let (a, b) = (side(left), side(right));
                let result = match operator {
                    Operator::Add => a + b,
                    Operator::Subtract => a - b,
                    Operator::Multiply => a * b,
                    _ => a * self.power_of_two(right)?,
                };
                let is_hash = |result: &Poly| {
                    result.built().terms().iter().any(|term| term.1.abs() >= LEAST_HASH_FACTOR)
                };
                match no_signed_wrap {
                    true if is_signed => return Some(result),
                    false if bits == 64 && is_hash(&result) => return None,
                    _ => result,
                }
            }
            Operator::Divide | Operator::Remainder => {
                return Some(self.signed_division(value, operator, bits, is_signed));
            }
            Operator::DivideExact => Function::Floor
                .of(self.signed(left), self.pinned(right).filter(|&size| size > 0)?.into()),
            Operator::ShiftRight => {
                Function::Floor.of(self.signed(left), self.power_of_two(right)?.into())
            }
            Operator::ShiftRightUnsigned => {
                let divisor = self.power_of_two(right)?;
                self.unsigned_quotient(value, divisor.into())?
            }
            Operator::DivideUnsigned => {
                let divisor = self.read(right, false);
                self.unsigned_quotient(value, divisor)?
            }
            Operator::RemainderUnsigned => {
                let divisor = self.read(right, false);
                match self.unsigned_quotient(value, divisor.clone()) {
                    Some(quotient) => self.read(left, false) - quotient * divisor,
                    None => self.between_zero_and(value, divisor - 1),
                }
            }
            Operator::And => match self.signed(right).as_constant() {
                Some(mask @ 0..) if (mask + 1).count_ones() == 1 => {
                    let whole = self.signed(left);
                    &whole - Function::Floor.of(whole.clone(), (mask + 1).into()) * (mask + 1)
                }
                Some(mask @ 0..) => self.between_zero_and(value, mask.into()),
                _ => return None,
            },
            Operator::Or | Operator::Xor => return None,
        };
        Some(wrap(exact, bits, is_signed))
    }

    /// A choice between two values: the least or the greatest of them, if its condition says so.
    pub(super) fn choice(&mut self, value: ValueId, is_signed: bool) -> Option<Poly> {
        let region = self.region;
        let operands = &region.body[value].operands;
        let Some((condition, [if_true, if_false])) = region.choice(value) else {
            let first = self.read(*operands.first()?, is_signed);
            let is_header = region.cfg.loops.iter().any(|found| found.header == region.home(value));
            return (!is_header
                && operands.iter().all(|&other| self.read(other, is_signed) == first))
            .then_some(first);
        };
        let (a, b) = (self.read(if_true, is_signed), self.read(if_false, is_signed));
        if a.base().is_some() || b.base().is_some() {
            return (a == b).then_some(a);
        }
        let (holds, fails) = (self.condition(condition, true), self.condition(condition, false));
        if let Some(Fact { value: margin, sign: Sign::NotNegative }) =
            holds.first().filter(|fact| fails.contains(&fact.negated()))
        {
            for (function, lead) in [(Function::Max, &a - &b), (Function::Min, &b - &a)] {
                if let Some(0 | 1) = (lead - margin).as_constant() {
                    return Some(function.of(a, b));
                }
            }
        }
        if !region.is_in_loop(value)
            || [&a, &b, &self.signed(condition)].iter().all(|part| !part.varies())
        {
            return Some(wrap(
                Atom::Fixed(value, region.body[value].ty).into(),
                region.body[value].ty.bits()?,
                is_signed,
            ));
        }
        Some(Function::Either(region.site(value)).of(a, b))
    }

    fn power_of_two(&mut self, exponent: ValueId) -> Option<i128> {
        self.pinned(exponent)
            .filter(|exponent| (0..60).contains(exponent))
            .map(|exponent| 1 << exponent)
    }

    fn signed_division(
        &mut self,
        value: ValueId,
        operator: Operator,
        bits: u8,
        is_signed: bool,
    ) -> Poly {
        let operands = &self.region.body[value].operands;
        let (dividend, divisor) = (self.signed(operands[0]), self.signed(operands[1]));
        let quotient = Function::Divide.of(dividend.clone(), divisor.clone());
        let result =
            if operator == Operator::Divide { quotient } else { dividend - quotient * divisor };
        if is_signed { result } else { wrap(result, bits, false) }
    }

    fn unsigned_quotient(&mut self, value: ValueId, divisor: Poly) -> Option<Poly> {
        let instruction = &self.region.body[value];
        let dividend = self.read(instruction.operands[0], false);
        let constant = divisor.as_constant().filter(|&constant| constant > 0);
        let is_harmless = constant
            .is_some_and(|c| c.count_ones() == 1 && c.trailing_zeros() <= MOST_HARMLESS_SHIFT);
        if instruction.ty.bits() == Some(64)
            && !is_harmless
            && !self.system(self.region.home(value)).is_not_negative(&dividend)
        {
            let is_size = instruction.op
                == Op::Binary { operator: Operator::DivideUnsigned, no_signed_wrap: false };
            if !is_size || dividend.varies() || !self.region.is_in_statement(value) {
                return None;
            }
            self.provisos.push(Fact::not_negative(dividend.clone()));
        }
        Some(
            if constant.is_some() { Function::Floor } else { Function::Divide }
                .of(dividend, divisor),
        )
    }

    fn between_zero_and(&mut self, value: ValueId, greatest: Poly) -> Poly {
        Function::Min.of(Function::Max.of(self.nameless(value), Poly::ZERO), greatest)
    }
}
