//! Finds and reads a game's files, within the limits.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::{FileId, Sources, Span, Text, encoding};
use crate::{limits, problems::Problems};

impl Sources {
    /// Reads one TOML file, or all those in a folder and below it in the order of their paths.
    pub fn open_game(&mut self, path: &Path, problems: &mut Problems) -> Vec<FileId> {
        self.on_disk = true;
        let paths = if path.is_dir() { toml_files(path) } else { Ok(vec![path.to_owned()]) };
        match paths {
            Ok(paths) => paths.iter().filter_map(|path| self.open(path, None, problems)).collect(),
            Err(cause) => {
                let folder = self.add(path, String::new());
                problems.error(folder.whole(), format!("cannot read the folder {}: {cause}", path.display()));
                Vec::new()
            }
        }
    }

    /// Takes a file that is already in memory.
    pub fn open_text(&mut self, name: &str, text: &str, problems: &mut Problems) -> Option<FileId> {
        if let Err(cause) = self.count(text.len() as u64) {
            problems.error(self.add(name.as_ref(), String::new()).whole(), format!("cannot read {name}: {cause}"));
            return None;
        }
        Some(self.add(name.as_ref(), encoding::normalize(text)))
    }

    /// Reads a file that another names, by a path from that one's folder.
    pub fn open_named(&mut self, name: &Text, problems: &mut Problems) -> Option<FileId> {
        let path = self.locate(name, problems)?;
        self.open(&path, Some(name.span), problems)
    }

    /// The path of a file that another names. It is watched from now on.
    pub fn locate(&mut self, name: &Text, problems: &mut Problems) -> Option<PathBuf> {
        if !self.on_disk {
            problems.error(name.span, "a game that is loaded from text cannot name other files");
            return None;
        }
        let path = self.path(name.span.file).with_file_name("").join(name.replace('\\', "/"));
        self.named.push(path.clone());
        Some(path)
    }

    fn open(&mut self, path: &Path, named_at: Option<Span>, problems: &mut Problems) -> Option<FileId> {
        match self.read(path).and_then(|bytes| encoding::decode(&bytes).map_err(io::Error::other)) {
            Ok(decoded) => {
                let file = self.add(path, decoded.text);
                if let Some(at) = decoded.guessed {
                    let message = "the file is not UTF-8, so it is read as Windows-1252";
                    problems.warning(file.span(at..at), message).help("save it as UTF-8");
                }
                Some(file)
            }
            Err(cause) => {
                let span = named_at.unwrap_or_else(|| self.add(path, String::new()).whole());
                problems.error(span, format!("cannot read {}: {cause}", path.display()));
                None
            }
        }
    }

    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = read_file(path, limits::FILE_BYTES)?;
        self.count(bytes.len() as u64)?;
        Ok(bytes)
    }

    fn count(&mut self, bytes: u64) -> io::Result<()> {
        require_within(bytes, limits::FILE_BYTES)?;
        self.bytes += bytes;
        if self.bytes > limits::GAME_BYTES {
            return Err(io::Error::other(format!("the game is over the limit of {} MiB", limits::GAME_BYTES >> 20)));
        }
        Ok(())
    }
}

/// Reads a plain file of at most `limit` bytes.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    require_within(metadata.len(), limit)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn require_within(bytes: u64, limit: u64) -> io::Result<()> {
    if bytes <= limit { Ok(()) } else { Err(io::Error::other(format!("it is over the limit of {} MiB", limit >> 20))) }
}

pub fn toml_files(root: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut folders = vec![(root.to_owned(), 0)];
    let mut entries = 0;
    while let Some((folder, depth)) = folders.pop() {
        if depth > limits::FOLDER_DEPTH {
            return Err(io::Error::other(format!("its folders nest over the limit of {}", limits::FOLDER_DEPTH)));
        }
        for entry in fs::read_dir(folder)? {
            entries += 1;
            if entries > limits::FOLDER_ENTRIES {
                return Err(io::Error::other(format!("it has over the limit of {} files", limits::FOLDER_ENTRIES)));
            }
            let entry = entry?;
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue; // Version control, editors' locks, and the second copy in a Kubernetes volume.
            } else if path.is_dir() {
                folders.push((path, depth + 1));
            } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
                files.push(path);
            }
        }
    }
    files.sort();
    if files.is_empty() { Err(io::Error::other("it has no .toml file")) } else { Ok(files) }
}
