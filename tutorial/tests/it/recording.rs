//! The three sample games, recorded over real QUIC on a bad link, replay with every hash equal.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use portent_client::{Client, Event, LinkConditions, Status, Trust, internal::BotPlayer};
use portent_server::{Playback, Recording, Server, ServerBuilder, sim::Extensions};
use portent_tutorial::{GAME, Match, READY, extensions};
use tempfile::TempDir;

struct Table {
    server: Server,
    players: Vec<(Client, BotPlayer)>,
    began: Instant,
    comebacks: u32,
}

impl Table {
    fn join(&mut self) {
        let seed = self.players.len() as u64;
        let address = self.server.local_addr().to_string();
        let mut client = Client::builder().extensions(&extensions()).connect(&address, &Trust::loopback()).unwrap();
        client.set_link_conditions(LinkConditions::default().rtt(Duration::from_millis(40)).loss(0.2).seed(seed));
        self.players.push((client, BotPlayer::new(Rng::with_seed(seed))));
        self.play_until(|table| table.players.last().unwrap().0.status() == Status::Playing);
    }

    fn play_until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) {
            assert!(self.began.elapsed() < Duration::from_secs(120), "the match is stuck");
            for (client, bot) in &mut self.players {
                bot.act(client, self.began.elapsed());
                client.update();
                let is_back = |event: &Event| matches!(event, Event::Joined { resumed: true, .. });
                self.comebacks += client.events().filter(is_back).count() as u32;
            }
            thread::sleep(Duration::from_millis(5));
        }
    }

    fn play_ticks(&mut self, ticks: u64) {
        let end = self.players[0].0.confirmed_tick().get() + ticks;
        self.play_until(|table| {
            let client = &table.players[0].0;
            client.confirmed_tick().get() >= end || matches!(client.status(), Status::Closed(_))
        });
    }
}

/// Gives the end of the replay, which has only the file and the extensions.
fn record_and_replay(server: ServerBuilder, players: usize, extensions: &Extensions) -> Playback {
    let folder = TempDir::new().unwrap();
    let server = server.listen("127.0.0.1:0".parse().unwrap()).workers(1).record(folder.path(), 1 << 30);
    let mut table = Table { server: server.bind().unwrap(), players: Vec::new(), began: Instant::now(), comebacks: 0 };
    for _ in 0..players {
        table.join();
        table.play_ticks(30);
    }
    table.players[1].0.reconnect();
    table.play_until(|table| table.comebacks == 1 && table.players[1].0.status() == Status::Playing);
    table.players.iter_mut().for_each(|(client, _)| client.send_message(READY).unwrap());
    table.play_ticks(60);
    table.players.pop().unwrap().0.close();
    table.play_ticks(40);
    assert_eq!(table.server.shutdown().recording_failures, 0);

    let files: Vec<_> = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(files.len(), 1);
    let recording = Recording::open(&files[0]).unwrap();
    let rules = portent_content::load_files(&recording.files().unwrap().unwrap()).unwrap();
    let mut playback = Playback::new(&recording, recording.world(&rules).unwrap().extensions(extensions)).unwrap();
    while playback.step().unwrap() {}
    assert_eq!((recording.players().count(), recording.is_cut_short()), (players, false));
    assert!(playback.hashes_compared() >= 2 && playback.differences().is_empty(), "{:?}", playback.differences());
    playback
}

#[test]
fn the_arena() {
    record_and_replay(Server::builder(portent_content::arena()), 3, &Extensions::new());
}

#[test]
fn the_lanes() {
    record_and_replay(Server::builder(portent_content::lanes()), 3, &Extensions::new());
}

#[test]
fn the_hill_without_its_logic() {
    let server = Server::builder(portent_content::load(GAME).unwrap()).extensions(&extensions());
    let server = server.room_size(Match::PLAYERS).rooms(|room| Match::new(room.rules()).unwrap());
    let mut playback = record_and_replay(server, Match::PLAYERS, &extensions());
    playback.seek(Duration::ZERO).unwrap();
    let mut applied = Vec::new();
    while playback.step().unwrap() {
        applied.extend(playback.log().filter(|line| line.what == "applied").filter_map(|line| line.subject));
    }
    assert!(applied.iter().any(|effect| effect == "contest"), "only the logic applies that: {applied:?}");
}
