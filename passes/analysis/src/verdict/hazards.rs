//! What a loop must not do in parallel, whatever memory it touches.

use super::Surroundings;
use crate::accesses::Effects;
use crate::evaluate::Evaluator;
use crate::region::Region;
use crate::solver::at_most;
use itertools::Itertools;
use parcc_model::guard::Test;
use parcc_model::ir::Op;
use parcc_model::obstacle::{Code, Obstacle};

/// What an iteration may put on a worker's stack, which can be as small as 2 MB.
const MOST_STACK_BYTES: u64 = 1 << 20;
const MOST_BYTES_OF_VARIABLE_ARRAY: i128 = 1 << 18;
/// How many hazards are looked at for a way around them.
const MOST_HAZARDS: usize = 16;

/// Returns the tests that keep the loop from its hazards, and adds the other hazards as obstacles.
pub fn rule_out(
    evaluator: &mut Evaluator,
    effects: &Effects,
    surroundings: &dyn Surroundings,
    obstacles: &mut Vec<Obstacle>,
) -> Vec<Test> {
    let mut tests = stack_tests(evaluator, effects, obstacles);
    let at_start = evaluator.facts(evaluator.region.header());
    for (index, (block, hazard)) in effects.hazards.iter().enumerate() {
        let facts = if index < MOST_HAZARDS { evaluator.facts(*block) } else { at_start.clone() };
        // One thread runs such a call as the original loop would, so a flag can switch threads off.
        let is_call = matches!(
            hazard.code,
            Code::Stream | Code::HiddenState | Code::UnknownCall | Code::Ending
        );
        let is_avoidable =
            is_call && !hazard.places.iter().any(|&place| surroundings.was_called(place));
        let flag = facts.iter().find(|fact| !fact.value.varies() && !at_start.contains(fact));
        match flag.filter(|_| is_avoidable) {
            _ if facts.iter().any(|fact| fact.truth() == Some(false)) => {}
            Some(flag) => tests.push(flag.negated().into()),
            None => obstacles.push(hazard.clone()),
        }
    }
    tests
}

pub fn of_process(region: &Region, effects: &Effects) -> Option<Obstacle> {
    let errno = effects.sets_errno.as_ref().and_then(|call| {
        let reader = region.whole.errno_reader(region.host, region.original_exit)?;
        Some(Obstacle { places: [&call.places[..], &[reader]].concat(), ..call.clone() })
    });
    errno.or_else(|| region.whole.process_obstacle(region.host, region.span))
}

fn stack_tests(
    evaluator: &mut Evaluator,
    effects: &Effects,
    obstacles: &mut Vec<Obstacle>,
) -> Vec<Test> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let used = region.values().flat_map(|value| &body[value].operands).copied().unique();
    let (mut tests, mut total) = (Vec::new(), 0u64);
    let mut largest =
        effects.deepest_call.map_or((0, String::new(), region.span.start), |(bytes, call)| {
            let callee = body.direct_callee(call).map_or("a callee's frame", |symbol| {
                region.whole.program.symbols[symbol].source_name()
            });
            total = bytes;
            (bytes, callee.to_owned(), body[call].position)
        });
    for value in used.filter(|&value| region.is_iteration_local(value)) {
        let Op::Local(local) = &body[value].op else { continue };
        let bytes = match body[value].operands.first().map(|&count| evaluator.signed(count)) {
            None => local.bytes,
            Some(count) if count.varies() => u64::MAX,
            Some(count) => {
                tests.push(
                    at_most(count * i128::from(local.bytes), MOST_BYTES_OF_VARIABLE_ARRAY).into(),
                );
                MOST_BYTES_OF_VARIABLE_ARRAY as u64
            }
        };
        total = total.saturating_add(bytes);
        let (name, place) = local
            .variable
            .as_ref()
            .map_or(("a local array".into(), body[value].anchor), |v| (v.name.clone(), v.declared));
        largest = largest.max((bytes, name, place));
    }
    obstacles.extend(
        (total > MOST_STACK_BYTES).then(|| Code::LargeStack.about(largest.1, &[largest.2])),
    );
    tests
}
