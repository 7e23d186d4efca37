//! Reads the files that Unreal's editor exports: tag lists and curve tables.

mod curve_csv;
mod curve_json;
mod number;
mod tag_list;

pub use self::tag_list::{TagLine, read_tag_list};
use crate::{
    problems::Problems,
    source::{At, FileId, Text},
};

/// One curve of a table.
pub struct CurveRow {
    pub name: Text,
    /// Levels and their values, or none after an error.
    pub keys: Option<Vec<At<[f32; 2]>>>,
}

/// Reads CSV or JSON, whichever the text is.
pub fn read_curve_table(file: FileId, text: &str, problems: &mut Problems) -> Vec<CurveRow> {
    let start = text.trim_start();
    let is_json = start.starts_with(['[', '{']) && text.trim_end().ends_with([']', '}'])
        || start.trim_start_matches(['[', ' ', '\t', '\n']).starts_with('{');
    if is_json { curve_json::read(file, text, problems) } else { curve_csv::read(file, text, problems) }
}
