//! Portent's authoritative ability server.

#[cfg(feature = "quic")]
mod admission;
mod room;

#[cfg(feature = "quic")]
pub use crate::admission::{Claims, TokenError, TokenSigner, TokenVerifier};
pub use crate::room::{
    DefaultLogic, Outlet, PeerId, Player, Room, RoomBuilder, RoomConfig, RoomContext, RoomLogic, RoomStats, SendError,
};

/// For Portent's own crates. Nothing here is covered by the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    pub use crate::room::{Probe, RoomInternal};
}
