//! The server's notes to an owner of events that leave no trace in the state.

use portent_sim::{Cause, EntityId, EventKind, Key, Tick, internal::Exhaustive};

use crate::wire::{Read, Reader, WireFormat, Writer};

/// An event about the owner's entity that leaves no trace in its state.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The tick in which it happened.
    pub tick: Tick,
    /// What led to it.
    pub cause: Cause,
    /// A burst; an effect applied, refused, executed or removed; a run activated, committed or ended; a spawn
    /// launched or landed. Or how something [`Lasting`](super::Lasting) began, which ended at `tick`.
    pub kind: EventKind,
}

/// Writes or reads the records of one update. Most come of the owner's own recent keys, several from each, so a cause
/// is sent as it differs from the one before.
pub(super) struct RecordCodec {
    previous: Cause,
    /// The update's last key.
    last_key: Key,
}

const _: () = assert!(Cause::COUNT == 5, "write and read the new field of Cause below");

impl RecordCodec {
    pub fn new(owner: EntityId, last_key: Key) -> Self {
        let mut previous = Cause::default();
        previous.source = Some(owner);
        Self { previous, last_key }
    }

    pub fn write(&mut self, Record { tick, cause, kind }: &Record, to: &mut Writer<'_>) {
        to.past(*tick);
        write_if_changed(cause.source, self.previous.source, to);
        write_if_changed(cause.ability, self.previous.ability, to);
        to.put(&cause.effect);
        to.bits.flag(cause.key.is_some());
        if let Some(key) = cause.key {
            // The arithmetic wraps, since the key of another player's effect may be any number.
            to.bits.signed(self.last_key.get().wrapping_sub(key.get()) as i64, 2);
        }
        to.put(&cause.identity);
        to.put(kind);
        self.previous = *cause;
    }

    pub fn read(&mut self, from: &mut Reader<'_>) -> Read<Record> {
        let tick = from.past()?;
        let cause = &mut self.previous;
        read_if_changed(&mut cause.source, from)?;
        read_if_changed(&mut cause.ability, from)?;
        cause.effect = from.get()?;
        cause.key = None;
        if from.bits.flag()? {
            cause.key = Some(Key::new(self.last_key.get().wrapping_sub(from.bits.signed(2)? as u64)));
        }
        cause.identity = from.get()?;
        Ok(Record { tick, cause: *cause, kind: from.get()? })
    }
}

fn write_if_changed<T: WireFormat + PartialEq>(value: T, previous: T, to: &mut Writer<'_>) {
    if to.bits.flag(value != previous) {
        to.put(&value);
    }
}

fn read_if_changed<T: WireFormat>(value: &mut T, from: &mut Reader<'_>) -> Read<()> {
    if from.bits.flag()? {
        *value = from.get()?;
    }
    Ok(())
}
