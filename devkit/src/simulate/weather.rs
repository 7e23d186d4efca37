//! The faults.

use std::time::Duration;

use fastrand::Rng;
use portent_server::RoomConfig;
use portent_sim::Rules;

use crate::Network;

/// A view distance, in metres, that takes in all of most games.
pub(super) const WIDE_VIEW: f32 = 1000.0;

/// Something that befalls one client, or the room.
pub(super) enum Fault {
    Link(Network),
    Drift(f32),
    Stall(Duration),
    StallRoom(Duration),
    /// The connection ends, and no other can be made until [`Self::Mend`].
    Cut,
    Mend,
    Join,
    Leave,
    /// The same player connects from a new client.
    Displace,
}

impl Fault {
    pub fn random(rng: &mut Rng) -> Self {
        match rng.u8(..32) {
            0..8 => Self::Link(poor_link(rng)),
            8..12 => Self::Link(fair_link(rng)),
            12..14 => Self::Link(fair_link(rng).loss(1.0)),
            14 => Self::Link(fair_link(rng).loss_up(1.0)),
            15 => Self::Link(fair_link(rng).loss_down(1.0)),
            16..18 => Self::Drift((rng.f32() - 0.5) * 0.04),
            18..21 => Self::Stall(skewed(rng, 3000)),
            21..23 => Self::StallRoom(skewed(rng, 1500)),
            23..25 => Self::Cut,
            25..28 => Self::Mend,
            28..30 => Self::Join,
            30 => Self::Leave,
            _ => Self::Displace,
        }
    }
}

/// Without loss.
pub(super) fn fair_link(rng: &mut Rng) -> Network {
    Network::default().rtt(skewed(rng, 200)).jitter(skewed(rng, 10))
}

pub(super) fn poor_link(rng: &mut Rng) -> Network {
    let link = Network::default().rtt(skewed(rng, 600)).jitter(skewed(rng, 100)).loss(rng.f32() * 0.5);
    let link = if rng.bool() { link.bursts(1.0 + rng.f32() * 8.0) } else { link };
    let link = if rng.bool() { link.reordering(rng.f32() * 0.3, skewed(rng, 2500)) } else { link };
    let link = if rng.bool() { link.duplication(rng.f32() * 0.3) } else { link };
    if rng.u8(..3) == 0 { link.datagram_size(rng.usize(96..600)) } else { link }
}

/// Settings that make budgets, relevance and grace periods matter within a few seconds.
pub(super) fn room(rng: &mut Rng, rules: &Rules) -> RoomConfig {
    let mut config = RoomConfig::default();
    config.max_players = 64;
    config.send_rate = send_rate(rng, rules);
    config.grace = Duration::from_secs(if rng.u8(..4) == 0 { 1 } else { 30 });
    config.idle_timeout = Duration::from_secs(if rng.u8(..4) == 0 { 3 } else { 10 });
    config.view_distance = if rng.bool() { 3.0 + rng.f32() * 12.0 } else { WIDE_VIEW };
    config.bytes_per_second = if rng.u8(..4) == 0 { rng.usize(6000..12_000) } else { config.bytes_per_second };
    config
}

pub(super) fn send_rate(rng: &mut Rng, rules: &Rules) -> Option<u32> {
    rng.bool().then(|| rng.u32(8..=rules.tick_rate().get()))
}

/// Mostly short, and now and then up to `millis`.
pub(super) fn skewed(rng: &mut Rng, millis: u32) -> Duration {
    Duration::from_micros((rng.f32() * rng.f32() * millis as f32 * 1000.0) as u64)
}
