//! What a link does to the packets that cross it.

use std::time::Duration;

/// The conditions between one client and the room. The default is a perfect link.
///
/// A share below 0, or one that is not a number, counts as 0, and one above 1 as 1. A time counts as a minute at most.
///
/// ```
/// # use std::time::Duration;
/// let mobile = portent_devkit::Network::default().rtt(Duration::from_millis(200)).loss(0.05).bursts(4.0);
/// let outage = mobile.loss(1.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Network {
    pub(super) rtt: Duration,
    pub(super) jitter: Duration,
    pub(super) loss_up: f32,
    pub(super) loss_down: f32,
    pub(super) burst: f32,
    pub(super) reordering: f32,
    pub(super) reordering_delay: Duration,
    pub(super) duplication: f32,
    pub(super) datagram_size: usize,
}

/// The longest delay. It is past every timeout, and keeps sums of times from overflowing.
const LONGEST: Duration = Duration::from_secs(60);

impl Network {
    /// The round trip. Each packet is delayed by half of it.
    pub fn rtt(self, rtt: Duration) -> Self {
        Self { rtt: rtt.min(LONGEST), ..self }
    }

    /// Each packet is delayed by up to this much more, so one may overtake another.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter: jitter.min(LONGEST), ..self }
    }

    /// The share of packets lost, both ways. 1 is an outage. What is reliable is sent again until it gets through.
    pub fn loss(self, share: f32) -> Self {
        self.loss_up(share).loss_down(share)
    }

    /// The share lost on the way to the room.
    pub fn loss_up(self, share: f32) -> Self {
        Self { loss_up: bounded(share), ..self }
    }

    /// The share lost on the way to the client.
    pub fn loss_down(self, share: f32) -> Self {
        Self { loss_down: bounded(share), ..self }
    }

    /// Makes losses come in runs that are this many times longer than chance gives. The share lost stays the same.
    /// With 1, the default, each packet is lost independently.
    pub fn bursts(self, factor: f32) -> Self {
        Self { burst: factor.max(1.0), ..self }
    }

    /// Holds this share of packets back by up to `delay`.
    pub fn reordering(self, share: f32, delay: Duration) -> Self {
        Self { reordering: bounded(share), reordering_delay: delay.min(LONGEST), ..self }
    }

    /// The share of datagrams that arrive twice.
    pub fn duplication(self, share: f32) -> Self {
        Self { duplication: bounded(share), ..self }
    }

    /// The bytes that a datagram holds; 1,162 by default, as on a new QUIC connection. A larger one is dropped.
    /// Below 96 bytes a room sends no state.
    pub fn datagram_size(self, bytes: usize) -> Self {
        Self { datagram_size: bytes, ..self }
    }
}

impl Default for Network {
    fn default() -> Self {
        Self {
            rtt: Duration::ZERO,
            jitter: Duration::ZERO,
            loss_up: 0.0,
            loss_down: 0.0,
            burst: 1.0,
            reordering: 0.0,
            reordering_delay: Duration::ZERO,
            duplication: 0.0,
            datagram_size: 1162,
        }
    }
}

fn bounded(share: f32) -> f32 {
    if share > 0.0 { share.min(1.0) } else { 0.0 }
}
