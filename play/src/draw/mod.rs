//! From a scene to the screen.

mod arena;
mod canvas;
mod panels;

use macroquad::prelude::*;

pub use self::{arena::Map, canvas::Canvas};
use crate::scene::Scene;

/// Everything is laid out for this size, and scaled to the window.
pub const SIZE: Vec2 = vec2(1280.0, 720.0);

const BACKGROUND: Color = Color::from_hex(0x0e121a);
const PANEL: Color = Color::from_hex(0x171d29);
const LINE: Color = Color::from_hex(0x283144);
const TEXT: Color = Color::from_hex(0xe9edf5);
const DIM: Color = Color::from_hex(0x93a0b6);
const GOOD: Color = Color::from_hex(0x58d69b);
const WARNING: Color = Color::from_hex(0xffc15c);
const BAD: Color = Color::from_hex(0xff6b74);
const AZURE: Color = Color::from_hex(0x52aaff);

pub fn frame(canvas: &Canvas, scene: &Scene<'_>) {
    clear_background(BACKGROUND);
    arena::draw(canvas, scene);
    panels::draw(canvas, scene);
}
