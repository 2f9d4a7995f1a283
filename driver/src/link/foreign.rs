//! Finds the symbols that a link's code without IR can name.
//!
//! The analysis trusts that no other symbol is used from outside, so every doubt adds names: all
//! members of an archive count, whether or not the linker took them.

use super::image::records;
use super::options::identifiers;
use crate::record::UNIT_SECTION;
use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use itertools::Itertools;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use parcc_model::build::{Unit, UnitId};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

pub struct Inputs {
    /// Nothing if some input could not be understood.
    pub foreign_names: Option<BTreeSet<String>>,
    /// The units of the objects that are in no archive.
    pub named_units: FxHashSet<UnitId>,
    pub libraries: Vec<PathBuf>,
}

impl Inputs {
    /// Reads the inputs that a linker's dependency file lists.
    pub fn read(dependency_file: &Path, runtime: &Path) -> Self {
        let mut reader = Reader::default();
        let listed = listed_files(dependency_file);
        let others = listed.iter().flatten().filter(|&path| path != runtime);
        let failures = others.filter(|path| reader.file(path, true).is_err()).count();
        let is_complete = failures == 0 && listed.is_some_and(|files| !files.is_empty());
        Inputs {
            foreign_names: is_complete.then_some(reader.names),
            named_units: reader.named_units,
            libraries: reader.libraries,
        }
    }
}

/// Whether an input of a link is still there, and is more than the object of some units.
pub fn is_needed_beside_units(input: &Path) -> bool {
    let Ok(bytes) = std::fs::read(input) else { return false };
    let holds_units = |file: object::File| {
        file.kind() == object::ObjectKind::Relocatable
            && file.section_by_name(UNIT_SECTION).is_some()
    };
    match bytes.starts_with(BITCODE_MAGIC) {
        true => !parcc_llvm::names_without_section(&bytes, UNIT_SECTION)
            .is_ok_and(|names| names.is_empty()),
        false => !object::File::parse(&bytes[..]).is_ok_and(holds_units),
    }
}

/// The file ends in an empty rule for each input. GNU ld writes names as they are; lld escapes them.
/// Inputs that are gone were the linker's own, from link-time optimisation.
fn listed_files(dependency_file: &Path) -> Option<Vec<PathBuf>> {
    let text = std::fs::read(dependency_file).ok()?;
    let names = text.lines().skip(1).filter_map(|line| line.strip_suffix(b":")).unique();
    let existing =
        |name: &[u8]| name.to_path().ok().filter(|path| path.exists()).map(Path::to_path_buf);
    let unescaped = |name: &[u8]| name.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$");
    Some(names.filter_map(|name| existing(name).or_else(|| existing(&unescaped(name)))).collect())
}

/// The words of a linker script, without its comments and the absolute paths of its inputs.
fn names_in_script(text: &[u8]) -> impl Iterator<Item = String> {
    let code = text.split_str("*/").filter_map(|part| part.split_str("/*").next());
    let words = code.flat_map(|part| part.fields_with(|letter| letter.is_whitespace()));
    words.filter(|word| !word.starts_with(b"/")).flat_map(identifiers)
}

#[derive(Default)]
struct Reader {
    names: BTreeSet<String>,
    named_units: FxHashSet<UnitId>,
    libraries: Vec<PathBuf>,
}

impl Reader {
    fn file(&mut self, path: &Path, is_named: bool) -> Result<()> {
        let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
        (&mut file).take(18).read_to_end(&mut bytes)?;
        // What a shared library names shows in the output's dynamic symbols.
        if bytes.starts_with(&object::elf::ELFMAG)
            && bytes.ends_with(&object::elf::ET_DYN.to_le_bytes())
        {
            self.libraries.push(path.canonicalize()?);
            return Ok(());
        }
        file.read_to_end(&mut bytes)?;
        let Ok(archive) = ArchiveFile::parse(&bytes[..]) else {
            return self.object(&bytes, is_named);
        };
        for member in archive.members() {
            let member = member?;
            match member.is_thin() {
                true => self.file(&path.with_file_name(member.name().to_path()?), false)?,
                false => self.object(member.data(&bytes[..])?, false)?,
            }
        }
        Ok(())
    }

    fn object(&mut self, bytes: &[u8], is_named: bool) -> Result<()> {
        if bytes.starts_with(BITCODE_MAGIC) {
            let names = parcc_llvm::names_without_section(bytes, UNIT_SECTION)?;
            self.names.extend(names.iter().map(|name| name.to_str_lossy().into_owned()));
        } else if bytes.starts_with(&object::elf::ELFMAG) {
            self.elf_object(&object::File::parse(bytes)?, is_named)?;
        } else if bytes.contains(&0) {
            bail!("an input of unknown kind");
        } else {
            self.names.extend(names_in_script(bytes));
        }
        Ok(())
    }

    fn elf_object(&mut self, file: &object::File, is_named: bool) -> Result<()> {
        if is_named {
            self.named_units
                .extend(records::<Unit>(file, UNIT_SECTION)?.iter().map(|unit| unit.id));
        }
        // `ld -r` may have mixed other code with a unit's. Only it gives each section a symbol.
        let is_merged = |index| {
            let mut symbols = file.symbols();
            symbols.any(|symbol| {
                symbol.kind() == SymbolKind::Section && symbol.section_index() == Some(index)
            })
        };
        if file.section_by_name(UNIT_SECTION).is_some_and(|section| !is_merged(section.index())) {
            return Ok(());
        }
        for symbol in file.symbols().filter(|symbol| symbol.is_global()) {
            let name = symbol.name_bytes()?;
            ensure!(name != b"__gnu_lto_slim", "gcc's intermediate code hides its symbols");
            self.names
                .insert(name.split_str("@").next().unwrap_or(name).to_str_lossy().into_owned());
        }
        Ok(())
    }
}
