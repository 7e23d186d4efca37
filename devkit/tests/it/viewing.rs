//! What each player is shown: relevance, spawns, low send rates and prediction turned off.

use portent_client::{CuePhase, Event, Reason, Status};
use portent_devkit::{Network, Rig, Seat};
use portent_server::{RoomConfig, RoomContext, RoomLogic};
use portent_sim::{EntityId, EventKind, World};

use crate::fight::{MS, SECOND};

const GAME: &str = r#"
[game]
format = 1
name = "viewing"

[tags]
"Cue.Glow" = ""
"Cue.Shot" = ""
"State.Hidden" = ""

[attributes.stats]
mana = { base = 100 }

[archetypes.hero]
attribute_sets = ["stats"]
abilities = ["shoot", "hide"]
effects = ["glow"]
avatar = { radius = 0.4, height = 1.8, speed = "10" }

[effects]
glow = { duration = "infinite", cues = ["Cue.Glow"] }
hidden = { duration = "1s", grants_tags = ["State.Hidden"] }

[abilities]
shoot = { cost = { mana = 10 }, do = [{ spawn = "bolt" }, { cue = "Cue.Shot" }] }
hide = { do = [{ apply = "hidden" }, { cue = "Cue.Shot" }] }

[spawns]
bolt = { speed = 10, radius = 0.1, range = 8 }

[room]
player = "hero"
spawn_points = [[0, 0, 0], [5, 0, 0]]
"#;

struct Stealth;

impl RoomLogic for Stealth {
    fn message(&mut self, room: &mut RoomContext<'_>, from: EntityId, bytes: &[u8]) {
        match bytes {
            b"cheat" => room.kick(from),
            _ => room.set_always_relevant(from, bytes == b"take the flag"),
        }
    }

    fn sees(&self, world: &World, _: EntityId, subject: EntityId) -> bool {
        !world.entity(subject).is_some_and(|entity| entity.has_tag(world.rules().tag("State.Hidden").unwrap()))
    }
}

fn two_players(configure: impl FnOnce(&mut RoomConfig)) -> (Rig, [Seat; 2]) {
    let (rules, mut config) = (portent_content::load_str(GAME).unwrap(), RoomConfig::default());
    configure(&mut config);
    let network = Network::default().rtt(200 * MS);
    let mut rig = Rig::builder(&rules).network(network).config(config).logic(Stealth).build().unwrap();
    let seats = ["ana", "bo"].map(|name| rig.join(name).unwrap());
    rig.run(2 * SECOND);
    seats.into_iter().for_each(|seat| drop(received(&mut rig, seat)));
    (rig, seats)
}

fn activate(rig: &mut Rig, seat: Seat, name: &str) {
    let ability = rig.world().rules().ability(name).unwrap();
    rig.client_mut(seat).activate(ability).unwrap();
}

/// The events that put something on screen or take it off.
fn received(rig: &mut Rig, seat: Seat) -> Vec<&'static str> {
    let name = |event| match event {
        Event::Entered { .. } => Some("entered"),
        Event::Left { .. } => Some("left"),
        Event::RolledBack { .. } => Some("rolled back"),
        Event::SpawnCancelled { .. } => Some("spawn cancelled"),
        Event::Cue(cue) if cue.phase == CuePhase::Burst => Some("burst"),
        Event::Cue(cue) if cue.phase == CuePhase::Present => Some("present"),
        Event::Cue(cue) if cue.phase == CuePhase::Stop => Some("stop"),
        Event::Cue(_) => Some("other cue"),
        Event::World(event) if matches!(event.kind, EventKind::Launched { .. }) => Some("launched"),
        Event::World(event) if matches!(event.kind, EventKind::Landed { .. }) => Some("landed"),
        _ => None,
    };
    rig.client_mut(seat).events().filter_map(name).collect()
}

#[test]
fn walking_out_of_view_and_back_stops_and_presents_a_cue_once() {
    let (mut rig, [ana, bo]) = two_players(|config| config.view_distance = 15.0);
    for (x, expected) in [(1.0, ["stop", "left"]), (-1.0, ["entered", "present"])] {
        rig.client_mut(bo).set_movement([x, 0.0, 0.0], [0.0; 3]);
        rig.run(3 * SECOND);
        assert_eq!(received(&mut rig, ana), expected);
    }
}

