//! All that a report is worked out from, in a form that can be added up. Rates and percentiles cannot be.

use std::{
    thread,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::ratio;
use crate::{counts::add, plan::Plan, run::Measurement, tally::Tally};

/// A shard's report carries it for `merge` alone, so its JSON may change with the program's version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub seed: u64,
    /// When the measured phase began, after the Unix epoch. None if nobody joined.
    pub measured_from: Option<Duration>,
    /// How long it took. Of several shards, the longest.
    pub elapsed: Duration,
    pub misbehaving_bots: u64,
    pub threads: u64,
    pub machine_cores: u64,
    pub cpu_cores: Option<f64>,
    pub memory_bytes: Option<u64>,
    pub tally: Tally,
}

impl Outcome {
    pub fn new(plan: &Plan, mut tally: Tally, measurement: &Measurement) -> Self {
        for crowd in [&mut tally.full, &mut tally.light] {
            crowd.player_micros = crowd.connected * measurement.elapsed.as_micros() as u64;
        }
        Self {
            seed: plan.seed,
            measured_from: measurement.began.and_then(|began| began.duration_since(SystemTime::UNIX_EPOCH).ok()),
            elapsed: measurement.elapsed,
            misbehaving_bots: plan.misbehaving as u64,
            threads: plan.threads as u64,
            machine_cores: thread::available_parallelism().map_or(1, usize::from) as u64,
            cpu_cores: measurement.cpu.map(|cpu| ratio(cpu.as_secs_f64(), measurement.elapsed.as_secs_f64())),
            memory_bytes: measurement.memory,
            tally,
        }
    }

    /// Adds another shard's. A sum is unknown if any of its parts is.
    pub fn merge(&mut self, other: Self) {
        let Self {
            seed: _,
            measured_from: _,
            elapsed,
            misbehaving_bots,
            threads,
            machine_cores,
            cpu_cores,
            memory_bytes,
            tally,
        } = other;
        self.elapsed = self.elapsed.max(elapsed);
        add(&mut self.misbehaving_bots, misbehaving_bots);
        add(&mut self.threads, threads);
        add(&mut self.machine_cores, machine_cores);
        self.cpu_cores = self.cpu_cores.zip(cpu_cores).map(|(own, other)| own + other);
        self.memory_bytes = self.memory_bytes.zip(memory_bytes).map(|(own, other)| own.saturating_add(other));
        self.tally.merge(tally);
    }
}
