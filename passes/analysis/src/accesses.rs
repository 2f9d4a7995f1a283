//! All that a loop does to memory and to the world, as descriptors and hazards.

use crate::evaluate::Evaluator;
use crate::points_to::Objects;
use crate::region::Region;
use crate::solver::{System, at_most};
use crate::whole::{Effect, Target, effects_of, ends_the_run, failure_from};
use parcc_model::atom::{Atom, Storage};
use parcc_model::cfg::BlockId;
use parcc_model::guard::Fact;
use parcc_model::ir::{AliasClass, Op, Step, Type, ValueId};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::poly::Poly;
use parcc_model::position::{Position, Span};
use parcc_model::program::FunctionId;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// What a loop does, before any value has been evaluated.
#[derive(Default)]
pub struct Effects<'r> {
    touches: Vec<Touch<'r>>,
    /// The objects that more than one iteration can reach.
    shared: Objects,
    pub hazards: Vec<Hazard>,
    pub sets_errno: Option<Obstacle>,
    /// What library functions touch.
    pub untraced: Objects,
    /// The most stack that a callee needs, and the call.
    pub deepest_call: Option<(u64, ValueId)>,
}

pub struct Hazard {
    pub block: BlockId,
    pub obstacle: Obstacle,
    /// The instruction; `None` for a way out of the loop.
    pub cause: Option<ValueId>,
    /// It does no more than report an error and end the run.
    pub is_failure: bool,
}

struct Touch<'r> {
    instruction: ValueId,
    target: Target<'r>,
    objects: Objects,
    is_write: bool,
    class: AliasClass,
    position: Position,
}

/// The bytes that one instruction reads or writes, over all the times that it runs.
#[derive(Clone)]
pub struct Access {
    /// `None` for the storage of a variable that a clause copies.
    pub instruction: Option<ValueId>,
    pub address: Option<ValueId>,
    /// An earlier access in its block has the same bytes.
    pub is_repeat: bool,
    pub standing: Standing,
    pub is_write: bool,
    pub objects: Objects,
    /// `None` for anywhere in the objects.
    pub bytes: Option<Bytes>,
    /// The variable or pointer that it goes through, if there is just one.
    pub base: Option<Atom>,
    /// The arrays that the language confines it to, outermost first.
    pub windows: Vec<Bytes>,
    /// What holds whenever it happens.
    pub facts: Vec<Fact>,
    /// Invariant facts without which its address may wrap around.
    pub provisos: Vec<Fact>,
    /// The loop counts on no iteration touching what it touches, its own included.
    pub is_relied_on: bool,
    pub class: AliasClass,
    pub position: Position,
    pub name: Name,
}

/// What the patch does about an access.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Standing {
    Shared,
    Impossible,
    /// It goes elsewhere or happens later, as do the others of its number. No other may meet it, even
    /// in the same iteration.
    Diverted(usize),
    /// It is kept apart from the others of its number.
    Arranged(usize),
    /// It stays in order with the others of its stage.
    Staged(usize),
}

