//! Loads Portent game files into rules, with diagnostics.

mod report;
#[allow(missing_docs)]
mod scenario;
mod starter;

use std::path::Path;

use portent_sim::Rules;

pub use crate::{
    report::{Diagnostic, LoadError, Report, Severity},
    starter::{CreateError, create},
};

/// Loads the game in a TOML file, or in a folder of them. Its scenarios are left out.
pub fn load(path: impl AsRef<Path>) -> Result<Rules, LoadError> {
    Err(LoadError(check(path)))
}

/// Loads a game from the text of one TOML file.
pub fn load_str(text: &str) -> Result<Rules, LoadError> {
    load(text)
}

/// Finds every error and warning in a game, its scenarios included.
pub fn check(path: impl AsRef<Path>) -> Report {
    let (file, message) = (path.as_ref().display().to_string(), "the loader is not built yet".to_owned());
    let diagnostics = vec![Diagnostic { severity: Severity::Error, message, help: None, file, excerpt: None }];
    Report { diagnostics, errors: 1, warnings: 0 }
}

/// The sample game, which is embedded.
pub fn arena() -> Rules {
    load("arena").expect("the arena is valid")
}

/// A JSON Schema of a game's TOML files, for editors.
pub fn schema() -> String {
    "{}".to_owned()
}

/// For Portent's own crates. Nothing here is covered by the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    use std::path::Path;

    use crate::LoadError;
    pub use crate::scenario::*;

    /// Loads a game with its scenarios.
    pub fn load_scenarios(path: impl AsRef<Path>) -> Result<Suite, LoadError> {
        Err(LoadError(crate::check(path)))
    }

    /// Loads a game with its scenarios from the text of one TOML file, which messages call `name`.
    pub fn load_scenarios_str(name: &str, _text: &str) -> Result<Suite, LoadError> {
        load_scenarios(name)
    }
}
