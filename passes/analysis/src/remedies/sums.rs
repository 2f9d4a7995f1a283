//! Memory that iterations only add to.

use super::{Remedy, Search, handles};
use crate::accesses::{Access, Standing};
use crate::dependence::may_meet;
use crate::evaluate::Evaluator;
use crate::region::Region;
use crate::solver::at_most;
use itertools::Itertools;
use parcc_model::guard::Test;
use parcc_model::ir::{Cast, Op, Operator, Part, Type, ValueId};
use parcc_model::poly::Poly;
use parcc_model::remedy::Expense;
use parcc_model::remedy::{Handle, Purpose, Update};

/// Threads' copies of this many bytes are added up without regard to the loop's length.
const MOST_BYTES_OF_SUMS: i128 = 1 << 18;

/// A load, an addition and a store to the same place.
pub struct Addition {
    pub load: ValueId,
    pub store: ValueId,
    /// A thread's share of the sum could overflow.
    pub may_overflow: bool,
}

impl Search<'_, '_> {
    pub(super) fn sums(&mut self, write: usize) -> Option<Remedy> {
        let (region, first) = (self.evaluator.region, &self.accesses[write]);
        let is_alike = |other: &Access| {
            other.is_write && other.standing == Standing::Shared && may_meet(first, other)
        };
        let stores = self
            .accesses
            .iter()
            .filter(|other| is_alike(other))
            .filter_map(|other| other.instruction);
        let additions = stores.filter_map(|store| addition(self.evaluator, store)).collect_vec();
        let members_of = |additions: &[&Addition]| {
            let is_member =
                |value| additions.iter().any(|it| it.load == value || it.store == value);
            self.accesses
                .iter()
                .positions(|access| access.instruction.is_some_and(is_member))
                .collect_vec()
        };
        let access_of = |it: &Addition| {
            self.accesses.iter().find(|access| access.instruction == Some(it.store))
        };
        let own = additions.iter().find(|it| Some(it.store) == first.instruction)?;
        let ty = region.body[own.load].ty;
        let updates = |additions: &[&Addition]| {
            additions.iter().map(|it| update(region, it.store)).collect::<Option<Vec<_>>>()
        };
        let is_any_order = ty != Type::Real || self.question.reorders_floats;

        let same_place = additions
            .iter()
            .filter(|it| access_of(it).is_some_and(|it| it.bytes == first.bytes))
            .collect_vec();
        if is_any_order
            && first.bytes.as_ref().is_some_and(|bytes| !bytes.start.varies())
            && same_place.iter().all(|it| region.body[it.load].ty == ty)
            && self.is_closed(&members_of(&same_place))
            && let Some(updates) = updates(&same_place)
        {
            return Some(Remedy::Total { members: members_of(&same_place), updates });
        }
        let same_array = additions
            .iter()
            .filter(|it| access_of(it).is_some_and(|it| it.base == first.base))
            .collect_vec();
        let all = additions.iter().collect_vec();
        let (in_array, members) = (members_of(&same_array), members_of(&all));
        let deferred = updates(&all).filter(|updates| {
            region.whole.has_library_allocator()
                && self.is_closed(&members)
                && !members.iter().any(|&index| {
                    self.accesses[index].address.is_none_or(|it| region.may_be_own_memory(it))
                })
                && self.affords(Expense::Deferral(updates))
        });
        let is_exact =
            same_array.iter().all(|it| !it.may_overflow && region.body[it.load].ty != Type::Real);
        if is_exact && let Some(remedy) = self.parts(&in_array) {
            return Some(remedy);
        }
        let is_uniform = same_array.iter().all(|it| region.body[it.load].ty == ty);
        let may_overflow = same_array.iter().any(|it| it.may_overflow);
        let summed = (is_any_order && is_uniform && !may_overflow)
            .then(|| self.summed(in_array, ty))
            .flatten();
        let deferred = deferred.map(|updates| Remedy::Deferral { members, updates });
        // Of an array without a known range, only a vector can be copied.
        if matches!(&summed, Some(Remedy::Copy { copied, .. }) if copied.range.is_some()) {
            summed
        } else {
            deferred.or(summed)
        }
    }

    /// Whether nothing else goes through the same pointers to the same bytes, as far as is plain.
    fn is_closed(&self, members: &[usize]) -> bool {
        let others = self.accesses.iter().enumerate().filter(|(index, _)| !members.contains(index));
        others.into_iter().all(|(_, other)| {
            members.iter().map(|&index| &self.accesses[index]).all(|member| {
                !may_meet(member, other) || (other.bytes.is_some() && other.bytes != member.bytes)
            })
        })
    }

