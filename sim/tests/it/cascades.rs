//! Callbacks that change what is being walked, and cascades that would never end.

use portent_sim::*;

use crate::fixture::Game;

const GAME: &str = r#"
tags = { "State.A" = "", "State.Wet" = "", "Event.Ping" = "" }
attributes.stats = { count = { base = 0 }, attack = { base = 100 }, armor = { base = 10 } }
archetypes.unit = { attribute_sets = ["stats"], abilities = ["echo", "spin"] }
[effects]
deep = { on_execute = [{ attribute = "count", add = 1 }, { if = "self.count > 0", then = [{ apply = "deep" }] }] }
wide = { on_execute = [{ attribute = "count", add = 1 }, { if = "level < 6", then = [
  { apply = "wide", level = "level + 1" }, { apply = "wide", level = "level + 1" }, { apply = "wide", level = "level + 1" },
  { apply = "wide", level = "level + 1" }, { apply = "wide", level = "level + 1" }, { apply = "wide", level = "level + 1" },
  { apply = "wide", level = "level + 1" }, { apply = "wide", level = "level + 1" }] }] }
flicker = { duration = "infinite", grants_tags = ["State.A"], active_while = { none = ["State.A"] } }
doubling = { duration = "infinite", modifiers = [{ attribute = "attack", add = "self.attack" }] }
mirror = { duration = "infinite", modifiers = [{ attribute = "attack", add = "source.attack / 2" }] }
dusty = { duration = "infinite", remove_when = { any = ["State.Wet"] }, on_end = [{ attribute = "count", add = 1 }] }
tether = { duration = "infinite", if_source_gone = "remove", on_end = [{ attribute = "count", add = 1 }] }
suicidal = { duration = "infinite", period = "1s", grants_tags = ["State.A"], on_execute = [{ remove = "suicidal" }, { attribute = "count", add = 1 }] }
broken = { modifiers = [{ attribute = "attack", add = "1 / self.count" }, { attribute = "armor", add = 1 }] }
[abilities]
echo = { triggers = [{ event = "Event.Ping", if = "self.count >= 0" }], instancing = "per_activation", max_runs = 32, grants_tags = ["State.A"], on_end = [{ if = "self.count >= 0", then = [{ event = "Event.Ping" }] }] }
spin = { grants_tags = ["State.A"], do = [{ go = "again" }], states.again = { do = [{ if = "self.count >= 0", then = [{ go = "again" }] }] } }
"#;

#[test]
fn a_cascade_that_is_too_deep_or_too_wide_is_cut_and_reported_once() {
    for (effect, counts) in [("deep", 10.0..48.0), ("wide", 1000.0..20_000.0)] {
        let mut game = Game::new(GAME);
        let a = game.spawn();
        game.apply(effect, a);
        assert_eq!(game.faults(), [Fault::Cascade]);
        assert!(counts.contains(&game.value(a, "count")), "{effect}: {}", game.value(a, "count"));
        // The next cascade has its whole budget.
        game.add(a, "armor", 1.0);
        assert_eq!((game.value(a, "armor"), game.faults()), (11.0, vec![]));
    }
}

#[test]
fn a_cut_cascade_leaves_no_run_or_tag_behind() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    game.world.send(a, &Signal::new(game.tag("Event.Ping"))).unwrap();
    game.activate(a, "spin").unwrap();
    assert_eq!(game.faults(), [Fault::Cascade; 2]);
    assert_eq!((game.entity(a).runs().count(), game.entity(a).tags().count()), (0, 0));
}

#[test]
fn conditions_that_chase_each_other_are_cut_and_reported() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    let handle = game.apply("flicker", a).unwrap();
    assert!(game.faults().contains(&Fault::Cycle));
    assert_eq!(game.entity(a).has_tag(game.tag("State.A")), !game.world.effect(handle).unwrap().is_inhibited());
    game.world.remove_effect(handle, None);
    assert_eq!(game.entity(a).tags().count(), 0);
}

#[test]
fn the_effect_that_closes_a_cycle_of_live_values_keeps_its_first_value() {
    let mut game = Game::new(GAME);
    let (a, b, c) = (game.spawn(), game.spawn(), game.spawn());
    game.apply("doubling", a);
    assert_eq!((game.value(a, "attack"), game.faults()), (200.0, vec![Fault::Cycle]));
    game.add(a, "attack", 1.0);
    assert_eq!(game.value(a, "attack"), 201.0);

    game.world.apply(&game.spec("mirror").source(b), c).unwrap();
    assert_eq!(game.faults(), []);
    game.world.apply(&game.spec("mirror").source(c), b).unwrap();
    assert_eq!((game.value(b, "attack"), game.value(c, "attack"), game.faults()), (175.0, 187.5, vec![Fault::Cycle]));
}

#[test]
fn many_removals_at_once_are_not_taken_for_a_deep_cascade() {
    let mut game = Game::new(GAME);
    let (a, source) = (game.spawn(), game.spawn());
    (0..200).for_each(|_| _ = game.apply("dusty", a));
    game.world.add_tag(a, game.tag("State.Wet")).unwrap();
    assert_eq!((game.value(a, "count"), game.entity(a).effects().count()), (200.0, 0));

    let tethered: Vec<_> = (0..200).map(|_| game.spawn()).collect();
    tethered.iter().for_each(|&it| _ = game.world.apply(&game.spec("tether").source(source), it));
    game.world.despawn(source).unwrap();
    assert!(tethered.iter().all(|&it| game.value(it, "count") == 1.0));
    assert_eq!(game.faults(), []);
}

#[test]
fn an_effect_may_remove_itself_while_it_is_being_applied() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    assert_eq!(game.apply("suicidal", a), None);
    game.steps(60);
    assert_eq!((game.value(a, "count"), game.entity(a).tags().count()), (1.0, 0));
}

#[test]
fn a_step_that_is_not_finite_is_skipped_and_reported_with_its_effect() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    game.apply("broken", a);
    assert_eq!((game.value(a, "attack"), game.value(a, "armor")), (100.0, 11.0));
    let fault = game.events().into_iter().find(|event| event.kind == EventKind::Fault(Fault::NotFinite)).unwrap();
    assert_eq!(fault.cause.effect, game.rules.effect("broken"));
}

#[test]
fn an_effect_past_the_limit_of_an_entity_is_refused() {
    let mut game = Game::new("archetypes.unit = {}\neffects.mark = { duration = \"infinite\" }");
    let a = game.spawn();
    (0..1024).for_each(|_| _ = game.apply("mark", a));
    assert_eq!(game.world.apply(&game.spec("mark"), a), Err(Refusal::Limit));
    assert_eq!(game.faults(), [Fault::Limit]);
}
