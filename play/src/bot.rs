//! A bot is a player like any other: it has a client, sees a scene, and holds buttons.

use macroquad::math::{Vec2, Vec3Swizzles};
use portent_client::Client;

use crate::{
    game::{Button, Controls, Game, NetworkSettings},
    scene::{Role, Scene},
};

/// The metres that it tries to keep from its enemy: inside its range, with room to dodge.
const DISTANCE: f32 = 7.0;
/// The metres within which it fires.
const RANGE: f32 = 10.0;

pub struct Bot {
    game: Game,
    luck: fastrand::Rng,
    tactic: Tactic,
}

/// What it sticks to for a moment.
#[derive(Default)]
struct Tactic {
    seconds_left: f32,
    /// Which way it circles, and how fast.
    strafe: f32,
    /// How far its aim is off.
    error: Vec2,
    button: Option<Button>,
}

impl Bot {
    pub fn new(client: Client, seed: u64) -> Self {
        let game = Game::new(client, NetworkSettings { delay: 0, loss: 0, prediction: true });
        Self { game, luck: fastrand::Rng::with_seed(seed), tactic: Tactic::default() }
    }

    pub fn update(&mut self, elapsed: f32) {
        self.tactic.seconds_left -= elapsed;
        if self.tactic.seconds_left <= 0.0 {
            self.tactic = Tactic::new(&mut self.luck);
        }
        let controls = self.tactic.controls(&self.game.scene()).unwrap_or_default();
        self.game.update(&controls, elapsed);
    }

    pub fn leave(self) {
        self.game.leave();
    }
}

impl Tactic {
    fn new(luck: &mut fastrand::Rng) -> Self {
        let mut spread = || luck.f32() * 2.0 - 1.0;
        let strafe = spread();
        let error = Vec2::new(spread(), spread());
        let button = Button::ALL.get(luck.usize(..Button::ALL.len() + 2)).copied();
        Self { seconds_left: 0.5 + luck.f32(), strafe, error, button }
    }

    /// None while it has nobody to fight.
    fn controls(&self, scene: &Scene<'_>) -> Option<Controls> {
        let living = || scene.figures.iter().filter(|figure| !figure.dead);
        let me = living().find(|figure| figure.role == Role::Me)?;
        let enemies = living().filter(|figure| figure.role != Role::Me && figure.team != me.team);
        let offset = (enemies.map(|enemy| (enemy.place - me.place).xz()))
            .min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;

        let toward = offset.normalize_or_zero();
        let distance = offset.length();
        let inward = (scene.floor.center() - me.place.xz()) / scene.floor.size();
        let direction = toward * (distance - DISTANCE).clamp(-0.6, 0.6) + toward.perp() * self.strafe * 0.7 + inward;
        Some(Controls::new(direction, me.place.xz() + offset + self.error, |button| match button {
            Button::Fire if scene.target.is_some() => true,
            Button::Fire => distance < RANGE && matches!(self.button, Some(Button::Fire | Button::Aim | Button::Jump)),
            _ => self.button == Some(button),
        }))
    }
}
