//! Congestion control for traffic that is worthless once it has waited.
//!
//! A window that fills holds state back. Cubic's fills under mere radio loss; anyone's fills in an outage, and then
//! stays full until a probe that has backed off for seconds. So quinn is given a window that play does not fill, and
//! the controller finds a *rate* instead, which sizes each update before it is written.

use std::{
    any::Any,
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_proto::{
    Connection, RttEstimator,
    congestion::{Controller, ControllerFactory, ControllerMetrics},
};

/// It holds all that is sent at the lowest rate during the longest outage that a connection survives.
const WINDOW: u64 = 1 << 20;
// Rates are in bytes a second.
const RATE_MIN: f64 = 6_000.0;
const RATE_INITIAL: f64 = 128_000.0;
const RATE_MAX: f64 = 384_000.0;
/// What is added to the rate in each round trip without congestion.
const RATE_STEP: f64 = 1_200.0;
const BACK_OFF: f64 = 0.75;
/// A round trip this much above the least one means that a queue stands somewhere. It is well above the time for
/// which a client holds its acknowledgements back.
const QUEUE_DELAY: Duration = Duration::from_millis(200);
/// A queue that is too short to notice shows as more loss than a radio link has.
const LOSS_MAX: f64 = 0.4;
/// Loss is judged over at least this long, so that a few unlucky packets do not count as congestion.
const ROUND_MIN: Duration = Duration::from_millis(500);
const SILENCE: Duration = Duration::from_secs(1);

/// The bytes a second that may be sent on this connection; none if the peer has stopped acknowledging for good.
pub(super) fn rate(connection: &Connection) -> Option<u64> {
    connection.congestion_state().metrics().pacing_rate.map(|bits| bits / 8)
}

pub(super) struct RateControlFactory {
    pub idle_timeout: Duration,
}

impl ControllerFactory for RateControlFactory {
    fn build(self: Arc<Self>, now: Instant, _mtu: u16) -> Box<dyn Controller> {
        Box::new(RateControl::new(now, self.idle_timeout))
    }
}

#[derive(Clone)]
struct RateControl {
    rate: f64,
    round: Round,
    last_ack: Instant,
    /// How long the peer had been silent at the last send.
    silence: Duration,
    idle_timeout: Duration,
}

/// What happened since the rate was last set.
#[derive(Clone)]
struct Round {
    start: Instant,
    acked: u64,
    lost: u64,
    marked: bool,
}

impl Round {
    fn new(start: Instant) -> Self {
        Self { start, acked: 0, lost: 0, marked: false }
    }
}

impl RateControl {
    fn new(now: Instant, idle_timeout: Duration) -> Self {
        Self { rate: RATE_INITIAL, round: Round::new(now), last_ack: now, silence: Duration::ZERO, idle_timeout }
    }

    fn acknowledged(&mut self, now: Instant, bytes: u64, rtt: Duration, least_rtt: Duration) {
        if now - self.last_ack > SILENCE {
            self.round = Round::new(now); // An outage says nothing about the capacity of the path.
        }
        (self.last_ack, self.silence) = (now, Duration::ZERO);
        self.round.acked += bytes;

        let Round { start, acked, lost, marked } = self.round;
        let length = now - start;
        if length < rtt.max(ROUND_MIN) {
            return;
        }
        let delivered = acked as f64 / length.as_secs_f64();
        let rate = if marked || rtt > least_rtt + QUEUE_DELAY || lost as f64 > LOSS_MAX * (acked + lost) as f64 {
            BACK_OFF * self.rate.min(delivered)
        } else {
            self.rate + RATE_STEP * length.div_duration_f64(rtt.max(ROUND_MIN / 10))
        };
        self.rate = rate.clamp(RATE_MIN, RATE_MAX);
        self.round = Round::new(now);
    }
}

impl Controller for RateControl {
    fn on_sent(&mut self, now: Instant, _bytes: u64, _last_packet: u64) {
        self.silence = now - self.last_ack;
    }

    fn on_ack(&mut self, now: Instant, _sent: Instant, bytes: u64, _app_limited: bool, rtt: &RttEstimator) {
        self.acknowledged(now, bytes, rtt.get(), rtt.min());
    }

    fn on_congestion_event(&mut self, _now: Instant, sent: Instant, _persistent: bool, lost_bytes: u64) {
        self.round.marked |= lost_bytes == 0; // That is how quinn reports an ECN mark.
        if sent >= self.round.start {
            self.round.lost += lost_bytes;
        }
    }

    fn on_mtu_update(&mut self, _mtu: u16) {}

    fn window(&self) -> u64 {
        WINDOW
    }

    fn metrics(&self) -> ControllerMetrics {
        let rate = if self.silence > SILENCE { RATE_MIN } else { self.rate };
        let mut metrics = ControllerMetrics::default();
        metrics.congestion_window = WINDOW;
        metrics.pacing_rate = (self.silence < self.idle_timeout).then_some(8 * rate as u64);
        metrics
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn initial_window(&self) -> u64 {
        WINDOW
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RTT: Duration = Duration::from_millis(100);

    /// Sends 30 packets of 1,000 bytes a second for ten seconds, and gives the rate after that.
    fn rate_after(rtt: Duration, lost_in_ten: u32) -> f64 {
        let start = Instant::now();
        let mut control = RateControl::new(start, Duration::from_secs(10));
        for packet in 0..300 {
            let now = start + Duration::from_secs(1) * packet / 30;
            if packet % 10 < lost_in_ten {
                control.on_congestion_event(now, now, false, 1_000);
            } else {
                control.acknowledged(now, 1_000, rtt, RTT);
            }
        }
        control.rate
    }

    #[test]
    fn loss_without_a_queue_is_not_congestion() {
        assert!(rate_after(RTT, 2) > RATE_INITIAL);
    }

    #[test]
    fn a_queue_or_heavy_loss_takes_the_rate_below_what_is_delivered() {
        assert!(rate_after(4 * RTT, 0) < 30_000.0);
        assert!(rate_after(RTT, 6) < 12_000.0);
    }

    #[test]
    fn silence_lowers_the_rate_only_while_it_lasts() {
        let start = Instant::now();
        let mut control = RateControl::new(start, Duration::from_secs(10));
        let rate_at = |control: &mut RateControl, seconds| {
            control.on_sent(start + Duration::from_secs(seconds), 100, 0);
            control.metrics().pacing_rate.map(|bits| (bits / 8) as f64)
        };
        assert_eq!(rate_at(&mut control, 3), Some(RATE_MIN));
        control.acknowledged(start + Duration::from_secs(4), 100, RTT, RTT);
        assert_eq!(rate_at(&mut control, 4), Some(RATE_INITIAL));
        assert_eq!(rate_at(&mut control, 14), None);
    }
}
