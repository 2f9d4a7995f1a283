//! The new text of a sequence of statements that run side by side.

use crate::body::Change;
use crate::clauses::fresh_name;
use crate::layout::Layout;
use crate::spelling::{Spelled, Speller};
use crate::statement::{conjunction, directive};
use crate::{Edit, Site, header, recursion};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::assumption::Assumption;
use parcc_model::obstacle::Code;
use parcc_model::plan::Plan;
use parcc_model::tasks::TaskGraph;
use std::ops::Range;

/// A chain of fused tasks.
struct Task {
    statements: Vec<Vec<u8>>,
    /// The chains that it waits for, by index.
    waits: Vec<usize>,
}

pub fn rewrite(plan: &Plan, graph: &TaskGraph, site: &Site, tie: Option<String>) -> Spelled<Edit> {
    let (proof, syntax, statements) = (&plan.proof, site.syntax, &site.syntax.body.movable);
    let lines = syntax.body.statements.iter().map(|it| it.0.start.line).collect_vec();
    let declarations = site
        .declarations(statements)
        .filter(|_| graph.lines.iter().all(|line| lines.contains(line)));
    let declarations = declarations
        .ok_or_else(|| Code::Remedy.about("move its statements", &[proof.nest[0].span.start]))?;
    let mut speller = Speller::new(site, proof);
    let has_threshold = speller.threshold(plan);
    proof.guard.iter().try_for_each(|test| speller.test(test))?;
    let guard = speller.conditions()[usize::from(has_threshold)..].to_vec();
    let (copy, renames) =
        proof.is_recursive.then(|| recursion::cut_off(site, proof)).transpose()?.unzip();
    // A comment moves with the statement that it follows.
    let ends = statements
        .iter()
        .skip(1)
        .map(|it| site.text[..it.bytes.start].trim_ascii_end().len())
        .chain([syntax.bytes.end]);
    let texts = statements
        .iter()
        .zip(ends)
        .map(|(it, end)| it.action_start(site.text).unwrap_or(it.bytes.end - 1)..end)
        .collect_vec();
    let chains = graph.chains();
    let task = |chain: &Vec<usize>| {
        let own = texts
            .iter()
            .zip(&lines)
            .filter(|it| chain.contains(&graph.task_at(*it.1)) && &site.text[it.0.clone()] != b";");
        let waits = graph
            .needed(chain[0])
            .filter_map(|it| chains.iter().position(|chain| chain.contains(&it)));
        Task {
            statements: own.map(|it| site.text[it.0.clone()].into()).collect(),
            waits: waits.collect(),
        }
    };
    let tasks = chains.iter().map(task).collect_vec();

    let mut layout = Layout::new(site.text, &syntax.bytes);
    tie.iter().for_each(|tie| layout.line(format!("#if {tie}")));
    declarations.iter().for_each(|it| layout.line(it));
    let assumptions =
        proof.assumptions.iter().map(|it| format!(" Assumes that {}.", it.statement())).join("");
    let opening = match tasks.iter().all(|it| it.waits.is_empty()) {
        true if proof.assumptions.contains(&Assumption::Observed) => {
            "These tasks are taken to be independent"
        }
        true => "These tasks are independent",
        false => "Each task needs only those that it names",
    };
    layout.line(format!(
        "/* {opening}{}.{assumptions} */",
        if guard.is_empty() { "" } else { " while the condition holds" }
    ));
    let cut_off = copy.iter().map(|_| format!("PARCC_WANTS_TASKS({})", plan.depth));
    let conditions = cut_off.chain(speller.conditions().to_vec()).collect_vec();
    if !conditions.is_empty() {
        layout.wrapped(&conjunction("if (", &conditions, ") {"), "");
        layout.deepen();
    }
    let team = plan.replicas.iter().map(|count| format!("num_threads({count})")).collect_vec();
    if proof.is_recursive || tasks.iter().any(|it| !it.waits.is_empty()) {
        conditions.is_empty().then(|| layout.open("{"));
        write_graph(site, &tasks, team, proof.is_recursive, &mut layout);
        conditions.is_empty().then(|| layout.close("}"));
    } else {
        write_sections(site, &tasks, team, &mut layout);
    }
    if !conditions.is_empty() {
        layout.close("} else {");
        layout.deepen();
        let renames = renames.unwrap_or_default();
        texts.iter().for_each(|text| layout.statement(&changed(site, text, &renames)));
        layout.close("}");
    }
    if tie.is_some() {
        layout.line("#else");
        layout.statement(&site.text[syntax.bytes.clone()]);
        layout.line("#endif");
    }
    let (replacement, _) = layout.finish(&site.text[..syntax.bytes.start]);
    Ok(Edit {
        bytes: syntax.bytes.clone(),
        include_at: header::is_used_by(&replacement).then_some(syntax.include_at),
        replacement,
        elsewhere: copy.unwrap_or_default(),
        guard,
        tie,
        has_threshold,
        is_directive_only: false,
    })
}

