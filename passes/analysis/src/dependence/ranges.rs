//! The range of memory that some accesses through one pointer stay within.

use crate::accesses::{Access, Bytes};
use crate::solver::{Budget, System};
use itertools::Itertools;
use parcc_model::atom::{Atom, Function};
use parcc_model::guard::{Extent, Fact, Range, Test};
use parcc_model::poly::Poly;

/// A bound that is the least or greatest of more values than this is not worth spelling.
const MOST_CANDIDATES: usize = 4;

/// Adds to `tests` what the range rests on.
pub fn hull<'a>(
    base: &Atom,
    accesses: impl Iterator<Item = &'a Access>,
    budget: &Budget,
    tests: &mut Vec<Test>,
) -> Option<Range> {
    if let Atom::Address(_) = base {
        return Some(Range { base: base.clone(), extent: None });
    }
    let parts = accesses.map(|access| {
        Some((access.windows.first().or(access.bytes.as_ref())?.clone(), access.facts.clone()))
    });
    extent(base, parts.collect::<Option<_>>()?, budget, tests)
}

/// The same for some bytes, each with what holds when it is accessed.
pub fn extent(
    base: &Atom,
    parts: Vec<(Bytes, Vec<Fact>)>,
    budget: &Budget,
    tests: &mut Vec<Test>,
) -> Option<Range> {
    // An end is kept negated, so that both are sought as least values.
    let (mut starts, mut ends) = (Least::default(), Least::default());
    for (bytes, facts) in parts.into_iter().unique() {
        let offset = &bytes.start - Poly::from(base);
        let mut system = System::new(facts, budget);
        let signs = system.stride_signs(&offset);
        system = system.with(signs.clone());
        tests.extend(signs.into_iter().map(Test::from));
        let (start, end) =
            rounded(&system, system.least(&offset)?, system.greatest(&(&offset + &bytes.count))?);
        starts.add(start, &system)?;
        ends.add(-&end, &system)?;
    }
    let start = starts.0.into_iter().map(|kept| kept.0).reduce(|a, b| Function::Min.of(a, b))?;
    let end = ends.0.into_iter().map(|kept| -&kept.0).reduce(|a, b| Function::Max.of(a, b))?;
    Some(Range { base: base.clone(), extent: Some(Extent { start, end }) })
}

/// Widens the range of the interior of a grid to the grid, which is how a reader thinks of it.
fn rounded(system: &System, start: Poly, end: Poly) -> (Poly, Poly) {
    let whole = end.keep_terms(|atoms| atoms.len() == end.degree());
    let is_grid = end.degree() > 1 && start.degree() < end.degree();
    let start = if is_grid && system.is_not_negative(&start) { Poly::ZERO } else { start };
    let end = if is_grid && system.is_not_negative(&(&whole - &end)) { whole } else { end };
    (start, end)
}

/// The candidates for a least value, each with what holds whenever it matters.
#[derive(Default)]
struct Least<'b>(Vec<(Poly, Vec<System<'b>>)>);

impl<'b> Least<'b> {
    fn add(&mut self, value: Poly, system: &System<'b>) -> Option<()> {
        let mut systems = vec![system.clone()];
        if let Some(kept) =
            self.0.iter_mut().find(|kept| system.is_not_negative(&(&value - &kept.0)))
        {
            if kept.1.iter().all(|known| known.facts() != system.facts()) {
                kept.1.append(&mut systems);
            }
            return Some(());
        }
        let beaten = self.0.extract_if(.., |kept| {
            kept.1.iter().all(|known| known.is_not_negative(&(&kept.0 - &value)))
        });
        systems.extend(beaten.flat_map(|kept| kept.1));
        self.0.push((value, systems));
        (self.0.len() <= MOST_CANDIDATES).then_some(())
    }
}
