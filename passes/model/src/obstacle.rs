//! Why a region is not patched.

use crate::position::Position;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub code: Code,
    /// The variable, function or macro concerned; empty if the code says it all.
    pub subject: String,
    /// Where it arises. For a dependence: the write, then the other access.
    pub places: Vec<Position>,
}

/// Defines [`Code`] and its messages, in which `{}` stands for the subject.
macro_rules! codes {
    ($($code:ident $message:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Code {
            $(#[doc = $message] $code,)*
        }

        impl Code {
            fn message(self) -> &'static str {
                match self {
                    $(Self::$code => $message,)*
                }
            }
        }
    };
}

codes! {
    Stream "it does input or output through `{}`, whose order matters",
    HiddenState "`{}` keeps state from one call to the next",
    UnknownCall "it calls `{}`, whose code parcc cannot see",
    Ending "it may end the program through `{}`",
    Exception "an exception may leave it, from `{}`",
    Unmodelled "it uses {}, which parcc does not reorder",
    ThreadLocal "it uses the thread-local `{}`, of which each worker has its own",
    LargeStack "`{}` may not fit on a worker's stack",
    EarlyExit "it can be left before its last iteration",
    CarriedVariable "`{}` carries a value from one iteration to the next",
    Dependence "one iteration may write a part of `{}` that another uses",
    SharedVariable "one statement assigns `{}`, which another uses",
    SharedMemory "one statement may write a part of `{}` that another uses",
    LastValue "`{}` is used after the loop, and not every iteration assigns it",
    NotCounted "its number of iterations is not known when it starts",
    Errno "`{}` may set errno, which the program reads afterwards",
    FloatEnvironment "the program uses `{}`, and each worker has its own floating-point state",
    Threads "it may already run on a thread started by `{}`",
    Fork "it may run in the child of a `{}`, where OpenMP can hang",
    Form "OpenMP does not take this form of loop: {}",
    InMacro "it is written in a macro",
    Pragma "a pragma or attribute already applies to it",
    Configuration "it depends on the configuration in a way that a patch cannot test: {}",
    Remedy "its patch would have to {}, which cannot be written here",
    NoName "its guard needs {}, which cannot be named at the loop",
    NotPatchable "its file {}",
    Copies "the copies of it in different instantiations or programs need different patches",
    Rejected "its patch does not compile: {}",
    Unparsed "libclang cannot read its source: {}",
    Budget "it is too large to analyse",
    Unverified "its plan failed parcc's own check ({}); please report this as a bug",
    Contradicted "a traced run contradicts its proof; please report this as a bug",
    Untraced "a run with PARCC_TRACE=full may show that there is no conflict",
    NotAccepted "it needs {}",
    Shared "it and another patched loop disagree on whether threads share `{}`",
    Nested "a region around it or inside it is patched instead",
    Disabled "parcc.toml turns it off",
    TooSmall "it is too short for threads to pay",
}

impl Code {
    pub fn at(self, place: Position) -> Obstacle {
        self.about("", &[place])
    }

    pub fn about(self, subject: impl Into<String>, places: &[Position]) -> Obstacle {
        Obstacle { code: self, subject: subject.into(), places: places.to_vec() }
    }
}

impl Obstacle {
    pub fn message(&self) -> String {
        self.code.message().replacen("{}", &self.subject, 1)
    }
}
