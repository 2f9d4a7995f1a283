//! What is enough for a block to run. [`super::facts`] has what follows from its running.

use super::Evaluator;
use crate::region::Region;
use crate::solver::System;
use parcc_model::cfg::{BlockId, LoopId};
use parcc_model::guard::Fact;
use parcc_model::ir::Op;
use rustc_hash::FxHashSet;

impl Evaluator<'_> {
    /// Facts under which an iteration that is not cut short runs a block, for those values of the
    /// counters of the inner loops around it.
    pub fn conditions_of(&mut self, mut block: BlockId) -> Option<Vec<Fact>> {
        let (region, mut found) = (self.region, Vec::new());
        while block != region.header() {
            let above = region.dominator_outside_loops(block)?;
            let own_loop = region.cfg.innermost_loop[above].filter(|&id| {
                region.cfg.loop_contains(id, block)
                    && region.test_of(id).is_some_and(|test| test.0 == above)
            });
            match own_loop {
                Some(id) if id == region.id => {}
                _ if region.leads_to(above, &[block]) => {}
                _ if region.cfg.predecessors[block] != [above] => return None,
                Some(id) => found.push(self.counted_test(id)?),
                None => found.push(self.branch_test(above, block)?),
            }
            block = above;
        }
        found.retain(|fact| fact.truth() != Some(true));
        found.iter().all(|fact| !fact.value.is_lost()).then_some(found)
    }

    /// A test that holds for each iteration of a loop up to its last, and for no later one.
    pub fn counted_test(&mut self, id: LoopId) -> Option<Fact> {
        let region = self.region;
        let exits = region.cfg.exits(id).filter(|exit| region.cfg.loop_contains(region.id, exit.1));
        let test = self.stays_while(id).filter(|_| exits.count() <= 1)?;
        self.trips(id)?;
        let pace = test.value.coefficient(&region.counter_of(id));
        let system = self.system(region.cfg.loops[id].header);
        let starts_small = self.starts_small(id).is_none_or(|fact| system.implies(&fact));
        (starts_small && system.is_not_negative(&(-&pace - 1)))
            .then(|| test.map(|value| system.unwrapped(value, None)))
    }

    fn branch_test(&mut self, from: BlockId, to: BlockId) -> Option<Fact> {
        let body = &self.region.body;
        let end = Some(body.terminator(from)).filter(|end| end.op == Op::Branch)?;
        let (test, truth) =
            self.region.comparison_behind(end.operands[0], body.blocks[from].successors[0] == to);
        let system = System::new(self.facts(from).to_vec(), self.budget);
        match self.comparison(test, truth) {
            Some((fact, None)) => Some(fact.map(|value| system.unwrapped(value, None))),
            // Both sides of an unsigned comparison must be small.
            Some((fact, Some(_))) => [true, false]
                .iter()
                .all(|&way| !self.condition(test, way).is_empty())
                .then_some(fact),
            None => Some(if truth { Fact::not_zero } else { Fact::zero }(self.signed(test))),
        }
    }
}

impl Region<'_> {
    /// A block's dominator; if that lies in a loop which the block does not, the loop's header.
    fn dominator_outside_loops(&self, block: BlockId) -> Option<BlockId> {
        let above = self.cfg.dominator[block]?;
        let left =
            self.cfg.loops_around(above).take_while(|&id| !self.cfg.loop_contains(id, block));
        Some(left.last().map_or(above, |id| self.cfg.loops[id].header))
    }

    /// Whether every way on from a block meets one of some others, in the same iteration of the loops
    /// around them. Ways out of the region do not count.
    pub fn leads_to(&self, from: BlockId, targets: &[BlockId]) -> bool {
        let Some(level) =
            self.cfg.loops_around(from).find(|&id| self.cfg.loop_contains(id, targets[0]))
        else {
            return false;
        };
        let (mut pending, mut seen) = (vec![from], FxHashSet::from_iter(targets.iter().copied()));
        while let Some(block) = pending.pop() {
            for &next in self.cfg.successors[block]
                .iter()
                .filter(|&&next| self.cfg.loop_contains(self.id, next))
            {
                if next == self.cfg.loops[level].header || !self.cfg.loop_contains(level, next) {
                    return false;
                }
                pending.extend(seen.insert(next).then_some(next));
            }
        }
        true
    }
}
