//! Function bodies: LLVM's unoptimised IR, cut down to what the analysis distinguishes.
//!
//! Every operand is an instruction, constants too, so that each constant keeps the place where it
//! was written and can be traced to a macro.

use crate::cfg::{BlockId, Cfg, Loop};
use crate::position::{Position, Span};
use crate::program::SymbolId;
use index_vec::IndexVec;
use smallvec::SmallVec;
use std::fmt;

index_vec::define_index_type! { pub struct ValueId = u32; DEBUG_FORMAT = "v{}"; }
index_vec::define_index_type! { pub struct SlotId = u32; DEBUG_FORMAT = "slot{}"; }

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub instructions: IndexVec<ValueId, Instruction>,
    pub blocks: IndexVec<BlockId, Block>,
    /// The parts of named variables that have been promoted to SSA form.
    pub slots: IndexVec<SlotId, Slot>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Phis first, the terminator last.
    pub values: Vec<ValueId>,
    pub successors: Vec<BlockId>,
    /// The loop statement whose back edge ends this block.
    pub closes_loop: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub operands: SmallVec<[ValueId; 2]>,
    pub ty: Type,
    /// Where the code is written.
    pub position: Position,
    /// Where it stands in the function that holds it: for inlined code, the outermost call.
    pub anchor: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Void,
    Integer {
        bits: u8,
    },
    Real,
    Pointer,
    /// Aggregates, vectors and very wide integers.
    Other,
}

/// An operation. The comments list the operands.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// Some variables live where a parameter points: a returned object, or one passed by value.
    Parameter {
        index: u32,
        points_at: Option<Box<Variable>>,
    },
    Integer(i64),
    Real(f64),
    Null,
    Undefined,
    Symbol(SymbolId),
    /// Stack storage: the element count, if it is known only at run time.
    Local(Box<Local>),

    /// Address.
    Load(Transfer),
    /// Address, value.
    Store(Transfer),
    /// Destination, source, bytes.
    Copy,
    /// Destination, byte value, bytes.
    Fill,
    /// Base.
    Field {
        offset: i64,
    },
    /// Base, index.
    Element(Box<Step>),

    Binary {
        operator: Operator,
        no_signed_wrap: bool,
    },
    RealBinary {
        operator: Operator,
        may_reassociate: bool,
    },
    /// Factor, factor, addend.
    MultiplyAdd {
        may_reassociate: bool,
    },
    Compare {
        relation: Relation,
        domain: Domain,
    },
    Cast(Cast),
    /// Condition, value if true, value if false.
    Select,
    /// One value for each block in `from`.
    Phi {
        from: Vec<BlockId>,
        slot: Option<SlotId>,
    },
    /// Any other computation without side effects. Its result may be made of its operands.
    Pure,

    /// Callee, arguments.
    Call {
        may_unwind: bool,
    },
    /// Anything that parcc does not model: it may do whatever its operands allow.
    Unmodelled(Unmodelled),

    /// The source reads a promoted variable here: the value that it finds.
    Get(SlotId),
    /// The source assigns a promoted variable here: the value.
    Set(SlotId),

    /// To the first successor. A second one is where an exception from the last call lands.
    Jump,
    /// Condition. To the first successor if it holds, otherwise to the second.
    Branch,
    /// Value. To any successor.
    Switch,
    /// Value, if there is one.
    Return,
    /// An exception leaves the function.
    Resume,
    Unreachable,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    /// Of one element, if there is a count.
    pub bytes: u64,
    /// The scalars that make it up, in order and without gaps; empty if there are too many.
    pub parts: Vec<Part>,
    pub variable: Option<Variable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Part {
    pub offset: u64,
    pub bytes: u64,
    pub ty: Type,
}

/// A variable of the source, identified by where it is declared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable {
    pub name: String,
    /// For a global or static variable the column is unknown, and so 0.
    pub declared: Position,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub variable: Variable,
    pub part: Part,
    /// The part is all of the variable.
    pub is_whole: bool,
}

