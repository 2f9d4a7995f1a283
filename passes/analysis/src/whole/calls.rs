//! The call graph, with the targets of indirect calls.

use super::WholeProgram;
use crate::points_to::{PointsTo, Targets, can_call};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use parcc_model::ir::{Instruction, Op, ValueId};
use parcc_model::position::{Position, Span};
use parcc_model::program::{FunctionId, Program, SymbolId};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

pub type CallSite = (FunctionId, ValueId);

pub struct Calls {
    indirect: FxHashMap<CallSite, Targets>,
    /// Each call with each function that it may reach.
    pub callees: IndexVec<FunctionId, Vec<(ValueId, FunctionId)>>,
    pub callers: IndexVec<FunctionId, Vec<CallSite>>,
    /// The functions that call each other, callees first.
    pub cycles: Vec<Vec<FunctionId>>,
    pub is_recursive: IndexVec<FunctionId, bool>,
    /// The direct calls of the functions without IR, by name.
    foreign: FxHashMap<String, Vec<CallSite>>,
}

impl Calls {
    pub fn new(program: &Program, points_to: &PointsTo) -> Self {
        let count = program.functions.len();
        let (mut indirect, mut foreign) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        let (mut callees, mut callers) =
            (index_vec![Vec::new(); count], index_vec![Vec::new(); count]);
        let mut graph = DiGraph::<(), ()>::new();
        (0..count).for_each(|_| _ = graph.add_node(()));
        for (id, function) in program.functions.iter_enumerated() {
            let body = &function.body;
            for (_, call) in
                body.placed().filter(|&(_, value)| matches!(body[value].op, Op::Call { .. }))
            {
                let direct = body.direct_callee(call);
                let symbols = match direct {
                    Some(_) => direct.as_slice(),
                    None => {
                        let mut targets = points_to.targets(program, id, body[call].operands[0]);
                        targets.symbols.retain(|&symbol| {
                            let symbol = &program.symbols[symbol];
                            symbol.name != "__cxa_pure_virtual"
                                && symbol
                                    .definitions()
                                    .iter()
                                    .all(|&f| can_call(program, body, call, f))
                        });
                        &indirect.entry((id, call)).or_insert(targets).symbols
                    }
                };
                for symbol in symbols.iter().map(|&symbol| &program.symbols[symbol]) {
                    if symbol.is_foreign {
                        foreign.entry(symbol.name.clone()).or_default().push((id, call));
                    }
                    for &callee in symbol.definitions() {
                        callees[id].push((call, callee));
                        callers[callee].push((id, call));
                        graph.add_edge(
                            NodeIndex::new(id.index()),
                            NodeIndex::new(callee.index()),
                            (),
                        );
                    }
                }
            }
        }
        let ids = |nodes: Vec<NodeIndex>| {
            nodes.iter().map(|node| FunctionId::new(node.index())).collect()
        };
        let cycles: Vec<Vec<_>> = kosaraju_scc(&graph).into_iter().map(ids).collect();
        let mut is_recursive = index_vec![false; count];
        for cycle in &cycles {
            let calls_itself = callees[cycle[0]].iter().any(|&(_, callee)| callee == cycle[0]);
            cycle.iter().for_each(|&member| is_recursive[member] = cycle.len() > 1 || calls_itself);
        }
        Self { indirect, callees, callers, cycles, is_recursive, foreign }
    }

    /// What an indirect call may reach; `None` if it may be code without IR.
    pub fn targets(&self, site: CallSite) -> Option<&[SymbolId]> {
        self.indirect
            .get(&site)
            .filter(|targets| !targets.may_be_unknown)
            .map(|targets| &targets.symbols[..])
    }
}

impl WholeProgram {
    pub(crate) fn calls_to<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = CallSite> + 'a {
        names.iter().filter_map(|&name| self.calls.foreign.get(name)).flatten().copied()
    }

    /// Whether a statement can come to run inside itself other than by its function's calls of itself.
    pub(crate) fn recurses_indirectly(&self, host: FunctionId, statement: Span) -> bool {
        let (reached, body) =
            (self.reached_from(host, statement), &self.program.functions[host].body);
        let is_indirect = |&(caller, call): &CallSite| match caller == host {
            true => body.direct_callee(call).is_none() || body[call].position != body[call].anchor,
            false => reached.contains(&caller),
        };
        reached.contains(&host) && self.calls.callers[host].iter().any(is_indirect)
    }

    /// A place, then the fewest calls that lead to it from the call at `anchor`, and that one.
    pub(crate) fn call_chain(
        &self,
        host: FunctionId,
        place: Position,
        anchor: Position,
    ) -> Vec<Position> {
        let (mut pending, mut seen) = (VecDeque::from([(host, Vec::new())]), FxHashSet::default());
        while let Some((function, outer)) = pending.pop_front() {
            let body = &self.program.functions[function].body;
            let chain = |it: &Instruction| {
                (!outer.is_empty() || it.anchor == anchor)
                    .then(|| [&[it.position, it.anchor], &outer[..]].concat())
            };
            if let Some(mut found) =
                body.instructions.iter().filter(|it| it.position == place).find_map(chain)
            {
                found.dedup();
                return found;
            }
            let calls = self.calls.callees[function]
                .iter()
                .filter_map(|it| Some((it.1, chain(&body[it.0])?)));
            pending.extend(calls.filter(|it| seen.insert(it.0)));
        }
        [place, anchor].into_iter().dedup().collect()
    }

    /// The functions whose text may run inside a statement, at any depth.
    pub fn reached_from(&self, host: FunctionId, statement: Span) -> FxHashSet<FunctionId> {
        let called = |function: FunctionId| {
            let body = &self.program.functions[function].body;
            let calls = self.calls.callees[function]
                .iter()
                .map(move |&(call, callee)| (body[call].anchor, callee));
            calls.chain(self.inlined[function].iter().map(|copy| (copy.anchor, copy.callee)))
        };
        let mut pending: Vec<_> =
            called(host).filter(|call| statement.contains(call.0)).map(|call| call.1).collect();
        let mut reached = FxHashSet::default();
        while let Some(function) = pending.pop() {
            if reached.insert(function) {
                pending.extend(called(function).map(|call| call.1));
            }
        }
        reached
    }
}
