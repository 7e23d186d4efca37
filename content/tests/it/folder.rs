//! A game in a temporary folder, and a small one for tests to add to.

use std::{fs, path::Path};

use portent_content::{Diagnostic, Report, Severity};
use portent_sim::{
    Rules,
    internal::{RulesData, RulesInternal},
};
use tempfile::TempDir;

pub const BASE: &str = r#"
game.format = 1
tags = { "State.Debuff.Stun" = "", "State.Dead" = "", "Event.Hit.Melee" = "", "Cue.Hit" = "" }
curves.power.keys = [[1, 10], [5, 30]]
attributes.vitals = { health = { base = 100, min = 0 }, armor = {}, damage = { meta = true } }
effects.zap = {}
effects.stun = { duration = "1s" }
abilities.roll = { input = "dodge" }
timelines.swing = { length = "1s" }
spawns.rock = { speed = 10, range = 10 }
archetypes.hero = { attribute_sets = ["vitals"] }
extensions = { gate = "shared", secret = "server" }
"#;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// [`BASE`], and `text` as the file after it.
    pub fn over_base(text: &str) -> Self {
        Self::new().with("base.toml", BASE).with("more.toml", text)
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn check(&self) -> Report {
        portent_content::check(self.path())
    }

    #[track_caller]
    pub fn rules(&self) -> Rules {
        portent_content::load(self.path()).unwrap()
    }

    #[track_caller]
    pub fn data(&self) -> RulesData {
        self.rules().data().clone()
    }
}

pub fn of_severity(report: &Report, severity: Severity) -> Vec<&Diagnostic> {
    report.diagnostics().iter().filter(|diagnostic| diagnostic.severity() == severity).collect()
}

/// The message, and then the help.
pub fn words(diagnostic: &Diagnostic) -> String {
    format!("{}; {}", diagnostic.message(), diagnostic.help().unwrap_or_default())
}

/// Requires exactly one error, with these words in it.
#[track_caller]
pub fn assert_refused(report: &Report, expected: &str) {
    let errors = of_severity(report, Severity::Error);
    assert!(matches!(errors[..], [error] if words(error).contains(expected)), "expected {expected:?} alone:\n{report}");
}

/// Each line of `cases` is some TOML to add to [`BASE`], then ` => ` and words of the one diagnostic that it causes.
/// `§` stands where that diagnostic points, and `¶` starts a new line.
#[track_caller]
pub fn assert_each_causes(severity: Severity, cases: &str) {
    let mut failures = Vec::new();
    for case in cases.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (marked, expected) = case.rsplit_once(" => ").unwrap();
        let marked = marked.replace(" ¶ ", "\n");
        let (before, _) = marked.split_once('§').expect(case);
        let place = (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap().chars().count() + 1);
        let report = Folder::over_base(&marked.replace('§', "")).check();
        let mut found = of_severity(&report, severity);
        if severity == Severity::Warning {
            let is_noise =
                |warning: &Diagnostic| warning.message().contains("never used") && !words(warning).contains(expected);
            found.retain(|warning| !is_noise(warning));
        }
        let right =
            matches!(found[..], [one] if words(one).contains(expected) && one.line().zip(one.column()) == Some(place));
        if !right || (severity == Severity::Warning && report.errors() > 0) {
            let errors = of_severity(&report, Severity::Error).into_iter().filter(|_| severity == Severity::Warning);
            failures.push(format!(
                "{case}\n{}",
                found.into_iter().chain(errors).map(|d| format!("{d}\n")).collect::<String>()
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
