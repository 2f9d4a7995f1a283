//! The project's macros: their definitions, their uses, and the `#if` groups that decide them.

use crate::Source;
use crate::ffi::{Cursor, File, Place};
use clang_sys::*;
use parcc_model::position::Span;
use parcc_model::syntax::Conditional;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Default)]
pub struct Macros<'u> {
    /// Those from the project's files and from the command line.
    definitions: FxHashMap<String, Macro<'u>>,
    /// Names by where their definitions start.
    by_place: FxHashMap<File<'u>, BTreeMap<usize, String>>,
    /// The bytes of each use in the project's files, and the macro's name.
    uses: FxHashMap<File<'u>, Vec<(Range<usize>, String)>>,
}

pub struct Macro<'u> {
    /// After the name.
    pub words: Vec<String>,
    pub is_function_like: bool,
    file: File<'u>,
    bytes: Range<usize>,
    /// It is undefined or given another body somewhere.
    is_unsteady: bool,
    is_configurable: bool,
}

impl<'u> Macros<'u> {
    pub fn new(source: &Source<'u>, cursors: &[Cursor<'u>]) -> Self {
        let mut macros = Self::default();
        for cursor in cursors.iter().filter(|cursor| {
            matches!(cursor.kind(), CXCursor_MacroDefinition | CXCursor_MacroExpansion)
        }) {
            let (start, name) = (cursor.start().written(), cursor.name());
            let (text, bytes) =
                (source.texts.get(&start.file), start.offset..cursor.end().written().offset);
            if cursor.kind() == CXCursor_MacroExpansion && text.is_some() {
                macros.uses.entry(start.file).or_default().push((bytes, name));
            } else if cursor.kind() == CXCursor_MacroDefinition
                && (text.is_some() || (start.file.is_null() && !name.starts_with("__")))
            {
                let words = source.unit.words(*cursor).into_iter().skip(1).collect();
                let is_configurable = text.is_none_or(|text| {
                    let is_default = |directive: &crate::text::Directive| {
                        directive.name().starts_with("if")
                            && directive.words.contains(&name)
                            && directive.bytes.start < start.offset
                    };
                    text.groups.iter().any(|group| group.bytes.contains(&start.offset))
                        || text.directives.iter().any(is_default)
                });
                let is_unsteady = macros
                    .definitions
                    .get(&name)
                    .is_some_and(|old| old.is_unsteady || old.words != words);
                macros.by_place.entry(start.file).or_default().insert(start.offset, name.clone());
                let is_function_like = cursor.is_function_like();
                macros.definitions.insert(
                    name,
                    Macro {
                        words,
                        is_function_like,
                        file: start.file,
                        bytes,
                        is_unsteady,
                        is_configurable,
                    },
                );
            }
        }
        for directive in source
            .texts
            .values()
            .flat_map(|text| &text.directives)
            .filter(|directive| directive.name() == "undef" && !directive.is_skipped)
        {
            macros
                .definitions
                .get_mut(&directive.argument)
                .into_iter()
                .for_each(|undefined| undefined.is_unsteady = true);
        }
        macros
    }

    pub fn get(&self, name: &str) -> Option<&Macro<'u>> {
        self.definitions.get(name)
    }

    pub fn bodies(&self) -> FxHashMap<String, String> {
        let steady = self.definitions.iter().filter(|(_, found)| !found.is_unsteady);
        steady.map(|(name, found)| (name.clone(), found.body())).collect()
    }

    /// The macro whose definition holds a place.
    pub fn defined_around(&self, place: Place<'u>) -> Option<(&str, &Macro<'u>)> {
        let (_, name) = self.by_place.get(&place.file)?.range(..=place.offset).next_back()?;
        self.definitions
            .get(name)
            .filter(|found| found.bytes.contains(&place.offset))
            .map(|found| (name.as_str(), found))
    }

    /// The macro whose use ends at an offset.
    pub fn used_up_to(&self, file: File<'u>, end: usize) -> Option<&str> {
        self.uses
            .get(&file)?
            .iter()
            .find(|(bytes, _)| bytes.end == end)
            .map(|(_, name)| name.as_str())
    }

    /// Where the outermost use of a macro around an offset ends.
    pub fn end_of_use_around(&self, file: File<'u>, offset: usize) -> Option<usize> {
        self.uses
            .get(&file)?
            .iter()
            .filter(|(bytes, _)| bytes.contains(&offset))
            .map(|(bytes, _)| bytes.end)
            .max()
    }

    /// The macros that some words name, directly or through others.
    pub fn closure<'m>(
        &'m self,
        words: impl IntoIterator<Item = &'m str>,
    ) -> Vec<(&'m str, &'m Macro<'u>)> {
        let (mut pending, mut seen, mut found) =
            (Vec::from_iter(words), FxHashSet::default(), Vec::new());
        while let Some(word) = pending.pop() {
            if let Some(definition) = self.definitions.get(word).filter(|_| seen.insert(word)) {
                found.push((word, definition));
                pending.extend(definition.words.iter().map(String::as_str));
            }
        }
        found
    }

    pub fn are_configurable<'m>(&'m self, words: impl IntoIterator<Item = &'m str>) -> bool {
        self.closure(words).iter().any(|(_, found)| found.is_configurable)
    }

    /// Whether a macro stands for a number or a string, and so neither names nor runs anything.
    fn is_literal(&self, name: &str) -> bool {
        let is_inert = |word: &String| {
            !word.starts_with(|c: char| c.is_alphabetic() || c == '_')
                || self.definitions.contains_key(word)
                || word == "sizeof"
        };
        self.closure([name]).iter().all(|(_, found)| {
            !found.is_function_like && !found.words.is_empty() && found.words.iter().all(is_inert)
        })
    }
}

