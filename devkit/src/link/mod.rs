//! The virtual link: what a QUIC connection offers, over a network whose faults are seeded.

mod lane;
mod network;
mod wire;

pub use self::network::Network;
pub(crate) use self::{
    lane::Arrival,
    wire::{ClientEnd, Wire},
};
