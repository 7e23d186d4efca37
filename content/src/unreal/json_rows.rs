//! Splits a table in JSON, which is a list of objects, into rows of fields that know their places.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{
    problems::Problems,
    source::{FileId, Text},
};

pub struct Field {
    pub key: Text,
    /// A string's contents, or any other value as it is written.
    pub value: Text,
    pub is_string: bool,
}

pub fn is_json(text: &str) -> bool {
    let text = text.trim();
    let is_bracketed = text.starts_with(['[', '{']) && text.ends_with([']', '}']);
    // JSON has no comments, but its reader is the one that can say so.
    let lines = text.lines().skip_while(|line| line.starts_with(['/', '#', '`']));
    let first = lines.flat_map(str::chars).find(|&c| c != '[' && !c.is_whitespace());
    is_bracketed || first == Some('{')
}

/// The rows that have fields, or none after an error. A lone object is a table of one row.
pub fn read(file: FileId, text: &str, problems: &mut Problems) -> Option<Vec<Vec<Field>>> {
    let parsed = if text.trim_start().starts_with('{') {
        serde_json::from_str(text).map(|object| vec![object])
    } else {
        serde_json::from_str::<Vec<Object>>(text)
    };
    let objects = parsed.map_err(|error| report(file, text, &error, problems)).ok()?;
    let cell = |raw: &RawValue| {
        let span = file.locate(text, raw.get());
        match serde_json::from_str::<String>(raw.get()) {
            Ok(string) => span.text(&string),
            Err(_) => span.text(raw.get()),
        }
    };
    let field = |[key, value]: &[&RawValue; 2]| Field {
        key: cell(key),
        value: cell(value),
        is_string: value.get().starts_with('"'),
    };
    let mut rows = Vec::new();
    for (index, Object(pairs)) in objects.iter().enumerate() {
        if pairs.is_empty() {
            problems.warning(file.span(0..0), format!("row {} of this table is empty", index + 1));
        } else {
            rows.push(pairs.iter().map(field).collect());
        }
    }
    Some(rows)
}

fn report(file: FileId, text: &str, error: &serde_json::Error, problems: &mut Problems) {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&message[..], |(cause, _)| cause);
    problems.error(file.span(at..at), format!("invalid JSON: {cause}"));
}

/// Keys and values as they are written. A map would hide a key that is given twice.
struct Object<'a>(Vec<[&'a RawValue; 2]>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a row, such as {\"Name\": \"damage\", \"1\": 10} or {\"Tag\": \"State.Dead\"}")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.0.push([key, value]);
        }
        Ok(self)
    }
}
