//! One pass through the trace.

use std::collections::VecDeque;

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_replicon::{
    prelude::*,
    shared::{
        backend::channels::{ClientChannel, ServerChannel},
        server_entity_map::ServerEntityMap,
    },
};
use bytes::Bytes;
use cpu_time::ThreadTime;
use portent_workload::{ACK_DELAY, Actor, Meter, Random, Sheet, Step, Trace};

use crate::{
    Options, app,
    layout::{Centimetres, Position, ServerId},
};

const MESSAGE_MAX: usize = 1200;

/// Its client, its channel and its bytes.
type Message = (Entity, usize, Bytes);
/// What each client that received anything says of one tick.
type Acks = Vec<(Entity, Bytes)>;

/// Returns what was measured, and whether every decoder converged.
pub fn run(options: &Options, clients: usize, decoders: usize) -> (Meter, bool) {
    let mut server = app::server(options);
    let world = server.world_mut();
    let ids: Vec<_> = (0..options.entities).map(|_| ServerId(world.spawn(Replicated).id())).collect();
    let mut trace = Trace::new(options.seed, options.moving, ids);
    for actor in trace.actors() {
        let mut entity = world.entity_mut(actor.id.0);
        options.layout.insert(&mut entity, &actor.sheet);
        if options.moving {
            entity.insert(Position::on_floor(actor.position));
        }
    }
    let mut clients = Clients::connect(options, world, clients, decoders);

    let mut effects = vec![Vec::new(); options.entities];
    let mut acks_in_flight = VecDeque::from(vec![Acks::new(); ACK_DELAY]);
    let mut sent = Vec::new();
    let mut meter = Meter::new(options.entities);
    while let Some(step) = trace.step() {
        let started = ThreadTime::now();
        write_changes(options, server.world_mut(), trace.actors(), &mut effects, &step);
        let mut messages = server.world_mut().resource_mut::<ServerMessages>();
        for (client, ack) in acks_in_flight.pop_front().into_iter().flatten() {
            messages.insert_received(client, ClientChannel::MutationAcks, ack);
        }
        server.update();
        sent.extend(server.world_mut().resource_mut::<ServerMessages>().drain_sent());
        meter.record(&step, started.elapsed(), sent.iter().map(|(_, _, bytes)| bytes.len()));

        acks_in_flight.push_back(clients.receive(options.loss, sent.drain(..)));
    }
    let holds_all = |app: &mut App| trace.actors().iter().all(|actor| holds(options, app.world_mut(), actor));
    (meter, clients.decoders.iter_mut().all(holds_all))
}

fn write_changes(
    options: &Options,
    world: &mut World,
    actors: &[Actor<ServerId>],
    effects: &mut [Vec<Entity>],
    step: &Step<ServerId>,
) {
    for &(index, change) in &step.changes {
        options.layout.apply(world, actors[index].id, &mut effects[index], change);
    }
    if !step.moved {
        return;
    }
    for actor in actors {
        *world.get_mut(actor.id.0).expect("what moves has a position") = Position::on_floor(actor.position);
    }
}

/// Whether a client's world holds exactly the true state of an actor.
fn holds(options: &Options, world: &mut World, actor: &Actor<ServerId>) -> bool {
    let Some(&local) = world.resource::<ServerEntityMap>().to_client().get(&actor.id.0) else { return false };
    let sorted = |mut sheet: Sheet<ServerId>| {
        sheet.effects.sort_by_key(|(spec, stacks)| (stacks.start, spec.magnitude.to_bits(), spec.kind));
        sheet
    };
    let exact = Position::on_floor(actor.position);
    let position = if options.quantize { Centimetres::from(exact).into() } else { exact };
    options.layout.read(world, actor.id, local).map(sorted) == Some(sorted(actor.sheet.clone()))
        && world.get::<Position>(local) == options.moving.then_some(&position)
}

struct Clients {
    entities: Vec<Entity>,
    indices: EntityHashMap<usize>,
    decoders: Vec<App>,
    luck: Random,
}

impl Clients {
    fn connect(options: &Options, server: &mut World, count: usize, decoders: usize) -> Self {
        let entities: Vec<_> =
            (0..count).map(|_| server.spawn(ConnectedClient { max_size: MESSAGE_MAX }).id()).collect();
        Self {
            indices: entities.iter().copied().zip(0..).collect(),
            entities,
            decoders: (0..count.min(decoders)).map(|_| app::client(options)).collect(),
            luck: Random::for_loss(options.seed),
        }
    }

    /// Reliable messages always arrive, and nothing is counted for sending them again.
    fn receive(&mut self, loss: f32, messages: impl Iterator<Item = Message>) -> Acks {
        let mut acks = vec![Vec::new(); self.entities.len()];
        for (client, channel, message) in messages {
            let index = self.indices[&client];
            if channel == usize::from(ServerChannel::Mutations) {
                if self.luck.chance(loss) {
                    continue;
                }
                // An acknowledgement is the message's two-byte index, which follows its flags.
                acks[index].extend_from_slice(&message[1..3]);
            }
            if let Some(app) = self.decoders.get_mut(index) {
                app.world_mut().resource_mut::<ClientMessages>().insert_received(channel, message);
            }
        }
        for (app, expected) in self.decoders.iter_mut().zip(&acks) {
            app.update();
            let mut messages = app.world_mut().resource_mut::<ClientMessages>();
            let real: Vec<u8> = messages.drain_sent().flat_map(|(_, bytes)| bytes).collect();
            assert_eq!(&real, expected, "a decoder acknowledges differently from the other clients");
        }
        let acks = self.entities.iter().zip(acks).filter(|(_, ack)| !ack.is_empty());
        acks.map(|(&client, ack)| (client, ack.into())).collect()
    }
}
