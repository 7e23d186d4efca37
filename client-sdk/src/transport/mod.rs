//! What the client needs of a network.

mod conditioned;
mod conditioner;

use std::time::Duration;

use portent_protocol::{Reason, WireError};

pub(crate) use self::conditioned::Conditioned;
pub use self::conditioner::{Conditioner, LinkConditions};

/// How some bytes came from the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

/// A connection to a server, for [`ClientBuilder::connect_over`](crate::ClientBuilder::connect_over).
///
/// It carries three things: datagrams both ways, which may be lost or reordered but must arrive whole; one reliable,
/// ordered control stream both ways; and one-off streams from the server, each reliable and handed over whole. It must
/// keep them secret and know that the server is the right one, since the first bytes sent hold the player's token.
///
/// It starts connecting when it is made, and no call may block. Each `now` is the time of the client's last update.
/// The client decides when to give a connection up, and when to make another.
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

    /// Drops the connection with all that it holds, and begins a new one. It may follow [`Self::close`].
    fn reconnect(&mut self, now: Duration);

    /// Ends the connection.
    fn close(&mut self, now: Duration, reason: Reason);

    /// Conditions the packets to come, on this connection and on later ones. A link that is already virtual need not.
    #[doc(hidden)]
    fn set_conditions(&mut self, _conditions: LinkConditions) {}

    /// Whether the server has answered on this connection, if only in a handshake that gave nothing to poll.
    fn is_answered(&self) -> bool {
        false
    }

    /// Why the connection ended, if it has, and any detail for a person.
    fn closed(&self) -> Option<(Reason, &str)>;
}
