//! The examples of each page of the manual are one game, which loads.

use std::{fs, path::Path};

use crate::folder::Folder;

pub fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name)).unwrap()
}

/// Each example that is a file: TOML, or one whose fence gives a path after its language.
fn examples(name: &str) -> Vec<(String, String)> {
    let example = |(index, fenced): (usize, &str)| {
        let (info, text) = fenced.split_once('\n')?;
        let path = if info == "toml" { format!("{index:03}.toml") } else { info.split_once(' ')?.1.to_owned() };
        Some((path, text.to_owned()))
    };
    page(name).split("```").skip(1).step_by(2).enumerate().filter_map(example).collect()
}

/// The page's TOML as one file.
pub fn as_one_table(name: &str) -> toml::Table {
    let mut game = toml::Table::new();
    for (_, text) in examples(name).iter().filter(|example| example.0.ends_with(".toml")) {
        for (section, entries) in text.parse::<toml::Table>().unwrap() {
            let merged = game.entry(section).or_insert(toml::Table::new().into());
            merged.as_table_mut().unwrap().extend(entries.as_table().unwrap().clone());
        }
    }
    game
}

#[test]
fn the_examples_of_each_page_load() {
    for (name, at_least) in [("format.md", 10), ("unreal.md", 3)] {
        let examples = examples(name);
        assert!(examples.len() >= at_least, "{name}");
        let report = examples.iter().fold(Folder::new(), |folder, (path, text)| folder.with(path, text)).check();
        assert!(report.diagnostics().iter().all(|found| found.message().contains("never used")), "{name}:\n{report}");
    }
}
