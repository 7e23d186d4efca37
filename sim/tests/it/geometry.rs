//! What collision guarantees, among boxes and on meshes alike, under seeded random play.
//!
//! Each level is a sealed cell with clutter in it. The checks use parry's general distance, which the simulation does not.

use fastrand::Rng;
use glam::Vec3;
use parry3d::{
    math::Pose,
    query,
    shape::{Capsule, Cuboid, Triangle},
};
use portent_sim::*;

pub const YARD: &str = include_str!("../../../devkit/src/simulate/skirmish/level.obj");

const RADIUS: f32 = 0.4;
const HEIGHT: f32 = 1.8;
/// The cell reaches this far from the origin along the floor, and twice as far up.
const CELL: f32 = 6.0;
const GAME: &str = r#"
game = { format = 1, tick_rate = RATE }
archetypes.unit = { abilities = ["blink", "wall", "shoot"], avatar = { speed = 7, step_height = 0.3, solid = true } }
spawns.wall = { solid = [3, 2, 0.3], duration = "2s" }
spawns.ball = { speed = 200, radius = 0.5, gravity = 20, bounces = 20, duration = "1s" }
abilities.blink.do = [{ move = "teleport", toward = "aim", distance = 15 }]
abilities.wall.do = [{ spawn = "wall", muzzle = [0, 0, 0.3] }]
abilities.shoot.do = [{ spawn = "ball", muzzle = [0.5, 0.5, 2] }]
room.navigation = false
"#;

fn within(rng: &mut Rng, reach: f32) -> Vec3 {
    Vec3::from([(); 3].map(|()| rng.f32() * 2.0 - 1.0)) * reach
}

fn cell(rng: &mut Rng, is_mesh: bool) -> Rules {
    let game = GAME.replace("RATE", ["10", "30", "128"][rng.usize(..3)]);
    let far = CELL + 0.01;
    let mut boxes = vec![[Vec3::new(-far, 2.0 * CELL, -far), Vec3::new(far, 2.0 * far, far)]];
    for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let along = Vec3::new(side.z, 0.0, side.x).abs() * far;
        boxes.push([(side * CELL).min(side * far) - along, ((side * CELL).max(side * far) + along).with_y(2.0 * far)]);
    }
    let mut mesh = String::new();
    if is_mesh {
        let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [1.0, -1.0]];
        for y in [0.0, 2.0 * CELL] {
            mesh.extend(corners.map(|[x, z]| format!("v {} {y} {}\n", x * CELL, z * CELL)));
        }
        mesh += "f 1 2 3 4\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";
        for _ in 0..25 {
            let middle = within(rng, CELL).with_y(rng.f32() * 2.0);
            let flatness = if rng.bool() { 1.0 } else { 0.2 };
            mesh.extend(
                [(); 3]
                    .map(|()| middle + within(rng, 2.0) * Vec3::new(1.0, flatness, 1.0))
                    .map(|at| format!("v {} {} {}\n", at.x, at.y, at.z)),
            );
            mesh += "f -1 -2 -3\n";
        }
        boxes.clear();
    }
    for _ in 0..8 {
        let corner = within(rng, CELL).with_y(if rng.bool() { 0.0 } else { rng.f32() * 2.5 });
        boxes.push([corner, corner + within(rng, 2.0).abs() + 0.01]);
    }
    let boxes: Vec<_> = boxes.iter().map(|[min, max]| format!("{{ min = {min}, max = {max} }}")).collect();
    let game =
        format!("{game}room.boxes = [{}]\n{}", boxes.join(", "), if is_mesh { "room.mesh = 'level.obj'" } else { "" });
    portent_content::internal::load_with_mesh(&game, &mesh).unwrap_or_else(|error| panic!("{error}"))
}

/// How far a body at `feet` reaches into the level.
fn depth(rules: &Rules, feet: Vec3) -> f32 {
    let axis = Capsule::new(feet + Vec3::Y * RADIUS, feet + Vec3::Y * (HEIGHT - RADIUS), 0.0).segment;
    let to_triangles = rules.triangles().map(|corners| {
        let [a, b, c] = corners.map(Vec3::from);
        query::distance(&Pose::IDENTITY, &axis, &Pose::IDENTITY, &Triangle::new(a, b, c)).unwrap()
    });
    let to_boxes = rules.boxes().iter().map(|corners| {
        let [min, max] = corners.map(Vec3::from);
        query::distance(
            &Pose::IDENTITY,
            &axis,
            &Pose::from_translation((min + max) / 2.0),
            &Cuboid::new((max - min) / 2.0),
        )
        .unwrap()
    });
    RADIUS - to_triangles.chain(to_boxes).fold(feet.y + RADIUS, |least, it| least.min(it.distance))
}

