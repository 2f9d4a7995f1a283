//! The clauses that give variables their roles, and the helper variables that some roles need.

use crate::Site;
use crate::spelling::{Spelled, Speller};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::ir::Variable;
use parcc_model::obstacle::Code;
use parcc_model::plan::{Plan, Schedule};
use parcc_model::position::Position;
use parcc_model::proof::{Reduction, Role};
use parcc_model::syntax::{Named, Shape};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Clauses {
    /// Those of the worksharing loop.
    pub words: Vec<String>,
    /// Statements before and after the parallel region.
    pub prologue: Vec<String>,
    pub epilogue: Vec<String>,
    /// The variables that each thread starts with a copy of, and what it then does with them, in turn.
    pub copied: Vec<String>,
    pub in_turn: Vec<String>,
    /// Changes to the loop: an offset in the file, the length of the old text, and the new text.
    pub changes: Vec<(usize, usize, String)>,
}

pub fn clauses(site: &Site, plan: &Plan, speller: &mut Speller) -> Spelled<Clauses> {
    let (proof, mut found) = (&plan.proof, Clauses::default());
    let mut lists: BTreeMap<(u8, String), Vec<String>> = BTreeMap::new();
    let mut list = |rank: u8, opening: &str, name: &str| {
        lists.entry((rank, opening.into())).or_default().push(name.into())
    };
    let form = |problem: String| Code::Form.about(problem, &[proof.nest[0].span.start]);
    if proof.is_counter_used_after {
        list(2, "lastprivate(", &proof.counter.name);
    }
    for (variable, role) in &proof.variables {
        let named = clause_variable(site, speller, variable)
            .ok_or_else(|| form(format!("no clause can copy `{}`", variable.name)))?;
        let name = &named.name;
        // A template's parameter is taken to be compared as what it is.
        if matches!(site.unit.types[named.ty].shape, Shape::Integer { is_signed } if proof.compared.contains(&(variable.clone(), !is_signed)))
        {
            return Err(form(format!("`{name}` is compared with another signedness than its own")));
        }
        match role {
            Role::Private { keeps_first: false, keeps_last: false } => list(0, "private(", name),
            Role::Private { keeps_first, keeps_last } => {
                keeps_first.then(|| list(1, "firstprivate(", name));
                keeps_last.then(|| list(2, "lastprivate(", name));
            }
            Role::LastAssigned(places) => {
                keep_last_assigned(site, name, places, &mut found)
                    .ok_or_else(|| Code::LastValue.about(name, places))?;
            }
            Role::Linear(step) => {
                found.words.push(format!("linear({name}: {})", speller.step(step, named.ty)?))
            }
            // The same reduction of a floating-point type would not be exact.
            Role::Reduction { .. } if named.is_type_configurable => {
                return Err(
                    Code::Configuration.about(format!("the type of `{name}`"), &[named.declared])
                );
            }
            Role::Reduction { operation, may_overflow } => {
                let wrapping = may_overflow.then(|| {
                    wrapping_copy(site, named, &mut found).ok_or_else(|| {
                        form(format!(
                            "its sum `{name}` may overflow, and cannot be renamed where it is used"
                        ))
                    })
                });
                list(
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
                keep_first_best(site, &names, *is_greatest, &mut found);
            }
            Role::Companion(_) => {}
        }
    }
    let schedule = match plan.schedule {
        Schedule::Static => (!found.in_turn.is_empty()).then(|| "schedule(static)".into()),
        Schedule::Dynamic(1) => Some("schedule(dynamic)".into()),
        Schedule::Dynamic(chunk) => Some(format!("schedule(dynamic, {chunk})")),
    };
    let lists =
        lists.into_iter().map(|((_, opening), names)| format!("{opening}{})", names.join(", ")));
    found.words = lists.chain(found.words).chain(schedule).collect();
    Ok(found)
}

/// A name that the file does not use.
pub fn fresh_name(site: &Site, wish: &str) -> String {
    let is_free = |name: &String| {
        !site.text.contains_str(name)
            && !site.unit.macros.contains_key(name)
            && site.syntax.scope.iter().all(|named| named.name != *name)
    };
    (0..)
        .map(|count| wish.replace("::", "_") + &"_".repeat(count))
        .find(is_free)
        .expect("a long enough name is free")
}

/// A copy of a class would run its constructor and destructor.
fn clause_variable<'s>(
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
    (!is_redeclared
        && !matches!(
            site.unit.types[named.ty].shape,
            Shape::Record { is_plain: false, .. } | Shape::Vector(_) | Shape::Reference(_)
        ))
    .then_some(named)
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
    let wide = if site.dialect.is_old { "unsigned long" } else { "unsigned long long" };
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
