//! Small macros that name an element or a plane, such as `DENSITY` in `cells[DENSITY * n + i]`.

use crate::accesses::Access;
use crate::configuration::macros_in;
use itertools::Itertools;
use parcc_model::atom::Atom;
use parcc_model::guard::Test;

const LARGEST_LABEL: i64 = 7;

/// Puts numbers for those in the invariant terms of at least some degree. Returns the tests that they
/// are those numbers.
pub fn number(accesses: &mut [Access], least_degree: usize) -> Vec<Test> {
    let is_offset = |atoms: &[Atom]| atoms.len() >= least_degree && !atoms.iter().any(Atom::varies);
    let offsets = accesses
        .iter()
        .filter_map(|it| Some(it.bytes.as_ref()?.start.keep_terms(|atoms| is_offset(atoms))))
        .collect_vec();
    let labels = offsets
        .iter()
        .flat_map(macros_in)
        .filter(|it| (0..=LARGEST_LABEL).contains(&it.built) && !it.is_size)
        .unique()
        .collect_vec();
    let number = |atom: &Atom| {
        atom.built_value().filter(|_| matches!(atom, Atom::Macro(it) if labels.contains(it)))
    };
    for access in accesses.iter_mut().filter(|_| !labels.is_empty()) {
        access.facts.iter_mut().for_each(|fact| fact.value = fact.value.substitute(&number));
        for bytes in access.bytes.iter_mut().chain(&mut access.windows) {
            (bytes.start, bytes.count) =
                (bytes.start.substitute(&number), bytes.count.substitute(&number));
        }
    }
    labels.into_iter().map(Test::Unchanged).collect()
}