/// What a load or store moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    pub bytes: u64,
    pub class: AliasClass,
    /// Volatile or atomic.
    pub is_ordered: bool,
}

/// The type under which memory is accessed, where strict aliasing is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AliasClass {
    /// May be the bytes of anything, a pointer too.
    Raw,
    Short,
    Int,
    Long,
    Real,
    Pointer,
    /// Typed, but C and C++ name the type differently.
    Other,
}

/// One subscript. The stride is `unit` times all of `lengths`.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub unit: u64,
    /// The dimensions of the element, if that is itself an array.
    pub lengths: SmallVec<[u64; 2]>,
    /// The length of the array, where the language confines the subscript to it.
    pub bound: Option<u64>,
    /// The array is part of a structure, whose other offsets its lengths decide.
    pub is_member: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideExact,
    DivideUnsigned,
    Remainder,
    RemainderUnsigned,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    Signed,
    Unsigned,
    /// Floating point; false if either side is NaN.
    Real,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    SignExtend,
    ZeroExtend,
    Truncate,
    PointerToInteger,
    IntegerToPointer,
    ResizeReal,
    /// Between integer and floating point.
    Convert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unmodelled {
    Assembly,
    Atomic,
    /// Receives an exception.
    LandingPad,
    Other,
}

impl Body {
    pub fn cfg(&self) -> Cfg {
        Cfg::new(self.blocks.iter().map(|block| block.successors.clone()).collect())
    }

    /// The instructions that stand in a block, with that block.
    pub fn placed(&self) -> impl Iterator<Item = (BlockId, ValueId)> + '_ {
        self.blocks
            .iter_enumerated()
            .flat_map(|(id, block)| block.values.iter().map(move |&v| (id, v)))
    }

    pub fn terminator(&self, block: BlockId) -> &Instruction {
        &self[*self.blocks[block].values.last().expect("a block ends in a terminator")]
    }

    /// The value itself, seen through reads of promoted variables.
    pub fn underlying(&self, mut value: ValueId) -> ValueId {
        while let Op::Get(_) = self[value].op {
            value = self[value].operands[0];
        }
        value
    }

    /// The values from which an address is made by offsets and choices alone.
    pub fn roots(&self, address: ValueId) -> SmallVec<[ValueId; 2]> {
        self.roots_passing(address, |_| true)
    }

    /// As [`Self::roots`], but a choice that fails the test is a root too.
    pub fn roots_passing(
        &self,
        address: ValueId,
        passes: impl Fn(ValueId) -> bool,
    ) -> SmallVec<[ValueId; 2]> {
        let (mut roots, mut choices) = (SmallVec::new(), SmallVec::<[ValueId; 4]>::new());
        let mut pending = SmallVec::<[ValueId; 4]>::from_iter([address]);
        while let Some(value) = pending.pop() {
            let operands = &self[value].operands;
            match &self[value].op {
                Op::Field { .. } | Op::Element(_) | Op::Get(_)
                    if self[operands[0]].op != Op::Null =>
                {
                    pending.push(operands[0])
                }
                Op::Phi { .. } | Op::Select if choices.contains(&value) => {}
                op @ (Op::Phi { .. } | Op::Select) if passes(value) => {
                    choices.push(value);
                    pending.extend(operands.iter().copied().skip(usize::from(*op == Op::Select)));
                }
                _ if roots.contains(&value) => {}
                _ => roots.push(value),
            }
        }
        roots
    }

    pub fn integer(&self, value: ValueId) -> Option<i64> {
        match self[value].op {
            Op::Integer(constant) => Some(constant),
            _ => None,
        }
    }

    /// The symbol that a call names directly.
    pub fn direct_callee(&self, call: ValueId) -> Option<SymbolId> {
        let Op::Call { .. } = self[call].op else { return None };
        match self[self[call].operands[0]].op {
            Op::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// The block of each instruction; `None` for one that has been removed.
    pub fn homes(&self) -> IndexVec<ValueId, Option<BlockId>> {
        let mut homes = index_vec::index_vec![None; self.instructions.len()];
        self.placed().for_each(|(block, value)| homes[value] = Some(block));
        homes
    }

    /// The instructions that use each value.
    pub fn users(&self) -> IndexVec<ValueId, SmallVec<[ValueId; 2]>> {
        let mut users = index_vec::index_vec![SmallVec::new(); self.instructions.len()];
        for (_, user) in self.placed() {
            self[user].operands.iter().for_each(|&used| users[used].push(user));
        }
        users
    }

    /// The operands of a phi, each with the block that sends it.
    pub fn incoming(&self, phi: ValueId) -> impl Iterator<Item = (BlockId, ValueId)> + '_ {
        let from = match &self[phi].op {
            Op::Phi { from, .. } => &from[..],
            _ => &[],
        };
        from.iter().copied().zip(self[phi].operands.iter().copied())
    }

    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = ValueId> + '_ {
        let values = self.blocks[block].values.iter().copied();
        values.take_while(|&value| matches!(self[value].op, Op::Phi { .. }))
    }

    /// The statement that a loop comes from.
    pub fn loop_span(&self, found: &Loop) -> Option<Span> {
        found.latches.iter().find_map(|&latch| self.blocks[latch].closes_loop)
    }

    /// The block where an exception from the last call of `block` lands.
    pub fn landing_pad(&self, block: BlockId) -> Option<BlockId> {
        let pad = self.blocks[block].successors.get(1).copied();
        pad.filter(|_| self.terminator(block).op == Op::Jump)
    }

    /// Adds an instruction at the place of another. The caller puts it into a block.
    pub fn add_beside(
        &mut self,
        other: ValueId,
        op: Op,
        operands: &[ValueId],
        ty: Type,
    ) -> ValueId {
        let Instruction { position, anchor, .. } = self[other];
        self.instructions.push(Instruction { op, operands: operands.into(), ty, position, anchor })
    }
}

