//! What a connection may send and receive now.

use std::time::{Duration, Instant};

use super::packet::PACKET_BYTES_MAX;

/// How much of its rate an idle connection saves up. More would leave as a burst that builds a queue.
const SAVINGS: Duration = Duration::from_millis(100);
const PACKET: f64 = PACKET_BYTES_MAX as f64;
/// Seconds' worth of packets that may arrive at once, as they do after a stall on the way.
const BURST_SECONDS: f64 = 2.0;

/// Shares the congestion controller's rate between state and streams. quinn writes datagrams first, so without this,
/// state could starve the game's messages and the updates that are too large for a datagram.
pub(super) struct SendBudget {
    /// The bytes that state may take. It is negative after an update that was larger.
    state: f64,
    /// The bytes that streams may take.
    streams: f64,
    /// When the two were last topped up.
    filled: Option<Instant>,
}

impl SendBudget {
    pub fn new() -> Self {
        Self { state: 0.0, streams: 0.0, filled: None }
    }

    /// While streams wait, they get half of the rate. They also get whatever state leaves unused.
    pub fn fill(&mut self, now: Instant, bytes_per_second: u64, streams_wait: bool) {
        let rate = bytes_per_second as f64;
        let most = (rate * SAVINGS.as_secs_f64()).max(2.0 * PACKET);
        let earned = self.filled.replace(now).map_or(2.0 * most, |filled| rate * (now - filled).as_secs_f64());
        let state = (self.state + if streams_wait { earned / 2.0 } else { earned }).min(most);
        self.streams = (self.streams + earned - (state - self.state)).min(most);
        self.state = state;
    }

    /// Nothing, or at least a packet: a slow link gets fewer updates rather than fragments.
    pub fn for_state(&self) -> usize {
        if self.state < PACKET { 0 } else { self.state as usize }
    }

    pub fn for_streams(&self) -> usize {
        self.streams as usize
    }

    pub fn spend_on_state(&mut self, bytes: usize) {
        self.state -= bytes as f64;
    }

    pub fn spend_on_streams(&mut self, bytes: usize) {
        self.streams -= bytes as f64;
    }
}

/// Limits the packets that one connection sends.
pub(super) struct PacketMeter {
    per_second: f64,
    /// The packets that may still come at once.
    left: f64,
    filled: Instant,
}

impl PacketMeter {
    pub fn new(per_second: u32, now: Instant) -> Self {
        let per_second = f64::from(per_second);
        Self { per_second, left: BURST_SECONDS * per_second, filled: now }
    }

    /// Allows this many packets more, within the bound on a burst.
    pub fn grant(&mut self, packets: usize) {
        self.left += packets as f64;
    }

    /// Counts a packet, and says whether it is within the limit.
    pub fn admit(&mut self, now: Instant) -> bool {
        let earned = self.per_second * (now - self.filled).as_secs_f64();
        self.left = (self.left + earned).min(BURST_SECONDS * self.per_second) - 1.0;
        self.filled = now;
        self.left >= 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What state and streams get in 100 s at 10,000 bytes a second, when streams take all that they can.
    fn shares(state_wants: usize) -> [usize; 2] {
        let start = Instant::now();
        let mut budget = SendBudget::new();
        let mut spent = [0, 0];
        for tick in 0..2_500 {
            budget.fill(start + Duration::from_millis(40) * tick, 10_000, true);
            let state = budget.for_state().min(state_wants);
            let streams = budget.for_streams();
            budget.spend_on_state(state);
            budget.spend_on_streams(streams);
            spent = [spent[0] + state, spent[1] + streams];
        }
        spent.map(|bytes| (bytes + 5_000) / 10_000)
    }

    #[test]
    fn neither_state_nor_streams_starve_and_nothing_is_wasted() {
        assert_eq!(shares(usize::MAX), [50, 50]);
        assert_eq!(shares(40), [10, 90]);
    }
}
