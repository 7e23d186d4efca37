//! Runs Portent's replication workload on `bevy_replicon`, and prints its figures as one line of JSON.

mod app;
mod layout;
mod run;

use std::process::ExitCode;

use clap::{Parser, builder::RangedU64ValueParser};

use crate::layout::Layout;

/// Clients that decode. The others only acknowledge, byte for byte as these are seen to.
const DECODERS: usize = 3;

/// Measures the server's processor time and bytes. Exits with 1 if a client does not end with the true state.
#[derive(Parser)]
struct Options {
    /// How many entities there are, and how many clients
    #[arg(long, default_value_t = 100, value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000))]
    entities: usize,

    /// Every entity walks
    #[arg(long)]
    moving: bool,

    /// Send positions as whole centimetres
    #[arg(long)]
    quantize: bool,

    /// The share of the server's unreliable messages to lose
    #[arg(long, default_value_t = 0.0)]
    loss: f32,

    /// How attributes and effects map to components
    #[arg(long, value_enum, default_value_t = Layout::SingleDiff)]
    layout: Layout,

    /// Seeds the trace and the loss
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> Result<ExitCode, serde_json::Error> {
    let options = Options::parse();
    let (_, converged) = run::run(&options, options.entities, DECODERS);
    // Decoders would push the server's data out of the processor's caches, so the timed passes have none.
    let [(unwatched, _), (watched, _)] = [0, options.entities].map(|clients| run::run(&options, clients, 0));
    println!("{}", serde_json::to_string(&watched.figures(&unwatched, converged))?);
    Ok(if converged { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
