//! Bakes navigation meshes, with Recast's method: the level is cut into columns, and the ground in them into polygons.
//!
//! Only the server bakes. Its result goes to clients with the rules, so a bake need not give the same bits everywhere.

use std::{
    collections::VecDeque,
    error::Error,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Mutex,
};

use glam::{IVec2, UVec3, Vec3, Vec3A, Vec3Swizzles};
use portent_sim::internal::{MeshDef, NavigationDef, NavigationPolygon, RoomDef, limits::POLYGON_EDGES};
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, ConvexVolume, HeightfieldBuilder, PolygonNavmesh, TriMesh,
};

use super::{MeshBuilder, triangles::bounds_of};

/// Cells in an avatar's radius, from the finest bake to the coarsest, each with the most columns that it is used for.
/// A bake takes about two seconds for a million columns.
const FINENESS: [(u16, f32); 3] = [(3, 1.0e6), (2, 1.2e6), (1, 4.0e6)];
/// How far the outline of a polygon may be from that of its cells, in cells.
const OUTLINE_ERROR: f32 = 1.1;
/// Among boxes every corner is kept, and is this many metres clear of the box.
const BOX_OUTLINE_ERROR: f32 = 0.3;
const BOX_MARGIN: f32 = 0.02;
/// The longest edge along a wall, in cells.
const LONGEST_EDGE: u16 = 90;
/// A step of just the greatest height is not refused for this much, in metres.
const STEP_ROUNDING: f32 = 0.002;
/// In radii of the agent: coarser cells than these would give no useful paths.
const COARSEST: f32 = 4.0;
/// In cells: ground that is smaller and leads nowhere is dropped, and a region that is smaller joins its neighbour.
const LEAST_ISLAND: u16 = 8;
const LEAST_REGION: u16 = 400;
/// How many bakes are kept, so that saving a game's other files does not bake its levels again.
const KEPT: usize = 64;

static BAKED: Mutex<VecDeque<(u64, Baked)>> = Mutex::new(VecDeque::new());

/// Those whom a navigation mesh is for.
#[derive(Clone, Copy)]
pub struct Agent {
    pub radius: f32,
    pub height: f32,
    pub step: f32,
    /// In degrees.
    pub max_slope: f32,
}

#[derive(Clone)]
pub struct Baked {
    pub navigation: NavigationDef,
    /// The side of a cell. If that is more than the agent's radius, narrow ways may be missing.
    pub cell: f32,
}

/// The error says what was too much for the baker.
pub fn bake(room: &RoomDef, agent: Agent) -> Result<Baked, String> {
    let key = fingerprint(room, agent);
    let kept = BAKED.lock().ok().and_then(|kept| Some(kept.iter().find(|baked| baked.0 == key)?.1.clone()));
    if let Some(baked) = kept {
        return Ok(baked);
    }
    let baked = bake_afresh(room, agent).map_err(|cause| cause.to_string())?;
    if let Ok(mut kept) = BAKED.lock() {
        kept.truncate(KEPT - 1);
        kept.push_front((key, baked.clone()));
    }
    Ok(baked)
}

fn fingerprint(room: &RoomDef, Agent { radius, height, step, max_slope }: Agent) -> u64 {
    let mut hasher = DefaultHasher::new();
    let vertices = room.mesh.as_ref().map_or(&[][..], |mesh| mesh.vertices.as_flattened());
    let boxes = room.boxes.as_flattened().as_flattened();
    for numbers in [&[radius, height, step, max_slope], room.floor.as_flattened(), boxes, vertices] {
        numbers.iter().map(|number| number.to_bits()).collect::<Vec<_>>().hash(&mut hasher);
    }
    room.mesh.as_ref().map(|mesh| &mesh.triangles).hash(&mut hasher);
    hasher.finish()
}

fn bake_afresh(room: &RoomDef, agent: Agent) -> Result<Baked, Box<dyn Error>> {
    let [min, max] = room.floor;
    let area = (max[0] - min[0]) * (max[1] - min[1]);
    let cell_for = |(cells, _): (u16, f32)| agent.radius / f32::from(cells);
    let fineness = FINENESS.into_iter().find(|&it| area <= it.1 * cell_for(it).powi(2)).unwrap_or(FINENESS[2]);
    let longest = (max[0] - min[0]).max(max[1] - min[1]);
    let cell = cell_for(fineness).max((area / fineness.1).sqrt()).max(longest / 30_000.0);
    if cell > COARSEST * agent.radius {
        return Err(format!("it is {longest:.0} m across, for avatars of radius {}", agent.radius).into());
    }

    let widened;
    let (mesh, erosion, error, climb) = match &room.mesh {
        // From one cell to the next, a slope looks like a step.
        Some(mesh) => {
            (mesh, fineness.0, OUTLINE_ERROR, agent.step.max(cell * agent.max_slope.min(60.0).to_radians().tan()))
        }
        None => {
            widened = widened_boxes(room, agent.radius + BOX_MARGIN, cell);
            (&widened, 0, BOX_OUTLINE_ERROR, agent.step)
        }
    };
    let [min, max] = bounds_of(mesh.vertices.iter().map(|&vertex| vertex.into()));
    // A kerb that is under a layer too high is taken for a step, so layers are as thin as the baker can count: it has
    // 8 bits for the headroom over a step, and 16 for a height. A whole number of them make a step.
    let thinnest = ((agent.height + climb) / 250.0).max((max.y - min.y + agent.height) / 60_000.0);
    let climb = climb + STEP_ROUNDING;
    let layer = (climb / (climb / thinnest).floor().max(1.0)).max(thinnest);
    let aabb = Aabb3d { min: min - Vec3::new(cell, layer, cell), max: max + Vec3::new(cell, agent.height, cell) };
    let height = (agent.height / layer).ceil() as u16;
    let climb = (climb / layer + 0.01) as u16;

    let mut columns = HeightfieldBuilder { aabb, cell_size: cell, cell_height: layer }.build()?;
    columns.rasterize_triangles(&walkable(mesh, agent.max_slope), climb)?;
    columns.filter_low_hanging_walkable_obstacles(climb);
    columns.filter_walkable_low_height_spans(height);
    let mut ground = columns.into_compact(height, climb)?;
    // A box is hollow to the baker. A body that touches one would be nearest to the floor inside it, and find no way out.
    for &[min, max] in room.boxes.iter().filter(|_| room.mesh.is_none()) {
        let by = agent.radius + BOX_MARGIN;
        let [low, high] = [Vec3::from(min).xz() - by, Vec3::from(max).xz() + by];
        let vertices = vec![low, low.with_y(high.y), high, high.with_y(low.y)];
        let area = AreaType::NOT_WALKABLE;
        ground.mark_convex_poly_area(&ConvexVolume { vertices, min_y: min[1], max_y: max[1] - 2.0 * layer, area });
    }
    ground.erode_walkable_area(erosion);
    ground.build_distance_field();
    ground.build_regions(0, LEAST_ISLAND, LEAST_REGION)?;
    let outlines = ground.build_contours(error, LONGEST_EDGE, BuildContoursFlags::default());
    let polygons = outlines.into_polygon_mesh(POLYGON_EDGES as u16)?;
    Ok(Baked { navigation: convert(&polygons, &ground, agent.radius), cell })
}

