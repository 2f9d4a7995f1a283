//! Who else in the program uses some memory.

use super::WholeProgram;
use super::process::THREAD_STARTERS;
use super::summary::{Effect, Target, effects_of};
use crate::library::Use;
use crate::points_to::Objects;
use index_vec::IndexVec;
use parcc_model::ir::{Op, ValueId};
use parcc_model::position::Span;
use parcc_model::program::{FunctionId, SymbolId};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Uses {
    /// Where each global variable is named.
    pub names: FxHashMap<SymbolId, Vec<(FunctionId, ValueId)>>,
    /// What each function reads itself or through the library.
    reads: IndexVec<FunctionId, Objects>,
}

impl WholeProgram {
    pub(super) fn uses(&self) -> &Uses {
        self.uses.get_or_init(|| {
            let mut names = FxHashMap::<_, Vec<_>>::default();
            for (id, function) in self.program.functions.iter_enumerated() {
                for (_, value) in function.body.placed() {
                    if let Op::Symbol(symbol) = function.body[value].op
                        && self.program.symbols[symbol].data().is_some()
                    {
                        names.entry(symbol).or_default().push((id, value));
                    }
                }
            }
            Uses {
                names,
                reads: self.program.functions.indices().map(|id| self.reads_of(id, None)).collect(),
            }
        })
    }

    /// What a function reads, apart from a statement.
    fn reads_of(&self, function: FunctionId, statement: Option<Span>) -> Objects {
        let (body, mut found) = (&self.program.functions[function].body, Objects::default());
        for (_, value) in body
            .placed()
            .filter(|&(_, it)| statement.is_none_or(|it_is| !it_is.contains(body[it].anchor)))
        {
            let model = self.model_of(body, value);
            let frees =
                model.is_some_and(|model| model.use_of(0) == Use::Frees && !model.allocates());
            if model.is_some() && !frees || matches!(body[value].op, Op::Load(_) | Op::Copy) {
                effects_of(self, &self.summaries, body, value, None, &mut |effect| match effect {
                    Effect::Access {
                        target:
                            Target::Bytes(address, _)
                            | Target::Counted(address, _)
                            | Target::Around(address),
                        is_write,
                        ..
                    } if !is_write || model.is_some() => {
                        found.add(&self.points_to.objects(function, address))
                    }
                    _ => {}
                });
            }
        }
        found
    }

    /// The functions that may read some objects while a statement is not running. `None` if code
    /// without IR may.
    pub(crate) fn other_readers(
        &self,
        objects: &Objects,
        host: FunctionId,
        statement: Span,
    ) -> Option<Vec<FunctionId>> {
        let inside = self.running_only_in(host, statement);
        let reads = |&function: &FunctionId| {
            !inside.contains(&function)
                && self.uses().reads[function].meets(objects)
                && (function != host || self.reads_of(host, Some(statement)).meets(objects))
        };
        let is_private = !self.points_to.escaped().meets(objects) && !self.calls.is_recursive[host];
        is_private.then(|| self.program.functions.indices().filter(reads).collect())
    }

    /// Whether some objects are read only while a function runs, which only the project's code calls.
    pub(crate) fn is_read_only_under(&self, objects: &Objects, host: FunctionId) -> bool {
        let anchors =
            self.program.functions[host].body.instructions.iter().map(|it| Span::from(it.anchor));
        let inside = anchors
            .reduce(Span::hull)
            .map(|text| self.running_only_in(host, text))
            .unwrap_or_default();
        let is_outside = |it: &FunctionId| *it != host && !inside.contains(it);
        let mut own_symbols =
            self.program.symbols.iter_enumerated().filter(|it| it.1.definitions().contains(&host));
        !self.points_to.escaped().meets(objects)
            && !own_symbols.any(|it| self.points_to.has_escaped(it.0))
            && self
                .program
                .functions
                .indices()
                .filter(is_outside)
                .all(|it| !self.uses().reads[it].meets(objects))
    }

    /// The functions, other than its own, that run only inside a statement.
    fn running_only_in(&self, host: FunctionId, statement: Span) -> FxHashSet<FunctionId> {
        let mut inside = self.reached_from(host, statement);
        inside.remove(&host);
        let called_back: FxHashSet<_> = self
            .program
            .symbols
            .iter_enumerated()
            .filter(|(id, _)| self.points_to.has_escaped(*id))
            .flat_map(|(_, it)| it.definitions())
            .collect();
        loop {
            let is_within = |&(caller, call): &(FunctionId, ValueId)| {
                inside.contains(&caller)
                    || (caller == host
                        && statement.contains(self.program.functions[host].body[call].anchor))
            };
            let is_also_outside = |function: &&FunctionId| {
                called_back.contains(function)
                    || !self.calls.callers[**function].iter().all(is_within)
            };
            let outside: Vec<_> = inside.iter().filter(is_also_outside).copied().collect();
            if outside.is_empty() {
                return inside;
            }
            inside.retain(|function| !outside.contains(function));
        }
    }

    /// Whether only the main thread and parcc's own workers can come upon a global.
    pub(crate) fn is_single_threaded(&self, global: SymbolId) -> bool {
        let mut users = self.uses().names.get(&global).into_iter().flatten();
        self.calls_to(&THREAD_STARTERS).next().is_none()
            && !users.any(|user| self.is_called_back(user.0))
    }

    /// The global variables that a statement or its callees name.
    pub(crate) fn globals_named(
        &self,
        host: FunctionId,
        statement: Span,
    ) -> impl Iterator<Item = SymbolId> {
        let reached = self.reached_from(host, statement);
        let is_inside = move |&(function, value): &(FunctionId, ValueId)| {
            reached.contains(&function)
                || (function == host
                    && statement.contains(self.program.functions[host].body[value].anchor))
        };
        self.uses()
            .names
            .iter()
            .filter(move |(_, users)| users.iter().any(&is_inside))
            .map(|(symbol, _)| *symbol)
    }

    /// Whether workers may allocate: not so if the program brings its own `malloc`.
    pub(crate) fn has_library_allocator(&self) -> bool {
        self.program
            .symbols
            .iter()
            .all(|symbol| symbol.name != "malloc" || symbol.definitions().is_empty())
    }
}
