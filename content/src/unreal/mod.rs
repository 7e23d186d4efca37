//! Reads the files that Unreal's editor exports: tag lists, tag tables and curve tables.
//!
//! A file's text says which form it has, and its name does not. A row that is not read gets an error or a warning,
//! unless it is plainly a title, a note or a repeat of the header.

mod csv_rows;
mod curve_csv;
mod curve_header;
mod curve_json;
mod json_rows;
mod number;
mod tag_list;
mod tag_table;

pub use self::tag_list::TagLine;
use crate::{
    problems::Problems,
    source::{At, FileId, Text},
};

/// The level of a constant's one key. Any would do, since a curve is flat beyond its ends.
const CONSTANT_LEVEL: f32 = 1.0;

/// One curve of a table.
pub struct CurveRow {
    pub name: Text,
    /// Levels and their values, or none after an error.
    pub keys: Option<Vec<At<[f32; 2]>>>,
}

/// Reads CSV or JSON, whichever the text is.
pub fn read_curve_table(file: FileId, text: &str, problems: &mut Problems) -> Vec<CurveRow> {
    if json_rows::is_json(text) {
        curve_json::read(file, text, problems)
    } else {
        curve_csv::read(file, text, problems)
    }
}

/// Reads INI, JSON or CSV, whichever the text is.
pub fn read_tag_file(file: FileId, text: &str, problems: &mut Problems) -> Vec<TagLine> {
    if tag_list::is_ini(text) {
        return tag_list::read(file, text, problems);
    }
    let tags = if json_rows::is_json(text) {
        Some(tag_table::read_json(file, text, problems))
    } else {
        tag_table::read_csv(file, text, problems)
    };
    match tags {
        Some(tags) => tags.into_iter().map(TagLine::Add).collect(),
        // The reader of lists points out lines that look like tags, or says that there are none.
        None => tag_list::read(file, text, problems),
    }
}
