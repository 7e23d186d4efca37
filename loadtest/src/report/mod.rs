//! A run's figures, under the names that `--json` gives them.

mod bytes;
mod judgement;
mod outcome;
mod players;
mod server;
mod table;

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

use self::players::PlayersReport;
pub use self::{outcome::Outcome, server::ServerReport};
use crate::{misdeed::Mischief, plan::Plan, run::Measurement, tally::Tally};

/// The version of this program, which alone can read the [`Outcome`] that it writes.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub passed: bool,
    failures: Vec<String>,
    warnings: Vec<String>,
    game: String,
    tick_rate: u32,
    seed: u64,
    duration_s: f64,

    /// The full and the light bots together.
    #[serde(flatten)]
    honest: PlayersReport,
    full: PlayersReport,
    light: PlayersReport,

    misbehaving_bots: u64,
    misbehaving: BTreeMap<String, Mischief>,
    /// None unless the server is the test's own.
    server: Option<ServerReport>,
    load_test: OwnReport,
    /// None unless this is one shard of a run.
    shard: Option<ShardReport>,
}

/// How the load test itself fared.
#[derive(Debug, Default, Serialize)]
struct OwnReport {
    /// The figures say more about the test than about the server.
    bottleneck: bool,
    /// The processes whose figures these are.
    shards: usize,
    threads: u64,
    machine_cores: u64,
    cpu_cores: Option<f64>,
    busiest_thread: Option<f64>,
    memory_mb: Option<f64>,
    lag_ms_p99: f64,
    packets_overflowed: u64,
}

/// What `merge` reads of a shard's report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShardReport {
    pub index: usize,
    pub count: usize,
    pub version: String,
    /// The value of each flag that all shards of a run must have alike.
    pub settings: BTreeMap<String, String>,
    pub outcome: Outcome,
}

impl Report {
    pub fn new(plan: &Plan, tally: Tally, measurement: &Measurement) -> Self {
        let outcome = Outcome::new(plan, tally, measurement);
        let mut report = Self::unjudged(&outcome);
        report.server = ServerReport::new(&measurement.samples, report.tick_rate);
        report.judge(outcome.tally.join_failure.as_deref(), measurement.server_ended);
        report.shard = plan.shard.map(|shard| ShardReport {
            index: shard.index,
            count: shard.count,
            version: VERSION.to_owned(),
            settings: plan.shared_settings.clone(),
            outcome,
        });
        report
    }

    /// The report of a whole run, from the outcomes of all its shards in order. There must be at least one.
    pub fn merged(shards: &[Outcome]) -> Self {
        let mut whole = shards[0].clone();
        for shard in &shards[1..] {
            whole.merge(shard.clone());
        }
        let mut report = Self::unjudged(&whole);
        report.load_test.shards = shards.len();
        report.judge(whole.tally.join_failure.as_deref(), false);
        report.judge_shards(shards);
        report
    }

    fn unjudged(outcome: &Outcome) -> Self {
        let tally = &outcome.tally;
        let game = tally.game.clone().unwrap_or_default();
        Self {
            passed: false,
            failures: Vec::new(),
            warnings: Vec::new(),
            game: game.name,
            tick_rate: game.tick_rate,
            seed: outcome.seed,
            duration_s: outcome.elapsed.as_secs_f64(),
            honest: PlayersReport::new(&tally.honest()),
            full: PlayersReport::new(&tally.full),
            light: PlayersReport::new(&tally.light),
            misbehaving_bots: outcome.misbehaving_bots,
            misbehaving: tally.misdeeds.clone(),
            server: None,
            load_test: OwnReport {
                bottleneck: false,
                shards: 1,
                threads: outcome.threads,
                machine_cores: outcome.machine_cores,
                cpu_cores: outcome.cpu_cores,
                busiest_thread: tally.busiest,
                memory_mb: outcome.memory_bytes.map(megabytes),
                lag_ms_p99: millis(tally.lag.quantile(0.99)),
                packets_overflowed: tally.overflowed,
            },
            shard: None,
        }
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
