//! The clauses that give variables their roles, and the helper variables that some roles need.

use crate::body::{self, Change};
use crate::copies::{Copier, MOST_BYTES_ON_STACK};
use crate::spelling::{Spelled, Speller};
use crate::{Insertion, Site, ordering, recursion, updates};
use itertools::Itertools;
use parcc_model::ir::{Part, Variable};
use parcc_model::obstacle::Code;
use parcc_model::plan::{Plan, Schedule};
use parcc_model::position::Position;
use parcc_model::proof::{Proof, Reduction, Role};
use parcc_model::syntax::{Member, Named, Shape};
use std::collections::BTreeMap;

/// The parts of the parallel version of a loop, in the order in which they run.
#[derive(Default)]
pub struct Clauses {
    pub prologue: Vec<String>,
    /// The variables that each thread starts with a copy of: ordinary ones, and `threadprivate` ones.
    pub copied: Vec<String>,
    pub copied_in: Vec<String>,
    pub thread_declarations: Vec<String>,
    pub thread_start: Vec<String>,
    /// The clauses of the worksharing loop.
    pub words: Vec<String>,
    lists: BTreeMap<(u8, String), Vec<String>>,
    /// In a clause of `parallel for`, clang reads garbage for a variable that the body does not name.
    must_split: bool,
    pub iteration_start: Vec<String>,
    pub iteration_end: Vec<String>,
    pub before_last: Vec<String>,
    /// Each iteration must know whether it is the last.
    pub counts_down: bool,
    pub frame: ordering::Frame,
    /// What a thread does without waiting for the others to finish the loop.
    pub after_loop: Vec<String>,
    /// What one thread does at a time: in any order, and in that of their iterations.
    pub exclusive: Vec<String>,
    pub in_turn: Vec<String>,
    pub thread_end: Vec<String>,
    pub epilogue: Vec<String>,
    pub changes: Vec<Change>,
    pub elsewhere: Vec<Insertion>,
}

impl Clauses {
    /// Adds a name to the clause that starts with `opening`. Clauses stand in the order of their ranks.
    pub fn list(&mut self, rank: u8, opening: &str, name: &str) {
        self.lists.entry((rank, opening.into())).or_default().push(name.into())
    }

    pub fn privatise(&mut self, name: &str, keeps_first: bool, keeps_last: bool) {
        let clauses = [
            (!keeps_first && !keeps_last, "private("),
            (keeps_first, "firstprivate("),
            (keeps_last, "lastprivate("),
        ];
        (0..)
            .zip(clauses)
            .filter(|it| it.1.0)
            .for_each(|(rank, clause)| self.list(rank, clause.1, name));
    }

    pub fn keeps_last_values(&self) -> bool {
        self.lists.keys().any(|it| it.1 == "lastprivate(")
    }

    /// Whether the loop needs a region of its own around it.
    pub fn has_thread_code(&self) -> bool {
        self.must_split
            || [&self.thread_declarations, &self.thread_start, &self.in_turn]
                .iter()
                .any(|lines| !lines.is_empty())
    }
}

