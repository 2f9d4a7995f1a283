//! Checks a plan against the code, by simpler means than those that made it.

use parcc_model::assumption::Assumption;
use parcc_model::ir::{Body, Op, Type};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::plan::{Plan, Schedule};
use parcc_model::proof::{Reduction, Role};

/// `host` is the body that holds the loop, with the reads and writes of its variables marked.
pub fn verify(plan: &Plan, host: &Body) -> Result<(), Obstacle> {
    let (proof, statement) = (&plan.proof, plan.proof.nest[0].span);
    let require = |holds: bool, problem: &str| {
        if holds { Ok(()) } else { Err(Code::Unverified.about(problem, &[statement.start])) }
    };
    let role_of = |variable| {
        proof.variables.iter().find(|(other, _)| other == variable).map(|(_, role)| role)
    };

    let cfg = host.cfg();
    let blocks = cfg
        .loops
        .iter()
        .filter(|found| host.loop_span(found) == Some(statement))
        .flat_map(|found| &found.blocks);
    for &value in blocks.flat_map(|&block| &host.blocks[block].values) {
        let Op::Set(slot) = host[value].op else { continue };
        let (variable, is_real) =
            (&host.slots[slot].variable, host.slots[slot].part.ty == Type::Real);
        let is_covered = role_of(variable).is_some()
            || Some(variable) == proof.counter.as_ref()
            || proof.remedies.producer.iter().any(|it| it.variables.contains(variable))
            || statement.contains(variable.declared);
        require(is_covered, "threads would share a variable that the loop assigns")?;
        let is_inexact = is_real
            && matches!(
                role_of(variable),
                Some(Role::Reduction { operation: Reduction::Sum | Reduction::Product, .. })
            );
        let is_exact_in_source = |op: &Op| {
            matches!(
                op,
                Op::RealBinary { may_reassociate: false, .. }
                    | Op::MultiplyAdd { may_reassociate: false }
            )
        };
        let must_keep_order = is_inexact && is_exact_in_source(&host[host[value].operands[0]].op);
        require(
            !must_keep_order || proof.assumptions.contains(&Assumption::FloatReorder),
            "it reorders a floating-point sum",
        )?;
    }
    for (_, role) in &proof.variables {
        match role {
            _ if role.needs_order() => require(
                plan.schedule == Schedule::Static,
                "threads would not hold their iterations in order",
            )?,
            Role::InOrder => require(
                proof.remedies.ordered.is_some() || matches!(plan.schedule, Schedule::InTurns(_)),
                "nothing keeps a shared variable in order",
            )?,
            Role::Companion(leader) => require(
                matches!(role_of(leader), Some(Role::Extreme { .. })),
                "a companion has no extreme",
            )?,
            _ => {}
        }
    }
    let mut atoms = Vec::new();
    proof.guard.iter().for_each(|test| test.collect_atoms(&mut atoms));
    require(!atoms.iter().any(|atom| atom.varies()), "its guard uses a value that the loop changes")
}
