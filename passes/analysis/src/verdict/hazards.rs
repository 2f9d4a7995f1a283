//! What a loop must not do in parallel, whatever memory it touches.

use super::attempt::{Case, Obstacles, Order};
use super::ordering::is_matter_of_order;
use super::{checks, input, producer};
use crate::accesses::{Effects, Hazard};
use crate::dependence::subscripts::is_plausible;
use crate::evaluate::Evaluator;
use crate::region::Region;
use crate::solver::{System, at_most};
use crate::whole::{ends_the_run, last_instructions};
use itertools::Itertools;
use parcc_model::cfg::BlockId;
use parcc_model::guard::{Fact, Sign, Test};
use parcc_model::ir::{Op, Type, ValueId};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::{Position, Span};

/// What an iteration may put on a worker's stack, which can be as small as 2 MB.
const MOST_STACK_BYTES: u64 = 1 << 20;
const MOST_BYTES_OF_VARIABLE_ARRAY: i128 = 1 << 18;
/// How many hazards are looked at for a way around them.
const MOST_HAZARDS: usize = 16;
/// Their state is apart from that of any stream.
const GENERATORS: [&str; 8] =
    ["rand", "srand", "random", "srandom", "drand48", "lrand48", "mrand48", "srand48"];

#[derive(Default)]
pub struct Avoided {
    pub tests: Vec<Test>,
    /// The facts that those tests deny.
    pub flags: Vec<Fact>,
    /// An iteration may report an error and end the run.
    pub may_fail: bool,
    /// It may do so in a first stage, before any later iteration has begun.
    fails_in_order: bool,
    /// The checks that keep it from that, if they are all passed first.
    pub checks: Vec<usize>,
}

impl Avoided {
    pub fn may_end(&self) -> bool {
        self.may_fail || self.fails_in_order
    }
}

/// The calls of one kind must stay in one stage.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Random,
    Input,
    Other,
}

