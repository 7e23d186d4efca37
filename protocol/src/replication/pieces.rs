//! Owner updates that are too large for a datagram, cut into pieces.
//!
//! A stream sends a lost packet again after a round trip, and the owner's confirmed state stands still meanwhile.
//! Pieces can be repeated at once instead, without waiting to hear which were lost. The receiver gathers them over
//! any number of sends. Later updates build on one that is in pieces, so they are small again.

use std::collections::{BTreeMap, VecDeque};

use portent_sim::Tick;

use crate::{
    WireError, limits,
    wire::{Read, Reader, Writer},
};

/// The most bits of a piece beside its bytes: its age, index, count and length.
pub(super) const PIECE_BITS: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PieceId {
    /// The tick of its update.
    tick: Tick,
    index: usize,
}

/// The sender's side: the pieces that have not been acknowledged.
#[derive(Default)]
pub(super) struct OutgoingPieces {
    /// Oldest first.
    pieces: VecDeque<Piece>,
    /// The updates that the client has not confirmed, oldest first.
    updates: VecDeque<CutUpdate>,
}

struct CutUpdate {
    tick: Tick,
    pieces: usize,
}

struct Piece {
    id: PieceId,
    /// How many pieces its update has.
    count: usize,
    bytes: Vec<u8>,
    /// Copies that were sent and are not known to be lost.
    in_flight: u32,
    last_sent: Option<Tick>,
}

impl OutgoingPieces {
    pub fn len(&self) -> usize {
        self.pieces.len()
    }

    /// The tick of the update on which the next one builds.
    pub fn newest(&self) -> Option<Tick> {
        self.updates.back().map(|update| update.tick)
    }

    /// Whether an update of `count` pieces may follow now. Until then the changes gather into a larger one, which keeps
    /// new pieces from crowding out the repeats that a `lossy` link needs.
    pub fn takes(&self, count: usize, lossy: bool) -> bool {
        let copies = if lossy { 2 } else { 1 };
        let unconfirmed: usize = self.updates.iter().map(|update| update.pieces).sum();
        unconfirmed + count <= limits::PIECES && self.pieces.iter().all(|piece| piece.in_flight >= copies)
    }

    /// Cuts the update of `tick` into pieces of `size` bytes.
    pub fn push(&mut self, tick: Tick, update: &[u8], size: usize) {
        let count = update.len().div_ceil(size);
        self.updates.push_back(CutUpdate { tick, pieces: count });
        for (index, bytes) in update.chunks(size).enumerate() {
            let id = PieceId { tick, index };
            self.pieces.push_back(Piece { id, count, bytes: bytes.to_vec(), in_flight: 0, last_sent: None });
        }
    }

    /// Gives up if an update is from before `oldest`, or if datagrams have shrunk to under a piece's `size`. Each
    /// update builds on the one before, so all go together.
    pub fn expire(&mut self, oldest: Tick, size: usize) {
        let too_old = self.updates.front().is_some_and(|update| update.tick < oldest);
        if too_old || self.pieces.iter().any(|piece| piece.bytes.len() > size) {
            *self = Self::default();
        }
    }

    /// The client holds the state of `tick`.
    pub fn confirm(&mut self, tick: Tick) {
        self.updates.retain(|update| update.tick > tick);
        self.pieces.retain(|piece| piece.id.tick > tick);
    }

    /// A datagram with this piece has `arrived`, or is lost.
    pub fn settle(&mut self, id: PieceId, arrived: bool) {
        let Some(index) = self.pieces.iter().position(|piece| piece.id == id) else { return };
        if arrived {
            self.pieces.remove(index);
        } else {
            self.pieces[index].in_flight = self.pieces[index].in_flight.saturating_sub(1);
        }
    }

    /// The place of the piece to send next, and its bits. One that is on its way is repeated only on a `lossy` link.
    pub fn next(&self, now: Tick, lossy: bool) -> Option<(usize, usize)> {
        let due = |piece: &Piece| piece.last_sent < Some(now) && (lossy || piece.in_flight == 0);
        let due = self.pieces.iter().enumerate().filter(|(_, piece)| due(piece));
        let (place, piece) = due.min_by_key(|(_, piece)| (piece.in_flight > 0, piece.last_sent))?;
        Some((place, PIECE_BITS + 8 * piece.bytes.len()))
    }

    /// Writes the piece at a `place` that [`Self::next`] gave.
    pub fn write(&mut self, place: usize, to: &mut Writer<'_>) -> PieceId {
        let piece = &mut self.pieces[place];
        piece.in_flight += 1;
        piece.last_sent = Some(to.context.tick);
        to.past(piece.id.tick);
        to.bits.number(piece.id.index as u64, 0);
        to.bits.number(piece.count as u64, 0);
        to.bits.number(piece.bytes.len() as u64, 0);
        for &byte in &piece.bytes {
            to.bits.push(byte.into(), 8);
        }
        piece.id
    }
}

/// The receiver's side: the pieces of each update that has not been applied, by its tick.
#[derive(Default)]
pub(super) struct IncomingPieces(BTreeMap<Tick, Vec<Option<Vec<u8>>>>);

impl IncomingPieces {
    pub fn len(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    pub fn read(&mut self, from: &mut Reader<'_>) -> Read<()> {
        let tick = from.past()?;
        let index = from.bits.count(limits::PIECES)?;
        let count = from.bits.count(limits::PIECES)?;
        // No UDP datagram is longer.
        let length = from.bits.count(u16::MAX.into())?;
        let bytes = (0..length).map(|_| Ok(from.bits.take(8)? as u8)).collect::<Read<Vec<u8>>>()?;

        let pieces = self.0.entry(tick).or_insert_with(|| vec![None; count]);
        if index >= count || pieces.len() != count {
            self.0.remove(&tick);
            return Err(WireError::Invalid("a piece that is not one of its update's"));
        }
        pieces[index] = Some(bytes);
        // The sender has no more than this on their way, so it has given up the oldest.
        while self.len() > limits::PIECES {
            self.0.pop_first();
        }
        Ok(())
    }

    /// The oldest update after `tick` of which every piece is in.
    pub fn whole_after(&self, tick: Option<Tick>) -> Option<(Tick, Vec<u8>)> {
        let mut later = self.0.iter().filter(|&(&of, _)| Some(of) > tick);
        let (&tick, pieces) = later.find(|(_, pieces)| pieces.iter().all(Option::is_some))?;
        Some((tick, pieces.iter().flatten().flatten().copied().collect()))
    }

    pub fn forget_through(&mut self, tick: Tick) {
        self.0.retain(|&kept, _| kept > tick);
    }
}
