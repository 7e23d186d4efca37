//! Bit-packed encoding of the values that datagrams carry.

mod bits;
mod event;
mod fields;
mod scalar;
mod schema;
mod state;

use portent_sim::{Tick, internal::Num};

pub use self::schema::Schema;
pub(crate) use self::{
    bits::{BitReader, Bits, Run},
    fields::{Fields, fields},
};
use crate::WireError;

pub(crate) type Read<T> = Result<T, WireError>;

/// A value with one encoding, which needs nothing of the receiver's state to be read.
pub(crate) trait Wire: Sized {
    fn write(&self, to: &mut Writer<'_>);
    fn read(from: &mut Reader<'_>) -> Read<Self>;
}

/// What both ends know of a run of bits, and need not send.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub schema: &'a Schema,
    /// Times are written relative to it.
    pub tick: Tick,
    /// Without them an identity takes no bits, and reads as 0.
    pub identities: bool,
    /// The last number, which is short to repeat.
    previous: Num,
}

impl<'a> Scope<'a> {
    pub fn new(schema: &'a Schema, tick: Tick, identities: bool) -> Self {
        Self { schema, tick, identities, previous: Num::ZERO }
    }
}

pub(crate) struct Writer<'a> {
    pub bits: &'a mut Bits,
    pub scope: Scope<'a>,
}

impl Writer<'_> {
    pub fn put<T: Wire>(&mut self, value: &T) {
        value.write(self);
    }

    pub fn list<'t, T: Wire + 't>(&mut self, items: impl ExactSizeIterator<Item = &'t T>) {
        self.bits.number(items.len() as u64, 0);
        items.for_each(|item| item.write(self));
    }

    /// A tick that is not after the scope's.
    pub fn past(&mut self, tick: Tick) {
        self.bits.number(self.scope.tick.saturating_since(tick).get(), 1);
    }
}

pub(crate) struct Reader<'a> {
    pub bits: BitReader<'a>,
    pub scope: Scope<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(schema: &'a Schema, bytes: &'a [u8]) -> Self {
        Self { bits: BitReader::new(bytes), scope: Scope::new(schema, Tick::default(), false) }
    }

    /// Begins a run of bits that was written by itself.
    pub fn restart(&mut self, identities: bool) {
        self.scope = Scope::new(self.scope.schema, self.scope.tick, identities);
    }

    pub fn get<T: Wire>(&mut self) -> Read<T> {
        T::read(self)
    }

    /// Grows `out` only as items are read, so a false length costs nothing.
    pub fn list<T: Wire>(&mut self, limit: usize, out: &mut (impl Extend<T> + AsRef<[T]>)) -> Read<()> {
        for _ in 0..self.bits.count(limit)? {
            out.extend([T::read(self)?]);
        }
        Ok(())
    }

    pub fn past(&mut self) -> Read<Tick> {
        let tick = self.scope.tick.get().checked_sub(self.bits.number(1)?);
        tick.map(Tick::new).ok_or(WireError::Invalid("a tick before the first"))
    }
}
