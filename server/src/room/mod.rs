//! A room: one world, its players and what each of them is sent, as a state machine over bytes and time.

mod audience;
mod characters;
mod clock;
mod config;
mod connection;
mod fault_log;
mod inbox;
mod logic;
mod outlet;
mod overload;
mod player;
mod publish;
mod record;
mod recording;
mod relevance;
mod roster;
pub(crate) mod saved;
mod slow_work;
mod stats;
mod tick;

use std::{fmt, time::Duration};

use portent_protocol::{
    Hello, Reason, SharedRules,
    internal::{ClientMessage, CommandPacket, OWN, Restoration, SendRate, ServerMessage, Welcome},
};
use portent_sim::{
    Character, EntityId, World,
    internal::{ExtensionKind, RulesInternal, Turn, WorldInternal},
};

#[cfg(feature = "quic")]
pub(crate) use self::clock::BATCH_MAX;
use self::{
    audience::Audience,
    characters::Carrier,
    clock::TickClock,
    connection::PlayerConnection,
    fault_log::FaultLog,
    logic::Game,
    overload::Overload,
    publish::Publisher,
    roster::Member,
    tick::{GameMessage, TickInput, TickOutcome},
};
pub use self::{
    config::{RoomBuilder, RoomConfig},
    logic::{DefaultLogic, RoomContext, RoomLogic, SendError},
    outlet::{Outlet, PeerId},
    player::Player,
    saved::SavedRoom,
    slow_work::{Reply, WorkError, WorkId},
    stats::RoomStats,
    tick::{Probe, RoomInternal},
};
use crate::recording::Recorder;

/// One match: a [`World`], the players in it, and their connections.
///
/// It does no I/O and reads no clock. A transport feeds it what arrives, and calls [`Self::advance`] by the time of
/// [`Self::next_tick`]. Each `now` is the time since one fixed start, and never goes back. A peer that it does not
/// know is ignored.
pub struct Room {
    rules: SharedRules,
    config: RoomConfig,
    /// Which ticks send state.
    send_rate: SendRate,
    logic: Box<dyn RoomLogic>,
    /// The world and the players: all that the logic can reach.
    game: Game,
    /// Turns the world's changes into each player's packets.
    publisher: Publisher,
    /// Spectators and kill-cams.
    audience: Audience,
    /// None unless it is recorded.
    recorder: Option<Box<Recorder>>,
    /// When ticks are due.
    clock: TickClock,
    stats: RoomStats,
    /// How long the room has been over its budget of work.
    overload: Overload,
    fault_log: FaultLog,
    /// Game messages for the next tick. Each sender's rate limit bounds them.
    messages: Vec<GameMessage>,
    /// What went into the last tick. The next one reuses its memory.
    input: TickInput,
    /// What came of the last tick. The next one reuses its memory.
    outcome: TickOutcome,
    /// Scratch space for sorting the players of a tick.
    turns: Vec<Turn>,
    /// Scratch space for the datagram that is being read.
    packet: CommandPacket,
    /// The last time that it was taken up from a saved room.
    restoration: Option<Restoration>,
    /// The ticks for which a restored room still waits for its first player.
    standstill: u64,
    /// Its logic has been told of its end, or must not be.
    is_closed: bool,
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
        if self.game.roster.entity_of_peer(peer).is_some() {
            return Err(Reason::Malformed);
        }
        if self.audience.projector.is_some() {
            return Err(Reason::Full);
        }
        self.settle_roster();
        let existing = self.game.roster.entity_of(player.id());
        let resume = player.resume;
        let entity = match existing {
            Some(entity) => entity,
            None => self.create_player(player)?,
        };
        self.standstill = 0;

