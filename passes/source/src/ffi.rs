//! A thin, safe wrapper of the parts of libclang that parcc uses.

#![allow(unsafe_code)]

use anyhow::{Result, anyhow};
use clang_sys::*;
use std::ffi::{CStr, CString, OsStr};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

macro_rules! clang {
    ($($call:tt)*) => {{
        // SAFETY: the library is loaded on this thread, as a `Unit` exists. Handles borrow that
        // unit, so they are alive, and each pointer argument is to a live local.
        unsafe { $($call)* }
    }};
}

/// A parsed translation unit.
pub struct Unit {
    index: CXIndex,
    raw: CXTranslationUnit,
}

#[derive(Clone, Copy)]
pub struct Cursor<'u>(CXCursor, PhantomData<&'u Unit>);

#[derive(Clone, Copy)]
pub struct Type<'u>(CXType, PhantomData<&'u Unit>);

/// Null for the command line and for built-in definitions.
#[derive(Clone, Copy)]
pub struct File<'u>(CXFile, PhantomData<&'u Unit>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place<'u> {
    pub file: File<'u>,
    pub line: u32,
    pub column: u32,
    pub offset: usize,
}

#[derive(Clone, Copy)]
pub struct Location<'u>(CXSourceLocation, PhantomData<&'u Unit>);

type Resolver = unsafe fn(CXSourceLocation, *mut CXFile, *mut u32, *mut u32, *mut u32);

impl Unit {
    /// `command` is a compiler's whole command line. The inner error is the source's.
    pub fn parse(command: &[&OsStr]) -> Result<Result<Self, String>> {
        if !is_loaded() {
            load().map_err(|cause| anyhow!("{cause}; install the package libclang-19-dev"))?;
        }
        let words = command
            .iter()
            .map(|word| CString::new(word.as_bytes()))
            .collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
        let mut unit = Unit { index: clang!(clang_createIndex(0, 0)), raw: null_mut() };
        let (count, options) =
            (pointers.len() as i32, CXTranslationUnit_DetailedPreprocessingRecord);
        let status = clang!(clang_parseTranslationUnit2FullArgv(
            unit.index,
            null_mut(),
            pointers.as_ptr(),
            count,
            null_mut(),
            0,
            options,
            &mut unit.raw
        ));
        if status != CXError_Success {
            return Ok(Err(format!("it fails with status {status}")));
        }
        for index in 0..clang!(clang_getNumDiagnostics(unit.raw)) {
            let diagnostic = clang!(clang_getDiagnostic(unit.raw, index));
            let (severity, message) = (
                clang!(clang_getDiagnosticSeverity(diagnostic)),
                text(clang!(clang_getDiagnosticSpelling(diagnostic))),
            );
            clang!(clang_disposeDiagnostic(diagnostic));
            if severity >= CXDiagnostic_Error {
                return Ok(Err(message));
            }
        }
        Ok(Ok(unit))
    }

    pub fn root(&self) -> Cursor<'_> {
        Cursor(clang!(clang_getTranslationUnitCursor(self.raw)), PhantomData)
    }

    pub fn file(&self, path: &Path) -> Option<File<'_>> {
        let path = CString::new(path.as_os_str().as_bytes()).ok()?;
        Some(File(clang!(clang_getFile(self.raw, path.as_ptr())), PhantomData))
            .filter(|file| !file.is_null())
    }

    pub fn contents(&self, file: File) -> &[u8] {
        let mut length = 0;
        let start = clang!(clang_getFileContents(self.raw, file.0, &mut length));
        if start.is_null() { &[] } else { clang!(std::slice::from_raw_parts(start.cast(), length)) }
    }

    /// The bytes of each token of a file, comments apart.
    pub fn tokens(&self, file: File) -> Vec<Range<usize>> {
        let at =
            |offset: usize| clang!(clang_getLocationForOffset(self.raw, file.0, offset as u32));
        self.map_tokens(clang!(clang_getRange(at(0), at(self.contents(file).len()))), |token| {
            offsets(clang!(clang_getTokenExtent(self.raw, token)))
        })
    }

    /// The tokens of a macro's definition or of a declaration.
    pub fn words(&self, cursor: Cursor) -> Vec<String> {
        self.map_tokens(clang!(clang_getCursorExtent(cursor.0)), |token| {
            text(clang!(clang_getTokenSpelling(self.raw, token)))
        })
    }

    /// What the preprocessor left out of a file.
    pub fn skipped(&self, file: File) -> Vec<Range<usize>> {
        let list = clang!(clang_getSkippedRanges(self.raw, file.0));
        let found = (0..clang!((*list).count) as usize)
            .map(|index| offsets(clang!(*(*list).ranges.add(index))))
            .collect();
        clang!(clang_disposeSourceRangeList(list));
        found
    }

    pub fn place_at<'u>(&'u self, file: File<'u>, offset: usize) -> Place<'u> {
        Location(clang!(clang_getLocationForOffset(self.raw, file.0, offset as u32)), PhantomData)
            .expanded()
    }

    fn map_tokens<T>(&self, range: CXSourceRange, describe: impl Fn(CXToken) -> T) -> Vec<T> {
        let (mut tokens, mut count) = (null_mut(), 0);
        clang!(clang_tokenize(self.raw, range, &mut tokens, &mut count));
        let all = (0..count as usize).map(|index| clang!(*tokens.add(index)));
        let found = all
            .filter(|&token| clang!(clang_getTokenKind(token)) != CXToken_Comment)
            .map(describe)
            .collect();
        clang!(clang_disposeTokens(self.raw, tokens, count));
        found
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        clang!(clang_disposeTranslationUnit(self.raw));
        clang!(clang_disposeIndex(self.index));
    }
}

