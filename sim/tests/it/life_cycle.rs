//! What is reported, in which order, and with which cause.

use portent_sim::{internal::AbilityChangeInternal, *};

use crate::fixture::Game;

const GAME: &str = r#"
tags = { "State.Wet" = "", "State.Dead" = "" }
[attributes.stats]
health = { base = 100, min = 0 }
strength = { base = 10 }
attack = { base = 10 }
damage = { meta = true, on_execute = [{ attribute = "health", add = "-value / 2" }] }
[archetypes.unit]
attribute_sets = ["stats"]
abilities = ["ignite"]
[effects]
burn = { duration = "2s", period = "1s", modifiers = [{ attribute = "damage", add = 4 }], stacking = { by = "target", limit = 2, period = "keep" }, active_while = { none = ["State.Wet"] }, requires = { none = ["State.Dead"] } }
scaling = { duration = "infinite", modifiers = [{ attribute = "attack", add = "self.strength" }] }
might = { duration = "infinite", modifiers = [{ attribute = "strength", add = 5 }, { attribute = "attack", add = 1 }, { attribute = "attack", add = 1 }] }
nothing = { modifiers = [{ attribute = "health", add = 5 }, { attribute = "health", add = -5 }] }
[abilities.ignite]
cost = { strength = 1 }
do = [{ apply = "burn", to = "target" }]
"#;

fn changes_of_effects(events: &[Event]) -> Vec<EffectChange> {
    let changes = events.iter().filter_map(|event| match &event.kind {
        EventKind::Effect { change, .. } => Some(change.clone()),
        _ => None,
    });
    changes.collect()
}

#[test]
fn each_step_of_an_effects_life_is_reported_with_its_source_ability_and_key() {
    let mut game = Game::new(GAME);
    let (source, target, wet) = (game.spawn(), game.spawn(), game.tag("State.Wet"));
    let ignite = Command::ActivateAt(game.ability("ignite"), Target::Entity(target));
    game.world.command(source, Key::new(1), ignite).result.unwrap();
    game.steps(15);
    game.world.command(source, Key::new(1), ignite).result.unwrap();
    game.world.add_tag(target, wet).unwrap();
    game.steps(15);
    game.world.remove_tag(target, wet).unwrap();
    game.steps(60);
    game.world.add_tag(target, game.tag("State.Dead")).unwrap();
    game.world.command(source, Key::new(1), ignite).result.unwrap();

    let executed = |amount: f32| {
        EffectChange::Executed(
            [(game.attribute("damage"), amount), (game.attribute("health"), -amount / 2.0)].into_iter().collect(),
        )
    };
    let expected = [
        EffectChange::Applied,
        executed(4.0),
        EffectChange::Applied,
        EffectChange::StacksChanged { old: 1, new: 2 },
        EffectChange::TimeChanged { remaining: 2.0 },
        EffectChange::Inhibited,
        EffectChange::Resumed,
        executed(8.0),
        EffectChange::Removed(Removal::Expired),
        EffectChange::Refused(Refusal::ForbiddenTag(game.tag("State.Dead"))),
    ];
    let events = game.events();
    assert_eq!(changes_of_effects(&events), expected);
    for event in events.iter().filter(|event| matches!(event.kind, EventKind::Effect { .. })) {
        let Cause { source: by, ability, key, .. } = event.cause;
        assert_eq!(
            (event.entity, by, ability, key),
            (target, Some(source), game.rules.ability("ignite"), Some(Key::new(1)))
        );
    }
}

#[test]
fn one_operation_gives_one_change_event_with_its_cause_and_no_change_gives_none() {
    let mut game = Game::new(GAME);
    let (a, b) = (game.spawn(), game.spawn());
    game.apply("scaling", a);
    game.events();
    game.world.apply(&game.spec("might").source(b), a).unwrap();
    game.apply("nothing", a);
    let changes = game.events().into_iter().filter_map(|event| match event.kind {
        EventKind::AttributeChanged { attribute, old, new } => {
            Some((attribute, old, new, event.cause.source, event.cause.effect))
        }
        _ => None,
    });
    let (might, strength, attack) = (game.rules.effect("might"), game.attribute("strength"), game.attribute("attack"));
    assert_eq!(
        changes.collect::<Vec<_>>(),
        [(strength, 10.0, 15.0, Some(b), might), (attack, 20.0, 27.0, Some(b), might)]
    );
}

#[test]
fn every_change_of_a_tags_count_is_reported_for_it_and_its_ancestors() {
    let mut game = Game::new(GAME);
    let (a, [state, wet, dead]) = (game.spawn(), ["State", "State.Wet", "State.Dead"].map(|name| game.tag(name)));
    game.events();
    game.world.add_tag(a, wet).unwrap();
    game.world.add_tag(a, dead).unwrap();
    game.world.remove_tag(a, wet).unwrap();
    let expected = [(wet, 0, 1), (state, 0, 1), (dead, 0, 1), (state, 1, 2), (wet, 1, 0), (state, 2, 1)];
    let kinds: Vec<_> = game.events().into_iter().map(|event| event.kind).collect();
    assert_eq!(kinds, expected.map(|(tag, old, new)| EventKind::TagChanged { tag, old, new }));
}

#[test]
fn a_run_reports_its_start_its_commit_and_its_end_and_a_refusal_names_its_cause() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    game.add(a, "strength", -9.0);
    game.events();
    game.activate(a, "ignite").unwrap();
    let refusal = game.activate(a, "ignite").unwrap_err();
    assert_eq!(refusal.describe(&game.rules), "the cost cannot be paid: strength");
    let changes = game.events().into_iter().filter_map(|event| match event.kind {
        EventKind::Ability { change, .. } => Some(change),
        _ => None,
    });
    let ended = AbilityChange::ended(false);
    assert_eq!(
        changes.collect::<Vec<_>>(),
        [AbilityChange::Activated, AbilityChange::Committed, ended, AbilityChange::Refused(refusal)]
    );
}

#[test]
fn a_change_between_two_steps_belongs_to_the_next_tick() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    game.steps(4);
    game.events();
    game.add(a, "health", -1.0);
    game.world.begin_tick();
    game.add(a, "health", -1.0);
    assert_eq!(game.events().iter().map(|event| event.tick).collect::<Vec<_>>(), [Tick::new(5); 4]);
}

#[test]
fn a_despawn_reports_its_effects_as_removed_before_itself() {
    let mut game = Game::new(GAME);
    let a = game.spawn();
    game.apply("might", a);
    game.events();
    game.world.despawn(a).unwrap();
    let events = game.events();
    assert_eq!(changes_of_effects(&events), [EffectChange::Removed(Removal::Despawned)]);
    assert_eq!(events.last().unwrap().kind, EventKind::Despawned);
}

#[test]
fn a_cost_or_cooldown_effect_that_lacks_a_caller_value_refuses_the_activation() {
    let mut game = Game::new(
        r#"
        attributes.stats.mana = { base = 100 }
        archetypes.unit = { attribute_sets = ["stats"], abilities = ["paid", "cooled"] }
        effects.price = { modifiers = [{ attribute = "mana", add = "-caller.amount" }] }
        effects.rest = { duration = "caller.amount" }
        abilities = { paid = { cost = { effect = "price" } }, cooled = { cooldown = { effect = "rest" } } }
        "#,
    );
    let (a, missing) = (game.spawn(), Err(Refusal::MissingCaller(game.rules.caller("amount").unwrap())));
    assert_eq!([game.activate(a, "paid"), game.activate(a, "cooled")], [missing; 2]);
}
