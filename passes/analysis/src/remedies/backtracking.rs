//! What one call of a recursive function does to its state: it undoes each change, or extends a path.

use crate::accesses::{Access, Effects};
use crate::evaluate::Evaluator;
use crate::evaluate::invariants::Invariant;
use crate::points_to::Objects;
use crate::region::Region;
use crate::solver::{System, at_most};
use itertools::Itertools;
use parcc_model::atom::Atom;
use parcc_model::guard::{Fact, Sign};
use parcc_model::ir::{Cast, Op, Operator, Type, ValueId};
use parcc_model::poly::Poly;
use parcc_model::position::Span;

/// The offsets of the members on the way to an address, outermost first.
type Member = Vec<i64>;

pub struct Call<'r> {
    pub evaluator: Evaluator<'r>,
    /// To the state, apart from those of its calls of itself.
    pub accesses: Vec<Access>,
    pub base: Atom,
    pub parameter: Option<usize>,
    own_calls: Vec<ValueId>,
}

impl<'r> Call<'r> {
    /// `depth` is a parameter that is not negative, and at most another.
    pub fn new(
        fresh: &dyn Fn() -> Evaluator<'r>,
        effects: &Effects,
        objects: &Objects,
        depth: Option<(usize, Option<usize>)>,
    ) -> Option<Self> {
        let mut evaluator = fresh();
        let (region, body) = (evaluator.region, &evaluator.region.body);
        let own_calls = region.values().filter(|&it| region.calls(it, region.host)).collect_vec();
        if let Some((depth, limit)) = depth {
            let at_start = |terms| Invariant {
                block: region.header(),
                terms,
                constant: 0,
                sign: Sign::NotNegative,
            };
            let value = region.parameter(depth)?;
            evaluator.invariants.push(at_start(vec![(1, value)]));
            if let Some(limit) = limit.and_then(|it| region.parameter(it)) {
                evaluator.invariants.push(at_start(vec![(1, limit), (-1, value)]));
                for &call in &own_calls {
                    let fits = at_most(
                        evaluator.signed(body[call].operands[depth + 1]),
                        evaluator.signed(limit),
                    );
                    evaluator.system(region.home(call)).implies(&fits).then_some(())?;
                }
            }
        }
        let mut accesses = effects.accesses(&mut evaluator);
        accesses.retain(|it| {
            it.objects.meets(objects) && it.instruction.is_none_or(|it| !own_calls.contains(&it))
        });
        let base = accesses.iter().map(|it| it.base.as_ref()).all_equal_value().ok()??.clone();
        let root = body.roots(accesses[0].address?).into_iter().exactly_one().ok()?;
        let parameter = region.parameter_index(root);
        let found = Self { evaluator, accesses, base, parameter, own_calls };
        let is_plain = |it: &Access| it.bytes.is_some() && it.provisos.is_empty();
        (found.accesses.iter().all(is_plain)
            && parameter.is_none_or(|it| found.passes_on(it))
            && region
                .values()
                .filter(|&it| body[it].op == body[root].op)
                .chain([root])
                .all(|it| found.only_addresses(it)))
        .then_some(found)
    }

    fn argument(&self, call: ValueId, index: usize) -> Option<ValueId> {
        self.evaluator.region.body[call].operands.get(index + 1).copied()
    }

    fn passes_on(&self, index: usize) -> bool {
        self.own_calls
            .iter()
            .all(|&call| self.argument(call, index) == self.evaluator.region.parameter(index))
    }

    /// Whether nothing can tell a copy from the original by a pointer.
    fn only_addresses(&self, pointer: ValueId) -> bool {
        let (region, body) = (self.evaluator.region, &self.evaluator.region.body);
        region.users[pointer].iter().all(|&user| match body[user].op {
            Op::Field { .. } | Op::Element(_) => self.only_addresses(user),
            Op::Store(_) => body[user].operands[1] != pointer,
            Op::Load(_) | Op::Copy => true,
            _ => {
                self.own_calls.contains(&user)
                    && body[user]
                        .operands
                        .iter()
                        .positions(|&it| it == pointer)
                        .eq(self.parameter.map(|it| it + 1))
            }
        })
    }

