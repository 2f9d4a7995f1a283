//! Statements that run side by side, and which of them wait for which.

use crate::position::Position;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::fmt;
use strum::Display;

/// Tasks by their indices, as bits.
pub type TaskSet = u16;
pub const MOST_TASKS: usize = TaskSet::BITS as usize;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskGraph {
    /// The first line of each task, in the order of the text.
    pub lines: Vec<u32>,
    /// All that each waits for, by way of others too.
    waits: [TaskSet; MOST_TASKS],
}

/// Why a statement must come after an earlier one.
#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    pub kind: WaitKind,
    pub name: String,
    /// The earlier use and the later one: each its own place, then the calls that lead to it.
    pub chains: [Vec<Position>; 2],
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum WaitKind {
    True,
    Control,
    Anti,
    Output,
}

impl WaitKind {
    pub fn between(earlier_writes: bool, later_writes: bool) -> Self {
        match (earlier_writes, later_writes) {
            (true, true) => Self::Output,
            (true, false) => Self::True,
            _ => Self::Anti,
        }
    }
}

fn members(set: TaskSet) -> impl Iterator<Item = usize> + Clone {
    (0..MOST_TASKS).filter(move |task| set >> task & 1 != 0)
}

impl TaskGraph {
    pub fn new(lines: Vec<u32>) -> Self {
        Self { lines, ..Self::default() }
    }

    pub fn task_at(&self, line: u32) -> usize {
        self.lines.partition_point(|&first| first <= line).saturating_sub(1)
    }

    /// Makes the later of two tasks wait for the earlier.
    pub fn join(&mut self, a: usize, b: usize) {
        let (earlier, later) = (a.min(b), a.max(b));
        let before = self.waits[earlier] | TaskSet::from(a != b) << earlier;
        for (task, waits) in self.waits.iter_mut().enumerate() {
            *waits |= if task == later || *waits >> later & 1 != 0 { before } else { 0 };
        }
    }

    pub fn are_ordered(&self, a: usize, b: usize) -> bool {
        a == b || self.waits[a.max(b)] >> a.min(b) & 1 != 0
    }

    /// What a task waits for, without what follows from other waits.
    pub fn needed(&self, task: usize) -> impl Iterator<Item = usize> + Clone {
        let implied = members(self.waits[task]).fold(0, |all, it| all | self.waits[it]);
        members(self.waits[task] & !implied)
    }

    pub fn is_serial(&self) -> bool {
        (1..self.lines.len()).all(|task| self.are_ordered(task - 1, task))
    }

    /// Whether there is a point at which all earlier tasks have ended and no later one has begun.
    pub fn has_barrier(&self) -> bool {
        self.phases(self.all()).len() > 1
    }

    /// The tasks, with each fused into the only one that it waits for if no other waits for that.
    pub fn chains(&self) -> Vec<Vec<usize>> {
        let mut chains: Vec<Vec<usize>> = Vec::new();
        let followers = members(self.all()).flat_map(|task| self.needed(task)).counts();
        for task in members(self.all()) {
            let leader = self.needed(task).exactly_one().ok().filter(|it| followers[it] == 1);
            match chains.iter_mut().find(|chain| chain.last() == leader.as_ref()) {
                Some(chain) => chain.push(task),
                None => chains.push(vec![task]),
            }
        }
        chains
    }

    fn all(&self) -> TaskSet {
        (0..self.lines.len()).fold(0, |all, task| all | 1 << task)
    }

    /// The parts of a set that run one after the other.
    fn phases(&self, set: TaskSet) -> Vec<TaskSet> {
        groups(set, |a, b| !self.are_ordered(a, b))
    }

    /// `None` if `;` and `||` cannot say it.
    fn formula(&self, set: TaskSet, is_inner: bool) -> Option<String> {
        let (parts, joint) = match self.phases(set) {
            _ if set.count_ones() == 1 => return Some(format!("T{}", set.ilog2() + 1)),
            phases if phases.len() > 1 => (phases, "; "),
            _ => (
                Some(groups(set, |a, b| self.are_ordered(a, b))).filter(|it| it.len() > 1)?,
                " || ",
            ),
        };
        let parts: Vec<_> =
            parts.iter().map(|&it| self.formula(it, true)).collect::<Option<_>>()?;
        Some(if is_inner { format!("({})", parts.join(joint)) } else { parts.join(joint) })
    }
}

/// The connected parts of a set, by their first members.
fn groups(set: TaskSet, are_linked: impl Fn(usize, usize) -> bool) -> Vec<TaskSet> {
    let mut found: Vec<TaskSet> = Vec::new();
    for task in members(set) {
        let linked = found.extract_if(.., |it| members(*it).any(|other| are_linked(task, other)));
        let merged = linked.fold(1 << task, |all, it| all | it);
        found.push(merged);
    }
    found.sort_by_key(|it| it.trailing_zeros());
    found
}

impl fmt::Display for TaskGraph {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = |task: usize| format!("T{}", task + 1);
        let with_waits = |task| match self.needed(task).map(name).join(", ") {
            waits if waits.is_empty() => name(task),
            waits => format!("{}({waits})", name(task)),
        };
        let list = || members(self.all()).map(with_waits).join(", ");
        out.write_str(&self.formula(self.all(), false).unwrap_or_else(list))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(edges: &[(usize, usize)]) -> TaskGraph {
        let mut graph = TaskGraph::new(vec![1, 2, 3, 4]);
        edges.iter().for_each(|&(a, b)| graph.join(a - 1, b - 1));
        graph
    }

    #[test]
    fn a_formula_is_used_only_where_it_loses_nothing() {
        assert_eq!(graph(&[(2, 4), (3, 4), (1, 2), (1, 3)]).to_string(), "T1; (T2 || T3); T4");
        assert_eq!(graph(&[(1, 3), (2, 4)]).to_string(), "(T1; T3) || (T2; T4)");
        assert_eq!(graph(&[(1, 3), (2, 3), (2, 4)]).to_string(), "T1, T2, T3(T1, T2), T4(T2)");
    }

    #[test]
    fn implied_waits_are_dropped_and_chains_fused() {
        assert_eq!(graph(&[(1, 4), (1, 3), (3, 4)]).chains(), [vec![0, 2, 3], vec![1]]);
    }
}
