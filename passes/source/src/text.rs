//! One file as tokens, with its preprocessor directives and `#if` groups.

use crate::ffi::{File, Unit};
use bstr::ByteSlice;
use parcc_model::position::FileId;
use std::ops::Range;

pub struct Text<'u> {
    pub id: FileId,
    pub bytes: &'u [u8],
    pub tokens: Vec<Range<usize>>,
    pub directives: Vec<Directive>,
    /// Those that the preprocessor met, but for include guards and defaults.
    pub groups: Vec<Group>,
}

pub struct Directive {
    /// From the `#` to just past the end of the line.
    pub bytes: Range<usize>,
    /// Without the `#`.
    pub words: Vec<String>,
    /// The text after its name, on one line.
    pub argument: String,
    pub is_skipped: bool,
}

pub struct Group {
    pub bytes: Range<usize>,
    /// A preprocessor expression that holds exactly when the same branch is taken.
    pub choice: String,
}

impl<'u> Text<'u> {
    pub fn new(unit: &'u Unit, file: File<'u>, id: FileId) -> Self {
        let mut text = Self {
            id,
            bytes: unit.contents(file),
            tokens: unit.tokens(file),
            directives: Vec::new(),
            groups: Vec::new(),
        };
        text.find_directives();
        // A header that is included again is skipped as a whole.
        let whole = text.guard().map(|guard| guard.bytes.start);
        let skipped: Vec<_> =
            unit.skipped(file).into_iter().filter(|range| Some(range.start) != whole).collect();
        let is_skipped =
            |offset: usize| skipped.iter().any(|range| range.start < offset && offset < range.end);
        text.directives
            .iter_mut()
            .for_each(|directive| directive.is_skipped = is_skipped(directive.bytes.start));
        text.find_groups(&is_skipped);
        text
    }

    pub fn word(&self, token: &Range<usize>) -> String {
        self.bytes[token.clone()].to_str_lossy().into_owned()
    }

    /// The tokens that start within some bytes.
    pub fn tokens_in(&self, bytes: Range<usize>) -> &[Range<usize>] {
        let first = self.tokens.partition_point(|token| token.start < bytes.start);
        &self.tokens[first..self.tokens.partition_point(|token| token.start < bytes.end).max(first)]
    }

    /// From the first to the last of the tokens within some bytes.
    pub fn trimmed(&self, bytes: Range<usize>) -> Range<usize> {
        let tokens = self.tokens_in(bytes.clone());
        tokens
            .first()
            .zip(tokens.last())
            .map_or(bytes.start..bytes.start, |(first, last)| first.start..last.end)
    }

    /// Where the first of some words stands from an offset on, outside any brackets opened there.
    pub fn at_top_level(&self, start: usize, words: &[&str]) -> Option<usize> {
        let mut depth = 0u32;
        for token in self.tokens_in(start..self.bytes.len()) {
            match &*self.word(token) {
                word if depth == 0 && words.contains(&word) => return Some(token.start),
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.checked_sub(1)?,
                _ => {}
            }
        }
        None
    }

    /// Some tokens on one line, with a space wherever there was any gap.
    pub fn one_line(&self, tokens: &[Range<usize>]) -> String {
        let gaps = std::iter::once(false)
            .chain(tokens.windows(2).map(|pair| pair[0].end != pair[1].start));
        tokens
            .iter()
            .zip(gaps)
            .map(|(token, has_gap)| {
                format!("{}{}", if has_gap { " " } else { "" }, self.word(token))
            })
            .collect()
    }

    /// The directives that stand right before an offset, nearest first, and the token before them.
    pub fn before(&self, mut offset: usize) -> (Vec<&Directive>, Option<&Range<usize>>) {
        let mut found = Vec::new();
        loop {
            let token = self.tokens_in(0..offset).last();
            let earlier = self.directives
                [..self.directives.partition_point(|directive| directive.bytes.start < offset)]
                .last();
            match earlier.filter(|directive| {
                token.is_some_and(|token| directive.bytes.contains(&token.start))
            }) {
                Some(directive) => offset = found.push_mut(directive).bytes.start,
                None => return (found, token),
            }
        }
    }

