//! `replication`: what the encoder costs in bytes and time on the trace of `portent-workload`, with no transport.

mod client;
mod comparison;
mod game;
mod recording;
mod server;

use self::recording::Recording;
use crate::{error::Error, options::ReplicationOptions, output::print_json};

/// Prints the figures, and says whether every decoder converged.
pub fn run(options: &ReplicationOptions) -> Result<bool, Error> {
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
