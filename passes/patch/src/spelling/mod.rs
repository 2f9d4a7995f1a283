//! Writes the tests of a guard as C or C++ that is valid just before the loop.

mod numbers;
mod places;

use crate::Site;
use itertools::Itertools;
use parcc_model::atom::{Atom, Constant, Definition};
use parcc_model::guard::{Extent, Fact, Range, Test};
use parcc_model::ir::Variable;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::plan::Plan;
use parcc_model::poly::Poly;
use parcc_model::proof::Proof;
use parcc_model::syntax::{Named, Shape};
use places::{Pointer, Scalar};

pub type Spelled<T> = Result<T, Obstacle>;

pub struct Speller<'s> {
    site: &'s Site<'s>,
    proof: &'s Proof,
    /// The conditions so far, in the order in which they must be tested.
    conditions: Vec<String>,
    /// The pointers whose ranges they compare.
    pub compared: Vec<String>,
    /// The cells whose reading is being prepared.
    reading: Vec<Atom>,
    /// Only the size of the result matters.
    is_rough: bool,
}

impl<'s> Speller<'s> {
    pub fn new(site: &'s Site<'s>, proof: &'s Proof) -> Self {
        Self {
            site,
            proof,
            conditions: Vec::new(),
            compared: Vec::new(),
            reading: Vec::new(),
            is_rough: false,
        }
    }

    pub fn conditions(&self) -> &[String] {
        &self.conditions
    }

    /// Adds a test that the loop has enough work, if that can be told and is in doubt.
    pub fn threshold(&mut self, plan: &Plan) -> bool {
        let (mut factors, mut typical) = (Vec::new(), 1.0);
        for work in plan.work.iter().filter(|work| work.typical >= 1.0) {
            let mut trial = Speller { is_rough: true, ..Speller::new(self.site, self.proof) };
            let rough = work.trips.keep_terms(|atoms| {
                !atoms.is_empty() || work.typical < 8.0 * work.trips.constant_term().abs() as f64
            });
            if let (Ok(factor), true) = (trial.sum(&rough), trial.conditions.is_empty()) {
                factors.push(factor);
                typical *= work.typical;
            }
        }
        // A loop that pays in the profile must not be switched off by rounding.
        let least = typical
            * if plan.break_even < 1.0 { plan.break_even.min(0.5) } else { plan.break_even };
        if factors.is_empty() || !(2.0..1e15).contains(&least) {
            return false;
        }
        let unit = 10f64.powf(least.log10().floor());
        let work = self.product(factors);
        self.require(format!("{} > {}", work.text, ((least / unit).round() * unit) as u64));
        true
    }

    /// A test that stands by itself, before the loop.
    pub fn alone(&self, fact: &Fact) -> Spelled<Option<String>> {
        let mut speller = Speller::new(self.site, self.proof);
        speller.any(std::slice::from_ref(fact))?;
        Ok(Some(speller.conditions.join(" && ")).filter(|test| !test.is_empty()))
    }

    pub fn test(&mut self, test: &Test) -> Spelled<()> {
        match test {
            Test::Unchanged(constant) => match self.constant(constant)? {
                Some(text) => self.require(format!("{text} == {}", constant.built)),
                None => return Ok(()),
            },
            Test::Any(facts) => self.any(facts)?,
            Test::Calls { pointer, function } => match self.scalar(pointer)? {
                Scalar::Plain(pointer, _)
                    if self.site.syntax.scope.iter().all(|it| it.name != *function) =>
                {
                    let scope = if self.site.dialect.is_cxx && !function.starts_with(':') {
                        "::"
                    } else {
                        ""
                    };
                    self.require(format!("{pointer} == &{scope}{function}"))
                }
                _ => return Err(self.nameless(&format!("`{function}`"))),
            },
            Test::Apart { first, second, may_be_identical } => {
                let ((a, a_range), (b, b_range)) = (self.range(first)?, self.range(second)?);
                let apart = format!("PARCC_APART({a}, {a_range}, {b}, {b_range})");
                self.require(if *may_be_identical {
                    format!("(PARCC_SAME({a}, {b}) || {apart})")
                } else {
                    apart
                });
                self.compared.extend([a, b]);
            }
        }
        Ok(())
    }

