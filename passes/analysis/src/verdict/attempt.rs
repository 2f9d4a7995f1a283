//! One attempt at a proof.

use super::counting::{self, Counting};
use super::{
    Question, Surroundings, Target, guard, hazards, input, observed, ordering, producer, stages,
    targets,
};
use crate::accesses::{Access, Effects, Name, Standing};
use crate::configuration::Configuration;
use crate::evaluate::Evaluator;
use crate::readable::readable_cells;
use crate::region::{Region, name_of};
use crate::remedies::{Outcome, Search};
use crate::scalars::{self, Scalars};
use crate::solver::Budget;
use itertools::Itertools;
use parcc_model::assumption::Assumption;
use parcc_model::atom::Atom;
use parcc_model::guard::{Fact, Test};
use parcc_model::ir::ValueId;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::poly::Poly;
use parcc_model::position::Span;
use parcc_model::proof::{Given, Proof, Role};
use parcc_model::remedy::{Expense, Ordered, Remedies};
use parcc_model::syntax::Head;
use std::collections::BTreeSet;

/// The solver's budget for one attempt: a second or two.
pub const MOST_ELIMINATIONS: u32 = 60_000;
const MOST_OBSTACLES: usize = 4;

pub struct Case<'c> {
    pub region: &'c Region<'c>,
    pub configuration: &'c Configuration,
    pub effects: &'c Effects<'c>,
    pub question: &'c Question<'c>,
    pub surroundings: &'c dyn Surroundings,
    pub targets: &'c [Target],
}

pub struct Failure {
    pub obstacles: Vec<Obstacle>,
    /// The integers from outside that addresses, bounds and branches used.
    pub inputs: Vec<(Atom, ValueId)>,
    /// The tests of its loops.
    pub bounds: Vec<Poly>,
    /// The texts that would each have to run in order, if that could remove every obstacle.
    pub offenders: Option<Vec<Span>>,
}

/// The obstacles so far, each with the text that takes part in it, if order would remove it.
pub type Obstacles = Vec<(Obstacle, Option<Span>)>;

#[derive(Clone, Copy, Default)]
pub struct Order<'o> {
    /// The stages that each run in the order of the iterations.
    pub serial: &'o [Span],
    /// Input may be in an earlier one than output.
    pub splits_streams: bool,
}

impl Order<'_> {
    pub fn stage_of(&self, text: Span) -> Option<usize> {
        self.serial.iter().position(|it| it.contains(text.start) && it.contains(text.end))
    }
}

