//! The few changes that instrumenting makes to a module.

use super::{Module, Type, Value};
use anyhow::{Context, Result, ensure};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::error::LLVMConsumeError;
use llvm_sys::prelude::*;
use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMLinkage, LLVMOpcode, LLVMUnnamedAddr, LLVMVisibility};
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Once;

const USED_LIST: &CStr = c"llvm.used";
pub(super) const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

/// Adds to a module. It deletes nothing, so handles stay valid.
pub struct Editor<'m> {
    pub(super) module: &'m Module,
    pub(super) builder: LLVMBuilderRef,
}

impl Module {
    /// Stops LLVM from verifying each module that this process reads from now on.
    pub fn trust_debug_information() {
        static DONE: Once = Once::new();
        let words = [c"parcc".as_ptr(), c"-disable-auto-upgrade-debug-info".as_ptr()];
        // SAFETY: the words are static and end in zeros, and the option is parsed only once.
        DONE.call_once(|| unsafe { LLVMParseCommandLineOptions(2, words.as_ptr(), UNNAMED) });
    }

    pub fn editor(&self) -> Editor<'_> {
        // SAFETY: the context lives as long as the module.
        Editor { module: self, builder: unsafe { LLVMCreateBuilderInContext(self.context) } }
    }

    /// Makes every variable in these sections survive the optimiser and `--gc-sections`.
    pub fn retain_sections(&mut self, sections: &[&str]) {
        let is_wanted = |variable: &Value| sections.iter().any(|name| variable.is_in_section(name));
        let mut kept: Vec<_> = self.variables().filter(is_wanted).map(|value| value.0).collect();
        // SAFETY: `&mut self` shows that no handle to the old list is left.
        unsafe {
            if let Some(old) = Value::new(LLVMGetNamedGlobal(self.raw, USED_LIST.as_ptr())) {
                kept.extend(old.initializer().into_iter().flat_map(Value::operands).map(|v| v.0));
                LLVMDeleteGlobal(old.0);
            }
            let pointer = LLVMPointerTypeInContext(self.context, 0);
            let entries = LLVMConstArray2(pointer, kept.as_mut_ptr(), kept.len() as u64);
            let list = LLVMAddGlobal(self.raw, LLVMTypeOf(entries), USED_LIST.as_ptr());
            LLVMSetInitializer(list, entries);
            LLVMSetLinkage(list, LLVMLinkage::LLVMAppendingLinkage);
            LLVMSetSection(list, c"llvm.metadata".as_ptr());
        }
    }

    /// Runs a pipeline, spelled as for `opt -passes`.
    pub fn run_passes(&mut self, pipeline: &CStr) -> Result<()> {
        // SAFETY: `&mut self` shows that there is no handle for the passes to invalidate.
        let has_failed = unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.raw, pipeline.as_ptr(), null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            LLVMConsumeError(error);
            !error.is_null()
        };
        ensure!(!has_failed, "LLVM could not run {pipeline:?}");
        Ok(())
    }

    /// Goes through memory, as LLVM ends the process if its own write to a file fails.
    pub fn write(&self, path: &Path) -> Result<()> {
        // SAFETY: only reads the module, and the buffer outlives its slice.
        let written = unsafe {
            let buffer = LLVMWriteBitcodeToMemoryBuffer(self.raw);
            let (start, size) = (LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer));
            let written = std::fs::write(path, std::slice::from_raw_parts::<u8>(start, size));
            LLVMDisposeMemoryBuffer(buffer);
            written
        };
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Value<'_> {
    pub fn is_in_section(self, name: &str) -> bool {
        // SAFETY: a global's section name, if there is one, ends in a zero.
        self.has_section()
            && unsafe { CStr::from_ptr(LLVMGetSection(self.0)) }.to_bytes() == name.as_bytes()
    }

    /// A function's result type.
    pub fn result_type(self) -> Option<super::LLVMTypeKind> {
        // SAFETY: a function holds a function type.
        self.is_function()
            .then(|| Type(unsafe { LLVMGetReturnType(self.held_type().0) }, PhantomData).kind())
    }
}

/// Calls LLVM on this editor's live module, builder and handles.
macro_rules! edit {
    ($calls:expr) => {
        // SAFETY: handles borrow the module, and each method builds only well-typed values.
        unsafe { $calls }
    };
}
pub(super) use edit;

