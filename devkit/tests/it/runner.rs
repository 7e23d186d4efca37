//! How the runner reads a scenario, and what it says of one that fails.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use portent_devkit::{Outcome, Scenarios};
use portent_sim::Extensions;

const GAME: &str = r#"
[game]
format = 1
name = "runner"

[tags]
"Cue.Cheer.Loud" = ""

[attributes.stats]
score = { base = 0, visible = "everyone" }
age = { base = 0 }

[archetypes.unit]
attribute_sets = ["stats"]
abilities = ["cheer"]
effects = ["ageing"]

[effects]
ageing = { duration = "infinite", period = "1s", execute_on_apply = false, modifiers = [{ attribute = "age", add = 1 }] }
broken = { modifiers = [{ attribute = "score", add = "1 / self.score" }] }

[abilities]
cheer = { do = [{ attribute = "score", add = 1 }, { cue = "Cue.Cheer.Loud" }] }
"#;

/// The scenario comes first in the file, so its first line is line 1.
fn load(scenario: &str) -> Scenarios {
    let text = format!("[scenarios.it]{scenario}{GAME}");
    Scenarios::load_str("game.toml", &text).unwrap_or_else(|error| panic!("{error}"))
}

fn run(scenario: &str) -> Outcome {
    load(scenario).iter().next().unwrap().run()
}

fn failures(scenario: &str) -> Vec<String> {
    run(scenario).failures().iter().map(ToString::to_string).collect()
}

#[test]
fn a_failure_shows_file_line_expected_and_actual_and_the_run_goes_on() {
    let failures = failures(
        r#"
        players = { ana = "unit" }
        steps = [
          { at = "0s", attribute = "score", add = 2.5, to = "ana" },
          { at = "1s", expect = { "ana.score" = 2.5009, "ana.score * 1" = 2.502 } },
          { at = "1s", seen_by = "ana", expect = { "ana.score > 3" = true } },
          { at = "2s", every = "1s", times = 3, expect = { "ana.score" = [0, 2], "ana.score + 0" = [2.5, 2.5] } },
          { at = "9s", expect = { "x(ana)" = 0 } },
        ]"#,
    );
    assert_eq!(
        failures,
        [
            "game.toml:6: at 1.000s, seen by ana, `ana.score > 3`: expected true, actual false",
            "game.toml:5: at 1.000s, `ana.score * 1`: expected 2.502, actual 2.5",
            "game.toml:7: at 2.000s, `ana.score`: expected 0 to 2, actual 2.5",
            "game.toml:8: at 9.000s, `x(ana)`: expected 0, actual no number",
        ]
    );
}

#[test]
fn steps_run_by_tick_and_then_in_the_order_written_and_expectations_come_last() {
    load(
        r#"
        entities = { a = "unit" }
        tick_rates = [10]
        steps = [
          { at = "0.1s", expect = { "a.score" = 15 } },
          { at = "0.1s", attribute = "score", multiply = 10, to = "a" },
          { at = "0.01s", attribute = "score", add = 5, to = "a" },
          { at = "0s", attribute = "score", add = 1, to = "a" },
        ]"#,
    )
    .assert_pass();
}

