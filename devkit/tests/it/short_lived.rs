//! What is over before a client could see it in a state is told all the same, and only once.

use std::{path::Path, time::Duration};

use portent_client::{CuePhase, Event, internal::ClientInternal};
use portent_devkit::{Network, Rig, Scenarios, Seat};
use portent_server::RoomConfig;
use portent_sim::{EffectChange, EventKind, Spec};

use crate::fight::{MS, SECOND};

const GAME: &str = r#"
[game]
format = 1
tick_rate = 30

[tags]
"Cue.Stars" = ""
"Cue.Local" = ""
"Event.Beat" = ""
"State.Stunned" = ""

[archetypes.hero]
abilities = ["snipe", "flicker", "brace", "swing", "wave", "combo", "charge", "echo"]
replication = "full"
avatar = { radius = 0.4, height = 1.8, speed = 10 }

[effects]
jolt = { duration = "60ms", cues = ["Cue.Stars"], grants_tags = ["State.Stunned"] }
flinch = { duration = "150ms", cues = ["Cue.Stars"], grants_tags = ["State.Stunned"] }
stun = { duration = "600ms", cues = ["Cue.Stars"], grants_tags = ["State.Stunned"] }

[spawns]
bullet = { speed = 300, radius = 0.1, range = 999 }

[abilities]
snipe = { do = [{ spawn = "bullet" }] }
flicker = { do = [{ apply = "stun" }, { remove = "stun" }] }
brace = { do = [{ apply = "flinch" }] }
swing = { input = "swing", on = [{ after = "100ms", do = [{ event = "Event.Beat" }] }] }
wave = { net = "local_only", input = "wave", retrigger = true, do = [{ cue = "Cue.Local" }], on = [{ after = "2s", do = ["end"] }] }
combo = { net = "local_only", input = "combo", do = [{ cue = "Cue.Local" }], on = [{ pressed = "combo", do = [{ cue = "Cue.Local" }] }] }
charge = { net = "local_only", input = "charge", on = [{ released = "charge", do = [{ cue = "Cue.Local" }, "end"] }] }
echo = { net = "local_only", triggers = [{ event = "Event.Beat" }], on = [{ after = "100ms", do = [{ cue = "Cue.Local" }] }] }

[room]
player = "hero"
spawn_points = [[0, 0, 0], [5, 0, 0]]
"#;

const WHOLE_LIFE: [&str; 6] = ["applied", "removed", "start", "stop", "stunned", "unstunned"];

fn two_players(game: &str, rtt: Duration, configure: impl FnOnce(&mut RoomConfig)) -> (Rig, [Seat; 2]) {
    let (rules, mut config) = (portent_content::load_str(game).unwrap(), RoomConfig::default());
    configure(&mut config);
    let mut rig = Rig::builder(&rules).network(Network::default().rtt(rtt)).config(config).build().unwrap();
    let seats = ["ana", "bo"].map(|name| rig.join(name).unwrap());
    rig.run(2 * SECOND);
    (rig, seats)
}

/// In the order of the alphabet.
fn received(rig: &mut Rig, seat: Seat) -> Vec<&'static str> {
    let stunned = rig.world().rules().tag("State.Stunned").unwrap();
    let name = |event| match event {
        Event::Cue(cue) if cue.phase == CuePhase::Start => Some("start"),
        Event::Cue(cue) if cue.phase == CuePhase::Stop => Some("stop"),
        Event::Cue(cue) if cue.phase == CuePhase::Burst => Some("burst"),
        Event::World(event) => match event.kind {
            EventKind::Effect { change: EffectChange::Applied, .. } => Some("applied"),
            EventKind::Effect { change: EffectChange::Removed(_), .. } => Some("removed"),
            EventKind::TagChanged { tag, old: 0, .. } if tag == stunned => Some("stunned"),
            EventKind::TagChanged { tag, new: 0, .. } if tag == stunned => Some("unstunned"),
            EventKind::Launched { .. } => Some("launched"),
            EventKind::Landed { .. } => Some("landed"),
            _ => None,
        },
        _ => None,
    };
    let mut names: Vec<_> = rig.client_mut(seat).events().filter_map(name).collect();
    names.sort_unstable();
    names
}

