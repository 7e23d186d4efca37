//! The manual's large games, joined by the SDK on loopback.
//!
//! It has a target of its own, so that an optimised build for its times is small:
//! `cargo test --release -p portent-server --test large_games -- --nocapture --test-threads 1`.

#![cfg(feature = "quic")]

use std::{
    fmt::Write,
    thread,
    time::{Duration, Instant},
};

use portent_client::{Client, Status, Trust};
use portent_server::{Server, SharedRules};

/// A game at 60 frames a second.
const FRAME: Duration = Duration::from_millis(16);
/// Only ends a test that would hang.
const PATIENCE: Duration = Duration::from_secs(120);

/// The game of `portent-content`'s example `load_time`, with a player.
fn game(effects: usize) -> String {
    let tag = |number: usize| format!("'Group{}.Kind{}.Tag{number}'", number % 50, number % 1000);
    let mut text = "game.format = 1
attributes.stats = { health = { base = 100 }, attack = {} }
archetypes.hero.attribute_sets = ['stats']
room.player = 'hero'
[tags]
"
    .to_owned();
    for number in 0..4 * effects {
        writeln!(text, "{} = ''", tag(number)).unwrap();
    }
    for number in 0..effects {
        let [describes, grants, forbids, cue] = [0, 1, 2, 3].map(|offset| tag(4 * number + offset));
        writeln!(
            text,
            "[effects.effect_{number}]
duration = '{number}ms + 1s * level'
modifiers = [{{ attribute = 'health', add = 'source.attack * {number} / 100' }}]
tags = [{describes}]
grants_tags = [{grants}]
requires = {{ none = [{forbids}] }}
on_apply = [{{ cue = {cue} }}]"
        )
        .unwrap();
    }
    text
}

#[test]
fn a_game_of_5_000_effects_can_be_joined() {
    assert_joins(5_000);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it is slow without optimisation")]
fn a_game_of_50_000_effects_can_be_joined() {
    assert_joins(50_000);
}

fn assert_joins(effects: usize) {
    let rules = portent_content::load_str(&game(effects)).unwrap();
    let start = Instant::now();
    let bytes = SharedRules::new(&rules).unwrap().frame().len();
    println!("{effects} effects: {} KB to send, prepared in {:?}", bytes / 1_000, start.elapsed());

    let server = Server::builder(rules).listen("127.0.0.1:0".parse().unwrap()).bind().unwrap();
    let start = Instant::now();
    let mut client = Client::builder().connect(&server.local_addr().to_string(), &Trust::loopback()).unwrap();
    while client.status() == Status::Connecting {
        assert!(start.elapsed() < PATIENCE, "the client is still connecting");
        client.update();
        thread::sleep(FRAME);
    }
    println!("{effects} effects: joined in {:?}", start.elapsed());
    assert_eq!(client.status(), Status::Playing, "{}", client.close_detail());
    assert_eq!(client.rules().unwrap().effects().len(), effects);
}
