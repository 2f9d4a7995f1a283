//! Writes the values of a region as polynomials, on demand.

mod control;
mod facts;
mod induction;
mod integers;
pub mod invariants;
mod rows;

pub use induction::{Advance, Tested};

use crate::configuration::{Configuration, Written, macros_in};
use crate::points_to::Objects;
use crate::region::Region;
use crate::solver::{Budget, System};
use parcc_model::atom::{Atom, Cell, Constant, Storage, wrap};
use parcc_model::cfg::BlockId;
use parcc_model::guard::Fact;
use parcc_model::ir::{AliasClass, Op, SlotId, Step, Transfer, Type, ValueId};
use parcc_model::poly::Poly;
use parcc_model::proof::Given;
use parcc_model::syntax::Dimension;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use std::sync::Arc;

/// A value that takes a longer chain of others to explain stays unexplained.
const MOST_DEPTH: u32 = 48;

pub struct Evaluator<'r> {
    pub region: &'r Region<'r>,
    pub budget: &'r Budget,
    pub configuration: &'r Configuration,
    /// What the loop may write, and as which type.
    written: Vec<(Objects, AliasClass)>,
    readings: FxHashMap<(ValueId, bool), Poly>,
    facts: FxHashMap<BlockId, Rc<Vec<Fact>>>,
    /// The values from before the statement that one of its variables holds.
    held: FxHashMap<ValueId, SlotId>,
    /// The values of the variables that are assigned once, before the statement.
    settled: FxHashMap<ValueId, SlotId>,
    in_progress: FxHashSet<(ValueId, bool)>,
    depth: u32,
    /// The loads that were taken for cells.
    pub cells: Vec<(Atom, ValueId)>,
    /// Those among them that the loop must still be shown not to overwrite.
    pub tentative: FxHashSet<ValueId>,
    /// Whether there may be any such.
    pub may_rely: bool,
    /// None of them is in these.
    pub buffers: Objects,
    /// Invariant facts on which some readings rest.
    pub provisos: Vec<Fact>,
    pub pins: Vec<Arc<Constant>>,
    /// The values that the guard will test some inputs and cells for.
    pub given: &'r [Given],
    pub invariants: Vec<invariants::Invariant>,
}

impl<'r> Evaluator<'r> {
    pub fn new(
        region: &'r Region,
        configuration: &'r Configuration,
        budget: &'r Budget,
        written: Vec<(Objects, AliasClass)>,
    ) -> Self {
        let mut held = FxHashMap::default();
        for value in region.initialisation().chain(region.values()) {
            if let Op::Get(slot) = region.body[value].op
                && !region.assigned.contains(&slot)
            {
                held.entry(region.body.underlying(value)).or_insert(slot);
            }
        }
        Self {
            region,
            budget,
            configuration,
            written,
            held,
            settled: region.settled_variables(),
            readings: <_>::default(),
            facts: <_>::default(),
            in_progress: <_>::default(),
            depth: 0,
            cells: Vec::new(),
            tentative: <_>::default(),
            may_rely: true,
            buffers: Objects::default(),
            provisos: Vec::new(),
            pins: configuration.pins.clone(),
            given: &[],
            invariants: Vec::new(),
        }
    }

