//! Ties the values of a region's copy to the whole program: their objects and their names.

use super::Region;
use crate::flatten::Inlined;
use crate::library::Returns;
use crate::points_to::Objects;
use crate::whole::WholeProgram;
use parcc_model::atom::Storage;
use parcc_model::ir::{Body, Instruction, Op, Type, ValueId};
use parcc_model::position::Position;
use parcc_model::program::{FunctionId, Program};

/// An address that takes more steps to make may be made from anything.
const MOST_STEPS: u32 = 12;

impl Region<'_> {
    /// The instruction of the program that a value is a copy of.
    pub fn origin(&self, value: ValueId) -> Option<(FunctionId, ValueId)> {
        origin(self.whole, self.host, &self.copies, value)
    }

    pub fn is_from_own_callee(&self, value: ValueId) -> bool {
        let Instruction { position, anchor, .. } = self.body[value];
        position != anchor && self.whole.program.files[position.file].is_own
    }

    /// Whether the loop's own text names a local wherever the loop uses it: no reference or lambda does.
    pub fn is_named_directly(&self, local: ValueId) -> bool {
        let mut users = self.users[local]
            .iter()
            .filter(|&&user| self.is_in_loop(user))
            .map(|&user| &self.body[user]);
        users.all(|user| user.position == user.anchor && !matches!(user.op, Op::Get(_)))
    }

    /// A place to show for what an instruction does: not one in a library's header.
    pub fn own_place(&self, place: Position, value: ValueId) -> Position {
        if self.whole.program.files[place.file].is_own { place } else { self.body[value].anchor }
    }

    /// What a value may point into, in this calling context.
    pub fn objects(&self, value: ValueId) -> Objects {
        let of = |value: ValueId| {
            self.origin(value)
                .map(|(function, original)| self.whole.points_to.objects(function, original))
        };
        let is_unsure =
            |it: ValueId| matches!(self.body[it].op, Op::Get(slot) if self.unsure.contains(&slot));
        if !self.unsure.is_empty() && self.is_made_from(value, &is_unsure, MOST_STEPS) {
            return self.everything.clone();
        }
        let mut found = Objects::default();
        for root in self.body.roots(value) {
            match self.body[root].op {
                Op::Null | Op::Undefined | Op::Integer(_) => {}
                _ => found.add(of(root).as_ref().unwrap_or(&self.everything)),
            }
        }
        of(value).map_or(found.clone(), |own| found.within(&own))
    }

    fn is_made_from(&self, address: ValueId, test: &dyn Fn(ValueId) -> bool, steps: u32) -> bool {
        let mut sources =
            self.body[address].operands.iter().filter(|&&it| self.body[it].ty == Type::Pointer);
        steps == 0
            || test(address)
            || sources.any(|&source| self.is_made_from(source, test, steps - 1))
    }

    /// The objects that exist when the loop starts, and that it can reach.
    pub fn shared_objects(&self) -> Objects {
        let mut roots = Objects::default();
        for &operand in
            self.initialisation().chain(self.values()).flat_map(|value| &self.body[value].operands)
        {
            let may_point = matches!(
                self.body[operand].ty,
                Type::Pointer | Type::Integer { bits: 64 } | Type::Other
            );
            let is_outer = !self.is_in_loop(operand) && !self.is_iteration_local(operand);
            if may_point && (is_outer || self.passes_between_tasks(operand)) {
                roots.add(&self.objects(operand));
            }
        }
        let carried = self.body.phis(self.header()).filter(|&it| self.body[it].ty == Type::Pointer);
        carried.for_each(|phi| roots.add(&self.objects(phi)));
        for lifted in &self.lifted {
            if let Storage::Local(local, _) = lifted.storage {
                roots.add(&self.objects(local));
            }
        }
        self.whole.points_to.reachable(&roots)
    }

    /// In a sequence, whatever has a name may be known to several statements.
    fn passes_between_tasks(&self, value: ValueId) -> bool {
        self.is_sequence
            && match &self.body[value].op {
                Op::Local(local) => local.variable.is_some(),
                op => matches!(op, Op::Get(_)),
            }
    }

    /// Whether an address is made from what the iteration has declared or allocated, and no more.
    pub fn is_own_memory(&self, address: ValueId) -> bool {
        let is_own = |root: ValueId| {
            self.is_iteration_local(root)
                || self.is_fresh_allocation(root)
                || self.body[root].op == Op::Null
        };
        let stays_in_iteration = |value: ValueId| self.home(value) != self.header();
        self.body.roots_passing(address, stays_in_iteration).into_iter().all(is_own)
            && !(self.is_sequence
                && self.is_made_from(address, &|it| self.passes_between_tasks(it), MOST_STEPS))
    }

    pub fn may_be_own_memory(&self, address: ValueId) -> bool {
        let objects = self.objects(address);
        let mut used = self.values().flat_map(|value| &self.body[value].operands);
        used.any(|&it| {
            (self.is_iteration_local(it) || self.is_fresh_allocation(it))
                && self.objects(it).meets(&objects)
        })
    }

    pub fn is_fresh_allocation(&self, value: ValueId) -> bool {
        let model = self.whole.model_of(&self.body, value);
        model.is_some_and(|model| model.result == Returns::Fresh) && self.is_in_loop(value)
    }

    /// Whether a value is the address of a local of which each iteration has its own.
    pub fn is_iteration_local(&self, value: ValueId) -> bool {
        let Op::Local(local) = &self.body[value].op else { return false };
        let is_inner =
            local.variable.as_ref().is_none_or(|variable| self.span.contains(variable.declared));
        let is_used_before = |&user: &ValueId| {
            self.site(user) < self.site_of_loop(self.id) || !self.is_in_statement(user)
        };
        self.is_in_loop(value) || (is_inner && !self.users[value].iter().any(is_used_before))
    }
}

