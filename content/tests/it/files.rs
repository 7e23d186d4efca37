//! However a game's files are saved and laid out, they give the same game.

use portent_content::{check, load_str};

use crate::folder::{BASE, Folder, assert_refused};

/// `text` as editors save it.
pub fn savings(text: &str) -> [(&'static str, Vec<u8>); 7] {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{feff}{text}");
    let windows = text.replace('\n', "\r\n");
    [
        ("a byte order mark", marked.clone().into()),
        ("CRLF", windows.clone().into()),
        ("CR", text.replace('\n', "\r").into()),
        ("UTF-16LE", utf16(&format!("\u{feff}{windows}"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("UTF-16LE without a mark", utf16(text, u16::to_le_bytes)),
        ("stray spaces and blank lines", text.replace('\n', " \t\n\n  ").into()),
    ]
}

#[test]
fn every_encoding_and_line_ending_gives_the_same_game() {
    let text = format!("{BASE}effects.\"brûlé\" = {{}}\n");
    let clean = Folder::new().with("game.toml", &text).data();
    for (how, bytes) in savings(&text) {
        assert_eq!(Folder::new().with("game.toml", bytes).data(), clean, "{how}");
    }
}

#[test]
fn text_that_is_not_unicode_is_read_as_windows_1252_with_a_warning() {
    let folder = Folder::new().with("game.toml", b"game.format = 1\ngame.name = 'caf\xE9'");
    assert_eq!(folder.rules().name(), "café");
    let report = folder.check();
    assert!(report.to_string().contains("Windows-1252") && report.diagnostics()[0].line() == Some(2), "{report}");
}

#[test]
fn what_is_not_a_game_is_refused_with_the_cause() {
    let cases: [(&[u8], _); 6] = [
        (b"", "the game is empty"),
        (b"# nothing yet\n", "the game is empty"),
        (b"game\0\0\0", "it is not text"),
        (b"PK\x03\x04", "a workbook or an archive"),
        (b"\xFF\xFE\0\0g\0\0\0", "UTF-32"),
        (b"\xFF\xFEg\0a", "its text is damaged"),
    ];
    for (bytes, cause) in cases {
        assert_refused(&Folder::new().with("game.toml", bytes).check(), cause);
    }
    let folder = Folder::new().with("notes.txt", "");
    assert_refused(&folder.check(), "it has no .toml file");
    assert_refused(&check(folder.path().join("missing.toml")), "missing.toml");
    assert_refused(load_str("game.format = 2").unwrap_err().report(), "reads format 1, and not 2");
    assert_refused(load_str("game = { format = 1, tick_rate = 9 }").unwrap_err().report(), "from 10 to 128");
}

#[test]
fn a_folder_is_merged_in_the_order_of_its_paths_without_hidden_files() {
    let rules = Folder::new()
        .with("z.toml", "game = { format = 1, tick_rate = 64 }\neffects.last.removes = ['first']")
        .with("a/deep/b.TOML", "effects.first.removes = ['last']")
        .with(".backup/z.toml", "effects.last = {}")
        .with("README.md", "not TOML")
        .rules();
    assert_eq!(rules.effects().map(|effect| rules.effect_name(effect)).collect::<Vec<_>>(), ["first", "last"]);
    assert_eq!(rules.tick_rate().get(), 64);
}

#[test]
fn a_named_file_is_found_from_the_file_that_names_it() {
    let folder = Folder::new().with("sub/game.toml", r"game = { format = 1, curve_files = ['tables\a.csv'] }");
    assert_refused(&folder.check(), "cannot read");
    assert!(folder.with("sub/tables/a.csv", "---,1\nspeed,2").rules().curve("speed").is_some());
    assert_refused(load_str("game.tag_files = ['a.ini']").unwrap_err().report(), "cannot name other files");
}
