//! Which statements of a sequence can run side by side, as tasks.

use super::attempt::{Case, MOST_ELIMINATIONS, Obstacles, Order};
use super::counting::Counting;
use super::hazards;
use super::waits::{self, Found, Memory};
use crate::accesses::Standing;
use crate::evaluate::Evaluator;
use crate::remedies::Outcome;
use crate::scalars::Scalars;
use crate::solver::Budget;
use itertools::Itertools;
use parcc_model::assumption::Assumption;
use parcc_model::ir::ValueId;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::{Position, Span};
use parcc_model::proof::Proof;
use parcc_model::tasks::TaskGraph;

type Verdict = Result<Proof, Vec<Obstacle>>;

pub fn prove(case: &Case) -> Verdict {
    let (region, span) = (case.region, case.region.span);
    let last = case.question.loop_syntax().and_then(|it| it.body.statements.last());
    let beyond = last.map(|it| Span {
        start: Position { line: span.end.line + 1, ..span.start },
        end: it.0.end,
    });
    let is_after =
        |value| region.cfg.dominates(region.cfg.loops[region.id].latches[0], region.home(value));
    if beyond.is_some_and(|it| it.start <= it.end && case.surroundings.has_name(it))
        || region.leaving_code().any(is_after)
    {
        return Err(vec![Code::Remedy.about("move its statements", &[span.start])]);
    }
    let relying = (!case.question.trusts_trace).then(|| attempt(case, true)).flatten();
    relying
        .or_else(|| attempt(case, false))
        .unwrap_or_else(|| Err(vec![Code::Budget.at(case.region.span.start)]))
}

/// `None` if it relied on memory that may change.
fn attempt(case: &Case, may_rely: bool) -> Option<Verdict> {
    let (region, budget) = (case.region, Budget::new(MOST_ELIMINATIONS));
    let mut evaluator = Evaluator::new(region, case.configuration, &budget, case.effects.written());
    evaluator.may_rely = may_rely;
    let mut found = Obstacles::new();
    let mut avoided = hazards::rule_out(&mut evaluator, case, Order::default(), None, &mut found);
    let has_streams = !found.is_empty() && found.iter().all(|it| it.1.is_some());
    if has_streams {
        found.clear();
        avoided = hazards::rule_out(
            &mut evaluator,
            case,
            Order { serial: &[region.span], splits_streams: false },
            None,
            &mut found,
        );
    }
    let mut obstacles = found.into_iter().map(|it| it.0).unique_by(|it| it.code).collect_vec();
    obstacles.extend(
        hazards::of_process(region, case.effects, has_streams).filter(|_| obstacles.is_empty()),
    );
    if !obstacles.is_empty() {
        return Some(Err(obstacles));
    }

    let lines = statement_lines(case);
    let statements = |value: ValueId| {
        let later = lines.partition_point(|&line| line <= region.body[value].anchor.line);
        Some(lines[later.saturating_sub(1)])
    };
    let mut accesses = case.effects.accesses(&mut evaluator);
    for access in
        accesses.iter_mut().filter(|it| it.facts.iter().any(|fact| avoided.flags.contains(fact)))
    {
        access.standing = Standing::Impossible;
    }
    let mut memory = Memory::new(case, &mut evaluator, accesses, &statements);
    let mut waits = waits::of_variables(region, &statements);
    waits.extend(memory.waits(case.question.tasks)?);
    waits.extend(waits::of_streams(case, &statements).into_iter().filter(|_| has_streams));
    let tasks = graph(case, &lines, &waits);
    if tasks.is_serial() {
        let between =
            waits.iter().filter(|it| tasks.task_at(it.lines[0]) != tasks.task_at(it.lines[1]));
        let obstacle =
            |it: &Found| it.code.about(&it.wait.name, &it.wait.chains.each_ref().map(|it| it[0]));
        return Some(Err(between.unique_by(|it| it.code).map(obstacle).collect()));
    }
    let apart = memory.tests(&|a, b| tasks.are_ordered(tasks.task_at(a), tasks.task_at(b)))?;
    let tests = [avoided.tests, memory.tests, apart].concat();
    let outcome = Outcome { tests, needs_original: true, ..Outcome::default() };
    let assumptions = [
        avoided.may_fail.then_some(Assumption::ErrorOrder),
        case.question.trusts_trace.then_some(Assumption::Observed),
    ];
    let assumptions = assumptions.into_iter().flatten().collect();
    let mut proof =
        case.proof(&mut evaluator, Counting::default(), Scalars::default(), outcome, assumptions);
    (proof.tasks, proof.nest[0].trips) = (Some(tasks), memory.size);
    Some(Ok(proof))
}

/// Without the syntax, each line counts as a statement.
fn statement_lines(case: &Case) -> Vec<u32> {
    let (region, heavy) = (case.region, case.question.tasks);
    let all = match case.question.loop_syntax() {
        Some(syntax) => syntax.body.statements.iter().map(|it| it.0.start.line).collect_vec(),
        None => region.values().map(|it| region.body[it].anchor.line).collect(),
    };
    all.into_iter()
        .filter(|&line| line > heavy[0])
        .chain(heavy.iter().copied())
        .sorted()
        .dedup()
        .collect()
}

/// A light statement joins the heavy one after it, unless it or a later one needs the task before.
fn graph(case: &Case, lines: &[u32], waits: &[Found]) -> TaskGraph {
    let mut starts = case.question.tasks.to_vec();
    for task in (1..starts.len()).filter(|_| !case.question.trusts_trace) {
        let (before, heavy) = (case.question.tasks[task - 1], starts[task]);
        let mut last = before;
        for &line in lines.iter().filter(|&&line| before < line && line < heavy) {
            if waits
                .iter()
                .any(|it| it.lines[1] == line && (starts[task - 1]..=last).contains(&it.lines[0]))
            {
                last = line;
            }
        }
        starts[task] = lines.iter().copied().find(|&line| line > last).unwrap_or(heavy);
    }
    let mut graph = TaskGraph::new(starts);
    let traced = case.question.traced_waits.iter().filter(|_| case.question.trusts_trace);
    for [earlier, later] in waits.iter().map(|it| &it.lines).chain(traced) {
        graph.join(graph.task_at(*earlier), graph.task_at(*later));
    }
    graph
}