    fn integers(&self) -> impl Iterator<Item = (usize, ValueId)> + use<'r> {
        let region = self.evaluator.region;
        let all = region
            .body
            .placed()
            .filter(|it| matches!(region.body[it.1].ty, Type::Integer { bits: 32.. }));
        all.filter_map(|it| Some((region.parameter_index(it.1)?, it.1)))
    }

    pub fn unchanged_integers(&self) -> Vec<usize> {
        self.integers().map(|it| it.0).filter(|&it| self.passes_on(it)).collect()
    }

    /// The parameter that grows by one with each level.
    pub fn depth(&mut self) -> Option<usize> {
        let found = self.integers().find(|&(index, value)| {
            let next = self.evaluator.signed(value) + 1;
            self.own_calls.clone().into_iter().all(|call| {
                self.argument(call, index).is_some_and(|it| self.evaluator.signed(it) == next)
            })
        });
        found.map(|it| it.0)
    }

    fn steps(&self, access: &Access) -> Vec<ValueId> {
        steps(self.evaluator.region, access)
    }

    fn member(&self, access: &Access) -> Member {
        member(self.evaluator.region, access)
    }

    /// Whether the function writes nothing of the member that an access of one of its loops reads.
    pub fn leaves_alone(&self, region: &Region, read: &Access) -> bool {
        self.overlapping(&member(region, read)).iter().all(|it| !it.is_write)
    }

    pub fn written_members(&self) -> Vec<Member> {
        self.accesses.iter().filter(|it| it.is_write).map(|it| self.member(it)).unique().collect()
    }

    fn overlapping(&self, member: &Member) -> Vec<Access> {
        self.accesses
            .iter()
            .filter(|it| self.member(it).iter().zip(member).all(|(a, b)| a == b))
            .cloned()
            .collect()
    }

    pub fn stays_in_structure(&mut self) -> bool {
        let body = &self.evaluator.region.body;
        self.accesses.iter().map(|it| self.steps(it)).collect_vec().iter().all(|steps| {
            steps.first().is_some_and(|&it| {
                matches!(body[it].op, Op::Field { .. })
                    && self.evaluator.region.parameter_index(body[it].operands[0]).is_some()
            }) && steps.iter().all(|&it| {
                matches!(body[it].op, Op::Field { .. })
                    || self.evaluator.bound(it).is_some_and(|it| it.built().as_constant() > Some(1))
            })
        })
    }

    /// The size of the elements, if all accesses are to the first so many.
    pub fn stays_within(&self, count: &Poly) -> Option<i128> {
        let bytes = self
            .accesses
            .iter()
            .map(|it| it.bytes.as_ref()?.count.as_constant())
            .all_equal_value()
            .ok()??;
        let is_inside = |it: &Access| {
            let system = System::new(it.facts.clone(), self.evaluator.budget);
            let offset = it.bytes.as_ref().map(|it| &it.start - Poly::from(&self.base));
            offset.is_some_and(|offset| {
                system.is_not_negative(&offset)
                    && system.is_not_negative(&((count - 1) * bytes - offset))
            })
        };
        self.accesses.iter().all(is_inside).then_some(bytes)
    }

    /// The same for the trip count of a loop, if that is sure to touch each of them at any level.
    pub fn element_for_each_trip(&mut self, statement: Span) -> Option<i128> {
        let region = self.evaluator.region;
        let (id, _) = region
            .cfg
            .loops
            .iter_enumerated()
            .find(|it| region.body.loop_span(it.1) == Some(statement))?;
        let trips = self.evaluator.trips(id)?;
        let fixed = self
            .unchanged_integers()
            .into_iter()
            .filter_map(|it| Some(self.evaluator.signed(region.parameter(it)?)))
            .collect_vec();
        let bytes = self
            .stays_within(&trips)
            .filter(|_| trips.built().degree() == 0 || fixed.contains(&trips))?;
        let own = Poly::from(&self.base) + Poly::from(region.counter_of(id)) * bytes;
        let is_sure = |it: &Access| {
            it.bytes.as_ref().is_some_and(|it| it.start == own)
                && it.instruction.is_some_and(|it| {
                    region.cfg.loops[id]
                        .latches
                        .iter()
                        .all(|&latch| region.cfg.dominates(region.home(it), latch))
                })
        };
        self.accesses.iter().any(is_sure).then_some(bytes)
    }
}

