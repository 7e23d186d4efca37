//! Each fault that the rig offers reaches the real room and clients, and they recover from it.

use std::collections::BTreeSet;

use portent_client::{CuePhase, Event, Stats, Status};
use portent_devkit::{Network, Rig};
use portent_protocol::internal::limits;
use portent_server::RoomConfig;

use crate::fight::{Fight, MS, NoMinions, SECOND};

fn fair() -> Network {
    Network::default().rtt(100 * MS)
}

/// Plays through `fault` and on, and returns the fight with the statistics of its first client.
#[track_caller]
fn survive(fault: impl FnOnce(&mut Fight)) -> (Fight, Stats) {
    let mut fight = Fight::new(2, fair());
    fight.play(SECOND);
    fault(&mut fight);
    fight.rig.set_network(fair());
    fight.play(4 * SECOND);
    fight.rest();
    fight.assert_sound();
    let stats = fight.rig.client(fight.bots[0].seat).stats().clone();
    (fight, stats)
}

#[test]
fn bursts_of_loss_with_reordering_and_duplication() {
    let (fight, _) = survive(|fight| {
        fight.rig.set_network(fair().jitter(30 * MS).loss(0.3).bursts(4.0).reordering(0.2, 200 * MS).duplication(0.2));
        fight.play(10 * SECOND);
    });
    assert!(fight.rig.room().stats().packets_lost > 100);
}

#[test]
fn an_outage_on_the_way_up_makes_keys_late() {
    let (fight, stats) = survive(|fight| {
        fight.rig.set_network_of(fight.bots[0].seat, fair().loss_up(1.0));
        fight.play(1500 * MS);
    });
    assert!(stats.late_keys > 0);
    assert_eq!(fight.rig.client(fight.bots[1].seat).stats().late_keys, 0);
}

#[test]
fn a_shot_that_the_server_fired_during_an_outage_is_not_cancelled() {
    let rules = portent_content::arena();
    let mut rig = Rig::builder(&rules).network(fair()).logic(NoMinions).build().unwrap();
    let ana = rig.join("ana").unwrap();
    rig.set_network(fair().loss_down(1.0));
    rig.client_mut(ana).press(rules.input("fire").unwrap()).unwrap();
    // For so long that the server gives up its records of the first shots.
    rig.run(3 * SECOND);
    rig.set_network(fair());
    rig.run(2 * SECOND);

    let cues =
        rig.client_mut(ana).events().filter_map(|event| if let Event::Cue(cue) = event { Some(cue) } else { None });
    let phases: Vec<_> = cues.map(|cue| cue.phase).collect();
    assert!(phases.contains(&CuePhase::Burst) && !phases.contains(&CuePhase::Cancel), "{phases:?}");
}

#[test]
fn a_long_outage_ends_in_a_reconnection() {
    let (_, stats) = survive(|fight| {
        fight.rig.set_network(fair().loss(1.0));
        fight.play(12 * SECOND);
    });
    assert!(stats.reconnects > 0);
}

#[test]
fn a_shrunken_datagram_moves_updates_to_streams() {
    let (fight, _) = survive(|fight| {
        fight.rig.set_network(fair().datagram_size(limits::DATAGRAM_MIN));
        // A reconnection brings full state, which cannot fit.
        fight.rig.disconnect(fight.bots[0].seat);
        fight.play(SECOND);
        fight.rig.reconnect(fight.bots[0].seat);
        fight.play(5 * SECOND);
    });
    assert!(fight.rig.room().stats().streams > 0);
}

#[test]
fn a_drifting_clock_is_held_in_step() {
    for drift in [-0.03, 0.03] {
        let (_, stats) = survive(|fight| {
            fight.rig.set_drift(fight.bots[0].seat, drift);
            fight.play(12 * SECOND);
        });
        // Left alone, it would be over ten ticks out.
        assert_eq!((stats.jumps, stats.late_keys), (0, 0), "at a drift of {drift}");
    }
}

#[test]
fn a_stalled_client_jumps_once() {
    let (_, stats) = survive(|fight| {
        fight.rig.stall(fight.bots[0].seat, 3 * SECOND);
        fight.play(3 * SECOND);
    });
    assert_eq!(stats.jumps, 1);
}

#[test]
fn the_lead_covers_a_game_at_seven_frames_a_second() {
    let mut fight = Fight::new(1, fair());
    let mut late_after = |frames| {
        for _ in 0..frames {
            fight.rig.stall(fight.bots[0].seat, 140 * MS);
            fight.play(140 * MS);
        }
        fight.rig.room().stats().late_samples
    };
    let settled = late_after(50);
    assert_eq!(late_after(100), settled);
}

#[test]
fn a_stalled_room_slips() {
    let (fight, _) = survive(|fight| {
        fight.rig.stall_room(SECOND);
        fight.play(SECOND);
    });
    assert!((24..=27).contains(&fight.rig.room().stats().slipped_ticks));
}

#[test]
fn ticks_that_send_nothing_run_with_the_one_that_does() {
    for (send_rate, batch) in [(30, 1), (15, 2), (10, 3), (5, 3)] {
        let mut config = RoomConfig::default();
        config.send_rate = Some(send_rate);
        let mut rig = Rig::builder(&portent_content::arena()).network(fair()).config(config).build().unwrap();
        let ana = rig.join("ana").unwrap();
        rig.run(5 * SECOND);
        let (start, late) = (rig.world().tick(), rig.room().stats().late_samples);
        let mut ticks = BTreeSet::new();
        rig.run_until(4 * SECOND, |rig| {
            ticks.insert(rig.world().tick().saturating_since(start).get());
            false
        });
        assert_eq!(ticks, (0..=120).step_by(batch).collect(), "at {send_rate} a second");
        assert_eq!((rig.room().stats().late_samples, rig.room().stats().slipped_ticks), (late, 0));
        // The wait is not taken for a part of the round trip.
        assert!(rig.client(ana).stats().rtt.abs_diff(100 * MS) < 3 * MS, "{:?}", rig.client(ana).stats());
    }
}

#[test]
fn a_disconnected_client_stays_out_until_it_is_let_back_and_resumes_its_entity() {
    let (fight, _) = survive(|fight| {
        let seat = fight.bots[0].seat;
        fight.rig.disconnect(seat);
        fight.play(5 * SECOND);
        assert_eq!((fight.rig.client(seat).status(), fight.rig.room().connected()), (Status::Reconnecting, 1));
        fight.rig.reconnect(seat);
    });
    let entity = fight.rig.entity(fight.bots[0].seat).unwrap();
    let joins = fight.bots[0].events.iter().filter_map(|event| match *event {
        Event::Joined { entity, resumed, .. } => Some((entity, resumed)),
        _ => None,
    });
    assert_eq!(joins.collect::<Vec<_>>(), [(entity, false), (entity, true)]);
}
