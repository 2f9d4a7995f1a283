//! Reads what a linked file holds for parcc, and writes into it where it is to report.

use crate::record::{self, MISSING_SECTION, UNIT_SECTION};
use crate::store::{CounterLayout, LineTables};
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use itertools::Itertools;
use object::read::elf::{Dyn, ElfFile64};
use object::{Endianness, Object, ObjectSection, ObjectSymbol};
use parcc_model::build::{Link, MissingSource, Unit};
use parcc_runtime::layout::{COUNTER_SECTION, HOME_SECTION, Home, PAGE_SIZE};
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::FileExt;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

pub struct Image {
    /// Changes with the file's path and contents, and is never zero.
    pub id: u64,
    pub units: Vec<Unit>,
    pub missing: Vec<MissingSource>,
    pub counters: CounterLayout,
    pub line_tables: LineTables,
    /// The symbols that other modules can bind to.
    pub exports: BTreeSet<String>,
    pub all_names: BTreeSet<String>,
    home: Option<HomePlace>,
}

/// Where the runtime's `Home` is.
struct HomePlace {
    file_offset: u64,
    counters_distance: i64,
}

impl HomePlace {
    /// Nothing if the runtime is absent, or a linker script has made the counters share a page.
    fn find(file: &object::File) -> Option<Self> {
        let (home, counters) =
            (file.section_by_name(HOME_SECTION)?, file.section_by_name(COUNTER_SECTION)?);
        let (file_offset, size) = home.file_range()?;
        let is_whole_pages =
            (counters.address() | counters.size()).is_multiple_of(PAGE_SIZE as u64);
        let counters_distance = counters.address().wrapping_sub(home.address()) as i64;
        (is_whole_pages && size == size_of::<Home>() as u64)
            .then_some(HomePlace { file_offset, counters_distance })
    }
}

impl Image {
    /// Nothing for a file that is no executable or shared library.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let bytes = std::fs::read(path)?;
        let is_linked = |file: &object::File| file.kind() != object::ObjectKind::Relocatable;
        let Some(file) = object::File::parse(&bytes[..]).ok().filter(is_linked) else {
            return Ok(None);
        };
        let units = records::<Unit>(&file, UNIT_SECTION)?
            .into_iter()
            .unique_by(|unit| unit.id)
            .collect_vec();
        let counters = file.section_by_name(COUNTER_SECTION);
        let name =
            |symbol: object::Symbol| Some(symbol.name_bytes().ok()?.to_str_lossy().into_owned());
        Ok(Some(Image {
            id: (xxh3_64(&bytes) ^ xxh3_64(path.as_os_str().as_encoded_bytes())).max(1),
            missing: records(&file, MISSING_SECTION)?.into_iter().sorted().dedup().collect(),
            counters: CounterLayout::find(
                counters.map_or(Ok(&[][..]), |section| section.data())?,
                &units,
            ),
            line_tables: LineTables::extract(&file)?,
            exports: file
                .dynamic_symbols()
                .filter(|symbol| !symbol.is_undefined())
                .filter_map(name)
                .collect(),
            all_names: file.symbols().filter_map(name).collect(),
            home: HomePlace::find(&file),
            units,
        }))
    }

    /// Whether any source that parcc compiled for this file is still where it was.
    pub fn has_sources(&self) -> bool {
        let missing = self.missing.iter().map(|missing| &missing.source);
        self.units.iter().map(|unit| &unit.source).chain(missing).any(|source| source.exists())
    }

    pub fn write_home(&self, link: &Link, state: &Path) -> Result<()> {
        let Some(HomePlace { file_offset, counters_distance }) = self.home else { return Ok(()) };
        let counters_size = self.counters.size as u64;
        let mut home =
            Home { link: self.id, counters_distance, counters_size, state: [0; _], parcc: [0; _] };
        let state = state.as_os_str().as_encoded_bytes();
        ensure!(state.len() < home.state.len(), "the state folder's path is too long");
        home.state[..state.len()].copy_from_slice(state);
        if !link.is_shared_library {
            let parcc = std::env::current_exe()?.into_os_string().into_encoded_bytes();
            ensure!(parcc.len() < home.parcc.len(), "parcc's own path is too long");
            home.parcc[..parcc.len()].copy_from_slice(&parcc);
        }
        Ok(std::fs::File::options()
            .write(true)
            .open(&link.output)?
            .write_all_at(bytemuck::bytes_of(&home), file_offset)?)
    }
}

/// The id of the link that made a file.
pub fn link_id_of(path: &Path) -> Option<u64> {
    let bytes = object::ReadCache::new(std::fs::File::open(path).ok()?);
    let home = object::File::parse(&bytes).ok()?.section_by_name(HOME_SECTION)?.data().ok()?;
    Some(bytemuck::try_pod_read_unaligned::<Home>(home).ok()?.link)
}

/// The name that programs ask for a shared library by: its `DT_SONAME`, or else its file's.
pub fn name_when_loaded(library: &Path) -> OsString {
    let soname = || {
        let bytes = std::fs::read(library).ok()?;
        let file = ElfFile64::<Endianness>::parse(&bytes[..]).ok()?;
        let (endian, sections) = (file.endian(), file.elf_section_table());
        let (entries, strings) = sections.dynamic(endian, &bytes[..]).ok()??;
        let entry =
            entries.iter().find(|entry| entry.tag32(endian) == Some(object::elf::DT_SONAME))?;
        Some(
            entry
                .string(endian, sections.strings(endian, &bytes[..], strings).ok()?)
                .ok()?
                .to_os_str()
                .ok()?
                .to_owned(),
        )
    };
    Path::new(&soname().unwrap_or(library.into())).file_name().unwrap_or_default().to_owned()
}

/// The records in all sections of one name.
pub fn records<T: DeserializeOwned>(file: &object::File, name: &str) -> Result<Vec<T>> {
    let sections = file.sections().filter(|section| section.name() == Ok(name));
    let found = sections.map(|section| record::decode_all(section.data()?)).flatten_ok();
    found.collect::<Result<_>>().context("rebuild all of its objects, as one cannot be read")
}
