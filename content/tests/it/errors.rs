//! Each mistake gives one error, at its place, that names the cause.

use portent_content::Severity::Error;

use crate::folder::{Folder, assert_each_causes, of_severity};

#[test]
fn an_unknown_name_comes_with_the_nearest_valid_one() {
    assert_each_causes(
        Error,
        r#"
        §efects.a = {} => unknown key `efects`; did you mean `effects`?
        effects.a = { §duraton = 1 } => did you mean `duration`?
        effects.a = { on_apply = [{ §aply = "zap" }] } => did you mean `apply`?
        effects.a = { modifiers = [{ §atribute = "health", add = 1 }] } => did you mean `attribute`?
        effects.a = { modifiers = [{ attribute = §"helth", add = 1 }] } => unknown attribute `helth`; did you mean `health`?
        effects.a = { tags = [§"Stun"] } => did you mean `State.Debuff.Stun`?
        effects.a = { removes = [§"Stun"] } => unknown effect `Stun`; did you mean `stun`?
        effects.a = { extends = §"stunn" } => did you mean `stun`?
        effects.a = { duration = 1, if_source_gone = §"destroy" } => expected `keep` or `remove`
        effects.a = { duration = 1, blocks_inputs = [§"dodg"] } => unknown input `dodg`; did you mean `dodge`?
        effects.a = { on_apply = [{ apply = "zap", to = §"taget" }] } => unknown role `taget`; did you mean `target`?
        effects.a = { ext.§gat = {} } => unknown extension `gat`; did you mean `gate`?
        abilities.a = { do = [{ go = §"nxt" }], states.next = {} } => unknown state `nxt`; did you mean `next`?
        abilities.a = { do = [§"comit"] } => did you mean `commit`?
        abilities.a = { do = [{ move = "face", toward = §"inpt" }] } => did you mean `input`?
        archetypes.a = { attribute_sets = [§"vital"], values = { health = 1 } } => did you mean `vitals`?
        room = { teams = ["red"], spawn_points = { §rde = [] } } => unknown team `rde`; did you mean `red`?
        "#,
    );
}

#[test]
fn a_name_is_defined_once_in_the_whole_game() {
    assert_each_causes(
        Error,
        r#"
        effects.§stun = {} => effect `stun` is defined twice; the first is at
        effects.a = {} ¶ effects.§a = {} => `a` is defined twice
        tags.§"state.dead" = "" => tag `state.dead` is defined twice
        attributes.more.§health = {} => attribute `health` is defined twice
        §game.name = "again" => `[game]` is defined twice
        abilities.a.states.§start = {} => state `start` is defined twice
        room.teams = ["red", §"red"] => team `red` is defined twice
        curves.a.keys = [[1, 1], §[1, 2]] => level 1 is given twice
        "#,
    );
}

