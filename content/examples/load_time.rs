//! Times the loading of a large game, and of one ten times its size.
//!
//! Run it with `cargo run --release -p portent-content --example load_time`.

use std::{error::Error, fmt::Write, fs, time::Instant};

const RUNS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("game.toml");
    for effects in [5_000, 50_000] {
        let text = game(effects)?;
        fs::write(&path, &text)?;
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let start = Instant::now();
            let rules = portent_content::load(&path)?;
            times.push(start.elapsed());
            assert_eq!(rules.effects().len(), effects);
        }
        times.sort();
        let tags = 4 * effects;
        let megabytes = text.len() as f64 / 1e6;
        let median = times[RUNS / 2].as_millis();
        println!("{effects} effects, {tags} tags, {megabytes:.1} MB: {median} ms (median of {RUNS})");
    }
    Ok(())
}

/// Each effect has four tags of its own, two expressions, a condition and an action.
fn game(effects: usize) -> Result<String, std::fmt::Error> {
    let tag = |number: usize| format!("\"Group{}.Kind{}.Tag{number}\"", number % 50, number % 1000);
    let mut text = "game.format = 1\nattributes.stats = { health = { base = 100 }, attack = {} }\n[tags]\n".to_owned();
    for number in 0..4 * effects {
        writeln!(text, "{} = \"\"", tag(number))?;
    }
    for number in 0..effects {
        let [describes, grants, forbids, cue] = [0, 1, 2, 3].map(|offset| tag(4 * number + offset));
        writeln!(
            text,
            r#"[effects.effect_{number}]
duration = "{number}ms + 1s * level"
modifiers = [{{ attribute = "health", add = "source.attack * {number} / 100" }}]
tags = [{describes}]
grants_tags = [{grants}]
requires = {{ none = [{forbids}] }}
on_apply = [{{ cue = {cue} }}]"#
        )?;
    }
    Ok(text)
}
