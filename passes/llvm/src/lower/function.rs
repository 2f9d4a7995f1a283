//! Lowers one function body. Blocks keep their order, and so their numbers.

use super::types::{self, Move, lower_type};
use super::{Lowering, jumps, text};
use crate::ffi::{self, LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate, Value};
use parcc_model::cfg::{BlockId, Cfg, ENTRY};
use parcc_model::ir::*;
use parcc_model::position::{Position, Span};
use parcc_model::program::Function;
use rustc_hash::FxHashMap;

/// Intrinsics that say nothing about what the program does.
const ANNOTATIONS: [&str; 9] = [
    "dbg.",
    "lifetime.",
    "assume",
    "experimental.noalias",
    "invariant.",
    "prefetch",
    "stackrestore",
    "var.annotation",
    "va_end",
];
/// Intrinsics whose result is their first argument.
const IDENTITIES: [&str; 5] =
    ["expect", "threadlocal.address", "launder.invariant", "strip.invariant", "ptr.annotation"];

pub fn lower<'m>(unit: &mut Lowering<'m>, function: Value<'m>) -> Function {
    let position = unit.position(function.location());
    let mut builder = Builder {
        block_ids: function.blocks().zip((0..).map(BlockId::new)).collect(),
        unit,
        body: Body::default(),
        values: FxHashMap::default(),
        phis: Vec::new(),
        unplaced: Vec::new(),
        block: ENTRY,
        position,
    };
    let blocks: Vec<_> = function.blocks().collect();
    let successors =
        |&block| jumps::successors(block).iter().map(|it| builder.block_ids[it]).collect();
    let cfg = Cfg::new(blocks.iter().map(successors).collect());
    builder.body.blocks.resize(blocks.len(), Block::default());
    builder.parameters(function);
    for &id in &cfg.order {
        builder.block = id;
        builder.body.blocks[id].successors = cfg.successors[id].clone();
        for instruction in blocks[id.index()].instructions() {
            builder.instruction(instruction);
        }
        builder.body.blocks[id].closes_loop = builder.loop_span(blocks[id.index()].terminator());
    }
    for id in builder.body.blocks.indices().filter(|&id| !cfg.is_reachable(id)) {
        builder.block = id;
        builder.add(Op::Unreachable, &[], Type::Void);
    }
    builder.fill_phis(|block| cfg.is_reachable(block));

    let name = function.declaration().and_then(|node| node.node_operand(2)?.string());
    let mut calls = blocks.iter().flat_map(|block| block.instructions());
    Function {
        name: text(name.unwrap_or(function.name())),
        position,
        unit: 0,
        parameter_count: function.parameters().count(),
        is_variadic: function.is_variadic(),
        returns_twice: calls
            .any(|call| call.callee().is_some() && call.has_attribute("returns_twice")),
        body: builder.body,
    }
}

struct Builder<'a, 'm> {
    unit: &'a mut Lowering<'m>,
    body: Body,
    block_ids: FxHashMap<ffi::Block<'m>, BlockId>,
    values: FxHashMap<Value<'m>, ValueId>,
    /// Phis whose operands may not have been lowered yet.
    phis: Vec<Value<'m>>,
    /// Variables that the compiler made up, as for a range-based loop. The next place is theirs.
    unplaced: Vec<ValueId>,
    block: BlockId,
    position: Position,
}

