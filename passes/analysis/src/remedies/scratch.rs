//! Memory that each iteration writes before it reads it, and of which each thread can have a copy.

use super::cover::Cover;
use super::{Remedy, Search, handles, labels};
use crate::accesses::{Access, Effects};
use crate::configuration::Configuration;
use crate::dependence::ranges::hull;
use crate::evaluate::Evaluator;
use crate::points_to::Objects;
use crate::region::Region;
use crate::solver::at_most;
use itertools::Itertools;
use parcc_model::atom::{Atom, Storage};
use parcc_model::guard::Test;
use parcc_model::ir::Op;
use parcc_model::program::FunctionId;
use parcc_model::remedy::{Copied, Handle, Purpose};

/// How many other functions are checked for writing the memory before they read it.
const MOST_READERS: usize = 4;
/// More is not allocated for each thread.
const MOST_BYTES_OF_COPY: i128 = 1 << 28;

impl Search<'_, '_> {
    pub(super) fn scratch(&mut self, write: usize) -> Option<Remedy> {
        let members = self.sharing_base_in_stages(write)?;
        let mut group = members.iter().map(|&index| self.accesses[index].clone()).collect_vec();
        let labels = labels::number(&mut group, 1);
        let group = group.iter().collect_vec();
        let ignored = self.impossible();
        let handles = handles::find(self.evaluator, &group, &ignored)?;
        // The main thread's copy of a static variable is not that of the last iteration.
        let is_static =
            handles.iter().any(|it| matches!(it, Handle::Static { is_whole: true, .. }));
        let is_read_elsewhere = self.is_read_elsewhere(&members, &handles, is_static);
        (!is_static || !is_read_elsewhere).then_some(())?;
        // Where a test fails, a later entry of the loop may read what this one leaves.
        let rests_on_guard = self.has_guessed_targets
            || !self.evaluator.given.is_empty()
            || !self.evaluator.tentative.is_empty()
            || group.iter().any(|it| !it.provisos.is_empty());
        let mut cover = Cover::new(self.evaluator, &group);
        let (writes, reads): (Vec<&Access>, _) =
            group.iter().filter(|it| !it.is_repeat).partition(|it| it.is_write);
        reads.iter().all(|read| cover.covers_read(read)).then_some(())?;
        let is_used_after = is_read_elsewhere || rests_on_guard || cover.depends_on_input();
        (!is_static || !is_used_after).then_some(())?;
        cover.keep_uniform();
        (!is_used_after || writes.iter().all(|write| cover.covers_at_end(write))).then_some(())?;
        let tests = labels.into_iter().chain(cover.into_tests()).collect();
        self.copy(members, &group, handles, Purpose::Scratch { is_used_after }, tests)
    }

    /// Completes a remedy that gives each thread a copy.
    pub(super) fn copy(
        &self,
        members: Vec<usize>,
        group: &[&Access],
        handles: Vec<Handle>,
        purpose: Purpose,
        mut tests: Vec<Test>,
    ) -> Option<Remedy> {
        let (whole, first) = (self.evaluator.region.whole, group[0]);
        let writes = group.iter().copied().filter(|it| it.is_write && !it.is_repeat);
        let range = hull(first.base.as_ref()?, writes, self.evaluator.budget, &mut tests);
        if let Some(extent) = range.as_ref().and_then(|it| it.extent.as_ref())
            && !self.is_vector(first)
        {
            tests.push(at_most(&extent.end - &extent.start, MOST_BYTES_OF_COPY).into());
        }
        let is_allowed = |handle: &Handle| match handle {
            Handle::Static { symbol, .. } => {
                whole.is_single_threaded(*symbol) && !self.surroundings.has_directives()
            }
            _ => true,
        };
        ((range.is_some() || self.is_vector(first))
            && whole.has_library_allocator()
            && handles.iter().all(is_allowed))
        .then_some(())?;
        Some(Remedy::Copy { members, copied: Copied { handles, range, purpose }, tests })
    }

    fn is_read_elsewhere(&self, members: &[usize], handles: &[Handle], is_static: bool) -> bool {
        let (region, mut objects) = (self.evaluator.region, Objects::default());
        members.iter().for_each(|&index| objects.add(&self.accesses[index].objects));
        let is_hidden =
            |variable| self.evaluator.configuration.may_hide(variable, self.surroundings);
        if handles.iter().filter_map(handles::variable_of).any(is_hidden) {
            return true;
        }
        // No pointer to such a local outlives the loop.
        if let Some(Atom::Address(storage)) = &self.accesses[members[0]].base
            && let Storage::Local(local, _) = **storage
            && matches!(region.body[local].op, Op::Local(_))
            && region.users[local].iter().all(|&user| region.is_in_loop(user))
            && members.iter().all(|&index| self.accesses[index].bytes.is_some())
        {
            return false;
        }
        let mut others = self.accesses.iter().enumerate().filter(|it| !members.contains(&it.0));
        if others.any(|(_, it)| !it.is_write && it.objects.meets(&objects)) {
            return true;
        }
        let Some(readers) = region.whole.other_readers(&objects, region.host, region.span) else {
            return true;
        };
        let writes_first = |&reader: &FunctionId| {
            self.writes_first(reader, self.accesses[members[0]].base.as_ref(), &objects)
                == Some(true)
        };
        !(readers.is_empty()
            || is_static && readers.len() <= MOST_READERS && readers.iter().all(writes_first))
    }

    /// Whether each call of a function reads only what it has itself written of a static variable.
    fn writes_first(
        &self,
        function: FunctionId,
        base: Option<&Atom>,
        objects: &Objects,
    ) -> Option<bool> {
        let region = Region::of_function(self.evaluator.region.whole, function)?;
        let (configuration, effects) =
            (Configuration::new(&region, self.question.syntax), Effects::of(&region));
        let mut evaluator =
            Evaluator::new(&region, &configuration, self.evaluator.budget, effects.written());
        let accesses = effects.accesses(&mut evaluator);
        let group = accesses.iter().filter(|access| access.objects.meets(objects)).collect_vec();
        let is_plain = group.iter().any(|it| it.is_write)
            && group.iter().all(|it| it.base.as_ref() == base && it.provisos.is_empty());
        let mut cover = Cover::new(&mut evaluator, &group);
        let is_covered = is_plain
            && group.iter().all(|it| it.is_write || cover.covers_read(it))
            && cover.into_tests().count() == 0;
        Some(
            is_covered
                && effects.hazards.iter().all(|hazard| hazard.is_failure)
                && evaluator.provisos.is_empty()
                && evaluator.tentative.is_empty()
                && evaluator.pins.iter().all(|pin| !pin.is_configurable),
        )
    }
}
