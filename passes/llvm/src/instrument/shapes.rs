//! What a piece of code can become once the optimiser has inlined its calls.

use super::calls_in;
use crate::ffi::{Block, Value};
use rustc_hash::FxHashMap;

/// How deep a chain of calls is followed.
const MOST_CALL_DEPTH: u32 = 8;

/// Code of several parts has the greatest of their shapes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// Without loops, and without calls that have effects.
    Straight,
    Looping,
    /// Keeps a call with effects, so no loop around it is vectorised.
    Opaque,
}

#[derive(Default)]
pub struct Shapes<'m> {
    functions: FxHashMap<Value<'m>, Shape>,
}

impl<'m> Shapes<'m> {
    pub fn of_function(&mut self, function: Value<'m>) -> Shape {
        self.of_function_within(function, MOST_CALL_DEPTH)
    }

    /// The shape of what these blocks call.
    pub fn of_calls(&mut self, blocks: impl Iterator<Item = Block<'m>>) -> Shape {
        self.of_calls_within(blocks, MOST_CALL_DEPTH)
    }

    fn of_calls_within(&mut self, blocks: impl Iterator<Item = Block<'m>>, depth: u32) -> Shape {
        let mut shape = Shape::Straight;
        for (_, callee) in blocks.flat_map(calls_in) {
            shape = shape.max(self.of_function_within(callee, depth));
            if shape == Shape::Opaque {
                break;
            }
        }
        shape
    }

    fn of_function_within(&mut self, function: Value<'m>, depth: u32) -> Shape {
        if !function.is_function() || depth == 0 {
            return Shape::Opaque;
        }
        if function.is_declaration() {
            return if function.is_free_of_effects() { Shape::Straight } else { Shape::Opaque };
        }
        if let Some(&known) = self.functions.get(&function) {
            return known;
        }
        let shape = match self.of_calls_within(function.blocks(), depth - 1) {
            Shape::Straight if !function.cfg().loops.is_empty() => Shape::Looping,
            shape => shape,
        };
        self.functions.insert(function, shape);
        shape
    }
}
