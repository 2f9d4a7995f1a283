//! What is true of an atom by its definition.

use parcc_model::atom::{Application, Atom, Function, atom_range};
use parcc_model::guard::Fact;
use parcc_model::poly::Poly;

/// Alternatives, of which at least one holds in full.
pub type Cases = Vec<Vec<Fact>>;

pub fn at_most(small: impl Into<Poly>, large: impl Into<Poly>) -> Fact {
    Fact::not_negative(large.into() - small.into())
}

/// The facts that always hold of an atom, and the cases that say more.
pub fn axioms(atom: &Atom) -> (Vec<Fact>, Cases) {
    let this = || Poly::from(atom);
    let Some(Application { function, left, right }) = atom.application() else {
        let range = atom_range(atom)
            .map(|(least, greatest)| vec![at_most(least, this()), at_most(this(), greatest)]);
        let counts = matches!(atom, Atom::Counter(_)).then(|| vec![at_most(0, this())]);
        return (range.or(counts).unwrap_or_default(), Vec::new());
    };
    let (left, right) = (|| left.clone(), || right.clone());
    let is = |side: Poly| Fact::zero(this() - side);
    let either = || vec![vec![is(left())], vec![is(right())]];
    let remainder = || left() - this() * right();
    let rounds_down = || vec![at_most(0, remainder()), at_most(remainder(), right() - 1)];
    match function {
        Function::Wrap { .. } => {
            let (least, greatest) = atom_range(atom).expect("a wrapped value has a range");
            let cases = vec![
                vec![is(left())],
                vec![at_most(left(), least - 1)],
                vec![at_most(greatest + 1, left())],
            ];
            (vec![at_most(least, this()), at_most(this(), greatest)], cases)
        }
        Function::Floor => (rounds_down(), Vec::new()),
        Function::Divide => {
            let near = vec![at_most(remainder(), right() - 1), at_most(-&right() + 1, remainder())];
            let positive =
                [rounds_down(), vec![at_most(0, this()), at_most(this(), left())]].concat();
            let negative = [
                near.clone(),
                vec![at_most(left(), -1), at_most(remainder(), 0), at_most(this(), 0)],
            ]
            .concat();
            let always = if right().as_constant() > Some(0) { near } else { Vec::new() };
            (always, vec![positive, negative, vec![at_most(right(), -1)]])
        }
        Function::Min => (vec![at_most(this(), left()), at_most(this(), right())], either()),
        Function::Max => (vec![at_most(left(), this()), at_most(right(), this())], either()),
        Function::Either(_) => match (left() - right()).as_constant() {
            Some(..0) => (vec![at_most(left(), this()), at_most(this(), right())], either()),
            Some(_) => (vec![at_most(right(), this()), at_most(this(), left())], either()),
            None => (Vec::new(), either()),
        },
    }
}
