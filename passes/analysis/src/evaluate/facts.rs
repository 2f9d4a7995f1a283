//! What holds in a block, by the branches that lead to it.

use super::Evaluator;
use crate::solver::{System, at_most};
use crate::whole::usual_successors;
use parcc_model::atom::{Atom, Function};
use parcc_model::cfg::BlockId;
use parcc_model::guard::{Fact, Sign};
use parcc_model::ir::{Cast, Domain, Op, Relation, Type, ValueId};
use parcc_model::poly::Poly;
use std::rc::Rc;

/// Past this many facts, only the tests of loops add more.
const MOST_FACTS: usize = 40;
/// How many of the branches above the statement are looked at.
const MOST_BRANCHES_BEFORE: usize = 12;

impl Evaluator<'_> {
    pub fn facts(&mut self, block: BlockId) -> Rc<Vec<Fact>> {
        let region = self.region;
        if !region.cfg.dominates(region.header(), block) {
            return Rc::default();
        }
        let below = |&other: &BlockId| {
            Some(other) != region.cfg.dominator[region.header()] && !self.facts.contains_key(&other)
        };
        let missing: Vec<_> = region.cfg.dominators(block).take_while(below).collect();
        for &next in missing.iter().rev() {
            let mut known = match region.cfg.dominator[next].filter(|_| next != region.header()) {
                Some(above) => self.facts[&above].clone(),
                None => {
                    self.facts.insert(next, Rc::default());
                    Rc::new(self.context())
                }
            };
            // Evaluating the branch may ask for the facts here.
            self.facts.insert(next, known.clone());
            let is_test = |from: BlockId| {
                region.cfg.innermost_loop[from]
                    .and_then(|id| region.test_of(id))
                    .is_some_and(|test| test.0 == from)
            };
            if let [from] = region.cfg.predecessors[next][..]
                && (known.len() < MOST_FACTS + self.invariants.len() || is_test(from))
            {
                for fact in self.edge_facts(from, next) {
                    let fact = fact.map(|value| {
                        System::new(known.to_vec(), self.budget).unwrapped(value, None)
                    });
                    if fact.truth() != Some(true) && !fact.value.is_lost() && !known.contains(&fact)
                    {
                        Rc::make_mut(&mut known).push(fact);
                    }
                }
            }
            for invariant in
                self.invariants.iter().filter(|it| it.block == next).cloned().collect::<Vec<_>>()
            {
                let fact = self.meaning(&invariant);
                if fact.truth() != Some(true) && !fact.value.is_lost() && !known.contains(&fact) {
                    Rc::make_mut(&mut known).push(fact);
                }
            }
            self.facts.insert(next, known);
        }
        self.facts[&block].clone()
    }

    /// What holds when a branch goes a certain way. The first fact, if any, is its condition.
    pub fn edge_facts(&mut self, from: BlockId, to: BlockId) -> Vec<Fact> {
        let region = self.region;
        let (end, successors) =
            (region.body.terminator(from), &region.body.blocks[from].successors);
        if end.op != Op::Branch || successors[0] == successors[1] {
            return Vec::new();
        }
        let own_loop = region.cfg.innermost_loop[from].filter(|&id| {
            region.cfg.loop_contains(region.id, from)
                && region.test_of(id).is_some_and(|test| test.0 == from)
        });
        let Some(id) = own_loop else {
            return self.condition(end.operands[0], successors[0] == to);
        };
        let counter = Poly::from(Atom::Counter(region.site_of_loop(id)));
        match self.trips(id) {
            Some(_) if region.cfg.loop_contains(id, to) => {
                self.stays_while(id).into_iter().collect()
            }
            Some(trips) => vec![Fact::zero(counter - Function::Max.of(trips, Poly::ZERO))],
            None => self.condition(end.operands[0], successors[0] == to),
        }
    }

    /// What holds if a truth value is as given. The first fact, if any, is the value's own meaning.
    pub(super) fn condition(&mut self, value: ValueId, truth: bool) -> Vec<Fact> {
        let (value, truth) = self.region.comparison_behind(value, truth);
        let instruction = &self.region.body[value];
        let operands = &instruction.operands;
        match instruction.op {
            Op::Compare { domain: Domain::Signed | Domain::Unsigned, .. } => {
                let Some((fact, larger)) = self.comparison(value, truth) else { return Vec::new() };
                match larger {
                    Some(larger)
                        if !self.system(self.region.home(value)).is_not_negative(&larger) =>
                    {
                        Vec::new()
                    }
                    Some(larger) => {
                        let smaller = &larger
                            - &fact.value
                            - i128::from(is_strict(instruction.op.clone(), truth));
                        vec![fact, Fact::not_negative(smaller)]
                    }
                    None => vec![fact],
                }
            }
            // `a && b` holds, or `a || b` fails, only by way of `b`.
            Op::Phi { .. } if self.region.first_and_next(value).is_none() => {
                let body = &self.region.body;
                let mut open = body
                    .incoming(value)
                    .filter(|&(_, way)| body.integer(way) != Some(i64::from(!truth)));
                let (Some((from, last)), None) = (open.next(), open.next()) else {
                    return Vec::new();
                };
                // No one fact is the meaning of such a value.
                [
                    vec![Fact::not_zero(self.signed(value) + i128::from(!truth))],
                    self.facts(from).to_vec(),
                    self.condition(last, truth),
                ]
                .concat()
            }
            Op::Cast(Cast::Truncate) | Op::Integer(_) => {
                let flag = self.signed(operands.first().copied().unwrap_or(value));
                vec![if truth { Fact::not_zero(flag) } else { Fact::zero(flag) }]
            }
            _ => Vec::new(),
        }
    }

    /// The meaning of an integer comparison. For an unsigned one in 64 bits, it holds only if the
    /// larger side, which is returned too, is not negative.
    pub(super) fn comparison(
        &mut self,
        value: ValueId,
        truth: bool,
    ) -> Option<(Fact, Option<Poly>)> {
        let body = &self.region.body;
        let (Op::Compare { relation, domain }, &[left, right]) =
            (&body[value].op, &body[value].operands[..])
        else {
            return None;
        };
        let is_signed = match domain {
            Domain::Real => return None,
            domain => *domain == Domain::Signed,
        };
        // Equality holds in either reading, and that of an unsigned counter is the simpler one.
        let is_equality = matches!(relation, Relation::Equal | Relation::NotEqual);
        let is_signed = is_signed
            && !(is_equality && self.signed(left).wraps() && !self.read(left, false).wraps());
        let (left, right, ty) =
            (self.read(left, is_signed), self.read(right, is_signed), body[left].ty);
        let (small, large, gap) = match if truth { *relation } else { relation.negated() } {
            Relation::Equal => return Some((Fact::zero(right - left), None)),
            Relation::NotEqual => return Some((Fact::not_zero(right - left), None)),
            Relation::Less => (left, right, 1),
            Relation::LessOrEqual => (left, right, 0),
            Relation::Greater => (right, left, 1),
            Relation::GreaterOrEqual => (right, left, 0),
        };
        let may_be_huge = !is_signed && ty == Type::Integer { bits: 64 };
        Some((at_most(small + gap, large.clone()), may_be_huge.then_some(large)))
    }

    /// What holds when the statement starts: how its variables were computed, and the branches above.
    fn context(&mut self) -> Vec<Fact> {
        let region = self.region;
        let mut found = Vec::new();
        if self.configuration.is_context_unsure {
            return found;
        }
        let mut held: Vec<_> = self.held.keys().copied().collect();
        held.sort();
        for value in held {
            let Type::Integer { bits } = region.body[value].ty else { continue };
            let named = self.signed(value);
            found.extend(
                self.explain(value, bits, true).map(|computed| Fact::zero(&named - computed)),
            );
            found.extend(
                self.progress_of(value)
                    .map(|(first, sign)| Fact::not_negative((named - first) * sign)),
            );
        }
        let edges = region.cfg.dominators(region.header()).filter_map(|to| {
            match region.cfg.predecessors[to][..] {
                [from] if region.body.terminator(from).op == Op::Branch => Some((from, to)),
                _ => None,
            }
        });
        // A build with `NDEBUG` has no `assert`.
        let edges =
            edges.filter(|&(from, _)| usual_successors(region.whole, &region.body, from).len() > 1);
        for (from, to) in edges.take(MOST_BRANCHES_BEFORE) {
            found.extend(self.edge_facts(from, to));
        }
        let is_useful = |fact: &Fact| {
            fact.truth().is_none()
                && !fact.value.is_lost()
                && fact.value.atoms().all(|atom| !atom.is_pointer())
                && fact.sign != Sign::NotZero
        };
        found.retain(|fact| {
            is_useful(fact)
                && fact.value.mentions(&|atom| !matches!(atom, Atom::Fixed(..) | Atom::Apply(_)))
        });
        found
    }
}

pub(super) fn is_strict(comparison: Op, truth: bool) -> bool {
    matches!(comparison, Op::Compare { relation: Relation::Less | Relation::Greater, .. }) == truth
}
