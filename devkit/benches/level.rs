//! Times a level of rolling ground with pillars, at two finenesses: `cargo bench -p portent-devkit --bench level`.
//!
//! Ten heroes run and jump, and a hundred solid creeps walk paths to random places all over it.

use std::{
    fmt::Write,
    time::{Duration, Instant},
};

use fastrand::Rng;
use portent_sim::{
    EntityId, Motion, NewEntity, Rules, Target, World,
    internal::{Audience, EntityState, WorldInternal},
};

const GAME: &str = r#"
game.format = 1
room.mesh = "level.obj"
archetypes.hero.avatar = { speed = 6, solid = true }
archetypes.creep.avatar = { speed = 4, solid = true }
"#;
/// Metres along each side of the level.
const SIDE: f32 = 150.0;
const PILLARS: usize = 300;
const TICKS: usize = 1800;

fn main() {
    println!("| Triangles | Load and bake, s | Tick, mean and p99, µs | Replay of ten ticks, mean and p99, µs |");
    println!("| --- | --- | --- | --- |");
    for squares in [220, 706] {
        let mesh = level(squares);
        let started = Instant::now();
        let rules = portent_content::internal::load_with_mesh(GAME, &mesh).unwrap();
        let loading = started.elapsed().as_secs_f32();
        let [ticks, replays] = play(&rules).map(summary);
        println!("| {} | {loading:.1} | {ticks} | {replays} |", rules.triangles().count());
    }
}

fn ground(x: f32, z: f32) -> [f32; 3] {
    [x, 3.0 * (x / 11.0).sin() * (z / 13.0).cos() + 0.3 * (x / 2.0 + z / 3.0).sin(), z]
}

fn anywhere(rng: &mut Rng) -> [f32; 3] {
    ground((rng.f32() - 0.5) * (SIDE - 10.0), (rng.f32() - 0.5) * (SIDE - 10.0))
}

fn level(squares: usize) -> String {
    let mut obj = String::new();
    let along = |index: usize| (index as f32 / squares as f32 - 0.5) * SIDE;
    for row in 0..=squares {
        for column in 0..=squares {
            let [x, y, z] = ground(along(row), along(column));
            writeln!(obj, "v {x} {y} {z}").unwrap();
            if row > 0 && column > 0 {
                writeln!(obj, "f -1 -2 -{} -{}", squares + 3, squares + 2).unwrap();
            }
        }
    }
    let rng = &mut Rng::with_seed(1);
    for pillar in 0..PILLARS {
        let [x, y, z] = anywhere(rng);
        let [width, depth] = [(); 2].map(|()| 0.5 + 2.5 * rng.f32());
        writeln!(obj, "o pillar{pillar}").unwrap();
        for y in [y - 3.0, y + 4.0] {
            for [across, along] in [[-width, -depth], [width, -depth], [width, depth], [-width, depth]] {
                writeln!(obj, "v {} {y} {}", x + across, z + along).unwrap();
            }
        }
        obj += "f -8 -7 -6 -5\nf -4 -1 -2 -3\nf -8 -4 -3 -7\nf -7 -3 -2 -6\nf -6 -2 -1 -5\nf -5 -1 -4 -8\n";
    }
    obj
}

/// The time of each tick of the server, and of a client's replay from each.
fn play(rules: &Rules) -> [Vec<Duration>; 2] {
    let rng = &mut Rng::with_seed(2);
    let mut server = World::new(rules).unwrap();
    let mut client = World::predicting(World::builder(rules)).unwrap();
    let mut create = |name, count| -> Vec<EntityId> {
        let new = NewEntity::new(rules.archetype(name).unwrap());
        (0..count).map(|_| server.spawn(new.at(anywhere(rng))).unwrap()).collect()
    };
    let [heroes, creeps] = [create("hero", 10), create("creep", 100)];
    let mut confirmed = EntityState::default();
    let [mut ticks, mut replays] = [Vec::new(), Vec::new()];
    for tick in 0..TICKS {
        for &creep in &creeps {
            if server.state(creep).and_then(|state| state.avatar?.forced).is_none() {
                server.start_motion(creep, Motion::walk(Target::Point(anywhere(rng))).path()).unwrap();
            }
        }
        let hero = heroes[tick % heroes.len()];
        let [here, there] = [server.entity(hero).unwrap().position().unwrap(), anywhere(rng)];
        server.steer(hero, [there[0] - here[0], 0.0, there[2] - here[2]], [0.0; 3]).unwrap();
        if rng.u8(..8) == 0 && server.entity(hero).unwrap().is_grounded() {
            server.push(hero, [0.0, 7.0, 0.0], 0.0).unwrap();
        }
        let started = Instant::now();
        server.step();
        ticks.push(started.elapsed());
        server.drain_events().for_each(drop);

        // The client is by turns a hero's and that of a player who walks a path.
        let own = if tick % 2 == 0 { heroes[0] } else { creeps[0] };
        server.state(own).unwrap().project(rules, Audience::Owner, &mut confirmed);
        let others: Vec<_> =
            heroes.iter().chain(&creeps).filter(|&&id| id != own).filter_map(|&id| server.state(id)).collect();
        let started = Instant::now();
        client.set_surroundings(std::iter::empty(), others.into_iter());
        client.restore(&confirmed, server.tick());
        (0..10).for_each(|_| client.step());
        replays.push(started.elapsed());
    }
    [ticks, replays]
}

fn summary(mut times: Vec<Duration>) -> String {
    times.sort();
    let mean = times.iter().sum::<Duration>() / times.len() as u32;
    format!("{}, {}", mean.as_micros(), times[times.len() * 99 / 100].as_micros())
}
