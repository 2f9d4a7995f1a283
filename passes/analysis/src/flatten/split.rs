//! Finds the locals whose address goes nowhere, and rewrites their accesses to one for each part.

use super::tidy::replace_uses;
use parcc_model::cfg::BlockId;
use parcc_model::ir::{AliasClass, Body, Op, Part, Transfer, Type, ValueId};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The part of a promotable local that a load or store touches.
pub type PartAccesses = FxHashMap<ValueId, (ValueId, usize)>;

pub fn split_locals(body: &mut Body) -> PartAccesses {
    let addresses = promotable_addresses(body);
    let mut splitter =
        Splitter { body, addresses, accesses: PartAccesses::default(), placed: Vec::new() };
    let mut replacements = FxHashMap::default();
    for block in splitter.body.blocks.indices() {
        for value in std::mem::take(&mut splitter.body.blocks[block].values) {
            replacements.extend(splitter.rewrite(value).map(|result| (value, result)));
        }
        splitter.body.blocks[block].values = std::mem::take(&mut splitter.placed);
    }
    let accesses = splitter.accesses;
    replace_uses(body, &replacements);
    accesses
}

fn parts_of(body: &Body, local: ValueId) -> &[Part] {
    match &body[local].op {
        Op::Local(local) => &local.parts,
        _ => &[],
    }
}

/// The parts that make up some bytes exactly.
fn covered(parts: &[Part], offset: i64, bytes: u64) -> Option<Range<usize>> {
    let offset = u64::try_from(offset).ok()?;
    let first = parts.iter().position(|part| part.offset == offset)?;
    let last = parts
        .iter()
        .position(|part| Some(part.offset + part.bytes) == offset.checked_add(bytes))?;
    Some(first..last + 1)
}

fn moved_bytes(body: &Body, access: ValueId) -> Option<u64> {
    match body[access].op {
        Op::Load(transfer) | Op::Store(transfer) => {
            (!transfer.is_ordered).then_some(transfer.bytes)
        }
        Op::Copy | Op::Fill => body.integer(body[access].operands[2])?.try_into().ok(),
        _ => None,
    }
}

/// Maps each address within a promotable local to that local and an offset.
fn promotable_addresses(body: &Body) -> FxHashMap<ValueId, (ValueId, i64)> {
    let users = body.users();
    let addresses_in = |local: ValueId| {
        let mut found = vec![(local, 0)];
        let mut next = 0;
        while let Some(&(address, offset)) = found.get(next) {
            next += 1;
            for &user in &users[address] {
                let operands = &body[user].operands;
                match &body[user].op {
                    Op::Field { offset: field } => found.push((user, offset + field)),
                    Op::Element(step) => {
                        let distance =
                            body.integer(operands[1])?.checked_mul(step.stride() as i64)?;
                        found.push((user, offset.checked_add(distance)?));
                    }
                    Op::Store(_) if operands[1] == address => return None,
                    _ => _ = covered(parts_of(body, local), offset, moved_bytes(body, user)?)?,
                }
            }
        }
        Some(found.into_iter().map(move |(address, offset)| (address, (local, offset))))
    };
    let locals =
        body.placed().map(|(_, value)| value).filter(|&value| !parts_of(body, value).is_empty());
    locals.filter_map(addresses_in).flatten().collect()
}

struct Splitter<'b> {
    body: &'b mut Body,
    addresses: FxHashMap<ValueId, (ValueId, i64)>,
    accesses: PartAccesses,
    placed: Vec<ValueId>,
}

