//! A capsule or a ball that moves in a straight line, and where it first meets something convex.

use glam::Vec3;

use crate::space::geometry::Capsule;

/// How far a capsule may sink into a surface before that stops it. So one that runs along a floor of many triangles
/// does not catch on their edges, whatever the rounding.
pub(super) const SLACK: f32 = 0.002;
/// An axis this near to a surface is on neither side of it, and may leave it either way.
pub(super) const TOUCHING: f32 = SLACK / 2.0;
/// Newton's method gains digits quickly, and only a graze takes more than three steps.
const STEPS: usize = 16;
const PRECISION: f32 = 0.0001;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::space) enum Obstacle {
    Level,
    Spawn,
    Avatar,
}

/// Where something was stopped.
#[derive(Clone, Copy, Debug)]
pub(in crate::space) struct Contact {
    /// How much of its way it had gone.
    pub share: f32,
    /// Where its feet then are; for a ball, its centre.
    pub place: Vec3,
    /// The unit vector out of the obstacle.
    pub normal: Vec3,
    /// How far it is then still in the obstacle, which it may have grazed or begun in.
    pub sunk: f32,
    /// Where on the obstacle it touches.
    pub point: Vec3,
    pub with: Obstacle,
}

#[derive(Clone, Copy)]
pub(super) struct Sweep {
    /// The lower end of the axis, at the start.
    pub low: Vec3,
    /// The height of the axis.
    pub length: f32,
    pub radius: f32,
    pub by: Vec3,
    /// What [`Contact::place`] is at the start.
    origin: Vec3,
}

/// The shortest way from a shape to an axis.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// Where it leaves the shape.
    pub point: Vec3,
    pub across: Vec3,
}

/// The end of a [`Sweep::approach`], where the capsule has sunk in by [`SLACK`].
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub share: f32,
    gap: Gap,
}

impl Gap {
    /// From the point to the upright axis that begins at `low`.
    pub fn to_axis(point: Vec3, low: Vec3, length: f32) -> Self {
        Self { point, across: low.with_y(point.y.max(low.y).min(low.y + length)) - point }
    }

    /// From a box along the axes.
    pub fn of_box([min, max]: [Vec3; 2], low: Vec3, length: f32) -> Self {
        Self::to_axis(low.max(min).min(max), low, length)
    }
}

impl Sweep {
    pub fn of_body(body: Capsule, by: Vec3) -> Self {
        let [low, high] = body.axis();
        Self { low: body.feet.with_y(low), length: high - low, radius: 0.0, by, origin: body.feet }
            .with_radius(body.girth())
    }

    pub fn of_ball(from: Vec3, to: Vec3, radius: f32) -> Self {
        Self { low: from, length: 0.0, radius: 0.0, by: to - from, origin: from }.with_radius(radius)
    }

    /// Even a ray is a little thicker than the slack, so it cannot slip between two triangles.
    pub fn with_radius(self, radius: f32) -> Self {
        Self { radius: radius.max(2.0 * SLACK), ..self }
    }

    /// `gap` is given how far the axis has moved. The distance from a convex shape along a line is a convex function,
    /// so a step along its tangent never goes too far, and once it grows it never shrinks again.
    pub fn approach(&self, gap: impl Fn(Vec3) -> Gap) -> Option<Touch> {
        let mut touch = Touch { share: 0.0, gap: gap(Vec3::ZERO) };
        if touch.gap.across.length_squared() < TOUCHING * TOUCHING {
            return None;
        }
        for _ in 0..STEPS {
            let share = touch.share + self.share_until(touch.gap.across)?;
            if share > 1.0 {
                return None;
            }
            let is_there = touch.gap.across.length() <= self.radius - SLACK + PRECISION;
            if is_there {
                break;
            }
            let next = gap(self.by * share);
            // Far from its start, rounding can carry a thin ray onto the very surface.
            if next.across.dot(touch.gap.across) <= 0.0 {
                let across = touch.gap.across.normalize() * TOUCHING;
                return Some(Touch { share, gap: Gap { across, ..next } });
            }
            touch = Touch { share, gap: next };
        }
        Some(touch)
    }

    /// The least share of the way in which a gap can close. None if it is not closing.
    pub fn share_until(&self, across: Vec3) -> Option<f32> {
        let (normal, distance) = across.normalize_and_length();
        let closing = -normal.dot(self.by);
        (closing > 0.0).then(|| (distance - self.radius + SLACK).max(0.0) / closing)
    }

    /// Takes back what it has sunk in, as far as its way allows.
    pub fn contact(&self, Touch { share, gap }: Touch, with: Obstacle) -> Contact {
        let (normal, distance) = gap.across.normalize_and_length();
        let closing = -normal.dot(self.by);
        let sunk = (self.radius - distance).clamp(0.0, 2.0 * SLACK);
        let back = if closing > 0.0 { (sunk / closing).min(share) } else { 0.0 };
        let share = share - back;
        let place = self.origin + self.by * share;
        Contact { share, place, normal, sunk: sunk - back * closing, point: gap.point, with }
    }
}

/// The share of `path` after which a point enters a box along the axes, and the axis of the face that it enters by.
/// From inside, the share is 0 and there is no face.
pub(super) fn enter_box([min, max]: [Vec3; 2], from: Vec3, path: Vec3) -> Option<(f32, Option<usize>)> {
    let mut enters = (0.0, None);
    let mut leaves = 1.0_f32;
    for axis in 0..3 {
        let low = min[axis] - from[axis];
        let high = max[axis] - from[axis];
        if path[axis] != 0.0 {
            let a = low / path[axis];
            let b = high / path[axis];
            if a.min(b) >= enters.0 {
                enters = (a.min(b), Some(axis));
            }
            leaves = leaves.min(a.max(b));
        } else if low >= 0.0 || high <= 0.0 {
            return None;
        }
    }
    (enters.0 < leaves).then_some(enters)
}
