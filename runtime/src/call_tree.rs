//! Adds samples to the tree of call chains in a mapped profile file.
//!
//! A node is written before anything refers to it, so a kill at any point leaves a valid tree.

use crate::layout::*;
use crate::system;
use core::ptr::NonNull;
use core::sync::atomic::{Ordering, compiler_fence};

/// How many different courses between one pair of accesses are logged.
const MOST_REUSES_OF_PAIR: usize = 8;

#[repr(C)]
struct Contents {
    header: Header,
    nodes: [Node; NODE_CAPACITY],
    reuses: [Reuse; REUSE_CAPACITY],
}

/// Owns the mapping of a profile file's first part.
#[repr(transparent)]
pub struct CallTree(NonNull<Contents>);

impl CallTree {
    /// Takes over a mapping, unless the file is of another kind or has too little room left.
    ///
    /// # Safety
    /// `start` must be a writable mapping of `COUNTERS_OFFSET` bytes that nothing else writes.
    pub unsafe fn adopt(start: usize, link: u64) -> Option<Self> {
        let mut tree = CallTree(NonNull::new(start as *mut Contents)?);
        let header = &mut tree.contents().header;
        if header.magic == [0; 8] {
            *header = Header { version: PROFILE_VERSION, node_count: 1, link, runs: 0, ..*header };
            compiler_fence(Ordering::Release);
            header.magic = PROFILE_MAGIC;
        }
        let is_ours =
            (header.magic, header.version, header.link) == (PROFILE_MAGIC, PROFILE_VERSION, link);
        (is_ours && (1..NODE_CAPACITY / 2).contains(&(header.node_count as usize))).then_some(tree)
    }

    pub fn count_run(&mut self) {
        self.contents().header.runs += 1;
    }

    /// Charges time to a chain of (link, address) pairs, outermost first. In a full tree, the time
    /// goes to the longest part of the chain that is already there.
    pub fn add(&mut self, chain: impl Iterator<Item = (u64, u32)>, nanoseconds: u64) {
        let (Ok(current) | Err(current)) = self.node(chain);
        if let Some(node) = self.contents().nodes.get_mut(current as usize) {
            node.nanoseconds += nanoseconds;
        }
    }

    /// The node of a chain; in a full tree, that of its longest part as an error.
    pub fn node(&mut self, mut chain: impl Iterator<Item = (u64, u32)>) -> Result<u32, u32> {
        chain.try_fold(0, |parent, (link, address)| self.child(parent, link, address).ok_or(parent))
    }

    /// Of reuses that are alike, the nearest is kept.
    pub fn log(&mut self, new: &Reuse) {
        let length =
            |reuse: &Reuse| reuse.changes.iter().map(|it| u64::from(it.amount)).sum::<u64>();
        let mut alike = 0;
        for entry in &mut self.contents().reuses {
            let is_of_pair = (entry.nodes, entry.flags) == (new.nodes, new.flags);
            if entry.change_count == 0 || (is_of_pair && entry.change_count == new.change_count) {
                if entry.change_count == 0 || length(new) < length(entry) {
                    entry.change_count = 0;
                    compiler_fence(Ordering::Release);
                    (entry.nodes, entry.flags, entry.changes) = (new.nodes, new.flags, new.changes);
                    compiler_fence(Ordering::Release);
                    entry.change_count = new.change_count;
                }
                return;
            }
            alike += usize::from(is_of_pair);
            if alike == MOST_REUSES_OF_PAIR {
                return;
            }
        }
    }

    fn child(&mut self, parent: u32, link: u64, address: u32) -> Option<u32> {
        let Contents { header, nodes, .. } = self.contents();
        let next_sibling = nodes.get(parent as usize)?.first_child;
        // Siblings run from newest to oldest, which also ends the search in a damaged file.
        let (mut index, mut previous) = (next_sibling, header.node_count);
        while index != 0 && index < previous {
            let node = nodes.get(index as usize)?;
            if (node.link, node.address) == (link, address) {
                return Some(index);
            }
            (index, previous) = (node.next_sibling, index);
        }
        let index = header.node_count;
        *nodes.get_mut(index as usize)? =
            Node { link, nanoseconds: 0, address, parent, first_child: 0, next_sibling };
        compiler_fence(Ordering::Release);
        header.node_count += 1;
        compiler_fence(Ordering::Release);
        nodes.get_mut(parent as usize)?.first_child = index;
        Some(index)
    }

    fn contents(&mut self) -> &mut Contents {
        // SAFETY: this value owns the mapping, and any bytes are valid contents.
        unsafe { self.0.as_mut() }
    }
}

impl Drop for CallTree {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping.
        unsafe { system::unmap(self.0.as_ptr() as usize, COUNTERS_OFFSET) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn empty_tree() -> CallTree {
        // SAFETY: the memory is fresh and of the right size.
        unsafe { CallTree::adopt(system::allocate(COUNTERS_OFFSET).unwrap(), 7) }.unwrap()
    }

    #[test]
    fn chains_share_their_common_callers() {
        let mut tree = empty_tree();
        for (leaf, time) in [(2, 10), (3, 20), (2, 30)] {
            tree.add([(7, 1), (7, leaf)].into_iter(), time);
        }
        let Contents { header, nodes, .. } = tree.contents();
        let used = nodes[1..header.node_count as usize].iter();
        let seen: Vec<_> = used.map(|node| (node.parent, node.address, node.nanoseconds)).collect();
        assert_eq!(seen, [(0, 1, 0), (1, 2, 40), (1, 3, 20)]);
    }

    #[test]
    fn a_full_tree_charges_the_caller() {
        let mut tree = empty_tree();
        tree.add((1..NODE_CAPACITY as u32).map(|address| (7, address)), 1);
        tree.add([(7, 1), (7, 0)].into_iter(), 5);
        assert_eq!(tree.contents().nodes[1].nanoseconds, 5);
    }
}
