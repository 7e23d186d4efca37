//! A client's side of replication: the confirmed state of all that it sees.

mod acks;
mod entities;
mod owner;
mod samples;
mod seen;
mod sink;
mod transients;
mod usage;

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use portent_sim::{
    EntityId, Key, Rules, Tick,
    internal::{EntityState, IdMap, prefetch, prefetch_newest},
};

use self::{acks::Acks, samples::SentSamples};
pub use self::{seen::Seen, sink::Sink, usage::Usage};
use super::{Header, Motion, OWN, OwnerUpdate, motion::MotionBaseline, packet::EntryKind, pieces::IncomingPieces};
use crate::{
    WireError,
    command::{Ack, CommandPacket},
    delta::Mirror,
    limits,
    wire::{Reader, Schema},
};

/// Old departures and transients are forgotten once in so many ticks, since that visits all of them.
const SWEEP_TICKS: u64 = 16;
/// Entities that are fetched before a datagram is read.
const PREFETCHED_MAX: usize = 64;
/// How many samples of motion back a baseline usually is.
const USUAL_SAMPLES: usize = 6;

/// Applies a server's datagrams and streams to the states that a client holds.
pub struct Receiver {
    /// A packet's reader holds a clone. This has a count of its own, since all the clients of a process would contend
    /// for that of the rules.
    schema: Arc<Schema>,
    /// The player's own entity.
    entity: EntityId,
    /// None until the first owner update.
    own: Option<Seen>,
    /// The other entities and the spawns in view. They are boxed because projectiles come and go all the time, and each
    /// shifts its neighbours in the map.
    others: IdMap<Box<Seen>>,
    /// When each left, so that an overtaken packet cannot bring it back.
    departed: IdMap<Tick>,
    /// Those of `departed` that are spawns, and that the sink has been told of.
    seen_spawns: BTreeSet<EntityId>,
    /// The tick and the index of each transient that has come lately, in order.
    transients: VecDeque<(Tick, u32)>,
    /// The pieces of owner updates that are not whole yet.
    pieces: IncomingPieces,
    acks: Acks,
    samples: SentSamples,
    /// The highest tick of any datagram.
    newest_tick: Tick,
    /// Nothing stale is held from an earlier connection.
    complete: bool,
    /// A delta is applied to a copy, so that it applies whole or not at all. The owner has a spare of its own, which
    /// shares most lists with its state already.
    spare: Mirror,
    own_spare: Mirror,
    /// The owner update that is being read, kept for the memory of its lists.
    update: OwnerUpdate,
    /// The last key with a verdict, as of the owner update that is held.
    last_key: Key,
    usage: Usage,
}

impl Receiver {
    /// The receiver of the player who owns `entity`.
    pub fn new(rules: &Rules, entity: EntityId) -> Self {
        Self {
            schema: Arc::new(Schema::new(rules)),
            entity,
            own: None,
            others: IdMap::default(),
            departed: IdMap::default(),
            seen_spawns: BTreeSet::new(),
            transients: VecDeque::new(),
            pieces: IncomingPieces::default(),
            acks: Acks::default(),
            samples: SentSamples::default(),
            newest_tick: Tick::default(),
            complete: true,
            spare: Mirror::default(),
            own_spare: Mirror::default(),
            update: OwnerUpdate::default(),
            last_key: Key::default(),
            usage: Usage::default(),
        }
    }

    /// Goes on over a new connection to the same room. What it holds stays until the room has said what is still there.
    pub fn restart(&mut self) {
        for seen in self.own.iter_mut().chain(self.others.values_mut().map(Box::as_mut)) {
            seen.stale = true;
        }
        self.acks = Acks::default();
        self.samples = SentSamples::default();
        self.complete = false;
        self.pieces = IncomingPieces::default();
    }

    /// The connection is over, so no cue on another entity would ever be told to stop. If there is a further one, its
    /// full states bring back those that still play.
    pub fn forget_cues(&mut self) {
        for seen in self.others.values_mut() {
            seen.mirror.forget_cues();
        }
    }

