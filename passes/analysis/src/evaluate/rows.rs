//! The strides of variable-length arrays, where another configuration may declare them differently.
//!
//! The lengths are read as they were built, and the guard compares them with `sizeof`.

use super::Evaluator;
use parcc_model::atom::{Atom, Constant};
use parcc_model::guard::Fact;
use parcc_model::ir::{Cast, Op, Operator, Step, ValueId};
use parcc_model::poly::Poly;
use std::sync::Arc;

impl Evaluator<'_> {
    /// What a subscript of such an array adds to its address.
    pub(super) fn row_offset(&mut self, element: ValueId, step: &Step) -> Option<Poly> {
        let body = &self.region.body;
        let (mut array, product) = (body[element].operands[0], &body[body[element].operands[1]]);
        let Op::Binary { operator: Operator::Multiply, .. } = product.op else { return None };
        let stride = self.row_length(product.operands[1])? * self.stride(step);
        let mut subscripts = String::from("[0]");
        while let Op::Element(_) = body[array].op {
            (array, subscripts) = (body[array].operands[0], subscripts + "[0]");
        }
        let Op::Get(slot) = body[array].op else { return None };
        let size = Constant {
            text: Some(format!("sizeof {}{subscripts}", body.slots[slot].variable.name)),
            built: 0,
            names: Vec::new(),
            is_configurable: false,
            is_size: true,
        };
        self.provisos.push(Fact::zero(Poly::from(Atom::Macro(Arc::new(size))) - &stride));
        Some(self.signed(product.operands[0]) * stride)
    }

    /// No other value from before the statement is used in it without a variable.
    fn row_length(&mut self, value: ValueId) -> Option<Poly> {
        let (body, is_inside) = (&self.region.body, self.region.is_in_statement(value));
        let operands = &body[value].operands;
        match body[value].op {
            Op::Binary { operator: Operator::Multiply, .. } if is_inside => {
                Some(self.row_length(operands[0])? * self.row_length(operands[1])?)
            }
            Op::Cast(Cast::ZeroExtend | Cast::SignExtend) if !is_inside => {
                self.row_length(operands[0])
            }
            Op::Get(slot) if !is_inside && !self.region.assigned.contains(&slot) => {
                Some(self.input(slot))
            }
            _ => None,
        }
    }
}
