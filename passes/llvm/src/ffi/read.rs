//! Queries that leave a module's meaning as it is.

use super::{Block, Module, Type, Value};
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::*;
use parcc_model::cfg::{BlockId, Cfg};
use rustc_hash::FxHashMap;
use std::ffi::{OsStr, c_char};
use std::iter::successors;
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

/// A place in the source, as debug information gives it.
#[derive(Clone, Copy)]
pub struct Location<'m> {
    pub directory: &'m Path,
    pub file: &'m Path,
    pub line: u32,
    pub column: u32,
}

impl Location<'_> {
    pub fn path(&self) -> PathBuf {
        self.directory.join(self.file)
    }
}

/// Calls LLVM on live handles whose kind the caller has checked.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: handles borrow their module, and each method checks the kind that LLVM needs.
        unsafe { $call }
    };
}

/// Walks one of LLVM's linked lists.
macro_rules! list {
    ($handle:ident, $first:ident($owner:expr), $next:ident) => {
        successors($handle::new(llvm!($first($owner))), |item| $handle::new(llvm!($next(item.0))))
    };
}

/// Defines tests of a value's class.
macro_rules! classes {
    ($($name:ident $test:ident,)*) => {$(
        pub fn $name(self) -> bool {
            !llvm!($test(self.0)).is_null()
        }
    )*};
}

impl Module {
    pub fn functions(&self) -> impl Iterator<Item = Value<'_>> {
        list!(Value, LLVMGetFirstFunction(self.raw), LLVMGetNextFunction)
    }

    /// The functions that have a body, in the order that `CountedBlock::function` counts.
    pub fn defined_functions(&self) -> impl Iterator<Item = Value<'_>> {
        self.functions().filter(|function| !function.is_declaration())
    }

    pub fn variables(&self) -> impl Iterator<Item = Value<'_>> {
        list!(Value, LLVMGetFirstGlobal(self.raw), LLVMGetNextGlobal)
    }

    pub fn aliases(&self) -> impl Iterator<Item = Value<'_>> {
        list!(Value, LLVMGetFirstGlobalAlias(self.raw), LLVMGetNextGlobalAlias)
    }

    /// The file-scope assembly.
    pub fn assembly(&self) -> &[u8] {
        let mut length = 0;
        bytes(llvm!(LLVMGetModuleInlineAsm(self.raw, &mut length)), length)
    }

    /// Turns debug records, which the C API cannot read, into calls of `llvm.dbg.*`.
    pub fn expose_debug_records(&mut self) {
        llvm!(LLVMSetIsNewDbgInfoFormat(self.raw, 0));
    }

    /// The distance between array elements of this type; zero for a type without a size.
    pub fn size_of(&self, ty: Type) -> u64 {
        if llvm!(LLVMTypeIsSized(ty.0)) == 0 {
            return 0;
        }
        llvm!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw), ty.0))
    }

    /// The bytes that a load or store of this type touches.
    pub fn stored_size_of(&self, ty: Type) -> u64 {
        assert!(llvm!(LLVMTypeIsSized(ty.0)) != 0);
        llvm!(LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.raw), ty.0))
    }

    pub fn field_offset(&self, structure: Type, field: u32) -> u64 {
        assert!(field < structure.field_count());
        llvm!(LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.raw), structure.0, field))
    }
}

impl<'m> Value<'m> {
    classes! {
        is_instruction LLVMIsAInstruction,
        is_constant LLVMIsAConstant,
        is_constant_expression LLVMIsAConstantExpr,
        is_global LLVMIsAGlobalValue,
        is_function LLVMIsAFunction,
        is_variable LLVMIsAGlobalVariable,
        is_alias LLVMIsAGlobalAlias,
        is_undefined LLVMIsAUndefValue,
        is_null LLVMIsAConstantPointerNull,
        is_inline_assembly LLVMIsAInlineAsm,
    }

