//! What the functions of the C and C++ libraries do. Any other function without IR may do anything.
//!
//! No function here keeps a pointer that it is given, or calls back.

use parcc_model::effects::Effects;
use parcc_model::ir::{Body, ValueId};
use parcc_model::program::{Program, Symbol, SymbolKind};
use rustc_hash::FxHashMap;
use std::num::NonZeroU8;
use std::sync::LazyLock;

const MOST_ARGUMENTS: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Model {
    /// What it does with each argument. The last entry stands for any further ones.
    arguments: [Use; MOST_ARGUMENTS],
    pub result: Returns,
    pub conduct: Conduct,
}

/// What a function does with an argument, if that is a pointer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    Ignores,
    Reads(Size),
    /// May write any of the bytes, and read them first.
    Writes(Size),
    /// Writes all the bytes, and reads none.
    Fills(Size),
    /// Writes there a pointer: one like the function's result.
    Stores(Returns),
    Frees,
    /// Writes it as text that the program can read back, or writes through it for `%n`.
    Prints,
    /// Moves the bytes there to or from a stream. They may be pointers.
    Transfers,
    /// The same in one direction, for as many bytes as the product of the next two arguments.
    Sends,
    Receives,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Bytes(u64),
    Argument(usize),
    Unknown,
}

/// Where a returned pointer points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Returns {
    /// To the library's own memory.
    Foreign,
    Fresh,
    /// To fresh memory that holds what the first argument's did.
    Moved,
    /// Somewhere in what the first argument points to.
    First,
    /// Into what any argument points to, or to the library's own memory.
    Anywhere,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conduct {
    /// Any thread may call it at any time.
    Plain,
    /// Plain, but for setting `errno` on a domain or range error.
    SetsErrno,
    Stream,
    HiddenState,
    /// It ends the run as a failed `assert` or exhausted memory does.
    Fails,
    /// It throws because a container cannot grow.
    ThrowsExhausted,
    Throws,
    Ends,
}

use {Conduct::*, Returns::*, Size::*, Use::*};

const READS: Use = Reads(Unknown);
const WRITES: Use = Writes(Unknown);

/// Each of these also has a `float` and a `long double` form, and may be an LLVM intrinsic.
const MATHS: [(&str, &[Use], Conduct); 5] = [
    (
        "fabs floor ceil trunc round roundeven rint nearbyint copysign fmin fmax minnum maxnum cbrt cimag creal conj",
        &[Ignores],
        Plain,
    ),
    (
        "sqrt exp exp2 exp10 expm1 log log2 log10 log1p logb ilogb pow sin cos tan asin acos atan atan2 sinh cosh tanh \
         asinh acosh atanh hypot erf erfc tgamma fmod remainder ldexp scalbn scalbln fdim fma nextafter lround llround \
         lrint llrint j0 j1 jn y0 y1 yn cabs carg cexp clog cpow csqrt csin ccos",
        &[Ignores],
        SetsErrno,
    ),
    ("frexp", &[Ignores, Fills(Bytes(4))], Plain),
    ("modf sincos", &[Ignores, WRITES], SetsErrno),
    ("lgamma gamma", &[Ignores], HiddenState),
];

