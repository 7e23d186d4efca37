//! What one client sees, has been sent and has acknowledged.

use std::{collections::VecDeque, time::Duration};

use portent_sim::{EntityId, Key, Tick, Ticks, internal::find_by_id};

use super::{OwnerFeed, Replicas, pieces::PieceId};
use crate::{WireError, command::Ack, limits};

/// Later packets that must be acknowledged before a missing one counts as lost rather than overtaken.
const REORDERING: u64 = 2;
/// Added to two round trips to give the time after which a packet counts as lost.
const PATIENCE: Duration = Duration::from_millis(150);

/// The server's side of one connection's replication.
pub struct Viewer {
    pub owner: OwnerFeed,
    pub stats: ViewerStats,
    pub(super) entity: EntityId,
    /// In order of id.
    pub(super) watches: Vec<Watch>,
    /// Some watch may be due although its entity did not change for this send.
    pub(super) backlog: bool,
    pub(super) next_sequence: u64,
    /// Packets that are neither acknowledged nor lost, oldest first, and all that they carried, in the same order.
    pub(super) packets: VecDeque<SentPacket>,
    pub(super) carried: VecDeque<Carried>,
    /// Entities with an update on a stream, and the change that it reaches.
    pub(super) streams: Vec<(EntityId, Option<Tick>)>,
    /// The serial numbers of transients to send, and of the first that has not been considered.
    pub(super) transients: Vec<u64>,
    pub(super) next_transient: u64,
    /// Spawns whose flight was in a packet that has been found lost since the last send.
    pub(super) lost_flights: Vec<EntityId>,
    /// The tick of the latest packet that was lost.
    pub(super) last_loss: Option<Tick>,
    pub(super) complete: bool,
    pub(super) next_checksum: Tick,
    /// The owner's checksum has fallen due, and no update has carried it yet.
    pub(super) owner_checksum_due: bool,
    pub(super) last_checked: EntityId,
    /// It has acknowledged nothing yet, or for too long, and is sent only its own entity until it does. That leaves
    /// the link to the rules while it joins.
    pub(super) stalled: bool,
    pub(super) last_sent: Option<Tick>,
    last_progress: Tick,
    newest_acked: u64,
    round_trip: Option<Ticks>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ViewerStats {
    pub datagrams: u64,
    pub streams: u64,
    pub bytes: u64,
    pub lost: u64,
    /// Times that it fell so far behind as to lose its baselines.
    pub stalls: u64,
    pub checksums: u64,
    pub diverged: u64,
}

/// One entity or spawn, as one viewer knows it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Watch {
    pub id: EntityId,
    pub slot: u32,
    /// The last change sent, which is the next delta's baseline.
    pub sent: Option<Tick>,
    pub acked: Option<Tick>,
    pub motion_sent: Option<Tick>,
    /// Packets before this one are from before it last went back to a baseline, so their fate says nothing.
    pub since: u64,
    /// It grows by `weight` on each send that has no room for it.
    pub priority: u16,
    pub weight: u8,
    pub leaving: bool,
    /// The client may hold it, and so must be told when it leaves.
    pub told: bool,
    /// It was in view when the viewer connected.
    pub initial: bool,
    pub streaming: bool,
}

pub(super) struct SentPacket {
    pub sequence: u64,
    pub tick: Tick,
    pub carried: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Carried {
    /// The content of an entity or a spawn, up to `change`. `index` is where its watch was, and mostly still is.
    Content {
        id: EntityId,
        index: u32,
        change: Tick,
    },
    Leave(EntityId),
    /// It goes with the `Content` of a spawn.
    Flight(EntityId),
    Transient(u64),
    Piece(PieceId),
}

impl Viewer {
    /// A viewer that owns `entity`, and whose keys up to `last_key` need no verdict.
    pub fn new(entity: EntityId, last_key: Key, now: Tick, replicas: &Replicas) -> Self {
        Self {
            owner: OwnerFeed::new(now, last_key),
            stats: ViewerStats::default(),
            entity,
            watches: Vec::new(),
            backlog: false,
            next_sequence: 1,
            packets: VecDeque::new(),
            carried: VecDeque::new(),
            streams: Vec::new(),
            transients: Vec::new(),
            next_transient: replicas.transient_serials().end,
            lost_flights: Vec::new(),
            last_loss: None,
            complete: false,
            // Viewers who connect together are checked apart.
            next_checksum: now + Ticks::new(u64::from(entity.get() % replicas.schema.rules().tick_rate().get())),
            owner_checksum_due: false,
            last_checked: EntityId::default(),
            stalled: true,
            last_sent: None,
            last_progress: now,
            newest_acked: 0,
            round_trip: None,
        }
    }