impl<'m> Builder<'_, 'm> {
    fn add(&mut self, op: Op, operands: &[ValueId], ty: Type) -> ValueId {
        let (position, anchor) = (self.position, self.position);
        let instruction = Instruction { op, operands: operands.into(), ty, position, anchor };
        let value = self.body.instructions.push(instruction);
        self.body.blocks[self.block].values.push(value);
        value
    }

    fn add_with(
        &mut self,
        op: Op,
        operands: impl IntoIterator<Item = Value<'m>>,
        ty: Type,
    ) -> ValueId {
        let operands: Vec<_> = operands.into_iter().map(|value| self.operand(value)).collect();
        self.add(op, &operands, ty)
    }

    fn add_local(&mut self, held: ffi::Type<'m>, count: Option<ValueId>) -> ValueId {
        let parts = if count.is_some() { Vec::new() } else { types::parts(self.unit.source, held) };
        let local = Local { bytes: self.unit.source.size_of(held), parts, variable: None };
        self.add(Op::Local(Box::new(local)), count.as_slice(), Type::Pointer)
    }

    fn parameters(&mut self, function: Value<'m>) {
        for (index, parameter) in (0..).zip(function.parameters()) {
            let mut value =
                self.add(Op::Parameter { index, points_at: None }, &[], lower_type(parameter.ty()));
            if let Some(held) = function.type_passed_by_value(index) {
                let copy = self.add_local(held, None);
                let bytes = Op::Integer(self.unit.source.size_of(held) as i64);
                let bytes = self.add(bytes, &[], Type::Integer { bits: 64 });
                self.add(Op::Copy, &[copy, value, bytes], Type::Void);
                value = copy;
            }
            self.values.insert(parameter, value);
        }
    }

    fn operand(&mut self, value: Value<'m>) -> ValueId {
        if let Some(&known) = self.values.get(&value) {
            return known;
        }
        let ty = lower_type(value.ty());
        let op = if let Some(&symbol) = self.unit.symbol_ids.get(&value) {
            Op::Symbol(symbol)
        } else if let Some(integer) = value.integer() {
            Op::Integer(if ty == (Type::Integer { bits: 1 }) { -integer } else { integer })
        } else if let Some(real) = value.real() {
            Op::Real(real)
        } else if value.is_null() {
            Op::Null
        } else if value.is_undefined() {
            Op::Undefined
        } else if value.is_constant_expression() {
            return self.computation(value);
        } else if value.is_global() {
            // An indirect function: what it resolves to is unknown.
            Op::Unmodelled(Unmodelled::Other)
        } else {
            return self.add_with(Op::Pure, value.operands().filter(|v| v.is_constant()), ty);
        };
        self.add(op, &[], ty)
    }

    fn instruction(&mut self, instruction: Value<'m>) {
        use LLVMOpcode::*;
        let position = self.unit.position(instruction.location());
        if position != Position::NOWHERE {
            self.position = position;
            for local in self.unplaced.drain(..) {
                if let Op::Local(local) = &mut self.body.instructions[local].op {
                    local.variable.iter_mut().for_each(|variable| variable.declared = position);
                }
            }
        }
        let ty = lower_type(instruction.ty());
        let mut operands = instruction.operands();
        let value = match instruction.opcode().expect("an instruction has an opcode") {
            LLVMAlloca => {
                let count = operands.next().filter(|count| count.integer() != Some(1));
                let count = count.map(|count| self.operand(count));
                self.add_local(instruction.held_type(), count)
            }
            LLVMLoad => {
                self.add_with(Op::Load(self.transfer(instruction, instruction)), operands, ty)
            }
            LLVMStore => {
                let stored = instruction.operands().next().expect("a store has a value");
                self.add_with(Op::Store(self.transfer(instruction, stored)), operands.rev(), ty)
            }
            LLVMPHI => {
                self.phis.push(instruction);
                self.add(Op::Phi { from: Vec::new(), slot: None }, &[], ty)
            }
            opcode @ (LLVMCall | LLVMInvoke | LLVMCallBr) => {
                let result = self.call(instruction);
                if opcode != LLVMCall {
                    self.add(
                        if opcode == LLVMInvoke { Op::Jump } else { Op::Switch },
                        &[],
                        Type::Void,
                    );
                }
                let Some(result) = result else { return };
                result
            }
            LLVMBr if self.body.blocks[self.block].successors.len() == 1 => {
                self.add(Op::Jump, &[], ty)
            }
            LLVMBr => self.add_with(Op::Branch, operands.next(), ty),
            LLVMSwitch | LLVMIndirectBr => self.add_with(Op::Switch, operands.next(), ty),
            LLVMRet => self.add_with(Op::Return, operands, ty),
            LLVMResume => self.add(Op::Resume, &[], ty),
            LLVMUnreachable => self.add(Op::Unreachable, &[], ty),
            LLVMLandingPad => self.add(Op::Unmodelled(Unmodelled::LandingPad), &[], ty),
            LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence => {
                self.add_with(Op::Unmodelled(Unmodelled::Atomic), operands, ty)
            }
            LLVMVAArg => self.add_with(Op::Unmodelled(Unmodelled::Other), operands, ty),
            _ => self.computation(instruction),
        };
        self.values.insert(instruction, value);
    }

    fn transfer(&self, access: Value<'m>, moved: Value<'m>) -> Transfer {
        let bytes = self.unit.source.stored_size_of(moved.ty());
        Transfer { bytes, class: types::alias_class(access), is_ordered: access.is_ordered() }
    }

    /// Lowers an instruction or a constant expression that has no side effect.
    fn computation(&mut self, value: Value<'m>) -> ValueId {
        use LLVMOpcode::*;
        let ty = lower_type(value.ty());
        let is_scalar =
            ty != Type::Other && value.operands().all(|v| lower_type(v.ty()) != Type::Other);
        let integer =
            |operator| Op::Binary { operator, no_signed_wrap: value.has_no_signed_wrap() };
        let real =
            |operator| Op::RealBinary { operator, may_reassociate: value.allows_reassociation() };
        let op = match value.opcode().expect("a computation has an opcode") {
            LLVMIntToPtr => Op::Cast(Cast::IntegerToPointer),
            LLVMPtrToInt => Op::Cast(Cast::PointerToInteger),
            _ if !is_scalar => Op::Pure,
            LLVMGetElementPtr => return self.address(value),
            LLVMAdd => integer(Operator::Add),
            LLVMSub => integer(Operator::Subtract),
            LLVMMul => integer(Operator::Multiply),
            LLVMSDiv if value.is_exact() => integer(Operator::DivideExact),
            LLVMSDiv => integer(Operator::Divide),
            LLVMUDiv => integer(Operator::DivideUnsigned),
            LLVMSRem => integer(Operator::Remainder),
            LLVMURem => integer(Operator::RemainderUnsigned),
            LLVMShl => integer(Operator::ShiftLeft),
            LLVMAShr => integer(Operator::ShiftRight),
            LLVMLShr => integer(Operator::ShiftRightUnsigned),
            LLVMAnd => integer(Operator::And),
            LLVMOr => integer(Operator::Or),
            LLVMXor => integer(Operator::Xor),
            LLVMFNeg => {
                let operands = [
                    self.add(Op::Real(-1.0), &[], ty),
                    self.operand(value.operands().next().expect("a negation has an operand")),
                ];
                return self.add(real(Operator::Multiply), &operands, ty);
            }
            LLVMFAdd => real(Operator::Add),
            LLVMFSub => real(Operator::Subtract),
            LLVMFMul => real(Operator::Multiply),
            LLVMFDiv => real(Operator::Divide),
            LLVMICmp => integer_comparison(value.integer_predicate()),
            LLVMFCmp => real_comparison(value.real_predicate()),
            LLVMSExt => Op::Cast(Cast::SignExtend),
            LLVMZExt => Op::Cast(Cast::ZeroExtend),
            LLVMTrunc => Op::Cast(Cast::Truncate),
            LLVMFPExt | LLVMFPTrunc => Op::Cast(Cast::ResizeReal),
            LLVMFPToSI | LLVMFPToUI | LLVMSIToFP | LLVMUIToFP => Op::Cast(Cast::Convert),
            LLVMSelect => Op::Select,
            _ => Op::Pure,
        };
        self.add_with(op, value.operands(), ty)
    }

    fn address(&mut self, value: Value<'m>) -> ValueId {
        let mut address = self.operand(value.operands().next().expect("an address has a base"));
        for step in types::moves(self.unit.source, value) {
            address = match step {
                Move::Field(offset) => self.add(Op::Field { offset }, &[address], Type::Pointer),
                Move::Element(index, step) => {
                    let index = self.operand(index);
                    self.add(Op::Element(Box::new(step)), &[address, index], Type::Pointer)
                }
            };
        }
        address
    }

    fn call(&mut self, call: Value<'m>) -> Option<ValueId> {
        let (callee, ty) = (call.callee()?, lower_type(call.ty()));
        if callee.is_inline_assembly() {
            return Some(self.add_with(Op::Unmodelled(Unmodelled::Assembly), call.arguments(), ty));
        }
        if let Some(intrinsic) =
            callee.name().strip_prefix(b"llvm.").filter(|_| callee.is_function())
        {
            let is =
                |names: &[&str]| names.iter().any(|name| intrinsic.starts_with(name.as_bytes()));
            let is_volatile = call.arguments().nth(3).and_then(Value::integer) != Some(0);
            if is(&["dbg.declare"]) {
                self.name_variable(call);
            }
            if is(&ANNOTATIONS) {
                return None;
            } else if is(&IDENTITIES) {
                return Some(self.operand(call.arguments().next()?));
            } else if is(&["memcpy", "memmove"]) && !is_volatile {
                return Some(self.add_with(Op::Copy, call.arguments().take(3), ty));
            } else if is(&["memset"]) && !is_volatile {
                return Some(self.add_with(Op::Fill, call.arguments().take(3), ty));
            } else if is(&["fmuladd"]) && ty == Type::Real {
                let op = Op::MultiplyAdd { may_reassociate: call.allows_reassociation() };
                return Some(self.add_with(op, call.arguments(), ty));
            } else if is(&["stacksave", "is.constant", "objectsize", "eh.typeid"]) {
                return Some(self.add(Op::Pure, &[], ty));
            } else if !is(&["minnum", "maxnum", "fabs", "sqrt", "exp."])
                && callee.is_free_of_effects()
            {
                return Some(self.add_with(Op::Pure, call.arguments(), ty));
            }
        }
        let op = Op::Call { may_unwind: !call.has_attribute("nounwind") };
        Some(self.add_with(op, [callee].into_iter().chain(call.arguments()), ty))
    }

    fn name_variable(&mut self, declare: Value<'m>) -> Option<()> {
        let mut arguments = declare.arguments();
        let storage = *self.values.get(&arguments.next()?.node_operand(0)?)?;
        let name = text(arguments.next()?.node_operand(1)?.string()?);
        let declared = self.unit.position(declare.location());
        self.unplaced
            .extend((declared == Position::NOWHERE && name.starts_with("__")).then_some(storage));
        let variable = Some(Variable { name, declared });
        match &mut self.body.instructions[storage].op {
            Op::Local(local) => local.variable = variable,
            Op::Parameter { points_at, .. } => *points_at = variable.map(Box::new),
            _ => {}
        }
        Some(())
    }

    fn loop_span(&mut self, terminator: Value<'m>) -> Option<Span> {
        let node = terminator.metadata("llvm.loop")?;
        let mut position =
            |index| Some(self.unit.position(Some(node.node_operand(index)?.location()?)));
        let start = position(1)?;
        Some(Span { start, end: position(2).unwrap_or(start) })
    }

    /// Constants that a phi receives are placed at the end of the block that sends them.
    fn fill_phis(&mut self, is_reachable: impl Fn(BlockId) -> bool) {
        for phi in std::mem::take(&mut self.phis) {
            let id = self.values[&phi];
            self.position = self.body[id].position;
            for (block, incoming) in phi.incoming_blocks().zip(phi.operands()) {
                self.block = self.block_ids[&block];
                if !is_reachable(self.block) {
                    continue;
                }
                let terminator = self.body.blocks[self.block].values.pop();
                let operand = self.operand(incoming);
                self.body.blocks[self.block].values.extend(terminator);
                let instruction = &mut self.body.instructions[id];
                instruction.operands.push(operand);
                if let Op::Phi { from, .. } = &mut instruction.op {
                    from.push(self.block);
                }
            }
        }
    }
}

