//! The shape of a game's TOML files.
//!
//! Each table is declared once, with a comment on each key. From that declaration come both its reader, which reports
//! every mistake with its place, and its JSON Schema. Nothing here knows what a name means.

#[macro_use]
mod declare;

mod ability;
mod action;
mod condition;
mod effect;
mod game;
mod keys;
mod scenario;
mod schema;
mod space;
mod ui;
mod values;

use portent_sim::internal::limits::NESTING;
use serde_json::Value as Json;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

pub use self::{
    ability::*, action::*, condition::*, effect::*, game::*, scenario::*, schema::json_schema, space::*, ui::*,
    values::*,
};
use self::{
    keys::{Field, Keys},
    schema::{Definitions, Shapes},
};
use crate::{
    problems::{Problems, Unparsed, alternatives},
    source::{At, FileId, Span, Text},
};

/// Reads one TOML file, as far as it can be read.
pub fn read_file(file: FileId, text: &str, with_scenarios: bool, problems: &mut Problems) -> Option<GameFile> {
    let (mut root, errors) = DeTable::parse_recoverable(text);
    report_syntax(file, text, errors, problems);
    if !with_scenarios {
        root.get_mut().remove("scenarios");
    }
    let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
    let root = Value { file, toml: &root };
    if let Some(span) = root.deeper_than(NESTING) {
        problems.error(span, format!("tables and lists nest deeper than the limit of {NESTING}"));
        return None;
    }
    root.read(problems)
}

fn report_syntax(file: FileId, text: &str, mut errors: Vec<toml::de::Error>, problems: &mut Problems) {
    errors.sort_by_key(|error| error.span().map(|bytes| bytes.start));
    for error in errors {
        let span = error.span().map_or(file.whole(), |bytes| file.span(bytes));
        let cause = error.message();
        let rest = error.span().and_then(|bytes| text.get(bytes.start..)).unwrap_or_default();
        let message = match error.span().and_then(|bytes| text.get(bytes)) {
            Some(key) if cause == "duplicate key" => format!("`{}` is defined twice", key.trim_matches(['"', '\''])),
            _ => format!("invalid TOML: {cause}"),
        };
        let problem = problems.error(span, message);
        let starts_an_entry = rest.trim_start_matches('[').starts_with(char::is_alphabetic);
        if cause.starts_with("missing comma")
            && starts_an_entry
            && text[..text.len() - rest.len()].trim_end_matches([' ', '\t']).ends_with('\n')
        {
            problem.leaves_unparsed(Unparsed::RestOfFile);
            problem.help("a bracket is left open above");
            return;
        }
        problem.leaves_unparsed(Unparsed::Line);
        let mut line = rest.chars().take_while(|&c| c != '\n').take(200);
        if let Some(odd) = line.find(|c| ['\u{a0}', '\u{200b}', '“', '”', '‘', '’'].contains(c)) {
            problem.help(format!("this line has U+{:04X} in it: use plain spaces and straight quotes", u32::from(odd)));
        }
    }
}

/// Something that a TOML value can stand for.
trait Syntax: Sized {
    /// The kinds of value that it takes, such as "a number".
    fn expected() -> Vec<String>;

    /// Whether the value is of one of those kinds.
    fn fits(toml: &DeValue) -> bool;

    /// Reads a value that fits. It gives none only after reporting why.
    fn read(value: Value, problems: &mut Problems) -> Option<Self>;

    fn schema(definitions: &mut Definitions) -> Json;

    /// Takes in what the definition being extended has under the same key. Most values simply replace that.
    fn add_up(&mut self, _inherited: &Self) {}
}

/// A table that can take the keys that it lacks from another.
pub trait Inherit: Clone {
    fn inherit(&mut self, parent: &Self);
}

/// A TOML value in a file.
#[derive(Clone, Copy)]
struct Value<'a> {
    file: FileId,
    toml: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    fn read<T: Syntax>(self, problems: &mut Problems) -> Option<T> {
        if T::fits(self.get()) {
            return T::read(self, problems);
        }
        let expected = alternatives(T::expected());
        let found = self.kind();
        let problem = problems.error(self.span(), format!("expected {expected}, found {found}"));
        if expected == "a list" {
            problem.help("put it in brackets, as in `[...]`");
        } else if self.get().is_table() && !expected.contains("a list") {
            problem.help("a key with a dot in it needs quotes, as in `\"State.Dead\" = ...`");
        }
        None
    }

    fn get(self) -> &'a DeValue<'a> {
        self.toml.get_ref()
    }

    fn span(self) -> Span {
        self.file.span(self.toml.span())
    }

    /// The items of a list.
    fn items(self) -> impl Iterator<Item = Self> {
        self.get().as_array().into_iter().flatten().map(move |toml| Self { toml, ..self })
    }

    /// The keys and values of a table.
    fn entries(self) -> impl Iterator<Item = (At<&'a str>, Self)> {
        let entries = self.get().as_table().into_iter().flatten();
        entries.map(move |(key, toml)| {
            (At { value: key.get_ref().as_ref(), span: self.file.span(key.span()) }, Self { toml, ..self })
        })
    }

    fn children(self) -> impl Iterator<Item = Self> {
        self.items().chain(self.entries().map(|entry| entry.1))
    }

    /// The first value that nests deeper than `depth`. The readers recurse, so a file is checked with this first.
    fn deeper_than(self, depth: usize) -> Option<Span> {
        self.children()
            .find_map(|child| depth.checked_sub(1).map_or(Some(child.span()), |left| child.deeper_than(left)))
    }

    /// About how many bytes it takes to write.
    fn weight(self) -> usize {
        let keys: usize = self.entries().map(|entry| entry.0.len()).sum();
        8 + keys + self.get().as_str().map_or(0, str::len) + self.children().map(Self::weight).sum::<usize>()
    }

    fn kind(self) -> &'static str {
        match self.get() {
            DeValue::String(_) => "a string",
            DeValue::Integer(_) => "a whole number",
            DeValue::Float(_) => "a number with a fraction",
            DeValue::Boolean(true) => "true",
            DeValue::Boolean(false) => "false",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        }
    }
}
