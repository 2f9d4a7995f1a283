//! A loop's body as a pipeline. The statements from one end of a carried dependence to the other form a
//! stage that takes the iterations in order. The rest take many at a time.

use super::attempt::{Case, Failure, Order};
use super::{input, ordering};
use itertools::Itertools;
use parcc_model::ir::Op;
use parcc_model::position::{Position, Span};
use parcc_model::proof::Proof;
use parcc_model::remedy::{Expense, Stage};

const MOST_ATTEMPTS: usize = 8;

pub fn prove(case: &Case, failure: &Failure) -> Option<Proof> {
    let offenders = failure.offenders.as_ref()?;
    let early_input = || {
        let mut calls = case.effects.hazards.iter().filter_map(|it| it.cause);
        calls.any(|call| input::reads(case.region, call)).then_some(())?;
        let first = case.attempt(&[], Order { serial: &[], splits_streams: true }).err()?;
        grow(case, first.offenders.filter(|it| it != offenders)?, true)
    };
    ordering::prove(case, offenders)
        .or_else(|| grow(case, offenders.clone(), false))
        .or_else(early_input)
}

fn grow(case: &Case, mut offenders: Vec<Span>, splits_streams: bool) -> Option<Proof> {
    let mut serial = Vec::new();
    for _ in 0..MOST_ATTEMPTS {
        let wanted: Vec<_> =
            offenders.iter().map(|&it| statements(case, it)).collect::<Option<_>>()?;
        let join = |a: Span, b: Span| {
            if b.start <= a.end { Ok(Span { end: a.end.max(b.end), ..a }) } else { Err((a, b)) }
        };
        let longer = serial.iter().copied().chain(wanted).sorted().coalesce(join).collect_vec();
        (longer != serial && can_overlap(case, &longer)).then_some(())?;
        case.surroundings.affords(case.region.span, Expense::Stages(&longer)).then_some(())?;
        serial = longer;
        match case.attempt(&[], Order { serial: &serial, splits_streams }) {
            Ok(proof) => return Some(proof),
            Err(failure) => offenders = failure.offenders?,
        }
    }
    None
}

/// Whether a loop or a call stands outside the serial stages, or in two of them.
fn can_overlap(case: &Case, serial: &[Span]) -> bool {
    let region = case.region;
    let is_work = |&it: &_| {
        let is_call =
            matches!(region.body[it].op, Op::Call { .. }) && region.library_name(it).is_none();
        is_call || !region.inner_loops(region.home(it)).is_empty()
    };
    let stage = |it| serial.iter().position(|stage| stage.contains(region.body[it].anchor));
    let busy = region.values().filter(is_work).map(stage).unique().collect_vec();
    busy.len() > 1 || busy.contains(&None)
}

/// The whole statements of the body that some text is part of. Without the syntax, lines and inner loops.
pub fn statements(case: &Case, text: Span) -> Option<Span> {
    let region = case.region;
    let Some(syntax) = case.question.loop_syntax() else {
        let inner = region.cfg.loops.iter().filter_map(|found| region.body.loop_span(found));
        let around = inner.filter(|it| {
            it.start > region.span.start && (it.contains(text.start) || it.contains(text.end))
        });
        let lines = Span {
            start: Position { column: 0, ..text.start },
            end: Position { column: u32::MAX, ..text.end },
        };
        return Some(around.fold(lines, Span::hull));
    };
    let all = &syntax.body.statements;
    let at =
        |place: Position| all.iter().rfind(|it| it.0.start <= place).or(all.first()).map(|it| it.0);
    Some(at(text.start)?.hull(at(text.end)?))
}

/// All stages, after some statements that belong to the producer.
pub fn list(case: &Case, serial: &[Span], leading: usize) -> Vec<Stage> {
    let all = case.question.loop_syntax().into_iter().flat_map(|it| &it.body.statements[leading..]);
    let groups =
        all.map(|it| it.0).chunk_by(|it| serial.iter().position(|stage| stage.contains(it.start)));
    let stages = groups.into_iter().filter_map(|(stage, texts)| {
        Some(Stage { text: texts.reduce(Span::hull)?, is_serial: stage.is_some() })
    });
    stages.collect()
}
