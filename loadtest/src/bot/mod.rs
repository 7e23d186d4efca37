//! The players: honest ones, and ones that break the protocol.

mod honest;
mod misdeed;
mod play;
mod rogue;

use std::time::Duration;

pub use self::{honest::Bot, misdeed::Misdeed, rogue::Rogue};

/// How often a bot looks for the server's answer while it connects.
pub const CONNECTING_PERIOD: Duration = Duration::from_millis(10);
/// How long a bot tries to join. The SDK's own timeouts are shorter.
const JOIN_PATIENCE: Duration = Duration::from_secs(30);

/// What a bot wants after an update.
pub enum Next {
    /// Another at this time.
    UpdateAt(Duration),
    /// Nothing: its connection has ended.
    Gone,
    /// To be cut off without a word, as by a pulled cable.
    Vanish,
}
