//! A room: one world, its players and what each of them is sent, as a state machine over bytes and time.

mod config;
mod connection;
mod fault_log;
mod inbox;
mod logic;
mod outlet;
mod overload;
mod publish;
mod record;
mod relevance;
mod seats;
mod stats;
mod tick;

use std::{fmt, time::Duration};

use portent_protocol::{
    Hello, Reason, SharedRules,
    internal::{ClientMessage, CommandPacket, SendRate, ServerMessage, Welcome},
};
use portent_sim::{
    EntityId, Event, World,
    internal::{ExtensionKind, RulesInternal, WorldInternal},
};

#[cfg(feature = "quic")]
pub(crate) use self::tick::BATCH_MAX;
pub use self::{
    config::{RoomBuilder, RoomConfig},
    logic::{DefaultLogic, RoomContext, RoomLogic, SendError},
    outlet::{Outlet, PeerId},
    seats::Player,
    stats::RoomStats,
    tick::{Probe, RoomInternal},
};
use self::{
    connection::Connection, fault_log::FaultLog, logic::Game, overload::Overload, publish::Publisher, tick::Metronome,
};

/// One match: a [`World`], the players in it, and their connections.
///
/// It does no I/O and reads no clock. A transport feeds it what arrives, and calls [`Self::advance`] by the time of
/// [`Self::next_tick`]. Each `now` is the time since one fixed start, and never goes back. A peer that it does not
/// know is ignored.
pub struct Room {
    rules: SharedRules,
    config: RoomConfig,
    send_rate: SendRate,
    logic: Box<dyn RoomLogic>,
    game: Game,
    publisher: Publisher,
    metronome: Metronome,
    stats: RoomStats,
    overload: Overload,
    fault_log: FaultLog,
    /// Game messages for the next tick. Each sender's rate limit bounds them.
    messages: Vec<(EntityId, Vec<u8>)>,
    /// Kept for their memory.
    packet: CommandPacket,
    events: Vec<Event>,
}

impl Room {
    /// Starts to set a room up.
    pub fn builder(rules: &SharedRules) -> RoomBuilder {
        RoomBuilder::new(rules)
    }

    /// Admits a player, whom the caller has authenticated. One who is already here resumes their entity, and their
    /// old connection is displaced. After a refusal the room keeps nothing, and the caller closes the connection.
    ///
    /// A client that lacks the rules is sent them first, and is not timed out while they keep arriving.
    pub fn join(&mut self, peer: PeerId, player: Player, hello: &Hello, _now: Duration) -> Result<EntityId, Reason> {
        if self.game.finished {
            return Err(Reason::RoomEnded);
        }
        let declared = &self.rules.rules().data().extensions;
        let mut needed =
            declared.iter().filter(|extension| extension.shared && extension.kind != ExtensionKind::Unused);
        if !needed.all(|extension| hello.extensions.contains(&extension.name)) {
            return Err(Reason::Extensions);
        }
        if self.game.seats.entity_of_peer(peer).is_some() {
            return Err(Reason::Malformed);
        }
        self.dismiss_leavers();
        let seated = self.game.seats.entity_of(player.id());
        let entity = match seated {
            Some(entity) => entity,
            None => self.seat(&player)?,
        };

        let tick = self.game.world.tick();
        self.game.seats.hang_up(entity, Some(Reason::Displaced), tick);
        let welcome = Welcome {
            rules: self.rules.hash(),
            entity,
            tick,
            next_key: self.game.seats.next_key(entity).max(hello.next_key),
            send_rate: self.send_rate.get(),
            resumed: seated.is_some(),
            resume: player.resume,
        };
        self.game.seats.connect(player, entity, Connection::new(peer, &welcome, &self.publisher.replicas));
        if hello.rules != Some(welcome.rules) {
            self.game.seats.outbox.send_rules(peer);
        }
        self.game.seats.outbox.send([peer], ServerMessage::Welcome(welcome));
        Ok(entity)
    }

    /// Takes a datagram from `peer`. One that is malformed, or one too many, ends the connection.
    pub fn handle_datagram(&mut self, peer: PeerId, bytes: &[u8], now: Duration) {
        let batch = self.batch();
        let Some((entity, connection)) = self.game.seats.connection_of_peer(peer) else { return };
        self.stats.datagrams_in += 1;
        self.stats.bytes_in += bytes.len() as u64;
        let (tick, schema) = (self.game.world.tick(), self.publisher.replicas.schema());
        let arrival = self.metronome.arrival(tick, batch, now);
        match connection.receive(bytes, &mut self.packet, schema, arrival, now) {
            Ok(()) => {
                let wanted = self.packet.ack.resync.iter().filter(|&&id| id == entity || connection.viewer.sees(id));
                self.publisher.doubted.extend(wanted);
            }
            Err(reason) => self.game.seats.hang_up(entity, Some(reason), tick),
        }
    }

