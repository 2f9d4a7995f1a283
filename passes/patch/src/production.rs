//! Runs the head of a loop ahead, and its body in parallel for each batch of what the head yields.

use crate::clauses::{Clauses, fresh_name};
use crate::layout::Layout;
use crate::spelling::{Spelled, Speller};
use crate::{Site, body};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::assumption::Assumption;
use parcc_model::ir::Variable;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::plan::Plan;
use parcc_model::proof::Proof;
use parcc_model::remedy::{Input, Producer};
use parcc_model::syntax::{Head, Named, Reference, Shape};
use std::ops::Range;

/// The lines around the parallel loop over one batch.
#[derive(Default)]
pub struct Production {
    start: Vec<u8>,
    declarations: Vec<String>,
    head: Vec<u8>,
    /// The declarations of the body's first statements, and what those do.
    hoisted: Vec<Vec<u8>>,
    leading: Vec<Vec<u8>>,
    gathering: Vec<Vec<u8>>,
    checks: Vec<String>,
    end: Vec<String>,
    limit: String,
    /// Under which a batch uses threads.
    pub conditions: Vec<String>,
    /// What is tested, for the report.
    pub summary: Vec<String>,
}

impl Production {
    pub fn new<'s>(
        site: &'s Site<'s>,
        plan: &'s Plan,
        producer: &Producer,
        speller: &mut Speller<'s>,
        clauses: &mut Clauses,
    ) -> Spelled<Self> {
        let (syntax, proof) = (site.syntax, &plan.proof);
        let Head::Parts { start, test, step, .. } = &syntax.head else {
            return Err(refusal(proof));
        };
        let (count, index) = (body::count_name(site), body::index_name(site));
        let named = |variable: &Variable| {
            let declared = syntax.declared.iter().find(|it| it.declared == variable.declared);
            declared.map_or_else(|| speller.variable(variable, None), Ok)
        };
        let variables: Vec<_> = producer.variables.iter().map(named).try_collect()?;
        let is_scalar = |it: &&Named| {
            matches!(
                site.unit.types[it.ty].shape,
                Shape::Integer { .. } | Shape::Pointer(_) | Shape::Real | Shape::Enumeration
            )
        };
        variables.iter().all(is_scalar).then_some(()).ok_or_else(|| refusal(proof))?;
        let mut found = Self {
            start: site.text[start.clone()].into(),
            limit: plan.batch.to_string(),
            ..Self::default()
        };
        found.declarations.push(format!("{} {count}, {index};", site.dialect.wide()));
        found.conditions.push(format!("{count} > {}", plan.least_batch));

        let (mut recalls, mut names) =
            (Vec::new(), variables.iter().map(|it| it.name.clone()).collect_vec());
        found.hoisted = site
            .declarations(&syntax.body.movable[..producer.leading])
            .ok_or_else(|| refusal(proof))?;
        for statement in &syntax.body.movable[..producer.leading] {
            names.extend(statement.name.clone().map(|name| site.text[name].to_str_lossy().into()));
            found.leading.extend(
                statement
                    .action_start(site.text)
                    .map(|at| site.text[at..statement.bytes.end].into()),
            );
        }
        names.iter().all_unique().then_some(()).ok_or_else(|| refusal(proof))?;
        for name in names.iter().filter(|it| uses(site, proof, it).next().is_some()) {
            let items = fresh_name(site, &format!("{name}_items"));
            found.declarations.push(format!("__typeof__({name}) {items}[{}];", plan.batch));
            found.gathering.push(format!("{items}[{count}] = {name};").into());
            recalls.push(format!("__typeof__({name}) {name} = {items}[{index}];"));
        }
        if let Some((node, reach)) = &producer.node {
            let node = named(node)?;
            let fits = matches!(site.unit.types[node.ty].shape, Shape::Pointer(it) if site.unit.types[it].bytes >= Some(*reach));
            fits.then_some(()).ok_or_else(|| refusal(proof))?;
            found.conditions.push(format!(
                "PARCC_ARE_DISTINCT({}, {count})",
                fresh_name(site, &format!("{}_items", node.name))
            ));
            found.summary.push(format!("each {} of a batch is another node", node.name));
        }
        if let Some(input) = &producer.input {
            recalls.push(found.read(site, plan, input)?);
        }
        if producer.steps_in_body {
            let last = syntax.body.statements.last().ok_or_else(|| refusal(proof))?;
            found
                .gathering
                .push(site.text[last.1..syntax.body.bytes.end - 1].trim_ascii_end().into());
        }
        found.gathering.push(format!("{count}++;").into());
        let test = Some(&site.text[test.clone()]).filter(|it| !matches!(*it, b"" | b"1" | b"true"));
        found.head = [
            format!("for ({count} = 0; {count} < {}", found.limit).as_bytes(),
            &test.map_or(Vec::new(), |test| [b" && (", test, b")"].concat()),
            if step.is_empty() { b";" } else { b"; " },
            &site.text[step.clone()],
            b") {",
        ]
        .concat();
        clauses.iteration_start.splice(0..0, recalls);
        Ok(found)
    }

    /// Returns the declaration that gives an iteration its copy of the buffer.
    fn read(&mut self, site: &Site, plan: &Plan, input: &Input) -> Spelled<String> {
        // The streams are tested when the first iteration is sure to run.
        let readable = input.readable.iter().map(|cell| (cell.clone(), Vec::new())).collect();
        let proof = Proof { readable, ..plan.proof.clone() };
        let mut speller = Speller::new(site, &proof);
        let buffer = speller.variable(&input.buffer, None)?;
        let (name, count) = (&buffer.name, body::count_name(site));
        let bytes =
            input.bytes.as_ref().map_or(Ok(format!("sizeof {name}")), |it| speller.count(it))?;
        let stream = input
            .stream
            .as_ref()
            .map_or(Ok("stdin".into()), |it| speller.pointer(it).map(|it| it.text))?;
        let is_trusted = proof.assumptions.contains(&Assumption::ReadAhead);
        let regular = (!is_trusted).then(|| format!("parcc_is_regular_file({stream})"));
        let mut tests = regular
            .into_iter()
            .chain([format!("parcc_is_no_standard_output({stream})")])
            .collect_vec();
        for output in &input.outputs {
            tests.push(format!(
                "parcc_are_different_files({stream}, {})",
                speller.pointer(output)?.text
            ));
        }
        let is_pointer = input.bytes.is_some() || uses(site, &proof, name).all(|it| it.decays);
        (is_pointer && speller.conditions().is_empty())
            .then_some(())
            .ok_or_else(|| refusal(&proof))?;

        let items = fresh_name(site, &format!("{name}_items"));
        self.declarations.push(format!(
            "struct parcc_buffers {items} = parcc_open_buffers({bytes}, {}, {});",
            plan.batch, plan.buffer_megabytes
        ));
        self.limit = format!("{items}.limit");
        self.checks.push(format!("if ({count} == 0 && {})", tests.join(" && ")));
        self.checks.push(format!("{items}.limit = {items}.capacity;"));
        self.gathering.push(
            format!("__builtin_memcpy(PARCC_BUFFER({items}, {count}), {name}, {items}.size);")
                .into(),
        );
        self.end.push(format!("__builtin_free({items}.all);"));
        self.summary.push(format!(
            "{stream} is {}not an output",
            if is_trusted { "" } else { "a regular file, and " }
        ));
        Ok(format!(
            "__typeof__(&*{name}) {name} = (__typeof__({name}))PARCC_BUFFER({items}, {});",
            body::index_name(site)
        ))
    }

    /// Writes all up to the parallel loop.
    pub fn open(&self, layout: &mut Layout) {
        if !self.start.is_empty() {
            layout.line([&self.start[..], b";"].concat());
            layout.open("{");
        }
        self.hoisted.iter().for_each(|line| layout.line(line));
        self.declarations.iter().for_each(|line| layout.line(line));
        layout.open("do {");
        layout.line(&self.head);
        layout.deepen();
        self.leading.iter().for_each(|text| layout.inner_statement(text));
        if let [test, action] = &self.checks[..] {
            layout.open(test);
            layout.line(action);
            layout.leave();
        }
        self.gathering.iter().for_each(|line| layout.statement(line));
        layout.close("}");
    }

    pub fn close(&self, site: &Site, layout: &mut Layout) {
        layout.close(&format!("}} while ({} == {});", body::count_name(site), self.limit));
        self.end.iter().for_each(|line| layout.line(line));
        if !self.start.is_empty() {
            layout.close("}");
        }
    }
}

/// The statements of the body that the producer takes over, with the space after them.
pub fn leading(site: &Site, proof: &Proof) -> Range<usize> {
    let (body, count) =
        (&site.syntax.body, proof.remedies.producer.as_ref().map_or(0, |it| it.leading));
    let start = |index: usize| body.statements.get(index).map_or(body.bytes.start, |it| it.1);
    start(0)..start(count)
}

/// Where the rest of the body has a name.
fn uses<'s>(
    site: &'s Site,
    proof: &Proof,
    name: &'s str,
) -> impl Iterator<Item = &'s Reference> + use<'s> {
    let rest = leading(site, proof).end..site.syntax.body.bytes.end;
    site.syntax.references.iter().filter(move |it| {
        name.rsplit("::").next() == Some(&it.name) && rest.contains(&it.expanded_at)
    })
}

fn refusal(proof: &Proof) -> Obstacle {
    Code::Remedy.about("run its head ahead", &[proof.nest[0].span.start])
}
