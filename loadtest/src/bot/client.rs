//! What a bot needs of its client, so that full and light bots play by the same code.

use std::time::Duration;

use portent_client::{
    Client, Event, InputError, Stats, Status,
    internal::{ClientInternal, LightClient},
};
use portent_protocol::internal::Usage;
use portent_sim::{Command, Entity, EntityId, Rules, Tick};

/// Each method means what that of the same name on [`Client`] does.
pub trait BotClient: Send {
    fn update_at(&mut self, now: Duration);
    fn next_update(&self) -> Duration;
    fn poll_event(&mut self) -> Option<Event>;
    fn set_movement(&mut self, direction: [f32; 3], aim: [f32; 3]);
    fn command(&mut self, command: Command) -> Result<(), InputError>;
    fn rules(&self) -> Option<&Rules>;
    fn id(&self) -> Option<EntityId>;
    fn entity(&self, id: EntityId) -> Option<Entity<'_>>;
    fn entities(&self) -> Vec<Entity<'_>>;
    /// Where to aim from, or at.
    fn position(&self, id: EntityId) -> Option<[f32; 3]>;
    fn confirmed_tick(&self) -> Tick;
    fn pending_keys(&self) -> usize;
    fn stats(&self) -> &Stats;
    fn take_usage(&mut self) -> Usage;
    fn status(&self) -> Status;
    fn close_detail(&self) -> &str;
    fn close(&mut self);

    fn me(&self) -> Option<Entity<'_>> {
        self.entity(self.id()?)
    }
}

impl BotClient for Client {
    fn update_at(&mut self, now: Duration) {
        ClientInternal::update_at(self, now);
    }

    fn next_update(&self) -> Duration {
        ClientInternal::next_update(self)
    }

    fn poll_event(&mut self) -> Option<Event> {
        Client::poll_event(self)
    }

    fn set_movement(&mut self, direction: [f32; 3], aim: [f32; 3]) {
        Client::set_movement(self, direction, aim);
    }

    fn command(&mut self, command: Command) -> Result<(), InputError> {
        Client::command(self, command)
    }

    fn rules(&self) -> Option<&Rules> {
        Client::rules(self)
    }

    fn id(&self) -> Option<EntityId> {
        Client::id(self)
    }

    fn entity(&self, id: EntityId) -> Option<Entity<'_>> {
        Client::entity(self, id)
    }

    fn entities(&self) -> Vec<Entity<'_>> {
        Client::entities(self).collect()
    }

    fn position(&self, id: EntityId) -> Option<[f32; 3]> {
        self.pose(id).map(|pose| pose.position)
    }

    fn confirmed_tick(&self) -> Tick {
        Client::confirmed_tick(self)
    }

    fn pending_keys(&self) -> usize {
        Client::pending_keys(self)
    }

    fn stats(&self) -> &Stats {
        Client::stats(self)
    }

    fn take_usage(&mut self) -> Usage {
        ClientInternal::take_usage(self)
    }

    fn status(&self) -> Status {
        Client::status(self)
    }

    fn close_detail(&self) -> &str {
        Client::close_detail(self)
    }

    fn close(&mut self) {
        Client::close(self);
    }
}

impl BotClient for LightClient {
    fn update_at(&mut self, now: Duration) {
        LightClient::update_at(self, now);
    }

    fn next_update(&self) -> Duration {
        LightClient::next_update(self)
    }

    fn poll_event(&mut self) -> Option<Event> {
        LightClient::poll_event(self)
    }

    fn set_movement(&mut self, direction: [f32; 3], aim: [f32; 3]) {
        LightClient::set_movement(self, direction, aim);
    }

    fn command(&mut self, command: Command) -> Result<(), InputError> {
        LightClient::command(self, command)
    }

    fn rules(&self) -> Option<&Rules> {
        LightClient::rules(self)
    }

    fn id(&self) -> Option<EntityId> {
        LightClient::id(self)
    }

    fn entity(&self, id: EntityId) -> Option<Entity<'_>> {
        LightClient::entity(self, id)
    }

    fn entities(&self) -> Vec<Entity<'_>> {
        LightClient::entities(self).collect()
    }

    fn position(&self, id: EntityId) -> Option<[f32; 3]> {
        LightClient::position(self, id)
    }

    fn confirmed_tick(&self) -> Tick {
        LightClient::confirmed_tick(self)
    }

    fn pending_keys(&self) -> usize {
        LightClient::pending_keys(self)
    }

    fn stats(&self) -> &Stats {
        LightClient::stats(self)
    }

    fn take_usage(&mut self) -> Usage {
        LightClient::take_usage(self)
    }

    fn status(&self) -> Status {
        LightClient::status(self)
    }

    fn close_detail(&self) -> &str {
        LightClient::close_detail(self)
    }

    fn close(&mut self) {
        LightClient::close(self);
    }
}
