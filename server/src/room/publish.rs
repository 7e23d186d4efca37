//! From the world's changes to each viewer's packets.

use std::{collections::BTreeSet, time::Duration};

use portent_protocol::internal::{Budget, Link, Replicas, Schema, checksum};
use portent_sim::{
    EntityId, Rules, Ticks, World,
    internal::{Audience, Change, ChangeKind, EntityState, WorldInternal},
};

use super::{Outlet, PeerId, RoomLogic, RoomStats, connection::Connection, logic::Game, relevance::Relevance};

/// How often a viewer's whole view is worked out again. What is new in the world does not wait for that.
const LOOK_EVERY: Duration = Duration::from_millis(250);

pub(super) struct Publisher {
    pub replicas: Replicas,
    /// Entities that a client holds wrongly. They are projected again, in case the fault is on this side.
    pub doubted: BTreeSet<EntityId>,
    schema: Schema,
    /// The spawns that move without ever changing.
    in_flight: Vec<EntityId>,
    /// What came into the world since the last send.
    arrivals: Vec<(EntityId, Option<[f32; 3]>)>,
    /// Kept for their memory.
    changes: Vec<Change>,
    projection: EntityState,
    view: Vec<(EntityId, u8)>,
}

impl Publisher {
    pub fn new(rules: &Rules) -> Self {
        let (doubted, in_flight, arrivals, changes, projection, view) = Default::default();
        let (replicas, schema) = (Replicas::new(rules), Schema::new(rules));
        Self { replicas, doubted, schema, in_flight, arrivals, changes, projection, view }
    }

    /// Sends each viewer up to `budget` bytes of what has changed.
    pub fn send(
        &mut self,
        game: &mut Game,
        logic: &dyn RoomLogic,
        budget: usize,
        outlet: &mut impl Outlet,
        stats: &mut RoomStats,
    ) {
        self.take_changes(game);
        let world = &game.world;
        for (entity, seat) in game.seats.iter_mut() {
            let (Some(connection), Some(state)) = (&mut seat.connection, world.state(entity)) else { continue };
            self.look(connection, state, world, &game.relevance, logic);
            let peer = connection.peer;
            let budget = Budget { datagram: outlet.datagram_size(peer), bytes: outlet.allowance(peer).min(budget) };
            let timing = budget.allows_any().then(|| connection.take_timing(world.tick())).flatten();
            let (schema, projection) = (&self.schema, &mut self.projection);
            let mut link = PeerLink { outlet, peer, entity, world, logic, schema, projection };
            connection.viewer.send(&mut self.replicas, budget, timing, &mut link);
            stats.add_viewer(std::mem::take(&mut connection.viewer.stats));
        }
    }

    fn take_changes(&mut self, game: &mut Game) {
        self.replicas.begin(game.world.tick());
        self.arrivals.clear();
        let mut changes = std::mem::take(&mut self.changes);
        game.world.drain_changes(&mut changes);
        for Change { id, kind } in changes.drain(..) {
            match kind {
                ChangeKind::Motion => self.take_motion(game, id),
                ChangeKind::State => self.take_state(game, id),
                ChangeKind::Gone => {
                    self.replicas.remove(id);
                    game.relevance.remove(id);
                }
            }
        }
        self.changes = changes;
        while let Some(id) = self.doubted.pop_first() {
            self.take_state(game, id);
        }
        self.in_flight
            .retain(|&id| game.world.flight(id).map(|(_, place)| game.relevance.put(id, Some(place))).is_some());
        self.replicas.seal();
    }

    fn take_motion(&mut self, game: &mut Game, id: EntityId) {
        let Some(avatar) = game.world.state(id).and_then(|state| state.avatar.as_ref()) else { return };
        self.replicas.update_motion(id, avatar);
        game.relevance.put(id, Some(avatar.position.get()));
        if let Some(connection) = game.seats.connection(id) {
            connection.viewer.owner.update_avatar(Some(*avatar), game.world.tick());
        }
    }

    fn take_state(&mut self, game: &mut Game, id: EntityId) {
        let (place, new) = if let Some(state) = game.world.state(id) {
            if let Some(connection) = game.seats.connection(id) {
                self.project_for_owner(connection, state, &game.world);
            }
            state.project(game.world.rules(), Audience::Observer, &mut self.projection);
            (state.avatar.map(|avatar| avatar.position.get()), self.replicas.update(&self.projection))
        } else if let Some((flight, place)) = game.world.flight(id) {
            let new = self.replicas.launch(id, flight);
            self.in_flight
                .extend((new && (flight.follows_maker || flight.velocity != Default::default())).then_some(id));
            (Some(place), new)
        } else {
            return;
        };
        game.relevance.put(id, place);
        self.arrivals.extend(new.then_some((id, place)));
    }

    fn project_for_owner(&mut self, connection: &mut Connection, state: &EntityState, world: &World) {
        state.project(world.rules(), Audience::Owner, &mut self.projection);
        connection.viewer.owner.update(&self.projection, world.tick(), &self.schema);
    }

    /// Brings a viewer's view up to date.
    fn look(
        &mut self,
        connection: &mut Connection,
        own: &EntityState,
        world: &World,
        relevance: &Relevance,
        logic: &dyn RoomLogic,
    ) {
        let (now, eye) = (world.tick(), own.avatar.map(|avatar| avatar.position.get()));
        if connection.next_look.is_none() {
            self.project_for_owner(connection, own, world);
        }
        if connection.next_look.is_some_and(|next| now < next) {
            for &(id, place) in &self.arrivals {
                if let Some(weight) = relevance.entering(eye, id, place).filter(|_| logic.sees(world, own.id, id)) {
                    connection.viewer.watch(id, weight, &self.replicas);
                }
            }
            return;
        }
        // Each viewer has its own phase, so that the looks are spread over the ticks.
        let every = self.schema.ticks(LOOK_EVERY).get();
        connection.next_look = Some(now + Ticks::new(every - (now.get() + u64::from(own.id.get())) % every));
        relevance.look(eye, |id| connection.viewer.sees(id), &mut self.view);
        self.view.retain(|&(id, _)| id != own.id && logic.sees(world, own.id, id));
        connection.viewer.set_view(&self.view, &self.replicas);
    }
}

struct PeerLink<'a, O> {
    outlet: &'a mut O,
    peer: PeerId,
    entity: EntityId,
    world: &'a World,
    logic: &'a dyn RoomLogic,
    schema: &'a Schema,
    projection: &'a mut EntityState,
}

impl<O: Outlet> Link for PeerLink<'_, O> {
    fn datagram(&mut self, bytes: &[u8]) {
        self.outlet.datagram(self.peer, bytes);
    }

    fn stream(&mut self, bytes: &[u8]) -> bool {
        self.outlet.stream(self.peer, bytes)
    }

    /// From the world itself, so that it also catches a change that the replicas missed.
    fn checksum(&mut self, id: EntityId, audience: Audience) -> Option<u32> {
        self.world.state(id)?.project(self.world.rules(), audience, self.projection);
        Some(checksum(self.schema, self.projection, audience))
    }

    fn may_see(&mut self, id: EntityId) -> bool {
        self.logic.sees(self.world, self.entity, id)
    }
}