    /// Sums into the members of a structure that the loop names.
    fn parts(&mut self, members: &[usize]) -> Option<Remedy> {
        (self.sharing_base(*members.first()?)? == members).then_some(())?;
        let (group, body) = (
            members.iter().map(|&index| &self.accesses[index]).collect_vec(),
            &self.evaluator.region.body,
        );
        let part = |it: &&Access| {
            let bytes = it.bytes.as_ref()?;
            let offset =
                (&bytes.start - Poly::from(it.base.as_ref()?)).as_constant()?.try_into().ok()?;
            let ty = Some(&body[it.instruction?])
                .filter(|_| matches!(it.address.map(|it| &body[it].op), Some(Op::Field { .. })))?
                .ty;
            Some(Part { offset, bytes: bytes.count.as_constant()?.try_into().ok()?, ty })
        };
        let parts: Vec<_> =
            group.iter().filter(|it| !it.is_write).map(part).collect::<Option<_>>()?;
        let ignored = self.impossible();
        let [Handle::Whole(variable)] = &handles::find(self.evaluator, &group, &ignored)?[..]
        else {
            return None;
        };
        Some(Remedy::Parts {
            members: members.into(),
            variable: variable.clone(),
            parts: parts.into_iter().sorted().dedup().collect(),
        })
    }

    fn summed(&mut self, members: Vec<usize>, ty: Type) -> Option<Remedy> {
        let group = members.iter().map(|&index| &self.accesses[index]).collect_vec();
        let bytes = group
            .iter()
            .map(|it| it.bytes.as_ref()?.count.as_constant())
            .all_equal_value()
            .ok()??;
        let ignored = self.impossible();
        let handles = handles::find(self.evaluator, &group, &ignored)?;
        let is_member = |it: &&Access| {
            it.address
                .is_some_and(|it| matches!(self.evaluator.region.body[it].op, Op::Field { .. }))
        };
        let is_element = |it: &&Access| {
            it.bytes.as_ref().zip(it.base.as_ref()).is_some_and(|(it, base)| {
                (&it.start - Poly::from(base)).divide_exactly(&bytes.into()).is_some()
            })
        };
        let is_plain = bytes <= 8
            && group.iter().all(is_element)
            && !group.iter().any(is_member)
            && self.sharing_base(members[0])? == members
            && (matches!(handles[..], [Handle::Static { is_whole: true, .. }])
                || handles.iter().all(|it| !matches!(it, Handle::Static { .. })));
        let purpose = Purpose::Sums { bytes: bytes as u64, is_real: ty == Type::Real };
        let mut remedy =
            self.copy(members, &group, handles, purpose, Vec::new()).filter(|_| is_plain)?;
        if let Remedy::Copy { copied, tests, .. } = &mut remedy
            && let Some(extent) = copied.range.as_ref().and_then(|it| it.extent.as_ref())
        {
            match at_most(&extent.end - &extent.start, MOST_BYTES_OF_SUMS) {
                fits if fits.map(Poly::built).truth() == Some(false) => {
                    copied.range = self.is_vector(group[0]).then_some(None)?
                }
                fits => tests.push(Test::from(fits)),
            }
        }
        Some(remedy)
    }
}

/// Where the loop's own text makes a store or an assignment.
pub fn update(region: &Region, store: ValueId) -> Option<Update> {
    let (body, instruction) = (&region.body, &region.body[store]);
    let within =
        body.loop_span(&region.cfg.loops[region.cfg.innermost_loop[region.home(store)]?])?;
    let is_real = body[*instruction.operands.last()?].ty == Type::Real;
    let is_wide = matches!(instruction.op, Op::Store(moved) if moved.bytes > 8);
    (instruction.position == instruction.anchor && !is_wide).then_some(Update {
        operator: instruction.position,
        is_real,
        within,
    })
}

pub fn addition(evaluator: &mut Evaluator, store: ValueId) -> Option<Addition> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let Op::Store(moved) = body[store].op else { return None };
    let is_used_once = |value: &ValueId| region.users[*value].len() == 1;
    let uncast = |mut value: ValueId| {
        while matches!(
            body[value].op,
            Op::Cast(Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate | Cast::ResizeReal)
        ) && is_used_once(&value)
            && body[value].ty.bits().is_none_or(|bits| u64::from(bits) >= 8 * moved.bytes)
        {
            value = body[value].operands[0];
        }
        value
    };
    let sum = Some(uncast(body[store].operands[1])).filter(is_used_once)?;
    let operands = &body[sum].operands;
    let sides = match body[sum].op {
        Op::Binary { operator: Operator::Add, .. }
        | Op::RealBinary { operator: Operator::Add, .. } => &operands[..],
        Op::Binary { operator: Operator::Subtract, .. }
        | Op::RealBinary { operator: Operator::Subtract, .. } => &operands[..1],
        Op::MultiplyAdd { .. } => &operands[2..],
        _ => return None,
    };
    let address = evaluator.signed(body[store].operands[0]);
    let load = sides.iter().map(|&side| uncast(side)).find(|load| {
        matches!(body[*load].op, Op::Load(it) if it.bytes == moved.bytes)
            && is_used_once(load)
            && (evaluator.signed(body[*load].operands[0]) == address)
    })?;
    let mut between = region.values().filter(|&value| {
        region.site(load) < region.site(value) && region.site(value) < region.site(store)
    });
    let is_count =
        operands.iter().any(|&side| evaluator.plain_integer(side).is_some_and(|it| it.abs() == 1));
    let is_signed = matches!(body[sum].op, Op::Binary { no_signed_wrap: true, .. })
        && body[sum].ty == body[load].ty;
    (region.home(load) == region.home(store) && !between.any(|value| region.acts(value)))
        .then_some(Addition { load, store, may_overflow: is_signed && !is_count })
}
