//! A stream that a loop's test reads into a buffer.
//!
//! The test still fills the buffer itself, and each iteration gets a copy of all of it. So an iteration
//! that looks past its own data finds what it would have found on one thread.

use super::attempt::Case;
use crate::accesses::{Access, Hazard, Standing};
use crate::evaluate::Evaluator;
use crate::points_to::Objects;
use crate::region::Region;
use itertools::Itertools;
use parcc_model::cfg::BlockId;
use parcc_model::ir::{Op, Relation, Type, ValueId};
use parcc_model::obstacle::Code;
use parcc_model::poly::Poly;
use parcc_model::remedy::Input;
use rustc_hash::FxHashSet;

/// Each function with the index of its stream among the operands. The buffer comes first.
const READERS: [(&str, usize); 2] = [("fread", 4), ("fgets", 3)];
/// The same for output, with `None` for the standard stream.
const WRITERS: [(&str, Option<usize>); 11] = [
    ("fwrite", Some(4)),
    ("fputs", Some(2)),
    ("fputc", Some(2)),
    ("putc", Some(2)),
    ("fprintf", Some(1)),
    ("__fprintf_chk", Some(1)),
    ("fflush", Some(1)),
    ("printf", None),
    ("__printf_chk", None),
    ("puts", None),
    ("putchar", None),
];

/// Those that read a stream in other ways, and those that only look at one or prepare it.
const OTHER_READERS: [&str; 8] =
    ["read", "getc", "fgetc", "getchar", "scanf", "fscanf", "__isoc99_scanf", "__isoc99_fscanf"];
const STATUS: [&str; 2] = ["feof", "ferror"];
const HANDLING: [&str; 6] = ["fopen", "fopen64", "fclose", "fseek", "ftell", "rewind"];

pub fn fills_buffer(region: &Region, call: ValueId) -> bool {
    READERS.iter().any(|it| Some(it.0) == region.library_name(call))
}

/// All that the loop may read into.
pub fn buffers(case: &Case) -> Objects {
    let (region, mut found) = (case.region, Objects::default());
    let calls = case
        .effects
        .hazards
        .iter()
        .filter_map(|it| it.cause)
        .filter(|&it| fills_buffer(region, it));
    calls.for_each(|call| found.add(&region.objects(region.body[call].operands[1])));
    found
}

pub fn reads(region: &Region, call: ValueId) -> bool {
    fills_buffer(region, call)
        || region
            .library_name(call)
            .is_some_and(|it| OTHER_READERS.contains(&it) || it.starts_with("_ZNSi"))
}

pub fn serves_input(region: &Region, call: ValueId) -> bool {
    reads(region, call)
        || region
            .library_name(call)
            .is_some_and(|it| STATUS.contains(&it) || HANDLING.contains(&it))
}

pub struct Reading {
    /// The one that reads, and those that ask how it went.
    pub calls: Vec<ValueId>,
    pub input: Input,
    /// The size of the buffer, or 0 if only a run can tell.
    pub known_bytes: u64,
    objects: Objects,
}

