//! The update of a player's own entity: its state, with the verdicts and the events that led to it.

use std::collections::VecDeque;

use portent_sim::{
    AbilityId, EntityId, Key, Refusal, Tick,
    internal::{Avatar, EntityState, Sections, Steering, prefetch_deque},
};

use super::{Record, pieces::OutgoingPieces, record::RecordCodec};
use crate::{
    WireError,
    delta::Shadow,
    limits,
    wire::{Read, Reader, Schema, Writer, fields},
};

/// What became of one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyVerdict {
    /// The ability that the key started, or failed to.
    pub ability: Option<AbilityId>,
    /// None if it is confirmed.
    pub refusal: Option<Refusal>,
    /// It came after its tick.
    pub late: bool,
}

fields! {
    KeyVerdict { fixed: ability, refusal, late; common: ; rare: ; }
}

/// All of an owner update but the state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OwnerUpdate {
    /// The tick whose state the update brings.
    pub tick: Tick,
    /// The player's entity, as of this update.
    pub entity: EntityId,
    /// The last key that has a verdict.
    pub last_key: Key,
    /// The verdicts of `last_key` and the keys just before it, oldest first.
    pub verdicts: Vec<KeyVerdict>,
    /// The events since the baseline, oldest first.
    pub records: Vec<Record>,
    /// No record from after this tick is left out.
    pub recorded_since: Tick,
    /// Ticks of this connection whose movement sample was missing, if that has changed.
    pub late_samples: Option<u64>,
    /// Of the state that it brings, about once a second.
    pub(super) checksum: Option<u32>,
}

impl OwnerUpdate {
    /// `owner` and `last_key` are those of the update that the client holds.
    pub(super) fn read(&mut self, owner: EntityId, last_key: Key, from: &mut Reader<'_>) -> Read<()> {
        self.tick = from.context.tick;
        self.entity = from.get::<Option<EntityId>>()?.unwrap_or(owner);
        self.last_key = from.get::<Option<Key>>()?.unwrap_or(last_key);
        self.verdicts.clear();
        from.list(limits::PENDING_KEYS, &mut self.verdicts)?;
        if self.verdicts.len() as u64 > self.last_key.get() {
            return Err(WireError::Invalid("a verdict before the first key"));
        }
        self.recorded_since = from.past()?;
        self.records.clear();
        let mut codec = RecordCodec::new(self.entity, self.last_key);
        for _ in 0..from.bits.count(limits::RECORDS)? {
            self.records.push(codec.read(from)?);
        }
        self.late_samples = from.get()?;
        self.checksum = if from.bits.flag()? { Some(from.bits.take(32)? as u32) } else { None };
        Ok(())
    }
}

/// The sender's side. Each update holds all since the last one acknowledged, so it stands alone.
#[derive(Default)]
pub struct OwnerFeed {
    shadow: Shadow,
    /// The tick of the newest state that the client has confirmed.
    acked: Option<Tick>,
    /// The tick of the update that is on a stream.
    pub(super) streaming: Option<Tick>,
    pub(super) pieces: OutgoingPieces,
    /// The client has found its state wrong, and is sent the whole of it until it stops asking.
    needs_resync: bool,
    /// The player has had another entity on this connection, so a whole state says whose it is.
    has_moved: bool,
    /// The last key that has a verdict.
    last_key: Key,
    /// Those that are not acknowledged, each with the tick in which it was given.
    verdicts: VecDeque<(Tick, KeyVerdict)>,
    /// Those that are not acknowledged, oldest first.
    records: VecDeque<Record>,
    /// Records up to this tick have been dropped.
    recorded_since: Tick,
    /// Ticks of this connection whose movement sample was missing.
    late_samples: u64,
    /// The tick at which `late_samples` last grew.
    late_samples_changed: Tick,
    /// The last movement sample that was used on its own tick, with that tick.
    sampled: Option<(Tick, Steering)>,
}

impl OwnerFeed {
    pub(super) fn new(now: Tick, last_key: Key) -> Self {
        Self { last_key, recorded_since: now, ..Self::default() }
    }

    /// Takes on these `sections` of the owner's projection.
    pub fn update(&mut self, state: &EntityState, sections: Sections, now: Tick, schema: &Schema) {
        self.shadow.update(state, sections, now, schema);
        self.update_avatar(state.avatar, now);
    }

    /// For a tick in which only the avatar changed.
    pub fn update_avatar(&mut self, avatar: Option<Avatar>, now: Tick) {
        self.shadow.update_avatar(avatar, now);
    }

