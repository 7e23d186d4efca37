//! A curve table as JSON: a list of objects, each with a `Name` and a value for each level.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{CurveRow, number::Notation};
use crate::{
    problems::Problems,
    source::{At, FileId, Text},
};

pub fn read(file: FileId, text: &str, problems: &mut Problems) -> Vec<CurveRow> {
    let parsed = match text.trim_start().starts_with('{') {
        true => serde_json::from_str(text).map(|object| vec![object]),
        false => serde_json::from_str::<Vec<Object>>(text),
    };
    let objects = match parsed {
        Ok(objects) => objects,
        Err(error) => {
            let line: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let at = text.floor_char_boundary(line + error.column().saturating_sub(1));
            let cause = error.to_string();
            let cause = cause.rsplit_once(" at line ").map_or(&cause[..], |parts| parts.0);
            problems.error(file.span(at..at), format!("invalid JSON: {cause}"));
            return Vec::new();
        }
    };
    let cell = |raw: &RawValue| {
        let span = file.locate(text, raw.get());
        serde_json::from_str::<String>(raw.get()).map_or_else(|_| span.text(raw.get()), |quoted| span.text(&quoted))
    };
    for [key, value] in objects.iter().flat_map(|object| &object.0) {
        if is_name(&cell(key)) && !value.get().starts_with('"') {
            problems.error(cell(value).span, "a name is a string");
        }
    }
    let rows: Vec<Vec<_>> = objects.iter().map(|object| object.0.iter().map(|pair| pair.map(cell)).collect()).collect();
    if rows.iter().all(Vec::is_empty) {
        problems.warning(file.span(0..0), "this table has no curves");
    }
    let numbers = rows.iter().flatten().filter(|[key, _]| !is_name(key)).flatten();
    let notation = Notation::of(numbers.map(|cell| cell.as_str()), true);
    rows.iter().filter_map(|row| curve(row, &notation, problems)).collect()
}

fn curve(row: &[[Text; 2]], notation: &Notation, problems: &mut Problems) -> Option<CurveRow> {
    let (names, keys): (Vec<_>, Vec<_>) = row.iter().partition(|[key, _]| is_name(key));
    let [[_, name]] = names[..] else {
        problems.error(row.first()?[0].span, "a curve needs exactly one `Name`");
        return None;
    };
    let key = |[level, value]: &[Text; 2]| {
        Some(At { value: [notation.number(level, problems)?, notation.number(value, problems)?], span: level.span })
    };
    let keys: Vec<_> = keys.into_iter().map(key).collect();
    Some(CurveRow { name: name.clone(), keys: keys.into_iter().collect() })
}

fn is_name(key: &str) -> bool {
    key.eq_ignore_ascii_case("name")
}

/// Keys and values as they are written. A map would hide a level that is given twice.
struct Object<'a>(Vec<[&'a RawValue; 2]>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a curve, such as {\"Name\": \"damage\", \"1\": 10}")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.0.push([key, value]);
        }
        Ok(self)
    }
}