fn steps(region: &Region, access: &Access) -> Vec<ValueId> {
    let body = &region.body;
    let is_step = |it: &ValueId| matches!(body[*it].op, Op::Field { .. } | Op::Element(_));
    let steps =
        std::iter::successors(access.address, |it| is_step(it).then(|| body[*it].operands[0]));
    steps.filter(is_step).collect_vec().into_iter().rev().collect()
}

/// Whether a loop gets at a static variable by its name, which on each thread means that thread's own.
pub fn is_named_in_loop(region: &Region, access: &Access) -> bool {
    let steps = steps(region, access);
    let root = steps.first().map(|&it| region.body[it].operands[0]).or(access.address);
    root.is_none_or(|it| matches!(region.body[it].op, Op::Symbol(_)))
        && steps.iter().chain(&root).all(|&it| region.is_in_loop(it))
}

fn member(region: &Region, access: &Access) -> Member {
    let offset = |it: ValueId| {
        if let Op::Field { offset } = region.body[it].op { Some(offset) } else { None }
    };
    steps(region, access).into_iter().filter_map(offset).collect()
}

pub fn precedes(region: &Region, first: ValueId, second: ValueId) -> bool {
    region.site(first) < region.site(second)
        && region.cfg.dominates(region.home(first), region.home(second))
}

/// `Some` if all changes to a member come together, and are later undone together in the same iteration.
pub fn is_restored(call: &mut Call, member: &Member) -> Option<()> {
    let (region, body) = (call.evaluator.region, &call.evaluator.region.body);
    let accesses = call.overlapping(member);
    let is_plain = |it: &&Access| {
        call.member(it) == *member && it.bytes.as_ref().is_some_and(|it| !it.start.is_lost())
    };
    let of_kind = |is_write: bool| accesses.iter().filter(move |it| it.is_write == is_write);
    let stores: Vec<_> = of_kind(true)
        .map(|it| {
            it.instruction.filter(|&store| is_plain(&it) && matches!(body[store].op, Op::Store(_)))
        })
        .collect::<Option<_>>()?;
    let loads = of_kind(false)
        .filter(is_plain)
        .filter_map(|it| it.instruction)
        .filter(|&it| matches!(body[it].op, Op::Load(_)))
        .collect_vec();
    let place = |value: ValueId| {
        accesses.iter().find(|it| it.instruction == Some(value)).and_then(|it| it.bytes.as_ref())
    };
    let (changes, undoings) = stores.split_at(stores.len() / 2);
    let (first, last) = (*changes.first()?, *undoings.last()?);
    let level = |value: ValueId| region.cfg.innermost_loop[region.home(value)];
    let is_bracket = stores.iter().tuple_windows().all(|(&a, &b)| {
        precedes(region, a, b)
            && level(a) == level(b)
            && (region.home(a) == region.home(b)
                || region.leads_to(region.home(a), &[region.home(b)]))
    });
    let pairs: Vec<_> = changes
        .iter()
        .map(|&change| {
            Some((
                change,
                *undoings.iter().filter(|&&it| place(it) == place(change)).exactly_one().ok()?,
            ))
        })
        .collect::<Option<_>>()?;
    (is_bracket
        && changes.len() == undoings.len()
        && pairs.iter().map(|it| it.1).all_unique()
        && stores.iter().map(|&it| place(it).map(|it| &it.count)).all_equal())
    .then_some(())?;

    let stored = |store: ValueId| {
        unwidened(region, body[store].operands[1], body[body[store].operands[1]].ty)
    };
    let is_before = |load: ValueId, store| {
        loads.contains(&load)
            && precedes(region, load, first)
            && level(load) == level(last)
            && place(load) == place(store)
    };
    let is_swapped_back = matches!(pairs[..], [a, b] if [(a, b), (b, a)].iter().all(|(own, other)| {
        let moved = stored(own.1);
        is_before(stored(own.0), other.0) && loads.contains(&moved) && place(moved) == place(other.0) && precedes(region, changes[1], moved) && precedes(region, moved, undoings[0])
    }));
    // An update, with its operator and what it applies.
    let update = |store: ValueId| {
        let (Op::Binary { operator, .. }, &[old, amount]) =
            (&body[stored(store)].op, &body[stored(store)].operands[..])
        else {
            return None;
        };
        let old = unwidened(region, old, body[body[store].operands[1]].ty);
        let is_fresh = precedes(region, old, store)
            && !stores.iter().any(|&it| precedes(region, old, it) && precedes(region, it, store));
        (loads.contains(&old)
            && place(old) == place(store)
            && is_fresh
            && level(old) == level(store))
        .then_some((*operator, amount))
    };
    let evaluator = &mut call.evaluator;
    let mut added = |store| match update(store)? {
        (Operator::Add, amount) => Some(evaluator.signed(amount)),
        (Operator::Subtract, amount) => Some(-&evaluator.signed(amount)),
        _ => None,
    };
    let cancels = pairs.iter().all(|it| {
        added(it.0).zip(added(it.1)).is_some_and(|(a, b)| !a.is_lost() && a + b == Poly::ZERO)
    });
    let mut is_old_value = |&(change, undoing): &(ValueId, ValueId)| {
        loads.iter().filter(|&&it| is_before(it, change)).any(|&old| {
            let is_zero = evaluator.plain_integer(stored(undoing)) == Some(0);
            let facts = [false, true].map(|is_signed| Fact::zero(evaluator.read(old, is_signed)));
            stored(undoing) == old
                || is_zero
                    && facts.iter().any(|it| {
                        !it.value.is_lost() && evaluator.system(region.home(change)).implies(it)
                    })
                || is_zero && is_false_flag(region, old, change)
        })
    };
    (is_swapped_back || cancels || pairs.iter().all(&mut is_old_value)).then_some(())
}

