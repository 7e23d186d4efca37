//! What the loader has to say about a game's files.

use std::{fmt, ops::Range};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

/// A game could not be loaded. It displays as the whole report, without colour.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(pub(crate) Report);

impl LoadError {
    /// Every error, and the warnings found with them.
    pub fn report(&self) -> &Report {
        &self.0
    }
}

/// The report, so that `?` in `main` and `unwrap` show something that a person can read.
impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

/// Every error and warning about a game, in the order of its files and lines. It displays without colour.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) notes: Vec<Diagnostic>,
    pub(crate) errors: usize,
    pub(crate) warnings: usize,
}

impl Report {
    /// The errors and warnings: the first thousand of each.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// What is worth knowing, but is no mistake: the first thousand.
    pub fn notes(&self) -> &[Diagnostic] {
        &self.notes
    }

    /// How many errors there are. With none, the game loads.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// How many warnings there are.
    pub fn warnings(&self) -> usize {
        self.warnings
    }

    /// Each diagnostic with its excerpt, then a line of totals, coloured for a terminal or plain.
    pub fn render(&self, color: bool) -> String {
        let count = |count, what| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
        let all = self.diagnostics.iter().chain(&self.notes);
        let mut text: String = all.map(|diagnostic| diagnostic.render(color) + "\n\n").collect();
        text += &format!("{}, {}", count(self.errors, "error"), count(self.warnings, "warning"));
        if !self.notes.is_empty() {
            text += &format!(", {}", count(self.notes.len(), "note"));
        }
        match self.errors + self.warnings - self.diagnostics.len() {
            0 => text,
            hidden => format!("{text} ({hidden} not shown)"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// Whether a diagnostic keeps the game from loading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// It does.
    Error,
    /// It does not, but it is probably a mistake.
    Warning,
    /// The game loads, and this may well be meant. Only [`Report::notes`] has these.
    Note,
}

/// One error or warning. It displays with its excerpt, without colour.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) file: String,
    pub(crate) excerpt: Option<Excerpt>,
}

/// A line of a file, or the part of a long one that is around the mark.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    pub line: usize,
    pub column: usize,
    pub text: String,
    pub mark: Range<usize>,
}

impl Diagnostic {
    /// Whether it is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it, such as the nearest valid name.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The file or folder that it is about.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Its line, counted from 1, unless it is about the whole file.
    pub fn line(&self) -> Option<usize> {
        Some(self.excerpt.as_ref()?.line)
    }

    /// Its column in characters, counted from 1, unless it is about the whole file.
    pub fn column(&self) -> Option<usize> {
        Some(self.excerpt.as_ref()?.column)
    }

    /// The message, a marked excerpt and the help, coloured for a terminal or plain.
    pub fn render(&self, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let group = Group::with_title(level.primary_title(&self.message));
        let group = match &self.excerpt {
            None => group.element(Origin::path(&self.file)),
            Some(Excerpt { line, column, text, mark }) => {
                let marked = AnnotationKind::Primary.span(mark.clone());
                let snippet = Snippet::source(text).line_start(*line).annotation(marked);
                if text[..mark.start].chars().count() + 1 == *column {
                    group.element(snippet.path(&self.file))
                } else {
                    // The start of a long line is cut off, so the snippet cannot tell the column.
                    group.element(Origin::path(&self.file).line(*line).char_column(*column)).element(snippet)
                }
            }
        };
        let group = group.elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        (if color { Renderer::styled() } else { Renderer::plain() }).render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}
