//! State of the process that a worker thread does not share, or that threads upset.

use super::{Step, Walk, WholeProgram};
use crate::library::{self, Conduct};
use parcc_model::cfg::BlockId;
use parcc_model::ir::{Body, Op, Relation, Type, ValueId};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::{Position, Span};
use parcc_model::program::{FunctionId, Symbol, SymbolId};
use rustc_hash::FxHashSet;

const FLOAT_ENVIRONMENT: [&str; 10] = [
    "fesetround",
    "fetestexcept",
    "fegetexceptflag",
    "fesetenv",
    "feupdateenv",
    "feenableexcept",
    "fesetmode",
    "llvm.x86.sse.ldmxcsr",
    "llvm.x86.sse.stmxcsr",
    "llvm.set.rounding",
];
pub(super) const THREAD_STARTERS: [&str; 4] = [
    "pthread_create",
    "thrd_create",
    "__kmpc_fork_call",
    "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE",
];
const SPECIAL_STREAMS: [&str; 7] = [
    "flockfile",
    "ftrylockfile",
    "fopencookie",
    "fmemopen",
    "open_memstream",
    "open_wmemstream",
    "register_printf_specifier",
];
/// As they stand in a mangled name.
const STREAM_BUFFER_METHODS: [&str; 6] =
    ["8overflowE", "6xsputnE", "4syncEv", "9underflowEv", "5uflowEv", "6xsgetnE"];
const FORKS: [&str; 3] = ["fork", "daemon", "forkpty"];
const ERRNO_PRINTERS: [&str; 5] = ["perror", "err", "warn", "verr", "vwarn"];

impl WholeProgram {
    /// What keeps any parallel region out of a statement.
    pub(crate) fn process_obstacle(&self, host: FunctionId, statement: Span) -> Option<Obstacle> {
        let about = |code: Code, (function, call): (FunctionId, ValueId)| {
            let body = &self.program.functions[function].body;
            code.about(
                body.direct_callee(call)
                    .map_or("", |symbol| self.program.symbols[symbol].source_name()),
                &[body[call].position],
            )
        };
        let environment = self
            .calls_to(&FLOAT_ENVIRONMENT)
            .next()
            .map(|site| about(Code::FloatEnvironment, site));
        let threads =
            || self.calls_to(&THREAD_STARTERS).next().filter(|_| self.is_called_back(host));
        let fork = || self.calls_to(&FORKS).find(|&site| self.child_reaches(site, host, statement));
        environment
            .or_else(|| threads().map(|site| about(Code::Threads, site)))
            .or_else(|| fork().map(|site| about(Code::Fork, site)))
    }

    /// Whether any thread may use a stream, without an exception, and apart from the program's code and memory.
    pub(crate) fn has_plain_streams(&self) -> bool {
        let is_own = |&function: &FunctionId| {
            self.program.files[self.program.functions[function].position.file].is_own
        };
        let is_override = |symbol: &Symbol| {
            symbol.definitions().iter().any(is_own)
                && STREAM_BUFFER_METHODS.iter().any(|method| symbol.name.contains(method))
        };
        let makes_streams_throw =
            |symbol: &Symbol| symbol.name.ends_with("10exceptionsESt12_Ios_Iostate");
        self.calls_to(&SPECIAL_STREAMS).next().is_none()
            && !self.program.symbols.iter().any(|it| is_override(it) || makes_streams_throw(it))
    }

    /// Whether the program's own code runs when it exits, while other threads would still be at work.
    pub(crate) fn cleans_up_at_exit(&self) -> bool {
        self.calls_to(&["atexit", "__cxa_atexit", "on_exit", "at_quick_exit"]).any(|(function, call)| {
            let body = &self.program.functions[function].body;
            let handler = body[call].operands.get(1).map(|&handler| &body[handler].op);
            !matches!(handler, Some(Op::Symbol(it)) if self.program.symbols[*it].name.starts_with("_ZNSt8ios_base4Init"))
        })
    }

