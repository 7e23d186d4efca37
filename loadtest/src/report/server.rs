//! The figures of the test's own server.

use serde::Serialize;

use super::{megabytes, millis, ratio};
use crate::{counts::Counts, host::Sample};

#[derive(Debug, Default, Serialize)]
pub struct ServerReport {
    pub cpu_cores: Option<f64>,
    pub cpu_us_per_player_tick: Option<f64>,
    pub tick_ms_p50: f64,
    pub tick_ms_p99: f64,
    pub tick_ms_max: f64,
    /// A room that slips makes no command late, so nothing else shows that the game ran slowly.
    pub slipped_tick_rate: f64,
    pub rooms: u64,
    pub room_panics: u64,
    pub memory_mb: Option<f64>,
    /// Beyond what the server held before anybody came.
    pub memory_kb_per_player: Option<f64>,
    pub memory_over_time: Vec<Memory>,
    /// The trend of the second half, when the number of players in their grace period has levelled off.
    pub memory_growth_mb_per_min: Option<f64>,
    pub verdicts: Counts,
    pub refusals: Counts,
    pub disconnects: Counts,
}

#[derive(Debug, Serialize)]
pub struct Memory {
    pub s: f64,
    pub mb: f64,
}

impl ServerReport {
    pub fn new(samples: &[Sample], tick_rate: u32) -> Option<Self> {
        let last = samples.last()?;
        let players = samples.iter().map(|sample| sample.players as f64).sum::<f64>() / samples.len() as f64;
        let cpu_cores = last.cpu.map(|cpu| ratio(cpu.as_secs_f64(), last.elapsed.as_secs_f64()));
        let memory_over_time: Vec<_> = (samples.iter())
            .filter_map(|sample| Some(Memory { s: sample.elapsed.as_secs_f64(), mb: megabytes(sample.memory?) }))
            .collect();
        let added = last.memory.zip(last.idle_memory).map(|(memory, idle)| memory.saturating_sub(idle));
        Some(Self {
            cpu_cores,
            cpu_us_per_player_tick: cpu_cores.map(|cores| ratio(cores * 1e6, players * f64::from(tick_rate))),
            tick_ms_p50: millis(last.tick_p50),
            tick_ms_p99: millis(last.tick_p99),
            tick_ms_max: millis(last.tick_max),
            slipped_tick_rate: ratio(last.slipped_ticks as f64, (last.ticks + last.slipped_ticks) as f64),
            rooms: last.rooms,
            room_panics: last.room_panics,
            memory_mb: last.memory.map(megabytes),
            memory_kb_per_player: added.map(|bytes| ratio(bytes as f64 / 1e3, players)),
            memory_growth_mb_per_min: slope(&memory_over_time[memory_over_time.len() / 2..]).map(|per_s| per_s * 60.0),
            memory_over_time,
            verdicts: Counts(last.verdicts.clone()),
            refusals: Counts(last.refusals.clone()),
            disconnects: Counts(last.disconnects.clone()),
        })
    }
}

/// The slope of the least-squares line, in megabytes a second.
fn slope(points: &[Memory]) -> Option<f64> {
    let sum = |term: &dyn Fn(&Memory) -> f64| points.iter().map(term).sum::<f64>();
    let middle = sum(&|point| point.s) / points.len() as f64;
    let spread = sum(&|point| (point.s - middle).powi(2));
    (spread > 0.0).then(|| sum(&|point| (point.s - middle) * point.mb) / spread)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn growth(megabytes_by_minute: [u64; 6]) -> f64 {
        let samples: Vec<_> = (0..)
            .zip(megabytes_by_minute)
            .map(|(minute, mb)| Sample {
                elapsed: Duration::from_mins(minute),
                memory: Some(mb * 1_000_000),
                ..Sample::default()
            })
            .collect();
        ServerReport::new(&samples, 30).unwrap().memory_growth_mb_per_min.unwrap()
    }

    #[test]
    fn memory_that_levels_off_is_flat_and_a_leak_is_not() {
        assert!(growth([10, 30, 40, 41, 41, 41]).abs() < 1e-9);
        assert!((growth([10, 30, 40, 42, 44, 46]) - 2.0).abs() < 1e-9);
    }
}
