//! A navigation mesh with solid spawns cut out of it, for one search.

use std::collections::BTreeMap;

use glam::Vec3;
use parry3d::partitioning::BvhNode;
use smallvec::SmallVec;

use super::{Navigation, Polygon, Portal, edges};
use crate::space::collision::SolidBox;

/// A corner this near to a cut counts as on it, so that no sliver is cut off.
const ON_THE_CUT: f32 = 0.01;
/// How much further than its radius an avatar is led from a solid.
const CLEARANCE: f32 = 0.05;

pub(in crate::space) struct Carved<'a> {
    pub(super) mesh: &'a Navigation,
    /// The polygons that differ from the mesh's, and the pieces that were cut off, whose indices follow the mesh's.
    changed: BTreeMap<u32, Polygon>,
    /// For each piece, the polygon of the mesh that it was a part of.
    origins: Vec<u32>,
}

/// An upright plane.
#[derive(Clone, Copy)]
struct Cut {
    through: Vec3,
    outwards: Vec3,
}

impl Cut {
    /// How far outside of it the point is.
    fn distance(self, point: Vec3) -> f32 {
        let distance = (point - self.through).dot(self.outwards);
        if distance.abs() < ON_THE_CUT { 0.0 } else { distance }
    }

    /// Where it parts two points that are on different sides.
    fn crossing(self, a: Vec3, b: Vec3) -> Option<Vec3> {
        let [from, to] = [self.distance(a), self.distance(b)];
        (from * to < 0.0).then(|| a.lerp(b, from / (from - to)))
    }
}

impl<'a> Carved<'a> {
    pub fn new(mesh: &'a Navigation) -> Self {
        Self { mesh, changed: BTreeMap::new(), origins: Vec::new() }
    }

    /// Takes out the ground on which an avatar would touch the solid, unless it could step onto that or pass under.
    pub fn carve(&mut self, solid: &SolidBox, radius: f32, height: f32, step: f32) {
        let cuts = solid
            .sides()
            .map(|(outwards, far)| Cut { through: solid.base + outwards * (far + radius + CLEARANCE), outwards });
        let reach = Vec3::splat(solid.reach() + 2.0 * (radius + CLEARANCE));
        let min = (solid.base - reach).with_y(solid.base.y - height);
        let max = (solid.base + reach).with_y(solid.base.y + solid.size.y - step);
        let near = self.mesh.tree.leaves(|node: &BvhNode| node.mins().cmplt(max).all() && node.maxs().cmpgt(min).all());
        let mut parts: Vec<_> = near.flat_map(|origin| self.parts_of(origin)).collect();
        parts.sort_unstable();
        for index in parts {
            let reaches_in = |this: &Self, cut: Cut| this.get(index).corners.iter().any(|&it| cut.distance(it) < 0.0);
            let mut is_inside = cuts.iter().all(|&cut| reaches_in(self, cut));
            for cut in cuts {
                is_inside = is_inside && reaches_in(self, cut);
                if is_inside {
                    self.cut_off(index, cut);
                }
            }
            if is_inside {
                self.remove(index);
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        self.mesh.polygons.len() + self.origins.len()
    }

    pub(super) fn get(&self, index: u32) -> &Polygon {
        self.changed.get(&index).unwrap_or_else(|| &self.mesh.polygons[index as usize])
    }

    /// What is left of a polygon of the mesh.
    pub(super) fn parts_of(&self, origin: u32) -> impl Iterator<Item = u32> {
        let pieces = (self.mesh.polygons.len() as u32..).zip(&self.origins).filter(move |piece| *piece.1 == origin);
        [origin].into_iter().chain(pieces.map(|piece| piece.0)).filter(|&index| !self.get(index).corners.is_empty())
    }

    fn get_mut(&mut self, index: u32) -> &mut Polygon {
        self.changed.entry(index).or_insert_with(|| self.mesh.polygons[index as usize].clone())
    }

    /// Makes what is outside of the cut a piece of its own.
    fn cut_off(&mut self, inner: u32, cut: Cut) {
        let whole = self.get(inner).clone();
        if whole.corners.iter().all(|&corner| cut.distance(corner) <= 0.0) {
            return;
        }
        let outer = self.len() as u32;
        let origin = (inner as usize).checked_sub(self.mesh.polygons.len()).map_or(inner, |piece| self.origins[piece]);
        self.origins.push(origin);

        let outline: SmallVec<[Vec3; 8]> =
            edges(&whole.corners).flat_map(|[a, b]| [Some(a), cut.crossing(a, b)]).flatten().collect();
        for (index, other, sign) in [(inner, outer, -1.0), (outer, inner, 1.0)] {
            let corners: SmallVec<_> = outline.iter().copied().filter(|&it| cut.distance(it) * sign >= 0.0).collect();
            let along_cut = edges(&corners).filter(|edge| edge.iter().all(|&end| cut.distance(end) == 0.0));
            let portals = along_cut.map(|[right, left]| Portal { to: other, right, left }).collect();
            self.changed.insert(index, Polygon { corners, portals, heights: whole.heights });
        }

        for Portal { to, right, left } in whole.portals {
            self.get_mut(to).portals.retain(|back| *back != Portal { to: inner, right: left, left: right });
            let ends: SmallVec<[Vec3; 3]> =
                [Some(right), cut.crossing(right, left), Some(left)].into_iter().flatten().collect();
            for &[right, left] in ends.array_windows() {
                let from = if cut.distance(right) + cut.distance(left) > 0.0 { outer } else { inner };
                self.get_mut(from).portals.push(Portal { to, right, left });
                self.get_mut(to).portals.push(Portal { to: from, right: left, left: right });
            }
        }
    }

    fn remove(&mut self, index: u32) {
        for portal in std::mem::take(self.get_mut(index)).portals {
            self.get_mut(portal.to).portals.retain(|back| back.to != index);
        }
    }
}
