//! The virtual link: what a QUIC connection offers, over a network whose faults are seeded.

mod lane;
mod network;
mod virtual_link;

pub use self::network::Network;
pub(crate) use self::{
    lane::Arrival,
    virtual_link::{ClientEnd, VirtualLink},
};
