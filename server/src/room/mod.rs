//! A room: one world, its players and what each of them is sent, as a state machine over bytes and time.

mod outlet;

pub use self::outlet::{Outlet, PeerId};
