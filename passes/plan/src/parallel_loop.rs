//! The pattern of a loop whose iterations are shared out among threads.

use crate::costs::{Costs, LoopCost};
use crate::{expenses, fork};
use parcc_model::plan::{Plan, Schedule, Work};
use parcc_model::proof::Proof;
use parcc_model::remedy::Held;

/// Starting and joining the threads, and moving the data to their caches.
const SECONDS_PER_ENTRY: f64 = 3e-6;
/// An entry that is shorter than this stays on one thread.
const SECONDS_THAT_PAY: f64 = 1e-5;
/// What another core writes must come back before serial code can use it, unless it is too much to
/// have stayed in a cache.
const SECONDS_PER_RETURNED_BYTE: f64 = 2.5e-10;
const BYTES_OF_CACHE: f64 = 4e6;
/// What a directive costs when its `if` clause fails.
const SECONDS_PER_IDLE_ENTRY: f64 = 5e-7;
/// Iterations this long are worth handing out at run time, in chunks of this length.
const SECONDS_OF_HEAVY_ITERATION: f64 = 4e-7;
const SECONDS_PER_CHUNK: f64 = 2e-5;
/// Deferred updates should stay in the cache until they are made.
const UPDATES_PER_TURN: f64 = 2048.0;
const LOG_SIZES: (u32, u32) = (1 << 12, 1 << 19);
/// The room in a batch, and the most that a variable takes of it.
const BYTES_OF_BATCH: usize = 1 << 14;
const BYTES_PER_HELD: usize = 64;
/// A batch that a producer runs ahead by should take this long, and have this many iterations.
const SECONDS_PER_BATCH: f64 = 0.05;
const BATCHES: (f64, f64) = (256.0, 2048.0);
/// Threads that take turns wait for the slowest, unless a turn evens out this many uneven iterations.
const UNEVEN_TURN: f64 = 16.0;
/// Users profile a small input, and care about runs of about this length.
const SECONDS_OF_REAL_RUN: f64 = 10.0;
const MOST_GROWTH: f64 = 300.0;

/// What a plan saves, in seconds of the profiled runs.
#[derive(Clone, Copy)]
pub struct Gain {
    pub profiled: f64,
    /// If the program is given a larger input, scaled back.
    pub expected: f64,
}

/// `alternates` says that serial code runs between the loop's entries.
pub fn plan(proof: Proof, costs: &Costs, cores: usize, alternates: bool) -> Plan {
    let cost = &costs.loops[&proof.nest[0].span];
    if proof.tasks.is_some() {
        return fork::plan(proof, cost, cores);
    }
    let per_entry = cost.seconds / cost.entries.max(1) as f64;
    let per_iteration = cost.seconds / cost.iterations.max(1) as f64;
    let loses_to_traffic =
        alternates && cost.stored_bytes * SECONDS_PER_RETURNED_BYTE > cost.seconds / 2.0;
    let seconds_that_pay = SECONDS_THAT_PAY.max(if loses_to_traffic {
        cost.seconds * BYTES_OF_CACHE / cost.stored_bytes
    } else {
        0.0
    });
    let is_triangular = proof.nest.iter().any(|inner| inner.is_triangular);
    let is_ordered = proof.variables.iter().any(|(_, role)| role.needs_order());
    let is_uneven =
        is_triangular || (proof.is_irregular && per_iteration > SECONDS_OF_HEAVY_ITERATION);
    let chunk =
        (SECONDS_PER_CHUNK / per_iteration).min(cost.trips() / 16.0).clamp(1.0, 1024.0) as u32;
    let updates =
        expenses::executions(costs, &proof.remedies.deferred) / cost.iterations.max(1) as f64;
    let turn = (SECONDS_PER_CHUNK / per_iteration)
        .max(if is_uneven && proof.remedies.ordered.is_some() { UNEVEN_TURN } else { 1.0 })
        .min(UPDATES_PER_TURN / updates.max(1.0))
        .min(cost.trips() / 8.0);
    let turn = 1 << (turn.clamp(1.0, 1024.0) as u32).max(1).ilog2();
    let batch = (SECONDS_PER_BATCH / per_iteration).clamp(BATCHES.0, BATCHES.1) as u32;
    Plan {
        batch: batch.next_power_of_two(),
        least_batch: (SECONDS_THAT_PAY / per_iteration).clamp(1.0, BATCHES.0) as u32,
        log_size: ((4.0 * updates * f64::from(turn)) as u32)
            .clamp(LOG_SIZES.0, LOG_SIZES.1)
            .next_power_of_two(),
        schedule: if !proof.remedies.deferred.is_empty() {
            Schedule::InTurns(turn)
        } else if let Some(ordered) = &proof.remedies.ordered {
            let most = |held: &[Held]| (BYTES_OF_BATCH / BYTES_PER_HELD / held.len().max(1)) as u32;
            ordered
                .held
                .as_deref()
                .filter(|_| turn > 2)
                .map_or(Schedule::Dynamic(1), |held| Schedule::InTurns(turn.min(most(held))))
        } else if is_uneven && !is_ordered {
            Schedule::Dynamic(1 << chunk.ilog2())
        } else {
            Schedule::Static
        },
        work: work(&proof, costs),
        break_even: if cost.entries == 0 { 0.0 } else { seconds_that_pay / per_entry },
        is_often_small: per_entry < SECONDS_THAT_PAY
            && cost.entries as f64 * SECONDS_PER_IDLE_ENTRY > 0.02 * costs.seconds
            && per_entry * growth(costs) < 10.0 * SECONDS_THAT_PAY,
        ..Plan::new(proof)
    }
}