impl std::ops::Index<ValueId> for Body {
    type Output = Instruction;

    fn index(&self, value: ValueId) -> &Instruction {
        &self.instructions[value]
    }
}

impl fmt::Display for Body {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (id, block) in self.blocks.iter_enumerated() {
            writeln!(out, "{id:?} -> {:?}", block.successors)?;
            for &value in &block.values {
                let Instruction { op, operands, anchor, .. } = &self[value];
                writeln!(
                    out,
                    "  {value:?} = {op:?} {operands:?} @{}:{}",
                    anchor.line, anchor.column
                )?;
            }
        }
        Ok(())
    }
}

impl Op {
    /// Whether the instruction matters even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        use Op::*;
        match self {
            Load(transfer) => transfer.is_ordered,
            Store(_) | Copy | Fill | Call { .. } | Unmodelled(_) | Set(_) => true,
            Jump | Branch | Switch | Return | Resume | Unreachable => true,
            _ => false,
        }
    }
}

impl Type {
    /// The width of an integer or a pointer.
    pub fn bits(self) -> Option<u8> {
        match self {
            Self::Integer { bits } => Some(bits),
            Self::Pointer => Some(64),
            _ => None,
        }
    }
}

impl Step {
    pub fn stride(&self) -> u64 {
        self.unit * self.lengths.iter().product::<u64>()
    }
}

impl AliasClass {
    pub fn may_alias(self, other: Self) -> bool {
        self == other || [self, other].iter().any(|class| matches!(class, Self::Raw | Self::Other))
    }
}

impl Relation {
    /// The relation that holds between integers exactly when this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }

    /// For a counter on the left: the way that it goes to its bound, and how far before that it stops.
    pub fn approach(self) -> Option<(i128, i128)> {
        match self {
            Self::Less => Some((1, 1)),
            Self::LessOrEqual => Some((1, 0)),
            Self::Greater => Some((-1, 1)),
            Self::GreaterOrEqual => Some((-1, 0)),
            Self::Equal | Self::NotEqual => None,
        }
    }

    /// The same relation with its sides exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            same => same,
        }
    }
}