/// A body counts as a box among boxes, so it keeps further from their corners than a round one would.
fn widened_boxes(room: &RoomDef, by: f32, cell: f32) -> MeshDef {
    let mut mesh = MeshBuilder::default();
    let [min, max] = room.floor;
    // A cell counts as floor if any part of it is.
    let inset = by + cell;
    mesh.add_floor([min.map(|edge| edge + inset), max.map(|edge| edge - inset)]);
    let [least, most] = [Vec3::new(min[0], 0.0, min[1]), Vec3::new(max[0], f32::MAX, max[1])];
    for &[min, max] in &room.boxes {
        let side = Vec3::new(by, 0.0, by);
        mesh.add_box([Vec3::from(min) - side, Vec3::from(max) + side].map(|corner| corner.clamp(least, most)));
    }
    mesh.finish()
}

/// A triangle is ground whichever way it is wound.
fn walkable(mesh: &MeshDef, max_slope: f32) -> TriMesh {
    let vertices: Vec<Vec3A> = mesh.vertices.iter().map(|&vertex| vertex.into()).collect();
    let least = max_slope.to_radians().cos() - 0.001;
    let area_of = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| vertices[corner as usize]);
        let is_flat = (b - a).cross(c - a).normalize_or_zero().y.abs() >= least;
        if is_flat { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE }
    };
    let area_types = mesh.triangles.iter().map(area_of).collect();
    TriMesh { indices: mesh.triangles.iter().copied().map(UVec3::from).collect(), area_types, vertices }
}

fn convert(baked: &PolygonNavmesh, ground: &CompactHeightfield, radius: f32) -> NavigationDef {
    let unit = Vec3::new(baked.cell_size, baked.cell_height, baked.cell_size);
    let neighbours = baked.polygon_neighbors.chunks(POLYGON_EDGES);
    let polygons = baked.polygons().zip(neighbours).zip(&baked.regions).map(|((corners, neighbours), &region)| {
        let corners: Vec<_> = corners.collect();
        let cells: Vec<_> = corners.iter().map(|&corner| baked.vertices[usize::from(corner)]).collect();
        let outline: Vec<_> = cells.iter().map(|cell| cell.xz().as_ivec2()).collect();
        let spans = cells_within(&outline).flat_map(|cell| {
            let column = ground.cell_at(cell.x as u16, cell.y as u16);
            &ground.spans[column.index() as usize..][..column.count().into()]
        });
        let layers =
            spans.filter(|span| span.region == region).map(|span| span.y).chain(cells.iter().map(|cell| cell.y));
        let [low, high] = layers.fold([u16::MAX, 0], |[low, high], layer| [low.min(layer), high.max(layer)]);
        // Recast's polygons go round the other way, so each edge's neighbour moves to the edge's other end.
        let count = corners.len();
        let beyond = |index: usize| Some(neighbours[index]).filter(|&it| usize::from(it) < baked.polygon_count());
        NavigationPolygon {
            edges: (0..count).rev().map(|index| (corners[index], beyond((index + count - 1) % count))).collect(),
            // The top of a span is up to two layers above the ground in it.
            heights: [f32::from(low) - 2.0, f32::from(high)].map(|layer| baked.aabb.min.y + layer * unit.y),
        }
    });
    let vertices = baked.vertices.iter().map(|vertex| (baked.aabb.min + vertex.as_vec3() * unit).into());
    NavigationDef { radius, vertices: vertices.collect(), polygons: polygons.collect() }
}

/// Some of the cells of a convex outline, no more than a few apart.
fn cells_within(outline: &[IVec2]) -> impl Iterator<Item = IVec2> {
    const APART: usize = 3;
    let min = outline.iter().copied().fold(IVec2::MAX, IVec2::min);
    let max = outline.iter().copied().fold(IVec2::MIN, IVec2::max);
    let cells =
        (min.x..max.x).step_by(APART).flat_map(move |x| (min.y..max.y).step_by(APART).map(move |z| IVec2::new(x, z)));
    cells.filter(|&cell| {
        let mut edges = outline.iter().zip(outline.iter().cycle().skip(1));
        edges.all(|(&from, &to)| (to - from).perp_dot(cell - from) <= 0)
    })
}
