//! `baseline`: the arena and an empty quinn server in turns, under the same crowd and the same measurement.

mod chart;

use std::{fs::OpenOptions, time::Duration};

use clap::Parser;
use serde::Serialize;

use crate::{
    error::Error,
    host::EMPTY_TICK_RATE,
    median::median,
    options::{BaselineOptions, Options},
    output::print_json,
    plan::Plan,
    report::ServerReport,
    run,
};

/// The link of both crowds: an ordinary one across a continent.
const RTT: Duration = Duration::from_millis(100);
const LOSS: f64 = 0.01;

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
    /// If this is well under the tick rate, the bots fell behind and the server had less to do.
    up_packets_per_player_s: f64,
    down_packets_per_player_s: f64,
    down_bytes_per_player_s: f64,
    /// Everybody joined and stayed.
    held: bool,
}

/// Prints a line for each crowd, and says whether both servers held them all.
pub fn run(options: &BaselineOptions) -> Result<bool, Error> {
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

fn compare(players: u32, options: &BaselineOptions) -> Result<Point, Error> {
    let test =
        Options { players, duration: options.duration, rtt: RTT, loss: LOSS, ..Parser::parse_from(["defaults"]) };
    let mut arena = Vec::new();
    let mut empty = Vec::new();
    for _ in 0..options.rounds {
        arena.push(measure(&test, false)?);
        empty.push(measure(&test, true)?);
    }
    let ratios =
        arena.iter().zip(&empty).map(|(arena, empty)| arena.cpu_us_per_player_tick / empty.cpu_us_per_player_tick);
    Ok(Point { players, arena: median_cost(&arena), empty: median_cost(&empty), cpu_ratio: hundredths(median(ratios)) })
}

fn median_cost(rounds: &[Cost]) -> Cost {
    let of = |figure: fn(&Cost) -> f64| hundredths(median(rounds.iter().map(figure)));
    Cost {
        cpu_us_per_player_tick: of(|cost| cost.cpu_us_per_player_tick),
        memory_kb_per_player: of(|cost| cost.memory_kb_per_player),
        up_packets_per_player_s: of(|cost| cost.up_packets_per_player_s),
        down_packets_per_player_s: of(|cost| cost.down_packets_per_player_s),
        down_bytes_per_player_s: of(|cost| cost.down_bytes_per_player_s),
        held: rounds.iter().all(|cost| cost.held),
    }
}

fn hundredths(figure: f64) -> f64 {
    (figure * 100.0).round() / 100.0
}

/// One round against the arena or, with `empty`, against the empty server.
fn measure(test: &Options, empty: bool) -> Result<Cost, Error> {
    let mut plan = Plan::new(test)?;
    plan.empty = empty;
    let (tally, measurement) = run::play(&plan)?;
    let server =
        ServerReport::new(&measurement.samples, EMPTY_TICK_RATE).ok_or(Error::Host("nobody could join".into()))?;
    let crowd = tally.honest();
    let per_player_s = |count: u64| count as f64 / f64::from(test.players) / measurement.elapsed.as_secs_f64();
    Ok(Cost {
        cpu_us_per_player_tick: server.cpu_us_per_player_tick.ok_or(Error::NoProcessorTime)?,
        memory_kb_per_player: server.memory_kb_per_player.ok_or(Error::NoProcessorTime)?,
        up_packets_per_player_s: per_player_s(crowd.traffic.packets_up),
        down_packets_per_player_s: per_player_s(crowd.traffic.packets_down),
        down_bytes_per_player_s: per_player_s(crowd.traffic.bytes_down),
        held: crowd.connected == u64::from(test.players) && crowd.disconnects.total() == 0,
    })
}
