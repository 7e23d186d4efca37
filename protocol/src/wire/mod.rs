//! Bit-packed encoding of the values that datagrams carry.

mod bits;
mod event;
mod fields;
mod scalar;
mod schema;
mod state;

use portent_sim::{
    Identity, Tick,
    internal::{Num, Steering},
};

pub use self::schema::Schema;
pub(crate) use self::{
    bits::{BitReader, Bits, Segment},
    fields::{Fields, fields},
};
use crate::WireError;

/// The order of the code for ticks and sequence numbers, which soon pass 2^10. See [`Bits::number`].
pub(crate) const COUNTER_ORDER: u32 = 10;

pub(crate) type Read<T> = Result<T, WireError>;

/// A value with one encoding, which needs nothing of the receiver's state to be read.
pub(crate) trait WireFormat: Sized {
    fn write(&self, to: &mut Writer<'_>);
    fn read(from: &mut Reader<'_>) -> Read<Self>;
}

/// What both ends know of a segment of bits, and need not send.
#[derive(Clone, Copy)]
pub(crate) struct WireContext<'a> {
    pub schema: &'a Schema,
    /// Times are written relative to it.
    pub tick: Tick,
    /// Identities are sent. If not, one takes no bits and reads as 0.
    pub identities: bool,
    /// The player's own sample of this tick, if both ends have it. Steering that equals it takes one bit.
    pub sampled: Option<Steering>,
    /// The last number, which is short to repeat.
    previous: Num,
    /// The last few different identities, newest first. A record mostly names the run or effect of the one before.
    recent_identities: [Identity; 8],
}

impl<'a> WireContext<'a> {
    pub fn new(schema: &'a Schema, tick: Tick, identities: bool) -> Self {
        Self { schema, tick, identities, sampled: None, previous: Num::ZERO, recent_identities: Default::default() }
    }
}

pub(crate) struct Writer<'a> {
    pub bits: &'a mut Bits,
    pub context: WireContext<'a>,
}

impl Writer<'_> {
    pub fn put<T: WireFormat>(&mut self, value: &T) {
        value.write(self);
    }

    pub fn list<'t, T: WireFormat + 't>(&mut self, items: impl ExactSizeIterator<Item = &'t T>) {
        self.bits.number(items.len() as u64, 0);
        for item in items {
            item.write(self);
        }
    }

    /// A tick that is not after the context's.
    pub fn past(&mut self, tick: Tick) {
        self.bits.number(self.context.tick.saturating_since(tick).get(), 1);
    }
}

pub(crate) struct Reader<'a> {
    pub bits: BitReader<'a>,
    pub context: WireContext<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(schema: &'a Schema, bytes: &'a [u8]) -> Self {
        Self { bits: BitReader::new(bytes), context: WireContext::new(schema, Tick::default(), false) }
    }

    /// Begins a segment that was written by itself, and so with a context of its own.
    pub fn restart(&mut self, identities: bool) {
        self.context = WireContext::new(self.context.schema, self.context.tick, identities);
    }

    pub fn get<T: WireFormat>(&mut self) -> Read<T> {
        T::read(self)
    }

    /// Grows `out` only as items are read, so a false length costs nothing.
    pub fn list<T: WireFormat>(&mut self, limit: usize, out: &mut (impl Extend<T> + AsRef<[T]>)) -> Read<()> {
        for _ in 0..self.bits.count(limit)? {
            out.extend([T::read(self)?]);
        }
        Ok(())
    }

    pub fn past(&mut self) -> Read<Tick> {
        let tick = self.context.tick.get().checked_sub(self.bits.number(1)?);
        tick.map(Tick::new).ok_or(WireError::Invalid("a tick before the first"))
    }
}
