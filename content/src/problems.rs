//! Gathers errors and warnings while a game loads, and suggests names for them.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Diagnostic, Report, Severity, limits,
    source::{Sources, Span},
};

/// Pairs of letters that the search for near names may compare in one load. Without this, many unknown names in a
/// large game would take quadratic time.
const SUGGESTION_WORK: usize = 50_000_000;
/// Problems of one severity that are kept for sorting. Any more are only counted.
const KEPT: usize = 10 * limits::SHOWN;

#[derive(Default)]
pub struct Problems {
    errors: Pile,
    warnings: Pile,
    suggestion_work: usize,
}

#[derive(Default)]
struct Pile {
    kept: Vec<Problem>,
    dropped: usize,
}

pub struct Problem {
    span: Span,
    message: String,
    help: Option<String>,
    first: Option<Span>,
    garbles: Garbles,
}

/// How much of a file could not be parsed. Whatever else is said about that part is a guess, and is left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Garbles {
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

    pub fn garbles(&mut self, part: Garbles) {
        self.garbles = part;
    }
}

impl Problems {
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Problem {
        self.errors.push(span, message.into())
    }

    pub fn warning(&mut self, span: Span, message: impl Into<String>) -> &mut Problem {
        self.warnings.push(span, message.into())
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
        let (wanted, mut nearest, mut listed) = (shorten(name).to_lowercase(), None, Vec::new());
        for candidate in valid {
            self.suggestion_work += (wanted.len() + 4) * (candidate.len() + 4);
            if self.suggestion_work > SUGGESTION_WORK {
                nearest = nearest.filter(|&(distance, _)| is_slip(&wanted, distance));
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
            (distance, name) if is_slip(&wanted, distance) => format!("did you mean `{name}`?"),
            _ if listed.len() <= LISTED => format!("expected {}", either(&listed)),
            (_, name) => format!("the nearest is `{name}`"),
        })
    }

    pub fn into_report(self, sources: &Sources) -> Report {
        let (mut found, mut garbled_lines, mut garbled_from) = (Vec::new(), BTreeSet::new(), BTreeMap::new());
        let [errors, warnings] = [(Severity::Error, self.errors), (Severity::Warning, self.warnings)].map(
            |(severity, Pile { mut kept, dropped })| {
                kept.retain(|problem| {
                    let (file, line) = (problem.span.file, sources.line(problem.span));
                    let is_guess = garbled_lines.contains(&(file, line))
                        || garbled_from.get(&file).is_some_and(|&from| line >= from);
                    match problem.garbles {
                        Garbles::Nothing => {}
                        Garbles::Line => drop(garbled_lines.insert((file, line))),
                        Garbles::RestOfFile => drop(garbled_from.insert(file, line)),
                    }
                    !is_guess
                });
                // What `extends` copies is checked again in each definition that inherits it.
                kept.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
                kept.dedup_by(|a, b| a.span == b.span && a.message == b.message);
                let count = kept.len() + dropped;
                found.extend(kept.into_iter().take(limits::SHOWN).map(|problem| (severity, problem)));
                count
            },
        );
        found.sort_by_key(|(_, problem)| problem.span);
        let diagnostics = found.into_iter().map(|(severity, problem)| problem.diagnostic(severity, sources)).collect();
        Report { diagnostics, errors, warnings }
    }
}

impl Pile {
    fn push(&mut self, span: Span, message: String) -> &mut Problem {
        if self.kept.len() == KEPT {
            self.kept.pop();
            self.dropped += 1;
        }
        self.kept.push_mut(Problem { span, message, help: None, first: None, garbles: Garbles::Nothing })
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

/// Whether `written` looks like a slip of the hand for `meant`.
pub fn resembles(written: &str, meant: &str) -> bool {
    written.len() <= limits::NAME_BYTES && is_slip(written, distance(&written.to_lowercase(), meant))
}

fn is_slip(written: &str, distance: usize) -> bool {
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