/// Whether a `bool` has been tested and found false on the way to an instruction.
fn is_false_flag(region: &Region, load: ValueId, later: ValueId) -> bool {
    let body = &region.body;
    region.cfg.dominators(region.home(later)).any(|block| {
        let &[from] = &region.cfg.predecessors[block][..] else { return false };
        let Some(end) = Some(body.terminator(from)).filter(|it| it.op == Op::Branch) else {
            return false;
        };
        let (test, truth) =
            region.comparison_behind(end.operands[0], body.blocks[from].successors[0] == block);
        !truth && body[test].op == Op::Cast(Cast::Truncate) && body[test].operands[0] == load
    })
}

/// Looks through the conversions that keep all the bits of a type.
fn unwidened(region: &Region, value: ValueId, ty: Type) -> ValueId {
    match (&region.body[value].op, &region.body[value].operands[..]) {
        (Op::Cast(Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate), &[inner])
            if region.body[inner].ty.bits() >= ty.bits() =>
        {
            unwidened(region, inner, ty)
        }
        _ => value,
    }
}

/// The offset of a path, if the call writes only the element at its depth, in one loop, and neither it nor the calls below
/// read an element that no call above or earlier statement of the iteration has written.
pub fn path(call: &mut Call, member: &Member, depth: usize, statement: Span) -> Option<i128> {
    let (region, body) = (call.evaluator.region, &call.evaluator.region.body);
    let (writes, reads): (Vec<_>, Vec<_>) =
        call.overlapping(member).into_iter().partition(|it| it.is_write);
    let own = writes.iter().map(|it| it.bytes.as_ref()).all_equal_value().ok()??;
    let (depth, size) = (call.evaluator.signed(region.parameter(depth)?), own.count.as_constant()?);
    let start = &own.start - &depth * size;
    let offset = (&start - Poly::from(&call.base)).built().as_constant()?;
    let stores: Vec<_> = writes
        .iter()
        .map(|it| {
            it.instruction.filter(|&it| {
                matches!(body[it].op, Op::Store(_)) && statement.contains(body[it].anchor)
            })
        })
        .collect::<Option<_>>()?;
    let is_set = |value: ValueId| {
        statement.contains(body[value].anchor)
            && stores.iter().any(|&store| {
                precedes(region, store, value) && !is_in_head(region, store, statement)
            })
    };
    let is_covered = |read: &Access| {
        let (system, end) = (
            System::new(read.facts.clone(), call.evaluator.budget),
            &own.start + if read.instruction.is_some_and(is_set) { size } else { 0 },
        );
        read.bytes
            .as_ref()
            .is_some_and(|it| system.is_not_negative(&(&end - &it.start - &it.count)))
    };
    (reads.iter().all(is_covered) && call.own_calls.iter().copied().all(is_set)).then_some(offset)
}

fn is_in_head(region: &Region, value: ValueId, statement: Span) -> bool {
    region
        .cfg
        .loops_around(region.home(value))
        .all(|id| region.body.loop_span(&region.cfg.loops[id]) != Some(statement))
}