fn changed(site: &Site, bytes: &Range<usize>, changes: &[Change]) -> Vec<u8> {
    let mut text = site.text[bytes.clone()].to_vec();
    for (at, length, new) in changes.iter().filter(|it| bytes.contains(&it.0)).sorted().rev() {
        text.splice(at - bytes.start..at - bytes.start + length, new.bytes());
    }
    text
}

fn write_sections(site: &Site, tasks: &[Task], team: Vec<String>, layout: &mut Layout) {
    write_directive(site, "parallel sections", team, layout);
    layout.open("{");
    for task in tasks {
        write_directive(site, "section", Vec::new(), layout);
        write_block(None, &task.statements, layout);
    }
    layout.close("}");
}

/// In a recursion, the outermost call starts the team.
fn write_graph(
    site: &Site,
    tasks: &[Task],
    team: Vec<String>,
    is_recursive: bool,
    layout: &mut Layout,
) {
    let [depth, done] = ["depth", "done"].map(|wish| fresh_name(site, wish));
    let is_awaited = |index: &usize| tasks.iter().any(|it| it.waits.contains(index));
    let write = |layout: &mut Layout| {
        for (index, task) in tasks.iter().enumerate() {
            let waits = task.waits.iter().map(|it| format!("{done}[{it}]")).join(", ");
            let clauses = [
                (!waits.is_empty()).then(|| format!("depend(in: {waits})")),
                is_awaited(&index).then(|| format!("depend(out: {done}[{index}])")),
            ];
            write_directive(
                site,
                "task default(shared)",
                clauses.into_iter().flatten().collect(),
                layout,
            );
            write_block(
                is_recursive.then(|| format!("parcc_depth = {depth} + 1;")),
                &task.statements,
                layout,
            );
        }
    };
    if let Some(last) = (0..tasks.len()).rfind(is_awaited) {
        layout.line(format!("char {done}[{}] __attribute__((__unused__));", last + 1));
    }
    if is_recursive {
        layout.line(format!("int {depth} = parcc_depth;"));
        layout.open(&format!("if ({depth} > 0) {{"));
        write(layout);
        write_directive(site, "taskwait", Vec::new(), layout);
        layout.close("} else {");
        layout.deepen();
    }
    write_directive(site, "parallel", team, layout);
    write_directive(site, "single", Vec::new(), layout);
    layout.open("{");
    write(layout);
    layout.close("}");
    if is_recursive {
        layout.close("}");
        layout.line(format!("parcc_depth = {depth};"));
    }
}

fn write_block(first: Option<String>, statements: &[Vec<u8>], layout: &mut Layout) {
    match (first, statements) {
        (None, [only]) => layout.statement(only),
        (Some(first), [only]) if only.find_byteset("/\n").is_none() => {
            layout.statement(&[b"{ ", first.as_bytes(), b" ", only, b" }"].concat())
        }
        (first, _) => {
            layout.open("{");
            first.iter().for_each(|line| layout.line(line));
            statements.iter().for_each(|text| layout.statement(text));
            layout.close("}");
        }
    }
}

fn write_directive(site: &Site, name: &str, clauses: Vec<String>, layout: &mut Layout) {
    directive(layout, site.dialect.is_strict.then_some("defined(_OPENMP)"), name, clauses)
}
