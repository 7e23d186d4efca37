//! A level of triangles, in a tree of bounding boxes.

use std::cell::Cell;

use glam::{Vec3, Vec3Swizzles};
use parry3d::{
    bounding_volume::Aabb,
    partitioning::{Bvh, BvhBuildStrategy, BvhNode},
    query::{PointQuery, details::closest_points_segment_segment_with_locations_nD as nearest_of_segments},
    shape::{Segment, Triangle},
};
use smallvec::SmallVec;

use super::sweep::{Contact, Gap, Obstacle, SLACK, Sweep, TOUCHING, Touch, enter_box};
use crate::{rules::MeshDef, space::geometry::Capsule};

/// What testing a box of the tree and a triangle count as, in the units of `work::LOOK`.
const NODE_LOOKS: usize = 2;
const TRIANGLE_LOOKS: usize = 10;
/// A triangle whose normal is more upright than this is a floor or a ceiling, and stops only the centre of a ball.
const FLOOR_NORMAL: f32 = std::f32::consts::FRAC_1_SQRT_2;
/// The triangles this near to the point of a contact are those that meet there.
const JOINT: f32 = 0.005;

pub(in crate::space) struct MeshLevel {
    triangles: Vec<Triangle>,
    tree: Bvh,
    closed_ends: Vec<u32>,
}

impl MeshLevel {
    pub fn new(def: &MeshDef) -> Self {
        let corners = |corners: &[u32; 3]| corners.map(|corner| Vec3::from(def.vertices[corner as usize]));
        let triangles: Vec<_> = def.triangles.iter().map(corners).map(|[a, b, c]| Triangle::new(a, b, c)).collect();
        let tree = Bvh::from_iter(BvhBuildStrategy::Binned, triangles.iter().map(Triangle::local_aabb).enumerate());
        Self { triangles, tree, closed_ends: def.closed_ends.clone() }
    }

    pub(super) fn lowest(&self) -> f32 {
        self.tree.root_aabb().mins.y
    }

    pub(super) fn sweep(&self, sweep: &Sweep, looks: &Cell<usize>) -> Option<Contact> {
        self.first_met(sweep, |_| *sweep, looks)
    }

    /// Floors stop the ball's centre, so that what falls on a point lands there, and a low shot does not snag.
    pub(super) fn cast(&self, sweep: &Sweep, looks: &Cell<usize>) -> Option<Contact> {
        let ray = sweep.with_radius(0.0);
        self.first_met(sweep, |normal| if normal.y.abs() > FLOOR_NORMAL { ray } else { *sweep }, looks)
    }

    /// Whether one can stand on the edge at `point`: a face that meets there is flat enough, or none goes on upwards.
    pub(super) fn is_ledge(&self, point: Vec3, floor_normal: f32, looks: &Cell<usize>) -> bool {
        let near = self.within(Aabb::new(point - JOINT, point + JOINT), looks);
        let meeting = near.filter(|(_, triangle)| triangle.distance_to_local_point(point, true) <= JOINT);
        let mut is_top = true;
        for (_, triangle) in meeting {
            if normal_of(triangle).y.abs() >= floor_normal {
                return true;
            }
            is_top &= triangle.local_aabb().maxs.y <= point.y + 2.0 * JOINT;
        }
        is_top
    }

    /// The shortest move that takes the body out of the triangle that it is deepest in. It is zero if that triangle
    /// cuts the body's axis, and there is none if the body touches no triangle.
    pub(super) fn way_out(&self, body: Capsule, looks: &Cell<usize>) -> Option<Vec3> {
        let Sweep { low, length, radius, .. } = Sweep::of_body(body, Vec3::ZERO);
        let near = self.within(Aabb::new(low - radius, low + Vec3::Y * length + radius), looks);
        let gaps = near.map(|(_, triangle)| gap(&relative(triangle, low), Vec3::ZERO, length).across);
        let (normal, distance) = gaps.min_by(|a, b| a.length().total_cmp(&b.length()))?.normalize_and_length();
        let out = if distance < TOUCHING { Vec3::ZERO } else { normal * (radius - distance) };
        (distance < radius - 2.0 * SLACK).then_some(out)
    }

    /// Whether the point is inside a closed shape, which a line from it straight up then crosses an odd number of times.
    pub(super) fn buries(&self, point: Vec3, looks: &Cell<usize>) -> bool {
        let mut crossed = SmallVec::<[usize; 16]>::new();
        for (index, triangle) in self.within(Aabb::new(point, point.with_y(f32::MAX)), looks) {
            let shape = self.closed_ends.partition_point(|&end| end <= index);
            if shape < self.closed_ends.len() && height_over(triangle, point).is_some_and(|height| height > point.y) {
                crossed.push(shape);
            }
        }
        crossed.sort_unstable();
        crossed.chunk_by(|a, b| a == b).any(|crossings| crossings.len() % 2 == 1)
    }

    fn within(&self, bounds: Aabb, looks: &Cell<usize>) -> impl Iterator<Item = (u32, &Triangle)> {
        let overlaps =
            move |node: &BvhNode| node.mins().cmple(bounds.maxs).all() && node.maxs().cmpge(bounds.mins).all();
        self.tree.leaves(overlaps).map(move |index| {
            looks.set(looks.get() + TRIANGLE_LOOKS);
            (index, &self.triangles[index as usize])
        })
    }

