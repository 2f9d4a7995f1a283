//! One loop, in a private copy of its function.

mod enclose;
mod objects;
mod prepare;
mod shapes;
mod storage;

pub use objects::name_of;
pub use storage::Lifted;

use crate::flatten::Inlined;
use crate::points_to::Objects;
use crate::verdict::Target;
use crate::whole::{WholeProgram, ends_the_run};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use parcc_model::atom::{Atom, Site};
use parcc_model::cfg::{BlockId, Cfg, ENTRY, LoopId};
use parcc_model::ir::{Body, Op, SlotId, ValueId};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::Span;
use parcc_model::program::FunctionId;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub struct Region<'w> {
    pub whole: &'w WholeProgram,
    pub host: FunctionId,
    pub span: Span,
    pub body: Body,
    pub cfg: Cfg,
    pub id: LoopId,
    /// The block that the loop's own test leaves to, in the function as the program has it.
    pub original_exit: BlockId,
    /// In place of that, for a sequence of statements: their last instruction.
    pub original_last: Option<ValueId>,
    pub is_sequence: bool,
    pub users: IndexVec<ValueId, SmallVec<[ValueId; 2]>>,
    pub lifted: Vec<Lifted>,
    /// The variables that the statement assigns, and those that the loop proper assigns.
    pub assigned: FxHashSet<SlotId>,
    pub assigned_in_loop: FxHashSet<SlotId>,
    /// The pointers of which points-to may not know all targets.
    pub unsure: FxHashSet<SlotId>,
    homes: IndexVec<ValueId, Option<BlockId>>,
    order: IndexVec<ValueId, u32>,
    copies: Vec<Inlined>,
    everything: Objects,
}

impl<'w> Region<'w> {
    pub fn new(
        whole: &'w WholeProgram,
        host: FunctionId,
        span: Span,
        targets: &[Target],
    ) -> Result<Self, Obstacle> {
        let vanished = || Code::NotCounted.at(span.start);
        let original = &whole.program.functions[host].body;
        let cfg = original.cfg();
        let id = find_loop(original, &cfg, span).ok_or_else(vanished)?;
        let (_, original_exit) = loop_test(original, &cfg, id).ok_or_else(vanished)?;

        let (mut body, copies) = prepare::expand(
            whole,
            (host, span),
            original.clone(),
            targets,
            prepare::unmark_inner_variables,
        );
        let lifted = storage::lift(whole, host, span, original_exit, &mut body);
        Self::of_body(whole, (host, span, original_exit), body, copies, lifted).ok_or_else(vanished)
    }

    /// A sequence of statements, as the one iteration of a loop.
    pub fn of_sequence(whole: &'w WholeProgram, host: FunctionId, span: Span) -> Option<Self> {
        Self::enclosed(whole, host, span, true)
    }

    /// The same for all paths to the end of some text, which need not be whole statements of one block.
    pub fn of_stretch(whole: &'w WholeProgram, host: FunctionId, span: Span) -> Option<Self> {
        Self::enclosed(whole, host, span, false)
    }

    fn enclosed(
        whole: &'w WholeProgram,
        host: FunctionId,
        span: Span,
        is_whole: bool,
    ) -> Option<Self> {
        let mut body = whole.program.functions[host].body.clone();
        let (original_exit, original_last) = enclose::statements(&mut body, span, is_whole)?;
        let (body, copies) = prepare::expand(whole, (host, span), body, &[], enclose::run_once);
        Some(Self {
            original_last,
            is_sequence: true,
            ..Self::of_body(whole, (host, span, original_exit), body, copies, Vec::new())?
        })
    }

