//! Finds the header of a curve table in CSV, which may have titles above it, and with it the delimiter.
//!
//! A header's first cell, above the names of the curves, is its corner. The other cells are its headings.

use super::{
    csv_rows::{self, DELIMITERS, Row},
    number::{is_number, is_word},
};
use crate::source::{FileId, Text};

/// What people put above a column of constants.
const VALUE_HEADINGS: [&str; 7] = ["value", "values", "basevalue", "base", "default", "defaultvalue", "amount"];
/// What people put above the names of constants, beside the corners of a header of levels.
const NAME_HEADINGS: [&str; 6] = ["stat", "attribute", "constant", "parameter", "property", "setting"];

#[derive(Clone, Copy)]
pub struct Header {
    pub delimiter: u8,
    /// Its index among the rows.
    pub index: usize,
    pub headings: Headings,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Headings {
    /// As in `---,1,5,10`.
    Levels,
    /// As in `Stat,Value`.
    Words,
}

/// What a row's first cell says of whether the row is a header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Corner {
    /// Unreal's `---`, which no curve is called.
    Dashes,
    /// Nothing: a header, or a curve that has lost its name.
    Empty,
    /// `Name`, or the like.
    Name,
    /// A word such as `Level`, which may start a header or name a curve.
    Ambiguous,
    Unknown,
}

impl Corner {
    pub fn of(cell: &str) -> Self {
        match plain(cell).as_str() {
            "" if cell.is_empty() => Self::Empty,
            "" => Self::Dashes,
            "name" | "rowname" => Self::Name,
            "row" | "curve" | "level" | "levels" | "key" | "time" => Self::Ambiguous,
            _ => Self::Unknown,
        }
    }
}

/// A row that may be the header.
struct Candidate {
    header: Header,
    corner: Corner,
    /// It gives each row one value: it has one heading, or a word such as `Value` among several.
    has_one_value: bool,
    /// Some heading of a header of levels is not a number.
    is_flawed: bool,
    /// The least is the likeliest header of its kind.
    rank: (bool, bool, usize, usize),
}

pub fn find(file: FileId, text: &str) -> Option<Header> {
    let candidates: Vec<Candidate> = csv_rows::possible_headers(file, text)
        .filter_map(|(delimiter, index, row)| {
            with_levels(delimiter, index, &row).or(with_words(delimiter, index, &row))
        })
        .collect();
    let best = |headings| candidates.iter().filter(|c| c.header.headings == headings).min_by_key(|c| c.rank);
    let chosen = match (best(Headings::Levels), best(Headings::Words)) {
        (Some(levels), Some(words)) if is_data_under(levels, words) => words,
        (levels, words) => levels.or(words)?,
    };
    Some(chosen.header)
}

/// Whether the best row of numbers is only data in the table that `words` heads, as `Level,3` is under `Stat,Value`.
fn is_data_under(numbers: &Candidate, words: &Candidate) -> bool {
    let is_constant = words.has_one_value && (numbers.has_one_value || numbers.is_flawed);
    match numbers.corner {
        Corner::Unknown => true,
        Corner::Ambiguous => is_constant && numbers.header.index > words.header.index,
        // Right under the words, it is the second line of a header.
        Corner::Empty | Corner::Name => is_constant && numbers.header.index > words.header.index + 1,
        Corner::Dashes => false,
    }
}

/// The likeliest header of levels has a known corner, comes first, and has only numbers as headings.
fn with_levels(delimiter: u8, index: usize, row: &Row) -> Option<Candidate> {
    let first = row.indent();
    let start = if is_number(&row.cells[first]) { first.saturating_sub(1) } else { first };
    let (corner_cell, headings) = row.cells[start..].split_first()?;
    let numbers = headings.iter().filter(|cell| is_number(cell)).count();
    if numbers == 0 {
        return None;
    }
    let corner = Corner::of(corner_cell);
    Some(Candidate {
        header: Header { delimiter, index, headings: Headings::Levels },
        corner,
        has_one_value: headings.len() == 1,
        is_flawed: numbers < headings.len(),
        rank: (corner == Corner::Unknown, has_delimiter(corner_cell), index, headings.len() - numbers),
    })
}

/// A header of words needs a known word, or a row of data such as `Mode,Fast` would pass for one.
fn with_words(delimiter: u8, index: usize, row: &Row) -> Option<Candidate> {
    let start = row.indent().min(row.cells.len().checked_sub(2)?);
    let (corner_cell, headings) = row.cells[start..].split_first()?;
    let corner = Corner::of(corner_cell);
    let knows_corner = is_name_heading(corner_cell);
    let has_values_first = is_value_heading(corner_cell) && headings.iter().any(is_name_heading);
    let knows_heading = has_values_first || headings.iter().any(is_value_heading);
    if !(knows_corner || knows_heading) || matches!(headings, [only] if !is_word(only)) {
        return None;
    }
    Some(Candidate {
        header: Header { delimiter, index, headings: Headings::Words },
        corner,
        has_one_value: headings.len() == 1 || knows_heading,
        is_flawed: false,
        rank: (!knows_heading, has_delimiter(corner_cell), index, 0),
    })
}

pub fn is_name_heading(cell: &Text) -> bool {
    Corner::of(cell) != Corner::Unknown || NAME_HEADINGS.contains(&plain(cell).as_str())
}

pub fn is_value_heading(cell: &Text) -> bool {
    VALUE_HEADINGS.contains(&plain(cell).as_str())
}

/// Whether another delimiter would split this cell, which suggests that it is the right one.
fn has_delimiter(cell: &Text) -> bool {
    cell.bytes().any(|byte| DELIMITERS.contains(&byte))
}

/// In lower case, without dashes, spaces or underscores.
fn plain(cell: &str) -> String {
    cell.to_lowercase().replace(['-', '—', '–', ' ', '_'], "")
}
