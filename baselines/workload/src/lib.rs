//! The replication benchmark, as far as it is the same for every library: what changes when, and what is reported.
//!
//! Each actor has twelve attributes and about ten timed effects. In a second it has four attributes set, gains two
//! effects and restacks one. There are as many viewers as actors, and each sees them all.
//!
//! It is a package only because the load test needs it. Nothing here is covered by the promise of compatibility.

#![doc(hidden)]

mod actor;
mod figures;
mod random;
mod trace;

pub use crate::{
    actor::{ATTRIBUTES, Actor, Attribute, Change, EFFECT_KINDS, Effect, Sheet, Spec, Stacks},
    figures::{Figures, Meter},
    random::Random,
    trace::{FLOOR, Step, Trace},
};

/// Ticks in a second.
pub const TICK_RATE: u32 = 30;
/// The acknowledgement of a tick is read by the server this many ticks later, which is a round trip of 100 ms.
pub const ACK_DELAY: usize = 3;
