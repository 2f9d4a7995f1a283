//! The new text of a loop statement: a comment, a directive, and what its clauses cannot say.

use crate::clauses::{Clauses, clauses, fresh_name};
use crate::comment::comment;
use crate::inspections::{self, Inspection};
use crate::layout::Layout;
use crate::production::Production;
use crate::spelling::{Spelled, Speller};
use crate::{Edit, Site, body, fork, header};
use bstr::ByteSlice;
use itertools::Itertools;
use parcc_model::obstacle::Code;
use parcc_model::plan::Plan;
use parcc_model::proof::Proof;
use parcc_model::remedy::Purpose;
use parcc_model::syntax::Head;

struct Writer<'w> {
    site: &'w Site<'w>,
    proof: &'w Proof,
    layout: Layout<'w>,
    /// The preprocessor expression that directives stand under.
    switch: Option<String>,
    clauses: Clauses,
    /// The loop as the directive takes it.
    text: Vec<u8>,
    /// The number of iterations, if the patch numbers them.
    count: Option<String>,
    production: Option<Production>,
    replicas: Option<u32>,
}

pub fn rewrite(plan: &Plan, site: &Site) -> Spelled<Edit> {
    let (proof, syntax, at) = (&plan.proof, site.syntax, &[plan.proof.nest[0].span.start]);
    match (&syntax.head, &proof.counter) {
        (Head::RangeBased, None) => return Err(Code::NotCounted.at(at[0])),
        (Head::Parts { counter: Some(name), .. }, Some(counter)) if *name != counter.name => {
            return Err(Code::Form.about("its head advances one variable and tests another", at));
        }
        _ => {}
    }
    let ties = proof.ties.iter().chain(&syntax.ties).unique().collect_vec();
    if ties.iter().any(|tie| tie.contains("_OPENMP")) {
        return Err(Code::Configuration.about("`-fopenmp` changes code that it runs", at));
    }
    let tie = (!ties.is_empty()).then(|| ties.iter().join(" && "));

    if let Some(graph) = &proof.tasks {
        return fork::rewrite(plan, graph, site, tie);
    }
    let mut speller = Speller::new(site, proof);
    let has_threshold =
        (syntax.can_be_copied || proof.counter.is_some()) && speller.threshold(plan);
    proof.guard.iter().try_for_each(|test| speller.test(test))?;
    let mut clauses = clauses(site, plan, &mut speller)?;
    let production = proof
        .remedies
        .producer
        .as_ref()
        .map(|it| Production::new(site, plan, it, &mut speller, &mut clauses))
        .transpose()?;
    let count =
        proof.nest[0].trips.as_ref().filter(|_| proof.counter.is_none() && production.is_none());
    let count = count.map(|trips| speller.count(trips)).transpose()?;
    let inspections =
        proof.remedies.inspections.iter().map(|claims| Inspection::spell(claims, &mut speller));
    let inspections: Vec<_> = inspections.try_collect()?;
    let checks = proof
        .remedies
        .checks
        .iter()
        .map(|&index| &site.text[syntax.body.checks[index].bytes.clone()])
        .collect_vec();
    let has_flag = !inspections.is_empty() || !checks.is_empty();
    let entry_test =
        proof.entry_test.as_ref().map(|fact| speller.alone(fact)).transpose()?.flatten();
    let conditions = speller.conditions();
    let mut guard = conditions[usize::from(has_threshold)..]
        .iter()
        .cloned()
        .chain(inspections.iter().map(Inspection::summary))
        .chain(checks.iter().map(|check| format!("no iteration has {}", check.to_str_lossy())))
        .collect_vec();
    let needs_original = !guard.is_empty() && (proof.needs_original || count.is_some());
    if needs_original && !syntax.can_be_copied {
        return Err(Code::Form.about("it needs a serial copy, and its text cannot stand twice", at));
    }
    guard.extend(production.iter().flat_map(|it| it.summary.clone()));
    let sums_copies =
        proof.remedies.copies.iter().any(|it| matches!(it.purpose, Purpose::Sums { .. }));
    let is_costly_alone = plan.is_often_small
        || production.is_some()
        || count.is_some()
        || sums_copies
        || !clauses.thread_declarations.is_empty();
    let is_versioned = needs_original || (is_costly_alone && has_threshold && syntax.can_be_copied);

    let layout = Layout::new(site.text, &syntax.bytes);
    let (text, original) =
        (body::rewritten(site, plan, &clauses, &layout)?, &site.text[syntax.bytes.clone()]);
    // In another configuration, only a directive can be left out with no harm done.
    let outer_tie = tie.as_ref().filter(|_| {
        text != original || !clauses.prologue.is_empty() || clauses.has_thread_code() || has_flag
    });
    let strict = site.dialect.is_strict.then(|| "defined(_OPENMP)".to_owned());
    let switch = strict
        .into_iter()
        .chain(tie.clone().filter(|_| outer_tie.is_none()))
        .reduce(|a, b| format!("{a} && {b}"));
    let is_directive_only = !is_versioned
        && entry_test.is_none()
        && text == original
        && clauses.prologue.is_empty()
        && !clauses.has_thread_code();
    let mut writer = Writer {
        site,
        proof,
        layout,
        switch,
        clauses,
        text,
        count,
        production,
        replicas: plan.replicas,
    };
    let comment = format!("/* {} */", comment(proof, &speller, !guard.is_empty()));
    writer
        .layout
        .wrapped(&comment.split_inclusive(';').map(|it| it.trim().to_owned()).collect_vec(), "");
    outer_tie.iter().for_each(|tie| writer.layout.line(format!("#if {tie}")));
    let needs_block = has_flag || (!syntax.is_in_block && (is_versioned || entry_test.is_some()));
    writer.within(needs_block.then_some("{"), |writer| match is_versioned {
        true => writer.versioned(
            entry_test.iter().chain(conditions).unique().cloned().collect(),
            &inspections,
            &checks,
        ),
        false => writer.unversioned(entry_test.as_ref(), conditions),
    });
    if outer_tie.is_some() {
        writer.layout.line("#else");
        writer.layout.statement(original);
        writer.layout.line("#endif");
        let rest =
            site.text[syntax.bytes.end..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        rest.trim_ascii().first().iter().for_each(|_| writer.layout.line(""));
    }

    let (replacement, space) = writer.layout.finish(&site.text[..syntax.bytes.start]);
    Ok(Edit {
        bytes: syntax.bytes.start - space..syntax.bytes.end,
        include_at: header::is_used_by(&replacement).then_some(syntax.include_at),
        replacement,
        elsewhere: writer.clauses.elsewhere,
        guard,
        tie,
        is_directive_only,
        has_threshold,
    })
}

impl Writer<'_> {
    /// Writes something in a block, if that has an opening.
    fn within(&mut self, opening: Option<&str>, write: impl FnOnce(&mut Self)) {
        opening.iter().for_each(|opening| self.layout.open(opening));
        write(self);
        opening.iter().for_each(|_| self.layout.close("}"));
    }

    fn versioned(
        &mut self,
        mut conditions: Vec<String>,
        inspections: &[Inspection],
        checks: &[&[u8]],
    ) {
        if !inspections.is_empty() || !checks.is_empty() {
            let flag = fresh_name(self.site, "is_parallel");
            conditions.insert(0, "PARCC_THREADS > 1".into());
            self.layout.wrapped(&conjunction(&format!("int {flag} = "), &conditions, ";"), "");
            inspections::write_checks(self.site, checks, &flag, &mut self.layout);
            inspections
                .iter()
                .for_each(|inspection| inspection.write(self.site, &flag, &mut self.layout));
            conditions = vec![flag];
        }
        self.layout.wrapped(&conjunction("if (", &conditions, ") {"), "");
        self.layout.deepen();
        self.counted(&[]);
        self.layout.close("} else {");
        self.layout.deepen();
        self.layout.statement(&self.site.text[self.site.syntax.bytes.clone()]);
        self.layout.close("}");
    }

    fn unversioned(&mut self, entry_test: Option<&String>, conditions: &[String]) {
        let conditions =
            conditions.iter().filter(|&it| Some(it) != entry_test).cloned().collect_vec();
        let has_block =
            !self.clauses.prologue.is_empty() || self.count.is_some() || self.production.is_some();
        let test = entry_test.map(|test| format!("if ({test})"));
        let opening = test.iter().map(String::as_str).chain(["{"]).join(" ");
        test.iter().filter(|_| !has_block).for_each(|test| self.layout.line(test));
        self.within(has_block.then_some(&opening), |writer| writer.counted(&conditions));
    }

    /// Where the patch numbers the iterations, it also runs the parts of the head.
    fn counted(&mut self, conditions: &[String]) {
        if let Some(production) = self.production.take() {
            production.open(&mut self.layout);
            let conditions = [conditions, &production.conditions].concat();
            self.within(Some(&format!("if ({} > 0) {{", body::count_name(self.site))), |writer| {
                writer.parallel(&conditions)
            });
            return production.close(self.site, &mut self.layout);
        }
        let (Some(count), Head::Parts { start, test, .. }) = (&self.count, &self.site.syntax.head)
        else {
            return self.parallel(conditions);
        };
        let (name, index, text) =
            (body::count_name(self.site), body::index_name(self.site), self.site.text);
        self.layout.line(format!("{} {name} = {count}, {index};", self.site.dialect.wide()));
        if !start.is_empty() {
            self.layout.line([&text[start.clone()], b";"].concat());
        }
        self.within(Some(&format!("if ({name} > 0) {{")), |writer| writer.parallel(conditions));
        if self.proof.test_assigns || !start.is_empty() {
            self.layout.line([b"(void)(", &text[test.clone()], b");"].concat());
        }
    }

    fn parallel(&mut self, conditions: &[String]) {
        let mut clauses = std::mem::take(&mut self.clauses);
        // On the loop itself, a reduction can make threads wait in spite of `nowait`.
        let must_not_wait = !clauses.after_loop.is_empty();
        let reductions = clauses
            .words
            .extract_if(.., |it| must_not_wait && it.starts_with("reduction("))
            .collect_vec();
        let list = |opening, names: &[String]| {
            (!names.is_empty()).then(|| format!("{opening}({})", names.join(", ")))
        };
        let copies = [list("firstprivate", &clauses.copied), list("copyin", &clauses.copied_in)];
        let of_region = copies
            .into_iter()
            .flatten()
            .chain(reductions)
            .chain(self.replicas.map(|count| format!("num_threads({count})")))
            .chain(conjunction("if(", conditions, ")"))
            .collect_vec();
        clauses.prologue.iter().for_each(|line| self.layout.line(line));
        if clauses.has_thread_code() {
            let [turn, count] =
                ["thread_turn", "thread_count"].map(|wish| fresh_name(self.site, wish));
            clauses
                .in_turn
                .first()
                .iter()
                .for_each(|_| self.layout.line(format!("int {count} = 0, {turn};")));
            self.directive("parallel", of_region);
            self.within(Some("{"), |writer| writer.thread(&clauses, &turn, &count));
        } else {
            self.directive("parallel for", [&clauses.words[..], &of_region].concat());
            self.layout.statement(&self.text);
        }
        clauses.epilogue.iter().for_each(|line| self.layout.line(line));
        self.clauses = clauses;
    }

    fn thread(&mut self, clauses: &Clauses, turn: &str, count: &str) {
        clauses
            .thread_declarations
            .iter()
            .chain(&clauses.thread_start)
            .for_each(|line| self.layout.line(line));
        if !clauses.in_turn.is_empty() {
            self.directive("atomic", Vec::new());
            self.layout.line(format!("{count}++;"));
        }
        self.directive("for", clauses.words.clone());
        self.layout.statement(&self.text);
        clauses.after_loop.iter().for_each(|line| self.layout.line(line));
        // No thread may add to an original while another still copies it.
        if !clauses.after_loop.is_empty() && !clauses.exclusive.is_empty() {
            self.directive("barrier", Vec::new());
        }
        for line in &clauses.exclusive {
            self.directive("critical", Vec::new());
            self.layout.line(line);
        }
        if !clauses.in_turn.is_empty() {
            self.directive("for ordered schedule(static, 1)", Vec::new());
            self.within(
                Some(&format!("for ({turn} = 0; {turn} < {count}; {turn}++) {{")),
                |writer| {
                    writer.directive("ordered", Vec::new());
                    writer.layout.line(format!("{{ {} }}", clauses.in_turn.join(" ")));
                },
            );
        }
        clauses.thread_end.iter().for_each(|line| self.layout.line(line));
    }

    fn directive(&mut self, name: &str, words: Vec<String>) {
        directive(&mut self.layout, self.switch.as_deref(), name, words)
    }
}

/// `switch` is the preprocessor expression that it stands under.
pub fn directive(layout: &mut Layout, switch: Option<&str>, name: &str, mut words: Vec<String>) {
    words.insert(0, format!("#pragma omp {name}"));
    match switch {
        Some("defined(_OPENMP)") => layout.line("#ifdef _OPENMP"),
        Some(switch) => layout.line(format!("#if {switch}")),
        None => {}
    }
    layout.wrapped(&words, " \\");
    switch.iter().for_each(|_| layout.line("#endif"));
}

/// Conditions as words between which a line may break.
pub fn conjunction(opening: &str, conditions: &[String], closing: &str) -> Vec<String> {
    let word = |(index, condition)| {
        format!(
            "{}{condition}{}",
            if index == 0 { opening } else { "&& " },
            if index + 1 == conditions.len() { closing } else { "" }
        )
    };
    conditions.iter().enumerate().map(word).collect()
}
