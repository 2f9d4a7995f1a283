//! The compiler flags that parcc has to understand. Any other flag is one word, and is passed on.

use Form::*;
use Role::*;
use parcc_model::build::Language::{self, C, Cxx};
use std::ffi::{OsStr, OsString};

/// What an argument is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input(InputKind),
    Output,
    /// `-x`.
    InputLanguage,
    /// `-c`.
    CompileOnly,
    /// `-E`.
    PreprocessOnly,
    /// Asks for something other than objects or programs for this machine that parcc can profile.
    Unprofiled,
    Target,
    /// Affects how a source is compiled.
    Compile,
    /// Names a folder of system headers.
    SystemFolder,
    /// Asks for a dependency file beside the object.
    WriteDependencies,
    DependencyFile,
    DependencyTarget,
    DependencyOption,
    /// Prints or writes something that only the compiler's own run gets right.
    SideOutput,
    /// Hides the true paths from debug information.
    DebugPaths,
    /// `-ffile-prefix-map`, which does so for `__FILE__` too.
    AllPaths,
    Link,
    /// Words for the linker itself.
    Linker,
    /// `-Qunused-arguments`, which gcc does not know.
    Quiet,
    /// Known to gcc alone, and without effect on what the program does.
    GccOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Source(Language),
    Preprocessed(Language),
    Header,
    /// Assembly, or another language that clang turns into an object.
    OtherSource,
    /// An object, a library or a linker script.
    Linkable,
}

/// Where a flag has its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Bare,
    Joined,
    Separate,
    JoinedOrSeparate,
}

/// The longest name that fits decides.
#[rustfmt::skip]
const FLAGS: &[(Role, Form, &[&str])] = &[
    (Output, JoinedOrSeparate, &["-o"]),
    (Output, Separate, &["--output"]),
    (Output, Joined, &["--output="]),
    (InputLanguage, JoinedOrSeparate, &["-x"]),
    (InputLanguage, Separate, &["--language"]),
    (InputLanguage, Joined, &["--language="]),
    (CompileOnly, Bare, &["-c", "--compile"]),
    (PreprocessOnly, Bare, &["-E", "--preprocess"]),
    (Unprofiled, Bare, &[
        "-S", "--assemble", "-M", "-MM", "--dependencies", "--user-dependencies", "-fsyntax-only",
        "-###", "--", "-cc1", "-cc1as", "--analyze", "--precompile", "-emit-ast", "-emit-llvm",
        "-module-file-info", "-verify-pch", "--version", "--help", "-help", "-dumpversion",
        "-dumpfullversion", "-dumpmachine", "-dumpspecs", "-m16", "-m32", "-mx32",
        "--coverage", "-coverage", "-fprofile-arcs", "-ftest-coverage", "-pg", "-p",
        "-ffreestanding", "-fsplit-stack", "-fmodules", "-fmodules-ts", "-mcmodel=kernel", "-fsycl",
    ]),
    (Unprofiled, Joined, &[
        "-print-", "--print-", "-fsanitize=", "-fsanitize-coverage=", "-fprofile-generate",
        "-fprofile-instr-generate", "-fcs-profile-generate", "-fmemory-profile", "-fxray-instrument",
        "-fmodule-output", "-fmodule-header", "-fopenmp-targets=", "--offload", "-fembed-bitcode",
        "-fthinlto-index=", "--driver-mode=", "-working-directory=", "--config=",
    ]),
    (Unprofiled, Separate, &["-working-directory", "--config", "--print-file-name", "--print-prog-name"]),
    (Target, Separate, &["-target"]),
    (Target, Joined, &["--target="]),
    (Compile, JoinedOrSeparate, &[
        "-A", "-B", "-D", "-F", "-I", "-U", "-imacros", "-include", "-iprefix", "-iquote",
        "-isysroot", "-ivfsoverlay", "-iwithprefix", "-iwithprefixbefore", "-iwithsysroot",
        "-iframework", "--include", "--imacros",
    ]),
    (Compile, Separate, &[
        "-Xclang", "-Xpreprocessor", "-Xassembler", "-Xanalyzer", "-Xarch_host", "-mllvm", "-arch",
        "-include-pch", "-imultilib", "-resource-dir", "-mthread-model", "-ftrapv-handler",
        "-fnew-alignment", "-specs", "--sysroot", "--std", "--stdlib", "--prefix", "--assert",
        "--define-macro", "--undefine-macro", "--include-directory", "--system-header-prefix",
        "--no-system-header-prefix", "-aux-info", "-wrapper",
    ]),
    (Compile, Bare, &["-undef"]),
    (SystemFolder, JoinedOrSeparate, &[
        "-isystem", "-isystem-after", "-idirafter", "-cxx-isystem", "-stdlib++-isystem",
    ]),
    (WriteDependencies, Bare, &["-MD", "-MMD", "--write-dependencies", "--write-user-dependencies"]),
    (WriteDependencies, Joined, &["-Wp,-MD,", "-Wp,-MMD,"]),
    (DependencyFile, JoinedOrSeparate, &["-MF"]),
    (DependencyTarget, JoinedOrSeparate, &["-MT", "-MQ"]),
    (DependencyOption, Bare, &["-MP", "-MG", "-MV"]),
    (SideOutput, Bare, &["-v", "--verbose", "-H", "-fstack-usage", "-fproc-stat-report", "-time"]),
    (SideOutput, Joined, &[
        "-save-temps", "--save-temps", "-save-stats", "-gsplit-dwarf", "-ftime-trace",
        "-ftime-report", "-fsave-optimization-record", "-foptimization-record-", "-Rpass",
    ]),
    (SideOutput, JoinedOrSeparate, &["-MJ"]),
    (SideOutput, Separate, &[
        "-serialize-diagnostics", "--serialize-diagnostics", "-dumpdir", "-gen-cdb-fragment-path",
    ]),
    (DebugPaths, Joined, &[
        "-fdebug-prefix-map=", "-fdebug-compilation-dir=", "-ffile-compilation-dir=",
    ]),
    (DebugPaths, Separate, &["-fdebug-compilation-dir"]),
    (AllPaths, Joined, &["-ffile-prefix-map="]),
    (Link, JoinedOrSeparate, &["-l", "-L", "-T", "-u"]),
    (Link, Separate, &["-e", "-z", "-rpath", "--rtlib", "--library-directory", "--force-link"]),
    (Link, Joined, &[
        "-fuse-ld=", "--ld-path=", "-static-", "-shared-lib", "-rtlib=", "--rtlib=", "-unwindlib=",
        "--unwindlib=", "--entry=",
    ]),
    (Link, Bare, &[
        "-r", "-s", "-shared", "--shared", "-static", "--static", "-pie", "-no-pie", "-nopie",
        "-rdynamic", "-nostdlib", "-nostdlib++", "-nostartfiles", "-nodefaultlibs", "-nolibc",
    ]),
    (Linker, Joined, &["-Wl,", "--for-linker="]),
    (Linker, Separate, &["-Xlinker", "--for-linker"]),
    (Quiet, Bare, &["-Qunused-arguments"]),
    (GccOnly, Separate, &["--param"]),
    (GccOnly, Joined, &["--param="]),
];

