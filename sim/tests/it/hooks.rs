//! The seven hooks on an attribute set.

use std::sync::mpsc;

use portent_sim::*;

use crate::fixture::Game;

const GAME: &str = r#"
extensions.guard = "server"
attributes.vitals = { health = { base = 100, min = 0, max = 150 }, ext.guard = { cap = 30 } }
attributes.other = { mana = { base = 100 } }
archetypes.unit = { attribute_sets = ["vitals", "other"] }
[effects]
blow = { modifiers = [{ attribute = "health", add = -500 }, { attribute = "health", multiply = 0 }, { attribute = "mana", multiply = 0 }] }
small = { duration = "infinite", modifiers = [{ attribute = "health", add = 10.25 }] }
large = { duration = "infinite", modifiers = [{ attribute = "health", add = 20.25 }] }
"#;

fn game(hooks: impl AttributeHooks + 'static) -> (Game, EntityId) {
    let mut game = Game::extended(GAME, &Extensions::new().hooks("guard", hooks));
    let unit = game.spawn();
    (game, unit)
}

#[test]
fn before_execute_changes_or_vetoes_a_modifier_of_its_set_alone() {
    struct Guard;
    impl AttributeHooks for Guard {
        fn before_execute(
            &self,
            scope: &Scope<'_>,
            _: AttributeId,
            operation: Operation,
            magnitude: f32,
        ) -> Option<f32> {
            (operation == Operation::Add).then(|| magnitude.max(-scope.number("cap").unwrap()))
        }
    }
    let (mut game, a) = game(Guard);
    game.apply("blow", a);
    assert_eq!((game.value(a, "health"), game.value(a, "mana")), (70.0, 0.0));
}

#[test]
fn the_before_hooks_change_what_is_stored_within_the_bounds() {
    struct Guard;
    impl AttributeHooks for Guard {
        fn before_base_change(&self, _: &Scope<'_>, _: AttributeId, new: f32) -> f32 {
            if new == 0.0 { 1.0 } else { new * 2.0 }
        }

        fn before_change(&self, _: &Scope<'_>, _: AttributeId, new: f32) -> f32 {
            new.floor()
        }
    }
    let (mut game, a) = game(Guard);
    game.add(a, "health", -1.0);
    assert_eq!(game.value(a, "health"), 150.0);
    game.apply("blow", a);
    game.apply("small", a);
    assert_eq!((game.entity(a).base(game.attribute("health")), game.value(a, "health")), (Some(1.0), 11.0));
}

#[test]
fn the_after_hooks_see_clamped_values_and_may_change_the_world() {
    struct Guard(mpsc::Sender<String>);
    impl AttributeHooks for Guard {
        fn after_execute(
            &self,
            scope: &mut ScopeMut<'_>,
            attribute: AttributeId,
            operation: Operation,
            magnitude: f32,
        ) {
            let now = scope.read().world().entity(scope.read().holder()).unwrap().attribute(attribute).unwrap();
            self.0.send(format!("{} {magnitude} left {now}", operation.name())).unwrap();
        }

        fn after_base_change(&self, scope: &mut ScopeMut<'_>, _: AttributeId, old: f32, new: f32) {
            self.0.send(format!("base {old} to {new} by {}", scope.read().source().unwrap())).unwrap();
        }

        fn after_change(&self, scope: &mut ScopeMut<'_>, _: AttributeId, old: f32, new: f32) {
            let (holder, mana) = (scope.read().holder(), scope.read().rules().attribute("mana").unwrap());
            scope.world_mut().modify(holder, mana, Operation::Add, old - new, None).unwrap();
        }
    }
    let (sender, heard) = mpsc::channel();
    let (mut game, a) = game(Guard(sender));
    game.world.apply(&game.spec("blow").source(a), a).unwrap();
    game.apply("small", a);
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), ["add -500 left 0", "multiply 0 left 0", "base 100 to 0 by #1"]);
    assert_eq!(game.value(a, "mana"), 100.0 - 10.25);
}

#[test]
fn a_hook_chooses_which_modifiers_count() {
    struct OnlyTheBest;
    impl AttributeHooks for OnlyTheBest {
        fn counts(&self, _: &Scope<'_>, _: AttributeId, modifier: &Contribution, all: &[Contribution]) -> bool {
            all.iter().all(|other| other.magnitude <= modifier.magnitude)
        }
    }
    let (mut game, a) = game(OnlyTheBest);
    game.apply("small", a);
    let large = game.apply("large", a).unwrap();
    assert_eq!(game.value(a, "health"), 120.25);
    assert_eq!(
        game.world.explain(a, game.attribute("health")).unwrap().modifiers[0].standing,
        ModifierStanding::LeftOut
    );
    game.world.remove_effect(large, None);
    assert_eq!(game.value(a, "health"), 110.25);
}
