//! Gathers errors and warnings while a game loads, and suggests names for them.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Diagnostic, Report, Severity, limits,
    source::{FileId, Sources, Span},
};

/// Pairs of letters that the search for near names may compare in one load. Without this, many unknown names in a
/// large game would take quadratic time.
const SUGGESTION_WORK: usize = 50_000_000;
/// Problems of one severity that are kept for sorting. Any more are only counted.
const KEPT: usize = 10 * limits::SHOWN;

#[derive(Default)]
pub struct Problems {
    errors: ProblemList,
    warnings: ProblemList,
    notes: ProblemList,
    suggestion_work: usize,
}

#[derive(Default)]
pub struct ProblemList {
    kept: Vec<Problem>,
    dropped: usize,
}

pub struct Problem {
    span: Span,
    message: String,
    help: Option<String>,
    first: Option<Span>,
    unparsed: Unparsed,
}

/// How much of a file could not be parsed. Whatever else is said about that part is a guess, and is left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unparsed {
    Nothing,
    Line,
    RestOfFile,
}

impl Problem {
    pub fn help(&mut self, help: impl Into<String>) {
        self.help = Some(help.into());
    }

    /// For something written twice: where the first one is.
    pub fn first_at(&mut self, span: Span) {
        self.first = Some(span);
    }

    pub fn leaves_unparsed(&mut self, part: Unparsed) {
        self.unparsed = part;
    }
}

impl Problems {
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Problem {
        self.errors.push(span, message.into())
    }

    pub fn warning(&mut self, span: Span, message: impl Into<String>) -> &mut Problem {
        self.warnings.push(span, message.into())
    }

    pub fn note(&mut self, span: Span, message: impl Into<String>) -> &mut Problem {
        self.notes.push(span, message.into())
    }

    /// Takes the errors and the warnings so far away, until [`Self::take_back`].
    pub fn set_aside(&mut self) -> [ProblemList; 2] {
        [&mut self.errors, &mut self.warnings].map(std::mem::take)
    }

    /// Drops the errors and the warnings since [`Self::set_aside`], and gives the message of the first error.
    pub fn take_back(&mut self, [errors, warnings]: [ProblemList; 2]) -> Option<String> {
        self.warnings = warnings;
        Some(std::mem::replace(&mut self.errors, errors).kept.into_iter().next()?.message)
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.kept.is_empty()
    }

    /// Reports that `name` is no `what`, with the nearest of those that are.
    pub fn unknown<'a>(&mut self, span: Span, what: &str, name: &str, valid: impl IntoIterator<Item = &'a str>) {
        let help = self.suggest(name, valid);
        self.error(span, format!("unknown {what} `{}`", shorten(name))).help = help;
    }

    /// Reports an error if `count` is over `limit`. `what` is a plural.
    pub fn limit(&mut self, span: Span, what: &str, count: usize, limit: usize) {
        if count > limit {
            self.error(span, format!("there are {count} {what}, and the limit is {limit}"));
        }
    }

    /// A line of help for someone who wrote `name`.
    pub fn suggest<'a>(&mut self, name: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<String> {
        const LISTED: usize = 12;
        let wanted = shorten(name).to_lowercase();
        let mut nearest = None;
        let mut listed = Vec::new();
        for candidate in valid {
            self.suggestion_work += (wanted.len() + 4) * (candidate.len() + 4);
            if self.suggestion_work > SUGGESTION_WORK {
                nearest = nearest.filter(|&(distance, _)| is_typo(&wanted, distance));
                listed.clear();
                break;
            }
            let distance = distance(&wanted, &candidate.to_lowercase());
            if nearest.is_none_or(|(least, _)| distance < least) {
                nearest = Some((distance, candidate));
            }
            if listed.len() <= LISTED {
                listed.push(candidate);
            }
        }
        Some(match nearest? {
            (distance, name) if is_typo(&wanted, distance) => format!("did you mean `{name}`?"),
            _ if listed.len() <= LISTED => format!("expected {}", either(&listed)),
            (_, name) => format!("the nearest is `{name}`"),
        })
    }

    pub fn into_report(mut self, sources: &Sources) -> Report {
        let mut unparsed = UnparsedParts::default();
        let errors = self.errors.tidy(&mut unparsed, sources);
        let warnings = self.warnings.tidy(&mut unparsed, sources);
        self.notes.tidy(&mut unparsed, sources);
        let notes = self.notes.kept.into_iter().take(limits::SHOWN);
        let notes = notes.map(|note| note.diagnostic(Severity::Note, sources)).collect();
        let mut shown = Vec::new();
        for (severity, list) in [(Severity::Error, self.errors), (Severity::Warning, self.warnings)] {
            shown.extend(list.kept.into_iter().take(limits::SHOWN).map(|problem| (severity, problem)));
        }
        shown.sort_by_key(|(_, problem)| problem.span);
        let diagnostics = shown.into_iter().map(|(severity, problem)| problem.diagnostic(severity, sources)).collect();
        Report { diagnostics, notes, errors, warnings }
    }
}

