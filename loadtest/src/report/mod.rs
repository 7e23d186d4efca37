//! A run's figures, under the names that `--json` gives them.

mod judgement;
mod server;
mod table;

use std::{collections::BTreeMap, thread, time::Duration};

use serde::Serialize;

pub use self::server::ServerReport;
use crate::{
    plan::Plan,
    run::Measurement,
    tally::{Counts, Mischief, Tally},
};

/// All but `misbehaving`, `server` and `load_test` is about the honest bots.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub passed: bool,
    failures: Vec<String>,
    warnings: Vec<String>,
    game: String,
    tick_rate: u32,
    seed: u64,
    duration_s: f64,

    players: u64,
    connected: u64,
    joins: u64,
    failed_joins: Counts,
    disconnects: u64,
    disconnect_reasons: Counts,

    keys: u64,
    confirmed: u64,
    rejected: u64,
    unanswered: u64,
    rejections: Counts,
    abilities: Counts,
    rollbacks: u64,
    checksums: u64,
    diverged: u64,

    late_command_rate: f64,
    verdict_ms_p50: f64,
    verdict_ms_p99: f64,
    down_bytes_per_player_s: f64,
    up_bytes_per_player_s: f64,
    down_packets_per_player_s: f64,
    up_packets_per_player_s: f64,

    misbehaving_bots: u64,
    misbehaving: BTreeMap<&'static str, Mischief>,
    /// None unless the server is the test's own.
    server: Option<ServerReport>,
    load_test: OwnReport,
}

/// How the load test itself fared.
#[derive(Debug, Default, Serialize)]
struct OwnReport {
    /// The figures say more about the test than about the server.
    bottleneck: bool,
    threads: usize,
    machine_cores: usize,
    cpu_cores: Option<f64>,
    busiest_thread: Option<f64>,
    memory_mb: Option<f64>,
    lag_ms_p99: f64,
    packets_overflowed: u64,
}

impl Report {
    pub fn new(plan: &Plan, tally: Tally, measurement: &Measurement) -> Self {
        let seconds = measurement.elapsed.as_secs_f64();
        let per_player_s = |count: u64| ratio(count as f64, tally.connected as f64 * seconds);
        let rules = tally.rules.as_ref();
        let tick_rate = rules.map_or(0, |rules| rules.tick_rate().get());
        let abilities =
            (tally.abilities.iter()).filter_map(|(&id, &count)| Some((rules?.ability_name(id).to_owned(), count)));
        let mut report = Self {
            passed: false,
            failures: Vec::new(),
            warnings: Vec::new(),
            game: rules.map_or("", |rules| rules.name()).to_owned(),
            tick_rate,
            seed: plan.seed,
            duration_s: seconds,
            players: plan.honest() as u64,
            connected: tally.connected,
            joins: tally.joins,
            failed_joins: tally.failed_joins,
            disconnects: tally.disconnects.total(),
            disconnect_reasons: tally.disconnects,
            keys: tally.keys,
            confirmed: tally.confirmed,
            rejected: tally.rejected,
            unanswered: tally.keys.abs_diff(tally.confirmed + tally.rejected),
            rejections: tally.rejections,
            abilities: Counts(abilities.collect()),
            rollbacks: tally.rollbacks,
            checksums: tally.checksums,
            diverged: tally.diverged,
            late_command_rate: ratio(tally.late_commands as f64, tally.commands as f64),
            verdict_ms_p50: millis(tally.verdict_time.quantile(0.5)),
            verdict_ms_p99: millis(tally.verdict_time.quantile(0.99)),
            down_bytes_per_player_s: per_player_s(tally.traffic.bytes_down),
            up_bytes_per_player_s: per_player_s(tally.traffic.bytes_up),
            down_packets_per_player_s: per_player_s(tally.traffic.packets_down),
            up_packets_per_player_s: per_player_s(tally.traffic.packets_up),
            misbehaving_bots: plan.misbehaving as u64,
            misbehaving: tally.misdeeds.into_iter().map(|(misdeed, mischief)| (misdeed.name(), mischief)).collect(),
            server: ServerReport::new(&measurement.samples, tick_rate),
            load_test: OwnReport {
                bottleneck: false,
                threads: plan.threads,
                machine_cores: thread::available_parallelism().map_or(1, usize::from),
                cpu_cores: measurement.cpu.map(|cpu| ratio(cpu.as_secs_f64(), seconds)),
                busiest_thread: tally.busiest,
                memory_mb: measurement.memory.map(megabytes),
                lag_ms_p99: millis(tally.lag.quantile(0.99)),
                packets_overflowed: tally.overflowed,
            },
        };
        report.judge(tally.join_failure.as_deref(), measurement.server_ended);
        report
    }
}

/// Zero where there is nothing to divide by, since JSON has no number for that.
fn ratio(amount: f64, per: f64) -> f64 {
    if per > 0.0 { amount / per } else { 0.0 }
}

fn millis(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}

fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}
