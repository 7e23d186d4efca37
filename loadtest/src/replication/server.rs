//! The part that is timed. It calls the encoder as a room does, but the trace stands in for the simulation.

use std::ops::Range;

use portent_protocol::{
    WireError,
    internal::{Budget, CommandPacket, Replicas, Schema, Timing, Viewer, ViewerOutlet, checksum},
};
use portent_sim::{
    EntityId, Key, Tick,
    internal::{Audience, EntityState, Sections},
};
use portent_workload::{Actor, Step};

use super::game::{self, Game};

/// QUIC's first size of datagram. No limit on bytes, so that nothing is saved by sending it later.
const BUDGET: Budget = Budget { datagram: 1162, bytes: usize::MAX };

pub struct Server {
    replicas: Replicas,
    /// Viewer `n` owns entity `n`.
    viewers: Vec<(Viewer, Option<Timing>)>,
    outbox: Outbox,
    packet: CommandPacket,
}

/// The states, and this tick's datagrams.
struct Outbox {
    schema: Schema,
    states: Vec<EntityState>,
    /// Space for the part of a state that one audience may see.
    projection: EntityState,
    /// The index of the viewer that is being sent to.
    viewer: usize,
    /// Each datagram's viewer, and where it is in `bytes`.
    datagrams: Vec<(usize, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Server {
    pub fn new(game: &Game, actors: &[Actor<EntityId>], viewers: usize) -> Self {
        let replicas = Replicas::new(&game.rules);
        let viewer = |actor: &Actor<_>| (Viewer::new(actor.id, Key::new(0), Tick::default(), &replicas), None);

        let schema = replicas.schema().clone();
        let states = actors.iter().map(|actor| game.state(actor)).collect();
        let outbox = Outbox {
            schema,
            states,
            projection: EntityState::default(),
            viewer: 0,
            datagrams: Vec::new(),
            bytes: Vec::new(),
        };
        Self {
            viewers: actors[..viewers].iter().map(viewer).collect(),
            replicas,
            outbox,
            packet: CommandPacket::default(),
        }
    }

    /// `commands` are the datagrams that have arrived, each with the index of its viewer.
    pub fn tick(
        &mut self,
        step: &Step<EntityId>,
        actors: &[Actor<EntityId>],
        commands: &[(usize, Vec<u8>)],
    ) -> Result<(), WireError> {
        let now = game::tick(step.tick);
        for (index, bytes) in commands {
            let (viewer, timing) = &mut self.viewers[*index];
            viewer.prefetch_sent();
            self.packet.read(&self.outbox.schema, bytes)?;
            viewer.acknowledge(&self.packet.ack, now)?;
            *timing = Some(Timing { sequence: (self.packet.sequence % Timing::SEQUENCES) as u16, held: 8 });
        }

        self.replicas.begin(now);
        if step.tick == 0 {
            for index in 0..actors.len() {
                self.take_state(index, now);
            }
            let everything: Vec<_> = actors.iter().map(|actor| (actor.id, 1)).collect();
            for (viewer, _) in &mut self.viewers {
                viewer.set_view(&everything, &self.replicas);
            }
        }
        if step.moved {
            for (index, actor) in actors.iter().enumerate() {
                self.take_motion(index, actor, now);
            }
        }
        for changes in step.changes.chunk_by(|(one, _), (other, _)| one == other) {
            let (index, _) = changes[0];
            for &(_, change) in changes {
                game::apply(&mut self.outbox.states[index], change);
            }
            self.take_state(index, now);
        }
        self.replicas.seal();

        self.outbox.datagrams.clear();
        self.outbox.bytes.clear();
        for index in 0..self.viewers.len() {
            if let Some((next, _)) = self.viewers.get(index + 1) {
                next.prefetch_view();
            }
            let (viewer, timing) = &mut self.viewers[index];
            self.outbox.viewer = index;
            viewer.send(&mut self.replicas, BUDGET, timing.take(), &mut self.outbox);
        }
        Ok(())
    }

    /// Those of the last tick, each with the index of its viewer.
    pub fn datagrams(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.outbox.datagrams.iter().map(|(viewer, range)| (*viewer, &self.outbox.bytes[range.clone()]))
    }

    fn take_motion(&mut self, index: usize, actor: &Actor<EntityId>, now: Tick) {
        let avatar = self.outbox.states[index].avatar.insert(game::avatar(actor));
        self.replicas.update_motion(actor.id, avatar);
        if let Some((viewer, _)) = self.viewers.get_mut(index) {
            viewer.owner.update_avatar(Some(*avatar), now);
        }
    }

    fn take_state(&mut self, index: usize, now: Tick) {
        let sections = self.outbox.states[index].take_touched();
        self.replicas.update(self.outbox.project(index, Audience::Observer, sections), sections);
        if let Some((viewer, _)) = self.viewers.get_mut(index) {
            let projection = self.outbox.project(index, Audience::Owner, sections);
            viewer.owner.update(projection, sections, now, self.replicas.schema());
        }
    }
}

impl Outbox {
    fn project(&mut self, index: usize, audience: Audience, sections: Sections) -> &EntityState {
        self.states[index].project_sections(self.schema.rules(), audience, sections, &mut self.projection);
        &self.projection
    }
}

impl ViewerOutlet for Outbox {
    fn datagram(&mut self, bytes: &[u8]) {
        self.datagrams.push((self.viewer, self.bytes.len()..self.bytes.len() + bytes.len()));
        self.bytes.extend_from_slice(bytes);
    }

    /// No actor outgrows a datagram. One that did would stay behind, and the run would not converge.
    fn stream(&mut self, _: &[u8]) -> bool {
        false
    }

    fn checksum(&mut self, id: EntityId, audience: Audience) -> Option<u32> {
        self.project(self.states.binary_search_by_key(&id, |state| state.id).ok()?, audience, Sections::all());
        Some(checksum(&self.schema, &self.projection, audience))
    }
}
