//! What each store promises a server.

use std::{fs, time::Duration};

use portent_server::{CharacterClaim, ClaimOutcome, PostgresStore, SaveOutcome, SqliteStore};

use super::{BANK, database::Database, on_both_stores};

const HOUR: Duration = Duration::from_secs(3600);

on_both_stores!(
    a_claim_keeps_other_servers_out_until_it_is_released,
    a_save_is_whole_or_absent,
    a_late_save_does_not_undo_a_newer_one,
    tables_of_a_newer_release_are_refused_and_left_alone,
);

fn a_claim_keeps_other_servers_out_until_it_is_released(database: &Database) {
    let (mut first, mut second) = (database.open().unwrap(), database.open().unwrap());
    let name = "Ana'); DROP TABLE portent_characters; -- é";
    let (mine, theirs) = (CharacterClaim::new(name, 1, u64::MAX), CharacterClaim::new(name, 2, 20));
    assert_eq!(first.claim(&mine, HOUR), Ok(ClaimOutcome::New));
    assert_eq!(first.claim(&mine, HOUR), Ok(ClaimOutcome::New));
    assert_eq!(second.claim(&theirs, HOUR), Ok(ClaimOutcome::InUse));
    assert_eq!(first.save(1, &[(mine.clone(), vec![0, 255])]), Ok(SaveOutcome::Whole));
    assert_eq!(second.renew(std::slice::from_ref(&theirs), Duration::ZERO), Ok(vec![theirs.clone()]));
    assert_eq!(second.claim(&theirs, HOUR), Ok(ClaimOutcome::InUse));

    assert_eq!(first.renew(std::slice::from_ref(&mine), Duration::ZERO), Ok(vec![]));
    assert_eq!(second.claim(&theirs, HOUR), Ok(ClaimOutcome::Stored(vec![0, 255])));
    assert_eq!(first.renew(std::slice::from_ref(&mine), HOUR), Ok(vec![mine.clone()]));
}

fn a_save_is_whole_or_absent(database: &Database) {
    let mut store = database.open().unwrap();
    let (ana, bo) = (CharacterClaim::new("ana", 1, 10), CharacterClaim::new("bo", 1, 11));
    let both = |byte| [(ana.clone(), vec![byte]), (bo.clone(), vec![byte])];
    store.claim(&ana, HOUR).unwrap();
    store.claim(&bo, HOUR).unwrap();
    database.expire_claims();
    assert_eq!(store.save(1, &both(1)), Ok(SaveOutcome::Whole), "a claim holds until another replaces it");

    assert_eq!(store.claim(&CharacterClaim::new("bo", 2, 20), HOUR), Ok(ClaimOutcome::Stored(vec![1])));
    assert_eq!(store.save(2, &both(2)), Ok(SaveOutcome::Outdated));
    assert_eq!(database.characters().into_values().collect::<Vec<_>>(), [[1], [1]]);
}

fn a_late_save_does_not_undo_a_newer_one(database: &Database) {
    let mut store = database.open().unwrap();
    let ana = CharacterClaim::new("ana", 1, 10);
    store.claim(&ana, HOUR).unwrap();
    let saves = [5, 5, 4].map(|number| store.save(number, &[(ana.clone(), vec![number as u8])]).unwrap());
    assert_eq!(saves, [SaveOutcome::Whole, SaveOutcome::Whole, SaveOutcome::Outdated]);

    let in_next_room = CharacterClaim::new("ana", 1, 11);
    assert_eq!(store.claim(&in_next_room, HOUR), Ok(ClaimOutcome::Stored(vec![5])));
    assert_eq!(store.save(1, &[(in_next_room, vec![6])]), Ok(SaveOutcome::Whole));
    assert_eq!(store.save(9, &[(ana, vec![9])]), Ok(SaveOutcome::Outdated));
}

fn tables_of_a_newer_release_are_refused_and_left_alone(database: &Database) {
    a_late_save_does_not_undo_a_newer_one(database);
    database.execute("INSERT INTO portent_schema VALUES (2)");
    let error = database.open().err().unwrap().to_string();
    assert!(error.ends_with("a newer release made its tables, in version 2; this one knows up to 1"), "{error}");
    assert_eq!(database.characters()["ana"], [6]);
}

#[test]
fn a_file_that_is_locked_gone_or_no_database_is_named() {
    let database = Database::sqlite();
    let mut store = database.open().unwrap();
    let ana = CharacterClaim::new("ana", 1, 10);
    let says = |error: String, cause: &str| assert!(error.contains("store.db") && error.contains(cause), "{error}");

    let other = rusqlite::Connection::open(database.file()).unwrap();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    says(store.claim(&ana, HOUR).unwrap_err().to_string(), "database is locked");
    drop(other);
    assert_eq!(store.claim(&ana, HOUR), Ok(ClaimOutcome::New));

    fs::remove_file(database.file()).unwrap();
    says(store.save(1, &[(ana, vec![1])]).unwrap_err().to_string(), "the file is gone");
    drop(store);

    let database = Database::sqlite();
    fs::write(database.file(), BANK).unwrap();
    says(SqliteStore::open(database.file()).unwrap_err().to_string(), "not a database");
    assert_eq!(fs::read_to_string(database.file()).unwrap(), BANK);
    says(SqliteStore::open(database.file().join("store.db")).unwrap_err().to_string(), "unable to open");
}

#[test]
#[ignore = "it needs PostgreSQL: run .ci/postgres"]
fn a_wrong_password_or_database_is_named_and_the_password_is_not() {
    let address = Database::postgres().address();
    let (user, rest) = address.split_once('@').unwrap();
    let user = user.rsplit_once(':').unwrap().0;
    for (address, cause) in [
        (format!("{user}:hunter2@{rest}"), "password authentication failed"),
        (format!("{address}_hunter"), "does not exist"),
        (format!("{user}:hunter2@{rest}?hunter2=1"), "the address is not like"),
        (format!("{user}:hunter2@{rest}?sslmode=require"), "TLS"),
    ] {
        let error = PostgresStore::connect(&address).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}
