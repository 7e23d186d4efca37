//! Lasting effects leave no trace.

use std::fmt::Write;

use portent_sim::{internal::*, *};

use crate::fixture::Game;

const EFFECTS: usize = 12;

/// Lasting effects of every kind, on attributes without bounds.
fn random_game(rng: &mut fastrand::Rng) -> String {
    let mut text = String::from(
        r#"
        tags = { "T.A.0" = "", "T.A.1" = "", "T.B.2" = "", "T.3" = "" }
        archetypes.unit = { attribute_sets = ["set"], grants_tags = ["T.3"] }
        [attributes.set]
        a0 = { base = 0.1 }
        a1 = { base = -33.3 }
        a2 = { base = 7.7, penalties = "strongest" }
        a3 = { base = 1e4, bonus = "absorbs" }
        "#,
    );
    let tag = |rng: &mut fastrand::Rng| rng.choice(["T.A.0", "T.A.1", "T.B.2", "T.3"]).unwrap();
    for index in 0..EFFECTS {
        let duration = rng.choice(["\"infinite\"", "\"0.7s\""]).unwrap();
        writeln!(text, "[effects.e{index}]\nduration = {duration}\ngrants_tags = [{:?}]\nmodifiers = [", tag(rng))
            .unwrap();
        for _ in 0..rng.usize(1..4) {
            let operation = rng.choice(["add", "multiply", "divide", "compound", "add_final", "override"]).unwrap();
            let (number, read) = (rng.f32() * 2.0 + 0.1, rng.usize(..4));
            let magnitude = match rng.u8(..5) {
                0 => format!("source.a{read} / 1000 + {number}"),
                1 => format!("snapshot(target.a{read}) / 1000 + {number}"),
                _ => format!("{number}"),
            };
            let condition =
                if rng.u8(..4) == 0 { format!(", if = \"has_tag(self, '{}')\"", tag(rng)) } else { String::new() };
            let (attribute, channel) = (rng.usize(..4), rng.u8(..10));
            writeln!(
                text,
                "{{ attribute = \"a{attribute}\", {operation} = {magnitude:?}, channel = {channel}{condition} }},"
            )
            .unwrap();
        }
        text += "]\n";
        let later = rng.usize(index..EFFECTS) + 1;
        match rng.u8(..7) {
            0 => writeln!(text, "active_while = {{ none = [{:?}] }}", tag(rng)),
            1 => writeln!(text, "stacking = {{ by = \"{}\", limit = 3 }}", rng.choice(["target", "source"]).unwrap()),
            2 if later < EFFECTS => writeln!(text, "children = [\"e{later}\"]"),
            3 if later < EFFECTS => writeln!(text, "suppresses = [\"e{later}\"]"),
            4 if later < EFFECTS => writeln!(text, "removes = [\"e{later}\"]"),
            _ => Ok(()),
        }
        .unwrap();
    }
    text
}

#[test]
fn applying_and_removing_lasting_effects_in_any_order_restores_every_value_and_count() {
    let mut disturbed = 0;
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut game = Game::new(&random_game(&mut rng));
        let units = [game.spawn(), game.spawn()];
        let states = |game: &Game| units.map(|unit| game.world.state(unit).unwrap().clone());
        let (before, mut handles) = (states(&game), Vec::new());
        for _ in 0..40 {
            match rng.u8(..6) {
                0 => game.steps(rng.u32(..9)),
                1 if !handles.is_empty() => _ = game.world.remove_effect(handles[rng.usize(..handles.len())], Some(1)),
                _ => {
                    let spec = Spec::new(EffectId::from_index(rng.usize(..EFFECTS)))
                        .source(rng.choice(units))
                        .stacks(rng.u32(1..3));
                    handles.extend(game.world.apply(&spec, rng.choice(units).unwrap()).unwrap());
                }
            }
        }
        disturbed += usize::from(states(&game)[0].attributes != before[0].attributes);
        rng.shuffle(&mut handles);
        handles.into_iter().for_each(|handle| _ = game.world.remove_effect(handle, None));
        assert_eq!(states(&game), before, "seed {seed}");
    }
    assert!(disturbed > 140, "only {disturbed} runs changed a value");
}
