//! UDP packets, as they pass between a worker and its socket.

use std::{
    net::{IpAddr, SocketAddr},
    ops::Range,
};

use bytes::BytesMut;
use quinn_proto::{EcnCodepoint, Transmit};

/// The largest packet that either end sends. Every QUIC path carries it, so there is no MTU discovery.
pub(super) const PACKET_BYTES_MAX: usize = 1200;
/// A client's first packets may be larger, because it has not been told yet. Anything beyond this is dropped.
pub(super) const INBOUND_BYTES_MAX: usize = 1500;

#[derive(Clone)]
pub(super) struct Inbound {
    pub from: SocketAddr,
    pub to: Option<IpAddr>,
    pub ecn: Option<EcnCodepoint>,
    pub bytes: BytesMut,
}

pub(super) struct Outbound<'a> {
    pub to: SocketAddr,
    pub from: Option<IpAddr>,
    pub bytes: &'a [u8],
}

/// The packets that wait to be sent, end to end in one buffer.
#[derive(Default)]
pub(super) struct Outbox {
    bytes: Vec<u8>,
    packets: Vec<(SocketAddr, Option<IpAddr>, Range<usize>)>,
    /// quinn writes only to an empty buffer.
    scratch: Vec<u8>,
}

impl Outbox {
    /// Lets quinn write at most one packet, and says whether it did.
    pub fn write(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Option<Transmit>) -> bool {
        self.scratch.clear();
        let Some(Transmit { destination, size, src_ip, .. }) = write(&mut self.scratch) else { return false };
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&self.scratch[..size]);
        self.packets.push((destination, src_ip, start..start + size));
        true
    }

    pub fn packets(&self) -> impl ExactSizeIterator<Item = Outbound<'_>> {
        self.packets.iter().map(|(to, from, range)| Outbound {
            to: *to,
            from: *from,
            bytes: &self.bytes[range.clone()],
        })
    }

    pub fn byte_count(&self) -> usize {
        self.bytes.len()
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.packets.clear();
    }
}
