//! A tag list: an INI file with lines such as `+GameplayTagList=(Tag="State.Dead",DevComment="")`.

use crate::{
    problems::{Problems, resembles},
    source::{FileId, Text},
};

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

/// Sections do not matter, and neither do the engine's other settings.
pub fn read_tag_list(file: FileId, text: &str, problems: &mut Problems) -> Vec<TagLine> {
    let mut reader = Reader { file, text, problems, lines: Vec::new(), understood: false };
    text.lines().map(str::trim).filter(|line| !line.starts_with([';', '#', '/'])).for_each(|line| reader.line(line));
    if !reader.understood {
        let help = "a tag is a line such as `+GameplayTagList=(Tag=\"State.Dead\")`";
        reader.problems.warning(file.span(0..0), "this file lists no tags").help(help);
    }
    reader.lines
}

struct Reader<'a> {
    file: FileId,
    text: &'a str,
    problems: &'a mut Problems,
    lines: Vec<TagLine>,
    understood: bool,
}

impl Reader<'_> {
    fn line(&mut self, line: &str) {
        let (key, value) = line.split_once('=').unwrap_or((line, &line[line.len()..]));
        let (sign, key) = key.split_at(usize::from(key.starts_with(['+', '-', '.', '!'])));
        let (span, key) = (self.file.locate(self.text, line), key.trim().to_ascii_lowercase());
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
                let help = "export its tags to a tag list, or declare them in `[tags]`";
                self.problems.warning(span, "the tags in this engine asset cannot be read").help(help);
                None
            }
            _ if line.contains("(Tag=")
                || !key.contains(' ') && resembles(&key, "gameplaytaglist") && value.contains('(') =>
            {
                self.problems.error(span, "this looks like a tag, but does not start with `+GameplayTagList=`");
                None
            }
            _ => return,
        };
        self.understood = true;
        self.lines.extend(read);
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
