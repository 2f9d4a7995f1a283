//! Tests a loop's accesses for conflicts, and looks for a way around each one that it finds.

mod backtracking;
mod cover;
mod handles;
mod inspection;
mod labels;
mod results;
mod scratch;
mod search;
mod sums;

pub use sums::update;

use crate::accesses::{Access, Standing};
use crate::dependence::{Conflict, Tester, independence, may_meet, repeated_write};
use crate::evaluate::Evaluator;
use crate::solver::System;
use crate::verdict::{Question, Surroundings};
use itertools::Itertools;
use parcc_model::atom::Atom;
use parcc_model::guard::{Fact, Test};
use parcc_model::ir::{Part, ValueId, Variable};
use parcc_model::position::Position;
use parcc_model::proof::Role;
use parcc_model::remedy::{Claim, Copied, Expense, Handle, Purpose, Remedies, Update};
use rustc_hash::FxHashSet;

const MOST_REMEDIES: usize = 40;
/// The number under which accesses are deferred.
const IN_ORDER: usize = 0;

pub struct Search<'s, 'r> {
    pub evaluator: &'s mut Evaluator<'r>,
    pub question: &'s Question<'s>,
    pub surroundings: &'s dyn Surroundings,
    pub accesses: Vec<Access>,
    /// An iteration may end the run, so later ones need not be valid.
    pub may_fail: bool,
    /// Some statements run in order, which leaves no room for deferred updates.
    pub is_ordered: bool,
    /// Other entries of the loop may call other functions.
    pub has_guessed_targets: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub remedies: Remedies,
    pub roles: Vec<(Variable, Role)>,
    pub tests: Vec<Test>,
    /// Where a test fails, the remedies are wrong even on one thread.
    pub needs_original: bool,
    pub reorders_floats: bool,
    pub is_scratch_in_stage: bool,
    pub rests_on_trace: bool,
    pub scratch_places: Vec<[Position; 2]>,
    pub readable: Vec<(Atom, Vec<Fact>)>,
}

/// Each has the indices of the accesses that it settles.
enum Remedy {
    Copy {
        members: Vec<usize>,
        copied: Copied,
        tests: Vec<Test>,
    },
    Total {
        members: Vec<usize>,
        updates: Vec<Update>,
    },
    Parts {
        members: Vec<usize>,
        variable: Variable,
        parts: Vec<Part>,
    },
    Deferral {
        members: Vec<usize>,
        updates: Vec<Update>,
    },
    Inspection {
        members: Vec<usize>,
        claims: Vec<Claim>,
        readable: Vec<(Atom, Vec<Fact>)>,
        tests: Vec<Test>,
    },
}

impl Search<'_, '_> {
    pub fn run(&mut self) -> Result<Outcome, Conflict> {
        let (region, budget) = (self.evaluator.region, self.evaluator.budget);
        results::narrow(self.evaluator, &mut self.accesses);
        let labels = labels::number(&mut self.accesses, 2);
        let (mut tester, mut outcome) = (
            Tester::new(
                region.counter_of(region.id),
                &self.accesses,
                self.evaluator.vectors(),
                budget,
            ),
            Outcome { tests: labels, ..Outcome::default() },
        );
        for number in IN_ORDER + 1.. {
            let found = repeated_write(&mut tester, &self.accesses)
                .map_or_else(|| independence(&mut tester, &self.accesses), Err);
            let conflict @ (write, other) = match found {
                Err(conflict) if number <= MOST_REMEDIES && !budget.is_spent() => conflict,
                found => {
                    let found = found?;
                    outcome.tests.extend(found.tests);
                    outcome.needs_original |= found.protects_reliance;
                    break;
                }
            };
            let never_holds = |&index: &usize| {
                System::new(Vec::new(), budget).refutes(&self.accesses[index].facts)
            };
            if let Some(index) = [write, other].into_iter().find(never_holds) {
                let facts = self.accesses[index].facts.clone();
                let alike =
                    self.accesses.iter_mut().filter(|access| access.facts.starts_with(&facts));
                alike.for_each(|access| access.standing = Standing::Impossible);
                continue;
            }
            let is_open = |&index: &usize| {
                self.accesses[index].is_write
                    && matches!(
                        self.accesses[index].standing,
                        Standing::Shared | Standing::Staged(_)
                    )
            };
            let open = [write, other].into_iter().dedup().filter(is_open).collect_vec();
            let remedy = open.into_iter().filter(|_| self.question.rewrites).find_map(|index| {
                let is_shared = self.accesses[index].standing == Standing::Shared;
                self.scratch(index).or_else(|| {
                    is_shared.then(|| {
                        self.search_state(index)
                            .or_else(|| self.sums(index))
                            .or_else(|| self.inspection(index))
                    })?
                })
            });
            // A flow of values explains a dependence best.
            let is_read = |it: &Access| {
                !it.is_write
                    && write == other
                    && it.base == self.accesses[write].base
                    && may_meet(&self.accesses[write], it)
            };
            let shown =
                || self.accesses.iter().position(is_read).map_or(conflict, |read| (write, read));
            self.apply(remedy.ok_or_else(shown)?, number, &mut outcome);
        }
        Ok(outcome)
    }