/// `has_threshold` says that the patch uses threads only for entries that are long enough.
pub fn gain(plan: &Plan, costs: &Costs, cores: usize, has_threshold: bool) -> Gain {
    let cost = &costs.loops[&plan.proof.nest[0].span];
    let cores = plan.replicas.map_or(cores, |most| cores.min(most as usize));
    if let Some(tasks) = &plan.proof.tasks {
        return fork::gain(cost, tasks, cores);
    }
    let can_grow = has_threshold
        || plan.work.iter().any(|work| work.trips.degree() > 0)
        || plan.proof.nest.iter().any(|inner| inner.trips.is_none());
    let expense = expenses::of_plan(costs, plan);
    // What a stage takes beyond half of the time is among the expenses.
    let serial = plan.proof.remedies.ordered.iter().flat_map(|it| it.serial());
    let slowest = serial
        .map(|it| expenses::share_of_stage(costs, plan.proof.nest[0].span, it).min(0.5))
        .fold(0.0, f64::max);
    let at = |growth: f64| {
        let trips = cost.trips().max(1.0)
            * if plan.proof.nest[0].trips.as_ref().is_some_and(|trips| trips.degree() > 0)
                && cost.trips() >= 8.0
            {
                growth.sqrt()
            } else {
                1.0
            };
        let remaining = ((trips / cores as f64).ceil() / trips).max(slowest);
        let is_long_enough = cost.entries > 0 && growth >= plan.break_even;
        if is_long_enough {
            cost.seconds * (1.0 - remaining)
                - expense
                - cost.entries as f64 * SECONDS_PER_ENTRY / growth
        } else {
            0.0
        }
    };
    let profiled = at(1.0).max(0.0);
    Gain {
        profiled,
        expected: if can_grow && (has_threshold || profiled > 0.0) {
            at(growth(costs))
        } else {
            profiled
        },
    }
}

/// Whether a loop's entries may be long enough for threads, in the runs that matter.
pub fn may_pay(cost: &LoopCost, costs: &Costs) -> bool {
    cost.seconds * growth(costs) >= cost.entries as f64 * SECONDS_THAT_PAY
}

/// How much longer an entry of a loop may be in the runs that matter than in the profiled ones.
fn growth(costs: &Costs) -> f64 {
    (SECONDS_OF_REAL_RUN * costs.runs.max(1) as f64 / costs.seconds).sqrt().clamp(1.0, MOST_GROWTH)
}

/// The trip counts from the loop down to the inner one that does most of its work.
fn work(proof: &Proof, costs: &Costs) -> Vec<Work> {
    let cost_of = |index: usize| costs.loops.get(&proof.nest[index].span);
    let whole = cost_of(0).map_or(0.0, |cost| cost.seconds);
    let heavy = (0..proof.nest.len())
        .filter(|&index| cost_of(index).is_some_and(|cost| cost.seconds >= 0.3 * whole));
    let busiest = heavy.max_by_key(|&index| cost_of(index).map(|cost| cost.iterations));
    let chain = std::iter::successors(busiest, |&index| proof.nest[index].parent);
    let factor = |index: usize| {
        Some(Work {
            trips: proof.nest[index].trips.clone().filter(|trips| trips.degree() > 0)?,
            typical: cost_of(index)?.trips(),
        })
    };
    let mut found: Vec<_> = chain.filter_map(factor).collect();
    found.reverse();
    found
}
