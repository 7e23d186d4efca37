//! An effect is reviewed only when something that it reads has changed. That must give what reviewing all would.

use portent_sim::{internal::*, *};

use crate::fixture::Game;

/// An effect for each thing that a condition or a live value can read, and others that change those things.
const GAME: &str = r#"
tags = { "State.Wet" = "", "State.Wet.Soaked" = "", "State.Hot" = "", "Kind.Buff" = "", "Poke" = "" }
attributes.stats = { life = { base = 50 }, might = { base = 5 }, armor = { base = 0 }, ward = { base = 0 } }
archetypes.unit = { attribute_sets = ["stats"], abilities = ["stance"], avatar = { speed = 6 } }
[abilities]
stance = { input = "hold", on = [{ after = "300ms", do = ["end"] }] }
gift = {}
[effects]
base = { duration = "700ms", tags = ["Kind.Buff"], modifiers = [{ attribute = "armor", add = 1 }] }
wet = { duration = "500ms", grants_tags = ["State.Wet"] }
soaked = { duration = "400ms", grants_tags = ["State.Wet.Soaked"], active_while = { none = ["State.Hot"] } }
hot = { duration = "300ms", grants_tags = ["State.Hot"], grants_abilities = ["gift"] }
pile = { duration = "200ms", stacking = { by = "target", expire = "one" } }
drain = { duration = "1s", period = "130ms", modifiers = [{ attribute = "life", add = "level * 3 - 6" }] }
mighty = { duration = "600ms", tags = ["Kind.Buff"], modifiers = [{ attribute = "might", add = "level" }] }
silence = { duration = "250ms", suppresses = [{ tags = { any = ["Kind.Buff"] } }], active_while = "self.life < 55" }
on_tag = { extends = "base", active_while = { any = ["State.Wet"] } }
on_exact_tag = { extends = "base", active_while = { any = ["State.Wet"], exact = true } }
on_tag_count = { extends = "base", active_while = "tag_count(self, 'State') < 3" }
on_life = { extends = "base", active_while = "self.life > 50", remove_when = "self.life < 35" }
on_level = { extends = "base", active_while = "self.might > 5 + level" }
on_stacks = { extends = "base", remove_when = "stacks(self, 'pile') > 2" }
on_instances = { extends = "base", active_while = "instances(source, 'wet') > 0" }
on_time_left = { extends = "base", active_while = "remaining(self, 'wet') > 0.2" }
on_sources_time = { extends = "base", active_while = "remaining(source, 'wet') > 0.2" }
on_sources_feet = { extends = "base", active_while = "grounded(source)" }
hop = { on_execute = [{ move = "jump", speed = 2 }] }
on_runs = { extends = "base", active_while = "running(self, 'stance') or granted(source, 'gift') or held('hold')" }
on_distance = { extends = "base", active_while = "distance(source, target) < 2" }
on_source = { extends = "base", active_while = "source.life > 50", stacking = { by = "target" } }
live = { extends = "base", modifiers = [{ attribute = "ward", add = "source.might + through(self.armor, 0)" }] }
live_if = { extends = "base", modifiers = [{ attribute = "ward", add = 3, if = { any = ["State.Hot"] } }] }
"#;

#[test]
fn after_each_tick_of_random_play_a_review_of_every_effect_changes_nothing() {
    let mut switches = 0;
    for seed in 0..30 {
        let mut game = Game::new(GAME);
        let mut random = fastrand::Rng::with_seed(seed);
        let units = [game.spawn(), game.spawn()];
        for _ in 0..200 {
            play(&mut game, units, &mut random);
            game.steps(1);
            let is_switch =
                |event: &&Event| matches!(event.kind, EventKind::Effect { change: EffectChange::Resumed, .. });
            switches += game.events().iter().filter(is_switch).count();

            // A world that is given whole states has every effect dirty, and any change starts their review.
            let states = units.map(|unit| game.world.state(unit).unwrap().clone());
            let mut fresh = World::mirror(&game.rules, game.world.tick(), states.clone().into_iter());
            for (unit, state) in units.into_iter().zip(&states) {
                fresh.add_tag(unit, game.tag("Poke")).unwrap();
                fresh.remove_tag(unit, game.tag("Poke")).unwrap();
                assert_eq!(fresh.state(unit), Some(state), "seed {seed}, tick {}", game.world.tick());
            }
        }
    }
    assert!(switches > 500, "conditions hardly changed: {switches}");
}

fn play(game: &mut Game, units: [EntityId; 2], random: &mut fastrand::Rng) {
    let [holder, source] = [(); 2].map(|()| units[random.usize(..2)]);
    let hold = game.rules.input("hold").unwrap();
    match random.u8(..12) {
        0 => _ = game.world.command(holder, Key::new(random.u64(..)), Command::Press(hold)),
        1 => _ = game.world.command(holder, Key::new(random.u64(..)), Command::Release(hold)),
        2 => game.world.teleport(holder, [random.f32() * 5.0, 0.0, 0.0]).unwrap(),
        _ => {}
    }
    for _ in 0..2 {
        let spec = Spec::new(random.choice(game.rules.effects()).unwrap()).source(source).level(random.u8(1..4).into());
        let _ = game.world.apply(&spec, holder);
    }
}

#[test]
fn a_held_modifier_follows_a_tag_query_in_its_if() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    game.apply("live_if", a);
    assert_eq!(game.value(a, "ward"), 0.0);
    game.world.add_tag(a, game.tag("State.Hot")).unwrap();
    assert_eq!(game.value(a, "ward"), 3.0);
    game.world.remove_tag(a, game.tag("State.Hot")).unwrap();
    assert_eq!(game.value(a, "ward"), 0.0);
}
