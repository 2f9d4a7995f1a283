//! What calls of the library's input and output do to streams, files and buffers.

use crate::ffi::{Editor, Value};
use parcc_runtime::trace::layout::{CLOSES, MOVES, READS_FILE, WRITES_FILE};

#[derive(Clone, Copy)]
enum Through {
    /// The argument that is a `FILE *`.
    File(usize),
    /// The first argument is a descriptor.
    Descriptor,
    Standard(u64),
    /// The first argument is a C++ stream, whose file cannot be told.
    Object,
}

/// The argument that points to it, and those whose product is its size.
type Buffer = Option<(usize, &'static [usize])>;

use Through::*;
const READS: u32 = READS_FILE | MOVES;
const WRITES: u32 = WRITES_FILE | MOVES;

/// A name that ends in `*` is a prefix.
const CALLS: [(&str, Through, u32, Buffer); 17] = [
    ("printf __printf_chk vprintf puts putchar", Standard(1), WRITES, None),
    ("perror", Standard(2), WRITES, None),
    ("scanf __isoc99_scanf getchar", Standard(0), READS, None),
    ("fprintf __fprintf_chk vfprintf fflush", File(0), WRITES, None),
    ("fputs fputc putc", File(1), WRITES, None),
    ("fwrite", File(3), WRITES, Some((0, &[1, 2]))),
    ("fscanf __isoc99_fscanf fgetc getc fseek fseeko rewind ftell feof", File(0), READS, None),
    ("getline", File(2), READS, None),
    ("fgets", File(2), READS, Some((0, &[1]))),
    ("fread", File(3), READS, Some((0, &[1, 2]))),
    ("fclose", File(0), MOVES | CLOSES, None),
    ("read", Descriptor, READS, Some((1, &[2]))),
    ("write", Descriptor, WRITES, Some((1, &[2]))),
    ("pread pread64", Descriptor, READS_FILE, Some((1, &[2]))),
    ("pwrite pwrite64", Descriptor, WRITES_FILE, Some((1, &[2]))),
    ("close", Descriptor, MOVES | CLOSES, None),
    ("_ZNSo* _ZNSi* _ZSt16__ostream_insert* _ZStlsI* _ZStrsI* _ZSt7getlineI*", Object, MOVES, None),
];

pub struct Transfer<'m> {
    pub hook: &'static str,
    /// A stream or a descriptor, and what is done to it.
    pub arguments: [Value<'m>; 2],
    /// Its address, its size, and whether it is written.
    pub buffer: Option<(Value<'m>, Value<'m>, bool)>,
}

/// Whatever it must compute goes where the editor is.
pub fn transfer_by<'m>(editor: &Editor<'m>, call: Value<'m>) -> Option<Transfer<'m>> {
    let callee = call.callee().filter(|callee| callee.is_function() && callee.is_declaration())?;
    let is_it = |name: &str| match name.strip_suffix('*') {
        Some(prefix) => callee.name().starts_with(prefix.as_bytes()),
        None => callee.name() == name.as_bytes(),
    };
    let &(_, through, flags, buffer) = CALLS.iter().find(|row| row.0.split(' ').any(is_it))?;
    let pointer = |index| call.arguments().nth(index).filter(|it| it.is_plain_pointer());
    let number = |index| {
        call.arguments()
            .nth(index)
            .filter(|it| it.ty().integer_bits().is_some())
            .map(|it| editor.to_word(it))
    };
    let (hook, subject) = match through {
        File(index) => ("__parcc_on_file", pointer(index)?),
        Descriptor => ("__parcc_on_descriptor", number(0)?),
        Standard(descriptor) => ("__parcc_on_descriptor", editor.word(descriptor)),
        Object => ("__parcc_on_stream", pointer(0)?),
    };
    let buffer = buffer.and_then(|(start, factors)| {
        let mut factors = factors.iter().map(|&index| number(index));
        let bytes =
            factors.try_fold(editor.word(1), |all, factor| Some(editor.multiply(all, factor?)));
        Some((pointer(start)?, bytes?, flags & READS_FILE != 0))
    });
    Some(Transfer { hook, arguments: [subject, editor.word(flags.into())], buffer })
}