impl File<'_> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    fn identity(self) -> [u64; 3] {
        let mut id = CXFileUniqueID::default();
        clang!(clang_getFileUniqueID(self.0, &mut id));
        id.data
    }
}

/// One file has a handle for each path that it was opened by.
impl PartialEq for File<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for File<'_> {}

impl Hash for File<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl<'u> Location<'u> {
    /// Where the outermost macro around it is used.
    pub fn expanded(self) -> Place<'u> {
        self.resolve(clang_getExpansionLocation)
    }

    /// As [`Self::expanded`], but a macro's argument stands where it is written.
    pub fn written(self) -> Place<'u> {
        self.resolve(clang_getFileLocation)
    }

    /// Where its characters are, even in a macro's definition.
    pub fn spelled(self) -> Place<'u> {
        self.resolve(clang_getSpellingLocation)
    }

    fn resolve(self, resolver: Resolver) -> Place<'u> {
        let (mut file, mut line, mut column, mut offset) = (null_mut(), 0, 0, 0);
        clang!(resolver(self.0, &mut file, &mut line, &mut column, &mut offset));
        Place { file: File(file, PhantomData), line, column, offset: offset as usize }
    }
}

impl<'u> Cursor<'u> {
    pub fn kind(self) -> CXCursorKind {
        self.0.kind
    }

    pub fn is_expression(self) -> bool {
        clang!(clang_isExpression(self.0.kind)) != 0
    }

    pub fn name(self) -> String {
        text(clang!(clang_getCursorSpelling(self.0)))
    }

    pub fn symbol(self) -> Option<String> {
        let is_external = clang!(clang_getCursorLinkage(self.0)) == CXLinkage_External;
        let is_concrete = self.ty().bytes().is_some() || self.ty().element().is_some();
        (is_external && is_concrete).then(|| text(clang!(clang_Cursor_getMangling(self.0))))
    }

    pub fn location(self) -> Location<'u> {
        Location(clang!(clang_getCursorLocation(self.0)), PhantomData)
    }

    pub fn start(self) -> Location<'u> {
        Location(clang!(clang_getRangeStart(clang_getCursorExtent(self.0))), PhantomData)
    }

    /// Just past its last character.
    pub fn end(self) -> Location<'u> {
        Location(clang!(clang_getRangeEnd(clang_getCursorExtent(self.0))), PhantomData)
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn add(child: CXCursor, _: CXCursor, found: CXClientData) -> CXChildVisitResult {
            clang!((*found.cast::<Vec<Cursor>>()).push(Cursor(child, PhantomData)));
            CXChildVisit_Continue
        }
        let mut found = Vec::<Self>::new();
        clang!(clang_visitChildren(self.0, add, (&raw mut found).cast()));
        found
    }

    /// Itself and all below it, each parent before its children.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|next| pending.extend(next.children().into_iter().rev()))
        })
    }

    pub fn referenced(self) -> Self {
        Self(clang!(clang_getCursorReferenced(self.0)), PhantomData)
    }

    pub fn parent(self) -> Self {
        Self(clang!(clang_getCursorSemanticParent(self.0)), PhantomData)
    }

    /// Without typedefs.
    pub fn ty(self) -> Type<'u> {
        Type::canonical(clang!(clang_getCursorType(self.0)))
    }

    pub fn is_static(self) -> bool {
        clang!(clang_Cursor_hasVarDeclGlobalStorage(self.0)) == 1
    }

    pub fn is_public(self) -> bool {
        !matches!(clang!(clang_getCXXAccessSpecifier(self.0)), CX_CXXProtected | CX_CXXPrivate)
    }

    pub fn is_function_like(self) -> bool {
        clang!(clang_Cursor_isMacroFunctionLike(self.0)) != 0
    }

    pub fn is_bit_field(self) -> bool {
        clang!(clang_Cursor_isBitField(self.0)) != 0
    }

    pub fn field_offset(self) -> Option<u64> {
        u64::try_from(clang!(clang_Cursor_getOffsetOfField(self.0))).ok().map(|bits| bits / 8)
    }

    /// The spelling of a binary operator.
    pub fn operator(self) -> Option<String> {
        matches!(self.kind(), CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator).then(
            || {
                text(clang!(clang_getBinaryOperatorKindSpelling(
                    clang_getCursorBinaryOperatorKind(self.0)
                )))
            },
        )
    }

    /// The integer that the compiler can fold an expression to.
    pub fn value(self) -> Option<i64> {
        let result =
            Some(clang!(clang_Cursor_Evaluate(self.0))).filter(|result| !result.is_null())?;
        let value = (clang!(clang_EvalResult_getKind(result)) == CXEval_Int)
            .then(|| clang!(clang_EvalResult_getAsLongLong(result)));
        clang!(clang_EvalResult_dispose(result));
        value
    }
}

