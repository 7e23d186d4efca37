//! The files that a game was loaded from.

use std::{collections::BTreeMap, fmt, sync::Arc};

/// A game's source files as they were read, by their paths from the game's folder. A recording holds them.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct GameFiles {
    toml_paths: Arc<[String]>,
    contents: Arc<BTreeMap<String, Vec<u8>>>,
}

impl GameFiles {
    /// `toml_paths` are the paths of the TOML files, in the order of reading. The others are those that they name.
    pub fn new(toml_paths: Vec<String>, contents: BTreeMap<String, Vec<u8>>) -> Self {
        Self { toml_paths: toml_paths.into(), contents: Arc::new(contents) }
    }

    /// The paths of the TOML files, in the order of reading.
    pub fn toml_paths(&self) -> &[String] {
        &self.toml_paths
    }

    /// The bytes of one file.
    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.contents.get(path).map(Vec::as_slice)
    }

    /// Every file with its path, whose parts `/` divides. Those of a recording are its maker's word, and may lead anywhere.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.contents.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
    }
}

impl fmt::Debug for GameFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.contents.keys()).finish()
    }
}
