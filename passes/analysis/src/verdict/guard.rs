//! Cuts a guard down to the tests that say something.

use crate::evaluate::Evaluator;
use itertools::Itertools;
use parcc_model::guard::{Fact, Sign, Test};

/// `may_assume_iterations` says that the tests do not matter to a loop that has none.
pub fn simplify(
    evaluator: &mut Evaluator,
    tests: Vec<Test>,
    may_assume_iterations: bool,
) -> Vec<Test> {
    let region = evaluator.region;
    let first = region
        .test_of(region.id)
        .filter(|_| may_assume_iterations)
        .and_then(|(test, exit)| region.cfg.successors[test].iter().find(|&&next| next != exit));
    let system = evaluator.system(first.copied().unwrap_or(region.header()));
    let reduced = tests.into_iter().map(|test| match test {
        Test::Any(facts) => Test::Any(facts.iter().map(Fact::reduced).unique().collect()),
        other => other,
    });
    let mut tests: Vec<_> = reduced.unique().collect();
    for index in (0..tests.len()).rev() {
        let others = tests
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != index)
            .filter_map(|(_, test)| only_fact(test).cloned());
        let known = system.with(others);
        if matches!(&tests[index], Test::Any(facts) if facts.iter().any(|fact| known.implies(fact)))
        {
            tests.remove(index);
        }
    }
    for fact in
        tests.clone().iter().filter_map(only_fact).filter(|fact| fact.sign == Sign::NotNegative)
    {
        let opposite = Test::from(Fact::not_negative(-&fact.value));
        if let (Some(first), Some(second)) = (
            tests.iter().position(|test| only_fact(test) == Some(fact)),
            tests.iter().position(|test| *test == opposite),
        ) {
            tests[first] = Fact::zero(fact.value.clone()).into();
            tests.remove(second);
        }
    }
    // A range is computed only after the facts that it rests on have been tested.
    tests.sort_by_key(|test| matches!(test, Test::Apart { .. }));
    tests
}

fn only_fact(test: &Test) -> Option<&Fact> {
    match test {
        Test::Any(facts) => facts.iter().exactly_one().ok(),
        _ => None,
    }
}
