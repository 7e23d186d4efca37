//! Hands out the keys of one table, and reports those that are missing or left over.

use super::{Definitions, Shapes, Syntax, Value};
use crate::problems::{Problems, either, resembles};

/// What a field of a declaration takes from its table: one key, or a group of them.
pub(super) trait Field: Sized {
    /// Its leading keys. A table has this field if it has one of them, as `apply` shows an action to be an application.
    fn leads(key: &'static str) -> Vec<&'static str> {
        vec![key]
    }

    /// Gives none only after reporting why.
    fn extract(key: &'static str, keys: &mut Keys) -> Option<Self>;

    fn shapes(key: &'static str, description: &str, definitions: &mut Definitions) -> Shapes;

    fn inherit(&mut self, _parent: &Self) {}
}

impl<T: Syntax> Field for T {
    fn extract(key: &'static str, keys: &mut Keys) -> Option<Self> {
        let value = keys.claim(key);
        if value.is_none() {
            keys.missing.push(key);
        }
        value?.read(keys.problems)
    }

    fn shapes(key: &'static str, description: &str, definitions: &mut Definitions) -> Shapes {
        Shapes::key(key, description, T::schema(definitions), true)
    }
}

/// A value that cannot be read counts as left out, so that the rest of its table is still checked.
impl<T: Syntax + Clone> Field for Option<T> {
    fn extract(key: &'static str, keys: &mut Keys) -> Option<Self> {
        Some(keys.claim(key).and_then(|value| value.read(keys.problems)))
    }

    fn shapes(key: &'static str, description: &str, definitions: &mut Definitions) -> Shapes {
        Shapes::key(key, description, T::schema(definitions), false)
    }

    fn inherit(&mut self, parent: &Self) {
        match (self, parent) {
            (Some(own), Some(inherited)) => own.add_up(inherited),
            (own @ None, _) => own.clone_from(parent),
            (Some(_), None) => {}
        }
    }
}

pub(super) struct Keys<'a, 'p> {
    table: Value<'a>,
    problems: &'p mut Problems,
    known: Vec<&'static str>,
    missing: Vec<&'static str>,
    /// It is not clear what kind of table this is, and so neither which keys it may have.
    unclear: bool,
}

impl<'a, 'p> Keys<'a, 'p> {
    pub fn new(table: Value<'a>, problems: &'p mut Problems) -> Self {
        Self { table, problems, known: Vec::new(), missing: Vec::new(), unclear: false }
    }

    /// The one of `leads` that the table has.
    pub fn one_of(&mut self, what: &str, leads: &[&'static str]) -> Option<&'static str> {
        let mut found =
            self.table.entries().filter_map(|(key, _)| Some((leads.iter().find(|&l| l == &*key)?, key.span)));
        match (found.next(), found.next()) {
            (Some((lead, _)), None) => return Some(lead),
            (Some((first, _)), Some((second, span))) => {
                let message = format!("{what} cannot have both `{first}` and `{second}`");
                self.problems.error(span, message).help("give each a table of its own");
            }
            (None, _) => match self.table.entries().find(|(key, _)| leads.iter().any(|lead| resembles(key, lead))) {
                Some((key, _)) => self.problems.unknown(key.span, "key", &key, leads.iter().copied()),
                None => {
                    let message = format!("{what} needs a key that says what it does");
                    self.problems.error(self.table.span(), message).help(format!("expected {}", either(leads)));
                }
            },
        }
        self.unclear = true;
        None
    }

    pub fn finish(mut self) {
        if self.unclear {
            return;
        }
        for (key, _) in self.table.entries().filter(|(key, _)| !self.known.contains(key)) {
            self.problems.unknown(key.span, "key", &key, self.known.iter().copied());
            self.missing.retain(|missing| !resembles(&key, missing));
        }
        for key in self.missing {
            self.problems.error(self.table.span(), format!("the key `{key}` is missing"));
        }
    }

    fn claim(&mut self, key: &'static str) -> Option<Value<'a>> {
        self.known.push(key);
        self.table.entries().find(|entry| *entry.0 == key).map(|entry| entry.1)
    }
}
