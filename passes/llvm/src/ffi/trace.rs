//! What hooks on accesses need of LLVM.

use super::edit::{UNNAMED, c_string, edit, wrap};
use super::{Block, Editor, LLVMLinkage, LLVMOpcode, LLVMTypeKind, Location, Module, Type, Value};
use anyhow::{Result, ensure};
use llvm_sys::LLVMAttributeFunctionIndex;
use llvm_sys::core::*;
use llvm_sys::debuginfo::{
    LLVMDILocationGetInlinedAt, LLVMInstructionGetDebugLoc, LLVMStripModuleDebugInfo,
};
use llvm_sys::ir_reader::LLVMParseIRInContext;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::LLVMTypeRef;
use std::marker::PhantomData;
use std::ptr::null_mut;

impl Module {
    /// Adds the definitions in some textual IR that the module uses.
    pub fn link_text(&mut self, text: &str) -> Result<()> {
        let has_failed = edit!({
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                text.as_ptr().cast(),
                text.len(),
                UNNAMED,
            );
            let mut other = null_mut();
            LLVMParseIRInContext(self.context, buffer, &mut other, null_mut()) != 0
                || LLVMLinkModules2(self.raw, other) != 0
        });
        ensure!(!has_failed, "LLVM could not link parcc's hooks");
        Ok(())
    }

    pub fn strip_debug_information(&mut self) {
        edit!(LLVMStripModuleDebugInfo(self.raw));
    }
}

impl<'m> Editor<'m> {
    /// Calls a function that returns nothing, and declares it if need be.
    pub fn call(&self, name: &str, arguments: &[Value<'m>]) {
        self.call_returning(edit!(LLVMVoidTypeInContext(self.module.context)), name, arguments);
    }

    pub fn call_for_word(&self, name: &str) -> Value<'m> {
        self.call_returning(self.word_type(), name, &[])
    }

    fn call_returning(
        &self,
        result: LLVMTypeRef,
        name: &str,
        arguments: &[Value<'m>],
    ) -> Value<'m> {
        let mut types: Vec<_> = arguments.iter().map(|argument| argument.ty().0).collect();
        let mut values: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let (name, count) = (c_string(name), values.len() as u32);
        edit!({
            let ty = LLVMFunctionType(result, types.as_mut_ptr(), count, 0);
            let mut callee = LLVMGetNamedFunction(self.module.raw, name.as_ptr());
            if callee.is_null() {
                callee = LLVMAddFunction(self.module.raw, name.as_ptr(), ty);
                self.add_attribute(wrap(callee), "nounwind");
            }
            wrap(LLVMBuildCall2(self.builder, ty, callee, values.as_mut_ptr(), count, UNNAMED))
        })
    }

    /// Has a function called with a word when the module is loaded.
    pub fn call_at_start(&self, name: &str, argument: u64) {
        let context = self.module.context;
        let starter = edit!({
            let starter = LLVMAddFunction(
                self.module.raw,
                UNNAMED,
                LLVMFunctionType(LLVMVoidTypeInContext(context), null_mut(), 0, 0),
            );
            LLVMSetLinkage(starter, LLVMLinkage::LLVMInternalLinkage);
            LLVMPositionBuilderAtEnd(
                self.builder,
                LLVMAppendBasicBlockInContext(context, starter, UNNAMED),
            );
            self.call(name, &[self.word(argument)]);
            LLVMBuildRetVoid(self.builder);
            starter
        });
        self.add_variable(START_SECTION, starter, 8);
    }

    pub fn to_word(&self, integer: Value<'m>) -> Value<'m> {
        assert!(integer.ty().integer_bits().is_some());
        wrap(edit!(LLVMBuildIntCast2(self.builder, integer.0, self.word_type(), 0, UNNAMED)))
    }

    pub fn keep_out_of_line(&self, function: Value<'m>) {
        assert!(function.is_function());
        edit!(LLVMRemoveEnumAttributeAtIndex(
            function.0,
            LLVMAttributeFunctionIndex,
            attribute_kind("alwaysinline")
        ));
        self.add_attribute(function, "noinline");
    }

    fn add_attribute(&self, function: Value<'m>, name: &str) {
        edit!(LLVMAddAttributeAtIndex(
            function.0,
            LLVMAttributeFunctionIndex,
            LLVMCreateEnumAttribute(self.module.context, attribute_kind(name), 0)
        ));
    }
}

/// Where [`Editor::call_at_start`] puts its entry, which must then be retained.
pub const START_SECTION: &str = ".init_array.00002";

fn attribute_kind(name: &str) -> u32 {
    edit!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl<'m> Value<'m> {
    /// An instruction's location, then those of the calls that it was inlined through.
    pub fn locations(self) -> Vec<Location<'m>> {
        assert!(self.is_instruction());
        let context = edit!(LLVMGetTypeContext(self.ty().0));
        let own = Some(edit!(LLVMInstructionGetDebugLoc(self.0))).filter(|node| !node.is_null());
        let nodes = std::iter::successors(own, |&node| {
            Some(edit!(LLVMDILocationGetInlinedAt(node))).filter(|outer| !outer.is_null())
        });
        nodes
            .filter_map(|node| wrap(edit!(LLVMMetadataAsValue(context, node))).location())
            .collect()
    }

    pub fn is_plain_pointer(self) -> bool {
        self.ty().kind() == LLVMTypeKind::LLVMPointerTypeKind
            && edit!(LLVMGetPointerAddressSpace(self.ty().0)) == 0
    }

    /// The value of a constant integer, or the first elements of a constant array of them.
    pub fn first_integers(self, most: u32) -> Vec<i64> {
        let length = self.ty().array().map_or(0, |(_, length)| length.min(most.into()) as u32);
        let elements = (0..length).map(|index| edit!(LLVMGetAggregateElement(self.0, index)));
        let elements = elements.map_while(|raw| (!raw.is_null()).then(|| wrap(raw).integer())?);
        self.integer().into_iter().chain(elements).collect()
    }

    pub fn must_be_tail_call(self) -> bool {
        self.opcode() == Some(LLVMOpcode::LLVMCall)
            && edit!(LLVMGetTailCallKind(self.0))
                == llvm_sys::LLVMTailCallKind::LLVMTailCallKindMustTail
    }

    /// Where an `invoke` goes on when it returns.
    pub fn block_after(self) -> Option<Block<'m>> {
        (self.opcode() == Some(LLVMOpcode::LLVMInvoke))
            .then(|| Block(edit!(LLVMGetNormalDest(self.0)), PhantomData))
    }

    /// The type of an argument that a call passes by value, through a pointer.
    pub fn type_copied_by_call(self, argument: u32) -> Option<Type<'m>> {
        self.callee()?;
        let attribute =
            edit!(LLVMGetCallSiteEnumAttribute(self.0, argument + 1, attribute_kind("byval")));
        (!attribute.is_null())
            .then(|| Type(edit!(LLVMGetTypeAttributeValue(attribute)), PhantomData))
    }
}

impl Block<'_> {
    pub fn has_one_predecessor(self) -> bool {
        let first = edit!(LLVMGetFirstUse(LLVMBasicBlockAsValue(self.0)));
        !first.is_null() && edit!(LLVMGetNextUse(first)).is_null()
    }
}