    pub fn name(self) -> &'m [u8] {
        let mut length = 0;
        bytes(llvm!(LLVMGetValueName2(self.0, &mut length)), length)
    }

    pub fn ty(self) -> Type<'m> {
        Type(llvm!(LLVMTypeOf(self.0)), PhantomData)
    }

    /// The operation of an instruction or a constant expression.
    pub fn opcode(self) -> Option<LLVMOpcode> {
        if self.is_instruction() {
            return Some(llvm!(LLVMGetInstructionOpcode(self.0)));
        }
        self.is_constant_expression().then(|| llvm!(LLVMGetConstOpcode(self.0)))
    }

    /// The operands of an instruction or a constant.
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Value<'m>> {
        let is_user = !llvm!(LLVMIsAUser(self.0)).is_null();
        let count = if is_user { llvm!(LLVMGetNumOperands(self.0)) as u32 } else { 0 };
        (0..count).filter_map(move |index| Value::new(llvm!(LLVMGetOperand(self.0, index))))
    }

    /// The value of an integer constant of at most 64 bits, sign-extended.
    pub fn integer(self) -> Option<i64> {
        let is_integer = !llvm!(LLVMIsAConstantInt(self.0)).is_null();
        (is_integer && self.ty().integer_bits()? <= 64)
            .then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    pub fn real(self) -> Option<f64> {
        let is_real = !llvm!(LLVMIsAConstantFP(self.0)).is_null();
        is_real.then(|| llvm!(LLVMConstRealGetDouble(self.0, &mut 0)))
    }
}

/// Globals.
impl<'m> Value<'m> {
    pub fn is_declaration(self) -> bool {
        self.is_global() && llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    pub fn linkage(self) -> LLVMLinkage {
        assert!(self.is_global());
        llvm!(LLVMGetLinkage(self.0))
    }

    pub fn has_section(self) -> bool {
        (self.is_variable() || self.is_function()) && !llvm!(LLVMGetSection(self.0)).is_null()
    }

    pub fn is_read_only(self) -> bool {
        self.is_variable() && llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn is_thread_local(self) -> bool {
        self.is_variable() && llvm!(LLVMIsThreadLocal(self.0)) != 0
    }

    pub fn initializer(self) -> Option<Value<'m>> {
        self.is_variable().then(|| Value::new(llvm!(LLVMGetInitializer(self.0))))?
    }

    /// The type of what a global or an `alloca` holds, or of what a `getelementptr` steps over.
    pub fn held_type(self) -> Type<'m> {
        let raw = match self.opcode() {
            Some(LLVMOpcode::LLVMAlloca) => llvm!(LLVMGetAllocatedType(self.0)),
            Some(LLVMOpcode::LLVMGetElementPtr) => llvm!(LLVMGetGEPSourceElementType(self.0)),
            _ => {
                assert!(self.is_global());
                llvm!(LLVMGlobalGetValueType(self.0))
            }
        };
        Type(raw, PhantomData)
    }
}

/// Functions.
impl<'m> Value<'m> {
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        assert!(self.is_function());
        list!(Block, LLVMGetFirstBasicBlock(self.0), LLVMGetNextBasicBlock)
    }

    /// The control-flow graph of a function with a body. Blocks are numbered in their order.
    pub fn cfg(self) -> Cfg {
        let ids: FxHashMap<_, _> = self.blocks().zip((0..).map(BlockId::new)).collect();
        Cfg::new(self.blocks().map(|b| b.successors().map(|to| ids[&to]).collect()).collect())
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        assert!(self.is_function());
        list!(Value, LLVMGetFirstParam(self.0), LLVMGetNextParam)
    }

    pub fn is_variadic(self) -> bool {
        self.is_function() && llvm!(LLVMIsFunctionVarArg(self.held_type().0)) != 0
    }

    /// Whether a function, or a call or its direct callee, has an attribute such as `nounwind`.
    pub fn has_attribute(self, name: &str) -> bool {
        let (index, kind) = (LLVMAttributeFunctionIndex, attribute_kind(name));
        if let Some(callee) = self.callee() {
            return !llvm!(LLVMGetCallSiteEnumAttribute(self.0, index, kind)).is_null()
                || callee.has_attribute(name);
        }
        self.is_function() && !llvm!(LLVMGetEnumAttributeAtIndex(self.0, index, kind)).is_null()
    }

    /// Whether a function always returns, and is marked `memory(none)`.
    pub fn is_free_of_effects(self) -> bool {
        assert!(self.is_function());
        let index = LLVMAttributeFunctionIndex;
        let memory = llvm!(LLVMGetEnumAttributeAtIndex(self.0, index, attribute_kind("memory")));
        !memory.is_null()
            && llvm!(LLVMGetEnumAttributeValue(memory)) == 0
            && !self.has_attribute("noreturn")
    }

    /// The type of a parameter that the caller passes as a pointer to what the callee copies.
    pub fn type_passed_by_value(self, parameter: u32) -> Option<Type<'m>> {
        assert!(self.is_function());
        let found =
            llvm!(LLVMGetEnumAttributeAtIndex(self.0, parameter + 1, attribute_kind("byval")));
        (!found.is_null()).then(|| Type(llvm!(LLVMGetTypeAttributeValue(found)), PhantomData))
    }
}