impl Splitter<'_> {
    /// Places an instruction or its replacement. For a replaced load, returns the new result.
    fn rewrite(&mut self, access: ValueId) -> Option<ValueId> {
        let operands = self.body[access].operands.clone();
        let is_local = |index: usize| self.addresses.contains_key(&operands[index]);
        let bytes = moved_bytes(self.body, access).unwrap_or(0);
        match self.body[access].op {
            Op::Load(_) if is_local(0) => {
                return Some(self.load(access, operands[0], bytes, self.body[access].ty));
            }
            Op::Store(_) if is_local(0) => self.store(access, operands[0], bytes, operands[1]),
            Op::Fill if is_local(0) => self.store(access, operands[0], bytes, operands[1]),
            Op::Copy if is_local(0) || is_local(1) => {
                self.copy(access, operands[0], operands[1], bytes)
            }
            _ => self.placed.push(access),
        }
        None
    }

    fn add(&mut self, beside: ValueId, op: Op, operands: &[ValueId], ty: Type) -> ValueId {
        let value = self.body.add_beside(beside, op, operands, ty);
        self.placed.push(value);
        value
    }

    /// The parts that an access to a promotable local touches, with their places in it.
    fn parts(&self, address: ValueId, bytes: u64) -> Option<Vec<(Part, (ValueId, usize))>> {
        let (local, offset) = *self.addresses.get(&address)?;
        let parts = parts_of(self.body, local);
        let relative = |part: Part| Part { offset: part.offset - offset as u64, ..part };
        Some(
            covered(parts, offset, bytes)?
                .map(|index| (relative(parts[index]), (local, index)))
                .collect(),
        )
    }

    /// Makes one value of a type out of others.
    fn convert(&mut self, beside: ValueId, values: &[ValueId], ty: Type) -> ValueId {
        match values {
            &[only] if self.body[only].ty == ty => only,
            _ => self.add(beside, Op::Pure, values, ty),
        }
    }

    fn load(&mut self, access: ValueId, address: ValueId, bytes: u64, ty: Type) -> ValueId {
        let Some(parts) = self.parts(address, bytes) else {
            return self.add(access, Op::Load(raw(bytes)), &[address], ty);
        };
        let loads = parts.into_iter().map(|(part, place)| {
            let load = self.add(access, Op::Load(raw(part.bytes)), &[address], part.ty);
            self.accesses.insert(load, place);
            load
        });
        let loads: Vec<_> = loads.collect();
        self.convert(access, &loads, ty)
    }

    fn store(&mut self, access: ValueId, address: ValueId, bytes: u64, value: ValueId) {
        let Some(parts) = self.parts(address, bytes) else {
            self.add(access, Op::Store(raw(bytes)), &[address, value], Type::Void);
            return;
        };
        for (part, place) in parts {
            let value = match part.ty {
                Type::Integer { .. }
                    if self.body.integer(value) == Some(0) && self.body[value].ty != part.ty =>
                {
                    self.add(access, Op::Integer(0), &[], part.ty)
                }
                _ => self.convert(access, &[value], part.ty),
            };
            let store = self.add(access, Op::Store(raw(part.bytes)), &[address, value], Type::Void);
            self.accesses.insert(store, place);
        }
    }

    fn copy(&mut self, access: ValueId, to: ValueId, from: ValueId, bytes: u64) {
        let layouts = [self.parts(to, bytes), self.parts(from, bytes)];
        let mut layouts = layouts
            .iter()
            .flatten()
            .map(|parts| parts.iter().map(|(part, _)| *part).collect::<Vec<_>>());
        let mut parts = layouts.next().expect("one side is promotable");
        let bounds = |part: &Part| (part.offset, part.bytes);
        if layouts.any(|other| !other.iter().map(bounds).eq(parts.iter().map(bounds))) {
            parts = vec![Part { offset: 0, bytes, ty: Type::Other }];
        }
        let loaded: Vec<_> = (parts.iter())
            .map(|part| {
                let address = self.field(access, from, part.offset);
                self.load(access, address, part.bytes, part.ty)
            })
            .collect();
        for (part, value) in parts.iter().zip(loaded) {
            let address = self.field(access, to, part.offset);
            self.store(access, address, part.bytes, value);
        }
    }

    fn field(&mut self, beside: ValueId, base: ValueId, offset: u64) -> ValueId {
        let address = self.add(beside, Op::Field { offset: offset as i64 }, &[base], Type::Pointer);
        if let Some(&(local, start)) = self.addresses.get(&base) {
            self.addresses.insert(address, (local, start + offset as i64));
        }
        address
    }
}

fn raw(bytes: u64) -> Transfer {
    Transfer { bytes, class: AliasClass::Raw, is_ordered: false }
}

/// Turns a load of a choice between addresses into a choice between loads, so that the
/// temporaries of `std::min` and its kin can be promoted. Returns whether it changed anything.
pub fn load_before_choosing(body: &mut Body) -> bool {
    let mut has_changed = false;
    for block in body.blocks.indices() {
        let is_harmless = |value: &&ValueId| !body[**value].op.has_effect();
        let loads: Vec<_> =
            body.blocks[block].values.iter().take_while(is_harmless).copied().collect();
        for &load in &loads {
            let (Op::Load(_), &[choice]) = (&body[load].op, &body[load].operands[..]) else {
                continue;
            };
            let incoming: Vec<_> = body.incoming(choice).collect();
            let is_local = |&(_, address): &(_, ValueId)| matches!(body[address].op, Op::Local(_));
            let is_straight =
                |&(source, _): &(BlockId, ValueId)| body.blocks[source].successors == [block];
            if !loads.contains(&choice)
                || !incoming.iter().any(is_local)
                || !incoming.iter().all(is_straight)
            {
                continue;
            }
            let early_loads = incoming.iter().map(|&(source, address)| {
                let early = body.add_beside(load, body[load].op.clone(), &[address], body[load].ty);
                let values = &mut body.blocks[source].values;
                values.insert(values.len() - 1, early);
                early
            });
            let operands = early_loads.collect();
            let from = incoming.iter().map(|&(source, _)| source).collect();
            let instruction = &mut body.instructions[load];
            (instruction.op, instruction.operands) = (Op::Phi { from, slot: None }, operands);
            body.blocks[block].values.retain(|&value| value != load);
            body.blocks[block].values.insert(0, load);
            has_changed = true;
        }
    }
    has_changed
}
