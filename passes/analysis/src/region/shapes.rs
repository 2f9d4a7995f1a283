//! Small patterns of instructions that several parts of the analysis look for.

use super::Region;
use crate::library;
use parcc_model::ir::{Cast, Op, Operator, Relation, Type, ValueId};
use parcc_model::program::FunctionId;

impl Region<'_> {
    /// For a select, or a phi that joins the two ways of one branch: the condition, then the value
    /// if it holds and the value if it does not.
    pub fn choice(&self, value: ValueId) -> Option<(ValueId, [ValueId; 2])> {
        let body = &self.body;
        if let (Op::Select, &[condition, if_true, if_false]) =
            (&body[value].op, &body[value].operands[..])
        {
            return Some((condition, [if_true, if_false]));
        }
        let (join, incoming) = (self.home(value), body.incoming(value).collect::<Vec<_>>());
        let fork = self.cfg.dominator[join]
            .filter(|&fork| incoming.len() == 2 && body.terminator(fork).op == Op::Branch)?;
        let by_way_of = |side: usize| {
            let start = body.blocks[fork].successors[side];
            let is_on_side = |from| {
                if start == join {
                    from == fork
                } else {
                    self.cfg.predecessors[start].len() == 1 && self.cfg.dominates(start, from)
                }
            };
            incoming.iter().position(|&(from, _)| is_on_side(from))
        };
        let (first, second) =
            by_way_of(0).zip(by_way_of(1)).filter(|(first, second)| first != second)?;
        Some((body.terminator(fork).operands[0], [incoming[first].1, incoming[second].1]))
    }

    /// Looks through negations and conversions of a truth value. Returns what is left, and the truth
    /// that it has when the value has the given one.
    pub fn comparison_behind(&self, value: ValueId, truth: bool) -> (ValueId, bool) {
        let body = &self.body;
        let value = body.underlying(value);
        let operands = &body[value].operands;
        let narrow = || {
            let wide = &body[body.underlying(operands[0])];
            (wide.op == Op::Cast(Cast::ZeroExtend)
                && body[wide.operands[0]].ty == Type::Integer { bits: 1 })
            .then(|| wide.operands[0])
        };
        match body[value].op {
            Op::Binary { operator: Operator::Xor, .. } if body.integer(operands[1]) == Some(1) => {
                self.comparison_behind(operands[0], !truth)
            }
            Op::Cast(Cast::Truncate) if let Some(narrow) = narrow() => {
                self.comparison_behind(narrow, truth)
            }
            Op::Compare { relation: relation @ (Relation::Equal | Relation::NotEqual), .. }
                if body.integer(operands[1]) == Some(0)
                    && let Some(narrow) = narrow() =>
            {
                self.comparison_behind(narrow, truth == (relation == Relation::NotEqual))
            }
            _ => (value, truth),
        }
    }

    /// Whether memory cannot change between a load and the start of the loop.
    pub fn is_read_just_before(&self, load: ValueId) -> bool {
        let block = self.home(load);
        let mut later = self.body.blocks[block].values.iter().skip_while(|&&value| value != load);
        self.cfg.entering_blocks(self.id).eq([block])
            && !later.any(|&value| self.acts(value) && !matches!(self.body[value].op, Op::Set(_)))
    }

    /// The library function that an instruction calls, without the decoration of an intrinsic.
    pub fn library_name(&self, value: ValueId) -> Option<&str> {
        let symbol = &self.whole.program.symbols[self.body.direct_callee(value)?];
        library::model(symbol).map(|_| library::maths_name(&symbol.name))
    }

    /// Whether an instruction calls a function by name.
    pub fn calls(&self, value: ValueId, function: FunctionId) -> bool {
        self.body
            .direct_callee(value)
            .is_some_and(|it| self.whole.program.symbols[it].definitions() == [function])
    }

    pub fn parameter(&self, index: usize) -> Option<ValueId> {
        self.body.placed().map(|it| it.1).find(|&it| self.parameter_index(it) == Some(index))
    }

    pub fn parameter_index(&self, value: ValueId) -> Option<usize> {
        if let Op::Parameter { index, .. } = self.body[value].op {
            Some(index as usize)
        } else {
            None
        }
    }

    pub fn is_pure_call(&self, value: ValueId) -> bool {
        let model = self.whole.model_of(&self.body, value);
        model.is_some_and(|model| model.is_pure()) && self.body[value].ty != Type::Pointer
    }

    /// Whether an instruction does more than compute a value or pick a successor.
    pub fn acts(&self, value: ValueId) -> bool {
        let op = &self.body[value].op;
        op.has_effect() && !matches!(op, Op::Jump | Op::Branch) && !self.is_pure_call(value)
    }
}
