//! The way from files to rules: read, parse, compile, link.

use std::path::{Path, PathBuf};

use portent_sim::{Rules, internal::RulesInternal};

use crate::{
    LoadError, Report,
    compile::{Purpose, compile},
    problems::Problems,
    scenario::Suite,
    source::Sources,
    syntax,
};

/// Where a game's TOML is.
pub enum Origin<'a> {
    /// A file or a folder.
    Disk(&'a Path),
    /// The name and the text of each file.
    Memory(&'a [(&'a str, &'a str)]),
}

pub struct Outcome {
    /// None exactly when the report has errors.
    suite: Option<Suite>,
    pub report: Report,
    /// The tag and curve files that were read, or tried.
    pub named: Vec<PathBuf>,
}

impl Outcome {
    pub fn into_suite(self) -> Result<Suite, LoadError> {
        self.suite.ok_or(LoadError(self.report))
    }
}

pub fn load(origin: Origin, purpose: Purpose) -> Outcome {
    let mut sources = Sources::default();
    let mut problems = Problems::default();
    let suite = build(origin, purpose, &mut sources, &mut problems);
    Outcome { suite, report: problems.into_report(&sources), named: sources.named }
}

fn build(origin: Origin, purpose: Purpose, sources: &mut Sources, problems: &mut Problems) -> Option<Suite> {
    let files = match origin {
        Origin::Disk(path) => sources.open_game(path, problems),
        Origin::Memory(files) => {
            files.iter().filter_map(|(name, text)| sources.open_text(name, text, problems)).collect()
        }
    };
    let whole = files.first()?.whole();
    let is_blank = |text: &str| text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'));
    if files.iter().all(|&file| is_blank(sources.text(file))) {
        problems.error(whole, "the game is empty").help("`portent new` writes a small one to start from");
        return None;
    }
    let parse = |&file| syntax::read_file(file, sources.text(file), purpose == Purpose::Check, problems);
    let files = files.iter().filter_map(parse).collect();
    let (data, scenarios) = compile(files, whole, purpose, sources, problems);
    if problems.has_errors() {
        return None;
    }
    let rules = Rules::from_data(data).map_err(|refusal| problems.error(whole, refusal.to_string())).ok()?;
    Some(Suite { rules, scenarios })
}
