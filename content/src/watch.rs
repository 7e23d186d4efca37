//! Notices when a game's files are saved.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use portent_sim::Rules;

use crate::{
    LoadError,
    compile::Purpose,
    load::{Origin, load},
    source::toml_files,
};

/// How often one load starts again because a file changed under it. After that, a later poll catches up.
const ATTEMPTS: usize = 3;

/// Loads a game, and loads it again when one of its files is saved, added or removed. Tag, curve and mesh files count.
///
/// It compares times and sizes, so it works with any editor, and through links and mounted volumes.
///
/// ```no_run
/// let mut game = portent_content::Watcher::new("game/");
/// let mut rules = game.load()?;
/// // A few times a second:
/// match game.poll() {
///     Some(Ok(saved)) => rules = saved,
///     Some(Err(error)) => eprintln!("{error}"),
///     None => {}
/// }
/// # Ok::<(), portent_content::LoadError>(())
/// ```
#[derive(Debug)]
pub struct Watcher {
    path: PathBuf,
    /// The tag, curve and mesh files that the last load read, or tried to.
    named: Vec<PathBuf>,
    /// The files as they were before the last load, and at the last poll.
    loaded: Stamps,
    polled: Stamps,
}

/// When each file was written, and its size; none if it is missing.
type Stamps = BTreeMap<PathBuf, Option<(Option<SystemTime>, u64)>>;

impl Watcher {
    /// Watches the game in a TOML file, or in a folder of them. It reads nothing yet.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), named: Vec::new(), loaded: Stamps::new(), polled: Stamps::new() }
    }

    /// Loads the game as it is now.
    pub fn load(&mut self) -> Result<Rules, LoadError> {
        let mut attempts = 1..ATTEMPTS;
        loop {
            self.loaded = self.stamps();
            let mut outcome = load(Origin::Disk(&self.path), Purpose::Play);
            self.named = std::mem::take(&mut outcome.named);
            self.polled = self.stamps();
            if self.polled == self.loaded || attempts.next().is_none() {
                return Ok(outcome.into_suite()?.rules);
            }
        }
    }

    /// Loads the game if it has changed since the last load, but not since the last poll: a save may take several
    /// writes. So each change, good or bad, is reported once.
    pub fn poll(&mut self) -> Option<Result<Rules, LoadError>> {
        let stamps = self.stamps();
        let settled = stamps == self.polled;
        self.polled = stamps;
        if settled && self.polled != self.loaded { Some(self.load()) } else { None }
    }

    fn stamps(&self) -> Stamps {
        let tables = toml_files(&self.path).unwrap_or_else(|_| vec![self.path.clone()]);
        let stamp = |path: PathBuf| {
            let stamp = fs::metadata(&path).ok().map(|file| (file.modified().ok(), file.len()));
            (path, stamp)
        };
        tables.into_iter().chain(self.named.iter().cloned()).map(stamp).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each save in these tests changes the size, since two may share a time.
    struct WatchedFolder {
        folder: tempfile::TempDir,
        watcher: Watcher,
    }

    impl WatchedFolder {
        fn new(game: &str) -> Self {
            let folder = tempfile::tempdir().unwrap();
            fs::create_dir(folder.path().join("game")).unwrap();
            let mut watched = Self { watcher: Watcher::new(folder.path().join("game")), folder };
            watched.save("game/game.toml", game);
            _ = watched.watcher.load();
            watched
        }

        fn save(&self, name: &str, text: &str) {
            fs::write(self.folder.path().join(name), text).unwrap();
        }

        fn news(&mut self) -> Option<Result<Rules, LoadError>> {
            let unsettled = self.watcher.poll();
            let news = self.watcher.poll();
            let repeat = self.watcher.poll();
            assert!(unsettled.is_none() && repeat.is_none());
            news
        }
    }

    #[test]
    fn a_file_that_is_added_or_removed_is_a_change_and_other_files_are_not() {
        let mut watched = WatchedFolder::new("game.format = 1");
        watched.save("game/notes.txt", "to do");
        watched.save("game/.#game.toml", "a lock");
        assert!(watched.news().is_none());
        watched.save("game/more.toml", "tags.New = ''");
        assert!(watched.news().unwrap().unwrap().tag("New").is_some());
        fs::remove_file(watched.folder.path().join("game/more.toml")).unwrap();
        assert!(watched.news().unwrap().unwrap().tag("New").is_none());
    }

    #[test]
    fn a_file_is_not_loaded_while_it_is_being_written() {
        let mut watched = WatchedFolder::new("game.format = 1");
        watched.save("game/game.toml", "game.for");
        assert!(watched.watcher.poll().is_none());
        watched.save("game/game.toml", "game.format = 1\ngame.name = 'whole'");
        assert_eq!(watched.news().unwrap().unwrap().name(), "whole");
    }

    #[test]
    fn a_named_file_is_watched_outside_the_folder_and_before_it_exists() {
        let mut watched = WatchedFolder::new("game = { format = 1, curve_files = ['../power.csv'] }");
        assert!(watched.news().is_none());
        watched.save("power.csv", "Name,1,2\npower,5,six");
        assert!(watched.news().unwrap().unwrap_err().to_string().contains("power.csv"));
        watched.save("power.csv", "Name,1,2\npower,5,6");
        let rules = watched.news().unwrap().unwrap();
        assert_eq!(rules.curve_value(rules.curves().next().unwrap(), 2.0), Some(6.0));
    }
}
