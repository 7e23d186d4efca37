//! A bounded floor at Y = 0, with boxes on it. A body counts as a box here, so it stops exactly at a face.

use std::cell::Cell;

use glam::{DVec3, Vec3};
use smallvec::{SmallVec, smallvec};

use super::sweep::{Contact, Obstacle, enter_box};
use crate::{rules::RoomDef, sort, space::geometry::Capsule};

/// How deep in a box a body or the centre of a ball may be, from rounding or the push of a solid, and count as touching it.
const SKIN: f32 = 0.01;
/// Places that are tried for a body that is inside boxes, before it is put on top of them all.
const TRIES: usize = 64;

pub(in crate::space) struct BoxLevel {
    floor: [[f32; 2]; 2],
    boxes: Vec<[Vec3; 2]>,
}

/// A face that a body's feet meet.
#[derive(Clone, Copy)]
struct Face {
    /// In double precision, so that the place worked out from it rounds to the near side of every other face.
    share: f64,
    /// It meets an edge of the box. Where boxes abut, a neighbour's face goes first, and the seam stops nothing.
    is_edge: bool,
    axis: usize,
    at: f32,
}

impl BoxLevel {
    pub fn new(room: &RoomDef) -> Self {
        Self { floor: room.floor, boxes: room.boxes.iter().map(|corners| corners.map(Vec3::from)).collect() }
    }

    /// A box that the body is deep inside does not stop it.
    pub(super) fn sweep(&self, body: Capsule, by: Vec3, looks: &Cell<usize>) -> Option<Contact> {
        looks.set(looks.get() + self.boxes.len());
        let from = body.feet;
        let to = from + by;
        let path = to.as_dvec3() - from.as_dvec3();
        let [least, most] = self.bounds(body);
        let beyond = (0..3).filter_map(|axis| {
            let at = to[axis].min(most[axis]).max(least[axis]);
            let is_leaving = (to[axis] - at) * by[axis] > 0.0;
            let share = || (f64::from(at) - f64::from(from[axis])) / path[axis];
            is_leaving.then(|| Face { share: share().max(0.0), is_edge: false, axis, at })
        });
        let faces = self.blocks_near(body, to).filter_map(|block| first_face(block, from, path)).chain(beyond);
        let face = faces.min_by(|a, b| a.share.total_cmp(&b.share).then(a.is_edge.cmp(&b.is_edge)))?;

        let mut place = (from.as_dvec3() + path * face.share).as_vec3();
        place[face.axis] = face.at;
        let normal = Vec3::AXES[face.axis] * -by[face.axis].signum();
        Some(Contact { share: face.share as f32, place, normal, sunk: 0.0, point: place, with: Obstacle::Level })
    }

    /// The floor stops the ball's centre, so that what falls on a point lands there, and a low shot does not snag.
    pub(super) fn cast(&self, from: Vec3, to: Vec3, radius: f32, looks: &Cell<usize>) -> Option<Contact> {
        looks.set(looks.get() + self.boxes.len());
        let path = to - from;
        let floor = (path.y < 0.0 && to.y <= 0.0).then(|| ((from.y / -path.y).max(0.0), Vec3::Y));
        let boxes = self.boxes.iter().filter_map(|&[min, max]| {
            let (share, face) = enter_box([min - radius, max + radius], from, path)?;
            if let Some(axis) = face {
                return Some((share, Vec3::AXES[axis] * -path[axis].signum()));
            }
            // It touches the box already, and may go along or away from the face that it is furthest out of.
            let out = (min - from).max(from - max);
            let axis = out.max_position();
            let normal = Vec3::AXES[axis] * (2.0 * from[axis] - min[axis] - max[axis]).signum();
            (out[axis] < -SKIN || normal.dot(path) < 0.0).then_some((0.0, normal))
        });
        let (share, normal) = boxes.chain(floor).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let place = from.lerp(to, share);
        Some(Contact { share, place, normal, sunk: 0.0, point: place, with: Obstacle::Level })
    }

    /// Whether a move passes no box and no edge of the floor, in whatever order its parts are made.
    pub(super) fn is_open(&self, body: Capsule, by: Vec3, looks: &Cell<usize>) -> bool {
        looks.set(looks.get() + self.boxes.len());
        let to = body.feet + by;
        let [least, most] = self.bounds(body);
        let stays_on_floor = [0, 2].iter().all(|&axis| least[axis] <= to[axis] && to[axis] <= most[axis]);
        stays_on_floor && self.blocks_near(body, to).next().is_none()
    }

