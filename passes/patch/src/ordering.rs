//! Makes the last statements of a body run in order: one iteration at a time, or a batch of them.

use crate::body::{Change, indented};
use crate::clauses::{Clauses, fresh_name};
use crate::layout::Layout;
use crate::spelling::Spelled;
use crate::{Site, stages};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::obstacle::Code;
use parcc_model::plan::{Plan, Schedule};
use parcc_model::remedy::Held;

/// The lines that go before the statements and after them, and those that begin their block.
#[derive(Default)]
pub struct Frame {
    before: Vec<String>,
    first: Vec<String>,
}

pub fn prepare(site: &Site, plan: &Plan, found: &mut Clauses) {
    let Some(ordered) = &plan.proof.remedies.ordered else { return };
    if ordered.tail().is_none() {
        return stages::prepare(site, ordered, found);
    }
    let (Schedule::InTurns(size), Some(held)) = (plan.schedule, &ordered.held) else {
        let directive = ["#ifdef _OPENMP", "#pragma omp ordered", "#endif", "{"].into_iter();
        found.frame.before = directive
            .filter(|it| site.dialect.is_strict || !it.starts_with("#if") && *it != "#endif")
            .map(String::from)
            .collect();
        return found.words.push("ordered".into());
    };
    let [batch, turn, left] =
        ["batch", "turn", "iterations_left"].map(|wish| fresh_name(site, wish));
    let calls = |action: &str| {
        let call = |Held { name, is_reference }: &Held| {
            format!(
                "PARCC_{action}{}({batch}, {name});",
                if *is_reference { "_REFERENCE" } else { "" }
            )
        };
        held.iter().map(call).collect_vec()
    };
    found.prologue.push(format!("unsigned {turn} = 0;"));
    found.thread_declarations.push(format!("struct parcc_batch {batch};"));
    found.thread_start.push(format!("parcc_open_batch(&{batch}, &{turn}, {size});"));
    found.counts_down = true;
    let finish = [
        format!("if (++{batch}.count < {batch}.size && {left} > 0) continue;"),
        format!("while (parcc_has_more(&{batch})) {{"),
    ];
    found.frame = Frame { before: [calls("HOLD"), finish.into()].concat(), first: calls("RECALL") };
}

/// `deeper` is the number of steps by which the body itself moves to the right.
pub fn changes(
    site: &Site,
    plan: &Plan,
    frame: &Frame,
    layout: &Layout,
    deeper: usize,
) -> Spelled<Vec<Change>> {
    let (Some(ordered), body) = (&plan.proof.remedies.ordered, &site.syntax.body) else {
        return Ok(Vec::new());
    };
    let Some(tail) = ordered.tail() else { return stages::changes(site, ordered, layout, deeper) };
    let start = body.statements.iter().find(|it| it.0.start == tail.start).map(|it| it.1);
    let start = start.filter(|&start| {
        matches!(plan.schedule, Schedule::InTurns(_)) || body.continues.iter().all(|&at| at < start)
    });
    let start = start
        .ok_or_else(|| Code::Remedy.about("keep its last statements in order", &[tail.start]))?;
    let (gap, end) =
        (site.text[..start].trim_end().len(), site.text[..body.bytes.end - 1].trim_end().len());
    let lines =
        |lines: &[String], depth| lines.iter().map(|text| layout.new_line(depth) + text).join("");
    let opening = lines(&frame.before, deeper + 1)
        + &lines(&frame.first, deeper + 2)
        + &layout.new_line(deeper + 2);
    Ok([
        vec![(gap, start - gap, opening), (end, 0, layout.new_line(deeper + 1) + "}")],
        indented(site, start + 1..end, layout),
    ]
    .concat())
}
