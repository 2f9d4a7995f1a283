//! A version of a loop for the constants that a caller passes or that globals hold. The guard tests
//! them, and only those that the proof needs are kept.

use super::attempt::{Case, Failure};
use crate::region::name_of;
use itertools::Itertools;
use parcc_model::atom::Atom;
use parcc_model::ir::ValueId;
use parcc_model::obstacle::Code;
use parcc_model::program::FunctionId;
use parcc_model::proof::{Given, Proof};

const MOST_CLONES: usize = 3;
const MOST_CONSTANTS: usize = 8;
/// A larger bound of a loop is the size of the problem, which users change.
const LARGEST_SIZE: i64 = 4;

pub fn prove(case: &Case, failure: &Failure) -> Option<Proof> {
    let (region, whole) = (case.region, case.region.whole);
    let may_help =
        |code| matches!(code, Code::Dependence | Code::CarriedVariable | Code::NotCounted);
    failure.obstacles.iter().all(|obstacle| may_help(obstacle.code)).then_some(())?;
    let has_run = |&&(caller, call): &&(FunctionId, ValueId)| {
        case.surroundings.was_called(whole.program.functions[caller].body[call].position)
    };
    let callers = whole.calls.callers[region.host].iter().filter(has_run).copied().map(Some);
    let is_size = |atom: &Atom| failure.bounds.iter().any(|bound| bound.mentions(&|it| it == atom));
    let clone_for = |(caller, choice): (_, usize)| {
        let given = failure.inputs.iter().filter_map(|(atom, value)| {
            let (function, original) = region.origin(*value)?;
            let found = whole.constants_of(
                function,
                original,
                Option::filter(caller, |_| function == region.host),
            );
            let &(number, origin) = found
                .get(choice)
                .or(found.last())
                .filter(|it| it.0.abs() <= LARGEST_SIZE || !is_size(atom))?;
            let name = match atom {
                Atom::Input(slot) => slot.variable.name.clone(),
                _ => name_of(&whole.program, &region.body, *value, &|place| {
                    case.surroundings.word_at(place)
                }),
            };
            Some(Given { atom: atom.clone(), name, value: number, origin })
        });
        given.take(MOST_CONSTANTS).collect_vec()
    };
    let clones = callers.chain([None]).take(2 * MOST_CLONES).cartesian_product(0..2).map(clone_for);
    let clones = clones
        .filter(|given| !given.is_empty())
        .unique_by(|given| given.iter().map(|it| (it.atom.clone(), it.value)).collect_vec());
    // A constant that leaves the loop a few iterations removes conflicts and gains nothing.
    let attempt = |given: &[Given]| {
        case.attempt(given, <_>::default()).ok().filter(|proof| {
            proof.nest.iter().all(|it| {
                it.trips
                    .as_ref()
                    .and_then(|trips| trips.as_constant())
                    .is_none_or(|trips| trips > i128::from(it.parent.is_none()))
            })
        })
    };
    clones.take(MOST_CLONES).find_map(|mut given| {
        let mut proof = attempt(&given)?;
        for index in (0..given.len()).rev() {
            let fewer = [&given[..index], &given[index + 1..]].concat();
            if let Some(simpler) =
                Some(&fewer).filter(|fewer| !fewer.is_empty()).and_then(|fewer| attempt(fewer))
            {
                (given, proof) = (fewer, simpler);
            }
        }
        Some(proof)
    })
}
