//! The usual traps are pointed out, and the game still loads.

use portent_content::Severity::Warning;

use crate::folder::{Folder, assert_each_causes};

#[test]
fn an_unused_name_is_a_warning() {
    assert_each_causes(
        Warning,
        r#"
        tags.§"State.Wet" = "" => tag `State.Wet` is never used
        curves.§a.keys = [[1, 1]] => curve `a` is never used
        attributes.§more = {} => attribute set `more` is never used
        attributes.more.§a = {} => attribute `a` is never used
        effects.§a = {} => effect `a` is never used
        abilities.§a = {} => ability `a` is never used
        timelines.§a.length = 1 => timeline `a` is never used
        spawns.§a = { speed = 1, range = 1 } => spawn `a` is never used
        extensions.§a = "shared" => extension `a` is never used
        effects.a.on_apply = [{ let = §"n", value = 1 }] => `let` name `n` is never used
        effects.a = { chance = "caller.luck", caller.§lukc = 1 } => nothing reads `caller.lukc`; did you mean `luck`?
        "#,
    );
}

#[test]
fn a_use_by_a_descendant_a_scenario_or_a_tag_query_counts() {
    let game = r#"
        game.format = 1
        tags = { "Skill" = "", "Skill.Roll" = "" }
        abilities.roll.tags = ["Skill.Roll"]
        effects.teach.on_apply = [{ grant = { any = ["Skill.Roll"] } }]
        archetypes.hero = {}
        scenarios.s.entities.a = "hero"
        scenarios.s.steps = [{ at = 0, apply = "teach", to = "a" }, { at = 0, expect = { "count(a)" = 1 } }]
    "#;
    assert_eq!(Folder::new().with("game.toml", game).check().to_string(), "0 errors, 0 warnings");
}

#[test]
fn a_key_that_can_do_nothing_is_a_warning() {
    assert_each_causes(
        Warning,
        r#"
        effects.a = { duration = 1, modifiers = [{ attribute = §"damage", add = 1 }] } => lasting modifier on meta attribute
        effects.a.grants_tags = §["State"] => `grants_tags` does nothing without a `duration`
        effects.a = { duration = 1, on_execute = §[{ cue = "Cue" }] } => does nothing without a `period`
        effects.a = { duration = 1, if_resumed = §"reset" } => does nothing without a `period`
        effects.a = { duration = 1, overflow = §{ deny = true } } => does nothing without `stacking`
        effects.a.modifiers = [{ attribute = "armor", add = 1, channel = §1 }] => a modifier that changes the base
        attributes.more.a.on_min = §[] => never runs without a `min`
        attributes.more.a = { max = 1, if_max_changes = §"keep_ratio" } => unless `max` names an attribute
        attributes.more.§a = { min = 1 } => outside its bounds
        abilities.a.while_active = §["stun"] => ends as soon as it starts, before its `while_active` matters
        abilities.a = { while_active = §["stun"], do = ["end"], on = [{ after = 1 }] } => ends as soon as it starts
        abilities.§a.do = [{ play = "swing" }] => which stops its timeline or motion
        abilities.a = { while_active = [§"zap"], on = [{ after = 1 }] } => is instant, so it is not taken back
        abilities.a = { cooldown = 1, commit = §"manual" } => never commits
        abilities.a.states.§b = {} => nothing goes to state `b`
        abilities.a.do = ["end", §{ cue = "Cue" }] => this never runs
        abilities.a.do = [{ if = 1, then = [], to = §"target" }] => `to` does nothing here
        abilities.§a.on = [{ target = "confirmed" }] => has no `targeting`
        spawns.§a.radius = 1 => never ends
        room.spawn_points = [§[0, 0, 101]] => off the floor
        scenarios.§a.steps = [] => expects nothing
        "#,
    );
}

#[test]
fn a_definition_that_others_extend_may_be_only_half_of_one() {
    let text = r#"
        effects.half = { period = 1, grants_tags = ["State"] }
        effects.whole = { extends = "half", duration = 3 }
        abilities.half.while_active = ["whole"]
        abilities.whole = { extends = "half", on = [{ after = 1, do = ["end"] }] }
    "#;
    let report = Folder::over_base(text).check();
    assert!(report.diagnostics().iter().all(|warning| warning.message().contains("never used")), "{report}");
}

#[test]
fn a_game_that_names_no_format_loads_with_a_warning() {
    let report = Folder::new().with("game.toml", "archetypes.hero = {}").check();
    assert_eq!((report.errors(), report.warnings()), (0, 1));
    assert!(report.to_string().contains("add `format = 1`"));
}
