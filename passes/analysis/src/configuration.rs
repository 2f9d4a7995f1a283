//! Traces a region's constants to the macros that they were written with.
//!
//! A constant that can be traced stays symbolic, so the proof holds for any value of its macros. One
//! that the compiler has folded away is pinned: the guard tests that it is what it was.

use crate::Surroundings;
use crate::region::Region;
use itertools::Itertools;
use parcc_model::atom::{Atom, Constant, Storage};
use parcc_model::ir::{Body, Op, SlotId, Type, Variable};
use parcc_model::poly::Poly;
use parcc_model::position::{FileId, Position, Span};
use parcc_model::syntax::{ConstantUse, Dimension, Purpose, UnitSyntax};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Default)]
pub struct Configuration {
    /// How the integer at a place is written, where that is not as a plain number.
    written: FxHashMap<(Position, i64), Written>,
    /// The ways in which each dimension is written.
    lengths: BTreeMap<Dimension, BTreeSet<Poly>>,
    pub pins: Vec<Arc<Constant>>,
    pub ties: Vec<String>,
    /// The code before the statement may be different in another configuration.
    pub is_context_unsure: bool,
    /// Text outside the statement that another configuration may turn into code.
    hidden: Vec<Hidden>,
}

struct Hidden {
    text: Span,
    is_in_host: bool,
    pins: Vec<Arc<Constant>>,
    tie: Option<String>,
}

impl Hidden {
    /// A tie to one compiler would leave the other without threads.
    fn is_up_to_compiler(&self) -> bool {
        self.tie.as_ref().is_some_and(|tie| tie.contains("__clang__"))
    }
}

pub enum Written {
    As(Poly),
    /// With some of these, in a way that a polynomial cannot say.
    With(Vec<Arc<Constant>>),
}

impl Configuration {
    pub fn new(region: &Region, units: &[&UnitSyntax]) -> Self {
        let program = &region.whole.program;
        let text_around =
            |at: Position| units.iter().flat_map(move |unit| unit.functions_around(at));
        let callees = region.whole.reached_from(region.host, region.span);
        let mut reach = vec![region.span];
        reach.extend(
            callees
                .iter()
                .flat_map(|&callee| text_around(program.functions[callee].position))
                .unique(),
        );
        let before: Vec<_> = text_around(region.span.start)
            .map(|text| Span { start: text.start, end: region.span.start })
            .collect();
        let meets = |spans: &[Span], other: &Span| {
            spans.iter().any(|span| span.start <= other.end && other.start <= span.end)
        };

        let uses = units
            .iter()
            .flat_map(|unit| &unit.constants)
            .filter(|used| meets(&reach, &used.user) || meets(&before, &used.user));
        let uses: Vec<_> = uses.collect();
        let mut configuration = Self::default();
        let bodies = callees.iter().map(|&callee| &program.functions[callee].body);
        let traced = configuration
            .trace(&uses, bodies.chain([&region.body, &program.functions[region.host].body]));
        for used in uses.iter().filter(|used| {
            used.purpose != Purpose::Value && !traced.contains(&(used.user, used.value))
        }) {
            if reach.iter().any(|span| span.contains(used.user.start)) {
                configuration.pins.extend(macros_in(&used.written));
            } else {
                configuration.is_context_unsure |= used.written.degree() > 0;
            }
        }
        for conditional in units.iter().flat_map(|unit| &unit.conditionals) {
            // A group that holds all of a function decides only whether it exists.
            let is_inside = |span: &Span| {
                reach.iter().any(|outer| outer.contains(span.start) || outer.contains(span.end))
            };
            if conditional.decides.iter().any(is_inside) {
                configuration.ties.push(conditional.choice.clone());
            }
            configuration.is_context_unsure |= conditional
                .decides
                .iter()
                .any(|span| before.iter().any(|outer| outer.contains(span.end)));
        }
        let host: Vec<_> = text_around(region.span.start).copied().collect();
        let mut hide = |text: Span, pins, tie| {
            if !region.span.contains(text.start) && !text.contains(region.span.start) {
                configuration.hidden.push(Hidden {
                    text,
                    is_in_host: meets(&host, &text),
                    pins,
                    tie,
                });
            }
        };
        for unit in units {
            let choices = unit
                .constants
                .iter()
                .filter(|used| used.purpose == Purpose::Control && used.written.degree() > 0);
            choices.for_each(|used| hide(used.governs, macros_in(&used.written).collect(), None));
            for conditional in unit
                .conditionals
                .iter()
                .filter(|conditional| !conditional.choice.contains("_OPENMP"))
            {
                conditional
                    .decides
                    .iter()
                    .for_each(|&text| hide(text, Vec::new(), Some(conditional.choice.clone())));
            }
        }
        for (dimension, written) in units.iter().flat_map(|unit| &unit.lengths) {
            configuration.lengths.entry(dimension.clone()).or_default().insert(written.clone());
        }
        configuration
    }

