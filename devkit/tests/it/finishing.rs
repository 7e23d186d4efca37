//! The action `finish` ends the room, and clients are told who has won.

use portent_client::{Event, Reason};
use portent_devkit::{Network, Rig, Scenarios};

use crate::fight::{MS, SECOND};

const GAME: &str = r#"
game.format = 1
room = { player = "hero", teams = ["red", "blue"] }
attributes.stats.score = { visible = "everyone" }
archetypes.hero = { attribute_sets = ["stats"], abilities = ["win", "concede", "draw"] }
abilities.win.do = [{ finish = true, winner = "self" }, { finish = true, winner = "blue" }, { attribute = "score", add = 1 }]
abilities.concede.do = [{ finish = true, winner = "blue" }]
abilities.draw.do = [{ finish = true }]
"#;

#[test]
fn every_client_hears_the_first_winner_and_then_that_the_room_has_ended() {
    let rules = portent_content::load_str(GAME).unwrap();
    for (ability, team) in [("win", "red"), ("concede", "blue"), ("draw", "")] {
        let mut rig = Rig::builder(&rules).network(Network::default().rtt(100 * MS).loss(0.1)).build().unwrap();
        let seats = ["ana", "bo"].map(|name| rig.join(name).unwrap());
        rig.run(2 * SECOND);
        rig.client_mut(seats[0]).activate(rules.ability(ability).unwrap()).unwrap();
        rig.run(3 * SECOND);
        assert!(rig.world().is_finished() && rig.room().is_finished());
        for seat in seats {
            let events = rig.client_mut(seat).events();
            let last: Vec<_> =
                events.filter(|it| matches!(it, Event::Finished { .. } | Event::Closed { .. })).collect();
            let [Event::Finished { winner, .. }, Event::Closed { reason, .. }] = last[..] else { panic!("{last:?}") };
            assert_eq!((winner, reason), (rules.team(team), Reason::RoomEnded));
        }
    }
}

#[test]
fn no_step_of_a_scenario_is_passed_over_after_the_finish() {
    let scenario = r#"
[scenarios.late]
entities.ana = { archetype = "hero", team = "red" }
steps = [
  { at = "0s", activate = "draw", by = "ana" },
  { at = "1s", expect = { "ana.score" = 7 } },
  { at = "2s", attribute = "score", add = 1, to = "ana" },
]
"#;
    let scenarios = Scenarios::load_str("late.toml", &format!("{GAME}{scenario}")).unwrap();
    let outcome = scenarios.iter().next().unwrap().run();
    let failures: Vec<_> = outcome.failures().iter().map(ToString::to_string).collect();
    let [wrong, late] = &failures[..] else { panic!("{failures:?}") };
    assert!(wrong.contains("ana.score") && late.contains("has finished"), "{failures:?}");
}
