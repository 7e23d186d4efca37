//! Upright capsules, and what touches them.

use glam::{Mat3, Vec2, Vec3};

use crate::{rules::AvatarDef, state::Steering};

#[derive(Clone, Copy)]
pub(crate) struct Capsule {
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
    pub fn axis(&self) -> [f32; 2] {
        [self.feet.y + self.girth(), self.feet.y + self.height - self.girth()]
    }

    /// The radius with which it meets a mesh or a solid. One that is wider than it is tall would reach below its feet.
    pub fn girth(&self) -> f32 {
        self.radius.min(self.height / 2.0)
    }

    /// Whether it touches a shape, given the distance of any point from that. The search along the axis is exact for a
    /// convex shape, from which the distance along a line has one minimum.
    pub fn touches(&self, distance: impl Fn(Vec3) -> f32) -> bool {
        const NARROWINGS: usize = 16;
        let at = |y: f32| distance(self.feet.with_y(y));
        let [mut low, mut high] = self.axis();
        if at(low).min(at(high)) <= self.radius {
            return true;
        }
        for _ in 0..NARROWINGS {
            let third = (high - low) / 3.0;
            let [lower, upper] = [at(low + third), at(high - third)];
            // No point of the rest of the axis is more than a third from one of these two.
            if lower.min(upper) <= self.radius || lower.min(upper) > self.radius + third {
                return lower.min(upper) <= self.radius;
            }
            if lower < upper {
                high -= third;
            } else {
                low += third;
            }
        }
        false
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

/// The unit vectors to the right of an aim, above it and along it. Facing +Z, right is +X.
pub(super) fn axes_of(steering: Steering) -> Mat3 {
    let forward = Vec3::from(steering.aim());
    let ahead = Vec3::from(Steering { pitch: 0, ..steering }.aim());
    let right = Vec3::new(ahead.z, 0.0, -ahead.x);
    Mat3::from_cols(right, forward.cross(right), forward)
}

/// The part of a ball around the origin that lies within some angle of an aim.
pub(super) struct Cone {
    aim: Vec3,
    range: f32,
    /// The unit vector along its side: along the aim, and away from it.
    side: Vec2,
}

impl Cone {
    /// `degrees` is the whole opening.
    pub fn new(aim: Vec3, degrees: f32, range: f32) -> Self {
        let (sin, cos) = libm::sincosf((degrees.clamp(0.0, 360.0) / 2.0).to_radians());
        Self { aim, range, side: Vec2::new(cos, sin.max(0.0)) }
    }

    /// Not above zero inside.
    pub fn distance(&self, point: Vec3) -> f32 {
        let point = Vec2::new(point.dot(self.aim), point.cross(self.aim).length());
        if point.x >= self.side.x * point.length() {
            point.length() - self.range
        } else {
            point.distance(self.side * point.dot(self.side).min(self.range).max(0.0))
        }
    }
}
