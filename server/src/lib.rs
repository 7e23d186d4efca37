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
//! `agones` (taking part in a fleet), `sqlite` and `postgres` (stores of characters) and `cli` (the binary). Without
//! them the crate has only the room, for a server with a transport of its own.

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
mod recording;
mod room;
#[cfg(feature = "quic")]
mod server;
#[cfg(any(feature = "admin", feature = "agones"))]
mod side_thread;
#[cfg(feature = "quic")]
mod signals;
mod small_file;
#[cfg(feature = "quic")]
mod status;
#[cfg(feature = "quic")]
mod storage;

pub use portent_protocol::{ALPN, FrameReader, Hello, Reason, SharedRules, WireError, goodbye};
/// The simulation, for a room's logic and for extensions.
pub use portent_sim as sim;
pub use portent_sim::{Character, EntityId, Event, Extensions, Level, Missing, Rules, SavedError, SetupError, World};

#[cfg(feature = "agones")]
pub use crate::agones::AgonesConfig;
pub use crate::recording::{LogLine, Playback, Recording, ReplayError};
pub use crate::room::{
    DefaultLogic, Outlet, PeerId, Player, Reply, Room, RoomBuilder, RoomConfig, RoomContext, RoomLogic, RoomStats,
    SavedRoom, SendError, WorkError, WorkId,
};
#[cfg(feature = "postgres")]
pub use crate::storage::PostgresStore;
#[cfg(feature = "sqlite")]
pub use crate::storage::SqliteStore;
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
    storage::{CharacterClaim, CharacterStore, ClaimOutcome, SaveOutcome, StoreError},
};

/// For Portent's own crates. Nothing here is covered by the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    #[cfg(all(feature = "postgres", feature = "sqlite"))]
    pub use crate::storage::open_store;
    #[cfg(feature = "quic")]
    pub use crate::{
        quic::Worker,
        storage::{is_address, show},
    };
    pub use crate::{
        recording::form as recorded,
        room::{Probe, RoomInternal},
        small_file::read_small_file,
    };

    /// The workers of a server, without threads or a socket.
    #[cfg(feature = "quic")]
    pub fn workers(server: crate::ServerBuilder, now: std::time::Instant) -> Result<Vec<Worker>, crate::ServeError> {
        server.into_workers(now)
    }
}