    /// `against` gives what meets a triangle with this normal. It is no wider than `sweep`.
    fn first_met(&self, sweep: &Sweep, against: impl Fn(Vec3) -> Sweep, looks: &Cell<usize>) -> Option<Contact> {
        let reach = Vec3::splat(sweep.radius - SLACK);
        let end = sweep.low + sweep.by;
        let top = Vec3::Y * sweep.length;
        let [least, most] = [sweep.low.min(end) - sweep.radius, sweep.low.max(end) + top + sweep.radius];
        let soonest = |node: &BvhNode, _| {
            looks.set(looks.get() + NODE_LOOKS);
            // Most boxes are beside the whole sweep, which takes no division to see.
            if node.mins().cmpgt(most).any() || node.maxs().cmplt(least).any() {
                return f32::MAX;
            }
            let widened = [node.mins() - reach - top, node.maxs() + reach];
            let Some((entry, _)) = enter_box(widened, sweep.low, sweep.by) else { return f32::MAX };
            // The widened box has corners that the capsule lacks. On a fine mesh, most triangles lie in those.
            let across = Gap::of_box([node.mins(), node.maxs()], sweep.low, sweep.length).across;
            if across.length_squared() <= sweep.radius * sweep.radius {
                entry
            } else {
                sweep.share_until(across).map_or(f32::MAX, |it| it.max(entry))
            }
        };
        let meet = |index: u32, _| {
            looks.set(looks.get() + TRIANGLE_LOOKS);
            let triangle = relative(&self.triangles[index as usize], sweep.low);
            let normal = normal_of(&triangle);
            let sweep = against(normal);
            let touch = approach(&triangle, normal, &sweep)?;
            Some((touch.share, sweep.contact(touch, Obstacle::Level)))
        };
        let (_, (_, contact)) = self.tree.find_best(1.0, soonest, meet)?;
        Some(Contact { point: contact.point + sweep.low, ..contact })
    }
}

/// The triangle as seen from `origin`, which keeps the digits that a far place would use up.
fn relative(triangle: &Triangle, origin: Vec3) -> Triangle {
    Triangle::new(triangle.a - origin, triangle.b - origin, triangle.c - origin)
}

fn normal_of(triangle: &Triangle) -> Vec3 {
    triangle.scaled_normal().normalize_or_zero()
}

/// For a triangle that is relative to the start of the sweep.
fn approach(triangle: &Triangle, normal: Vec3, sweep: &Sweep) -> Option<Touch> {
    // Mostly the whole sweep stays on one side of the triangle's plane.
    let start = -normal.dot(triangle.a);
    let [along_axis, along_way] = [normal.y * sweep.length, normal.dot(sweep.by)];
    let least = start + along_axis.min(0.0) + along_way.min(0.0);
    let most = start + along_axis.max(0.0) + along_way.max(0.0);
    if least.max(-most) >= sweep.radius - SLACK {
        return None;
    }
    sweep.approach(|moved| gap(triangle, moved, sweep.length))
}

/// From the triangle to the upright axis that begins at `low`.
fn gap(triangle: &Triangle, low: Vec3, length: f32) -> Gap {
    let high = low + Vec3::Y * length;
    // If the triangle's nearest point to an end lies beyond that end, no other part of the axis is nearer.
    let below = triangle.project_local_point(low, true).point;
    if below.y <= low.y || length == 0.0 {
        return Gap { point: below, across: low - below };
    }
    let above = triangle.project_local_point(high, true).point;
    if above.y >= high.y {
        return Gap { point: above, across: high - above };
    }
    if let Some(height) = height_over(triangle, low).filter(|height| (low.y..=high.y).contains(height)) {
        return Gap { point: low.with_y(height), across: Vec3::ZERO };
    }
    let on_edge = |edge: Segment| edge.point_at(&nearest_of_segments((&edge.a, &edge.b), (&low, &high)).0);
    let mut nearest = Gap::to_axis(below, low, length);
    for point in triangle.edges().map(on_edge) {
        let gap = Gap::to_axis(point, low, length);
        if gap.across.length_squared() < nearest.across.length_squared() {
            nearest = gap;
        }
    }
    nearest
}

/// Where the upright line through `point` meets the triangle. A line through an edge meets just one of the two
/// triangles that lie to either side of it.
fn height_over(triangle: &Triangle, point: Vec3) -> Option<f32> {
    let [a, b, c] = [triangle.a, triangle.b, triangle.c].map(|corner| corner.xz().as_dvec2() - point.xz().as_dvec2());
    let edges = [(b, c), (c, a), (a, b)];
    let weights = edges.map(|(from, to)| from.perp_dot(to));
    let is_left = |index: usize| {
        let (from, to) = edges[index];
        weights[index] > 0.0 || weights[index] == 0.0 && (from.y, from.x) < (to.y, to.x)
    };
    let total: f64 = weights.iter().sum();
    let heights = [triangle.a.y, triangle.b.y, triangle.c.y].map(f64::from);
    (total != 0.0 && is_left(0) == is_left(1) && is_left(1) == is_left(2))
        .then(|| ((0..3).map(|index| weights[index] * heights[index]).sum::<f64>() / total) as f32)
}