    /// Takes a frame of `peer`'s control stream, after the hello. One that is malformed, or one too many, ends the
    /// connection.
    pub fn handle_message(&mut self, peer: PeerId, frame: &[u8], now: Duration) {
        let Some((entity, connection)) = self.game.seats.connection_of_peer(peer) else { return };
        self.stats.bytes_in += frame.len() as u64;
        let tick = self.game.world.tick();
        let rules_bytes = self.rules.frame().len();
        let message = match ClientMessage::read(frame) {
            // What a later release has added is passed over, but is paid for as a game message is.
            Ok(read) if read.ignored > 0 && !connection.messages.take_message(read.ignored, now) => {
                Err(Reason::RateLimit)
            }
            Ok(read) => {
                let Some(message) = read.message else { return };
                Ok(message)
            }
            Err(error) => Err(error.into()),
        };
        let handled = match message {
            // Each answers a stream, so the room itself sets their rate.
            Ok(ClientMessage::StreamRead { entity, applied }) => {
                connection.viewer.stream_read(entity, applied).map_err(Reason::from)
            }
            Ok(ClientMessage::Game(bytes)) if connection.messages.take_message(bytes.len(), now) => {
                self.messages.push((entity, bytes.to_vec()));
                Ok(())
            }
            Ok(ClientMessage::Game(_)) => Err(Reason::RateLimit),
            Ok(ClientMessage::RulesProgress { received }) => {
                connection.note_download(received.min(rules_bytes), tick, now)
            }
            Ok(ClientMessage::RulesReady) => connection.note_download(rules_bytes, tick, now),
            Ok(ClientMessage::Goodbye) => return self.game.seats.dismiss(entity, Reason::Left, tick),
            Err(reason) => Err(reason),
        };
        if let Err(reason) = handled {
            self.game.seats.hang_up(entity, Some(reason), tick);
        }
    }

    /// The connection is gone. Its player's entity stays for the grace period.
    pub fn disconnect(&mut self, peer: PeerId, _now: Duration) {
        if let Some(entity) = self.game.seats.entity_of_peer(peer) {
            self.game.seats.hang_up(entity, None, self.game.world.tick());
        }
    }

    /// The client closed its connection with [`Reason::Left`], so its player gets no grace period.
    pub fn leave(&mut self, peer: PeerId, now: Duration) {
        if let Some(entity) = self.game.seats.entity_of_peer(peer) {
            self.disconnect(peer, now);
            self.game.seats.dismiss(entity, Reason::Left, self.game.world.tick());
        }
    }

    /// When ticks are next due. At a send rate below the tick rate, up to three run together, just before their send.
    pub fn next_tick(&self) -> Duration {
        self.metronome.due(self.batch())
    }

    /// Runs the ticks that are due, and returns how many. A room that is behind catches up four, and lets the rest slip.
    /// One that is over its budget of work does not catch up.
    ///
    /// All output goes to `outlet` here. Control messages go even when no tick is due.
    pub fn advance(&mut self, now: Duration, outlet: &mut impl Outlet) -> u32 {
        self.advance_with(now, outlet, &mut ())
    }

    /// Ends the room, and tells each player why. It runs neither the world nor the logic, so it is safe after a panic.
    pub fn close(&mut self, reason: Reason, outlet: &mut impl Outlet) {
        self.game.finished = true;
        self.fault_log.flush(self.rules.rules());
        self.game.seats.close(reason);
        self.game.seats.outbox.flush(&self.rules, outlet);
    }

    /// Tells the players that the server stops within `deadline_in`. Play goes on.
    pub fn announce_drain(&mut self, deadline_in: Duration) {
        let millis = u32::try_from(deadline_in.as_millis()).unwrap_or(u32::MAX);
        self.game.seats.broadcast(ServerMessage::Draining { millis });
    }

    /// The next player who has left for good. The last 4,096 are kept.
    pub fn poll_departed(&mut self) -> Option<Player> {
        self.game.seats.departed.pop_front()
    }

    /// How many players have an entity here, with or without a connection.
    pub fn players(&self) -> usize {
        self.game.seats.len()
    }

    /// How many players have a connection.
    pub fn connected(&self) -> usize {
        self.game.seats.connected()
    }

    /// Whether the player with this id has an entity here.
    pub fn has_player(&self, id: &str) -> bool {
        self.entity_of(id).is_some()
    }

    /// The entity of the player with this id.
    pub fn entity_of(&self, id: &str) -> Option<EntityId> {
        self.game.seats.entity_of(id)
    }

    /// Whether it has ended.
    pub fn is_finished(&self) -> bool {
        self.game.finished
    }

    /// Why it has ended, if it has.
    pub(crate) fn ending(&self) -> Option<Reason> {
        if self.overload.is_lasting(self.rules.rules()) {
            Some(Reason::OverBudget)
        } else {
            self.game.finished.then_some(Reason::RoomEnded)
        }
    }

    /// Its world.
    pub fn world(&self) -> &World {
        &self.game.world
    }

    /// Its world, to change between ticks. Only the room may step it.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.game.world
    }

    /// What it has counted.
    pub fn stats(&self) -> &RoomStats {
        &self.stats
    }

    /// What it has counted, after which it counts from zero.
    pub fn take_stats(&mut self) -> RoomStats {
        std::mem::take(&mut self.stats)
    }

    fn seat(&mut self, player: &Player) -> Result<EntityId, Reason> {
        if self.game.seats.len() >= self.config.max_players {
            return Err(Reason::Full);
        }
        let entity = self.logic.join(&mut self.game.context(), player)?;
        if self.game.seats.is_taken(entity) || !self.game.world.state(entity).is_some_and(|state| state.owned) {
            tracing::error!(%entity, "the room's logic gave a player an entity that is missing, taken or not owned");
            return Err(Reason::RoomFailed);
        }
        Ok(entity)
    }
}

impl fmt::Debug for Room {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Room").field("world", self.world()).field("players", &self.players()).finish_non_exhaustive()
    }
}
