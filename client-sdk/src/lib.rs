//! Portent's predicting client SDK.

mod transport;

pub use portent_protocol::Reason;

/// For Portent's own crates. Nothing here is covered by the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    pub use crate::transport::{Incoming, Transport};
}
