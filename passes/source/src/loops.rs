//! Whether a loop statement can take a directive, and what a patch must know of its text.

use crate::Source;
use crate::ffi::Cursor;
use crate::text::{Directive, Text};
use bstr::ByteSlice;
use clang_sys::*;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::Position;
use parcc_model::syntax::{LoopSyntax, Named, Reference};

/// Pragmas that do not apply to the statement after them.
const FREE_PRAGMAS: [&str; 8] =
    ["scop", "endscop", "mark", "region", "endregion", "STDC", "message", "diagnostic"];

impl<'u> Source<'u> {
    pub(crate) fn describe_loop(
        &self,
        statement: Cursor<'u>,
        parent: Cursor<'u>,
        at: Position,
        (scope, declared): (Vec<Named>, Vec<Named>),
    ) -> Result<LoopSyntax, Obstacle> {
        let (start, end) = (statement.start().expanded(), statement.end().expanded());
        let text = &self.texts[&start.file];
        if statement.start().spelled() != start || end.file != start.file {
            return Err(Code::InMacro.at(at));
        }
        if statement.kind() == CXCursor_DoStmt {
            return Err(Code::Form.about("its test comes last", &[at]));
        }
        let (head, head_end) = self.head(statement, text).ok_or(Code::InMacro.at(at))?;

        let (directives, token) = text.before(start.offset);
        let macro_before = token.and_then(|token| self.macros.used_up_to(start.file, token.end));
        let hides_pragma = |name| {
            self.macros
                .closure([name])
                .iter()
                .any(|(_, found)| found.words.iter().any(|word| word == "_Pragma"))
        };
        let follows_operator = text
            .tokens_in(0..start.offset)
            .iter()
            .rev()
            .nth(3)
            .is_some_and(|token| text.word(token) == "_Pragma");
        let pragmas: Vec<_> = directives
            .into_iter()
            .filter(|directive| applies_to_next_statement(directive))
            .collect();
        if parent.kind() == CXCursor_UnexposedStmt
            || follows_operator
            || macro_before.is_some_and(hides_pragma)
            || pragmas.iter().any(|pragma| !pragma.is_skipped)
        {
            return Err(Code::Pragma.at(at));
        }
        let around_pragmas = text
            .groups
            .iter()
            .filter(|group| pragmas.iter().any(|pragma| group.bytes.contains(&pragma.bytes.start)));

        let bytes = start.offset..self.end_of(statement, text);
        if text.groups.iter().any(|group| {
            group.bytes.contains(&bytes.start) != group.bytes.contains(&(bytes.end - 1))
        }) {
            return Err(Code::Configuration.about("an `#if` holds only a part of the loop", &[at]));
        }

        let is_unique = |part: &Cursor| {
            part.kind() == CXCursor_LabelStmt
                || (part.kind() == CXCursor_VarDecl && part.is_static())
        };
        let redefines = text.directives.iter().any(|directive| {
            bytes.contains(&directive.bytes.start)
                && matches!(directive.name(), "define" | "undef" | "include")
        });
        let words: Vec<_> =
            text.tokens_in(bytes.clone()).iter().map(|token| text.word(token)).collect();
        let macros = self.macros.closure(words.iter().map(String::as_str));
        let counts = words
            .iter()
            .chain(macros.iter().flat_map(|(_, found)| &found.words))
            .any(|word| word == "__COUNTER__");
        Ok(LoopSyntax {
            head,
            body: self.body(statement, text, head_end..bytes.end).ok_or(Code::InMacro.at(at))?,
            declared,
            updates: statement.descendants().flat_map(|part| self.updates_in(part, text)).collect(),
            members: self.members(statement),
            is_in_block: parent.kind() == CXCursor_CompoundStmt,
            can_be_copied: !redefines
                && !counts
                && !statement.descendants().any(|part| is_unique(&part)),
            scope,
            references: self.references(statement),
            assignments: statement
                .descendants()
                .flat_map(|part| self.assignments_in(part, text))
                .collect(),
            recursive: None,
            include_at: include_at(text, bytes.start),
            ties: around_pragmas.map(|group| group.choice.clone()).collect(),
            bytes,
        })
    }

    /// Just past the last `}` or `;` of a statement that holds others.
    pub(crate) fn end_of(&self, statement: Cursor<'u>, text: &Text) -> usize {
        let end = statement.end().expanded();
        // The end of a statement that ends in a macro's argument is known only as written.
        let last = statement.end().written().offset.max(end.offset);
        let last = self.macros.end_of_use_around(end.file, last.saturating_sub(1)).unwrap_or(last);
        let semicolon =
            text.tokens_in(last..text.bytes.len()).first().filter(|token| text.word(token) == ";");
        semicolon.map_or(last, |token| token.end)
    }

