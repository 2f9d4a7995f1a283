//! Variables that advance by the same step in each iteration, and the trip counts that follow.
//!
//! A loop with one exit is taken to end, as C and C++ allow for a loop without output.

use super::Evaluator;
use super::facts::is_strict;
use crate::solver::at_most;
use parcc_model::atom::{Atom, Function, integer_range, wrap};
use parcc_model::cfg::LoopId;
use parcc_model::guard::{Fact, Sign};
use parcc_model::ir::{Cast, Domain, Op, Operator, Relation, ValueId};
use parcc_model::poly::Poly;

/// How many instructions are followed back from a loop's end.
const MOST_STEPS: u32 = 200;

#[derive(Clone, PartialEq)]
pub struct Advance {
    pub step: Poly,
    pub may_wrap: bool,
}

/// A loop's test, where it compares an induction variable.
pub struct Tested {
    pub phi: ValueId,
    /// The comparison holds, with the variable on the left, while the loop goes on.
    pub relation: Relation,
    pub bound: ValueId,
    pub is_comparison_signed: bool,
    /// How the variable is widened for the comparison: as a signed one, or not.
    pub widening: Option<bool>,
}

impl Evaluator<'_> {
    pub(super) fn induction(&mut self, phi: ValueId, bits: u8, is_signed: bool) -> Option<Poly> {
        let region = self.region;
        let id = region.cfg.innermost_loop[region.home(phi)].filter(|_| region.is_in_loop(phi))?;
        let Advance { step, may_wrap } = self.advance(phi)?;
        let exact_as = if may_wrap && bits < 64 {
            self.reading_that_cannot_wrap(id, phi, &step)
        } else {
            Some(true)
        };
        let first = self.first_value(phi, exact_as.unwrap_or(is_signed))?;
        let is_natural =
            !may_wrap && first.as_constant() >= Some(0) && step.as_constant() >= Some(0);
        let value = first + step * Poly::from(Atom::Counter(region.site_of_loop(id)));
        Some(if exact_as == Some(is_signed) || is_natural {
            value
        } else {
            wrap(value, bits, is_signed)
        })
    }

    /// What one iteration adds to a header phi, if that is always the same.
    pub fn advance(&mut self, phi: ValueId) -> Option<Advance> {
        let region = self.region;
        let id = region.cfg.innermost_loop[region.home(phi)]?;
        let found = self.distance(phi, region.first_and_next(phi)?.1, &mut MOST_STEPS.clone())?;
        (!self.varies_in(id, &found.step)).then_some(found)
    }

    pub fn first_value(&mut self, phi: ValueId, is_signed: bool) -> Option<Poly> {
        let first = self.region.first_and_next(phi)?.0;
        Some(match self.region.body[phi].op {
            Op::Phi { slot: Some(slot), .. } if self.region.home(phi) == self.region.header() => {
                self.held_by(slot, first, is_signed)
            }
            _ => self.read(first, is_signed),
        })
    }

    /// The number of iterations after which a loop's test fails. It is not positive for none.
    pub fn trips(&mut self, id: LoopId) -> Option<Poly> {
        let counter = Atom::Counter(self.region.site_of_loop(id));
        let margin = self.stays_while(id)?.value;
        let (pace, lead) =
            (-&margin.coefficient(&counter), margin.keep_terms(|atoms| !atoms.contains(&counter)));
        if self.varies_in(id, &pace) || self.varies_in(id, &lead) {
            return None;
        }
        match pace.as_constant() {
            Some(1..) => Some(Function::Floor.of(lead + &pace, pace)),
            Some(_) => None,
            None if pace.built().as_constant() > Some(0) || self.has_one_exit(id) => {
                Some(Function::Divide.of(lead + &pace, pace))
            }
            None => None,
        }
    }

    /// The inequality that holds in each iteration of a loop, by its test.
    pub fn stays_while(&mut self, id: LoopId) -> Option<Fact> {
        let region = self.region;
        let (test, exit) = region.test_of(id)?;
        let (condition, truth) = region.comparison_behind(
            region.body.terminator(test).operands[0],
            region.body.blocks[test].successors[1] == exit,
        );
        let (fact, larger) = self.comparison(condition, truth)?;
        let counter = Atom::Counter(region.site_of_loop(id));
        let pace = fact.value.coefficient(&counter);
        match fact.sign {
            // A bound of 2^63 or more would keep the loop going for ever.
            Sign::NotNegative if let Some(larger) = larger => {
                let is_rising = !larger.atoms().any(|atom| *atom == counter);
                let lands_on_zero = pace.as_constant() == Some(-1) && fact.value != larger;
                (self.has_one_exit(id) && (is_rising || lands_on_zero)).then_some(fact)
            }
            Sign::NotNegative => Some(fact),
            Sign::NotZero if self.has_one_exit(id) => {
                let pace = pace.as_constant().filter(|&pace| pace != 0)?;
                Some(at_most(pace.abs(), fact.value * -pace.signum()))
            }
            _ => None,
        }
    }

    /// What [`Self::stays_while`] needs in order to be enough for an iteration: the smaller side of an
    /// unsigned comparison in 64 bits starts below 2^63.
    pub fn starts_small(&mut self, id: LoopId) -> Option<Fact> {
        let region = self.region;
        let (test, exit) = region.test_of(id)?;
        let (condition, truth) = region.comparison_behind(
            region.body.terminator(test).operands[0],
            region.body.blocks[test].successors[1] == exit,
        );
        let (fact, larger) = self.comparison(condition, truth)?;
        let smaller =
            larger? - fact.value - i128::from(is_strict(region.body[condition].op.clone(), truth));
        let counter = region.counter_of(id);
        Some(Fact::not_negative(
            smaller.substitute(&|atom| (*atom == counter).then_some(Poly::ZERO)),
        ))
    }

    /// The header phi that a loop's test compares.
    pub fn tested(&self, id: LoopId) -> Option<Tested> {
        let (region, body) = (self.region, &self.region.body);
        let (test, exit) = region.test_of(id)?;
        let (condition, truth) = region.comparison_behind(
            body.terminator(test).operands[0],
            body.blocks[test].successors[1] == exit,
        );
        let Op::Compare { relation, domain: domain @ (Domain::Signed | Domain::Unsigned) } =
            body[condition].op
        else {
            return None;
        };
        let (relation, sides) =
            (if truth { relation } else { relation.negated() }, &body[condition].operands);
        [(sides[0], sides[1], relation), (sides[1], sides[0], relation.mirrored())]
            .into_iter()
            .find_map(|(side, bound, relation)| {
                let side = body.underlying(side);
                let (phi, widening) = match body[side].op {
                    Op::Cast(cast @ (Cast::SignExtend | Cast::ZeroExtend)) => {
                        (body.underlying(body[side].operands[0]), Some(cast == Cast::SignExtend))
                    }
                    _ => (side, None),
                };
                let is_own = region.home(phi) == region.cfg.loops[id].header
                    && matches!(body[phi].op, Op::Phi { .. });
                is_own.then_some(Tested {
                    phi,
                    relation,
                    bound,
                    is_comparison_signed: domain == Domain::Signed,
                    widening,
                })
            })
    }

    /// For the counter of a loop around the statement: where it starts, and which way it goes.
    pub(super) fn progress_of(&mut self, phi: ValueId) -> Option<(Poly, i128)> {
        let (first, next) = self
            .region
            .first_and_next(phi)
            .filter(|_| matches!(self.region.body[phi].op, Op::Phi { .. }))?;
        let Advance { step, may_wrap } = self.distance(phi, next, &mut MOST_STEPS.clone())?;
        let step = step
            .as_constant()
            .filter(|_| !may_wrap || self.region.body[phi].ty.bits() == Some(64))?;
        Some((self.signed(first), step.signum())).filter(|_| !may_wrap || step > 0)
    }

    pub fn varies_in(&self, id: LoopId, value: &Poly) -> bool {
        let is_inside = |atom: &Atom| {
            atom.varying_site()
                .is_some_and(|site| self.region.cfg.loop_contains(id, self.region.home(site.value)))
        };
        value.is_lost() || value.mentions(&is_inside)
    }

    fn has_one_exit(&self, id: LoopId) -> bool {
        // The other exits of the region's own loop are hazards, and are dealt with as such.
        id == self.region.id || self.region.cfg.exits(id).count() == 1
    }

    /// A narrow counter that moves towards its bound gets there before it wraps, or never ends.
    fn reading_that_cannot_wrap(&mut self, id: LoopId, phi: ValueId, step: &Poly) -> Option<bool> {
        let tested = self.tested(id).filter(|tested| tested.phi == phi)?;
        let is_signed = tested.widening.unwrap_or(tested.is_comparison_signed);
        let Some((direction, gap)) = tested.relation.approach() else {
            // An unsigned counter that leaves zero or goes to it meets its bound before it wraps.
            let bound = self.read(tested.bound, false);
            let at_zero = match step.as_constant()? {
                1 => self.first_value(phi, false)?,
                -1 => bound.clone(),
                _ => return None,
            };
            let is_plain = tested.relation == Relation::NotEqual && tested.widening.is_none();
            return (at_zero == Poly::ZERO && is_plain && !self.varies_in(id, &bound))
                .then_some(false);
        };
        let pace = step * direction;
        let bound = self.read(tested.bound, tested.is_comparison_signed);
        if pace.as_constant() == Some(1) {
            let stops_short = gap == 1 && tested.widening.is_none();
            return (stops_short || (self.has_one_exit(id) && !self.varies_in(id, &bound)))
                .then_some(is_signed);
        }
        let (least, greatest) = integer_range(self.region.body[phi].ty.bits()?, is_signed);
        let room =
            (-&bound + if direction > 0 { greatest } else { least }) * direction + gap - &pace;
        let system = self.system(self.region.home(phi));
        let needed = [system.conditions(&room)?, system.conditions(&(pace - 1))?];
        self.provisos.extend(needed.into_iter().flatten());
        Some(is_signed)
    }

    /// How far `value` lies past `phi`.
    fn distance(&mut self, phi: ValueId, value: ValueId, steps: &mut u32) -> Option<Advance> {
        let (region, body) = (self.region, &self.region.body);
        let value = body.underlying(value);
        *steps = steps.checked_sub(1)?;
        if value == phi {
            return Some(Advance { step: Poly::ZERO, may_wrap: false });
        }
        let id = region.cfg.innermost_loop[region.home(phi)]?;
        if !region.cfg.loop_contains(id, region.home(value))
            || region.home(value) == region.home(phi) && region.first_and_next(value).is_some()
        {
            return None;
        }
        let operands = &body[value].operands;
        let (before, more, may_wrap) = match &body[value].op {
            Op::Binary {
                operator: operator @ (Operator::Add | Operator::Subtract),
                no_signed_wrap,
            } => {
                let (before, other) = match self.distance(phi, operands[0], steps) {
                    None if *operator == Operator::Add => {
                        (self.distance(phi, operands[1], steps)?, operands[0])
                    }
                    found => (found?, operands[1]),
                };
                (
                    before,
                    self.signed(other) * if *operator == Operator::Add { 1 } else { -1 },
                    !no_signed_wrap,
                )
            }
            Op::Element(step) => (
                self.distance(phi, operands[0], steps)?,
                self.signed(operands[1]) * self.stride(step),
                false,
            ),
            Op::Cast(Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate)
                if body[value].ty.bits() >= body[phi].ty.bits() =>
            {
                (self.distance(phi, operands[0], steps)?, Poly::ZERO, true)
            }
            Op::Phi { .. } if let Some((first, _)) = region.first_and_next(value) => {
                let before = self.distance(phi, first, steps)?;
                let inner = region.cfg.innermost_loop[region.home(value)]
                    .filter(|&inner| self.has_one_exit(inner))?;
                let (each, trips) = (self.advance(value)?, self.trips(inner)?);
                let is_entered = self.system(region.home(value)).is_not_negative(&trips);
                (
                    before,
                    each.step
                        * if is_entered { trips } else { Function::Max.of(trips, Poly::ZERO) },
                    each.may_wrap,
                )
            }
            Op::Phi { .. } => {
                let first = self.distance(phi, *operands.first()?, steps)?;
                return operands[1..]
                    .iter()
                    .all(|&other| self.distance(phi, other, steps).as_ref() == Some(&first))
                    .then_some(first);
            }
            _ => return None,
        };
        Some(Advance { step: before.step + more, may_wrap: before.may_wrap || may_wrap })
    }
}
