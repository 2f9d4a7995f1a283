//! Rewrites statements such as `x += y`, to add to a thread's own total or to add later.

use crate::Site;
use crate::clauses::{Clauses, fresh_name};
use crate::spelling::Spelled;
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::plan::{Plan, Schedule};
use parcc_model::proof::Proof;
use parcc_model::remedy::Update;
use parcc_model::syntax::UpdateSyntax;

pub fn defer(site: &Site, plan: &Plan, found: &mut Clauses) -> Spelled<()> {
    let (Schedule::InTurns(chunk), updates @ [_, ..]) =
        (plan.schedule, &plan.proof.remedies.deferred[..])
    else {
        return Ok(());
    };
    let [log, turn] = ["additions", "turn"].map(|wish| fresh_name(site, wish));
    for update in updates.iter().unique_by(|update| update.operator) {
        let UpdateSyntax { bytes, target, amount, subtracts, .. } = syntax_of(site, update)?;
        let has_comma = |part: &std::ops::Range<usize>| site.text[part.clone()].contains(&b',');
        let [(open, close), (amount_open, amount_close)] = [Some(target), amount.as_ref()]
            .map(|part| if part.is_some_and(has_comma) { ("(", ")") } else { ("", "") });
        let middle = format!("{close}, {}, {amount_open}", if *subtracts { '-' } else { '+' });
        found.changes.push((
            bytes.start,
            target.start - bytes.start,
            format!("PARCC_ADD_LATER({log}, {open}"),
        ));
        match amount {
            Some(amount) => found.changes.extend([
                (target.end, amount.start - target.end, middle),
                (amount.end, 0, format!("{amount_close})")),
            ]),
            None => found.changes.push((target.end, bytes.end - target.end, middle + "1)")),
        }
    }
    found.prologue.push(format!("unsigned {turn} = 0;"));
    found.thread_declarations.push(format!(
        "struct parcc_log {log} = parcc_open_log(&{turn}, {chunk}, {});",
        plan.log_size
    ));
    found.iteration_start.push(format!("parcc_begin_iteration(&{log});"));
    // clang then ends the loop with a barrier, at which no thread may wait with a turn still to take.
    if found.keeps_last_values() {
        found.counts_down = true;
        found
            .iteration_end
            .push(format!("parcc_end_iteration(&{log}, {});", fresh_name(site, "iterations_left")));
    }
    found.after_loop.push(format!("parcc_close_log(&{log});"));
    Ok(())
}

/// The updates of one place in memory become a reduction.
pub fn total(site: &Site, proof: &Proof, updates: &[Update], found: &mut Clauses) -> Spelled<()> {
    let statements: Vec<_> = updates.iter().map(|update| syntax_of(site, update)).try_collect()?;
    let is_changing = |reference: &parcc_model::syntax::Reference| {
        proof.nest[0].span.contains(reference.declared)
            || proof
                .variables
                .iter()
                .map(|it| &it.0)
                .chain(&proof.counter)
                .any(|it| it.name == reference.name)
    };
    let is_steady = |statement: &&&UpdateSyntax| {
        !site
            .syntax
            .references
            .iter()
            .any(|it| statement.target.contains(&it.expanded_at) && is_changing(it))
    };
    let are_plain = statements.iter().all(|it| !may_have_effects(&site.text[it.target.clone()]));
    let target = statements
        .iter()
        .find(is_steady)
        .filter(|_| are_plain)
        .ok_or_else(|| refusal(&updates[0]))?;
    let target = site.text[target.target.clone()].to_str().map_err(|_| refusal(&updates[0]))?;
    let stem = target
        .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
        .find(|word| word.starts_with(char::is_alphabetic));
    let part = format!(
        "{}_added{}",
        stem.unwrap_or("sum"),
        "_".repeat(found.prologue.iter().filter(|it| it.contains("_added")).count())
    );
    let part = fresh_name(site, &part);
    for UpdateSyntax { bytes, amount, subtracts, .. } in statements {
        let sign = if *subtracts { '-' } else { '+' };
        found.changes.push(match amount {
            Some(amount) => (bytes.start, amount.start - bytes.start, format!("{part} {sign}= ")),
            None => (bytes.start, bytes.len(), format!("{part}{sign}{sign}")),
        });
    }
    let ty = if updates[0].is_real {
        "double".into()
    } else {
        format!("unsigned {}", site.dialect.wide())
    };
    found.prologue.push(format!("{ty} {part} = 0;"));
    // `|` stops the build if a flag has made it a floating-point number, whose sum would not be exact.
    found.epilogue.push(match updates[0].is_real {
        true => format!("if ({part} != 0) {target} += {part};"),
        false => format!("if ({part}) {target} = ({target} + {part}) | 0;"),
    });
    found.list(4, "reduction(+: ", &part);
    Ok(())
}

/// Whether an expression assigns or calls anything, as far as its text shows.
pub fn may_have_effects(text: &[u8]) -> bool {
    let tight = text.fields().flatten().copied().collect_vec();
    ["++", "--", "="].iter().any(|sign| tight.contains_str(sign))
        || tight.windows(2).any(|pair| {
            pair[1] == b'(' && (pair[0].is_ascii_alphanumeric() || b"_>".contains(&pair[0]))
        })
}

fn syntax_of<'s>(site: &'s Site, update: &Update) -> Spelled<&'s UpdateSyntax> {
    site.syntax
        .updates
        .iter()
        .find(|it| it.operator == update.operator)
        .ok_or_else(|| refusal(update))
}

fn refusal(update: &Update) -> Obstacle {
    Code::Remedy.about("rewrite a sum", &[update.operator])
}
