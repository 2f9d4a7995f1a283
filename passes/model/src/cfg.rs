//! Dominators and natural loops of a control-flow graph whose entry is block 0.

use index_vec::{IndexVec, index_vec};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

index_vec::define_index_type! { pub struct BlockId = u32; DEBUG_FORMAT = "b{}"; }
index_vec::define_index_type! { pub struct LoopId = u32; DEBUG_FORMAT = "loop{}"; }

pub const ENTRY: BlockId = BlockId::from_raw_unchecked(0);

#[derive(Clone, Debug, Default)]
pub struct Cfg {
    pub successors: IndexVec<BlockId, Vec<BlockId>>,
    /// Reachable predecessors only.
    pub predecessors: IndexVec<BlockId, Vec<BlockId>>,
    /// The reachable blocks in reverse postorder.
    pub order: Vec<BlockId>,
    /// Each block's immediate dominator.
    pub dominator: IndexVec<BlockId, Option<BlockId>>,
    /// Outer loops come before the loops inside them.
    pub loops: IndexVec<LoopId, Loop>,
    pub innermost_loop: IndexVec<BlockId, Option<LoopId>>,
    /// Position in `order`.
    rank: IndexVec<BlockId, Option<usize>>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// The blocks that jump back to the header.
    pub latches: Vec<BlockId>,
    /// In reverse postorder, those of inner loops included.
    pub blocks: Vec<BlockId>,
}

impl Cfg {
    pub fn new(successors: IndexVec<BlockId, Vec<BlockId>>) -> Self {
        let count = successors.len();
        let mut graph = DiGraph::<(), ()>::with_capacity(count, 2 * count);
        for _ in 0..count {
            graph.add_node(());
        }
        let node = |block: BlockId| NodeIndex::new(block.index());
        for (from, targets) in successors.iter_enumerated() {
            graph.extend_with_edges(targets.iter().map(|&to| (node(from), node(to))));
        }
        let postorder = DfsPostOrder::new(&graph, node(ENTRY)).iter(&graph);
        let mut order: Vec<_> = postorder.map(|n| BlockId::new(n.index())).collect();
        order.reverse();

        let dominators = simple_fast(&graph, node(ENTRY));
        let mut cfg = Cfg {
            predecessors: index_vec![Vec::new(); count],
            dominator: index_vec![None; count],
            innermost_loop: index_vec![None; count],
            rank: index_vec![None; count],
            ..Cfg::default()
        };
        for (rank, &block) in order.iter().enumerate() {
            cfg.rank[block] = Some(rank);
            cfg.dominator[block] =
                dominators.immediate_dominator(node(block)).map(|n| BlockId::new(n.index()));
            for &next in &successors[block] {
                if cfg.predecessors[next].last() != Some(&block) {
                    cfg.predecessors[next].push(block);
                }
            }
        }
        cfg.successors = successors;
        for &header in &order {
            cfg.add_loop_at(header);
        }
        cfg.order = order;
        cfg
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank[block].is_some()
    }

    /// The block itself, then its dominators up to the entry.
    pub fn dominators(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        std::iter::successors(Some(block), |&b| self.dominator[b])
    }

    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.dominators(below).take_while(|&b| self.rank[b] >= self.rank[above]).any(|b| b == above)
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.innermost_loop[block], |&l| self.loops[l].parent)
    }

    pub fn loop_contains(&self, id: LoopId, block: BlockId) -> bool {
        self.loops_around(block).any(|l| l == id)
    }

    /// The blocks outside a loop that jump to its header.
    pub fn entering_blocks(&self, id: LoopId) -> impl Iterator<Item = BlockId> + '_ {
        let sources = self.predecessors[self.loops[id].header].iter().copied();
        sources.filter(move |&block| !self.loop_contains(id, block))
    }

    /// The edges that leave a loop.
    pub fn exits(&self, id: LoopId) -> impl Iterator<Item = (BlockId, BlockId)> + '_ {
        let blocks = self.loops[id].blocks.iter();
        let edges =
            blocks.flat_map(|&from| self.successors[from].iter().map(move |&to| (from, to)));
        edges.filter(move |&(_, to)| !self.loop_contains(id, to))
    }

    fn add_loop_at(&mut self, header: BlockId) {
        let sources = self.predecessors[header].iter().copied();
        let latches: Vec<_> = sources
            .filter(|&from| self.rank[from] >= self.rank[header] && self.dominates(header, from))
            .collect();
        if latches.is_empty() {
            return;
        }
        let id = self.loops.next_idx();
        let parent = self.innermost_loop[header].replace(id);
        let mut blocks = vec![header];
        let mut pending = latches.clone();
        while let Some(block) = pending.pop() {
            if self.innermost_loop[block].replace(id) != Some(id) {
                blocks.push(block);
                pending.extend(&self.predecessors[block]);
            }
        }
        blocks.sort_by_key(|&block| self.rank[block]);
        self.loops.push(Loop { header, parent, latches, blocks });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(edges: &[&[usize]]) -> Cfg {
        Cfg::new(edges.iter().map(|to| to.iter().copied().map(BlockId::new).collect()).collect())
    }

    #[test]
    fn nested_loops_know_their_parents_and_exits() {
        let cfg = graph(&[&[1], &[2, 5], &[3, 4], &[2], &[1], &[]]);
        let (outer, inner) = (LoopId::new(0), LoopId::new(1));
        assert_eq!(cfg.loops[inner].parent, Some(outer));
        assert_eq!(cfg.loops[outer].blocks.len(), 4);
        assert_eq!(cfg.exits(inner).collect::<Vec<_>>(), [(BlockId::new(2), BlockId::new(4))]);
    }

    #[test]
    fn a_cycle_with_two_entries_is_no_loop() {
        assert!(graph(&[&[1, 2], &[2], &[1]]).loops.is_empty());
    }
}
