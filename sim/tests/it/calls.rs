//! The world's public calls.

use std::sync::Arc;

use portent_sim::{internal::EventKindInternal, *};

use crate::fixture::{Game, rules};

const GAME: &str = r#"
tags = { "State.Wet" = "", "Event.Hit" = "", "Cue.Flash" = "", "Kind.Fire" = "" }
attributes.stats = { health = { base = 100, min = 0, max = 120 }, attack = { base = 10 }, speed = { base = 6, penalties = "strongest" } }
archetypes.unit = { attribute_sets = ["stats"], avatar = { radius = 0.5, height = 2, speed = "speed" } }
spawns.bolt = { speed = 30, range = 20, radius = 0.1, on_hit = [{ apply = "wound", to = "target" }] }
[effects]
wound = { modifiers = [{ attribute = "health", add = "-caller.amount * level" }] }
frozen = { modifiers = [{ attribute = "health", add = "-snapshot(source.attack)" }] }
live = { modifiers = [{ attribute = "health", add = "-source.attack" }] }
soak = { duration = "2s", grants_tags = ["State.Wet"], stacking = { by = "target", limit = 5 } }
slow = { duration = "infinite", modifiers = [{ attribute = "speed", multiply = "caller.amount" }] }
boots = { duration = "infinite", modifiers = [{ attribute = "speed", add = 2 }], active_while = { none = ["State.Wet"] } }
rust = { duration = "infinite", suppresses = ["boots"] }
flippers = { duration = "infinite", modifiers = [{ attribute = "speed", add = 1, if = "not has_tag(self, 'State.Wet')" }] }
root = { duration = "infinite", modifiers = [{ attribute = "speed", override = 0, channel = 1 }, { attribute = "speed", add = 3, channel = 1 }] }
[abilities]
channel = { on = [{ after = "9s" }], do = [{ attribute = "attack", add = "level" }] }
counter = { triggers = [{ event = "Event.Hit" }], do = [{ attribute = "health", add = "-event.magnitude", to = "instigator" }] }
"#;

fn amount(game: &Game, effect: &str, amount: f32) -> Spec {
    game.spec(effect).caller(game.rules.caller("amount").unwrap(), amount)
}

#[test]
fn a_spec_carries_its_level_caller_values_and_context() {
    let mut game = Game::new(GAME);
    let (a, b) = (game.spawn(), game.spawn());
    game.world.apply(&amount(&game, "wound", 5.0).level(3.0), a).unwrap();
    assert_eq!(game.value(a, "health"), 85.0);

    let spec = amount(&game, "slow", 0.5).source(b).source_object(77).hit([1.0, 2.0, 3.0]).payload(b"rune");
    let handle =
        game.world.apply(&spec.tag(game.tag("Kind.Fire")).ability(game.ability("channel")), a).unwrap().unwrap();
    assert_eq!(handle.holder(), a);
    let spec = game.world.effect(handle).unwrap().spec();
    assert_eq!(
        (spec.source(), spec.source_object(), spec.hit(), spec.payload()),
        (Some(b), 77, Some([1.0, 2.0, 3.0]), &b"rune"[..])
    );
    assert!(spec.has_tag(game.tag("Kind")) && spec.ability() == Some(game.ability("channel")));
}

#[test]
fn a_prepared_spec_keeps_its_snapshots_and_outlives_its_source() {
    let mut game = Game::new(GAME);
    let (target, source) = (game.spawn(), game.spawn());
    let [frozen, live] = ["frozen", "live"].map(|name| game.world.prepare(game.spec(name).source(source)).unwrap());
    game.add(source, "attack", 5.0);
    game.world.despawn(source).unwrap();
    game.steps(100);
    game.world.apply(&frozen, target).unwrap();
    assert_eq!(game.value(target, "health"), 90.0);
    game.world.apply(&live, target).unwrap();
    assert_eq!(game.value(target, "health"), 75.0);
}

#[test]
fn a_clone_of_the_world_does_not_keep_a_gone_source_readable() {
    let mut game = Game::new(GAME);
    let (target, source) = (game.spawn(), game.spawn());
    let clone = game.world.clone();
    let _of_the_clone = clone.prepare(game.spec("live").source(source)).unwrap();
    game.world.despawn(source).unwrap();
    game.steps(1);
    game.world.apply(&game.spec("live").source(source), target).unwrap();
    assert_eq!(game.value(target, "health"), 100.0);
}

#[test]
fn a_spec_that_was_prepared_before_the_clone_is_good_in_both_worlds() {
    let mut game = Game::new(GAME);
    let (target, source) = (game.spawn(), game.spawn());
    let live = game.world.prepare(game.spec("live").source(source)).unwrap();
    for mut world in [game.world.clone(), game.world] {
        world.despawn(source).unwrap();
        world.step();
        world.apply(&live, target).unwrap();
        assert_eq!(world.entity(target).unwrap().attribute(game.rules.attribute("health").unwrap()), Some(90.0));
    }
}

