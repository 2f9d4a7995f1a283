//! A thin, safe wrapper of LLVM's C API.
//!
//! Every handle borrows its [`Module`], so it cannot dangle. Methods that LLVM defines for only
//! some kinds of value check the kind first.

#![allow(unsafe_code)]

mod edit;
mod read;
mod trace;

pub use edit::Editor;
pub use llvm_sys::{LLVMIntPredicate, LLVMLinkage, LLVMOpcode, LLVMRealPredicate, LLVMTypeKind};
pub use read::Location;
pub use trace::START_SECTION;

use anyhow::{Result, ensure};
use llvm_sys::bit_reader::LLVMParseBitcodeInContext2;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null_mut;

/// A module with a context of its own, so that modules can be read on separate threads.
pub struct Module {
    context: LLVMContextRef,
    raw: LLVMModuleRef,
}

/// An instruction, a constant, an argument, a global or a metadata node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(LLVMValueRef, PhantomData<&'m Module>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m>(LLVMBasicBlockRef, PhantomData<&'m Module>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m>(LLVMTypeRef, PhantomData<&'m Module>);

impl Module {
    pub fn parse(bitcode: &[u8]) -> Result<Self> {
        // Without a handler, LLVM prints a parse error and exits.
        extern "C" fn ignore(_: LLVMDiagnosticInfoRef, _: *mut c_void) {}
        let mut raw = null_mut();
        // SAFETY: the buffer borrows `bitcode` and is dropped here; a full parse keeps no
        // reference to it.
        let (context, failed) = unsafe {
            let context = LLVMContextCreate();
            LLVMContextSetDiagnosticHandler(context, Some(ignore), null_mut());
            let start = bitcode.as_ptr().cast();
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), c"".as_ptr(), 0);
            let failed = LLVMParseBitcodeInContext2(context, buffer, &mut raw);
            LLVMDisposeMemoryBuffer(buffer);
            (context, failed != 0)
        };
        let module = Module { context, raw };
        ensure!(!failed, "not valid LLVM 19 bitcode");
        Ok(module)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the context owns the module, and no handle outlives `self`.
        unsafe { LLVMContextDispose(self.context) }
    }
}

impl Value<'_> {
    fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Value(raw, PhantomData))
    }
}

impl Block<'_> {
    fn new(raw: LLVMBasicBlockRef) -> Option<Self> {
        (!raw.is_null()).then_some(Block(raw, PhantomData))
    }
}
