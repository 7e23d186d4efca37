//! The hero on the left, the network on the right.

use macroquad::prelude::*;

use super::{
    AZURE, BACKGROUND, BAD, DIM, GOOD, LINE, PANEL, SIZE, TEXT, WARNING,
    canvas::{Canvas, Pen, meter, plate},
};
use crate::scene::{Badge, Hero, Network, Note, Scene, Skill, Tone};

const MARGIN: f32 = 16.0;
const WIDTH: f32 = 264.0;
const BODY: Pen = Pen::new(13.0);
const SMALL: Pen = Pen::new(12.0).color(DIM);

/// Hands out the rows of a panel from the top down.
struct Column<'a> {
    canvas: &'a Canvas,
    free: Rect,
}

pub fn draw(canvas: &Canvas, scene: &Scene<'_>) {
    let mut left = Column::new(canvas, MARGIN);
    let title = left.row(34.0);
    left.label(title, "Portent arena", Pen::new(19.0).bold());
    let help = left.row(16.0);
    left.label(help, "WASD to move, mouse to aim", SMALL);
    if let Some(hero) = &scene.hero {
        left.hero(hero);
    }
    let mut right = Column::new(canvas, SIZE.x - MARGIN - WIDTH);
    right.network(&scene.network);
    right.heading("EVENTS");
    for note in scene.notes.iter().rev() {
        if !right.note(note) {
            break;
        }
    }
}

impl<'a> Column<'a> {
    fn new(canvas: &'a Canvas, x: f32) -> Self {
        let area = Rect::new(x, MARGIN, WIDTH, SIZE.y - 2.0 * MARGIN);
        plate(area, 10.0, PANEL);
        Self { canvas, free: Rect::new(area.x + 16.0, area.y + 10.0, area.w - 32.0, area.h - 20.0) }
    }

    fn hero(&mut self, Hero { gold, bars, skills, effects }: &Hero) {
        self.row(10.0);
        for ((name, color), (value, max)) in [("Health", GOOD), ("Mana", AZURE), ("Stamina", WARNING)].iter().zip(bars)
        {
            self.fact(name, &format!("{value:.0} / {max:.0}"), TEXT);
            meter(Rect { h: 8.0, ..self.row(15.0) }, value / max, *color, BACKGROUND);
        }
        self.fact("Gold", &format!("{gold:.0}"), TEXT);
        self.heading("ABILITIES");
        for skill in skills {
            self.skill(skill);
        }
        self.heading("EFFECTS");
        for effect in effects.iter().take((self.free.h / 27.0) as usize) {
            self.badge(effect);
        }
    }

    fn skill(&mut self, Skill { name, keys, running, cooldown }: &Skill) {
        let area = Rect { h: 29.0, ..self.row(33.0) };
        let ground = if *running { AZURE.with_alpha(0.35) } else { LINE.with_alpha(0.6) };
        meter(area, cooldown.map_or(0.0, |timer| timer.share_left()), WARNING.with_alpha(0.25), ground);
        self.label(padded(area), &title_case(name), BODY.bold().color(if cooldown.is_some() { DIM } else { TEXT }));
        match cooldown {
            Some(timer) => self.value(padded(area), &format!("{:.1} s", timer.remaining), BODY.bold().color(WARNING)),
            None => self.value(padded(area), keys, SMALL),
        }
    }

    fn badge(&mut self, Badge { name, stacks, inhibited, timer }: &Badge) {
        let area = Rect { h: 24.0, ..self.row(27.0) };
        meter(area, timer.map_or(0.0, |timer| timer.share_left()), BAD.with_alpha(0.3), LINE.with_alpha(0.35));
        let name = if *stacks > 1 { format!("{} ×{stacks}", title_case(name)) } else { title_case(name) };
        self.label(padded(area), &name, BODY.color(if *inhibited { DIM } else { TEXT }));
        match timer {
            _ if *inhibited => self.value(padded(area), "paused", SMALL),
            Some(timer) => self.value(padded(area), &format!("{:.1} s", timer.remaining), BODY),
            None => {}
        }
    }

