//! The text of the loop itself, with the changes that its clauses need.

use crate::clauses::{Clauses, fresh_name};
use crate::layout::Layout;
use crate::spelling::Spelled;
use crate::{Site, ordering, production};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::obstacle::Code;
use parcc_model::plan::Plan;
use parcc_model::syntax::Head;

/// An offset in the file, the length of the old text, and the new text.
pub type Change = (usize, usize, String);

/// The name of the variable that holds the number of iterations, where the patch numbers them.
pub fn count_name(site: &Site) -> String {
    fresh_name(site, "iteration_count")
}

pub fn index_name(site: &Site) -> String {
    fresh_name(site, "iteration")
}

pub fn rewritten(site: &Site, plan: &Plan, clauses: &Clauses, layout: &Layout) -> Spelled<Vec<u8>> {
    let (proof, syntax, body) = (&plan.proof, site.syntax, &site.syntax.body);
    let refusal = |what: &str| Code::Remedy.about(what, &[proof.nest[0].span.start]);
    let (mut first, mut last, mut changes) =
        (clauses.iteration_start.clone(), clauses.iteration_end.clone(), clauses.changes.clone());
    if let (None, Head::Parts { test, step, .. }) = (&proof.counter, &syntax.head) {
        let (index, count, text) =
            (index_name(site), count_name(site), |part: &std::ops::Range<usize>| {
                site.text[part.clone()].to_str().map_err(|_| refusal("copy its head"))
            });
        let leading = production::leading(site, proof);
        changes
            .extend((!leading.is_empty()).then(|| (leading.start, leading.len(), String::new())));
        let last_part = test.end.max(step.end);
        let closing =
            site.text[last_part..].find_not_byteset("; \t\r\n").map(|gap| last_part + gap);
        let closing = closing.filter(|&at| {
            site.text[at] == b')' && body.breaks.iter().all(|at| leading.contains(at))
        });
        let head = closing.ok_or_else(|| refusal("number its iterations"))? + 1;
        changes.push((
            syntax.bytes.start,
            head - syntax.bytes.start,
            format!("for ({index} = 0; {index} < {count}; {index}++)"),
        ));
        let has_head = proof.remedies.producer.is_none();
        first.extend(
            (has_head && proof.test_assigns)
                .then(|| text(test).map(|test| format!("(void)({test});")))
                .transpose()?,
        );
        last.extend(
            Some(text(step)?)
                .filter(|step| has_head && !step.is_empty())
                .map(|step| format!("{step};")),
        );
    }
    let is_wrapped =
        !last.is_empty() || (!first.is_empty() && (site.dialect.is_old || !body.is_braced));
    changes.extend(ordering::changes(site, plan, &clauses.frame, layout, is_wrapped.into())?);
    let (inner, outer) = (layout.new_line(1), layout.new_line(0));
    let lines = |lines: &[String]| lines.iter().map(|line| format!("{inner}{line}")).join("");
    let must_catch = !last.is_empty() && !body.continues.is_empty();
    let mut indents = Vec::new();
    if body.is_braced && !is_wrapped {
        // A comment after the brace stays on its line.
        let rest =
            site.text[body.bytes.start + 1..body.bytes.end].lines().next().unwrap_or_default();
        let is_comment = rest.trim_start().starts_with(b"//") && !rest.ends_with(b"\\");
        changes.push((
            body.bytes.start + 1 + if is_comment { rest.len() } else { 0 },
            0,
            lines(&first),
        ));
    } else if is_wrapped {
        let gap = site.text[..body.bytes.start].trim_end().len();
        let is_commented = site.text[syntax.bytes.start..gap].contains_str("//");
        let (open, close) = if must_catch { ("do ", " while (0);") } else { ("", "") };
        changes.push((
            gap,
            body.bytes.start - gap,
            format!("{}{{{}{inner}{open}", if is_commented { &outer } else { " " }, lines(&first)),
        ));
        changes.push((body.bytes.end, 0, format!("{close}{}{outer}}}", lines(&last))));
        if !site.text[gap..body.bytes.start].contains(&b'\n') || body.is_braced {
            let is_replaced = |at: usize| changes.iter().any(|it| it.0 < at && at <= it.0 + it.1);
            indents = indented(site, body.bytes.clone(), layout);
            indents.retain(|it| !is_replaced(it.0));
        }
    }
    let (mut text, mut copied) = (Vec::new(), syntax.bytes.start);
    for (offset, length, new) in changes
        .into_iter()
        .unique()
        .chain(indents)
        .sorted_by_key(|it| (it.0, !it.2.trim().is_empty(), !it.2.starts_with(" {"), it.1))
    {
        text.extend(
            site.text.get(copied..offset).ok_or_else(|| refusal("change one expression twice"))?,
        );
        text.extend(new.bytes());
        copied = offset + length;
    }
    Ok([&text, &site.text[copied..syntax.bytes.end]].concat())
}

/// Moves the later lines of some text one step to the right.
pub fn indented(site: &Site, bytes: std::ops::Range<usize>, layout: &Layout) -> Vec<Change> {
    let text = &site.text[bytes.clone()];
    let starts = text
        .find_iter("\n")
        .map(|at| at + 1)
        .filter(|&at| matches!(text.get(at), Some(b' ' | b'\t' | b'}')));
    // Space at the start of a line matters inside a string, and a rewritten statement may span lines.
    let may_move = |&at: &usize| {
        !text[..at].trim_end().ends_with(b"\\")
            && !text.contains_str("R\"")
            && !site.syntax.updates.iter().any(|it| it.bytes.contains(&(bytes.start + at)))
    };
    starts
        .filter(may_move)
        .map(|at| {
            (bytes.start + at + text[at..].find_not_byteset(" \t").unwrap_or(0), 0, layout.step())
        })
        .collect()
}