    pub fn sees(&self, id: EntityId) -> bool {
        self.find(id).is_some_and(|index| !self.watches[index].leaving)
    }

    /// The entities and spawns that it [sees](Self::sees), in order of id.
    pub fn in_view(&self) -> impl Iterator<Item = EntityId> {
        self.watches.iter().filter(|watch| !watch.leaving).map(|watch| watch.id)
    }

    /// Brings `id` into view. When the budget is short, its share of the updates is in proportion to `weight`.
    pub fn watch(&mut self, id: EntityId, weight: u8, replicas: &Replicas) {
        let found = self.watches.binary_search_by_key(&id, |watch| watch.id);
        let weight = weight.max(1);
        match found {
            Ok(index) if !self.watches[index].leaving => return self.watches[index].weight = weight,
            Err(_) if id == self.entity || self.watches.len() >= limits::VIEW => return,
            _ => {}
        }
        let Some(slot) = replicas.slot_of(id) else { return };
        let watch = Watch { id, slot, weight, since: self.next_sequence, ..Watch::default() };
        match found {
            Ok(index) => {
                let Watch { told, initial, streaming, .. } = self.watches[index];
                self.watches[index] = Watch { told, initial, streaming, ..watch };
                self.void_stream(id);
            }
            Err(index) => self.watches.insert(index, Watch { initial: self.last_sent.is_none(), ..watch }),
        }
        self.backlog = true;
    }

    /// Makes the view exactly `seen`: ids in order, each with its weight.
    pub fn set_view(&mut self, seen: &[(EntityId, u8)], replicas: &Replicas) {
        let mut rest = seen.iter().peekable();
        let mut kept = 0;
        for watch in self.watches.iter_mut().filter(|watch| !watch.leaving) {
            while rest.next_if(|entry| entry.0 < watch.id).is_some() {}
            if let Some(entry) = rest.next_if(|entry| entry.0 == watch.id) {
                watch.weight = entry.1.max(1);
                kept += 1;
            } else if replicas.get(watch.slot, watch.id).is_some() {
                // One that is gone leaves in the send, which first gives its last bursts.
                watch.leave(self.next_sequence);
                self.backlog = true;
            }
        }
        if kept < seen.len() {
            seen.iter().for_each(|&(id, weight)| self.watch(id, weight, replicas));
        }
    }

    /// Takes in the newest acknowledgement that has arrived. One of something that was never sent is an error.
    pub fn acknowledge(&mut self, ack: &Ack, now: Tick) -> Result<(), WireError> {
        if ack.newest >= self.next_sequence || ack.confirmed > self.last_sent {
            return Err(WireError::Invalid("an acknowledgement of what was not sent"));
        }
        if let Some(confirmed) = ack.confirmed {
            self.owner.acknowledge(confirmed);
        }
        if ack.newest > self.newest_acked {
            (self.newest_acked, self.last_progress, self.stalled) = (ack.newest, now, false);
            // A packet that has timed out shows that the estimate is too short.
            let sent = self.packets.iter().find(|packet| packet.sequence == ack.newest);
            self.round_trip = sent.map(|packet| now.saturating_since(packet.tick));
        }
        while let Some(&SentPacket { sequence, .. }) = self.packets.front() {
            match ack.has(sequence) {
                true => self.settle_oldest(Some(ack)),
                false if sequence + REORDERING <= ack.newest => self.settle_oldest(None),
                false => break,
            }
        }
        // A skip is named only until it is known to have arrived, which may be before its packet's turn to be settled.
        for &(sequence, id) in &ack.skipped {
            if let Some(index) = self.find(id).filter(|&index| sequence >= self.watches[index].since) {
                self.go_back(index);
            }
        }
        self.stats.diverged += u64::from(self.owner.set_resync(ack.resync.contains(&self.entity)));
        for &id in &ack.resync {
            // Without an acknowledged baseline, the whole of it is already on its way.
            if let Some(index) = self.find(id).filter(|&index| self.watches[index].acked.is_some()) {
                self.watches[index].acked = None;
                self.go_back(index);
                self.void_stream(id);
                self.stats.diverged += 1;
            }
        }
        Ok(())
    }

