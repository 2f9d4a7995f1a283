//! The types of variables, as far as a guard may have to spell their parts.

use crate::Source;
use crate::ffi::Type;
use clang_sys::*;
use index_vec::IndexVec;
use parcc_model::syntax::{Member, Shape, SourceType, TypeId};
use rustc_hash::FxHashMap;

/// Types further from a variable than this are not described.
const MOST_DEPTH: u32 = 200;

#[derive(Default)]
pub struct Types {
    pub all: IndexVec<TypeId, SourceType>,
    /// By spelling and by where a record is declared, as local ones can share a name.
    ids: FxHashMap<(String, usize), TypeId>,
    depth: u32,
}

impl Types {
    pub fn id<'u>(&mut self, source: &Source<'u>, ty: Type<'u>) -> TypeId {
        let innermost =
            std::iter::successors(Some(ty), |outer| outer.pointee().or(outer.element()))
                .last()
                .unwrap_or(ty);
        let key = (ty.spelling(), innermost.declaration().location().expanded().offset);
        if let Some(&known) = self.ids.get(&key) {
            return known;
        }
        let id = self.all.push(SourceType {
            spelling: key.0.clone(),
            bytes: ty.bytes(),
            shape: Shape::Other,
        });
        self.ids.insert(key, id);
        self.depth += 1;
        if self.depth < MOST_DEPTH {
            self.all[id].shape = self.shape(source, ty);
        }
        self.depth -= 1;
        id
    }

    pub fn pointer_to<'u>(&mut self, source: &Source<'u>, ty: Type<'u>) -> TypeId {
        let shape = Shape::Pointer(self.id(source, ty));
        self.all.push(SourceType {
            spelling: format!("{} *", ty.spelling()),
            bytes: Some(8),
            shape,
        })
    }

    fn shape<'u>(&mut self, source: &Source<'u>, ty: Type<'u>) -> Shape {
        match (ty.kind(), ty.pointee().or(ty.element())) {
            (CXType_Bool..=CXType_ULongLong, _) => Shape::Integer { is_signed: false },
            (CXType_Char_S..=CXType_LongLong, _) => Shape::Integer { is_signed: true },
            (CXType_Float..=CXType_LongDouble, _) => Shape::Real,
            (CXType_Enum, _) => Shape::Enumeration,
            (CXType_Pointer, Some(target)) => Shape::Pointer(self.id(source, target)),
            (CXType_LValueReference | CXType_RValueReference, Some(target)) => {
                Shape::Reference(self.id(source, target))
            }
            (
                CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray,
                Some(element),
            ) => Shape::Array(self.id(source, element)),
            (CXType_Record, _)
                if ty.spelling().starts_with("std::vector<") && ty.bytes() == Some(24) =>
            {
                ty.template_argument()
                    .map_or(Shape::Other, |element| Shape::Vector(self.id(source, element)))
            }
            (CXType_Record, _)
                if let Some(element) = ty
                    .template_argument()
                    .filter(|_| ty.spelling().starts_with("std::array<") && ty.is_plain()) =>
            {
                Shape::Elements(self.id(source, element))
            }
            (CXType_Record, _)
                if let Some(element) = ty.template_argument().filter(|_| is_sequence(ty)) =>
            {
                Shape::Sequence(self.id(source, element))
            }
            (CXType_Record, _)
                if ty
                    .declaration()
                    .children()
                    .iter()
                    .any(|member| member.name() == "operator&") =>
            {
                Shape::Other
            }
            (CXType_Record, _) => {
                Shape::Record { members: self.members(source, ty), is_plain: ty.is_plain() }
            }
            _ => Shape::Other,
        }
    }

    fn members<'u>(&mut self, source: &Source<'u>, ty: Type<'u>) -> Vec<Member> {
        let declaration = ty.declaration();
        if source.position(declaration.location().expanded()).is_none() || ty.bytes().is_none() {
            return Vec::new();
        }
        let children = declaration.children();
        let bases: Vec<_> =
            children.iter().filter(|child| child.kind() == CXCursor_CXXBaseSpecifier).collect();
        // libclang gives no offsets of bases. A sole one is at the start unless something is virtual.
        let is_virtual = |cursor| source.unit.words(cursor).iter().any(|word| word == "virtual");
        let mut members = match bases[..] {
            [only]
                if !is_virtual(*only)
                    && (is_virtual(only.ty().declaration()) || !is_virtual(declaration)) =>
            {
                self.members(source, only.ty())
            }
            _ => Vec::new(),
        };
        for field in ty.fields().into_iter().filter(|field| !field.is_bit_field()) {
            let name = field.name();
            members.retain(|hidden| hidden.name != name);
            if let Some(offset) =
                field.field_offset().filter(|_| !name.is_empty() && !name.contains(' '))
            {
                members.push(Member {
                    name,
                    offset,
                    is_public: field.is_public(),
                    ty: self.id(source, field.ty()),
                });
            }
        }
        members
    }
}

fn is_sequence(ty: Type) -> bool {
    let is = |start: &str, bytes| ty.spelling().starts_with(start) && ty.bytes() == Some(bytes);
    is("std::span<", 16) || is("std::basic_string<", 32)
}
