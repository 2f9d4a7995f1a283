//! A counter that is taken apart into a row and a column, as in `k / n` and `k % n`.

use super::{Tester, subscripts};
use crate::accesses::Bytes;
use crate::solver::{System, at_most};
use parcc_model::atom::{Atom, Function, Site};
use parcc_model::guard::Fact;
use parcc_model::ir::Type;
use parcc_model::poly::Poly;

impl Tester<'_> {
    /// As [`subscripts::never_meet`] for two different iterations, with the two parts as the unknowns.
    pub(super) fn by_quotient(
        &self,
        system: &System,
        first: &Bytes,
        second: &Bytes,
    ) -> Option<Vec<Vec<Fact>>> {
        let (Atom::Counter(site), mut atoms) = (&self.counter, Vec::new()) else { return None };
        first.start.collect_atoms(&mut atoms);
        // Where the parts are put together again, the quotient has cancelled out.
        let (quotient, width) = atoms.iter().find_map(|atom| {
            let it = atom.application().filter(|it| {
                it.function == Function::Divide && it.left == (&self.counter).into()
            })?;
            (!it.right.varies() && it.right.degree() > 0).then_some((atom, &it.right))
        })?;
        let part = |bits, is_twin| {
            Poly::from(Atom::Unknown(Site { is_twin, ..*site }, Type::Integer { bits }))
        };
        let [(row, column), (twin_row, twin_column)] =
            [false, true].map(|is_twin| (part(63, is_twin), part(64, is_twin)));
        let replacements = [
            (Poly::from(quotient), row.clone()),
            (quotient.twin(), twin_row.clone()),
            (Poly::from(&self.counter), &row * width + &column),
            (self.counter.twin(), &twin_row * width + &twin_column),
        ];
        let apart = |value: &Poly| {
            value.substitute(&|atom| {
                replacements.iter().find(|it| it.0.as_atom() == Some(atom)).map(|it| it.1.clone())
            })
        };
        let limits = [&row, &column, &twin_row, &twin_column].map(|it| at_most(0, it.clone()));
        let limits = limits
            .into_iter()
            .chain([&column, &twin_column].map(|it| at_most(it + 1, width.clone())));
        let system = System::new(
            system.facts().iter().map(|fact| fact.map(apart)).chain(limits).collect(),
            self.budget,
        );
        let [first, second] =
            [first, second].map(|it| Bytes { start: apart(&it.start), count: apart(&it.count) });
        let same_row = Fact::zero(&row - &twin_row);
        let cases = [
            vec![at_most(&row + 1, twin_row.clone())],
            vec![at_most(&twin_row + 1, row.clone())],
            vec![same_row.clone(), at_most(&column + 1, twin_column.clone())],
            vec![same_row, at_most(&twin_column + 1, column.clone())],
        ];
        let tests = cases
            .into_iter()
            .map(|case| subscripts::never_meet(&system.with(case), &first, &second));
        Some(
            [vec![vec![at_most(1, width.clone())]], tests.collect::<Option<Vec<_>>>()?.concat()]
                .concat(),
        )
    }
}