    /// The pins and ties that keep out text which might read one of `dropped` after the loop, or point
    /// one of the loop's pointers elsewhere before it.
    pub fn hiding(
        &self,
        region: &Region,
        dropped: &[&Variable],
        surroundings: &dyn Surroundings,
    ) -> (Vec<Arc<Constant>>, Vec<String>) {
        let body = &region.body;
        let pointers = region.values().filter_map(|value| match body[value].op {
            Op::Get(slot) if body[value].ty == Type::Pointer => Some(&body.slots[slot].variable),
            _ => None,
        });
        let pointers: Vec<_> = pointers.unique().collect();
        let matters = |hidden: &&Hidden| {
            let is_named = |variable: &&Variable| {
                !region.span.contains(variable.declared)
                    && surroundings.mentions(hidden.text, &variable.name)
            };
            let is_global = |variable: &Variable| {
                region.lifted.iter().any(|lifted| {
                    lifted.variable == *variable && matches!(lifted.storage, Storage::Global(_))
                })
            };
            let is_in_outer_loop = region.cfg.loops[region.id].parent.is_some();
            let is_after =
                hidden.is_in_host && (hidden.text.start > region.span.start || is_in_outer_loop);
            let is_before =
                hidden.is_in_host && (hidden.text.start < region.span.start || is_in_outer_loop);
            dropped.iter().any(|variable| (is_after || is_global(variable)) && is_named(variable))
                || (is_before && !hidden.is_up_to_compiler() && pointers.iter().any(is_named))
        };
        let found = self.hidden.iter().filter(matters);
        (
            found.clone().flat_map(|hidden| hidden.pins.clone()).collect(),
            found.filter_map(|hidden| hidden.tie.clone()).collect(),
        )
    }

    /// Whether another configuration may have code that uses a variable.
    pub fn may_hide(&self, variable: &Variable, surroundings: &dyn Surroundings) -> bool {
        self.hidden.iter().any(|hidden| surroundings.mentions(hidden.text, &variable.name))
    }

    /// `None` for a plain number.
    pub fn written(&self, position: Position, value: i64) -> Option<&Written> {
        self.written.get(&(position, value))
    }

    /// The ways in which a dimension may be written, the one that stands for it first.
    pub fn spellings(&self, dimension: &Dimension) -> Vec<Poly> {
        let (built, all) = (
            Poly::from(i128::from(dimension.lengths[0])),
            self.lengths.get(dimension).into_iter().flatten(),
        );
        let first = all.clone().next().filter(|_| all.clone().all(is_symbolic)).cloned();
        [first.unwrap_or(built)].into_iter().chain(all.cloned()).unique().collect()
    }

    pub fn symbolic_lengths(&self) -> Vec<(Dimension, Poly)> {
        self.lengths
            .keys()
            .map(|it| (it.clone(), self.spellings(it).swap_remove(0)))
            .filter(|it| it.1.degree() > 0)
            .collect()
    }

    /// The loop's pointers that gcc may see set in another way than clang does.
    pub fn unsure_pointers(
        &self,
        region: &Region,
        surroundings: &dyn Surroundings,
    ) -> FxHashSet<SlotId> {
        let by_compiler =
            self.hidden.iter().filter(|hidden| hidden.is_in_host && hidden.is_up_to_compiler());
        let is_named =
            |name: &str| by_compiler.clone().any(|hidden| surroundings.mentions(hidden.text, name));
        let slots = region.body.slots.iter_enumerated();
        slots
            .filter(|(_, slot)| slot.part.ty == Type::Pointer && is_named(&slot.variable.name))
            .map(|it| it.0)
            .collect()
    }

    /// Gives each integer to the innermost use with its value. Returns the uses that got just one.
    fn trace<'b>(
        &mut self,
        uses: &[&ConstantUse],
        bodies: impl Iterator<Item = &'b Body>,
    ) -> FxHashSet<(Span, i64)> {
        // The IR does not say whether a 32-bit constant is signed.
        let key = |file: FileId, value: i64| (file, value as i32);
        let operands = uses.iter().filter(|used| used.purpose != Purpose::Control);
        let by_value = operands.into_group_map_by(|used| key(used.user.start.file, used.value));
        let integers = bodies.flat_map(|body| {
            body.placed()
                .filter_map(|(_, value)| Some((body[value].position, body.integer(value)?)))
        });
        let innermost = integers.unique().filter_map(|integer @ (position, value)| {
            let around = by_value
                .get(&key(position.file, value))?
                .iter()
                .filter(|used| used.user.contains(position));
            let used =
                around.max_by_key(|used| (used.user.start, std::cmp::Reverse(used.user.end)))?;
            Some(((used.user, used.value), integer))
        });
        let mut traced = FxHashSet::default();
        for ((user, value), integers) in innermost.into_group_map() {
            let alike =
                by_value[&key(user.start.file, value)].iter().filter(|used| used.user == user);
            let forms: Vec<_> = alike.map(|used| &used.written).unique().collect();
            let is_clear = forms.len() == 1
                && integers.len() == 1
                && integers[0].1 == value
                && is_symbolic(forms[0]);
            traced.extend(is_clear.then_some((user, value)));
            for integer in
                integers.into_iter().filter(|_| forms.iter().any(|form| form.degree() > 0))
            {
                let macros = || forms.iter().flat_map(|form| macros_in(form)).collect();
                self.written.insert(
                    integer,
                    if is_clear { Written::As(forms[0].clone()) } else { Written::With(macros()) },
                );
            }
        }
        traced
    }
}

pub fn macros_in(value: &Poly) -> impl Iterator<Item = Arc<Constant>> + '_ {
    value.atoms().filter_map(|atom| match atom {
        Atom::Macro(constant) => Some(constant.clone()),
        _ => None,
    })
}

fn is_symbolic(value: &Poly) -> bool {
    macros_in(value).all(|constant| constant.text.is_some() && !constant.is_size)
}
