//! Block counters: function entries, loop headers, the blocks that enter loops, and blocks that call.
//! Straight code holds nothing to parallelise, so neither it nor the calls to it are counted.
//!
//! A store to a counter would keep a loop from being vectorised. So an innermost loop that can only
//! be left by its exits counts in locals, and adds them to the counters there.
//!
//! The optimiser spends long on counters that it cannot improve. So those in a loop or function
//! that keeps a call are volatile, which makes it pass them by.

use super::shapes::{Shape, Shapes};
use super::start_of;
use crate::ffi::{Block, Editor, LLVMOpcode, Module, Value};
use itertools::Itertools;
use parcc_model::build::{CountedBlock, Language, UnitId};
use parcc_model::cfg::{BlockId, Cfg, ENTRY, LoopId};
use parcc_runtime::layout::COUNTER_SECTION;
use std::collections::BTreeSet;

/// The unit's id comes before its counters.
const ID_WORDS: usize = size_of::<UnitId>() / size_of::<u64>();

struct Plan<'m> {
    index: u32,
    blocks: Vec<Block<'m>>,
    cfg: Cfg,
    counted: BTreeSet<BlockId>,
    /// The innermost loops whose trip counts are also summed as squares, each with its one exit.
    squared: Vec<(LoopId, BlockId)>,
}

/// `functions` are those to count in, each with its position among the module's definitions.
pub fn add<'m>(
    module: &'m Module,
    id: UnitId,
    language: Language,
    alignment: usize,
    functions: Vec<(u32, Value<'m>)>,
) -> Vec<CountedBlock> {
    let mut shapes = Shapes::default();
    let plans: Vec<_> = functions
        .into_iter()
        .filter_map(|(index, function)| Plan::new(index, function, &mut shapes))
        .collect();
    let counted: Vec<_> = plans.iter().flat_map(Plan::counted_blocks).collect();

    let mut words = vec![id.0 as u64, (id.0 >> 64) as u64];
    words.resize((ID_WORDS + counted.len()).next_multiple_of(alignment / size_of::<u64>()), 0);
    let editor = module.editor();
    let root = match language {
        Language::C => "Simple C/C++ TBAA",
        Language::Cxx => "Simple C++ TBAA",
    };
    let mut writer = Writer {
        array: editor.add_words(COUNTER_SECTION, &words, alignment as u32),
        tag: editor.alias_tag(root, "parcc counter"),
        editor,
        next_word: ID_WORDS,
        shapes,
    };
    plans.iter().for_each(|plan| writer.function(plan));
    counted
}

impl<'m> Plan<'m> {
    fn new(index: u32, function: Value<'m>, shapes: &mut Shapes<'m>) -> Option<Self> {
        if shapes.of_function(function) == Shape::Straight {
            return None;
        }
        let (blocks, cfg): (Vec<_>, _) = (function.blocks().collect(), function.cfg());
        let mut counted = BTreeSet::from([ENTRY]);
        for (id, found) in cfg.loops.iter_enumerated() {
            counted.insert(found.header);
            counted.extend(cfg.entering_blocks(id));
        }
        // A counter would keep the optimiser from removing an exception's clean-up code.
        let mut ordinary = BTreeSet::new();
        for &id in &cfg.order {
            let block = blocks[id.index()];
            let is_landing = |it: Value| it.opcode() == Some(LLVMOpcode::LLVMLandingPad);
            let is_reached =
                id == ENTRY || cfg.predecessors[id].iter().any(|from| ordinary.contains(from));
            if is_reached && !block.instructions().any(is_landing) {
                ordinary.insert(id);
                if shapes.of_calls([block].into_iter()) != Shape::Straight {
                    counted.insert(id);
                }
            }
        }
        let innermost = cfg.loops.indices().filter(|&id| is_innermost(&cfg, id));
        let only_exit = |id| Some((id, cfg.exits(id).map(|(_, to)| to).all_equal_value().ok()?));
        let squared = innermost.filter_map(only_exit).collect();
        Some(Plan { index, blocks, cfg, counted, squared })
    }

