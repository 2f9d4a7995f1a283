//! The contents of `parcc.toml`.

use anyhow::{Context, Result, anyhow, ensure};
use parcc_model::assumption::Assumption;
use parcc_model::effects::Effects;
use parcc_model::plan::Tuning;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

/// The format of the file, and that of a file which names none.
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: Option<u32>,
    /// The facts that the user accepts for every region.
    pub assume: Vec<Assumption>,
    /// Those accepted for single regions, by id.
    pub accepted: BTreeMap<String, Acceptance>,
    /// By the id of the region.
    pub tuning: BTreeMap<String, Tuning>,
    /// By the name that the linker knows.
    pub functions: BTreeMap<String, Effects>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub assume: Vec<Assumption>,
    /// The acceptance lapses when the region's code no longer has this.
    pub fingerprint: String,
}

/// What a file of any format holds.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

impl Settings {
    /// A missing file gives the defaults.
    pub fn read(path: &Path) -> Result<Self> {
        match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Settings::default()),
            bytes => {
                let bytes = bytes.with_context(|| format!("cannot read {}", path.display()))?;
                Self::parse(&String::from_utf8_lossy(&bytes), path)
            }
        }
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let explain = |error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            let cause = error.message().trim().replace("unknown field", "unknown key");
            anyhow!(
                "{}:{line}: {}; correct or remove it",
                path.display(),
                cause.replace('\n', ", ")
            )
        };
        let version = toml::from_str::<Versioned>(text).map_err(explain)?.version;
        ensure!(
            version.is_none_or(|version| version == VERSION),
            "{} is written for another parcc, as this one reads `version = {VERSION}`; update parcc",
            path.display()
        );
        toml::from_str(text).map_err(explain)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Settings> {
        Settings::parse(text, Path::new("parcc.toml"))
    }

    #[test]
    fn assumptions_are_read_by_name() {
        assert_eq!(parse("assume = ['float-reorder']").unwrap().assume, [Assumption::FloatReorder]);
    }

    #[test]
    fn a_file_from_a_windows_editor_is_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = b"\xef\xbb\xbfversion = 1\r\n# caf\xe9\r\nassume = ['float-reorder']\r\n";
        std::fs::write(&file, text).unwrap();
        assert_eq!(Settings::read(file.path()).unwrap().assume, [Assumption::FloatReorder]);
    }

    #[test]
    fn a_later_format_is_named_before_its_keys() {
        let message = parse("added = 1\nversion = 2\n").unwrap_err().to_string();
        assert!(message.contains("reads `version = 1`; update parcc"), "{message}");
    }

    #[test]
    fn an_unknown_key_is_named_with_its_line() {
        let message = parse("assume = []\n\nasume = 1\n").unwrap_err().to_string();
        assert!(message.starts_with("parcc.toml:3: unknown key `asume`"), "{message}");
    }
}
