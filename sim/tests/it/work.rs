//! A tick's budget of work, and how work grows with what an entity holds.

use portent_sim::*;

use crate::fixture::{Game, rules};

const GAME: &str = r#"
tags = { "State.Dead" = "", "State.Wet" = "" }
attributes.stats = { count = { base = 0 }, armor = { base = 0 } }
archetypes.unit = { attribute_sets = ["stats"], abilities = ["ping", "flood"], avatar = { speed = 6 } }
[abilities]
ping = { do = [{ attribute = "armor", add = 1 }] }
flood = { do = [{ apply = "wide" }] }
[spawns.arrow]
speed = 30
on_hit = [{ attribute = "count", add = 1, to = "target" }]
[effects]
tick = { duration = "1s", period = "1s", execute_on_apply = false, modifiers = [{ attribute = "count", add = 1 }] }
mortal = { extends = "tick", remove_when = { any = ["State.Dead"] } }
frail = { extends = "tick", remove_when = "self.count < 0" }
fickle = { extends = "tick", active_while = "self.count >= 0" }
immune = { extends = "tick", immune_to = ["wide"] }
stifling = { extends = "tick", suppresses = ["wide"] }
dusty = { duration = "infinite", remove_when = { any = ["State.Wet"] } }
wide = { on_execute = [{ if = "level < 12", then = [
  { apply = "wide", level = "level + 1" }, { apply = "wide", level = "level + 1" }] }] }
"#;

fn with_budget(work: u64) -> Game {
    let rules = rules(GAME);
    Game { world: World::builder(&rules).work_per_tick(work).build().unwrap(), rules }
}

#[test]
fn timers_past_the_budget_wait_and_none_is_lost() {
    let mut game = with_budget(20_000);
    let a = game.spawn();
    (0..500).for_each(|_| _ = game.apply("tick", a));
    game.steps(29);
    assert_eq!(game.faults(), []);
    game.steps(1);
    assert!((50.0..250.0).contains(&game.value(a, "count")), "{}", game.value(a, "count"));
    assert_eq!(game.faults(), [Fault::Budget]);
    for _ in 0..15 {
        game.steps(1);
        assert!(game.world.work() < 20_400, "{}", game.world.work());
    }
    assert_eq!((game.value(a, "count"), game.entity(a).effects().count()), (500.0, 0));
}

#[test]
fn a_player_can_act_while_the_timers_are_behind() {
    let mut game = with_budget(20_000);
    let a = game.spawn();
    (0..500).for_each(|_| _ = game.apply("tick", a));
    game.steps(29);
    game.world.begin_tick();
    assert!(game.world.work() > 20_000);
    assert_eq!(game.world.command(a, Key::new(1), Command::Activate(game.ability("ping"))).result, Ok(()));
}

#[test]
fn projectiles_past_the_budget_wait_and_still_hit() {
    let mut game = with_budget(4_000);
    let (archer, target) = (game.spawn(), game.spawn_at([0.0, 0.0, 5.0]));
    let arrow = NewSpawn::new(game.rules.spawn("arrow").unwrap(), [0.0, 1.0, 0.0]);
    (0..300).for_each(|_| game.world.launch(archer, &arrow).unwrap());
    game.steps(10);
    assert!(game.value(target, "count") < 300.0);
    game.steps(50);
    assert_eq!((game.value(target, "count"), game.world.spawns().count()), (300.0, 0));
}

#[test]
fn commands_share_one_budget_and_the_games_own_calls_are_never_refused() {
    let mut game = with_budget(20_000);
    let a = game.spawn();
    let [flood, ping] = ["flood", "ping"].map(|name| Command::Activate(game.ability(name)));
    game.world.begin_tick();
    assert_eq!(game.world.command(a, Key::new(1), flood).result, Ok(()));
    assert!(game.world.work() < 40_400, "{}", game.world.work());
    assert_eq!(game.world.command(a, Key::new(2), ping).result, Err(Refusal::Limit));
    assert_eq!(game.activate(a, "ping"), Ok(()));
    assert_eq!(game.faults(), [Fault::Budget]);
    game.world.begin_tick();
    assert_eq!(game.world.command(a, Key::new(3), ping).result, Ok(()));
}

#[test]
fn a_review_that_runs_out_of_work_is_finished_on_later_ticks() {
    let mut game = with_budget(4_000);
    let a = game.spawn();
    (0..500).for_each(|_| _ = game.apply("dusty", a));
    game.world.add_tag(a, game.tag("State.Wet")).unwrap();
    assert!(game.entity(a).effects().count() > 300);
    game.steps(30);
    assert_eq!(game.entity(a).effects().count(), 0);
}

#[test]
fn ten_times_the_effects_on_one_entity_are_ten_times_the_work() {
    for effect in ["mortal", "frail", "fickle", "immune", "stifling"] {
        let [few, many] = [100, 1000].map(|count| {
            let mut game = Game::new(GAME);
            let a = game.spawn();
            (0..count).for_each(|_| _ = game.apply(effect, a));
            let mut work = game.world.work();
            for _ in 0..30 {
                game.steps(1);
                work += game.world.work();
            }
            assert_eq!((game.value(a, "count"), game.entity(a).effects().count()), (count as f32, 0));
            work
        });
        // Only moving the list up, when its oldest effect goes, grows with its length.
        let moving_up = |count: u64| count * (count + 1) / 2;
        assert!(many - moving_up(1000) <= 11 * (few - moving_up(100)), "{effect}: {few} and {many}");
    }
}

#[test]
fn what_is_only_read_counts_too() {
    let idle_area =
        "spawns.s = { radius = 9, while_inside = ['e'] }\neffects.e = { duration = 1, requires = 'self.n > 0' }";
    let boxes = format!("spawns.s.speed = 1\nroom.boxes = [{}]", "{ min = [50, 0, 0], max = [51, 1, 1] },".repeat(500));
    let long_filter = format!("spawns.s = {{ radius = 9, if = '{} < 0' }}", ["target.n"; 50].join(" + "));
    for (definitions, least) in [(idle_area, 1000), (&boxes, 500), (&long_filter, 1000)] {
        let unit = "attributes.a.n.base = 0\narchetypes.unit = { attribute_sets = ['a'], avatar.speed = 1 }";
        let mut game = Game::new(&format!("{unit}\n{definitions}"));
        let units = [(); 10].map(|()| game.spawn());
        game.world.launch(units[0], &NewSpawn::new(game.rules.spawn("s").unwrap(), [0.0, 1.0, 3.0])).unwrap();
        game.steps(2);
        let work = game.world.work();
        assert!(work > least, "{work} for {definitions:.60}");

        // A look from outside is not the tick's work.
        game.world.within([0.0; 3], 9.0);
        game.world.explain(units[0], game.attribute("n"));
        game.steps(1);
        assert_eq!(game.world.work(), work);
    }
}
