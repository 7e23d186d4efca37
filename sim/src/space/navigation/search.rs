//! A* over the polygons of a navigation mesh.

use std::{cmp::Reverse, collections::BinaryHeap};

use glam::Vec3;
use parry3d::partitioning::BvhNode;

use super::{Carved, Path, Portal, funnel, side};
use crate::limits;

/// How many polygons are counted off in the time of a look at one.
const HOPS_IN_A_LOOK: usize = 8;

/// A polygon that the search has reached.
#[derive(Clone, Copy)]
struct Visit {
    polygon: u32,
    /// The visit that it was reached from, and by which portal.
    from: Option<(usize, Portal)>,
    /// Where on that portal the way is taken to cross.
    entry: Vec3,
    /// The length of the way to `entry`.
    walked: f32,
    is_done: bool,
}

impl Carved<'_> {
    /// The way from `start` to as near to `goal` as it can get. None if the mesh is empty.
    pub fn search(&self, start: Vec3, goal: Vec3) -> Option<Path> {
        let (origin, first, on_mesh) = self.locate(start, |_| true)?;
        // What cannot be reached is not searched for, since that would take a look at everything else.
        let island = self.mesh.islands[origin as usize];
        let (destination, last, end) = self.locate(goal, |origin| self.mesh.islands[origin as usize] == island)?;

        let mut visits = vec![Visit { polygon: first, from: None, entry: on_mesh, walked: 0.0, is_done: false }];
        let mut visit_of = vec![u32::MAX; self.len()];
        visit_of[first as usize] = 0;
        // Floats that are not negative are in the order of their bits.
        let mut open = BinaryHeap::from([Reverse((0, 0))]);
        let mut looked_at = 0;
        let mut arrival = None;
        while looked_at < limits::SEARCH
            && let Some(Reverse((_, index))) = open.pop()
        {
            let Visit { polygon, entry, walked, is_done, .. } = visits[index];
            if is_done {
                continue;
            }
            visits[index].is_done = true;
            looked_at += 1;
            if polygon == last {
                arrival = Some((index, end));
                break;
            }
            for &portal in &self.get(polygon).portals {
                let known = visit_of[portal.to as usize] as usize;
                if visits.get(known).is_some_and(|known| known.is_done) {
                    continue;
                }
                let crossing = portal.crossing(entry, end);
                let walked = walked + entry.distance(crossing);
                let visit =
                    Visit { polygon: portal.to, from: Some((index, portal)), entry: crossing, walked, is_done: false };
                match visits.get_mut(known) {
                    Some(known) if known.estimate(end) <= visit.estimate(end) => continue,
                    Some(known) => *known = visit,
                    None => {
                        visit_of[portal.to as usize] = visits.len() as u32;
                        visits.push(visit);
                    }
                }
                open.push(Reverse((visit.estimate(end).to_bits(), visit_of[portal.to as usize] as usize)));
            }
        }

        let is_capped = arrival.is_none() && looked_at == limits::SEARCH;
        if is_capped {
            // The nearest to the goal as the crow flies may be a dead end. That with the fewest polygons to go is none.
            let hops = self.mesh.hops_to(destination);
            looked_at += hops.len() / HOPS_IN_A_LOOK;
            let to_go = |visit: &Visit| hops.get(visit.polygon as usize).copied().unwrap_or(u32::MAX);
            let best = visits.iter().enumerate().min_by_key(|(_, visit)| to_go(visit));
            arrival = best.map(|(index, visit)| (index, self.get(visit.polygon).middle()));
        }
        let (reached, end) = arrival.or_else(|| {
            let nearest = visits.iter().map(|visit| self.get(visit.polygon).nearest(goal)).enumerate();
            nearest.min_by(|a, b| a.1.distance_squared(goal).total_cmp(&b.1.distance_squared(goal)))
        })?;
        let back = std::iter::successors(visits[reached].from, |&(from, _)| visits[from].from);
        let mut portals: Vec<_> = back.map(|(_, portal)| portal).collect();
        portals.reverse();
        let mut corners = funnel::pull(on_mesh, &portals, end);
        let is_whole = !is_capped && corners.len() <= limits::ROUTE;
        corners.truncate(limits::ROUTE);
        Some(Path { entry: on_mesh, corners, is_whole, looked_at })
    }

    /// The nearest polygon of the mesh that is `wanted`, what is left of it there, and its nearest point.
    pub fn locate(&self, place: Vec3, wanted: impl Fn(u32) -> bool) -> Option<(u32, u32, Vec3)> {
        // Stairs span the heights of the floor beneath them, so at a tie the flatter polygon wins.
        const PER_METRE_OF_SPAN: f32 = 0.01;
        let bound = |node: &BvhNode, _| place.distance(place.clamp(node.mins(), node.maxs()));
        let cost = |origin: u32, _| {
            let parts = self.parts_of(origin).filter(|_| wanted(origin)).map(|index| {
                let polygon = self.get(index);
                let nearest = polygon.nearest(place);
                let span = polygon.heights[1] - polygon.heights[0];
                (nearest.distance(place) + span * PER_METRE_OF_SPAN, (index, nearest))
            });
            parts.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let (origin, (_, (index, nearest))) = self.mesh.tree.find_best(f32::MAX, bound, cost)?;
        Some((origin, index, nearest))
    }
}

impl Visit {
    fn estimate(&self, end: Vec3) -> f32 {
        self.walked + self.entry.distance(end)
    }
}

impl Portal {
    /// The point of it that makes the way between two places shortest.
    fn crossing(&self, from: Vec3, to: Vec3) -> Vec3 {
        let Self { right, left, .. } = *self;
        let edge = (left - right).with_y(0.0);
        // A way that turns back at the portal is as long as one that goes on to the mirror image of its end.
        let [before, after] = [from, to].map(|place| side(right, left, place).abs());
        let blend = from.lerp(to, if before + after > 0.0 { before / (before + after) } else { 0.0 });
        let share = (blend - right).dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE);
        right.lerp(left, share.clamp(0.0, 1.0))
    }
}
