//! Sends the owner's update: in the first datagram, in pieces, or on a stream.

use portent_sim::internal::Audience;

use super::{ENTRY_BITS, HEADER_BITS, Scratch, Sending, ViewerOutlet};
use crate::{
    limits,
    replication::{OWN, Timing, packet::EntryKind, pieces::PIECE_BITS, viewer::Carried},
    wire::{Segment, WireContext, Writer},
};

/// Pieces of owner updates in one send. One keeps up with a state that changes by a datagram in each send, and two
/// more repeat it.
const PIECES_PER_SEND: usize = 3;

impl<O: ViewerOutlet> Sending<'_, O> {
    /// Opens the first datagram, and sends the owner's update in it if that fits.
    pub(super) fn open_with_owner(&mut self, timing: Option<Timing>) {
        let piece_size = self.piece_size();
        let viewer = &mut *self.viewer;
        let replicas = &mut *self.replicas;
        viewer.owner.pieces.expire(replicas.tick - replicas.schema.ticks(limits::BASELINE), piece_size);
        // An update that builds on a stream in flight may arrive before it, and the client would pass it over.
        let checks = viewer.owner_checksum_due && viewer.owner.streaming.is_none();
        let checksum = if checks { self.outlet.checksum(viewer.entity, Audience::Owner) } else { None };
        let context = WireContext::new(&replicas.schema, replicas.tick, true);
        let update =
            replicas.encoded.segment(|bits| viewer.owner.write(viewer.entity, checksum, &mut Writer { bits, context }));
        let fits = HEADER_BITS + update.len() <= self.capacity;
        self.open(timing, fits);
        let is_sent = if fits {
            self.scratch.packet.copy(&self.replicas.encoded, update);
            true
        } else {
            // A stalled viewer may not have its welcome yet, and could not read the update.
            !self.viewer.stalled && self.begin_oversized_owner(update)
        };
        if is_sent && checksum.is_some() {
            self.viewer.owner_checksum_due = false;
            self.viewer.stats.checksums += 1;
        }
        self.left = self.left.saturating_sub(self.scratch.packet.len());
    }

    /// Sends the owner's update in pieces or on a stream. Returns false if it cannot begin now, in which case a later
    /// update takes in its changes.
    #[cold]
    fn begin_oversized_owner(&mut self, update: Segment) -> bool {
        let size = self.piece_size();
        let count = update.len().div_ceil(8 * size);
        // A connection's first state waits its turn with the rest of the join, since nobody is playing yet.
        if count <= limits::PIECES && self.viewer.owner.has_begun() {
            if !self.viewer.owner.pieces.takes(count, self.is_lossy()) {
                return false;
            }
            let Scratch { stream, bytes, .. } = &mut self.scratch;
            stream.clear();
            stream.copy(&self.replicas.encoded, update);
            stream.to_bytes(bytes);
            self.viewer.owner.pieces.push(self.replicas.tick, bytes, size);
            return true;
        }
        // A stream is read once, so it must not overtake another stream or pieces that it builds on.
        if self.viewer.owner.streaming.is_some() || self.viewer.owner.pieces.newest().is_some() {
            return false;
        }
        let has_begun = self.stream(OWN, EntryKind::Delta, Segment::default(), update);
        if has_begun {
            self.viewer.owner.streaming = Some(self.replicas.tick);
        }
        has_begun
    }

    /// The bytes of a piece that fills a datagram.
    fn piece_size(&self) -> usize {
        (self.capacity - HEADER_BITS - ENTRY_BITS - PIECE_BITS) / 8
    }

    /// Whether the link has lost a packet lately.
    fn is_lossy(&self) -> bool {
        self.viewer.last_loss >= Some(self.replicas.tick - self.replicas.schema.ticks(limits::BASELINE))
    }

    /// Sends pieces of owner updates. They go whatever the budget, as the owner's update does, but leave half of it to
    /// the rest.
    pub(super) fn write_pieces(&mut self) {
        let now = self.replicas.tick;
        let lossy = self.is_lossy();
        let floor = self.left / 2;
        for _ in 0..PIECES_PER_SEND {
            let Some((place, bits)) = self.viewer.owner.pieces.next(now, lossy) else { break };
            self.begin_entry(EntryKind::Piece, bits);
            let context = WireContext::new(&self.replicas.schema, now, false);
            let piece = self.viewer.owner.pieces.write(place, &mut Writer { bits: &mut self.scratch.packet, context });
            self.carry(Carried::Piece(piece));
            self.left = self.left.saturating_sub(bits).max(floor);
        }
    }
}
