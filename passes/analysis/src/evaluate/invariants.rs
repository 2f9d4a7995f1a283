//! Bounds of variables that advance irregularly, as the indices of a merge or a partition do.
//!
//! Many bounds are guessed. Those that fail to hold at their loop's start, or after an iteration that
//! began with all of them, are dropped, until the rest hold each other up.

use super::Evaluator;
use crate::region::Region;
use crate::solver::System;
use itertools::Itertools;
use parcc_model::cfg::{BlockId, LoopId};
use parcc_model::guard::{Fact, Sign};
use parcc_model::ir::{Op, Type, ValueId};
use parcc_model::poly::Poly;

const MOST_VARIABLES: usize = 5;
/// How many joins of paths are taken apart in one proof.
const MOST_JOINS: u32 = 4;

/// A weighted sum of values, plus a constant, has a sign whenever a block starts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Invariant {
    pub block: BlockId,
    pub terms: Vec<(i128, ValueId)>,
    pub constant: i128,
    pub sign: Sign,
}

/// The invariants of a region's inner loops, after those that are `given`, whose values are bounds too.
pub fn find<'r>(given: &[Invariant], fresh: &dyn Fn() -> Evaluator<'r>) -> Vec<Invariant> {
    let region = fresh().region;
    let limits = given.iter().flat_map(|it| &it.terms).map(|it| it.1).collect_vec();
    let inner = region.cfg.loops.indices().filter(|&id| id != region.id);
    let mut guessed = inner.flat_map(|id| guesses(region, id, &limits)).collect_vec();
    // Going by the starts alone keeps the facts few before iterations are looked at.
    for with_iterations in [false, true] {
        loop {
            let (mut evaluator, count) = (fresh(), guessed.len());
            evaluator.invariants = [given, &guessed].concat();
            guessed.retain(|it| {
                let mut edges = region.cfg.predecessors[it.block]
                    .iter()
                    .filter(|&&from| with_iterations || !region.cfg.dominates(it.block, from));
                edges.all(|&from| evaluator.holds_on_edge(it, from, MOST_JOINS))
            });
            if guessed.len() == count {
                break;
            }
        }
    }
    [given, &guessed].concat()
}

fn guesses(region: &Region, id: LoopId, limits: &[ValueId]) -> Vec<Invariant> {
    let (body, block) = (&region.body, region.cfg.loops[id].header);
    let is_index = |value: &ValueId| matches!(body[*value].ty, Type::Integer { bits: 32.. });
    let variables = body
        .phis(block)
        .filter(is_index)
        .filter_map(|phi| Some((phi, region.first_and_next(phi)?.0)))
        .take(MOST_VARIABLES)
        .collect_vec();
    let code = region.cfg.loops[id].blocks.iter().flat_map(|&it| &body.blocks[it].values);
    let compared = code
        .filter(|&&it| matches!(body[it].op, Op::Compare { .. }))
        .flat_map(|&it| &body[it].operands);
    let is_before = |it: &&ValueId| {
        region.home(**it) != block && region.cfg.dominates(region.home(**it), block)
    };
    let bounds = compared
        .filter(is_before)
        .chain(limits)
        .copied()
        .chain(variables.iter().flat_map(|it| [it.0, it.1]));
    let bounds = bounds.filter(is_index).unique().collect_vec();
    let pairs =
        variables.iter().cartesian_product(bounds).filter(|(variable, bound)| variable.0 != *bound);
    let orders = itertools::iproduct!(pairs, [1, -1], [-1, 0, 1]).map(
        |((variable, bound), side, constant)| Invariant {
            block,
            terms: vec![(side, variable.0), (-side, bound)],
            constant,
            sign: Sign::NotNegative,
        },
    );
    let sums = variables.iter().permutations(3).filter(|it| it[1] < it[2]).map(|three| {
        let terms =
            three.iter().zip([1, -1, -1]).flat_map(|(it, side)| [(side, it.0), (-side, it.1)]);
        Invariant { block, terms: terms.collect(), constant: 0, sign: Sign::Zero }
    });
    orders.chain(sums).collect()
}

impl Evaluator<'_> {
    pub(super) fn meaning(&mut self, invariant: &Invariant) -> Fact {
        let sum = |sum: Poly, &(weight, value): &(i128, ValueId)| sum + self.signed(value) * weight;
        Fact {
            value: invariant.terms.iter().fold(invariant.constant.into(), sum),
            sign: invariant.sign,
        }
    }

    fn holds_on_edge(&mut self, claim: &Invariant, from: BlockId, joins: u32) -> bool {
        let (region, body) = (self.region, &self.region.body);
        let sent = |&(weight, value): &(i128, ValueId)| {
            let incoming = body
                .incoming(value)
                .find(|edge| edge.0 == from && region.home(value) == claim.block);
            (weight, incoming.map_or(value, |edge| edge.1))
        };
        let terms = claim.terms.iter().map(sent).collect_vec();
        let facts = [self.facts(from).to_vec(), self.edge_facts(from, claim.block)].concat();
        let meaning = self.meaning(&Invariant { terms: terms.clone(), ..*claim });
        if !meaning.value.is_lost() && System::new(facts, self.budget).implies(&meaning) {
            return true;
        }
        let is_join = |&it: &ValueId| {
            joins > 0
                && matches!(body[it].op, Op::Phi { .. })
                && region.first_and_next(it).is_none()
        };
        let join = terms.iter().map(|it| it.1).filter(is_join).max_by_key(|&it| region.site(it));
        join.map(|it| region.home(it)).is_some_and(|block| {
            let claim = Invariant { block, terms, ..*claim };
            let is_header = region.cfg.loops.iter().any(|it| it.header == block);
            !is_header
                && region.cfg.predecessors[block]
                    .iter()
                    .all(|&from| self.holds_on_edge(&claim, from, joins - 1))
        })
    }
}