/// Instructions.
impl<'m> Value<'m> {
    /// What a `call`, `invoke` or `callbr` calls.
    pub fn callee(self) -> Option<Value<'m>> {
        use LLVMOpcode::*;
        matches!(self.opcode()?, LLVMCall | LLVMInvoke | LLVMCallBr)
            .then(|| Value::new(llvm!(LLVMGetCalledValue(self.0))))?
    }

    pub fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        let count = self.callee().map_or(0, |_| llvm!(LLVMGetNumArgOperands(self.0)));
        self.operands().take(count as usize)
    }

    pub fn incoming_blocks(self) -> impl Iterator<Item = Block<'m>> {
        assert!(self.opcode() == Some(LLVMOpcode::LLVMPHI));
        let count = llvm!(LLVMCountIncoming(self.0));
        (0..count).filter_map(move |index| Block::new(llvm!(LLVMGetIncomingBlock(self.0, index))))
    }

    pub fn has_no_signed_wrap(self) -> bool {
        use LLVMOpcode::*;
        self.is_instruction()
            && matches!(self.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl))
            && llvm!(LLVMGetNSW(self.0)) != 0
    }

    pub fn is_exact(self) -> bool {
        use LLVMOpcode::*;
        self.is_instruction()
            && matches!(self.opcode(), Some(LLVMSDiv | LLVMUDiv))
            && llvm!(LLVMGetExact(self.0)) != 0
    }

    pub fn allows_reassociation(self) -> bool {
        llvm!(LLVMCanValueUseFastMathFlags(self.0)) != 0
            && llvm!(LLVMGetFastMathFlags(self.0)) & LLVMFastMathAllowReassoc != 0
    }

    /// Whether a load or store is volatile or atomic.
    pub fn is_ordered(self) -> bool {
        matches!(self.opcode(), Some(LLVMOpcode::LLVMLoad | LLVMOpcode::LLVMStore))
            && (llvm!(LLVMGetVolatile(self.0)) != 0
                || llvm!(LLVMGetOrdering(self.0))
                    != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic)
    }

    pub fn integer_predicate(self) -> LLVMIntPredicate {
        assert!(self.opcode() == Some(LLVMOpcode::LLVMICmp));
        llvm!(LLVMGetICmpPredicate(self.0))
    }

    pub fn real_predicate(self) -> LLVMRealPredicate {
        assert!(self.opcode() == Some(LLVMOpcode::LLVMFCmp));
        llvm!(LLVMGetFCmpPredicate(self.0))
    }
}

