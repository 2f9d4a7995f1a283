//! Fourier-Motzkin elimination over the integers, with each monomial as a variable of its own.
//!
//! The result is implied by the input. It may be weaker, so only a contradiction is conclusive.

use itertools::Itertools;
use num_integer::gcd;
use parcc_model::guard::{Fact, Sign};
use parcc_model::poly::{Monomial, Poly};
use rustc_hash::FxHashMap;

/// Past these sizes, further consequences are dropped.
const MOST_ROWS: usize = 400;
const LARGEST_COEFFICIENT: i128 = 1 << 50;

/// Each row says that the weighted sum of the variables, plus the constant, is not negative.
type Rows = FxHashMap<Vec<i128>, i128>;

/// What `facts` imply about the monomials that are kept: polynomials that are not negative.
/// `None` if the facts contradict each other. Adds the number of weights that it reads to `work`.
pub fn project<'f>(
    facts: impl Iterator<Item = &'f Fact> + Clone,
    keep: &dyn Fn(&Monomial) -> bool,
    work: &mut usize,
) -> Option<Vec<Poly>> {
    let facts = facts.filter(|fact| fact.sign != Sign::NotZero && !fact.value.is_lost());
    let terms = facts.clone().flat_map(|fact| fact.value.terms());
    let mut variables: Vec<&Monomial> =
        terms.map(|term| &term.0).filter(|atoms| !atoms.is_empty()).collect();
    variables.sort();
    variables.dedup();

    let mut rows = Rows::default();
    for fact in facts {
        let mut weights = vec![0; variables.len()];
        for (atoms, factor) in fact.value.terms() {
            variables.binary_search(&atoms).iter().for_each(|&index| weights[index] = *factor);
        }
        if fact.sign == Sign::Zero {
            add(
                &mut rows,
                weights.iter().map(|weight| -weight).collect(),
                -fact.value.constant_term(),
            )?;
        }
        add(&mut rows, weights, fact.value.constant_term())?;
    }

    let mut pending: Vec<_> =
        (0..variables.len()).filter(|&index| !keep(variables[index])).collect();
    while let Some(next) = cheapest(&rows, &pending) {
        *work += rows.len() * variables.len();
        rows = eliminate(rows, pending.swap_remove(next), work)?;
    }
    let poly = |(weights, constant): (Vec<i128>, i128)| {
        Poly::from_terms(variables.iter().map(|&atoms| atoms.clone()).zip(weights)) + constant
    };
    let mut found: Vec<_> = rows.into_iter().map(poly).filter(|poly| !poly.is_lost()).collect();
    found.sort();
    Some(found)
}

/// Small weights go first, so that the common factors of large ones can still round the bounds.
fn cheapest(rows: &Rows, variables: &[usize]) -> Option<usize> {
    let mut uses = vec![(0, 0, 0); variables.len()];
    for weights in rows.keys() {
        for (&variable, (lower, upper, largest)) in variables.iter().zip(&mut uses) {
            let weight = weights[variable];
            if weight != 0 {
                *(if weight > 0 { lower } else { upper }) += 1;
                *largest = weight.abs().max(*largest);
            }
        }
    }
    let cost = |&(lower, upper, largest): &(usize, usize, i128)| {
        (if lower * upper == 0 { 0 } else { largest }, lower * upper)
    };
    uses.iter().map(cost).position_min()
}

fn eliminate(mut rows: Rows, variable: usize, work: &mut usize) -> Option<Rows> {
    let involved = rows.extract_if(|weights, _| weights[variable] != 0);
    let (lower, upper): (Vec<_>, Vec<_>) = involved.partition(|(weights, _)| weights[variable] > 0);
    for (low, low_constant) in &lower {
        *work += upper.len() * low.len();
        for (high, high_constant) in &upper {
            let (a, b) = (-high[variable], low[variable]);
            let weights = low.iter().zip(high).map(|(low, high)| a * low + b * high).collect();
            add(&mut rows, weights, a * low_constant + b * high_constant)?;
        }
    }
    Some(rows)
}

fn add(rows: &mut Rows, mut weights: Vec<i128>, mut constant: i128) -> Option<()> {
    let divisor = weights.iter().fold(0, |divisor, &weight| {
        if divisor == 1 || weight == 0 { divisor } else { gcd(divisor, weight) }
    });
    if divisor == 0 {
        return (constant >= 0).then_some(());
    }
    if divisor > 1 {
        weights.iter_mut().for_each(|weight| *weight /= divisor);
        constant = constant.div_euclid(divisor);
    }
    let is_tame =
        weights.iter().all(|weight| weight.abs() < LARGEST_COEFFICIENT) && constant.abs() < 1 << 70;
    if is_tame && rows.len() < MOST_ROWS {
        let tightest = rows.entry(weights).or_insert(constant);
        *tightest = constant.min(*tightest);
    }
    Some(())
}
