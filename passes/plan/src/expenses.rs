//! The time that remedies add to a loop, in seconds of the profiled runs.

use crate::costs::Costs;
use itertools::Itertools;
use parcc_model::plan::{Plan, Schedule};
use parcc_model::position::Span;
use parcc_model::remedy::{Expense, Update};
use std::ops::RangeBounds;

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
/// Among long iterations, a thread seldom finds a stage taken.
const WEIGHT_OF_STAGE: f64 = 0.15;

pub fn affords(costs: &Costs, statement: Span, expense: Expense) -> bool {
    let cost = &costs.loops[&statement];
    let would_fail = matches!(expense, Expense::Inspection(_)) && !cost.sampled.is_empty();
    !would_fail && seconds(costs, statement, expense) <= MOST_SHARE * cost.seconds
}

pub fn of_plan(costs: &Costs, plan: &Plan) -> f64 {
    let (statement, remedies) = (plan.proof.nest[0].span, &plan.proof.remedies);
    let inspections = remedies.inspections.iter().map(|claims| Expense::Inspection(claims.len()));
    let serial = remedies.ordered.iter().flat_map(|it| it.serial()).collect_vec();
    let tail = remedies.ordered.as_ref().map(|it| it.tail());
    let all = inspections
        .chain(tail.map(|it| it.map_or(Expense::Stages(&serial), Expense::Ordering)))
        .chain(remedies.checks.first().map(|_| Expense::Checks))
        .chain(
            remedies
                .producer
                .as_ref()
                .map(|it| Expense::Production { last_line: it.last_line, bytes: 0 }),
        )
        .chain([Expense::Deferral(&remedies.deferred)]);
    let turns = tail.flatten().filter(|_| plan.schedule == Schedule::Dynamic(1));
    let turns = turns.map(|_| costs.loops[&statement].iterations as f64 * SECONDS_PER_TURN);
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

pub fn share_of_stage(costs: &Costs, statement: Span, stage: Span) -> f64 {
    share(costs, statement, stage.start.line..=stage.end.line).unwrap_or(1.0)
}

/// Of a loop's time, if it was sampled.
fn share(costs: &Costs, statement: Span, lines: impl RangeBounds<u32>) -> Option<f64> {
    let all = costs.graph.statements.get(&statement.start)?;
    Some(all.range(lines).map(|it| it.1).sum::<f64>() / all.values().sum::<f64>())
}

fn seconds(costs: &Costs, statement: Span, expense: Expense) -> f64 {
    let cost = &costs.loops[&statement];
    match expense {
        Expense::Deferral(updates) => executions(costs, updates) * SECONDS_PER_DEFERRAL,
        Expense::Inspection(kinds) => {
            (cost.iterations * kinds as u64) as f64 * SECONDS_PER_CLAIM[usize::from(kinds > 1)]
        }
        Expense::Ordering(section) => {
            let share = share(costs, statement, section.start.line..).unwrap_or(f64::INFINITY);
            WEIGHT_OF_ORDER * share * cost.seconds + cost.iterations as f64 * SECONDS_PER_SMALL_STEP
        }
        Expense::Stages(stages) => {
            let shares = stages.iter().map(|&it| share_of_stage(costs, statement, it));
            let waiting = shares.map(|share| WEIGHT_OF_STAGE * share + (share - 0.5).max(0.0));
            waiting.sum::<f64>() * cost.seconds
                + (cost.iterations * stages.len() as u64) as f64 * SECONDS_PER_TURN
        }
        Expense::Production { last_line, bytes } => {
            share(costs, statement, ..=last_line).unwrap_or(0.0) / 2.0 * cost.seconds
                + cost.iterations as f64
                    * (SECONDS_PER_ITEM + bytes as f64 * SECONDS_PER_COPIED_BYTE)
        }
        Expense::Checks => cost.iterations as f64 * SECONDS_PER_SMALL_STEP,
    }
}