    /// Where the `errno` that a block starts with, or else that an instruction leaves, may be read.
    ///
    /// A library call whose result is tested ends the search: it sets `errno` if it fails, and
    /// leaves it unspecified if it does not.
    pub(crate) fn errno_reader(
        &self,
        host: FunctionId,
        start: BlockId,
        after: Option<ValueId>,
    ) -> Option<Position> {
        let name = |body: &Body, call| Some(&*self.program.symbols[body.direct_callee(call)?].name);
        let holders = self
            .calls_to(&["__errno_location"])
            .chain(self.calls_to(&ERRNO_PRINTERS))
            .map(|site| site.0);
        let is_format = |op: &Op| matches!(op, Op::Symbol(symbol) if self.program.symbols[*symbol].data().is_some_and(|data| data.is_odd_format));
        let printers =
            self.program.functions.iter_enumerated().filter(|(_, function)| {
                function.body.instructions.iter().any(|i| is_format(&i.op))
            });
        let holders = holders.chain(printers.map(|(id, _)| id));
        let step = |_, body: &Body, value: ValueId| match body[value].op {
            Op::Load(_) | Op::Store(_)
                if name(body, body.underlying(body[value].operands[0]))
                    == Some("__errno_location") =>
            {
                if body[value].ty == Type::Void {
                    Step::Stop
                } else {
                    Step::Hit
                }
            }
            Op::Call { .. }
                if name(body, value).is_some_and(|name| ERRNO_PRINTERS.contains(&name)) =>
            {
                Step::Hit
            }
            Op::Symbol(_) if is_format(&body[value].op) => Step::Hit,
            Op::Compare { .. } => {
                let sets_errno = |symbol: SymbolId| {
                    let symbol = &self.program.symbols[symbol];
                    library::model(symbol).map_or(symbol.is_foreign, |model| {
                        model.allocates() || model.conduct == Conduct::Stream
                    })
                };
                let call = body.underlying(body[value].operands[0]);
                let is_just_made = body[call].position.line + 3 >= body[value].position.line;
                if is_just_made && body.direct_callee(call).is_some_and(sets_errno) {
                    Step::Stop
                } else {
                    Step::Pass
                }
            }
            _ => Step::Pass,
        };
        let walk = Walk::new(self, holders, step);
        match after {
            Some(value) => walk.after(host, value),
            None => walk.after_start_of(host, start),
        }
    }

    /// Whether the value that a global scalar has at the start of a block may be read.
    pub(crate) fn is_global_live(
        &self,
        global: SymbolId,
        host: FunctionId,
        start: BlockId,
    ) -> bool {
        let names = |body: &Body, value: ValueId| body[value].op == Op::Symbol(global);
        let mut holders = Vec::new();
        for (id, function) in self.program.functions.iter_enumerated() {
            let body = &function.body;
            for (_, user) in body.placed() {
                match body[user].operands.iter().rposition(|&operand| names(body, operand)) {
                    Some(0) if matches!(body[user].op, Op::Load(_) | Op::Store(_)) => {
                        holders.push(id)
                    }
                    Some(_) => return true,
                    None => {}
                }
            }
        }
        holders.dedup();
        let bytes = self.program.symbols[global].data().and_then(|data| Some(data.scalar?.bytes));
        let step = |_, body: &Body, value: ValueId| match body[value].op {
            Op::Load(_) if names(body, body[value].operands[0]) => Step::Hit,
            Op::Store(moved)
                if names(body, body[value].operands[0]) && Some(moved.bytes) == bytes =>
            {
                Step::Stop
            }
            _ => Step::Pass,
        };
        let mut tables = self.program.symbols.iter().filter_map(|symbol| symbol.data());
        self.points_to.has_escaped(global)
            || tables
                .any(|data| data.initial_pointers.iter().any(|pointer| pointer.target == global))
            || Walk::new(self, holders, step).after_start_of(host, start).is_some()
    }

    /// Whether a function can run under one that code without IR calls, `main` apart.
    pub(super) fn is_called_back(&self, host: FunctionId) -> bool {
        let (mut pending, mut above) = (vec![host], FxHashSet::default());
        while let Some(function) = pending.pop() {
            if above.insert(function) {
                pending.extend(self.calls.callers[function].iter().map(|site| site.0));
            }
        }
        self.program.symbols.iter_enumerated().any(|(id, symbol)| {
            symbol.name != "main"
                && !symbol.name.starts_with("_GLOBAL__sub_I")
                && self.points_to.has_escaped(id)
                && symbol.definitions().iter().any(|f| above.contains(f))
        })
    }

    fn child_reaches(
        &self,
        fork: (FunctionId, ValueId),
        host: FunctionId,
        statement: Span,
    ) -> bool {
        let step = |function: FunctionId, body: &Body, value: ValueId| {
            if function == host && statement.contains(body[value].anchor) {
                return Step::Hit;
            }
            let test = body[value]
                .operands
                .first()
                .map(|&test| &body[test])
                .filter(|_| body[value].op == Op::Branch);
            let of_fork = test.filter(|test| {
                test.operands.first().is_some_and(|&left| (function, body.underlying(left)) == fork)
            });
            match of_fork
                .map(|test| (&test.op, test.operands.last().and_then(|&right| body.integer(right))))
            {
                Some((Op::Compare { relation: Relation::Equal, .. }, Some(right))) => {
                    Step::Only(usize::from(right != 0))
                }
                Some((Op::Compare { relation: Relation::NotEqual, .. }, Some(right))) => {
                    Step::Only(usize::from(right == 0))
                }
                Some((
                    Op::Compare { relation: Relation::Less | Relation::Greater, .. },
                    Some(0),
                )) => Step::Only(1),
                _ => Step::Pass,
            }
        };
        Walk::new(self, [host], step).after(fork.0, fork.1).is_some()
    }
}
