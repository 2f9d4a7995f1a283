//! A version of a loop for the function that a pointer led to in the profile. The guard tests that.

use super::Surroundings;
use crate::evaluate::Evaluator;
use crate::whole::WholeProgram;
use parcc_model::guard::Test;
use parcc_model::ir::{Op, ValueId};
use parcc_model::position::Span;
use parcc_model::program::{FunctionId, SymbolId};

/// An indirect call that is taken to reach one function.
#[derive(Clone, Copy)]
pub struct Target {
    pub call: ValueId,
    pub pointer: ValueId,
    pub symbol: SymbolId,
}

pub fn likely(
    whole: &WholeProgram,
    host: FunctionId,
    statement: Span,
    surroundings: &dyn Surroundings,
) -> Vec<Target> {
    let (program, body) = (&whole.program, &whole.program.functions[host].body);
    let is_indirect = |&call: &ValueId| {
        matches!(body[call].op, Op::Call { .. }) && body.direct_callee(call).is_none()
    };
    let calls = body
        .placed()
        .map(|it| it.1)
        .filter(|&call| statement.contains(body[call].anchor))
        .filter(is_indirect);
    let target = |call: ValueId| {
        let known = whole.calls.callees[host].iter().filter(|it| it.0 == call).map(|it| it.1);
        let hottest = surroundings.hottest_target(body[call].position);
        let callee = known
            .clone()
            .find(|&it| Some(program.functions[it].position) == hottest)
            .or(known.clone().next().filter(|_| hottest.is_none()))?;
        let symbol = program.symbols.position(|symbol| symbol.definitions() == [callee])?;
        // The guard must mean this function by its name.
        let is_named = program.functions[callee].unit == program.functions[host].unit
            || program
                .functions
                .iter()
                .filter(|it| it.name == program.functions[callee].name)
                .count()
                == 1;
        is_named.then_some(Target { call, pointer: body[call].operands[0], symbol })
    };
    calls.filter_map(target).collect()
}

/// `None` if the pointer may change during the loop.
pub fn test(evaluator: &mut Evaluator, target: &Target) -> Option<Test> {
    Some(&evaluator.region.body[target.pointer].op)
        .filter(|op| matches!(op, Op::Get(_) | Op::Load(_)))?;
    let (pointer, program) = (evaluator.signed(target.pointer), &evaluator.region.whole.program);
    let function = &program.functions[program.symbols[target.symbol].definitions()[0]];
    Some(Test::Calls {
        pointer: pointer.as_atom().filter(|it| !it.varies())?.clone(),
        function: qualified(&program.symbols[target.symbol].name, &function.name)?,
    })
}

/// The name that means a function anywhere, from its mangled name: not that of a template's instance.
fn qualified(symbol: &str, name: &str) -> Option<String> {
    let Some(mangled) = symbol.strip_prefix("_Z") else { return Some(name.into()) };
    let (mut rest, mut path) = (mangled.trim_start_matches('N'), String::new());
    loop {
        rest = rest.trim_start_matches('L');
        let digits = rest.find(|c: char| !c.is_ascii_digit())?;
        let (part, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
        // What an unnamed namespace holds could be hidden by another function of its name.
        (part != "_GLOBAL__N_1").then_some(())?;
        (path, rest) = (format!("{path}::{part}"), after);
        if !mangled.starts_with('N') || rest.starts_with('E') {
            return (part == name).then_some(path);
        }
    }
}