/// `code` is the producer's.
pub fn find(
    evaluator: &mut Evaluator,
    case: &Case,
    call: ValueId,
    code: &FxHashSet<ValueId>,
) -> Option<Reading> {
    let (region, body) = (case.region, &case.region.body);
    let (reader, stream) = READERS.iter().find(|it| Some(it.0) == region.library_name(call))?;
    let address = body[call].operands[1];
    let root = body.roots(address).into_iter().exactly_one().ok()?;
    let named = std::iter::successors(Some(address), |&it| body[it].operands.first().copied());
    let slot = named.take_while(|&it| it != root).find_map(|it| match body[it].op {
        Op::Get(slot) if !region.assigned.contains(&slot) && body.underlying(it) == root => {
            Some(slot)
        }
        _ => None,
    });
    let (buffer, bytes, known_bytes) = match (&body[root].op, slot) {
        (Op::Local(local), None)
            if !region.is_iteration_local(root) && body[root].operands.is_empty() =>
        {
            (local.variable.clone()?, None, local.bytes)
        }
        (Op::Call { .. }, Some(slot)) if !evaluator.configuration.is_context_unsure => {
            let bytes = allocated_bytes(evaluator, root)?;
            let known = bytes.built().as_constant().unwrap_or(0);
            // A copy of unknown size is cheap only if the call fills it.
            let is_filled = *reader == "fread"
                && evaluator.signed(body[call].operands[2])
                    * evaluator.signed(body[call].operands[3])
                    == bytes;
            (known > 0 || is_filled).then_some(())?;
            (body.slots[slot].variable.clone(), Some(bytes), known.try_into().ok()?)
        }
        _ => return None,
    };
    let objects = region.objects(root);
    let is_handle = |value: ValueId| match body[value].op {
        Op::Get(other) => {
            Some(other) == slot
                && region.is_in_loop(value)
                && body[value].position == body[value].anchor
        }
        _ => slot.is_none() && value == root && region.is_named_directly(root),
    };
    // An iteration would follow such a pointer to the buffer, not to its copy.
    let hands_on = |&value: &ValueId| {
        matches!(body[value].ty, Type::Pointer | Type::Integer { bits: 64 })
            && region.objects(value).meets(&objects)
            && region.users[value].iter().any(|it| !code.contains(it))
    };
    let is_always_made = region.cfg.loops[region.id]
        .latches
        .iter()
        .all(|&it| region.cfg.dominates(region.home(call), it));
    (has_no_other_way(region, &objects, &is_handle)
        && is_always_made
        && !code.iter().any(hands_on)
        && region.whole.has_library_allocator()
        && region.whole.has_plain_streams())
    .then_some(())?;

    let is_sure = |value: ValueId| {
        region.inner_loops(region.home(value)).is_empty()
            && region.leads_to(region.header(), &[region.home(value)])
    };
    let source = evaluator.signed(body[call].operands[*stream]);
    let mut asks = |it: ValueId| {
        region.library_name(it).is_some_and(|it| STATUS.contains(&it))
            && evaluator.signed(body[it].operands[1]) == source
    };
    let calls = code.iter().copied().filter(|&it| asks(it)).chain([call]).collect_vec();
    let mut outputs = Vec::new();
    for hazard in case.effects.hazards.iter().filter(|it| {
        it.obstacle.code == Code::Stream && it.cause.is_none_or(|it| !calls.contains(&it))
    }) {
        let (_, stream) = WRITERS
            .iter()
            .find(|it| Some(it.0) == hazard.cause.and_then(|it| region.library_name(it)))?;
        if let Some((stream, call)) =
            stream.zip(hazard.cause).map(|(index, call)| (body[call].operands[index], call))
        {
            outputs.extend(
                Some((evaluator.signed(stream), is_sure(call)))
                    .filter(|_| !is_standard(region, stream, &["stdout", "stderr"])),
            );
        }
    }
    // Only a stream that is sure to be written is sure to be open.
    outputs.iter().all(|(stream, _)| outputs.contains(&(stream.clone(), true))).then_some(())?;
    let fixed = |stream: Poly| stream.as_atom().filter(|it| !it.varies()).cloned();
    let outputs = outputs.into_iter().map(|it| it.0).unique().map(fixed).collect::<Option<_>>()?;
    let stream = if is_standard(region, body[call].operands[*stream], &["stdin"]) {
        None
    } else {
        Some(fixed(source)?)
    };
    let cells = evaluator.cells.clone().into_iter().filter(|it| !it.0.varies());
    let readable = cells.filter(|it| is_sure(it.1)).map(|it| it.0).collect();
    Some(Reading {
        calls,
        input: Input { stream, buffer, bytes, outputs, readable },
        known_bytes,
        objects,
    })
}

