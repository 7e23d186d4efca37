//! A client's side of replication: the confirmed state of all that it sees.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use portent_sim::{
    EntityId, Rules, Tick,
    internal::{Audience, EntityState, Flight, IdMap},
};

use super::{Brief, Burst, EndedSpawn, Header, Motion, OwnerUpdate, packet::Entry, pieces::Incoming};
use crate::{
    WireError,
    command::Ack,
    delta::{Mirror, checksum},
    limits,
    wire::{Read, Reader, Schema},
};

/// Samples of motion kept for one entity.
const TRAIL: usize = 32;

/// Hears what a packet changed. An update that a method fails is not applied.
#[allow(unused_variables)]
pub trait Sink {
    fn header(&mut self, header: &Header) {}

    /// `previous` is the tick of the last update. What this one says of the time up to then is a repeat.
    fn owner(&mut self, update: &OwnerUpdate, state: &EntityState, previous: Option<Tick>) -> Result<(), WireError> {
        Ok(())
    }

    /// Called once the whole of the entity's update is in. With no `old`, it comes into view.
    fn entity(&mut self, tick: Tick, old: Option<&EntityState>, new: &EntityState) -> Result<(), WireError> {
        Ok(())
    }

    fn launched(&mut self, tick: Tick, id: EntityId, flight: Flight) {}

    /// `last` is none for a spawn.
    fn left(&mut self, tick: Tick, id: EntityId, last: Option<&EntityState>) {}

    /// Called at most once for each burst. `index` tells it from the others of its tick.
    fn burst(&mut self, tick: Tick, index: u32, burst: Burst) {}

    /// As [`Self::burst`], for an entity that is in view as `state`.
    fn brief(&mut self, tick: Tick, index: u32, brief: Brief, state: &EntityState) {}

    /// A spawn that never came into view ended at `tick`.
    fn ended_spawn(&mut self, tick: Tick, spawn: EndedSpawn) {}

    fn checked(&mut self, tick: Tick, id: EntityId, matches: bool) {}
}

impl Sink for () {}

pub struct Receiver {
    /// A packet's reader holds it too. The rules' own count would be fought over by all of a process's clients.
    schema: Arc<Schema>,
    entity: EntityId,
    own: Option<Seen>,
    /// Boxed, because projectiles come and go all the time, and each shifts its neighbours in the map.
    others: IdMap<Box<Seen>>,
    /// When each left, so that an overtaken packet cannot bring it back.
    departed: IdMap<Tick>,
    /// Those of them that are spawns and of which the sink has heard.
    seen_spawns: BTreeSet<EntityId>,
    /// The tick and the index of each transient that has come lately.
    transients: BTreeSet<(Tick, u32)>,
    pieces: Incoming,
    ack: Ack,
    /// For each of `ack.skipped`, the first command packet that named it.
    skips_sent: Vec<Option<u64>>,
    newest_tick: Tick,
    complete: bool,
    /// A delta is applied to a copy, so that it applies whole or not at all. The owner's state is far larger than the
    /// others, and has a spare of its own so that its memory does not pass to them.
    spare: Mirror,
    own_spare: Mirror,
    update: OwnerUpdate,
}

/// An entity or a spawn, as last received.
#[derive(Debug, Default)]
pub struct Seen {
    tick: Tick,
    mirror: Mirror,
    is_spawn: bool,
    /// It is from an earlier connection, whose deltas this one does not continue.
    stale: bool,
    trail: VecDeque<(Tick, Motion)>,
}