#[test]
fn a_handle_finds_its_effect_until_it_is_removed() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    let handle = game.world.apply(&game.spec("soak").stacks(3), a).unwrap().unwrap();
    assert_eq!(game.apply("soak", a), Some(handle));
    assert!(game.world.remove_effect(handle, Some(3)));
    game.world.set_remaining(handle, 0.5).unwrap();
    let effect = game.world.effect(handle).unwrap();
    assert_eq!((effect.stacks(), effect.remaining(), effect.duration()), (1, Some(0.5), Some(2.0)));
    game.steps(14);
    assert!(game.world.effect(handle).is_some());
    game.steps(1);
    assert!(!game.world.remove_effect(handle, None));
    assert_ne!(game.apply("soak", a), Some(handle));
}

#[test]
fn effects_can_be_removed_by_any_test() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    ["soak", "boots", "rust"].into_iter().for_each(|effect| _ = game.apply(effect, a));
    assert_eq!(game.world.remove_effects(a, |effect| effect.remaining().is_none()), 2);
    assert_eq!(game.entity(a).effects().map(|it| game.rules.effect_name(it.id())).collect::<Vec<_>>(), ["soak"]);
}

#[test]
fn a_loose_removal_leaves_the_count_that_an_effect_gives() {
    let mut game = Game::new(GAME);
    let (a, wet) = (game.spawn(), game.tag("State.Wet"));
    game.apply("soak", a);
    game.world.add_tag(a, wet).unwrap();
    assert_eq!(game.entity(a).tag_count(game.tag("State")), 2);
    (0..3).for_each(|_| game.world.remove_tag(a, wet).unwrap());
    assert_eq!(game.entity(a).tag_count(wet), 1);
}

#[test]
fn an_explanation_names_every_modifier_and_why_it_does_not_count() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    [0.9, 0.5].into_iter().for_each(|factor| _ = game.world.apply(&amount(&game, "slow", factor), a));
    ["boots", "flippers", "soak", "root"].into_iter().for_each(|effect| _ = game.apply(effect, a));
    let expected = "speed = 0
  base 6
  multiply 0.9 from slow (not the strongest penalty)
  multiply 0.5 from slow (not the strongest penalty)
  add 2 from boots (inhibited)
  add 0 from flippers (its `if` fails)
  override 0 from root in channel 1
  add 3 from root in channel 1 (overridden)";
    assert_eq!(game.world.explain(a, game.attribute("speed")).unwrap().describe(&game.rules), expected);
    game.add(a, "health", 50.0);
    let health = game.world.explain(a, game.attribute("health")).unwrap();
    assert_eq!(health.describe(&game.rules), "health = 120\n  base 120\n  at its maximum of 120");
}

#[test]
fn an_inhibited_effect_says_why() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    let boots = game.apply("boots", a).unwrap();
    let why = |game: &Game| game.world.inhibition(boots).map(|why| why.describe(&game.rules));
    assert_eq!(why(&game), None);
    game.apply("rust", a);
    assert_eq!(why(&game).unwrap(), "suppressed by rust");
    game.apply("soak", a);
    assert_eq!(why(&game).unwrap(), "`active_while` fails (a tag forbids it: State.Wet)");
}

#[test]
fn abilities_are_granted_started_cancelled_and_revoked() {
    let mut game = Game::new(GAME);
    let (a, channel) = (game.spawn(), game.ability("channel"));
    assert_eq!(game.activate(a, "channel"), Err(Refusal::NotGranted));
    game.world.grant(a, NewGrant::new(channel).level(4.0).source_object(9)).unwrap();
    assert_eq!(game.entity(a).grants().map(|it| (it.level, it.source_object)).collect::<Vec<_>>(), [(4.0, 9)]);
    game.activate(a, "channel").unwrap();
    assert_eq!((game.value(a, "attack"), game.activate(a, "channel")), (14.0, Err(Refusal::AlreadyRunning)));
    game.world.cancel(a, channel).unwrap();
    game.activate(a, "channel").unwrap();
    game.world.revoke(a, channel).unwrap();
    assert_eq!((game.entity(a).running(channel), game.entity(a).is_granted(channel)), (0, false));
}

