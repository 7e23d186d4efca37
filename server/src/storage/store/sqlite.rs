//! Characters in an SQLite file.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use rusqlite::{Connection, OpenFlags, OptionalExtension, Transaction, TransactionBehavior, params};

use super::{CharacterClaim, CharacterStore, ClaimOutcome, IS_EMPTY, SaveOutcome, StoreError, migrations_after};

/// How long a call waits for another program to unlock the file.
const BUSY_TIME: Duration = Duration::from_secs(2);

/// Each takes the tables from one version to the next. A released one is never edited.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE portent_characters (
        player TEXT PRIMARY KEY NOT NULL,
        data BLOB,
        save_number INTEGER NOT NULL,
        claim_server INTEGER NOT NULL,
        claim_token INTEGER NOT NULL,
        claimed_until INTEGER NOT NULL
    ) STRICT"];

const CLAIM: &str = "
    INSERT INTO portent_characters VALUES (?1, NULL, 0, ?2, ?3, ?4 + ?5)
    ON CONFLICT (player) DO UPDATE SET save_number = 0, claim_server = ?2, claim_token = ?3, claimed_until = ?4 + ?5
    WHERE claimed_until <= ?4 OR claim_server = ?2
    RETURNING data";
const SAVE: &str = "
    UPDATE portent_characters SET data = ?3, save_number = ?4
    WHERE player = ?1 AND claim_token = ?2 AND save_number <= ?4";
const RENEW: &str = "UPDATE portent_characters SET claimed_until = ?3 WHERE player = ?1 AND claim_token = ?2";

/// Characters in an SQLite file, which the servers of one machine can share.
pub struct SqliteStore {
    connection: Connection,
    path: PathBuf,
    /// Of the file that was opened.
    identity: Option<u64>,
}

/// Tells a file from another that has taken its name. Windows lets nothing replace an open database.
fn identity(path: &Path) -> Option<u64> {
    #[cfg(unix)]
    return fs::metadata(path).ok().map(|file| std::os::unix::fs::MetadataExt::ino(&file));
    #[cfg(not(unix))]
    fs::metadata(path).ok().map(|_| 0)
}

/// Milliseconds since 1970.
fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}

fn naming(path: &Path, cause: impl fmt::Display) -> StoreError {
    StoreError::new(format!("{}: {cause}", path.display()))
}

fn version(connection: &Connection) -> rusqlite::Result<i32> {
    connection.query_row("SELECT coalesce(max(version), 0) FROM portent_schema", [], |row| row.get(0))
}

impl SqliteStore {
    /// Opens the file, or makes it in a folder that exists, and brings its tables up to date.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        // SQLite takes some relative names for a database that is lost when it closes.
        let path = std::path::absolute(&path).map_err(|error| naming(path.as_ref(), error))?;
        let failed = |error| naming(&path, error);
        let connection = Connection::open(&path).map_err(failed)?;
        connection.busy_timeout(BUSY_TIME).map_err(failed)?;
        let mut store = Self { connection, path: path.clone(), identity: identity(&path) };
        store.migrate()?;
        store.connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL").map_err(failed)?;
        Ok(store)
    }

    /// Each player who has been saved, with their character.
    pub(in crate::storage) fn read_all(path: &Path) -> Result<Vec<(String, Vec<u8>)>, StoreError> {
        let path = std::path::absolute(path).map_err(StoreError::new)?;
        let mut address = url::Url::from_file_path(&path).map_err(|()| StoreError::new("its path is no file's"))?;
        // Without a log beside it, no server has it open. SQLite would make one even to read.
        let mut log = path.into_os_string();
        log.push("-wal");
        address.set_query((!Path::new(&log).exists()).then_some("immutable=1"));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(address.as_str(), flags).map_err(StoreError::new)?;
        migrations_after(version(&connection).map_err(StoreError::new)?, &MIGRATIONS)?;
        let read = || {
            let mut rows = connection.prepare("SELECT player, data FROM portent_characters WHERE data IS NOT NULL")?;
            rows.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<rusqlite::Result<_>>()
        };
        read().map_err(StoreError::new)
    }

    fn migrate(&mut self) -> Result<(), StoreError> {
        let migrated = self.in_transaction(|transaction| {
            transaction.execute_batch("CREATE TABLE IF NOT EXISTS portent_schema (version INTEGER NOT NULL)")?;
            let due = match migrations_after(version(&transaction)?, &MIGRATIONS) {
                // A file that cannot be written must show now, and not at each join.
                Ok([]) => return transaction.execute_batch("UPDATE portent_schema SET version = version").map(Ok),
                Ok(due) => due,
                Err(newer) => return Ok(Err(newer)),
            };
            transaction.execute_batch(&due.join(";"))?;
            transaction.execute("INSERT INTO portent_schema VALUES (?1)", [MIGRATIONS.len() as i32])?;
            transaction.commit().map(Ok)
        });
        migrated?.map_err(|newer| naming(&self.path, newer))
    }

    /// The transaction is rolled back unless `work` commits it.
    fn in_transaction<T>(
        &mut self,
        work: impl FnOnce(Transaction<'_>) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        // SQLite would go on writing to a file that nobody can open again.
        if identity(&self.path) != self.identity {
            return Err(naming(&self.path, "the file is gone, or another has taken its place"));
        }
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate);
        transaction.and_then(work).map_err(|error| naming(&self.path, error))
    }
}

impl CharacterStore for SqliteStore {
    fn claim(&mut self, claim: &CharacterClaim, lasting: Duration) -> Result<ClaimOutcome, StoreError> {
        self.in_transaction(|transaction| {
            let lasting = lasting.as_millis() as i64;
            let values = params![claim.player(), claim.server() as i64, claim.token() as i64, now(), lasting];
            let data = transaction.prepare_cached(CLAIM)?.query_row(values, |row| row.get(0)).optional()?;
            transaction.commit()?;
            Ok(match data {
                Some(Some(bytes)) => ClaimOutcome::Stored(bytes),
                Some(None) => ClaimOutcome::New,
                None => ClaimOutcome::InUse,
            })
        })
    }

    fn save(&mut self, number: u64, characters: &[(CharacterClaim, Vec<u8>)]) -> Result<SaveOutcome, StoreError> {
        self.in_transaction(|transaction| {
            for (claim, bytes) in characters {
                let values = params![claim.player(), claim.token() as i64, bytes, number as i64];
                if transaction.prepare_cached(SAVE)?.execute(values)? == 0 {
                    return Ok(SaveOutcome::Outdated);
                }
            }
            transaction.commit().map(|()| SaveOutcome::Whole)
        })
    }

    fn renew(&mut self, claims: &[CharacterClaim], lasting: Duration) -> Result<Vec<CharacterClaim>, StoreError> {
        self.in_transaction(|transaction| {
            let until = now() + lasting.as_millis() as i64;
            let mut lost = Vec::new();
            for claim in claims {
                if transaction.prepare_cached(RENEW)?.execute(params![claim.player(), claim.token() as i64, until])?
                    == 0
                {
                    lost.push(claim.clone());
                }
            }
            transaction.commit().map(|()| lost)
        })
    }

    fn is_empty(&mut self) -> Result<bool, StoreError> {
        self.in_transaction(|transaction| transaction.query_row(IS_EMPTY, [], |row| row.get(0)))
    }
}

impl fmt::Debug for SqliteStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SqliteStore").field(&self.path).finish()
    }
}