/// Finds ways to keep the loop from its hazards, and adds the other hazards as obstacles.
pub fn rule_out(
    evaluator: &mut Evaluator,
    case: &Case,
    order: Order,
    producer: Option<&producer::Found>,
    obstacles: &mut Obstacles,
) -> Avoided {
    let region = evaluator.region;
    let mut found =
        Avoided { tests: stack_tests(evaluator, case.effects, obstacles), ..Avoided::default() };
    let (at_start, mut in_order) = (evaluator.facts(region.header()), Vec::new());
    for (index, hazard @ Hazard { block, obstacle, cause, is_failure }) in
        case.effects.hazards.iter().enumerate()
    {
        let facts = if index < MOST_HAZARDS { evaluator.facts(*block) } else { at_start.clone() };
        let is_call = matches!(
            obstacle.code,
            Code::Stream | Code::HiddenState | Code::UnknownCall | Code::Ending | Code::Exception
        );
        let mut calls = cause.iter().map(|&call| &region.body[call].anchor).chain(&obstacle.places);
        let is_rare = *is_failure
            || obstacle.code == Code::Exception
            || calls.any(|&place| !case.surroundings.was_called(place));
        let is_avoidable = is_call && is_rare;
        let flag = facts.iter().find(|fact| !fact.value.varies() && !at_start.contains(fact));
        let system = System::new(facts[..facts.len().saturating_sub(1)].to_vec(), evaluator.budget);
        let around = region
            .cfg
            .dominators(*block)
            .filter_map(|above| region.cfg.innermost_loop[above])
            .filter(|&id| region.cfg.loop_contains(region.id, region.cfg.loops[id].header));
        let tests = around.unique().filter_map(|id| evaluator.stays_while(id));
        let before_check = tests.chain(at_start.iter().cloned()).collect_vec();
        // A check of a bound may be settled by the bounds of the loop.
        let within_bounds = || {
            let check = facts.last().filter(|fact| {
                is_avoidable && fact.sign == Sign::NotNegative && !before_check.contains(fact)
            })?;
            system
                .conditions(&check.negated().value)
                .filter(|needed| needed.iter().all(|fact| is_plausible(&system, fact)))
        };
        let is_orderable = matches!(obstacle.code, Code::Stream | Code::HiddenState);
        let orderable = cause.filter(|&call| is_orderable && is_matter_of_order(region, call));
        let anchor = cause.map_or(region.body.terminator(*block), |call| &region.body[call]).anchor;
        let ends_plainly = obstacle.code == Code::Ending
            && cause.is_none()
            && case.question.tasks.is_empty()
            && !region.whole.cleans_up_at_exit()
            && (*is_failure || only_reports(region, *block))
            && reads_nothing_changed(evaluator, *block, producer);
        let is_write_failure = ends_plainly
            && input::follows_failed_output(region, hazard)
            && only_reports(region, *block);
        match flag.filter(|_| is_avoidable) {
            _ if facts.iter().any(|fact| fact.truth() == Some(false)) => {}
            _ if producer.is_some_and(|it| it.excuses(region, hazard)) => {}
            _ if is_write_failure && order.stage_of(anchor.into()).is_some() => {
                in_order.push((State::Other, anchor.into(), obstacle))
            }
            Some(flag) => {
                found.tests.push(flag.negated().into());
                found.flags.push(flag.clone());
            }
            None if let Some(needed) = within_bounds() => {
                found.tests.extend(needed.into_iter().map(Test::from))
            }
            None if let Some(call) = orderable => {
                let state = match region.library_name(call) {
                    Some(name) if GENERATORS.contains(&name) => State::Random,
                    _ if order.splits_streams && input::serves_input(region, call) => State::Input,
                    _ => State::Other,
                };
                in_order.push((state, anchor.into(), obstacle))
            }
            None if *is_failure
                && let Some(check) = checks::leading_to(evaluator, case, anchor) =>
            {
                found.checks.push(check)
            }
            None if *is_failure
                && order.serial.is_empty()
                && (case.question.syntax.is_empty() || !region.whole.cleans_up_at_exit()) =>
            {
                found.may_fail = true
            }
            None if is_write_failure => in_order.push((State::Other, anchor.into(), obstacle)),
            None if ends_plainly => {
                found.fails_in_order = true;
                let first = case.question.loop_syntax().and_then(|it| it.body.statements.first());
                let start = first.map_or(
                    Position { line: region.span.start.line + 1, column: 0, ..anchor }.min(anchor),
                    |it| it.0.start,
                );
                in_order.push((State::Other, Span { start, end: anchor }, obstacle))
            }
            None => obstacles.push((obstacle.clone(), None)),
        }
    }
    in_order.sort_by_key(|it| it.0);
    for alike in in_order.chunk_by(|a, b| a.0 == b.0) {
        let text = alike
            .iter()
            .map(|it| it.1)
            .reduce(Span::hull)
            .filter(|&it| order.stage_of(it).is_none());
        obstacles.extend(alike.iter().filter(|_| text.is_some()).map(|it| (it.2.clone(), text)));
    }
    // After an iteration that may fail, the checks of later ones need not be valid.
    let is_unchecked = found.fails_in_order && !found.checks.is_empty();
    obstacles
        .extend(is_unchecked.then(|| (Code::Ending.about("exit", &[region.span.start]), None)));
    found.checks =
        found.checks.iter().copied().filter(|_| !found.may_end()).sorted().dedup().collect();
    found
}

