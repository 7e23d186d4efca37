//! Draws a room's level from above, as SVG. +X is to the right, and +Z is up the page.

use portent_sim::{
    Rules,
    internal::{RoomDef, RulesInternal},
};
use svg::{
    Document, Node,
    node::element::{Circle, Path, Rectangle, Text, path::Data},
};

/// The longer side of the level, and the space around it, in the picture's units.
const SIDE: f32 = 1000.0;
const MARGIN: f32 = 50.0;
/// The shades in which heights are drawn, from dark for the lowest to light for the highest.
const SHADES: usize = 16;
/// A face whose normal is less upright than this is drawn as a wall.
const WALL: f32 = 0.3;
const NAVIGATION: &str = "#1f8fe0";
const TEAMS: [&str; 6] = ["#d62728", "#2541c9", "#2ca02c", "#e08a00", "#9467bd", "#8c564b"];

type Place = [f32; 3];

/// From metres to the picture's units.
#[derive(Clone, Copy)]
struct Page {
    floor: [[f32; 2]; 2],
    scale: f32,
}

impl Page {
    fn at(self, [x, _, z]: Place) -> (f32, f32) {
        let tenths = |units: f32| (units * 10.0).round() / 10.0;
        (tenths(MARGIN + (x - self.floor[0][0]) * self.scale), tenths(MARGIN + (self.floor[1][1] - z) * self.scale))
    }

    /// Every outline goes the same way round, so that two which overlap leave no hole.
    fn add_outline(self, data: &mut Data, corners: &[Place]) {
        let mut points: Vec<_> = corners.iter().map(|&corner| self.at(corner)).collect();
        let edges = points.iter().zip(points.iter().cycle().skip(1));
        if edges.map(|(from, to)| from.0 * to.1 - from.1 * to.0).sum::<f32>() < 0.0 {
            points.reverse();
        }
        let Some((&first, rest)) = points.split_first() else { return };
        *data = rest.iter().fold(std::mem::take(data).move_to(first), |data, &point| data.line_to(point)).close();
    }
}

pub fn draw(rules: &Rules) -> String {
    let room = &rules.data().room;
    let [min, max] = room.floor;
    let [width, depth] = [0, 1].map(|axis| max[axis] - min[axis]);
    let page = Page { floor: room.floor, scale: SIDE / width.max(depth) };
    let size = [width.max(0.8 * depth), depth].map(|metres| metres * page.scale + 2.0 * MARGIN);
    let mut picture = Document::new().set("viewBox", (0, 0, size[0], size[1])).set("font-family", "sans-serif");
    picture.append(Rectangle::new().set("width", size[0]).set("height", size[1]).set("fill", "white"));

    let faces: Vec<_> =
        if room.mesh.is_some() { rules.triangles().map(Vec::from).collect() } else { faces_of_boxes(room) };
    let [low, high] = draw_level(&mut picture, page, &faces, room.mesh.is_none());
    if let Some(navigation) = room.navigation.first() {
        let mut outlines = Data::new();
        for polygon in &navigation.polygons {
            let corners: Vec<_> = polygon.edges.iter().map(|edge| navigation.vertices[usize::from(edge.0)]).collect();
            page.add_outline(&mut outlines, &corners);
        }
        let path = Path::new().set("d", outlines).set("fill", NAVIGATION).set("fill-opacity", 0.3);
        picture.append(path.set("stroke", NAVIGATION).set("stroke-width", 0.5).set("id", "navigation"));
    }
    draw_starts(&mut picture, page, rules);

    let extent = format!("X {:.0} to {:.0} m, rightwards; Z {:.0} to {:.0} m, upwards", min[0], max[0], min[1], max[1]);
    let navigation = match room.navigation.first() {
        Some(navigation) => format!("Blue: where avatars up to a radius of {} m find their way", navigation.radius),
        None => "No navigation mesh".to_owned(),
    };
    picture.append(label(
        &format!("{extent}; Y {low:.1} (dark) to {high:.1} m (light)"),
        (MARGIN, 0.6 * MARGIN),
        "black",
    ));
    picture.append(label(&navigation, (MARGIN, size[1] - 0.4 * MARGIN), "black"));
    picture.to_string()
}

/// The floor, and the top of each box.
fn faces_of_boxes(room: &RoomDef) -> Vec<Vec<Place>> {
    let floor = room.floor.map(|[x, z]| [x, 0.0, z]);
    let top = |&[min, max]: &[Place; 2]| {
        vec![[min[0], max[1], min[2]], [max[0], max[1], min[2]], max, [min[0], max[1], max[2]]]
    };
    [floor].iter().chain(&room.boxes).map(top).collect()
}

/// Higher faces cover lower ones. Gives the least and the greatest height.
fn draw_level(picture: &mut Document, page: Page, faces: &[Vec<Place>], outlined: bool) -> [f32; 2] {
    let heights = faces.iter().flatten().map(|corner| corner[1]);
    let [low, high] = heights.fold([f32::MAX, f32::MIN], |[low, high], y| [low.min(y), high.max(y)]);
    let mut shades = vec![Data::new(); SHADES];
    let mut walls = Data::new();
    for face in faces {
        let height = face.iter().map(|corner| corner[1]).sum::<f32>() / face.len() as f32;
        let shade = (((height - low) / (high - low) * SHADES as f32) as usize).min(SHADES - 1);
        if outlined || is_wall(face) {
            page.add_outline(&mut walls, face);
        }
        if !is_wall(face) {
            page.add_outline(&mut shades[shade], face);
        }
    }
    for (shade, outlines) in shades.into_iter().enumerate().filter(|shade| !shade.1.is_empty()) {
        let grey = 150 + 90 * shade / SHADES;
        picture.append(Path::new().set("d", outlines).set("fill", format!("rgb({grey},{grey},{grey})")));
    }
    picture
        .append(Path::new().set("d", walls).set("fill", "none").set("stroke", "#222").set("stroke-linejoin", "round"));
    [low, high]
}

fn is_wall(face: &[Place]) -> bool {
    let [u, v] = [1, 2].map(|corner| [0, 1, 2].map(|axis| face[corner][axis] - face[0][axis]));
    let normal = [1, 2, 0].map(|axis| u[axis] * v[(axis + 1) % 3] - u[(axis + 1) % 3] * v[axis]);
    normal[1].abs() < WALL * normal.iter().map(|part| part * part).sum::<f32>().sqrt()
}

/// Spawn points are discs, and the room's entities are rings.
fn draw_starts(picture: &mut Document, page: Page, rules: &Rules) {
    let room = &rules.data().room;
    let points = room
        .spawn_points
        .iter()
        .map(|&(team, place)| (team, place, team.map_or("spawn", |it| rules.team_name(it)), true));
    let entities = room.entities.iter().map(|it| (it.team, it.place, rules.archetype_name(it.archetype), false));
    for (team, place, name, is_spawn_point) in points.chain(entities) {
        let colour = team.map_or("black", |team| TEAMS[team.index() % TEAMS.len()]);
        let (x, y) = page.at(place);
        let disc = Circle::new().set("cx", x).set("cy", y).set("r", 6).set("stroke", colour).set("stroke-width", 2);
        picture.append(disc.set("fill", if is_spawn_point { colour } else { "white" }));
        picture.append(label(name, (x + 9.0, y + 5.0), colour));
    }
}

fn label(text: &str, (x, y): (f32, f32), colour: &str) -> Text {
    Text::new(text).set("x", x).set("y", y).set("font-size", 15).set("fill", colour)
}
