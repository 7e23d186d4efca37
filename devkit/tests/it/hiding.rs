//! The id of an entity that the room's logic hides is neither sent to a player nor taken from one.

use std::collections::BTreeSet;

use portent_client::{Event, internal::ClientInternal};
use portent_devkit::{Network, Rig, Seat};
use portent_server::RoomLogic;
use portent_sim::{Command, EntityId, EventKind, Refusal, Spawn, Spec, Target, World};

use crate::fight::{MS, SECOND};

const GAME: &str = r#"
[game]
format = 1

[tags]
"Cue.Hex" = ""
"Event.Poke" = ""
"State.Hidden" = ""

[attributes.stats]
power = { base = 10 }
armor = { base = 50 }

[archetypes.hero]
attribute_sets = ["stats"]
abilities = ["mark", "sweep", "hex", "shoot", "listen", "aura"]
replication = "full"
avatar = { radius = 0.4, height = 1.8, speed = 1 }

[effects]
hidden = { duration = "6s", grants_tags = ["State.Hidden"] }
hex = { duration = "20s", period = "300ms", cues = ["Cue.Hex"] }
sunder = { duration = "20s", modifiers = [{ attribute = "armor", add = "-source.power" }] }
jolt = { duration = "60ms", cues = ["Cue.Hex"] }

[spawns]
bolt = { speed = 10, radius = 0.1, range = 8 }
bullet = { speed = 900, radius = 0.1, range = 8 }
field = { radius = 1, attach = true }

[abilities]
mark = { targeting = { pick = "entity", range = 3 }, on = [{ target = "confirmed", do = [{ move = "walk", toward = "target", speed = 0.01 }] }, { after = "20s", do = ["end"] }] }
sweep = { do = [{ find = { sphere = 9 } }], on = [{ after = "20s", do = ["end"] }] }
hex = { do = [{ find = { sphere = 9 } }, { apply = "hex", to = "target" }, { apply = "sunder", to = "target" }, { apply = "jolt", to = "target" }, { event = "Event.Poke", to = "target" }] }
listen = { triggers = [{ event = "Event.Poke" }], on = [{ after = "20s", do = ["end"] }] }
shoot = { do = [{ spawn = "bolt" }, { spawn = "bullet" }] }
aura = { do = [{ spawn = "field" }], on = [{ after = "20s", do = ["end"] }] }

[room]
player = "hero"
spawn_points = [[0, 0, 0], [0, 0, 2], [5, 0, 0]]
"#;

struct Stealth;

impl RoomLogic for Stealth {
    fn sees(&self, world: &World, _: EntityId, subject: EntityId) -> bool {
        !world.entity(subject).is_some_and(|entity| entity.has_tag(world.rules().tag("State.Hidden").unwrap()))
    }
}

/// The first faces the second, who is within the range of `mark`. The third is beyond it.
fn three_players() -> (Rig, [Seat; 3]) {
    let rules = portent_content::load_str(GAME).unwrap();
    let mut rig = Rig::builder(&rules).network(Network::default().rtt(100 * MS)).logic(Stealth).build().unwrap();
    let seats = ["ana", "bo", "cy"].map(|name| rig.join(name).unwrap());
    (rig, seats)
}

fn hide(rig: &mut Rig, seat: Seat) -> EntityId {
    let (effect, entity) = (rig.world().rules().effect("hidden").unwrap(), rig.entity(seat).unwrap());
    rig.world_mut().apply(&Spec::new(effect), entity).unwrap();
    rig.run(500 * MS);
    entity
}

fn activate(rig: &mut Rig, seat: Seat, name: &str) {
    let ability = rig.world().rules().ability(name).unwrap();
    rig.client_mut(seat).activate(ability).unwrap();
}

fn verdict(rig: &mut Rig, seat: Seat, command: Command) -> Result<(), Refusal> {
    rig.client_mut(seat).events().for_each(drop);
    rig.client_mut(seat).command(command).unwrap();
    rig.run(500 * MS);
    let verdict = |event| match event {
        Event::Confirmed { .. } => Some(Ok(())),
        Event::Rejected { reason, .. } => Some(Err(reason)),
        _ => None,
    };
    rig.client_mut(seat).events().find_map(verdict).unwrap()
}

/// Every id in what the client holds, and in its unread events.
fn named(rig: &mut Rig, seat: Seat) -> BTreeSet<EntityId> {
    let (client, mut ids) = (rig.client_mut(seat), BTreeSet::new());
    for (_, state) in client.confirmed_states() {
        state.clone().for_each_reference(|_, id| _ = ids.insert(*id));
    }
    ids.extend(client.spawns().map(|(spawn, _)| spawn.maker()));
    for event in client.events() {
        match event {
            Event::Cue(cue) => ids.extend(cue.source),
            Event::World(event) => {
                ids.extend(event.cause.source.into_iter().chain([event.entity]));
                if let EventKind::Landed { hit, .. } = event.kind {
                    ids.extend(hit);
                }
            }
            _ => {}
        }
    }
    ids
}

