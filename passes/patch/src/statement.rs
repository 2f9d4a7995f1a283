//! The new text of a loop statement: a comment, a directive, and what its clauses cannot say.

use crate::clauses::{Clauses, clauses, fresh_name};
use crate::header::PREFIX;
use crate::layout::Layout;
use crate::spelling::Speller;
use crate::{Edit, Site};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::assumption::Assumption;
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::plan::Plan;
use parcc_model::proof::Role;

struct Writer<'w> {
    site: &'w Site<'w>,
    layout: Layout<'w>,
    /// The preprocessor expression that directives stand under.
    switch: Option<String>,
}

pub fn rewrite(plan: &Plan, site: &Site) -> Result<Edit, Obstacle> {
    let (proof, syntax, at) = (&plan.proof, site.syntax, &[plan.proof.nest[0].span.start]);
    if syntax.counter.as_ref().is_some_and(|counter| *counter != proof.counter.name) {
        return Err(Code::Form.about("its head advances one variable and tests another", at));
    }
    let ties = proof.ties.iter().chain(&syntax.ties).unique().collect_vec();
    if ties.iter().any(|tie| tie.contains("_OPENMP")) {
        return Err(Code::Configuration.about("`-fopenmp` changes code that it runs", at));
    }
    let tie = (!ties.is_empty()).then(|| ties.iter().join(" && "));

    let mut speller = Speller::new(site, proof);
    let clauses = clauses(site, plan, &mut speller)?;
    let has_threshold = speller.threshold(plan);
    proof.guard.iter().try_for_each(|test| speller.test(test))?;
    let entry_test =
        proof.entry_test.as_ref().map(|fact| speller.alone(fact)).transpose()?.flatten();
    let conditions = speller.conditions();
    let needs_original = proof.needs_original && conditions.len() > usize::from(has_threshold);
    if needs_original && !syntax.can_be_copied {
        return Err(Code::Form.about("it needs a serial copy, and its text cannot stand twice", at));
    }

    let is_versioned =
        needs_original || (plan.is_often_small && has_threshold && syntax.can_be_copied);
    let needs_block = !syntax.is_in_block && (is_versioned || entry_test.is_some());
    let switch = site
        .dialect
        .is_strict
        .then(|| "defined(_OPENMP)".to_owned())
        .into_iter()
        .chain(tie.clone())
        .reduce(|a, b| format!("{a} && {b}"));
    let mut writer = Writer { site, layout: Layout::new(site.text, &syntax.bytes), switch };
    writer.layout.line(format!(
        "/* {} */",
        comment(plan, &speller, conditions.len() > usize::from(has_threshold))
    ));
    if needs_block {
        writer.layout.open("{");
    }
    if is_versioned {
        let conditions = entry_test.iter().chain(conditions).unique().cloned().collect_vec();
        writer.layout.wrapped(&conjunction("if (", &conditions, ") {"), "");
        writer.layout.deepen();
        writer.parallel(&clauses, &[]);
        writer.layout.close("} else {");
        writer.layout.deepen();
        writer.layout.statement(&site.text[syntax.bytes.clone()]);
        writer.layout.close("}");
    } else {
        let conditions = conditions
            .iter()
            .filter(|&condition| Some(condition) != entry_test.as_ref())
            .cloned()
            .collect_vec();
        let has_block = !clauses.prologue.is_empty();
        match &entry_test {
            Some(test) if has_block => writer.layout.open(&format!("if ({test}) {{")),
            Some(test) => writer.layout.line(format!("if ({test})")),
            None if has_block => writer.layout.open("{"),
            None => {}
        }
        writer.parallel(&clauses, &conditions);
        if has_block {
            writer.layout.close("}");
        }
    }
    if needs_block {
        writer.layout.close("}");
    }

    let (replacement, space) = writer.layout.finish(&site.text[..syntax.bytes.start]);
    Ok(Edit {
        bytes: syntax.bytes.start - space..syntax.bytes.end,
        include_at: replacement.contains_str(PREFIX).then_some(syntax.include_at),
        replacement,
        guard: conditions[usize::from(has_threshold)..].to_vec(),
        tie,
        is_directive_only: !is_versioned && entry_test.is_none() && clauses.prologue.is_empty(),
        has_threshold,
    })
}

