//! Where a room's output goes.

use std::ops::Range;

use portent_protocol::{Reason, SharedRules, internal::ServerMessage};

/// One connection to a room. The transport chooses its number, and never uses it again for that room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeerId(u64);

impl PeerId {
    /// The peer with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// The transport, as a room sees it. No call may block, and the bytes are only lent.
pub trait Outlet {
    /// The largest datagram that can go to `peer` now; 0 if none can.
    fn datagram_size(&mut self, peer: PeerId) -> usize;

    /// The bytes that the link to `peer` takes now without queueing them. With 0, the peer is sent nothing this time.
    fn allowance(&mut self, peer: PeerId) -> usize;

    /// Sends a datagram, which may be lost, repeated or overtaken.
    fn datagram(&mut self, peer: PeerId, bytes: &[u8]);

    /// Appends to the reliable control stream. The transport bounds its backlog, and drops a peer that passes it.
    fn control(&mut self, peer: PeerId, bytes: &[u8]);

    /// Sends `bytes` reliably as one message, apart from all others. Returns false if that cannot begin now.
    fn stream(&mut self, peer: PeerId, bytes: &[u8]) -> bool;

    /// Ends the connection. The room has already forgotten it.
    fn close(&mut self, peer: PeerId, reason: Reason);
}

/// Control messages and closes, in order, until the next call that has an outlet.
#[derive(Default)]
pub(super) struct ControlQueue {
    queue: Vec<(PeerId, Output)>,
    /// The bytes of every queued frame, end to end. A broadcast is written once.
    frames: Vec<u8>,
}

enum Output {
    Rules,
    Frame(Range<usize>),
    Close(Reason),
}

impl ControlQueue {
    pub fn send_rules(&mut self, peer: PeerId) {
        self.queue.push((peer, Output::Rules));
    }

    pub fn send(&mut self, peers: impl IntoIterator<Item = PeerId>, message: ServerMessage<'_>) {
        let start = self.frames.len();
        message.write(&mut self.frames);
        self.queue.extend(peers.into_iter().map(|peer| (peer, Output::Frame(start..self.frames.len()))));
    }

    pub fn close(&mut self, peer: PeerId, reason: Reason) {
        self.send([peer], ServerMessage::Goodbye(reason.close_code()));
        self.queue.push((peer, Output::Close(reason)));
    }

    pub fn forget(&mut self, peer: PeerId) {
        self.queue.retain(|&(to, _)| to != peer);
    }

    pub fn flush(&mut self, rules: &SharedRules, outlet: &mut impl Outlet) {
        for (peer, output) in self.queue.drain(..) {
            match output {
                Output::Rules => outlet.control(peer, rules.frame()),
                Output::Frame(range) => outlet.control(peer, &self.frames[range]),
                Output::Close(reason) => outlet.close(peer, reason),
            }
        }
        self.frames.clear();
    }
}
