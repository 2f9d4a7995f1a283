//! Adds up the profile files that runs have left.

use super::{State, StoredLink};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use parcc_model::profile::{Frame, Profile, Reuse, Stack};
use parcc_model::trace::DependenceKind;
use parcc_runtime::layout::{self, *};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A link's id, and an address in it.
type CodeAddress = (u64, u32);

/// Reads the runs of the `current` links. Those of the other `known` links are left out in silence.
pub fn load(
    state: &State,
    current: &[&StoredLink],
    known: &[StoredLink],
    warnings: &mut Vec<String>,
) -> Result<Profile> {
    let mut totals = Totals::default();
    for stored in current {
        stored.counters.add_up(&[], &mut totals.profile.counts);
    }
    let mut problems = Vec::new();
    for path in state.profiles() {
        if let Err(error) = totals.add_file(&path, current, known) {
            problems.push(format!("the profile {} {error:#}", path.display()));
        }
    }
    if totals.file_count == 0 {
        match problems.first() {
            Some(problem) => bail!("{problem}; delete it and run the program again"),
            None => bail!("there is no profile yet; run {} on a typical input", programs(current)),
        }
    }
    warnings.extend(problems.iter().map(|problem| format!("{problem}; it is skipped")));
    totals.symbolize(state, current)
}

fn programs(links: &[&StoredLink]) -> String {
    match links.iter().filter(|stored| !stored.link.is_shared_library).exactly_one() {
        Ok(only) => only.link.output.display().to_string(),
        Err(_) => "a program of this build".into(),
    }
}

/// Resolves a path from line tables, in which bytes that are not UTF-8 have been replaced.
fn resolve(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| {
        let (folder, name) = (resolve(path.parent()?)?, path.components().next_back()?.as_os_str());
        let mut entries = folder.read_dir().ok()?.flatten();
        let found = entries.find(|entry| *entry.file_name().to_string_lossy() == *name);
        found.map_or(folder.join(name), |entry| entry.path()).canonicalize().ok()
    })
}

#[derive(Default)]
struct Totals {
    file_count: usize,
    profile: Profile,
    /// The time of each chain of calls, outermost first.
    chains: BTreeMap<Vec<CodeAddress>, u64>,
    /// The two chains of each of the profile's reuses.
    reusing_chains: Vec<[Vec<CodeAddress>; 2]>,
}

impl Totals {
    /// Adds all of a file or none of it.
    fn add_file(
        &mut self,
        path: &Path,
        current: &[&StoredLink],
        known: &[StoredLink],
    ) -> Result<()> {
        let bytes = std::fs::read(path).context("cannot be read")?;
        // A run was stopped, or met a full disk, before it could begin the file.
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        ensure!(
            bytes.iter().zip(PROFILE_MAGIC).all(|(&byte, due)| byte == due),
            "is not one of parcc's"
        );
        let (header, rest) = bytes.split_at_checked(size_of::<Header>()).context("is truncated")?;
        let header: Header = bytemuck::pod_read_unaligned(header);
        ensure!(header.version == PROFILE_VERSION, "is from another version of parcc");
        ensure!(known.iter().any(|stored| stored.id == header.link), "is from another build");
        let Some(stored) = current.iter().find(|stored| stored.id == header.link) else {
            return Ok(());
        };
        let size = COUNTERS_OFFSET + stored.counters.size;
        ensure!(bytes.len() >= size, "is truncated");
        ensure!(bytes.len() == size && header.node_count as usize <= NODE_CAPACITY, "is damaged");
        let nodes = rest.chunks_exact(size_of::<Node>()).take(header.node_count as usize);
        let nodes: Vec<Node> = nodes.map(bytemuck::pod_read_unaligned).collect();
        ensure!((0..).zip(&nodes).skip(1).all(|(index, node)| node.parent < index), "is damaged");

        let reuses = bytes[REUSES_OFFSET..COUNTERS_OFFSET].chunks_exact(size_of::<layout::Reuse>());
        let reuses = reuses.map(bytemuck::pod_read_unaligned::<layout::Reuse>);
        let reuses = reuses.filter(|reuse| reuse.change_count > 0).collect_vec();
        ensure!(
            reuses.iter().flat_map(|reuse| reuse.nodes).all(|node| node < header.node_count),
            "is damaged"
        );

        let chain_of = |index: u32| {
            let path =
                std::iter::successors(Some(index), |&index| Some(nodes[index as usize].parent));
            let path = path.take_while(|&index| index != 0).map(|index| &nodes[index as usize]);
            let mut chain: Vec<_> = path.map(|node| (node.link, node.address)).collect();
            chain.reverse();
            chain
        };
        for (index, node) in (0..).zip(&nodes).filter(|(_, node)| node.nanoseconds != 0) {
            let total = self.chains.entry(chain_of(index)).or_default();
            *total = total.saturating_add(node.nanoseconds);
        }
        for reuse in reuses {
            self.reusing_chains.push(reuse.nodes.map(chain_of));
            self.profile.reuses.push(without_chains(&reuse, stored));
        }
        stored.counters.add_up(&bytes[COUNTERS_OFFSET..], &mut self.profile.counts);
        self.profile.runs = self.profile.runs.saturating_add(header.runs);
        self.file_count += 1;
        Ok(())
    }

