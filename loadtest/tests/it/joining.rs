//! Getting into a room: with large rules, and on links that break an attempt.

use std::time::Duration;

use portent_client::{Event, LinkConditions, Reason, Status};
use portent_protocol::SharedRules;
use portent_server::{Limits, Server};
use portent_sim::Rules;

use crate::rig::{Bottleneck, MS, Rig, SECOND, duel};

/// The duel, with tags whose random names take about this much once they are compressed.
fn heavy_duel(kilobytes: usize) -> Rules {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut game = include_str!("duel.toml").replace("[tags]\n", "[tags]\nBALLAST");
    let tag = |_| format!("T{} = ''\n", (0..100).map(|_| rng.alphanumeric()).collect::<String>());
    game = game.replace("BALLAST", &(0..13 * kilobytes).map(tag).collect::<String>());
    let rules = portent_content::load_str(&game).unwrap();
    assert!(SharedRules::new(&rules).unwrap().frame().len() > 900 * kilobytes);
    rules
}

/// A client 50 ms away, behind a link that takes 10 KB a second.
fn on_a_narrow_link(rules: Rules) -> Rig {
    let mut rig = Rig::virtual_clock(Server::builder(rules), 1);
    rig.client.set_link_conditions(LinkConditions::default().rtt(50 * MS));
    rig.bottleneck = Some(Bottleneck::new(10_000, 3 * SECOND));
    rig
}

#[test]
fn a_slow_download_outlasts_every_timeout_and_the_world_waits_for_it() {
    let mut rig = on_a_narrow_link(heavy_duel(400));
    rig.run(35 * SECOND);
    let metrics = rig.metrics();
    assert_eq!((rig.client.status(), metrics.connections), (Status::Connecting, 1));
    assert_eq!((metrics.rooms, metrics.players, metrics.ticks), (0, 0, 0));

    rig.join();
    assert!(rig.now < 48 * SECOND, "it took {:?}", rig.now);
    rig.client.activate(rig.client.rules().unwrap().ability("cast").unwrap()).unwrap();
    rig.until(|rig| rig.client.stats().confirmed == 1);
    let metrics = rig.metrics();
    assert!(metrics.refusals.is_empty() && metrics.disconnects.is_empty(), "{metrics:?}");
}

#[test]
fn a_download_uses_the_link_and_does_not_swamp_it() {
    let rules = heavy_duel(2_000);
    for (bytes_per_second, depth, rtt, loss, limit) in [
        (10_000_000, 50 * MS, 20 * MS, 0.0, SECOND),
        (1_000_000, 10 * SECOND, 50 * MS, 0.0, 3 * SECOND),
        (1_000_000, 20 * MS, 50 * MS, 0.0, 4 * SECOND),
        (1_000_000, 200 * MS, 100 * MS, 0.05, 6 * SECOND),
    ] {
        let mut rig = Rig::virtual_clock(Server::builder(rules.clone()), 1);
        rig.client.set_link_conditions(LinkConditions::default().rtt(rtt).loss(loss));
        rig.bottleneck = Some(Bottleneck::new(bytes_per_second, depth));
        let mut longest_wait = Duration::ZERO;
        rig.until(|rig| {
            longest_wait = longest_wait.max(rig.bottleneck.as_ref().unwrap().wait(rig.now));
            rig.client.status() == Status::Playing
        });
        let Bottleneck { sent, dropped, .. } = rig.bottleneck.unwrap();
        let outcome = format!("{:?}, {dropped} of {sent} lost, a queue of {longest_wait:?}", rig.now);
        println!("{bytes_per_second} bytes a second at {rtt:?}: {outcome}");
        assert!(rig.now < limit && dropped < sent / 4 && longest_wait < 600 * MS, "{outcome}");
    }
}

#[test]
fn the_acknowledgements_of_a_download_are_no_flood() {
    let mut limits = Limits::default();
    limits.max_packet_rate = 60;
    let mut rig = Rig::virtual_clock(Server::builder(heavy_duel(5_000)).limits(limits), 1);
    rig.bottleneck = Some(Bottleneck::new(3_600_000, SECOND));
    rig.join();
    let (packets, allowed) = (rig.metrics().packets_in, 60.0 * (rig.now + 2 * SECOND).as_secs_f64());
    assert!(packets as f64 > 1.2 * allowed, "{packets} packets in {:?} are too few to prove it", rig.now);
}

#[test]
fn a_stalled_download_ends_on_both_sides_as_a_timeout() {
    let mut rig = on_a_narrow_link(heavy_duel(200));
    rig.run(5 * SECOND);
    rig.client.set_link_conditions(LinkConditions::default().loss(1.0));
    rig.run(12 * SECOND);
    let metrics = rig.metrics();
    assert_eq!((metrics.refusals, metrics.connections), ([("timeout", 1)].into(), 0));
    // The later attempts reach nobody, but the server was there.
    assert_eq!(rig.closed(), Reason::Timeout);
}

#[test]
fn a_first_join_that_an_outage_breaks_is_tried_again() {
    let mut rig = on_a_narrow_link(heavy_duel(100));
    rig.run(3 * SECOND);
    rig.client.set_link_conditions(LinkConditions::default().loss(1.0));
    rig.run(15 * SECOND);
    rig.client.set_link_conditions(LinkConditions::default());
    rig.join();
    assert!(matches!(rig.events[0], Event::Joined { resumed: false, .. }), "{:?}", rig.events);
}

#[test]
fn a_restart_on_large_rules_waits_for_the_download_and_so_does_one_during_it() {
    let mut rig = on_a_narrow_link(duel());
    rig.join();
    rig.restart(&heavy_duel(200));
    rig.run(10 * SECOND);
    assert_eq!(rig.client.status(), Status::Reconnecting);

    let newest = heavy_duel(150);
    rig.restart(&newest);
    rig.join();
    assert_eq!(rig.client.rules().unwrap().tags().len(), newest.tags().len());
    let metrics = rig.metrics();
    assert_eq!((metrics.refusals.len(), metrics.disconnects), (0, [("restarted", 1)].into()));
}

#[test]
fn every_first_join_succeeds_at_500_ms_with_three_in_ten_lost() {
    let mut times = Vec::new();
    let failed = (1..=100).filter_map(|seed| {
        let mut rig = Rig::virtual_clock(Server::builder(duel()), seed);
        rig.client.set_link_conditions(LinkConditions::default().rtt(500 * MS).loss(0.3).seed(seed));
        rig.until(|rig| rig.client.status() != Status::Connecting);
        times.push(rig.now);
        (rig.client.status() != Status::Playing).then(|| (seed, rig.client.status()))
    });
    assert_eq!(failed.collect::<Vec<_>>(), []);
    times.sort();
    println!("the median join took {:?}, and the longest {:?}", times[50], times[99]);
}

#[test]
fn a_link_too_slow_for_the_handshake_is_a_timeout_and_not_unreachable() {
    let mut limits = Limits::default();
    limits.hello_timeout = 200 * MS;
    let mut rig = Rig::virtual_clock(Server::builder(duel()).limits(limits), 1);
    rig.client.set_link_conditions(LinkConditions::default().rtt(500 * MS));
    assert_eq!(rig.closed(), Reason::Timeout, "{}", rig.client.close_detail());
    assert!((30 * SECOND..35 * SECOND).contains(&rig.now), "it gave up after {:?}", rig.now);
}
