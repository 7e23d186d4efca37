//! The small parts of a server's datagram.

use portent_sim::Tick;

use crate::wire::{Bits, Read, Reader, Wire, Writer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// Counts this connection's datagrams from 1.
    pub sequence: u64,
    pub tick: Tick,
    /// The viewer has acknowledged all that it could see when it connected. What else it holds is gone.
    pub complete: bool,
    pub timing: Option<Timing>,
}

/// When a command packet arrived, which tells the client how early it is. It acknowledges that packet too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// The packet's sequence number, modulo [`Self::SEQUENCES`].
    pub sequence: u16,
    /// How long before the header's tick it arrived, in [`SUBTICKS`](crate::limits::SUBTICKS).
    pub held: u16,
}

impl Timing {
    pub const SEQUENCES: u64 = 1 << 10;
}

/// What an entry holds, in unary. Those before `Burst` are in order of entity, and name theirs by the step to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    Motion,
    DeltaAndMotion,
    Delta,
    Leave,
    Flight,
    Burst,
    Checksum,
    EndedSpawn,
    Brief,
    Piece,
}

impl Entry {
    #[inline]
    pub fn write(self, bits: &mut Bits) {
        bits.unary(self as u32);
    }

    pub fn read(from: &mut Reader<'_>) -> Read<Self> {
        use Entry::*;
        let entries = [Motion, DeltaAndMotion, Delta, Leave, Flight, Burst, Checksum, EndedSpawn, Brief, Piece];
        Ok(entries[from.bits.unary(Piece as u32)? as usize])
    }
}

impl Wire for Header {
    fn write(&self, to: &mut Writer<'_>) {
        let Self { sequence, tick, complete, timing } = *self;
        to.bits.number(sequence, 10);
        to.put(&(tick, (complete, timing)));
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        Ok(Self { sequence: from.bits.counter(10)?, tick: from.get()?, complete: from.get()?, timing: from.get()? })
    }
}

impl Wire for Timing {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.push(u64::from(self.sequence) % Self::SEQUENCES, Self::SEQUENCES.ilog2());
        to.bits.number(self.held.into(), 4);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        Ok(Self { sequence: from.bits.take(Self::SEQUENCES.ilog2())? as u16, held: from.bits.narrow(4)? })
    }
}