pub fn clauses<'s>(
    site: &'s Site<'s>,
    plan: &'s Plan,
    speller: &mut Speller<'s>,
) -> Spelled<Clauses> {
    let (proof, mut found) = (&plan.proof, Clauses::default());
    proof
        .counter
        .iter()
        .filter(|_| proof.is_counter_used_after)
        .for_each(|it| found.privatise(&it.name, false, true));
    give_roles(site, proof, speller, &mut found)?;
    proof
        .remedies
        .copies
        .iter()
        .try_for_each(|copied| Copier { site, proof, speller, found: &mut found }.copy(copied))?;
    proof
        .remedies
        .totals
        .iter()
        .try_for_each(|updates| updates::total(site, proof, updates, &mut found))?;
    updates::defer(site, plan, &mut found)?;
    ordering::prepare(site, plan, &mut found);
    if proof.is_recursive {
        let (copy, changes) = recursion::cut_off(site, proof)?;
        found.elsewhere.extend(copy);
        found.changes.extend(changes);
    }
    if found.counts_down || !found.before_last.is_empty() {
        let left = fresh_name(site, "iterations_left");
        let trips = proof.nest[0].trips.as_ref().filter(|_| proof.counter.is_some());
        let count =
            trips.map_or_else(|| Ok(body::count_name(site)), |trips| speller.count(trips))?;
        found.prologue.push(format!("{} {left} = {count};", site.dialect.wide()));
        // clang multiplies a narrower step in the counter's type, made unsigned.
        found.words.push(format!("linear({left}: ({})-1)", site.dialect.wide()));
        let last = found.before_last.iter().map(|line| format!("    {line}"));
        found.iteration_start.extend(match found.before_last.is_empty() {
            true => vec![format!("{left}--;")],
            false => {
                [format!("if (--{left} == 0) {{ /* The last one leaves its scratch behind. */")]
                    .into_iter()
                    .chain(last)
                    .chain(["}".into()])
                    .collect()
            }
        });
    }
    // With work stealing, libomp forgets which thread ran the last iteration.
    let needs_last =
        found.keeps_last_values() || found.words.iter().any(|it| it.starts_with("linear("));
    let dynamic =
        if needs_last && proof.remedies.ordered.as_ref().is_none_or(|it| it.tail().is_none()) {
            "monotonic: dynamic"
        } else {
            "dynamic"
        };
    let schedule = match plan.schedule {
        Schedule::Static => (!found.in_turn.is_empty() || !found.before_last.is_empty())
            .then(|| "schedule(static)".into()),
        Schedule::Dynamic(1) => Some(format!("schedule({dynamic})")),
        Schedule::Dynamic(chunk) => Some(format!("schedule({dynamic}, {chunk})")),
        Schedule::InTurns(chunk) => Some(format!(
            "schedule(static, {chunk}){}",
            if found.after_loop.is_empty() { "" } else { " nowait" }
        )),
    };
    let lists =
        found.lists.iter().map(|((_, opening), names)| format!("{opening}{})", names.join(", ")));
    found.words = lists.chain(found.words.clone()).chain(schedule).collect();
    Ok(found)
}

