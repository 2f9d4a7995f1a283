//! `parcc accept`: adds a region to `parcc.toml`, and leaves the rest of that file as it is.

use crate::analyze::read_report;
use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_config::{Project, SETTINGS_FILE};
use std::io::{ErrorKind, Write};
use std::path::Path;
use toml_edit::{Array, DocumentMut, Item, Table, value};

#[derive(clap::Args)]
pub struct Arguments {
    /// The region's id, from the report
    id: String,
}

pub fn run(Arguments { id }: Arguments) -> Result<()> {
    let project = Project::discover(Path::new("."))?;
    let report = read_report(&project)?;
    let region = report.regions.iter().find(|region| region.id == id);
    let region = region.with_context(|| {
        format!("the report has no region `{id}`; `parcc analyze` prints the ids to accept")
    })?;
    let place = format!("{}:{}", region.location.file, region.location.line);
    let Some(fingerprint) = &region.fingerprint else {
        bail!("{place} is {}, so it has no assumption to accept", region.grade)
    };

    let mut entry = Table::new();
    let comment = region.location.file.replace(|c: char| c.is_control() || !c.is_ascii(), "?");
    entry.decor_mut().set_prefix(format!("\n# {comment}\n"));
    entry["assume"] = value(region.assumptions.iter().map(ToString::to_string).collect::<Array>());
    entry["fingerprint"] = value(fingerprint);
    let path = project.root.join(SETTINGS_FILE);
    add(&path, &id, entry).with_context(|| format!("cannot update {}", path.display()))?;
    let statements =
        region.assumptions.iter().map(|assumption| assumption.statement()).join(", and that ");
    println!(
        "Accepted for {place}, until its code changes, that {statements}.\nNext: run `parcc analyze`."
    );
    Ok(())
}

fn add(path: &Path, id: &str, entry: Table) -> Result<()> {
    let old = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        old => old?,
    };
    // Each byte stands for itself on the way through the editor, so that any encoding survives.
    let (mark, body) = old.split_at(if old.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 });
    let mut document: DocumentMut =
        body.iter().map(|&byte| char::from(byte)).collect::<String>().parse()?;
    let mut accepted = Table::new();
    accepted.set_implicit(true);
    document.entry("accepted").or_insert(Item::Table(accepted))[id] = Item::Table(entry);
    let mut new: Vec<u8> = document
        .to_string()
        .trim_start_matches(|c| c == '\n' && body.is_empty())
        .chars()
        .map(|c| u8::try_from(c).unwrap_or(b'?'))
        .collect();
    if body.contains_str("\r\n") {
        new = new.replace("\r\n", "\n").replace("\n", "\r\n");
    }

    let target = path.canonicalize().unwrap_or(path.into());
    let permissions = target
        .metadata()
        .map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |file| file.permissions());
    let mut file = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(target.parent().unwrap_or(path))?;
    file.write_all(&[mark, &new].concat())?;
    file.persist(target)?;
    Ok(())
}
