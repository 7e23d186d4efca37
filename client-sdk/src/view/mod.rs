//! What the game is shown, and the events by which it follows that.

mod changes;
mod course;
mod missed;
mod own;
mod pose;
mod spawns;

pub use self::pose::Pose;
pub(crate) use self::{
    changes::Changes,
    missed::holds,
    own::{OwnView, Settled},
    pose::{Smoothing, interpolate},
    spawns::Spawns,
};
