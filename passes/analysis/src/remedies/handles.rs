//! The names by which a loop gets at some memory, if giving them another meaning moves all its
//! accesses there and nothing else.

use crate::accesses::Access;
use crate::evaluate::Evaluator;
use crate::region::Region;
use itertools::Itertools;
use parcc_model::ir::{Cast, Op, Operator, Type, ValueId, Variable};
use parcc_model::position::Position;
use parcc_model::remedy::Handle;
use rustc_hash::FxHashSet;

/// Where a vector keeps its capacity, which a copy does not share.
const CAPACITY_OFFSET: i64 = 16;

/// `ignored` are the instructions and addresses of accesses that never happen.
pub fn find(
    evaluator: &mut Evaluator,
    group: &[&Access],
    ignored: &[(ValueId, ValueId)],
) -> Option<Vec<Handle>> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let mut pending: Vec<_> = group.iter().map(|access| access.address).collect::<Option<_>>()?;
    let (mut seen, mut roots) = (FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        match body[value].op {
            _ if !seen.insert(value) => {}
            Op::Local(_) | Op::Parameter { points_at: Some(_), .. } => roots.push(value),
            _ if !region.is_in_loop(value) => return None,
            Op::Get(slot) if !region.assigned.contains(&slot) => roots.push(value),
            Op::Field { .. } | Op::Element(_) | Op::Get(_) => pending.push(body[value].operands[0]),
            Op::Phi { .. } | Op::Select => pending
                .extend(body[value].operands.iter().filter(|&&way| body[way].ty == Type::Pointer)),
            _ => roots.push(value),
        }
    }
    let handles: Vec<_> = roots.iter().map(|&root| handle(region, root)).collect::<Option<_>>()?;
    let places = roots.iter().zip(&handles).filter(|(_, it)| matches!(it, Handle::Member(_)));
    let (members, member) = (
        places.clone().map(|(&root, _)| body[root].position).sorted().dedup().collect_vec(),
        places.map(|it| *it.0).collect_vec(),
    );
    if !member.iter().map(|&load| evaluator.signed(load)).all_equal() {
        return None;
    }
    let variables: Vec<_> = handles.iter().filter_map(variable_of).unique().collect();
    let named = region
        .initialisation()
        .chain(region.values())
        .flat_map(|value| &body[value].operands)
        .copied()
        .unique();
    let named = named
        .filter(|&value| {
            handle(region, value)
                .is_some_and(|it| variable_of(&it).is_some_and(|it| variables.contains(&it)))
        })
        .collect_vec();
    if named.iter().any(|&it| matches!(body[it].op, Op::Get(slot) if body.slots[slot].part.offset as i64 >= CAPACITY_OFFSET)) {
        return None;
    }
    // A pointer variable in memory is named in order to be loaded, and a vector has two more pointers.
    let is_holder = |&value: &ValueId| {
        let of = handle(region, value);
        handles.iter().any(|it| {
            !matches!(it, Handle::Whole(_) | Handle::Static { is_whole: true, .. })
                && variable_of(it) == of.as_ref().and_then(variable_of)
        }) && (!matches!(body[value].op, Op::Get(_) | Op::Load(_))
            || handles.contains(&Handle::Indirect(
                of.as_ref().and_then(variable_of).expect("it is named").clone(),
            )) && matches!(body[value].op, Op::Get(_)))
    };
    let (holders, starts): (Vec<_>, Vec<_>) = named.into_iter().partition(is_holder);
    let loads =
        holders.iter().map(|&holder| loads_through(region, holder)).collect::<Option<Vec<_>>>()?;
    let starts = [starts, member, loads.concat()].concat();
    let moved: FxHashSet<_> = group
        .iter()
        .filter_map(|access| access.instruction.zip(access.address))
        .chain(ignored.iter().copied())
        .collect();
    let is_called = |variable: &Variable| {
        handles
            .iter()
            .any(|it| matches!(it, Handle::Static { variable: other, .. } if other == variable))
    };
    let handles = handles.iter().filter(|it| {
        matches!(it, Handle::Static { .. }) || variable_of(it).is_some_and(|it| !is_called(it))
    });
    let handles = handles
        .cloned()
        .sorted()
        .dedup()
        .chain((!members.is_empty()).then_some(Handle::Member(members)));
    stays_inside(evaluator, starts, &moved).then(|| handles.collect())
}

