//! The pattern of heavy statements that run side by side, as tasks.

use crate::costs::LoopCost;
use crate::parallel_loop::Gain;
use parcc_model::plan::{Plan, Work};
use parcc_model::proof::Proof;
use parcc_model::tasks::TaskGraph;

/// With its part in starting a team.
const SECONDS_PER_TASK: f64 = 2.5e-6;
/// What a tree of tasks costs down to its cut-off.
const MOST_SECONDS_PER_ENTRY: f64 = 2e-4;
/// A part of a recursion that is shorter than this stays on one thread.
const SECONDS_THAT_PAY: f64 = 5e-5;
/// So many tasks at the lowest level even out their sizes.
const TASKS_PER_CORE: f64 = 128.0;

pub fn plan(proof: Proof, cost: &LoopCost, cores: usize) -> Plan {
    let calls = cost.nested.1 as f64 / cost.entries as f64;
    Plan {
        depth: (TASKS_PER_CORE * cores as f64).log(width(cost)).ceil() as u32,
        // A range has at least as many elements as it takes calls.
        work: proof.nest[0]
            .trips
            .iter()
            .map(|size| Work { trips: size.clone(), typical: calls })
            .collect(),
        break_even: SECONDS_THAT_PAY * cost.entries as f64 / cost.seconds,
        ..Plan::new(proof)
    }
}

/// By the critical path, or in a recursion by the levels that have fewer calls than there are cores.
pub fn gain(cost: &LoopCost, graph: &TaskGraph, cores: usize) -> Gain {
    let remaining = match cost.depth {
        0 => schedule(cost, graph, cores),
        depth => {
            let each = 1.0 / cores as f64;
            let own = cost.tasks.iter().filter(|it| it.recurses);
            let level = match own.clone().all(|it| it.share > 0.0) {
                true => 1.0 - own.map(|it| it.share).sum::<f64>(),
                false => 1.0 / depth as f64,
            };
            let idle = (0..).map(|level| width(cost).powi(-level) - each);
            each + level * idle.take_while(|&idle| idle > 0.0).sum::<f64>()
        }
    };
    let tasks = (cost.iterations + cost.nested.1) as f64;
    let overhead = (tasks * SECONDS_PER_TASK).min(cost.entries as f64 * MOST_SECONDS_PER_ENTRY);
    let saved = (cost.seconds * (1.0 - remaining) - overhead).max(0.0);
    Gain { profiled: saved, expected: saved }
}

/// If no task waited for another.
pub fn most_saving(cost: &LoopCost, cores: usize) -> f64 {
    gain(cost, &TaskGraph::default(), cores).profiled
}

fn width(cost: &LoopCost) -> f64 {
    cost.tasks.iter().filter(|it| it.recurses).count().max(2) as f64
}

/// When the last task ends, if each core takes the first one that is ready.
fn schedule(cost: &LoopCost, graph: &TaskGraph, cores: usize) -> f64 {
    let (mut free, mut ends) = (vec![0.0f64; cores], vec![None; cost.tasks.len()]);
    loop {
        free.sort_by(f64::total_cmp);
        let start = |task| graph.needed(task).try_fold(free[0], |at, it| Some(at.max(ends[it]?)));
        let ready = (0..ends.len())
            .filter(|&it| ends[it].is_none())
            .filter_map(|it| Some((it, start(it)?)));
        let Some((task, start)) = ready.min_by(|a, b| a.1.total_cmp(&b.1)) else {
            return free[cores - 1];
        };
        free[0] = start + cost.tasks[task].share;
        ends[task] = Some(free[0]);
    }
}