/// Metadata.
impl<'m> Value<'m> {
    /// The node attached to an instruction under a name such as `tbaa`.
    pub fn metadata(self, name: &str) -> Option<Value<'m>> {
        assert!(self.is_instruction());
        let kind = llvm!(LLVMGetMDKindIDInContext(
            self.context(),
            name.as_ptr().cast(),
            name.len() as u32
        ));
        Value::new(llvm!(LLVMGetMetadata(self.0, kind)))
    }

    /// An operand of a metadata node, or the value that metadata wraps.
    pub fn node_operand(self, index: usize) -> Option<Value<'m>> {
        if llvm!(LLVMIsAMDNode(self.0)).is_null() {
            return None;
        }
        let mut operands = vec![null_mut(); llvm!(LLVMGetMDNodeNumOperands(self.0)) as usize];
        llvm!(LLVMGetMDNodeOperands(self.0, operands.as_mut_ptr()));
        Value::new(*operands.get(index)?)
    }

    /// The bytes of a constant array of characters.
    pub fn characters(self) -> Option<&'m [u8]> {
        let is_text = !llvm!(LLVMIsAConstantDataArray(self.0)).is_null()
            && llvm!(LLVMIsConstantString(self.0)) != 0;
        let mut length = 0;
        is_text
            .then(|| llvm!(LLVMGetAsString(self.0, &mut length)))
            .map(|start| bytes(start, length))
    }

    /// The text of a metadata string.
    pub fn string(self) -> Option<&'m [u8]> {
        let mut length = 0;
        let start = llvm!(LLVMGetMDString(self.0, &mut length));
        (!start.is_null()).then(|| bytes(start, length as usize))
    }

    /// The debug information of a function or a global variable.
    pub fn declaration(self) -> Option<Value<'m>> {
        let mut found = null_mut();
        if self.is_function() {
            found = llvm!(LLVMGetSubprogram(self.0));
        } else if self.is_variable() {
            let mut count = 0;
            let entries = llvm!(LLVMGlobalCopyAllMetadata(self.0, &mut count));
            for index in 0..count as u32 {
                let node = llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index));
                if let LLVMMetadataKind::LLVMDIGlobalVariableExpressionMetadataKind =
                    llvm!(LLVMGetMetadataKind(node))
                {
                    found = llvm!(LLVMDIGlobalVariableExpressionGetVariable(node));
                }
            }
            llvm!(LLVMDisposeValueMetadataEntries(entries));
        }
        (!found.is_null()).then(|| Value::new(llvm!(LLVMMetadataAsValue(self.context(), found))))?
    }

    /// Where an instruction, a function, a global variable or a `DILocation` node stands.
    pub fn location(self) -> Option<Location<'m>> {
        use LLVMMetadataKind::*;
        let node = if self.is_instruction() {
            llvm!(LLVMInstructionGetDebugLoc(self.0))
        } else if self.is_global() {
            llvm!(LLVMValueAsMetadata(self.declaration()?.0))
        } else {
            llvm!(LLVMValueAsMetadata(self.0))
        };
        if node.is_null() {
            return None;
        }
        let (file, line, column) = match llvm!(LLVMGetMetadataKind(node)) {
            LLVMDILocationMetadataKind => llvm!((
                LLVMDIScopeGetFile(LLVMDILocationGetScope(node)),
                LLVMDILocationGetLine(node),
                LLVMDILocationGetColumn(node)
            )),
            LLVMDISubprogramMetadataKind => {
                llvm!((LLVMDIScopeGetFile(node), LLVMDISubprogramGetLine(node), 0))
            }
            LLVMDIGlobalVariableMetadataKind => {
                llvm!((LLVMDIVariableGetFile(node), LLVMDIVariableGetLine(node), 0))
            }
            _ => return None,
        };
        if file.is_null() {
            return None;
        }
        let part = |get: unsafe extern "C" fn(LLVMMetadataRef, *mut u32) -> *const c_char| {
            let mut length = 0;
            Path::new(OsStr::from_bytes(bytes(llvm!(get(file, &mut length)), length as usize)))
        };
        Some(Location {
            directory: part(LLVMDIFileGetDirectory),
            file: part(LLVMDIFileGetFilename),
            line,
            column,
        })
    }

    fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetTypeContext(self.ty().0))
    }
}

impl<'m> Block<'m> {
    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        list!(Value, LLVMGetFirstInstruction(self.0), LLVMGetNextInstruction)
    }

    pub fn terminator(self) -> Value<'m> {
        Value::new(llvm!(LLVMGetBasicBlockTerminator(self.0)))
            .expect("a block ends in a terminator")
    }

    /// For a conditional branch, the true side first; for an `invoke`, the normal side first.
    pub fn successors(self) -> impl Iterator<Item = Block<'m>> {
        let end = self.terminator();
        let count = llvm!(LLVMGetNumSuccessors(end.0));
        (0..count).filter_map(move |index| Block::new(llvm!(LLVMGetSuccessor(end.0, index))))
    }
}

impl<'m> Type<'m> {
    pub fn kind(self) -> LLVMTypeKind {
        llvm!(LLVMGetTypeKind(self.0))
    }

    pub fn integer_bits(self) -> Option<u32> {
        (self.kind() == LLVMTypeKind::LLVMIntegerTypeKind)
            .then(|| llvm!(LLVMGetIntTypeWidth(self.0)))
    }

    /// The element type and length of an array.
    pub fn array(self) -> Option<(Type<'m>, u64)> {
        (self.kind() == LLVMTypeKind::LLVMArrayTypeKind).then(|| {
            llvm!((Type(LLVMGetElementType(self.0), PhantomData), LLVMGetArrayLength2(self.0)))
        })
    }

    /// Zero for anything but a structure.
    pub fn field_count(self) -> u32 {
        let is_structure = self.kind() == LLVMTypeKind::LLVMStructTypeKind;
        if is_structure { llvm!(LLVMCountStructElementTypes(self.0)) } else { 0 }
    }

    pub fn field(self, index: u32) -> Type<'m> {
        assert!(index < self.field_count());
        Type(llvm!(LLVMStructGetTypeAtIndex(self.0, index)), PhantomData)
    }
}

fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

fn bytes<'m>(start: *const c_char, length: usize) -> &'m [u8] {
    if length == 0 {
        return &[];
    }
    // SAFETY: LLVM returned this range, which lives as long as the module.
    unsafe { std::slice::from_raw_parts(start.cast(), length) }
}