#[test]
fn a_value_must_be_of_the_right_kind_and_in_range() {
    assert_each_causes(
        Error,
        r#"
        effects.a.duration = §3s => invalid TOML
        effects.a.duration = §“3s” => use plain spaces and straight quotes
        effects.a.tags = ["State" ¶ §[effects.b] ¶ duration = 1 ¶ [effects.c] => a bracket is left open above
        effects.a.tags = [ ¶ "State" ¶ §"Cue", ¶ ] => missing comma
        effects.a = §3 ¶ effects.b.removes = ["a"] => expected a table, found a whole number
        effects.a.tags = §"State" => put it in brackets
        tags.§State.Wet = "" => a key with a dot in it needs quotes
        tags.§"State..Wet" = "" => has an empty part
        effects.§"" = {} => is empty
        attributes.more.§"max health" = {} => could not spell
        attributes.more.a.base = §nan => too large, or is not a number
        attributes.more.a.base = §1e39 => too large
        attributes.more.a.base = §"random()" => must be known when the game loads
        attributes.more.§a = { min = 2, max = 1 } => the minimum of `a` is over its maximum
        curves.§a.keys = [] => has no keys
        curves.a.keys = [[1, 1], §[1, 2, 3]] => expected a list of 2, found one of 3
        effects.a.chance = §50 => expected from 0 to 1, found 50
        effects.a.duration = §"-1s" => expected a time from 0 to 49 days
        effects.a = { duration = 1, period = §0 } => a time from 1 ms
        effects.a = { duration = 1, stacking.limit = §0 } => a whole number from 1 to 1000000
        effects.a = { duration = 1, stacking = { expire = "each", limit = §257 } } => from 1 to 256
        effects.a.modifiers = [{ attribute = "health", add = 1, channel = §10 }] => from 0 to 9
        effects.a.modifiers = [§{ add = 1 }] => the key `attribute` is missing
        effects.a.modifiers = [§{ attribute = "health" }] => expected `add`, `multiply`
        effects.a.modifiers = [{ attribute = "health", add = 1, §divide = 2 }] => cannot have both `add` and `divide`
        effects.a.requires = §"State.Dead" => a tag by itself is not a condition
        abilities.a.cost.health = §-1 => expected 0 or more
        abilities.a.triggers = [{ granted = §false }] => expected true
        timelines.a = { length = 1, marks = [{ at = §2, event = "Event" }] } => expected from 0 to 1
        archetypes.a.avatar.radius = §0 => expected more than 0
        room.floor = §{ min = [0, 0], max = [0, 1] } => `min` must be under `max`
        room.boxes = [§{ min = [0, 0, 0], max = [1, 1e6, 1] }] => over the limit of 100000 m
        "#,
    );
}

#[test]
fn keys_that_contradict_each_other_are_refused() {
    assert_each_causes(
        Error,
        r#"
        effects.a.period = §1 => an instant effect has no period
        attributes.more.a = { meta = true, min = §0 } => a meta attribute stores nothing
        attributes.more.§a.max = "damage" => it cannot be a bound
        archetypes.a = { values.§health = 1 } => add `vitals` to its `attribute_sets`
        archetypes.a = { extends = "hero", values.§damage = 1 } => a meta attribute stores nothing
        abilities.a.cost.effect = §"stun" => a cost must be instant
        abilities.a.cost = §{ effect = "zap", health = 1 } => and not both
        abilities.a.cooldown.effect = §"zap" => a cooldown must last
        abilities.a.max_runs = §2 => takes no `max_runs`
        abilities.a = { instancing = "stateless", §states.b = {} } => takes no `states`
        abilities.a = { instancing = "stateless", do = [{ let = §"n", value = 1 }] } => takes no `let`
        abilities.a = { net = "local_only", cooldown = §1 } => takes no `cooldown`
        abilities.a = { net = "local_only", grants_tags = §["State"] } => takes no `grants_tags`
        abilities.a = { net = "local_only", do = [{ if = true, then = [§{ apply = "zap" }] }] } => may only wait and cue
        abilities.a.do = [{ find = { sphere = 1, ray = §2 } }] => has one shape
        abilities.a.do = [{ find = §{ cone = 60 } }] => a cone needs a `range`
        abilities.a.do = [{ find = { sphere = 1, turn = §2 } }] => takes no `turn`
        abilities.a.do = [{ move = §"dash", speed = 1 }] => a dash needs a `duration`
        abilities.a.do = [{ move = "jump", speed = 1, toward = §"aim" }] => a jump takes no `toward`
        abilities.a.do = [{ move = §"teleport" }] => needs a `distance`
        abilities.a.do = [{ ext = §{ gate = {}, secret = {} } }] => expected one extension
        effects.a.ext.gate = {} ¶ abilities.a.do = [{ ext.§gate = {} }] => is an action here, but a component elsewhere
        spawns.§a = {} => an area needs a `radius`
        spawns.a = { radius = 1, duration = 1, on_hit = §[] } => takes no `on_hit`
        spawns.a = { speed = 1, range = 1, while_inside = §["stun"] } => takes no `while_inside`
        "#,
    );
}

#[test]
fn a_word_is_allowed_only_where_it_has_a_meaning() {
    assert_each_causes(
        Error,
        r#"
        effects.a.on_apply = [§"end"] => `end` has no meaning in an effect; it belongs in an ability
        effects.a.on_apply = [§"commit_cost"] => `commit_cost` has no meaning
        effects.a.on_apply = [{ go = §"start" }] => `go` has no meaning
        spawns.a = { speed = 1, range = 1, on_hit = [{ play = §"swing" }] } => `play` has no meaning in a spawn
        effects.a.chance = "§value" => it is the amount in an attribute's `on_execute`
        attributes.more.a = { min = 0, on_min = [{ attribute = "armor", add = "§value" }] } => `value` has no value here
        effects.a.chance = "§remaining" => it is the time left in an `adjust`
        effects.a.chance = "§event.magnitude" => has no meaning in an effect
        effects.a.chance = "has_tag(§event, 'State')" => has no meaning in an effect
        abilities.a.cooldown = "§stacks" => has no meaning in an ability
        abilities.a.cooldown = "§snapshot(self.armor)" => it belongs in an effect or a spawn
        abilities.a.cooldown = "§events(self, 'applied')" => it belongs in an expectation
        effects.a.chance = "§snapshot(source.armor - target.armor)" => exactly one role
        effects.a.chance = "§snapshot(level)" => exactly one role
        effects.a.chance = "snapshot(§snapshot(source.armor))" => already within a snapshot
        spawns.a = { speed = "§snapshot(target.armor)", range = 1 } => a spawn has no target yet
        effects.a.modifiers = [{ attribute = "armor", add = "has_tag(§reader, 'State')" }] => `reader` has no meaning here
        archetypes.a.avatar.speed = "2 * §source.armor" => `source` has no meaning in an avatar
        archetypes.a.avatar.speed = "2 * §curve('power')" => there is no level here
        attributes.more.a.base = "§self.health" => fixed when the game loads
        "#,
    );
}

#[test]
fn a_let_must_come_before_its_use() {
    assert_each_causes(
        Error,
        r#"
        effects.a.on_execute = [{ let = "n", value = "§n + 1" }] => unknown name `n`
        effects.a = { on_execute = [{ let = "n", value = 1 }], on_apply = [{ if = "§n" }] } => no `let` sets it before
        effects.a.on_execute = [{ let = "n", value = 1 }, { if = "snapshot(source.armor * §n)" }] => no value yet
        abilities.a.do = [{ if = "§n" }, { let = "n", value = 1 }] => unknown name `n`
        abilities.a = { requires = "§n", do = [{ let = "n", value = 1 }] } => unknown name `n`
        abilities.a.do = [{ let = "charge", value = 1 }, { if = "§chrage" }] => did you mean `charge`?
        abilities.a.do = [{ let = §"level", value = 1 }] => already has a meaning
        "#,
    );
}

#[test]
fn one_run_reports_every_error_of_every_file_in_order() {
    let report = Folder::new()
        .with("a.toml", "effects.a.duration = 3s\neffects.b.chance = 2\n\neffects.c = { oops = 1, removes = ['d'] }")
        .with("b.toml", "game = { format = 2, tag_files = ['tags.ini'] }\nabilities.a.cooldown = 'one + two'")
        .with("tags.ini", "\n+GameplayTagList=(Tag=\"A")
        .check();
    let place = |error: &portent_content::Diagnostic| {
        format!("{}:{}", error.file().rsplit(['/', '\\']).next().unwrap(), error.line().unwrap())
    };
    let places: Vec<_> = of_severity(&report, Error).into_iter().map(place).collect();
    let expected = ["a.toml:1", "a.toml:2", "a.toml:4", "a.toml:4", "b.toml:1", "b.toml:2", "b.toml:2", "tags.ini:2"];
    assert_eq!(places, expected, "{report}");
}

#[test]
fn a_mistake_that_is_inherited_is_reported_once() {
    let text = r#"effects = { a.tags = [§"Nope"], b.extends = "a", c.extends = "b" } => unknown tag `Nope`"#;
    assert_each_causes(Error, text);
}

#[test]
fn an_error_displays_with_a_marked_excerpt() {
    let error = portent_content::load_str("game.format = 1\n[effects.burn]\nduraton = \"3s\"\n").unwrap_err();
    let expected = "\
error: unknown key `duraton`
 --> game.toml:3:1
  |
3 | duraton = \"3s\"
  | ^^^^^^^
  |
  = help: did you mean `duration`?

1 error, 0 warnings";
    assert_eq!(error.to_string(), expected);
    assert!(error.report().render(true).contains("\u{1b}["));
}

#[test]
fn the_text_of_a_file_cannot_steer_the_terminal() {
    let report =
        Folder::over_base("effects.a.tags = [\"\\u001b[2J\"] # \u{1b}[2J\neffects.b.tags = [\"\\u001b[2J\"]").check();
    assert!(report.errors() > 1 && !report.render(false).contains('\u{1b}'), "{report}");
}

#[test]
fn an_excerpt_of_a_very_long_line_is_short_and_keeps_the_column() {
    let report = Folder::over_base(&format!("effects.a.tags = [{}'Nope']", "'State', ".repeat(5000))).check();
    let error = of_severity(&report, Error)[0];
    assert_eq!(error.column(), Some(45_019));
    assert!(error.to_string().contains(":1:45019") && error.to_string().len() < 1000, "{error}");
}
