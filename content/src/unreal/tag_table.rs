//! A tag table: a data table with a `Tag` column, as CSV or JSON. Its row names and other columns mean nothing here.

use super::{
    csv_rows::{self, Row},
    json_rows::{self, Field},
};
use crate::{
    problems::Problems,
    source::{FileId, Span, Text},
};

/// Gives none if no row is a header with `Tag` in it.
pub fn read_csv(file: FileId, text: &str, problems: &mut Problems) -> Option<Vec<Text>> {
    // A title may be the word "Tag" too, so a row with Unreal's other column as well is preferred.
    let lacks_comments = |row: &Row| !row.cells.iter().any(|cell| cell.eq_ignore_ascii_case("DevComment"));
    let (delimiter, header_index, _) = csv_rows::possible_headers(file, text)
        .filter(|(_, _, row)| row.cells.iter().any(is_tag_heading))
        .min_by_key(|(_, index, row)| (lacks_comments(row), *index))?;
    let rows = csv_rows::read(file, text, delimiter, problems);
    let header = &rows[header_index];
    let column = header.cells.iter().position(is_tag_heading)?;
    if let Some(second) = header.cells[column + 1..].iter().find(|cell| is_tag_heading(cell)) {
        problems.error(second.span, "this table has two `Tag` columns").help("keep one");
    }

    let mut tags = Vec::new();
    for (index, row) in rows.iter().enumerate().filter(|(_, row)| !row.repeats(header)) {
        let tag = row.cells.get(column);
        let has_one_word = tag.is_some_and(|tag| !tag.is_empty() && !tag.contains(char::is_whitespace));
        if row.is_note() {
            if has_one_word {
                row.warn_unless_plainly_a_note(problems);
            }
        } else if index < header_index {
            if let Some(tag) = tag.filter(|tag| has_one_word && tag.contains('.')) {
                problems.warning(tag.span, "this row is above the header, so its tag is not read");
            }
        } else {
            if let Some(extra) = row.cells.get(header.cells.len()) {
                let message = "this row has more cells than the header, and the rest are not read";
                problems
                    .warning(extra.span, message)
                    .help("put a comment with a comma in quotes, and each tag in a row");
            }
            if let Some(tag) = checked(tag, row.filled()[0].span, problems) {
                tags.push(tag);
            }
        }
    }
    if rows[header_index + 1..].iter().all(Row::is_note) {
        problems.warning(header.cells[column].span, "this file lists no tags");
    }
    Some(tags)
}

pub fn read_json(file: FileId, text: &str, problems: &mut Problems) -> Vec<Text> {
    let Some(rows) = json_rows::read(file, text, problems) else { return Vec::new() };
    if rows.is_empty() {
        problems.warning(file.span(0..0), "this file lists no tags");
    }
    rows.iter().filter_map(|row| json_tag(row, problems)).collect()
}

fn json_tag(row: &[Field], problems: &mut Problems) -> Option<Text> {
    let fields: Vec<&Field> = row.iter().filter(|field| is_tag_heading(&field.key)).collect();
    let [tag] = fields[..] else {
        problems.error(row[0].key.span, "a row of a tag table needs exactly one `Tag`");
        return None;
    };
    if !tag.is_string {
        problems.error(tag.value.span, "a tag is a string");
        return None;
    }
    checked(Some(&tag.value), tag.value.span, problems)
}

/// The tag of the row at `row`, if it has one. The editor exports a row that was never filled in with the tag `None`.
fn checked(tag: Option<&Text>, row: Span, problems: &mut Problems) -> Option<Text> {
    let Some(tag) = tag.filter(|tag| !tag.is_empty() && !tag.eq_ignore_ascii_case("None")) else {
        problems.warning(row, "this row has no tag").help("fill it in or remove it; in CSV, start a note with `#`");
        return None;
    };
    if tag.split('.').any(|part| part.trim().contains(char::is_whitespace)) {
        let message = format!("`{}` is read as a tag, though it has a space in it", tag.value);
        problems.warning(tag.span, message).help("if it is a comment, the row lacks a cell before it");
    }
    Some(tag.clone())
}

fn is_tag_heading(cell: &Text) -> bool {
    cell.eq_ignore_ascii_case("Tag")
}
