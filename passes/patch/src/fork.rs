//! The new text of a sequence of statements that run side by side.

use crate::body::Change;
use crate::clauses::fresh_name;
use crate::layout::Layout;
use crate::spelling::{Spelled, Speller};
use crate::statement::{conjunction, directive};
use crate::{Edit, Site, header, recursion};
use itertools::Itertools;
use parcc_model::obstacle::Code;
use parcc_model::plan::Plan;
use std::ops::Range;

/// The statements of each task.
type Tasks = Vec<Vec<Vec<u8>>>;

pub fn rewrite(
    plan: &Plan,
    site: &Site,
    statements: &[(Range<usize>, Option<Range<usize>>)],
    tie: Option<String>,
) -> Spelled<Edit> {
    let (proof, syntax) = (&plan.proof, site.syntax);
    let lines = syntax.body.statements.iter().map(|it| it.0.start.line).collect_vec();
    if !proof.tasks.iter().all(|line| lines.contains(line)) {
        return Err(Code::Remedy.about("move its statements", &[proof.nest[0].span.start]));
    }
    let mut speller = Speller::new(site, proof);
    proof.guard.iter().try_for_each(|test| speller.test(test))?;
    let guard = speller.conditions().to_vec();
    let (copy, renames) =
        proof.is_recursive.then(|| recursion::cut_off(site, proof)).transpose()?.unzip();
    // A comment moves with the statement that it follows.
    let ends = statements
        .iter()
        .skip(1)
        .map(|it| site.text[..it.0.start].trim_ascii_end().len())
        .chain([syntax.bytes.end]);
    let texts = statements
        .iter()
        .zip(ends)
        .map(|((bytes, name), end)| name.as_ref().unwrap_or(bytes).start..end)
        .collect_vec();
    let tasks = |changes: &[Change]| -> Tasks {
        let groups = texts
            .iter()
            .zip(&lines)
            .chunk_by(|(_, line)| proof.tasks.partition_point(|first| first <= line));
        groups
            .into_iter()
            .map(|(_, group)| group.map(|it| changed(site, it.0, changes)).collect())
            .collect()
    };

    let mut layout = Layout::new(site.text, &syntax.bytes);
    tie.iter().for_each(|tie| layout.line(format!("#if {tie}")));
    for (bytes, name) in statements {
        name.iter()
            .for_each(|name| layout.line([&site.text[bytes.start..name.end], b";"].concat()));
    }
    let assumptions =
        proof.assumptions.iter().map(|it| format!(" Assumes that {}.", it.statement())).join("");
    layout.line(format!(
        "/* These calls are independent{}.{assumptions} */",
        if guard.is_empty() { "" } else { " while the condition holds" }
    ));
    let conditions =
        copy.iter().map(|_| "PARCC_WANTS_TASKS".to_owned()).chain(guard.clone()).collect_vec();
    if !conditions.is_empty() {
        layout.wrapped(&conjunction("if (", &conditions, ") {"), "");
        layout.deepen();
    }
    let write = if proof.is_recursive { write_tasks } else { write_sections };
    write(site, &tasks(&[]), &mut layout);
    if !conditions.is_empty() {
        layout.close("} else {");
        layout.deepen();
        tasks(&renames.unwrap_or_default())
            .iter()
            .flatten()
            .for_each(|text| layout.statement(text));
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
        elsewhere: copy.into_iter().collect(),
        guard,
        tie,
        has_threshold: false,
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

fn write_sections(site: &Site, tasks: &Tasks, layout: &mut Layout) {
    write_directive(site, "parallel sections", layout);
    layout.open("{");
    for task in tasks {
        write_directive(site, "section", layout);
        write_block(None, task, layout);
    }
    layout.close("}");
}

/// The outermost call starts the team.
fn write_tasks(site: &Site, tasks: &Tasks, layout: &mut Layout) {
    let width = fresh_name(site, "width");
    let write = |layout: &mut Layout| {
        for task in tasks {
            write_directive(site, "task default(shared)", layout);
            write_block(Some(format!("parcc_width = {width} * {};", tasks.len())), task, layout);
        }
    };
    layout.line(format!("int {width} = parcc_width;"));
    layout.open(&format!("if ({width} > 1) {{"));
    write(layout);
    write_directive(site, "taskwait", layout);
    layout.close("} else {");
    layout.deepen();
    write_directive(site, "parallel", layout);
    write_directive(site, "single", layout);
    layout.open("{");
    write(layout);
    layout.close("}");
    layout.close("}");
    layout.line(format!("parcc_width = {width};"));
}

fn write_block(first: Option<String>, statements: &[Vec<u8>], layout: &mut Layout) {
    match (first, statements) {
        (None, [only]) => layout.statement(only),
        (Some(first), [only]) if !only.contains(&b'/') => {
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

fn write_directive(site: &Site, name: &str, layout: &mut Layout) {
    directive(layout, site.dialect.is_strict.then_some("defined(_OPENMP)"), name, Vec::new())
}
