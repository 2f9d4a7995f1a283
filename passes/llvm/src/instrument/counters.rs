//! Block counters: function entries, loop headers, the blocks that enter loops, and blocks that call.
//!
//! A store to a counter would keep a loop from being vectorised. So an innermost loop that can only
//! be left by its exits counts in locals, and adds them to the counters there.

use super::{accepts_probes, calls_in, start_of};
use crate::ffi::{Block, Editor, Module, Value};
use parcc_model::build::{CountedBlock, Language, UnitId};
use parcc_model::cfg::{BlockId, Cfg, ENTRY, LoopId};
use parcc_runtime::layout::COUNTER_SECTION;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// The unit's id comes before its counters.
const ID_WORDS: usize = size_of::<UnitId>() / size_of::<u64>();
/// How deep a chain of calls is followed to show that it is straight-line code.
const MOST_CALL_DEPTH: u32 = 8;

struct Plan<'m> {
    index: u32,
    blocks: Vec<Block<'m>>,
    cfg: Cfg,
    counted: BTreeSet<BlockId>,
}

pub fn add(
    module: &Module,
    id: UnitId,
    language: Language,
    alignment: usize,
    is_counted: &mut dyn FnMut(PathBuf) -> bool,
) -> Vec<CountedBlock> {
    let functions = (0..).zip(module.defined_functions()).filter(|&(_, function)| {
        accepts_probes(function) && function.location().is_some_and(|at| is_counted(at.path()))
    });
    let plans: Vec<_> = functions.map(|(index, function)| Plan::new(index, function)).collect();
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
        straight_functions: FxHashMap::default(),
    };
    plans.iter().for_each(|plan| writer.function(plan));
    counted
}

impl<'m> Plan<'m> {
    fn new(index: u32, function: Value<'m>) -> Self {
        let (blocks, cfg): (Vec<_>, _) = (function.blocks().collect(), function.cfg());
        let mut counted = BTreeSet::from([ENTRY]);
        for (id, found) in cfg.loops.iter_enumerated() {
            counted.insert(found.header);
            counted.extend(cfg.entering_blocks(id));
        }
        counted.extend(cfg.order.iter().filter(|id| calls_in(blocks[id.index()]).next().is_some()));
        Plan { index, blocks, cfg, counted }
    }

    fn counted_blocks(&self) -> impl Iterator<Item = CountedBlock> {
        self.counted.iter().map(|block| CountedBlock { function: self.index, block: block.raw() })
    }

    fn start_of(&self, block: BlockId) -> Value<'m> {
        start_of(self.blocks[block.index()])
    }
}

struct Writer<'m> {
    editor: Editor<'m>,
    array: Value<'m>,
    tag: Value<'m>,
    next_word: usize,
    straight_functions: FxHashMap<Value<'m>, bool>,
}

impl<'m> Writer<'m> {
    fn function(&mut self, plan: &Plan<'m>) {
        let loops = plan.cfg.loops.indices();
        let exits: Vec<_> = loops.map(|id| self.exits_for_locals(plan, id)).collect();
        let (zero, one) = (self.editor.word(0), self.editor.word(1));
        for &block in &plan.counted {
            let counter = self.editor.word_address(self.array, self.next_word);
            self.next_word += 1;
            let exits = plan.cfg.innermost_loop[block].map(|id| &exits[id.index()]);
            let Some(exits) = exits.filter(|exits| !exits.is_empty()) else {
                self.editor.move_before(plan.start_of(block));
                self.increase(counter, one);
                continue;
            };
            let first = plan.blocks[ENTRY.index()].instructions().next();
            self.editor.move_before(first.unwrap_or(plan.start_of(ENTRY)));
            let local = self.editor.local_word();
            self.editor.store(zero, local, self.tag);
            self.editor.move_before(plan.start_of(block));
            self.increase(local, one);
            for &exit in exits {
                self.editor.move_before(plan.start_of(exit));
                self.increase(counter, self.editor.load_word(local, self.tag));
                self.editor.store(zero, local, self.tag);
            }
        }
    }

    fn increase(&self, address: Value<'m>, amount: Value<'m>) {
        let sum = self.editor.add(self.editor.load_word(address, self.tag), amount);
        self.editor.store(sum, address, self.tag);
    }

    /// Where a loop's locals are added to its counters; nowhere if it is to count in memory.
    fn exits_for_locals(&mut self, plan: &Plan<'m>, id: LoopId) -> BTreeSet<BlockId> {
        let is_plain = plan.cfg.loops[id].blocks.iter().all(|&block| {
            plan.cfg.innermost_loop[block] == Some(id)
                && self.calls_only_straight_code(plan.blocks[block.index()], MOST_CALL_DEPTH)
        });
        if is_plain { plan.cfg.exits(id).map(|(_, to)| to).collect() } else { BTreeSet::new() }
    }

    /// Whether inlining can leave the block without calls and loops.
    fn calls_only_straight_code(&mut self, block: Block<'m>, depth: u32) -> bool {
        calls_in(block).all(|(_, callee)| depth > 0 && self.is_straight(callee, depth - 1))
    }

    fn is_straight(&mut self, function: Value<'m>, depth: u32) -> bool {
        if !function.is_function() || function.is_declaration() {
            return function.is_function() && function.is_free_of_effects();
        }
        if let Some(&known) = self.straight_functions.get(&function) {
            return known;
        }
        let is_straight =
            function.blocks().all(|block| self.calls_only_straight_code(block, depth))
                && function.cfg().loops.is_empty();
        self.straight_functions.insert(function, is_straight);
        is_straight
    }
}
