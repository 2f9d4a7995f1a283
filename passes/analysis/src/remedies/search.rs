//! The state of a recursive search, of which each thread can have a copy.
//!
//! It is a global variable, or lies behind a parameter that the function passes on as it is. What the
//! function does to it is shown for one call, and holds for the calls below by induction.

use super::backtracking::{self, Call};
use super::sums::addition;
use super::{Remedy, Search, handles};
use crate::accesses::{Access, Effects, Standing};
use crate::configuration::Configuration;
use crate::evaluate::Evaluator;
use crate::points_to::Objects;
use crate::region::Region;
use crate::solver::at_most;
use itertools::Itertools;
use parcc_model::atom::{Atom, Storage};
use parcc_model::guard::{Extent, Fact, Range, Test};
use parcc_model::ir::{Op, Type, ValueId};
use parcc_model::poly::Poly;
use parcc_model::program::FunctionId;
use parcc_model::remedy::{Copied, Handle, Purpose};

const MOST_BYTES: i128 = 1 << 20;

/// How much lies behind a parameter.
#[derive(Clone, Copy)]
enum Length {
    Structure,
    /// In bytes.
    Number(i128),
    /// In elements of some bytes: the loop's trip count, or a parameter.
    Trips(i128),
    Parameter(usize, i128),
}

struct Shown {
    purpose: Purpose,
    length: Length,
    /// The parameter that must be zero, as it says how much of a path earlier calls have left.
    depth: Option<usize>,
}

impl Search<'_, '_> {
    pub(super) fn search_state(&mut self, write: usize) -> Option<Remedy> {
        let (region, whole) = (self.evaluator.region, self.evaluator.region.whole);
        whole.calls.is_recursive[region.host].then_some(())?;
        let objects = self.accesses[write].objects.clone();
        let members = self.accesses.iter().positions(|it| it.objects.meets(&objects)).collect_vec();
        let group = members.iter().map(|&index| &self.accesses[index]).collect_vec();
        let is_open = |it: &&Access| it.standing == Standing::Shared && it.objects == objects;
        group.iter().all(is_open).then_some(())?;

        let function = Region::of_function(whole, region.host)?;
        let (configuration, effects) =
            (Configuration::new(&function, self.question.syntax), Effects::of(&function));
        let budget = self.evaluator.budget;
        let fresh = || {
            let mut evaluator =
                Evaluator::new(&function, &configuration, budget, effects.written());
            evaluator.may_rely = false;
            evaluator
        };
        let mut call = Call::new(&fresh, &effects, &objects, None)?;
        group.iter().all(|it| !it.is_relied_on || call.leaves_alone(region, it)).then_some(())?;
        let (base, handles) = match (&call.base, call.parameter) {
            (_, Some(index)) => {
                let base = self.evaluator.signed(region.parameter(index)?).as_atom()?.clone();
                group.iter().all(|it| it.base.as_ref() == Some(&base)).then_some(())?;
                (
                    base,
                    handles::find(self.evaluator, &group, &[])
                        .filter(|it| matches!(it[..], [Handle::Pointer(_)]))?,
                )
            }
            (Atom::Address(storage), _) if let Storage::Global(symbol) = **storage => {
                let variable = whole.program.symbols[symbol].data()?.variable.clone()?;
                (group.iter().all(|it| backtracking::is_named_in_loop(region, it))
                    && whole.is_single_threaded(symbol)
                    && !self.surroundings.has_directives())
                .then_some(())?;
                (call.base.clone(), vec![Handle::Static { symbol, variable, is_whole: true }])
            }
            _ => return None,
        };
        let shown = sums(&mut call).or_else(|| {
            state(&mut call, region, &objects, &|limit| {
                Call::new(&fresh, &effects, &objects, Some(limit))
            })
        })?;
        (call.evaluator.provisos.is_empty() && whole.has_library_allocator()).then_some(())?;
        self.evaluator.pins.extend(call.evaluator.pins);

        let trips = self.evaluator.trips(region.id);
        let mut parameter = |index| Some(self.evaluator.signed(region.parameter(index)?));
        let end = match shown.length {
            Length::Structure => None,
            Length::Number(bytes) => Some(bytes.into()),
            Length::Trips(bytes) => Some(trips? * bytes),
            Length::Parameter(index, bytes) => Some(parameter(index)? * bytes),
        };
        let limits = end
            .iter()
            .flat_map(|end: &Poly| [at_most(0, end.clone()), at_most(end.clone(), MOST_BYTES)]);
        let start = shown.depth.map_or(Some(None), |index| parameter(index).map(Some))?;
        let tests = limits.chain(start.map(Fact::zero)).map(Test::from).collect();
        let range = end.map(|end| Range { base, extent: Some(Extent { start: Poly::ZERO, end }) });
        members.iter().for_each(|&index| self.accesses[index].is_relied_on = false);
        Some(Remedy::Copy {
            members,
            copied: Copied { handles, range, purpose: shown.purpose },
            tests,
        })
    }
}