#[test]
fn the_cast_is_spawned_whole_seconds_before_time_zero_and_earlier_events_do_not_count() {
    for (cast, age) in [
        (r#"entities = { a = "unit" }"#, 0),
        (r#"players = { a = "unit" }"#, 2),
        ("players = { a = \"unit\" }\nnetwork = { rtt = \"1s\", loss = 1.0 }", 5),
    ] {
        let expected = format!(r#""a.age" = {age}, "events(a, 'applied')" = 0, "events(a, 'executed')" = [0, 1]"#);
        load(&format!("\n{cast}\nsteps = [{{ at = \"0.9s\", expect = {{ {expected} }} }}]")).assert_pass();
    }
}

#[test]
fn it_runs_once_at_each_tick_rate() {
    let scenarios = load(
        r#"
        entities = { a = "unit" }
        tick_rates = [10, 100]
        steps = [{ at = "0.05s", activate = "cheer", by = "a" }, { at = "0.01s", expect = { "a.score" = 0 } }]"#,
    );
    let outcomes: Vec<_> = scenarios.iter().map(|scenario| (scenario.to_string(), scenario.run().passed())).collect();
    assert_eq!(outcomes, [("it at 10 Hz".to_owned(), false), ("it at 100 Hz".to_owned(), true)]);
}

#[test]
fn verdicts_are_counted_on_the_server_and_a_cue_answers_to_its_ancestors() {
    load(
        r#"
        players = { ana = "unit" }
        steps = [
          { at = "0s", activate = "cheer", by = "ana" },
          { at = "0s", expect = { "events(ana, 'confirmed', 'cheer')" = 1, "events(ana, 'rejected')" = 0 } },
          { at = "0s", expect = { "events(ana, 'cue_burst', 'Cue.Cheer')" = 1, "events(ana, 'cue_burst')" = 1 } },
        ]"#,
    )
    .assert_pass();
}

#[test]
fn a_network_step_changes_only_its_keys_and_holds_for_its_own_tick() {
    load(
        r#"
        entities = { a = "unit" }
        players = { ana = "unit" }
        network = { rtt = "400ms" }
        steps = [
          { at = "0s", activate = "cheer", by = "a" },
          { at = "0s", network = { loss = 1.0 } },
          { at = "1s", seen_by = "ana", expect = { "a.score" = 0 } },
          { at = "1s", network = { loss = 0.0 } },
          { at = "4s", activate = "cheer", by = "a" },
          { at = "4.3s", seen_by = "ana", expect = { "a.score" = 1 } },
          { at = "5s", seen_by = "ana", expect = { "a.score" = 2 } },
        ]"#,
    )
    .assert_pass();
}

#[test]
fn an_expectation_is_checked_even_on_a_client_that_is_cut_off_or_has_not_joined() {
    let failures = failures(
        r#"
        players = { ana = "unit" }
        steps = [
          { at = "0s", disconnect = "ana" },
          { at = "1s", attribute = "score", add = 1, to = "ana" },
          { at = "5s", seen_by = "ana", expect = { "ana.score" = 1 } },
          { at = "6s", seen_by = "bo", expect = { "ana.score" = 1 } },
          { at = "7s", join = "bo", as = "unit" },
          { at = "9s", seen_by = "bo", expect = { "ana.score" = 1 } },
        ]"#,
    );
    assert_eq!(
        failures,
        [
            "game.toml:6: at 5.000s, seen by ana, `ana.score`: expected 1, actual 0",
            "game.toml:7: bo has not joined yet"
        ]
    );
}

#[test]
fn what_the_simulation_cut_short_is_noted_once_and_fails_nothing() {
    let outcome = run(r#"
        entities = { a = "unit" }
        steps = [{ at = "0s", every = "1s", times = 3, apply = "broken", to = "a" }, { at = "3s", expect = { "a.score" = 0 } }]"#);
    assert!(outcome.passed());
    assert_eq!(outcome.notes(), ["a: in broken, a result was not finite, so its step was skipped"]);
}

#[test]
fn counting_rollbacks_on_the_server_is_noted_since_it_has_none() {
    let outcome = run(r#"
        players = { a = "unit" }
        steps = [{ at = "0s", expect = { "events(a, 'rolled_back')" = 0 } }]"#);
    let note = "game.toml:3: `events(a, 'rolled_back')` counts events that only a client has; add `seen_by`";
    assert_eq!(outcome.notes(), [note]);
}

#[test]
fn a_trace_names_the_events_of_both_ends_and_follows_from_the_seed() {
    let trace = |seed: u32| {
        let scenarios = load(&format!(
            r#"
            players = {{ ana = "unit" }}
            network = {{ rtt = "100ms", jitter = "50ms", loss = 0.2, seed = {seed} }}
            steps = [{{ at = "0s", every = "100ms", times = 30, activate = "cheer", by = "ana" }}, {{ at = "5s", expect = {{ "ana.score" = 30 }} }}]"#
        ));
        let mut lines = Vec::new();
        assert!(scenarios.iter().next().unwrap().trace(|line| lines.push(line.trim().to_owned())).passed());
        lines
    };
    let lines = trace(1);
    for line in [
        "0.000s  @ana     key 1: activate cheer",
        "0.000s  @ana     ana: score 0 -> 1",
        "0.000s  server   ana: key 1 (cheer) confirmed",
    ] {
        assert!(lines.iter().any(|traced| traced == line), "{line:?} is not in {lines:#?}");
    }
    assert_eq!(lines, trace(1));
    assert_ne!(lines, trace(2));
}

#[test]
fn a_game_with_extensions_runs_its_scenarios_with_them_and_fails_without() {
    let scenarios = load(
        r#"
        players = { ana = "unit" }
        steps = [{ at = "0s", apply = "gift", to = "ana" }, { at = "1s", seen_by = "ana", expect = { "ana.score" = 7 } }]
        [extensions]
        bonus = "server"
        [effects.gift]
        modifiers = [{ attribute = "score", add = "ext.bonus()" }]"#,
    );
    let outcome = scenarios.iter().next().unwrap().run();
    let message = outcome.failures()[0].message();
    assert!(message.contains("ext.bonus") && message.contains("Scenarios::extensions"), "{message}");
    scenarios.extensions(&Extensions::new().function("bonus", |_| Some(7.0))).assert_pass();
}

#[test]
fn replaying_always_runs_a_predicted_step_again_on_each_tick_until_it_is_confirmed() {
    let scenarios = load(
        r#"
        players = { ana = "unit" }
        network = { rtt = "200ms" }
        steps = [
          { at = "0s", grant = "count", to = "ana" },
          { at = "1s", activate = "count", by = "ana" },
          { at = "2s", seen_by = "ana", expect = { "ana.score" = 1 } },
        ]
        [extensions]
        counted = "shared"
        [abilities.count]
        do = [{ attribute = "score", add = "ext.counted()" }]"#,
    );
    let [plain, replaying] = [false, true].map(|replay| {
        let calls = Arc::new(AtomicU32::new(0));
        let counter = calls.clone();
        let extensions = Extensions::new().function("counted", move |_| {
            counter.fetch_add(1, Ordering::Relaxed);
            Some(1.0)
        });
        scenarios.clone().extensions(&extensions).replay_always(replay).assert_pass();
        calls.load(Ordering::Relaxed)
    });
    // Once on each end, and then once for each of the six ticks of a round trip.
    assert!(plain == 2 && replaying >= 2 + 6, "{plain} and {replaying} calls");
}

#[test]
#[should_panic(expected = "it: game.toml:3: at 0.000s, `a.score`: expected 1, actual 0")]
fn assert_pass_panics_with_the_failure() {
    load("\nentities = { a = \"unit\" }\nsteps = [{ at = \"0s\", expect = { \"a.score\" = 1 } }]").assert_pass();
}

#[test]
#[should_panic(expected = "no scenarios")]
fn assert_pass_panics_if_there_is_nothing_to_run() {
    Scenarios::load_str("game.toml", GAME).unwrap().assert_pass();
}
