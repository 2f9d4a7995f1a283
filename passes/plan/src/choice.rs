//! Picks loops of which none runs inside another: the outermost that pay.

/// An outer loop is passed over only if the loops inside it gain this many times as much.
const INNER_ADVANTAGE: f64 = 1.1;

pub struct Offer {
    pub gain: f64,
    /// The other offers that may run inside it.
    pub inside: Vec<usize>,
}

/// Returns indices into `offers`.
pub fn choose(offers: &[Offer]) -> Vec<usize> {
    let mut order: Vec<_> = (0..offers.len()).collect();
    order.sort_by_key(|&index| offers[index].inside.len());
    // Inner loops come first, and yield to an outer one that is about as good as all of them.
    let mut chosen: Vec<usize> = Vec::new();
    for index in order {
        let clashes = |&other: &usize| {
            offers[index].inside.contains(&other) || offers[other].inside.contains(&index)
        };
        let displaced: f64 =
            chosen.iter().filter(|other| clashes(other)).map(|&other| offers[other].gain).sum();
        if offers[index].gain * INNER_ADVANTAGE >= displaced {
            chosen.retain(|other| !clashes(other));
            chosen.push(index);
        }
    }
    chosen.sort();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outer_loop_wins_unless_its_inner_ones_gain_much_more() {
        let nest = |outer| {
            [
                Offer { gain: outer, inside: vec![1, 2] },
                Offer { gain: 1.0, inside: vec![] },
                Offer { gain: 1.0, inside: vec![] },
            ]
        };
        assert_eq!(choose(&nest(1.9)), [0]);
        assert_eq!(choose(&nest(1.5)), [1, 2]);
    }
}
