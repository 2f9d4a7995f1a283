//! The time that remedies add to a loop, in seconds of the profiled runs.

use crate::costs::Costs;
use itertools::Itertools;
use parcc_model::plan::{Plan, Schedule};
use parcc_model::position::Span;
use parcc_model::remedy::{Expense, Update};

/// To note an update down and to make it later, beyond making it at once, shared by two threads.
const SECONDS_PER_DEFERRAL: f64 = 2e-9;
/// For one kind of range a bitmap does. Several kinds must be sorted.
const SECONDS_PER_CLAIM: [f64; 2] = [4e-9, 6e-8];
/// To hand the turn to the next thread.
const SECONDS_PER_TURN: f64 = 4e-7;
/// To hold an iteration's variables, or to make its error checks.
const SECONDS_PER_SMALL_STEP: f64 = 2e-9;
/// To follow a link or read a line, and to check a node.
const SECONDS_PER_ITEM: f64 = 6e-8;
const SECONDS_PER_COPIED_BYTE: f64 = 1e-10;
/// A remedy may cost this share of a loop's time.
const MOST_SHARE: f64 = 0.3;
/// Statements in order overlap the other threads' work, so their time counts in part.
const WEIGHT_OF_ORDER: f64 = 0.7;

pub fn affords(costs: &Costs, statement: Span, expense: Expense) -> bool {
    let cost = &costs.loops[&statement];
    let would_fail = matches!(expense, Expense::Inspection(_)) && !cost.sampled.is_empty();
    !would_fail && seconds(costs, statement, expense) <= MOST_SHARE * cost.seconds
}

pub fn of_plan(costs: &Costs, plan: &Plan) -> f64 {
    let (statement, remedies) = (plan.proof.nest[0].span, &plan.proof.remedies);
    let inspections = remedies.inspections.iter().map(|claims| Expense::Inspection(claims.len()));
    let ordering = remedies.ordered.as_ref().map(|it| Expense::Ordering(it.statements));
    let all = inspections
        .chain(ordering)
        .chain(remedies.checks.first().map(|_| Expense::Checks))
        .chain(remedies.producer.as_ref().map(|_| Expense::Production(0)))
        .chain([Expense::Deferral(&remedies.deferred)]);
    let turns = remedies
        .ordered
        .iter()
        .filter(|_| plan.schedule == Schedule::Dynamic(1))
        .map(|_| costs.loops[&statement].iterations as f64 * SECONDS_PER_TURN);
    all.map(|expense| seconds(costs, statement, expense)).chain(turns).sum()
}

/// How often some updates ran, at most.
pub fn executions(costs: &Costs, updates: &[Update]) -> f64 {
    let loops = updates
        .iter()
        .unique_by(|update| update.operator)
        .filter_map(|update| costs.loops.get(&update.within));
    loops.map(|cost| cost.iterations as f64).sum()
}

fn seconds(costs: &Costs, statement: Span, expense: Expense) -> f64 {
    let cost = &costs.loops[&statement];
    match expense {
        Expense::Deferral(updates) => executions(costs, updates) * SECONDS_PER_DEFERRAL,
        Expense::Inspection(kinds) => {
            (cost.iterations * kinds as u64) as f64 * SECONDS_PER_CLAIM[usize::from(kinds > 1)]
        }
        Expense::Ordering(section) => {
            let Some(lines) = costs.graph.statements.get(&statement.start) else {
                return f64::INFINITY;
            };
            let share = lines.range(section.start.line..).map(|it| it.1).sum::<f64>()
                / lines.values().sum::<f64>();
            WEIGHT_OF_ORDER * share * cost.seconds + cost.iterations as f64 * SECONDS_PER_SMALL_STEP
        }
        Expense::Production(bytes) => {
            cost.iterations as f64 * (SECONDS_PER_ITEM + bytes as f64 * SECONDS_PER_COPIED_BYTE)
        }
        Expense::Checks => cost.iterations as f64 * SECONDS_PER_SMALL_STEP,
    }
}
