//! Light bots against full ones, each kind on the real server over real QUIC, on a virtual clock.

use std::{
    iter,
    net::{Ipv4Addr, SocketAddr},
    time::{Duration, Instant},
};

use portent_client::{
    Client, LinkConditions, RulesCache, Trust,
    internal::{Destination, QuicTransport},
};
use portent_server::{Server, internal};

use super::{Bot, Next};
use crate::{
    net::Switch,
    role::Kind,
    tally::{Crowd, Tally},
};

/// Two rooms, since the luck of one fight moves its bytes by several hundredths.
const PLAYERS: usize = 20;
const STEP: Duration = Duration::from_millis(4);
/// Long enough for the fight to settle, with players dying and running out of mana.
const DURATION: Duration = Duration::from_secs(30);

/// What bots of one kind saw of the arena.
fn play(kind: Kind) -> Crowd {
    let start = Instant::now();
    let server = Server::builder(portent_content::arena()).workers(1).seed(1).room_size(10).send_rate(15);
    let mut worker = internal::workers(server, start).unwrap().remove(0);
    let destination = Destination::new("127.0.0.1:4433", &Trust::loopback()).unwrap();
    let switch = Switch::new(LinkConditions::default().rtt(Duration::from_millis(100)).loss(0.01), 0);
    let rules = RulesCache::default();

    let mut bots = Vec::new();
    for place in 0..PLAYERS {
        let transport = QuicTransport::new(destination.clone(), Box::new(switch.plug(place))).seed(place as u64);
        let random = fastrand::Rng::with_seed(place as u64);
        let bot = Bot::new(kind, Client::builder().cache(&rules), transport, random, None, Duration::ZERO);
        bots.push((bot, Duration::ZERO));
    }

    let mut tally = Tally { measuring: true, ..Tally::default() };
    let mut packets = Vec::new();
    let mut now = Duration::ZERO;
    while now < DURATION {
        now += STEP;
        switch.take_due(now, &mut packets);
        for packet in packets.drain(..) {
            worker.receive(start + now, SocketAddr::from((Ipv4Addr::LOCALHOST, 1)), &packet);
        }
        worker.advance(start + now);
        worker.transmit(|_, packet| switch.receive(now, iter::once(packet)));
        switch.receive(now, iter::empty());
        for (bot, due) in bots.iter_mut().filter(|(_, due)| *due <= now) {
            let Next::UpdateAt(next) = bot.update(now, false, &mut tally) else { panic!("a bot left: {tally:?}") };
            *due = next;
        }
    }
    for (place, (bot, _)) in bots.iter_mut().enumerate() {
        bot.count(&mut tally);
        tally.crowd(kind).traffic.merge(switch.take_traffic(place));
    }
    tally.crowd(kind).clone()
}

#[test]
fn light_bots_load_a_server_within_a_tenth_of_what_full_ones_do() {
    let full = play(Kind::Full);
    let light = play(Kind::Light);
    let compare = |name: &str, figure: fn(&Crowd) -> u64| {
        let ratio = figure(&light) as f64 / figure(&full) as f64;
        println!("{name}: {} light, {} full", figure(&light), figure(&full));
        assert!((0.9..=1.1).contains(&ratio), "{name}: {ratio:.3} of the full bots'");
    };
    compare("keys", |crowd| crowd.keys);
    compare("confirmed keys", |crowd| crowd.confirmed);
    compare("commands", |crowd| crowd.commands);
    compare("checksums", |crowd| crowd.checksums);
    compare("bytes up", |crowd| crowd.traffic.bytes_up);
    compare("bytes down", |crowd| crowd.traffic.bytes_down);
    compare("packets up", |crowd| crowd.traffic.packets_up);
    compare("packets down", |crowd| crowd.traffic.packets_down);
    assert_eq!((light.joins, light.disconnects.total(), light.diverged), (PLAYERS as u64, 0, 0));
    assert!(light.late_commands * 100 < light.commands, "{} of {} late", light.late_commands, light.commands);
    assert!(light.abilities.0.values().all(|&confirmed| confirmed > 0), "{:?}", light.abilities);
}
