//! The update of a player's own entity: its state, with the verdicts and the events that led to it.

use std::collections::VecDeque;

use portent_sim::{
    AbilityId, Cause, EventKind, Key, Refusal, Tick,
    internal::{Avatar, EntityState},
};

use super::pieces::Outgoing;
use crate::{
    WireError,
    delta::Shadow,
    limits,
    wire::{Read, Reader, Schema, Writer, fields},
};

/// What became of one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyVerdict {
    pub ability: Option<AbilityId>,
    /// None if it is confirmed.
    pub refusal: Option<Refusal>,
    /// It came after its tick.
    pub late: bool,
}

fields! {
    KeyVerdict { fixed: ability, refusal, late; common: ; rare: ; }
}

/// An event about the owner's entity that leaves no trace in its state.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub tick: Tick,
    pub cause: Cause,
    /// A burst; an effect applied, refused, executed or removed; a run activated, committed or ended; a spawn
    /// launched or landed. Or how something [`Lasting`](super::Lasting) began, which ended at `tick`.
    pub kind: EventKind,
}

/// All of an owner update but the state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OwnerUpdate {
    pub tick: Tick,
    pub last_key: Key,
    /// Those of `last_key` and the keys just before it, oldest first.
    pub verdicts: Vec<KeyVerdict>,
    pub records: Vec<Record>,
    /// No record from after this tick is left out.
    pub recorded_since: Tick,
    /// Ticks of this connection whose movement sample was missing, if that has changed.
    pub late_samples: Option<u64>,
    pub(super) checksum: Option<u32>,
}

impl OwnerUpdate {
    pub(super) fn read(&mut self, from: &mut Reader<'_>) -> Read<()> {
        self.tick = from.scope.tick;
        self.last_key = from.get()?;
        self.verdicts.clear();
        from.list(limits::PENDING_KEYS, &mut self.verdicts)?;
        if self.verdicts.len() as u64 > self.last_key.get() {
            return Err(WireError::Invalid("a verdict before the first key"));
        }
        self.recorded_since = from.past()?;
        self.records.clear();
        for _ in 0..from.bits.count(limits::RECORDS)? {
            self.records.push(Record { tick: from.past()?, cause: from.get()?, kind: from.get()? });
        }
        self.late_samples = from.get()?;
        self.checksum = from.bits.flag()?.then(|| from.bits.take(32)).transpose()?.map(|bits| bits as u32);
        Ok(())
    }
}

/// The sender's side. Each update holds all since the last one acknowledged, so it stands alone.
#[derive(Default)]
pub struct OwnerFeed {
    shadow: Shadow,
    acked: Option<Tick>,
    /// The tick of the update that is on a stream.
    pub(super) streaming: Option<Tick>,
    pub(super) pieces: Outgoing,
    resync: bool,
    last_key: Key,
    verdicts: VecDeque<(Tick, KeyVerdict)>,
    records: VecDeque<Record>,
    recorded_since: Tick,
    late_samples: (Tick, u64),
}

impl OwnerFeed {
    pub(super) fn new(now: Tick, last_key: Key) -> Self {
        Self { last_key, recorded_since: now, ..Self::default() }
    }

    /// Takes on the owner's projection.
    pub fn update(&mut self, state: &EntityState, now: Tick, schema: &Schema) {
        self.shadow.update(state, now, schema);
        self.update_avatar(state.avatar, now);
    }

    pub fn update_avatar(&mut self, avatar: Option<Avatar>, now: Tick) {
        self.shadow.update_avatar(avatar, now);
    }

    /// Gives the next key its verdict. The caller keeps [`Self::unacknowledged_verdicts`] within the limit.
    pub fn push_verdict(&mut self, verdict: KeyVerdict, now: Tick) {
        self.last_key = self.last_key.next();
        self.verdicts.push_back((now, verdict));
    }

    pub fn unacknowledged_verdicts(&self) -> usize {
        self.verdicts.len()
    }

    pub fn push_record(&mut self, record: Record) {
        if self.records.len() == limits::RECORDS {
            self.forget_records(self.records[0].tick);
        }
        self.records.push_back(record);
    }

    pub fn count_late_sample(&mut self, now: Tick) {
        self.late_samples = (now, self.late_samples.1 + 1);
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
        while self.verdicts.pop_front_if(|verdict| verdict.0 <= confirmed).is_some() {}
        self.forget_records(confirmed);
        self.pieces.confirm(confirmed);
    }

    /// Returns whether the wish is new.
    pub(super) fn set_resync(&mut self, wanted: bool) -> bool {
        !std::mem::replace(&mut self.resync, wanted) && wanted
    }

    pub(super) fn write(&mut self, checksum: Option<u32>, to: &mut Writer<'_>) {
        let oldest = to.scope.tick - to.scope.schema.ticks(limits::BASELINE);
        self.forget_records(oldest);
        // A stream and pieces are sent until they arrive, and the client passes over what builds on them until then.
        let baseline = self.streaming.max(self.pieces.newest()).max(self.acked).filter(|_| !self.resync);
        let baseline = self.shadow.usable(baseline).filter(|&baseline| baseline >= oldest);
        let is_news = |tick: Tick| Some(tick) > baseline.or(self.acked);

        to.put(&self.last_key);
        let known = self.verdicts.partition_point(|verdict| !is_news(verdict.0));
        to.list(self.verdicts.range(known..).map(|verdict| &verdict.1));
        to.past(self.recorded_since.max(baseline.unwrap_or_default()));
        let known = self.records.partition_point(|record| !is_news(record.tick));
        to.bits.number((self.records.len() - known) as u64, 0);
        for Record { tick, cause, kind } in self.records.range(known..) {
            to.past(*tick);
            to.put(cause);
            to.put(kind);
        }
        to.put(&is_news(self.late_samples.0).then_some(self.late_samples.1));
        to.bits.flag(checksum.is_some());
        checksum.into_iter().for_each(|checksum| to.bits.push(checksum.into(), 32));
        self.shadow.write_since(baseline, to);
    }

    fn forget_records(&mut self, through: Tick) {
        while self.records.pop_front_if(|record| record.tick <= through).is_some() {}
        self.recorded_since = self.recorded_since.max(through);
    }
}