/// A name that ends in `*` is a prefix.
const OTHERS: &[(&str, &[Use], Returns, Conduct)] = &[
    (
        "abs labs llabs div ldiv lldiv ffs __muldc3 __mulsc3 __divdc3 __divsc3 __isnan __isinf __finite __fpclassify htonl htons ntohl ntohs",
        &[Ignores],
        Foreign,
        Plain,
    ),
    (
        "tolower toupper isalpha isdigit isalnum isspace isupper islower ispunct isprint __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc",
        &[Ignores],
        Foreign,
        Plain,
    ),
    ("malloc calloc aligned_alloc memalign valloc _Znwm* _Znam*", &[Ignores], Fresh, Plain),
    ("strdup strndup", &[READS], Fresh, Plain),
    ("realloc reallocarray", &[Frees, Ignores], Moved, Plain),
    ("posix_memalign", &[Stores(Fresh), Ignores], Foreign, Plain),
    ("free _ZdlPv* _ZdaPv*", &[Frees, Ignores], Foreign, Plain),
    (
        "strlen strnlen strcmp strncmp strcasecmp strncasecmp strspn strcspn",
        &[READS],
        Foreign,
        Plain,
    ),
    ("atoi atol atoll atof", &[READS], Foreign, SetsErrno),
    (
        "strtol strtoll strtoul strtoull strtod strtof strtold",
        &[READS, Stores(First), Ignores],
        Foreign,
        SetsErrno,
    ),
    ("memcmp bcmp", &[Reads(Argument(2))], Foreign, Plain),
    ("strchr strrchr strstr strpbrk memchr", &[READS], First, Plain),
    ("strcpy stpcpy strcat strncat", &[WRITES, READS], First, Plain),
    ("strncpy", &[Fills(Argument(2)), READS], First, Plain),
    ("memset __memset_chk", &[Fills(Argument(2)), Ignores], First, Plain),
    ("bzero", &[Fills(Argument(1)), Ignores], Foreign, Plain),
    ("sprintf", &[WRITES, READS, Prints], Foreign, Plain),
    ("snprintf", &[Writes(Argument(1)), Ignores, READS, Prints], Foreign, Plain),
    ("_ZNSo5writeE* _ZNSi4readE*", &[WRITES, Transfers], First, Stream),
    ("rand_r", &[Writes(Bytes(4))], Foreign, Plain),
    (
        "rand srand random srandom drand48 lrand48 mrand48 srand48 getenv __errno_location strerror",
        &[READS],
        Foreign,
        HiddenState,
    ),
    (
        "time clock clock_gettime gettimeofday getrusage times omp_get_wtime _ZNSt6chrono*",
        &[WRITES],
        Foreign,
        HiddenState,
    ),
    (
        "printf fprintf __printf_chk __fprintf_chk puts fputs putchar putc fputc fflush perror fopen fopen64 fclose fseek ftell rewind feof ferror getc fgetc getchar",
        &[READS],
        Foreign,
        Stream,
    ),
    ("fwrite", &[Sends, Ignores], Foreign, Stream),
    ("fread", &[Receives, Ignores], Foreign, Stream),
    ("fgets", &[WRITES, Ignores], First, Stream),
    (
        "write read scanf fscanf sscanf __isoc99_scanf __isoc99_fscanf __isoc99_sscanf",
        &[Transfers],
        Foreign,
        Stream,
    ),
    (
        "_ZNSolsEb _ZNSolsEd _ZNSolsEf _ZNSolsEi _ZNSolsEj _ZNSolsEl _ZNSolsEm _ZNSo9_M_insert* _ZNSo3putEc _ZNSo5flushEv _ZSt4endlI* _ZStlsISt11char_traitsIcE* _ZNSolsEx _ZNSolsEy _ZNSolsEs _ZNSolsEt _ZSt16__ostream_insert*",
        &[WRITES],
        First,
        Stream,
    ),
    (
        "_ZNSirsERd _ZNSirsERf _ZNSirsERi _ZNSirsERj _ZNSirsERl _ZNSirsERm _ZNSi10_M_extract*",
        &[WRITES],
        First,
        Stream,
    ),
    (
        "MPI_Allreduce MPI_Reduce MPI_Bcast MPI_Send MPI_Recv MPI_Sendrecv MPI_Barrier MPI_Gather* MPI_Allgather* MPI_Scatter* MPI_Alltoall* MPI_Comm_rank MPI_Comm_size MPI_Wtime",
        &[Transfers],
        Foreign,
        Stream,
    ),
    (
        "__assert_fail _ZSt21__glibcxx_assert_fail* _ZSt17__throw_bad_allocv",
        &[Ignores],
        Foreign,
        Fails,
    ),
    (
        "_ZSt20__throw_length_errorPKc _ZSt28__throw_bad_array_new_lengthv __cxa_throw_bad_array_new_length",
        &[Ignores],
        Foreign,
        ThrowsExhausted,
    ),
    (
        "_ZSt24__throw_out_of_range_fmt* _ZSt20__throw_out_of_range* _ZSt19__throw_logic_error* _ZSt25__throw_bad_function_callv __cxa_allocate_exception __cxa_throw __cxa_rethrow",
        &[Ignores],
        Foreign,
        Throws,
    ),
    (
        "exit _exit _Exit quick_exit abort llvm.trap _ZSt9terminatev __cxa_pure_virtual",
        &[Ignores],
        Foreign,
        Ends,
    ),
];

