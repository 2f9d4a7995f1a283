//! The options meant for the linker itself that matter to parcc.

use crate::compiler::command_line::{Argument, CommandLine};
use crate::compiler::flags::{Role, joined};
use crate::compiler::response_files;
use bstr::ByteSlice;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const STRIP_ALL: [&str; 3] = ["-s", "--strip-all", "-strip-all"];
const STRIP_DEBUG: [&str; 3] = ["-S", "--strip-debug", "-strip-debug"];
/// Options whose value names symbols that the linker binds to something else.
const REDIRECTING: [&str; 2] = ["wrap", "defsym"];
/// Options whose value names a symbol that the system calls.
const CALLING: [&str; 4] = ["e", "entry", "init", "fini"];

pub struct LinkerOptions {
    words: Vec<OsString>,
    /// Where the linker lists its inputs.
    pub dependency_file: PathBuf,
}

impl LinkerOptions {
    pub fn read(line: &CommandLine, scratch: &Path) -> Self {
        let words = line.arguments.iter().flat_map(linker_words).collect();
        let mut options = LinkerOptions { words, dependency_file: scratch.join("inputs") };
        if let Some(own) = options.values("dependency-file").last().map(PathBuf::from) {
            options.dependency_file = own;
        }
        options
    }

    /// The command, changed to keep its line tables and to list its inputs.
    pub fn recordable(&self, line: &CommandLine) -> CommandLine {
        let mut line = line.clone();
        for argument in &mut line.arguments {
            let words = linker_words(argument);
            if words.iter().any(is_strip) {
                let kept = words.into_iter().filter(|word| !is_strip(word));
                argument.words = kept.flat_map(|word| ["-Xlinker".into(), word]).collect();
            }
        }
        line.arguments.retain(|argument| !argument.words.is_empty());
        line.and(["-Xlinker".into(), joined("--dependency-file=", &self.dependency_file)])
    }

    /// Takes a temporary input out of the list, or a build system would link again and again.
    pub fn hide_from_dependency_file(&self, input: &Path) {
        let Ok(text) = std::fs::read(&self.dependency_file) else { return };
        let is_kept = |line: &&[u8]| !line.contains_str(input.as_os_str().as_bytes());
        let kept = bstr::concat(text.lines_with_terminator().filter(is_kept));
        _ = std::fs::write(&self.dependency_file, kept);
    }

    /// The `objcopy` flag that strips as the linker would have.
    pub fn strip_flag(&self) -> Option<&'static str> {
        let flags = [("--strip-all", STRIP_ALL), ("--strip-debug", STRIP_DEBUG)].into_iter();
        flags.filter(|(_, names)| self.has(names)).map(|(flag, _)| flag).next()
    }

    pub fn is_relocatable(&self) -> bool {
        self.has(&["-r", "-i", "--relocatable", "-Ur"])
    }

    pub fn is_shared(&self) -> bool {
        self.has(&["-shared", "--shared", "-Bshareable"])
    }

    pub fn redirected_names(&self) -> BTreeSet<String> {
        let values = REDIRECTING.iter().flat_map(|option| self.values(option));
        let names = values.flat_map(|value| identifiers(value.as_bytes()));
        names.flat_map(|name| [format!("__wrap_{name}"), format!("__real_{name}"), name]).collect()
    }

    /// The symbols that the command itself gives a use.
    pub fn mentioned_names(&self) -> impl Iterator<Item = String> {
        let values = CALLING.iter().flat_map(|option| self.values(option));
        values.flat_map(|value| identifiers(value.as_bytes())).chain(self.redirected_names())
    }

    fn has(&self, names: &[&str]) -> bool {
        self.words.iter().any(|word| names.iter().any(|name| word == name))
    }

    /// The values of an option, after `=` or in the next word, under one dash or two.
    fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a OsStr> {
        self.words.iter().enumerate().filter_map(move |(index, word)| {
            let name =
                word.as_bytes().strip_prefix(b"--").or(word.as_bytes().strip_prefix(b"-"))?;
            match name.strip_prefix(option.as_bytes())? {
                [] => self.words.get(index + 1).map(OsString::as_os_str),
                rest => rest.strip_prefix(b"=").map(OsStr::from_bytes),
            }
        })
    }
}

/// The words of a text that could be symbols.
pub fn identifiers(text: &[u8]) -> impl Iterator<Item = String> {
    let words = text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_$".contains(byte));
    words.filter(|word| !word.is_empty()).map(|word| word.to_str_lossy().into_owned())
}

fn linker_words(argument: &Argument) -> Vec<OsString> {
    let (flag, value) = (argument.words[0].as_bytes(), argument.value.as_bytes());
    let words: Vec<OsString> = match argument.role {
        Role::Linker if flag.starts_with(b"-Wl,") => {
            value.split_str(",").map(|word| OsStr::from_bytes(word).into()).collect()
        }
        Role::Linker => vec![argument.value.clone()],
        Role::Link if flag == b"-s" || flag == b"-e" || flag.starts_with(b"--entry") => {
            argument.words.clone()
        }
        _ => Vec::new(),
    };
    response_files::expand(&words)
}

fn is_strip(word: &OsString) -> bool {
    STRIP_ALL.iter().chain(&STRIP_DEBUG).any(|name| word == name)
}
