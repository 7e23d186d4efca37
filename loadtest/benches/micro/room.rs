//! A room's whole tick: reading the commands, the simulation, relevance and encoding. Only QUIC is left out.

use std::{cell::RefCell, time::Duration};

use divan::Bencher;
use portent_client::Client;
use portent_protocol::Reason;
use portent_server::{Player, RoomContext, RoomLogic};
use portent_sim::{
    ArchetypeId, EntityId, NewEntity, Rules,
    internal::{ArchetypeDef, RulesInternal},
};

use crate::lab::Lab;

const DELAY: Duration = Duration::from_millis(66);

/// On a floor where a view of 100 m holds about 50 of them.
#[divan::bench(sample_size = 1, sample_count = 150)]
fn a_thousand_moving_players(bencher: Bencher) {
    let lab = time_ticks(bencher, Scatter::new(385.0, 0), 1000);
    let seen = lab.clients.iter().map(|client| client.entities().count() - 1).sum::<usize>() / lab.clients.len();
    assert!((48..=55).contains(&seen), "each sees {seen}");
}

/// The idle entities are all over the floor, but for the part that the players can see.
#[divan::bench(args = [0, 100_000], sample_size = 1, sample_count = 3000)]
fn ten_players_and_idle_entities(bencher: Bencher, idle: usize) {
    let lab = time_ticks(bencher, Scatter::new(10.0, idle), 10);
    assert_eq!(lab.room.world().entities().count(), 10 + idle);
}

fn time_ticks(bencher: Bencher, scatter: Scatter, players: usize) -> Lab {
    let lab = RefCell::new(Lab::new(&wide_arena(), scatter, players, DELAY, wander));
    let clients = || {
        let lab = &mut *lab.borrow_mut();
        lab.deliver();
        lab.run_clients(wander);
        lab.collect();
    };
    lab.borrow_mut().run_room();
    bencher.with_inputs(clients).bench_local_values(|()| lab.borrow_mut().run_room());
    lab.borrow().check();
    lab.into_inner()
}

/// Runs at full speed, in a circle of 20 m.
fn wander(client: &mut Client) {
    let (sine, cosine) = (client.tick().get() as f32 / 100.0 + client.id().map_or(0, EntityId::get) as f32).sin_cos();
    client.set_movement([sine, 0.0, cosine], [sine, 0.0, cosine]);
}

/// The arena on an open floor of 2 km, with one more archetype: a minion that has no mind.
fn wide_arena() -> Rules {
    let arena = portent_content::arena();
    let mut data = arena.data().clone();
    let minion = data[arena.archetype("minion").unwrap()].clone();
    data.archetypes.push(ArchetypeDef { name: "statue".into(), abilities: Vec::new(), ..minion });
    data.room.floor = [[-1000.0; 2], [1000.0; 2]];
    data.room.boxes.clear();
    Rules::from_data(data).unwrap()
}

struct Scatter {
    /// How far from the middle a player starts, at most.
    spread: f32,
    idle: usize,
    random: fastrand::Rng,
}

impl Scatter {
    fn new(spread: f32, idle: usize) -> Self {
        Self { spread, idle, random: fastrand::Rng::with_seed(1) }
    }

    fn place(&mut self, spread: f32) -> [f32; 3] {
        [1.0, 0.0, 1.0].map(|axis| axis * spread * (2.0 * self.random.f32() - 1.0))
    }
}

impl RoomLogic for Scatter {
    fn start(&mut self, room: &mut RoomContext<'_>) {
        let statue = archetype(room, "statue");
        let idle = self.idle;
        let view = self.spread + 150.0;
        let places = std::iter::repeat_with(|| self.place(1000.0)).filter(|[x, _, z]| x.hypot(*z) > view);
        for place in places.take(idle) {
            room.world_mut().spawn(NewEntity::new(statue).at(place)).unwrap();
        }
    }

    fn join(&mut self, room: &mut RoomContext<'_>, _: &Player) -> Result<EntityId, Reason> {
        let hero = NewEntity::new(archetype(room, "hero")).at(self.place(self.spread)).owned();
        Ok(room.world_mut().spawn(hero).unwrap())
    }
}

fn archetype(room: &RoomContext<'_>, name: &str) -> ArchetypeId {
    room.world().rules().archetype(name).unwrap()
}