/// Globals.
impl<'m> Editor<'m> {
    /// Adds a private, writable array of 64-bit words.
    pub fn add_words(&self, section: &str, words: &[u64], alignment: u32) -> Value<'m> {
        let mut values: Vec<_> = words.iter().map(|&word| self.word(word).0).collect();
        let count = values.len() as u64;
        let contents = edit!(LLVMConstArray2(self.word_type(), values.as_mut_ptr(), count));
        self.add_variable(section, contents, alignment)
    }

    /// Adds private, constant bytes, to which no symbol of the object will refer.
    pub fn add_bytes(&self, section: &str, bytes: &[u8]) {
        let (context, start) = (self.module.context, bytes.as_ptr().cast());
        let contents = edit!(LLVMConstStringInContext2(context, start, bytes.len(), 1));
        let variable = self.add_variable(section, contents, 1).0;
        edit!(LLVMSetGlobalConstant(variable, 1));
        edit!(LLVMSetUnnamedAddress(variable, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr));
    }

    /// The address of an element of an array from [`Self::add_words`].
    pub fn word_address(&self, array: Value<'m>, index: usize) -> Value<'m> {
        assert!(array.is_variable());
        let mut index = self.word(index as u64).0;
        wrap(edit!(LLVMConstInBoundsGEP2(self.word_type(), array.0, &mut index, 1)))
    }

    /// An alias tag that is disjoint from every type under the named root, even from `char`.
    pub fn alias_tag(&self, root: &str, name: &str) -> Value<'m> {
        let context = self.module.context;
        let text =
            |text: &str| edit!(LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len()));
        let node =
            |parts: &mut [_]| edit!(LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len()));
        let zero = edit!(LLVMValueAsMetadata(self.word(0).0));
        let ty = node(&mut [text(name), node(&mut [text(root)]), zero]);
        wrap(edit!(LLVMMetadataAsValue(context, node(&mut [ty, ty, zero]))))
    }

    pub(super) fn add_variable(
        &self,
        section: &str,
        contents: LLVMValueRef,
        alignment: u32,
    ) -> Value<'m> {
        let section = c_string(section);
        edit!({
            let variable = LLVMAddGlobal(self.module.raw, LLVMTypeOf(contents), section.as_ptr());
            LLVMSetInitializer(variable, contents);
            LLVMSetLinkage(variable, LLVMLinkage::LLVMPrivateLinkage);
            LLVMSetSection(variable, section.as_ptr());
            LLVMSetAlignment(variable, alignment);
            wrap(variable)
        })
    }

    pub(super) fn word_type(&self) -> LLVMTypeRef {
        edit!(LLVMInt64TypeInContext(self.module.context))
    }
}

/// Instructions. Each goes where [`Self::move_before`] last said, with that place's source position.
impl<'m> Editor<'m> {
    pub fn move_before(&self, instruction: Value<'m>) {
        assert!(instruction.is_instruction());
        edit!(LLVMPositionBuilderBefore(self.builder, instruction.0));
    }

    pub fn word(&self, value: u64) -> Value<'m> {
        wrap(edit!(LLVMConstInt(self.word_type(), value, 0)))
    }

    /// A word on the stack.
    pub fn local_word(&self) -> Value<'m> {
        wrap(edit!(LLVMBuildAlloca(self.builder, self.word_type(), UNNAMED)))
    }

    pub fn load_word(&self, address: Value<'m>, tag: Value<'m>) -> Value<'m> {
        self.tagged(edit!(LLVMBuildLoad2(self.builder, self.word_type(), address.0, UNNAMED)), tag)
    }

    pub fn store(&self, value: Value<'m>, address: Value<'m>, tag: Value<'m>) -> Value<'m> {
        self.tagged(edit!(LLVMBuildStore(self.builder, value.0, address.0)), tag)
    }

    pub fn set_volatile(&self, access: Value<'m>, is_volatile: bool) {
        assert!(matches!(access.opcode(), Some(LLVMOpcode::LLVMLoad | LLVMOpcode::LLVMStore)));
        edit!(LLVMSetVolatile(access.0, is_volatile.into()));
    }

    pub fn add(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert!(left.ty() == right.ty());
        wrap(edit!(LLVMBuildAdd(self.builder, left.0, right.0, UNNAMED)))
    }

    pub fn multiply(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert!(left.ty() == right.ty());
        wrap(edit!(LLVMBuildMul(self.builder, left.0, right.0, UNNAMED)))
    }

    /// Calls a hidden function that does nothing, unless the link has a strong definition of it.
    pub fn call_hook(&self, name: &str, arguments: &[Value<'m>]) {
        let (context, name) = (self.module.context, c_string(name));
        let mut types: Vec<_> = arguments.iter().map(|argument| argument.ty().0).collect();
        let mut values: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let count = values.len() as u32;
        edit!({
            let ty = LLVMFunctionType(LLVMVoidTypeInContext(context), types.as_mut_ptr(), count, 0);
            let mut hook = LLVMGetNamedFunction(self.module.raw, name.as_ptr());
            if hook.is_null() {
                hook = LLVMAddFunction(self.module.raw, name.as_ptr(), ty);
                LLVMSetLinkage(hook, LLVMLinkage::LLVMWeakAnyLinkage);
                LLVMSetVisibility(hook, LLVMVisibility::LLVMHiddenVisibility);
                let body = self.module.editor();
                let block = LLVMAppendBasicBlockInContext(context, hook, UNNAMED);
                LLVMPositionBuilderAtEnd(body.builder, block);
                LLVMBuildRetVoid(body.builder);
            }
            LLVMBuildCall2(self.builder, ty, hook, values.as_mut_ptr(), count, UNNAMED);
        });
    }

    fn tagged(&self, access: LLVMValueRef, tag: Value<'m>) -> Value<'m> {
        let kind = edit!(LLVMGetMDKindIDInContext(self.module.context, c"tbaa".as_ptr(), 4));
        edit!(LLVMSetMetadata(access, kind, tag.0));
        wrap(access)
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        edit!(LLVMDisposeBuilder(self.builder));
    }
}

pub(super) fn wrap<'m>(raw: LLVMValueRef) -> Value<'m> {
    Value(raw, PhantomData)
}

pub(super) fn c_string(name: &str) -> CString {
    CString::new(name).expect("parcc's own names hold no zero byte")
}