fn apply(rig: &mut Rig, name: &str, seat: Seat) {
    let (effect, entity) = (rig.world().rules().effect(name).unwrap(), rig.entity(seat).unwrap());
    rig.world_mut().apply(&Spec::new(effect), entity).unwrap();
}

fn activate(rig: &mut Rig, seat: Seat, name: &str) {
    let ability = rig.world().rules().ability(name).unwrap();
    rig.client_mut(seat).activate(ability).unwrap();
}

#[test]
fn a_late_key_repeats_no_local_cue_and_a_short_stun_is_shown_to_its_victim() {
    for name in ["local-cue-repeats.toml", "short-stun-is-never-shown.toml"] {
        let scenarios = Scenarios::load(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/games").join(name)).unwrap();
        scenarios.assert_pass();
        scenarios.replay_always(true).assert_pass();
    }
}

#[test]
fn an_effect_of_any_length_is_told_once_to_its_victim_and_to_observers() {
    for (rtt, send_rate, predicts) in [(20, 30, true), (300, 30, true), (300, 5, true), (100, 5, false)] {
        let (mut rig, [ana, bo]) = two_players(GAME, rtt * MS, |config| config.send_rate = Some(send_rate));
        rig.client_mut(ana).set_prediction(predicts);
        // Each round begins at another tick between two sends.
        for effect in ["jolt", "flinch", "stun"].repeat(6) {
            apply(&mut rig, effect, ana);
            rig.run(1434 * MS);
            for seat in [ana, bo] {
                assert_eq!(received(&mut rig, seat), WHOLE_LIFE, "{effect}, {seat:?}, {rtt} ms, {send_rate} a second");
            }
        }
    }
}

#[test]
fn a_victim_hears_of_a_short_effect_although_every_update_with_it_is_lost() {
    let (mut rig, [ana, _]) = two_players(GAME, 100 * MS, |_| {});
    rig.set_network_of(ana, Network::default().rtt(100 * MS).loss_down(1.0));
    apply(&mut rig, "flinch", ana);
    rig.run(300 * MS);
    rig.set_network_of(ana, Network::default().rtt(100 * MS));
    rig.run(SECOND);
    assert_eq!(received(&mut rig, ana), WHOLE_LIFE);
}

#[test]
fn a_short_effect_that_was_predicted_is_not_told_again_when_it_is_confirmed() {
    for (send_rate, outage) in [(30, 0), (5, 0), (30, 500)] {
        let (mut rig, [ana, _]) = two_players(GAME, 300 * MS, |config| config.send_rate = Some(send_rate));
        rig.set_network_of(ana, Network::default().rtt(300 * MS).loss_up(1.0));
        activate(&mut rig, ana, "brace");
        rig.run(outage * MS);
        rig.set_network_of(ana, Network::default().rtt(300 * MS));
        rig.run(3 * SECOND);
        assert_eq!(received(&mut rig, ana), WHOLE_LIFE, "{send_rate} a second, {outage} ms late");
    }
}

#[test]
fn what_begins_and_ends_in_one_tick_is_told_to_nobody() {
    let (mut rig, seats) = two_players(GAME, 100 * MS, |_| {});
    activate(&mut rig, seats[0], "flicker");
    rig.run(SECOND);
    assert_eq!(seats.map(|seat| received(&mut rig, seat).len()), [0, 0]);
}

#[test]
fn a_local_ability_hears_a_late_key_once() {
    for input in ["wave", "combo", "charge", "swing"] {
        // During a stall the server passes the prediction, and so leaves no tick to replay.
        for (replay_always, stall) in [(false, 0), (true, 0), (false, 400), (true, 400)] {
            let (mut rig, [ana, _]) = two_players(GAME, 200 * MS, |_| {});
            let id = rig.world().rules().input(input).unwrap();
            rig.client_mut(ana).set_replay_always(replay_always);
            rig.set_network_of(ana, Network::default().rtt(200 * MS).loss_up(1.0));
            rig.client_mut(ana).press(id).unwrap();
            rig.run(50 * MS);
            rig.stall(ana, stall * MS);
            rig.run(550 * MS);
            let while_held = received(&mut rig, ana);
            rig.client_mut(ana).release(id).unwrap();
            rig.set_network_of(ana, Network::default().rtt(200 * MS));
            rig.run(3 * SECOND);
            let expected = if input == "charge" { [0, 1] } else { [1, 0] };
            let bursts = [while_held.len(), received(&mut rig, ana).len()];
            assert_eq!(bursts, expected, "{input}, {replay_always}, {stall} ms");
            assert!(rig.client(ana).stats().late_keys > 0);
        }
    }
}

#[test]
fn a_replay_keeps_a_local_command_in_its_place_among_the_keys() {
    let (mut rig, [ana, _]) = two_players(GAME, 200 * MS, |_| {});
    let input = rig.world().rules().input("combo").unwrap();
    rig.client_mut(ana).set_replay_always(true);
    // One burst for the start, and one for the press that the run hears. The other way round, the press would start it.
    activate(&mut rig, ana, "combo");
    rig.client_mut(ana).press(input).unwrap();
    rig.run(SECOND);
    assert_eq!(received(&mut rig, ana), ["burst", "burst"]);
}

#[test]
fn a_projectile_that_lives_between_two_sends_is_told_and_drawn_once() {
    // It flies 10 m in a tick.
    for (range, send_rate) in [("5", 30), ("15", 30), ("15", 5), ("35", 10)] {
        let game = GAME.replace("999", range);
        let (mut rig, [ana, bo]) = two_players(&game, 100 * MS, |config| config.send_rate = Some(send_rate));
        for _ in 0..6 {
            activate(&mut rig, ana, "snipe");
            let mut most = 0;
            rig.run_until(1434 * MS, |rig| {
                most = most.max(rig.client(bo).spawns().count());
                false
            });
            for seat in [ana, bo] {
                assert_eq!(
                    received(&mut rig, seat),
                    ["landed", "launched"],
                    "{seat:?}, {range} m, {send_rate} a second"
                );
            }
            // The rig gives a client about one frame in each tick, which a shorter flight may fall between.
            assert!(most == 1 || (most, range) == (0, "5"), "{most} were drawn of {range} m");
        }
    }
}

#[test]
fn a_projectile_whose_launch_is_lost_is_told_once() {
    let (mut rig, [ana, bo]) = two_players(&GAME.replace("999", "25"), 60 * MS, |_| {});
    rig.set_network_of(bo, Network::default().rtt(60 * MS).loss_down(0.2).duplication(0.2).reordering(0.2, 150 * MS));
    let mut told = 0;
    for _ in 0..100 {
        activate(&mut rig, ana, "snipe");
        rig.run(SECOND);
        let received = received(&mut rig, bo);
        assert!(received.is_empty() || received == ["landed", "launched"], "{received:?}");
        told += received.len() / 2;
    }
    assert!(told >= 95, "{told}");
}

#[test]
fn a_short_projectile_is_told_only_to_those_whom_it_passes_near() {
    // The other player stands 5 m along X.
    for (x, expected) in [(1.0, 2), (-1.0, 0)] {
        let (mut rig, [ana, bo]) = two_players(&GAME.replace("999", "3"), 20 * MS, |it| it.view_distance = 3.0);
        rig.client_mut(ana).set_movement([0.0; 3], [x, 0.0, 0.0]);
        activate(&mut rig, ana, "snipe");
        rig.run(SECOND);
        assert_eq!(received(&mut rig, bo).len(), expected);
    }
}