pub fn origin(
    whole: &WholeProgram,
    host: FunctionId,
    copies: &[Inlined],
    value: ValueId,
) -> Option<(FunctionId, ValueId)> {
    let earlier = copies.partition_point(|copy| copy.first <= value);
    let (function, first) =
        copies[..earlier].last().map_or((host, 0), |copy| (copy.callee, copy.first.index()));
    let original = ValueId::new(value.index() - first);
    whole.program.functions[function].body.instructions.get(original).map(|_| (function, original))
}

/// What the source calls the memory at an address: a variable, or the member that holds a pointer.
pub fn name_of(
    program: &Program,
    body: &Body,
    mut address: ValueId,
    word_at: &dyn Fn(Position) -> Option<String>,
) -> String {
    let mut is_loaded = false;
    // Phis can form cycles.
    for _ in 0..64 {
        let instruction = &body[address];
        let word = || {
            word_at(instruction.position)
                .filter(|_| program.files[instruction.position.file].is_own)
        };
        let name = match &instruction.op {
            Op::Get(slot) | Op::Phi { slot: Some(slot), .. } => {
                Some(body.slots[*slot].variable.name.clone()).filter(|name| !name.starts_with("__"))
            }
            Op::Symbol(symbol) => Some(program.symbols[*symbol].source_name().to_owned()),
            Op::Local(local) => local.variable.as_ref().map(|variable| variable.name.clone()),
            Op::Field { .. }
                if is_loaded || matches!(body[instruction.operands[0]].op, Op::Get(_)) =>
            {
                word()
            }
            Op::Element(_) | Op::Field { .. }
                if matches!(body[instruction.operands[0]].op, Op::Parameter { .. }) =>
            {
                word()
            }
            Op::Call { .. } => break,
            _ => None,
        };
        is_loaded |= matches!(instruction.op, Op::Load(_));
        match (name, instruction.operands.first()) {
            (Some(name), _) => return name,
            (None, Some(&next)) => address = next,
            (None, None) => break,
        }
    }
    "memory".into()
}
