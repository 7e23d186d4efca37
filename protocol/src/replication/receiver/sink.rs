//! What a receiver reports to its client.

use portent_sim::{
    EntityId, Tick,
    internal::{EntityState, Flight},
};

use crate::{
    WireError,
    replication::{Brief, Burst, EndedSpawn, Header, OwnerUpdate},
};

/// Is told what each packet changes. If a method returns an error, that update is not applied.
#[allow(unused_variables)]
pub trait Sink {
    /// A datagram begins that is neither a copy nor too old.
    fn header(&mut self, header: &Header) {}

    /// The player's own entity is about to become `state`. `previous` is the tick of the last update, and what this one
    /// says of the time up to then is a repeat.
    fn owner(&mut self, update: &OwnerUpdate, state: &EntityState, previous: Option<Tick>) -> Result<(), WireError> {
        Ok(())
    }

    /// Called once the whole of the entity's update is in. With no `old`, it comes into view.
    fn entity(&mut self, tick: Tick, old: Option<&EntityState>, new: &EntityState) -> Result<(), WireError> {
        Ok(())
    }

    /// A spawn comes into view.
    fn launched(&mut self, tick: Tick, id: EntityId, flight: Flight) {}

    /// The newest flight of a spawn that is in view. It may be the same as the last.
    fn flying(&mut self, id: EntityId, flight: Flight) {}

    /// An entity or a spawn goes out of view. `last` is its last state, and none for a spawn.
    fn left(&mut self, tick: Tick, id: EntityId, last: Option<&EntityState>) {}

    /// Called at most once for each burst. `index` tells it from the others of its tick.
    fn burst(&mut self, tick: Tick, index: u32, burst: Burst) {}

    /// As [`Self::burst`], for an entity that is in view as `state`.
    fn brief(&mut self, tick: Tick, index: u32, brief: Brief, state: &EntityState) {}

    /// A spawn that never came into view ended at `tick`.
    fn ended_spawn(&mut self, tick: Tick, spawn: EndedSpawn) {}

    /// What is held of `id` was compared with the server's checksum, or a delta did not fit it.
    fn checked(&mut self, tick: Tick, id: EntityId, matches: bool) {}
}

impl Sink for () {}
