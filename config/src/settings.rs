//! The contents of `parcc.toml`.

use anyhow::{Context, Result, anyhow};
use parcc_model::assumption::Assumption;
use serde::Deserialize;
use std::io::ErrorKind;
use std::path::Path;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The facts that the user accepts for every region.
    pub assume: Vec<Assumption>,
}

impl Settings {
    /// A missing file gives the defaults.
    pub fn read(path: &Path) -> Result<Self> {
        match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Settings::default()),
            text => {
                Self::parse(&text.with_context(|| format!("cannot read {}", path.display()))?, path)
            }
        }
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        toml::from_str(text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            let cause = error.message().trim().replace("unknown field", "unknown key");
            anyhow!(
                "{}:{line}: {}; correct or remove it",
                path.display(),
                cause.replace('\n', ", ")
            )
        })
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
    fn an_unknown_key_is_named_with_its_line() {
        let message = parse("assume = []\n\nasume = 1\n").unwrap_err().to_string();
        assert!(message.starts_with("parcc.toml:3: unknown key `asume`"), "{message}");
    }
}
