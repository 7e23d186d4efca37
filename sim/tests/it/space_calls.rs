//! The calls with which a game's own code moves, summons, reshapes and looks.

use portent_sim::*;

use crate::fixture::Game;

const GAME: &str = r#"
tags = { Firm = "", Hidden = "" }
attributes.stats.hits = {}
room = { teams = ["red"], navigation = true, floor = { min = [-15, -15], max = [15, 15] }, boxes = [{ min = [-2, 0, 4], max = [2, 3, 5] }] }
archetypes.unit = { attribute_sets = ["stats"], hidden_while = { any = ["Hidden"] }, avatar = { speed = 6, movable_while = { none = ["Firm"] } } }
archetypes.wolf.avatar = {}
archetypes.spirit = {}
spawns.missile = { speed = 10, homing = 720, duration = "3s", on_hit = [{ attribute = "hits", add = 1, to = "target" }] }
"#;

#[test]
fn a_walk_takes_its_path_and_a_dash_needs_leave() {
    let mut game = Game::new(GAME);
    let [walker, puller] = [[0.0; 3], [6.0, 0.0, 9.0]].map(|place| game.spawn_at(place));
    let goal = [0.0, 0.0, 9.0];
    assert_eq!(game.world.obstacle([0.0, 1.0, 0.0], [0.0, 1.0, 8.0]), Some([0.0, 1.0, 4.0]));
    assert!(game.world.path(walker, [0.0; 3], goal).unwrap().iter().any(|corner| corner[0].abs() > 2.4));
    game.world.start_motion(walker, Motion::walk(Target::Point(goal)).path().priority(1)).unwrap();
    let hook = Motion::dash(Target::Entity(puller), 20.0, 1.0).within(2.0);
    game.world.start_motion(walker, hook).unwrap();
    game.steps(60);
    assert_eq!(game.entity(walker).position().unwrap().map(f32::round), goal);

    game.world.add_tag(walker, game.tag("Firm")).unwrap();
    assert_eq!(game.world.start_motion(walker, hook), Err(Refusal::NotAllowed));
    assert_eq!(game.world.push(walker, [1.0; 3], 1.0), Err(Refusal::NotAllowed));
    game.world.remove_tag(walker, game.tag("Firm")).unwrap();
    game.world.start_motion(walker, hook).unwrap();
    game.steps(30);
    assert_eq!(game.entity(walker).position().unwrap().map(f32::round), [4.0, 0.0, 9.0]);
    assert_eq!(game.world.in_box([0.0, 1.0, 9.0], [1.0, 0.0, 0.0], [1.0, 1.0, 5.0]), [walker]);
    assert_eq!(game.world.start_motion(walker, hook.speed(f32::NAN)), Err(Refusal::Invalid));
}

#[test]
fn a_summon_is_an_ally_until_its_time_is_up() {
    let mut game = Game::new(GAME);
    let [unit, other] = [game.spawn(), game.spawn()];
    let new = NewSummon::new(game.rules.archetype("wolf").unwrap()).seconds(1.0).limit(1);
    let [first, second] = [(); 2].map(|()| game.world.summon(unit, new.at([3.0, 0.0, 0.0])).unwrap());
    assert!(game.world.entity(first).is_none());
    assert_eq!((game.entity(second).summoner(), game.entity(second).position()), (Some(unit), Some([3.0, 0.0, 0.0])));
    game.world.add_tag(unit, game.tag("Hidden")).unwrap();
    assert!(game.world.sees(second, unit) && !game.world.sees(other, unit));

    game.world.join_team(unit, game.rules.team("red")).unwrap();
    assert_eq!(game.entity(second).team(), game.rules.team("red"));
    game.steps(29);
    assert!(game.world.entity(second).is_some());
    game.steps(1);
    assert!(game.world.entity(second).is_none());
}

#[test]
fn summons_stop_at_their_limit() {
    let mut game = Game::new(GAME);
    let unit = game.spawn();
    let new = NewSummon::new(game.rules.archetype("spirit").unwrap());
    let made = std::iter::repeat_with(|| game.world.summon(unit, new)).take(5000).filter(Result::is_ok).count();
    assert_eq!(made, 4096);
    assert!(game.faults().contains(&Fault::Limit));
}

#[test]
fn a_new_body_needs_an_avatar_exactly_if_the_old_had_one() {
    let mut game = Game::new(GAME);
    let unit = game.spawn();
    let [wolf, spirit] = ["wolf", "spirit"].map(|name| game.rules.archetype(name).unwrap());
    assert_eq!(game.world.change_body(unit, spirit), Err(Refusal::Invalid));
    game.world.change_body(unit, wolf).unwrap();
    assert_eq!((game.entity(unit).archetype(), game.entity(unit).attributes().count()), (wolf, 0));
    assert!(game.events().iter().any(|event| matches!(event.kind, EventKind::Became { new, .. } if new == wolf)));
}

#[test]
fn a_launch_can_name_whom_to_home_on() {
    let mut game = Game::new(GAME);
    let [unit, mark] = [[0.0; 3], [-6.0, 0.0, -3.0]].map(|place| game.spawn_at(place));
    let missile = NewSpawn::new(game.rules.spawn("missile").unwrap(), [0.0, 1.0, 0.0]).target(mark);
    game.world.launch(unit, &missile).unwrap();
    game.steps(60);
    assert_eq!(game.value(mark, "hits"), 1.0);
}
