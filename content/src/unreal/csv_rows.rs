//! Splits CSV into rows of cells that know their places.

use csv::StringRecord;

use crate::{
    problems::Problems,
    source::{FileId, Span, Text},
};

pub const DELIMITERS: [u8; 4] = *b",;\t|";
/// Rows among which the header is looked for. Those above it are titles.
const TITLE_ROWS: usize = 50;

/// A row that has something in it.
pub struct Row {
    /// Without the empty cells at the end.
    pub cells: Vec<Text>,
    /// A cell that runs over several lines because its quote is not closed, and so hides the rows below it.
    open_quote: Option<Span>,
    /// A cell whose quote is closed, but whose further lines have as many cells as a row.
    holds_rows: Option<Span>,
}

impl Row {
    pub fn is_note(&self) -> bool {
        self.cells[0].starts_with('#')
    }

    /// The cells from the first that has something in it.
    pub fn filled(&self) -> &[Text] {
        &self.cells[self.indent()..]
    }

    /// How many empty cells it starts with.
    pub fn indent(&self) -> usize {
        self.cells.iter().take_while(|cell| cell.is_empty()).count()
    }

    pub fn repeats(&self, other: &Self) -> bool {
        self.cells.iter().map(|cell| &cell.value).eq(other.cells.iter().map(|cell| &cell.value))
    }

    /// For a note that has the shape of data. `#1` or a spreadsheet's `#REF!` may have been meant as a name.
    pub fn warn_unless_plainly_a_note(&self, problems: &mut Problems) {
        let name = &self.cells[0];
        if !name.trim_start_matches('#').starts_with(' ') {
            let message = format!("`{}` starts with `#`, so this row is a note and is not read", name.value);
            problems.warning(name.span, message).help("rename the row, or put a space after the `#` if it is a note");
        }
    }
}

/// Every row, after reporting those that hide others.
pub fn read(file: FileId, text: &str, delimiter: u8, problems: &mut Problems) -> Vec<Row> {
    let rows: Vec<Row> = rows(file, text, delimiter).collect();
    for span in rows.iter().filter_map(|row| row.open_quote) {
        problems
            .error(span, "this cell's quote is not closed, so it takes in the rows below")
            .help("close it, and write a quote within a cell as `\"\"`");
    }
    for span in rows.iter().filter_map(|row| row.holds_rows) {
        problems
            .warning(span, "this cell's quotes take in lines that look like rows, and those are not read")
            .help("if they are rows, write each quote within a cell as `\"\"`, and put the cell in quotes");
    }
    rows
}

/// The rows that may be the header under each delimiter, each with that delimiter and its index in what [`read`] gives.
pub fn possible_headers(file: FileId, text: &str) -> impl Iterator<Item = (u8, usize, Row)> {
    DELIMITERS.into_iter().flat_map(move |delimiter| {
        let rows = rows(file, text, delimiter).enumerate().filter(|(_, row)| !row.is_note());
        rows.take(TITLE_ROWS).map(move |(index, row)| (delimiter, index, row))
    })
}

fn rows(file: FileId, text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut record = StringRecord::new();
    std::iter::from_fn(move || {
        loop {
            let start = reader.position().byte() as usize;
            // Rows of any length are allowed and the text is valid, so no record can fail.
            if !reader.read_record(&mut record).ok()? {
                return None;
            }
            let written = text[start..reader.position().byte() as usize].trim_start_matches('\n');
            if let Some(row) = row(file, text, written, &record, delimiter.into()) {
                return Some(row);
            }
        }
    })
}

/// `written` is the slice of `text` that `record` was read from. A blank row gives none.
fn row(file: FileId, text: &str, written: &str, record: &StringRecord, delimiter: char) -> Option<Row> {
    let mut row = Row { cells: Vec::new(), open_quote: None, holds_rows: None };
    let mut rest = written;
    for cell in record {
        // The `csv` crate neither says where a cell is nor minds a stray quote, so both are found in the text.
        let quoted = quoted_length(rest);
        let unquoted = quoted.unwrap_or(rest.len());
        let end = rest[unquoted..].find([delimiter, '\n']).map_or(rest.len(), |length| unquoted + length);
        let span = file.locate(text, rest[..end].trim_matches('"'));
        let is_closed = quoted.is_some() && rest[unquoted..end].trim().is_empty();
        if !is_closed && cell.trim().contains('\n') {
            row.open_quote.get_or_insert(span);
        } else if cell.lines().skip(1).any(|line| line.split(delimiter).count() >= record.len().max(2)) {
            row.holds_rows.get_or_insert(span);
        }
        row.cells.push(span.text(cell.trim().trim_matches('"')));
        rest = &rest[rest.len().min(end + 1)..];
    }
    let last = row.cells.iter().rposition(|cell| !cell.is_empty())?;
    row.cells.truncate(last + 1);
    Some(row)
}

/// The bytes of the quotation that `text` starts with: 0 if it starts with none, and none if it is never closed.
fn quoted_length(text: &str) -> Option<usize> {
    let mut length = 0;
    // A doubled quote within a cell reads as one quotation right after another.
    while let Some(inside) = text[length..].strip_prefix('"') {
        length += inside.find('"')? + 2;
    }
    Some(length)
}
