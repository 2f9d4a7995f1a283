//! Accesses that lie a few constant bytes apart, joined into one that covers them all.

use crate::accesses::{Access, Bytes, Standing};
use itertools::Itertools;

pub struct Clusters {
    pub all: Vec<Access>,
    /// The cluster of each access.
    pub index: Vec<Option<usize>>,
}

impl Clusters {
    pub fn of(accesses: &[Access]) -> Self {
        let mut clusters = Self { all: Vec::new(), index: vec![None; accesses.len()] };
        let exact = accesses.iter().enumerate().filter_map(|(index, access)| {
            let Bytes { start, count } = access.bytes.as_ref()?;
            let offset = start.constant_term();
            Some((start - offset, (index, offset, offset + count.as_constant()?)))
        });
        for (origin, members) in exact.into_group_map().into_iter().sorted() {
            let (start, end) = members
                .iter()
                .fold((i128::MAX, i128::MIN), |all, it| (all.0.min(it.1), all.1.max(it.2)));
            let mut joined = accesses[members[0].0].clone();
            joined.bytes = Some(Bytes { start: origin + start, count: (end - start).into() });
            (joined.standing, joined.is_relied_on) = (Standing::Shared, false);
            for &(index, ..) in &members {
                let member = &accesses[index];
                joined.facts.retain(|fact| member.facts.contains(fact));
                joined.windows.truncate(
                    joined.windows.iter().zip(&member.windows).take_while(|(a, b)| a == b).count(),
                );
                clusters.index[index] = Some(clusters.all.len());
            }
            clusters.all.push(joined);
        }
        clusters
    }
}
