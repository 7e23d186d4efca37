//! What stops avatars, projectiles and rays: the level, solid spawns and solid avatars.
//!
//! Each kind of obstacle answers one question, where a [`Sweep`] first meets it. `stride.rs` builds walking on that,
//! and `freeing.rs` finds room for a body.

mod boxes;
mod freeing;
mod mesh;
mod solid;
mod stride;
mod sweep;

use std::cell::Cell;

use glam::Vec3;
use smallvec::SmallVec;

pub(crate) use self::solid::SolidBox;
pub(super) use self::{
    boxes::BoxLevel,
    mesh::MeshLevel,
    stride::{Gait, Manner, Precedence, Stride},
    sweep::{Contact, Obstacle},
};
use self::{solid::Solid, sweep::Sweep};
use super::{geometry::Capsule, level::StageShape};
use crate::{Level, World, world::work};

/// The level of one world.
#[derive(Clone, Copy)]
enum Terrain<'a> {
    Boxes(&'a BoxLevel),
    Mesh(&'a MeshLevel),
    Custom(&'a dyn Level),
}

/// The obstacles in some part of a world. The work of asking them counts when this is dropped.
pub(super) struct Obstacles<'a> {
    world: &'a World,
    terrain: Terrain<'a>,
    solids: SmallVec<[Solid; 4]>,
    pub precedence: Precedence,
    /// In the units of [`work::LOOK`].
    looks: Cell<usize>,
}

impl World {
    /// The level, and the solid spawns within `margin` of the box between two corners.
    pub(super) fn obstacles(&self, corners: [Vec3; 2], margin: f32) -> Obstacles<'_> {
        if !self.rules().links().has_solids {
            return self.bare_level();
        }
        let mut obstacles = self.bare_level();
        obstacles.solids.extend(self.solid_spawns_near(corners, margin).map(Solid::Spawn));
        obstacles
    }

    /// The level alone.
    pub(super) fn bare_level(&self) -> Obstacles<'_> {
        let terrain = match (&self.setup.level, &self.rules().stage().shape) {
            (Some(level), _) => Terrain::Custom(&**level),
            (None, StageShape::Boxes(boxes)) => Terrain::Boxes(boxes),
            (None, StageShape::Mesh(mesh)) => Terrain::Mesh(mesh),
        };
        Obstacles { world: self, terrain, solids: SmallVec::new(), precedence: Precedence::Equal, looks: Cell::new(0) }
    }

    /// Where the level or a solid spawn stops a ball, if one does.
    pub(super) fn cast(&self, from: Vec3, to: Vec3, radius: f32) -> Option<Contact> {
        self.obstacles([from, to], radius).cast(from, to, radius)
    }

    /// How far a ray gets.
    pub(super) fn clipped(&self, from: Vec3, to: Vec3) -> Vec3 {
        self.cast(from, to, 0.0).map_or(to, |contact| contact.place)
    }

    /// Whether nothing is in the way. A point may lie on the level, so the line may end a little inside.
    pub(crate) fn is_in_sight(&self, from: Vec3, to: Vec3) -> bool {
        const SLACK: f32 = 0.05;
        self.clipped(from, to).distance(to) <= SLACK
    }

    /// Whether its middle, its head or one of its sides is in sight.
    pub(super) fn is_body_in_sight(&self, from: Vec3, body: Capsule) -> bool {
        // The very edge of a body that leans on a wall would be seen from behind that wall.
        const INSET: f32 = 0.8;
        let centre = body.centre();
        let side = (centre - from).cross(Vec3::Y).normalize_or_zero() * body.radius;
        let parts = [Vec3::Y * (body.height / 2.0), side, -side].into_iter().filter(|&part| part != Vec3::ZERO);
        self.is_in_sight(from, centre)
            || parts.map(|part| centre + part * INSET).any(|part| self.is_in_sight(from, part))
    }
}

impl Obstacles<'_> {
    /// Adds solid avatars.
    pub fn with_avatars(mut self, avatars: impl IntoIterator<Item = Capsule>) -> Self {
        self.solids.extend(avatars.into_iter().map(Solid::Avatar));
        self
    }

    /// The height below which an avatar has fallen out of the level. Only a mesh has any way out.
    pub fn abyss(&self) -> f32 {
        const DEPTH: f32 = 50.0;
        match self.terrain {
            Terrain::Mesh(mesh) => mesh.lowest() - DEPTH,
            Terrain::Boxes(_) | Terrain::Custom(_) => f32::NEG_INFINITY,
        }
    }

    fn cast(&self, from: Vec3, to: Vec3, radius: f32) -> Option<Contact> {
        let sweep = Sweep::of_ball(from, to, radius);
        let level = match self.terrain {
            Terrain::Boxes(boxes) => boxes.cast(from, to, radius, &self.looks),
            Terrain::Mesh(mesh) => mesh.cast(&sweep, &self.looks),
            Terrain::Custom(level) => {
                let share = level.cast(from.into(), to.into(), radius).filter(|share| (0.0..=1.0).contains(share));
                share.map(|share| {
                    let place = from.lerp(to, share);
                    let normal = level.normal(place.into(), radius).and_then(|it| Vec3::from(it).try_normalize());
                    let normal = normal.unwrap_or((from - to).normalize_or_zero());
                    Contact { share, place, normal, sunk: 0.0, point: place, with: Obstacle::Level }
                })
            }
        };
        self.first_with_solids(level, &sweep)
    }

    /// Where a body's feet stop. A game's own level cannot be asked this, and is left out.
    fn sweep(&self, body: Capsule, by: Vec3) -> Option<Contact> {
        const NEGLIGIBLE: f32 = 0.00001;
        let mut contact = self.first_met(body, by)?;
        // It comes out of the surface, so that it can slide along it. In a corner, the other side stops that.
        if contact.sunk > NEGLIGIBLE {
            let out = contact.normal * contact.sunk;
            let other = self.first_met(Capsule { feet: contact.place, ..body }, out);
            contact.place = other.map_or(contact.place + out, |other| other.place);
        }
        Some(contact)
    }

    fn first_met(&self, body: Capsule, by: Vec3) -> Option<Contact> {
        let sweep = Sweep::of_body(body, by);
        let level = match self.terrain {
            Terrain::Boxes(boxes) => boxes.sweep(body, by, &self.looks),
            Terrain::Mesh(mesh) => mesh.sweep(&sweep, &self.looks),
            Terrain::Custom(_) => None,
        };
        self.first_with_solids(level, &sweep)
    }

    fn first_with_solids(&self, level: Option<Contact>, sweep: &Sweep) -> Option<Contact> {
        if self.solids.is_empty() {
            return level;
        }
        self.looks.set(self.looks.get() + self.solids.len() * work::TEST as usize);
        let solids = self.solids.iter().filter_map(|solid| solid.meets(sweep));
        level.into_iter().chain(solids).min_by(|a, b| a.share.total_cmp(&b.share))
    }
}

impl Drop for Obstacles<'_> {
    fn drop(&mut self) {
        self.world.count(self.looks.get(), work::LOOK);
    }
}
