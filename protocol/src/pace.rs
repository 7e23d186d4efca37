//! How often, and how much, each end may send.

use std::time::Duration;

use portent_sim::{Tick, TickRate};

/// With fewer sends in a second than this, the link would look silent after a few losses.
const SENDS_MIN: u32 = 5;
/// What even the shortest message counts as, since handling it costs more than its bytes.
const MESSAGE_COST_MIN: u32 = 256;

/// Sends in a second, spread evenly over the ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SendRate {
    sends: u32,
    ticks: u32,
}

impl SendRate {
    /// From 5 a second up to the tick rate, which is also the default.
    pub fn new(per_second: Option<u32>, rate: TickRate) -> Self {
        Self { sends: per_second.map_or(rate.get(), |sends| sends.clamp(SENDS_MIN, rate.get())), ticks: rate.get() }
    }

    /// Sends in a second.
    pub fn get(self) -> u32 {
        self.sends
    }

    /// The most ticks from one send to the next.
    pub fn interval(self) -> u32 {
        self.ticks.div_ceil(self.sends)
    }

    /// The first tick after `tick` that sends.
    pub fn next_after(self, tick: Tick) -> Tick {
        let mut next = tick.next();
        while !self.includes(next) {
            next = next.next();
        }
        next
    }

    /// Whether `tick` is one that sends.
    pub fn includes(self, tick: Tick) -> bool {
        (tick.get() % u64::from(self.ticks)) as u32 * self.sends % self.ticks < self.sends
    }
}

/// A token bucket, kept as the time at which it will be full again.
#[derive(Clone, Copy, Debug)]
pub struct Bucket {
    per_second: u32,
    /// How many seconds' worth of tokens it holds when full.
    depth: Duration,
    full_at: Duration,
}

impl Bucket {
    /// Datagrams from one client. It is wide enough for copies, and for those that a stall held up.
    pub fn for_datagrams(rate: TickRate) -> Self {
        Self { per_second: 4 * rate.get(), depth: Duration::from_secs(3), full_at: Duration::ZERO }
    }

    /// Bytes of messages from one client, of which `depth` seconds' worth may come at once.
    pub fn for_messages(depth: Duration) -> Self {
        Self { per_second: 64 * 1024, depth, full_at: Duration::ZERO }
    }

    /// Takes the tokens for a message of `len` bytes, or returns false and takes none.
    pub fn take_message(&mut self, len: usize, now: Duration) -> bool {
        self.take(u32::try_from(len).unwrap_or(u32::MAX).max(MESSAGE_COST_MIN), now)
    }

    /// Takes all of `tokens`, or returns false and takes none.
    pub fn take(&mut self, tokens: u32, now: Duration) -> bool {
        let full_at = self.full_at.max(now) + Duration::from_secs(tokens.into()) / self.per_second;
        let allowed = full_at <= now + self.depth;
        if allowed {
            self.full_at = full_at;
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_send_rate_is_met_exactly_and_evenly() {
        for (ticks, sends) in (10..=128).flat_map(|ticks| (5..=ticks).map(move |sends| (ticks, sends))) {
            let rate = SendRate::new(Some(sends), TickRate::new(ticks).unwrap());
            let sent: Vec<_> = (0..2 * ticks).filter(|&tick| rate.includes(Tick::new(tick.into()))).collect();
            assert_eq!(sent.len() as u32, 2 * sends);
            assert!(sent.windows(2).all(|pair| pair[1] - pair[0] <= rate.interval()));
        }
    }

    #[test]
    fn a_bucket_gives_its_depth_at_once_and_then_its_rate() {
        let mut bucket = Bucket::for_messages(Duration::from_secs(2));
        let mut taken = |second| (0..1000).filter(|_| bucket.take_message(1, Duration::from_secs(second))).count();
        assert_eq!([taken(0), taken(0), taken(1), taken(60)], [512, 0, 256, 512]);
    }
}