    fn apply(&mut self, remedy: Remedy, number: usize, outcome: &mut Outcome) {
        let remedies = &mut outcome.remedies;
        let (members, standing, mut tests) = match remedy {
            Remedy::Copy { members, copied, tests } => {
                outcome.reorders_floats |=
                    matches!(copied.purpose, Purpose::Sums { is_real: true, .. });
                // A clause copies all of a vector.
                if self.is_vector(&self.accesses[members[0]])
                    && matches!(copied.handles[..], [Handle::Pointer(_) | Handle::Indirect(_)])
                {
                    for &index in &members {
                        (self.accesses[index].bytes, self.accesses[index].windows) =
                            (None, Vec::new());
                    }
                }
                outcome.is_scratch_in_stage |=
                    members.iter().any(|&it| self.accesses[it].standing != Standing::Shared);
                remedies.copies.push(copied);
                (members, Standing::Diverted(number), tests)
            }
            Remedy::Total { members, updates } => {
                outcome.reorders_floats |= updates[0].is_real;
                remedies.totals.push(updates);
                (members, Standing::Diverted(number), Vec::new())
            }
            Remedy::Parts { members, variable, parts } => {
                outcome.roles.push((variable, Role::SummedParts(parts)));
                (members, Standing::Diverted(number), Vec::new())
            }
            Remedy::Deferral { members, updates } => {
                remedies.deferred.extend(updates);
                (members, Standing::Diverted(IN_ORDER), Vec::new())
            }
            Remedy::Inspection { members, claims, readable, tests } => {
                remedies.inspections.push(claims);
                outcome.readable.extend(readable);
                (members, Standing::Arranged(number), tests)
            }
        };
        for &index in &members {
            let access = &mut self.accesses[index];
            access.standing = standing;
            tests.extend(access.provisos.iter().cloned().map(Test::from));
        }
        // An access may be left out only for one that has the same standing.
        let mut seen = FxHashSet::default();
        for access in &mut self.accesses {
            let block = access.instruction.map(|it| self.evaluator.region.home(it));
            let is_new = seen.insert((
                access.bytes.clone(),
                access.is_write,
                access.is_relied_on,
                block,
                access.standing,
            ));
            access.is_repeat &= !is_new;
        }
        outcome.needs_original |= !tests.is_empty();
        outcome.tests.extend(tests);
    }

    /// The accesses that go through the same invariant pointer as one, if nothing has settled any.
    fn sharing_base(&self, index: usize) -> Option<Vec<usize>> {
        self.sharing_base_in_stages(index)
            .filter(|all| all.iter().all(|&it| self.accesses[it].standing == Standing::Shared))
    }

    /// The same, where they may stand in serial stages.
    fn sharing_base_in_stages(&self, index: usize) -> Option<Vec<usize>> {
        let base = self.accesses[index].base.as_ref().filter(|base| !base.varies())?;
        let found = self
            .accesses
            .iter()
            .positions(|it| it.base.as_ref() == Some(base) && it.standing != Standing::Impossible)
            .collect_vec();
        found
            .iter()
            .map(|&index| &self.accesses[index])
            .all(|it| {
                matches!(it.standing, Standing::Shared | Standing::Staged(_)) && !it.is_relied_on
            })
            .then_some(found)
    }

    fn impossible(&self) -> Vec<(ValueId, ValueId)> {
        let found = self.accesses.iter().filter(|access| access.standing == Standing::Impossible);
        found.filter_map(|access| access.instruction.zip(access.address)).collect()
    }

    fn is_vector(&self, access: &Access) -> bool {
        access.base.as_ref().is_some_and(|base| self.evaluator.vectors().contains(base))
    }

    fn affords(&self, expense: Expense) -> bool {
        !(self.is_ordered && matches!(expense, Expense::Deferral(_)))
            && self.surroundings.affords(self.evaluator.region.span, expense)
    }
}
