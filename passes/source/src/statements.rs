//! The parts of a loop statement, and the statements in its body that a patch may rewrite.

use crate::Source;
use crate::ffi::Cursor;
use crate::text::Text;
use clang_sys::*;
use parcc_model::position::{Position, Span};
use parcc_model::syntax::{Check, Head, LoopBody, UpdateSyntax};
use std::ops::Range;

impl<'u> Source<'u> {
    /// Also returns the offset just past the head. `None` if a macro hides its punctuation.
    pub(crate) fn head(&self, statement: Cursor<'u>, text: &Text) -> Option<(Head, usize)> {
        let tokens = text.tokens_in(statement.start().expanded().offset..text.bytes.len());
        let open = tokens.get(1).filter(|token| text.word(token) == "(")?;
        let close = text.at_top_level(open.end, &[")"])?;
        let parts = |counter, start, test, step| Head::Parts {
            counter,
            start: text.trimmed(start),
            test: text.trimmed(test),
            step: text.trimmed(step),
        };
        let head = match statement.kind() {
            CXCursor_CXXForRangeStmt => Head::RangeBased,
            CXCursor_WhileStmt => parts(None, 0..0, open.end..close, 0..0),
            _ => {
                let first = text.at_top_level(open.end, &[";"]).filter(|&at| at < close)?;
                let second = text.at_top_level(first + 1, &[";"]).filter(|&at| at < close)?;
                parts(counter(statement), open.end..first, first + 1..second, second + 1..close)
            }
        };
        Some((head, close + 1))
    }

    /// `bytes` runs from the end of the head to the end of the statement.
    pub(crate) fn body(
        &self,
        statement: Cursor<'u>,
        text: &Text,
        bytes: Range<usize>,
    ) -> Option<LoopBody> {
        let (body, mut bytes) = (*statement.children().last()?, text.trimmed(bytes));
        let is_braced =
            body.kind() == CXCursor_CompoundStmt && text.bytes.get(bytes.start) == Some(&b'{');
        if is_braced {
            bytes.end = text.at_top_level(bytes.start + 1, &["}"])? + 1;
        }
        let own = body.children().into_iter().filter(|_| is_braced);
        let mut statements: Vec<_> =
            own.filter_map(|it| Some((self.span(it)?, it.start().expanded().offset))).collect();
        statements.dedup_by_key(|it| it.1);
        let [continues, breaks] =
            [CXCursor_ContinueStmt, CXCursor_BreakStmt].map(|kind| jumps(body, kind));
        let checks = body
            .children()
            .into_iter()
            .filter(|_| is_braced)
            .filter_map(|it| self.check(it, text))
            .collect();
        let own = if is_braced { body.children() } else { Vec::new() };
        let leading = own.iter().rposition(|&it| !jumps(it, CXCursor_BreakStmt).is_empty());
        let movable = leading.and_then(|last| {
            self.all_movable(&own[..=last], text, statement.start().expanded().offset)
        });
        Some(LoopBody {
            movable: movable.unwrap_or_default(),
            start: self.span(body)?.start,
            bytes,
            is_braced,
            statements,
            continues,
            breaks,
            checks,
        })
    }

    fn check(&self, statement: Cursor<'u>, text: &Text) -> Option<Check> {
        let (start, parts) = (statement.start().expanded(), statement.children());
        let [keyword, open, ..] = text.tokens_in(start.offset..text.bytes.len()) else {
            return None;
        };
        let is_plain = statement.kind() == CXCursor_IfStmt
            && parts[0].is_expression()
            && text.word(keyword) == "if"
            && text.word(open) == "(";
        let close = text
            .at_top_level(open.end, &[")", ";"])
            .filter(|&at| is_plain && text.bytes[at] == b')')?;
        let at = |offset| self.position(self.unit.place_at(start.file, offset));
        let condition = Span { start: at(open.start)?, end: at(close)? };
        Some(Check {
            condition,
            bytes: text.trimmed(open.end..close),
            consequence: self.span(parts[1])?,
        })
    }

