//! What each audience may see.

use portent_sim::{internal::*, *};

use crate::fixture::Game;

/// Each secret is a number that shows nowhere else.
const GAME: &str = r#"
attributes.stats = { health = { base = 100, visible = "everyone" }, mana = { base = 4441 }, luck = { base = 7771, visible = "server" } }
archetypes.unit = { attribute_sets = ["stats"], abilities = ["peek", "plot"] }
[effects.hex]
duration = "infinite"
modifiers = [{ attribute = "luck", add = "snapshot(source.luck)" }, { attribute = "health", add = "snapshot(source.mana) * 0 + 5" }]
[abilities]
peek = { do = [{ let = "a", value = "self.luck" }, { let = "b", value = "a + 0" }, { let = "c", value = "target.mana" }, { let = "own", value = "self.health + 1000" }], on = [{ after = "9s", do = [{ attribute = "health", add = "b + c + own" }] }] }
plot = { net = "server_only", do = [{ let = "plan", value = 9991 }], on = [{ after = "9s", do = [{ attribute = "health", add = "plan" }] }] }
"#;

#[test]
fn no_audience_is_sent_a_number_that_is_hidden_from_it() {
    let mut game = Game::new(GAME);
    let (a, b) = (game.spawn(), game.spawn());
    game.add(b, "mana", 1110.0);
    game.world.activate(a, game.ability("peek"), Some(Target::Entity(b))).unwrap();
    game.activate(a, "plot").unwrap();
    game.world.apply(&game.spec("hex").source(b), a).unwrap();

    let state = game.world.state(a).unwrap();
    let numbers = ["105.0", "4441.0", "1100.0", "5551.0", "7771.0", "15542.0", "9991.0"];
    let shown = |state: &EntityState| numbers.map(|number| format!("{state:?}").contains(number));
    let projected = |audience| {
        let mut seen = EntityState::default();
        state.project(&game.rules, audience, &mut seen);
        seen.validate(&game.rules).unwrap();
        shown(&seen)
    };
    assert_eq!(shown(state), [true; 7]);
    assert_eq!(projected(Audience::Owner), [true, true, true, false, false, false, false]);
    assert_eq!(projected(Audience::Observer), [true, false, false, false, false, false, false]);
}