impl Access {
    pub fn must_be_alone(&self) -> bool {
        self.is_relied_on || matches!(self.standing, Standing::Diverted(_))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Bytes {
    pub start: Poly,
    pub count: Poly,
}

/// Where to find what the source calls the memory.
#[derive(Clone)]
pub enum Name {
    Address(ValueId),
    InCallee(FunctionId, ValueId),
    Given(String),
}

impl<'r> Effects<'r> {
    pub fn of(region: &'r Region) -> Self {
        Self::with_reads(region, !region.lifted.is_empty())
    }

    /// `keeps_all` asks also for the reads of what the loop does not write.
    pub fn with_reads(region: &'r Region, keeps_all: bool) -> Self {
        let (whole, body) = (region.whole, &region.body);
        let mut effects = Self { shared: region.shared_objects(), ..Self::default() };
        let head = region.initialisation().filter(|&value| matches!(body[value].op, Op::Load(_)));
        for instruction in head.chain(region.values()) {
            effects_of(
                whole,
                &whole.summaries,
                body,
                instruction,
                region.origin(instruction),
                &mut |effect| match effect {
                    Effect::Access { target, is_write, class, position } => {
                        let objects = match target {
                            Target::Within(objects, _) => objects.clone(),
                            Target::Bytes(address, _)
                            | Target::Counted(address, _)
                            | Target::Around(address) => region.objects(address),
                        };
                        let objects =
                            if is_write { whole.points_to.writable(objects) } else { objects };
                        effects.touches.push(Touch {
                            instruction,
                            target,
                            objects,
                            is_write,
                            class,
                            position,
                        });
                    }
                    Effect::Hazard(hazard) => {
                        effects.add_hazard(region, instruction, hazard, false)
                    }
                    Effect::Failure(hazard) => {
                        effects.add_hazard(region, instruction, hazard, true)
                    }
                    Effect::Untraced(Target::Within(objects, _)) => effects.untraced.add(objects),
                    Effect::Untraced(target) => target
                        .address()
                        .iter()
                        .for_each(|&address| effects.untraced.add(&region.objects(address))),
                    Effect::SetsErrno(call) => _ = effects.sets_errno.get_or_insert(call),
                    Effect::Stack(bytes) => {
                        effects.deepest_call = effects.deepest_call.max(Some((bytes, instruction)))
                    }
                },
            );
        }
        // What only an iteration can reach is no one else's concern, but its contents still change.
        let written = effects.written();
        effects.touches.retain_mut(|touch| {
            if !touch.is_write {
                touch.objects = touch.objects.within(&effects.shared);
            }
            touch.is_write || written.iter().any(|write| write.0.meets(&touch.objects)) || keeps_all
        });
        for (from, to) in
            region.cfg.exits(region.id).filter(|&exit| Some(exit) != region.test_of(region.id))
        {
            let failure = failure_from(whole, body, to);
            let mut hazard = failure.clone();
            for call in ends_the_run(body, to).filter(|_| failure.is_none()).unwrap_or_default() {
                effects_of(
                    whole,
                    &whole.summaries,
                    body,
                    call,
                    region.origin(call),
                    &mut |effect| match effect {
                        Effect::Hazard(found)
                            if hazard.is_none()
                                || matches!(found.code, Code::Ending | Code::Exception) =>
                        {
                            hazard = Some(found)
                        }
                        _ => {}
                    },
                );
            }
            let obstacle =
                hazard.unwrap_or_else(|| Code::EarlyExit.at(body.terminator(from).position));
            effects.hazards.push(Hazard {
                block: to,
                obstacle,
                cause: None,
                is_failure: failure.is_some(),
            });
        }
        effects
    }

    fn add_hazard(
        &mut self,
        region: &Region,
        cause: ValueId,
        mut obstacle: Obstacle,
        is_failure: bool,
    ) {
        obstacle.places.iter_mut().for_each(|place| *place = region.own_place(*place, cause));
        self.hazards.push(Hazard {
            block: region.home(cause),
            obstacle,
            cause: Some(cause),
            is_failure,
        });
    }

    /// Whether some instructions may use memory that lasts for one iteration only.
    pub fn touches_own_memory(
        &self,
        region: &Region,
        is_inside: &dyn Fn(&ValueId) -> bool,
    ) -> bool {
        let (body, mut operands) = (
            &region.body,
            region.values().filter(is_inside).flat_map(|it| &region.body[it].operands),
        );
        operands.any(|&operand| {
            body[operand].ty == Type::Pointer
                && !matches!(body[operand].op, Op::Null | Op::Undefined)
                && {
                    let objects = region.objects(operand);
                    region.is_own_memory(operand) || objects.within(&self.shared) != objects
                }
        })
    }

    pub fn written(&self) -> Vec<(Objects, AliasClass)> {
        let mut found: Vec<(Objects, AliasClass)> = Vec::new();
        for touch in self.touches.iter().filter(|touch| touch.is_write) {
            match found.iter_mut().find(|write| write.1 == touch.class) {
                Some(write) => write.0.add(&touch.objects),
                None => found.push((touch.objects.clone(), touch.class)),
            }
        }
        found
    }

    /// The accesses to memory that iterations share.
    pub fn accesses(&self, evaluator: &mut Evaluator) -> Vec<Access> {
        self.accesses_in_stages(evaluator, &[])
    }

    /// From its first serial stage on, an iteration may have shown what it allocated to later ones.
    pub fn accesses_in_stages(&self, evaluator: &mut Evaluator, serial: &[Span]) -> Vec<Access> {
        let region = evaluator.region;
        let touches = self.touches.iter().filter(|touch| touch.objects.meets(&self.shared));
        let is_own = |touch: &&Touch| {
            let may_be_shown =
                serial.first().is_some_and(|it| it.start <= region.body[touch.instruction].anchor);
            let is_allocated = |address| {
                region.body.roots(address).iter().any(|&it| region.is_fresh_allocation(it))
            };
            touch
                .target
                .address()
                .is_some_and(|it| region.is_own_memory(it) && !(may_be_shown && is_allocated(it)))
        };
        let touches = touches.filter(|it| !is_own(it));
        let mut described: Vec<_> = touches
            .filter_map(|touch| Some((touch, describe(evaluator, touch, &self.shared)?)))
            .collect();
        let mut seen = FxHashSet::default();
        for (touch, access) in &mut described {
            access.is_relied_on = evaluator.tentative.contains(&touch.instruction);
            let key = (
                access.bytes.clone(),
                access.is_write,
                access.is_relied_on,
                region.home(touch.instruction),
                serial.iter().position(|it| it.contains(region.body[touch.instruction].anchor)),
            );
            access.is_repeat = access.bytes.is_some() && !seen.insert(key);
        }

        let lifted = region.lifted.iter().map(|lifted| {
            let base = Atom::Address(Arc::new(lifted.storage.clone()));
            Access {
                instruction: None,
                address: None,
                is_repeat: false,
                standing: Standing::Shared,
                is_write: true,
                objects: match lifted.storage {
                    Storage::Global(symbol) => region.whole.points_to.global(symbol),
                    Storage::Local(local, _) => region.objects(local),
                },
                bytes: Some(Bytes {
                    start: (&base).into(),
                    count: i128::from(lifted.bytes).into(),
                }),
                base: Some(base),
                windows: Vec::new(),
                facts: Vec::new(),
                provisos: Vec::new(),
                is_relied_on: true,
                class: AliasClass::Raw,
                position: lifted.position,
                name: Name::Given(lifted.variable.name.clone()),
            }
        });
        described.into_iter().map(|(_, access)| access).chain(lifted).collect()
    }
}

/// `None` if the access cannot happen.
fn describe(evaluator: &mut Evaluator, touch: &Touch, shared: &Objects) -> Option<Access> {
    let region = evaluator.region;
    let mut facts = evaluator.facts(region.home(touch.instruction)).to_vec();
    let start = touch.target.address().map(|address| evaluator.signed(address));
    let base = start.as_ref().and_then(Poly::base).cloned();
    if facts.iter().any(|fact| fact.truth() == Some(false)) {
        return None;
    }
    let (mut windows, mut provisos) = (Vec::new(), Vec::new());
    let count = match touch.target {
        Target::Bytes(address, count) => {
            confine(evaluator, address, &mut windows, &mut facts);
            Some(i128::from(count).into())
        }
        Target::Counted(_, (count, factor)) => [count]
            .into_iter()
            .chain(factor)
            .map(|it| evaluator.read(it, false))
            .reduce(|a, b| a * b),
        Target::Around(_) | Target::Within(..) => None,
    };
    facts.extend(
        count.iter().filter(|count| count.degree() > 0).map(|count| at_most(1, count.clone())),
    );
    let system = System::new(facts, evaluator.budget);
    let mut plain = |bytes: Bytes| {
        let mut plain = |value: &Poly| {
            if value.wraps() { system.unwrapped(value, Some(&mut provisos)) } else { value.clone() }
        };
        Bytes { start: plain(&bytes.start), count: plain(&bytes.count) }
    };
    Some(Access {
        instruction: Some(touch.instruction),
        address: touch.target.address(),
        is_repeat: false,
        standing: Standing::Shared,
        is_write: touch.is_write,
        objects: touch.objects.within(shared),
        bytes: start
            .zip(count)
            .filter(|_| base.is_some())
            .map(|(start, count)| plain(Bytes { start, count })),
        windows: windows
            .into_iter()
            .rev()
            .filter(|window| window.start.base() == base.as_ref())
            .map(plain)
            .collect(),
        base,
        facts: system.facts().to_vec(),
        provisos,
        is_relied_on: false,
        class: touch.class,
        position: region.own_place(touch.position, touch.instruction),
        name: match touch.target {
            Target::Within(_, (function, address)) => Name::InCallee(function, address),
            Target::Bytes(address, _) | Target::Counted(address, _) | Target::Around(address) => {
                Name::Address(address)
            }
        },
    })
}

/// Finds the arrays around an address, innermost first, and the limits of their subscripts.
fn confine(
    evaluator: &mut Evaluator,
    mut address: ValueId,
    windows: &mut Vec<Bytes>,
    facts: &mut Vec<Fact>,
) {
    let body = &evaluator.region.body;
    loop {
        let operands = &body[address].operands;
        match &body[address].op {
            Op::Field { .. } => {}
            Op::Element(step) if let Some(length) = evaluator.bound(address) => {
                let index = evaluator.signed(operands[1]);
                windows.push(Bytes {
                    start: evaluator.signed(operands[0]),
                    count: evaluator.stride(step) * &length,
                });
                if index.degree() > 0 {
                    facts.extend([at_most(0, index.clone()), at_most(index + 1, length)]);
                }
            }
            Op::Element(step) if stays_in_row(evaluator, step, operands[0], operands[1], facts) => {
            }
            _ => return,
        }
        address = operands[0];
    }
}

/// Whether a subscript of a pointer to the start of an array is shown to stay within that array.
fn stays_in_row(
    evaluator: &mut Evaluator,
    step: &Step,
    pointer: ValueId,
    index: ValueId,
    facts: &[Fact],
) -> bool {
    let start = &evaluator.region.body[pointer];
    let is_start = matches!(&start.op, Op::Element(it) if it.stride() == step.stride())
        && evaluator.region.body.integer(start.operands[1]) == Some(0);
    is_start
        && evaluator.bound(pointer).is_some_and(|length| {
            let (index, system) =
                (evaluator.signed(index), System::new(facts.to_vec(), evaluator.budget));
            system.is_not_negative(&index) && system.is_not_negative(&(length - index - 1))
        })
}
