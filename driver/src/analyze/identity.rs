//! What a region is called from one analysis to the next, and whether its code is still the same.

use super::Context;
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_config::Acceptance;
use parcc_model::plan::Tuning;
use parcc_model::position::Span;
use xxhash_rust::xxh3::xxh3_64;

/// A hash of the file, the function, the loop's first line, and its rank among loops alike in those.
pub fn id(context: &Context, span: Span) -> String {
    let key = |span: &Span| {
        let head = context
            .files
            .rest_of_line(span.start)
            .unwrap_or_default()
            .iter()
            .copied()
            .filter(|byte| !byte.is_ascii_whitespace());
        // A sequence may start on the line of a loop, or of a longer sequence.
        let tasks = context.costs.loops[span].tasks.len() as u8;
        head.chain((tasks > 0).then_some(tasks)).collect_vec()
    };
    let function =
        |span: &Span| &context.whole.program.functions[context.costs.loops[span].hosts[0]].name;
    let earlier = context
        .costs
        .loops
        .range(..span)
        .rev()
        .map(|(other, _)| other)
        .take_while(|other| other.start.file == span.start.file);
    let rank = earlier
        .filter(|other| function(other) == function(&span) && key(other) == key(&span))
        .count();
    let name = format!(
        "{} {} {rank} ",
        context.files.relative(context.files.path(span.start.file)).display(),
        function(&span)
    );
    format!("{:08x}", xxh3_64(&[name.into_bytes(), key(&span)].concat()) as u32)
}

/// What `parcc.toml` accepts for the region with this id, unless its code has changed since.
pub fn acceptance<'c>(context: &'c Context, id: &str, texts: &[Span]) -> Option<&'c Acceptance> {
    context
        .project
        .settings
        .accepted
        .get(id)
        .filter(|accepted| accepted.fingerprint == fingerprint(context, texts))
}

pub fn tuning(context: &Context, span: Span) -> Tuning {
    context.project.settings.tuning.get(&id(context, span)).cloned().unwrap_or_default()
}

/// A hash of the lines of a loop and of its callees, whatever their order and indentation.
pub fn fingerprint(context: &Context, texts: &[Span]) -> String {
    let hash = |text: &Span| {
        xxh3_64(&bstr::join(" ", context.files.lines(*text).flat_map(|line| line.fields())))
    };
    format!(
        "{:016x}",
        xxh3_64(&texts.iter().map(hash).sorted().dedup().flat_map(u64::to_le_bytes).collect_vec())
    )
}