impl<'u> Type<'u> {
    fn canonical(raw: CXType) -> Self {
        Self(clang!(clang_getCanonicalType(raw)), PhantomData)
    }

    fn valid(raw: CXType) -> Option<Self> {
        (raw.kind != CXType_Invalid).then(|| Self::canonical(raw))
    }

    pub fn kind(self) -> CXTypeKind {
        self.0.kind
    }

    pub fn is_integer(self) -> bool {
        (CXType_Bool..=CXType_LongLong).contains(&self.kind()) || self.kind() == CXType_Enum
    }

    pub fn is_const(self) -> bool {
        clang!(clang_isConstQualifiedType(self.0)) != 0
    }

    pub fn spelling(self) -> String {
        let plain = if self.kind() == CXType_Invalid {
            self.0
        } else {
            clang!(clang_getUnqualifiedType(self.0))
        };
        text(clang!(clang_getTypeSpelling(plain)))
    }

    pub fn bytes(self) -> Option<u64> {
        // libclang cannot be asked the size of every type that a template leaves open.
        let is_open = matches!(
            self.kind(),
            CXType_Invalid | CXType_Unexposed | CXType_Auto | CXType_Dependent | CXType_Overload
        );
        (!is_open).then(|| clang!(clang_Type_getSizeOf(self.0)))?.try_into().ok()
    }

    pub fn pointee(self) -> Option<Self> {
        Self::valid(clang!(clang_getPointeeType(self.0)))
    }

    pub fn element(self) -> Option<Self> {
        Self::valid(clang!(clang_getArrayElementType(self.0)))
    }

    pub fn length(self) -> Option<u64> {
        clang!(clang_getArraySize(self.0)).try_into().ok()
    }

    pub fn template_argument(self) -> Option<Self> {
        Self::valid(clang!(clang_Type_getTemplateArgumentAsType(self.0, 0)))
    }

    pub fn declaration(self) -> Cursor<'u> {
        Cursor(clang!(clang_getTypeDeclaration(self.0)), PhantomData)
    }

    pub fn is_plain(self) -> bool {
        clang!(clang_isPODType(self.0)) != 0
    }

    pub fn fields(self) -> Vec<Cursor<'u>> {
        extern "C" fn add(field: CXCursor, found: CXClientData) -> CXVisitorResult {
            clang!((*found.cast::<Vec<Cursor>>()).push(Cursor(field, PhantomData)));
            CXVisit_Continue
        }
        let mut found = Vec::<Cursor>::new();
        clang!(clang_Type_visitFields(self.0, add, (&raw mut found).cast()));
        found
    }
}

fn offsets(range: CXSourceRange) -> Range<usize> {
    let offset = |raw| Location(raw, PhantomData).written().offset;
    offset(clang!(clang_getRangeStart(range)))..offset(clang!(clang_getRangeEnd(range)))
}

fn bytes(string: CXString) -> Vec<u8> {
    let start = clang!(clang_getCString(string));
    let copy = if start.is_null() {
        Vec::new()
    } else {
        clang!(CStr::from_ptr(start)).to_bytes().to_vec()
    };
    clang!(clang_disposeString(string));
    copy
}

fn text(string: CXString) -> String {
    String::from_utf8_lossy(&bytes(string)).into_owned()
}
