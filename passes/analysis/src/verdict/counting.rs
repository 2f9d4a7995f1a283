//! Whether a loop's iterations can be counted before it starts, as those inside it may be too.

use crate::evaluate::{Advance, Evaluator, Tested};
use crate::region::Region;
use crate::scalars::is_used_after;
use crate::solver::at_most;
use itertools::Itertools;
use parcc_model::atom::{Atom, integer_range};
use parcc_model::cfg::{Loop, LoopId};
use parcc_model::guard::Fact;
use parcc_model::ir::{Op, Relation, SlotId, Type, ValueId, Variable};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::poly::Poly;
use parcc_model::proof::NestedLoop;

#[derive(Default)]
pub struct Counting {
    /// `None` if the patch must number the iterations itself.
    pub variable: Option<Variable>,
    pub phi: Option<ValueId>,
    pub is_used_after: bool,
    /// Without these, a count made in the counter's own type differs from what the loop does.
    pub needs: Vec<Fact>,
    pub entry_test: Option<Fact>,
}

/// `is_canonical` says that the head may be in the form that OpenMP takes.
pub fn counting(evaluator: &mut Evaluator, is_canonical: bool) -> Result<Counting, Obstacle> {
    match is_canonical.then(|| by_counter(evaluator)) {
        Some(Ok(found)) => Ok(found),
        tried => by_number(evaluator).map_err(|other| tried.and_then(Result::err).unwrap_or(other)),
    }
}

pub fn test_assigns(region: &Region) -> bool {
    test_values(region).any(|value| region.acts(value))
}

/// The loop's own test, as far as it runs in each iteration.
pub fn test_values<'r>(region: &'r Region) -> impl Iterator<Item = ValueId> + 'r {
    let end =
        region.test_of(region.id).and_then(|(test, _)| region.body.blocks[test].values.last());
    region
        .values()
        .filter(move |&value| end.is_some_and(|&end| region.site(value) <= region.site(end)))
}

/// The patch computes the number of iterations first, and treats the counter as any other variable.
fn by_number(evaluator: &mut Evaluator) -> Result<Counting, Obstacle> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let uncounted = || Code::NotCounted.at(region.span.start);
    let trips = evaluator.trips(region.id).filter(|trips| !trips.varies()).ok_or_else(uncounted)?;
    let mut head = region.initialisation().chain(test_values(region));
    if head.any(|value| region.acts(value) && !matches!(body[value].op, Op::Set(_))) {
        return Err(Code::Form.about("its head has a side effect", &[region.span.start]));
    }
    // The patch evaluates clauses after the initialisation, and they mean what variables held before it.
    let sets = region
        .initialisation()
        .filter_map(|value| if let Op::Set(slot) = body[value].op { Some(slot) } else { None })
        .collect_vec();
    if region.initialisation().any(|value| matches!(body[value].op, Op::Get(slot) if sets.contains(&slot) && !region.is_in_statement(body[value].operands[0]))) {
        return Err(Code::Form.about("its head changes a variable that it reads", &[region.span.start]));
    }
    let margin = evaluator.stays_while(region.id).ok_or_else(uncounted)?.value;
    let mut needs = vec![at_most(margin.coefficient(&region.counter_of(region.id)), -1)];
    needs.extend(evaluator.starts_small(region.id));
    // The count of an empty loop could overflow.
    let wide = trips.atoms().filter(|atom| atom.ty() == Some(Type::Integer { bits: 64 })).count();
    needs.extend((wide > 1).then(|| at_most(1, trips).reduced()));
    Ok(Counting { variable: None, phi: None, is_used_after: false, needs, entry_test: None })
}

