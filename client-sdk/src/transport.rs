//! What the client needs of a network.

use std::time::Duration;

use portent_protocol::{Reason, WireError};

use crate::LinkConditions;

/// How some bytes came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incoming {
    /// One datagram.
    Datagram,
    /// The next piece of the control stream, of any length.
    Control,
    /// The whole of a one-off stream.
    Stream,
}

/// Why a connection ended.
#[derive(Clone)]
pub(crate) struct Failure {
    pub reason: Reason,
    /// What more is known, for a person. It may be empty.
    pub detail: String,
}

impl Failure {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into() }
    }
}

impl From<WireError> for Failure {
    fn from(error: WireError) -> Self {
        Self::new(error.into(), error.to_string())
    }
}

/// A connection to a server, which starts connecting when it is made. No call blocks.
pub trait Transport: Send + Sync {
    /// Replaces `bytes` with the next thing that has arrived. Each update calls it until it gives none.
    fn poll(&mut self, now: Duration, bytes: &mut Vec<u8>) -> Option<Incoming>;

    /// The largest datagram that can be sent now; 0 until connected.
    fn datagram_size(&self) -> usize;

    /// Sends a datagram, or drops it.
    fn send_datagram(&mut self, bytes: &[u8]);

    /// Appends to the control stream, even during the handshake. Takes nothing, and returns false, if its backlog is
    /// full.
    fn send_control(&mut self, bytes: &[u8]) -> bool;

    /// Puts what was sent on the wire. It ends each update.
    fn flush(&mut self, now: Duration);

    /// Drops the connection with all that it holds, and begins a new one.
    fn reconnect(&mut self, now: Duration);

    /// Ends the connection.
    fn close(&mut self, now: Duration, reason: Reason);

    /// Conditions the packets to come, on this connection and on later ones. A link that is already virtual need not.
    fn set_conditions(&mut self, _conditions: LinkConditions) {}

    /// Whether the server has answered on this connection, if only in a handshake that gave nothing to poll.
    fn is_answered(&self) -> bool {
        false
    }

    /// Why the connection ended, if it has, and any detail for a person.
    fn closed(&self) -> Option<(Reason, &str)>;
}
