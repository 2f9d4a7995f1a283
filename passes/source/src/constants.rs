//! Integer constant expressions, as polynomials over the macros and constants that they name.

use crate::Source;
use crate::ffi::Cursor;
use clang_sys::*;
use parcc_model::atom::{Atom, Constant, Definition};
use parcc_model::poly::Poly;
use std::ops::Range;
use std::sync::Arc;

impl<'u> Source<'u> {
    /// The value of an expression that reads no variable.
    pub(crate) fn constant_value(&self, expression: Cursor<'u>) -> Option<i64> {
        let value =
            Some(expression).filter(|e| e.is_expression() && e.ty().is_integer())?.value()?;
        let mut pending = vec![expression];
        while let Some(part) = pending.pop() {
            match part.kind() {
                CXCursor_UnaryExpr => {}
                CXCursor_DeclRefExpr if part.referenced().kind() == CXCursor_ParmDecl => {
                    return None;
                }
                CXCursor_DeclRefExpr
                    if part.referenced().kind() == CXCursor_VarDecl
                        && part.ty().is_integer()
                        && part.value().is_none() =>
                {
                    return None;
                }
                _ => pending.extend(part.children()),
            }
        }
        Some(value)
    }

    /// How a constant is written. `parent` tells whether the text at its place is its own.
    pub(crate) fn written(&self, expression: Cursor<'u>, value: i64, parent: Cursor<'u>) -> Poly {
        let bytes = self.own_bytes(expression, parent);
        if let Some(bytes) = bytes.clone().filter(|bytes| self.names_one_macro(expression, bytes)) {
            return self.as_a_whole(expression, value, bytes);
        }
        let parts: Vec<_> =
            expression.children().into_iter().filter(|part| part.is_expression()).collect();
        let values: Option<Vec<_>> =
            parts.iter().map(|&part| Some((part, self.constant_value(part)?))).collect();
        let sum_or_product = match (expression.kind(), values.as_deref()) {
            (CXCursor_UnexposedExpr, Some(&[(inner, same)])) if same == value => {
                Some(self.written(inner, value, parent))
            }
            (CXCursor_ParenExpr | CXCursor_CStyleCastExpr, Some(&[(inner, same)]))
                if same == value =>
            {
                Some(self.written(inner, value, expression))
            }
            (CXCursor_UnaryOperator, Some(&[(inner, size)]))
                if size.checked_neg() == Some(value) && size != 0 =>
            {
                Some(-&self.written(inner, size, expression))
            }
            (CXCursor_BinaryOperator, Some(&[(a, left), (b, right)])) => {
                let sides =
                    || (self.written(a, left, expression), self.written(b, right, expression));
                match expression.operator().as_deref() {
                    Some("+") => Some(sides()).map(|(a, b)| a + b),
                    Some("-") => Some(sides()).map(|(a, b)| a - b),
                    Some("*") => Some(sides()).map(|(a, b)| a * b),
                    _ => None,
                }
            }
            _ => None,
        };
        match (
            sum_or_product.filter(|found| found.built().as_constant() == Some(value.into())),
            bytes,
        ) {
            (Some(found), _) => found,
            (None, Some(bytes)) => self.as_a_whole(expression, value, bytes),
            (None, None) => self.inside_a_macro(expression, value),
        }
    }

    /// The text of an expression, unless it is only a part of what a macro there expands to.
    fn own_bytes(&self, expression: Cursor<'u>, parent: Cursor<'u>) -> Option<Range<usize>> {
        let bytes =
            |cursor: Cursor<'u>| cursor.start().written().offset..cursor.end().written().offset;
        let own = bytes(expression);
        let overlapping = parent
            .children()
            .into_iter()
            .map(bytes)
            .filter(|other| other.start < own.end && own.start < other.end);
        let text = self.texts.get(&expression.start().written().file)?;
        let words = || text.tokens_in(own.clone()).iter().map(|token| text.word(token));
        let is_balanced = words().filter(|word| word == "(").count()
            == words().filter(|word| word == ")").count();
        let calls_a_macro =
            words().any(|word| self.macros.get(&word).is_some_and(|found| found.is_function_like));
        let is_smaller = own != bytes(parent) || parent.kind() == CXCursor_UnexposedExpr;
        (!own.is_empty() && is_smaller && overlapping.count() == 1 && is_balanced && !calls_a_macro)
            .then_some(own)
    }

