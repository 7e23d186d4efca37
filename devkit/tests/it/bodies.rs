//! A player who is moved from one entity to another, over bad links.

use std::collections::BTreeSet;

use portent_client::{Event, Status};
use portent_devkit::{Network, Rig};
use portent_server::{RoomContext, RoomLogic};
use portent_sim::{EntityId, Refusal};

use crate::fight::{MS, SECOND};

const GAME: &str = r#"
game.format = 1
tags.Glow = ""
attributes.stats = { casts = { visible = "everyone" }, secret = { base = 3, visible = "team" } }
effects.glow = { duration = "300ms", cues = ["Glow"] }
spawns.spark = { speed = 5, duration = "400ms", team = "ally" }
abilities.cast.do = [{ attribute = "casts", add = 1 }, { apply = "glow" }, { spawn = "spark" }]
archetypes.hero = { attribute_sets = ["stats"], abilities = ["cast"], avatar = { speed = 2 } }
archetypes.wolf = { extends = "hero" }
room.player = "hero"
room.entities = [{ archetype = "wolf", place = [9, 0, 0] }, { archetype = "wolf", place = [0, 0, 9] }]
"#;

/// Moves whoever sends a message to the next entity, at once or at the end of the tick.
#[derive(Default)]
struct Hopping {
    later: Option<EntityId>,
}

fn hop(room: &mut RoomContext<'_>, from: EntityId) {
    let others = || room.world().entities().filter(|entity| !entity.is_player()).map(|entity| entity.id());
    let to = others().find(|&id| id > from).or(others().next()).unwrap();
    room.possess(from, to).unwrap();
    assert_eq!(room.possess(from, to), Err(Refusal::NoSuchEntity));
    assert!(room.players().any(|(_, entity)| entity == to));
}

impl RoomLogic for Hopping {
    fn message(&mut self, room: &mut RoomContext<'_>, from: EntityId, bytes: &[u8]) {
        if bytes == b"now" {
            hop(room, from);
        } else {
            self.later = Some(from);
        }
    }

    fn event(&mut self, room: &mut RoomContext<'_>, _: &portent_sim::Event) {
        if let Some(from) = self.later.take().filter(|&from| room.players().any(|player| player.1 == from)) {
            hop(room, from);
        }
    }
}

#[test]
fn no_key_is_lost_or_run_twice_and_the_game_hears_of_each_body_once() {
    let rules = portent_content::load_str(GAME).unwrap();
    let [casts, secret] = ["casts", "secret"].map(|name| rules.attribute(name).unwrap());
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut rig = Rig::builder(&rules).seed(seed).logic(Hopping::default()).build().unwrap();
        let seat = rig.join("ana").unwrap();
        rig.set_network(Network::default().rtt(150 * MS).jitter(60 * MS).loss(0.05 * (seed % 6) as f32));
        rig.run(SECOND);
        let mut me = rig.entity(seat).unwrap();
        rig.client_mut(seat).set_movement([1.0, 0.0, 0.0], [0.0; 3]);
        for _ in 0..100 {
            let client = rig.client_mut(seat);
            client.activate(rules.ability("cast").unwrap()).unwrap();
            if rng.u8(..6) == 0 {
                client.send_message(if rng.bool() { b"now" } else { b"later" }).unwrap();
            }
            rig.run(50 * MS);
            assert_eq!(rig.client(seat).me().map(|me| me.id()), rig.client(seat).id(), "seed {seed}");
        }
        rig.run(4 * SECOND);

        let (mut confirmed, mut bodies, mut in_view, mut cues) = (0, 0, BTreeSet::new(), 0);
        for event in rig.client_mut(seat).events() {
            match event {
                Event::Confirmed { .. } => confirmed += 1,
                Event::NewBody { entity, previous, .. } => {
                    assert!(previous == me && entity != me && !in_view.contains(&entity), "seed {seed}: {event:?}");
                    me = entity;
                    bodies += 1;
                }
                Event::Entered { entity, .. } => assert!(entity != me && in_view.insert(entity), "seed {seed}"),
                Event::Left { entity, .. } => assert!(in_view.remove(&entity), "seed {seed}"),
                Event::Cue(cue) if cue.phase == portent_sim::CuePhase::Stop => cues -= 1,
                Event::Cue(_) => cues += 1,
                Event::Diverged { .. } | Event::Reconnecting { .. } | Event::Rejected { .. } => {
                    panic!("{seed}: {event:?}")
                }
                _ => {}
            }
        }
        let client = rig.client(seat);
        let cast: f32 = rig.world().entities().map(|entity| entity.attribute(casts).unwrap()).sum();
        assert_eq!((confirmed, cast, cues, client.spawns().count()), (100, 100.0, 0, 0), "seed {seed}");
        assert_eq!((client.status(), client.id(), rig.room().entity_of("ana")), (Status::Playing, Some(me), Some(me)));
        assert!(bodies > 3 && in_view.len() == 2, "seed {seed}: {bodies} bodies, and {in_view:?} in view");
        for real in rig.world().entities() {
            let seen = client.entity(real.id()).unwrap();
            let is_me = real.id() == me;
            assert_eq!((seen.attribute(casts), seen.is_player()), (real.attribute(casts), is_me), "seed {seed}");
            assert_eq!(seen.attribute(secret).is_some(), is_me);
            assert_eq!(real.velocity() != Some([0.0; 3]), is_me);
        }
    }
}
