//! Cuts a guard down to the tests that say something.

use crate::evaluate::Evaluator;
use itertools::Itertools;
use parcc_model::guard::{Fact, Sign, Test};
use parcc_model::poly::Poly;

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
        Test::Any(facts) => Test::Any(facts.iter().map(reduced).unique().collect()),
        other => other,
    });
    let mut tests: Vec<_> = reduced.unique().collect();
    for index in (0..tests.len()).rev() {
        let others = tests.iter().enumerate().filter_map(|(other, test)| match test {
            Test::Any(facts) if other != index && facts.len() == 1 => Some(facts[0].clone()),
            _ => None,
        });
        let known = system.with(others);
        if matches!(&tests[index], Test::Any(facts) if facts.iter().any(|fact| known.implies(fact)))
        {
            tests.remove(index);
        }
    }
    // A range is computed only after the facts that it rests on have been tested.
    tests.sort_by_key(|test| matches!(test, Test::Apart { .. }));
    tests
}

/// The same fact without a common factor.
fn reduced(fact: &Fact) -> Fact {
    let (symbolic, constant) =
        (fact.value.keep_terms(|atoms| !atoms.is_empty()), fact.value.constant_term());
    let factor = symbolic.content();
    if factor <= 1 || (fact.sign != Sign::NotNegative && constant % factor != 0) {
        return fact.clone();
    }
    fact.map(|_| symbolic.divide(&Poly::from(factor)).0 + constant.div_euclid(factor))
}