#[test]
fn nothing_is_sent_from_the_tick_on_which_the_logic_hides_an_entity() {
    let (mut rig, [ana, bo]) = two_players(|_| {});
    activate(&mut rig, bo, "hide");
    rig.run(2 * SECOND);
    assert_eq!(received(&mut rig, ana), ["stop", "left", "entered", "present"]);
}

#[test]
fn a_shooter_sees_the_projectile_at_once_and_never_two_at_any_send_rate() {
    for send_rate in [30, 15, 10] {
        let (mut rig, [ana, bo]) = two_players(|config| config.send_rate = Some(send_rate));
        activate(&mut rig, ana, "shoot");
        rig.run(50 * MS);
        assert_eq!([ana, bo].map(|seat| rig.client(seat).spawns().count()), [1, 0]);
        let mut most = [0; 2];
        rig.run_until(2 * SECOND, |rig| {
            most = [0, 1].map(|index| most[index].max(rig.client([ana, bo][index]).spawns().count()));
            false
        });
        assert_eq!(most, [1, 1]);
        for seat in [ana, bo] {
            assert_eq!(received(&mut rig, seat), ["launched", "burst", "landed"]);
            assert_eq!((rig.client(seat).spawns().count(), rig.client(seat).stats().late_samples), (0, 0));
        }
    }
}

#[test]
fn without_prediction_all_shows_once_and_only_when_confirmed() {
    let (mut rig, [ana, _]) = two_players(|_| {});
    let mana = |rig: &Rig| rig.client(ana).me().unwrap().attribute(rig.world().rules().attribute("mana").unwrap());
    rig.client_mut(ana).set_prediction(false);
    activate(&mut rig, ana, "shoot");
    rig.run(150 * MS);
    assert_eq!((mana(&rig), received(&mut rig, ana)), (Some(100.0), vec![]));
    rig.run(2 * SECOND);
    assert_eq!((mana(&rig), received(&mut rig, ana)), (Some(90.0), vec!["launched", "burst", "landed"]));
}

#[test]
fn after_the_grace_period_a_player_comes_back_as_a_new_entity() {
    let (mut rig, [ana, bo]) = two_players(|config| config.grace = SECOND);
    let first = rig.client(ana).id();
    rig.disconnect(ana);
    rig.run(2 * SECOND);
    assert_eq!(received(&mut rig, bo), ["stop", "left"]);
    rig.reconnect(ana);
    rig.run(2 * SECOND);
    assert_eq!(rig.client(ana).status(), Status::Playing);
    assert_ne!(rig.client(ana).id(), first);
    assert_eq!(received(&mut rig, ana), ["stop", "left", "stop", "present", "entered", "present"]);
}

#[test]
fn an_entity_that_is_always_relevant_is_seen_from_afar_until_it_no_longer_is() {
    let (mut rig, [ana, bo]) = two_players(|config| config.view_distance = 2.0);
    for (message, seen) in [("take the flag", 2), ("drop it", 1)] {
        rig.client_mut(bo).send_message(message.as_bytes()).unwrap();
        rig.run(SECOND);
        assert_eq!(rig.client(ana).entities().count(), seen, "after {message}");
    }
}

#[test]
fn a_kicked_player_leaves_at_once() {
    let (mut rig, [ana, bo]) = two_players(|_| {});
    rig.client_mut(bo).send_message(b"cheat").unwrap();
    rig.run(SECOND);
    assert_eq!((rig.client(bo).status(), rig.entity(bo)), (Status::Closed(Reason::Kicked), None));
    assert!(received(&mut rig, ana).contains(&"left"));
}

#[test]
fn a_drain_is_announced_with_its_time() {
    let (mut rig, [ana, _]) = two_players(|_| {});
    rig.room_mut().announce_drain(9 * SECOND);
    rig.run(SECOND);
    assert!(
        rig.client_mut(ana)
            .events()
            .any(|event| matches!(event, Event::Draining { within, .. } if within == 9 * SECOND))
    );
}
