//! Measures a recording of the arena, and what spectators cost: `cargo bench -p portent-devkit --bench recording`.

use std::{
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use portent_client::{Client, RulesCache, Status, Trust, internal::BotPlayer};
use portent_devkit::{Network, Rig};
use portent_server::{Claims, Playback, Recording, Server, TokenSigner};

const HOUR: Duration = Duration::from_secs(3600);
const FRAME: Duration = Duration::from_millis(16);
const CROWD: usize = 500;

fn main() {
    let [watched, played] = [true, false].map(crowd);
    println!("a room of ten and {CROWD} spectators: {watched:.3} cores; {CROWD} players in rooms of ten: {played:.3}");

    let bytes = an_hour_of_ten_bots();
    println!("{:.1} KB for each player and minute", bytes.len() as f64 / 1e3 / 10.0 / 60.0);
    let recording = Recording::from_bytes(&bytes).unwrap();
    let mut playback = Playback::new(&recording, recording.world(&portent_content::arena()).unwrap()).unwrap();
    let stopwatch = Instant::now();
    while playback.step().unwrap() {}
    assert!(playback.differences().is_empty());
    println!("a replay runs at {:.0} times real time", recording.length().div_duration_f64(stopwatch.elapsed()));

    let mut rng = Rng::with_seed(1);
    let seek = |_| {
        let stopwatch = Instant::now();
        playback.seek(HOUR.mul_f64(rng.f64())).unwrap();
        stopwatch.elapsed()
    };
    let mut seeks: Vec<_> = (0..200).map(seek).collect();
    seeks.sort();
    println!("a seek takes {:.1?} in the median, and {:.1?} at most", seeks[100], seeks[199]);
}

/// Through real clients, at 100 ms with jitter.
fn an_hour_of_ten_bots() -> Vec<u8> {
    let network = Network::default().rtt(Duration::from_millis(100)).jitter(Duration::from_millis(10));
    let mut rig = Rig::builder(&portent_content::arena()).network(network).record().build().unwrap();
    let bot = |seed: u64| (rig.connect(&format!("bot {seed}"), |client| client), BotPlayer::new(Rng::with_seed(seed)));
    let mut bots: Vec<_> = (0..10).map(bot).collect();
    let mut bytes = Vec::new();
    while rig.now() < HOUR {
        rig.run(2 * FRAME);
        let now = rig.now();
        for (seat, bot) in &mut bots {
            bot.act(rig.client_mut(*seat), now);
            rig.client_mut(*seat).events().for_each(drop);
        }
        bytes.extend(rig.room_mut().take_recording().unwrap());
    }
    bytes
}

/// The cores that a server's worker uses over QUIC on loopback, for spectators or for players.
fn crowd(is_watching: bool) -> f64 {
    let signer = TokenSigner::generate().unwrap();
    let server = Server::builder(portent_content::arena()).listen("127.0.0.1:0".parse().unwrap()).workers(1);
    let server = server.token_key(signer.verifier()).bind().unwrap();
    let (address, cache, began) = (server.local_addr().to_string(), RulesCache::default(), Instant::now());
    let mut clients = Vec::<(Client, BotPlayer)>::new();
    let play = |clients: &mut Vec<(Client, BotPlayer)>, time: Duration| {
        let end = Instant::now() + time;
        while Instant::now() < end {
            let frame = Instant::now();
            for (client, bot) in clients.iter_mut() {
                bot.act(client, began.elapsed());
                client.update();
                client.events().for_each(drop);
            }
            thread::sleep(FRAME.saturating_sub(frame.elapsed()));
        }
    };
    for index in 0..CROWD + if is_watching { 10 } else { 0 } {
        let claims = Claims::new(&format!("{index}"), &format!("{}", if is_watching { 0 } else { index / 10 }));
        let token = signer.sign(&if is_watching && index >= 10 { claims.for_spectator() } else { claims }).unwrap();
        let client = Client::builder().token(token).cache(&cache).connect(&address, &Trust::loopback()).unwrap();
        clients.push((client, BotPlayer::new(Rng::with_seed(index as u64))));
        if index % 10 == 9 {
            play(&mut clients, if index == 9 { Duration::from_secs(1) } else { 4 * FRAME });
        }
    }
    play(&mut clients, Duration::from_secs(2));
    let (before, stopwatch) = (server.metrics().cpu_time, Instant::now());
    play(&mut clients, Duration::from_secs(10));
    assert!(clients.iter().all(|(client, _)| client.status() == Status::Playing));
    (server.metrics().cpu_time - before).div_duration_f64(stopwatch.elapsed())
}
