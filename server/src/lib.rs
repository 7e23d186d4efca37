//! Portent's authoritative ability server.

#[cfg(feature = "quic")]
mod admission;
mod room;

#[cfg(feature = "quic")]
pub use crate::admission::{Claims, TokenError, TokenSigner, TokenVerifier};
pub use crate::room::{Outlet, PeerId};
