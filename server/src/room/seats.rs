//! Who is in a room, with or without a connection.

use std::{
    collections::{BTreeMap, VecDeque},
    fmt,
};

use portent_protocol::{Reason, internal::ServerMessage};
use portent_sim::{EntityId, Key, Tick, internal::IdMap};

use super::{PeerId, connection::Connection, outlet::Outbox};

const DEPARTED_MAX: usize = 4096;

/// Who a connection belongs to.
#[derive(Clone, PartialEq, Eq)]
pub struct Player {
    id: String,
    pub(super) resume: Option<[u8; 16]>,
}

impl Player {
    /// The player with this id. Whoever joins a room with it gets that player's entity.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), resume: None }
    }

    /// A secret for the welcome. The client shows it in the hello of its next connection.
    #[must_use]
    pub fn with_resume(self, secret: [u8; 16]) -> Self {
        Self { resume: Some(secret), ..self }
    }

    /// Their id.
    pub fn id(&self) -> &str {
        &self.id
    }
}

/// Leaves out the secret.
impl fmt::Debug for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Player").field(&self.id).finish()
    }
}

#[derive(Default)]
pub(super) struct Seats {
    seats: IdMap<Seat>,
    by_peer: BTreeMap<PeerId, EntityId>,
    by_id: BTreeMap<String, EntityId>,
    pub outbox: Outbox,
    pub departed: VecDeque<Player>,
}

pub(super) struct Seat {
    player: Player,
    pub connection: Option<Box<Connection>>,
    /// When its last connection ended.
    pub absent_since: Tick,
    /// It gets no grace.
    pub dismissed: bool,
    /// What its last connection held down must be let go.
    pub release: bool,
    /// The first key that no earlier connection has sent.
    next_key: Key,
}

impl Seats {
    pub fn len(&self) -> usize {
        self.seats.len()
    }

    pub fn connected(&self) -> usize {
        self.by_peer.len()
    }

    pub fn is_taken(&self, entity: EntityId) -> bool {
        self.seats.get(entity).is_some()
    }

    pub fn entity_of(&self, id: &str) -> Option<EntityId> {
        self.by_id.get(id).copied()
    }

    pub fn entity_of_peer(&self, peer: PeerId) -> Option<EntityId> {
        self.by_peer.get(&peer).copied()
    }

    pub fn next_key(&self, entity: EntityId) -> Key {
        self.seats.get(entity).map_or(Key::new(1), |seat| seat.next_key)
    }

    pub fn players(&self) -> impl Iterator<Item = (&Player, EntityId)> {
        self.seats.iter().map(|(entity, seat)| (&seat.player, entity))
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &Seat)> {
        self.seats.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (EntityId, &mut Seat)> {
        self.seats.iter_mut()
    }

    pub fn connection(&mut self, entity: EntityId) -> Option<&mut Connection> {
        self.seats.get_mut(entity)?.connection.as_deref_mut()
    }

    pub fn connection_of_peer(&mut self, peer: PeerId) -> Option<(EntityId, &mut Connection)> {
        let entity = self.entity_of_peer(peer)?;
        Some((entity, self.connection(entity)?))
    }

    pub fn connect(&mut self, player: Player, entity: EntityId, connection: Connection) {
        self.by_peer.insert(connection.peer, entity);
        self.by_id.insert(player.id.clone(), entity);
        let release = self.seats.get(entity).is_some_and(|seat| seat.release);
        let (next_key, connection) = (connection.inbox.next_key(), Some(Box::new(connection)));
        let seat = Seat { player, connection, absent_since: Tick::default(), dismissed: false, release, next_key };
        self.seats.insert(entity, seat);
    }

    /// Ends the seat's connection, if it has one, with the keys that it had not run. With no reason, it is gone already.
    pub fn hang_up(&mut self, entity: EntityId, reason: Option<Reason>, now: Tick) {
        let Some(seat) = self.seats.get_mut(entity) else { return };
        let Some(connection) = seat.connection.take() else { return };
        (seat.absent_since, seat.release, seat.next_key) = (now, true, connection.inbox.next_key());
        self.by_peer.remove(&connection.peer);
        match reason {
            Some(reason) => self.outbox.close(connection.peer, reason),
            None => self.outbox.forget(connection.peer),
        }
    }

    pub fn dismiss(&mut self, entity: EntityId, reason: Reason, now: Tick) {
        self.hang_up(entity, Some(reason), now);
        if let Some(seat) = self.seats.get_mut(entity) {
            seat.dismissed = true;
        }
    }

    /// Frees a seat that has no connection.
    pub fn vacate(&mut self, entity: EntityId) -> Option<Player> {
        let player = self.seats.remove(entity)?.player;
        self.by_id.remove(&player.id);
        if self.departed.len() >= DEPARTED_MAX {
            self.departed.pop_front();
        }
        self.departed.push_back(player.clone());
        Some(player)
    }

    pub fn broadcast(&mut self, message: ServerMessage<'_>) {
        self.outbox.send(self.by_peer.keys().copied(), message);
    }

    pub fn close(&mut self, reason: Reason) {
        for entity in self.seats.iter().map(|(entity, _)| entity).collect::<Vec<_>>() {
            self.hang_up(entity, Some(reason), Tick::default());
            self.vacate(entity);
        }
    }
}
