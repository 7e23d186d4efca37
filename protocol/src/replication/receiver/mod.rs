//! A client's side of replication: the confirmed state of all that it sees.

mod acks;
mod samples;
mod seen;
mod sink;
mod usage;

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use portent_sim::{
    EntityId, Key, Rules, Tick,
    internal::{Audience, EntityState, Flight, IdMap, prefetch, prefetch_newest},
};

use self::{
    acks::Acks,
    samples::SentSamples,
    seen::{DeltaFit, read_delta},
};
pub use self::{seen::Seen, sink::Sink, usage::Usage};
use super::{
    Brief, Burst, EndedSpawn, Header, Lasting, Motion, OwnerUpdate,
    motion::{MotionBaseline, MotionCode},
    packet::EntryKind,
    pieces::IncomingPieces,
};
use crate::{
    WireError,
    command::{Ack, CommandPacket},
    delta::{Mirror, StateUsage, checksum},
    limits,
    wire::{Read, Reader, Schema},
};

/// Old departures and transients are forgotten once in so many ticks, since that visits all of them.
const SWEEP_TICKS: u64 = 16;
/// The most entities and spawns that are held or have lately left. An honest server's view turns over more slowly.
const TRACKED_MAX: usize = 4 * limits::VIEW;
/// The most transients that are remembered. They are kept five times as long as a server resends them.
const TRANSIENTS_MAX: usize = 8 * limits::BURSTS;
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
        let applied = if id == self.entity {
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

    /// Applies the owner updates whose pieces are all in. One that builds on a missing update is kept for later.
    fn apply_pieces(&mut self, schema: &Schema, sink: &mut impl Sink) -> Read<()> {
        let mut tried = self.own.as_ref().map(Seen::tick);
        while let Some((tick, bytes)) = self.pieces.whole_after(tried) {
            let from = &mut Reader::new(schema, &bytes);
            from.context.tick = tick;
            self.read_owner(from, sink)?;
            from.bits.finish()?;
            tried = Some(tick);
        }
        if let Some(own) = &self.own {
            self.pieces.forget_through(own.tick);
        }
        Ok(())
    }

    /// Returns whether the state held is now at least as new as the update.
    fn read_owner(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<bool> {
        from.restart(true);
        self.update.read(self.entity, self.last_key, from)?;
        let tick = from.context.tick;
        from.context.sampled = self.samples.get(tick);
        let id = self.entity;
        match read_delta(id, self.own.as_ref(), &mut self.own_spare, &mut StateUsage::default(), from)? {
            DeltaFit::Whole => self.acks.cancel_resync(id),
            DeltaFit::Applies => {}
            DeltaFit::Old => return Ok(true),
            DeltaFit::Gap => return Ok(false),
            DeltaFit::Misfit => {
                self.report_check(tick, id, false, sink);
                return Ok(false);
            }
        }
        sink.owner(&self.update, &self.own_spare.state, self.own.as_ref().map(Seen::tick))?;
        let own = self.own.get_or_insert_default();
        std::mem::swap(&mut own.mirror, &mut self.own_spare);
        own.tick = tick;
        own.stale = false;
        self.last_key = self.update.last_key;
        self.acks.confirm(tick);
        self.samples.forget_through(tick);
        if let Some(expected) = self.update.checksum {
            let matches = checksum(&self.schema, own.state(), Audience::Owner) == expected;
            self.report_check(tick, id, matches, sink);
        }
        Ok(true)
    }

    /// Returns false if it had to be skipped.
    fn read_entry(
        &mut self,
        entry: EntryKind,
        id: EntityId,
        baseline: Option<MotionBaseline>,
        from: &mut Reader<'_>,
        sink: &mut impl Sink,
    ) -> Read<bool> {
        let tick = from.context.tick;
        if id == self.entity {
            return Err(WireError::Invalid("the owner's entity among the observed"));
        }
        if self.others.len() + self.departed.len() > TRACKED_MAX {
            return Err(WireError::TooLarge);
        }
        let mut motion = None;
        if matches!(entry, EntryKind::Motion | EntryKind::DeltaAndMotion) {
            let code: MotionCode = from.get()?;
            motion = code.resolve(|| self.others.get(id)?.predict(baseline?, tick, &self.schema));
            self.usage.motion += from.bits.lap();
            self.usage.moves += 1;
        }
        let applied = match entry {
            EntryKind::Delta | EntryKind::DeltaAndMotion => self.read_observed(id, motion, from, sink)?,
            EntryKind::Flight => {
                from.restart(true);
                self.take_flight(tick, id, from.get()?, sink);
                self.usage.spawns += from.bits.lap();
                true
            }
            EntryKind::Leave => {
                if self.get(id).is_none() {
                    self.usage.spawns += from.bits.lap();
                }
                self.leave(id, tick, sink);
                true
            }
            EntryKind::Motion => true,
            // These are about no entity of their own, so only a malformed stream brings them here.
            EntryKind::Burst | EntryKind::Checksum | EntryKind::EndedSpawn | EntryKind::Brief | EntryKind::Piece => {
                true
            }
        };
        if let Some(motion) = motion
            && let Some(seen) = self.others.get_mut(id)
        {
            seen.moved(tick, motion, &self.schema);
        }
        Ok(applied)
    }

    fn take_flight(&mut self, tick: Tick, id: EntityId, flight: Flight, sink: &mut impl Sink) {
        let Some(&left) = self.departed.get(id).filter(|&&left| left >= tick) else {
            let seen = self.others.get_or_insert_with(id, || {
                sink.launched(tick, id, flight);
                Box::new(Seen { is_spawn: true, ..Seen::default() })
            });
            seen.tick = seen.tick.max(tick);
            seen.stale = false;
            return;
        };
        // The news of its end has overtaken it.
        if self.others.get(id).is_none() && self.seen_spawns.insert(id) {
            sink.launched(tick, id, flight);
            sink.left(left, id, None);
        }
    }

    fn read_observed(
        &mut self,
        id: EntityId,
        motion: Option<Motion>,
        from: &mut Reader<'_>,
        sink: &mut impl Sink,
    ) -> Read<bool> {
        let tick = from.context.tick;
        let held = self.others.get(id).map(Box::as_ref);
        let mut usage = StateUsage::default();
        let fit = read_delta(id, held, &mut self.spare, &mut usage, from)?;
        *self.usage.of(held.map_or(&self.spare.state, Seen::state).archetype) += usage;
        match fit {
            _ if held.is_some_and(|held| held.is_spawn) => return Err(WireError::Invalid("a delta for a spawn")),
            _ if held.is_none() && self.left_since(id, tick) => return Ok(true),
            DeltaFit::Whole => self.acks.cancel_resync(id),
            DeltaFit::Applies => {}
            DeltaFit::Old => return Ok(true),
            DeltaFit::Gap => return Ok(false),
            DeltaFit::Misfit => {
                self.report_check(tick, id, false, sink);
                return Ok(false);
            }
        }
        self.spare.state.avatar =
            held.and_then(|held| held.state().avatar).or_else(|| motion.map(|motion| motion.avatar([0.0; 3])));
        sink.entity(tick, held.map(Seen::state), &self.spare.state)?;
        let seen = self.others.get_or_insert_with(id, || Box::new(Seen { entered: tick, ..Seen::default() }));
        std::mem::swap(&mut seen.mirror, &mut self.spare);
        seen.tick = tick;
        seen.stale = false;
        Ok(true)
    }

    fn read_burst(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let tick = from.past()?;
        let index = from.get()?;
        let burst: Burst = from.get()?;
        if let Some(seen) = self.others.get(burst.entity) {
            self.usage.of(seen.state().archetype).cues += from.bits.lap();
        }
        if self.note_transient(tick, index) {
            sink.burst(tick, index, burst);
        }
        Ok(())
    }

    fn read_brief(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let tick = from.past()?;
        let index = from.get()?;
        let brief: Brief = from.get()?;
        if let Some(seen) = self.others.get(brief.entity) {
            let usage = self.usage.of(seen.state().archetype);
            let part = match brief.what {
                Lasting::Effect(..) => &mut usage.effects,
                Lasting::Cue(..) => &mut usage.cues,
                Lasting::Tag(_) => &mut usage.rest,
            };
            *part += from.bits.lap();
        }
        if self.note_transient(tick, index)
            && let Some(seen) = self.get(brief.entity)
        {
            sink.brief(tick, index, brief, seen.state());
        }
        Ok(())
    }

    fn read_ended_spawn(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let tick = from.past()?;
        let index = from.get()?;
        from.context.identities = true;
        let spawn: EndedSpawn = from.get()?;
        self.usage.spawns += from.bits.lap();
        // The packet with its flight may have been late, and not lost.
        let was_seen = self.others.get(spawn.id).is_some() || self.seen_spawns.contains(&spawn.id);
        if self.note_transient(tick, index) && !was_seen {
            self.leave(spawn.id, from.context.tick, sink);
            self.seen_spawns.insert(spawn.id);
            sink.ended_spawn(tick, spawn);
        }
        Ok(())
    }

    /// Returns whether it is sure to be new.
    fn note_transient(&mut self, tick: Tick, index: u32) -> bool {
        let remembered = tick >= self.forgotten_before() && self.transients.len() < TRANSIENTS_MAX;
        if !remembered {
            return false;
        }
        let place = match self.transients.back() {
            Some(&newest) if newest >= (tick, index) => self.transients.binary_search(&(tick, index)),
            _ => Err(self.transients.len()),
        };
        let Err(place) = place else { return false };
        self.transients.insert(place, (tick, index));
        true
    }

    fn read_checksum(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let tick = from.context.tick;
        let id = from.get()?;
        let change = from.past()?;
        let expected = from.bits.take(32)? as u32;
        let motion: Option<Motion> = from.get()?;
        // Nothing changed from `change` to `tick`, so a state from between them must match.
        if let Some(seen) = self.get(id).filter(|seen| !seen.stale && (change..=tick).contains(&seen.tick)) {
            // The sample of this tick may have been in another datagram.
            let sample = seen.trail().iter().rfind(|&&(sampled, _)| sampled == tick);
            let is_in_place = sample.zip(motion).is_none_or(|(&(_, held), sent)| held == sent);
            let matches = is_in_place && checksum(&self.schema, seen.state(), Audience::Observer) == expected;
            self.report_check(tick, id, matches, sink);
        }
        Ok(())
    }

    /// Tells the sink how a check came out, and asks for the whole state if it failed. One fault is reported once,
    /// however long its repair takes.
    fn report_check(&mut self, tick: Tick, id: EntityId, matches: bool, sink: &mut impl Sink) {
        if !self.acks.needs_resync(id) {
            sink.checked(tick, id, matches);
            if !matches {
                self.acks.request_resync(id);
            }
        }
    }

    fn leave(&mut self, id: EntityId, tick: Tick, sink: &mut impl Sink) {
        if self.others.get(id).is_some_and(|seen| seen.tick > tick) {
            return;
        }
        self.departed.insert(id, self.departed.get(id).map_or(tick, |&left| tick.max(left)));
        self.forget(id, tick, sink);
    }

    fn forget(&mut self, id: EntityId, tick: Tick, sink: &mut impl Sink) {
        self.acks.cancel_resync(id);
        if let Some(seen) = self.others.remove(id) {
            if seen.is_spawn {
                self.seen_spawns.insert(id);
            }
            sink.left(tick, id, (!seen.is_spawn).then(|| seen.state()));
        }
    }

    fn left_since(&self, id: EntityId, tick: Tick) -> bool {
        self.departed.get(id).is_some_and(|&left| left >= tick)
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
