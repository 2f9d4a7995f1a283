//! Answers what the analysis asks of the profile and of the source text.

use super::Context;
use bstr::ByteSlice;
use parcc_analysis::Surroundings;
use parcc_model::position::{Position, Span};
use parcc_model::remedy::Expense;

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

impl Surroundings for Context<'_> {
    fn was_called(&self, place: Position) -> bool {
        self.costs.was_called(place)
    }

    fn hottest_target(&self, call: Position) -> Option<Position> {
        let targets =
            &self.costs.graph.functions.values().find_map(|it| it.calls.get(&call))?.targets;
        targets.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|target| *target.0)
    }

    fn affords(&self, statement: Span, expense: Expense) -> bool {
        self.ignores_costs || parcc_plan::affords(self.costs, statement, expense)
    }

    fn has_directives(&self) -> bool {
        let mut own = self.whole.program.files.iter_enumerated().filter(|(_, file)| file.is_own);
        own.any(|(id, _)| self.files.text(id).contains_str("pragma omp"))
    }

    fn mentions(&self, text: Span, word: &str) -> bool {
        self.files
            .lines(text)
            .flat_map(|line| line.split(|byte| !is_in_word(byte)))
            .any(|other| other == word.as_bytes())
    }

    fn has_name(&self, text: Span) -> bool {
        let mut words =
            self.files.lines(text).flat_map(|line| line.split(|byte| !is_in_word(byte)));
        words.any(|word| word.first().is_some_and(|it| !it.is_ascii_digit()))
    }

    fn assigns_number(&self, place: Position) -> bool {
        let text =
            self.files.rest_of_line(place).and_then(|line| Some(&line[..line.find_byteset(";,")?]));
        text.and_then(|text| text.rsplit_once_str("=")).is_some_and(|(_, value)| {
            value.trim().first().is_some_and(|it| matches!(it, b'0'..=b'9' | b'.'))
                && value.trim().iter().all(|it| is_in_word(it) || *it == b'.')
        })
    }

    fn word_at(&self, place: Position) -> Option<String> {
        let line = self.files.rest_of_line(place)?;
        let length = line.iter().take_while(|byte| is_in_word(byte)).count();
        // A name that is called is a macro's or a function's.
        (length > 0 && line.get(length) != Some(&b'('))
            .then(|| line[..length].to_str_lossy().into_owned())
    }
}
