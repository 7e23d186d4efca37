//! From the states of a fight to its players' datagrams.

use std::{cell::RefCell, hint::black_box};

use divan::Bencher;
use portent_protocol::internal::{Ack, Budget, Replicas, Viewer, ViewerOutlet};
use portent_sim::{
    EntityId, Key, Ticks, World,
    internal::{Audience, EntityState, Sections, WorldInternal},
};

use crate::simulation::Fight;

/// Projects and compares all 14 entities, as if each had changed, and packs a datagram for each of the ten players.
#[divan::bench(sample_size = 1, sample_count = 3000)]
fn send_a_tick_of_a_fight(bencher: Bencher) {
    let fight = RefCell::new(Fight::new());
    let mut sender = Sender::new(&fight.borrow().world);
    bencher.with_inputs(|| fight.borrow_mut().tick()).bench_local_values(|_| sender.send(&fight.borrow().world));
}

struct Sender {
    replicas: Replicas,
    viewers: Vec<(EntityId, Viewer)>,
    everything: Vec<(EntityId, u8)>,
    projection: EntityState,
}

impl Sender {
    fn new(world: &World) -> Self {
        let replicas = Replicas::new(world.rules());
        let ids = || world.entities().map(|entity| entity.id());
        let players = ids().filter(|&id| world.state(id).unwrap().owned);
        let viewers = players.map(|id| (id, Viewer::new(id, Key::new(0), world.tick(), &replicas))).collect();
        Self { replicas, viewers, everything: ids().map(|id| (id, 1)).collect(), projection: EntityState::default() }
    }

    fn send(&mut self, world: &World) {
        let Self { replicas, viewers, everything, projection } = self;
        let now = world.tick();
        replicas.begin(now);
        for &(id, _) in &*everything {
            world.state(id).unwrap().project(world.rules(), Audience::Observer, projection);
            replicas.update(projection, Sections::all());
        }
        replicas.seal();
        for (id, viewer) in viewers {
            world.state(*id).unwrap().project(world.rules(), Audience::Owner, projection);
            viewer.owner.update(projection, Sections::all(), now, replicas.schema());
            viewer.set_view(everything, replicas);
            viewer.send(replicas, Budget { datagram: 1162, bytes: usize::MAX }, None, &mut Nowhere);
            // As over a round trip of 100 ms.
            if let Some(newest @ 1..) = viewer.stats.datagrams.checked_sub(3) {
                let ack = Ack { newest, confirmed: Some(now - Ticks::new(3)), ..Ack::default() };
                viewer.acknowledge(&ack, now).unwrap();
            }
        }
    }
}

struct Nowhere;

impl ViewerOutlet for Nowhere {
    fn datagram(&mut self, bytes: &[u8]) {
        black_box(bytes);
    }

    fn stream(&mut self, _: &[u8]) -> bool {
        unreachable!("the arena's entities fit in a datagram")
    }

    fn checksum(&mut self, _: EntityId, _: Audience) -> Option<u32> {
        None
    }
}
