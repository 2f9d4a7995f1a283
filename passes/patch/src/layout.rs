//! Lines of new text, in the indentation and line ends of the file around them.

use bstr::ByteSlice;
use std::ops::Range;

/// A directive or a condition is broken up past this column.
const WIDTH: usize = 100;

pub struct Layout<'t> {
    end: &'static [u8],
    indent: &'t [u8],
    step: Vec<u8>,
    depth: usize,
    out: Vec<u8>,
    /// The statement's own line starts with it.
    starts_line: bool,
}

pub fn line_end(text: &[u8]) -> &'static [u8] {
    if text.lines_with_terminator().next().is_some_and(|line| line.ends_with(b"\r\n")) {
        b"\r\n"
    } else {
        b"\n"
    }
}

fn indent_of(line: &[u8]) -> &[u8] {
    &line[..line.find_not_byteset(" \t").unwrap_or(line.len())]
}

impl<'t> Layout<'t> {
    pub fn new(text: &'t [u8], statement: &Range<usize>) -> Self {
        let line_start = text[..statement.start].rfind_byte(b'\n').map_or(0, |at| at + 1);
        let indent = indent_of(&text[line_start..]);
        let deeper = text[statement.clone()]
            .lines()
            .skip(1)
            .filter(|line| !line.trim().is_empty())
            .map(indent_of);
        let mut steps =
            deeper.filter_map(|inner| inner.strip_prefix(indent)).filter(|step| !step.is_empty());
        let step =
            steps.next().unwrap_or(if indent.contains(&b'\t') { b"\t" } else { b"    " }).to_vec();
        let end =
            line_end(if text[line_start..].contains(&b'\n') { &text[line_start..] } else { text });
        Self {
            end,
            indent,
            step,
            depth: 0,
            out: Vec::new(),
            starts_line: line_start + indent.len() == statement.start,
        }
    }

    pub fn line(&mut self, text: impl AsRef<[u8]>) {
        if !self.out.is_empty() || !self.starts_line {
            self.out.extend([self.end, self.indent].concat());
        }
        self.out.extend(self.step.repeat(self.depth));
        self.out.extend(text.as_ref());
    }

    /// Writes words on one line, or on as many as they need, each but the last ending in `joint`.
    pub fn wrapped(&mut self, words: &[String], joint: &str) {
        let (mut line, mut is_first) = (String::new(), true);
        for word in words {
            let used = self.indent.len() + self.step.len() * self.depth + line.len();
            if !line.is_empty() && used + word.len() + 3 > WIDTH {
                self.line(std::mem::take(&mut line) + joint);
                self.depth += usize::from(std::mem::take(&mut is_first));
            }
            line += if line.is_empty() { "" } else { " " };
            line += word;
        }
        self.line(line);
        self.depth -= usize::from(!is_first);
    }

    pub fn open(&mut self, text: &str) {
        self.line(text);
        self.deepen();
    }

    pub fn deepen(&mut self) {
        self.depth += 1;
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    pub fn close(&mut self, text: &str) {
        self.leave();
        self.line(text);
    }

    /// One step of indentation.
    pub fn step(&self) -> String {
        self.step.to_str_lossy().into()
    }

    /// What begins a line that lies some steps inside the statement.
    pub fn new_line(&self, steps: usize) -> String {
        [self.end, self.indent, &self.step.repeat(steps)].concat().to_str_lossy().into()
    }

    /// Writes a statement of the source, moved right to the present depth.
    pub fn statement(&mut self, text: &[u8]) {
        self.line("");
        // Space at the start of a line matters inside a string.
        let mut may_move = false;
        for line in text.lines_with_terminator() {
            if may_move && !line.trim().is_empty() && !line.starts_with(b"#") {
                let own = indent_of(line).len().min(self.indent.len());
                self.out
                    .extend([&line[..own], &self.step.repeat(self.depth), &line[own..]].concat());
            } else {
                self.out.extend(line);
            }
            may_move = !line.trim_end().ends_with(b"\\") && !text.contains_str("R\"");
        }
    }

    /// The same for one that stands a step inside the statement.
    pub fn inner_statement(&mut self, text: &[u8]) {
        let inner = [self.end, self.indent, &self.step].concat();
        let is_plain = !text.contains_str("R\"") && !text.contains(&b'\\');
        self.statement(&if is_plain {
            text.replace(inner, [self.end, self.indent].concat())
        } else {
            text.into()
        });
    }

    /// The text, and how many bytes of space before the statement it replaces too.
    pub fn finish(self, before: &[u8]) -> (Vec<u8>, usize) {
        let space = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        (self.out, if self.starts_line { 0 } else { space })
    }
}
