//! Sockets that many bots share, with the bad network on them.

mod socket;
mod switch;

#[cfg(test)]
pub use self::switch::Switch;
pub use self::{
    socket::{ReceiveBuffer, SharedSocket},
    switch::{PORTS, Traffic},
};
