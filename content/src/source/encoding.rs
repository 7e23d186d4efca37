//! Turns a file's bytes into text, however an editor saved it.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// A file as text.
pub struct Decoded {
    /// Its lines end in `\n`.
    pub text: String,
    /// Where the first character is whose meaning had to be guessed.
    pub guessed: Option<usize>,
}

/// The error completes "cannot read the file: ".
pub fn decode(bytes: &[u8]) -> Result<Decoded, &'static str> {
    let (encoding, bytes) = match (Encoding::for_bom(bytes), bytes) {
        (_, [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..]) => return Err("it is UTF-32; save it as UTF-8"),
        (_, [b'P', b'K', 3, 4, ..] | [0x1F, 0x8B, ..]) => return Err("it is a workbook or an archive, and not text"),
        (Some((encoding, mark)), _) => (Some(encoding), &bytes[mark..]),
        // Each of our formats starts with an ASCII character, so a zero byte gives UTF-16 away.
        (None, [1..=0x7F, 0, ..]) => (Some(UTF_16LE), bytes),
        (None, [0, 1..=0x7F, ..]) => (Some(UTF_16BE), bytes),
        (None, _) => (None, bytes),
    };
    let (text, guessed) = match encoding.unwrap_or(UTF_8).decode_without_bom_handling_and_without_replacement(bytes) {
        Some(text) => (text, false),
        None if encoding.is_some() => return Err("its text is damaged, or is not in the encoding that it starts in"),
        None => (WINDOWS_1252.decode_without_bom_handling(bytes).0, true),
    };
    let text = normalize(&text);
    if text.contains('\0') {
        return Err("it has a zero byte, so it is not text");
    }
    let guessed = if guessed { text.find(|c: char| !c.is_ascii()) } else { None };
    Ok(Decoded { text, guessed })
}

/// Drops byte order marks and the end-of-file mark of DOS, and ends each line with `\n`.
pub fn normalize(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    let text =
        if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { Cow::from(text) };
    text.into_owned()
}