pub fn variable_of(handle: &Handle) -> Option<&Variable> {
    match handle {
        Handle::Whole(it)
        | Handle::Pointer(it)
        | Handle::Indirect(it)
        | Handle::Static { variable: it, .. } => Some(it),
        Handle::Member(_) => None,
    }
}

/// How the source names a pointer.
fn handle(region: &Region, value: ValueId) -> Option<Handle> {
    let (body, instruction) = (&region.body, &region.body[value]);
    let is_in_text = |at: Position| at == instruction.anchor && region.span.contains(at);
    match &instruction.op {
        Op::Local(local) => local
            .variable
            .clone()
            .filter(|it| !region.span.contains(it.declared))
            .map(Handle::Whole),
        Op::Parameter { points_at, .. } => points_at.as_deref().cloned().map(Handle::Whole),
        &Op::Symbol(symbol) => {
            let variable = region.whole.program.symbols[symbol].data()?.variable.clone()?;
            let is_inner = region
                .span
                .contains(Position { column: region.span.start.column, ..variable.declared });
            Some(match is_in_text(instruction.position) && !is_inner {
                true => Handle::Whole(variable),
                false => Handle::Static { symbol, variable, is_whole: true },
            })
        }
        Op::Get(slot) if instruction.ty == Type::Pointer && region.is_in_statement(value) => {
            Some(Handle::Pointer(body.slots[*slot].variable.clone()))
        }
        Op::Load(_) if instruction.ty == Type::Pointer => {
            let mut holder = instruction.operands[0];
            while body[holder].op == (Op::Field { offset: 0 }) {
                holder = body[holder].operands[0];
            }
            let is_member = matches!(body[instruction.operands[0]].op, Op::Field { .. })
                && is_in_text(instruction.position);
            match handle(region, holder) {
                _ if is_member => Some(Handle::Member(Vec::new())),
                Some(Handle::Whole(variable)) => Some(Handle::Pointer(variable)),
                Some(Handle::Pointer(variable)) if matches!(body[holder].op, Op::Get(_)) => {
                    Some(Handle::Indirect(variable))
                }
                Some(Handle::Static { symbol, variable, is_whole: true }) => {
                    Some(Handle::Static { symbol, variable, is_whole: false })
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// The loads of the parts of an object, if the loop does nothing else with it.
fn loads_through(region: &Region, address: ValueId) -> Option<Vec<ValueId>> {
    let users = region.users[address].iter().filter(|&&user| region.is_in_statement(user));
    let loads = users.map(|&user| match region.body[user].op {
        Op::Load(_) => Some(vec![user]),
        Op::Field { offset: ..CAPACITY_OFFSET } => loads_through(region, user),
        _ => None,
    });
    Some(loads.collect::<Option<Vec<_>>>()?.concat())
}

/// Whether pointers made from some values serve only some accesses, and comparisons among themselves.
fn stays_inside(
    evaluator: &mut Evaluator,
    mut pending: Vec<ValueId>,
    accesses: &FxHashSet<(ValueId, ValueId)>,
) -> bool {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let (mut made, mut pairs): (FxHashSet<_>, _) = (pending.iter().copied().collect(), Vec::new());
    while let Some(value) = pending.pop() {
        for &user in region.users[value].iter().filter(|&&user| {
            region.is_in_statement(user)
                || !matches!(body[value].op, Op::Local(_) | Op::Parameter { .. })
        }) {
            let is_dead = region.is_in_loop(user)
                && evaluator
                    .facts(region.home(user))
                    .iter()
                    .any(|fact| fact.truth() == Some(false));
            match body[user].op {
                _ if is_dead => {}
                _ if !region.is_in_loop(user) && !matches!(body[user].op, Op::Phi { .. }) => {
                    return false;
                }
                Op::Store(_) if body[user].operands[1] == value => return false,
                _ if accesses.contains(&(user, value)) => {}
                Op::Element(_) if body[user].operands[1] == value => return false,
                Op::Field { .. }
                | Op::Element(_)
                | Op::Get(_)
                | Op::Phi { .. }
                | Op::Select
                | Op::Cast(Cast::PointerToInteger) => {
                    pending.extend(made.insert(user).then_some(user))
                }
                Op::Set(_) => {}
                Op::Compare { .. } | Op::Binary { operator: Operator::Subtract, .. } => {
                    pairs.push(user)
                }
                _ => return false,
            }
        }
    }
    pairs.iter().all(|&pair| body[pair].operands.iter().all(|side| made.contains(side)))
}