    fn network(&mut self, network: &Network) {
        let &Network { prediction, delay, loss, round_trip, lead, pending, confirmed, rejected, rollbacks } = network;
        let title = self.row(34.0);
        self.label(title, "Network", Pen::new(16.0).bold());
        self.setting(&["P"], "Prediction", if prediction { "on" } else { "off" }, if prediction { GOOD } else { BAD });
        self.setting(&["1", "2"], "Delay", &format!("+{delay} ms"), TEXT);
        self.setting(&["3", "4"], "Loss", &format!("{loss}%"), TEXT);
        self.row(8.0);
        self.fact("Round trip", &format!("{:.0} ms", round_trip * 1e3), TEXT);
        self.fact("Ahead of the ghost", &format!("{lead:.0} ticks"), TEXT);
        self.fact("Awaiting a verdict", &pending.to_string(), TEXT);
        self.fact("Confirmed", &confirmed.to_string(), GOOD);
        self.fact("Rejected", &rejected.to_string(), BAD);
        self.fact("Rollbacks", &rollbacks.to_string(), WARNING);
    }

    fn setting(&mut self, keys: &[&str], name: &str, value: &str, color: Color) {
        let area = self.row(29.0);
        for (index, key) in keys.iter().enumerate() {
            let cap = Rect::new(area.x + 25.0 * index as f32, area.y + 4.0, 21.0, 21.0);
            plate(cap, 5.0, LINE);
            self.canvas.text(key, cap.center() + Vec2::Y * 4.5, Pen::new(12.0).bold().centred());
        }
        self.label(area.offset(Vec2::X * 58.0), name, BODY);
        self.value(area, value, Pen::new(15.0).bold().color(color));
    }

    /// Says whether there was room for it.
    fn note(&mut self, Note { tone, title, detail, age }: &Note) -> bool {
        let lines = self.canvas.wrap(detail, self.free.w - 12.0, SMALL);
        let height = 19.0 + 16.0 * lines.len() as f32;
        if height > self.free.h {
            return false;
        }
        let fade = (1.3 - age / 12.0).clamp(0.55, 1.0);
        let color = match tone {
            Tone::Plain => TEXT,
            Tone::Rollback => WARNING,
            Tone::Rejection => BAD,
        };
        let area = self.row(height + 9.0);
        plate(Rect { w: 3.0, h: height, ..area }, 1.5, color.with_alpha(fade));
        self.canvas.text(title, area.point() + vec2(12.0, 13.0), BODY.bold().color(color.with_alpha(fade)));
        for (index, line) in lines.iter().enumerate() {
            self.canvas.text(line, area.point() + vec2(12.0, 30.0 + 16.0 * index as f32), SMALL);
        }
        true
    }

    fn heading(&mut self, text: &str) {
        self.row(10.0);
        let area = self.row(26.0);
        self.label(area, text, Pen::new(11.0).bold().color(DIM));
    }

    fn fact(&mut self, name: &str, value: &str, color: Color) {
        let area = self.row(22.0);
        self.label(area, name, BODY.color(DIM));
        self.value(area, value, BODY.color(color));
    }

    fn label(&self, area: Rect, text: &str, pen: Pen) {
        self.canvas.text(text, vec2(area.left(), area.center().y + 4.5), pen);
    }

    fn value(&self, area: Rect, text: &str, pen: Pen) {
        self.canvas.text(text, vec2(area.right(), area.center().y + 4.5), pen.right());
    }

    fn row(&mut self, height: f32) -> Rect {
        let row = Rect { h: height, ..self.free };
        self.free = Rect { y: row.bottom(), h: self.free.h - height, ..self.free };
        row
    }
}

fn padded(area: Rect) -> Rect {
    Rect { x: area.x + 10.0, w: area.w - 20.0, ..area }
}

/// `stamina_regen` as `Stamina regen`.
fn title_case(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