    /// The declaration of a variable, if its name means it at the loop.
    pub fn variable(&self, variable: &Variable, symbol: Option<&str>) -> Spelled<&'s Named> {
        let scope = &self.site.syntax.scope;
        let is_it = |named: &Named| {
            let (at, wanted) = (named.declared, variable.declared);
            let is_declared_there = (at.file, at.line) == (wanted.file, wanted.line)
                && (at.column == wanted.column || (wanted.column == 0 && named.is_static));
            named.name.rsplit("::").next() == Some(&variable.name)
                && (is_declared_there
                    || named.name == "this"
                    || (symbol.is_some() && named.symbol.as_deref() == symbol))
        };
        let is_same_variable = |a: &Named, b: &Named| {
            a.declared == b.declared || (a.symbol.is_some() && a.symbol == b.symbol)
        };
        let found = scope.iter().rfind(|named| is_it(named));
        let innermost = found.and_then(|found| {
            scope
                .iter()
                .rfind(|named| named.name == found.name)
                .filter(|named| is_same_variable(named, found))
        });
        // Name lookup in C++ may find a member, or a namesake in another namespace, before a global.
        let is_namesake = |named: &Named, other: &Named| {
            other.name != named.name
                && other.name.rsplit("::").next() == Some(&variable.name)
                && !is_same_variable(named, other)
        };
        innermost
            .filter(|named| {
                !named.is_static
                    || !(self.is_member(&named.name)
                        || scope.iter().any(|other| is_namesake(named, other)))
            })
            .ok_or_else(|| self.nameless(&format!("`{}`", variable.name)))
    }

    fn is_member(&self, name: &str) -> bool {
        let types = &self.site.unit.types;
        let this = self
            .site
            .syntax
            .scope
            .iter()
            .find(|named| named.name == "this")
            .map(|this| &types[this.ty].shape);
        matches!(this, Some(Shape::Pointer(class)) if matches!(&types[*class].shape, Shape::Record { members, .. } if members.iter().any(|member| member.name == name)))
    }

    pub fn require(&mut self, condition: String) {
        if !self.conditions.contains(&condition) {
            self.conditions.push(condition);
        }
    }

    fn any(&mut self, facts: &[Fact]) -> Spelled<()> {
        let facts: Vec<_> = facts
            .iter()
            .map(|fact| Ok(Fact { value: self.normalised(&fact.value)?, sign: fact.sign }))
            .try_collect()?;
        if facts.iter().any(|fact| fact.truth() == Some(true)) {
            return Ok(());
        }
        let spelled: Vec<_> = facts
            .iter()
            .filter(|fact| fact.truth().is_none())
            .map(|fact| self.fact(fact))
            .collect();
        let failure = spelled
            .iter()
            .find_map(|fact| fact.clone().err())
            .unwrap_or_else(|| self.nameless("a test that can hold"));
        match &spelled.into_iter().flatten().collect_vec()[..] {
            [] => return Err(failure),
            [only] => self.require(only.clone()),
            several => self.require(format!("({})", several.join(" || "))),
        }
        Ok(())
    }

    /// A pointer, and the first and the end of a range of its elements.
    pub fn range(&mut self, range: &Range) -> Spelled<(String, String)> {
        let pointer = self.pointer(&range.base)?;
        let Some(Extent { start, end }) = &range.extent else {
            let whole = pointer
                .object
                .filter(|_| pointer.is_whole)
                .ok_or_else(|| self.nameless("the size of an array"))?;
            return Ok((format!("&{whole}"), "0, 1".into()));
        };
        let (start, end) = (self.normalised(start)?, self.normalised(end)?);
        let Pointer { mut text, mut target, .. } = pointer;
        loop {
            let shape = &self.site.unit.types[target].shape;
            let in_elements = self.size_of(target, false).and_then(|size| {
                Some((elements(&start, &size, false)?, elements(&end, &size, true)?))
            });
            let (start, end) = match (in_elements, shape) {
                (Some(bounds), _) => bounds,
                (None, Shape::Array(element)) => {
                    (text, target) = (format!("{text}[0]"), *element);
                    continue;
                }
                // In a template, the size of an element differs between copies of the text.
                (None, _) => {
                    text = format!("(const char *){text}");
                    (start, end)
                }
            };
            return Ok((text, format!("{}, {}", self.sum(&start)?.text, self.sum(&end)?.text)));
        }
    }

    /// The text of a constant; `None` if it has none here and no build can change it.
    fn constant(&self, constant: &Constant) -> Spelled<Option<String>> {
        let scope = &self.site.syntax.scope;
        let is_visible = |(name, definition): &(String, Definition)| match definition {
            Definition::Macro(body) => self.site.unit.macros.get(name) == Some(body),
            Definition::Declared(at) => scope
                .iter()
                .rfind(|named| named.name.rsplit("::").next() == Some(name))
                .is_some_and(|named| {
                    named.declared == *at
                        && (named.name == *name
                            || constant
                                .text
                                .as_ref()
                                .is_some_and(|text| text.contains(&named.name)))
                }),
        };
        match constant.text.clone().filter(|_| constant.names.iter().all(is_visible)) {
            None if constant.is_configurable => {
                let names = constant.names.iter().map(|(name, _)| format!("`{name}`")).join(", ");
                Err(Code::Configuration
                    .about(format!("the value of {names}"), &[self.proof.nest[0].span.start]))
            }
            text => Ok(text),
        }
    }

    fn nameless(&self, what: &str) -> Obstacle {
        Code::NoName.about(what, &[self.proof.nest[0].span.start])
    }
}

/// A number of bytes as a number of elements, rounded down or up.
fn elements(bytes: &Poly, size: &Poly, rounds_up: bool) -> Option<Poly> {
    if let Some(applied) =
        bytes.as_atom().and_then(Atom::application).filter(|applied| applied.function.is_extreme())
    {
        return Some(applied.function.of(
            elements(&applied.left, size, rounds_up)?,
            elements(&applied.right, size, rounds_up)?,
        ));
    }
    let (whole, rest) = bytes.divide(size);
    match (rest.as_constant()?, size.as_constant()) {
        (0, _) => Some(whole),
        (rest, Some(size @ 1..)) => {
            Some(whole + if rounds_up { -(-rest).div_euclid(size) } else { rest.div_euclid(size) })
        }
        _ => None,
    }
}
