//! Portent's load test: bots on the real SDK, over real QUIC, playing whatever game the server has.
//!
//! [`options`] become a [`plan`]. A [`run`] takes each [`swarm`], which is one thread of [`bot`]s on shared sockets
//! ([`net`]), through its phases, perhaps against a server of its own ([`host`]). Their [`tally`] becomes a [`report`].
//!
//! Two subcommands are benchmarks: [`replication`] of the encoder alone, and [`baseline`] of the whole server.

mod baseline;
mod bot;
mod error;
mod host;
mod median;
mod net;
mod options;
mod plan;
mod replication;
mod report;
mod run;
mod swarm;
mod system;
mod tally;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;

use crate::{
    error::Error,
    options::{Command, Options},
};

fn main() -> ExitCode {
    let options = Options::parse();
    let passed = match &options.command {
        Some(Command::Replication(options)) => replication::run(options),
        Some(Command::Baseline(options)) => baseline::run(options),
        Some(Command::Host) => host::serve().map(|()| true),
        None => test(&options),
    };
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn test(options: &Options) -> Result<bool, Error> {
    let report = run::run(options)?;
    let mut out = io::stdout().lock();
    let printed = if options.json {
        serde_json::to_writer(&mut out, &report).map_err(Into::into)
    } else {
        write!(out, "{report}")
    };
    printed.and_then(|()| writeln!(out)).map_err(Error::io("cannot print the report"))?;
    Ok(report.passed)
}

fn print_json(figures: &impl serde::Serialize) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    let printed = serde_json::to_writer(&mut out, figures).map_err(Into::into);
    printed.and_then(|()| writeln!(out)).map_err(Error::io("cannot print the report"))
}
