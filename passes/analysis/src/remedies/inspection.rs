//! Writes through an index array or a row pointer, whose ranges can be compared before the loop.

use super::{Remedy, Search};
use crate::accesses::{Access, Bytes, Standing};
use crate::dependence::{may_meet, ranges};
use itertools::Itertools;
use parcc_model::atom::Atom;
use parcc_model::cfg::{BlockId, LoopId};
use parcc_model::guard::{Fact, Test};
use parcc_model::poly::Poly;
use parcc_model::remedy::Expense;
use parcc_model::remedy::{Claim, INSPECTED};

const MOST_CLAIMS: usize = 6;

/// What accesses have in common whose ranges are claimed together: their pointer, the loop whose
/// counter picks the index or the row, and the cells that hold those.
type Family = (Atom, Option<LoopId>, Vec<Atom>);

impl Search<'_, '_> {
    pub(super) fn inspection(&mut self, write: usize) -> Option<Remedy> {
        let region = self.evaluator.region;
        self.family(&self.accesses[write])
            .filter(|it| it.1 == Some(region.id) && !self.may_fail)?;
        let meets = |other: &Access| {
            other.standing == Standing::Shared && may_meet(&self.accesses[write], other)
        };
        let members = self.accesses.iter().positions(meets).collect_vec();
        let by_family =
            members.iter().map(|&index| Some((self.family(&self.accesses[index])?, index)));
        let by_family = by_family.collect::<Option<Vec<_>>>()?.into_iter().into_group_map();
        // Two ranges of one iteration count as a conflict, which those of one array often would be.
        if by_family.len() > MOST_CLAIMS
            || !by_family.keys().map(|it| &it.0).all_unique()
            || !self.affords(Expense::Inspection(by_family.len()))
        {
            return None;
        }
        let (mut claims, mut tests, mut readable) = (Vec::new(), Vec::new(), Vec::new());
        for ((base, id, _), family) in by_family.into_iter().sorted() {
            let counter = id.map(|id| region.counter_of(id));
            let at = |value: &Poly| {
                value.substitute(&|atom| (Some(atom) == counter.as_ref()).then(|| INSPECTED.into()))
            };
            let accesses = || family.iter().map(|&index| &self.accesses[index]);
            let is_write = accesses().any(|access| access.is_write);
            let parts = accesses().map(|access| {
                let Bytes { start, count } = access.bytes.as_ref()?;
                let facts = access
                    .facts
                    .iter()
                    .map(|fact| fact.map(at))
                    .chain([Fact::not_negative(INSPECTED.into())]);
                Some((Bytes { start: at(start), count: at(count) }, facts.collect()))
            });
            let base = at(&base.into()).as_atom()?.clone();
            let range = ranges::extent(
                &base,
                parts.collect::<Option<_>>()?,
                self.evaluator.budget,
                &mut tests,
            )?;
            let count = id.map_or(Some(1.into()), |id| {
                self.evaluator.trips(id).filter(|trips| !trips.varies())
            })?;
            let mut atoms = Vec::new();
            Test::Apart { first: range.clone(), second: range.clone(), may_be_identical: false }
                .collect_atoms(&mut atoms);
            // Otherwise each iteration claims the same.
            let atoms_vary = atoms.iter().any(is_inspected);
            for cell in
                atoms.into_iter().filter(|atom| matches!(atom, Atom::Cell(_)) && is_inspected(atom))
            {
                let loads = self
                    .evaluator
                    .cells
                    .iter()
                    .filter(|(read, _)| at(&read.into()) == Poly::from(&cell))
                    .map(|it| it.1)
                    .collect_vec();
                readable.push((
                    cell,
                    loads.into_iter().find_map(|load| self.read_in_each(region.home(load), id?))?,
                ));
            }
            (!is_write || atoms_vary).then_some(())?;
            claims.push(Claim { count, range, is_write });
        }
        let mut atoms = Vec::new();
        tests.iter().for_each(|test| test.collect_atoms(&mut atoms));
        (!atoms.contains(&INSPECTED)).then_some(Remedy::Inspection {
            members,
            claims,
            readable,
            tests,
        })
    }

    fn family(&self, access: &Access) -> Option<Family> {
        let (region, mut atoms) = (self.evaluator.region, Vec::new());
        access.bytes.as_ref()?.start.collect_atoms(&mut atoms);
        atoms.retain(|atom| matches!(atom, Atom::Cell(_)) && atom.varies());
        let depends_on = |&id: &LoopId| {
            atoms.iter().any(|cell| cell.mentions(&|atom| *atom == region.counter_of(id)))
        };
        let id = region
            .cfg
            .loops_around(region.home(access.instruction?))
            .filter(depends_on)
            .at_most_one()
            .ok()?;
        let id = id
            .or((access.is_write).then_some(region.id))
            .filter(|_| !atoms.is_empty() || access.is_write);
        (!access.is_write || id == Some(region.id)).then_some((access.base.clone()?, id, atoms))
    }

    /// Invariant facts under which a block runs for each value of a loop's counter.
    fn read_in_each(&mut self, block: BlockId, id: LoopId) -> Option<Vec<Fact>> {
        let region = self.evaluator.region;
        let own_test = (id != region.id).then(|| self.evaluator.counted_test(id)).flatten();
        let others = region
            .cfg
            .loops_around(block)
            .filter(|&other| other != id)
            .map(|other| region.counter_of(other))
            .collect_vec();
        let at_first =
            |value: &Poly| value.substitute(&|atom| others.contains(atom).then_some(Poly::ZERO));
        let entered = (id != region.id).then(|| self.evaluator.stays_while(region.id)).flatten();
        let facts = self
            .evaluator
            .conditions_of(block)?
            .into_iter()
            .filter(|fact| Some(fact) != own_test.as_ref());
        let facts = entered
            .into_iter()
            .chain(facts.rev())
            .map(|fact| fact.map(at_first))
            .filter(|fact| fact.truth() != Some(true))
            .collect_vec();
        facts.iter().all(|fact| !fact.value.varies() && fact.truth().is_none()).then_some(facts)
    }
}

fn is_inspected(atom: &Atom) -> bool {
    atom.mentions(&|inner| *inner == INSPECTED)
}
