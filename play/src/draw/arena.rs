//! The floor and all that is on it, from above.

use std::f32::consts::TAU;

use macroquad::prelude::*;

use super::{
    AZURE, BACKGROUND, BAD, DIM, GOOD, LINE, PANEL, SIZE, TEXT, WARNING,
    canvas::{Canvas, Pen, dashed_ring, disc, grow, line, meter, plate, ring},
};
use crate::scene::{BLAST_RADIUS, Figure, Flash, Look, Missile, Role, Scene, Tone};

/// The side of the square that the floor is fitted into.
const SIDE: f32 = 684.0;
const FLOOR: Color = Color::from_hex(0x1a2232);
const WALL: Color = Color::from_hex(0x46546f);
const FIRE: Color = Color::from_hex(0xff9a47);
/// Seconds for which a rollback's reason stays over the arena.
const NOTICE_TIME: f32 = 2.5;

/// Between metres and the layout.
#[derive(Clone, Copy)]
pub struct Map {
    centre: Vec2,
    scale: f32,
}

impl Map {
    pub fn new(floor: Rect) -> Self {
        Self { centre: floor.center(), scale: SIDE / floor.size().max_element().max(1.0) }
    }

    pub fn to_ground(self, point: Vec2) -> Vec2 {
        (point - SIZE / 2.0) / self.scale + self.centre
    }

    fn point(self, ground: Vec2) -> Vec2 {
        (ground - self.centre) * self.scale + SIZE / 2.0
    }

    /// What is off the ground is drawn a little above its shadow.
    fn raised(self, place: Vec3) -> Vec2 {
        self.point(place.xz()) - Vec2::Y * place.y * self.scale * 0.45
    }

    fn area(self, ground: Rect) -> Rect {
        let corner = self.point(ground.point());
        Rect::new(corner.x, corner.y, ground.w * self.scale, ground.h * self.scale)
    }
}

pub fn draw(canvas: &Canvas, scene: &Scene<'_>) {
    let map = Map::new(scene.floor);
    level(map, scene);
    for it in scene.figures.iter().filter(|it| it.dead) {
        grave(map, it);
    }
    if let Some(target) = scene.target {
        danger(map.point(target), BLAST_RADIUS * map.scale, TEXT);
    }
    let me = scene.figures.iter().find(|it| it.role == Role::Me);
    if let Some((me, place)) = me.zip(scene.ghost) {
        ghost(canvas, map, me, place);
    }
    // The player comes first in the list, and belongs on top.
    for it in scene.figures.iter().rev().filter(|it| !it.dead) {
        figure(canvas, map, it);
    }
    for it in &scene.missiles {
        missile(map, it);
    }
    for it in &scene.flashes {
        flash(canvas, map, it);
    }

    let rollback = scene.notes.iter().rfind(|note| note.tone == Tone::Rollback && note.age < NOTICE_TIME);
    legend(canvas);
    if let Some((title, detail)) = &scene.banner {
        notice(canvas, SIZE.y / 2.0, title, detail, TEXT);
    } else if let Some(note) = rollback {
        notice(canvas, 60.0, &note.title, &note.detail, WARNING);
    }
}

fn level(map: Map, scene: &Scene<'_>) {
    let floor = map.area(scene.floor);
    plate(grow(floor, 2.0), 10.0, LINE);
    plate(floor, 8.0, FLOOR);
    let step = SIDE / 12.0;
    let faint = LINE.with_alpha(0.6);
    for offset in (1..12).map(|index| index as f32 * step) {
        if offset < floor.w {
            line(vec2(floor.x + offset, floor.top()), vec2(floor.x + offset, floor.bottom()), 1.0, faint);
        }
        if offset < floor.h {
            line(vec2(floor.left(), floor.y + offset), vec2(floor.right(), floor.y + offset), 1.0, faint);
        }
    }
    ring(floor.center(), floor.size().min_element() / 8.0, 2.0, LINE);
    for wall in scene.walls.iter().map(|&wall| map.area(wall)) {
        plate(wall.offset(vec2(3.0, 6.0)), 6.0, BLACK.with_alpha(0.35));
        plate(wall, 5.0, WALL);
        plate(grow(wall, -5.0), 3.0, PANEL.with_alpha(0.35));
    }
}

fn figure(canvas: &Canvas, map: Map, &Figure { role, team, place, aim, radius, health, stunned, .. }: &Figure) {
    let at = map.raised(place);
    let radius = radius * map.scale;
    let color = team_color(team);
    disc(map.point(place.xz()) + vec2(1.5, 3.0), radius + 1.0, BLACK.with_alpha(0.35));
    if role == Role::Minion {
        let angle = aim.to_angle().to_degrees();
        draw_poly(at.x, at.y, 3, radius + 2.0, angle, color);
        draw_poly(at.x, at.y, 3, radius - 3.0, angle, PANEL.with_alpha(0.55));
    } else {
        disc(at, radius + 7.0, color.with_alpha(0.12));
        line(at, at + aim * (radius + 9.0), 5.0, if role == Role::Me { WHITE } else { color });
        disc(at, radius + 1.0, if role == Role::Me { WHITE } else { color });
        disc(at, radius - 2.0, if role == Role::Me { color } else { PANEL.with_alpha(0.4) });
    }
    let width = if role == Role::Minion { 24.0 } else { 34.0 };
    meter(Rect::new(at.x - width / 2.0, at.y - radius - 15.0, width, 5.0), health, GOOD, BACKGROUND);
    if role == Role::Me {
        canvas.text("you", at - Vec2::Y * (radius + 21.0), Pen::new(12.0).bold().centred());
    }
    if stunned {
        let star = |index| at + Vec2::from_angle(get_time() as f32 * 5.0 + index as f32 * TAU / 5.0) * (radius + 6.0);
        for star in (0..5).map(star) {
            draw_poly(star.x, star.y, 4, 4.0, 0.0, WARNING);
        }
    }
}

