//! A player is told why their avatar was not where it had been shown.

use portent_client::{Correction, Event};
use portent_devkit::{Network, Rig, Seat};
use portent_sim::{EntityId, Spec};

use crate::fight::{MS, SECOND};

const GAME: &str = r#"
game.format = 1
tags = { Rooted = "", Hidden = "" }
room = { player = "hero", entities = [{ archetype = "hero", place = [0, 0, 5] }] }
archetypes.hero = { avatar = { speed = 6, moves_while = { none = ["Rooted"] } }, hidden_while = { any = ["Hidden"] } }
effects.root = { duration = "10s", grants_tags = ["Rooted"] }
effects.cloak = { duration = "10s", grants_tags = ["Hidden"] }
effects.kick.on_execute = [{ move = "dash", toward = [9, 0, 0], speed = 10, duration = "500ms" }]
"#;

struct Bout {
    rig: Rig,
    ana: Seat,
    me: EntityId,
    foe: EntityId,
}

impl Bout {
    fn new() -> Self {
        let rules = portent_content::load_str(GAME).unwrap();
        let mut rig = Rig::builder(&rules).network(Network::default().rtt(200 * MS)).build().unwrap();
        let ana = rig.join("ana").unwrap();
        rig.run(2 * SECOND);
        let me = rig.client(ana).id().unwrap();
        let foe = rig.world().entities().find(|entity| !entity.is_player()).unwrap().id();
        Self { rig, ana, me, foe }
    }

    fn foe_applies(&mut self, effect: &str, to: EntityId) {
        let spec = Spec::new(self.rig.world().rules().effect(effect).unwrap()).source(self.foe);
        self.rig.world_mut().apply(&spec, to).unwrap();
    }

    /// Those of the next second: each one's metres, and who forced it if it was forced.
    fn corrections(&mut self) -> Vec<(f32, Option<Option<EntityId>>)> {
        self.rig.run(SECOND);
        let corrections = self.rig.client_mut(self.ana).events().filter_map(|event| match event {
            Event::Corrected { distance, cause: Correction::Forced { by, .. }, .. } => Some((distance, Some(by))),
            Event::Corrected { distance, .. } => Some((distance, None)),
            _ => None,
        });
        corrections.collect()
    }
}

#[test]
fn a_knockback_names_who_dealt_it_unless_that_one_is_hidden() {
    let mut bout = Bout::new();
    bout.foe_applies("kick", bout.me);
    let [(distance, cause)] = bout.corrections()[..] else { panic!("not one correction") };
    assert!((2.0..4.0).contains(&distance), "{distance}");
    assert_eq!(cause, Some(Some(bout.foe)));

    bout.foe_applies("cloak", bout.foe);
    bout.foe_applies("kick", bout.me);
    assert!(matches!(bout.corrections()[..], [(_, Some(None))]));
}

#[test]
fn the_games_own_teleport_is_forced_by_nobody_and_a_root_is_a_wrong_prediction() {
    let mut bout = Bout::new();
    bout.rig.world_mut().teleport(bout.me, [-7.0, 0.0, 0.0]).unwrap();
    assert_eq!(bout.corrections(), [(7.0, Some(None))]);

    bout.rig.client_mut(bout.ana).set_movement([1.0, 0.0, 0.0], [0.0; 3]);
    assert_eq!(bout.corrections(), []);
    bout.foe_applies("root", bout.me);
    assert!(matches!(bout.corrections()[..], [(_, None)]));
}