#[test]
fn a_signal_reaches_triggers_and_a_cue_reaches_the_game() {
    let mut game = Game::new(GAME);
    let (a, b) = (game.spawn_at([1.0, 0.0, 2.0]), game.spawn());
    game.world.grant(a, NewGrant::new(game.ability("counter"))).unwrap();
    game.world.send(a, &Signal::new(game.tag("Event.Hit")).magnitude(7.0).instigator(b)).unwrap();
    assert_eq!(game.value(b, "health"), 93.0);
    let tag = game.tag("Cue.Flash");
    game.world.cue(a, tag, 2.0, Some(b)).unwrap();
    let cue = game.events().pop().unwrap();
    assert_eq!(cue.kind, EventKind::cue(tag, CuePhase::Burst, 2.0, Some([1.0, 0.0, 2.0])));
    assert!(cue.concerns(a) && cue.concerns(b));
}

#[test]
fn avatars_are_steered_pushed_teleported_found_and_shot() {
    let mut game = Game::new(GAME);
    let (a, b) = (game.spawn(), game.spawn());
    game.world.teleport(b, [10.0, 0.0, 0.0]).unwrap();
    game.world.push(b, [0.0, 0.0, 8.0], 0.25).unwrap();
    game.world.steer(a, [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]).unwrap();
    game.steps(10);
    game.world.steer(a, [0.0; 3], [0.0; 3]).unwrap();
    for (id, x) in [(a, 0.0), (b, 10.0)] {
        let place = game.entity(id).position().unwrap();
        assert!(place[0] == x && (place[2] - 2.0).abs() < 1e-4, "{place:?}");
    }
    assert_eq!(game.world.within([9.0, 1.0, 2.0], 30.0), [b, a]);
    assert_eq!(game.world.along([5.0, 1.0, 2.0], [20.0, 1.0, 2.0]), [b]);

    let bolt = NewSpawn::new(game.rules.spawn("bolt").unwrap(), [0.0, 1.0, 2.0]).toward([1.0, 0.0, 0.0]);
    game.world.launch(a, &bolt.level(2.0).caller(game.rules.caller("amount").unwrap(), 6.0)).unwrap();
    game.steps(9);
    assert_eq!((game.world.spawns().count(), game.value(b, "health")), (1, 100.0));
    game.steps(1);
    assert_eq!((game.world.spawns().count(), game.value(b, "health")), (0, 88.0));
}

#[test]
fn a_call_with_a_bad_argument_is_refused_and_changes_nothing() {
    let mut game = Game::new(GAME);
    let (a, health, nobody) = (game.spawn(), game.attribute("health"), EntityId::new(99));
    let (unit, wound, soak) =
        (game.rules.archetype("unit").unwrap(), amount(&game, "wound", f32::NAN), game.spec("soak"));
    let before = game.world.state_hash();
    let world = &mut game.world;
    let invalid = [
        world.spawn(NewEntity::new(ArchetypeId::from_index(9))).err(),
        world.spawn(NewEntity::new(unit).at([f32::NAN, 0.0, 0.0])).err(),
        world.apply(&Spec::new(EffectId::from_index(99)), a).err(),
        world.apply(&wound, a).err(),
        world.apply(&soak.clone().stacks(0), a).err(),
        world.apply(&soak.clone().payload(&[0; 65]), a).err(),
        world.modify(a, health, Operation::Add, f32::INFINITY, None).err(),
        world.add_tag(a, TagId::from_index(99)).err(),
        world.activate(a, AbilityId::from_index(99), None).err(),
        world.teleport(a, [1e9, 0.0, 0.0]).err(),
        world.command(a, Key::new(1), Command::Press(InputId::from_index(70))).result.err(),
    ];
    assert_eq!(invalid, [Some(Refusal::Invalid); 11]);
    assert_eq!(world.apply(&soak, nobody), Err(Refusal::NoSuchEntity));
    assert_eq!(world.despawn(nobody), Err(Refusal::NoSuchEntity));
    assert_eq!(world.state_hash(), before);
}

/// A floor at a height of 5 m.
struct Plateau;

impl Level for Plateau {
    fn slide(&self, [x, y, z]: [f32; 3], by: [f32; 3], _: f32, _: f32) -> Slide {
        Slide::to([x + by[0], (y + by[1]).max(5.0), z + by[2]]).grounded(y + by[1] <= 5.0)
    }

    fn cast(&self, _: [f32; 3], _: [f32; 3], _: f32) -> Option<f32> {
        Some(0.5)
    }
}

#[test]
fn a_games_own_level_replaces_the_floor() {
    let rules = rules(GAME);
    let mut game = Game { world: World::builder(&rules).level(Arc::new(Plateau)).build().unwrap(), rules };
    let a = game.spawn_at([500.0, 8.0, 0.0]);
    game.steps(30);
    assert_eq!((game.entity(a).position(), game.entity(a).is_grounded()), (Some([500.0, 5.0, 0.0]), true));
    assert_eq!(game.world.along([490.0, 6.0, 0.0], [505.0, 6.0, 0.0]), []);
    assert_eq!(game.world.along([495.0, 6.0, 0.0], [515.0, 6.0, 0.0]), [a]);
}