    /// All of a function, as the one iteration of a loop.
    pub fn of_function(whole: &'w WholeProgram, function: FunctionId) -> Option<Self> {
        let (mut body, start) = (
            whole.program.functions[function].body.clone(),
            whole.program.functions[function].position,
        );
        let end = body
            .instructions
            .iter()
            .map(|it| it.anchor)
            .filter(|at| at.file == start.file)
            .max()?;
        enclose::function(&mut body, Span { start, end });
        let (body, copies) = prepare::expand(
            whole,
            (function, Span { start, end }),
            body,
            &[],
            prepare::unmark_all_variables,
        );
        Self::of_body(whole, (function, Span { start, end }, ENTRY), body, copies, Vec::new())
    }

    fn of_body(
        whole: &'w WholeProgram,
        (host, span, original_exit): (FunctionId, Span, BlockId),
        body: Body,
        copies: Vec<Inlined>,
        lifted: Vec<Lifted>,
    ) -> Option<Self> {
        let cfg = body.cfg();
        let id = find_loop(&body, &cfg, span)?;
        let mut order = index_vec![0; body.instructions.len()];
        (0..)
            .zip(cfg.order.iter().flat_map(|&block| &body.blocks[block].values))
            .for_each(|(rank, &value)| order[value] = rank);
        let sets = || {
            body.placed().filter_map(|(block, value)| match body[value].op {
                Op::Set(slot)
                    if span.contains(body[value].anchor) || cfg.loop_contains(id, block) =>
                {
                    Some((block, slot))
                }
                _ => None,
            })
        };
        Some(Self {
            assigned: sets().map(|set| set.1).collect(),
            assigned_in_loop: sets()
                .filter(|set| cfg.loop_contains(id, set.0))
                .map(|set| set.1)
                .collect(),
            users: body.users(),
            unsure: FxHashSet::default(),
            homes: body.homes(),
            everything: whole.points_to.everything(),
            whole,
            host,
            span,
            body,
            cfg,
            id,
            original_exit,
            original_last: None,
            is_sequence: false,
            lifted,
            order,
            copies,
        })
    }

    pub fn header(&self) -> BlockId {
        self.cfg.loops[self.id].header
    }

    pub fn home(&self, value: ValueId) -> BlockId {
        self.homes[value].expect("a used value is placed")
    }

    pub fn is_in_loop(&self, value: ValueId) -> bool {
        self.cfg.loop_contains(self.id, self.home(value))
    }

    /// Whether an instruction is in the loop or in the initialisation before it.
    pub fn is_in_statement(&self, value: ValueId) -> bool {
        let is_phi = matches!(
            self.body[value].op,
            Op::Phi { slot: Some(_), .. } | Op::Undefined | Op::Local(_)
        );
        self.is_in_loop(value) || (self.span.contains(self.body[value].anchor) && !is_phi)
    }

