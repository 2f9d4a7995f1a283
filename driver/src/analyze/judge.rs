//! Gives each hot loop its verdict, and a safe one its edit.
//!
//! Parsing costs more than proving, so a first proof without the syntax weeds out most loops.

use super::evidence::{self, Open};
use super::{Context, identity, nesting, sequences};
use anyhow::Result;
use itertools::Itertools;
use parcc_analysis::{Question, prove};
use parcc_model::assumption::Assumption;
use parcc_model::build::{Language, Unit};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::plan::Plan;
use parcc_model::position::{Position, Span};
use parcc_model::program::FunctionId;
use parcc_model::syntax::UnitSyntax;
use parcc_patch::{Dialect, Edit, Site};
use parcc_plan::Task;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsStr;

pub struct Region {
    pub span: Span,
    pub verdict: Result<Safe, Vec<Obstacle>>,
    /// What a trace must watch, if only a trace can show that it is safe.
    pub open: Option<Open>,
}

pub struct Safe {
    pub plan: Plan,
    pub edit: Edit,
    /// The functions that it may call.
    pub reaches: FxHashSet<FunctionId>,
    /// Its own text, and that of the project's functions among those.
    pub texts: Vec<Span>,
    /// Why it is not in the patch set.
    pub passed_over: Option<Obstacle>,
}

/// The syntax of the units that were parsed, by index.
type Parsed = FxHashMap<usize, Result<UnitSyntax, String>>;

pub fn judge(context: &Context, hot: &[Span]) -> Result<Vec<Region>> {
    let (hot, screened) = screen_all(context, hot);
    let hot = &hot[..];
    let survivors = hot
        .iter()
        .zip(&screened)
        .filter_map(|(span, (reaches, _))| Some((*span, reaches.as_ref().ok()?)));
    let survivors = survivors.collect_vec();
    let (parsed, alternating) =
        (parse(context, &survivors)?, nesting::alternating(context, hot, &survivors));
    let finish_with = |span: Span, (reaches, open): Screened, rewrites| {
        let approach = Approach {
            trusts_trace: open.is_some(),
            rewrites,
            alternates: alternating.contains(&span),
        };
        let verdict =
            reaches.and_then(|reaches| verdict(context, span, reaches, &parsed, approach));
        Region {
            span,
            verdict: verdict
                .and_then(|safe| evidence::cross_check(context, span, safe, open.as_ref())),
            open,
        }
    };
    // Where a remedy cannot be written, a trace may still show that none is needed.
    let finish = |(&span, screened): (&Span, Screened)| {
        let was_promising = screened.0.is_ok();
        match finish_with(span, screened, true) {
            Region { verdict: Err(first), .. }
                if first.iter().any(|it| matches!(it.code, Code::Remedy | Code::NoName)) =>
            {
                let plain = finish_with(span, screen(context, span, false, None), false);
                let all = |more: Vec<Obstacle>| {
                    more.iter()
                        .chain(first.iter().filter(|it| !more.contains(it)))
                        .cloned()
                        .collect()
                };
                Region { verdict: plain.verdict.map_err(all), ..plain }
            }
            // Without the syntax, some statements seemed fit to run in order.
            Region { verdict: Err(first), open: None, .. }
                if was_promising && first.iter().all(|it| it.code == Code::Dependence) =>
            {
                finish_with(span, screen(context, span, true, Some(first)), true)
            }
            region => region,
        }
    };
    Ok(hot.par_iter().zip(screened).map(finish).collect())
}

/// A loop that may be safe does better on its own than as a task.
fn screen_all(context: &Context, hot: &[Span]) -> (Vec<Span>, Vec<Screened>) {
    let tasks = |span: &Span| &context.costs.loops[span].tasks;
    let screen_if = |is_due: &(dyn Fn(&Span) -> bool + Sync)| -> FxHashMap<_, _> {
        hot.par_iter()
            .filter(|it| is_due(it))
            .map(|&span| (span, screen(context, span, true, None)))
            .collect()
    };
    let mut found = screen_if(&|span| tasks(span).is_empty());
    let is_safe = |span: Span| found.get(&span).is_some_and(|it| it.0.is_ok());
    let is_due = |span: &Span| !tasks(span).iter().filter_map(|it| it.as_loop).any(is_safe);
    let pairs = screen_if(&|span| tasks(span).len() == 2 && is_due(span));
    // Tasks of which each waits for the one before are not worth a look.
    let is_loose = |pair: &[Task]| {
        pairs.get(&pair[0].text.hull(pair[1].text)).is_some_and(|it| it.0.is_ok() || it.1.is_some())
    };
    let runs = screen_if(&|span| {
        tasks(span).len() > 2 && is_due(span) && tasks(span).windows(2).any(is_loose)
    });
    found.extend(pairs.into_iter().chain(runs));
    hot.iter().filter_map(|span| found.remove_entry(span)).unzip()
}

