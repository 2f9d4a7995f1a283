//! Which cells a guard may read. It runs before the loop, so it must not follow a pointer that the
//! loop would have left alone.

use crate::evaluate::Evaluator;
use crate::region::Region;
use parcc_model::atom::Atom;
use parcc_model::cfg::BlockId;
use parcc_model::guard::Fact;
use parcc_model::ir::{Op, ValueId};
use parcc_model::poly::Poly;
use rustc_hash::FxHashSet;

/// Each invariant cell that can be read safely, with the facts to be tested first.
pub fn readable_cells(evaluator: &mut Evaluator) -> Vec<(Atom, Vec<Fact>)> {
    let region = evaluator.region;
    let followed = followed_before(region);
    let mut found: Vec<(Atom, Vec<Fact>)> = Vec::new();
    let cells: Vec<_> =
        evaluator.cells.iter().filter(|(cell, _)| !cell.varies()).cloned().collect();
    for (cell, load) in &cells {
        let is_safe = object_of(region, region.body[*load].operands[0])
            .is_some_and(|pointer| followed.contains(&pointer));
        let Some(facts) =
            (if is_safe { Some(Vec::new()) } else { sure_to_run(evaluator, region.home(*load)) })
        else {
            continue;
        };
        match found.iter_mut().find(|known| known.0 == *cell) {
            Some(known) if facts.len() < known.1.len() => known.1 = facts,
            Some(_) => {}
            None => found.push((cell.clone(), facts)),
        }
    }
    // One member of a structure can be read whenever another can.
    let member_of = |cell: &Atom| {
        let address = cell.arguments().next()?;
        address.base().filter(|&base| (address - Poly::from(base)).degree() == 0).cloned()
    };
    let is_member = |load: ValueId| object_of(region, region.body[load].operands[0]).is_some();
    let members = || cells.iter().filter(|(_, load)| is_member(*load)).map(|(cell, _)| cell);
    let open: Vec<_> = members()
        .filter(|cell| found.contains(&((*cell).clone(), Vec::new())))
        .filter_map(member_of)
        .collect();
    for cell in members().filter(|cell| {
        member_of(cell).is_some_and(|base| open.contains(&base) || matches!(base, Atom::Address(_)))
    }) {
        found.retain(|known| known.0 != *cell);
        found.push((cell.clone(), Vec::new()));
    }
    found
}

/// The pointer to the variable or structure that an address is all of, or a member of.
fn object_of(region: &Region, address: ValueId) -> Option<ValueId> {
    let address = region.body.underlying(address);
    match region.body[address].op {
        Op::Field { .. } => object_of(region, region.body[address].operands[0]),
        Op::Element(_) => None,
        _ => Some(address),
    }
}

/// The pointers that the function has gone through by the time that the loop's test is made.
fn followed_before(region: &Region) -> FxHashSet<ValueId> {
    let body = &region.body;
    let before =
        region.cfg.dominators(region.header()).flat_map(|block| &body.blocks[block].values);
    let accesses = before.filter(|&&value| matches!(body[value].op, Op::Load(_) | Op::Store(_)));
    accesses.filter_map(|&access| object_of(region, body[access].operands[0])).collect()
}

/// Invariant facts under which the first iteration reaches a block.
fn sure_to_run(evaluator: &mut Evaluator, block: BlockId) -> Option<Vec<Fact>> {
    let region = evaluator.region;
    let mut found = Vec::new();
    let inside =
        |&block: &BlockId| region.cfg.loop_contains(region.id, block) && block != region.header();
    for below in region.cfg.dominators(block).take_while(inside) {
        let above = region.cfg.dominator[below]?;
        if !always_leads_to(region, above, below) {
            let facts = if region.cfg.predecessors[below] == [above] {
                evaluator.edge_facts(above, below)
            } else {
                return None;
            };
            let is_around = |atom: &Atom| {
                region
                    .cfg
                    .loops_around(block)
                    .any(|id| *atom == Atom::Counter(region.site_of_loop(id)))
            };
            let at_first =
                |value: &Poly| value.substitute(&|atom| is_around(atom).then_some(Poly::ZERO));
            facts.first()?;
            found.extend(
                facts
                    .iter()
                    .map(|fact| fact.map(at_first))
                    .filter(|fact| fact.truth() != Some(true)),
            );
        }
    }
    found.reverse();
    found.iter().all(|fact| !fact.value.varies() && fact.truth().is_none()).then_some(found)
}

fn always_leads_to(region: &Region, from: BlockId, to: BlockId) -> bool {
    let (mut pending, mut seen) = (vec![from], FxHashSet::from_iter([to]));
    while let Some(block) = pending.pop() {
        for &next in &region.cfg.successors[block] {
            if next != to && (next == region.header() || !region.cfg.loop_contains(region.id, next))
            {
                return false;
            }
            pending.extend(seen.insert(next).then_some(next));
        }
    }
    true
}