    /// The schema that it decodes with.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The player's entity, which the server may change.
    pub fn entity(&self) -> EntityId {
        self.entity
    }

    /// The player's entity, once its first state has come.
    pub fn own(&self) -> Option<&Seen> {
        self.own.as_ref()
    }

    /// Has the player's entity share those of its lists that are equal in `state`.
    pub fn share_own_lists(&mut self, state: &EntityState) {
        if let Some(own) = &mut self.own {
            own.mirror.state.share_equal_lists(state);
        }
    }

    /// Another entity.
    pub fn get(&self, id: EntityId) -> Option<&Seen> {
        self.others.get(id).map(Box::as_ref).filter(|seen| !seen.is_spawn)
    }

    /// The other entities, in order of id.
    pub fn others(&self) -> impl Iterator<Item = &Seen> {
        self.others.values().map(Box::as_ref).filter(|seen| !seen.is_spawn)
    }

    /// The acknowledgement for the command packet with this sequence number.
    pub fn ack(&mut self, sequence: u64, out: &mut Ack) {
        self.acks.write(sequence, out);
    }

    /// Must be told of each command packet that is sent to a room, since updates refer to its samples.
    pub fn note_sent(&mut self, packet: &CommandPacket) {
        self.samples.note(packet);
    }

    /// The server has read the command packet with this sequence number, so its skips need no repeating.
    pub fn ack_arrived(&mut self, sequence: u64) {
        self.acks.forget_skips_through(sequence);
    }

    /// The share of the last 64 datagrams that did not arrive.
    pub fn loss(&self) -> f32 {
        self.acks.loss()
    }

    /// What the bits that it has read since the last call were spent on.
    pub fn take_usage(&mut self) -> Usage {
        std::mem::take(&mut self.usage)
    }

    /// Fetches what the next datagram is likely to change into the cache.
    pub fn prefetch(&self) {
        self.departed.prefetch();
        self.samples.prefetch();
        for seen in self.others.values().take(PREFETCHED_MAX) {
            prefetch(&seen.trail);
            prefetch(&seen.state().avatar);
        }
        for seen in self.others.values().take(PREFETCHED_MAX) {
            prefetch_newest(&seen.trail, USUAL_SAMPLES);
        }
    }

    /// Applies a datagram, unless it is a copy or is too old to acknowledge.
    pub fn read_datagram(&mut self, bytes: &[u8], sink: &mut impl Sink) -> Result<(), WireError> {
        let schema = Arc::clone(&self.schema);
        let from = &mut Reader::new(&schema, bytes);
        self.usage.total += 8 * bytes.len() as u64;
        let header: Header = from.get()?;
        let Header { sequence, tick, .. } = header;
        let oldest = self.newest_tick - schema.ticks(limits::BASELINE);
        if !self.acks.is_new(sequence) || tick < oldest {
            return Ok(());
        }
        sink.header(&header);
        from.context.tick = tick;
        let baseline: Option<MotionBaseline> = from.get()?;
        if from.get()? {
            let start = from.bits.position();
            self.read_owner(from, sink)?;
            self.usage.own += from.bits.position() - start;
        }
        let mut previous = 0u32;
        let mut can_acknowledge = true;
        while !from.bits.at_end() {
            from.restart(false);
            from.bits.lap();
            match EntryKind::read(baseline.is_some(), from)? {
                EntryKind::Burst => self.read_burst(from, sink)?,
                EntryKind::Brief => self.read_brief(from, sink)?,
                EntryKind::EndedSpawn => self.read_ended_spawn(from, sink)?,
                EntryKind::Piece => {
                    self.pieces.read(from)?;
                    self.usage.own += from.bits.lap();
                }
                EntryKind::Checksum => self.read_checksum(from, sink)?,
                entry @ (EntryKind::Motion
                | EntryKind::DeltaAndMotion
                | EntryKind::Delta
                | EntryKind::Leave
                | EntryKind::Flight) => {
                    previous = previous.wrapping_add(from.bits.narrow(0)?).wrapping_add(1);
                    let id = EntityId::new(previous);
                    let is_applied = self.read_entry(entry, id, baseline, from, sink)?;
                    if !is_applied && !self.acks.note_skip(sequence, id) {
                        can_acknowledge = false;
                    }
                }
            }
        }
        self.apply_pieces(&schema, sink)?;
        // A datagram that is not acknowledged counts as lost, and all that it carried is sent again.
        if can_acknowledge {
            self.acks.note_arrival(sequence);
        }
        self.advance_to(tick);
        if header.complete && !self.complete {
            self.complete = true;
            self.forget_stale(tick, sink);
        }
        Ok(())
    }

