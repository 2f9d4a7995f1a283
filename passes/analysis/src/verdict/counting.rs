//! Whether a loop's iterations can be counted before it starts, as those inside it may be too.

use crate::evaluate::Evaluator;
use crate::region::Region;
use crate::scalars::is_used_after;
use crate::solver::at_most;
use parcc_model::atom::{Atom, integer_range};
use parcc_model::cfg::{Loop, LoopId};
use parcc_model::guard::Fact;
use parcc_model::ir::{Op, Relation, SlotId, ValueId, Variable};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::poly::Poly;
use parcc_model::proof::NestedLoop;

pub struct Counting {
    pub variable: Variable,
    pub is_used_after: bool,
    /// Without these, a count made in the counter's own type differs from what the loop does.
    pub needs: Vec<Fact>,
}

pub fn counting(evaluator: &mut Evaluator) -> Result<Counting, Obstacle> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let uncounted = || Code::NotCounted.at(region.span.start);
    let form = |reason: &str| Code::Form.about(reason, &[region.span.start]);
    let tested = evaluator.tested(region.id).ok_or_else(uncounted)?;
    let trips = evaluator.trips(region.id).ok_or_else(uncounted)?;
    let step = evaluator.advance(tested.phi).ok_or_else(uncounted)?.step;
    let Op::Phi { slot: Some(slot), .. } = body[tested.phi].op else { return Err(uncounted()) };
    if region.values().filter(|&value| body[value].op == Op::Set(slot)).count() != 1 {
        return Err(form("its body changes the counter"));
    }

    // The head is evaluated once, or once by each thread, and before the clauses take effect.
    let (test, _) = region.test_of(region.id).ok_or_else(uncounted)?;
    let end_of_test =
        region.site(*body.blocks[test].values.last().expect("a block ends in a terminator"));
    let in_test = region.values().filter(|&value| region.site(value) <= end_of_test);
    let is_own = |slot: SlotId| region.span.contains(body.slots[slot].variable.declared);
    let disturbs = |value: ValueId| match body[value].op {
        Op::Set(other) => other != slot && !is_own(other),
        Op::Get(other) => {
            region.assigned_in_loop.contains(&other) && (other != slot || !region.is_in_loop(value))
        }
        _ => region.acts(value),
    };
    if region.initialisation().chain(in_test).any(disturbs) {
        return Err(form("its head has a side effect, or reads a variable that the loop changes"));
    }
    // A thread may start late, and find that another has already changed what the head reads.
    let loads: Vec<_> =
        region.initialisation().filter(|&value| matches!(body[value].op, Op::Load(_))).collect();
    evaluator.rely_on(loads);

    let mut needs = Vec::new();
    let direction = if matches!(tested.relation, Relation::Greater | Relation::GreaterOrEqual) {
        -1
    } else {
        1
    };
    if step.built().degree() > 0 {
        needs.push(at_most(1, &step * direction));
    }
    if let (Some(is_signed), Some(bits)) = (tested.widening, body[tested.phi].ty.bits()) {
        let (least, greatest) = integer_range(bits, is_signed);
        let bound = evaluator.read(tested.bound, tested.is_comparison_signed);
        if !tested.is_comparison_signed {
            needs.extend(evaluator.first_value(tested.phi, is_signed).map(Fact::not_negative));
        } else if direction > 0 {
            needs.push(at_most(least, bound));
        } else {
            needs.push(at_most(bound, greatest));
        }
    }
    let is_used_after = is_used_after(region, tested.phi) && !is_own(slot);
    // After no iteration at all, OpenMP leaves the counter as it was.
    needs.extend(is_used_after.then(|| at_most(1, trips)));
    Ok(Counting { variable: body.slots[slot].variable.clone(), is_used_after, needs })
}

pub fn nest(evaluator: &mut Evaluator) -> Vec<NestedLoop> {
    let region = evaluator.region;
    let own = Atom::Counter(region.site_of_loop(region.id));
    let inside = region.cfg.loops.iter_enumerated().filter(|(_, found)| {
        region.cfg.loop_contains(region.id, found.header) && region.body.loop_span(found).is_some()
    });
    let ids: Vec<_> = inside.clone().map(|(id, _)| id).collect();
    let describe = |(id, found): (LoopId, &Loop)| {
        let parent = ids.iter().position(|&outer| Some(outer) == found.parent);
        let trips = evaluator.trips(id);
        let is_triangular =
            trips.as_ref().is_some_and(|trips| trips.atoms().any(|atom| *atom == own));
        let is_counted = |trips: &Poly| {
            trips.atoms().all(|atom| !atom.varies() || matches!(atom, Atom::Counter(_)))
        };
        let is_data_dependent =
            !trips.as_ref().is_some_and(is_counted) || region.cfg.exits(id).count() > 1;
        Some(NestedLoop {
            span: region.body.loop_span(found)?,
            parent,
            trips: trips.filter(|trips| !trips.varies()),
            is_triangular,
            is_data_dependent,
        })
    };
    inside.filter_map(describe).collect()
}

/// Whether the work of an iteration depends on the data.
pub fn is_irregular(region: &Region, nest: &[NestedLoop]) -> bool {
    let is_opaque_call = |value: ValueId| {
        matches!(region.body[value].op, Op::Call { .. }) && region.library_name(value).is_none()
    };
    nest.iter().skip(1).any(|inner| inner.is_data_dependent) || region.values().any(is_opaque_call)
}