fn is_standard(region: &Region, stream: ValueId, names: &[&str]) -> bool {
    let (body, symbols) = (&region.body, &region.whole.program.symbols);
    let is_it = |address: ValueId| matches!(body[address].op, Op::Symbol(it) if names.contains(&&*symbols[it].name));
    matches!(body[stream].op, Op::Load(_)) && is_it(body[stream].operands[0])
}

fn allocated_bytes(evaluator: &mut Evaluator, call: ValueId) -> Option<Poly> {
    let region = evaluator.region;
    matches!(region.library_name(call)?, "malloc" | "calloc" | "_Znam").then_some(())?;
    let factors = region.body[call].operands[1..].iter().map(|&it| evaluator.read(it, false));
    factors.reduce(|a, b| a * b)
}

/// Whether the loop gets at some objects by one name only, and keeps no pointer to them.
fn has_no_other_way(
    region: &Region,
    objects: &Objects,
    is_handle: &dyn Fn(ValueId) -> bool,
) -> bool {
    let (body, points_to) = (&region.body, &region.whole.points_to);
    let leads_there = |value: ValueId| {
        matches!(body[value].ty, Type::Pointer | Type::Integer { bits: 64 } | Type::Other)
            && !region.is_iteration_local(value)
            && points_to.reachable(&region.objects(value)).meets(objects)
    };
    !points_to.escaped().meets(objects)
        && region.values().filter(|&it| !is_handle(it)).all(|user| {
            let is_kept = matches!(body[user].op, Op::Set(_));
            let from_outside =
                |it: &&ValueId| !is_handle(**it) && (is_kept || !region.is_in_loop(**it));
            let keeps_handle = is_kept && is_handle(body[user].operands[0]);
            !keeps_handle
                && !body[user].operands.iter().filter(from_outside).any(|&it| leads_there(it))
        })
}

impl Reading {
    /// `None` if the rest of the body may write the buffer.
    pub fn settle(&self, accesses: &mut [Access], code: &FxHashSet<ValueId>) -> Option<()> {
        for access in accesses.iter_mut().filter(|it| it.objects.meets(&self.objects)) {
            let is_inside = access.objects.within(&self.objects) == access.objects;
            let is_produced = access.instruction.is_some_and(|it| code.contains(&it));
            (is_produced && is_inside || !access.is_write && !access.is_relied_on).then_some(())?;
            if is_inside {
                access.standing = Standing::Impossible;
            }
        }
        Some(())
    }
}

/// Whether a way out of the loop is taken only when output fails. Later iterations are then as valid as
/// if it had not.
pub fn follows_failed_output(region: &Region, Hazard { block, cause, .. }: &Hazard) -> bool {
    let body = &region.body;
    let tests_output = |&from: &BlockId| {
        let end = Some(body.terminator(from)).filter(|end| end.op == Op::Branch)?;
        let (test, truth) =
            region.comparison_behind(end.operands[0], body.blocks[from].successors[0] == *block);
        let (Op::Compare { relation, .. }, &[left, right]) =
            (&body[test].op, &body[test].operands[..])
        else {
            return None;
        };
        let (call, right) = (body.underlying(left), body.underlying(right));
        let relation = if truth { *relation } else { relation.negated() };
        let argument = |index: usize| body.underlying(body[call].operands[index]);
        let name =
            WRITERS.iter().map(|it| it.0).find(|&it| Some(it) == region.library_name(call))?;
        Some(match (name, relation, body.integer(right)) {
            ("fwrite", Relation::NotEqual | Relation::Less, number) => {
                body.integer(argument(2)) > Some(0)
                    && (argument(3) == right
                        || (number.is_some() && number == body.integer(argument(3))))
            }
            ("fwrite", ..) => false,
            ("fflush", Relation::NotEqual, Some(0))
            | (_, Relation::Less, Some(0))
            | (_, Relation::Equal, Some(-1)) => true,
            _ => false,
        })
    };
    cause.is_none()
        && region.cfg.predecessors[*block].iter().all(|from| tests_output(from) == Some(true))
}
