//! Finds ways on a navigation mesh.
//!
//! A search must give the same bits on both ends, stop at a cap, and go round solid spawns. The libraries for this
//! promise none of the three, so it is done here: A* over the polygons, and then a string pulled through their portals.

mod carving;
mod funnel;
mod search;

use std::collections::VecDeque;

use glam::{Vec2, Vec3, Vec3Swizzles};
use parry3d::{
    bounding_volume::Aabb,
    partitioning::{Bvh, BvhBuildStrategy},
};
use smallvec::SmallVec;

pub(super) use self::carving::Carved;
use crate::{limits, rules::NavigationDef};

/// A navigation mesh, ready for searches.
pub(super) struct Navigation {
    /// That of the widest avatar that it is for.
    pub radius: f32,
    polygons: Vec<Polygon>,
    /// For each polygon, the least index among those that it is connected with.
    islands: Vec<u32>,
    tree: Bvh,
}

/// Convex, as seen from above.
#[derive(Clone, Default)]
struct Polygon {
    /// They go round from +X to +Z, so that the inside is to the left of each edge.
    corners: SmallVec<[Vec3; limits::POLYGON_EDGES]>,
    portals: SmallVec<[Portal; limits::POLYGON_EDGES]>,
    /// The least and the greatest Y of its ground.
    heights: [f32; 2],
}

/// A part of an edge that leads to another polygon. Its ends are named as seen on the way out.
#[derive(Clone, Copy, PartialEq)]
struct Portal {
    to: u32,
    right: Vec3,
    left: Vec3,
}

/// What a search has found.
pub(super) struct Path {
    /// Where it enters the navigation mesh, which keeps a little further from walls than a body must.
    pub entry: Vec3,
    /// Each place at which it turns, and then its end.
    pub corners: Vec<Vec3>,
    /// It ends as near to the goal as anybody can get. If not, a limit has cut it short.
    pub is_whole: bool,
    /// The polygons that were looked at.
    pub looked_at: usize,
}

impl Navigation {
    pub fn new(def: &NavigationDef) -> Self {
        let polygon = |polygon: &crate::rules::NavigationPolygon| {
            let corners: SmallVec<_> =
                polygon.edges.iter().map(|edge| def.vertices[usize::from(edge.0)].into()).collect();
            let portals = edges(&corners).zip(&polygon.edges);
            let portals = portals.filter_map(|([right, left], edge)| Some(Portal { to: edge.1?.into(), right, left }));
            Polygon { portals: portals.collect(), corners, heights: polygon.heights }
        };
        let polygons: Vec<_> = def.polygons.iter().map(polygon).collect();
        let tree = Bvh::from_iter(BvhBuildStrategy::Binned, polygons.iter().map(Polygon::bounds).enumerate());
        Self { radius: def.radius, islands: islands(&polygons), polygons, tree }
    }

    /// For each polygon, the fewest portals between it and `goal`.
    fn hops_to(&self, goal: u32) -> Vec<u32> {
        let mut hops = vec![u32::MAX; self.polygons.len()];
        hops[goal as usize] = 0;
        let mut reached = VecDeque::from([goal as usize]);
        while let Some(index) = reached.pop_front() {
            for next in self.polygons[index].portals.iter().map(|portal| portal.to as usize) {
                if hops[next] == u32::MAX {
                    hops[next] = hops[index] + 1;
                    reached.push_back(next);
                }
            }
        }
        hops
    }
}

impl Polygon {
    fn bounds(&self) -> Aabb {
        let Aabb { mins, maxs } = Aabb::from_points(self.corners.iter().copied());
        Aabb::new(mins.with_y(self.heights[0]), maxs.with_y(self.heights[1]))
    }

    fn middle(&self) -> Vec3 {
        self.corners.iter().sum::<Vec3>() / self.corners.len() as f32
    }

    /// Its nearest point to `place`, as far as the range of its heights tells.
    fn nearest(&self, place: Vec3) -> Vec3 {
        let point = place.xz();
        let mut nearest = point;
        if edges(&self.corners).any(|[a, b]| side(a, b, place) < 0.0) {
            let on_edges = edges(&self.corners).map(|[a, b]| nearest_on(a.xz(), b.xz(), point));
            nearest = on_edges
                .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
                .unwrap_or(point);
        }
        Vec3::new(nearest.x, place.y.clamp(self.heights[0], self.heights[1]), nearest.y)
    }
}

fn islands(polygons: &[Polygon]) -> Vec<u32> {
    let mut islands = vec![u32::MAX; polygons.len()];
    for first in 0..polygons.len() as u32 {
        let mut reached = vec![first];
        while let Some(index) = reached.pop() {
            if islands[index as usize] == u32::MAX {
                islands[index as usize] = first;
                reached.extend(polygons[index as usize].portals.iter().map(|portal| portal.to));
            }
        }
    }
    islands
}

fn edges(corners: &[Vec3]) -> impl Iterator<Item = [Vec3; 2]> {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
}

/// Positive if `point` is to the left of the line from `a` to `b`, as seen from above.
fn side(a: Vec3, b: Vec3, point: Vec3) -> f32 {
    (b - a).xz().perp_dot((point - a).xz())
}

fn nearest_on(a: Vec2, b: Vec2, point: Vec2) -> Vec2 {
    let length_squared = a.distance_squared(b);
    if length_squared == 0.0 { a } else { a.lerp(b, ((point - a).dot(b - a) / length_squared).clamp(0.0, 1.0)) }
}
