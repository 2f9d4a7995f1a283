//! Whether an iteration has itself written all that a read finds.
//!
//! For each write, the values of its loops' counters at which it would hit the read's bytes are
//! guessed by division. That it then runs, comes first and does hit them is a list of facts, so a bad
//! guess costs only precision. The read is covered if it cannot escape all those lists.

use crate::accesses::{Access, Bytes};
use crate::dependence::subscripts::escapes;
use crate::evaluate::Evaluator;
use crate::region::Region;
use crate::solver::{System, at_most};
use itertools::Itertools;
use parcc_model::atom::{Atom, Function, Site};
use parcc_model::cfg::{BlockId, LoopId};
use parcc_model::guard::{Fact, Test};
use parcc_model::ir::{Type, ValueId};
use parcc_model::poly::Poly;
use rustc_hash::FxHashSet;

/// A guard with more tests than this for one array is unlikely to hold.
const MOST_TESTS: usize = 16;
/// Writes with a stride up to this may fill an array by turns.
const MOST_INTERLEAVED_BYTES: i128 = 64;

pub struct Cover<'c, 'r> {
    evaluator: &'c mut Evaluator<'r>,
    writes: Vec<Sure>,
    /// The strides of all the accesses that are not plain numbers.
    dimensions: Vec<Poly>,
    tests: Vec<Fact>,
}

/// A write that happens for all values of its loops' counters at which the conditions hold.
struct Sure {
    bytes: Bytes,
    conditions: Vec<Fact>,
    /// What follows from its happening, such as the limits of its subscripts.
    facts: Vec<Fact>,
    moment: Moment,
}

struct Moment {
    /// Those inside the region's own, outermost first.
    loops: Vec<LoopId>,
    /// `None` for the end of the iteration.
    site: Option<Site>,
}

impl Moment {
    fn of(region: &Region, instruction: ValueId) -> Self {
        Self {
            loops: region.inner_loops(region.home(instruction)),
            site: Some(region.site(instruction)),
        }
    }

    /// Where it stands in the body of the loop at a depth.
    fn rank(&self, region: &Region, depth: usize) -> u32 {
        self.loops
            .get(depth)
            .map(|&id| region.site_of_loop(id))
            .or(self.site)
            .map_or(u32::MAX, |site| site.order)
    }
}

impl<'c, 'r> Cover<'c, 'r> {
    pub fn new(evaluator: &'c mut Evaluator<'r>, accesses: &[&Access]) -> Self {
        let region = evaluator.region;
        let exact = accesses
            .iter()
            .filter_map(|access| Some((access, access.bytes.as_ref()?, access.instruction?)));
        let (mut read, mut alike) =
            (FxHashSet::default(), Vec::<(&Bytes, Vec<ValueId>, &[Fact])>::new());
        let mut dimensions = Vec::new();
        for (access, bytes, instruction) in exact {
            let strides = bytes
                .start
                .atoms()
                .filter(|atom| atom.varies())
                .map(|atom| bytes.start.coefficient(atom));
            dimensions.extend(
                strides
                    .filter(|stride| stride.degree() > 0 && !stride.varies())
                    .map(|it| positive(&it).0),
            );
            let level = |value: ValueId| region.cfg.innermost_loop[region.home(value)];
            // What has been read before is covered by other writes, if at all.
            if !access.is_write {
                read.insert((bytes, region.home(instruction)));
            } else if !read.contains(&(bytes, region.home(instruction))) {
                match alike
                    .iter_mut()
                    .find(|(other, by, _)| *other == bytes && level(by[0]) == level(instruction))
                {
                    Some((_, by, facts)) => (_, *facts) = (by.push(instruction), &[]),
                    None => alike.push((bytes, vec![instruction], &access.facts)),
                }
            }
        }
        let mut writes = Vec::new();
        for (bytes, by, facts) in alike {
            let singly = by.iter().map(|&write| (region.home(write), write));
            for (block, write) in
                joint_block(region, &by).zip(by.last().copied()).into_iter().chain(singly)
            {
                let moment = Moment::of(region, write);
                let is_past_tests = moment.loops.iter().all(|&id| {
                    region
                        .test_of(id)
                        .is_some_and(|test| test.0 != block && region.cfg.dominates(test.0, block))
                });
                if let Some(conditions) = evaluator.conditions_of(block).filter(|_| is_past_tests) {
                    writes.push(Sure {
                        bytes: bytes.clone(),
                        conditions,
                        facts: facts.to_vec(),
                        moment,
                    });
                }
            }
        }
        Self {
            evaluator,
            writes,
            dimensions: dimensions.into_iter().unique().collect(),
            tests: Vec::new(),
        }
    }

    pub fn covers_read(&mut self, read: &Access) -> bool {
        read.instruction.is_some_and(|it| self.covers(read, &Moment::of(self.evaluator.region, it)))
    }

