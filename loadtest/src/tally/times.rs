//! A histogram of durations. It is written out whole, so that the percentiles of joined reports are exact.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// Ten minutes, which is past every timeout. A longer time counts as this.
const MICROS_MAX: u64 = 600_000_000;
/// The most times in a histogram that is read. No run records as many, and the sum of all shards' cannot overflow.
const TOTAL_MAX: u64 = 1 << 48;

/// Durations, to a hundredth of their size.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Buckets", try_from = "Buckets")]
pub struct Times(Histogram<u64>);

/// Each bucket that is not empty: its longest time in microseconds, and its count.
type Buckets = Vec<(u64, u64)>;

impl Times {
    pub fn record(&mut self, time: Duration) {
        self.0.saturating_record(time.as_micros() as u64);
    }

    /// Zero if there are none.
    pub fn quantile(&self, share: f64) -> Duration {
        Duration::from_micros(self.0.value_at_quantile(share))
    }

    pub fn merge(&mut self, other: &Self) {
        self.0 += &other.0;
    }
}

impl Default for Times {
    fn default() -> Self {
        Self(Histogram::new_with_max(MICROS_MAX, 2).expect("the bounds are valid"))
    }
}

impl From<Times> for Buckets {
    fn from(times: Times) -> Self {
        times.0.iter_recorded().map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value())).collect()
    }
}

impl TryFrom<Buckets> for Times {
    type Error = &'static str;

    fn try_from(buckets: Buckets) -> Result<Self, Self::Error> {
        let mut times = Self::default();
        for (micros, count) in buckets {
            if times.0.len().saturating_add(count) > TOTAL_MAX {
                return Err("a histogram has more times than any run records");
            }
            times.0.record_n(micros, count).map_err(|_| "a histogram has a longer time than any run records")?;
        }
        Ok(times)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_that_were_written_and_read_join_to_the_histogram_of_the_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut whole = Times::default();
        let mut joined = Times::default();
        // The last part is past the longest time that is told apart.
        for longest in [100, 50_000, 3_000_000, 4 * MICROS_MAX] {
            let mut part = Times::default();
            for _ in 0..1000 {
                let time = Duration::from_micros(random.u64(..longest));
                part.record(time);
                whole.record(time);
            }
            joined.merge(&serde_json::from_str(&serde_json::to_string(&part).unwrap()).unwrap());
        }
        assert_eq!(joined.0.len(), 4000);
        assert_eq!(Buckets::from(joined), Buckets::from(whole));
    }

    #[test]
    fn an_impossible_histogram_is_refused() {
        assert!(Times::try_from(vec![(u64::MAX, 1)]).unwrap_err().contains("longer"));
        assert!(Times::try_from(vec![(1, 1), (2, u64::MAX)]).unwrap_err().contains("more times"));
    }
}
