//! A tag list: an INI file with lines such as `+GameplayTagList=(Tag="State.Dead",DevComment="")`.

use crate::{
    problems::{Problems, resembles},
    source::{FileId, Text},
};

/// What may stand before a key, to say how it edits a list.
const SIGNS: [char; 4] = ['+', '-', '.', '!'];

/// What one line does to the list of tags.
pub enum TagLine {
    Add(Text),
    Remove(Text),
    /// Removes what the file has listed so far.
    Clear,
    /// The old name, and the new.
    Redirect([Text; 2]),
    RemoveRedirect(Text),
    ClearRedirects,
}

/// Whether the text starts with a section, or has a line that sets something about tags.
pub fn is_ini(text: &str) -> bool {
    let is_section = |line: &str| {
        let name = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        name.is_some_and(|name| name.starts_with(|c: char| c == '/' || c.is_alphabetic()))
    };
    let is_setting = |line: &str| {
        let Some((key, _)) = line.trim_start_matches(SIGNS).split_once('=') else { return false };
        let key = key.trim().to_ascii_lowercase();
        key.contains("gameplaytag") && key.chars().all(char::is_alphabetic)
    };
    lines(text).next().is_some_and(is_section) || lines(text).any(is_setting)
}

/// The lines that are neither blank nor comments.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with([';', '#', '/']))
}

/// Sections do not matter, and neither do the engine's other settings.
pub fn read(file: FileId, text: &str, problems: &mut Problems) -> Vec<TagLine> {
    let mut reader = Reader { file, text, problems, lines: Vec::new(), understood: false };
    for line in lines(text) {
        reader.line(line);
    }
    if !reader.understood {
        let help = "a tag is a line such as `+GameplayTagList=(Tag=\"State.Dead\")`, \
                    or a row of a table whose header has `Tag` in it, such as `Name,Tag,DevComment`";
        reader.problems.warning(file.span(0..0), "this file lists no tags").help(help);
    }
    reader.lines
}

struct Reader<'a> {
    file: FileId,
    text: &'a str,
    problems: &'a mut Problems,
    lines: Vec<TagLine>,
    /// Some line was about tags, rightly written or not.
    understood: bool,
}

impl Reader<'_> {
    fn line(&mut self, line: &str) {
        let (key, value) = line.split_once('=').unwrap_or((line, &line[line.len()..]));
        let (sign, key) = key.split_at(usize::from(key.starts_with(SIGNS)));
        let key = key.trim().to_ascii_lowercase();
        let span = self.file.locate(self.text, line);
        let is_list = matches!(&key[..], "gameplaytaglist" | "restrictedgameplaytaglist");
        let read = match (sign, &key[..]) {
            ("!", _) if is_list => Some(TagLine::Clear),
            ("-", _) if is_list => self.fields(value, ["Tag"]).map(|[tag]| TagLine::Remove(tag)),
            _ if is_list => self.fields(value, ["Tag"]).map(|[tag]| TagLine::Add(tag)),
            ("!", "gameplaytagredirects") => Some(TagLine::ClearRedirects),
            ("-", "gameplaytagredirects") => {
                self.fields(value, ["OldTagName"]).map(|[old]| TagLine::RemoveRedirect(old))
            }
            (_, "gameplaytagredirects") => self.fields(value, ["OldTagName", "NewTagName"]).map(TagLine::Redirect),
            ("" | "+" | ".", "gameplaytagtablelist") => {
                let help = "export the table as CSV or JSON, and add that file to `tag_files`";
                self.problems.warning(span, "the tags in this engine asset cannot be read").help(help);
                None
            }
            _ if line.contains("(Tag=")
                || !key.contains(' ') && resembles(&key, "gameplaytaglist") && value.contains('(') =>
            {
                self.problems.error(span, "this looks like a tag, but does not start with `+GameplayTagList=`");
                None
            }
            _ if key == "gameplaytags" || has_field(line, "tag") || resembles(&key, "gameplaytaglist") => {
                let help = "a tag is a line such as `+GameplayTagList=(Tag=\"State.Dead\")`";
                self.problems.warning(span, "this looks like a tag, but is not read as one").help(help);
                None
            }
            _ if has_field(line, "oldtagname") => {
                let help = "start it with `+GameplayTagRedirects=`";
                self.problems.warning(span, "this looks like a redirect, but is not read as one").help(help);
                None
            }
            _ => return,
        };
        self.understood = true;
        if let Some(read) = read {
            self.lines.push(read);
        }
    }

    /// The wanted fields of `(Name="value",...)`.
    fn fields<const N: usize>(&mut self, value: &str, wanted: [&str; N]) -> Option<[Text; N]> {
        let span = self.file.locate(self.text, value);
        let fields = split(value.trim()).map_err(|cause| self.problems.error(span, cause)).ok()?;
        let found = wanted.map(|name| {
            let mut named = fields.iter().filter(|field| field.0.eq_ignore_ascii_case(name));
            let (Some((_, value)), None) = (named.next(), named.next()) else {
                self.problems.error(span, format!("expected exactly one `{name}` here"));
                return None;
            };
            Some(self.file.locate(self.text, value).text(value))
        });
        found.into_iter().collect::<Option<Vec<_>>>()?.try_into().ok()
    }
}

/// Whether the line has `(name=` or `,name=` in it, however spaced. `name` is in lower case.
fn has_field(line: &str, name: &str) -> bool {
    let line = line.to_ascii_lowercase().replace(char::is_whitespace, "");
    line.contains(&format!("({name}=")) || line.contains(&format!(",{name}="))
}

/// Each name, with its value less any quotes. Escapes stay as they are: only comments have any.
fn split(text: &str) -> Result<Vec<(&str, &str)>, &'static str> {
    let mut rest = text.strip_prefix('(').ok_or("expected `(` and the fields, as in `(Tag=\"State.Dead\")`")?;
    let mut fields = Vec::new();
    loop {
        if let Some(after) = rest.trim_start().strip_prefix(')').map(str::trim_start) {
            let ends = after.is_empty() || after.starts_with([';', '#', '/']);
            return if ends { Ok(fields) } else { Err("expected the line to end after `)`") };
        }
        let (name, after) = rest.split_once('=').ok_or("expected a field, or `)`")?;
        let (value, after) = match after.trim_start().strip_prefix('"') {
            Some(quoted) => closing_quote(quoted)
                .map(|end| (&quoted[..end], &quoted[end + 1..]))
                .ok_or("a quote is never closed")?,
            None => after.split_at(after.find([',', ')']).ok_or("expected `)`")?),
        };
        fields.push((name.trim(), value));
        rest = match after.trim_start() {
            after if after.starts_with(')') => after,
            after => after.strip_prefix(',').ok_or("expected `,` or `)` after a value")?,
        };
    }
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut escaped = false;
    text.find(|c| {
        let closes = c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    })
}