#[derive(Clone, Copy)]
struct Approach {
    trusts_trace: bool,
    rewrites: bool,
    /// Serial code runs between the loop's entries.
    alternates: bool,
}

/// The functions that a loop may call, if it may be safe.
type Screened = (Result<FxHashSet<FunctionId>, Vec<Obstacle>>, Option<Open>);

/// `known` is what blocks the loop without a trace, if that has been tried.
fn screen(
    context: &Context,
    statement: Span,
    rewrites: bool,
    known: Option<Vec<Obstacle>>,
) -> Screened {
    let hosts = &context.costs.loops[&statement].hosts;
    let (tasks, traced_waits) =
        &(sequences::lines(context, statement), evidence::waits(context, statement));
    let prove_all = |trusts_trace| {
        let question = |host| Question {
            tasks,
            traced_waits,
            trusts_trace,
            rewrites,
            ..Question::plain(host, statement)
        };
        hosts
            .iter()
            .map(|&host| prove(context.whole, &question(host), context))
            .collect::<Result<Vec<_>, _>>()
    };
    let is_open = |obstacle: &Obstacle| {
        obstacle.code == Code::Dependence
            || (obstacle.code == Code::SharedMemory
                && sequences::is_worth_tracing(context, statement))
    };
    let reaches = || nesting::reaches(context, statement);
    let refusal = || context.files.refusal(statement.start.file);
    match known.map_or_else(|| prove_all(false), Err) {
        Ok(_) if let Some(refusal) = refusal() => {
            (Err(vec![Code::NotPatchable.about(refusal, &[statement.start])]), None)
        }
        Ok(_) => (Ok(reaches()), None),
        Err(obstacles)
            if (obstacles.iter().all(is_open)
                || (!tasks.is_empty() && obstacles.iter().any(is_open)))
                && refusal().is_none()
                && let Ok(proofs) = prove_all(true)
                && !proofs.iter().flat_map(|it| &it.tasks).any(|it| it.has_barrier()) =>
        {
            let reaches = reaches();
            let open = Open::new(context, statement, &reaches, &proofs, obstacles);
            (if open.may_be_safe { Ok(reaches) } else { Err(open.obstacles.clone()) }, Some(open))
        }
        Err(obstacles) => (Err(obstacles), None),
    }
}

fn parse(context: &Context, loops: &[(Span, &FxHashSet<FunctionId>)]) -> Result<Parsed> {
    let program = &context.whole.program;
    let functions = loops
        .iter()
        .flat_map(|(span, reaches)| context.costs.loops[span].hosts.iter().chain(*reaches));
    let functions = functions
        .unique()
        .map(|&function| &program.functions[function])
        .filter(|function| program.files[function.position.file].is_own);
    let by_unit = functions.map(|function| (function.unit, function.position)).into_group_map();
    let (sequences, loops): (Vec<_>, Vec<_>) =
        loops.iter().map(|it| it.0).partition(|&span| !context.costs.loops[&span].tasks.is_empty());
    let keywords: FxHashSet<_> = loops.iter().map(|span| span.start).collect();
    let ids: FxHashMap<_, _> =
        program.files.iter_enumerated().map(|(id, file)| (&file.path, id)).collect();
    let parse_unit = |(index, functions): (usize, Vec<Position>)| {
        let unit = &context.units[index];
        let clang = crate::tools::clang(unit.language)?;
        let options = [
            OsStr::new("-w"),
            OsStr::new("-working-directory"),
            unit.directory.as_os_str(),
            OsStr::new("-x"),
            OsStr::new(language_name(unit)),
        ];
        let command = [clang.as_os_str()]
            .into_iter()
            .chain(unit.flags.iter().map(OsStr::new))
            .chain(options)
            .chain([unit.source.as_os_str()]);
        let files = unit
            .files
            .iter()
            .sorted_by_key(|file| file.path != unit.source)
            .filter_map(|file| Some((*ids.get(&file.path)?, &*file.path)))
            .collect_vec();
        let request = parcc_source::Request {
            command: &command.collect_vec(),
            files: &files,
            loops: &keywords,
            sequences: &sequences,
            functions: &functions,
        };
        Ok((index, parcc_source::read(&request)?))
    };
    by_unit.into_par_iter().map(parse_unit).collect()
}

pub fn language_name(unit: &Unit) -> &'static str {
    if unit.language == Language::Cxx { "c++" } else { "c" }
}

