//! A curve table as CSV: a header of levels and then a row for each curve, or two columns of names and constants.

use super::{
    CONSTANT_LEVEL, CurveRow,
    csv_rows::{self, Row},
    curve_header::{self, Corner, Headings, is_name_heading, is_value_heading},
    number::{Notation, is_number},
};
use crate::{
    limits,
    problems::Problems,
    source::{At, FileId, Text},
};

/// What a spreadsheet calls a last row that is not data.
const SUMMARIES: [&str; 5] = ["total", "totals", "grand total", "sum", "average"];
const SHAPES: &str = "a curve table starts with a row such as `---,1,5,10` and then has a row for each curve, \
                      and a table of constants starts with `Name,Value`";

/// The rows of a file, sorted by their part in it.
struct Table {
    titles: Vec<Row>,
    header: Row,
    headings: Headings,
    body: Vec<Row>,
    notes: Vec<Row>,
}

pub fn read(file: FileId, text: &str, problems: &mut Problems) -> Vec<CurveRow> {
    let Some(header) = curve_header::find(file, text) else {
        problems.error(file.span(0..0), "this file has no header with levels in it").help(SHAPES);
        return Vec::new();
    };
    let mut table = Table::new(csv_rows::read(file, text, header.delimiter, problems), header.index, header.headings);
    if table.headings == Headings::Words {
        table.keep_names_and_values();
    }
    let rows = std::iter::once(&table.header).chain(&table.body);
    let cells = rows.flat_map(|row| &row.cells[1..]).map(|cell| cell.as_str());
    let notation = Notation::of(cells, header.delimiter != b';');
    let levels = match table.headings {
        Headings::Levels => table.levels(&notation, problems),
        Headings::Words if table.check_constants(problems) => vec![Some(CONSTANT_LEVEL)],
        Headings::Words => return Vec::new(),
    };
    table.warn_of_rows_left_out(problems);
    table.check_last_row(problems);
    let body = table.body.iter().filter(|row| !row.repeats(&table.header));
    body.map(|row| CurveRow { name: row.cells[0].clone(), keys: table.keys(row, &levels, &notation, problems) })
        .collect()
}

impl Table {
    fn new(mut rows: Vec<Row>, header_index: usize, headings: Headings) -> Self {
        let below = rows.split_off(header_index + 1);
        let mut header = rows.remove(header_index);
        rows.retain(|row| !row.is_note());
        let (notes, mut body): (Vec<Row>, Vec<Row>) = below.into_iter().partition(Row::is_note);

        // Empty columns to the left of the table are dropped. The header's corner may be empty too, and must stay.
        let mut indent = body.iter().map(Row::indent).fold(header.indent(), usize::min);
        if is_number(&header.cells[indent]) || indent + 1 == header.cells.len() {
            indent = indent.saturating_sub(1);
        }
        for row in std::iter::once(&mut header).chain(&mut body) {
            row.cells.drain(..indent);
        }
        Self { titles: rows, header, headings, body, notes }
    }

    /// Puts the column of names first and that of values second, and drops columns of text, which are comments. If
    /// another column has a number, the table stays as it is.
    fn keep_names_and_values(&mut self) {
        let headings = &self.header.cells;
        let Some(values) = headings.iter().position(is_value_heading) else { return };
        let others = || (0..headings.len()).filter(|&column| column != values);
        let Some(names) = others().find(|&column| is_name_heading(&headings[column])).or(others().next()) else {
            return;
        };
        let width = headings.len();
        let is_comment = |column: usize| column != names && column != values && column < width;
        let mut cells = self.body.iter().flat_map(|row| row.cells.iter().enumerate());
        if cells.any(|(column, cell)| is_comment(column) && is_number(cell)) {
            return;
        }
        for row in std::iter::once(&mut self.header).chain(&mut self.body) {
            let name = row.cells.get(names).cloned().unwrap_or_else(|| row.cells[0].span.text(""));
            let value = row.cells.get(values).cloned();
            // Cells beyond the header stay, to be reported.
            let beyond = row.cells.split_off(width.min(row.cells.len()));
            row.cells = std::iter::once(name).chain(value).chain(beyond).collect();
        }
    }

    fn corner(&self) -> &Text {
        &self.header.cells[0]
    }

    /// How many values each row has.
    fn width(&self) -> usize {
        self.header.cells.len() - 1
    }

