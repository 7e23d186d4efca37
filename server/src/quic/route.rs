//! Which worker a packet belongs to.
//!
//! Each connection holds a *slot*, and every connection id that it issues names that slot. One table says which
//! worker owns each slot. So a packet finds its worker without a lock, from whatever address it comes, and moving a
//! connection to the worker of its room is one store.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::atomic::{AtomicU16, AtomicUsize, Ordering},
    time::Duration,
};

use quinn_proto::{ConnectionId, ConnectionIdGenerator};

use crate::admission::WorkerId;

/// A nonce, then the slot masked by a keyed hash of the nonce: an observer cannot link a connection's ids.
const ID_BYTES: usize = 8;
/// The longest id that QUIC version 1 allows (RFC 9000, section 17.2).
const ID_BYTES_MAX: usize = 20;
/// The owner of a slot that no connection holds.
const FREE: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Slot(pub u32);

impl Slot {
    /// The slot in ids that belong to no connection.
    pub const NONE: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// To a connection.
    Slot(Slot, WorkerId),
    /// To a handshake, under the id that the client made up. Repeats of the packet go to the same worker.
    Opening(ConnectionId, WorkerId),
    /// To a connection that no longer exists, if it is QUIC at all.
    Stray,
}

pub(super) struct Routes {
    /// The worker of each slot, or [`FREE`].
    owners: Box<[AtomicU16]>,
    /// Slots are taken in turn, so that each rests as long as possible.
    cursor: AtomicUsize,
    workers: u16,
    secret: Secret,
}

impl Routes {
    pub fn new(slots: u32, workers: u16, secret: u128) -> Self {
        let owners = (0..slots).map(|_| AtomicU16::new(FREE)).collect();
        Self { owners, cursor: AtomicUsize::new(0), workers, secret: Secret(secret) }
    }

    pub fn route(&self, packet: &[u8]) -> Route {
        // These two layouts hold for every version of QUIC (RFC 8999).
        let (id, long_header) = match *packet {
            [first, _, _, _, _, length, ref rest @ ..] if first & 0x80 != 0 => (rest.get(..length.into()), true),
            _ => (packet.get(1..=ID_BYTES), false),
        };
        let Some(id) = id.filter(|id| id.len() <= ID_BYTES_MAX) else { return Route::Stray };
        if let Some(slot) = self.secret.slot_of(id)
            && let Some(owner) = self.owners.get(slot.index()).map(|owner| owner.load(Ordering::Acquire))
            && owner != FREE
        {
            Route::Slot(slot, WorkerId(owner))
        } else if long_header {
            Route::Opening(ConnectionId::new(id), WorkerId((self.secret.hash(id) % u64::from(self.workers)) as u16))
        } else {
            Route::Stray
        }
    }

    pub fn claim(&self, worker: WorkerId) -> Option<Slot> {
        let indices = (0..self.owners.len()).map(|_| self.cursor.fetch_add(1, Ordering::Relaxed) % self.owners.len());
        let take = |&index: &usize| {
            self.owners[index].compare_exchange(FREE, worker.0, Ordering::AcqRel, Ordering::Relaxed).is_ok()
        };
        indices.into_iter().find(take).map(|index| Slot(index as u32))
    }

    pub fn transfer(&self, slot: Slot, to: WorkerId) {
        self.owners[slot.index()].store(to.0, Ordering::Release);
    }

    pub fn release(&self, slot: Slot) {
        self.owners[slot.index()].store(FREE, Ordering::Release);
    }

    /// What makes the ids of a connection in `slot`. Each connection needs a `seed` of its own.
    pub fn ids(&self, slot: Slot, seed: u64) -> Ids {
        Ids { secret: self.secret, slot, counter: seed }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ids {
    secret: Secret,
    slot: Slot,
    counter: u64,
}

impl ConnectionIdGenerator for Ids {
    fn generate_cid(&mut self) -> ConnectionId {
        self.counter = self.counter.wrapping_add(1);
        let nonce = self.secret.hash(self.counter) as u32;
        let masked = self.slot.0 ^ self.secret.hash(nonce) as u32;
        ConnectionId::new(&(u64::from(nonce) << 32 | u64::from(masked)).to_be_bytes())
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

#[derive(Clone, Copy)]
struct Secret(u128);

impl Secret {
    fn hash(self, value: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.0, value).hash(&mut hasher);
        hasher.finish()
    }

    fn slot_of(self, id: &[u8]) -> Option<Slot> {
        let id = u64::from_be_bytes(id.try_into().ok()?);
        Some(Slot(id as u32 ^ self.hash((id >> 32) as u32) as u32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_id_of_a_connection_follows_it_until_it_ends() {
        let routes = Routes::new(4, 2, 7);
        let slot = routes.claim(WorkerId(0)).unwrap();
        let mut ids = routes.ids(slot, 1);
        let packets = [(); 2].map(|()| [&[0x40], &ids.generate_cid()[..], b"payload"].concat());
        assert_ne!(packets[0][5..9], packets[1][5..9], "the slot is masked");
        routes.transfer(slot, WorkerId(1));
        assert_eq!(packets.each_ref().map(|packet| routes.route(packet)), [Route::Slot(slot, WorkerId(1)); 2]);
        routes.release(slot);
        assert_eq!(routes.route(&packets[0]), Route::Stray);
    }

    #[test]
    fn slots_run_out_and_come_back() {
        let routes = Routes::new(2, 1, 7);
        let [first, second, third] = [(); 3].map(|()| routes.claim(WorkerId(0)));
        assert_eq!((first, second, third), (Some(Slot(0)), Some(Slot(1)), None));
        routes.release(Slot(1));
        assert_eq!(routes.claim(WorkerId(0)), second);
    }

    #[test]
    fn a_cut_or_oversized_header_is_a_stray() {
        let routes = Routes::new(2, 1, 7);
        for packet in [&[][..], &[0x40, 1, 2], &[0xc0, 0, 0, 0, 1, 8, 1], &[0xc0; 300]] {
            assert_eq!(routes.route(packet), Route::Stray);
        }
    }
}
