//! Why a test could not be run. A test that ran and failed has a report instead.

use std::{io, path::Path, time::Duration};

use portent_client::ConnectError;
use portent_protocol::WireError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not a loopback address: give its --fingerprint, or --roots")]
    Unverified(String),
    #[error("--misbehaving runs only against the test's own server or a loopback address, and {0} is neither")]
    MisbehavingElsewhere(String),
    #[error("in shard {index}/{count}, {cause}")]
    InShard { index: usize, count: usize, cause: Box<Self> },
    #[error("{flag} {fraction} of {players} players leaves no {lacking} bot")]
    OneSided { flag: &'static str, fraction: f64, players: usize, lacking: &'static str },
    #[error("--players {players} is the number in all shards together, and is too few for {shards} of them")]
    TooFewPlayers { players: u32, shards: usize },
    #[error("--start-at passed {} ago; give a later time, or set this machine's clock", seconds(*.0))]
    StartPassed(Duration),
    #[error("--start-at is {} away, and may be a day at most", seconds(*.0))]
    StartFarOff(Duration),
    #[error("{0}")]
    Merge(String),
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

fn seconds(time: Duration) -> humantime::FormattedDuration {
    humantime::format_duration(Duration::from_secs(time.as_secs()))
}
