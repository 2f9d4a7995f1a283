//! Whether the statements of a sequence can run side by side, as tasks.

use super::attempt::{Case, MOST_ELIMINATIONS, Obstacles};
use super::counting::Counting;
use super::{footprint, hazards};
use crate::accesses::{Access, Standing};
use crate::dependence::{Tester, independence};
use crate::evaluate::Evaluator;
use crate::region::Region;
use crate::remedies::Outcome;
use crate::scalars::Scalars;
use crate::solver::Budget;
use itertools::Itertools;
use parcc_model::assumption::Assumption;
use parcc_model::guard::Test;
use parcc_model::ir::{Op, ValueId};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::proof::Proof;
use rustc_hash::FxHashSet;

pub fn prove(case: &Case) -> Result<Proof, Vec<Obstacle>> {
    let (region, tasks, budget) =
        (case.region, case.question.tasks, Budget::new(MOST_ELIMINATIONS));
    let task_of =
        |value: ValueId| tasks.partition_point(|&line| line <= region.body[value].anchor.line);
    let mut evaluator = Evaluator::new(region, case.configuration, &budget, case.effects.written());
    let mut found = Obstacles::new();
    let avoided = hazards::rule_out(&mut evaluator, case, None, None, &mut found);
    let mut obstacles = found.into_iter().map(|it| it.0).unique_by(|it| it.code).collect_vec();
    obstacles.extend(shared_variable(region, &task_of));
    obstacles
        .extend(hazards::of_process(region, case.effects, false).filter(|_| obstacles.is_empty()));
    if !obstacles.is_empty() {
        return Err(obstacles);
    }

    let (mut accesses, mut seen) = (case.effects.accesses(&mut evaluator), FxHashSet::default());
    let mut tests = [avoided.tests, by_footprints(case, &mut evaluator, &mut accesses)].concat();
    for access in &mut accesses {
        let task = access.instruction.map_or(0, task_of);
        let is_avoided = access.facts.iter().any(|fact| avoided.flags.contains(fact));
        access.standing = if is_avoided { Standing::Impossible } else { Standing::Arranged(task) };
        access.is_repeat &= !seen.insert((
            task,
            access.bytes.clone(),
            access.is_write,
            access.is_relied_on,
            access.instruction.map(|it| region.home(it)),
        ));
    }
    let mut tester =
        Tester::new(region.counter_of(region.id), &accesses, evaluator.vectors(), &budget);
    let independent = independence(&mut tester, &accesses).map_err(|(write, other)| {
        vec![Code::SharedMemory.about(
            case.name(&accesses[write]),
            &[accesses[write].position, accesses[other].position],
        )]
    })?;
    tests.extend(independent.tests);
    let outcome = Outcome { tests, needs_original: true, ..Outcome::default() };
    let assumptions = avoided.may_fail.then_some(Assumption::ErrorOrder).into_iter().collect();
    Ok(Proof {
        tasks: tasks.into(),
        ..case.proof(&mut evaluator, Counting::default(), Scalars::default(), outcome, assumptions)
    })
}

fn shared_variable(region: &Region, task_of: &dyn Fn(ValueId) -> usize) -> Option<Obstacle> {
    let body = &region.body;
    let marks = region.values().filter_map(|value| match body[value].op {
        Op::Get(slot) | Op::Set(slot) if region.assigned_in_loop.contains(&slot) => {
            Some((slot, value))
        }
        _ => None,
    });
    let shared =
        marks.into_group_map().into_iter().sorted().find_map(|(slot, marks)| {
            let other = marks.iter().find(|&&it| task_of(it) != task_of(marks[0]))?;
            Some(Code::SharedVariable.about(
                &body.slots[slot].variable.name,
                &[body[marks[0]].anchor, body[*other].anchor],
            ))
        });
    // Such a variable would pass for a task's own.
    let in_memory = body.placed().find_map(|(_, value)| match &body[value].op {
        Op::Local(local) => local.variable.as_ref().filter(|it| region.span.contains(it.declared)),
        _ => None,
    });
    shared.or(in_memory.map(|it| Code::Remedy.about(format!("move `{}`", it.name), &[it.declared])))
}

/// Narrows what recursive callees write. Returns the tests under which they keep to that.
fn by_footprints(case: &Case, evaluator: &mut Evaluator, accesses: &mut [Access]) -> Vec<Test> {
    let (region, whole, mut tests) = (case.region, case.region.whole, Vec::new());
    let calls = accesses
        .iter()
        .filter(|it| it.is_write)
        .filter_map(|it| region.body.direct_callee(it.instruction?));
    let callees = calls.filter_map(|it| {
        whole.program.symbols[it].definitions().iter().copied().exactly_one().ok()
    });
    for callee in callees.filter(|&it| whole.calls.is_recursive[it]).unique().collect_vec() {
        let (Some(footprint), mut narrowed) = (footprint::of(case, callee), accesses.to_vec())
        else {
            continue;
        };
        let needs = footprint.apply(evaluator, &mut narrowed);
        if needs.iter().all(|it| !it.1.value.varies()) {
            let facts = needs.iter().map(|it| it.1.clone()).unique().collect_vec();
            narrowed.iter_mut().for_each(|it| it.facts.extend(facts.clone()));
            accesses.clone_from_slice(&narrowed);
            tests.extend(facts.into_iter().map(Test::from));
            evaluator.pins.extend(footprint.pins);
        }
    }
    tests
}
