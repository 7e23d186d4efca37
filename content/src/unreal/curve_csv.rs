//! A curve table as CSV: a header of levels, then a row for each curve.

use super::{
    CurveRow,
    number::{Notation, is_number},
};
use crate::{
    limits,
    problems::Problems,
    source::{At, FileId, Text},
};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// What people put above the names, beside Unreal's dashes.
const CORNERS: [&str; 9] = ["", "name", "row", "rowname", "curve", "level", "levels", "key", "time"];
/// What a spreadsheet calls a last row that is not data.
const SUMMARIES: [&str; 5] = ["total", "totals", "grand total", "sum", "average"];
/// Rows that may stand above the header.
const TITLE_ROWS: usize = 50;

type Row = Vec<Text>;

pub fn read(file: FileId, text: &str, problems: &mut Problems) -> Vec<CurveRow> {
    let Some((delimiter, header)) = find_header(file, text) else {
        let help = "a curve table starts with a row such as `---,1,5,10`, and then has a row for each curve";
        problems.error(file.span(0..0), "this file has no header with levels in it").help(help);
        return Vec::new();
    };
    let mut rows: Vec<Row> = rows(file, text, delimiter).collect();
    let indent = indent(&rows[header..]);
    rows[header..].iter_mut().for_each(|row| drop(row.drain(..indent)));
    let (titles, [header, body @ ..]) = rows.split_at(header) else { return Vec::new() };

    check_header(titles, header, body, problems);
    let cells = std::iter::once(header).chain(body).flat_map(|row| &row[1..]).map(|cell| cell.as_str());
    let notation = Notation::of(cells, delimiter != b';');
    let levels: Vec<_> = header[1..].iter().map(|cell| notation.number(cell, problems)).collect();
    let repeats_header = |row: &&Row| row.iter().map(|cell| &cell.value).eq(header.iter().map(|cell| &cell.value));
    let curve = |row: &Row| {
        let name = row[0].clone();
        if row.len() != header.len() || is_dashes(&name) {
            explain_shape(row, levels.len(), problems);
            return CurveRow { name, keys: None };
        }
        let key = |((level, heading), cell): ((&Option<f32>, &Text), _)| {
            let value = notation.number(cell, problems)?;
            Some(At { value: [(*level)?, value], span: heading.span })
        };
        let keys: Vec<_> = levels.iter().zip(&header[1..]).zip(&row[1..]).map(key).collect();
        CurveRow { name, keys: keys.into_iter().collect() }
    };
    body.iter().filter(|row| !repeats_header(row)).map(curve).collect()
}

/// The delimiter, and the place of the header among the rows. The likeliest header has a known corner and numbers only.
fn find_header(file: FileId, text: &str) -> Option<(u8, usize)> {
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        rows(file, text, delimiter).take(TITLE_ROWS).enumerate().filter_map(move |(index, row)| {
            let first = row.iter().position(|cell| !cell.is_empty())?;
            let corner = if is_number(&row[first]) { first.saturating_sub(1) } else { first };
            let (corner, levels) = (&row[corner], &row[corner + 1..]);
            let numbers = levels.iter().filter(|cell| is_number(cell)).count();
            let splits_otherwise = corner.bytes().any(|byte| DELIMITERS.contains(&byte));
            (numbers > 0).then_some(((!is_corner(corner), splits_otherwise, index, levels.len() - numbers), delimiter))
        })
    });
    candidates.min_by_key(|candidate| candidate.0).map(|((_, _, index, _), delimiter)| (delimiter, index))
}

/// The rows that have something in them, without the empty cells at their ends.
fn rows(file: FileId, text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Rows of any length are allowed and the text is valid, so no record can fail.
    reader.into_records().map_while(Result::ok).filter_map(move |record| {
        let mut at = record.position()?.byte() as usize;
        at = text.len() - text[at..].trim_start_matches('\n').len();
        let cell = |written: &str| {
            // Quotes shift a cell a little from where the lengths of those before it put it.
            let near = &text[at..text.floor_char_boundary(at + written.len() + 4)];
            at += near.find(written).unwrap_or(0);
            let span = file.span(at..at + written.len());
            at = text.floor_char_boundary(at + written.len() + 1);
            span.text(written.trim().trim_matches('"'))
        };
        let filled = record.iter().enumerate().filter(|(_, cell)| !cell.trim().trim_matches('"').trim().is_empty());
        let row: Row = record.iter().take(filled.last()?.0 + 1).map(cell).collect();
        (!row[0].starts_with('#')).then_some(row)
    })
}

/// Empty columns to the left of a table whose first row is its header.
fn indent(table: &[Row]) -> usize {
    let gap = table.iter().map(|row| row.iter().take_while(|cell| cell.is_empty()).count()).min().unwrap_or(0);
    // The header's corner may be empty too, and must stay.
    if is_number(&table[0][gap]) { gap.saturating_sub(1) } else { gap }
}

fn check_header(titles: &[Row], header: &Row, body: &[Row], problems: &mut Problems) {
    problems.limit(header[0].span, "levels in this table", header.len() - 1, limits::CURVE_KEYS);
    if !is_corner(&header[0]) {
        let message = format!("is `{}` a curve, or the corner of the header?", header[0].value);
        problems
            .error(header[0].span, message)
            .help("start the row of levels with `---` or `Name`, or add such a row above");
    }
    for title in titles.iter().filter(|title| title.len() == header.len() && title[1..].iter().all(|c| is_number(c))) {
        problems.warning(title[0].span, "this row is above the header, so it is not read as a curve");
    }
    match body.last().map(|row| &row[0]) {
        None => drop(problems.warning(header[0].span, "this table has no curves")),
        Some(name) if SUMMARIES.contains(&name.to_lowercase().as_str()) => {
            let help = "if it only sums up the table, start it with `#`";
            problems.warning(name.span, format!("`{}` is read as a curve", name.value)).help(help);
        }
        Some(_) => {}
    }
}

fn explain_shape(row: &Row, levels: usize, problems: &mut Problems) {
    let (name, values) = (&row[0], row.len() - 1);
    if is_dashes(name) {
        return problems.error(name.span, "this is a second header").help("give each table a file of its own");
    }
    let help = match values {
        _ if values > levels => {
            "add the missing levels to the header; a decimal comma needs quotes, or `;` between cells"
        }
        0 => "start a note with `#`",
        _ => "a short row does not say which levels it means: fill it in, or export the table as JSON",
    };
    problems
        .error(name.span, format!("`{}` has {values} values, but the header has {levels} levels", name.value))
        .help(help);
}

fn is_corner(cell: &str) -> bool {
    CORNERS.contains(&cell.to_lowercase().replace(['-', '—', '–', ' ', '_'], "").as_str())
}

fn is_dashes(cell: &str) -> bool {
    !cell.is_empty() && cell.chars().all(|c| c == '-')
}
