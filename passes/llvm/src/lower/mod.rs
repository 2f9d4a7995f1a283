//! Lowers a unit's stored bitcode to the model.

mod function;
mod jumps;
mod types;

use crate::ffi::{self, LLVMLinkage, LLVMOpcode, Location, Value};
use anyhow::Result;
use parcc_model::ir::Variable;
use parcc_model::module::{Binding, Declaration, Module};
use parcc_model::position::{FileId, Position};
use parcc_model::program::{Data, FunctionId, InitialPointer, SymbolId, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

const MOST_INITIAL_INTEGERS: u32 = 16;

/// Reads uncompressed bitcode. `resolve` turns each path in its debug information into the form
/// that the rest of parcc uses.
pub fn lower(bitcode: &[u8], resolve: &dyn Fn(PathBuf) -> PathBuf) -> Result<Module> {
    let mut source = ffi::Module::parse(bitcode)?;
    source.expose_debug_records();
    let globals: Vec<_> =
        source.functions().chain(source.variables()).chain(source.aliases()).collect();
    let mut lowering = Lowering {
        source: &source,
        resolve,
        module: Module::default(),
        file_ids: FxHashMap::default(),
        symbol_ids: globals.iter().copied().zip((0..).map(SymbolId::new)).collect(),
        function_ids: source.defined_functions().zip((0..).map(FunctionId::new)).collect(),
    };
    lowering.module.files.push(PathBuf::new());
    let words = source.assembly().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    let named_in_assembly: FxHashSet<_> = words.collect();
    for &global in &globals {
        let mut declaration = lowering.declaration(global);
        declaration.is_exposed |= named_in_assembly.contains(global.name());
        lowering.module.symbols.push(declaration);
    }
    for function in source.defined_functions() {
        let function = function::lower(&mut lowering, function);
        lowering.module.functions.push(function);
    }
    Ok(lowering.module)
}

struct Lowering<'m> {
    source: &'m ffi::Module,
    resolve: &'m dyn Fn(PathBuf) -> PathBuf,
    module: Module,
    /// Keyed by address, as LLVM keeps each string once.
    file_ids: FxHashMap<(*const Path, *const Path), FileId>,
    symbol_ids: FxHashMap<Value<'m>, SymbolId>,
    function_ids: FxHashMap<Value<'m>, FunctionId>,
}

impl<'m> Lowering<'m> {
    fn position(&mut self, location: Option<Location<'m>>) -> Position {
        let Some(location) = location.filter(|found| found.line != 0) else {
            return Position::NOWHERE;
        };
        let add = || self.module.files.push((self.resolve)(location.path()));
        let file = *self.file_ids.entry((location.directory, location.file)).or_insert_with(add);
        Position { file, line: location.line, column: location.column }
    }

    fn declaration(&mut self, global: Value<'m>) -> Declaration {
        use LLVMLinkage::*;
        let binding = match global.linkage() {
            _ if global.is_declaration() => Binding::Undefined,
            LLVMInternalLinkage | LLVMPrivateLinkage | LLVMAppendingLinkage => Binding::Private,
            LLVMLinkOnceODRLinkage | LLVMWeakODRLinkage | LLVMAvailableExternallyLinkage => {
                Binding::Inline
            }
            LLVMLinkOnceAnyLinkage | LLVMWeakAnyLinkage | LLVMCommonLinkage => Binding::Weak,
            _ => Binding::Strong,
        };
        let mut target = global;
        while let Some(next) = target.operands().next().filter(|_| target.is_alias()) {
            target = next;
        }
        let mut kind = match target.is_function() {
            true => {
                SymbolKind::Function(self.function_ids.get(&target).copied().into_iter().collect())
            }
            false => SymbolKind::Data(self.data(global)),
        };
        // Two names for one variable: both count as reachable from outside, and so may alias.
        let mut aliases = self.source.aliases().filter(|_| !target.is_function());
        let has_two_names =
            aliases.any(|alias| alias == global || alias.operands().any(|v| v == global));
        if let SymbolKind::Data(data) = &mut kind {
            data.is_aliased = has_two_names;
        }
        let is_exposed = has_two_names
            || global.linkage() == LLVMAppendingLinkage
            || (global.is_variable() && global.has_section());
        Declaration { name: text(global.name()), binding, is_exposed, kind }
    }

    fn data(&mut self, global: Value<'m>) -> Data {
        let name = global.declaration().and_then(|node| node.node_operand(1)?.string());
        let mut data = Data {
            variable: name.map(|name| Variable {
                name: text(name),
                declared: self.position(global.location()),
            }),
            scalar: None,
            is_read_only: global.is_read_only(),
            is_thread_local: global.is_thread_local(),
            is_aliased: false,
            initial_integers: Vec::new(),
            is_odd_format: global
                .initializer()
                .and_then(Value::characters)
                .is_some_and(|text| text.windows(2).any(|pair| pair == b"%m" || pair == b"%n")),
            initial_pointers: Vec::new(),
        };
        if let Some(initializer) = global.initializer() {
            if let [only] = types::parts(self.source, initializer.ty())[..] {
                data.scalar = Some(only);
            }
            self.find_pointers(initializer, 0, Some(0), &mut data.initial_pointers);
            let size =
                initializer.ty().array().map_or(0, |(element, _)| self.source.size_of(element));
            let elements = initializer.first_integers(MOST_INITIAL_INTEGERS).into_iter();
            data.initial_integers = (0..).map(|index| index * size).zip(elements).collect();
        }
        data
    }

    /// Collects the addresses in a constant that is stored `at` bytes into its global.
    fn find_pointers(
        &self,
        constant: Value<'m>,
        at: u64,
        offset: Option<i64>,
        found: &mut Vec<InitialPointer>,
    ) {
        if let Some(&target) = self.symbol_ids.get(&constant) {
            return found.push(InitialPointer { at, target, offset });
        }
        let ty = constant.ty();
        for (index, part) in (0..).zip(constant.operands()) {
            let (inner, offset) = match constant.opcode() {
                Some(LLVMOpcode::LLVMGetElementPtr) => {
                    let step = types::constant_offset(self.source, constant);
                    (0, offset.zip(step).map(|(outer, step)| outer + step))
                }
                Some(_) => (0, None),
                None if index < ty.field_count() => (self.source.field_offset(ty, index), offset),
                None => (u64::from(index) * self.source.size_of(part.ty()), offset),
            };
            self.find_pointers(part, at + inner, offset, found);
        }
    }
}

fn text(bytes: &[u8]) -> String {
    // LLVM marks a name given with `asm("name")` by a leading 1.
    String::from_utf8_lossy(bytes.strip_prefix(b"\x01").unwrap_or(bytes)).into_owned()
}
