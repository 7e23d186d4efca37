//! A cycle with no condition and no delay in it is an error, and any other is not.

use portent_content::Severity::Error;

use crate::folder::{Folder, assert_each_causes, assert_refused};

#[test]
fn a_cycle_that_nothing_can_stop_is_refused() {
    assert_each_causes(
        Error,
        r#"
        effects.§a.on_apply = [{ apply = "a" }] => this never ends: effect `a` → effect `a`
        effects = { §a.on_execute = [{ apply = "b", to = "target" }], b = { duration = 1, children = ["a"] } } => effect `b` → effect `a`
        effects.§a = { duration = 1, period = 1, on_execute = [{ apply = "a" }] } => this never ends
        effects.§a.modifiers = [{ attribute = "m", add = 1 }] ¶ attributes.more.m = { meta = true, on_execute = [{ apply = "a", to = "source" }] } => attribute `m`
        abilities.§a = { do = [{ go = "b" }], states.b.do = [{ go = "start" }] } => state `start` of `a` → state `b` of `a`
        abilities.§a.on_end = [{ activate = "a" }] => ability `a` → ability `a`
        abilities.§a = { retrigger = true, triggers = [{ event = "Event" }], do = [{ event = "Event.Hit.Melee" }] } => event `Event`
        effects = { a.extends = §"b", b.extends = "a" } => this effect extends itself: `a` → `b` → `a`
        abilities.a.extends = §"a" => this ability extends itself
        attributes.more = { §a.max = "b", b.min = "a" } => bounded by itself: `a` → `b` → `a`
        "#,
    );
}

#[test]
fn a_condition_or_a_delay_makes_a_cycle_legal() {
    for text in [
        r#"effects.a.on_apply = [{ if = "self.health > 0", then = [{ apply = "a" }] }]"#,
        r#"effects.a = { chance = 0.5, on_apply = [{ apply = "a" }] }"#,
        r#"effects.a = { requires.none = ["State"], on_apply = [{ apply = "a" }] }"#,
        r#"effects.a.on_apply = [{ find.sphere = 5 }, { apply = "a", to = "target" }]"#,
        r#"effects.a = { duration = 1, on_expire = [{ apply = "a" }] }"#,
        r#"effects.a = { duration = 1, period = 1, execute_on_apply = false, on_execute = [{ apply = "a" }] }"#,
        r#"abilities.a.on = [{ after = 1, do = [{ go = "start" }] }]"#,
        r#"abilities.a = { cost.health = 1, do = ["commit", { go = "start" }] }"#,
        r#"abilities.a = { cooldown = 1, on_end = [{ activate = "a" }] }"#,
        r#"abilities.a = { on = [{ after = 1, do = ["end"] }], on_end = [{ activate = "a" }] }"#,
        // It is already running when its own event arrives.
        r#"abilities.a = { triggers = [{ event = "Event" }], do = [{ event = "Event" }] }"#,
    ] {
        let report = Folder::over_base(text).check();
        assert_eq!(report.errors(), 0, "{text}\n{report}");
    }
}

#[test]
fn a_long_cycle_is_found_without_recursion_and_told_briefly() {
    const LENGTH: usize = 10_000;
    let link = |n| format!("effects.e{n}.on_apply = [{{ apply = 'e{}' }}]\n", (n + 1) % LENGTH);
    assert_refused(&Folder::over_base(&(0..LENGTH).map(link).collect::<String>()).check(), "`e7` → … → effect `e0`");
}
