//! Portent's authoritative ability server.

mod room;

pub use crate::room::{Outlet, PeerId};