    /// Applies the content of a stream. Returns its entity and whether it applied, which the server must be told.
    pub fn read_stream(&mut self, bytes: &[u8], sink: &mut impl Sink) -> Result<(EntityId, bool), WireError> {
        let schema = Arc::clone(&self.schema);
        let from = &mut Reader::new(&schema, bytes);
        from.context.tick = from.get()?;
        let id: EntityId = from.get()?;
        let entry = EntryKind::read(false, from)?;
        self.usage.total += 8 * bytes.len() as u64;
        let applied = if id == OWN {
            self.usage.own += 8 * bytes.len() as u64;
            self.read_owner(from, sink)?
        } else {
            self.read_entry(entry, id, None, from, sink)?
        };
        from.bits.finish()?;
        Ok((id, applied))
    }

    /// Plants a fault in what is held of `id`.
    pub fn tamper(&mut self, id: EntityId, change: impl FnOnce(&mut EntityState)) {
        let held = if id == self.entity { self.own.as_mut() } else { self.others.get_mut(id).map(Box::as_mut) };
        if let Some(seen) = held {
            seen.mirror.tamper(change);
        }
    }

    /// Plants a fault in the samples that are held of the avatar of `id`.
    pub fn tamper_with_motion(&mut self, id: EntityId, motion: Motion) {
        for (_, sample) in self.others.get_mut(id).into_iter().flat_map(|seen| &mut seen.trail) {
            *sample = motion;
        }
    }

    /// Items held, for tests of bounded memory.
    pub fn footprint(&self) -> usize {
        let remembered = self.departed.len() + self.transients.len() + self.samples.len();
        self.others.len() + remembered + self.acks.len() + self.pieces.len()
    }

    /// Tells the sink how a check came out, and asks for the whole state if it failed. One fault is reported once,
    /// however long its repair takes.
    fn report_check(&mut self, tick: Tick, id: EntityId, matches: bool, sink: &mut impl Sink) {
        if !self.acks.needs_resync(id) {
            sink.checked(tick, if id == OWN { self.entity } else { id }, matches);
            if !matches {
                self.acks.request_resync(id);
            }
        }
    }

    /// Notes the tick of a datagram, and now and then forgets what no packet can still be about.
    fn advance_to(&mut self, tick: Tick) {
        let is_sweep_due = tick.get() / SWEEP_TICKS > self.newest_tick.get() / SWEEP_TICKS;
        self.newest_tick = self.newest_tick.max(tick);
        if is_sweep_due {
            let oldest = self.forgotten_before();
            self.departed.retain(|_, left| *left >= oldest);
            self.seen_spawns.retain(|&id| self.departed.get(id).is_some());
            while self.transients.pop_front_if(|(happened, _)| *happened < oldest).is_some() {}
        }
    }

    /// Drops what is left from an earlier connection, once the room has sent all that is still there.
    fn forget_stale(&mut self, tick: Tick, sink: &mut impl Sink) {
        let stale: Vec<_> = self.others.iter().filter(|(_, seen)| seen.stale).map(|(id, _)| id).collect();
        for id in stale {
            self.forget(id, tick, sink);
        }
    }

    fn forgotten_before(&self) -> Tick {
        self.newest_tick - self.schema.ticks(limits::BASELINE + limits::BURST_LIFE)
    }
}
