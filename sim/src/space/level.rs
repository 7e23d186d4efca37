//! The static world that avatars walk in and projectiles hit.

use glam::Vec3;

use crate::rules::{AvatarDef, RoomDef};

/// A game's own collision, in place of the floor and the boxes of `[room]`.
///
/// Clients predict with it, so it must be the same on both ends, and give the same bits for the same arguments.
pub trait Level: Send + Sync {
    /// Moves an upright capsule whose feet are at `from` by `by`, sliding along what it meets.
    fn slide(&self, from: [f32; 3], by: [f32; 3], radius: f32, height: f32) -> Slide;

    /// The share, from 0 to 1, of the way from `from` to `to` after which a ball first meets the level.
    fn cast(&self, from: [f32; 3], to: [f32; 3], radius: f32) -> Option<f32>;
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

pub(crate) fn stands_at(level: &dyn Level, def: &AvatarDef, place: Vec3) -> bool {
    let probe = level.slide(place.into(), [0.0, -0.001, 0.0], def.radius, def.height);
    probe.grounded && probe.place[1] == place.y
}

/// A bounded floor at Y = 0, with boxes on it.
pub(crate) struct BoxLevel {
    floor: [[f32; 2]; 2],
    boxes: Vec<[Vec3; 2]>,
}

impl BoxLevel {
    pub fn new(room: &RoomDef) -> Self {
        Self { floor: room.floor, boxes: room.boxes.iter().map(|corners| corners.map(Vec3::from)).collect() }
    }
}

impl Level for BoxLevel {
    /// One axis at a time, with the capsule taken as a box. An avatar that is inside a box can walk out of it.
    fn slide(&self, from: [f32; 3], by: [f32; 3], radius: f32, height: f32) -> Slide {
        let mut place = Vec3::from(from);
        let mut stopped = false;
        let [floor_min, floor_max] = self.floor;
        let least = Vec3::new(floor_min[0] + radius, 0.0, floor_min[1] + radius);
        let most = Vec3::new(floor_max[0] - radius, f32::MAX, floor_max[1] - radius);
        for axis in [0, 2, 1] {
            let start = place[axis];
            let wanted = place[axis] + by[axis];
            let mut end = wanted.min(most[axis]).max(least[axis]);
            for [min, max] in &self.boxes {
                let min = *min - Vec3::new(radius, height, radius);
                let max = *max + Vec3::new(radius, 0.0, radius);
                if (0..3).all(|other| other == axis || min[other] < place[other] && place[other] < max[other]) {
                    if start <= min[axis] {
                        end = end.min(min[axis]);
                    } else if start >= max[axis] {
                        end = end.max(max[axis]);
                    }
                }
            }
            place[axis] = end;
            stopped = end != wanted;
        }
        Slide::to(place.into()).grounded(stopped && by[1] <= 0.0).hit_ceiling(stopped && by[1] > 0.0)
    }

    /// The floor stops the ball's centre, so that what falls on a point lands there, and a low shot does not snag.
    fn cast(&self, from: [f32; 3], to: [f32; 3], radius: f32) -> Option<f32> {
        let from = Vec3::from(from);
        let path = Vec3::from(to) - from;
        let floor = (path.y < 0.0 && to[1] <= 0.0).then(|| (from.y / -path.y).max(0.0));
        let boxes = self.boxes.iter().filter_map(|[min, max]| {
            let mut enters = 0.0_f32;
            let mut leaves = 1.0_f32;
            for axis in 0..3 {
                let low = min[axis] - radius - from[axis];
                let high = max[axis] + radius - from[axis];
                if path[axis] != 0.0 {
                    let a = low / path[axis];
                    let b = high / path[axis];
                    enters = enters.max(a.min(b));
                    leaves = leaves.min(a.max(b));
                } else if low >= 0.0 || high <= 0.0 {
                    return None;
                }
            }
            (enters < leaves).then_some(enters)
        });
        boxes.chain(floor).min_by(f32::total_cmp)
    }
}
