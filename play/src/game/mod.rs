//! All the use of the SDK: input goes in, events come out, and the state is read for drawing.
//!
//! Nothing here predicts, interpolates or rolls back. The client does that, and this only asks it what to show.

mod controls;
mod flashes;
mod log;
mod names;
#[cfg(test)]
mod tests;
mod view;

use std::time::Duration;

use macroquad::math::{Vec2, Vec3};
use portent_client::{Client, Event, EventKind, LinkConditions, WorldEvent};

pub use self::controls::{Button, Controls};
use self::{controls::Buttons, flashes::Flashes, log::Log, names::Names};
use crate::scene::{Look, Tone};

pub struct Game {
    client: Client,
    settings: NetworkSettings,
    names: Names,
    buttons: Buttons,
    /// Where the player points, on the ground.
    cursor: Vec2,
    flashes: Flashes,
    log: Log,
}

/// How bad the player has made their network, and whether prediction hides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NetworkSettings {
    /// Milliseconds added to the round trip.
    pub delay: u32,
    /// Packets lost in a hundred.
    pub loss: u32,
    /// The client predicts. Otherwise it shows only what the server has confirmed.
    pub prediction: bool,
}

impl NetworkSettings {
    /// The worst settings that the keys and the flags offer: past any network that people play on.
    pub const DELAY_MAX: u32 = 600;
    pub const LOSS_MAX: u32 = 50;
}

impl Game {
    pub fn new(client: Client, settings: NetworkSettings) -> Self {
        let mut game = Self {
            client,
            settings,
            names: Names::default(),
            buttons: Buttons::default(),
            cursor: Vec2::ZERO,
            flashes: Flashes::default(),
            log: Log::default(),
        };
        game.apply_settings(settings);
        game
    }

    /// One frame, which took `elapsed` seconds.
    pub fn update(&mut self, controls: &Controls, elapsed: f32) {
        self.flashes.age(elapsed);
        self.log.age(elapsed);
        self.cursor = controls.cursor;
        let shown = self.client.id().and_then(|me| self.client.pose(me)).map(|pose| Vec3::from(pose.position));

        // Input first, so that a tick that is due in this update already has it.
        self.buttons.play(&mut self.client, controls);
        self.client.update();
        while let Some(event) = self.client.poll_event() {
            self.log.note_event(&event, &self.client);
            self.show(event, shown);
        }
    }

    pub fn settings(&self) -> NetworkSettings {
        self.settings
    }

    pub fn apply_settings(&mut self, settings: NetworkSettings) {
        let conditions = LinkConditions::default().rtt(Duration::from_millis(settings.delay.into()));
        self.client.set_link_conditions(conditions.loss(settings.loss as f32 / 100.0));
        self.client.set_prediction(settings.prediction);
        self.settings = settings;
    }

    /// Adds a complaint to the log.
    pub fn warn(&mut self, title: &str, detail: String) {
        self.log.add(Tone::Rejection, title.to_owned(), detail);
    }

    /// Says goodbye, so that the server does not keep the hero waiting for a reconnection.
    pub fn leave(mut self) {
        self.client.set_link_conditions(LinkConditions::default());
        self.client.close();
    }

    /// `shown` is where the player was in the last frame.
    fn show(&mut self, event: Event, shown: Option<Vec3>) {
        match event {
            // The server may have new rules, and ids belong to the rules that gave them.
            Event::Joined { .. } => self.names = self.client.rules().map(Names::of).unwrap_or_default(),
            Event::Cue(cue) => self.flashes.play(cue, &self.client),
            Event::RolledBack { .. } if let Some(place) = shown => self.flashes.add(Look::Rollback, place),
            Event::World(WorldEvent { entity, kind: EventKind::AttributeChanged { attribute, old, new }, .. })
                if Some(attribute) == self.names.health.value
                    && new < old
                    && let Some(pose) = self.client.pose(entity) =>
            {
                self.flashes.add_damage(old - new, pose.position.into());
            }
            _ => {}
        }
    }
}
