//! A compiler's arguments, each with its role.

use super::flags::{self, Form, InputKind, Role};
use super::response_files;
use parcc_model::build::Language;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct CommandLine {
    /// Whether this is a call of `parcc` or of `parc++`.
    pub driver: Language,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub role: Role,
    /// As the user spelled it.
    pub words: Vec<OsString>,
    /// An input's path, or a flag's value.
    pub value: OsString,
    /// For an input, what an earlier `-x` said.
    pub language: Option<OsString>,
}

impl CommandLine {
    pub fn parse(driver: Language, words: &[OsString]) -> Self {
        let mut words = response_files::expand(words).into_iter();
        let (mut arguments, mut language) = (Vec::new(), None);
        while let Some(word) = words.next() {
            let argument = match word.len() > 1 && word.as_bytes().starts_with(b"-") {
                true => Argument::flag(word, &mut words),
                false => Argument::input(word, language.clone(), driver),
            };
            if argument.role == Role::InputLanguage {
                language = Some(argument.value.clone()).filter(|name| name != "none");
            }
            arguments.push(argument);
        }
        CommandLine { driver, arguments }
    }

    pub fn with_role(&self, role: Role) -> impl DoubleEndedIterator<Item = &Argument> {
        self.arguments.iter().filter(move |argument| argument.role == role)
    }

    pub fn has(&self, role: Role) -> bool {
        self.with_role(role).next().is_some()
    }

    pub fn has_flag(&self, names: &[&str]) -> bool {
        self.arguments.iter().any(|argument| names.iter().any(|name| argument.words[0] == *name))
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(|argument| matches!(argument.role, Role::Input(_)))
    }

    /// The inputs that have to be compiled.
    pub fn sources(&self) -> impl Iterator<Item = &Argument> {
        self.inputs().filter(|input| input.is_source())
    }

    pub fn output(&self) -> Option<&Path> {
        self.with_role(Role::Output).next_back().map(Argument::path)
    }

    /// The object that `-c` makes of a source.
    pub fn object_for(&self, source: &Argument) -> PathBuf {
        let implied =
            || Path::new(source.path().file_name().unwrap_or_default()).with_extension("o");
        self.output().map_or_else(implied, Path::to_path_buf)
    }

    /// The same command with only some of its arguments.
    pub fn keeping(&self, is_kept: impl Fn(Role) -> bool) -> Self {
        let kept = self.arguments.iter().filter(|argument| is_kept(argument.role));
        CommandLine { driver: self.driver, arguments: kept.cloned().collect() }
    }

    /// The same command with more words at its end.
    pub fn and(&self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let words: Vec<_> = words.into_iter().map(|word| word.as_ref().to_owned()).collect();
        let mut extended = self.clone();
        extended.arguments.extend(Self::parse(self.driver, &words).arguments);
        extended
    }

    pub fn words_for_gcc(&self) -> impl Iterator<Item = OsString> {
        let known = self.arguments.iter().filter(|argument| argument.role != Role::Quiet);
        known.flat_map(|argument| &argument.words).cloned()
    }

    pub fn words_for_clang(&self) -> impl Iterator<Item = OsString> {
        let known = self.arguments.iter().filter(|argument| argument.role != Role::GccOnly);
        known.flat_map(|argument| &argument.words).map(|word| {
            // gcc takes a number of jobs here.
            let jobs = word.as_bytes().strip_prefix(b"-flto=").and_then(|rest| rest.first());
            if jobs.is_some_and(u8::is_ascii_digit) { "-flto".into() } else { word.clone() }
        })
    }
}

impl Argument {
    pub fn path(&self) -> &Path {
        Path::new(&self.value)
    }

    pub fn is_source(&self) -> bool {
        matches!(self.role, Role::Input(kind) if kind != InputKind::Linkable)
    }

    pub fn is_standard_input(&self) -> bool {
        self.is_source() && self.value == "-"
    }

    /// An input that the linker takes as it is.
    pub fn linkable(path: &Path) -> Self {
        let role = Role::Input(InputKind::Linkable);
        Argument { role, words: vec![path.into()], value: path.into(), language: None }
    }

    fn flag(word: OsString, rest: &mut impl Iterator<Item = OsString>) -> Self {
        let (mut role, form, length) = flags::look_up(word.as_bytes());
        let mut value = OsStr::from_bytes(&word.as_bytes()[length..]).to_owned();
        let mut words = vec![word];
        if value.is_empty() && matches!(form, Form::Separate | Form::JoinedOrSeparate) {
            match rest.next() {
                Some(next) => value = words.push_mut(next).clone(),
                None => role = Role::Unprofiled,
            }
        }
        Argument { role, words, value, language: None }
    }

    fn input(word: OsString, language: Option<OsString>, driver: Language) -> Self {
        let extension = Path::new(&word).extension().and_then(OsStr::to_str).unwrap_or_default();
        let kind = match &language {
            Some(name) => InputKind::named(name.as_bytes()),
            None if word == "-" => InputKind::OtherSource,
            None => InputKind::implied(extension, driver),
        };
        Argument { role: Role::Input(kind), words: vec![word.clone()], value: word, language }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> CommandLine {
        CommandLine::parse(Language::C, &text.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn values_of_flags_are_no_inputs() {
        let line = parse("-include a.c -MT b.c -Xlinker c.c -undef -include-pch d.c e.c -oout");
        assert_eq!(line.inputs().map(Argument::path).collect::<Vec<_>>(), [Path::new("e.c")]);
        assert_eq!(line.output(), Some(Path::new("out")));
    }

    #[test]
    fn a_language_holds_until_none() {
        let roles: Vec<_> =
            parse("-xc++ a.c -x none b.c c.o").inputs().map(|input| input.role).collect();
        let kinds =
            [InputKind::Source(Language::Cxx), InputKind::Source(Language::C), InputKind::Linkable];
        assert_eq!(roles, kinds.map(Role::Input));
    }

    #[test]
    fn clang_sees_no_harmless_gcc_flag() {
        let line =
            parse("-Wno-error=restrict -fno-ipa-sra --param a=1 -flto=4 -ftree-vectorize -Wall");
        assert_eq!(
            line.words_for_clang().collect::<Vec<_>>(),
            ["-flto", "-ftree-vectorize", "-Wall"]
        );
        assert_eq!(line.words_for_gcc().count(), 7);
    }
}
