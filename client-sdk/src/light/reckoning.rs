//! Guesses where the player's avatar is, from where the server last had it and how it has been steered since.
//!
//! The confirmed position is a round trip and more old. Shots aimed from there would mostly miss, and a room in which
//! nobody is hit is less work for its server.

use std::collections::VecDeque;

use portent_sim::{
    Tick, TickRate,
    internal::{Avatar, Steering},
};

/// A steering's movement at full speed.
const FULL_SPEED: f32 = i8::MAX as f32;

#[derive(Default)]
pub(super) struct Reckoning {
    /// The confirmed position. None for an entity without an avatar.
    origin: Option<[f32; 3]>,
    /// Metres a second, when the avatar last moved by its own steering.
    speed: f32,
    /// The movement along X and Z of each tick after the confirmed one, oldest first.
    steps: VecDeque<(Tick, [i8; 2])>,
}

impl Reckoning {
    /// The server had `avatar` at the end of `tick`.
    pub fn confirm(&mut self, tick: Tick, avatar: Option<Avatar>) {
        while self.steps.pop_front_if(|(stepped, _)| *stepped <= tick).is_some() {}
        self.origin = avatar.map(|avatar| avatar.position.get());
        if let Some(avatar) = avatar.filter(|avatar| avatar.forced.is_none()) {
            let [x, _, z] = avatar.velocity.get();
            self.speed = (x * x + z * z).sqrt();
        }
    }

    pub fn step(&mut self, tick: Tick, steering: Steering) {
        self.steps.push_back((tick, steering.movement));
    }

    /// It knows nothing of walls, jumps or dashes.
    pub fn position(&self, rate: TickRate) -> Option<[f32; 3]> {
        let [mut x, y, mut z] = self.origin?;
        let metres = self.speed / rate.get() as f32 / FULL_SPEED;
        for &(_, [along_x, along_z]) in &self.steps {
            x += f32::from(along_x) * metres;
            z += f32::from(along_z) * metres;
        }
        Some([x, y, z])
    }
}