fn by_counter(evaluator: &mut Evaluator) -> Result<Counting, Obstacle> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let uncounted = || Code::NotCounted.at(region.span.start);
    let form = |reason: &str| Code::Form.about(reason, &[region.span.start]);
    let tested = evaluator.tested(region.id).ok_or_else(uncounted)?;
    let trips = evaluator.trips(region.id).ok_or_else(uncounted)?;
    let advance = evaluator.advance(tested.phi).ok_or_else(uncounted)?;
    let Op::Phi { slot: Some(slot), .. } = body[tested.phi].op else { return Err(uncounted()) };
    let Ok(increment) =
        region.values().filter(|&value| body[value].op == Op::Set(slot)).exactly_one()
    else {
        return Err(form("its body changes the counter"));
    };
    // OpenMP moves an iterator by other operators than the loop does.
    if region.is_from_own_callee(increment) {
        return Err(form("its counter is an iterator of the project's own"));
    }

    // The head is evaluated once, or once by each thread, and before the clauses take effect.
    let is_own = |slot: SlotId| region.span.contains(body.slots[slot].variable.declared);
    let disturbs = |value: ValueId| match body[value].op {
        Op::Set(other) => other != slot && !is_own(other),
        Op::Get(other) => {
            region.assigned_in_loop.contains(&other) && (other != slot || !region.is_in_loop(value))
        }
        _ => region.acts(value),
    };
    if region.initialisation().chain(test_values(region)).any(disturbs) {
        return Err(form("its head has a side effect, or reads a variable that the loop changes"));
    }
    // A thread may start late, and find that another has already changed what the head reads.
    let loads: Vec<_> =
        region.initialisation().filter(|&value| matches!(body[value].op, Op::Load(_))).collect();
    evaluator.rely_on(loads);

    let (mut needs, may_overflow_if_empty) =
        limits(evaluator, &tested, &advance).ok_or_else(uncounted)?;
    let is_used_after = is_used_after(region, tested.phi) && !is_own(slot);
    // After no iteration at all, OpenMP leaves the counter as it was.
    let has_iterations = at_most(1, trips).reduced();
    needs.extend(is_used_after.then(|| has_iterations.clone()));
    let entry_test = may_overflow_if_empty.then_some(has_iterations);
    Ok(Counting {
        variable: Some(body.slots[slot].variable.clone()),
        phi: Some(tested.phi),
        is_used_after,
        needs,
        entry_test,
    })
}

/// OpenMP counts iterations in the counter's type, as `(bound - first + step - 1) / step`, and reads
/// `!=` as `<` or `>`. Returns what that needs, and whether an empty loop can overflow it.
fn limits(
    evaluator: &mut Evaluator,
    tested: &Tested,
    advance: &Advance,
) -> Option<(Vec<Fact>, bool)> {
    let (region, mut needs) = (evaluator.region, Vec::new());
    let Type::Integer { bits } = region.body[tested.phi].ty else {
        let direction = if matches!(tested.relation, Relation::Greater | Relation::GreaterOrEqual) {
            -1
        } else {
            1
        };
        needs.extend(
            (advance.step.built().degree() > 0).then(|| at_most(1, &advance.step * direction)),
        );
        return Some((needs, false));
    };
    let (direction, gap) =
        tested.relation.approach().or_else(|| Some((advance.step.as_constant()?.signum(), 1)))?;
    let pace = &advance.step * direction;
    needs.extend((pace.built().degree() > 0).then(|| at_most(1, pace.clone())));
    let is_ordered = tested.relation != Relation::NotEqual;
    let is_signed =
        tested.widening.unwrap_or(!advance.may_wrap || (is_ordered && tested.is_comparison_signed));
    let (first, bound) = (
        evaluator.first_value(tested.phi, is_signed)?,
        evaluator.read(tested.bound, tested.is_comparison_signed),
    );
    if is_signed && !tested.is_comparison_signed {
        needs.push(Fact::not_negative(first.clone()));
    } else if !is_signed && !is_ordered {
        needs.push(Fact::not_negative(if direction > 0 { first.clone() } else { bound.clone() }));
    }
    let (least, greatest) = integer_range(bits.min(60), is_signed);
    if tested.widening.is_some() && tested.is_comparison_signed {
        needs.push(if direction > 0 {
            at_most(least, bound.clone())
        } else {
            at_most(bound.clone(), greatest)
        });
    }
    if !is_signed {
        return Some((needs, false));
    }

    // A counter that would leave its type is undefined behaviour, and the test of a wider bound is above.
    let last = &bound + direction * (1 - gap);
    let within = |value: &Poly| [at_most(least, value.clone()), at_most(value.clone(), greatest)];
    let system = evaluator.system(region.header()).with([within(&first), within(&last)].concat());
    let lead = (&last - &first) * direction + &pace - 1;
    let is_aligned = pace.as_constant().is_some_and(|pace| {
        pace.count_ones() == 1
            && first.as_constant().is_some_and(|first| first >= 0 && first % pace == 0)
    });
    let fits = at_most(lead.clone(), greatest + i128::from(direction < 0));
    if bits < 64 && !(is_aligned && direction > 0) && !system.implies(&fits) {
        needs.push(fits);
    }
    Some((
        needs,
        tested.is_comparison_signed
            && !system.implies(&at_most(least + i128::from(direction < 0), lead)),
    ))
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
