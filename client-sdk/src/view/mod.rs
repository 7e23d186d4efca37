//! What the game is shown, and the events by which it follows that.

mod changes;
mod course;
mod hits;
mod missed;
mod own;
mod pose;
mod spawns;

pub use self::pose::Pose;
pub(crate) use self::{
    changes::Changes,
    hits::Hits,
    missed::holds,
    own::{OwnView, Settled},
    pose::{Smoothing, distance, interpolate},
    spawns::Spawns,
};
