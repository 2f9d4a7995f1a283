//! The constants that an integer may be, followed back through callers, results and globals.
//!
//! They only suggest what a guard should test, so other sources of the value do no harm.

use super::WholeProgram;
use super::calls::CallSite;
use itertools::Itertools;
use parcc_model::ir::{Body, Cast, Op, Operator, ValueId};
use parcc_model::position::Position;
use parcc_model::program::{FunctionId, SymbolId};

const MOST_STEPS: u32 = 400;
const MOST_VALUES: usize = 4;

/// A value, and where it is written.
type Found = Vec<(i64, Position)>;

impl WholeProgram {
    /// With a `caller`, the function's parameters come from that call alone.
    pub(crate) fn constants_of(
        &self,
        function: FunctionId,
        value: ValueId,
        caller: Option<CallSite>,
    ) -> Found {
        self.follow(function, value, caller.as_slice(), &mut MOST_STEPS.clone())
    }

    /// `calls` are those that the function is known to run under, innermost last.
    fn follow(
        &self,
        function: FunctionId,
        value: ValueId,
        calls: &[CallSite],
        steps: &mut u32,
    ) -> Found {
        let body = &self.program.functions[function].body;
        let (Some(left), operands) = (steps.checked_sub(1), &body[value].operands) else {
            return Vec::new();
        };
        *steps = left;
        let mut of = |operand: ValueId| self.follow(function, operand, calls, steps);
        let found = match body[value].op {
            Op::Integer(number) => vec![(number, body[value].position)],
            Op::Get(_) | Op::Cast(Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate) => {
                of(operands[0])
            }
            Op::Select => operands[1..].iter().flat_map(|&way| of(way)).collect(),
            // The first value of a counter is no constant.
            Op::Phi { .. }
                if operands.iter().all(|&way| !matches!(body[way].op, Op::Binary { .. })) =>
            {
                operands.iter().flat_map(|&way| of(way)).collect()
            }
            Op::Binary { operator, .. } => {
                let pairs = of(operands[0]).into_iter().cartesian_product(of(operands[1]));
                pairs.filter_map(|(a, b)| Some((fold(operator, a.0, b.0)?, a.1))).collect()
            }
            Op::Parameter { index, .. } => {
                let (sites, outer) = calls
                    .split_last()
                    .map_or((&self.calls.callers[function][..], calls), |(site, outer)| {
                        (std::slice::from_ref(site), outer)
                    });
                let argument = |&(caller, call): &CallSite| {
                    let passed = self.program.functions[caller].body[call]
                        .operands
                        .get(index as usize + 1)?;
                    Some(self.follow(caller, *passed, outer, steps))
                };
                sites.iter().filter_map(argument).flatten().collect()
            }
            Op::Call { .. } => {
                let (calls, mut found) = ([calls, &[(function, value)]].concat(), Vec::new());
                for &(_, callee) in
                    self.calls.callees[function].iter().filter(|call| call.0 == value)
                {
                    let code = &self.program.functions[callee].body;
                    let ends = code
                        .blocks
                        .indices()
                        .map(|block| code.terminator(block))
                        .filter(|end| end.op == Op::Return);
                    ends.filter_map(|end| end.operands.first()).for_each(|&result| {
                        found.extend(self.follow(callee, result, &calls, steps))
                    });
                }
                found
            }
            Op::Load(_) if let Some(place) = part_of_global(body, operands[0]) => {
                self.stored_at(place, steps)
            }
            _ => Vec::new(),
        };
        found.into_iter().unique_by(|found| found.0).take(MOST_VALUES).collect()
    }

    fn stored_at(&self, place @ (global, offset): (SymbolId, i64), steps: &mut u32) -> Found {
        let mut found = Vec::new();
        for function in
            self.uses().names.get(&global).into_iter().flatten().map(|user| user.0).dedup()
        {
            let body = &self.program.functions[function].body;
            for (_, store) in body.placed().filter(|&(_, it)| matches!(body[it].op, Op::Store(_))) {
                if *steps > 0 && part_of_global(body, body[store].operands[0]) == Some(place) {
                    found.extend(self.follow(function, body[store].operands[1], &[], steps));
                }
            }
        }
        let initial = self.program.symbols[global].data().and_then(|data| {
            let (_, value) = data.initial_integers.iter().find(|it| it.0 as i64 == offset)?;
            Some((*value, data.variable.as_ref()?.declared))
        });
        // A zero that nothing spells out is there only until the program sets the variable.
        found.extend(initial.filter(|initial| initial.0 != 0));
        found
    }
}

fn part_of_global(body: &Body, address: ValueId) -> Option<(SymbolId, i64)> {
    let operands = &body[address].operands;
    let more = match &body[address].op {
        Op::Symbol(symbol) => return Some((*symbol, 0)),
        Op::Field { offset } => *offset,
        Op::Element(step) => body.integer(operands[1])?.checked_mul(step.stride() as i64)?,
        _ => return None,
    };
    part_of_global(body, operands[0])
        .and_then(|(symbol, offset)| Some((symbol, offset.checked_add(more)?)))
}

fn fold(operator: Operator, a: i64, b: i64) -> Option<i64> {
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::Divide => a.checked_div(b),
        Operator::ShiftLeft => a.checked_shl(b.try_into().ok()?),
        _ => None,
    }
}