        let tick = self.game.world.tick();
        self.game.roster.disconnect(entity, Some(Reason::Displaced), tick);
        let welcome = Welcome {
            rules: self.rules.hash(),
            entity,
            tick,
            next_key: self.game.roster.next_key(entity).max(hello.next_key),
            send_rate: self.send_rate.get(),
            resumed: existing.is_some(),
            resume,
            level: self.game.world.level_fingerprint(),
            restoration: self.restoration,
        };
        self.game.roster.connect(entity, resume, PlayerConnection::new(peer, &welcome, &self.publisher.replicas));
        if hello.rules != Some(welcome.rules) {
            self.game.roster.control.send_rules(peer);
        }
        self.game.roster.control.send([peer], ServerMessage::Welcome(welcome));
        if let Some(member) = self.game.roster.member_mut(entity).filter(|_| existing.is_some()) {
            member.is_known_absent = false;
            let player = member.player.clone();
            self.logic.resumed(&mut self.game.context(), &player, entity);
        }
        Ok(entity)
    }

    /// Takes a datagram from `peer`. One that is malformed, or one too many, ends the connection.
    pub fn handle_datagram(&mut self, peer: PeerId, bytes: &[u8], now: Duration) {
        let batch = self.batch();
        let Some((entity, connection)) = self.game.roster.connection_of_peer(peer) else { return };
        self.stats.datagrams_in += 1;
        self.stats.bytes_in += bytes.len() as u64;
        let tick = self.game.world.tick();
        let schema = self.publisher.replicas.schema();
        let arrival = self.clock.arrival(tick, batch, now);
        match connection.receive(bytes, &mut self.packet, schema, arrival, now) {
            Ok(()) => {
                let wanted = self.packet.ack.resync.iter().map(|&id| if id == OWN { entity } else { id });
                let wanted = wanted.filter(|&id| id == entity || connection.viewer.sees(id));
                self.publisher.dirty.extend(wanted);
            }
            Err(reason) => self.game.roster.disconnect(entity, Some(reason), tick),
        }
    }

    /// Takes a frame of `peer`'s control stream, after the hello. One that is malformed, or one too many, ends the
    /// connection.
    pub fn handle_message(&mut self, peer: PeerId, frame: &[u8], now: Duration) {
        let Some((entity, connection)) = self.game.roster.connection_of_peer(peer) else {
            return self.hear_spectator(peer, frame, now);
        };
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
                self.messages.push(GameMessage { from: entity, bytes: bytes.to_vec() });
                Ok(())
            }
            Ok(ClientMessage::KillCams(wanted)) if connection.messages.take_message(0, now) => {
                connection.wants_kill_cams = wanted;
                Ok(())
            }
            Ok(ClientMessage::Game(_) | ClientMessage::KillCams(_)) => Err(Reason::RateLimit),
            // Only a spectator says these.
            Ok(ClientMessage::Follow(_) | ClientMessage::Seek { .. } | ClientMessage::Speed { .. }) => {
                Err(Reason::Malformed)
            }
            Ok(ClientMessage::RulesProgress { received }) => {
                connection.note_download(received.min(rules_bytes), tick, now)
            }
            Ok(ClientMessage::RulesReady) => connection.note_download(rules_bytes, tick, now),
            Ok(ClientMessage::Goodbye) => {
                self.game.roster.dismiss(entity, Reason::Left, tick);
                Ok(())
            }
            Err(reason) => Err(reason),
        };
        if let Err(reason) = handled {
            self.game.roster.disconnect(entity, Some(reason), tick);
        }
    }

    /// The connection is gone. Its player's entity stays for the grace period.
    pub fn disconnect(&mut self, peer: PeerId, _now: Duration) {
        self.forget_spectator(peer);
        if let Some(entity) = self.game.roster.entity_of_peer(peer) {
            self.game.roster.disconnect(entity, None, self.game.world.tick());
        }
    }

    /// The client closed its connection with [`Reason::Left`], so its player gets no grace period.
    pub fn leave(&mut self, peer: PeerId, now: Duration) {
        self.forget_spectator(peer);
        if let Some(entity) = self.game.roster.entity_of_peer(peer) {
            self.disconnect(peer, now);
            self.game.roster.dismiss(entity, Reason::Left, self.game.world.tick());
        }
    }

    /// When ticks are next due. At a send rate below the tick rate, up to three run together, just before their send.
    pub fn next_tick(&self) -> Duration {
        self.clock.due(self.batch())
    }

    /// Runs the ticks that are due, and returns how many. A room that is behind catches up four, and lets the rest slip.
    /// One that is over its budget of work does not catch up.
    ///
    /// All output goes to `outlet` here. Control messages go even when no tick is due.
    pub fn advance(&mut self, now: Duration, outlet: &mut impl Outlet) -> u32 {
        self.advance_with(now, outlet, &mut ())
    }

    /// Ends the room: its logic's [`end`](RoomLogic::end) runs, and each player is told why and departs with their
    /// character. A room that finishes by itself does this in [`Self::advance`].
    pub fn end(&mut self, reason: Reason, outlet: &mut impl Outlet) {
        self.end_game(reason);
        self.close(reason, outlet);
    }

    /// Has it end in its next advance, as its logic's `finish` would, so that delayed spectators see the rest.
    #[cfg(feature = "quic")]
    pub(crate) fn finish(&mut self) {
        self.game.finished = true;
    }

    /// Ends it for all but its spectators.
    fn end_game(&mut self, reason: Reason) {
        self.game.finished = true;
        if !std::mem::replace(&mut self.is_closed, true) {
            self.flush_recording();
            self.logic.end(&mut self.game.context(), reason);
            self.game.roster.close(reason, |member| member.character(&self.game.world));
        }
    }

    /// Ends the room, and tells each player why. It runs neither the world nor the logic, so it is safe after a panic.
    /// The players depart without their characters.
    pub fn close(&mut self, reason: Reason, outlet: &mut impl Outlet) {
        self.game.finished = true;
        self.is_closed = true;
        self.fault_log.flush(self.rules.rules());
        self.flush_recording();
        self.dismiss_spectators(reason);
        self.game.roster.close(reason, |_| None);
        self.game.roster.control.flush(&self.rules, outlet);
    }

    /// Tells the players that the server stops within `deadline_in`. Play goes on.
    pub fn announce_drain(&mut self, deadline_in: Duration) {
        let millis = u32::try_from(deadline_in.as_millis()).unwrap_or(u32::MAX);
        self.game.roster.broadcast(ServerMessage::Draining { millis });
        self.tell_spectators(ServerMessage::Draining { millis });
    }

    /// The next player who has left for good. The last 4,096 are kept, and all who have a character.
    pub fn poll_departed(&mut self) -> Option<Player> {
        self.game.roster.departed.pop_front()
    }

    /// How many players have an entity here, with or without a connection.
    pub fn players(&self) -> usize {
        self.game.roster.len()
    }

    /// How many players have a connection.
    pub fn connected(&self) -> usize {
        self.game.roster.connected()
    }

    /// Whether the player with this id has an entity here.
    pub fn has_player(&self, id: &str) -> bool {
        self.entity_of(id).is_some()
    }

    /// The entity of the player with this id.
    pub fn entity_of(&self, id: &str) -> Option<EntityId> {
        self.game.roster.entity_of(id)
    }

    /// The character of the player with this id as it is now, if they came with one.
    pub fn character(&self, id: &str) -> Option<Character> {
        self.game.roster.member(id)?.character(&self.game.world)
    }

    /// Whether its logic has [locked](RoomContext::set_locked) it. It is for the caller to send newcomers elsewhere.
    pub fn is_locked(&self) -> bool {
        self.game.locked
    }

    /// Gives the restoration of a room that has no connection yet a number, by which clients tell it from the others.
    /// That is needed only where one saved room may be restored twice. A random number serves.
    pub fn set_restoration_number(&mut self, number: u64) {
        self.restoration = self.restoration.map(|restoration| Restoration { number, ..restoration });
    }

    /// Whether it has ended.
    pub fn is_finished(&self) -> bool {
        self.game.finished
    }

    /// Why it has ended, if it has.
    pub(crate) fn ending(&self) -> Option<Reason> {
        if self.overload.is_lasting(self.rules.rules()) {
            Some(Reason::OverBudget)
        } else if self.game.finished {
            Some(Reason::RoomEnded)
        } else {
            None
        }
    }

    /// Its world, or that of the recording which it plays.
    pub fn world(&self) -> &World {
        self.audience.projector.as_ref().map_or(&self.game.world, |projector| projector.playback.world())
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

    fn new(rules: SharedRules, config: RoomConfig, logic: Box<dyn RoomLogic>, game: Game, now: Duration) -> Self {
        let rate = rules.rules().tick_rate();
        Self {
            send_rate: SendRate::new(config.send_rate, rate),
            publisher: Publisher::new(rules.rules()),
            audience: Audience::new(config.spectator_delay),
            recorder: None,
            clock: TickClock::new(rate, now),
            stats: Default::default(),
            overload: Default::default(),
            fault_log: Default::default(),
            messages: Vec::new(),
            packet: Default::default(),
            input: Default::default(),
            outcome: Default::default(),
            turns: Vec::new(),
            restoration: None,
            standstill: 0,
            is_closed: false,
            rules,
            config,
            logic,
            game,
        }
    }

    /// Asks the logic for a new player's entity, checks the answer, and loads their character into it.
    fn create_player(&mut self, mut player: Player) -> Result<EntityId, Reason> {
        if self.game.roster.len() >= self.config.max_players {
            return Err(Reason::Full);
        }
        let entity = self.logic.join(&mut self.game.context(), &player)?;
        if self.game.roster.contains(entity) || !self.game.world.state(entity).is_some_and(|state| state.owned) {
            tracing::error!(%entity, "the room's logic gave a player an entity that is missing, taken or not owned");
            return Err(Reason::RoomFailed);
        }
        let character = player.character.take();
        let carrier = character.map(|character| Carrier::load(&mut self.game.world, entity, &character, player.id()));
        self.game.roster.insert(entity, Member::new(player, carrier));
        Ok(entity)
    }
}

impl fmt::Debug for Room {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Room").field("world", self.world()).field("players", &self.players()).finish_non_exhaustive()
    }
}
