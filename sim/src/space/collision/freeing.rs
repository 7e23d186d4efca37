//! Finds room for a body that is put somewhere without having moved there.

use glam::Vec3;

use super::{Gait, Manner, MeshLevel, Obstacles, Terrain};
use crate::space::geometry::{Capsule, turned};

/// How far it may be moved to get it out of a mesh.
const OUT_WITHIN: f32 = 200.0;
/// Pushes out of a mesh that are tried, before places further off are.
const PUSHES: usize = 8;
/// The ways along the ground in which such places are tried.
const BEARINGS: u8 = 16;

impl Obstacles<'_> {
    /// How far a body may be moved to make room for it among solids.
    pub const ROOM_WITHIN: f32 = 16.0;

    /// Whether the body is clear of the level. A game's own level cannot tell, and is trusted.
    pub fn is_clear_of_level(&self, body: Capsule) -> bool {
        match self.terrain {
            Terrain::Boxes(boxes) => boxes.is_free(body, &self.looks),
            Terrain::Mesh(mesh) => {
                mesh.way_out(body, &self.looks).is_none() && !mesh.buries(body.centre(), &self.looks)
            }
            Terrain::Custom(_) => true,
        }
    }

    /// The nearest place where the body is clear of the level. If it would be in a wall without thickness, it stays on
    /// the side that it `comes_from`.
    pub fn out_of_level(&self, body: Capsule, comes_from: Vec3) -> Option<Vec3> {
        match self.terrain {
            Terrain::Boxes(boxes) => Some(boxes.nearest_free(body, &self.looks)),
            Terrain::Mesh(mesh) => {
                self.out_of_mesh(mesh, body, (comes_from - body.feet).with_y(0.0).normalize_or_zero())
            }
            Terrain::Custom(level) => {
                let slide = level.slide(body.feet.into(), [0.0; 3], body.radius, body.height);
                Some(Vec3::from(slide.place)).filter(|place| place.is_finite())
            }
        }
    }

    pub fn is_clear_of_solids(&self, body: Capsule) -> bool {
        self.looks.set(self.looks.get() + self.solids.len());
        !self.solids.iter().any(|solid| solid.overlaps(body))
    }

    /// The nearest place without a solid that the body could walk to, were the solids not there. With none it stays.
    pub fn out_of_solids(&self, body: Capsule, gait: Gait) -> Vec3 {
        let is_clear = |&feet: &Vec3| self.is_clear_of_solids(Capsule { feet, ..body });
        if is_clear(&body.feet) {
            return body.feet;
        }
        let level = self.world.bare_level();
        let grounded = level.footing(body, gait).is_some();
        let ways =
            distances(body.radius, Self::ROOM_WITHIN).flat_map(|far| bearings(Vec3::X).map(move |way| way * far));
        let promising = ways.filter(|&by| is_clear(&(body.feet + by)));
        let mut reached = promising.map(|by| level.stride(body, by, grounded, gait, Manner::Stops).place);
        reached.find(is_clear).unwrap_or(body.feet)
    }

    fn out_of_mesh(&self, mesh: &MeshLevel, mut body: Capsule, back: Vec3) -> Option<Vec3> {
        // A point that was picked on a wall may lie this far behind it.
        const BEHIND: f32 = 0.06;
        let waist = body.centre();
        if let Some(wall) = self.cast(waist + back * BEHIND, waist, 0.0) {
            body.feet += wall.place - waist;
        }
        let mut pushed = body;
        for _ in 0..PUSHES {
            match mesh.way_out(pushed, &self.looks) {
                None if !mesh.buries(pushed.centre(), &self.looks) => return Some(pushed.feet),
                None | Some(Vec3::ZERO) => break,
                Some(out) => pushed.feet += out,
            }
        }
        // It is never put lower, where it might be under the ground.
        let level = || bearings(back.normalize_or(Vec3::X));
        let ways = || [Vec3::Y].into_iter().chain(level()).chain(level().map(|way| way.with_y(1.0).normalize()));
        let places = distances(body.radius, OUT_WITHIN).flat_map(|far| ways().map(move |way| body.feet + way * far));
        let free = places.map(|feet| Capsule { feet, ..body }).find(|&free| self.is_clear_of_level(free))?;
        Some(self.sweep(free, body.feet - free.feet).map_or(free.feet, |contact| contact.place))
    }
}

/// Distances that grow by half a radius, and further out by an eighth.
fn distances(radius: f32, most: f32) -> impl Iterator<Item = f32> {
    let least = (radius / 2.0).max(0.05);
    std::iter::successors(Some(least), move |&last| Some(last + least.max(last / 8.0)))
        .take_while(move |&far| far <= most)
}

fn bearings(first: Vec3) -> impl Iterator<Item = Vec3> {
    (0..BEARINGS).map(move |index| turned(first, f32::from(index) * 360.0 / f32::from(BEARINGS)))
}
