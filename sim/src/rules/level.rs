//! The triangles of a level, and the navigation meshes that were baked from them.

use serde::{Deserialize, Serialize};

/// Triangles, which stop things from both sides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MeshDef {
    pub vertices: Vec<[f32; 3]>,
    pub triangles: Vec<[u32; 3]>,
    /// The triangles begin with those of closed shapes, such as a pillar, which are solid inside. This has the index
    /// after the last triangle of each.
    pub closed_ends: Vec<u32>,
}

/// Where the feet of avatars up to one size can go, as convex polygons.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NavigationDef {
    /// That of the widest avatar that it is for.
    pub radius: f32,
    pub vertices: Vec<[f32; 3]>,
    pub polygons: Vec<NavigationPolygon>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NavigationPolygon {
    /// Each vertex, with the polygon beyond the edge that leads from it to the next. They go round from +X to +Z.
    pub edges: Vec<(u16, Option<u16>)>,
    /// The least and the greatest Y of its ground, which need not be flat.
    pub heights: [f32; 2],
}