    /// Forgets the writes that some iterations make differently from others.
    pub fn keep_uniform(&mut self) {
        let region = self.evaluator.region;
        self.writes.retain(|write| write.atoms_beside(region, &write.moment.loops).is_empty());
    }

    /// Whether the bytes of an access have been written by the end of the iteration.
    pub fn covers_at_end(&mut self, access: &Access) -> bool {
        let site = access.instruction.map(|write| self.evaluator.region.site(write));
        self.writes.iter().any(|write| write.moment.site == site)
            || self.covers(access, &Moment { loops: Vec::new(), site: None })
    }

    /// Whether a test so far may hold at one entry of the loop and fail at the next.
    pub fn depends_on_input(&self) -> bool {
        self.tests.iter().any(|test| test.value.built().degree() > 0)
    }

    pub fn into_tests(self) -> impl Iterator<Item = Test> {
        self.tests.into_iter().map(Test::from)
    }

    fn covers(&mut self, access: &Access, moment: &Moment) -> bool {
        let Some(mut bytes) = access.bytes.clone() else {
            return false;
        };
        let mut facts = access.facts.clone();
        // A wide read may be covered piece by piece.
        let unit = self
            .writes
            .iter()
            .filter_map(|write| write.bytes.count.as_constant())
            .filter(|&it| it > 0)
            .min();
        if let Some((unit, pieces, by)) = unit.and_then(|unit| {
            Some((unit, bytes.count.divide_exactly(&unit.into())?, access.instruction?))
        }) && pieces.as_constant() != Some(1)
        {
            let piece = Poly::from(Atom::Unknown(
                Site { is_twin: true, ..self.evaluator.region.site(by) },
                Type::Integer { bits: 64 },
            ));
            facts.extend([at_most(0, piece.clone()), at_most(&piece + 1, pieces)]);
            bytes = Bytes { start: bytes.start + piece * unit, count: unit.into() };
        }
        let system = System::new(facts.clone(), self.evaluator.budget);
        let mut ways = self
            .writes
            .iter()
            .flat_map(|write| self.ways(write, &bytes, moment, &system))
            .collect_vec();
        ways.sort_by_key(Vec::len);
        self.exhausts(&facts, &mut Vec::new(), &ways.into_iter().unique().collect_vec())
    }

    /// Whether one of the ways holds in full wherever the facts and the case do.
    fn exhausts(&mut self, facts: &[Fact], case: &mut Vec<Fact>, ways: &[Vec<Fact>]) -> bool {
        let (budget, known) = (self.evaluator.budget, case.len());

        let general = System::new(facts.iter().chain(&self.tests).cloned().collect(), budget);
        let system = general.with(case.clone());
        let Some(index) = ways.iter().position(|way| !system.refutes(way)) else {
            let Some(tests) = escapes(&general, case).filter(|_| !budget.is_spent()) else {
                return false;
            };
            self.tests.extend(tests.into_iter().flatten().min_by_key(oddness));
            return self.tests.len() <= MOST_TESTS;
        };
        let is_covered = !budget.is_spent()
            && ways[index].iter().all(|fact| {
                if general.with(case.clone()).implies(fact) {
                    return true;
                }
                case.push(fact.negated());
                let is_covered = self.exhausts(facts, case, &ways[index + 1..]);
                case.pop();
                case.push(fact.clone());
                is_covered
            });
        case.truncate(known);
        is_covered
    }