struct Table {
    exact: FxHashMap<String, Model>,
    prefixes: Vec<(&'static str, Model)>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { exact: FxHashMap::default(), prefixes: Vec::new() };
    for (names, arguments, conduct) in MATHS {
        for name in names.split_whitespace() {
            let model = Model::new(arguments, Foreign, conduct);
            table.exact.extend(["", "f", "l"].map(|suffix| (format!("{name}{suffix}"), model)));
        }
    }
    for &(names, arguments, result, conduct) in OTHERS {
        for name in names.split_whitespace() {
            let model = Model::new(arguments, result, conduct);
            match name.strip_suffix('*') {
                Some(prefix) => table.prefixes.push((prefix, model)),
                None => _ = table.exact.insert(name.to_owned(), model),
            }
        }
    }
    table
});

/// The model of a function that no unit defines.
pub fn model(symbol: &Symbol) -> Option<Model> {
    if !symbol.definitions().is_empty() {
        return None;
    }
    if let Some(declared) = &symbol.declared {
        return Some(Model::declared(declared));
    }
    let by_prefix = || {
        TABLE.prefixes.iter().find(|(prefix, _)| symbol.name.starts_with(prefix)).map(|row| &row.1)
    };
    TABLE
        .exact
        .get(&symbol.name)
        .or_else(|| TABLE.exact.get(maths_name(&symbol.name)))
        .or_else(by_prefix)
        .copied()
}

/// Drops the bodies that headers bring for output operators, whose models say more.
pub fn prefer_models(program: &mut Program) {
    for symbol in program.symbols.iter_mut().filter(|it| {
        ["_ZSt4endlI", "_ZStlsISt11char_traitsIcE"].iter().any(|start| it.name.starts_with(start))
    }) {
        (symbol.kind, symbol.is_foreign) = (SymbolKind::Function(Vec::new()), true);
    }
}

pub fn model_of(program: &Program, body: &Body, call: ValueId) -> Option<Model> {
    model(&program.symbols[body.direct_callee(call)?])
}

/// The plain name of an intrinsic such as `llvm.maxnum.f64`.
pub fn maths_name(name: &str) -> &str {
    name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next()).unwrap_or(name)
}

impl Model {
    fn new(uses: &[Use], result: Returns, conduct: Conduct) -> Self {
        Self {
            arguments: std::array::from_fn(|index| uses[index.min(uses.len() - 1)]),
            result,
            conduct,
        }
    }

    fn declared(effects: &Effects) -> Self {
        let arguments = std::array::from_fn(|index| {
            let has = |list: &[NonZeroU8]| {
                list.iter()
                    .any(|number| usize::from(number.get() - 1).min(MOST_ARGUMENTS - 1) == index)
            };
            if has(&effects.writes) {
                WRITES
            } else if has(&effects.reads) {
                READS
            } else {
                Ignores
            }
        });
        Self {
            arguments,
            result: if effects.allocates { Fresh } else { Anywhere },
            conduct: if effects.ordered {
                HiddenState
            } else if effects.sets_errno {
                SetsErrno
            } else {
                Plain
            },
        }
    }

    pub fn use_of(&self, argument: usize) -> Use {
        self.arguments[argument.min(self.arguments.len() - 1)]
    }

    pub fn uses_stream(&self) -> bool {
        self.conduct == Stream
    }

    pub fn allocates(&self) -> bool {
        matches!(self.result, Fresh | Moved) || self.arguments.contains(&Stores(Fresh))
    }

    /// Whether its result depends on the values of its arguments alone.
    pub fn is_pure(&self) -> bool {
        self.arguments == [Ignores; _]
            && matches!(self.result, Foreign | Anywhere)
            && matches!(self.conduct, Plain | SetsErrno)
    }
}
