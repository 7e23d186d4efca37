//! Worlds beside the predicted one, which look ahead and change nothing of it.

use std::collections::VecDeque;

use portent_sim::{
    Command, Identity, Refusal, World,
    internal::{EntityState, Flight, PreviewInternal, Shown, WorldInternal},
};

use super::Predictor;
use crate::WorldEvent;

/// The world as the player's next command would find it.
pub(crate) struct Upcoming {
    pub world: World,
    /// The server is doing nothing for this player that the world lacks, so a refusal there stands.
    pub is_certain: bool,
}

impl Predictor {
    /// Begins the next tick in a copy of the world, and runs the `commands` that wait for it.
    pub fn upcoming(&self, shown: Shown, commands: &VecDeque<Command>) -> Upcoming {
        let mut world = self.world.clone();
        world.set_shown(shown);
        world.begin_tick();
        let mut is_certain = true;
        let mut key = self.next_key;
        for &command in commands {
            is_certain &= world.command(self.entity, key, command).result != Err(Refusal::Unknown);
            key = key.next();
        }
        Upcoming { is_certain: is_certain && self.is_certain(&world), world }
    }

    /// The world as of the last tick predicted.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Whether the tick just predicted needs a preview. Of its earlier spawns, that keeps those that are `flying`.
    pub fn needs_preview(&mut self, flying: impl Fn(Identity) -> bool) -> bool {
        let has_spawns = self.preview.as_mut().is_some_and(|preview| preview.retain_spawns(flying));
        self.world.take_wish_for_preview() || has_spawns
    }

    /// Runs the tick just predicted once more, among the `others`, and gives its events.
    pub fn preview(&mut self, spawns: impl Iterator<Item = Flight>, others: Vec<EntityState>) -> Vec<WorldEvent> {
        let Some(step) = self.ticks.back() else { return Vec::new() };
        let before = self.ticks.iter().nth_back(1).map_or(&self.base, Box::as_ref);
        let world = self.preview.get_or_insert_with(|| Box::new(self.world.preview()));
        world.set_shown(None);
        world.set_surroundings(spawns, std::iter::empty());
        world.restore_among(&before.state, before.tick, others.into_iter());
        world.begin_tick();
        world.set_steering(self.entity, step.steering);
        for pending in self.pending.iter().filter(|it| before.last_key < it.key && it.key <= step.last_key) {
            world.command(self.entity, pending.key, pending.command);
        }
        world.end_tick();
        world.drain_events().collect()
    }
}