    pub(crate) fn references(&self, statement: Cursor<'u>) -> Vec<Reference> {
        let (mut pending, mut found) = (vec![(statement, true, false)], Vec::new());
        while let Some((part, is_plain, decays)) = pending.pop() {
            let target = Some(part.referenced()).filter(|_| part.kind() == CXCursor_DeclRefExpr);
            if let Some((target, declared)) = target
                .and_then(|target| Some((target, self.position(target.location().expanded())?)))
            {
                let place = part.location().expanded();
                let offset = (is_plain
                    && place == part.location().spelled()
                    && place.file == statement.start().expanded().file)
                    .then_some(place.offset);
                found.push(Reference {
                    name: part.name(),
                    declared,
                    is_static: target.is_static(),
                    offset,
                    is_reference: matches!(
                        target.ty().kind(),
                        CXType_LValueReference | CXType_RValueReference
                    ),
                    is_small_value: target.ty().bytes().is_some_and(|bytes| bytes <= 64)
                        && target.ty().is_plain()
                        && target.ty().element().is_none(),
                    expanded_at: place.offset,
                    decays: decays && part.start().spelled() == part.location().spelled(),
                });
            }
            let is_arithmetic = matches!(
                part.kind(),
                CXCursor_BinaryOperator
                    | CXCursor_CompoundAssignOperator
                    | CXCursor_ParenExpr
                    | CXCursor_UnexposedExpr
            ) || (part.kind() == CXCursor_UnaryOperator
                && part.ty().is_integer());
            let is_conversion = (part.kind() == CXCursor_UnexposedExpr
                && part.ty().pointee().is_some())
                || (decays && part.kind() == CXCursor_ParenExpr);
            let is_statement = !part.is_expression()
                && part.kind() != CXCursor_DeclStmt
                && part.kind() != CXCursor_VarDecl;
            pending.extend(
                part.children().into_iter().map(|child| {
                    (child, is_plain && (is_arithmetic || is_statement), is_conversion)
                }),
            );
        }
        found
    }

    /// The assignments to a variable that are statements directly under a cursor.
    fn assignments_in(&self, parent: Cursor<'u>, text: &Text) -> Vec<(Position, usize)> {
        let is_statement = |index: usize| match parent.kind() {
            CXCursor_CompoundStmt | CXCursor_DefaultStmt => true,
            CXCursor_ForStmt => parent.children().len() == 4 && index != 1,
            CXCursor_IfStmt | CXCursor_WhileStmt | CXCursor_CaseStmt => {
                index > 0 && parent.children()[0].is_expression()
            }
            _ => false,
        };
        let children = parent.children().into_iter().enumerate().filter(|(index, child)| {
            child.operator().as_deref() == Some("=") && is_statement(*index)
        });
        let describe = |(_, assignment): (usize, Cursor<'u>)| {
            let start = Some(assignment.start().expanded())
                .filter(|&start| start == assignment.start().spelled())?;
            let operator = text
                .tokens_in(start.offset..text.bytes.len())
                .get(1)
                .filter(|token| text.word(token) == "=")?;
            Some((self.position(self.unit.place_at(start.file, operator.start))?, start.offset))
        };
        children.filter_map(describe).collect()
    }

    pub(crate) fn follows_openmp_directive(&self, statement: Cursor<'u>) -> bool {
        let start = statement.start().expanded();
        self.texts[&start.file]
            .before(start.offset)
            .0
            .iter()
            .any(|directive| directive.is_openmp() && !directive.is_skipped)
    }
}

fn applies_to_next_statement(directive: &Directive) -> bool {
    directive.name() == "pragma"
        && !directive.words.iter().skip(1).take(2).any(|word| FREE_PRAGMAS.contains(&word.as_str()))
}

/// After the last unconditional `#include` of those that open the file, or else before its code.
pub(crate) fn include_at(text: &Text, statement: usize) -> usize {
    let first_brace = text
        .tokens
        .iter()
        .find(|token| text.bytes[(*token).clone()] == *b"{")
        .map_or(statement, |token| token.start);
    let is_conditional = |offset: usize| {
        text.groups
            .iter()
            .any(|group| group.bytes.contains(&offset) && !group.bytes.contains(&statement))
    };
    let includes = text
        .directives
        .iter()
        .filter(|directive| directive.name() == "include" && !directive.is_skipped);
    let last = includes
        .take_while(|include| include.bytes.end <= first_brace.min(statement))
        .filter(|include| !is_conditional(include.bytes.start))
        .last();
    // A comment may run on past the end of the line.
    let last = last.filter(|include| {
        !text.bytes[include.bytes.clone()].contains_str("/*")
            || text.bytes[include.bytes.clone()].contains_str("*/")
    });
    last.map_or(text.tokens[0].start, |include| include.bytes.end)
}
