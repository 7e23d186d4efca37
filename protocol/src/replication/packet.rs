//! The small parts of a server's datagram.

use portent_sim::Tick;

use crate::wire::{Bits, COUNTER_ORDER, Read, Reader, WireFormat, Writer};

/// The start of each datagram from the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// Counts this connection's datagrams from 1.
    pub sequence: u64,
    /// The room's tick when it was sent.
    pub tick: Tick,
    /// The client has acknowledged all that it could see when it connected. So whatever it still holds only from an
    /// earlier connection is gone.
    pub complete: bool,
    /// For the newest command packet, if that has not been answered yet.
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
    /// How many command packets it tells apart: eight seconds' worth at the highest tick rate.
    pub const SEQUENCES: u64 = 1 << 10;
}

/// What an entry of a datagram holds. Those before `Burst` are in order of entity, and give only the difference from the
/// last entry's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EntryKind {
    /// An entity's place and aim.
    Motion,
    DeltaAndMotion,
    /// A change to an entity's state.
    Delta,
    /// An entity or a spawn goes out of view.
    Leave,
    /// A spawn comes into view.
    Flight,
    Burst,
    Checksum,
    EndedSpawn,
    Brief,
    /// A part of an owner update that is too large for a datagram.
    Piece,
}

/// Kinds are written in unary, so the most frequent come first. Without a baseline for motion there is mostly no motion,
/// and `Delta` trades places with `Motion`.
impl EntryKind {
    #[inline]
    pub fn write(self, has_motion_baseline: bool, bits: &mut Bits) {
        bits.unary(self.traded(has_motion_baseline) as u32);
    }

    /// How many bits [`Self::write`] takes.
    #[inline]
    pub fn bits(self, has_motion_baseline: bool) -> usize {
        self.traded(has_motion_baseline) as usize + 1
    }

    #[inline]
    pub fn read(has_motion_baseline: bool, from: &mut Reader<'_>) -> Read<Self> {
        use EntryKind::*;
        let entries = [Motion, DeltaAndMotion, Delta, Leave, Flight, Burst, Checksum, EndedSpawn, Brief, Piece];
        Ok(entries[from.bits.unary(Piece as u32)? as usize].traded(has_motion_baseline))
    }

    #[inline]
    fn traded(self, has_motion_baseline: bool) -> Self {
        match self {
            Self::Motion if !has_motion_baseline => Self::Delta,
            Self::Delta if !has_motion_baseline => Self::Motion,
            other => other,
        }
    }
}

impl WireFormat for Header {
    fn write(&self, to: &mut Writer<'_>) {
        let Self { sequence, tick, complete, timing } = *self;
        to.bits.number(sequence, COUNTER_ORDER);
        to.put(&tick);
        to.put(&complete);
        to.put(&timing);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        Ok(Self {
            sequence: from.bits.counter(COUNTER_ORDER)?,
            tick: from.get()?,
            complete: from.get()?,
            timing: from.get()?,
        })
    }
}

impl WireFormat for Timing {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.push(u64::from(self.sequence) % Self::SEQUENCES, Self::SEQUENCES.ilog2());
        to.bits.number(self.held.into(), 4);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        Ok(Self { sequence: from.bits.take(Self::SEQUENCES.ilog2())? as u16, held: from.bits.narrow(4)? })
    }
}
