//! Every kind of event that the server's world has reaches the player's game, unless it is listed here as not.

use std::collections::BTreeSet;

use portent_client::Event;
use portent_devkit::Rig;
use portent_sim::{EventKind, internal::Exhaustive};

use crate::{fight::SECOND, wire_bytes::variant_name};

/// An entity's coming and going are `Entered` and `Left` to a client. The others stay on the server.
const NOT_REPORTED: [&str; 4] = ["Spawned", "Despawned", "Signal", "Fault"];

/// The server starts `everything`, so the client predicts none of it.
const GAME: &str = r#"
game.format = 1
room.player = "hero"
tags = { "State.Lit" = "", "Cue.Flash" = "" }
attributes.stats.mana = { base = 100 }
archetypes.hero = { attribute_sets = ["stats"], abilities = ["everything"], avatar = { speed = 6 } }
archetypes.ghost = { avatar = {} }
effects.glow = { duration = "2s", grants_tags = ["State.Lit"] }
spawns.spark = { speed = 10, range = 3 }

[abilities.everything]
net = "server_initiated"
do = [{ attribute = "mana", add = -1 }, { apply = "glow" }, { cue = "Cue.Flash" }, { spawn = "spark" }]
on = [{ after = "500ms", do = [{ become = "ghost" }] }]
"#;

#[test]
fn every_kind_of_event_reaches_the_game_or_is_listed() {
    let rules = portent_content::load_str(GAME).unwrap();
    let mut rig = Rig::builder(&rules).build().unwrap();
    let seat = rig.join("ana").unwrap();
    let hero = rig.entity(seat).unwrap();
    rig.run(SECOND);
    rig.world_mut().activate(hero, rules.ability("everything").unwrap(), None).unwrap();
    rig.run(SECOND);

    let mut kinds = BTreeSet::from(NOT_REPORTED.map(str::to_owned));
    for event in rig.client_mut(seat).events() {
        match event {
            Event::World(event) => kinds.insert(variant_name(&event.kind)),
            Event::Cue(_) => kinds.insert("Cue".to_owned()),
            Event::NewBody { .. } => kinds.insert("Became".to_owned()),
            _ => false,
        };
    }
    assert_eq!(
        kinds.len(),
        EventKind::COUNT,
        "have `everything` cause the new kind of event and the client report it, or list it in NOT_REPORTED: {kinds:?}"
    );
}
