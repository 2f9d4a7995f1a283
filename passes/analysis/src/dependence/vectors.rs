//! Each `std::vector` owns its elements, so accesses to them meet only if it is the same vector.

use super::Tester;
use crate::accesses::{Access, Bytes};
use parcc_model::atom::Atom;
use parcc_model::guard::Fact;
use parcc_model::poly::Poly;

impl Tester<'_> {
    /// The tests under which accesses to the elements of vectors never meet.
    pub(super) fn by_vectors(&mut self, first: &Access, second: &Access) -> Option<Vec<Vec<Fact>>> {
        let (a, b) = (first.base.as_ref()?, second.base.as_ref()?);
        if !self.vectors.contains(a) || !self.vectors.contains(b) || (a == b && !a.varies()) {
            return None;
        }
        let moved = |access: &Access, bytes: Option<Bytes>| {
            let base = bytes.as_ref().and_then(|bytes| bytes.start.base().cloned());
            Access { bytes, base, windows: Vec::new(), ..access.clone() }
        };
        let [own, other] = [(first, a), (second, b)].map(|(access, base)| {
            let object = base
                .arguments()
                .next()
                .map(|start| Bytes { start: start.clone(), count: 1.into() });
            let offset =
                access.bytes.clone().map(|it| Bytes { start: it.start - Poly::from(base), ..it });
            (moved(access, object), moved(access, offset))
        });
        let (a, b) = (own.0.base.as_ref()?, other.0.base.as_ref()?);
        let distance = &own.0.bytes.as_ref()?.start - &other.0.bytes.as_ref()?.start;
        let by_object = match (a, b) {
            _ if a == b && !a.varies() => self.same_base(&own.0, &other.0, &Poly::ZERO),
            (Atom::Address(_), Atom::Address(_)) => Some(Vec::new()),
            _ => self.by_vectors(&own.0, &other.0).or_else(|| {
                let is_invariant = [&own.0, &other.0]
                    .iter()
                    .all(|it| it.bytes.as_ref().is_some_and(|it| !it.start.varies()));
                is_invariant.then(|| vec![vec![Fact::not_zero(distance)]])
            }),
        };
        if by_object.as_ref().is_some_and(Vec::is_empty) {
            return by_object;
        }
        match self.same_base(&own.1, &other.1, &Poly::ZERO) {
            Some(tests) if tests.is_empty() => Some(tests),
            by_offset => by_object.or(by_offset),
        }
    }
}
