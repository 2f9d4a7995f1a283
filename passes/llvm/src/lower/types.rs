//! Types, layouts and address arithmetic.

use crate::ffi::{self, LLVMOpcode, LLVMTypeKind, Module, Value};
use parcc_model::ir::{AliasClass, Part, Step, Type};
use smallvec::SmallVec;

/// A local with more scalars than this stays in memory.
const MOST_PARTS: usize = 24;

pub fn lower_type(ty: ffi::Type) -> Type {
    use LLVMTypeKind::*;
    match (ty.kind(), ty.integer_bits()) {
        (_, Some(bits @ ..=64)) => Type::Integer { bits: bits as u8 },
        (LLVMVoidTypeKind, _) => Type::Void,
        (LLVMPointerTypeKind, _) => Type::Pointer,
        (LLVMFloatTypeKind | LLVMDoubleTypeKind | LLVMX86_FP80TypeKind | LLVMFP128TypeKind, _) => {
            Type::Real
        }
        _ => Type::Other,
    }
}

/// The scalars of a type, padding included; empty if there are too many.
pub fn parts(module: &Module, ty: ffi::Type) -> Vec<Part> {
    let mut found = Vec::new();
    if add_parts(module, ty, 0, &mut found).is_none() {
        return Vec::new();
    }
    pad_to(module.size_of(ty), &mut found);
    found
}

fn add_parts(module: &Module, ty: ffi::Type, offset: u64, found: &mut Vec<Part>) -> Option<()> {
    if let Some((element, length)) = ty.array() {
        let stride = module.size_of(element);
        return (0..length.min(MOST_PARTS as u64 + 1))
            .try_for_each(|index| add_parts(module, element, offset + index * stride, found));
    }
    if ty.kind() == LLVMTypeKind::LLVMStructTypeKind {
        return (0..ty.field_count()).try_for_each(|field| {
            add_parts(module, ty.field(field), offset + module.field_offset(ty, field), found)
        });
    }
    pad_to(offset, found);
    found.push(Part { offset, bytes: module.stored_size_of(ty), ty: lower_type(ty) });
    (found.len() <= MOST_PARTS).then_some(())
}

fn pad_to(end: u64, found: &mut Vec<Part>) {
    let offset = found.last().map_or(0, |last| last.offset + last.bytes);
    if offset < end {
        found.push(Part { offset, bytes: end - offset, ty: Type::Other });
    }
}

/// One index of a `getelementptr`.
pub enum Move<'m> {
    Field(i64),
    Element(Value<'m>, Step),
}

pub fn moves<'m>(module: &'m Module, address: Value<'m>) -> Vec<Move<'m>> {
    let mut ty = address.held_type();
    let (mut is_member, mut is_last_member) = membership(address.operands().next());
    let mut found = Vec::new();
    for (position, index) in address.operands().skip(1).enumerate() {
        let mut bound = None;
        if position > 0 && ty.field_count() > 0 {
            let field = index.integer().unwrap_or(0) as u32;
            found.push(Move::Field(module.field_offset(ty, field) as i64));
            (is_member, is_last_member) = (true, field + 1 == ty.field_count());
            ty = ty.field(field);
            continue;
        }
        if let Some((element, length)) = ty.array().filter(|_| position > 0) {
            // Programs allocate past a structure's last array on purpose.
            bound = (length > 1 && !is_last_member).then_some(length);
            (ty, is_last_member) = (element, false);
        } else if position == 0 && index.integer() == Some(0) && address.operands().count() > 2 {
            continue;
        }
        let (mut scalar, mut lengths) = (ty, SmallVec::new());
        while let Some((element, length)) = scalar.array() {
            lengths.push(length);
            scalar = element;
        }
        let step = Step { unit: module.size_of(scalar), lengths, bound, is_member };
        found.push(Move::Element(index, step));
    }
    found
}

/// Whether an address lies in a structure, and whether it is that of the last field.
fn membership(address: Option<Value>) -> (bool, bool) {
    let Some(address) = address.filter(|a| a.opcode() == Some(LLVMOpcode::LLVMGetElementPtr))
    else {
        return (false, false);
    };
    let fields = address.held_type().field_count();
    match address.operands().nth(2).and_then(Value::integer) {
        // Tail padding may follow the last field as a field of its own.
        Some(field) if fields > 0 => {
            (true, field as u32 + 1 >= fields - u32::from(ends_in_padding(address.held_type())))
        }
        _ => (membership(address.operands().next()).0, false),
    }
}

fn ends_in_padding(structure: ffi::Type) -> bool {
    let last = structure.field(structure.field_count() - 1);
    last.array().is_some_and(|(element, _)| element.integer_bits() == Some(8))
}

pub fn constant_offset<'m>(module: &'m Module, address: Value<'m>) -> Option<i64> {
    let offsets = moves(module, address).into_iter().map(|step| match step {
        Move::Field(offset) => Some(offset),
        Move::Element(index, step) => index.integer()?.checked_mul(step.stride() as i64),
    });
    offsets.sum()
}

pub fn alias_class(access: Value) -> AliasClass {
    let name =
        access.metadata("tbaa").and_then(|tag| tag.node_operand(1)?.node_operand(0)?.string());
    match name {
        None | Some(b"omnipotent char") => AliasClass::Raw,
        Some(b"short") => AliasClass::Short,
        Some(b"int") => AliasClass::Int,
        Some(b"long" | b"long long") => AliasClass::Long,
        Some(b"float" | b"double" | b"long double") => AliasClass::Real,
        Some(b"any pointer" | b"vtable pointer") => AliasClass::Pointer,
        Some(_) => AliasClass::Other,
    }
}
