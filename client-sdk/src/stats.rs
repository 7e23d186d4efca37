//! What the client measures and counts.

use std::time::Duration;

/// The state of the link, and counts since the client was made.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The smoothed round trip.
    pub rtt: Duration,
    /// How far a round trip usually is from `rtt`.
    pub jitter: Duration,
    /// The share of the server's last 64 datagrams that did not arrive.
    pub loss: f32,
    /// Ticks from the confirmed state to the predicted one.
    pub lead: f32,
    /// Keys issued.
    pub keys: u64,
    /// Keys that the server ran.
    pub confirmed: u64,
    /// Keys that the server refused.
    pub rejected: u64,
    /// Keys whose connection ended before their verdict came.
    pub unanswered: u64,
    /// Activations that the predicted state refused.
    pub refused: u64,
    /// Keys that reached the server after their tick.
    pub late_keys: u64,
    /// Movement samples taken: one for each predicted tick.
    pub samples: u64,
    /// Ticks for which the server had no sample.
    pub late_samples: u64,
    /// Times that the server's state differed from the prediction, if only by news.
    pub replays: u64,
    /// Times that the prediction was wrong.
    pub rollbacks: u64,
    /// Checksums compared.
    pub checksums: u64,
    /// Checksums that did not match.
    pub diverged: u64,
    /// Jumps of the clock.
    pub jumps: u64,
    /// Times that the player got back in.
    pub reconnects: u64,
    /// Datagrams received.
    pub datagrams_in: u64,
    /// Bytes received.
    pub bytes_in: u64,
    /// Datagrams sent.
    pub datagrams_out: u64,
    /// Bytes sent in datagrams.
    pub bytes_out: u64,
    /// Events lost because 65,536 were waiting unread.
    pub dropped_events: u64,
}

impl Stats {
    /// Each sample counts an eighth, as in TCP's smoothed round trip (RFC 6298).
    pub(crate) fn measure_round_trip(&mut self, sample: Duration) {
        if self.rtt.is_zero() {
            self.rtt = sample;
        }
        self.jitter = (self.jitter * 7 + self.rtt.abs_diff(sample)) / 8;
        self.rtt = (self.rtt * 7 + sample) / 8;
    }
}