    fn symbolize(self, state: &State, current: &[&StoredLink]) -> Result<Profile> {
        let Totals { mut profile, chains, reusing_chains, .. } = self;
        let mut addresses = chains
            .keys()
            .chain(reusing_chains.iter().flatten())
            .flatten()
            .copied()
            .unique()
            .into_group_map();
        let mut resolved_paths = FxHashMap::<String, PathBuf>::default();
        let mut frame_indices = FxHashMap::default();
        let mut frames_at = FxHashMap::<CodeAddress, Vec<u32>>::default();
        for link in current.iter().map(|stored| stored.id) {
            let Some(addresses) = addresses.remove(&link) else { continue };
            let tables = state.lines(link)?;
            let symbolizer = tables.symbolizer()?;
            for address in addresses {
                let frames =
                    symbolizer.places(address.into()).into_iter().map(|(file, line, column)| {
                        let resolve = || resolve(Path::new(file)).unwrap_or(file.into());
                        let file =
                            resolved_paths.entry(file.into()).or_insert_with(resolve).clone();
                        *frame_indices.entry(Frame { file, line, column }).or_insert_with_key(
                            |frame| {
                                profile.frames.push(frame.clone());
                                profile.frames.len() as u32 - 1
                            },
                        )
                    });
                frames_at.insert((link, address), frames.collect());
            }
        }
        let frames = |chain: Vec<CodeAddress>| {
            chain.iter().filter_map(|address| frames_at.get(address)).flatten().copied().collect()
        };
        for (reuse, chains) in profile.reuses.iter_mut().zip(reusing_chains) {
            reuse.chains = chains.map(frames);
        }
        let mut stacks = BTreeMap::<Vec<u32>, u64>::new();
        for (chain, nanoseconds) in chains {
            let total = stacks.entry(frames(chain)).or_default();
            *total = total.saturating_add(nanoseconds);
        }
        profile.stacks =
            stacks.into_iter().map(|(frames, nanoseconds)| Stack { frames, nanoseconds }).collect();
        Ok(profile)
    }
}

fn without_chains(reuse: &layout::Reuse, stored: &StoredLink) -> Reuse {
    let changes = reuse.changes.iter().take(reuse.change_count as usize).filter_map(|change| {
        let (unit, index) = stored.counters.counter_at(change.word as usize)?;
        Some((unit, index, change.amount.into()))
    });
    Reuse {
        kind: match reuse.flags.map(|flags| flags & IS_WRITE != 0) {
            [true, false] => DependenceKind::ReadAfterWrite,
            [true, true] => DependenceKind::WriteAfterWrite,
            [false, _] => DependenceKind::WriteAfterRead,
        },
        chains: Default::default(),
        is_local: reuse.flags.iter().any(|flags| flags & IS_OF_LOCAL != 0),
        changes: changes.collect(),
    }
}
