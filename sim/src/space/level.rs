//! The static world that avatars walk in and projectiles hit.

use std::sync::Arc;

use super::{
    collision::{BoxLevel, MeshLevel},
    navigation::Navigation,
};
use crate::rules::RoomDef;

/// A game's own collision, in place of the level of `[room]`.
///
/// Clients predict with it, so it must be the same on both ends, and give the same bits for the same arguments. Steps
/// and slopes are its own business: `step_height` and `max_slope` do not apply.
#[allow(unused_variables)]
pub trait Level: Send + Sync {
    /// Moves an upright capsule whose feet are at `from` by `by`, sliding along what it meets.
    fn slide(&self, from: [f32; 3], by: [f32; 3], radius: f32, height: f32) -> Slide;

    /// The share, from 0 to 1, of the way from `from` to `to` after which a ball first meets the level.
    fn cast(&self, from: [f32; 3], to: [f32; 3], radius: f32) -> Option<f32>;

    /// The direction straight out of the surface that a ball at `centre` touches. With none, a projectile that bounces
    /// goes back the way that it came.
    fn normal(&self, centre: [f32; 3], radius: f32) -> Option<[f32; 3]> {
        None
    }

    /// A number that differs between versions of the level, such as a hash of its file. If the server's level has one,
    /// a client whose level has another, or none, does not join.
    fn fingerprint(&self) -> Option<u64> {
        None
    }

    /// The level of the rooms of this kind, if it is not this one. The name is empty for `[room]`.
    fn for_room_kind(&self, kind: &str) -> Option<Arc<dyn Level>> {
        None
    }
}

/// Where a capsule came to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Slide {
    pub(super) place: [f32; 3],
    pub(super) grounded: bool,
    pub(super) ceiling: bool,
}

impl Slide {
    /// Its feet are at `place`, in the air.
    pub fn to(place: [f32; 3]) -> Self {
        Self { place, grounded: false, ceiling: false }
    }

    /// Whether something that it can stand on stopped its way down.
    pub fn grounded(self, grounded: bool) -> Self {
        Self { grounded, ..self }
    }

    /// Whether something stopped its way up.
    pub fn hit_ceiling(self, ceiling: bool) -> Self {
        Self { ceiling, ..self }
    }
}

/// The level of a game's files, indexed once for all the worlds that run it.
pub(crate) struct Stage {
    pub(super) shape: StageShape,
    /// From the narrowest avatars to the widest.
    navigation: Vec<Navigation>,
}

pub(super) enum StageShape {
    Boxes(BoxLevel),
    Mesh(MeshLevel),
}

impl Stage {
    pub fn new(room: &RoomDef) -> Self {
        let shape = match &room.mesh {
            Some(mesh) => StageShape::Mesh(MeshLevel::new(mesh)),
            None => StageShape::Boxes(BoxLevel::new(room)),
        };
        Self { shape, navigation: room.navigation.iter().map(Navigation::new).collect() }
    }

    /// The narrowest that is for an avatar of this radius, or else the widest.
    pub(super) fn navigation(&self, radius: f32) -> Option<&Navigation> {
        self.navigation.iter().find(|navigation| navigation.radius >= radius).or(self.navigation.last())
    }
}
