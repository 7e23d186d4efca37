//! New rules for the running binary, seen through the SDK.

use std::time::{Duration, SystemTime};

use portent_client::{Event, Reason, Status};
use portent_protocol::internal::HelloData;
use portent_server::{Claims, TokenSigner};

use crate::{
    binary::{Running, Site},
    rig::{GAME, Player, anonymous, get, until},
};

fn with_mana(mana: u32) -> String {
    GAME.replace("base = 100", &format!("base = {mana}"))
}

fn join(server: &Running, token: &str) -> Player {
    Player::join(server.lines[0].strip_prefix("listening on ").unwrap(), token)
}

fn rooms(server: &Running) -> String {
    get(server.lines[2].strip_prefix("admin on http://").unwrap().parse().unwrap(), "/inspect").1
}

fn restarts(player: &Player) -> usize {
    player
        .events()
        .iter()
        .filter(|event| matches!(event, Event::Reconnecting { reason: Reason::Restarted, .. }))
        .count()
}

#[track_caller]
fn await_mana(player: &Player, mana: f32) {
    until(&format!("the player had {mana} mana"), || player.attribute("mana") == Some(mana));
}

/// The server runs a key of theirs, so whatever it sent them before has arrived.
#[track_caller]
fn assert_plays_on(player: &Player, mana: f32) {
    player.activate("zap");
    await_mana(player, mana - 60.0);
    assert_eq!(player.client().status(), Status::Playing);
}

#[tokio::test]
async fn a_save_restarts_every_room_and_its_clients_follow() {
    let site = Site::new();
    let server = site.start(&mut site.command("--game game.toml --watch --room-size 2 --workers 2"));
    let players = [(); 3].map(|()| join(&server, ""));
    assert_plays_on(&players[0], 100.0);

    // Another tick rate, and an ability that moves the id of the old one.
    let game = with_mana(250).replace("format = 1", "format = 1\ntick_rate = 60");
    site.write("game.toml", &game.replace("[abilities]", "[abilities]\nache = {}"));
    for player in &players {
        await_mana(player, 250.0);
        assert_plays_on(player, 250.0);
        assert_eq!((restarts(player), player.client().rules().unwrap().tick_rate().get()), (1, 60));
    }
    let rooms = rooms(&server);
    assert!(rooms.contains(r##""#1","connected":2"##) && rooms.contains(r##""#2","connected":1"##), "{rooms}");
}

#[tokio::test]
async fn tag_and_curve_files_are_watched() {
    let site = Site::new();
    let game = GAME.replace("format = 1", "format = 1\ntag_files = ['../tags.ini']\ncurve_files = ['power.csv']");
    site.write("game/game.toml", &game);
    site.write("game/power.csv", "Name,1,2\npower,5,6");
    site.write("tags.ini", "+GameplayTagList=(Tag=\"State.Old\")");
    let server = site.start(&mut site.command("--game game --watch"));
    let player = join(&server, "");
    let rules = || player.client().rules().unwrap().clone();

    site.write("tags.ini", "+GameplayTagList=(Tag=\"State.Newer\")");
    until("the client had the tag", || rules().tag("State.Newer").is_some());
    site.write("game/power.csv", "Name,1,2\npower,5,60");
    until("the client had the curve", || rules().curve_value(rules().curves().next().unwrap(), 2.0) == Some(60.0));
}

#[tokio::test]
async fn a_save_that_cannot_run_or_changes_nothing_disturbs_nobody() {
    let site = Site::new();
    let server = site.start(&mut site.command("--game game.toml --watch --room-size 1 --send-rate 20"));
    let player = join(&server, "");
    for (game, report) in [
        (GAME.replace("{ mana = 60 }", "{ manna = 60 }"), "game.toml:14"),
        (GAME.replace("format = 1", "format = 1\ntick_rate = 10"), "the old rules stay: the send rate"),
        (format!("{GAME}\n# A comment."), "reloaded the game"),
    ] {
        site.write("game.toml", &game);
        until(&format!("the log had {report:?}"), || site.logs().contains(report));
        assert_eq!(join(&server, "").attribute("mana"), Some(100.0));
    }
    assert_plays_on(&player, 100.0);
    assert_eq!(restarts(&player), 0);

    site.write("game.toml", &with_mana(70));
    await_mana(&player, 70.0);
}

#[tokio::test]
async fn a_player_whose_token_has_expired_follows_a_restart() {
    let (site, signer) = (Site::new(), TokenSigner::generate().unwrap());
    site.write("token.pub", &signer.public_pem());
    let server = site.start(&mut site.command("--game game.toml --watch --token-key token.pub"));
    let sign = |claims: Claims| signer.sign(&claims).unwrap();
    let expired = sign(Claims::new("ada", "final").expires_at(SystemTime::now() - Duration::from_secs(60)));
    assert_eq!(
        server.dialer.join(HelloData { token: expired.clone(), ..anonymous() }).await.err(),
        Some(Reason::Unauthorized)
    );
    let player = join(&server, &sign(Claims::new("ada", "final")));
    player.client().set_token(expired);

    site.write("game.toml", &with_mana(70));
    await_mana(&player, 70.0);
}

#[cfg(unix)]
#[tokio::test]
async fn sighup_reaches_new_rooms_only_and_a_broken_game_none() {
    let site = Site::new();
    let server = site.start(&mut site.command("--game game.toml --room-size 1"));
    let early = join(&server, "");
    site.write("game.toml", &with_mana(250));
    assert_eq!(join(&server, "").attribute("mana"), Some(100.0), "nothing is watched");

    server.signal("HUP");
    until("it reloaded", || site.logs().contains("reloaded the game for new rooms"));
    assert_eq!(join(&server, "").attribute("mana"), Some(250.0));
    assert_plays_on(&early, 100.0);
    assert_eq!(restarts(&early), 0);
    assert!(rooms(&server).contains(r#""outdated":true"#));

    site.write("game.toml", "[game");
    server.signal("HUP");
    until("it complained", || site.logs().contains("the old rules stay") && site.logs().contains("game.toml:1"));
    assert_eq!(join(&server, "").attribute("mana"), Some(250.0));
}

#[cfg(unix)]
#[tokio::test]
async fn the_built_in_arena_cannot_be_watched_and_survives_sighup() {
    let site = Site::new();
    site.assert_fails(&mut site.command("--watch"), &["--watch needs --game"]).await;
    let server = site.start(&mut site.command(""));
    server.signal("HUP");
    until("it answered", || site.logs().contains("nothing to reload"));
    assert_eq!(join(&server, "").attribute("max_health"), Some(100.0));
}
