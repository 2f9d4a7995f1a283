//! Which objects each pointer may point to: an inclusion-based analysis of the whole program, by
//! allocation site and field, blind to order and to calling context.

mod constraints;
mod solver;

use constraints::{Constraints, object_symbol, symbol_object};
use index_vec::IndexVec;
use parcc_model::ir::{Body, Op, ValueId};
use parcc_model::program::{FunctionId, Program, SymbolId};
use roaring::RoaringBitmap;
use solver::{NodeId, ObjectId, Solver, WORLD};
use std::sync::Arc;

/// Solver steps allowed for each instruction of the program, and their limits. Past them, any pointer
/// may point anywhere, and guards must do the work.
const WORK_PER_INSTRUCTION: u64 = 40;
const LEAST_WORK: u64 = 4_000_000;
const MOST_WORK: u64 = 24_000_000;

/// A set of variables and allocation sites.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Objects(Arc<RoaringBitmap>);

pub struct PointsTo {
    solver: Solver,
    nodes: IndexVec<FunctionId, IndexVec<ValueId, Option<NodeId>>>,
    is_solved: bool,
    /// What a pointer to the world may point to.
    escaped: Objects,
    read_only: RoaringBitmap,
    /// What can be reached from the globals.
    global: RoaringBitmap,
}

/// Where an indirect call may go.
pub struct Targets {
    pub symbols: Vec<SymbolId>,
    pub may_be_unknown: bool,
}

impl PointsTo {
    pub fn new(program: &Program) -> Self {
        let size: usize =
            program.functions.iter().map(|function| function.body.instructions.len()).sum();
        let mut constraints = Constraints::new(program);
        let is_solved =
            constraints.solve((WORK_PER_INSTRUCTION * size as u64).clamp(LEAST_WORK, MOST_WORK));
        let Constraints { solver, nodes, .. } = constraints;
        let all = || solver.objects.iter_enumerated();
        let escaped = all()
            .filter(|(_, object)| object.has_escaped || !is_solved)
            .map(|(id, _)| id.raw())
            .collect();
        let read_only =
            all().filter(|(_, object)| object.is_read_only).map(|(id, _)| id.raw()).collect();
        let escaped = Objects(Arc::new(escaped));
        let mut points_to =
            Self { solver, nodes, is_solved, escaped, read_only, global: RoaringBitmap::new() };
        let mut roots = (*points_to.escaped.0).clone();
        roots.insert_range(0..=program.symbols.len() as u32);
        points_to.global = points_to.close(roots);
        points_to
    }

    pub fn objects(&self, function: FunctionId, value: ValueId) -> Objects {
        let Some(&Some(node)) = self.nodes[function].get(value).filter(|_| self.is_solved) else {
            return self.escaped.clone();
        };
        let mut objects: RoaringBitmap = self.solver.objects_of(node).map(ObjectId::raw).collect();
        if objects.is_empty() || objects.contains(WORLD.raw()) {
            if objects.is_subset(&self.escaped.0) {
                return self.escaped.clone();
            }
            objects |= &*self.escaped.0;
        }
        Objects(Arc::new(objects))
    }

    pub fn global(&self, symbol: SymbolId) -> Objects {
        Objects(Arc::new([symbol_object(symbol).raw()].into()))
    }

    /// The objects that a store can change.
    pub fn writable(&self, objects: Objects) -> Objects {
        if objects.0.is_disjoint(&self.read_only) {
            objects
        } else {
            Objects(Arc::new(&*objects.0 - &self.read_only))
        }
    }

    /// What code without IR can reach.
    pub fn escaped(&self) -> &Objects {
        &self.escaped
    }

    pub fn everything(&self) -> Objects {
        Objects(Arc::new((0..self.solver.objects.len() as u32).collect()))
    }

    /// The objects that can be reached from the globals or from some others.
    pub fn reachable(&self, roots: &Objects) -> Objects {
        Objects(Arc::new(self.close((*roots.0).clone())))
    }

    /// Whether code without IR may call a function or use a variable.
    pub fn has_escaped(&self, symbol: SymbolId) -> bool {
        self.escaped.0.contains(symbol_object(symbol).raw())
    }

    pub fn targets(&self, program: &Program, function: FunctionId, callee: ValueId) -> Targets {
        let node = self.nodes[function].get(callee).copied().flatten().filter(|_| self.is_solved);
        let objects: RoaringBitmap =
            node.iter().flat_map(|&node| self.solver.objects_of(node)).map(ObjectId::raw).collect();
        let symbols =
            objects.iter().filter_map(|object| object_symbol(program, ObjectId::from_raw(object)));
        Targets {
            symbols: symbols.filter(|&symbol| program.symbols[symbol].data().is_none()).collect(),
            may_be_unknown: node.is_none() || objects.contains(WORLD.raw()),
        }
    }

    fn close(&self, roots: RoaringBitmap) -> RoaringBitmap {
        let mut pending: Vec<_> = (&roots - &self.global).iter().collect();
        let mut reached = roots | &self.global;
        while let Some(object) = pending.pop() {
            for &(_, stored) in &self.solver.objects[ObjectId::from_raw(object)].stored {
                pending.extend(
                    self.solver
                        .objects_of(stored)
                        .map(ObjectId::raw)
                        .filter(|&next| reached.insert(next)),
                );
            }
        }
        reached
    }
}

/// Whether an indirect call passes as many arguments as a function takes.
pub fn can_call(program: &Program, body: &Body, call: ValueId, callee: FunctionId) -> bool {
    debug_assert!(matches!(body[call].op, Op::Call { .. }));
    program.functions[callee].parameter_count < body[call].operands.len()
}

impl Objects {
    pub fn meets(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    pub fn add(&mut self, other: &Self) {
        if self.0.is_empty() {
            *self = other.clone();
        } else if !Arc::ptr_eq(&self.0, &other.0) && !other.0.is_subset(&self.0) {
            *Arc::make_mut(&mut self.0) |= &*other.0;
        }
    }

    pub fn within(&self, other: &Self) -> Self {
        if self.0.is_subset(&other.0) { self.clone() } else { Self(Arc::new(&*self.0 & &*other.0)) }
    }
}
