//! Whether a recursive function can be copied under another name.

use crate::Source;
use crate::ffi::Cursor;
use crate::text::Directive;
use bstr::ByteSlice;
use clang_sys::*;
use parcc_model::syntax::FunctionSyntax;

/// A copy would give these other values.
const UNIQUE_WORDS: [&str; 4] = ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__", "__COUNTER__"];

impl<'u> Source<'u> {
    pub(crate) fn describe_recursive(&self, function: Cursor<'u>) -> Option<FunctionSyntax> {
        let (start, end, name) =
            (function.start().expanded(), function.end().expanded(), function.name());
        let text = self
            .texts
            .get(&start.file)
            .filter(|_| function.kind() == CXCursor_FunctionDecl && end.file == start.file)?;
        let bytes = start.offset..end.offset;
        let words: Vec<_> = text
            .tokens_in(bytes.clone())
            .iter()
            .map(|token| (token.start, text.word(token)))
            .collect();
        let is_called_plainly = |offset: &usize| {
            words.windows(3).any(|it| {
                it[1].0 == *offset && it[1].1 == name && it[0].1 != "::" && it[2].1 == "("
            })
        };
        let is_own_name = |it: &Cursor| {
            it.kind() == CXCursor_DeclRefExpr
                && it.referenced().symbol() == function.symbol()
                && it.name() == name
                && it.referenced().ty().spelling() == function.ty().spelling()
        };
        let calls = function.descendants().filter(is_own_name);
        let names: Vec<_> =
            [function].into_iter().chain(calls).map(|it| it.location().written().offset).collect();

        let macros = self.macros.closure(words.iter().map(|it| it.1.as_str()));
        let mut all_words =
            words.iter().map(|it| &it.1).chain(macros.iter().flat_map(|it| &it.1.words));
        // The copy leaves its macros behind, which is harmless if the function defines each before its use.
        let is_defined_first = |directive: &Directive| {
            let name = directive.words.get(1);
            let before = words
                .iter()
                .map(|it| &it.1)
                .take_while(|&word| Some(word) != name)
                .collect::<Vec<_>>();
            let used = self.macros.closure(before.iter().map(|it| it.as_str()));
            before.last().is_some_and(|it| *it == "define")
                && used.iter().flat_map(|it| &it.1.words).all(|it| Some(it) != name)
        };
        let is_unique = all_words.any(|word| UNIQUE_WORDS.contains(&word.as_str()))
            || function.descendants().any(|it| it.kind() == CXCursor_VarDecl && it.is_static())
            || text.directives.iter().any(|it| {
                bytes.contains(&it.bytes.start)
                    && match it.name() {
                        "define" | "undef" => !is_defined_first(it),
                        name => name == "include",
                    }
            })
            || text
                .groups
                .iter()
                .any(|it| it.bytes.contains(&bytes.start) != it.bytes.contains(&(bytes.end - 1)));
        // Calls of the copy would have no prototype.
        let is_old_style = words.iter().take_while(|it| it.1 != "{").any(|it| it.1 == ";");
        (names.len() > 1 && !is_old_style && names.iter().all(is_called_plainly) && !is_unique)
            .then_some(())?;

        let gap = text.tokens_in(0..bytes.start).last().map_or(0, |token| token.end);
        let is_outside_comments =
            |&at: &usize| text.bytes[gap..at].rfind("/*") <= text.bytes[gap..at].rfind("*/");
        let blank_lines = ["\n\n", "\n\r\n"]
            .into_iter()
            .filter_map(|it| Some(gap + text.bytes[gap..bytes.start].rfind(it)? + it.len()));
        let room_before = blank_lines.max().filter(is_outside_comments).unwrap_or(bytes.start);
        let is_static = words.iter().take_while(|it| it.0 < names[0]).any(|it| it.1 == "static");
        Some(FunctionSyntax { name, bytes, names, is_static, room_before })
    }
}
