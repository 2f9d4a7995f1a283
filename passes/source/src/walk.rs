//! One pass over the project's declarations, with the names that are in scope.

use crate::ffi::{Cursor, Type};
use crate::statics::aliased_by;
use crate::types::Types;
use crate::{Request, Source};
use clang_sys::*;
use parcc_model::obstacle::Code;
use parcc_model::position::{Position, Span};
use parcc_model::syntax::{
    ConstantUse, Dimension, FunctionSyntax, LoopSyntax, Named, Purpose, UnitSyntax,
};

struct Walker<'w, 'u> {
    source: &'w Source<'u>,
    request: &'w Request<'w>,
    syntax: UnitSyntax,
    types: Types,
    /// Declarations, each with its name as it can be written anywhere in its scope.
    globals: Vec<(Cursor<'u>, String)>,
    locals: Vec<(Cursor<'u>, String)>,
    /// The class that `this` points to.
    class: Option<Cursor<'u>>,
    recursive: Option<FunctionSyntax>,
    is_under_directive: bool,
    /// Some `switch` of the function so far is on a constant.
    is_switch_folded: bool,
}

pub fn walk<'u>(source: &Source<'u>, request: &Request, declarations: &[Cursor<'u>]) -> UnitSyntax {
    let (syntax, types) = (UnitSyntax::default(), Types::default());
    let mut walker = Walker {
        source,
        request,
        syntax,
        types,
        globals: Vec::new(),
        locals: Vec::new(),
        class: None,
        recursive: None,
        is_under_directive: false,
        is_switch_folded: false,
    };
    declarations.iter().for_each(|&declaration| walker.declaration(declaration, ""));
    let own = declarations.iter().filter(|&&declaration| source.span(declaration).is_some());
    let aliased = own.flat_map(|it| it.descendants()).flat_map(aliased_by).collect();
    UnitSyntax { types: walker.types.all, aliased, ..walker.syntax }
}

impl<'u> Walker<'_, 'u> {
    fn declaration(&mut self, cursor: Cursor<'u>, prefix: &str) {
        let is_directive = (CXCursor_PreprocessingDirective..=CXCursor_InclusionDirective)
            .contains(&cursor.kind());
        let Some(span) =
            Some(cursor).filter(|_| !is_directive).and_then(|cursor| self.source.span(cursor))
        else {
            return;
        };
        self.lengths(cursor);
        self.note_static(cursor, span);
        match cursor.kind() {
            CXCursor_VarDecl | CXCursor_EnumConstantDecl => {
                self.globals.push((cursor, format!("{prefix}{}", cursor.name())))
            }
            CXCursor_FunctionDecl
            | CXCursor_FunctionTemplate
            | CXCursor_CXXMethod
            | CXCursor_Constructor
            | CXCursor_Destructor
            | CXCursor_ConversionFunction => {
                self.class = Some(cursor.parent()).filter(|parent| {
                    matches!(parent.kind(), CXCursor_ClassDecl | CXCursor_StructDecl)
                });
                self.function(cursor, span);
            }
            CXCursor_Namespace | CXCursor_ClassDecl | CXCursor_StructDecl
                if !cursor.name().is_empty() =>
            {
                let prefix = format!("{prefix}{}::", cursor.name());
                cursor.children().into_iter().for_each(|member| self.declaration(member, &prefix));
            }
            _ => cursor
                .children()
                .into_iter()
                .filter(|child| !child.is_expression())
                .for_each(|member| self.declaration(member, prefix)),
        }
    }

    fn function(&mut self, cursor: Cursor<'u>, span: Span) {
        let lines = Span { start: Position { column: 0, ..span.start }, end: span.end };
        if self.request.functions.iter().any(|&wanted| lines.contains(wanted)) {
            self.syntax.functions.push(span);
            self.is_switch_folded = false;
            self.recursive = self.source.describe_recursive(cursor);
            self.children(cursor, span, Purpose::Value);
        } else {
            self.choices(cursor);
        }
    }

    /// In other functions, only the constants matter by which the compiler drops code.
    fn choices(&mut self, function: Cursor<'u>) {
        let is_choice = |it: &Cursor| {
            matches!(
                it.kind(),
                CXCursor_IfStmt | CXCursor_SwitchStmt | CXCursor_ConditionalOperator
            )
        };
        for choice in function.descendants().filter(is_choice) {
            let condition = choice
                .children()
                .into_iter()
                .next()
                .filter(|it| it.is_expression() && it.value().is_some());
            if let Some((condition, span)) = condition.zip(self.source.span(choice)) {
                self.visit(condition, choice, span, Purpose::Control);
            }
        }
    }

    /// Visits what a cursor holds, in a scope of its own.
    fn children(&mut self, parent: Cursor<'u>, user: Span, purpose: Purpose) {
        let (outer, was_under_directive) = (self.locals.len(), self.is_under_directive);
        let children = parent.children();
        for (index, &child) in children.iter().enumerate() {
            let purpose = self.purpose(parent, index, children.len()).unwrap_or(purpose);
            self.visit(child, parent, user, purpose);
            self.is_under_directive = was_under_directive;
        }
        if !matches!(parent.kind(), CXCursor_DeclStmt | CXCursor_EnumDecl) {
            self.locals.truncate(outer);
        }
    }

    fn visit(&mut self, cursor: Cursor<'u>, parent: Cursor<'u>, user: Span, purpose: Purpose) {
        let Some(span) = self.source.span(cursor) else { return };
        let starts_here = |it: &&Span| {
            parent.kind() == CXCursor_CompoundStmt
                && (it.start.file, it.start.line) == (span.start.file, span.start.line)
        };
        for &lines in self.request.sequences.iter().filter(starts_here) {
            let described = self
                .source
                .describe_sequence(parent, lines, self.scope())
                .filter(|_| !self.is_under_directive);
            let described =
                described.map(|it| LoopSyntax { recursive: self.recursive.clone(), ..it });
            self.syntax.sequences.entry(lines).or_insert(
                described.ok_or(Code::Remedy.about("move its statements", &[span.start])),
            );
        }
        self.layout(cursor, parent, span);
        if let Some(value) = self.source.constant_value(cursor) {
            self.is_switch_folded |= parent.kind() == CXCursor_SwitchStmt;
            // Converted to floating point, it can no longer be an index.
            if parent.ty().kind() < CXType_Float
                || parent.ty().kind() > CXType_LongDouble
                || purpose != Purpose::Value
            {
                let written = self.source.written(cursor, value, parent);
                self.syntax.constants.push(ConstantUse {
                    user: if purpose == Purpose::Control { span } else { user },
                    governs: user,
                    value,
                    written,
                    purpose,
                });
            }
            return;
        }
        let is_statement = matches!(
            cursor.kind(),
            CXCursor_ForStmt | CXCursor_CXXForRangeStmt | CXCursor_CompoundStmt
        );
        self.is_under_directive |= is_statement && self.source.follows_openmp_directive(cursor);
        match cursor.kind() {
            CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_EnumConstantDecl => {
                self.lengths(cursor);
                self.note_static(cursor, span);
                self.locals.push((cursor, cursor.name()));
            }
            CXCursor_ForStmt | CXCursor_CXXForRangeStmt | CXCursor_WhileStmt | CXCursor_DoStmt
                if self.request.loops.contains(&span.start) =>
            {
                let (scope, outer) = (self.scope(), self.locals.len());
                let start = cursor
                    .children()
                    .into_iter()
                    .take(1)
                    .filter(|it| it.kind() == CXCursor_DeclStmt);
                self.locals.extend(start.flat_map(Cursor::children).map(|it| (it, it.name())));
                let scope = (scope.clone(), self.scope().split_off(scope.len()));
                self.locals.truncate(outer);
                let described = match self.is_under_directive {
                    true => Err(Code::Pragma.at(span.start)),
                    false => self.source.describe_loop(cursor, parent, span.start, scope),
                };
                let described =
                    described.map(|it| LoopSyntax { recursive: self.recursive.clone(), ..it });
                self.syntax.loops.entry(span.start).or_insert(described);
            }
            CXCursor_LambdaExpr => {
                // What a lambda captures is a member of its closure, which has no name.
                let class = self.class.take();
                self.children(cursor, span, Purpose::Value);
                return self.class = class;
            }
            _ => {}
        }
        let is_transparent = matches!(cursor.kind(), CXCursor_ParenExpr | CXCursor_UnexposedExpr)
            || (purpose == Purpose::Control
                && matches!(cursor.operator().as_deref(), Some("&&" | "||" | "!")));
        self.children(
            cursor,
            if is_transparent { user } else { span },
            if is_transparent { purpose } else { Purpose::Value },
        );
    }

    fn purpose(&self, parent: Cursor<'u>, index: usize, count: usize) -> Option<Purpose> {
        match (parent.kind(), parent.operator().as_deref()) {
            (
                CXCursor_IfStmt
                | CXCursor_WhileStmt
                | CXCursor_SwitchStmt
                | CXCursor_ConditionalOperator,
                _,
            ) if index == 0 => Some(Purpose::Control),
            (CXCursor_CaseStmt, _) if index + 1 < count && self.is_switch_folded => {
                Some(Purpose::Control)
            }
            (CXCursor_DoStmt, _) if index + 1 == count => Some(Purpose::Control),
            (_, Some("&&" | "||")) => Some(Purpose::Control),
            (CXCursor_CallExpr, _) if parent.name().starts_with("mem") => Some(Purpose::Address),
            (CXCursor_ArraySubscriptExpr, _) => Some(Purpose::Address),
            (_, Some("+" | "-" | "+=" | "-=")) if parent.ty().kind() == CXType_Pointer => {
                Some(Purpose::Address)
            }
            _ => None,
        }
    }

    /// Where a record's bytes are laid over other memory, the dimensions of its members matter.
    fn layout(&mut self, cursor: Cursor<'u>, parent: Cursor<'u>, user: Span) {
        let operand = || cursor.children().last().map(|operand| operand.ty());
        let is_other_memory = |from: Type| {
            from.pointee().is_some_and(|target| target.kind() != CXType_Void)
                && from.spelling() != cursor.ty().spelling()
        };
        let record = match cursor.kind() {
            CXCursor_UnaryExpr
                if parent.kind() == CXCursor_CallExpr && parent.name().starts_with("mem") =>
            {
                operand()
            }
            CXCursor_CStyleCastExpr | CXCursor_CXXReinterpretCastExpr
                if operand().is_some_and(is_other_memory) =>
            {
                cursor.ty().pointee()
            }
            _ => None,
        };
        let record = record.filter(|record| record.kind() == CXType_Record).map(Type::declaration);
        for field in record.iter().flat_map(|record| record.children()).filter(|field| {
            field.kind() == CXCursor_FieldDecl && self.source.span(*field).is_some()
        }) {
            for (length, value) in field
                .children()
                .into_iter()
                .filter_map(|length| Some((length, self.source.constant_value(length)?)))
            {
                let written = self.source.written(length, value, field);
                self.syntax.constants.push(ConstantUse {
                    user,
                    governs: user,
                    value,
                    written,
                    purpose: Purpose::Control,
                });
            }
        }
    }

    fn note_static(&mut self, cursor: Cursor<'u>, span: Span) {
        if cursor.kind() == CXCursor_VarDecl && cursor.is_static() {
            let (name, line) = (cursor.name(), cursor.location().expanded().line);
            let is_first = self.syntax.statics.extract_if(|key, _| key.0 == name).count() == 0
                && self.globals.iter().all(|(_, other)| *other != name);
            let is_in_main =
                self.request.files.first().is_some_and(|main| main.0 == span.start.file);
            let found =
                (is_first && is_in_main).then(|| self.source.describe_static(cursor)).flatten();
            self.syntax
                .statics
                .extend(found.map(|it| ((name, Position { line, column: 0, ..span.start }), it)));
        }
    }

    /// Records how the dimensions in a declarator are written.
    fn lengths(&mut self, declaration: Cursor<'u>) {
        if !matches!(
            declaration.kind(),
            CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_TypedefDecl | CXCursor_TypeAliasDecl
        ) {
            return;
        }
        let types = std::iter::successors(Some(declaration.ty()), |outer| {
            outer.element().or(outer.pointee())
        });
        let arrays = types.enumerate().filter(|(_, ty)| ty.length().is_some());
        let parts = declaration.children().into_iter().filter(|_| arrays.clone().next().is_some());
        let mut parts: Vec<_> =
            parts.filter_map(|part| Some((part, self.source.constant_value(part)?))).collect();
        // libclang lists them from the innermost on, and an initialiser last.
        let is_initialised = self.source.unit.words(declaration).iter().any(|word| word == "=");
        let initialiser = declaration.children().pop().filter(|_| is_initialised);
        parts.retain(|(part, _)| {
            initialiser.is_none_or(|it| {
                it.start().expanded() != part.start().expanded() || it.kind() != part.kind()
            })
        });
        for ((depth, array), (part, value)) in arrays.zip(parts.into_iter().rev()) {
            let inwards: Vec<_> =
                std::iter::successors(Some(array), |outer| outer.element()).collect();
            if let Some(unit) = inwards
                .last()
                .and_then(|it| it.bytes())
                .filter(|_| array.length() == Some(value as u64))
            {
                let lengths = inwards.iter().filter_map(|it| it.length()).collect();
                let dimension = Dimension { lengths, unit, is_inner: depth > 0 };
                self.syntax
                    .lengths
                    .insert((dimension, self.source.written(part, value, declaration)));
            }
        }
    }

    fn scope(&mut self) -> Vec<Named> {
        let (source, types) = (self.source, &mut self.types);
        let this = self.class.map(|class| Named {
            name: "this".into(),
            declared: Position::NOWHERE,
            symbol: None,
            is_type_configurable: false,
            is_static: false,
            ty: types.pointer_to(source, class.ty()),
        });
        let describe = |(cursor, name): &(Cursor<'u>, String)| {
            let is_variable = cursor.kind() == CXCursor_VarDecl;
            let ty = match cursor.ty().element().filter(|_| cursor.kind() == CXCursor_ParmDecl) {
                Some(element) => types.pointer_to(source, element),
                None => types.id(source, cursor.ty()),
            };
            let is_static = is_variable && cursor.is_static();
            Some(Named {
                name: name.clone(),
                declared: source.position(cursor.location().expanded())?,
                symbol: is_static.then(|| cursor.symbol()).flatten(),
                is_type_configurable: cursor.ty().is_integer()
                    && source.is_type_configurable(*cursor),
                is_static,
                ty,
            })
        };
        this.into_iter()
            .chain(self.globals.iter().chain(&self.locals).filter_map(describe))
            .collect()
    }
}