    /// Each is none if it could not be read.
    fn levels(&self, notation: &Notation, problems: &mut Problems) -> Vec<Option<f32>> {
        let corner = self.corner();
        problems.limit(corner.span, "levels in this table", self.width(), limits::CURVE_KEYS);
        let follows_full_row = self.titles.last().is_some_and(|title| title.filled().len() == self.width() + 1);
        let may_be_a_curve = match Corner::of(corner) {
            Corner::Dashes | Corner::Name => false,
            Corner::Empty => self.width() == 1 && follows_full_row,
            Corner::Ambiguous => self.width() == 1 || follows_full_row,
            Corner::Unknown => {
                let message = format!("is `{}` a curve, or the corner of the header?", corner.value);
                let help = "start the row of levels with `---` or `Name`, or add such a row above; \
                            for constants, add `Name,Value` above";
                problems.error(corner.span, message).help(help);
                false
            }
        };
        if may_be_a_curve {
            let help = "start it with `---` if that is right; if not, put the levels or `Name,Value` in the row above";
            problems.warning(corner.span, "this row is read as the header of levels, and not as a curve").help(help);
        }
        self.header.cells[1..].iter().map(|cell| notation.number(cell, problems)).collect()
    }

    /// Whether a table whose headings are words is one of constants. If not, it says why.
    fn check_constants(&self, problems: &mut Problems) -> bool {
        let names_are_levels = !self.body.is_empty() && self.body.iter().all(|row| is_number(&row.cells[0]));
        if names_are_levels {
            let help = "transpose it, so that the levels are in the header and each row is a curve";
            problems.error(self.body[0].cells[0].span, "the levels of this table run down its first column").help(help);
        } else if self.width() > 1 {
            let message = format!("this header has {} columns of values, and no levels", self.width());
            problems.error(self.header.cells[1].span, message).help(SHAPES);
        }
        !names_are_levels && self.width() == 1
    }

    /// Titles, notes and repeats of the header are not read, so those that may be curves are pointed out.
    fn warn_of_rows_left_out(&self, problems: &mut Problems) {
        let numbers = |row: &Row| row.filled()[1..].iter().filter(|cell| is_number(cell)).count();
        for title in &self.titles {
            // One number alone, as in `Balance,2026`, is usual in a title.
            if numbers(title) >= self.width().min(2) {
                problems.warning(title.filled()[0].span, "this row is above the header, so it is not read as a curve");
            }
        }
        for note in &self.notes {
            if numbers(note) == self.width() && !is_summary(note.cells[0].trim_start_matches('#')) {
                note.warn_unless_plainly_a_note(problems);
            }
        }
        if self.headings == Headings::Levels && Corner::of(self.corner()) == Corner::Ambiguous {
            for row in self.body.iter().filter(|row| row.repeats(&self.header)) {
                let message = "this row repeats the header, so it is not read as a curve";
                problems.warning(row.cells[0].span, message).help("if it is a curve, start the header with `---`");
            }
        }
    }

    fn check_last_row(&self, problems: &mut Problems) {
        let Some(last) = self.body.last() else {
            problems.warning(self.corner().span, "this table has no curves");
            return;
        };
        let name = &last.cells[0];
        if is_summary(name) {
            let help = "if it only sums up the table, start it with `#`";
            problems.warning(name.span, format!("`{}` is read as a curve", name.value)).help(help);
        }
    }

    /// Gives none only after an error.
    fn keys(
        &self,
        row: &Row,
        levels: &[Option<f32>],
        notation: &Notation,
        problems: &mut Problems,
    ) -> Option<Vec<At<[f32; 2]>>> {
        let (name, cells) = row.cells.split_first()?;
        if !name.is_empty() && name.chars().all(|c| c == '-') {
            problems.error(name.span, "this is a second header").help("give each table a file of its own");
            return None;
        }
        if cells.len() != levels.len() {
            self.explain_length(name, cells.len(), problems);
            return None;
        }
        let values: Vec<Option<f32>> = cells.iter().map(|cell| notation.number(cell, problems)).collect();
        let mut keys = Vec::new();
        for ((&level, value), heading) in levels.iter().zip(values).zip(&self.header.cells[1..]) {
            keys.push(At { value: [level?, value?], span: heading.span });
        }
        Some(keys)
    }

    fn explain_length(&self, name: &Text, values: usize, problems: &mut Problems) {
        let expected = match self.headings {
            Headings::Levels => format!("the header has {} levels", self.width()),
            Headings::Words => "a constant has one".to_owned(),
        };
        let help = match self.headings {
            _ if values == 0 => "fill it in, or start a note with `#`",
            Headings::Words => "a decimal comma needs quotes, or `;` between cells",
            Headings::Levels if values > self.width() => {
                "add the missing levels to the header; a decimal comma needs quotes, or `;` between cells"
            }
            Headings::Levels => {
                "a short row does not say which levels it means: fill it in, or export the table as JSON"
            }
        };
        problems.error(name.span, format!("`{}` has {values} values, but {expected}", name.value)).help(help);
    }
}

fn is_summary(name: &str) -> bool {
    SUMMARIES.contains(&name.to_lowercase().as_str())
}