impl Macro<'_> {
    pub fn body(&self) -> String {
        self.words.join(" ")
    }
}

impl<'u> Source<'u> {
    /// Whether a declaration starts with a macro that can be changed, or names a typedef that does.
    pub(crate) fn is_type_configurable(&self, declaration: Cursor<'u>) -> bool {
        let (start, name) = (declaration.start().expanded(), declaration.location().expanded());
        let Some(text) = self.texts.get(&start.file) else { return false };
        let words = text.tokens_in(start.offset..name.offset).iter().map(|token| text.word(token));
        let words: Vec<_> = words.take_while(|word| word != "=" && word != "[").collect();
        let mut types = declaration
            .children()
            .into_iter()
            .filter(|part| part.kind() == CXCursor_TypeRef)
            .map(Cursor::referenced);
        self.macros.are_configurable(words.iter().map(String::as_str))
            || types.any(|named| {
                matches!(named.kind(), CXCursor_TypedefDecl | CXCursor_TypeAliasDecl)
                    && self.is_type_configurable(named)
            })
    }

    /// The `#if` groups, and the directives that `-fopenmp` switches on.
    pub(crate) fn conditionals(&self) -> Vec<Conditional> {
        let span = |file: File<'u>, bytes: &Range<usize>| {
            let at = |offset| self.position(self.unit.place_at(file, offset));
            Some(Span { start: at(bytes.start)?, end: at(bytes.end.saturating_sub(1))? })
        };
        let mut users: FxHashMap<&str, Vec<Span>> = FxHashMap::default();
        let mut deciding = FxHashMap::default();
        for (&file, uses) in &self.macros.uses {
            for (bytes, name) in uses {
                let names = deciding.entry(name).or_insert_with(|| {
                    let closure = self.macros.closure([name.as_str()]).into_iter();
                    closure
                        .filter(|(name, found)| {
                            found.is_configurable && !self.macros.is_literal(name)
                        })
                        .map(|found| found.0)
                        .collect::<Vec<_>>()
                });
                names
                    .iter()
                    .for_each(|&name| users.entry(name).or_default().extend(span(file, bytes)));
            }
        }

        let mut found = Vec::new();
        for (&file, text) in &self.texts {
            for group in &text.groups {
                let defined = users.iter().filter(|(name, _)| {
                    self.macros
                        .get(name)
                        .is_some_and(|m| m.file == file && group.bytes.contains(&m.bytes.start))
                });
                let decides = span(file, &group.bytes)
                    .into_iter()
                    .chain(defined.flat_map(|(_, spans)| spans.iter().copied()));
                found
                    .push(Conditional { decides: decides.collect(), choice: group.choice.clone() });
            }
            let directives = text
                .directives
                .iter()
                .filter(|directive| directive.is_openmp() && !directive.is_skipped);
            found.push(Conditional {
                decides: directives.filter_map(|directive| span(file, &directive.bytes)).collect(),
                choice: "!defined(_OPENMP)".into(),
            });
        }
        found.sort_by_key(|conditional| conditional.decides.first().copied());
        found
    }
}