    /// Whether the body is in no box. It may be off the floor.
    pub(super) fn is_free(&self, body: Capsule, looks: &Cell<usize>) -> bool {
        self.block_around(body, looks).is_none()
    }

    /// The nearest place to `feet` that is on the floor or over it.
    pub(super) fn confine(&self, body: Capsule) -> Vec3 {
        let [least, most] = self.bounds(body);
        body.feet.min(most).max(least)
    }

    /// From inside a box, the nearest way out is by one of its faces. Each leads further away, so the first of them
    /// that is free is the nearest.
    pub(super) fn nearest_free(&self, body: Capsule, looks: &Cell<usize>) -> Vec3 {
        let wanted = self.confine(body);
        let mut places: SmallVec<[Vec3; 16]> = smallvec![wanted];
        for tried in 0..TRIES {
            let untried = &mut places[tried..];
            sort::sort_by(untried, |a, b| a.distance_squared(wanted).total_cmp(&b.distance_squared(wanted)));
            let Some(&feet) = untried.first() else { break };
            let Some(block) = self.block_around(Capsule { feet, ..body }, looks) else { return feet };
            for (corner, axis) in block.into_iter().flat_map(|corner| [0, 2, 1].map(|axis| (corner, axis))) {
                let mut beside = feet;
                beside[axis] = corner[axis];
                if self.confine(Capsule { feet: beside, ..body }) == beside && !places.contains(&beside) {
                    places.push(beside);
                }
            }
        }
        wanted.with_y(self.boxes.iter().map(|[_, max]| max.y).fold(wanted.y, f32::max))
    }

    fn block_around(&self, body: Capsule, looks: &Cell<usize>) -> Option<[Vec3; 2]> {
        looks.set(looks.get() + self.boxes.len());
        self.blocks(body).find(|[min, max]| min.cmplt(body.feet).all() && max.cmpgt(body.feet).all())
    }

    /// The least and the greatest corner of where the body's feet may be.
    fn bounds(&self, Capsule { radius, .. }: Capsule) -> [Vec3; 2] {
        let [min, max] = self.floor;
        [Vec3::new(min[0] + radius, 0.0, min[1] + radius), Vec3::new(max[0] - radius, f32::MAX, max[1] - radius)]
    }

    /// For each box, where the body's feet may not be.
    fn blocks(&self, Capsule { radius, height, .. }: Capsule) -> impl Iterator<Item = [Vec3; 2]> {
        let [below, above] = [Vec3::new(radius, height, radius), Vec3::new(radius, 0.0, radius)];
        self.boxes.iter().map(move |&[min, max]| [min - below, max + above])
    }

    /// Those of the blocks that overlap the bounds of a move.
    fn blocks_near(&self, body: Capsule, to: Vec3) -> impl Iterator<Item = [Vec3; 2]> {
        let [least, most] = [body.feet.min(to), body.feet.max(to)];
        self.blocks(body).filter(move |[min, max]| min.cmplt(most).all() && max.cmpgt(least).all())
    }
}

/// The box overlaps the bounds of the path, so along an axis without motion the point is between its faces.
fn first_face([min, max]: [Vec3; 2], from: Vec3, path: DVec3) -> Option<Face> {
    let depths = (from - min).min(max - from);
    if depths.min_element() > 0.0 {
        let axis = depths.min_position();
        let at = if from[axis] - min[axis] == depths[axis] { min[axis] } else { max[axis] };
        let goes_deeper = f64::from(from[axis] - at) * path[axis] > 0.0;
        return (depths[axis] < SKIN && goes_deeper).then_some(Face { share: 0.0, is_edge: false, axis, at });
    }
    let mut entry: Option<Face> = None;
    let mut leaves = f64::INFINITY;
    for axis in (0..3).filter(|&axis| path[axis] != 0.0) {
        let [near, far] = if path[axis] > 0.0 { [min[axis], max[axis]] } else { [max[axis], min[axis]] };
        let share_to = |face: f32| (f64::from(face) - f64::from(from[axis])) / path[axis];
        let share = share_to(near);
        leaves = leaves.min(share_to(far));
        if entry.is_none_or(|entry| share >= entry.share) {
            entry = Some(Face { share, is_edge: entry.is_some_and(|entry| entry.share == share), axis, at: near });
        }
    }
    entry.filter(|entry| (0.0..leaves).contains(&entry.share))
}