    /// Gives the next key its verdict. The caller keeps [`Self::unacknowledged_verdicts`] within the limit.
    pub fn push_verdict(&mut self, verdict: KeyVerdict, now: Tick) {
        self.last_key = self.last_key.next();
        self.verdicts.push_back((now, verdict));
    }

    /// How many verdicts the client may still lack.
    pub fn unacknowledged_verdicts(&self) -> usize {
        self.verdicts.len()
    }

    /// Keeps a record until the client has it. At the limit, those of the oldest tick give way.
    pub fn push_record(&mut self, record: Record) {
        if self.records.len() == limits::RECORDS {
            self.forget_records(self.records[0].tick);
        }
        self.records.push_back(record);
    }

    /// Notes the movement sample that the client sent for this tick, so that it need not be sent back.
    pub fn note_sample(&mut self, steering: Steering, now: Tick) {
        self.sampled = Some((now, steering));
    }

    /// Notes that the movement sample of this tick was missing.
    pub fn count_late_sample(&mut self, now: Tick) {
        self.late_samples += 1;
        self.late_samples_changed = now;
    }

    /// Forgets the state and the records of the entity that the player had until `now`.
    pub(super) fn change_entity(&mut self, now: Tick) {
        self.shadow = Shadow::beginning_at(now);
        self.has_moved = true;
        self.records.clear();
    }

    pub(super) fn prefetch(&self) {
        prefetch_deque(&self.verdicts);
        prefetch_deque(&self.records);
        self.shadow.prefetch();
    }

    pub(super) fn footprint(&self) -> usize {
        self.verdicts.len() + self.records.len() + self.pieces.len()
    }

    /// Whether the client has confirmed any state over this connection.
    pub(super) fn has_begun(&self) -> bool {
        self.acked.is_some()
    }

    pub(super) fn acknowledge(&mut self, confirmed: Tick) {
        self.acked = self.acked.max(Some(confirmed));
        while self.verdicts.pop_front_if(|(given, _)| *given <= confirmed).is_some() {}
        self.forget_records(confirmed);
        self.pieces.confirm(confirmed);
    }

    /// Notes whether the client asks for its whole state. Returns whether it has just begun to.
    pub(super) fn set_resync(&mut self, wanted: bool) -> bool {
        let is_new = wanted && !self.needs_resync;
        self.needs_resync = wanted;
        is_new
    }

    pub(super) fn write(&mut self, owner: EntityId, checksum: Option<u32>, to: &mut Writer<'_>) {
        let oldest = to.context.tick - to.context.schema.ticks(limits::BASELINE);
        self.forget_records(oldest);
        // A stream and pieces are sent until they arrive, and the client passes over what builds on them until then.
        let baseline = if self.needs_resync { None } else { self.streaming.max(self.pieces.newest()).max(self.acked) };
        let baseline = self.shadow.usable(baseline).filter(|&baseline| baseline >= oldest);
        let is_news = |tick: Tick| Some(tick) > baseline.or(self.acked);

        to.put(&(self.has_moved && baseline.is_none()).then_some(owner));
        let known = self.verdicts.partition_point(|&(given, _)| !is_news(given));
        to.put(&(baseline.is_none() || known < self.verdicts.len()).then_some(self.last_key));
        to.list(self.verdicts.range(known..).map(|(_, verdict)| verdict));
        to.past(self.recorded_since.max(baseline.unwrap_or_default()));
        let known = self.records.partition_point(|record| !is_news(record.tick));
        to.bits.number((self.records.len() - known) as u64, 0);
        let mut codec = RecordCodec::new(owner, self.last_key);
        for record in self.records.range(known..) {
            codec.write(record, to);
        }
        to.put(&is_news(self.late_samples_changed).then_some(self.late_samples));
        to.bits.flag(checksum.is_some());
        if let Some(checksum) = checksum {
            to.bits.push(checksum.into(), 32);
        }
        // A whole state relies on nothing that the client holds, since it is what mends a wrong one.
        if let Some((tick, steering)) = self.sampled
            && tick == to.context.tick
            && baseline.is_some()
        {
            to.context.sampled = Some(steering);
        }
        self.shadow.write_since(baseline, to);
    }

    fn forget_records(&mut self, through: Tick) {
        while self.records.pop_front_if(|record| record.tick <= through).is_some() {}
        self.recorded_since = self.recorded_since.max(through);
    }
}