    /// Lists of facts, under each of which a write has covered some bytes by a moment.
    fn ways(
        &self,
        write: &Sure,
        bytes: &Bytes,
        moment: &Moment,
        system: &System,
    ) -> Vec<Vec<Fact>> {
        let (region, loops, mut found) = (self.evaluator.region, &write.moment.loops, Vec::new());
        let common = loops.iter().zip(&moment.loops).take_while(|(a, b)| a == b).count();
        let comes_first = write.moment.rank(region, common) < moment.rank(region, common);
        for depth in (0..common + usize::from(comes_first)).rev() {
            let free = loops[depth..].iter().map(|&id| region.counter_of(id)).collect_vec();
            let others = write.atoms_beside(region, &loops[depth..]);
            if loops.get(depth).is_some_and(|&id| {
                others.iter().any(|atom| self.evaluator.varies_in(id, &atom.into()))
            }) {
                continue;
            }
            let origin =
                write.bytes.start.substitute(&|atom| free.contains(atom).then_some(Poly::ZERO));
            let own =
                free.iter().map(|counter| (write.bytes.start.coefficient(counter), Some(counter)));
            let own =
                own.filter(|(stride, _)| *stride != Poly::ZERO && !stride.varies()).collect_vec();
            let lacking = self
                .dimensions
                .iter()
                .filter(|&it| own.iter().all(|(stride, _)| positive(stride).0 != *it));
            let strides = lacking.map(|stride| (stride.clone(), None)).chain(own.clone());
            let strides = strides
                .sorted_by_key(|(stride, _)| std::cmp::Reverse((stride.degree(), stride.content())))
                .collect_vec();
            for quotients in guesses(&bytes.start - origin, &strides) {
                let of = |counter: &Atom| {
                    strides
                        .iter()
                        .position(|it| it.1 == Some(counter))
                        .map_or(Poly::ZERO, |index| quotients[index].clone())
                };
                let at =
                    |value: &Poly| value.substitute(&|atom| free.contains(atom).then(|| of(atom)));
                // A dimension that the write lacks is taken out of the distance, so that it stays linear.
                let lacking =
                    strides.iter().zip(&quotients).filter(|(stride, _)| stride.1.is_none());
                let distance = lacking
                    .clone()
                    .fold(&bytes.start - at(&write.bytes.start), |rest, (stride, times)| {
                        rest - &stride.0 * times
                    });
                let way = (lacking
                    .flat_map(|(_, times)| [at_most(0, times.clone()), at_most(times.clone(), 0)]))
                .chain([
                    at_most(0, distance.clone()),
                    at_most(distance + &bytes.count, at(&write.bytes.count)),
                ])
                .chain(free.iter().map(|counter| at_most(0, of(counter))))
                .chain(write.conditions.iter().map(|fact| fact.map(at)))
                .chain((depth < common).then(|| at_most(of(&free[0]) + 1, &free[0])));
                let way = way
                    .filter(|fact| fact.truth() != Some(true))
                    .map(|fact| fact.reduced())
                    .collect_vec();
                let is_possible = || {
                    !system.refutes(
                        &way.iter()
                            .cloned()
                            .chain(write.facts.iter().map(|fact| fact.map(at)))
                            .collect_vec(),
                    )
                };
                if way.iter().all(|fact| fact.truth().is_none() && !fact.value.is_lost())
                    && is_possible()
                {
                    found.push(way);
                }
            }
        }
        found
    }
}

impl Sure {
    /// What it depends on that varies by itself, apart from the counters of some loops.
    fn atoms_beside(&self, region: &Region, loops: &[LoopId]) -> Vec<Atom> {
        let mut atoms = Vec::new();
        let values = self
            .conditions
            .iter()
            .map(|fact| &fact.value)
            .chain([&self.bytes.start, &self.bytes.count]);
        values.for_each(|value| value.collect_atoms(&mut atoms));
        atoms.retain(|atom| {
            atom.varying_site().is_some() && loops.iter().all(|&id| *atom != region.counter_of(id))
        });
        atoms
    }
}

/// A test is unlikely to hold if it keeps a size small, or says that a subscript would leave its array.
fn oddness(Fact { value, .. }: &Fact) -> impl Ord + use<> {
    let is_limit = value.terms().iter().all(|(atoms, factor)| atoms.is_empty() || *factor < 0);
    (is_limit, value.mentions(&|it| matches!(it, Atom::Macro(_))), value.constant_term().abs())
}

/// The block from which every way passes one of several writes, as with both sides of an `if`.
fn joint_block(region: &Region, writes: &[ValueId]) -> Option<BlockId> {
    let blocks = writes.iter().map(|&write| region.home(write)).collect_vec();
    let above = region
        .cfg
        .dominators(blocks[0])
        .find(|&above| blocks.iter().all(|&block| region.cfg.dominates(above, block)))?;
    let is_level = region.cfg.innermost_loop[above] == region.cfg.innermost_loop[blocks[0]];
    (is_level && !blocks.contains(&above) && region.leads_to(above, &blocks)).then_some(above)
}

/// A stride as it is most likely positive, and the sign that it had.
fn positive(stride: &Poly) -> (Poly, i128) {
    let sign = stride.terms().last().map_or(1, |term| term.1.signum());
    (stride * sign, sign)
}

/// Ways to write a distance as multiples of some strides, largest first, and a small rest.
fn guesses(distance: Poly, strides: &[(Poly, Option<&Atom>)]) -> Vec<Vec<Poly>> {
    let Some(((stride, _), smaller)) = strides.split_first() else { return vec![Vec::new()] };
    let (size, sign) = positive(stride);
    let (whole, rest) = distance.divide(&size);
    let mut quotients = vec![whole.clone()];
    if let Some(size) = size.as_constant().filter(|_| rest != Poly::ZERO) {
        let below = &whole + rest.constant_term().div_euclid(size);
        quotients = vec![below.clone(), below + 1];
        if rest.degree() > 0 && smaller.is_empty() && size <= MOST_INTERLEAVED_BYTES {
            quotients = vec![whole + Function::Floor.of(rest, size.into())];
        }
    }
    let with = |quotient: Poly| {
        let later = guesses(&distance - &quotient * &size, smaller).into_iter();
        later.map(move |later| [vec![&quotient * sign], later].concat())
    };
    quotients.into_iter().flat_map(with).collect()
}
