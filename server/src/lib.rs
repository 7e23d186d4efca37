//! Portent's authoritative ability server.
//!
//! A [`Room`] is one world and its players, as a state machine over bytes and time; a [`RoomLogic`] is the game's own
//! code in it. A `Server` runs many rooms over QUIC:
//!
//! ```no_run
//! # #[cfg(feature = "quic")]
//! # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
//! use portent_server::{RoomLogic, Server};
//!
//! #[derive(Default)]
//! struct MyMatch;
//!
//! impl RoomLogic for MyMatch {}
//!
//! Server::builder(portent_content::load("game/")?).rooms(|_| MyMatch::default()).serve().await?;
//! # Ok(())
//! # }
//! ```
//!
//! The default features are `quic` (the server and its admission), `admin` (health, metrics and the inspector),
//! `agones` (taking part in a fleet) and `cli` (the binary). Without them the crate has only the room, for a server with
//! a transport of its own.

#[cfg(feature = "admin")]
mod admin;
#[cfg(feature = "quic")]
mod admission;
#[cfg(feature = "agones")]
mod agones;
#[cfg(feature = "quic")]
mod builder;
#[cfg(feature = "quic")]
mod certificate;
#[cfg(feature = "quic")]
mod error;
#[cfg(feature = "admin")]
mod inspector;
#[cfg(feature = "quic")]
mod limits;
#[cfg(feature = "quic")]
mod metrics;
#[cfg(feature = "quic")]
mod quic;
mod room;
#[cfg(feature = "quic")]
mod server;
#[cfg(feature = "quic")]
mod signals;
mod small_file;
#[cfg(feature = "quic")]
mod status;

pub use portent_protocol::{ALPN, FrameReader, Hello, Reason, SharedRules, WireError, goodbye};
/// The simulation, for a room's logic and for extensions.
pub use portent_sim as sim;
pub use portent_sim::{EntityId, Event, Extensions, Level, Rules, SetupError, World};

#[cfg(feature = "agones")]
pub use crate::agones::AgonesConfig;
pub use crate::room::{
    DefaultLogic, Outlet, PeerId, Player, Room, RoomBuilder, RoomConfig, RoomContext, RoomLogic, RoomStats, SendError,
};
#[cfg(feature = "quic")]
pub use crate::{
    admission::{Claims, TokenError, TokenSigner, TokenVerifier},
    builder::ServerBuilder,
    certificate::{Certificate, CertificateError, Fingerprint},
    error::ServeError,
    limits::Limits,
    metrics::{Histogram, Metrics},
    quic::NewRoom,
    server::Server,
};

/// For Portent's own crates. Nothing here is covered by the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "quic")]
    pub use crate::quic::Worker;
    pub use crate::{
        room::{Probe, RoomInternal},
        small_file::read_small_file,
    };

    /// The workers of a server, without threads or a socket.
    #[cfg(feature = "quic")]
    pub fn workers(server: crate::ServerBuilder, now: std::time::Instant) -> Result<Vec<Worker>, crate::ServeError> {
        server.into_workers(now)
    }
}
