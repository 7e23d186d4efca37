//! No text makes a parser panic, and whatever the loader accepts, the simulation accepts.

use fastrand::Rng;
use portent_content::{Report, internal::load_scenarios_str};

use crate::{
    folder::BASE,
    unreal::{CONSTANTS, CSV, JSON, TAG_CSV, TAG_JSON, TAG_LIST, with_curves, with_tags},
};

const SEEDS: u64 = 600;
const ODD_PIECES: [&str; 32] = [
    "\"", "'", "\\", "(", ")", "[", "]", "{", "}", ",", ";", "=", ".", "-", "+", "\n", "\r", "\t", " ", "#", "é", "−",
    "𝔸", "İ", "\u{feff}", "\u{1b}", "0", "1e99", "nan", "---", "\"\"\"", "\n\n",
];

/// `text` after a few random cuts, insertions and moves.
fn mutated(text: &str, rng: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..6) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..12));
        let elsewhere = text.floor_char_boundary(rng.usize(..=text.len()));
        match rng.u8(..4) {
            0 => text.replace_range(start..end, ""),
            1 => text.insert_str(elsewhere, &text.clone()[start..end]),
            _ => text.insert_str(start, rng.choice(ODD_PIECES).unwrap()),
        }
    }
    text
}

/// Counts what loads and what does not, so that a generator which finds only one of them fails.
#[derive(Default)]
struct Tally([u64; 2]);

impl Tally {
    fn add(&mut self, input: &str, report: Option<&Report>) {
        let rendered = report.map(|report| report.render(true)).unwrap_or_default();
        assert!(!rendered.contains("invalid rules"), "the loader let this through:\n{input}\n{rendered}");
        self.0[usize::from(report.is_some_and(|report| report.errors() > 0))] += 1;
    }

    fn load(&mut self, text: &str) {
        self.add(text, load_scenarios_str("game.toml", text).as_ref().err().map(|error| error.report()));
    }

    fn require_both(self) {
        assert!(self.0.iter().all(|&count| count > SEEDS / 100), "loaded and refused: {:?}", self.0);
    }
}

fn expression(rng: &mut Rng, depth: u32) -> String {
    let leaves = [
        "1",
        "0",
        "2.5s",
        "1e38",
        "level",
        "source.armor",
        "caller.n",
        "random()",
        "source != target",
        "has_tag(self, 'State')",
    ];
    let forms = [
        "@ + @",
        "@ / @",
        "@ * @",
        "(@ < @)",
        "@ and @",
        "-@",
        "not @",
        "pow(@, @)",
        "clamp(@, @, @)",
        "if(@, @, @)",
        "snapshot(@)",
        "curve('power', @)",
        "ext.gate(@, self, 'x')",
    ];
    if depth == 0 || rng.u8(..4) == 0 {
        return rng.choice(leaves).unwrap().to_owned();
    }
    let form = rng.choice(forms).unwrap();
    form.chars().map(|c| if c == '@' { expression(rng, depth - 1) } else { c.into() }).collect()
}

#[test]
fn no_expression_makes_the_loader_panic() {
    let mut tally = Tally::default();
    for mut rng in (0..SEEDS).map(Rng::with_seed) {
        let whole = expression(&mut rng, 4);
        for text in [mutated(&whole, &mut rng), whole] {
            tally.load(&format!("{BASE}effects.a.requires = {}", serde_json::Value::from(text)));
        }
    }
    tally.require_both();
}

#[test]
fn no_tag_list_or_curve_table_makes_the_loader_panic() {
    let tags = [TAG_LIST, TAG_CSV, TAG_JSON].map(|sample| (with_tags(""), sample));
    let curves = [CSV, JSON, CONSTANTS].map(|sample| (with_curves(""), sample));
    for (folder, sample) in tags.into_iter().chain(curves) {
        let mut tally = Tally::default();
        for mut rng in (0..SEEDS).map(Rng::with_seed) {
            let text = mutated(sample, &mut rng);
            folder.write("import", &text);
            tally.add(&text, Some(&folder.check()));
        }
        tally.require_both();
    }
}

#[test]
fn no_damage_to_a_game_makes_the_loader_panic() {
    let game = concat!(include_str!("../../starter/game.toml"), include_str!("../../starter/scenarios.toml"));
    let mut tally = Tally::default();
    (0..SEEDS).for_each(|seed| tally.load(&mutated(game, &mut Rng::with_seed(seed))));
    tally.require_both();
}

/// The TOML stays valid, so these reach the compiler and its later checks.
#[test]
fn no_swap_of_values_in_the_manuals_game_makes_the_loader_panic() {
    fn values<'a>(value: &'a mut toml::Value, found: &mut Vec<&'a mut toml::Value>, rng: &mut Rng) {
        match value {
            _ if rng.u8(..40) == 0 => found.push(value),
            toml::Value::Table(table) => table.iter_mut().for_each(|(_, value)| values(value, found, rng)),
            toml::Value::Array(list) => list.iter_mut().for_each(|value| values(value, found, rng)),
            leaf => found.push(leaf),
        }
    }
    let game = crate::manual::as_one_table("format.md");
    let mut tally = Tally::default();
    for mut rng in (0..SEEDS / 3).map(Rng::with_seed) {
        let mut game = game.clone();
        let mut found = Vec::new();
        game.iter_mut().for_each(|(_, section)| values(section, &mut found, &mut rng));
        let to = rng.usize(..found.len());
        let from = rng.usize(..found.len());
        *found[to] = found[from].clone();
        tally.load(&game.to_string());
    }
    tally.require_both();
}