#[test]
fn a_hidden_target_is_refused_just_as_one_that_does_not_exist() {
    let (mut rig, [ana, bo, cy]) = three_players();
    let mark = rig.world().rules().ability("mark").unwrap();
    let far = Target::Entity(rig.entity(cy).unwrap());
    // So that it sends even what it would refuse itself.
    rig.client_mut(ana).set_prediction(false);
    assert_eq!(verdict(&mut rig, ana, Command::ActivateAt(mark, far)), Err(Refusal::OutOfRange));

    let targets = [hide(&mut rig, bo), hide(&mut rig, cy), EntityId::new(999)].map(Target::Entity);
    for target in targets {
        assert_eq!(verdict(&mut rig, ana, Command::ActivateAt(mark, target)), Err(Refusal::BadTarget), "{target:?}");
    }
    assert_eq!(verdict(&mut rig, ana, Command::Activate(mark)), Ok(()));
    for target in targets {
        assert_eq!(verdict(&mut rig, ana, Command::ChooseTarget(target)), Err(Refusal::BadTarget), "{target:?}");
    }
    rig.run(3 * SECOND);
    assert_eq!(verdict(&mut rig, ana, Command::ChooseTarget(targets[0])), Ok(()));
}

#[test]
fn nothing_that_a_hidden_entity_does_or_suffers_names_it() {
    for (by_the_hidden, ability) in [(false, "sweep"), (false, "shoot"), (true, "hex"), (true, "shoot"), (true, "aura")]
    {
        let (mut rig, [ana, bo, cy]) = three_players();
        let hidden = hide(&mut rig, bo);
        [ana, cy].into_iter().for_each(|seat| drop(named(&mut rig, seat)));
        activate(&mut rig, if by_the_hidden { bo } else { ana }, ability);
        for _ in 0..20 {
            rig.run(200 * MS);
            for seat in [ana, cy] {
                assert!(!named(&mut rig, seat).contains(&hidden), "{ability} names it to {seat:?}");
            }
        }
        for seat in [ana, bo, cy] {
            let stats = rig.client(seat).stats();
            assert!(stats.checksums > 0 && stats.diverged == 0, "{ability}: {stats:?}");
        }
    }
}

#[test]
fn a_state_follows_the_hiding_and_the_revealing_of_an_entity_that_it_refers_to() {
    let (mut rig, [ana, bo, cy]) = three_players();
    let (mark, entity) = (rig.world().rules().ability("mark").unwrap(), rig.entity(bo).unwrap());
    assert_eq!(verdict(&mut rig, ana, Command::ActivateAt(mark, Target::Entity(entity))), Ok(()));
    activate(&mut rig, bo, "hex");
    rig.run(SECOND);
    let names_it = |rig: &mut Rig| {
        [ana, cy].map(|seat| {
            rig.client_mut(seat).events().for_each(drop);
            named(rig, seat).contains(&entity)
        })
    };
    assert_eq!(names_it(&mut rig), [true, true]);
    hide(&mut rig, bo);
    assert_eq!(names_it(&mut rig), [false, false]);
    rig.run(7 * SECOND);
    assert_eq!(names_it(&mut rig), [true, true]);
    assert_eq!([ana, cy].map(|seat| rig.client(seat).stats().diverged), [0, 0]);
}

#[test]
fn the_logic_judges_a_spawn_that_ends_before_it_is_sent() {
    struct NoBullets;

    impl RoomLogic for NoBullets {
        fn sees_ended_spawn(&self, _: &World, _: EntityId, _: EntityId, _: Spawn) -> bool {
            false
        }
    }

    fn launches_seen(logic: impl RoomLogic, hidden: bool) -> usize {
        let mut rig = Rig::builder(&portent_content::load_str(GAME).unwrap()).logic(logic).build().unwrap();
        let [ana, bo] = ["ana", "bo"].map(|name| rig.join(name).unwrap());
        if hidden {
            hide(&mut rig, bo);
        }
        activate(&mut rig, bo, "shoot");
        rig.run(SECOND);
        let is_launch =
            |event: &Event| matches!(event, Event::World(it) if matches!(it.kind, EventKind::Launched { .. }));
        rig.client_mut(ana).events().filter(is_launch).count()
    }

    // The bolt is slow enough to be sent while it flies, and the bullet is not.
    assert_eq!(
        [launches_seen(Stealth, false), launches_seen(Stealth, true), launches_seen(NoBullets, false)],
        [2, 1, 1]
    );
}

#[test]
fn what_a_hidden_source_does_is_shown_and_predicted_without_it() {
    let (mut rig, [ana, bo, _]) = three_players();
    hide(&mut rig, bo);
    activate(&mut rig, bo, "hex");
    activate(&mut rig, bo, "shoot");
    rig.run(500 * MS);
    assert_eq!(rig.client(ana).spawns().map(|(spawn, _)| spawn.maker().get()).collect::<Vec<_>>(), [0]);

    let replays = rig.client(ana).stats().replays;
    rig.run(3 * SECOND);
    let (client, armor) = (rig.client(ana), rig.world().rules().attribute("armor").unwrap());
    let me = client.me().unwrap();
    assert_eq!(me.attribute(armor), Some(40.0));
    assert_eq!(me.cues().map(|cue| cue.source).collect::<Vec<_>>(), [None]);
    assert_eq!((client.stats().replays, client.stats().rollbacks), (replays, 0));
}