fn integer_comparison(predicate: LLVMIntPredicate) -> Op {
    use LLVMIntPredicate::*;
    let relation = match predicate {
        LLVMIntEQ => Relation::Equal,
        LLVMIntNE => Relation::NotEqual,
        LLVMIntULT | LLVMIntSLT => Relation::Less,
        LLVMIntULE | LLVMIntSLE => Relation::LessOrEqual,
        LLVMIntUGT | LLVMIntSGT => Relation::Greater,
        LLVMIntUGE | LLVMIntSGE => Relation::GreaterOrEqual,
    };
    let is_unsigned = matches!(predicate, LLVMIntULT | LLVMIntULE | LLVMIntUGT | LLVMIntUGE);
    Op::Compare { relation, domain: if is_unsigned { Domain::Unsigned } else { Domain::Signed } }
}

fn real_comparison(predicate: LLVMRealPredicate) -> Op {
    let relation = match predicate {
        LLVMRealPredicate::LLVMRealOEQ => Relation::Equal,
        LLVMRealPredicate::LLVMRealOLT => Relation::Less,
        LLVMRealPredicate::LLVMRealOLE => Relation::LessOrEqual,
        LLVMRealPredicate::LLVMRealOGT => Relation::Greater,
        LLVMRealPredicate::LLVMRealOGE => Relation::GreaterOrEqual,
        _ => return Op::Pure,
    };
    Op::Compare { relation, domain: Domain::Real }
}
