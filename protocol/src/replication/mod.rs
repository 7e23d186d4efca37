//! What a server sends each viewer, and how a client takes it in.
//!
//! A datagram is a [`Header`], perhaps the owner's update, then entries to its end. A stream is a tick and one update.

mod motion;
mod owner;
mod packet;
mod pieces;
mod receiver;
mod record;
mod replicas;
mod sending;
mod transient;
mod viewer;

pub use self::{
    motion::Motion,
    owner::{KeyVerdict, OwnerFeed, OwnerUpdate},
    packet::{Header, Timing},
    receiver::{Receiver, Seen, Sink, Usage},
    record::Record,
    replicas::Replicas,
    sending::{Budget, ViewerOutlet},
    transient::{Brief, Burst, EndedSpawn, Lasting},
    viewer::{Viewer, ViewerStats},
};

/// Names the client's own entity in streams and in requests for a whole state. The two ends may differ on its id, for a
/// round trip after the player has been moved to another.
pub const OWN: portent_sim::EntityId = portent_sim::EntityId::new(0);
