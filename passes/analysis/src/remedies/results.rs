//! The parameters through which a recursive function only hands back a result.

use super::backtracking::precedes;
use crate::accesses::{Access, Bytes, Standing};
use crate::evaluate::Evaluator;
use crate::region::Region;
use itertools::Itertools;
use parcc_model::ir::{Op, ValueId};

/// To the function's own calls of itself, such a result is a plain write.
pub fn narrow(evaluator: &mut Evaluator, accesses: &mut [Access]) {
    let region = evaluator.region;
    let is_own = |it: &Access| it.instruction.is_some_and(|call| region.calls(call, region.host));
    let Some(function) = accesses
        .iter()
        .any(is_own)
        .then(|| Region::of_function(region.whole, region.host))
        .flatten()
    else {
        return;
    };
    for access in accesses.iter_mut().filter(|it| is_own(it) && it.base.is_some()) {
        let Some((call, address)) = access.instruction.zip(access.address) else { continue };
        let index =
            region.body[call].operands[1..].iter().positions(|&it| it == address).exactly_one();
        match index.ok().and_then(|it| bytes_of_result(&function, function.parameter(it)?)) {
            Some(bytes) if access.is_write => {
                access.bytes = Some(Bytes {
                    start: evaluator.signed(address),
                    count: i128::from(bytes).into(),
                })
            }
            Some(_) => access.standing = Standing::Impossible,
            None => {}
        }
    }
}

/// `None` unless each call writes them, and does so before it reads them.
fn bytes_of_result(function: &Region, pointer: ValueId) -> Option<u64> {
    let (body, users) = (&function.body, &function.users[pointer]);
    let mut sizes = users.iter().map(|&user| match body[user].op {
        Op::Load(it) => Some(it.bytes),
        Op::Store(it) => Some(it.bytes).filter(|_| body[user].operands[1] != pointer),
        _ => None,
    });
    let bytes = sizes.all_equal_value().ok()??;
    let (stores, loads): (Vec<_>, Vec<_>) =
        users.iter().partition(|&&it| matches!(body[it].op, Op::Store(_)));
    let homes = stores.iter().map(|&it| function.home(it)).collect_vec();
    (!stores.is_empty()
        && (homes.contains(&function.header()) || function.leads_to(function.header(), &homes))
        && loads.iter().all(|&load| stores.iter().any(|&store| precedes(function, store, load))))
    .then_some(bytes)
}