    /// The client has read the stream about `id`.
    pub fn stream_read(&mut self, id: EntityId, applied: bool) -> Result<(), WireError> {
        const UNSENT: WireError = WireError::Invalid("a receipt for a stream that was not sent");
        if id == self.entity {
            let tick = self.owner.streaming.take().ok_or(UNSENT)?;
            if applied {
                self.owner.acknowledge(tick);
            }
            return Ok(());
        }
        let (_, reached) =
            self.streams.swap_remove(self.streams.iter().position(|stream| stream.0 == id).ok_or(UNSENT)?);
        if let Some(index) = self.find(id) {
            let watch = &mut self.watches[index];
            watch.streaming = false;
            watch.acked = watch.acked.max(reached.filter(|_| applied));
            self.go_back(index);
        }
        Ok(())
    }

    /// Items held, for tests of bounded memory.
    pub fn footprint(&self) -> usize {
        self.watches.len() + self.packets.len() + self.carried.len() + self.transients.len() + self.owner.footprint()
    }

    #[inline]
    pub(super) fn find(&self, id: EntityId) -> Option<usize> {
        find_by_id(&self.watches, id, |watch| watch.id)
    }

    /// Gives up on packets that are overdue, and on the baselines of a viewer that is far behind.
    pub(super) fn expire(&mut self, replicas: &Replicas) {
        let (now, longest) = (replicas.tick, replicas.schema.ticks(limits::BASELINE));
        let timeout = self.round_trip.map_or(longest.get() / 2, |round_trip| {
            (2 * round_trip.get() + replicas.schema.ticks(PATIENCE).get()).min(longest.get())
        });
        while self.packets.front().is_some_and(|packet| now.saturating_since(packet.tick).get() > timeout) {
            self.settle_oldest(None);
        }
        if !self.stalled && now.saturating_since(self.last_progress) > longest {
            self.stalled = true;
            self.stats.stalls += 1;
            for index in 0..self.watches.len() {
                self.watches[index].acked = None;
                self.go_back(index);
            }
        }
    }

    fn find_from(&self, guess: usize, id: EntityId) -> Option<usize> {
        if self.watches.get(guess).is_some_and(|watch| watch.id == id) { Some(guess) } else { self.find(id) }
    }

    /// With no acknowledgement, the packet is lost.
    fn settle_oldest(&mut self, ack: Option<&Ack>) {
        let Some(SentPacket { sequence, tick, carried }) = self.packets.pop_front() else { return };
        if ack.is_none() {
            self.stats.lost += 1;
            self.last_loss = Some(tick);
            for watch in self.watches.iter_mut().filter(|watch| watch.motion_sent == Some(tick)) {
                (watch.motion_sent, self.backlog) = (None, true);
            }
        }
        for _ in 0..carried {
            let Some(item) = self.carried.pop_front() else { break };
            let found = match item {
                Carried::Content { id, index, .. } => self.find_from(index as usize, id),
                Carried::Leave(id) => self.find(id),
                Carried::Flight(id) => {
                    self.lost_flights.extend(ack.is_none().then_some(id));
                    continue;
                }
                Carried::Transient(serial) => {
                    self.transients.extend(ack.is_none().then_some(serial));
                    continue;
                }
                Carried::Piece(piece) => {
                    self.owner.pieces.settle(piece, ack.is_some());
                    continue;
                }
            };
            let Some(index) = found.filter(|&index| sequence >= self.watches[index].since) else { continue };
            let watch = &mut self.watches[index];
            let arrived = ack.is_some_and(|ack| !ack.skipped.contains(&(sequence, watch.id)));
            match item {
                Carried::Content { change, .. } if arrived => watch.acked = watch.acked.max(Some(change)),
                Carried::Content { .. } => self.go_back(index),
                _ if arrived => drop(self.watches.remove(index)),
                _ => {}
            }
        }
    }

    /// The next delta starts from what was acknowledged, and so covers all that is still in flight.
    fn go_back(&mut self, index: usize) {
        let watch = &mut self.watches[index];
        // A client that lacked the entity had nowhere to keep its motion.
        (watch.sent, watch.motion_sent, watch.since) = (watch.acked, None, self.next_sequence);
        self.backlog = true;
    }

    /// What a stream in flight gives is no baseline any more.
    fn void_stream(&mut self, id: EntityId) {
        self.streams.iter_mut().filter(|stream| stream.0 == id).for_each(|stream| stream.1 = None);
    }
}

impl Watch {
    pub fn leave(&mut self, next_sequence: u64) {
        (self.leaving, self.since) = (true, next_sequence);
    }
}