fn is_in_cell(place: Vec3) -> bool {
    place.x.abs().max(place.z.abs()) < CELL + 0.001 && (-0.01..=2.0 * CELL).contains(&place.y)
}

fn place_of(world: &World, entity: EntityId) -> Vec3 {
    world.entity(entity).unwrap().position().unwrap().into()
}

/// Creates a unit somewhere in the cell. One that is put out of the clutter may land outside, and is tried again.
fn enter(world: &mut World, rng: &mut Rng) -> EntityId {
    for _ in 0..20 {
        let new = NewEntity::new(world.rules().archetype("unit").unwrap())
            .at(within(rng, CELL - 0.5).with_y(rng.f32() * 3.0).into());
        let unit = world.spawn(new).unwrap();
        if is_in_cell(place_of(world, unit)) {
            return unit;
        }
        world.despawn(unit).unwrap();
    }
    panic!("nothing can enter the cell");
}

#[test]
fn no_move_leaves_a_body_in_the_level_or_in_another_or_carries_it_or_its_shot_through_a_wall() {
    for seed in 0..16 {
        let rng = &mut Rng::with_seed(seed);
        let rules = cell(rng, seed % 2 == 0);
        let mut world = World::new(&rules).unwrap();
        let units = [(); 3].map(|()| enter(&mut world, rng));
        let mut travelled = 0.0;
        for tick in 0..400 {
            let before = units.map(|unit| place_of(&world, unit));
            for unit in units {
                let _ = match rng.u8(..40) {
                    0..6 => world.steer(unit, within(rng, 2.0).into(), within(rng, 1.0).into()),
                    6 | 7 => world.push(unit, within(rng, 150.0).into(), 0.1),
                    8 => world.push(unit, [0.0, 8.0, 0.0], 0.0),
                    9..12 => world.activate(unit, rng.choice(rules.abilities()).unwrap(), None),
                    _ => Ok(()),
                };
            }
            world.step();
            let after = units.map(|unit| place_of(&world, unit));
            for (index, &feet) in after.iter().enumerate() {
                assert!(
                    is_in_cell(feet) && depth(&rules, feet) < 0.01,
                    "seed {seed}, tick {tick}: {} to {feet}",
                    before[index]
                );
                travelled += feet.distance(before[index]);
                for &other in &after[..index] {
                    let apart = (feet - other).with_y(((feet.y - other.y).abs() - HEIGHT + 2.0 * RADIUS).max(0.0));
                    assert!(apart.length() > 2.0 * RADIUS - 0.02, "seed {seed}, tick {tick}: {feet} is in {other}");
                }
            }
            for (_, spawn, place) in world.spawns().filter(|spawn| rules.solid_size(spawn.1.kind()).is_none()) {
                assert!(is_in_cell(place.into()), "seed {seed}, tick {tick}: {spawn:?} is at {place:?}");
            }
        }
        assert!(travelled > 50.0, "seed {seed}: they went only {travelled} m");
    }
}

#[test]
fn a_teleport_lands_on_a_free_place_and_a_free_one_is_left_as_it_is() {
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let rules = cell(rng, seed % 2 == 0);
        let mut world = World::new(&rules).unwrap();
        let unit = enter(&mut world, rng);
        let [mut free, mut taken] = [0, 0];
        for _ in 0..200 {
            let wanted = within(rng, CELL - 1.0).with_y(rng.f32() * 2.0);
            world.teleport(unit, wanted.into()).unwrap();
            let feet = place_of(&world, unit);
            assert!(depth(&rules, feet) < 0.01 && feet.distance(wanted) < 5.0, "seed {seed}: {wanted} gave {feet}");
            // Among boxes a body is square, and its corners reach this much further.
            if depth(&rules, wanted) < -0.35 {
                assert!(feet.distance(wanted) < 0.011, "seed {seed}: {wanted} gave {feet}");
                free += 1;
            }
            taken += usize::from(depth(&rules, wanted) > 0.1);
        }
        assert!(free > 5 && taken > 5, "seed {seed}: {free} free and {taken} taken");
    }
}