fn grave(map: Map, figure: &Figure) {
    let at = map.raised(figure.place);
    let color = team_color(figure.team).with_alpha(0.45);
    for arm in [vec2(6.0, 6.0), vec2(6.0, -6.0)] {
        line(at - arm, at + arm, 3.0, color);
    }
}

fn ghost(canvas: &Canvas, map: Map, me: &Figure, place: Vec3) {
    let at = map.raised(place);
    let predicted = map.raised(me.place);
    let radius = me.radius * map.scale + 1.0;
    line(at, predicted, 1.5, TEXT.with_alpha(0.25));
    disc(at, radius, FLOOR);
    disc(at, radius, TEXT.with_alpha(0.12));
    dashed_ring(at, radius, 8, TEXT.with_alpha(0.8));
    if at.distance(predicted) > 2.5 * radius {
        let side = if at.y < predicted.y { -radius - 7.0 } else { radius + 15.0 };
        canvas.text("server", at + Vec2::Y * side, Pen::new(12.0).color(DIM).centred());
    }
}

fn missile(map: Map, &Missile { team, place, velocity }: &Missile) {
    let at = map.point(place.xz());
    let color = team_color(team);
    if velocity.y < -velocity.xz().length() {
        let rock = map.raised(place);
        danger(at, BLAST_RADIUS * map.scale, FIRE);
        draw_triangle(rock - Vec2::X * 9.0, rock + Vec2::X * 9.0, rock - Vec2::Y * 55.0, FIRE.with_alpha(0.45));
        disc(rock, 10.0, FIRE);
        disc(rock, 6.0, WARNING);
    } else {
        let heading = velocity.xz().normalize_or_zero();
        let tail = heading * (velocity.length() * 0.02 * map.scale).min(60.0);
        draw_triangle(at + heading.perp() * 3.5, at - heading.perp() * 3.5, at - tail, color.with_alpha(0.7));
        disc(at, 4.0, color);
        disc(at, 2.2, WHITE);
    }
}

fn flash(canvas: &Canvas, map: Map, &Flash { look, place, progress }: &Flash) {
    let at = map.raised(place);
    let fade = 1.0 - progress;
    let spread = 1.0 - (1.0 - progress).powi(3);
    match look {
        Look::Shot => {
            disc(at, 7.0 + 4.0 * spread, WARNING.with_alpha(0.6 * fade));
            disc(at, 3.5, WHITE.with_alpha(fade));
        }
        Look::Ripple => ring(at, 12.0 + 20.0 * spread, 2.0, TEXT.with_alpha(0.5 * fade)),
        Look::Claw => ring(at, 12.0 + 26.0 * spread, 3.0, BAD.with_alpha(0.6 * fade)),
        Look::Impact => {
            for ray in (0..8).map(|index| Vec2::from_angle(index as f32 * TAU / 8.0 + 0.3)) {
                line(at + ray * (10.0 + 12.0 * spread), at + ray * (17.0 + 12.0 * spread), 2.0, WHITE.with_alpha(fade));
            }
        }
        Look::Blast => {
            let radius = BLAST_RADIUS * map.scale * (0.4 + 0.6 * spread);
            disc(at, radius, FIRE.with_alpha(0.35 * fade));
            disc(at, radius * 0.55, WARNING.with_alpha(0.45 * fade));
            ring(at, radius, 3.0, FIRE.with_alpha(fade));
        }
        Look::Damage(amount) => {
            let pen = Pen::new(14.0).bold().color(TEXT.with_alpha((2.0 * fade).min(1.0)));
            canvas.text(&format!("−{amount:.0}"), at + vec2(20.0, -6.0 - 22.0 * spread), pen);
        }
        Look::Rollback => ring(at, 16.0 + 6.0 * spread, 2.5, WARNING.with_alpha((2.0 * fade).min(1.0))),
    }
}

/// Where a meteor will land.
fn danger(at: Vec2, radius: f32, color: Color) {
    disc(at, radius, color.with_alpha(0.1));
    dashed_ring(at, radius, 24, color.with_alpha(0.8));
    disc(at, 2.5, color);
}

fn legend(canvas: &Canvas) {
    let corner = (SIZE + vec2(-SIDE, SIDE)) / 2.0 + vec2(22.0, -20.0);
    let pen = Pen::new(12.0).color(DIM);
    dashed_ring(corner, 6.0, 6, TEXT.with_alpha(0.8));
    canvas.text("where the server last had you", corner + vec2(15.0, 4.0), pen);
    ring(corner + Vec2::X * 230.0, 6.0, 2.0, WARNING);
    canvas.text("where a rollback caught you", corner + vec2(245.0, 4.0), pen);
}

fn notice(canvas: &Canvas, y: f32, title: &str, detail: &str, color: Color) {
    let strong = Pen::new(15.0).bold().color(color);
    let plain = Pen::new(15.0);
    let indent = canvas.width(title, strong) + if detail.is_empty() { 0.0 } else { 12.0 };
    let width = indent + canvas.width(detail, plain);
    let area = Rect::new((SIZE.x - width) / 2.0 - 18.0, y - 19.0, width + 36.0, 38.0);
    plate(grow(area, 1.0), 10.0, color.with_alpha(0.6));
    plate(area, 9.0, BACKGROUND);
    canvas.text(title, vec2(area.x + 18.0, y + 5.0), strong);
    canvas.text(detail, vec2(area.x + 18.0 + indent, y + 5.0), plain);
}

fn team_color(team: Option<usize>) -> Color {
    team.map_or(DIM, |team| [BAD, AZURE, GOOD, WARNING][team % 4])
}
