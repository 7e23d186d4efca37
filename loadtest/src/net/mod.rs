//! Sockets that many bots share, with the bad network on them.

mod socket;
mod switch;

pub use self::{
    socket::{ReceiveBuffer, SharedSocket},
    switch::{PORTS, Traffic},
};