/// `has_streams` says that workers may do input or output, which can set `errno` too.
pub fn of_process(region: &Region, effects: &Effects, has_streams: bool) -> Option<Obstacle> {
    let mut streams = effects
        .hazards
        .iter()
        .map(|hazard| &hazard.obstacle)
        .filter(|it| has_streams && it.code == Code::Stream);
    let setter = effects.sets_errno.as_ref().or(streams.next());
    let errno =
        setter.map(|call| Obstacle { code: Code::Errno, ..call.clone() }).and_then(|call| {
            let reader = region.whole.errno_reader(
                region.host,
                region.original_exit,
                region.original_last,
            )?;
            Some(Obstacle { places: [&call.places[..], &[reader]].concat(), ..call })
        });
    let cycle = || Code::Remedy.about("copy a cycle of functions", &[region.span.start]);
    errno
        .or_else(|| region.whole.process_obstacle(region.host, region.span))
        .or_else(|| region.whole.recurses_indirectly(region.host, region.span).then(cycle))
}

/// Whether the way to the end of the run from a block only says why, with the thread's own `errno`.
fn only_reports(region: &Region, block: BlockId) -> bool {
    let is_report = |&call: &ValueId| {
        matches!(
            region.library_name(call),
            Some("perror" | "strerror" | "__errno_location" | "fprintf" | "fputs" | "exit")
        )
    };
    ends_the_run(&region.body, block).is_some_and(|calls| calls.iter().all(is_report))
}

/// Whether the way to the end of the run from a block finds what it would on one thread.
fn reads_nothing_changed(
    evaluator: &mut Evaluator,
    block: BlockId,
    producer: Option<&producer::Found>,
) -> bool {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let counter =
        evaluator.tested(region.id).map(|it| it.phi).filter(|&it| evaluator.advance(it).is_some());
    let is_changed = |it: &ValueId| {
        body[*it].ty == Type::Pointer
            && !region.is_own_memory(*it)
            && evaluator.may_write(&region.objects(*it))
    };
    last_instructions(body, block).into_iter().flatten().all(|value| match body[value].op {
        Op::Get(slot) if region.assigned_in_loop.contains(&slot) => {
            Some(body.underlying(value)) == counter
                || producer.is_some_and(|it| it.slots.contains(&slot))
        }
        Op::Load(_) | Op::Copy => !body[value].operands.iter().any(is_changed),
        Op::Call { .. } => {
            let streams = if region.library_name(value) == Some("fprintf") { 2 } else { 1 };
            region.library_name(value).is_some()
                && !body[value].operands[streams..].iter().any(is_changed)
        }
        _ => true,
    })
}

fn stack_tests(
    evaluator: &mut Evaluator,
    effects: &Effects,
    obstacles: &mut Obstacles,
) -> Vec<Test> {
    let (region, body) = (evaluator.region, &evaluator.region.body);
    let used = region.values().flat_map(|value| &body[value].operands).copied().unique();
    let (mut tests, mut total) = (Vec::new(), 0u64);
    let mut largest =
        effects.deepest_call.map_or((0, String::new(), region.span.start), |(bytes, call)| {
            let callee = body.direct_callee(call).map_or("a callee's frame", |symbol| {
                region.whole.program.symbols[symbol].source_name()
            });
            total = bytes;
            (bytes, callee.to_owned(), body[call].position)
        });
    for value in used.filter(|&value| region.is_iteration_local(value)) {
        let Op::Local(local) = &body[value].op else { continue };
        let bytes = match body[value].operands.first().map(|&count| evaluator.signed(count)) {
            None => local.bytes,
            Some(count) if count.varies() => u64::MAX,
            Some(count) => {
                tests.push(
                    at_most(count * i128::from(local.bytes), MOST_BYTES_OF_VARIABLE_ARRAY).into(),
                );
                MOST_BYTES_OF_VARIABLE_ARRAY as u64
            }
        };
        total = total.saturating_add(bytes);
        let (name, place) = local
            .variable
            .as_ref()
            .map_or(("a local array".into(), body[value].anchor), |v| (v.name.clone(), v.declared));
        largest = largest.max((bytes, name, place));
    }
    obstacles.extend(
        (total > MOST_STACK_BYTES).then(|| (Code::LargeStack.about(largest.1, &[largest.2]), None)),
    );
    tests
}