fn give_roles(
    site: &Site,
    proof: &Proof,
    speller: &mut Speller,
    found: &mut Clauses,
) -> Spelled<()> {
    let form = |problem: String| Code::Form.about(problem, &[proof.nest[0].span.start]);
    for (variable, role) in proof.variables.iter().filter(|it| it.1 != Role::InOrder) {
        if let Role::SummedParts(parts) = role {
            let named = named_variable(site, speller, variable);
            named.and_then(|named| sum_parts(site, named, parts, found)).ok_or_else(|| {
                Code::Remedy.about(format!("copy `{}`", variable.name), &[proof.nest[0].span.start])
            })?;
            continue;
        }
        // A copy of a class would run its constructor and destructor.
        let can_copy = |named: &&Named| {
            !matches!(
                site.unit.types[named.ty].shape,
                Shape::Record { is_plain: false, .. }
                    | Shape::Vector(_)
                    | Shape::Sequence(_)
                    | Shape::Reference(_)
            )
        };
        let in_head = site.syntax.declared.iter().find(|named| named.declared == variable.declared);
        let named = in_head
            .or_else(|| named_variable(site, speller, variable))
            .filter(can_copy)
            .ok_or_else(|| form(format!("no clause can copy `{}`", variable.name)))?;
        let name = &named.name;
        // A template's parameter is taken to be compared as what it is.
        if matches!(site.unit.types[named.ty].shape, Shape::Integer { is_signed } if proof.compared.contains(&(variable.clone(), !is_signed)))
        {
            return Err(form(format!("`{name}` is compared with another signedness than its own")));
        }
        match role {
            Role::Private { keeps_first, keeps_last } => {
                found.privatise(name, *keeps_first, *keeps_last)
            }
            Role::LastAssigned(places) => {
                keep_last_assigned(site, name, places, found)
                    .ok_or_else(|| Code::LastValue.about(name, places))?;
            }
            Role::Linear(step) => {
                let text = speller.step(step, named.ty)?;
                let is_in_body = |word: &str| {
                    site.syntax.references.iter().any(|it| {
                        it.name == word && site.syntax.body.bytes.contains(&it.expanded_at)
                    })
                };
                let is_hidden = |word: &str| {
                    site.syntax.scope.iter().any(|it| it.name == word) && !is_in_body(word)
                };
                found.must_split |= text.contains(['.', '>', '*'])
                    || text.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_hidden);
                found.words.push(format!("linear({name}: {text})"))
            }
            // The same reduction of a floating-point type would not be exact.
            Role::Reduction { .. } if named.is_type_configurable => {
                return Err(
                    Code::Configuration.about(format!("the type of `{name}`"), &[named.declared])
                );
            }
            Role::Reduction { operation, may_overflow } => {
                let wrapping = may_overflow.then(|| {
                    wrapping_copy(site, named, found).ok_or_else(|| {
                        form(format!(
                            "its sum `{name}` may overflow, and cannot be renamed where it is used"
                        ))
                    })
                });
                found.list(
                    4,
                    &format!("reduction({}: ", operator(*operation)),
                    &wrapping.transpose()?.unwrap_or(name.clone()),
                );
            }
            Role::Extreme { is_greatest } => {
                let companions = proof
                    .variables
                    .iter()
                    .filter(|other| other.1 == Role::Companion(variable.clone()));
                let names = [name.clone()]
                    .into_iter()
                    .chain(companions.map(|other| other.0.name.clone()))
                    .collect_vec();
                keep_first_best(site, &names, *is_greatest, found);
            }
            Role::Companion(_) | Role::InOrder | Role::SummedParts(_) => {}
        }
    }
    Ok(())
}

/// A name that the file does not use.
pub fn fresh_name(site: &Site, wish: &str) -> String {
    let is_free = |name: &String| {
        !site
            .text
            .split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
            .any(|word| word == name.as_bytes())
            && !site.unit.macros.contains_key(name)
            && site.syntax.scope.iter().all(|named| named.name != *name)
    };
    (0..)
        .map(|count| wish.replace("::", "_") + &"_".repeat(count))
        .find(is_free)
        .expect("a long enough name is free")
}

/// The declaration of a variable that a clause can name.
pub fn named_variable<'s>(
    site: &Site,
    speller: &Speller<'s>,
    variable: &Variable,
) -> Option<&'s Named> {
    let symbol =
        site.program.symbols.iter().find(|symbol| {
            symbol.data().is_some_and(|data| data.variable.as_ref() == Some(variable))
        });
    let named = speller.variable(variable, symbol.map(|symbol| &*symbol.name)).ok()?;
    // A clause does not reach a declaration of the same variable inside the loop.
    let mut references = site.syntax.references.iter();
    let is_redeclared = references.any(|other| {
        other.name == variable.name && other.is_static && other.declared != named.declared
    });
    let is_aliased = named.is_static && site.unit.aliased.contains(&variable.name);
    (!is_redeclared && !is_aliased).then_some(named)
}

fn operator(operation: Reduction) -> &'static str {
    match operation {
        Reduction::Sum => "+",
        Reduction::Product => "*",
        Reduction::And => "&",
        Reduction::Or => "|",
        Reduction::Xor => "^",
        Reduction::Min => "min",
        Reduction::Max => "max",
    }
}

/// A thread's share of a signed sum can overflow where the whole does not, so it is made unsigned.
fn wrapping_copy(site: &Site, named: &Named, found: &mut Clauses) -> Option<String> {
    let (name, copy) = (&named.name, fresh_name(site, &format!("{}_wrapping", named.name)));
    let wide = format!("unsigned {}", site.dialect.wide());
    for reference in
        site.syntax.references.iter().filter(|reference| {
            reference.declared == named.declared && name.ends_with(&reference.name)
        })
    {
        found.changes.push((reference.offset?, reference.name.len(), copy.clone()));
    }
    found.prologue.push(format!("{wide} {copy} = ({wide}){name};"));
    found.epilogue.push(format!("{name} = ({}){copy};", type_of(site, name)));
    found.changes.iter().any(|changes| changes.2 == copy).then_some(copy)
}

