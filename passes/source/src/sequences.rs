//! A run of statements that can each move into a task: all but jumps, and declarations of more than
//! one number.

use crate::Source;
use crate::ffi::Cursor;
use crate::loops::include_at;
use crate::text::Text;
use bstr::ByteSlice;
use clang_sys::*;
use parcc_model::position::Span;
use parcc_model::syntax::{Head, LoopBody, LoopSyntax, Movable, Named};

impl<'u> Source<'u> {
    /// The statements of a block that fill some lines.
    pub(crate) fn describe_sequence(
        &self,
        block: Cursor<'u>,
        lines: Span,
        scope: Vec<Named>,
    ) -> Option<LoopSyntax> {
        let inside = block
            .children()
            .into_iter()
            .filter_map(|it| Some((it, self.span(it).filter(|it| lines.contains(it.start))?)));
        let (cursors, spans): (Vec<_>, Vec<_>) = inside.unzip();
        let text = self.texts.get(&cursors.first()?.start().expanded().file)?;
        let parts = self.all_movable(&cursors, text, cursors.first()?.start().expanded().offset)?;
        let bytes = parts.first()?.bytes.start..parts.last()?.bytes.end;
        let starts_line =
            |at: usize| text.bytes[..at].trim_end_with(|c| c == ' ' || c == '\t').ends_with(b"\n");
        let line_end = bytes.end + text.bytes[bytes.end..].find_byte(b'\n')?;
        let is_plain = parts.iter().all(|it| starts_line(it.bytes.start))
            && text.tokens_in(bytes.end..line_end).is_empty()
            && text.before(bytes.start).0.iter().all(|it| it.name() != "pragma");
        let statements =
            spans.iter().zip(&parts).map(|(span, part)| (*span, part.bytes.start)).collect();
        is_plain.then(|| LoopSyntax {
            head: Head::None,
            body: LoopBody {
                start: spans[0].start,
                bytes: bytes.clone(),
                is_braced: false,
                statements,
                continues: Vec::new(),
                breaks: Vec::new(),
                checks: Vec::new(),
                movable: parts,
            },
            declared: Vec::new(),
            updates: Vec::new(),
            members: Vec::new(),
            is_in_block: true,
            can_be_copied: true,
            scope,
            references: cursors.iter().flat_map(|&it| self.references(it)).collect(),
            assignments: Vec::new(),
            recursive: None,
            include_at: include_at(text, bytes.start),
            ties: Vec::new(),
            bytes,
        })
    }

    /// `top` is the offset to which their declarations would move.
    pub(crate) fn all_movable(
        &self,
        statements: &[Cursor<'u>],
        text: &Text,
        top: usize,
    ) -> Option<Vec<Movable>> {
        let parts: Vec<_> =
            statements.iter().map(|&it| self.movable(it, text)).collect::<Option<_>>()?;
        let hides = |it: &Movable| {
            let before: Vec<_> =
                text.tokens_in(top..it.bytes.start).iter().map(|it| text.word(it)).collect();
            let macros = self.macros.closure(before.iter().map(String::as_str));
            let mut all = before.iter().chain(macros.iter().flat_map(|it| &it.1.words));
            it.name.as_ref().is_some_and(|name| all.any(|it| *it == text.word(name)))
        };
        let bytes = top..parts.last()?.bytes.end;
        (!parts.iter().any(hides)
            && parts.windows(2).all(|it| it[0].bytes.end <= it[1].bytes.start)
            && text.directives.iter().all(|it| !bytes.contains(&it.bytes.start)))
        .then_some(parts)
    }

    fn movable(&self, statement: Cursor<'u>, text: &Text) -> Option<Movable> {
        let start = statement.start().expanded().offset;
        let is_compound = matches!(
            statement.kind(),
            CXCursor_ForStmt
                | CXCursor_CXXForRangeStmt
                | CXCursor_WhileStmt
                | CXCursor_IfStmt
                | CXCursor_CompoundStmt
        );
        let end = match is_compound {
            true => self.end_of(statement, text),
            false => text.at_top_level(start, &[";"])? + 1,
        };
        let bytes = start..end;
        let words: Vec<_> =
            text.tokens_in(bytes.clone()).iter().map(|token| text.word(token)).collect();
        let macros = self.macros.closure(words.iter().map(String::as_str));
        let mut all = words.iter().chain(macros.iter().flat_map(|it| &it.1.words));
        let is_odd = statement.descendants().any(|it| {
            matches!(
                it.kind(),
                CXCursor_StmtExpr
                    | CXCursor_CompoundLiteralExpr
                    | CXCursor_LambdaExpr
                    | CXCursor_LabelStmt
                    | CXCursor_GotoStmt
                    | CXCursor_ReturnStmt
            ) || (it.kind() == CXCursor_VarDecl && it.is_static())
        }) || all.any(|word| {
            matches!(word.as_str(), "__COUNTER__" | "_Pragma" | "alloca" | "__attribute__")
                || (word == "auto" && !is_compound)
        }) || macros.iter().any(|it| it.1.words.iter().any(|word| word == ";"));
        match statement.children()[..] {
            _ if is_odd => None,
            _ if is_compound => (statement.start().spelled() == statement.start().expanded())
                .then_some(Movable { bytes, name: None }),
            _ if statement.is_expression() => Some(Movable { bytes, name: None }),
            [variable] if variable.kind() == CXCursor_VarDecl => {
                let (ty, at) = (variable.ty(), variable.location().expanded().offset);
                let [name, sign, ..] = text.tokens_in(at..bytes.end) else { return None };
                let is_number = ty.is_integer()
                    || (CXType_Float..=CXType_LongDouble).contains(&ty.kind())
                    || ty.kind() == CXType_Pointer;
                (is_number
                    && !ty.is_const()
                    && !variable.is_static()
                    && matches!(&*text.word(sign), "=" | ";")
                    && text.tokens_in(start..at).iter().all(|it| text.word(it) != variable.name()))
                .then(|| Movable { bytes, name: Some(name.clone()) })
            }
            _ => None,
        }
    }
}
