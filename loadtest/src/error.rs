//! Why a test could not be run. A test that ran and failed has a report instead.

use std::{io, path::Path};

use portent_client::ConnectError;
use portent_protocol::WireError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not a loopback address: give its --fingerprint, or --roots")]
    Unverified(String),
    #[error("--misbehaving runs only against the test's own server or a loopback address, and {0} is neither")]
    MisbehavingElsewhere(String),
    #[error("--misbehaving {fraction} of {players} players leaves no {lacking} bot")]
    OneSided { fraction: f64, players: u32, lacking: &'static str },
    #[error("{flag}: {source}")]
    Connect { flag: &'static str, source: ConnectError },
    #[error("{flag}: {problem}")]
    File { flag: &'static str, problem: String },
    #[error("the test's own server did not start: {0}")]
    Host(String),
    #[error("this benchmark needs Linux, to read processor time and memory")]
    NoProcessorTime,
    #[error("a datagram of the benchmark could not be read: {0}")]
    Wire(#[from] WireError),
    #[error("{doing}: {source}")]
    Io { doing: &'static str, source: io::Error },
}

impl Error {
    pub fn io(doing: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { doing, source }
    }

    pub fn file(flag: &'static str, path: &Path, problem: String) -> Self {
        Self::File { flag, problem: format!("{}: {problem}", path.display()) }
    }

    pub fn connect(flag: &'static str) -> impl FnOnce(ConnectError) -> Self {
        move |source| Self::Connect { flag, source }
    }
}