/// The parts of files that the problems so far have left unparsed.
#[derive(Default)]
struct UnparsedParts {
    lines: BTreeSet<(FileId, Option<usize>)>,
    /// For each file, the line from which all the rest is.
    rest_from: BTreeMap<FileId, Option<usize>>,
}

impl ProblemList {
    /// Sorts the problems, drops repeats and those in unparsed parts, and gives how many there are in all.
    fn tidy(&mut self, unparsed: &mut UnparsedParts, sources: &Sources) -> usize {
        self.kept.retain(|problem| {
            let file = problem.span.file;
            let line = sources.line(problem.span);
            let is_guess = unparsed.lines.contains(&(file, line))
                || unparsed.rest_from.get(&file).is_some_and(|&from| line >= from);
            match problem.unparsed {
                Unparsed::Nothing => {}
                Unparsed::Line => {
                    unparsed.lines.insert((file, line));
                }
                Unparsed::RestOfFile => {
                    unparsed.rest_from.insert(file, line);
                }
            }
            !is_guess
        });
        // What `extends` copies is checked again in each definition that inherits it.
        self.kept.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
        self.kept.dedup_by(|a, b| a.span == b.span && a.message == b.message);
        self.kept.len() + self.dropped
    }

    fn push(&mut self, span: Span, message: String) -> &mut Problem {
        if self.kept.len() == KEPT {
            self.kept.pop();
            self.dropped += 1;
        }
        self.kept.push_mut(Problem { span, message, help: None, first: None, unparsed: Unparsed::Nothing })
    }
}

impl Problem {
    fn diagnostic(self, severity: Severity, sources: &Sources) -> Diagnostic {
        let first = self.first.map(|span| format!("the first is at {}", sources.describe(span)));
        Diagnostic {
            severity,
            message: printable(&self.message),
            help: self.help.or(first).as_deref().map(printable),
            file: printable(&sources.path(self.span.file).to_string_lossy()),
            excerpt: sources.excerpt(self.span),
        }
    }
}

/// "`a`, `b` or `c`".
pub fn either(names: &[&str]) -> String {
    alternatives(names.iter().map(|name| format!("`{name}`")).collect())
}

/// "a, b or c".
pub fn alternatives(mut words: Vec<String>) -> String {
    match words.pop().unwrap_or_default() {
        last if words.is_empty() => last,
        last => format!("{} or {last}", words.join(", ")),
    }
}

/// Whether `written` looks like a mistyping of `meant`.
pub fn resembles(written: &str, meant: &str) -> bool {
    written.len() <= limits::NAME_BYTES && is_typo(written, distance(&written.to_lowercase(), meant))
}

fn is_typo(written: &str, distance: usize) -> bool {
    distance <= written.len() / 3
}

/// Edits from one to the other. Leaving out a tag's ancestors counts as one.
fn distance(written: &str, meant: &str) -> usize {
    match meant.strip_suffix(written) {
        Some(ancestors) if ancestors.ends_with('.') => 1,
        _ => strsim::osa_distance(written, meant),
    }
}

fn shorten(name: &str) -> &str {
    &name[..name.floor_char_boundary(limits::NAME_BYTES)]
}

/// Messages quote files, and go to terminals and logs: they stay one short line of plain text.
fn printable(text: &str) -> String {
    let mut plain = String::new();
    for c in text.chars().take(1000) {
        if c.is_control() { plain.extend(c.escape_default()) } else { plain.push(c) }
    }
    plain
}
