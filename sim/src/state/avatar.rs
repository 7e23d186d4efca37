//! Where entities and spawns are, and how they move.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::Vec3;
use smallvec::SmallVec;

use super::{Num, Point};
use crate::{
    TickRate,
    id::*,
    time::{Moment, Span},
};

/// An entity's body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Avatar {
    /// Where its feet are.
    pub position: Point,
    /// Metres a second, in the last tick.
    pub velocity: Point,
    /// It stands on something.
    pub grounded: bool,
    /// Its movement input and aim.
    pub steering: Steering,
    /// A motion that replaces the input.
    pub forced: Option<Forced>,
    /// Where it came into the world.
    pub home: Point,
    /// The last time that something else moved it.
    pub shoved: Option<Shove>,
}

/// A motion that another entity, or the game, began on an avatar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shove {
    /// With none, the game's own code.
    pub by: Option<EntityId>,
    /// When it began.
    pub at: Moment,
}

impl Avatar {
    /// Whether a step would leave it as it is.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.grounded && self.forced.is_none() && self.steering.movement == [0; 2] && self.velocity == Point::default()
    }
}

/// One sample of movement and aim. It is rounded before anything uses it, so both ends step from the same numbers,
/// and no value of it is invalid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Steering {
    /// X and Z, where 127 is full speed. A longer vector counts as full speed.
    pub movement: [i8; 2],
    /// A whole turn is 65,536. At 0 it faces +Z, and at a quarter +X.
    pub yaw: u16,
    /// Straight up is 32,767.
    pub pitch: i16,
}

impl Steering {
    /// Moves along `direction`, whose length up to 1 is the share of full speed. What is not finite is no movement.
    #[must_use]
    pub fn moving(self, direction: [f32; 3]) -> Self {
        let flat = Vec3::from(direction).with_y(0.0).clamp_length_max(1.0);
        let flat = if flat.is_finite() { flat } else { Vec3::ZERO };
        Self { movement: [flat.x, flat.z].map(|part| (part * 127.0).round() as i8), ..self }
    }

    /// Aims along `aim`. One without a direction leaves the aim as it is.
    #[must_use]
    pub fn aiming(self, aim: [f32; 3]) -> Self {
        let Some(aim) = Vec3::from(aim).try_normalize() else { return self };
        let yaw = (libm::atan2f(aim.x, aim.z) / TAU * 65536.0).round() as i32 as u16;
        let pitch = (libm::asinf(aim.y.clamp(-1.0, 1.0)) / FRAC_PI_2 * 32767.0).round() as i16;
        Self { yaw, pitch, ..self }
    }

    /// The unit vector of the aim.
    pub fn aim(self) -> [f32; 3] {
        let (east, north) = libm::sincosf(f32::from(self.yaw) / 65536.0 * TAU);
        let (up, level) = libm::sincosf(f32::from(self.pitch) / 32767.0 * FRAC_PI_2);
        [east * level, up, north * level]
    }

    /// The movement, no longer than 1.
    pub(crate) fn direction(self) -> Vec3 {
        (Vec3::new(f32::from(self.movement[0]), 0.0, f32::from(self.movement[1])) / 127.0).clamp_length_max(1.0)
    }
}

/// Motion that replaces the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Forced {
    /// Where it goes.
    pub course: Course,
    /// Metres a second. With none, the avatar's own speed.
    pub speed: Option<Num>,
    /// With none it lasts until it arrives.
    pub ends: Option<Moment>,
    /// It obeys `moves_while`, and faces where it goes.
    pub walking: bool,
    /// Another entity or the game is behind it, so the entity's own walk does not replace it.
    pub imposed: bool,
    /// The run of this entity that it ends with.
    pub run: Option<Identity>,
    /// The run whose walk gave way to it, and which also hears of its end.
    pub waiting: Option<Identity>,
    /// No motion of a lower one replaces it.
    pub priority: i8,
    /// It goes round obstacles.
    pub path: bool,
    /// The corner of the entity's route that it makes for. With none it has no route yet, and past the last it needs
    /// another.
    pub corner: Option<u8>,
    /// While it is going round other avatars: whether it does so clockwise.
    pub clockwise: Option<bool>,
}

/// A way round obstacles.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Route {
    /// Where the avatar stood when it was found.
    pub origin: Point,
    /// Where the avatar wanted to go.
    pub goal: Point,
    /// When it was found.
    pub found: Moment,
    /// Each place at which it turns, and then its end.
    pub corners: SmallVec<[Point; 4]>,
    /// It ends as near to the goal as anybody can get. If not, a limit has cut it short.
    pub is_whole: bool,
}

/// Where a forced motion goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Course {
    /// Along this unit vector.
    Along(Point),
    /// To a place.
    To {
        /// The goal.
        place: Point,
        /// It has arrived this many metres from it.
        within: Num,
    },
    /// After an entity, wherever that goes.
    After {
        /// The one that it follows.
        entity: EntityId,
        /// It has arrived this many metres from it.
        within: Num,
    },
}

impl Default for Course {
    fn default() -> Self {
        Self::Along(Point::default())
    }
}

/// What every viewer may know of a projectile or an area. It changes only when a projectile bounces or homes, so any
/// other flight costs nothing to send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flight {
    /// The same for a client's prediction of it.
    pub identity: Identity,
    /// Its definition.
    pub def: SpawnId,
    /// The entity that launched it.
    pub maker: EntityId,
    /// Where it started, or last changed course.
    pub origin: Point,
    /// At its origin. Zero for an area.
    pub velocity: Point,
    /// In metres.
    pub radius: Num,
    /// Always the time of a tick, whose step already moves it.
    pub started: Moment,
    /// When its range or its time runs out.
    pub ends: Option<Moment>,
    /// An attached area, whose `origin` is an offset from its maker.
    pub follows_maker: bool,
    /// Metres a second squared, downwards.
    pub gravity: Num,
    /// How long after its start it was at `origin`.
    pub turned: Span,
    /// How often it may still rebound.
    pub bounces: u8,
    /// Which way a solid faces, as [`Steering::yaw`].
    pub yaw: u16,
}

impl Flight {
    /// Where it is once the tick at `now` has run, if nothing has stopped it.
    pub fn place(&self, now: Moment, rate: TickRate) -> [f32; 3] {
        self.as_of(now + Span::TICK, rate).origin.get()
    }

    /// When it was at its origin.
    pub fn departure(&self) -> Moment {
        self.started + self.turned
    }

    /// The same flight, with the place and the velocity that it has at `time` as its origin.
    #[must_use]
    pub fn as_of(&self, time: Moment, rate: TickRate) -> Self {
        let flown = self.ends.map_or(time, |ends| ends.min(time)).saturating_since(self.departure());
        let seconds = flown.seconds(rate);
        let gained = Vec3::NEG_Y * (self.gravity.get() * seconds);
        Self {
            origin: (self.origin.vec() + (self.velocity.vec() + gained / 2.0) * seconds).into(),
            velocity: (self.velocity.vec() + gained).into(),
            turned: (self.departure() + flown).saturating_since(self.started),
            ..*self
        }
    }
}