/// The table's row for a word that starts with `-`, and the length of the flag's name.
pub fn look_up(word: &[u8]) -> (Role, Form, usize) {
    let rows = FLAGS
        .iter()
        .flat_map(|&(role, form, names)| names.iter().map(move |name| (role, form, name)));
    let fitting = rows.filter(|(_, form, name)| match form {
        Bare | Separate => word == name.as_bytes(),
        Joined | JoinedOrSeparate => word.starts_with(name.as_bytes()),
    });
    let fitting = fitting.filter(|_| !names_harmless_sanitizers(word));
    let found = fitting.map(|(role, form, name)| (role, form, name.len())).max_by_key(|row| row.2);
    found.unwrap_or_else(|| (if is_gcc_only(word) { GccOnly } else { Compile }, Bare, word.len()))
}

/// A flag and its value as one word.
pub fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([flag.as_ref(), value.as_ref()])
}

/// The other sanitizers take over signals or stacks, or report the runtime's own accesses.
fn names_harmless_sanitizers(word: &[u8]) -> bool {
    word.strip_prefix(b"-fsanitize=").is_some_and(|names| {
        let mut names = names.split(|&byte| byte == b',');
        names.all(|name| matches!(name, b"address" | b"leak" | b"undefined"))
    })
}

fn is_gcc_only(word: &[u8]) -> bool {
    let Some((kind, mut name)) = word.split_at_checked(2) else { return false };
    for prefix in ["no-", "error="] {
        name = name.strip_prefix(prefix.as_bytes()).unwrap_or(name);
    }
    let lines = include_str!("gcc_only_flags.txt").lines().filter(|line| !line.starts_with('#'));
    let patterns = lines.flat_map(str::split_whitespace).map(str::as_bytes);
    patterns.filter_map(|pattern| pattern.strip_prefix(kind)).any(|pattern| {
        pattern.strip_suffix(b"*").map_or(pattern == name, |start| name.starts_with(start))
    })
}

impl InputKind {
    /// The kind that `-x` names.
    pub fn named(language: &[u8]) -> Self {
        match language {
            b"c" => Self::Source(C),
            b"c++" => Self::Source(Cxx),
            b"cpp-output" => Self::Preprocessed(C),
            b"c++-cpp-output" => Self::Preprocessed(Cxx),
            _ if language.ends_with(b"-header") || language == b"c++-module" => Self::Header,
            _ => Self::OtherSource,
        }
    }

    /// The kind that a file's extension implies, to the compiler for `driver`.
    pub fn implied(extension: &str, driver: Language) -> Self {
        match extension {
            "c" => Self::Source(driver),
            "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "CC" | "CPP" | "CXX" | "C++" => {
                Self::Source(Cxx)
            }
            "i" => Self::Preprocessed(driver),
            "ii" => Self::Preprocessed(Cxx),
            "h" | "hh" | "hpp" | "hxx" | "H" | "cppm" | "ccm" | "cxxm" | "c++m" => Self::Header,
            "s" | "S" | "asm" | "m" | "mm" | "M" | "ll" | "bc" | "pcm" | "cu" | "hip" | "cl"
            | "f" | "F" | "for" | "f90" | "F90" | "f95" | "F95" => Self::OtherSource,
            _ => Self::Linkable,
        }
    }
}