/// Integers that the function only adds to: all of a global, or the one behind a parameter.
fn sums(call: &mut Call) -> Option<Shown> {
    let body = &call.evaluator.region.body;
    let stores = call.accesses.iter().filter(|it| it.is_write).map(|it| it.instruction);
    let additions: Vec<_> =
        stores.map(|it| addition(&mut call.evaluator, it?)).collect::<Option<_>>()?;
    let is_added =
        |value: ValueId| additions.iter().any(|it| it.load == value || it.store == value);
    let Type::Integer { bits } =
        additions.iter().map(|it| body[it.load].ty).all_equal_value().ok()?
    else {
        return None;
    };
    let bytes = i128::from(bits / 8);
    let is_element = |it: &Access| {
        let offset = it.bytes.as_ref().map(|it| &it.start - Poly::from(&call.base));
        offset.is_some_and(|it| {
            if call.parameter.is_some() {
                it == Poly::ZERO
            } else {
                it.divide_exactly(&bytes.into()).is_some()
            }
        })
    };
    (additions.iter().all(|it| !it.may_overflow)
        && call.accesses.iter().all(|it| it.instruction.is_some_and(is_added) && is_element(it)))
    .then_some(())?;
    let length = if call.parameter.is_some() { Length::Number(bytes) } else { Length::Structure };
    Some(Shown {
        purpose: Purpose::Sums { bytes: bytes as u64, is_real: false },
        length,
        depth: None,
    })
}

/// Each member is put back as it was, or is a path. `with_depth` gives the call under limits of its depth.
fn state<'r>(
    call: &mut Call<'r>,
    of_loop: &Region,
    objects: &Objects,
    with_depth: &dyn Fn((usize, Option<usize>)) -> Option<Call<'r>>,
) -> Option<Shown> {
    let (region, members) = (call.evaluator.region, call.written_members());
    let paths = members
        .iter()
        .filter(|member| backtracking::is_restored(call, member).is_none())
        .collect_vec();
    let is_whole = call.parameter.is_none() || call.stays_in_structure();
    if paths.is_empty() {
        let length = if is_whole {
            Length::Structure
        } else {
            Length::Trips(call.element_for_each_trip(of_loop.span)?)
        };
        return Some(Shown { purpose: Purpose::State, length, depth: None });
    }
    let depth = call.depth().filter(|_| region.whole.is_read_only_under(objects, region.host))?;
    let is_path = |mut call: Call<'r>| {
        paths
            .iter()
            .all(|member| {
                backtracking::path(&mut call, member, depth, of_loop.span)
                    .is_some_and(|offset| is_whole || offset == 0)
            })
            .then_some(call)
    };
    let (shown, found) = match is_whole {
        true => (
            Shown { purpose: Purpose::State, length: Length::Structure, depth: Some(depth) },
            is_path(with_depth((depth, None))?)?,
        ),
        false => call.unchanged_integers().into_iter().find_map(|limit| {
            let mut found =
                is_path(with_depth((depth, Some(limit)))?).filter(|_| members.len() == 1)?;
            let count = found.evaluator.signed(region.parameter(limit)?);
            let length = Length::Parameter(limit, found.stays_within(&count)?);
            Some((
                Shown {
                    purpose: Purpose::Scratch { is_used_after: false },
                    length,
                    depth: Some(depth),
                },
                found,
            ))
        })?,
    };
    call.evaluator.pins.extend(found.evaluator.pins);
    call.evaluator.provisos.extend(found.evaluator.provisos);
    let is_zero = |&(caller, call): &(FunctionId, ValueId)| {
        let body = &region.whole.program.functions[caller].body;
        caller == region.host
            || matches!(body[call].op, Op::Call { .. })
                && body[call].operands.get(depth + 1).and_then(|&it| body.integer(it)) == Some(0)
    };
    region.whole.calls.callers[region.host].iter().all(is_zero).then_some(shown)
}
