//! `replication`: what the encoder costs in bytes and time on the trace of `portent-workload`, with no transport.

mod client;
mod comparison;
mod game;
mod recording;
mod server;

use std::path::PathBuf;

use clap::{Args, value_parser};

use self::recording::Recording;
use crate::{error::Error, options::fraction, print_json};

#[derive(Clone, Debug, Args)]
pub struct Options {
    /// How many entities there are. Each has a player, who sees them all
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=1000))]
    entities: u32,

    /// Every entity walks
    #[arg(long)]
    moving: bool,

    /// The share of datagrams to lose in each direction, from 0 to 1
    #[arg(long, value_name = "FRACTION", default_value = "0.0", value_parser = fraction)]
    loss: f64,

    /// Seeds the trace and the loss
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// Take turns with this build of baselines/replicon, and print medians and the medians of the ratios
    #[arg(long, value_name = "PROGRAM")]
    against: Option<PathBuf>,

    /// How many turns each takes
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..=100))]
    #[arg(requires = "against")]
    rounds: u32,
}

/// Prints the figures, and says whether every decoder converged.
pub fn run(options: &Options) -> Result<bool, Error> {
    match &options.against {
        Some(baseline) => {
            let comparison = comparison::compare(options, baseline)?;
            print_json(&comparison).map(|()| comparison.converged())
        }
        None => {
            let figures = Recording::make(options)?.measure()?;
            print_json(&figures).map(|()| figures.converged)
        }
    }
}