    fn names_one_macro(&self, expression: Cursor<'u>, bytes: &Range<usize>) -> bool {
        let text = &self.texts[&expression.start().written().file];
        matches!(text.tokens_in(bytes.clone()), [only] if self.macros.get(&text.word(only)).is_some())
    }

    fn as_a_whole(&self, expression: Cursor<'u>, built: i64, bytes: Range<usize>) -> Poly {
        let text = &self.texts[&expression.start().written().file];
        let tokens = text.tokens_in(bytes);
        let words: Vec<_> = tokens.iter().map(|token| text.word(token)).collect();
        let mut constant = self.naming(expression, built, &words);
        if constant.names.is_empty() && !constant.is_size {
            return i128::from(built).into();
        }
        let mut inner = expression;
        while let (CXCursor_UnexposedExpr, &[next]) = (inner.kind(), &inner.children()[..]) {
            inner = next;
        }
        let is_operand =
            !matches!(inner.kind(), CXCursor_BinaryOperator | CXCursor_ConditionalOperator);
        let line = text.one_line(tokens);
        constant.text = Some(if is_operand { line } else { format!("({line})") })
            .filter(|_| inner.value() == Some(built));
        Atom::Macro(Arc::new(constant)).into()
    }

    /// A nameless constant that depends on what an expression and its words name.
    fn naming(&self, expression: Cursor<'u>, built: i64, words: &[String]) -> Constant {
        let macros = words.iter().filter_map(|word| {
            Some((word.clone(), Definition::Macro(self.macros.get(word)?.body())))
        });
        let mut constant = Constant {
            text: None,
            built,
            names: macros.collect(),
            is_configurable: self.macros.are_configurable(words.iter().map(String::as_str)),
            is_size: false,
        };
        for part in expression.descendants() {
            if part.kind() == CXCursor_UnaryExpr {
                // The size of a built-in type is as good as a number.
                constant.is_size |= part.descendants().any(|inner| {
                    inner.kind() == CXCursor_DeclRefExpr || self.declared(inner).is_some()
                });
            } else if let Some(name) =
                self.declared(part).filter(|_| part.kind() == CXCursor_DeclRefExpr)
            {
                constant.is_configurable |= self.macros.are_configurable(
                    self.unit.words(part.referenced()).iter().map(String::as_str),
                );
                constant.names.push(name);
            }
        }
        constant.names.sort();
        constant.names.dedup();
        constant
    }

    /// What a reference names, if the project declares it.
    fn declared(&self, reference: Cursor<'u>) -> Option<(String, Definition)> {
        let target = Some(reference.referenced())
            .filter(|_| matches!(reference.kind(), CXCursor_DeclRefExpr | CXCursor_TypeRef))?;
        Some((target.name(), Definition::Declared(self.position(target.location().expanded())?)))
    }

    /// Within an expansion, only the definitions that its numbers come from can be told.
    fn inside_a_macro(&self, expression: Cursor<'u>, built: i64) -> Poly {
        let mut leaves = Vec::new();
        for leaf in expression.descendants() {
            let home = self
                .macros
                .defined_around(leaf.location().spelled())
                .filter(|(_, found)| !found.is_function_like);
            let (Some(value), CXCursor_IntegerLiteral | CXCursor_DeclRefExpr) =
                (self.constant_value(leaf), leaf.kind())
            else {
                continue;
            };
            let name = home
                .map(|(name, _)| name.to_owned())
                .or_else(|| self.declared(leaf).map(|declared| declared.0));
            let is_all_of_it = home.is_none_or(|(_, found)| {
                found.words.iter().filter(|word| !matches!(word.as_str(), "(" | ")")).count() == 1
            });
            leaves.extend(name.map(|name| Constant {
                text: Some(name.clone()).filter(|_| is_all_of_it),
                ..self.naming(leaf, value, &[name])
            }));
        }
        let atom = |constant: Constant| Poly::from(Atom::Macro(Arc::new(constant)));
        match &leaves[..] {
            [] => i128::from(built).into(),
            [only]
                if matches!(expression.kind(), CXCursor_IntegerLiteral | CXCursor_DeclRefExpr) =>
            {
                atom(only.clone())
            }
            _ => {
                // The nameless rest makes the sum right for this build, and keeps it from being used as a formula.
                let rest = leaves.iter().fold(built, |rest, leaf| rest.wrapping_sub(leaf.built));
                let rest = Constant {
                    text: None,
                    built: rest,
                    names: Vec::new(),
                    is_configurable: false,
                    is_size: false,
                };
                leaves.into_iter().fold(atom(rest), |sum, leaf| sum + atom(leaf))
            }
        }
    }
}
