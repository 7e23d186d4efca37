//! Congestion control for traffic that is worthless once it has waited.
//!
//! A window that fills holds state back. Cubic's fills under mere radio loss; anyone's fills in an outage, and then
//! stays full until a probe that has backed off for seconds. So quinn is given a window that play does not fill, and
//! the controller finds a *rate* instead, which sizes each update before it is written.
//!
//! The download of the rules, which comes before play, is worth waiting for. It does get a window, which grows until
//! the link is full.

use std::{
    any::Any,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use quinn_proto::{
    Connection, RttEstimator,
    congestion::{Controller, ControllerFactory, ControllerMetrics},
};

use super::packet::PACKET_BYTES_MAX;

/// The window that quinn is given in play. It holds all that is sent at the lowest rate during the longest outage that
/// a connection survives.
const WINDOW: u64 = 1 << 20;
/// Rates are in bytes a second. The least is five full packets, so that a player on a bad link still gets updates.
const RATE_MIN: f64 = 6_000.0;
/// About twice a viewer's default budget, so that a good link is never held back while the rate is found.
const RATE_INITIAL: f64 = 128_000.0;
/// Bounds what one connection can take: about six times a viewer's default budget.
const RATE_MAX: f64 = 384_000.0;
/// What is added to the rate in each round trip without congestion.
const RATE_STEP: f64 = 1_200.0;
/// The most that one round adds, as a share of the rate. On a narrow link with a short round trip the steps alone would
/// treble the rate, and fill seconds of queue before the first sign of it came back.
const GROWTH_MAX: f64 = 0.2;
/// What is left of the rate after a round with congestion. It is below what was delivered, so that the queue drains.
const BACK_OFF: f64 = 0.75;
/// A round trip this much above the least one means that a queue stands somewhere. It is well above the time for
/// which a client holds its acknowledgements back.
const QUEUE_DELAY: Duration = Duration::from_millis(200);
/// A queue that is too short to notice shows as more loss than a radio link has.
const LOSS_MAX: f64 = 0.4;
/// Loss is judged over at least this long, so that a few unlucky packets do not count as congestion.
const ROUND_MIN: Duration = Duration::from_millis(500);
/// So long without an acknowledgement is an outage: it is many times the longest that a client holds one back.
const SILENCE: Duration = Duration::from_secs(1);
/// Backing off shortens a queue of this connection's making in every round, once its peak has passed. A delay that stays
/// level for this many rounds belongs to the path.
const STEADY_ROUNDS: u32 = 4;
/// How much round trips may differ and still be level. Acknowledgements wait for a client's tick, of about this length.
const STEADY_RTT: Duration = Duration::from_millis(40);

/// Sixteen packets. A client acknowledges at once only after eleven.
const DOWNLOAD_WINDOW_MIN: u64 = 16 * PACKET_BYTES_MAX as u64;
/// All that the SDK lets be on its way.
pub(super) const DOWNLOAD_WINDOW_MAX: u64 = 1 << 20;
/// A lost byte takes this many from the download's window, and a delivered one adds one. So it grows under a radio
/// link's loss, and shrinks once a fifth is lost.
const DOWNLOAD_LOSS_WEIGHT: u64 = 4;

/// The bytes a second that may be sent on this connection; none if the peer has stopped acknowledging for good.
pub(super) fn rate(connection: &Connection) -> Option<u64> {
    connection.congestion_state().metrics().pacing_rate.map(|bits| bits / 8)
}

/// Tells the controller of the connection's present path whether the rules are being downloaded.
pub(super) fn set_downloading(connection: &Connection, downloading: bool) {
    // quinn lends the controller only to be read or copied, so the copy shares the flag.
    if let Ok(control) = connection.congestion_state().clone_box().into_any().downcast::<RateControl>() {
        control.downloading.store(downloading, Relaxed);
    }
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
    /// In bytes a second.
    rate: f64,
    round: Round,
    base_rtt: BaseRtt,
    /// While it is true, `download_window` is in force and the rate rests.
    downloading: Arc<AtomicBool>,
    download_window: u64,
    last_ack: Instant,
    /// How long the peer had been silent at the last send.
    silence: Duration,
    idle_timeout: Duration,
}

/// What happened since the rate was last set.
#[derive(Clone)]
struct Round {
    start: Instant,
    /// Bytes acknowledged.
    acked: u64,
    /// Bytes lost.
    lost: u64,
    /// A router has marked a packet as having met congestion (ECN).
    marked: bool,
    least_rtt: Duration,
}

impl Round {
    fn new(start: Instant) -> Self {
        Self { start, acked: 0, lost: 0, marked: false, least_rtt: Duration::MAX }
    }
}

/// The round trip without a queue. quinn's own least one never rises, so after a change of route it would show a
/// queue for ever. One that merely expired would take a standing queue for the path, and let that grow step by step.
/// This one rises only when backing off has not brought the delay down.
#[derive(Clone)]
struct BaseRtt {
    least: Duration,
    /// How many rounds in a row have shown a queue of the same length.
    steady_rounds: u32,
    /// The least round trip of the first of those.
    level: Duration,
}

impl BaseRtt {
    fn new() -> Self {
        Self { least: Duration::MAX, steady_rounds: 0, level: Duration::MAX }
    }

    fn sample(&mut self, rtt: Duration) {
        self.least = self.least.min(rtt);
    }

    fn shows_queue(&self, rtt: Duration) -> bool {
        rtt.saturating_sub(self.least) > QUEUE_DELAY
    }

    fn end_round(&mut self, queued: bool, least_of_round: Duration) {
        if self.steady_rounds == 0 || least_of_round.abs_diff(self.level) > STEADY_RTT {
            self.level = least_of_round;
            self.steady_rounds = 0;
        }
        self.steady_rounds = if queued { self.steady_rounds + 1 } else { 0 };
        if self.steady_rounds == STEADY_ROUNDS {
            self.least = least_of_round;
            self.steady_rounds = 0;
        }
    }
}

impl RateControl {
    fn new(now: Instant, idle_timeout: Duration) -> Self {
        Self {
            rate: RATE_INITIAL,
            round: Round::new(now),
            base_rtt: BaseRtt::new(),
            downloading: Arc::default(),
            download_window: DOWNLOAD_WINDOW_MIN,
            last_ack: now,
            silence: Duration::ZERO,
            idle_timeout,
        }
    }

    /// `latest` is the round trip of the packet that was acknowledged, and `smoothed` is quinn's average.
    fn acknowledged(&mut self, now: Instant, bytes: u64, latest: Duration, smoothed: Duration) {
        if now - self.last_ack > SILENCE {
            self.round = Round::new(now); // An outage says nothing about the capacity of the path.
        }
        self.last_ack = now;
        self.silence = Duration::ZERO;
        self.base_rtt.sample(latest);
        if self.downloading.load(Relaxed) {
            self.round = Round::new(now);
            self.adjust_download_window(bytes, latest);
        } else {
            self.round.acked += bytes;
            self.round.least_rtt = self.round.least_rtt.min(latest);
            // The average remembers a queue that has gone, and the latest includes the client's wait to acknowledge.
            self.adjust_rate(now, smoothed.min(latest));
        }
    }

    /// The window doubles in each round trip without a queue, and halves in each with one.
    fn adjust_download_window(&mut self, acked: u64, rtt: Duration) {
        let window = if self.base_rtt.shows_queue(rtt) {
            self.download_window.saturating_sub(acked / 2)
        } else {
            self.download_window + acked
        };
        self.download_window = window.clamp(DOWNLOAD_WINDOW_MIN, DOWNLOAD_WINDOW_MAX);
    }

    /// Sets the rate, if the round is over.
    fn adjust_rate(&mut self, now: Instant, rtt: Duration) {
        let Round { start, acked, lost, marked, least_rtt } = self.round;
        let length = now - start;
        if length < rtt.max(ROUND_MIN) {
            return;
        }
        let queued = self.base_rtt.shows_queue(rtt);
        self.base_rtt.end_round(queued, least_rtt);
        let delivered = acked as f64 / length.as_secs_f64();
        let rate = if marked || queued || lost as f64 > LOSS_MAX * (acked + lost) as f64 {
            BACK_OFF * self.rate.min(delivered)
        } else {
            let steps = RATE_STEP * length.div_duration_f64(rtt.max(ROUND_MIN / 10));
            self.rate + steps.min(GROWTH_MAX * self.rate)
        };
        self.rate = rate.clamp(RATE_MIN, RATE_MAX);
        self.round = Round::new(now);
    }
}

impl Controller for RateControl {
    fn on_sent(&mut self, now: Instant, _bytes: u64, _last_packet: u64) {
        self.silence = now - self.last_ack;
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, _app_limited: bool, rtt: &RttEstimator) {
        self.acknowledged(now, bytes, now - sent, rtt.get());
    }

    fn on_congestion_event(&mut self, _now: Instant, sent: Instant, _persistent: bool, lost_bytes: u64) {
        // That is how quinn reports an ECN mark.
        if lost_bytes == 0 {
            self.round.marked = true;
        }
        if sent >= self.round.start {
            self.round.lost += lost_bytes;
        }
        let window = self.download_window.saturating_sub(DOWNLOAD_LOSS_WEIGHT * lost_bytes);
        self.download_window = window.max(DOWNLOAD_WINDOW_MIN);
    }

    fn on_mtu_update(&mut self, _mtu: u16) {}

    fn window(&self) -> u64 {
        if self.downloading.load(Relaxed) { self.download_window } else { WINDOW }
    }

    fn metrics(&self) -> ControllerMetrics {
        let rate = if self.silence > SILENCE { RATE_MIN } else { self.rate };
        let mut metrics = ControllerMetrics::default();
        metrics.congestion_window = self.window();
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

    /// Sends 30 packets of 1,000 bytes a second for ten seconds, and gives the rate after that. Each packet's round
    /// trip is longer than the last by `growth`.
    fn rate_after(growth: Duration, lost_in_ten: u32) -> f64 {
        let start = Instant::now();
        let mut control = RateControl::new(start, Duration::from_secs(10));
        for packet in 0..300 {
            let now = start + Duration::from_secs(1) * packet / 30;
            if packet % 10 < lost_in_ten {
                control.on_congestion_event(now, now, false, 1_000);
            } else {
                let rtt = RTT + growth * packet;
                control.acknowledged(now, 1_000, rtt, rtt);
            }
        }
        control.rate
    }

    #[test]
    fn loss_without_a_queue_is_not_congestion() {
        assert!(rate_after(Duration::ZERO, 2) > RATE_INITIAL);
    }

    #[test]
    fn a_queue_or_heavy_loss_takes_the_rate_below_what_is_delivered() {
        assert!(rate_after(Duration::from_millis(5), 0) < 30_000.0);
        assert!(rate_after(Duration::ZERO, 6) < 12_000.0);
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