impl Writer<'_> {
    fn parallel(&mut self, clauses: &Clauses, conditions: &[String]) {
        let bytes = &self.site.syntax.bytes;
        let mut text = self.site.text[bytes.clone()].to_vec();
        for (offset, length, name) in
            clauses.changes.iter().sorted().dedup().collect_vec().into_iter().rev()
        {
            text.splice(offset - bytes.start..offset - bytes.start + length, name.bytes());
        }
        let only_if = conjunction("if(", conditions, ")");
        clauses.prologue.iter().for_each(|line| self.layout.line(line));
        if clauses.in_turn.is_empty() {
            self.directive("parallel for", [&clauses.words[..], &only_if].concat());
            self.layout.statement(&text);
        } else {
            let turn = fresh_name(self.site, "thread_turn");
            let count = fresh_name(self.site, "thread_count");
            self.layout.line(format!("int {count} = 0, {turn};"));
            self.directive(
                &format!("parallel firstprivate({})", clauses.copied.join(", ")),
                only_if,
            );
            self.layout.open("{");
            self.directive("atomic", Vec::new());
            self.layout.line(format!("{count}++;"));
            self.directive("for", clauses.words.clone());
            self.layout.statement(&text);
            self.directive("for ordered schedule(static, 1)", Vec::new());
            self.layout.open(&format!("for ({turn} = 0; {turn} < {count}; {turn}++) {{"));
            self.directive("ordered", Vec::new());
            self.layout.line(format!("{{ {} }}", clauses.in_turn.join(" ")));
            self.layout.close("}");
            self.layout.close("}");
        }
        clauses.epilogue.iter().for_each(|line| self.layout.line(line));
    }

    fn directive(&mut self, name: &str, mut words: Vec<String>) {
        words.insert(0, format!("#pragma omp {name}"));
        if let Some(switch) = &self.switch {
            self.layout.line(if switch == "defined(_OPENMP)" {
                "#ifdef _OPENMP".into()
            } else {
                format!("#if {switch}")
            });
        }
        self.layout.wrapped(&words, " \\");
        if self.switch.is_some() {
            self.layout.line("#endif");
        }
    }
}

/// Conditions as words between which a line may break.
fn conjunction(opening: &str, conditions: &[String], closing: &str) -> Vec<String> {
    let word = |(index, condition)| {
        format!(
            "{}{condition}{}",
            if index == 0 { opening } else { "&& " },
            if index + 1 == conditions.len() { closing } else { "" }
        )
    };
    conditions.iter().enumerate().map(word).collect()
}

fn comment(plan: &Plan, speller: &Speller, is_guarded: bool) -> String {
    let combined = plan
        .proof
        .variables
        .iter()
        .filter(|(_, role)| matches!(role, Role::Reduction { .. } | Role::Extreme { .. }));
    let combined = combined.map(|(variable, _)| &variable.name).join(", ");
    let compared = speller
        .compared
        .iter()
        .map(|text| text.trim_start_matches("(const char *)").trim_start_matches('&'))
        .unique()
        .collect_vec();
    let is_observed = plan.proof.assumptions.contains(&Assumption::Observed);
    let mut text = String::from(if is_observed {
        "Iterations are taken to be independent"
    } else {
        "Iterations are independent"
    });
    if !combined.is_empty() {
        text += &format!(", apart from {combined}{}", if is_guarded { "," } else { "" });
    }
    match compared[..] {
        [first, second] if !(first.to_owned() + second).contains('/') => {
            text += &format!(" while {first} and {second} do not overlap")
        }
        [_, ..] => text += " while what they write overlaps no other array",
        [] if is_guarded => text += " while the condition holds",
        [] => {}
    }
    plan.proof.assumptions.iter().fold(text + ".", |text, assumption| {
        format!("{text} Assumes that {}.", assumption.statement())
    })
}