    pub(crate) fn members(&self, statement: Cursor<'u>) -> Vec<(Position, Range<usize>)> {
        let members = statement.descendants().filter(|part| part.kind() == CXCursor_MemberRefExpr);
        let describe = |member: Cursor<'u>| {
            let ends = [member.start(), member.location(), member.end()];
            ends.iter().all(|end| end.expanded() == end.spelled()).then_some(())?;
            Some((
                self.position(member.location().expanded())?,
                ends[0].expanded().offset..ends[2].expanded().offset,
            ))
        };
        members.filter_map(describe).collect()
    }

    /// The updates that are statements directly under a cursor.
    pub(crate) fn updates_in(&self, parent: Cursor<'u>, text: &Text) -> Vec<UpdateSyntax> {
        let children = parent.children();
        let first = match parent.kind() {
            CXCursor_CompoundStmt => 0,
            CXCursor_IfStmt if children[0].is_expression() => 1,
            CXCursor_ForStmt
            | CXCursor_CXXForRangeStmt
            | CXCursor_WhileStmt
            | CXCursor_CaseStmt
            | CXCursor_DefaultStmt => children.len() - 1,
            _ => return Vec::new(),
        };
        children[first..].iter().filter_map(|&child| self.update(child, text)).collect()
    }

    fn update(&self, mut statement: Cursor<'u>, text: &Text) -> Option<UpdateSyntax> {
        statement = without_conversions(statement);
        let start = Some(statement.start().expanded())
            .filter(|start| self.texts.get(&start.file).is_some_and(|it| it.id == text.id))?;
        let bytes = text.trimmed(start.offset..text.at_top_level(start.offset, &[";"])?);
        let operator = match statement.kind() {
            CXCursor_UnaryOperator => {
                let tokens = text.tokens_in(bytes.clone());
                [tokens.first()?, tokens.last()?]
                    .into_iter()
                    .find(|it| matches!(&*text.word(it), "++" | "--"))?
                    .start
            }
            CXCursor_CompoundAssignOperator | CXCursor_BinaryOperator => {
                text.at_top_level(bytes.start, &["+=", "-=", "=", ";"])?
            }
            _ => return None,
        };
        let token = text.tokens_in(operator..bytes.end).first()?;
        let (word, before, after) = (
            text.word(token),
            text.trimmed(bytes.start..token.start),
            text.trimmed(token.end..bytes.end),
        );
        let (target, amount, sign) = match &*word {
            "++" | "--" => (if before.is_empty() { after } else { before }, None, word),
            _ if statement.operator()? != word || before.is_empty() => return None,
            "=" => {
                let sum = without_conversions(*statement.children().last()?);
                let words = |part: Range<usize>| {
                    text.tokens_in(part).iter().map(|token| text.word(token)).collect::<Vec<_>>()
                };
                let (target, sign) = (
                    words(before.clone()),
                    text.tokens_in(after.clone()).get(text.tokens_in(before.clone()).len())?,
                );
                let is_top = sum.children().get(1)?.start().expanded().offset
                    == text.trimmed(sign.end..after.end).start;
                let is_plain = !statement.children()[0]
                    .descendants()
                    .any(|it| it.kind() == CXCursor_CallExpr && !it.name().starts_with("operator"));
                let is_sum = sum.operator() == Some(text.word(sign))
                    && matches!(&*text.word(sign), "+" | "-");
                let has_step = target.iter().any(|word| word == "++" || word == "--");
                (is_sum
                    && is_top
                    && is_plain
                    && !has_step
                    && words(after.start..sign.start) == target)
                    .then_some(())?;
                (before, Some(text.trimmed(sign.end..after.end)), text.word(sign))
            }
            _ => (before, Some(after), word),
        };
        // A macro could hide the end of the statement, and begin another.
        let is_whole = self
            .macros
            .end_of_use_around(start.file, statement.end().written().offset - 1)
            .unwrap_or(statement.end().written().offset)
            == bytes.end;
        let operator = self.position(self.unit.place_at(start.file, operator))?;
        is_whole.then(|| UpdateSyntax {
            operator,
            bytes,
            target,
            amount,
            subtracts: sign.starts_with('-'),
        })
    }
}

fn without_conversions(mut expression: Cursor) -> Cursor {
    while let (CXCursor_UnexposedExpr, &[inner]) = (expression.kind(), &expression.children()[..]) {
        expression = inner;
    }
    expression
}

/// The offsets of the jumps of a kind that belong to the loop whose body holds a statement.
fn jumps(statement: Cursor, kind: CXCursorKind) -> Vec<usize> {
    match statement.kind() {
        own if own == kind => vec![statement.start().expanded().offset],
        CXCursor_ForStmt | CXCursor_CXXForRangeStmt | CXCursor_WhileStmt | CXCursor_DoStmt => {
            Vec::new()
        }
        CXCursor_SwitchStmt if kind == CXCursor_BreakStmt => Vec::new(),
        _ => statement.children().into_iter().flat_map(|child| jumps(child, kind)).collect(),
    }
}

/// The variable that a `for` statement counts with, if OpenMP can. The compilers check the finer points.
fn counter(statement: Cursor) -> Option<String> {
    let [start, test, step, _] = statement.children()[..] else { return None };
    let first_name = |part: Cursor| {
        let is_variable = |inner: &Cursor| {
            inner.kind() == CXCursor_DeclRefExpr && inner.referenced().kind() != CXCursor_CXXMethod
        };
        part.descendants().find(is_variable).map(Cursor::name)
    };
    let name = match (start.kind(), &start.children()[..], start.operator().as_deref()) {
        (CXCursor_DeclStmt, [only], _) => only.name(),
        (_, _, Some("=")) => first_name(start)?,
        _ => return None,
    };
    let is_counter = |side: Cursor| {
        Some(without_conversions(side))
            .is_some_and(|it| it.kind() == CXCursor_DeclRefExpr && it.name() == name)
    };
    let is_plain = test.operator().is_none() || test.children().into_iter().any(is_counter);
    (is_plain && step.operator().as_deref() != Some(",") && first_name(step)? == name)
        .then_some(name)
}
