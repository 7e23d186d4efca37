//! Walks in the places where they are hardest: crowds, doors, kerbs, stairs and long ways round.

use portent_sim::*;

const FLOOR: &str = "v -30 0 -30\nv -30 0 30\nv 30 0 30\nv 30 0 -30\nf 1 2 3 4\n";

/// `level` has keys of `[room]`, and a mesh among them is a floor.
fn world(tick_rate: u32, level: &str) -> World {
    let game = format!(
        "game = {{ format = 1, tick_rate = {tick_rate} }}\narchetypes.unit.avatar = {{ speed = 5, solid = true }}\n\
         [room]\nnavigation = true\n{level}"
    );
    World::new(&portent_content::internal::load_with_mesh(&game, FLOOR).unwrap()).unwrap()
}

fn boxes(all: impl IntoIterator<Item = [[f32; 3]; 2]>) -> String {
    let all: Vec<_> = all.into_iter().map(|[min, max]| format!("{{ min = {min:?}, max = {max:?} }}")).collect();
    format!("boxes = [{}]\n", all.join(", "))
}

fn on_mesh(level: String) -> String {
    level + "mesh = 'level.obj'"
}

fn on_floor(level: String) -> String {
    level + "floor = { min = [-30, -30], max = [30, 30] }"
}

fn wall_with_door(width: f32) -> String {
    boxes([[[-30.0, 0.0, 5.0], [-width / 2.0, 3.0, 5.5]], [[width / 2.0, 0.0, 5.0], [30.0, 3.0, 5.5]]])
}

fn unit(world: &mut World, place: [f32; 3]) -> EntityId {
    world.spawn(NewEntity::new(world.rules().archetype("unit").unwrap()).at(place)).unwrap()
}

fn walker(world: &mut World, from: [f32; 3], to: [f32; 3]) -> EntityId {
    let walker = unit(world, from);
    world.start_motion(walker, Motion::walk(Target::Point(to)).path()).unwrap();
    walker
}

fn run(world: &mut World, seconds: u32) {
    (0..seconds * world.rules().tick_rate().get()).for_each(|_| world.step());
}

fn place(world: &World, entity: EntityId) -> [f32; 3] {
    world.entity(entity).unwrap().position().unwrap().map(|part| (part * 100.0).round() / 100.0)
}

#[test]
fn a_walker_goes_round_a_row_of_standing_bodies() {
    for rate in [10, 30, 128] {
        let mut world = world(rate, &on_floor(String::new()));
        for x in [-2.1, -0.7, 0.7, 2.1] {
            unit(&mut world, [x, 0.0, 5.0]);
        }
        let walker = walker(&mut world, [0.3, 0.0, 0.0], [0.0, 0.0, 15.0]);
        run(&mut world, 6);
        assert_eq!(place(&world, walker), [0.0, 0.0, 15.0], "at {rate} Hz");
    }
}

#[test]
fn a_crowd_gets_through_a_door_for_one_from_one_side_or_from_both() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for rate in [10, 30, 60] {
        for level in [on_floor(wall_with_door(1.2)), on_mesh(wall_with_door(1.5))] {
            for (count, sides) in [(2, 1), (10, 1), (6, 2)] {
                let mut world = world(rate, &level);
                let mut enter = |index: u8| {
                    let way = if index.is_multiple_of(sides) { 1.0 } else { -1.0 };
                    let from = [
                        f32::from(index % 5) * 1.2 - 2.4,
                        0.0,
                        5.0 - way * (5.0 + f32::from(index / 5) + rng.f32() * 0.1),
                    ];
                    (walker(&mut world, from, [0.0, 0.0, 5.0 + way * 20.0]), way)
                };
                let crowd: Vec<_> = (0..count).map(&mut enter).collect();
                run(&mut world, 30);
                let through = crowd.iter().filter(|&&(id, way)| (place(&world, id)[2] - 5.0) * way > 10.0).count();
                assert_eq!(through, usize::from(count), "from {sides} sides at {rate} Hz in {level}");
            }
        }
    }
}

#[test]
fn a_walk_that_starts_against_a_wall_finds_the_door() {
    for level in [on_floor(wall_with_door(2.0)), on_mesh(wall_with_door(2.0))] {
        for x in [-3.0, -0.7, -0.61, 0.65] {
            let mut world = world(30, &level);
            let walker = walker(&mut world, [x, 0.0, 4.6], [x, 0.0, 10.0]);
            run(&mut world, 4);
            assert_eq!(place(&world, walker), [x, 0.0, 10.0], "{level}");
        }
    }
}

#[test]
fn a_path_goes_over_a_kerb_that_the_body_can_climb_and_round_one_that_it_cannot() {
    for height in [0.1, 0.29, 0.3, 0.32, 0.35] {
        let mut world = world(30, &on_mesh(boxes([[[-4.0, 0.0, 2.0], [4.0, height, 6.0]]])));
        let walker = walker(&mut world, [0.0; 3], [0.0, 0.0, 10.0]);
        run(&mut world, 1);
        assert_eq!(place(&world, walker)[1], if height <= 0.3 { height } else { 0.0 });
        run(&mut world, 3);
        assert_eq!(place(&world, walker), [0.0, 0.0, 10.0], "with a kerb of {height}");
    }
}

#[test]
fn stairs_with_short_treads_are_climbed_at_every_tick_rate() {
    for (rate, tread) in [10, 20, 30, 60, 128].into_iter().flat_map(|rate| [(rate, 0.15), (rate, 0.2)]) {
        let step = |index: u8| [[-2.0, 0.0, 2.0 + tread * f32::from(index)], [2.0, 0.2 * f32::from(index + 1), 20.0]];
        let mut world = world(rate, &on_mesh(boxes((0..10).map(step))));
        let walker = walker(&mut world, [0.0; 3], [0.0, 2.0, 10.0]);
        run(&mut world, 3);
        assert_eq!(place(&world, walker), [0.0, 2.0, 10.0], "treads of {tread} at {rate} Hz");
    }
}

#[test]
fn a_way_round_that_is_longer_than_one_search_is_still_found() {
    let trees = (0..60u16 * 25).map(|index| [f32::from(index % 60) * 3.0 - 88.0, -5.0 - f32::from(index / 60) * 3.0]);
    let forest = trees.map(|[x, z]| [[x, 0.0, z], [x + 0.5, 3.0, z + 0.5]]);
    let mut world = world(10, &boxes(forest.chain([[[-100.0, 0.0, 0.0], [95.0, 3.0, 1.0]]])));
    let [from, to] = [[-80.0, 0.0, -2.0], [-80.0, 0.0, 3.0]];
    let walker = walker(&mut world, from, to);
    assert_ne!(world.path(walker, from, to).unwrap().last(), Some(&to), "one search was enough");
    run(&mut world, 90);
    assert_eq!(place(&world, walker), to);
}
