//! Turns a program into inclusion constraints, and follows calls as their targets turn up.

use super::solver::{ESCAPE, Event, FOREIGN, NodeId, ObjectId, Rule, Solver, WORLD};
use crate::library::{self, Model, Returns, Use};
use index_vec::{IndexVec, index_vec};
use parcc_model::ir::{AliasClass, Body, Cast, Op, Operator, Transfer, Type, ValueId};
use parcc_model::program::{FunctionId, Program, SymbolId, SymbolKind};
use rustc_hash::FxHashSet;

/// A copy of up to this many bytes keeps the fields apart.
const MOST_BYTES_BY_FIELD: i64 = 256;

pub struct Constraints<'p> {
    program: &'p Program,
    pub solver: Solver,
    /// For each value that may hold a pointer, what it may point to.
    pub nodes: IndexVec<FunctionId, IndexVec<ValueId, Option<NodeId>>>,
    symbols: IndexVec<SymbolId, NodeId>,
    signatures: IndexVec<FunctionId, Signature>,
    indirect_calls: Vec<(FunctionId, ValueId)>,
    followed: FxHashSet<(usize, ObjectId)>,
}

struct Signature {
    parameters: Vec<NodeId>,
    result: NodeId,
}

/// Symbols are the first objects after the world.
pub fn symbol_object(symbol: SymbolId) -> ObjectId {
    ObjectId::new(symbol.index() + 1)
}

pub fn object_symbol(program: &Program, object: ObjectId) -> Option<SymbolId> {
    object.index().checked_sub(1).filter(|&index| index < program.symbols.len()).map(SymbolId::new)
}

