//! Numbers each site together with the calls that lead to it.

use super::layout::{CHAINED_SITE, Link, MOST_CHAINS, MOST_SITES, NO_CALLER, PRIVATE_SITE, Trace};
use super::shadow::zeroed;

const TABLE_SIZE: usize = 2 * MOST_CHAINS;

#[derive(Clone, Copy)]
struct Entry {
    link: Link,
    /// Zero in an empty entry.
    number: u32,
}

pub struct Chains {
    /// For each site, the chain that it last ran in.
    recent: &'static mut [Entry; MOST_SITES],
    table: &'static mut [Entry; TABLE_SIZE],
    used: usize,
}

impl Chains {
    pub fn new() -> Option<Self> {
        // SAFETY: zeros are empty entries.
        unsafe { Some(Self { recent: zeroed()?, table: zeroed()?, used: 0 }) }
    }

    /// Once there is no more room, a site goes without its callers.
    #[inline]
    pub fn number(&mut self, trace: &mut Trace, link: Link) -> u32 {
        let recent = self.recent[link.site as usize % MOST_SITES];
        if link.caller == NO_CALLER {
            link.site
        } else if recent.link.caller == link.caller && recent.number != 0 {
            recent.number
        } else {
            let number = self.look_up(trace, link);
            self.recent[link.site as usize % MOST_SITES] = Entry { link, number };
            number
        }
    }

    fn look_up(&mut self, trace: &mut Trace, link: Link) -> u32 {
        let hash = (link.caller.wrapping_mul(0x9e37_79b1) >> 8).wrapping_add(link.site) as usize;
        let is_for_it = |entry: &Entry| entry.number == 0 || entry.link == link;
        let mut places = (hash..).map(|index| index % TABLE_SIZE);
        let entry = places.find(|&index| is_for_it(&self.table[index])).unwrap_or_default();
        let entry = &mut self.table[entry];
        if entry.number == 0 {
            if self.used == MOST_CHAINS {
                return link.site;
            }
            // A recursive call goes by the chain of its first time.
            let earlier = trace.chain(link.caller).find(|&(_, site)| site == link.site);
            let number = CHAINED_SITE | (self.used as u32) << 1 | link.site & PRIVATE_SITE;
            let number = earlier.map(|earlier| earlier.0).filter(|&it| it != 0).unwrap_or(number);
            (trace.chains[self.used], *entry, self.used) =
                (link, Entry { link, number }, self.used + 1);
        }
        entry.number
    }
}
