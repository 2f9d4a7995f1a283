//! Gives each thread its own copy of some memory: by a clause where one can, else on the heap.

use crate::clauses::{Clauses, fresh_name, named_variable};
use crate::spelling::{Spelled, Speller};
use crate::{Insertion, Site};
use itertools::Itertools;
use parcc_model::ir::Variable;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::Position;
use parcc_model::proof::Proof;
use parcc_model::remedy::{Copied, Handle, Purpose};
use parcc_model::syntax::{Named, Shape, TypeId};

/// A larger variable is not copied to a worker's stack.
pub const MOST_BYTES_ON_STACK: u64 = 128 << 10;
/// The C library takes a thread's own statics out of its stack too.
const MOST_BYTES_OF_STATIC: u64 = 512 << 10;

pub struct Copier<'c, 's> {
    pub site: &'s Site<'s>,
    pub proof: &'s Proof,
    pub speller: &'c mut Speller<'s>,
    pub found: &'c mut Clauses,
}

impl<'s> Copier<'_, 's> {
    pub fn copy(&mut self, copied: &Copied) -> Spelled<()> {
        let types = &self.site.unit.types;
        let only = match &copied.handles[..] {
            [Handle::Static { variable, is_whole: true, .. }] => {
                self.for_each_thread(variable)?;
                if copied.purpose == Purpose::State {
                    self.found.copied_in.push(self.named(variable)?.name.clone());
                }
                return self.add_up_static(variable, copied.purpose);
            }
            _ if copied.purpose == Purpose::State => return self.on_heap(copied),
            [Handle::Whole(it) | Handle::Pointer(it) | Handle::Indirect(it)] => self.named(it)?,
            _ => return self.on_heap(copied),
        };
        let referent =
            if let Shape::Reference(target) = types[only.ty].shape { target } else { only.ty };
        match (&copied.handles[0], &types[referent].shape) {
            (Handle::Whole(_), _)
                if types[only.ty].bytes.is_none_or(|bytes| bytes <= MOST_BYTES_ON_STACK)
                    && (!only.is_static || types[only.ty].bytes.is_some()) =>
            {
                self.on_stack(only, copied.purpose)
            }
            (handle @ (Handle::Pointer(_) | Handle::Indirect(_)), &Shape::Vector(element))
                if matches!(handle, Handle::Indirect(_)) == (referent != only.ty)
                    && self.is_plain(element)
                    // Another allocator would run on all threads.
                    && types[referent].spelling == format!("std::vector<{}>", types[element].spelling) =>
            {
                self.of_vector(&only.name, element, copied.purpose)
            }
            _ => self.on_heap(copied),
        }
    }

    fn on_stack(&mut self, named: &Named, purpose: Purpose) -> Spelled<()> {
        let (name, types) = (&named.name, &self.site.unit.types);
        let inner = |&ty: &TypeId| {
            if let Shape::Array(element) = types[ty].shape { Some(element) } else { None }
        };
        let element = std::iter::successors(Some(named.ty), inner).last().unwrap_or(named.ty);
        self.require(self.is_plain(element) && self.can_add(element, purpose), name)?;
        if self.speller.size_of(named.ty, false).is_none_or(|size| size.degree() > 0) {
            self.speller.require(format!("sizeof {name} <= {}", 2 * MOST_BYTES_ON_STACK));
        }
        match purpose {
            Purpose::Scratch { is_used_after } => {
                self.found.privatise(name, is_used_after, is_used_after)
            }
            Purpose::State => self.found.privatise(name, true, false),
            Purpose::Sums { .. } => self.found.list(4, "reduction(+: ", name),
        }
        Ok(())
    }

    fn of_vector(&mut self, name: &str, element: TypeId, purpose: Purpose) -> Spelled<()> {
        self.require(self.can_add(element, purpose), name)?;
        if let Purpose::Scratch { is_used_after } = purpose {
            self.found.privatise(name, true, is_used_after);
            return Ok(());
        }
        let (shared, most) = (fresh_name(self.site, &format!("{name}_all")), 1 << 15);
        self.speller.require(format!("{name}.size() <= {most}"));
        self.found.prologue.push(format!("PARCC_WIDE {shared} = PARCC_AT({name}.data(), 0);"));
        self.found.copied.push(name.into());
        self.found.thread_start.push(format!(
            "if (PARCC_AT({name}.data(), 0) != {shared}) {name}.assign({name}.size(), 0);"
        ));
        self.found.exclusive.push(format!(
            "PARCC_ADD_UP({name}.data(), 0, {name}.size(), PARCC_AT({name}.data(), 0) - {shared});"
        ));
        Ok(())
    }

    fn on_heap(&mut self, copied: &Copied) -> Spelled<()> {
        let (start, bounds) = match &copied.range {
            Some(range) => self.speller.range(range)?,
            None => (self.structure(copied)?, "0, 1".into()),
        };
        let stem = start
            .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
            .find(|word| !word.is_empty())
            .unwrap_or("scratch");
        let copy = self.fresh(&format!("{stem}_copy"));
        let is_sums = matches!(copied.purpose, Purpose::Sums { .. });
        self.found.thread_declarations.insert(
            0,
            format!(
                "struct parcc_copy {copy} = PARCC_COPY({start}, {bounds}, {});",
                u8::from(is_sums)
            ),
        );
        let pointers: Vec<_> =
            copied.handles.iter().map(|handle| self.movable(handle, copied, stem)).try_collect()?;
        let moves = |sign: &str| {
            pointers
                .iter()
                .map(|name| format!("PARCC_MOVE({name}, {sign}{copy}.shift);"))
                .collect_vec()
        };
        self.found.thread_start.extend(moves(""));
        match copied.purpose {
            Purpose::Scratch { is_used_after: false } => {}
            Purpose::Scratch { .. } => self
                .found
                .before_last
                .extend(moves("-").into_iter().chain([format!("{copy}.shift = 0;")])),
            Purpose::State => self.found.thread_start.push(format!("PARCC_FILL({start}, {copy});")),
            Purpose::Sums { .. } => {
                let range =
                    copied.range.as_ref().ok_or_else(|| self.refusal("measure an array"))?;
                let pointer = self.speller.pointer(&range.base)?;
                self.require(
                    pointers.len() == 1 && self.can_add(pointer.target, copied.purpose),
                    &start,
                )?;
                let bounds = if range.extent.is_some() {
                    format!("{copy}.first, {copy}.end")
                } else {
                    self.elements_of(&pointer.text)
                };
                let is_same =
                    pointers[0] == pointer.text || matches!(copied.handles[0], Handle::Member(_));
                self.require(is_same && (range.extent.is_none() || start == pointer.text), &start)?;
                self.found
                    .exclusive
                    .push(format!("PARCC_ADD_UP({}, {bounds}, {copy}.shift);", pointers[0]));
            }
        }
        // Without OpenMP, no clause copies a pointer.
        let lasting = copied
            .handles
            .iter()
            .zip(moves("-"))
            .filter(|it| !matches!(it.0, Handle::Whole(_) | Handle::Member(_)));
        self.found
            .thread_end
            .extend(lasting.map(|it| it.1).chain([format!("PARCC_RELEASE({copy});")]));
        Ok(())
    }

    /// The name of a pointer to a search's state, all of which is one structure.
    fn structure(&mut self, copied: &Copied) -> Spelled<String> {
        let ([Handle::Pointer(variable)], Purpose::State) = (&copied.handles[..], copied.purpose)
        else {
            return Err(self.refusal("measure an array"));
        };
        let (Named { name, ty, .. }, types) = (self.named(variable)?, &self.site.unit.types);
        let is_plain = matches!(types[*ty].shape, Shape::Pointer(it) if matches!(types[it].shape, Shape::Record { is_plain: true, .. }));
        self.speller.require(format!("{name} != 0"));
        self.require(is_plain, name).map(|()| name.clone())
    }

    /// The bounds of an array, measured before its name is taken over.
    fn elements_of(&mut self, array: &str) -> String {
        let length = self.fresh(&format!("{array}_length"));
        self.found
            .prologue
            .push(format!("PARCC_WIDE {length} = sizeof {array} / sizeof *{array};"));
        format!("0, {length}")
    }

    /// Makes a handle a pointer variable of the thread's own, and returns its name.
    fn movable(&mut self, handle: &Handle, copied: &Copied, stem: &str) -> Spelled<String> {
        let (syntax, types) = (self.site.syntax, &self.site.unit.types);
        let named = match handle {
            Handle::Member(places) => return self.in_place_of_member(places, copied, stem),
            Handle::Whole(it)
            | Handle::Pointer(it)
            | Handle::Indirect(it)
            | Handle::Static { variable: it, .. } => self.named(it)?,
        };
        let name = &named.name;
        let mut uses = syntax.references.iter().filter(|it| it.declared == named.declared);
        match (handle, &types[named.ty].shape) {
            (Handle::Pointer(_), Shape::Pointer(_)) => self.found.copied.push(name.clone()),
            (Handle::Static { variable, is_whole: false, .. }, Shape::Pointer(_)) => {
                self.for_each_thread(variable)?;
                self.found.copied_in.push(name.clone());
            }
            (Handle::Whole(_), Shape::Array(_))
                if !name.contains(':') && uses.all(|it| it.decays) =>
            {
                let shared = self.fresh(&format!("{name}_all"));
                self.found
                    .thread_declarations
                    .push(format!("__typeof__(&*{name}) {shared} = {name}, {name} = {shared};"));
            }
            _ => self.require(false, name)?,
        }
        Ok(name.clone())
    }

    fn in_place_of_member(
        &mut self,
        places: &[Position],
        copied: &Copied,
        stem: &str,
    ) -> Spelled<String> {
        let base = &copied.range.as_ref().expect("memory on the heap has been measured").base;
        let (shared, own) = (self.speller.pointer(base)?.text, self.fresh(&format!("{stem}_own")));
        self.found.thread_declarations.push(format!("__typeof__(&*{shared}) {own} = {shared};"));
        for place in places {
            let bytes =
                self.site.syntax.members.iter().find(|member| member.0 == *place).map(|it| &it.1);
            let bytes = bytes
                .filter(|&bytes| !crate::updates::may_have_effects(&self.site.text[bytes.clone()]));
            let bytes = bytes.ok_or_else(|| self.refusal(&format!("rename `{shared}`")))?;
            self.found.changes.push((bytes.start, bytes.len(), own.clone()));
        }
        Ok(own)
    }

    fn for_each_thread(&mut self, variable: &Variable) -> Spelled<()> {
        let key = (variable.name.clone(), variable.declared);
        let found = self.site.units.iter().find_map(|unit| unit.statics.get(&key));
        let is_aliased = self.site.units.iter().any(|unit| unit.aliased.contains(&variable.name));
        let found = found.filter(|it| {
            !is_aliased && it.bytes.is_some_and(|bytes| bytes <= MOST_BYTES_OF_STATIC)
        });
        let found = found.ok_or_else(|| {
            self.refusal(&format!("give each thread its own `{}`", variable.name))
        })?;
        let (name, file) = (&variable.name, variable.declared.file);
        let mut directive = format!("#pragma omp threadprivate({name})\n");
        if self.site.dialect.is_strict {
            directive = format!("#ifdef _OPENMP\n{directive}#endif\n");
        }
        // gcc cannot link such a variable if code initialises it.
        let texts = match &found.initialiser {
            None => vec![(found.line_end, directive)],
            Some(bytes) => {
                let holder = fresh_name(self.site, &format!("{name}_is_set"));
                vec![
                    (bytes.start, format!(";\n{directive}static const bool {holder} = ({name}")),
                    (bytes.end, ", true)".into()),
                ]
            }
        };
        self.found.elsewhere.extend(texts.into_iter().map(|(at, text)| Insertion {
            file,
            at,
            text: text.into(),
        }));
        Ok(())
    }

    /// The main thread adds to its own, which is the original, and the others start from zero.
    fn add_up_static(&mut self, variable: &Variable, purpose: Purpose) -> Spelled<()> {
        let Purpose::Sums { .. } = purpose else { return Ok(()) };
        let Named { name, ty, is_type_configurable, .. } = self.named(variable)?;
        let (first, element) = match self.site.unit.types[*ty].shape {
            Shape::Array(element) => (name.clone(), element),
            _ => (format!("&{name}"), *ty),
        };
        self.require(self.can_add(element, purpose) && !is_type_configurable, name)?;
        let (shared, own) =
            (fresh_name(self.site, &format!("{name}_all")), format!("PARCC_AT({first}, 0)"));
        self.found.prologue.push(format!("PARCC_WIDE {shared} = {own};"));
        self.found
            .thread_start
            .push(format!("if ({own} != {shared}) __builtin_memset(&{name}, 0, sizeof {name});"));
        self.found.exclusive.push(format!(
            "PARCC_ADD_UP({first}, 0, sizeof {name} / sizeof *{first}, {own} - {shared});"
        ));
        Ok(())
    }

    fn is_plain(&self, ty: TypeId) -> bool {
        matches!(
            self.site.unit.types[ty].shape,
            Shape::Integer { .. }
                | Shape::Real
                | Shape::Enumeration
                | Shape::Pointer(_)
                | Shape::Elements(_)
                | Shape::Record { is_plain: true, .. }
        )
    }

    fn can_add(&self, ty: TypeId, purpose: Purpose) -> bool {
        let (Purpose::Sums { bytes, is_real }, ty) = (purpose, &self.site.unit.types[ty]) else {
            return true;
        };
        ty.bytes == Some(bytes)
            && if is_real {
                matches!(ty.shape, Shape::Real)
            } else {
                matches!(ty.shape, Shape::Integer { .. })
            }
    }

    fn named(&self, variable: &Variable) -> Spelled<&'s Named> {
        named_variable(self.site, self.speller, variable)
            .ok_or_else(|| self.refusal(&format!("copy `{}`", variable.name)))
    }

    /// A name that neither the file nor another copy uses.
    fn fresh(&self, wish: &str) -> String {
        let is_taken =
            |name: &String| self.found.thread_declarations.iter().any(|line| line.contains(name));
        let mut names =
            (0..).map(|count| fresh_name(self.site, &format!("{wish}{}", "_".repeat(count))));
        names.find(|name| !is_taken(name)).expect("a long enough name is free")
    }

    fn require(&self, holds: bool, name: &str) -> Spelled<()> {
        if holds { Ok(()) } else { Err(self.refusal(&format!("copy `{name}`"))) }
    }

    fn refusal(&self, what: &str) -> Obstacle {
        Code::Remedy.about(what, &[self.proof.nest[0].span.start])
    }
}
