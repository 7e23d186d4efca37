//! A server's folder of recordings, and spectators at its door.

use std::{
    fs,
    path::{Path, PathBuf},
};

use portent_client::Status;
use portent_server::{Claims, Limits, Playback, Reason, Recording, Server, TokenSigner};
use tempfile::TempDir;

use crate::rig::{Player, server, until};

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn connect(server: &Server, signer: &TokenSigner, claims: Claims) -> (Player, Status) {
    let player = Player::connect(&server.local_addr().to_string(), &signer.sign(&claims).unwrap());
    let status = || player.client().status();
    until("it was answered", || matches!(status(), Status::Playing | Status::Closed(_)));
    let status = status();
    (player, status)
}

#[test]
fn a_rooms_name_is_never_a_path_and_a_token_is_never_recorded() {
    let (folder, signer) = (TempDir::new().unwrap(), TokenSigner::generate().unwrap());
    let inner = folder.path().join("recordings");
    let server = server().token_key(signer.verifier()).record(&inner, 1 << 20).bind().unwrap();
    let rooms = ["../escape", "..\\escape", "CON"];
    let claims = |room| Claims::new("ana", room).with_claim("secret", "swordfish");
    let players = rooms.map(|room| connect(&server, &signer, claims(room)).0);
    until("each had played", || players.iter().all(|player| player.attribute("mana").is_some()));
    drop(players);
    assert!(server.shutdown().recorded_bytes > 0);

    assert_eq!(files(folder.path()), std::slice::from_ref(&inner));
    let mut recorded = Vec::new();
    for path in files(&inner) {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter)), "{name}");
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        assert!(text.contains("ana") && !text.contains("swordfish") && !text.contains("eyJ"));
        recorded.push(Recording::open(&path).unwrap().room().to_owned());
    }
    recorded.sort();
    assert_eq!(recorded, rooms);
}

#[test]
fn the_oldest_recordings_make_room_and_no_other_file_is_touched() {
    let folder = TempDir::new().unwrap();
    let old = ["20200101T000000Z-a-0-0.portent", "20200102T000000Z-b-0-0.portent", "notes.portent"];
    old.iter().for_each(|name| fs::write(folder.path().join(name), vec![0; 1 << 19]).unwrap());
    let server = server().record(folder.path(), 1 << 20).bind().unwrap();
    drop(Player::join(&server.local_addr().to_string(), ""));
    assert_eq!(server.shutdown().recording_failures, 0);
    assert_eq!(old.map(|name| folder.path().join(name).exists()), [false, true, true]);
    assert_eq!(files(folder.path()).len(), 3);
}

#[test]
fn a_folder_that_is_gone_costs_the_recording_and_not_the_match() {
    let folder = TempDir::new().unwrap();
    let server = server().record(folder.path(), 1 << 20).bind().unwrap();
    folder.close().unwrap();
    let player = Player::join(&server.local_addr().to_string(), "");
    until("the failure was counted", || server.metrics().recording_failures > 0);
    player.activate("zap");
    until("the match went on", || player.attribute("mana") == Some(40.0));
}

#[test]
fn a_spectators_token_opens_no_room_takes_no_seat_and_has_a_limit_of_its_own() {
    let (signer, mut limits) = (TokenSigner::generate().unwrap(), Limits::default());
    limits.max_spectators = 2;
    let server = server().token_key(signer.verifier()).room_size(1).limits(limits).bind().unwrap();
    let watch = |name| connect(&server, &signer, Claims::new(name, "final").for_spectator());
    assert_eq!(watch("early").1, Status::Closed(Reason::NoSuchRoom));

    let (ana, _) = connect(&server, &signer, Claims::new("ana", "final"));
    let [(same_name, first), (_other, second), (_, third)] = ["ana", "bo", "cy"].map(watch);
    assert_eq!([first, second, third], [Status::Playing, Status::Playing, Status::Closed(Reason::Full)]);
    ana.activate("zap");
    let mana = ana.client().rules().unwrap().attribute("mana").unwrap();
    until("the zap was seen", || same_name.client().entities().any(|hero| hero.attribute(mana) == Some(40.0)));
    until("they were counted", || (server.metrics().players, server.metrics().spectators) == (1, 2));
}

/// The file is never edited.
#[test]
fn a_recording_of_format_1_plays_whole() {
    let recording = Recording::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/saved-1/recording")).unwrap();
    let rules = portent_content::load_files(&recording.files().unwrap().unwrap()).unwrap();
    let mut playback = Playback::new(&recording, recording.world(&rules).unwrap()).unwrap();
    let mut log = Vec::new();
    while playback.step().unwrap() {
        log.extend(playback.log().map(|line| line.to_string()));
    }
    assert_eq!((recording.game(), recording.players().count(), playback.position().as_secs()), ("arena", 4, 25));
    assert_eq!((playback.hashes_compared(), playback.differences().len()), (25, 0));
    assert!(log.iter().any(|line| line.contains(": health ") && line.contains(", from ana, ability ")));
}
