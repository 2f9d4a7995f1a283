//! The sentence that tells a reviewer why a patch is safe.

use crate::spelling::Speller;
use itertools::Itertools;
use parcc_model::assumption::Assumption;
use parcc_model::proof::{Proof, Role};
use parcc_model::remedy::Purpose;

pub fn comment(proof: &Proof, speller: &Speller, is_guarded: bool) -> String {
    let combined = proof.variables.iter().filter(|(_, role)| {
        matches!(role, Role::Reduction { .. } | Role::SummedParts(_) | Role::Extreme { .. })
    });
    let combined = combined.map(|(variable, _)| &variable.name).join(", ");
    let compared = speller
        .compared
        .iter()
        .map(|text| text.trim_start_matches("(const char *)").trim_start_matches('&'));
    let is_observed = proof.assumptions.contains(&Assumption::Observed);
    let mut text =
        format!("Iterations are {}independent", if is_observed { "taken to be " } else { "" });
    if !combined.is_empty() {
        text += &format!(
            ", apart from {combined}{}",
            if is_guarded && proof.remedies.producer.is_none() { "," } else { "" }
        );
    }
    let remedies = &proof.remedies;
    match compared.unique().collect_vec()[..] {
        _ if !remedies.inspections.is_empty() => text += " if the check finds no overlap",
        _ if remedies.producer.as_ref().is_some_and(|it| it.node.is_some()) => {
            text += " if their nodes are distinct"
        }
        [] if remedies.producer.is_some() => {}
        _ if !remedies.checks.is_empty() => text += " if none of them is going to fail",
        [first, second] if !(first.to_owned() + second).contains('/') => {
            text += &format!(" while {first} and {second} do not overlap")
        }
        [_, ..] => text += " while what they write overlaps no other array",
        [] if is_guarded => text += " while the condition holds",
        [] => {}
    }
    let is_scratch = |purpose| matches!(purpose, Purpose::Scratch { .. });
    let measures = [
        (
            remedies.copies.iter().any(|it| is_scratch(it.purpose)),
            "each thread has its own scratch memory",
        ),
        (
            remedies.copies.iter().any(|it| matches!(it.purpose, Purpose::Sums { .. }))
                || !remedies.totals.is_empty(),
            "each thread has its own sums",
        ),
        (
            remedies.copies.iter().any(|it| it.purpose == Purpose::State),
            "each thread searches with its own state",
        ),
        (remedies.producer.is_some(), "the head runs ahead in batches"),
        (!remedies.deferred.is_empty(), "additions are made in their original order"),
        (remedies.ordered.iter().any(|it| it.tail().is_some()), "the last statements run in order"),
        (remedies.ordered.iter().any(|it| it.tail().is_none()), "each marked stage runs in order"),
    ];
    let measures = measures.iter().filter(|it| it.0).map(|it| format!("; {}", it.1)).join("");
    proof.assumptions.iter().fold(text + &measures + ".", |text, assumption| {
        format!("{text} Assumes that {}.", assumption.statement())
    })
}