    pub fn system(&mut self, block: BlockId) -> System<'r> {
        System::new(self.facts(block).to_vec(), self.budget)
    }

    pub fn signed(&mut self, value: ValueId) -> Poly {
        self.read(value, true)
    }

    /// The mathematical value of some bits. For 64 of them both readings are the signed one.
    pub fn read(&mut self, value: ValueId, is_signed: bool) -> Poly {
        let bits = self.region.body[value].ty.bits().unwrap_or(64);
        let key = (value, is_signed || bits == 64);
        if let Some(known) = self.readings.get(&key) {
            return known.clone();
        }
        if self.depth > MOST_DEPTH || !self.in_progress.insert(key) {
            return wrap(self.nameless(value), bits, key.1);
        }
        self.depth += 1;
        let found = match self.held_input(value) {
            Some(input) => Some(wrap(input, bits, key.1)),
            None => self.explain(value, bits, key.1).filter(|found| !found.is_lost()),
        };
        let found = found.unwrap_or_else(|| wrap(self.opaque(value), bits, key.1));
        self.depth -= 1;
        self.in_progress.remove(&key);
        self.readings.insert(key, found.clone());
        found
    }

    pub fn may_write(&self, objects: &Objects) -> bool {
        self.written.iter().any(|write| write.0.meets(objects))
    }

    /// Asks that the loop be shown not to overwrite what some loads read.
    pub fn rely_on(&mut self, loads: Vec<ValueId>) {
        self.tentative.extend(loads);
    }

    /// The stride of a subscript, in bytes.
    pub fn stride(&mut self, step: &Step) -> Poly {
        let lengths = (0..step.lengths.len())
            .map(|depth| self.length(step, step.lengths[depth..].to_vec(), true));
        lengths.flatten().fold(i128::from(step.unit).into(), |stride, length| stride * length)
    }

    /// The length of the array that a subscript is confined to, unless other builds leave it in doubt.
    pub fn bound(&mut self, element: ValueId) -> Option<Poly> {
        let body = &self.region.body;
        let Op::Element(step) = &body[element].op else { return None };
        let is_inner = matches!(&body[body[element].operands[0]].op, Op::Element(outer) if !outer.lengths.is_empty());
        self.length(step, [&[step.bound?], &step.lengths[..]].concat(), is_inner)
    }

    /// Where strides that look alike are written differently, the guard tests that they are the same.
    fn length(&mut self, step: &Step, lengths: Vec<u64>, is_inner: bool) -> Option<Poly> {
        if step.is_member {
            return Some(i128::from(lengths[0]).into());
        }
        let spellings =
            self.configuration.spellings(&Dimension { lengths, unit: step.unit, is_inner });
        let (first, others) = spellings.split_first().filter(|it| is_inner || it.1.is_empty())?;
        let tests = others.iter().map(|other| Fact::zero(other - first));
        self.provisos
            .extend(tests.filter(|test| !self.provisos.contains(test)).collect::<Vec<_>>());
        Some(first.clone())
    }

    /// A value from before the statement goes by the variable that holds it. A pointer that is an
    /// offset from another is written that way, so that their accesses can be compared.
    fn held_input(&mut self, value: ValueId) -> Option<Poly> {
        let slot = *self.held.get(&value).or(self.settled.get(&value))?;
        let offset = (self.region.body[value].ty == Type::Pointer)
            .then(|| self.explain(value, 64, true))
            .flatten();
        if !self.held.contains_key(&value)
            && let Op::Integer(_) = self.region.body[value].op
        {
            return None;
        }
        let is_named = |offset: &Poly| {
            offset.base().is_some()
                && !offset.mentions(&|atom| matches!(atom, Atom::Fixed(..) | Atom::Cell(_)))
        };
        Some(offset.filter(is_named).unwrap_or_else(|| self.input(slot)))
    }

    fn input(&self, slot: SlotId) -> Poly {
        self.given_or(Atom::Input(Arc::new(self.region.body.slots[slot].clone())))
    }

    fn given_or(&self, atom: Atom) -> Poly {
        self.given
            .iter()
            .find(|given| given.atom == atom)
            .map_or(atom.into(), |given| i128::from(given.value).into())
    }

    /// The cells so far that point to the first element of a `std::vector`.
    pub fn vectors(&self) -> FxHashSet<Atom> {
        let (body, files) = (&self.region.body, &self.region.whole.program.files);
        let is_start = |load: ValueId| {
            let member = &body[body[load].operands[0]];
            member.op == Op::Field { offset: 0 }
                && files[member.position.file].path.ends_with("bits/stl_vector.h")
        };
        self.cells
            .iter()
            .filter(|(cell, load)| cell.is_pointer() && is_start(*load))
            .map(|it| it.0.clone())
            .collect()
    }

    /// The integers from before the statement that have been asked for, each with its atom.
    pub fn inputs(&self) -> Vec<(Atom, ValueId)> {
        let held = self.held.keys().filter_map(|&value| {
            let reading = self.readings.get(&(value, true)).or(self.readings.get(&(value, false)));
            reading.map(|_| {
                (Atom::Input(Arc::new(self.region.body.slots[self.held[&value]].clone())), value)
            })
        });
        let mut found: Vec<_> = held.chain(self.cells.iter().cloned()).collect();
        found.retain(|(atom, _)| matches!(atom.ty(), Some(Type::Integer { .. })) && !atom.varies());
        found.sort();
        found.dedup_by(|a, b| a.0 == b.0);
        found
    }

    /// A value in terms of its operands.
    fn explain(&mut self, value: ValueId, bits: u8, is_signed: bool) -> Option<Poly> {
        let region = self.region;
        let (instruction, is_inside) = (&region.body[value], region.is_in_statement(value));
        let operands = &instruction.operands;
        match &instruction.op {
            Op::Symbol(symbol)
                if region.whole.program.symbols[*symbol]
                    .data()
                    .is_some_and(|data| data.is_aliased) =>
            {
                None
            }
            Op::Symbol(symbol) => Some(Atom::Address(Arc::new(Storage::Global(*symbol))).into()),
            Op::Local(_) if region.is_iteration_local(value) => {
                Some(Atom::Fresh(region.site(value)).into())
            }
            Op::Local(local) => {
                Some(Atom::Address(Arc::new(Storage::Local(value, local.variable.clone()))).into())
            }
            Op::Get(slot)
                if is_inside
                    && !region.assigned.contains(slot)
                    && self.configuration.is_context_unsure =>
            {
                Some(wrap(self.input(*slot), bits, is_signed))
            }
            Op::Get(slot) if is_inside && region.assigned.contains(slot) => {
                Some(self.held_by(*slot, operands[0], is_signed))
            }
            Op::Get(_) => Some(self.read(operands[0], is_signed)),
            // The text of a helper that runs before the statement has not been searched for macros.
            _ if !is_inside
                && (self.configuration.is_context_unsure || region.is_from_own_callee(value)) =>
            {
                None
            }
            Op::Null => Some(Poly::ZERO),
            Op::Integer(number) => self.integer(value, *number, bits, is_signed),
            Op::Field { offset } => Some(self.signed(operands[0]) + i128::from(*offset)),
            Op::Element(step)
                if self.configuration.is_context_unsure
                    && let Some(offset) = self.row_offset(value, step) =>
            {
                Some(self.signed(operands[0]) + offset)
            }
            Op::Element(step) => {
                Some(self.signed(operands[0]) + self.signed(operands[1]) * self.stride(step))
            }
            Op::Load(transfer) if is_inside || region.is_read_just_before(value) => {
                Some(wrap(self.cell(value, *transfer)?, bits, is_signed))
            }
            Op::Call { .. } if region.is_fresh_allocation(value) => {
                Some(Atom::Fresh(region.site(value)).into())
            }
            Op::Phi { .. } if region.first_and_next(value).is_some() => {
                self.induction(value, bits, is_signed).filter(|_| region.is_in_loop(value))
            }
            Op::Phi { .. } | Op::Select if instruction.ty.bits().is_some() => {
                self.choice(value, is_signed)
            }
            Op::Binary { .. } | Op::Cast(_) if instruction.ty.bits().is_some() => {
                self.arithmetic(value, bits, is_signed)
            }
            _ => None,
        }
    }

    /// What a variable that the statement assigns holds, where `value` reaches it.
    fn held_by(&mut self, slot: SlotId, value: ValueId, is_signed: bool) -> Poly {
        match self.region.is_in_statement(value) {
            true => self.read(value, is_signed),
            false => {
                wrap(self.input(slot), self.region.body[value].ty.bits().unwrap_or(64), is_signed)
            }
        }
    }

    fn integer(&mut self, value: ValueId, number: i64, bits: u8, is_signed: bool) -> Option<Poly> {
        match self.configuration.written(self.region.body[value].position, number) {
            Some(Written::As(written)) if is_signed || number >= 0 => return Some(written.clone()),
            Some(_) if !self.region.is_in_statement(value) => return None,
            Some(Written::As(written)) => self.pins.extend(macros_in(written)),
            Some(Written::With(macros)) => self.pins.extend(macros.iter().cloned()),
            None => {}
        }
        Some(wrap(i128::from(number).into(), bits, is_signed))
    }

    /// The value of an integer that is written as a plain number, and so is the same in every build.
    pub fn plain_integer(&self, value: ValueId) -> Option<i64> {
        let (value, is_inside) =
            (self.region.body.underlying(value), self.region.is_in_statement(value));
        let is_plain = |&number: &i64| {
            self.configuration.written(self.region.body[value].position, number).is_none()
        };
        self.region.body.integer(value).filter(|number| {
            is_plain(number)
                && (is_inside
                    || !(self.configuration.is_context_unsure
                        || self.region.is_from_own_callee(value)))
        })
    }

    /// The number that a value is in this build, with its macros pinned.
    fn pinned(&mut self, value: ValueId) -> Option<i128> {
        let written = self.signed(value);
        let number = written
            .built()
            .as_constant()
            .filter(|_| written.degree() == 0 || self.region.is_in_statement(value))?;
        self.pins.extend(macros_in(&written));
        Some(number)
    }

    fn cell(&mut self, load: ValueId, transfer: Transfer) -> Option<Poly> {
        let (region, from) = (self.region, self.region.body[load].operands[0]);
        let address = self.signed(from);
        if transfer.is_ordered || matches!(address.base()?, Atom::Fresh(_)) {
            return None;
        }
        let objects = region.objects(from);
        let mut writes = self.written.iter().filter(|write| write.0.meets(&objects)).peekable();
        if region.is_in_statement(load) && writes.peek().is_some() {
            // Only memory from before the loop is sure to keep its type.
            if address.varies() || !self.may_rely || self.buffers.meets(&objects) {
                return None;
            } else if writes.any(|write| write.1.may_alias(transfer.class)) {
                self.tentative.insert(load);
            }
        }
        let cell =
            Atom::Cell(Arc::new(Cell { address, bytes: transfer.bytes, ty: region.body[load].ty }));
        self.cells.push((cell.clone(), load));
        Some(self.given_or(cell))
    }

    /// A symbol of its own for a value that cannot be explained.
    fn opaque(&mut self, value: ValueId) -> Poly {
        let region = self.region;
        let instruction = &region.body[value];
        let is_computed = match &instruction.op {
            Op::Call { .. } => region.is_pure_call(value),
            Op::Phi { .. } | Op::Load(_) | Op::Undefined | Op::Unmodelled(_) | Op::Local(_) => {
                false
            }
            _ => true,
        };
        if region.is_in_loop(value)
            && is_computed
            && instruction.operands.iter().all(|&operand| !self.signed(operand).varies())
        {
            return Atom::Fixed(value, instruction.ty).into();
        }
        self.nameless(value)
    }

    fn nameless(&self, value: ValueId) -> Poly {
        let ty = self.region.body[value].ty;
        if self.region.is_in_loop(value) {
            Atom::Unknown(self.region.site(value), ty)
        } else {
            Atom::Fixed(value, ty)
        }
        .into()
    }
}
