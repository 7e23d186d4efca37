//! A curve table as JSON: a list of objects, each with a `Name` and either a value for each level or one constant.

use super::{
    CONSTANT_LEVEL, CurveRow,
    curve_header::is_value_heading,
    json_rows::{self, Field},
    number::{Notation, is_number, is_word},
};
use crate::{
    problems::Problems,
    source::{At, FileId},
};

pub fn read(file: FileId, text: &str, problems: &mut Problems) -> Vec<CurveRow> {
    let Some(rows) = json_rows::read(file, text, problems) else { return Vec::new() };
    if rows.is_empty() {
        problems.warning(file.span(0..0), "this table has no curves");
    }
    let numbers = rows.iter().flatten().filter(|field| !is_name(field));
    let notation = Notation::of(numbers.flat_map(|field| [field.key.as_str(), field.value.as_str()]), true);
    rows.iter().filter_map(|row| curve(row, &notation, problems)).collect()
}

fn curve(row: &[Field], notation: &Notation, problems: &mut Problems) -> Option<CurveRow> {
    let (names, mut values): (Vec<&Field>, Vec<&Field>) = row.iter().partition(|field| is_name(field));
    let [name] = names[..] else {
        problems.error(row[0].key.span, "a curve needs exactly one `Name`");
        return None;
    };
    if !name.is_string {
        problems.error(name.value.span, "a name is a string");
    }
    if values.iter().any(|field| is_value_heading(&field.key)) {
        // Further keys with text are notes, as further columns are in CSV.
        values.retain(|field| is_value_heading(&field.key) || !field.is_string || is_number(&field.value));
    }
    // Rows named 1, 2, 3 are the levels of one curve, and not constants.
    let is_constant = matches!(values[..], [only] if is_word(&only.key)) && !is_number(&name.value);
    let mut keys = Vec::new();
    for field in values {
        let level = if is_constant { Some(CONSTANT_LEVEL) } else { notation.number(&field.key, problems) };
        let key = level.and_then(|level| Some([level, notation.number(&field.value, problems)?]));
        keys.push(key.map(|key| At { value: key, span: field.key.span }));
    }
    Some(CurveRow { name: name.value.clone(), keys: keys.into_iter().collect() })
}

fn is_name(field: &Field) -> bool {
    field.key.eq_ignore_ascii_case("name")
}