    fn find_directives(&mut self) {
        let ends_line = |gap: &[u8]| {
            gap.lines_with_terminator()
                .any(|line| line.ends_with(b"\n") && !line.trim_end().ends_with(b"\\"))
        };
        let starts_line = |index: usize| {
            index == 0
                || index == self.tokens.len()
                || ends_line(&self.bytes[self.tokens[index - 1].end..self.tokens[index].start])
        };
        let starts = (0..self.tokens.len())
            .filter(|&index| self.bytes[self.tokens[index].clone()] == *b"#" && starts_line(index));
        let describe = |start: usize| {
            let tokens = &self.tokens[start
                ..(start + 1..)
                    .find(|&index| starts_line(index))
                    .expect("the last token ends a line")];
            let last = tokens[tokens.len() - 1].end;
            let end = self.bytes[last..]
                .find_byte(b'\n')
                .map_or(self.bytes.len(), |length| last + length + 1);
            let words = tokens[1..].iter().map(|token| self.word(token)).collect();
            Directive {
                bytes: tokens[0].start..end,
                words,
                argument: self.one_line(tokens.get(2..).unwrap_or_default()),
                is_skipped: false,
            }
        };
        self.directives = starts.map(describe).collect();
    }

    fn guard(&self) -> Option<&Directive> {
        self.directives.first().filter(|_| self.defines_what_it_tests(0))
    }

    fn defines_what_it_tests(&self, index: usize) -> bool {
        let (test, next) = (&self.directives[index], self.directives.get(index + 1));
        let is_absence = test.name() == "ifndef"
            || test.words.get(1..3).is_some_and(|words| words == ["!", "defined"]);
        is_absence
            && next.is_some_and(|next| {
                next.name() == "define"
                    && next.words.get(1).is_some_and(|name| test.words.contains(name))
            })
    }

    fn find_groups(&mut self, is_skipped: &dyn Fn(usize) -> bool) {
        let mut open: Vec<Vec<usize>> = Vec::new();
        for (index, directive) in self.directives.iter().enumerate() {
            match directive.name() {
                "if" | "ifdef" | "ifndef" => open.push(vec![index]),
                "elif" | "elifdef" | "elifndef" | "else" => {
                    open.last_mut().into_iter().for_each(|branches| branches.push(index))
                }
                "endif" if let Some(branches) = open.pop() => {
                    let (first, branches) =
                        (branches[0], branches.iter().map(|&branch| &self.directives[branch]));
                    let is_taken = |branch: &Directive| !is_skipped(branch.bytes.end);
                    let considered =
                        branches.clone().position(is_taken).map_or(usize::MAX, |taken| taken + 1);
                    let tests: Vec<_> = branches
                        .take(considered)
                        .filter_map(|branch| branch.test(is_taken(branch)))
                        .collect();
                    if !self.directives[first].is_skipped
                        && !self.defines_what_it_tests(first)
                        && !tests.is_empty()
                    {
                        self.groups.push(Group {
                            bytes: self.directives[first].bytes.start..directive.bytes.end,
                            choice: tests.join(" && "),
                        });
                    }
                }
                _ => {}
            }
        }
    }
}

impl Directive {
    pub fn name(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn is_openmp(&self) -> bool {
        self.words.get(..2).is_some_and(|words| words == ["pragma", "omp"])
    }

    /// What a branch tests, or its negation; `None` if no macro has a say.
    fn test(&self, holds: bool) -> Option<String> {
        let argument = &self.argument;
        let not = |holds: bool| if holds { "" } else { "!" };
        match self.name() {
            "ifdef" | "elifdef" => Some(format!("{}defined({argument})", not(holds))),
            "ifndef" | "elifndef" => Some(format!("{}defined({argument})", not(!holds))),
            _ => argument
                .contains(|c: char| c.is_alphabetic())
                .then(|| format!("{}({argument})", not(holds))),
        }
    }
}