    fn counted_blocks(&self) -> impl Iterator<Item = CountedBlock> {
        let counter = |block: BlockId, is_squared| CountedBlock {
            function: self.index,
            block: block.raw(),
            is_squared,
        };
        let squares =
            self.squared.iter().map(move |&(id, _)| counter(self.cfg.loops[id].header, true));
        self.counted.iter().map(move |&block| counter(block, false)).chain(squares)
    }

    fn start_of(&self, block: BlockId) -> Value<'m> {
        start_of(self.blocks[block.index()])
    }
}

fn is_innermost(cfg: &Cfg, id: LoopId) -> bool {
    cfg.loops[id].blocks.iter().all(|&block| cfg.innermost_loop[block] == Some(id))
}

struct Writer<'m> {
    editor: Editor<'m>,
    array: Value<'m>,
    tag: Value<'m>,
    next_word: usize,
    shapes: Shapes<'m>,
}

/// How the blocks of one loop, or those outside all loops, are counted.
enum Method {
    InMemory { is_volatile: bool },
    InLocals { exits: BTreeSet<BlockId> },
}

impl<'m> Writer<'m> {
    fn function(&mut self, plan: &Plan<'m>) {
        let loops = plan.cfg.loops.indices();
        let in_loops: Vec<_> = loops.map(|id| self.method_for_loop(plan, id)).collect();
        let is_volatile = self.shapes.of_calls(plan.blocks.iter().copied()) == Shape::Opaque;
        let outside = Method::InMemory { is_volatile };
        for &block in &plan.counted {
            let counter = self.next_counter();
            match plan.cfg.innermost_loop[block].map_or(&outside, |id| &in_loops[id.index()]) {
                Method::InMemory { is_volatile } => {
                    self.editor.move_before(plan.start_of(block));
                    self.increase(counter, self.editor.word(1), *is_volatile);
                }
                Method::InLocals { exits } => {
                    self.count_in_local(plan, block, counter, exits, |count| count)
                }
            }
        }
        for &(id, exit) in &plan.squared {
            let (header, counter) = (plan.cfg.loops[id].header, self.next_counter());
            self.count_in_local(plan, header, counter, &[exit].into(), |count| {
                self.editor.multiply(count, count)
            });
        }
    }

    fn next_counter(&mut self) -> Value<'m> {
        self.next_word += 1;
        self.editor.word_address(self.array, self.next_word - 1)
    }

    fn method_for_loop(&mut self, plan: &Plan<'m>, id: LoopId) -> Method {
        let blocks = &plan.cfg.loops[id].blocks;

        let exits: BTreeSet<_> = plan.cfg.exits(id).map(|(_, to)| to).collect();
        match self.shapes.of_calls(blocks.iter().map(|block| plan.blocks[block.index()])) {
            Shape::Straight if is_innermost(&plan.cfg, id) && !exits.is_empty() => {
                Method::InLocals { exits }
            }
            shape => Method::InMemory { is_volatile: shape == Shape::Opaque },
        }
    }

    fn count_in_local(
        &self,
        plan: &Plan<'m>,
        block: BlockId,
        counter: Value<'m>,
        exits: &BTreeSet<BlockId>,
        amount: impl Fn(Value<'m>) -> Value<'m>,
    ) {
        let first = plan.blocks[ENTRY.index()].instructions().next();
        self.editor.move_before(first.unwrap_or(plan.start_of(ENTRY)));
        let (local, zero) = (self.editor.local_word(), self.editor.word(0));
        self.editor.store(zero, local, self.tag);
        self.editor.move_before(plan.start_of(block));
        self.increase(local, self.editor.word(1), false);
        for &exit in exits {
            self.editor.move_before(plan.start_of(exit));
            self.increase(counter, amount(self.editor.load_word(local, self.tag)), false);
            self.editor.store(zero, local, self.tag);
        }
    }

    fn increase(&self, address: Value<'m>, amount: Value<'m>, is_volatile: bool) {
        let load = self.editor.load_word(address, self.tag);
        let store = self.editor.store(self.editor.add(load, amount), address, self.tag);
        for access in [load, store] {
            self.editor.set_volatile(access, is_volatile);
        }
    }
}
