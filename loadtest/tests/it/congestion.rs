//! The server's rate, on paths that change and behind a bottleneck with a queue.

use std::time::Duration;

use portent_client::{LinkConditions, Status};
use portent_server::Server;

use crate::rig::{Bottleneck, MS, Rig, SECOND, busy_duel};

/// A player 20 ms away, whose updates take about 20 KB a second.
fn playing() -> Rig {
    let mut rig = Rig::virtual_clock(Server::builder(busy_duel(130)), 1);
    rig.client.set_link_conditions(LinkConditions::default().rtt(20 * MS));
    rig.join();
    rig.run(5 * SECOND);
    rig
}

/// The bytes a second that reach the game during the next `seconds`, and the longest wait in the queue meanwhile.
fn watch(rig: &mut Rig, seconds: u32) -> (u64, Duration) {
    let (before, end) = (rig.client.stats().bytes_in, rig.now + seconds * SECOND);
    let mut longest_wait = Duration::ZERO;
    while rig.now < end {
        rig.step();
        if let Some(bottleneck) = &rig.bottleneck {
            longest_wait = longest_wait.max(bottleneck.wait(rig.now));
        }
    }
    assert_eq!((rig.client.status(), rig.client.stats().reconnects), (Status::Playing, 0));
    let rate = (rig.client.stats().bytes_in - before) / u64::from(seconds);
    println!("{rate} bytes a second, behind a queue of up to {longest_wait:?}");
    (rate, longest_wait)
}

#[test]
fn the_rate_recovers_when_the_round_trip_rises_for_good() {
    for (rtt, jitter) in [(300 * MS, Duration::ZERO), (300 * MS, 60 * MS), (600 * MS, Duration::ZERO)] {
        let mut rig = playing();
        let (before, _) = watch(&mut rig, 3);
        rig.client.set_link_conditions(LinkConditions::default().rtt(rtt).jitter(jitter));
        rig.run(15 * SECOND);
        let (after, _) = watch(&mut rig, 5);
        assert!(after > before * 9 / 10, "{before} bytes a second fell to {after} at {rtt:?}");
    }
}

#[test]
fn a_deep_queue_stays_short_and_is_never_taken_for_the_path() {
    for capacity in [8_000, 14_000] {
        let mut rig = playing();
        rig.bottleneck = Some(Bottleneck::new(capacity, 10 * SECOND));
        rig.run(15 * SECOND);
        let (rate, longest_wait) = watch(&mut rig, 60);
        assert!(longest_wait < SECOND, "the queue held {longest_wait:?} at {capacity} bytes a second");
        assert!(rate > u64::from(capacity) * 2 / 3, "{rate} of {capacity} bytes a second came");
    }
}

#[test]
fn a_shallow_queue_is_used_and_the_rate_returns_when_the_link_widens() {
    let mut rig = playing();
    let (unhindered, _) = watch(&mut rig, 3);
    rig.bottleneck = Some(Bottleneck::new(8_000, 100 * MS));
    let (rate, _) = watch(&mut rig, 20);
    assert!(rate > 5_000, "only {rate} bytes a second came");
    let bottleneck = rig.bottleneck.as_mut().unwrap();
    // A server that ignored the loss would lose three in five.
    assert!(bottleneck.dropped < bottleneck.sent * 2 / 5, "{} of {} were lost", bottleneck.dropped, bottleneck.sent);

    bottleneck.bytes_per_second = 1_000_000;
    rig.run(5 * SECOND);
    assert!(watch(&mut rig, 3).0 > unhindered * 9 / 10);
}
