//! The obstacles that come and go: solid spawns and solid avatars.

use glam::Vec3;

use super::sweep::{Contact, Gap, Obstacle, SLACK, Sweep};
use crate::{
    Rules,
    space::geometry::Capsule,
    state::{Flight, Steering},
};

#[derive(Clone, Copy)]
pub(super) enum Solid {
    Spawn(SolidBox),
    Avatar(Capsule),
}

/// A box that stands on its place, and is turned about the vertical.
#[derive(Clone, Copy)]
pub(crate) struct SolidBox {
    /// The middle of its bottom.
    pub base: Vec3,
    /// The level unit vector along its depth.
    forward: Vec3,
    /// Its width, height and depth.
    pub size: Vec3,
}

impl SolidBox {
    /// None for a spawn that is not solid.
    pub fn of(rules: &Rules, flight: &Flight) -> Option<Self> {
        let size = rules.solid_size(flight.def)?.into();
        let forward = Steering { yaw: flight.yaw, ..Steering::default() }.aim().into();
        Some(Self { base: crate::space::checked(flight.origin.get())?, forward, size })
    }

    /// How far it reaches from its base along the ground, at most.
    pub fn reach(&self) -> f32 {
        self.size.with_y(0.0).length() / 2.0
    }

    /// The unit vector out of each of its sides, with how far that side is from the middle.
    pub fn sides(&self) -> [(Vec3, f32); 4] {
        let half = self.size / 2.0;
        [(self.forward, half.z), (-self.forward, half.z), (self.right(), half.x), (-self.right(), half.x)]
    }

    fn right(&self) -> Vec3 {
        Vec3::new(self.forward.z, 0.0, -self.forward.x)
    }

    fn gap(&self, low: Vec3, length: f32) -> Gap {
        let offset = low - self.base;
        let local = Vec3::new(offset.dot(self.right()), offset.y, offset.dot(self.forward));
        let half = self.size.with_y(0.0) / 2.0;
        let Gap { point, across } = Gap::of_box([-half, half.with_y(self.size.y)], local, length);
        let turned = |local: Vec3| (self.right() * local.x + self.forward * local.z).with_y(local.y);
        Gap { point: self.base + turned(point), across: turned(across) }
    }
}

impl Solid {
    pub fn meets(&self, sweep: &Sweep) -> Option<Contact> {
        let (sweep, with) = match self {
            Self::Spawn(_) => (*sweep, Obstacle::Spawn),
            Self::Avatar(other) => (sweep.with_radius(sweep.radius + other.girth()), Obstacle::Avatar),
        };
        let touch = sweep.approach(|moved| self.gap(sweep.low + moved, sweep.length))?;
        Some(sweep.contact(touch, with))
    }

    pub fn overlaps(&self, body: Capsule) -> bool {
        let Sweep { low, length, radius, .. } = Sweep::of_body(body, Vec3::ZERO);
        let girth = match self {
            Self::Spawn(_) => 0.0,
            Self::Avatar(other) => other.girth(),
        };
        self.gap(low, length).across.length() < radius + girth - 2.0 * SLACK
    }

    /// From a spawn's box, or from an avatar's axis.
    fn gap(&self, low: Vec3, length: f32) -> Gap {
        match self {
            Self::Spawn(solid) => solid.gap(low, length),
            Self::Avatar(other) => Gap::to_axis(other.nearest(low), low, length),
        }
    }
}
