//! Real QUIC on a virtual clock, under delay, loss and outages.

use std::time::Duration;

use portent_client::{Event, LinkConditions, Status};
use portent_server::Server;

use crate::rig::{MS, Referee, Rig, SECOND, busy_duel, duel};

fn bad_link(seed: u64) -> LinkConditions {
    LinkConditions::default().rtt(200 * MS).loss(0.2).seed(seed)
}

/// A player on that link, handshake and all, whose updates take about 600 bytes.
fn joined(referee: &Referee, seed: u64) -> Rig {
    let mut rig = Rig::virtual_clock(referee.server(busy_duel(95)), seed);
    rig.client.set_link_conditions(bad_link(seed));
    rig.join();
    // While the stirring effect is new, each update also lists its executions, and takes kilobytes on a stream.
    rig.run(5 * SECOND);
    rig
}

/// How far the client's confirmed state is behind the server's.
fn age(rig: &Rig, referee: &Referee) -> Duration {
    rig.client.rules().unwrap().tick_rate().duration(referee.notes().tick.saturating_since(rig.client.confirmed_tick()))
}

fn wave(rig: &mut Rig) {
    rig.client.activate(rig.client.rules().unwrap().ability("wave").unwrap()).unwrap();
}

#[test]
fn a_join_survives_200_ms_with_a_fifth_lost() {
    let failed = (1..=100).filter(|&seed| {
        let mut rig = Rig::virtual_clock(Server::builder(duel()), seed);
        rig.client.set_link_conditions(bad_link(seed));
        rig.until(|rig| rig.client.status() != Status::Connecting);
        rig.client.status() != Status::Playing
    });
    assert_eq!(failed.collect::<Vec<_>>(), [0u64; 0]);
}

#[test]
fn state_is_never_queued_at_200_ms_with_a_fifth_lost() {
    for seed in 1..=3 {
        let referee = Referee::default();
        let mut rig = joined(&referee, seed);
        let mut ages = Vec::new();
        for _ in 0..60 {
            wave(&mut rig);
            for _ in 0..10 {
                rig.run(32 * MS);
                ages.push(age(&rig, &referee));
            }
        }
        // The way down takes 100 ms, and each lost update adds 33.
        ages.sort();
        assert!(ages[ages.len() / 2] < 150 * MS && ages[ages.len() - 1] < 500 * MS, "seed {seed}: {ages:?}");

        rig.run(SECOND);
        let stats = rig.client.stats();
        assert!(stats.bytes_in / stats.datagrams_in > 500, "the updates are too small to prove it: {stats:?}");
        assert_eq!((stats.keys, stats.confirmed, stats.diverged, stats.reconnects), (60, 60, 0, 0), "seed {seed}");
    }
}

#[test]
fn play_recovers_within_a_second_of_an_outage() {
    for (seed, outage) in [(1, 500 * MS), (2, 1500 * MS), (3, 3 * SECOND), (4, 4 * SECOND)] {
        let referee = Referee::default();
        let mut rig = joined(&referee, seed);
        rig.client.set_link_conditions(bad_link(seed).loss(1.0));
        rig.run(outage);
        assert!(age(&rig, &referee) >= outage - 50 * MS);

        rig.client.set_link_conditions(bad_link(seed));
        let healed = rig.now;
        rig.until(|rig| age(rig, &referee) < 200 * MS);
        wave(&mut rig);
        rig.until(|rig| rig.client.stats().keys == 1 && rig.client.pending_keys() == 0);
        assert!(rig.now - healed < SECOND, "after {outage:?} out, a verdict took {:?}", rig.now - healed);
        assert_eq!((rig.client.stats().confirmed, rig.client.stats().reconnects), (1, 0), "{:?}", rig.events.last());
    }
}

#[test]
fn the_sdk_reconnects_by_itself_to_the_same_entity() {
    for outage in [7 * SECOND, 20 * SECOND] {
        let mut rig = Rig::virtual_clock(Server::builder(duel()), 1);
        rig.join();
        let (rules, entity) = (rig.client.rules().unwrap().clone(), rig.client.id());
        rig.client.activate(rules.ability("cast").unwrap()).unwrap();
        rig.run(SECOND);

        rig.client.set_link_conditions(LinkConditions::default().loss(1.0));
        rig.run(outage);
        assert_eq!(rig.client.status(), Status::Reconnecting);
        rig.client.set_link_conditions(LinkConditions::default());
        let healed = rig.now;
        rig.join();
        assert!(rig.now - healed < 2 * SECOND, "after {outage:?} out, it took {:?}", rig.now - healed);

        assert_eq!(rig.count(|event| matches!(event, Event::Joined { resumed: true, .. })), 1);
        assert_eq!(rig.client.id(), entity);
        rig.client.activate(rules.ability("cast").unwrap()).unwrap();
        rig.until(|rig| rig.client.stats().confirmed == 2);
        assert_eq!(rig.client.confirmed().unwrap().attribute(rules.attribute("mana").unwrap()), Some(40.0));
    }
}

#[test]
fn updates_too_large_for_a_datagram_keep_arriving_whole() {
    let referee = Referee::default();
    let mut rig = Rig::virtual_clock(referee.server(busy_duel(600)), 1);
    rig.client.set_link_conditions(LinkConditions::default().rtt(50 * MS).loss(0.05));
    rig.join();
    wave(&mut rig);
    rig.run(5 * SECOND);
    let stats = rig.client.stats();
    assert!(age(&rig, &referee) < SECOND && stats.checksums > 0, "{stats:?}");
    assert_eq!((stats.confirmed, stats.diverged, stats.reconnects), (1, 0, 0));
}

#[test]
fn a_tick_costs_one_packet_each_way() {
    for (rtt, send_rate) in [(Duration::ZERO, 30), (100 * MS, 30), (100 * MS, 15)] {
        let mut rig = Rig::virtual_clock(Server::builder(duel()).send_rate(send_rate), 1);
        rig.client.set_link_conditions(LinkConditions::default().rtt(rtt));
        rig.join();
        rig.run(3 * SECOND);
        let before = rig.metrics();
        rig.run(10 * SECOND);
        let after = rig.metrics();
        for packets in [after.packets_in - before.packets_in, after.packets_out - before.packets_out] {
            assert!(packets.abs_diff(10 * u64::from(send_rate)) <= 5, "{packets} at {rtt:?} and {send_rate} Hz");
        }
    }
}