impl Seen {
    /// The server had [`Self::state`] at the end of this tick. An observed avatar is that of the newest motion.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    pub fn state(&self) -> &EntityState {
        &self.mirror.state
    }

    /// The latest samples of motion, oldest first.
    pub fn trail(&self) -> &VecDeque<(Tick, Motion)> {
        &self.trail
    }

    fn moved(&mut self, tick: Tick, motion: Motion, schema: &Schema) {
        let index = self.trail.iter().rposition(|sample| sample.0 <= tick).map_or(0, |index| index + 1);
        if index == self.trail.len() {
            let from = self.trail.back().filter(|last| last.0 < tick && !motion.resting);
            let velocity = from.map_or([0.0; 3], |&(then, last)| {
                let per_second = schema.rules().tick_rate().get() as f32 / tick.saturating_since(then).get() as f32;
                [0, 1, 2].map(|axis| (motion.position()[axis] - last.position()[axis]) * per_second)
            });
            self.mirror.state.avatar = Some(motion.avatar(velocity));
        }
        if index == 0 || self.trail[index - 1].0 < tick {
            self.trail.insert(index, (tick, motion));
        }
        if self.trail.len() == TRAIL {
            self.trail.pop_front();
        }
    }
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
            transients: BTreeSet::new(),
            pieces: Incoming::default(),
            ack: Ack::default(),
            skips_sent: Vec::new(),
            newest_tick: Tick::default(),
            complete: true,
            spare: Mirror::default(),
            own_spare: Mirror::default(),
            update: OwnerUpdate::default(),
        }
    }

    /// Goes on over a new connection to the same room. What it holds stays until the room has said what is still there.
    pub fn restart(&mut self) {
        self.own.iter_mut().chain(self.others.values_mut().map(Box::as_mut)).for_each(|seen| seen.stale = true);
        (self.ack, self.complete) = (Ack::default(), false);
        self.skips_sent.clear();
        self.pieces = Incoming::default();
    }

    /// The connection is over, so no cue on another entity would ever be told to stop. If there is a further one, its
    /// full states bring back those that still play.
    pub fn forget_cues(&mut self) {
        self.others.values_mut().for_each(|seen| seen.mirror.forget_cues());
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn own(&self) -> Option<&Seen> {
        self.own.as_ref()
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
        self.skips_sent.iter_mut().for_each(|sent| *sent = sent.or(Some(sequence)));
        (out.newest, out.missing, out.confirmed) = (self.ack.newest, self.ack.missing, self.ack.confirmed);
        out.skipped.clone_from(&self.ack.skipped);
        out.resync.clone_from(&self.ack.resync);
    }

    /// The server has read the command packet with this sequence number, so its skips need no repeating.
    pub fn ack_arrived(&mut self, sequence: u64) {
        let told = self.skips_sent.iter().take_while(|sent| sent.is_some_and(|sent| sent <= sequence)).count();
        self.skips_sent.drain(..told);
        self.ack.skipped.drain(..told);
    }

    /// The share of the last 64 datagrams that did not arrive.
    pub fn loss(&self) -> f32 {
        self.ack.missing.count_ones() as f32 / self.ack.newest.clamp(1, 64) as f32
    }

    /// Applies a datagram, unless it is a copy or is too old to acknowledge.
    pub fn read_datagram(&mut self, bytes: &[u8], sink: &mut impl Sink) -> Result<(), WireError> {
        let schema = Arc::clone(&self.schema);
        let from = &mut Reader::new(&schema, bytes);
        let (header, with_owner): (Header, bool) = from.get()?;
        let Header { sequence, tick, .. } = header;
        let oldest = self.newest_tick - schema.ticks(limits::BASELINE);
        if self.ack.has(sequence) || sequence + 64 < self.ack.newest || tick < oldest {
            return Ok(());
        }
        sink.header(&header);
        from.scope.tick = tick;
        if with_owner {
            self.read_owner(from, sink)?;
        }
        let (mut previous, mut nameable) = (0u32, true);
        while !from.bits.at_end() {
            from.restart(false);
            match Entry::read(from)? {
                Entry::Burst => self.read_burst(from, sink)?,
                Entry::Brief => self.read_brief(from, sink)?,
                Entry::EndedSpawn => self.read_ended_spawn(from, sink)?,
                Entry::Piece => self.pieces.read(from)?,
                Entry::Checksum => self.read_checksum(from, sink)?,
                entry => {
                    previous = previous.wrapping_add(from.bits.narrow(0)?).wrapping_add(1);
                    let id = EntityId::new(previous);
                    nameable &= self.read_entry(entry, id, from, sink)? || self.skip(sequence, id);
                }
            }
        }
        self.apply_pieces(&schema, sink)?;
        self.note_arrival(header, nameable, sink);
        Ok(())
    }

    /// Applies the content of a stream. Returns its entity and whether it applied, which the server must be told.
    pub fn read_stream(&mut self, bytes: &[u8], sink: &mut impl Sink) -> Result<(EntityId, bool), WireError> {
        let schema = Arc::clone(&self.schema);
        let from = &mut Reader::new(&schema, bytes);
        let ((tick, id), entry): ((Tick, EntityId), _) = (from.get()?, Entry::read(from)?);
        from.scope.tick = tick;
        let applied =
            if id == self.entity { self.read_owner(from, sink)? } else { self.read_entry(entry, id, from, sink)? };
        from.bits.finish()?;
        Ok((id, applied))
    }

    /// Plants a fault in what is held of `id`.
    pub fn tamper(&mut self, id: EntityId, change: impl FnOnce(&mut EntityState)) {
        if let Some(seen) = if id == self.entity { self.own.as_mut() } else { self.others.get_mut(id).map(Box::as_mut) }
        {
            seen.mirror.tamper(change);
        }
    }

    /// Items held, for tests of bounded memory.
    pub fn footprint(&self) -> usize {
        self.others.len() + self.departed.len() + self.transients.len() + self.ack.skipped.len() + self.pieces.len()
    }

    /// Applies the owner updates whose pieces are all in. One that builds on a missing update is kept for later.
    fn apply_pieces(&mut self, schema: &Schema, sink: &mut impl Sink) -> Read<()> {
        let mut tried = self.own.as_ref().map(Seen::tick);
        while let Some((tick, bytes)) = self.pieces.whole_after(tried) {
            let from = &mut Reader::new(schema, &bytes);
            from.scope.tick = tick;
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
        self.update.read(from)?;
        let (tick, id) = (from.scope.tick, self.entity);
        match read_delta(id, self.own.as_ref(), &mut self.own_spare, from)? {
            Outcome::Applies { full } => self.ack.resync.retain(|&wanted| !(full && wanted == id)),
            Outcome::Old => return Ok(true),
            Outcome::Gap => return Ok(false),
            Outcome::Misfit => {
                self.report(tick, id, false, sink);
                return Ok(false);
            }
        }
        sink.owner(&self.update, &self.own_spare.state, self.own.as_ref().map(Seen::tick))?;
        let own = self.own.get_or_insert_default();
        std::mem::swap(&mut own.mirror, &mut self.own_spare);
        (own.tick, own.stale, self.ack.confirmed) = (tick, false, Some(tick));
        if let Some(expected) = self.update.checksum {
            let matches = checksum(&self.schema, own.state(), Audience::Owner) == expected;
            self.report(tick, id, matches, sink);
        }
        Ok(true)
    }

    /// Returns false if it had to be skipped.
    fn read_entry(&mut self, entry: Entry, id: EntityId, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<bool> {
        let tick = from.scope.tick;
        if id == self.entity {
            return Err(WireError::Invalid("the owner's entity among the observed"));
        }
        if self.others.len() + self.departed.len() > 4 * limits::VIEW {
            return Err(WireError::TooLarge);
        }
        let motion = matches!(entry, Entry::Motion | Entry::DeltaAndMotion).then(|| from.get()).transpose()?;
        let applied = match entry {
            Entry::Delta | Entry::DeltaAndMotion => self.read_observed(id, motion, from, sink)?,
            Entry::Flight => {
                from.restart(true);
                self.take_flight(tick, id, from.get()?, sink);
                true
            }
            Entry::Leave => {
                self.leave(id, tick, sink);
                true
            }
            _ => true,
        };
        if let Some((motion, seen)) = motion.and_then(|motion| Some((motion, self.others.get_mut(id)?))) {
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
        let (tick, held) = (from.scope.tick, self.others.get(id).map(Box::as_ref));
        match read_delta(id, held, &mut self.spare, from)? {
            _ if held.is_some_and(|held| held.is_spawn) => return Err(WireError::Invalid("a delta for a spawn")),
            _ if held.is_none() && self.left_since(id, tick) => return Ok(true),
            Outcome::Applies { full } => self.ack.resync.retain(|&wanted| !(full && wanted == id)),
            Outcome::Old => return Ok(true),
            Outcome::Gap => return Ok(false),
            Outcome::Misfit => {
                self.report(tick, id, false, sink);
                return Ok(false);
            }
        }
        self.spare.state.avatar =
            held.and_then(|held| held.state().avatar).or(motion.map(|motion| motion.avatar([0.0; 3])));
        sink.entity(tick, held.map(Seen::state), &self.spare.state)?;
        let seen = self.others.get_or_insert_with(id, Box::default);
        std::mem::swap(&mut seen.mirror, &mut self.spare);
        (seen.tick, seen.stale) = (tick, false);
        Ok(true)
    }

    fn read_burst(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let (tick, (index, burst)) = (from.past()?, from.get()?);
        if self.note_transient(tick, index) {
            sink.burst(tick, index, burst);
        }
        Ok(())
    }

    fn read_brief(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let (tick, (index, brief)): (_, (_, Brief)) = (from.past()?, from.get()?);
        if self.note_transient(tick, index)
            && let Some(seen) = self.get(brief.entity)
        {
            sink.brief(tick, index, brief, seen.state());
        }
        Ok(())
    }

    fn read_ended_spawn(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let (tick, index) = (from.past()?, from.get()?);
        from.scope.identities = true;
        let spawn: EndedSpawn = from.get()?;
        // The packet with its flight may have been late, and not lost.
        let was_seen = self.others.get(spawn.id).is_some() || self.seen_spawns.contains(&spawn.id);
        if self.note_transient(tick, index) && !was_seen {
            self.leave(spawn.id, from.scope.tick, sink);
            self.seen_spawns.insert(spawn.id);
            sink.ended_spawn(tick, spawn);
        }
        Ok(())
    }

    /// Returns whether it is sure to be new.
    fn note_transient(&mut self, tick: Tick, index: u32) -> bool {
        let remembered = tick >= self.forgotten_before() && self.transients.len() < 8 * limits::BURSTS;
        remembered && self.transients.insert((tick, index))
    }

    fn read_checksum(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let (id, change, expected, tick) = (from.get()?, from.past()?, from.bits.take(32)? as u32, from.scope.tick);
        // Nothing changed from `change` to `tick`, so a state from between them must match.
        if let Some(seen) = self.get(id).filter(|seen| !seen.stale && (change..=tick).contains(&seen.tick)) {
            let matches = checksum(&self.schema, seen.state(), Audience::Observer) == expected;
            self.report(tick, id, matches, sink);
        }
        Ok(())
    }

    /// One fault is reported once, however long its mending takes.
    fn report(&mut self, tick: Tick, id: EntityId, matches: bool, sink: &mut impl Sink) {
        if !self.ack.resync.contains(&id) {
            sink.checked(tick, id, matches);
            if !matches && self.ack.resync.len() < limits::RESYNCS {
                self.ack.resync.push(id);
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
        self.ack.resync.retain(|&wanted| wanted != id);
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

    /// Returns false if no more skips can be named.
    fn skip(&mut self, sequence: u64, id: EntityId) -> bool {
        let room = self.ack.skipped.len() < limits::SKIPS;
        if room {
            self.ack.skipped.push((sequence, id));
            self.skips_sent.push(None);
        }
        room
    }

    /// A packet that is not `acknowledged` stays missing, and all that it carried is sent again.
    fn note_arrival(
        &mut self,
        Header { sequence, tick, complete, .. }: Header,
        acknowledged: bool,
        sink: &mut impl Sink,
    ) {
        let ack = &mut self.ack;
        if acknowledged && sequence > ack.newest {
            let step = (sequence - ack.newest).min(65);
            ack.missing = ((u128::from(ack.missing) << step) | ((1 << (step - 1)) - 1)) as u64;
            ack.newest = sequence;
        } else if acknowledged {
            ack.missing &= !(1 << (ack.newest - sequence - 1));
        }
        while ack.skipped.first().is_some_and(|skip| skip.0 + 64 < ack.newest) {
            ack.skipped.remove(0);
            self.skips_sent.remove(0);
        }
        if tick > self.newest_tick {
            let sweeps = tick.get() / 16 > self.newest_tick.get() / 16;
            self.newest_tick = tick;
            if sweeps {
                let oldest = self.forgotten_before();
                self.departed.retain(|_, left| *left >= oldest);
                self.seen_spawns.retain(|&id| self.departed.get(id).is_some());
                self.transients.retain(|transient| transient.0 >= oldest);
            }
        }
        if complete && !std::mem::replace(&mut self.complete, true) {
            let stale: Vec<_> = self.others.iter().filter(|(_, seen)| seen.stale).map(|(id, _)| id).collect();
            stale.into_iter().for_each(|id| self.forget(id, tick, sink));
        }
    }

    fn forgotten_before(&self) -> Tick {
        self.newest_tick - self.schema.ticks(limits::BASELINE + limits::BURST_LIFE)
    }
}

enum Outcome {
    Applies {
        full: bool,
    },
    /// What is held is at least as new.
    Old,
    /// What is held is from before the baseline.
    Gap,
    /// It should apply, but changes something that is not there.
    Misfit,
}

/// A delta over (V, T] applies only if V ≤ the tick held < T. If it does, `result` is the state of T.
fn read_delta(id: EntityId, held: Option<&Seen>, result: &mut Mirror, from: &mut Reader<'_>) -> Read<Outcome> {
    let baseline = Mirror::read_baseline(from)?;
    let old = held.is_some_and(|held| held.tick >= from.scope.tick);
    let base = held.filter(|held| !old && !held.stale && baseline.is_some_and(|baseline| baseline <= held.tick));
    let whole = result.read(id, base.map(|base| &base.mirror), from)?;
    Ok(match (baseline, base) {
        _ if old => Outcome::Old,
        (Some(_), None) => Outcome::Gap,
        _ if whole => Outcome::Applies { full: baseline.is_none() },
        _ => Outcome::Misfit,
    })
}
