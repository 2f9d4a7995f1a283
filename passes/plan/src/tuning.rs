//! The parameters of a plan that users may set. No value of them makes a plan unsafe.

use itertools::Itertools;
use parcc_model::plan::{Plan, Schedule, Tuning};
use parcc_model::remedy::Stage;

/// The values of a batch lie on the stack.
const MOST_BATCH: u32 = 8192;

/// Those that do not apply to the plan have no effect.
pub fn tune(plan: &mut Plan, tuning: &Tuning) {
    plan.replicas = tuning.replicas.map(|it| it.get().into());
    plan.depth = tuning.depth.map_or(plan.depth, |it| it.get().into());
    plan.buffer_megabytes =
        tuning.buffer_megabytes.map_or(plan.buffer_megabytes, |it| it.get().into());
    plan.batch = tuning.batch.map_or(plan.batch, |it| u32::from(it.get()).min(MOST_BATCH));
    plan.least_batch = plan.least_batch.min(plan.batch / 2);
    for &number in tuning.fuse.iter().flatten() {
        if let Some(graph) =
            plan.proof.tasks.as_mut().filter(|it| (2..=it.lines.len()).contains(&number))
        {
            graph.join(number - 2, number - 1);
        }
    }
    let first = 1 + usize::from(plan.proof.remedies.producer.is_some());
    if let Some((ordered, fuse)) =
        plan.proof.remedies.ordered.as_mut().zip(tuning.fuse.as_ref().filter(|it| !it.is_empty()))
    {
        let join = |a: (usize, Stage), b: (usize, Stage)| match fuse.contains(&b.0) {
            true => Ok((b.0, Stage { text: a.1.text.hull(b.1.text), is_serial: true })),
            false => Err((a, b)),
        };
        ordered.stages =
            (first..).zip(ordered.stages.clone()).coalesce(join).map(|it| it.1).collect();
        (ordered.held, plan.schedule) = (None, Schedule::Dynamic(1));
    }
}

/// Those that apply, as they are set.
pub fn parameters(plan: &Plan, tuning: &Tuning, cores: usize) -> Tuning {
    let (proof, producer) = (&plan.proof, plan.proof.remedies.producer.as_ref());
    let small = |value: u32| u16::try_from(value).ok()?.try_into().ok();
    Tuning {
        enabled: tuning.enabled.or(Some(true)),
        replicas: small(plan.replicas.unwrap_or(cores as u32)),
        depth: (plan.depth as u8)
            .try_into()
            .ok()
            .filter(|_| proof.is_recursive && proof.tasks.is_some()),
        fuse: (proof.tasks.is_some() || proof.remedies.ordered.is_some())
            .then(|| tuning.fuse.clone().unwrap_or_default()),
        batch: producer.and(small(plan.batch)),
        buffer_megabytes: producer
            .filter(|it| it.input.is_some())
            .and(small(plan.buffer_megabytes)),
    }
}
