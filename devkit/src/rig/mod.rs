//! The real room and real clients, on a virtual link and a virtual clock.

mod builder;
mod occupant;
mod room_end;

use std::{fmt, time::Duration};

use fastrand::Rng;
use portent_client::{Client, ClientBuilder, Reason, Status};
use portent_server::{Missing, Room, RoomBuilder, RoomLogic, SavedError, SavedRoom, internal::RoomInternal};
use portent_sim::{EntityId, Tick, World};

pub use self::builder::{RigBuilder, RigError};
use self::{occupant::Occupant, room_end::RoomEnds};
use crate::Network;

/// The least that one step moves the clock, so that time passes whatever the two ends say is due.
const GRAIN: Duration = Duration::from_micros(1);

/// One room with its clients, for tests. Time passes only in the `run` methods, and as fast as it can be computed.
///
/// ```
/// use std::time::Duration;
///
/// use portent_devkit::{Network, Rig};
///
/// let rules = portent_content::arena();
/// let mut rig = Rig::builder(&rules).network(Network::default().rtt(Duration::from_millis(200))).build()?;
/// let ana = rig.join("ana")?;
///
/// rig.client_mut(ana).activate(rules.ability("dash").unwrap())?;
/// rig.run(Duration::from_millis(50));
///
/// // The client has paid for the dash, and the server has not heard of it yet.
/// let stamina = rules.attribute("stamina").unwrap();
/// assert_eq!(rig.client(ana).me().unwrap().attribute(stamina), Some(85.0));
/// assert_eq!(rig.world().entity(rig.entity(ana).unwrap()).unwrap().attribute(stamina), Some(100.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
///
/// A method that takes a [`Seat`] may panic if another rig gave it.
pub struct Rig {
    now: Duration,
    room: Room,
    /// What a room starts from.
    rooms: Box<dyn Fn() -> RoomBuilder + Send>,
    restorations: u64,
    /// Until this time the room neither reads nor ticks.
    room_stalled_until: Duration,
    /// The clients, by seat.
    occupants: Vec<Occupant>,
    room_ends: RoomEnds,
    /// What a new client starts from.
    clients: Box<dyn Fn() -> ClientBuilder + Send>,
    /// The link that a new client gets.
    network: Network,
    /// Seeds each new link.
    seeds: Rng,
    /// The room goes through its saved form after every tick.
    restores_always: bool,
}

/// One client of a [`Rig`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seat(usize);

/// Acts inside the ticks of both ends.
pub(crate) trait Director: portent_server::internal::Probe {
    /// Commands and movement given here belong to `tick`.
    fn before_prediction(&mut self, _seat: Seat, _client: &mut Client, _tick: Tick) {}

    fn after_prediction(&mut self, _seat: Seat, _client: &mut Client, _tick: Tick) {}
}

struct Undirected;

impl portent_server::internal::Probe for Undirected {}

impl Director for Undirected {}

impl Rig {
    /// Connects a client as this player, and runs until it plays and its clock has had a second to settle.
    pub fn join(&mut self, player: &str) -> Result<Seat, RigError> {
        /// How long a join may take in virtual time. It allows for a very bad link.
        const PATIENCE: Duration = Duration::from_secs(30);
        let seat = self.connect(player, |client| client);
        self.run_until(PATIENCE, |rig| rig.client(seat).status() != Status::Connecting);
        match self.client(seat).status() {
            Status::Playing => {
                self.run(Duration::from_secs(1));
                Ok(seat)
            }
            Status::Closed(reason) => Err(RigError::Refused(reason)),
            _ => Err(RigError::Refused(Reason::Unreachable)),
        }
    }

