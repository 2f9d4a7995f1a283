//! Adds up the profile files that runs have left.

use super::{State, StoredLink};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use parcc_model::profile::{Frame, Profile, Stack};
use parcc_runtime::layout::{
    COUNTERS_OFFSET, Header, NODE_CAPACITY, Node, PROFILE_MAGIC, PROFILE_VERSION,
};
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

        for (index, node) in (0..).zip(&nodes).filter(|(_, node)| node.nanoseconds != 0) {
            let path = std::iter::successors(Some(index), |&index: &u32| {
                Some(nodes[index as usize].parent)
            });
            let path = path.take_while(|&index| index != 0).map(|index| &nodes[index as usize]);
            let mut chain: Vec<_> = path.map(|node| (node.link, node.address)).collect();
            chain.reverse();
            let total = self.chains.entry(chain).or_default();
            *total = total.saturating_add(node.nanoseconds);
        }
        stored.counters.add_up(&bytes[COUNTERS_OFFSET..], &mut self.profile.counts);
        self.profile.runs = self.profile.runs.saturating_add(header.runs);
        self.file_count += 1;
        Ok(())
    }

    fn symbolize(self, state: &State, current: &[&StoredLink]) -> Result<Profile> {
        let Totals { mut profile, chains, .. } = self;
        let mut addresses = chains.keys().flatten().copied().unique().into_group_map();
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
        let mut stacks = BTreeMap::<Vec<u32>, u64>::new();
        for (chain, nanoseconds) in chains {
            let frames = chain.iter().filter_map(|address| frames_at.get(address)).flatten();
            let total = stacks.entry(frames.copied().collect()).or_default();
            *total = total.saturating_add(nanoseconds);
        }
        profile.stacks =
            stacks.into_iter().map(|(frames, nanoseconds)| Stack { frames, nanoseconds }).collect();
        Ok(profile)
    }
}
