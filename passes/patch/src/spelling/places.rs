//! The variables, members and elements that atoms stand for.

use super::{Spelled, Speller};
use parcc_model::atom::{Atom, Storage};
use parcc_model::poly::Poly;
use parcc_model::syntax::{Shape, TypeId};

pub struct Pointer {
    pub text: String,
    pub target: TypeId,
    /// The variable that it is the address of, or that it refers to.
    pub object: Option<String>,
    /// `sizeof` measures all of that variable.
    pub is_whole: bool,
}

/// Something that holds one number or one pointer.
pub enum Scalar {
    Plain(String, TypeId),
    /// The start or the end of the elements of a `std::vector`.
    VectorStart(String, TypeId),
    VectorEnd(String, TypeId),
    /// A call that returns a `size_t`.
    Size(String),
}

impl Speller<'_> {
    pub fn pointer(&mut self, atom: &Atom) -> Spelled<Pointer> {
        let types = &self.site.unit.types;
        let is_cxx = self.site.dialect.is_cxx;
        let address_of = |name: String, ty: TypeId| {
            let is_whole = types[ty].bytes.is_some();
            match types[ty].shape {
                Shape::Array(element) => {
                    Pointer { text: name.clone(), target: element, object: Some(name), is_whole }
                }
                Shape::Other if is_cxx => Pointer {
                    text: format!("__builtin_addressof({name})"),
                    target: ty,
                    object: None,
                    is_whole,
                },
                _ => Pointer { text: format!("&{name}"), target: ty, object: Some(name), is_whole },
            }
        };
        if let Atom::Address(storage) = atom {
            let (variable, symbol) = match &**storage {
                Storage::Global(symbol) => (
                    self.site.program.symbols[*symbol]
                        .data()
                        .and_then(|data| data.variable.as_ref()),
                    Some(&*self.site.program.symbols[*symbol].name),
                ),
                Storage::Local(_, variable) => (variable.as_ref(), None),
            };
            let named = self.variable(
                variable.ok_or_else(|| self.nameless("the address of a temporary"))?,
                symbol,
            )?;
            return Ok(address_of(named.name.clone(), named.ty));
        }
        match self.scalar(atom)? {
            Scalar::Plain(text, ty) if let Shape::Reference(target) = types[ty].shape => {
                Ok(address_of(text, target))
            }
            Scalar::Plain(text, ty) if let Shape::Pointer(target) = types[ty].shape => {
                Ok(Pointer { text, target, object: None, is_whole: false })
            }
            Scalar::VectorStart(vector, target) => Ok(Pointer {
                text: format!("{vector}data()"),
                target,
                object: None,
                is_whole: false,
            }),
            _ => Err(self.nameless("a pointer")),
        }
    }

    pub(super) fn scalar(&mut self, atom: &Atom) -> Spelled<Scalar> {
        let cell = match atom {
            Atom::Input(slot) => {
                let named = self.variable(&slot.variable, None)?;
                let is_aggregate = matches!(
                    self.site.unit.types[named.ty].shape,
                    Shape::Record { .. }
                        | Shape::Array(_)
                        | Shape::Vector(_)
                        | Shape::Sequence(_)
                        | Shape::Elements(_)
                );
                let offset = i128::from(slot.part.offset).into();
                return if is_aggregate {
                    self.part(named.name.clone(), named.ty, offset, slot.part.bytes)
                } else {
                    Ok(Scalar::Plain(named.name.clone(), named.ty))
                };
            }
            Atom::Cell(cell) => cell,
            _ => return Err(self.nameless("a value that no variable holds")),
        };
        let base = cell.address.base().ok_or_else(|| self.nameless("a pointer"))?;
        let (pointer, offset) =
            (self.pointer(base)?, self.normalised(&(&cell.address - Poly::from(base)))?);
        let size = self
            .size_of(pointer.target, false)
            .ok_or_else(|| self.nameless("a value of a template's type"))?;
        let (index, rest) = split(&offset, &size);
        let is_always_there = offset.degree() == 0
            && index == Poly::ZERO
            && (pointer.object.is_some() || pointer.text == "this");
        if !is_always_there {
            self.prepare_to_read(atom)?;
        }
        let is_record = matches!(
            self.site.unit.types[pointer.target].shape,
            Shape::Record { .. } | Shape::Vector(_) | Shape::Sequence(_)
        );
        let place = match pointer.object.filter(|_| pointer.text.starts_with('&')) {
            Some(object) if index == Poly::ZERO => object,
            Some(object) => format!("(&{object})[{}]", self.sum(&index)?.text),
            None if index == Poly::ZERO && is_record => format!("{}->", pointer.text),
            None => format!("{}[{}]", pointer.text, self.sum(&index)?.text),
        };
        self.part(place, pointer.target, rest, cell.bytes)
    }

    /// In terms of macros where the proof is, unless the type is that of a member.
    pub fn size_of(&self, ty: TypeId, is_member: bool) -> Option<Poly> {
        let types = &self.site.unit.types;
        let bytes = types[ty].bytes.filter(|&bytes| bytes > 0 && types[ty].spelling != "void")?;
        let Shape::Array(element) = types[ty].shape else { return Some(i128::from(bytes).into()) };
        let length = bytes / types[element].bytes?;
        let inner = |ty: &TypeId| {
            if let Shape::Array(element) = types[*ty].shape { Some(element) } else { None }
        };
        let sizes: Vec<_> = std::iter::successors(Some(ty), inner)
            .map(|it| types[it].bytes)
            .collect::<Option<_>>()?;
        let (lengths, unit) =
            (sizes.windows(2).map(|pair| pair[0] / pair[1]).collect::<Vec<_>>(), *sizes.last()?);
        let written = self
            .proof
            .lengths
            .iter()
            .rfind(|(known, _)| (&known.lengths, known.unit) == (&lengths, unit) && !is_member);
        Some(
            self.size_of(element, is_member)?
                * written.map_or(i128::from(length).into(), |known| known.1.clone()),
        )
    }

    fn prepare_to_read(&mut self, cell: &Atom) -> Spelled<()> {
        let facts = self
            .proof
            .readable
            .iter()
            .find(|known| known.0 == *cell && !self.reading.contains(cell));
        let (_, facts) =
            facts.ok_or_else(|| self.nameless("a value that only some iterations read"))?;
        self.reading.push(cell.clone());
        let prepared = facts.iter().try_for_each(|fact| self.any(std::slice::from_ref(fact)));
        self.reading.pop();
        prepared
    }

    /// Goes down members and elements to the scalar at an offset. `place` may end in `->`.
    fn part(
        &mut self,
        mut place: String,
        mut ty: TypeId,
        mut offset: Poly,
        bytes: u64,
    ) -> Spelled<Scalar> {
        let types = &self.site.unit.types;
        let dotted = |place: &str| {
            if place.ends_with("->") { place.to_owned() } else { format!("{place}.") }
        };
        let mut is_member = false;
        loop {
            match (&types[ty].shape, offset.as_constant()) {
                (Shape::Record { members, .. }, _) => {
                    let at = offset.constant_term();
                    let holder = members.iter().rfind(|member| {
                        let start = i128::from(member.offset);
                        (start..start + i128::from(types[member.ty].bytes.unwrap_or(0)))
                            .contains(&at)
                            && (member.is_public || place == "this->")
                    });
                    let member = holder.ok_or_else(|| {
                        self.nameless(&format!(
                            "a private part of `{}`",
                            place.trim_end_matches("->")
                        ))
                    })?;
                    (place, ty, offset, is_member) = (
                        dotted(&place) + &member.name,
                        member.ty,
                        offset - i128::from(member.offset),
                        true,
                    );
                }
                (Shape::Array(element) | Shape::Elements(element), _)
                    if let Some(size) = self.size_of(*element, is_member) =>
                {
                    let (index, rest) = split(&offset, &size);
                    (place, ty, offset) =
                        (format!("{place}[{}]", self.sum(&index)?.text), *element, rest);
                }
                (Shape::Sequence(_), Some(8)) if bytes == 8 => {
                    return Ok(Scalar::Size(dotted(&place) + "size()"));
                }
                (Shape::Vector(element) | Shape::Sequence(element), Some(0)) if bytes == 8 => {
                    return Ok(Scalar::VectorStart(dotted(&place), *element));
                }
                (Shape::Vector(element), Some(8)) if bytes == 8 => {
                    return Ok(Scalar::VectorEnd(dotted(&place), *element));
                }
                (Shape::Reference(_), Some(0)) => return Ok(Scalar::Plain(place, ty)),
                (_, Some(0)) if types[ty].bytes == Some(bytes) => {
                    return Ok(Scalar::Plain(place, ty));
                }
                _ => {
                    return Err(
                        self.nameless(&format!("a part of `{}`", place.trim_end_matches("->")))
                    );
                }
            }
        }
    }
}

/// An offset as a number of elements, and what is left within one.
fn split(offset: &Poly, size: &Poly) -> (Poly, Poly) {
    let (index, rest) = offset.divide(size);
    let more = size.as_constant().map_or(0, |size| rest.constant_term().div_euclid(size));
    (index + more, rest - size * more)
}
