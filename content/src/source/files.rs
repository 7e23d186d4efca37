//! Finds and reads a game's files, within the limits.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use portent_sim::GameFiles;

use super::{FileId, Shelf, Sources, Span, Text, encoding};
use crate::{limits, problems::Problems};

impl Sources {
    /// Reads one TOML file, or all those in a folder and below it in the order of their paths.
    pub fn open_game(&mut self, path: &Path, problems: &mut Problems) -> Vec<FileId> {
        self.shelf = Shelf::on_disk(&if path.is_dir() { path.to_owned() } else { path.with_file_name("") });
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

    /// Takes files that are already in memory.
    pub fn open_files(&mut self, files: &GameFiles, problems: &mut Problems) -> Vec<FileId> {
        self.shelf = Shelf::holding(files);
        if files.toml_paths().is_empty() || files.toml_paths().len() > limits::FOLDER_ENTRIES {
            let whole = self.add("game.toml".as_ref(), String::new()).whole();
            problems.error(whole, format!("a game has from 1 to {} TOML files", limits::FOLDER_ENTRIES));
            return Vec::new();
        }
        files.toml_paths().iter().filter_map(|path| self.open(path.as_ref(), None, problems)).collect()
    }

    /// All that has been read, of which `tables` are the game's TOML files.
    pub fn take_files(&mut self, tables: &[FileId]) -> GameFiles {
        let paths: Vec<_> = tables.iter().map(|&file| self.path(file).to_owned()).collect();
        self.shelf.take_files(paths.iter().map(PathBuf::as_path))
    }

    /// Reads a file that another names, by a path from that one's folder.
    pub fn open_named(&mut self, name: &Text, problems: &mut Problems) -> Option<FileId> {
        let path = self.locate(name);
        self.open(&path, Some(name.span), problems)
    }

    /// The path of a file that another names. It is watched from now on.
    pub fn locate(&mut self, name: &Text) -> PathBuf {
        let path = self.beside(name);
        self.shelf.named.push(path.clone());
        path
    }

    /// A path that is written from the folder of its own file.
    pub fn beside(&self, name: &Text) -> PathBuf {
        self.path(name.span.file).with_file_name("").join(name.replace('\\', "/"))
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
        let bytes = self.shelf.read(path, limits::FILE_BYTES)?;
        self.count(bytes.len() as u64)?;
        Ok(bytes)
    }

    fn count(&mut self, bytes: u64) -> io::Result<()> {
        self.bytes += bytes;
        if self.bytes > limits::GAME_BYTES {
            return Err(io::Error::other(format!("the game is over the limit of {} MiB", limits::GAME_BYTES >> 20)));
        }
        Ok(())
    }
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
