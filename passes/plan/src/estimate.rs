//! Times guessed from block counts, for runs too short to sample.

use index_vec::{IndexVec, index_vec};
use parcc_model::cfg::{BlockId, Cfg, ENTRY};
use parcc_model::ir::Op;
use parcc_model::program::{FunctionId, Program};
use rustc_hash::FxHashMap;

/// Most unoptimised instructions vanish in the optimised program.
const SECONDS_PER_INSTRUCTION: f64 = 2e-11;
const SECONDS_PER_LIBRARY_CALL: f64 = 1.5e-8;
/// Callees further down than this count as nothing.
const MOST_DEPTH: u32 = 64;

/// How often each counted block ran.
pub type Counts = IndexVec<FunctionId, FxHashMap<BlockId, u64>>;

#[derive(Clone, Copy, Default)]
pub struct BlockCost {
    /// In seconds, callees without counters included.
    pub own: f64,
    pub callees: f64,
    pub stored_bytes: f64,
}

pub struct Estimator<'e> {
    program: &'e Program,
    counts: &'e Counts,
    per_call: IndexVec<FunctionId, Option<f64>>,
    depth: u32,
}

impl<'e> Estimator<'e> {
    pub fn new(program: &'e Program, counts: &'e Counts) -> Self {
        Self { program, counts, per_call: index_vec![None; counts.len()], depth: 0 }
    }

    /// Over all runs; for a function without counters, over one pass through each block.
    pub fn block_seconds(
        &mut self,
        function: FunctionId,
        cfg: &Cfg,
    ) -> IndexVec<BlockId, BlockCost> {
        let (program, counts) = (self.program, &self.counts[function]);
        let body = &program.functions[function].body;
        let mut seconds = index_vec![BlockCost::default(); body.blocks.len()];
        for &block in &cfg.order {
            let header = cfg.innermost_loop[block].map_or(ENTRY, |id| cfg.loops[id].header);
            let count =
                counts.get(&block).or(counts.get(&header)).map_or(1.0, |&count| count as f64);
            let total = &mut seconds[block];
            for &value in body.blocks[block].values.iter().filter(|_| count > 0.0) {
                if let Op::Store(moved) = body[value].op
                    && !matches!(body[body[value].operands[0]].op, Op::Local(_) | Op::Symbol(_))
                {
                    total.stored_bytes += count * moved.bytes as f64;
                }
                match body
                    .direct_callee(value)
                    .and_then(|symbol| program.symbols[symbol].definitions().first())
                {
                    Some(&callee) if self.counts[callee].is_empty() => {
                        total.own += count * self.per_call(callee)
                    }
                    Some(&callee) => total.callees += count * self.per_call(callee),
                    None if matches!(body[value].op, Op::Call { .. }) => {
                        total.own += count * SECONDS_PER_LIBRARY_CALL
                    }
                    None => total.own += count * SECONDS_PER_INSTRUCTION,
                }
            }
        }
        seconds
    }

    fn per_call(&mut self, function: FunctionId) -> f64 {
        if self.per_call[function].is_none() && self.depth < MOST_DEPTH {
            (self.per_call[function], self.depth) = (Some(0.0), self.depth + 1);
            let blocks = self.block_seconds(function, &self.program.functions[function].body.cfg());
            let calls = self.counts[function].get(&ENTRY).map_or(1, |&count| count.max(1));
            self.per_call[function] = Some(
                blocks.iter().map(|block| block.own + block.callees).sum::<f64>() / calls as f64,
            );
            self.depth -= 1;
        }
        self.per_call[function].unwrap_or(0.0)
    }
}
