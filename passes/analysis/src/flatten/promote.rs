//! Promotes locals to SSA form, with phis only where a value is live.
//!
//! A marked variable keeps a `Get` at each read and a `Set` at each write. A local whose address is
//! stored in such a variable stays in memory, as a clause that names it would not reach that use.

use super::split::{PartAccesses, load_before_choosing, split_locals};
use super::tidy::{replace_uses, tidy};
use parcc_model::cfg::{BlockId, Cfg};
use parcc_model::ir::{Body, Op, Slot, SlotId, Type, ValueId, Variable};
use rustc_hash::FxHashMap;

/// Each round frees the locals whose address the previous round's held.
const MOST_ROUNDS: usize = 5;

pub fn promote(body: &mut Body, is_marked: &dyn Fn(&Variable) -> bool) {
    tidy(body);
    for _ in 0..MOST_ROUNDS {
        let accesses = split_locals(body);
        let has_promoted = !accesses.is_empty();
        if has_promoted {
            Promotion::new(body, accesses).run(is_marked);
            tidy(body);
        }
        if load_before_choosing(body) {
            tidy(body);
        } else if !has_promoted {
            break;
        }
    }
}

/// A part of a local.
type Place = (ValueId, usize);

struct Promotion<'b> {
    body: &'b mut Body,
    cfg: Cfg,
    accesses: PartAccesses,
    slots: FxHashMap<Place, SlotId>,
    /// What a place holds at the end of a block.
    at_end: FxHashMap<(Place, BlockId), ValueId>,
    at_start: FxHashMap<(Place, BlockId), ValueId>,
    /// The blocks where different writes of a place can meet.
    meetings: FxHashMap<Place, Vec<BlockId>>,
    /// Phis whose operands have yet to be looked up.
    unfilled: Vec<(Place, BlockId, ValueId)>,
    phis: Vec<(BlockId, ValueId)>,
}

impl<'b> Promotion<'b> {
    fn new(body: &'b mut Body, accesses: PartAccesses) -> Self {
        let (cfg, slots, at_end, at_start, meetings) =
            (body.cfg(), <_>::default(), <_>::default(), <_>::default(), <_>::default());
        Self {
            body,
            cfg,
            accesses,
            slots,
            at_end,
            at_start,
            meetings,
            unfilled: Vec::new(),
            phis: Vec::new(),
        }
    }

    fn run(mut self, is_marked: &dyn Fn(&Variable) -> bool) {
        let mut places: Vec<_> = self.accesses.values().copied().collect();
        places.sort();
        places.dedup();
        let homes = self.body.homes();
        let mut writers: FxHashMap<Place, Vec<BlockId>> = FxHashMap::default();
        for &place @ (local, index) in &places {
            let Op::Local(storage) = &self.body[local].op else { continue };
            let (part, is_whole) = (storage.parts[index], storage.parts.len() == 1);
            if let Some(variable) = storage.variable.clone().filter(is_marked) {
                self.slots.insert(place, self.body.slots.push(Slot { variable, part, is_whole }));
            }
            let home = homes[local].expect("a used local is placed");
            let undefined = self.body.add_beside(local, Op::Undefined, &[], part.ty);
            let after_phis = self.body.phis(home).count();
            self.body.blocks[home].values.insert(after_phis, undefined);
            self.at_end.insert((place, home), undefined);
            writers.insert(place, vec![home]);
        }

        let mut reads = Vec::new();
        for (block, access) in self.body.placed() {
            let Some(&place) = self.accesses.get(&access) else { continue };
            if let Op::Store(_) = self.body[access].op {
                self.at_end.insert((place, block), self.body[access].operands[1]);
                writers.entry(place).or_default().push(block);
            } else {
                reads.push((access, place, block, self.at_end.get(&(place, block)).copied()));
            }
        }
        self.find_meetings(writers);

        let mut replacements = FxHashMap::default();
        for (read, place, block, found) in reads {
            let found = found.unwrap_or_else(|| self.value_at_start(place, block));
            let instruction = &mut self.body.instructions[read];
            match self.slots.get(&place) {
                Some(&slot) => (instruction.op, instruction.operands[0]) = (Op::Get(slot), found),
                None => _ = replacements.insert(read, found),
            }
        }
        self.fill_phis();
        self.remove_accesses();
        replace_uses(self.body, &replacements);
    }

    /// Computes iterated dominance frontiers.
    fn find_meetings(&mut self, writers: FxHashMap<Place, Vec<BlockId>>) {
        let mut frontiers: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
        for &block in self.cfg.order.iter().filter(|&&block| self.cfg.predecessors[block].len() > 1)
        {
            for &source in &self.cfg.predecessors[block] {
                for above in self
                    .cfg
                    .dominators(source)
                    .take_while(|&above| Some(above) != self.cfg.dominator[block])
                {
                    let frontier = frontiers.entry(above).or_default();
                    if frontier.last() == Some(&block) {
                        break;
                    }
                    frontier.push(block);
                }
            }
        }
        for (place, mut pending) in writers {
            let mut meetings = rustc_hash::FxHashSet::default();
            while let Some(block) = pending.pop() {
                pending.extend(
                    frontiers
                        .get(&block)
                        .into_iter()
                        .flatten()
                        .filter(|&&next| meetings.insert(next)),
                );
            }
            let mut meetings: Vec<_> = meetings.into_iter().collect();
            meetings.sort();
            self.meetings.insert(place, meetings);
        }
    }

    fn value_at_start(&mut self, place: Place, start: BlockId) -> ValueId {
        let mut block = start;
        let value = loop {
            if let Some(&known) = self.at_start.get(&(place, block)) {
                break known;
            }
            let is_meeting = self.meetings[&place].binary_search(&block).is_ok();
            let Some(above) = self.cfg.dominator[block].filter(|_| !is_meeting) else {
                break self.add_phi(place, block);
            };
            if let Some(&written) = self.at_end.get(&(place, above)) {
                break written;
            }
            block = above;
        };
        self.at_start.insert((place, start), value);
        value
    }

    fn add_phi(&mut self, place @ (local, index): Place, block: BlockId) -> ValueId {
        let ty = match &self.body[local].op {
            Op::Local(storage) => storage.parts[index].ty,
            _ => Type::Other,
        };
        let op = Op::Phi {
            from: self.cfg.predecessors[block].clone(),
            slot: self.slots.get(&place).copied(),
        };
        let phi = self.body.add_beside(self.body.blocks[block].values[0], op, &[], ty);
        self.at_start.insert((place, block), phi);
        self.unfilled.push((place, block, phi));
        self.phis.push((block, phi));
        phi
    }

    fn fill_phis(&mut self) {
        while let Some((place, block, phi)) = self.unfilled.pop() {
            for source in self.cfg.predecessors[block].clone() {
                let written = self.at_end.get(&(place, source)).copied();
                let operand = written.unwrap_or_else(|| self.value_at_start(place, source));
                self.body.instructions[phi].operands.push(operand);
            }
        }
        self.phis.iter().for_each(|&(block, phi)| self.body.blocks[block].values.insert(0, phi));
    }

    fn remove_accesses(&mut self) {
        let Body { blocks, instructions, .. } = &mut *self.body;
        for block in blocks {
            block.values.retain(|&value| {
                let Some(place) = self.accesses.get(&value) else { return true };
                let (slot, instruction) = (self.slots.get(place), &mut instructions[value]);
                if let (Some(&slot), Op::Store(_)) = (slot, &instruction.op) {
                    instruction.op = Op::Set(slot);
                    instruction.operands.remove(0);
                }
                slot.is_some()
            });
        }
    }
}
