//! Reads the keys, certificates and settings that a command line names.

use std::{fs::File, io::Read, path::Path};

/// No key, bundle of roots or settings file comes near it, so naming the wrong file is refused quickly.
const BYTES_MAX: u64 = 1 << 20;

/// The error is a sentence for a person, and names the file.
pub fn read_small_file(path: &Path) -> Result<Vec<u8>, String> {
    // A key that is pasted where its file's name belongs must not be echoed into a log.
    if path.to_string_lossy().contains("-----BEGIN") {
        return Err("a key or certificate was given in place of the name of its file".into());
    }
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(BYTES_MAX + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > BYTES_MAX => Err(format!("{} is larger than 1 MiB", path.display())),
        Ok(_) => Ok(bytes),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}