/// One edit must suit every copy of the loop's text.
fn verdict(
    context: &Context,
    statement: Span,
    reaches: FxHashSet<FunctionId>,
    parsed: &Parsed,
    Approach { trusts_trace, rewrites, alternates }: Approach,
) -> Result<Safe, Vec<Obstacle>> {
    let (program, hosts) = (&context.whole.program, &context.costs.loops[&statement].hosts);
    let syntax_of = |function: &FunctionId| {
        let syntax = parsed.get(&program.functions[*function].unit)?.as_ref();
        Some(syntax.map_err(|error| vec![Code::Unparsed.about(error, &[statement.start])]))
    };
    let dialects = hosts.iter().map(|&host| dialect(&context.units[program.functions[host].unit]));
    let dialect = dialects.reduce(|a, b| Dialect {
        is_cxx: a.is_cxx && b.is_cxx,
        is_old: a.is_old || b.is_old,
        is_strict: a.is_strict || b.is_strict,
    });
    let copy = |host: &FunctionId| {
        let in_macro = || vec![Code::InMacro.at(statement.start)];
        let unit = syntax_of(host).ok_or_else(in_macro)??;
        let syntax = unit
            .statement(statement)
            .ok_or_else(in_macro)?
            .as_ref()
            .map_err(|obstacle| vec![obstacle.clone()])?;
        let functions =
            reaches.iter().chain([host]).unique_by(|function| program.functions[**function].unit);
        let units: Vec<_> = functions.filter_map(syntax_of).try_collect()?;
        let site = Site {
            program,
            unit,
            units: &units,
            syntax,
            text: context.files.text(statement.start.file),
            dialect: dialect.ok_or_else(in_macro)?,
        };
        let question = Question {
            tasks: &sequences::lines(context, statement),
            traced_waits: &evidence::waits(context, statement),
            syntax: &units,
            reads_ahead: context.accepted.contains(&Assumption::ReadAhead),
            trusts_trace,
            rewrites,
            ..Question::plain(*host, statement)
        };
        best_edit(context, question, &site, alternates)
    };
    let mut copies: Vec<_> = hosts.iter().map(copy).try_collect()?;
    if !copies.iter().map(|(_, edit)| edit).all_equal() {
        return Err(vec![Code::Copies.at(statement.start)]);
    }
    let (plan, edit) = copies.swap_remove(0);
    let text_of = |function: &FunctionId| {
        syntax_of(function)?
            .ok()?
            .functions_around(program.functions[*function].position)
            .next()
            .copied()
    };
    let texts = [statement].into_iter().chain(reaches.iter().filter_map(text_of)).collect();
    Ok(Safe { plan, edit, reaches, texts, passed_over: None })
}

/// An exact sum is better than one that rests on an assumption which the user has not accepted.
fn best_edit(
    context: &Context,
    question: Question,
    site: &Site,
    alternates: bool,
) -> Result<(Plan, Edit), Vec<Obstacle>> {
    let edit = |question: Question| {
        let proof = prove(context.whole, &question, context)?;
        let mut plan = parcc_plan::plan(proof, context.costs, context.cores, alternates);
        parcc_plan::tune(&mut plan, &identity::tuning(context, question.statement));
        let traced = evidence::observation(context, question.statement).and_then(|it| it.depth);
        plan.depth =
            traced.filter(|_| question.trusts_trace).map_or(plan.depth, |it| it.min(plan.depth));
        plan.work.retain(|_| !context.ignores_costs);
        let edit = parcc_plan::verify(&plan, &site.program.functions[question.host].body)
            .and_then(|()| parcc_patch::rewrite(&plan, site));
        Ok::<_, Vec<Obstacle>>((plan, edit.map_err(|obstacle| vec![obstacle])?))
    };
    let first = edit(question);
    let is_accepted = context.accepted.contains(&Assumption::FloatReorder)
        || context
            .project
            .settings
            .accepted
            .get(&identity::id(context, question.statement))
            .is_some_and(|it| it.assume.contains(&Assumption::FloatReorder));
    match &first {
        Ok((plan, _))
            if is_accepted || !plan.proof.assumptions.contains(&Assumption::FloatReorder) =>
        {
            first
        }
        Err(obstacles)
            if obstacles.iter().all(|it| !matches!(it.code, Code::Remedy | Code::NoName)) =>
        {
            first
        }
        _ => edit(Question { reorders_floats: false, ..question }).or(first),
    }
}

fn dialect(unit: &Unit) -> Dialect {
    let flags = || unit.flags.iter().filter_map(|flag| flag.to_str());
    let standard =
        flags().rfind(|flag| flag.starts_with("-std=") || *flag == "-ansi").unwrap_or_default();
    Dialect {
        is_cxx: unit.language == Language::Cxx,
        is_old: ["-ansi", "89", "90", "98", "03", ":1990"]
            .iter()
            .any(|ending| standard.ends_with(ending)),
        is_strict: flags()
            .any(|flag| matches!(flag, "-Werror" | "-Werror=all" | "-Werror=unknown-pragmas")),
    }
}