    /// The instructions of the loop, each after those that dominate it.
    pub fn values(&self) -> impl Iterator<Item = ValueId> + '_ {
        self.cfg.loops[self.id]
            .blocks
            .iter()
            .flat_map(|&block| &self.body.blocks[block].values)
            .copied()
    }

    /// The instructions of the statement that run before the loop.
    pub fn initialisation(&self) -> impl Iterator<Item = ValueId> + '_ {
        let before = self
            .body
            .placed()
            .map(|(_, value)| value)
            .filter(|&value| self.order[value] < self.site_of_loop(self.id).order);
        before.filter(|&value| self.is_in_statement(value))
    }

    /// What the statement does or reads on its ways out of the loop.
    pub fn leaving_code(&self) -> impl Iterator<Item = ValueId> + '_ {
        let later = self
            .body
            .placed()
            .map(|it| it.1)
            .filter(|&it| self.site(it) > self.site_of_loop(self.id));
        later.filter(|&it| {
            let matters = self.acts(it) || matches!(self.body[it].op, Op::Load(_) | Op::Get(_));
            matters
                && !self.is_in_loop(it)
                && self.span.contains(self.body[it].anchor)
                && self.body[it].op != Op::Return
        })
    }

    /// The variables that are assigned just once, on the way to the statement, by their values.
    pub fn settled_variables(&self) -> FxHashMap<ValueId, SlotId> {
        let sets = self.body.placed().filter_map(|(_, value)| match self.body[value].op {
            Op::Set(slot) => Some((slot, value)),
            _ => None,
        });
        let only = sets
            .into_group_map()
            .into_iter()
            .sorted()
            .rev()
            .filter_map(|(slot, sets)| Some((slot, sets.into_iter().exactly_one().ok()?)));
        let before = only.filter(|&(slot, set)| {
            let is_in_source = !self.body.slots[slot].variable.name.starts_with("__vla");
            is_in_source
                && !self.assigned.contains(&slot)
                && self.cfg.dominates(self.home(set), self.header())
        });
        before.map(|(slot, set)| (self.body.underlying(self.body[set].operands[0]), slot)).collect()
    }

    pub fn site(&self, value: ValueId) -> Site {
        Site { order: self.order[value], value, is_twin: false }
    }

    pub fn site_of_loop(&self, id: LoopId) -> Site {
        self.site(self.body.blocks[self.cfg.loops[id].header].values[0])
    }

    /// The edge by which a loop's own test leaves it.
    pub fn test_of(&self, id: LoopId) -> Option<(BlockId, BlockId)> {
        loop_test(&self.body, &self.cfg, id)
    }

    /// The value that a header phi starts with, and the one that it goes on with.
    pub fn first_and_next(&self, phi: ValueId) -> Option<(ValueId, ValueId)> {
        let id = self.cfg.innermost_loop[self.home(phi)]
            .filter(|&id| self.cfg.loops[id].header == self.home(phi))?;
        let only = |is_back: bool| {
            let mut values = self
                .body
                .incoming(phi)
                .filter(|&(from, _)| self.cfg.loop_contains(id, from) == is_back)
                .map(|edge| edge.1);
            values.next().filter(|&first| values.all(|other| other == first))
        };
        only(false).zip(only(true))
    }

    /// The loops around a block that lie inside the region's own, outermost first.
    pub fn inner_loops(&self, block: BlockId) -> Vec<LoopId> {
        let mut found = self.cfg.loops_around(block).take_while(|&id| id != self.id).collect_vec();
        found.reverse();
        found
    }

    pub fn counter_of(&self, id: LoopId) -> Atom {
        Atom::Counter(self.site_of_loop(id))
    }

    /// The values that something becomes by way of phis, itself included.
    pub fn flows_from(&self, start: ValueId, passes: impl Fn(ValueId) -> bool) -> Vec<ValueId> {
        let (mut found, mut seen) = (vec![start], FxHashSet::from_iter([start]));
        for index in 0.. {
            let Some(&value) = found.get(index) else { break };
            let phis = self.users[value]
                .iter()
                .filter(|&&user| matches!(self.body[user].op, Op::Phi { .. }) && passes(user));
            found.extend(phis.filter(|&&phi| seen.insert(phi)));
        }
        found
    }
}

fn find_loop(body: &Body, cfg: &Cfg, span: Span) -> Option<LoopId> {
    cfg.loops
        .iter_enumerated()
        .find(|(_, found)| body.loop_span(found) == Some(span))
        .map(|(id, _)| id)
}

/// The first branch out of a loop that every iteration passes, error paths apart.
fn loop_test(body: &Body, cfg: &Cfg, id: LoopId) -> Option<(BlockId, BlockId)> {
    let is_test = |&(from, _): &(BlockId, BlockId)| {
        body.terminator(from).op == Op::Branch
            && cfg.innermost_loop[from] == Some(id)
            && cfg.loops[id].latches.iter().all(|&latch| cfg.dominates(from, latch))
    };
    let is_in_statement = |to| {
        body.loop_span(&cfg.loops[id]).is_some_and(|span| span.contains(body.terminator(to).anchor))
    };
    cfg.exits(id).filter(is_test).find(|&(from, to)| {
        from == cfg.loops[id].header || !is_in_statement(to) || ends_the_run(body, to).is_none()
    })
}
