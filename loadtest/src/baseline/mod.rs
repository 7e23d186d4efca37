//! `baseline`: the arena and an empty quinn server in turns, under the same crowd and the same measurement.

mod chart;
mod empty;
mod pinger;

use std::{fs::OpenOptions, path::PathBuf, time::Duration};

use clap::{Args, Parser, value_parser};
use serde::Serialize;

pub use self::{empty::EmptyServer, pinger::Pinger};
use crate::{
    error::Error,
    median::median,
    options::{self, span},
    plan::Plan,
    print_json,
    report::ServerReport,
    run,
};

/// The arena's, at which the empty server and its clients each send a datagram.
const TICK_RATE: u32 = 30;
const RTT: Duration = Duration::from_millis(100);
const LOSS: f64 = 0.01;

#[derive(Clone, Debug, Args)]
pub struct Options {
    /// The crowds to measure
    #[arg(long, value_name = "N,...", default_value = "500", value_delimiter = ',')]
    #[arg(value_parser = value_parser!(u32).range(1..=100_000))]
    players: Vec<u32>,

    /// How long to measure each server in each round
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = span)]
    duration: Duration,

    /// How many turns each server takes with each crowd
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..=100))]
    rounds: u32,

    /// Also draw the figures, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

/// Medians for one crowd.
#[derive(Serialize)]
struct Point {
    players: u32,
    arena: Cost,
    empty: Cost,
    /// The median of the rounds' ratios.
    cpu_ratio: f64,
}

#[derive(Clone, Copy, Serialize)]
struct Cost {
    cpu_us_per_player_tick: f64,
    memory_kb_per_player: f64,
    /// Well under the tick rate, the bots fell behind, and that server had less to do.
    up_packets_per_player_s: f64,
    down_packets_per_player_s: f64,
    down_bytes_per_player_s: f64,
    /// Everybody joined and stayed.
    held: bool,
}

/// Prints a line for each crowd, and says whether both servers held them all.
pub fn run(options: &Options) -> Result<bool, Error> {
    if let Some(path) = &options.chart {
        // Before the minutes of measuring, and without emptying an earlier chart.
        let opened = OpenOptions::new().append(true).create(true).open(path);
        opened.map_err(|error| Error::file("--chart", path, error.to_string()))?;
    }
    let mut points = Vec::new();
    for &players in &options.players {
        let point = compare(players, options)?;
        print_json(&point)?;
        points.push(point);
    }
    if let Some(path) = &options.chart {
        let unusable = |problem| Error::file("--chart", path, problem);
        chart::draw(&points, path).map_err(|error| unusable(error.to_string()))?;
    }
    Ok(points.iter().all(|point| point.arena.held && point.empty.held))
}

fn compare(players: u32, &Options { duration, rounds, .. }: &Options) -> Result<Point, Error> {
    let test = options::Options { players, duration, rtt: RTT, loss: LOSS, ..Parser::parse_from(["defaults"]) };
    let rounds = (0..rounds).map(|_| Ok([measure(&test, false)?, measure(&test, true)?]));
    let rounds = rounds.collect::<Result<Vec<_>, Error>>()?;
    let hundredths = |figure: f64| (figure * 100.0).round() / 100.0;
    let typical = |side: usize| {
        let of = |figure: fn(&Cost) -> f64| hundredths(median(rounds.iter().map(|round| figure(&round[side]))));
        Cost {
            cpu_us_per_player_tick: of(|cost| cost.cpu_us_per_player_tick),
            memory_kb_per_player: of(|cost| cost.memory_kb_per_player),
            up_packets_per_player_s: of(|cost| cost.up_packets_per_player_s),
            down_packets_per_player_s: of(|cost| cost.down_packets_per_player_s),
            down_bytes_per_player_s: of(|cost| cost.down_bytes_per_player_s),
            held: rounds.iter().all(|round| round[side].held),
        }
    };
    let ratios = rounds.iter().map(|[arena, empty]| arena.cpu_us_per_player_tick / empty.cpu_us_per_player_tick);
    Ok(Point { players, arena: typical(0), empty: typical(1), cpu_ratio: hundredths(median(ratios)) })
}

fn measure(test: &options::Options, empty: bool) -> Result<Cost, Error> {
    let mut plan = Plan::new(test)?;
    plan.empty = empty;
    let (_, tally, measurement) = run::play(plan, test)?;
    let server = ServerReport::new(&measurement.samples, TICK_RATE).ok_or(Error::Host("nobody could join".into()))?;
    let per_player_s = |count: u64| count as f64 / f64::from(test.players) / measurement.elapsed.as_secs_f64();
    Ok(Cost {
        cpu_us_per_player_tick: server.cpu_us_per_player_tick.ok_or(Error::NoProcessorTime)?,
        memory_kb_per_player: server.memory_kb_per_player.ok_or(Error::NoProcessorTime)?,
        up_packets_per_player_s: per_player_s(tally.traffic.packets_up),
        down_packets_per_player_s: per_player_s(tally.traffic.packets_down),
        down_bytes_per_player_s: per_player_s(tally.traffic.bytes_down),
        held: tally.connected == u64::from(test.players) && tally.disconnects.total() == 0,
    })
}
