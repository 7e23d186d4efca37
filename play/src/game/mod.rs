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
use self::{controls::Hands, flashes::Flashes, log::Log, names::Names};
use crate::scene::{Look, Tone};

pub struct Game {
    client: Client,
    link: Link,
    names: Names,
    hands: Hands,
    cursor: Vec2,
    flashes: Flashes,
    log: Log,
}

/// How bad the player has made their network, and whether prediction hides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// Milliseconds added to the round trip.
    pub delay: u32,
    /// Packets lost in a hundred.
    pub loss: u32,
    pub prediction: bool,
}

impl Link {
    pub const DELAY_MAX: u32 = 600;
    pub const LOSS_MAX: u32 = 50;
}

impl Game {
    pub fn new(client: Client, link: Link) -> Self {
        let (names, hands, cursor, flashes, log) = Default::default();
        let mut game = Self { client, link, names, hands, cursor, flashes, log };
        game.set_link(link);
        game
    }

    /// One frame, which took `elapsed` seconds.
    pub fn update(&mut self, controls: &Controls, elapsed: f32) {
        self.flashes.age(elapsed);
        self.log.age(elapsed);
        self.cursor = controls.cursor;
        let shown = self.client.id().and_then(|me| self.client.pose(me)).map(|pose| Vec3::from(pose.position));

        // Input first, so that a tick that is due in this update already has it.
        self.hands.play(&mut self.client, controls);
        self.client.update();
        while let Some(event) = self.client.poll_event() {
            self.log.hear(&event, &self.client);
            self.show(event, shown);
        }
    }

    pub fn link(&self) -> Link {
        self.link
    }

    pub fn set_link(&mut self, link: Link) {
        let conditions = LinkConditions::default().rtt(Duration::from_millis(link.delay.into()));
        self.client.set_link_conditions(conditions.loss(link.loss as f32 / 100.0));
        self.client.set_prediction(link.prediction);
        self.link = link;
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
