//! What is just within a limit loads, and what is just past it is refused by name.

use std::fs::File;

use crate::folder::{Folder, assert_refused};

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

fn repeated(count: usize, item: &str) -> String {
    list(count, |n| item.replace('#', &n.to_string()))
}

#[track_caller]
fn assert_limit(most: usize, cause: &str, game: impl Fn(usize) -> String) {
    let within = Folder::over_base(&game(most)).check();
    assert_eq!(within.errors(), 0, "{cause}:\n{within}");
    assert_refused(&Folder::over_base(&game(most + 1)).check(), cause);
}

#[test]
fn counts_have_limits() {
    let tags = format!("tags = {{ {} }}\n", repeated(65, "T# = ''"));
    for (most, cause, template, item) in [
        (255, "256 modifiers", "effects.a.modifiers = [@]", "{ attribute = 'armor', add = 1 }"),
        (64, "65 cues", "effects.a.cues = [@]", "'T#'"),
        (64, "65 caller values", "effects.a.caller = { @ }", "n# = 1"),
        (64, "65 caller values", "effects.a.requires = [@]", "'caller.n#'"),
        (64, "65 snapshots", "effects.a.requires = [@]", "'snapshot(source.armor + #)'"),
        (64, "65 snapshots", "spawns.a = { speed = 1, range = 1, if = [@] }", "'snapshot(source.armor + #)'"),
        (64, "65 children", "effects.a = { duration = 1, children = [@] }", "'stun'"),
        (64, "65 extra tags", "effects.a.on_apply = [{ apply = 'zap', tags = [@] }]", "'T#'"),
        (64, "65 `let` names", "effects.a.on_apply = [@]", "{ let = 'n#', value = 1 }"),
        (64, "65 effects", "abilities.a.while_active = [@]", "'stun'"),
        (254, "256 states", "abilities.a.states = { @ }", "s# = {}"),
        (254, "256 waits", "abilities.a = { always = [{ after = 1 }], on = [@] }", "{ after = 1 }"),
        (63, "65 inputs", "abilities.a.on = [@]", "{ pressed = 'i#' }"),
        (254, "255 marks", "timelines.a = { length = 1, marks = [@] }", "{ at = 0, event = 'Event' }"),
        (1024, "1025 attributes", "attributes.more = { @ }\narchetypes.a.attribute_sets = ['more']", "a# = {}"),
        (4095, "4097 queries", "effects.a.requires.any = [@]", "{}"),
        (4095, "4097 lists of actions", "effects.a.on_apply = [@]", "{ if = 1, then = [{ cue = 'Cue' }] }"),
        (10_000, "10001 keys", "curves.a.keys = [@]", "[#, 1]"),
        (1024, "1025 entities", "scenarios.a = { steps = [], entities = { @ } }", "e# = 'hero'"),
    ] {
        assert_limit(most, cause, |count| tags.clone() + &template.replace('@', &repeated(count, item)));
    }
    assert_limit(256, "over the limit of 256 bytes", |length| format!("effects.{} = {{}}", "n".repeat(length)));
}

#[test]
fn nesting_has_limits() {
    let chance = |expression: String| format!("effects.a.chance = '{expression}'");
    assert_limit(63, "nests deeper", |n| chance(format!("level{}", " + level".repeat(n))));
    assert_limit(63, "nests deeper", |n| chance(format!("{}level{}", "(".repeat(n), ")".repeat(n))));
    assert_limit(31, "nests deeper", |n| chance(format!("{}level{}", "clamp(".repeat(n), ", 0, 1)".repeat(n))));
    assert_limit(64, "limit of 64 parts", |n| format!("tags.'{}' = ''", vec!["a"; n].join(".")));
    assert_limit(61, "nest deeper", |n| format!("effects.a.ui{} = 1", ".a".repeat(n)));
    let chain = |n, item: &str| list(n, |i| item.replace('#', &(i + 1).to_string()).replace('@', &i.to_string()));
    assert_limit(64, "limit of 64 steps", |n| format!("effects = {{ e0 = {{}}, {} }}", chain(n, "e#.extends = 'e@'")));
    assert_limit(64, "over 64 deep", |n| format!("attributes.more = {{ a0 = {{}}, {} }}", chain(n, "a#.max = 'a@'")));
}

#[test]
fn far_past_a_limit_the_stack_still_holds() {
    let deep_keys = format!("{}={{", vec!["a"; 60].join(".")).repeat(60) + &"}".repeat(60);
    for (text, cause) in [
        (format!("effects.a.chance = '{}'", "(".repeat(4000)), "nests deeper"),
        (format!("effects.a.chance = '{}1'", "-".repeat(1_000_000)), "limit of 4096 parts"),
        (format!("effects.a.tags = {}", "[".repeat(100_000)), "invalid TOML"),
        (deep_keys, "nest deeper"),
    ] {
        let report = Folder::over_base(&text).check();
        assert!(report.errors() > 0 && report.to_string().contains(cause), "{report}");
    }
}

#[test]
fn a_file_that_is_too_large_is_refused_unread() {
    let folder = Folder::new();
    File::create(folder.path().join("game.toml")).unwrap().set_len((32 << 20) + 1).unwrap();
    assert_refused(&folder.check(), "over the limit of 32 MiB");
}

#[test]
fn a_small_file_cannot_copy_its_way_to_a_huge_game() {
    let heirs = repeated(100, "e#.extends = 'big'");
    let text = format!("effects = {{ big.ui.text = '{}', {heirs} }}", "x".repeat(1 << 20));
    assert_refused(&Folder::over_base(&text).check(), "copy over the limit of 64 MiB");
}

#[test]
fn a_flood_of_errors_is_counted_in_full_and_shown_in_part() {
    let tags = repeated(3000, "'Some.Long.Tag#' = ''");
    let effects = repeated(12_000, "e#.tags = ['Some.Long.Tga#']");
    let report = Folder::over_base(&format!("tags = {{ {tags} }}\n[effects]\n{}", effects.replace(", ", "\n"))).check();
    assert_eq!((report.errors(), report.diagnostics().len()), (12_000, 1000));
    // Suggestions have a budget: the first errors get one, and the search does not go on for the rest.
    assert_eq!(report.diagnostics()[0].help(), Some("did you mean `Some.Long.Tag0`?"));
    assert_eq!(report.diagnostics()[999].help(), None);
    assert!(report.to_string().ends_with("12000 errors, 0 warnings (11000 not shown)"));
}
