//! Joins the parts of a level into one mesh, and finds which of them are solid inside.

use std::collections::HashMap;

use glam::{DVec3, Vec3};
use portent_sim::internal::MeshDef;

/// Twice the area under which a triangle is a sliver that nothing can stand on or be stopped by, in square metres.
const NO_AREA: f32 = 1e-8;

#[derive(Default)]
pub struct MeshBuilder {
    vertices: Vec<Vec3>,
    open: Vec<[u32; 3]>,
    /// The shapes that have no open edge, and whose faces look outwards.
    closed: Vec<Vec<[u32; 3]>>,
}

impl MeshBuilder {
    /// Adds one object. Its corners are joined where they are at the same place, but never with those of another.
    pub fn add_part(&mut self, part: &[[Vec3; 3]]) {
        let mut joined = HashMap::new();
        let mut index_of = |corner: Vec3| {
            *joined.entry((corner + 0.0).to_array().map(f32::to_bits)).or_insert_with(|| {
                self.vertices.push(corner);
                self.vertices.len() as u32 - 1
            })
        };
        let indexed = part.iter().map(|triangle| triangle.map(&mut index_of));
        let triangles: Vec<_> = indexed.filter(|[a, b, c]| a != b && b != c && c != a).collect();
        for (mut shape, is_closed) in shapes(&triangles) {
            // A sliver may be what closes a shape, so it goes only now.
            shape.retain(|&triangle| {
                let [a, b, c] = self.corners(triangle);
                (b - a).cross(c - a).length() > NO_AREA
            });
            if is_closed && self.volume(&shape) > 0.0 {
                self.closed.push(shape);
            } else {
                self.open.append(&mut shape);
            }
        }
    }

    pub fn add_box(&mut self, [min, max]: [Vec3; 2]) {
        let mut triangles = Vec::new();
        for axis in 0..3 {
            let [across, along] = [1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3].cmpgt(Vec3::ZERO));
            for (from, to, [first, second]) in [(max, min, [across, along]), (min, max, [along, across])] {
                let [a, b, c] = [first, first | second, second].map(|moved| Vec3::select(moved, to, from));
                triangles.extend([[from, a, b], [from, b, c]]);
            }
        }
        self.add_part(&triangles);
    }

    /// Adds a rectangle at Y = 0, given its least and greatest X and Z.
    pub fn add_floor(&mut self, [min, max]: [[f32; 2]; 2]) {
        let [a, b, c, d] = [min, [min[0], max[1]], max, [max[0], min[1]]].map(|[x, z]| Vec3::new(x, 0.0, z));
        self.add_part(&[[a, b, c], [a, c, d]]);
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty() && self.closed.is_empty()
    }

    /// The least and the greatest corner of it all.
    pub fn bounds(&self) -> [Vec3; 2] {
        bounds_of(self.vertices.iter().copied())
    }

    pub fn finish(mut self) -> MeshDef {
        if let Some(index) = self.room_itself() {
            self.open.append(&mut self.closed.remove(index));
        }
        let mut triangles = Vec::new();
        let mut closed_ends = Vec::new();
        for mut shape in self.closed {
            triangles.append(&mut shape);
            closed_ends.push(triangles.len() as u32);
        }
        triangles.append(&mut self.open);
        MeshDef { vertices: self.vertices.into_iter().map(Into::into).collect(), triangles, closed_ends }
    }

    /// Which closed shape is played inside of, and so is not solid: the largest, if it spans most of the level and most
    /// of the rest is within it. Not all need be, since a pillar is often sunk through the floor.
    fn room_itself(&self) -> Option<usize> {
        let bounds = self.closed.iter().map(|shape| bounds_of(shape.iter().flat_map(|&it| self.corners(it))));
        let volume = |[min, max]: [Vec3; 2]| (max - min).element_product();
        let (index, [min, max]) = bounds.enumerate().max_by(|a, b| volume(a.1).total_cmp(&volume(b.1)))?;
        let [least, greatest] = self.bounds();
        let spans_most = (2.0 * (max - min)).cmpgt(greatest - least).all();

        let others = self.closed[..index].iter().chain(&self.closed[index + 1..]).flatten().chain(&self.open);
        let middles = others.map(|&triangle| self.corners(triangle).iter().sum::<Vec3>() / 3.0);
        let within = middles.clone().filter(|&middle| middle.clamp(min, max) == middle).count();
        (spans_most && 2 * within >= middles.count()).then_some(index)
    }

    fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|corner| self.vertices[corner as usize])
    }

    /// Six times that of a closed shape. It is negative if the faces look inwards.
    fn volume(&self, shape: &[[u32; 3]]) -> f64 {
        let of_tetrahedron = |[a, b, c]: [DVec3; 3]| a.dot(b.cross(c));
        shape.iter().map(|&triangle| of_tetrahedron(self.corners(triangle).map(|corner| corner.as_dvec3()))).sum()
    }
}

pub(super) fn bounds_of(places: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    places.fold([Vec3::MAX, Vec3::MIN], |[min, max], place| [min.min(place), max.max(place)])
}

/// The groups of triangles that hang together by their edges, each with whether it has no open edge.
fn shapes(triangles: &[[u32; 3]]) -> Vec<(Vec<[u32; 3]>, bool)> {
    let edges_of =
        |(&[a, b, c], index): (&[u32; 3], u32)| [(a, b), (b, c), (c, a)].map(|(a, b)| ((a.min(b), a.max(b)), index));
    let mut edges: Vec<_> = triangles.iter().zip(0..).flat_map(edges_of).collect();
    edges.sort_unstable();

    // Each triangle leads to an earlier one of its group, and the first to itself.
    let mut leads: Vec<_> = (0..triangles.len()).collect();
    let first_of = |leads: &mut [usize], mut index: usize| {
        while leads[index] != index {
            leads[index] = leads[leads[index]];
            index = leads[index];
        }
        index
    };
    let mut on_open_edges = Vec::new();
    for sharing in edges.chunk_by(|a, b| a.0 == b.0) {
        for [a, b] in sharing.array_windows() {
            let [a, b] = [a, b].map(|edge| first_of(&mut leads, edge.1 as usize));
            leads[a.max(b)] = a.min(b);
        }
        if sharing.len() % 2 == 1 {
            on_open_edges.push(sharing[0].1 as usize);
        }
    }

    let mut shapes = vec![(Vec::new(), true); triangles.len()];
    for (index, &triangle) in triangles.iter().enumerate() {
        shapes[first_of(&mut leads, index)].0.push(triangle);
    }
    for index in on_open_edges {
        shapes[first_of(&mut leads, index)].1 = false;
    }
    shapes.retain(|shape| !shape.0.is_empty());
    shapes
}
