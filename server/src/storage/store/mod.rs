//! What a server needs of the place where characters are kept.

#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::{fmt, sync::Arc, time::Duration};

#[cfg(feature = "postgres")]
pub use self::postgres::PostgresStore;
#[cfg(feature = "sqlite")]
pub use self::sqlite::SqliteStore;

/// Keeps each player's character as bytes, with the claim of the one room that may save it.
///
/// A server calls it on a thread of its own, so a call may block, though not for ever. Each call must be atomic, also
/// among servers. One that fails is made again with the same arguments, even if it did take effect.
pub trait CharacterStore: Send + 'static {
    /// Makes `claim` the player's for `lasting` and gives their character, unless a claim of another server has yet to
    /// run out. The number of their last save goes back to 0.
    fn claim(&mut self, claim: &CharacterClaim, lasting: Duration) -> Result<ClaimOutcome, StoreError>;

    /// Stores all of a room's `characters` with this `number`, or none of them. It stores none if the token of one is
    /// not that of its player's latest claim, or if one has a save of a higher number. Whether a claim has run out
    /// makes no difference here, so no clock can let an old save in.
    fn save(&mut self, number: u64, characters: &[(CharacterClaim, Vec<u8>)]) -> Result<SaveOutcome, StoreError>;

    /// Makes each claim that is its player's latest run out after `lasting`, and gives the others. With no time at all,
    /// that releases them.
    fn renew(&mut self, claims: &[CharacterClaim], lasting: Duration) -> Result<Vec<CharacterClaim>, StoreError>;

    /// Whether nobody was ever claimed in it. A server that has checkpoints with characters then takes it for the wrong
    /// store, and does not start.
    fn is_empty(&mut self) -> Result<bool, StoreError> {
        Ok(false)
    }
}

/// Lets a program choose its store as it starts.
impl CharacterStore for Box<dyn CharacterStore> {
    fn claim(&mut self, claim: &CharacterClaim, lasting: Duration) -> Result<ClaimOutcome, StoreError> {
        (**self).claim(claim, lasting)
    }

    fn save(&mut self, number: u64, characters: &[(CharacterClaim, Vec<u8>)]) -> Result<SaveOutcome, StoreError> {
        (**self).save(number, characters)
    }

    fn renew(&mut self, claims: &[CharacterClaim], lasting: Duration) -> Result<Vec<CharacterClaim>, StoreError> {
        (**self).renew(claims, lasting)
    }

    fn is_empty(&mut self) -> Result<bool, StoreError> {
        (**self).is_empty()
    }
}

/// The right of one room to save one player's character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CharacterClaim {
    player: Arc<str>,
    server: u64,
    token: u64,
}

impl CharacterClaim {
    /// A server makes its own. This is for the tests of a store.
    pub fn new(player: &str, server: u64, token: u64) -> Self {
        Self { player: player.into(), server, token }
    }

    /// The `sub` of the player's token.
    pub fn player(&self) -> &str {
        &self.player
    }

    /// A random number that a server keeps for as long as its state folder.
    pub fn server(&self) -> u64 {
        self.server
    }

    /// A random number of this claim alone, as a lock has. It has nothing to do with the token that admits a player.
    pub fn token(&self) -> u64 {
        self.token
    }
}

/// What came of a claim.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClaimOutcome {
    /// It holds, and nothing has ever been saved for the player.
    New,
    /// It holds, and this was last saved.
    Stored(Vec<u8>),
    /// Another server has the character.
    InUse,
}

/// What came of a save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SaveOutcome {
    /// Every character is stored.
    Whole,
    /// No character is stored, because one has a newer claim or save.
    Outdated,
}

/// Why a store cannot do what it was asked. The text goes into the log, so it must hold no password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(String);

impl StoreError {
    /// An error with this text.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

#[cfg(any(feature = "postgres", feature = "sqlite"))]
const IS_EMPTY: &str = "SELECT NOT EXISTS (SELECT 1 FROM portent_characters)";

/// The migrations that tables of this `version` have yet to go through. The first makes them.
#[cfg(any(feature = "postgres", feature = "sqlite"))]
fn migrations_after<'a>(version: i32, all: &'a [&'a str]) -> Result<&'a [&'a str], StoreError> {
    usize::try_from(version).ok().and_then(|version| all.get(version..)).ok_or_else(|| {
        let known = all.len();
        StoreError::new(format!("a newer release made its tables, in version {version}; this one knows up to {known}"))
    })
}

/// Whether the name of a store is an address, and not a file's.
pub fn is_address(name: &str) -> bool {
    name.contains("://") || name.contains("password=") || name.contains(':') && name.contains('@')
}

/// Opens what `--store` names. What looks like an address is never taken for a file, whose name errors would quote.
#[cfg(all(feature = "postgres", feature = "sqlite"))]
pub fn open_store(name: &std::path::Path) -> Result<Box<dyn CharacterStore>, StoreError> {
    let text = name.to_string_lossy();
    if text.starts_with("postgres://") || text.starts_with("postgresql://") {
        Ok(Box::new(PostgresStore::connect(&text)?))
    } else if is_address(&text) {
        Err(StoreError::new("an address must begin with postgres://"))
    } else {
        Ok(Box::new(SqliteStore::open(name)?))
    }
}
