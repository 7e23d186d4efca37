//! The page and the files agree.

use std::{fs, path::Path};

/// Each block of Rust or TOML is a run of lines of the file that the page last linked to.
#[test]
fn every_listing_is_an_excerpt_of_its_file() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let page = fs::read_to_string(docs.join("tutorial.md")).unwrap();
    let pieces: Vec<_> = page.split("```").collect();
    let (mut file, mut listings) = (None, 0);
    for [prose, block] in pieces.as_chunks().0 {
        file = prose.rsplit_once("](../tutorial/").and_then(|(_, link)| link.split(')').next()).or(file);
        let (language, listing) = block.split_once('\n').unwrap();
        if language != "sh" {
            let file = file.expect("a link comes before the first listing");
            let source = fs::read_to_string(docs.join("../tutorial").join(file)).unwrap();
            assert!(source.contains(listing), "this is not in {file}:\n{listing}");
            listings += 1;
        }
    }
    assert!(listings > 0, "the page has no listing");
}
