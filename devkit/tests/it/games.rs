//! Every scenario of the project passes, both plainly and with clients that replay on every tick.

use std::{fs, path::Path};

use portent_devkit::Scenarios;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
fn pass_both_ways(scenarios: Scenarios) {
    scenarios.assert_pass();
    scenarios.replay_always(true).assert_pass();
}

fn load(path: &str) -> Scenarios {
    Scenarios::load(Path::new(ROOT).join(path)).unwrap_or_else(|error| panic!("{error}"))
}

/// The games on a page of the manual. Each keeps its line numbers, so a failure points into the page.
fn games_on(page: &str) -> Vec<Scenarios> {
    let text = fs::read_to_string(Path::new(ROOT).join("..").join(page)).unwrap().replace("\r\n", "\n");
    let blocks = text.match_indices("```toml\n").map(|(at, fence)| text.split_at(at + fence.len()));
    let games = blocks.map(|(before, rest)| "\n".repeat(before.lines().count()) + rest.split_once("```").unwrap().0);
    games.map(|game| Scenarios::load_str(page, &game).unwrap_or_else(|error| panic!("{error}"))).collect()
}

macro_rules! games {
    ($($game:ident,)*) => {
        $(#[test]
        fn $game() {
            pass_both_ways(load(concat!("tests/games/", stringify!($game), ".toml")));
        })*

        #[test]
        fn no_game_in_the_folder_is_left_out() {
            let files = fs::read_dir(Path::new(ROOT).join("tests/games")).unwrap();
            let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
            names.sort();
            assert_eq!(names, [$(concat!(stringify!($game), ".toml")),*]);
        }
    };
}

games! {
    abilities,
    actions,
    activation,
    applying,
    attributes,
    corners,
    cues,
    effects,
    expressions,
    inhibition,
    interplay,
    modifiers,
    policies,
    prediction,
    space,
    spawns,
    stacking,
    tags,
    time,
    waits,
}

#[test]
fn the_arena() {
    pass_both_ways(load("../content/arena"));
}

#[test]
fn the_five_recipes_of_the_cookbook() {
    let recipes = games_on("docs/cookbook.md");
    assert_eq!(recipes.len(), 5);
    recipes.into_iter().for_each(pass_both_ways);
}

#[test]
fn the_example_on_the_page_about_scenarios() {
    let examples = games_on("docs/scenarios.md");
    assert_eq!(examples.len(), 1);
    examples.into_iter().for_each(pass_both_ways);
}