impl<'p> Constraints<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut solver = Solver::new();
        let symbols = program.symbols.iter().map(|symbol| {
            let object = solver.add_object(
                symbol.data().is_some_and(|data| data.is_read_only),
                symbol.data().is_none(),
            );
            let node = solver.pointer_to(object, 0, 0);
            if symbol.is_exposed || (symbol.is_foreign && symbol.data().is_some()) {
                solver.flow(node, ESCAPE);
            }
            if symbol.data().is_some_and(|data| data.is_aliased) {
                solver.flow(FOREIGN, node);
            }
            if symbol.is_foreign {
                let anywhere = solver.pointer_to(object, 0, 1);
                solver.add_rule(anywhere, Rule::StoreFrom(FOREIGN));
            }
            node
        });
        let symbols = symbols.collect();
        let signatures = program.functions.iter().map(|function| Signature {
            parameters: (0..function.parameter_count).map(|_| solver.add_node()).collect(),
            result: solver.add_node(),
        });
        let signatures = signatures.collect();
        let nodes =
            program.functions.iter().map(|f| index_vec![None; f.body.instructions.len()]).collect();
        let mut constraints = Self {
            program,
            solver,
            nodes,
            symbols,
            signatures,
            indirect_calls: Vec::new(),
            followed: FxHashSet::default(),
        };
        for (id, symbol) in program.symbols.iter_enumerated() {
            for pointer in symbol.data().iter().flat_map(|data| &data.initial_pointers) {
                let solver = &mut constraints.solver;
                let (offset, stride) = pointer.offset.map_or((0, 1), |offset| (offset, 0));
                let target = solver.pointer_to(symbol_object(pointer.target), offset, stride);
                let holder = solver.pointer_to(symbol_object(id), pointer.at as i64, 0);
                solver.add_rule(holder, Rule::StoreFrom(target));
            }
        }
        program.functions.indices().for_each(|function| constraints.add_function(function));
        constraints
    }

    /// Returns whether the solution was reached within the budget.
    pub fn solve(&mut self, budget: u64) -> bool {
        while let Some(event) = self.solver.next_event(budget) {
            match event {
                Event::Called(index, object) if self.followed.insert((index, object)) => {
                    let (function, call) = self.indirect_calls[index];
                    let symbol =
                        object_symbol(self.program, object).map(|id| &self.program.symbols[id]);
                    match symbol.map(|symbol| (&symbol.kind, symbol.is_foreign)) {
                        Some((SymbolKind::Function(callees), is_foreign)) => {
                            let body = &self.program.functions[function].body;
                            for &callee in callees.iter().filter(|&&callee| {
                                super::can_call(self.program, body, call, callee)
                            }) {
                                self.call_function(function, call, callee);
                            }
                            if is_foreign
                                && symbol.is_some_and(|symbol| symbol.name != "__cxa_pure_virtual")
                            {
                                self.call_unknown(function, call);
                            }
                        }
                        _ if object == WORLD => self.call_unknown(function, call),
                        _ => {}
                    }
                }
                Event::Called(..) => {}
                Event::Escaped(object) => {
                    let symbol =
                        object_symbol(self.program, object).map(|id| &self.program.symbols[id]);
                    for &function in symbol.iter().flat_map(|symbol| symbol.definitions()) {
                        let Signature { parameters, result } = &self.signatures[function];
                        parameters
                            .iter()
                            .for_each(|&parameter| self.solver.flow(FOREIGN, parameter));
                        self.solver.flow(*result, ESCAPE);
                    }
                }
            }
        }
        self.solver.work < budget
    }

    fn add_function(&mut self, function: FunctionId) {
        let body = &self.program.functions[function].body;
        let order = body.cfg().order;
        let values = || order.iter().flat_map(|&block| body.blocks[block].values.iter().copied());
        let users = body.users();
        for value in values() {
            self.nodes[function][value] = self.define(function, body, value);
            // An integer made from a pointer can become a pointer again anywhere.
            let is_difference = |&user: &ValueId| {
                matches!(body[user].op, Op::Binary { operator: Operator::Subtract, .. })
                    && body[user]
                        .operands
                        .iter()
                        .all(|&side| body[side].op == Op::Cast(Cast::PointerToInteger))
            };
            if body[value].op == Op::Cast(Cast::PointerToInteger)
                && !users[value].iter().all(is_difference)
            {
                self.flow(self.nodes[function][body[value].operands[0]], Some(ESCAPE));
            }
        }
        for phi in values().filter(|&value| matches!(body[value].op, Op::Phi { .. })) {
            body[phi].operands.iter().for_each(|&operand| {
                self.flow(self.nodes[function][operand], self.nodes[function][phi])
            });
        }
    }

    fn flow(&mut self, from: Option<NodeId>, to: Option<NodeId>) {
        if let (Some(from), Some(to)) = (from, to) {
            self.solver.flow(from, to);
        }
    }

    fn shift(&mut self, base: NodeId, offset: i64, stride: i64, exact: Option<i64>) -> NodeId {
        if offset == 0 && stride == 0 {
            return base;
        }
        let to = self.solver.add_node();
        self.solver.add_rule(base, Rule::Shift { to, offset, stride, exact });
        to
    }

    /// An access wider than a pointer may move one at any of its offsets.
    fn accessed(&mut self, address: NodeId, transfer: Transfer) -> NodeId {
        self.shift(address, 0, i64::from(transfer.bytes > 8), None)
    }

    fn load(&mut self, address: NodeId) -> NodeId {
        let loaded = self.solver.add_node();
        self.solver.add_rule(address, Rule::LoadInto(loaded));
        loaded
    }

    fn copy(&mut self, to: NodeId, from: NodeId, bytes: Option<i64>) {
        let shifts: Vec<_> = match bytes {
            Some(bytes @ ..=MOST_BYTES_BY_FIELD) => {
                (0..bytes).step_by(8).map(|offset| (offset, 0)).collect()
            }
            _ => vec![(0, 1)],
        };
        for (offset, stride) in shifts {
            let (source, target) =
                (self.shift(from, offset, stride, None), self.shift(to, offset, stride, None));
            let moved = self.load(source);
            self.solver.add_rule(target, Rule::StoreFrom(moved));
        }
    }

    fn allocate(&mut self) -> NodeId {
        let object = self.solver.add_object(false, false);
        self.solver.pointer_to(object, 0, 0)
    }

    fn define(&mut self, function: FunctionId, body: &Body, value: ValueId) -> Option<NodeId> {
        let (operands, ty) = (&body[value].operands, body[value].ty);
        let nodes: Vec<_> = operands.iter().map(|&operand| self.nodes[function][operand]).collect();
        let may_hold_pointer = |transfer: Transfer| {
            transfer.class.may_alias(AliasClass::Pointer) || transfer.class == AliasClass::Long
        };
        match &body[value].op {
            Op::Parameter { index, .. } if is_carrier(ty) => {
                Some(self.signatures[function].parameters[*index as usize])
            }
            Op::Symbol(symbol) => Some(self.symbols[*symbol]),
            Op::Local(_) => Some(self.allocate()),
            Op::Load(transfer) if ty != Type::Real && may_hold_pointer(*transfer) => {
                let address = self.accessed(nodes[0]?, *transfer);
                Some(self.load(address))
            }
            Op::Store(transfer) if may_hold_pointer(*transfer) => {
                let (stored, address) = (nodes[1]?, self.accessed(nodes[0]?, *transfer));
                self.solver.add_rule(address, Rule::StoreFrom(stored));
                None
            }
            Op::Copy => {
                self.copy(nodes[0]?, nodes[1]?, body.integer(operands[2]));
                None
            }
            Op::Field { offset } => Some(self.shift(nodes[0]?, *offset, 0, None)),
            Op::Element(_) if body[operands[0]].op == Op::Null => Some(FOREIGN),
            Op::Element(step) => {
                let stride = step.stride() as i64;
                Some(match body.integer(operands[1]).and_then(|index| index.checked_mul(stride)) {
                    Some(0) => nodes[0]?,
                    // This is how C++ moves between a class and its bases.
                    Some(offset) if stride == 1 && offset % 8 == 0 => {
                        self.shift(nodes[0]?, offset, 0, None)
                    }
                    exact => self.shift(nodes[0]?, 0, stride, exact),
                })
            }
            Op::Cast(Cast::IntegerToPointer) => self.merge(&[nodes[0], Some(FOREIGN)]),
            Op::Get(_) | Op::Cast(Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate) => nodes[0],
            Op::Binary { .. } if ty.bits() == Some(64) => {
                let merged = self.merge(&nodes)?;
                Some(self.shift(merged, 0, 1, None))
            }
            Op::Binary { .. } => self.merge(&nodes),
            Op::Select => self.merge(&nodes[1..]),
            Op::Pure => self.merge(&nodes),
            Op::Phi { .. } if ty != Type::Real => Some(self.solver.add_node()),
            Op::Unmodelled(_) => {
                nodes.iter().for_each(|&node| self.flow(node, Some(ESCAPE)));
                Some(FOREIGN)
            }
            Op::Return => {
                self.flow(*nodes.first()?, Some(self.signatures[function].result));
                None
            }
            Op::Call { .. } => self.call(function, body, value, &nodes),
            _ => None,
        }
    }

    fn merge(&mut self, nodes: &[Option<NodeId>]) -> Option<NodeId> {
        let mut nodes = nodes.iter().flatten().copied().peekable();
        let first = nodes.next()?;
        if nodes.peek().is_none() {
            return Some(first);
        }
        let merged = self.solver.add_node();
        nodes.chain([first]).for_each(|node| self.solver.flow(node, merged));
        Some(merged)
    }

    fn call(
        &mut self,
        function: FunctionId,
        body: &Body,
        call: ValueId,
        nodes: &[Option<NodeId>],
    ) -> Option<NodeId> {
        let result = is_carrier(body[call].ty).then(|| self.solver.add_node());
        self.nodes[function][call] = result;
        let Some(symbol) = body.direct_callee(call).map(|id| &self.program.symbols[id]) else {
            self.solver
                .add_rule(nodes[0].unwrap_or(FOREIGN), Rule::Call(self.indirect_calls.len()));
            self.indirect_calls.push((function, call));
            return result;
        };
        if let Some(model) = library::model(symbol) {
            return self.call_library(model, &nodes[1..], body[call].ty);
        }
        symbol.definitions().iter().for_each(|&callee| self.call_function(function, call, callee));
        if symbol.is_foreign || symbol.definitions().is_empty() {
            self.call_unknown(function, call);
        }
        result
    }

    fn call_library(
        &mut self,
        model: Model,
        arguments: &[Option<NodeId>],
        ty: Type,
    ) -> Option<NodeId> {
        let first = arguments.first().copied().flatten();
        let pointer = |this: &mut Self, returns| match returns {
            Returns::Foreign => Some(FOREIGN),
            Returns::Fresh => Some(this.allocate()),
            Returns::Moved => {
                let fresh = this.allocate();
                this.merge(&[first, Some(fresh)])
            }
            Returns::First => Some(this.shift(first?, 0, 1, None)),
            Returns::Anywhere => {
                let any = this.merge(&[arguments, &[Some(FOREIGN)]].concat())?;
                Some(this.shift(any, 0, 1, None))
            }
        };
        for (index, argument) in arguments.iter().enumerate() {
            match (model.use_of(index), *argument) {
                (Use::Prints, Some(argument)) => self.solver.flow(argument, ESCAPE),
                (Use::Transfers | Use::Sends | Use::Receives, Some(argument)) => {
                    let anywhere = self.shift(argument, 0, 1, None);
                    self.solver.add_rule(anywhere, Rule::LoadInto(ESCAPE));
                    self.solver.add_rule(anywhere, Rule::StoreFrom(FOREIGN));
                }
                _ => {}
            }
            if let (Use::Stores(returns), Some(argument)) = (model.use_of(index), argument)
                && let Some(stored) = pointer(self, returns)
            {
                self.solver.add_rule(*argument, Rule::StoreFrom(stored));
            }
        }
        if ty == Type::Pointer { pointer(self, model.result) } else { None }
    }

    /// Variadic arguments escape, and come back as pointers to the world.
    fn call_function(&mut self, function: FunctionId, call: ValueId, callee: FunctionId) {
        let arguments = &self.program.functions[function].body[call].operands[1..];
        for (index, &argument) in arguments.iter().enumerate() {
            let parameter = self.signatures[callee].parameters.get(index).copied();
            self.flow(self.nodes[function][argument], parameter.or(Some(ESCAPE)));
        }
        self.flow(Some(self.signatures[callee].result), self.nodes[function][call]);
    }

    fn call_unknown(&mut self, function: FunctionId, call: ValueId) {
        let arguments = &self.program.functions[function].body[call].operands[1..];
        arguments
            .iter()
            .for_each(|&argument| self.flow(self.nodes[function][argument], Some(ESCAPE)));
        self.flow(Some(FOREIGN), self.nodes[function][call]);
    }
}

/// Whether a parameter or result of this type can hold a pointer: small structures and unions
/// travel as integers.
fn is_carrier(ty: Type) -> bool {
    matches!(ty, Type::Pointer | Type::Integer { bits: 64 } | Type::Other)
}
