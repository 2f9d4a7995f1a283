//! The state folder: what links and runs leave there, and reading it back.

mod counters;
mod current;
mod lines;
mod profile;
mod state;

pub(crate) use counters::CounterLayout;
pub(crate) use lines::LineTables;
pub(crate) use state::{Recipe, State, StoredLink, files_in};

use anyhow::Result;
use itertools::Itertools;
use parcc_config::Project;
use parcc_model::build::{Link, Unit};
use parcc_model::profile::Profile;

/// The current build of a project's programs and libraries, and what their runs measured.
pub struct Recorded {
    pub units: Vec<Unit>,
    pub links: Vec<Link>,
    pub profile: Profile,
    /// Files that were skipped, one line each.
    pub warnings: Vec<String>,
}

/// Fails if nothing is built, nothing has run, or a source has changed since its build.
pub fn load(project: &Project) -> Result<Recorded> {
    let (state, mut warnings) = (State::of(project), Vec::new());
    let stored = state.links()?;
    let ids = stored.iter().flat_map(|stored| &stored.link.units).copied().unique();
    let units = ids.map(|id| Ok((id, state.unit(id)?))).collect::<Result<_>>()?;
    let links = current::select(project, &stored, &units, &mut warnings)?;
    let profile = profile::load(&state, &links, &stored, &mut warnings)?;
    state.remove_unused_units(&units);

    let mut units = units;
    let ids = links.iter().flat_map(|stored| &stored.link.units);
    Ok(Recorded {
        units: ids.filter_map(|id| units.remove(id)).collect(),
        links: links.iter().map(|stored| stored.link.clone()).collect(),
        profile,
        warnings,
    })
}
