//! King of the hill, the game that `docs/tutorial.md` builds. This file is what both ends share.

mod room;

use portent_server::sim::{Extensions, Scope};

pub use crate::room::Match;

/// The folder of the game's files, in this checkout. A server that ships takes it as an argument.
pub const GAME: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/game");

/// From a client: its player wants to begin.
pub const READY: &[u8] = b"ready";
/// From the room: this player has won.
pub const WON: &[u8] = b"won";
/// From the room: the other player has won.
pub const LOST: &[u8] = b"lost";

/// The code behind the game's `[extensions]`.
pub fn extensions() -> Extensions {
    Extensions::new().function("hill", hill)
}

/// `ext.hill(who, radius)` is 1 in the middle of the floor, and falls to 0 at the radius.
fn hill(scope: &Scope<'_>) -> Option<f32> {
    let [x, _, z] = scope.world().entity(scope.entity(0)?)?.position()?;
    Some((1.0 - (x * x + z * z).sqrt() / scope.number(1)?).max(0.0))
}
