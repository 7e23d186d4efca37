//! Upright capsules, and what touches them.

use glam::Vec3;

use crate::rules::AvatarDef;

#[derive(Clone, Copy)]
pub(super) struct Capsule {
    pub feet: Vec3,
    pub radius: f32,
    pub height: f32,
}

impl Capsule {
    pub fn new(def: &AvatarDef, feet: Vec3) -> Self {
        Self { feet, radius: def.radius, height: def.height }
    }

    /// Where it looks and shoots from, and where others aim.
    pub fn centre(&self) -> Vec3 {
        self.feet + Vec3::Y * (self.height / 2.0)
    }

    /// The heights of the ends of its axis.
    fn axis(&self) -> [f32; 2] {
        let inset = self.radius.min(self.height / 2.0);
        [self.feet.y + inset, self.feet.y + self.height - inset]
    }

    /// The point of its axis that is nearest to `point`.
    pub fn nearest(&self, point: Vec3) -> Vec3 {
        let [low, high] = self.axis();
        self.feet.with_y(point.y.max(low).min(high))
    }

    /// From `point` to its surface; negative inside.
    pub fn distance(&self, point: Vec3) -> f32 {
        point.distance(self.nearest(point)) - self.radius
    }

    /// The share of `path` after which a ball of `radius` that starts at `from` first touches it.
    pub fn sweep(&self, from: Vec3, path: Vec3, radius: f32) -> Option<f32> {
        if self.distance(from) <= radius {
            return Some(0.0);
        }
        let [low, high] = self.axis();
        let reach = self.radius + radius;
        let side = enter((from - self.feet).with_y(0.0), path.with_y(0.0), reach)
            .filter(|share| (low..=high).contains(&(from.y + path.y * share)));
        let caps = [low, high].map(|y| enter(from - self.feet.with_y(y), path, reach));
        side.into_iter().chain(caps.into_iter().flatten()).min_by(f32::total_cmp)
    }
}

/// The share of `path` after which a point that starts at `from` comes within `radius` of the origin.
fn enter(from: Vec3, path: Vec3, radius: f32) -> Option<f32> {
    let length_squared = path.length_squared();
    // Through the closest approach, which loses less precision on long paths than the quadratic formula.
    let closest = -from.dot(path) / length_squared;
    let spare = radius * radius - (from + path * closest).length_squared();
    Some(closest - (spare / length_squared).sqrt()).filter(|share| (0.0..=1.0).contains(share))
}

/// Turns a direction about the vertical; 90 degrees take +Z to +X.
pub(super) fn turned(direction: Vec3, degrees: f32) -> Vec3 {
    let (sin, cos) = libm::sincosf(degrees.to_radians());
    Vec3::new(direction.x * cos + direction.z * sin, direction.y, direction.z * cos - direction.x * sin)
}
