//! Whether a static variable can be made one for each thread, and where its declaration ends.

use crate::Source;
use crate::ffi::Cursor;
use bstr::ByteSlice;
use clang_sys::*;
use parcc_model::syntax::StaticVariable;

impl<'u> Source<'u> {
    pub(crate) fn describe_static(&self, variable: Cursor<'u>) -> Option<StaticVariable> {
        let (start, ty) = (variable.start().expanded(), variable.ty());
        let text =
            self.texts.get(&start.file).filter(|_| variable.symbol().is_none() && ty.is_plain())?;
        let end = text.at_top_level(start.offset, &[";"])?;
        let line_end = end + 1 + text.bytes[end..].find_byte(b'\n')?;
        let rest = &text.bytes[end..line_end];
        let is_closed = rest.rfind("/*") <= rest.rfind("*/") && !rest.trim_end().ends_with(b"\\");
        (is_closed && text.tokens_in(end + 1..line_end).is_empty()).then_some(())?;

        let runs_code = |part: Cursor<'u>| match part.kind() {
            CXCursor_CallExpr => part.children().into_iter().any(Cursor::is_expression),
            CXCursor_DeclRefExpr => self.constant_value(part).is_none(),
            kind => kind == CXCursor_CXXNewExpr,
        };
        let mut initialiser = None;
        if variable.descendants().any(runs_code) {
            let is_global =
                matches!(variable.parent().kind(), CXCursor_TranslationUnit | CXCursor_Namespace);
            let is_alone = text.at_top_level(start.offset, &[",", ";"]) == Some(end);
            let sign = text
                .at_top_level(start.offset, &["=", ";"])
                .filter(|&at| at < end && is_global && is_alone)?;
            initialiser = Some(text.trimmed(start.offset..sign).end..end);
        }
        let words = self.unit.words(variable);
        let is_fixed = ty.pointee().is_some()
            || !self.macros.are_configurable(words.iter().map(String::as_str));
        Some(StaticVariable { line_end, initialiser, bytes: ty.bytes().filter(|_| is_fixed) })
    }
}

/// The static variables whose addresses the compiler may put in place of what a cursor declares.
pub fn aliased_by(declaration: Cursor) -> Vec<String> {
    let is_alias = match declaration.kind() {
        CXCursor_VarDecl => {
            declaration.ty().pointee().is_some()
                && (declaration.ty().kind() != CXType_Pointer || declaration.ty().is_const())
        }
        kind => kind == CXCursor_ParmDecl,
    };
    let parts = Some(declaration).filter(|_| is_alias).into_iter().flat_map(Cursor::descendants);
    let named = parts
        .filter(|it| matches!(it.kind(), CXCursor_DeclRefExpr | CXCursor_MemberRefExpr))
        .map(Cursor::referenced);
    let variables: Vec<_> =
        named.filter(|it| matches!(it.kind(), CXCursor_VarDecl | CXCursor_ParmDecl)).collect();
    let is_constant = variables
        .iter()
        .all(|it| it.is_static() || it.ty().is_const() || it.ty().pointee().is_some());
    variables.into_iter().filter(|it| is_constant && it.is_static()).map(Cursor::name).collect()
}