#[test]
fn a_blink_follows_its_line_and_whoever_it_leaves_at_a_wall_can_go_back() {
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let rules = cell(rng, seed % 2 == 0);
        let mut returned = 0;
        for _ in 0..60 {
            let mut world = World::new(&rules).unwrap();
            let unit = enter(&mut world, rng);
            (0..2 * rules.tick_rate().get()).for_each(|_| world.step());
            let start = place_of(&world, unit);
            let mut blink = |aim: Vec3| {
                let from = place_of(&world, unit);
                world.steer(unit, [0.0; 3], aim.into()).unwrap();
                world.activate(unit, rules.ability("blink").unwrap(), None).unwrap();
                place_of(&world, unit) - from
            };
            let aim = within(rng, 1.0).with_y(0.0).normalize();
            let there = blink(aim);
            assert!(there.with_y(0.0).reject_from(aim).length() < 0.05, "seed {seed}: along {aim} it went {there}");
            // What it has stepped over may be too high from this side.
            let is_open = (0..=100).all(|part| depth(&rules, start + there * (part as f32 / 100.0)) < 0.001);
            if is_open && there.y.abs() < 0.01 && there.length() > 0.5 {
                assert!(blink(-aim).dot(aim) < -0.05, "seed {seed}: it is stuck after going {there}");
                returned += 1;
            }
        }
        assert!(returned > 5, "seed {seed}: {returned}");
    }
}

#[test]
fn every_shape_finds_whom_a_ray_within_it_hits() {
    let rules = crate::fixture::rules(
        r#"
        attributes.marks = { ray = {}, cone = {}, box = {}, sphere = {} }
        archetypes.unit = { abilities = ["look"], avatar = {} }
        archetypes.giant = { attribute_sets = ["marks"], avatar = { radius = 1.5, height = 7 } }
        abilities.look.do = [
          { find = { ray = 5 } }, { attribute = "ray", add = 1, to = "target" },
          { find = { cone = 2, range = 5.01 } }, { attribute = "cone", add = 1, to = "target" },
          { find = { box = [0.1, 0.1, 5.01] } }, { attribute = "box", add = 1, to = "target" },
          { find = { sphere = 5.01 } }, { attribute = "sphere", add = 1, to = "target" },
        ]
        "#,
    );
    let rng = &mut Rng::with_seed(1);
    let [mut hits, mut spared] = [0, 0];
    for _ in 0..2000 {
        let mut world = World::new(&rules).unwrap();
        let unit = world.spawn(NewEntity::new(rules.archetype("unit").unwrap()).at([0.0, 10.0, 0.0])).unwrap();
        let giant = NewEntity::new(rules.archetype("giant").unwrap()).at((within(rng, 5.0) + Vec3::Y * 7.0).into());
        let giant = world.spawn(giant).unwrap();
        world.steer(unit, [0.0; 3], within(rng, 1.0).into()).unwrap();
        world.activate(unit, rules.ability("look").unwrap(), None).unwrap();
        let marks: Vec<_> = world.entity(giant).unwrap().attributes().map(|(_, marks)| marks).collect();
        if marks[0] == 1.0 {
            assert_eq!(marks, [1.0; 4]);
            hits += 1;
        }
        spared += usize::from(marks == [0.0, 0.0, 0.0, 1.0]);
    }
    assert!(hits > 100 && spared > 1000, "{hits} hits, {spared} spared");
}

#[test]
fn walks_between_any_two_places_of_a_level_arrive() {
    let game = "room.mesh = 'level.obj'\narchetypes.unit.avatar.speed = 8";
    let rules = portent_content::internal::load_with_mesh(game, YARD).unwrap();
    let mut world = World::new(&rules).unwrap();
    let unit = world.spawn(NewEntity::new(rules.archetype("unit").unwrap())).unwrap();
    let rng = &mut Rng::with_seed(1);
    for _ in 0..150 {
        let from = place_of(&world, unit);
        let goal = within(rng, 15.0).with_y(if rng.bool() { 2.0 } else { 0.0 });
        let path = world.path(unit, from.into(), goal.into()).unwrap();
        let end = Vec3::from(*path.last().unwrap());
        let corners = || path.iter().copied().map(Vec3::from);
        let length: f32 = corners().zip([from].into_iter().chain(corners())).map(|(a, b)| a.distance(b)).sum();
        world.start_motion(unit, Motion::walk(Target::Point(goal.into())).path()).unwrap();
        (0..(length / 8.0 * 30.0) as u32 + 10).for_each(|_| world.step());
        let feet = place_of(&world, unit);
        assert!(
            (feet - end).with_y(0.0).length() < 0.1 && depth(&rules, feet) < 0.01,
            "{from} to {end} ended at {feet}"
        );
    }
}
