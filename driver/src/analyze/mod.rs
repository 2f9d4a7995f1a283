//! `parcc analyze`: from the recorded builds and runs to a report and a patch set.

mod check;
mod evidence;
mod files;
mod findings;
mod identity;
mod judge;
mod load;
mod measurements;
mod nesting;
mod pairs;
mod publish;
mod select;
mod sequences;
mod surroundings;

pub use publish::read_report;

use crate::store::{self, State};
use crate::trace::Observations;
use anyhow::Result;
use files::Files;
use itertools::Itertools;
use parcc_analysis::WholeProgram;
use parcc_config::Project;
use parcc_model::assumption::Assumption;
use parcc_model::build::Unit;
use parcc_model::position::Span;
use parcc_plan::Costs;
use std::path::Path;

/// A loop is hot from this share of the time. The hottest few count in any case.
const LEAST_HOT_SHARE: f64 = 0.003;
const LEAST_REGIONS: usize = 5;
const MOST_REGIONS: usize = 400;
/// Deeply nested source is walked recursively.
const STACK_BYTES: usize = 256 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Accept a named fact that parcc cannot prove
    #[arg(long, value_name = "NAME", value_parser = parse_assumption)]
    assume: Vec<Assumption>,
    /// Patch every safe region, whether or not it pays
    #[arg(long)]
    all: bool,
}

/// What all the steps of an analysis read.
struct Context<'s> {
    project: &'s Project,
    units: &'s [Unit],
    whole: &'s WholeProgram,
    costs: &'s Costs,
    observations: Observations,
    files: Files<'s>,
    accepted: Vec<Assumption>,
    ignores_costs: bool,
    cores: usize,
}

pub fn run(arguments: Arguments) -> Result<()> {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?.install(|| analyze(arguments))
}

fn analyze(arguments: Arguments) -> Result<()> {
    let project = Project::discover(Path::new("."))?;
    let mut recorded = store::load(&project)?;
    let observations =
        Observations::load(&State::of(&project), &recorded.units, &mut recorded.warnings);
    for warning in &recorded.warnings {
        eprintln!("parcc: warning: {warning}");
    }
    recorded
        .units
        .iter()
        .map(|unit| unit.language)
        .dedup()
        .try_for_each(|language| crate::tools::clang(language).map(drop))?;

    let mut program = load::program(&recorded)?;
    for symbol in &mut program.symbols {
        symbol.declared = project.settings.functions.get(&symbol.name).cloned();
    }
    let costs = Costs::new(&program, &recorded.units, &recorded.profile);
    let hot = hot_loops(&costs, arguments.all);
    let whole = WholeProgram::new(
        program,
        &hot.iter().flat_map(|span| costs.loops[span].hosts.iter().copied()).collect(),
    );
    let context = Context {
        project: &project,
        units: &recorded.units,
        whole: &whole,
        costs: &costs,
        observations,
        files: Files::new(&project.root, &whole.program),
        accepted: [&arguments.assume[..], &project.settings.assume].concat(),
        ignores_costs: arguments.all,
        cores: std::thread::available_parallelism()?.get().max(2),
    };

    let mut regions = judge::judge(&context, &hot)?;
    let patches = select::select(&context, &mut regions)?;
    let report = findings::report(&context, &regions, &patches, &recorded.links);
    State::of(&project)
        .save_trace_plan(&evidence::trace_plan(&context, &regions))
        .map_err(|error| project.unwritable(error))?;
    let folder = publish::publish(&project, &patches, &parcc_report::json(&report))?;
    print!("{}", parcc_report::terminal(&report, &folder));
    Ok(())
}

/// Hottest first.
fn hot_loops(costs: &Costs, takes_all: bool) -> Vec<Span> {
    let ranked =
        costs.loops.iter().sorted_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds)).enumerate();
    let is_hot = |rank, span, has_run| {
        has_run
            && rank < MOST_REGIONS
            && (rank < LEAST_REGIONS || costs.share(span) >= LEAST_HOT_SHARE)
    };
    ranked
        .filter(|(rank, (span, cost))| takes_all || is_hot(*rank, span, cost.entries > 0))
        .map(|(_, (span, _))| *span)
        .collect()
}

fn parse_assumption(name: &str) -> Result<Assumption, String> {
    name.parse().map_err(|_| {
        format!("the assumptions are: {}", <Assumption as strum::VariantNames>::VARIANTS.join(", "))
    })
}
