//! Reads the numbers of one table, whichever sign its author's spreadsheet puts before a fraction.

use crate::{problems::Problems, source::Text};

/// How one table writes its numbers.
pub struct Notation {
    /// `.` or `,`. The other can then only group thousands.
    decimal: Option<char>,
}

impl Notation {
    /// Settles the decimal sign by the first cell that can be read only one way. Where no cell does, `1.250` is read as
    /// Unreal writes it if `point_is_usual`.
    pub fn of<'a>(mut cells: impl Iterator<Item = &'a str> + Clone, point_is_usual: bool) -> Self {
        let shown = cells.clone().find_map(|cell| match (read(cell, '.'), read(cell, ',')) {
            (Some(_), None) => Some('.'),
            (None, Some(_)) => Some(','),
            _ => None,
        });
        let usual = point_is_usual && !cells.any(|cell| cell.contains(',') && is_number(cell));
        Self { decimal: if shown.is_none() && usual { Some('.') } else { shown } }
    }

    pub fn number(&self, cell: &Text, problems: &mut Problems) -> Option<f32> {
        let text = &cell.value;
        let (message, help) = match (self.decimal, read(text, '.'), read(text, ',')) {
            (Some('.'), Some(number), _) | (Some(','), _, Some(number)) => return Some(number),
            (None, Some(a), Some(b)) if a == b => return Some(a),
            (None, Some(a), Some(b)) => (
                format!("`{text}` may mean {a} or {b}"),
                "write a fraction with more or fewer digits, and thousands without a sign",
            ),
            (_, None, None) if text.is_empty() => ("this value is missing".into(), "give each level a value"),
            (_, None, None) => (format!("`{text}` is not a number"), "write a plain number, without a unit"),
            _ => (
                format!("`{text}` has another decimal sign than the numbers before it"),
                "use one sign in the whole table",
            ),
        };
        problems.error(cell.span, message).help(help);
        None
    }
}

pub fn is_number(cell: &str) -> bool {
    read(cell, '.').or(read(cell, ',')).is_some()
}

/// Whether a heading names a column, and is not a level however written, such as `Lv1` or `1st`.
pub fn is_word(heading: &str) -> bool {
    heading.starts_with(char::is_alphabetic) && !heading.contains(|c: char| c.is_ascii_digit())
}

fn read(cell: &str, decimal: char) -> Option<f32> {
    if cell.bytes().all(|byte| byte.is_ascii_digit()) {
        return cell.parse().ok().filter(|number: &f32| number.is_finite());
    }
    let unsigned = cell.strip_prefix(['+', '-', '−']).unwrap_or(cell);
    let sign = if cell.starts_with(['-', '−']) { "-" } else { "" };
    let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, ""));
    let groups: Vec<_> = whole.split(['.', ',', ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
        && (!(1..=3).contains(&first.len()) || first.starts_with('0') || rest.iter().any(|group| group.len() != 3))
    {
        return None;
    }
    let point = if unsigned.contains(decimal) { "." } else { "" };
    let plain = format!("{sign}{}{point}{fraction}", groups.concat());
    plain.parse().ok().filter(|number: &f32| number.is_finite() && !whole.starts_with(['+', '-']))
}
