//! The command that compiles one source of a call to one object.

use super::command_line::{Argument, CommandLine};
use super::flags::{InputKind, Role};
use super::origin::Origin;
use parcc_model::build::Language;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// The flags that a source shipped by distcc takes from its origin. Others could run code.
const MACRO_FLAGS: [&str; 4] = ["-D", "-U", "-Wp,-D", "-Wp,-U"];

#[derive(Clone)]
pub struct Job {
    /// The user's flags, without the sources and the output.
    pub flags: CommandLine,
    pub source: Argument,
    pub object: PathBuf,
    /// Known beforehand if the source was preprocessed for distcc.
    pub shipped: Option<Origin>,
}

impl Job {
    /// Of the jobs of one call, at most one `warns_of_unused` arguments.
    pub fn new(
        line: &CommandLine,
        source: &Argument,
        object: &Path,
        warns_of_unused: bool,
    ) -> Self {
        let mut flags = line.keeping(|role| match role {
            Role::Input(kind) => warns_of_unused && kind == InputKind::Linkable,
            _ => !matches!(role, Role::Output | Role::InputLanguage | Role::CompileOnly),
        });
        if !warns_of_unused {
            flags = flags.and(["-Qunused-arguments"]);
        }
        if line.has(Role::WriteDependencies) {
            // The defaults follow the output, which parcc's own commands name differently.
            let named = line.object_for(source);
            let mut requests = line.with_role(Role::WriteDependencies);
            if !line.has(Role::DependencyFile) && requests.all(|flag| flag.value.is_empty()) {
                flags = flags.and(["-MF".as_ref(), named.with_extension("d").as_os_str()]);
            }
            if !line.has(Role::DependencyTarget) {
                flags = flags.and(["-MQ".as_ref(), named.as_os_str()]);
            }
        }
        Job { flags, source: source.clone(), object: object.into(), shipped: None }
    }

    /// The job for text that distcc sent, with the macros that were left behind on its machine.
    pub fn shipped_from(mut self, origin: Origin) -> Self {
        let is_macro = |flag: &Argument| {
            MACRO_FLAGS
                .iter()
                .any(|name| flag.words[0].as_encoded_bytes().starts_with(name.as_bytes()))
        };
        let shipped = CommandLine::parse(self.flags.driver, &origin.flags).arguments;
        self.flags.arguments.extend(shipped.into_iter().filter(is_macro));
        self.source.role = Role::Input(InputKind::Source(origin.language));
        self.source.language =
            Some(if origin.language == Language::C { "c" } else { "c++" }.into());
        Job { shipped: Some(origin), ..self }
    }

    /// The same job with more flags.
    pub fn and(&self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Job { flags: self.flags.and(words), ..self.clone() }
    }

    pub fn command(&self) -> CommandLine {
        self.command_to(&self.object)
    }

    pub fn command_to(&self, output: &Path) -> CommandLine {
        let language =
            self.source.language.iter().flat_map(|name| ["-x".as_ref(), name.as_os_str()]);
        let files =
            [self.source.value.as_os_str(), "-c".as_ref(), "-o".as_ref(), output.as_os_str()];
        self.flags.and(language.chain(files))
    }

    /// The source as the user knows it.
    pub fn source_path(&self) -> PathBuf {
        let path = self.shipped.as_ref().map_or(self.source.path(), |origin| &origin.source);
        path.canonicalize().unwrap_or(path.into())
    }
}
