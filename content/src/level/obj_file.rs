//! Reads Wavefront OBJ files.

use earcut::{Earcut, utils3d::project3d_to_2d};
use glam::Vec3;
use tobj::{LoadError, LoadOptions};

use super::{Import, Model};
use crate::{limits, source::decode};

pub(super) fn read(bytes: &[u8], import: &Import) -> Result<Model, String> {
    let written = decode(bytes)?.text;
    // A backslash continues a line. Each byte keeps its place, so that an error can name its line.
    let text = without_looks(&written.replace("\\\n", "  "));
    let mut unread = text.as_bytes();
    let options = LoadOptions { ignore_points: true, ignore_lines: true, ..LoadOptions::default() };
    let loaded = tobj::load_obj_buf(&mut unread, &options, |_| Ok(Default::default()));
    let (objects, _) = loaded.map_err(|error| {
        let read = &written.as_bytes()[..(text.len() - unread.len()).saturating_sub(1)];
        describe(error, 1 + read.iter().filter(|&&byte| byte == b'\n').count())
    })?;

    let to_game = import.to_game();
    let mut model = Model::default();
    for tobj::Model { mesh, name } in objects {
        if !import.wants(&name) {
            model.left_out.push(name);
            continue;
        }
        let places = mesh.positions.as_chunks::<3>().0;
        let corners: Vec<_> =
            mesh.indices.iter().map(|&it| to_game.transform_point3(places[it as usize].into())).collect();
        let mut arities = mesh.face_arities.into_iter();
        let mut triangles = Vec::new();
        let mut rest = &corners[..];
        // A mesh of nothing but triangles has no list of arities.
        while let Some((face, later)) = rest.split_at_checked(arities.next().unwrap_or(3).max(1) as usize) {
            if face.len() > limits::FACE_CORNERS {
                return Err(format!("a face of `{name}` is over the limit of {} corners", limits::FACE_CORNERS));
            }
            model.reserve(face.len().saturating_sub(2))?;
            triangulate(face, &mut triangles);
            rest = later;
        }
        model.parts.push(triangles);
    }
    Ok(model)
}

/// Blanks materials and the colours of vertices, so that nothing amiss with them can refuse the file.
fn without_looks(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for line in text.split('\n') {
        let mut words = line.split_ascii_whitespace();
        let looks = match words.next() {
            Some(first @ ("usemtl" | "mtllib")) => Some(first),
            // A lone fourth number is a weight.
            Some("v") => words.nth(3).filter(|_| words.next().is_some()),
            _ => None,
        };
        let length = looks.map_or(line.len(), |word| word.as_ptr().addr() - line.as_ptr().addr());
        kept += &line[..length];
        kept.extend(std::iter::repeat_n(' ', line.len() - length));
        kept.push('\n');
    }
    kept.pop();
    kept
}

fn describe(error: LoadError, line: usize) -> String {
    match error {
        LoadError::PositionParseError | LoadError::ScalingByZeroError | LoadError::ColorParseError => {
            format!("line {line} is not a vertex, which is `v` and three numbers with decimal points")
        }
        LoadError::FaceParseError | LoadError::InvalidPolygon => {
            format!("line {line} is not a face, which is `f` and the numbers of its vertices")
        }
        LoadError::FaceVertexOutOfBounds | LoadError::FaceTexCoordOutOfBounds | LoadError::FaceNormalOutOfBounds => {
            format!(
                "a face at or before line {line} names a vertex, a normal or a texture coordinate that is not there"
            )
        }
        other => format!("line {line}: {other}"),
    }
}

/// A fan would cover the notch of a concave face, such as a wall with a doorway.
fn triangulate(face: &[Vec3], out: &mut Vec<[Vec3; 3]>) {
    let [first, _, ..] = *face else { return };
    let fan = face[1..].array_windows().map(|&[b, c]| [first, b, c]);
    let normal_of = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a);
    let normal: Vec3 = fan.clone().map(normal_of).sum();
    let places: Vec<_> = face.iter().map(|corner| (*corner - first).as_dvec3().to_array()).collect();
    let mut flat = Vec::new();
    let folds_back = fan.clone().any(|triangle| normal_of(triangle).dot(normal) < 0.0);
    if !folds_back || !normal.is_finite() || !project3d_to_2d(&places, places.len(), &mut flat) {
        return out.extend(fan);
    }
    let mut corners = Vec::<u32>::new();
    Earcut::new().earcut(flat, &[], &mut corners);
    for triangle in corners.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|corner| face[corner as usize]);
        out.push(if normal_of([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] });
    }
}