    /// Starts to connect a client as this player, and lets no time pass. `configure` gets a builder that already has
    /// the rig's extensions and level. A second client of one player displaces the first.
    pub fn connect(&mut self, player: &str, configure: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Seat {
        self.seat(Some(player), configure)
    }

    /// Starts to connect a client as a spectator, and lets no time pass.
    pub fn spectate(&mut self) -> Seat {
        self.seat(None, |client| client)
    }

    fn seat(&mut self, player: Option<&str>, configure: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Seat {
        let end = self.room_ends.add(player, self.network, self.seeds.u64(..), self.now);
        self.occupants.push(Occupant::new(configure((self.clients)()), end, self.now));
        Seat(self.occupants.len() - 1)
    }

    /// Lets this much time pass. Each client is updated whenever a packet reaches it or a tick of its is due.
    pub fn run(&mut self, duration: Duration) {
        self.run_until(duration, |_| false);
    }

    /// Runs until `done` says so, or for `limit`, and returns whether it said so. It is asked before time passes, and
    /// after each tick and each arrival at either end, so it can also play and watch.
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        let end = self.now.saturating_add(limit);
        while !done(self) {
            if self.now >= end {
                return false;
            }
            self.step(end, &mut Undirected);
        }
        true
    }

    /// The time since the rig was built.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The room.
    pub fn room(&self) -> &Room {
        &self.room
    }

    /// The room, to close or drain it.
    pub fn room_mut(&mut self) -> &mut Room {
        &mut self.room
    }

    /// The server's world.
    pub fn world(&self) -> &World {
        self.room.world()
    }

    /// The server's world, to change it between two ticks.
    pub fn world_mut(&mut self) -> &mut World {
        self.room.world_mut()
    }

    /// A client.
    pub fn client(&self, seat: Seat) -> &Client {
        &self.occupants[seat.0].client
    }

    /// A client, to give it input and take its events. Leave `update` to the rig: it reads the real clock.
    pub fn client_mut(&mut self, seat: Seat) -> &mut Client {
        &mut self.occupants[seat.0].client
    }

    /// The entity that the room keeps for a client's player.
    pub fn entity(&self, seat: Seat) -> Option<EntityId> {
        self.room.entity_of(self.room_ends.player(seat)?)
    }

    /// Changes every link, and those of later clients. What is already under way arrives as it would have.
    pub fn set_network(&mut self, network: Network) {
        self.network = network;
        for occupant in &self.occupants {
            occupant.end.link().set_network(network);
        }
    }

    /// Changes one client's link.
    pub fn set_network_of(&mut self, seat: Seat, network: Network) {
        self.occupants[seat.0].end.link().set_network(network);
    }

    /// Ends a client's connection at both ends at once. Its attempts to come back fail until [`Self::reconnect`].
    pub fn disconnect(&mut self, seat: Seat) {
        self.occupants[seat.0].end.link().cut();
        self.room_ends.disconnect(seat, &mut self.room, self.now);
    }

    /// Lets a client connect again, and has it try at once.
    pub fn reconnect(&mut self, seat: Seat) {
        let occupant = &mut self.occupants[seat.0];
        occupant.end.link().mend();
        occupant.client.reconnect();
    }

    /// Makes a client's clock gain this share: with 0.01 it runs 1% fast. It counts as a half at most, either way.
    pub fn set_drift(&mut self, seat: Seat, share: f32) {
        self.occupants[seat.0].set_drift(share, self.now);
    }

    /// Leaves a client without updates for the next `duration`, as a long frame does.
    pub fn stall(&mut self, seat: Seat, duration: Duration) {
        self.occupants[seat.0].stalled_until = self.now.saturating_add(duration);
    }

    /// Replaces the room with a saved one, as a crash and a restart do. Every client is [disconnected](Self::disconnect).
    pub fn restore(&mut self, saved: &SavedRoom, logic: impl RoomLogic) -> Result<Vec<Missing>, SavedError> {
        let (room, missing) = (self.rooms)().logic(logic).restore(saved, self.now)?;
        self.room = room;
        self.restorations += 1;
        self.room.set_restoration_number(self.restorations);
        for seat in 0..self.occupants.len() {
            self.disconnect(Seat(seat));
        }
        Ok(missing)
    }

    /// Has the room saved after every tick, and go on from those bytes with the same connections. Nothing should
    /// change. The logic's `restore` is called on the logic that was saved, and running panics if that fails.
    pub fn set_restore_always(&mut self, on: bool) {
        self.restores_always = on;
    }

    /// Keeps the room from reading and ticking for the next `duration`.
    pub fn stall_room(&mut self, duration: Duration) {
        self.room_stalled_until = self.now.saturating_add(duration);
    }

    /// Lets a client connect again when it next tries by itself.
    pub(crate) fn mend(&mut self, seat: Seat) {
        self.occupants[seat.0].end.link().mend();
    }

    /// A hash of all the state that the room has sent.
    pub(crate) fn digest(&self) -> u64 {
        self.room_ends.digest()
    }

    pub(crate) fn reseed(&mut self, seed: u64) {
        self.seeds.seed(seed);
        for occupant in &self.occupants {
            occupant.end.link().reseed(self.seeds.u64(..));
        }
    }

    /// Runs all that comes before the room's next tick.
    pub(crate) fn approach_tick(&mut self, director: &mut impl Director) {
        let end = self.room.next_tick().saturating_sub(GRAIN);
        while self.now < end {
            self.step(end, director);
        }
    }

    pub(crate) fn run_tick(&mut self, director: &mut impl Director) {
        let end = self.room.next_tick();
        while self.now < end {
            self.step(end, director);
        }
    }

    /// Moves the clock to the next thing that is due, or to `end`, and does all that is due then.
    pub(crate) fn step(&mut self, end: Duration, director: &mut impl Director) {
        let room_due = if self.now < self.room_stalled_until { self.room_stalled_until } else { self.room.next_tick() };
        let due = self.occupants.iter().map(|occupant| occupant.next_due(self.now)).fold(room_due, Duration::min);
        let now = due.max(self.now + GRAIN).min(end);
        self.now = now;

        for occupant in &self.occupants {
            occupant.end.link().advance(now);
        }
        if now >= self.room_stalled_until {
            self.room_ends.receive(&mut self.room, now);
            let ticks = self.room.advance_with(now, &mut self.room_ends, director);
            if ticks > 0 && self.restores_always {
                self.room.save_and_restore().unwrap_or_else(|error| panic!("the room cannot be restored: {error}"));
            }
            while self.room.poll_departed().is_some() {}
        }
        for (index, occupant) in self.occupants.iter_mut().enumerate() {
            occupant.update(Seat(index), now, director);
        }
    }
}

impl fmt::Debug for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rig").field("now", &self.now).field("clients", &self.occupants.len()).finish_non_exhaustive()
    }
}
