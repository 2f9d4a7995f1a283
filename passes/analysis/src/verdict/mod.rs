//! Puts the parts together: a proof for a loop, or what stands in the way of one.

mod counting;
mod guard;
mod hazards;

use crate::accesses::{Access, Effects, Name};
use crate::configuration::Configuration;
use crate::dependence::independence;
use crate::evaluate::Evaluator;
use crate::readable::readable_cells;
use crate::region::{Region, name_of};
use crate::scalars;
use crate::solver::Budget;
use crate::whole::WholeProgram;
use itertools::Itertools;
use parcc_model::assumption::Assumption;
use parcc_model::atom::Atom;
use parcc_model::guard::Test;
use parcc_model::ir::Op;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::{Position, Span};
use parcc_model::program::FunctionId;
use parcc_model::proof::{Proof, Role};
use parcc_model::syntax::UnitSyntax;

/// The solver's budget for one loop: a second or two.
const MOST_ELIMINATIONS: u32 = 60_000;
const MOST_OBSTACLES: usize = 4;

pub struct Question<'q> {
    pub host: FunctionId,
    pub statement: Span,
    /// The syntax of the units that the loop reaches. Without it, macros count as plain numbers.
    pub syntax: &'q [&'q UnitSyntax],
    /// Take it that iterations share no memory, wherever a trace could show that they did not.
    pub trusts_trace: bool,
}

/// What the analysis asks of the profile and of the source text.
pub trait Surroundings: Sync {
    /// Whether the profiled runs made the call at a place.
    fn was_called(&self, place: Position) -> bool;
    /// Whether some text holds a word.
    fn mentions(&self, text: Span, word: &str) -> bool;
    /// The identifier that starts at a place.
    fn word_at(&self, place: Position) -> Option<String>;
}

pub fn prove(
    whole: &WholeProgram,
    question: &Question,
    surroundings: &dyn Surroundings,
) -> Result<Proof, Vec<Obstacle>> {
    let region =
        Region::new(whole, question.host, question.statement).map_err(|obstacle| vec![obstacle])?;
    let (configuration, budget) =
        (Configuration::new(&region, question.syntax), Budget::new(MOST_ELIMINATIONS));
    let effects = Effects::of(&region);
    let mut evaluator = Evaluator::new(&region, &configuration, &budget, effects.written());

    let mut obstacles = Vec::new();
    let mut tests = hazards::rule_out(&mut evaluator, &effects, surroundings, &mut obstacles);
    // On one thread, a hazard could still leave the loop or change its bound.
    let avoids_hazard = !tests.is_empty() && !effects.hazards.is_empty();
    let counting = counting::counting(&mut evaluator);
    let counter = evaluator
        .tested(region.id)
        .map(|tested| tested.phi)
        .filter(|&phi| evaluator.advance(phi).is_some());
    let scalars = scalars::classify(&mut evaluator, counter, &mut obstacles);
    let nest = counting::nest(&mut evaluator);
    let (mut protects_reliance, mut is_observed) = (false, false);
    if obstacles.iter().all(|obstacle| obstacle.code == Code::CarriedVariable) {
        let accesses = effects.accesses(&mut evaluator);
        match independence(&accesses, &Atom::Counter(region.site_of_loop(region.id)), &budget) {
            // A trace does not see into library functions.
            Err(_)
                if question.trusts_trace
                    && !accesses.iter().any(|access| {
                        access.is_write && access.objects.meets(&effects.untraced)
                    }) =>
            {
                is_observed = true
            }
            Ok(found) => {
                (_, protects_reliance) = (tests.extend(found.tests), found.protects_reliance)
            }
            Err(_) if budget.is_spent() => obstacles.push(Code::Budget.at(region.span.start)),
            Err((write, other)) => obstacles.push(
                Code::Dependence
                    .about(name(&region, write, surroundings), &[write.position, other.position]),
            ),
        }
    }
    obstacles.extend(counting.as_ref().err().cloned());
    if obstacles.is_empty() {
        obstacles.extend(hazards::of_process(&region, &effects));
    }
    let (Ok(counting), true) = (counting, obstacles.is_empty()) else {
        obstacles.sort_by_key(|obstacle| obstacle.code);
        return Err(obstacles
            .into_iter()
            .dedup_by(|a, b| {
                a.code == b.code && (a.code != Code::CarriedVariable || a.subject == b.subject)
            })
            .take(MOST_OBSTACLES)
            .collect());
    };

    // What the evaluation rests on also decides the roles of variables, and the trip count.
    let dropped = scalars
        .roles
        .iter()
        .filter(|(_, role)| matches!(role, Role::Private { keeps_last: false, .. }))
        .map(|(variable, _)| variable);
    let dropped = dropped.chain(Some(&counting.variable).filter(|_| !counting.is_used_after));
    let (more_pins, more_ties) =
        configuration.hiding(&region, &dropped.collect_vec(), surroundings);
    let (provisos, pins) = (evaluator.provisos.clone(), [&evaluator.pins[..], &more_pins].concat());
    let readable = readable_cells(&mut evaluator);
    let relies_on_evaluation =
        scalars.roles.iter().any(|(_, role)| matches!(role, Role::Linear(_)));
    let grounds = guard::simplify(
        &mut evaluator,
        counting.needs.into_iter().chain(provisos).map(Test::from).collect(),
        false,
    );
    let pins: Vec<_> = pins.into_iter().unique().map(Test::Unchanged).collect();
    let tests = guard::simplify(&mut evaluator, tests, true);
    let privatises = !scalars.roles.is_empty();
    Ok(Proof {
        counter: counting.variable,
        is_counter_used_after: counting.is_used_after,
        entry_test: counting.entry_test,
        compared: scalars.compared,
        needs_original: protects_reliance
            || avoids_hazard
            || !grounds.is_empty()
            || !more_pins.is_empty()
            || (!pins.is_empty() && privatises)
            || (!tests.is_empty() && (relies_on_evaluation || !region.lifted.is_empty())),
        variables: scalars.roles,
        guard: guard::simplify(&mut evaluator, [pins, grounds, tests].concat(), false),
        readable,
        ties: configuration.ties.iter().cloned().chain(more_ties).unique().collect(),
        lengths: configuration.symbolic_lengths(),
        assumptions: [
            (scalars.reorders_floats, Assumption::FloatReorder),
            (is_observed, Assumption::Observed),
        ]
        .into_iter()
        .filter_map(|(is_made, assumption)| is_made.then_some(assumption))
        .collect(),
        private_places: region
            .values()
            .filter(|&value| matches!(region.body[value].op, Op::Get(_) | Op::Set(_)))
            .map(|value| region.body[value].position)
            .unique()
            .collect(),
        is_irregular: counting::is_irregular(&region, &nest),
        nest,
    })
}

fn name(region: &Region, access: &Access, surroundings: &dyn Surroundings) -> String {
    let program = &region.whole.program;
    let (body, address) = match &access.name {
        Name::Given(name) => return name.clone(),
        Name::Address(address) => (&region.body, *address),
        Name::InCallee(function, address) => (&program.functions[*function].body, *address),
    };
    name_of(program, body, address, &|place| surroundings.word_at(place))
}