/// Each thread adds to a copy of a structure, and then adds that to the original.
fn sum_parts(site: &Site, named: &Named, parts: &[Part], found: &mut Clauses) -> Option<()> {
    let (name, types) = (&named.name, &site.unit.types);
    let Shape::Record { members, is_plain } = &types[named.ty].shape else { return None };
    types[named.ty].bytes.filter(|&bytes| bytes <= MOST_BYTES_ON_STACK)?;
    let member = |part: &Part| {
        let is_it = |it: &&Member| {
            it.offset == part.offset
                && types[it.ty].bytes == Some(part.bytes)
                && matches!(types[it.ty].shape, Shape::Integer { .. })
        };
        members.iter().filter(|it| it.is_public).find(is_it).map(|it| &it.name)
    };
    let members: Vec<_> = parts.iter().map(member).collect::<Option<_>>()?;
    let all = fresh_name(site, &format!("{name}_all"));
    found.prologue.push(format!("{} *{all} = &{name};", type_of(site, name)));
    found.prologue.extend((!is_plain).then(|| {
        format!(
            "static_assert(__is_trivially_copyable(decltype({name})), \"each thread copies it\");"
        )
    }));
    found.copied.push(name.clone());
    let zeros = members.iter().map(|member| format!("{name}.{member} = 0;")).join(" ");
    // `|` stops the build if a flag has made a member a floating-point number.
    let sums =
        members.iter().map(|member| format!("{all}->{member} += {name}.{member} | 0;")).join(" ");
    found.thread_start.push(format!("if (&{name} != {all}) {{ {zeros} }}"));
    found.exclusive.push(format!("if (&{name} != {all}) {{ {sums} }}"));
    Some(())
}

/// Threads offer their best values in the order of their iterations, to the source's own comparison.
fn keep_first_best(site: &Site, names: &[String], is_greatest: bool, found: &mut Clauses) {
    let copies = names.iter().map(|name| shared_copy(site, name, found)).collect_vec();
    let takes = names.iter().zip(&copies).map(|(name, all)| format!("{all} = {name};")).join(" ");
    found.in_turn.push(format!(
        "if ({} {} {}) {{ {takes} }}",
        names[0],
        if is_greatest { '>' } else { '<' },
        copies[0]
    ));
}

/// `lastprivate(conditional:)` would do, but clang 19 gives garbage where no iteration assigns.
fn keep_last_assigned(
    site: &Site,
    name: &str,
    places: &[Position],
    found: &mut Clauses,
) -> Option<()> {
    let (all, flag) = (shared_copy(site, name, found), fresh_name(site, &format!("{name}_is_set")));
    for place in places {
        let (_, start) =
            site.syntax.assignments.iter().find(|assignment| assignment.0 == *place)?;
        found.changes.push((*start, 0, format!("{flag} = 1, ")));
    }
    found.prologue.push(format!("int {flag} = 0;"));
    found.in_turn.push(format!("if ({flag}) {all} = {name};"));
    found.copied.push(flag);
    Some(())
}

/// Gives each thread its own copy of a variable. Returns the name of the one that they share.
fn shared_copy(site: &Site, name: &str, found: &mut Clauses) -> String {
    let all = fresh_name(site, &format!("{name}_all"));
    found.prologue.push(format!("{} {all} = {name};", type_of(site, name)));
    found.epilogue.push(format!("{name} = {all};"));
    found.copied.push(name.into());
    all
}

fn type_of(site: &Site, name: &str) -> String {
    format!(
        "{}({name})",
        if site.dialect.is_cxx && !site.dialect.is_old { "decltype" } else { "__typeof__" }
    )
}
