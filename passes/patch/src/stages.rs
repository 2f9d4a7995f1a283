//! Each thread takes an iteration through all the stages, and waits for its turn at the serial ones.

use crate::Site;
use crate::body::Change;
use crate::clauses::{Clauses, fresh_name};
use crate::layout::Layout;
use crate::spelling::Spelled;
use bstr::ByteSlice;
use parcc_model::obstacle::Code;
use parcc_model::remedy::Ordered;

pub fn prepare(site: &Site, ordered: &Ordered, found: &mut Clauses) {
    let ([turns, item], wide) = (names(site), site.dialect.wide());
    found.prologue.push(format!(
        "struct parcc_stage {turns}[{}] = {{{{0, {{0}}}}}};",
        ordered.serial().count()
    ));
    found.prologue.push(format!("{wide} {item} = 0;"));
    found.words.push(format!("linear({item}: ({wide})1)"));
    found.iteration_start.push(format!("{item}++;"));
}

/// `deeper` is the number of steps by which the body itself moves to the right.
pub fn changes(
    site: &Site,
    ordered: &Ordered,
    layout: &Layout,
    deeper: usize,
) -> Spelled<Vec<Change>> {
    let ([turns, item], body, mut found) = (names(site), &site.syntax.body, Vec::new());
    let line = layout.new_line(deeper + 1);
    for (index, stage) in ordered.serial().enumerate() {
        let offset = |is_it: &dyn Fn(_) -> bool| {
            body.statements.iter().find(|it| is_it(it.0.start)).map(|it| it.1)
        };
        let end = offset(&|start| start > stage.end).unwrap_or(body.bytes.end - 1);
        let is_conditional =
            site.text[body.bytes.clone()].lines().any(|it| it.trim_start().starts_with(b"#"));
        // Every iteration must take its turn.
        let start = offset(&|start| start == stage.start)
            .filter(|_| {
                site.syntax.can_be_copied
                    && !is_conditional
                    && body.continues.iter().all(|&at| {
                        at >= end
                            || Some(at) < offset(&|start| start == ordered.stages[0].text.start)
                    })
            })
            .ok_or_else(|| Code::Remedy.about("keep some statements in order", &[stage.start]))?;
        found.push((start, 0, format!("PARCC_ENTER_STAGE({turns}[{index}], {item});{line}")));
        found.push((
            site.text[..end].trim_end().len(),
            0,
            format!("{line}PARCC_LEAVE_STAGE({turns}[{index}], {item});"),
        ));
    }
    Ok(found)
}

fn names(site: &Site) -> [String; 2] {
    ["stages", "item"].map(|wish| fresh_name(site, wish))
}