impl Case<'_> {
    pub fn attempt(&self, given: &[Given], order: Order) -> Result<Proof, Failure> {
        let is_ordered = !order.serial.is_empty();
        let (region, budget) = (self.region, Budget::new(MOST_ELIMINATIONS));
        let mut evaluator =
            Evaluator::new(region, self.configuration, &budget, self.effects.written());
        evaluator.given = given;
        evaluator.buffers = input::buffers(self);
        let mut obstacles = Obstacles::new();
        let (counting, mut producer) = self.counting(&mut evaluator);
        // A search changes its state and reads it again.
        evaluator.may_rely &= !region.whole.calls.is_recursive[region.host];
        let has_input = producer.as_ref().is_some_and(|it| it.reading.is_some());
        let avoided =
            hazards::rule_out(&mut evaluator, self, order, producer.as_ref(), &mut obstacles);
        let calls = self
            .targets
            .iter()
            .map(|it| targets::test(&mut evaluator, it))
            .collect::<Option<Vec<_>>>();
        obstacles.extend(
            calls.is_none().then(|| (Code::UnknownCall.about("a function pointer", &[]), None)),
        );
        let counter = counting
            .as_ref()
            .map_or_else(|_| evaluator.tested(region.id).map(|it| it.phi), |it| it.phi);
        let counter = counter.filter(|&phi| evaluator.advance(phi).is_some());
        let defers = |updates: &[_]| {
            !is_ordered
                && region.whole.has_library_allocator()
                && self.surroundings.affords(region.span, Expense::Deferral(updates))
        };
        let allowed = scalars::Allowed {
            serial: order.serial,
            reorders_floats: self.question.reorders_floats,
            produced: producer.as_ref().map_or(&[], |it| &it.slots),
            defers: &defers,
            surroundings: self.surroundings,
        };
        let scalars = scalars::classify(&mut evaluator, counter, &allowed, &mut obstacles);
        let mut outcome = Outcome::default();
        if obstacles.iter().all(|(obstacle, _)| obstacle.code == Code::CarriedVariable) {
            match self.share_memory(&mut evaluator, producer.as_mut(), &avoided, order) {
                Ok(found) => outcome = found,
                Err(obstacle) => obstacles.push(obstacle),
            }
        }
        obstacles.extend(counting.as_ref().err().map(|obstacle| (obstacle.clone(), None)));
        outcome.remedies.deferred.extend(scalars.deferred.iter().cloned());
        let is_numbered = counting.as_ref().is_ok_and(|it| it.variable.is_none());
        if is_numbered && !avoided.checks.is_empty() {
            obstacles.push((
                Code::Remedy.about("make its error checks first", &[region.span.start]),
                None,
            ));
        }
        outcome.remedies.checks = avoided.checks.clone();
        let leading = producer.as_ref().map_or(0, |it| it.producer.leading);
        let ordered = Ordered { stages: stages::list(self, order.serial, leading), held: None };
        // A thread's scratch memory serves one iteration at a time.
        let can_hold = !outcome.is_scratch_in_stage;
        let held = ordered
            .tail()
            .filter(|_| can_hold && (!is_numbered || (producer.is_some() && !has_input)));
        let held = held.and_then(|tail| ordering::held(self, tail, &scalars.roles));
        outcome.remedies.ordered = is_ordered.then_some(Ordered { held, ..ordered });
        if let Some(found) = producer {
            // An iteration that ends the run need not have a valid successor.
            let is_in_stage = order.serial.iter().any(|it| found.leads_into(*it));
            obstacles.extend(
                (avoided.may_end() || is_in_stage)
                    .then(|| (Code::NotCounted.at(region.span.start), None)),
            );
            outcome.remedies.producer = Some(found.producer);
        }
        let takes_turns = is_ordered || !outcome.remedies.deferred.is_empty();
        let unordered = scalars.roles.iter().filter(|(_, role)| takes_turns && role.needs_order());
        obstacles.extend(unordered.map(|(variable, _)| {
            (Code::CarriedVariable.about(&variable.name, &[]), scalars::uses(region, variable))
        }));
        if obstacles.is_empty() {
            obstacles.extend(
                hazards::of_process(region, self.effects, is_ordered || has_input)
                    .map(|it| (it, None)),
            );
        }
        let (Ok(counting), true) = (counting, obstacles.is_empty()) else {
            return Err(failure(obstacles, &mut evaluator));
        };
        let assumptions = [
            (avoided.may_fail, Assumption::ErrorOrder),
            (
                order.splits_streams || (has_input && self.question.reads_ahead),
                Assumption::ReadAhead,
            ),
            (outcome.rests_on_trace, Assumption::Observed),
            (scalars.reorders_floats || outcome.reorders_floats, Assumption::FloatReorder),
        ];
        let assumptions =
            assumptions.into_iter().filter_map(|(is_needed, it)| is_needed.then_some(it)).collect();
        // On one thread, a hazard could still leave the loop or change its bound.
        outcome.needs_original |= !avoided.tests.is_empty() && !self.effects.hazards.is_empty();
        outcome.needs_original |= !self.targets.is_empty();
        outcome.tests.splice(0..0, calls.into_iter().flatten().chain(avoided.tests));
        Ok(self.proof(&mut evaluator, counting, scalars, outcome, assumptions))
    }

    fn counting(
        &self,
        evaluator: &mut Evaluator,
    ) -> (Result<Counting, Obstacle>, Option<producer::Found>) {
        let head = self.question.loop_syntax().map(|syntax| &syntax.head);
        let counting =
            counting::counting(evaluator, !matches!(head, Some(Head::Parts { counter: None, .. })));
        let breaks = self.effects.hazards.iter().any(|it| it.obstacle.code == Code::EarlyExit)
            || self.question.loop_syntax().is_some_and(|it| !it.body.movable.is_empty());
        let is_open_ended =
            breaks || counting.as_ref().is_err_and(|it| it.code == Code::NotCounted);
        match is_open_ended.then(|| producer::find(evaluator, self)).flatten() {
            Some(found) => (Ok(Counting::default()), Some(found)),
            None => (counting, None),
        }
    }

    fn share_memory(
        &self,
        evaluator: &mut Evaluator,
        producer: Option<&mut producer::Found>,
        avoided: &hazards::Avoided,
        order: Order,
    ) -> Result<Outcome, (Obstacle, Option<Span>)> {
        let (region, budget) = (self.region, evaluator.budget);
        let anchor = |access: &Access| access.instruction.map(|it| region.body[it].anchor);
        let mut accesses = self.effects.accesses_in_stages(evaluator, order.serial);
        for access in &mut accesses {
            if access.facts.iter().any(|fact| avoided.flags.contains(fact)) {
                access.standing = Standing::Impossible;
            } else if let Some(stage) = anchor(access).and_then(|at| order.stage_of(at.into())) {
                access.standing = Standing::Staged(stage);
            }
        }
        let runs_ahead = producer.is_some();
        if producer.is_some_and(|it| it.settle(evaluator, &mut accesses).is_none()) {
            return Err((Code::NotCounted.at(region.span.start), None));
        }
        let (question, surroundings) = (self.question, self.surroundings);
        let mut search = Search {
            evaluator,
            question,
            surroundings,
            accesses,
            may_fail: avoided.may_end(),
            is_ordered: !order.serial.is_empty(),
            has_guessed_targets: !self.targets.is_empty(),
        };
        let (write, other) = match search.run() {
            Ok(outcome) => return Ok(outcome),
            Err((write, other)) => (&search.accesses[write], &search.accesses[other]),
        };
        if question.trusts_trace
            && let Some(outcome) = observed::outcome(self, &search.accesses, runs_ahead)
        {
            Ok(outcome)
        } else if budget.is_spent() {
            Err((Code::Budget.at(region.span.start), None))
        } else if runs_ahead
            && other.is_relied_on
            && let Some(exit) =
                self.effects.hazards.iter().find(|it| it.obstacle.code == Code::EarlyExit)
        {
            Err((exit.obstacle.clone(), None))
        } else {
            let obstacle =
                Code::Dependence.about(self.name(write), &[write.position, other.position]);
            Err((
                obstacle,
                anchor(write).zip(anchor(other)).map(|(a, b)| Span::from(a).hull(b.into())),
            ))
        }
    }

    pub fn proof(
        &self,
        evaluator: &mut Evaluator,
        counting: Counting,
        scalars: Scalars,
        outcome: Outcome,
        assumptions: BTreeSet<Assumption>,
    ) -> Proof {
        let (region, configuration) = (self.region, self.configuration);
        let nest = counting::nest(evaluator);
        // What the evaluation rests on also decides the roles of variables, and the trip count.
        let dropped = scalars
            .roles
            .iter()
            .filter(|(_, role)| matches!(role, Role::Private { keeps_last: false, .. }));
        let dropped = dropped
            .map(|(variable, _)| variable)
            .chain(counting.variable.iter().filter(|_| !counting.is_used_after));
        let (more_pins, more_ties) =
            configuration.hiding(region, &dropped.collect_vec(), self.surroundings);
        let (provisos, pins) =
            (evaluator.provisos.clone(), [&evaluator.pins[..], &more_pins].concat());
        let readable = [readable_cells(evaluator), outcome.readable].concat();
        let grounds = guard::simplify(
            evaluator,
            counting.needs.into_iter().chain(provisos).map(Test::from).collect(),
            false,
        );
        let pins = pins.into_iter().unique().map(Test::Unchanged).collect_vec();
        let tests = guard::simplify(evaluator, outcome.tests, outcome.remedies.copies.is_empty());
        let given = evaluator
            .given
            .iter()
            .map(|it| Fact::zero(Poly::from(&it.atom) - i128::from(it.value)).into());
        let relies_on_evaluation = !region.lifted.is_empty()
            || scalars.roles.iter().any(|(_, role)| matches!(role, Role::Linear(_)));
        let is_plain = outcome.remedies == Remedies::default() && outcome.roles.is_empty();
        Proof {
            counter: counting.variable,
            is_counter_used_after: counting.is_used_after,
            test_assigns: counting::test_assigns(region),
            tasks: None,
            entry_test: counting.entry_test,
            compared: scalars.compared,
            needs_original: outcome.needs_original
                || !is_plain
                || !evaluator.given.is_empty()
                || !grounds.is_empty()
                || !more_pins.is_empty()
                || (!pins.is_empty() && !scalars.roles.is_empty())
                || (!tests.is_empty() && relies_on_evaluation),
            variables: [scalars.roles, outcome.roles].concat(),
            is_recursive: region
                .whole
                .reached_from(region.host, region.span)
                .contains(&region.host),
            remedies: outcome.remedies,
            constants: evaluator.given.to_vec(),
            globals: region.whole.globals_named(region.host, region.span).collect(),
            guard: given
                .chain(guard::simplify(evaluator, [pins, grounds, tests].concat(), false))
                .collect(),
            readable,
            ties: configuration.ties.iter().cloned().chain(more_ties).unique().collect(),
            lengths: configuration.symbolic_lengths(),
            assumptions,
            private_places: observed::private_places(region).unique().collect(),
            scratch_places: outcome.scratch_places,
            is_irregular: counting::is_irregular(region, &nest),
            nest,
        }
    }

    pub fn name(&self, access: &Access) -> String {
        let program = &self.region.whole.program;
        let (body, address) = match &access.name {
            Name::Given(name) => return name.clone(),
            Name::Address(address) => (&self.region.body, *address),
            Name::InCallee(function, address) => (&program.functions[*function].body, *address),
        };
        name_of(program, body, address, &|place| self.surroundings.word_at(place))
    }
}

fn failure(obstacles: Obstacles, evaluator: &mut Evaluator) -> Failure {
    let (region, inputs) = (evaluator.region, evaluator.inputs());
    let loops = region
        .cfg
        .loops
        .iter_enumerated()
        .filter(|(_, it)| region.cfg.loop_contains(region.id, it.header));
    let bounds = loops
        .filter_map(|(id, _)| {
            Some(
                evaluator
                    .stays_while(id)?
                    .value
                    .keep_terms(|atoms| !atoms.iter().any(Atom::varies)),
            )
        })
        .collect();
    let offenders = obstacles.iter().map(|(_, offender)| *offender).collect();
    let obstacles = obstacles.into_iter().map(|(obstacle, _)| obstacle).sorted_by_key(|it| it.code);
    let distinct = obstacles.dedup_by(|a, b| {
        a.code == b.code && (a.code != Code::CarriedVariable || a.subject == b.subject)
    });
    Failure { obstacles: distinct.take(MOST_OBSTACLES).collect(), inputs, bounds, offenders }
}
