//! A room on a worker: its seats and its connections. A panic in it ends that room alone.

use std::{
    collections::HashMap,
    error::Error,
    sync::Arc,
    time::{Duration, Instant},
};

use portent_protocol::{Hello, Reason, SharedRules, internal::ServerMessage};
use portent_sim::internal::prefetch;

use super::{
    RoomFactory,
    connection::QuicConnection,
    peer::{Peer, Peers, WaitingPacket},
    room_scope::RoomScope,
    schedule::Phase,
};
#[cfg(feature = "admin")]
use crate::inspector::{Journal, Question, RoomView};
use crate::{
    Metrics, Outlet, PeerId, Player, Recording, ReplayError, Room, SavedRoom,
    admission::Seat,
    recording::Tape,
    room::RoomInternal,
    storage::{ClaimedCharacter, RoomStorage},
};

/// What may wait for a client that does not read, besides the rules. That is 64 game messages of the largest size.
const BACKLOG_MAX: usize = 1 << 20;
/// How long the seats of a room that has restarted wait for their players: time for several attempts to reconnect.
const REJOIN_TIME: Duration = Duration::from_secs(15);

pub(super) struct Host {
    /// Its place in the worker's period.
    pub phase: Phase,
    /// The time under which it is in the schedule.
    pub due: Duration,
    /// The connections that play here.
    pub peers: Vec<PeerId>,
    /// Its name, for its log lines and its panics.
    pub scope: RoomScope,
    room: Room,
    /// The rules that it opened with.
    rules: SharedRules,
    /// By the player's id. While a seat is held here, its player can come back.
    seats: HashMap<Arc<str>, Arc<Seat>>,
    spectators: HashMap<PeerId, Arc<Seat>>,
    /// None unless it is recorded.
    tape: Option<Tape>,
    /// After a restart, when the seats of those who have not come back are freed.
    rejoin_by: Option<Duration>,
    /// Its latest verdicts, for the inspector.
    journal: Journal,
    /// None if the server has neither a state folder nor a store.
    storage: Option<Box<RoomStorage>>,
    /// The bytes that may wait for one client.
    backlog_max: usize,
    /// It has panicked, and its state cannot be trusted.
    failed: bool,
}

/// Without the inspector there is nothing to record.
#[cfg(not(feature = "admin"))]
#[derive(Default)]
struct Journal {}

#[cfg(not(feature = "admin"))]
impl crate::room::Probe for Journal {}

/// One moment, in the form that quinn takes and in the form that a room takes.
#[derive(Clone, Copy)]
pub(super) struct Now {
    pub instant: Instant,
    /// Since the server started.
    pub elapsed: Duration,
}

impl Host {
    /// None if the game's code panics, or the rules cannot run.
    pub fn open(
        factory: &RoomFactory,
        scope: RoomScope,
        kind: &str,
        seed: u64,
        phase: Phase,
        start: Duration,
    ) -> Option<Self> {
        let rules = factory.rules().for_room_kind(kind)?.clone();
        let name = scope.name();
        let opened = scope.run(|| {
            let room = factory.open(name, &rules, seed, start);
            match &room {
                Ok(_) => tracing::info!(room = name, "a room opened"),
                Err(error) => tracing::error!(room = name, %error, "a room cannot open"),
            }
            room
        });
        Some(Self::new(opened?.ok()?, rules, scope, phase).taped(factory))
    }

    /// Takes a room up again. `number` must differ from that of every earlier restoration.
    pub fn restore(
        factory: &RoomFactory,
        scope: RoomScope,
        saved: &SavedRoom,
        number: u64,
        phase: Phase,
        start: Duration,
    ) -> Result<Self, Box<dyn Error>> {
        let kind = saved.room_kind();
        let rules = factory.rules().for_room_kind(kind).cloned();
        let rules = rules.ok_or_else(|| format!("the game has no room of the kind {kind:?}"))?;
        let name = scope.name();
        let (mut room, missing) = scope.run(|| factory.restore(name, &rules, saved, start)).ok_or("it panicked")??;
        room.set_restoration_number(number);
        tracing::info!(room = name, tick = saved.tick().get(), players = room.players(), "a room is restored");
        if !missing.is_empty() {
            let missing = missing.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            tracing::warn!(room = name, missing, "the rules lack a part of a restored room, which is left out");
        }
        Ok(Self::new(room, rules, scope, phase).taped(factory))
    }

    /// One that plays a recording.
    pub fn replay(
        factory: &RoomFactory,
        scope: RoomScope,
        recording: &Recording,
        phase: Phase,
        start: Duration,
    ) -> Result<Self, ReplayError> {
        let (room, rules) = factory.replay(recording, start)?;
        Ok(Self::new(room, rules, scope, phase))
    }

    fn taped(mut self, factory: &RoomFactory) -> Self {
        self.tape = factory.recordings.as_ref().zip(self.room.recorder()).map(|(all, recorder)| all.tape(recorder));
        self
    }

    fn pass_recording_on(&mut self) {
        if let Some((tape, recorder)) = self.tape.as_ref().zip(self.room.recorder()) {
            tape.take_from(recorder);
        }
    }

    fn new(room: Room, rules: SharedRules, scope: RoomScope, phase: Phase) -> Self {
        Self {
            phase,
            due: Duration::ZERO,
            peers: Vec::new(),
            scope,
            room,
            seats: HashMap::new(),
            spectators: HashMap::new(),
            tape: None,
            rejoin_by: None,
            journal: Journal::default(),
            storage: None,
            backlog_max: rules.frame().len() + BACKLOG_MAX,
            rules,
            failed: false,
        }
    }

    pub fn with_seats(self, seats: Vec<Arc<Seat>>) -> Self {
        Self { seats: seats.into_iter().map(|seat| (Arc::clone(&seat.player), seat)).collect(), ..self }
    }

    pub fn with_storage(self, storage: Option<RoomStorage>) -> Self {
        Self { storage: storage.map(Box::new), ..self }
    }

    /// Replaces a room that has been dismissed with a new one, and keeps its seats.
    pub fn restart(
        &mut self,
        factory: &RoomFactory,
        seed: u64,
        phase: Phase,
        start: Duration,
        storage: Option<RoomStorage>,
    ) {
        self.end_storage();
        let Some(new) = Self::open(factory, self.scope.clone(), self.rules.rules().room_kind(), seed, phase, start)
        else {
            self.phase = phase;
            self.failed = true;
            return;
        };
        let old = std::mem::replace(self, new.with_storage(storage));
        self.seats = old.seats;
        self.rejoin_by = Some(start + REJOIN_TIME);
        self.scope.run(|| drop(old.room));
    }

    /// A room of a kind that the rules no longer have goes on as it is.
    pub fn runs(&self, rules: &SharedRules) -> bool {
        rules.for_room_kind(self.rules.rules().room_kind()).is_none_or(|rules| self.rules.hash() == rules.hash())
    }

    pub fn rules(&self) -> &SharedRules {
        &self.rules
    }

    pub fn spectators(&self) -> usize {
        self.spectators.len()
    }

    pub fn has_players(&self) -> bool {
        self.room.players() > 0
    }

    /// Explaining a value runs the game's hooks, which may panic. They only read, so the room goes on.
    #[cfg(feature = "admin")]
    pub fn show(&mut self, now: Now, newest: &SharedRules, question: &mut Question) {
        let outdated = !self.runs(newest);
        let players = &mut self.seats.keys().map(|player| &**player);
        let view =
            RoomView { name: self.scope.name(), room: &mut self.room, outdated, players, journal: &mut self.journal };
        self.scope.run(|| question.consider(view, now.elapsed));
    }

    /// Whether the player would resume, were they to join now. First those go whose time is up.
    pub fn keeps_place_for(&mut self, player: &str) -> bool {
        self.guard(Room::settle_roster);
        self.note_departures();
        self.room.has_player(player)
    }

    pub fn join(
        &mut self,
        now: Now,
        peer: PeerId,
        seat: Arc<Seat>,
        hello: &Hello,
        character: Option<ClaimedCharacter>,
    ) -> Result<(), Reason> {
        if seat.is_spectator {
            self.guard(|room| room.spectate(peer, hello)).unwrap_or(Err(Reason::RoomFailed))?;
            self.spectators.insert(peer, seat);
            self.peers.push(peer);
            return Ok(());
        }
        if !self.keeps_place_for(&seat.player) && seat.is_anonymous() && self.room.is_locked() && self.has_players() {
            return Err(Reason::Full);
        }
        let mut player = Player::new(&*seat.player).with_resume(seat.ticket);
        for (name, value) in &seat.claims {
            player = player.with_claim(name, value);
        }
        let (claim, character) = character.map(|claimed| (claimed.claim, claimed.character)).unzip();
        if let Some(character) = character {
            player = player.with_character(character);
        }
        self.guard(|room| room.join(peer, player, hello, now.elapsed)).unwrap_or(Err(Reason::RoomFailed))?;
        if let Some(storage) = &mut self.storage {
            storage.note_join(claim);
        }
        self.seats.insert(Arc::clone(&seat.player), seat);
        self.peers.push(peer);
        Ok(())
    }

    /// Reads a player's packet. The answer goes with the next tick's state.
    pub fn receive(&mut self, peer: &mut Peer, WaitingPacket { arrived, packet }: WaitingPacket) {
        peer.connection.receive(arrived.instant, packet);
        self.forward_input(arrived, peer);
    }

    /// Gives the room the datagrams and messages that a player's connection has read.
    pub fn forward_input(&mut self, now: Now, peer: &mut Peer) {
        if self.failed {
            return;
        }
        let result = self.scope.run_without_span(|| {
            while let Some(datagram) = peer.connection.next_datagram() {
                self.room.handle_datagram(peer.id, &datagram, now.elapsed);
            }
            while let Some(frame) = peer.connection.next_frame() {
                self.room.handle_message(peer.id, frame, now.elapsed);
            }
        });
        self.failed = result.is_none();
    }

    /// Reads the packets that have waited for the tick.
    pub fn read_waiting_packets(&mut self, peers: &mut Peers) {
        prefetch(self);
        if let Some(&first) = self.peers.first() {
            peers.prefetch(first);
        }
        self.room.prefetch();
        for index in 0..self.peers.len() {
            if let Some(&next) = self.peers.get(index + 1) {
                peers.prefetch(next);
            }
            if let Some(peer) = peers.playing(self.peers[index])
                && let Some(packet) = peer.waiting_packet.take()
            {
                self.receive(peer, packet);
            }
        }
    }

    /// Runs the ticks that are due, and says how many there were. What the room says is queued on the connections.
    pub fn advance(&mut self, now: Now, peers: &mut Peers, metrics: &mut Metrics) -> u32 {
        let mut outlet = PeerOutlet { now: now.instant, backlog_max: self.backlog_max, peers, metrics };
        let mut journal = std::mem::take(&mut self.journal);
        #[cfg(feature = "admin")]
        journal.expire(now.elapsed);
        let ticks = self.guard(|room| room.advance_with(now.elapsed, &mut outlet, &mut journal));
        self.journal = journal;
        if self.rejoin_by.take_if(|deadline| *deadline <= now.elapsed).is_some() {
            self.seats.retain(|player, _| self.room.has_player(player));
        }
        self.note_departures();
        let ticks = ticks.unwrap_or(0);
        if ticks > 0 && !self.room.is_finished() {
            self.with_room_storage(|storage, room| storage.after_ticks(room, now.elapsed));
        }
        // Characters do not wait for the spectators to catch up.
        if self.room.is_still_watched() {
            self.end_storage();
        } else if self.seats.is_empty() && !self.spectators.is_empty() {
            self.room.finish();
        }
        self.pass_recording_on();
        ticks
    }

    fn note_departures(&mut self) {
        while let Some(player) = self.room.poll_departed() {
            if let Some(storage) = &mut self.storage {
                storage.note_departure(&player);
            }
            // A player may have come back since.
            if !self.room.has_player(player.id()) {
                self.seats.remove(player.id());
            }
        }
    }

    /// Takes the room's last checkpoint in this process. From then on, closing it does not end it.
    pub fn hand_over(&mut self, now: Now) {
        self.with_room_storage(|storage, room| storage.hand_over(room, now.elapsed));
        self.storage.take_if(|_| !self.failed);
    }

    /// A snapshot runs the logic's `save`, which may panic.
    fn with_room_storage(&mut self, call: impl FnOnce(&mut RoomStorage, &Room)) {
        if let Some(storage) = self.storage.as_mut().filter(|_| !self.failed) {
            self.failed = self.scope.run_without_span(|| call(storage, &self.room)).is_none();
        }
    }

    /// Has the characters of a room that has been dismissed saved, and its checkpoints removed.
    fn end_storage(&mut self) {
        let Some(mut storage) = self.storage.take() else { return };
        if self.failed {
            return storage.end_as_last_seen();
        }
        while let Some(player) = self.room.poll_departed() {
            storage.note_departure(&player);
        }
        storage.end();
    }

    /// Tells the room that a connection has ended. The caller takes it out of `peers`.
    pub fn disconnect(&mut self, now: Now, peer: PeerId, reason: Reason) {
        self.spectators.remove(&peer);
        self.guard(|room| match reason {
            // A close may overtake the goodbye before it, and means the same.
            Reason::Left => room.leave(peer, now.elapsed),
            _ => room.disconnect(peer, now.elapsed),
        });
    }

    pub fn announce_drain(&mut self, within: Duration) {
        self.guard(|room| room.announce_drain(within));
    }

    /// Tells a player who has joined since the drain was announced.
    pub fn repeat_drain(&self, peer: &mut Peer, within: Duration) {
        let mut frame = Vec::new();
        ServerMessage::Draining { millis: within.as_millis().try_into().unwrap_or(u32::MAX) }.write(&mut frame);
        peer.connection.send_control(&frame, self.backlog_max);
    }

    /// Ends the room, unless it is handed over, and says goodbye to every player.
    pub fn dismiss(&mut self, now: Now, reason: Reason, peers: &mut Peers, metrics: &mut Metrics) {
        let mut outlet = PeerOutlet { now: now.instant, backlog_max: self.backlog_max, peers, metrics };
        if reason != Reason::HandedOver {
            self.guard(|room| room.end(reason, &mut outlet));
        }
        self.scope.run(|| self.room.close(reason, &mut outlet));
        self.pass_recording_on();
        // After a panic the room may have lost track of some.
        for &peer in &self.peers {
            outlet.close(peer, reason);
        }
    }

    /// Why the room is over, if it is.
    pub fn outcome(&self) -> Option<Reason> {
        if self.failed {
            return Some(Reason::RoomFailed);
        }
        if self.storage.as_ref().is_some_and(|storage| storage.has_lost_claim()) {
            return Some(Reason::ClaimLost);
        }
        match self.room.ending() {
            Some(_) if self.room.is_still_watched() => None,
            None if self.seats.is_empty() => Some(Reason::RoomEnded),
            ending => ending,
        }
    }

    pub fn next_tick(&self) -> Duration {
        self.room.next_tick()
    }

    pub fn collect(&mut self, metrics: &mut Metrics) {
        metrics.add_room(&self.room.take_stats());
    }

    pub fn close(mut self, reason: Reason, metrics: &mut Metrics) {
        self.collect(metrics);
        self.end_storage();
        let _entered = self.scope.enter();
        tracing::info!(room = self.scope.name(), reason = reason.code(), "a room closed");
        metrics.rooms_over_budget += u64::from(reason == Reason::OverBudget);
        metrics.room_panics += u64::from(self.failed);
        self.scope.run(|| drop(self.room)); // The game's destructors are the game's code too.
    }

    /// Calls the room, unless it has failed. None if it has, or does so now.
    fn guard<T>(&mut self, call: impl FnOnce(&mut Room) -> T) -> Option<T> {
        if self.failed {
            return None;
        }
        let result = self.scope.run(|| call(&mut self.room));
        self.failed = result.is_none();
        result
    }
}

/// The worker's connections, as a room sees them.
struct PeerOutlet<'a> {
    now: Instant,
    backlog_max: usize,
    peers: &'a mut Peers,
    metrics: &'a mut Metrics,
}

impl PeerOutlet<'_> {
    fn with<T: Default>(&mut self, peer: PeerId, call: impl FnOnce(&mut QuicConnection) -> T) -> T {
        self.peers.playing(peer).map(|peer| call(&mut peer.connection)).unwrap_or_default()
    }
}

impl Outlet for PeerOutlet<'_> {
    fn datagram_size(&mut self, peer: PeerId) -> usize {
        self.with(peer, QuicConnection::datagram_size)
    }

    fn allowance(&mut self, peer: PeerId) -> usize {
        let now = self.now;
        self.with(peer, |connection| connection.allowance(now))
    }

    fn datagram(&mut self, peer: PeerId, bytes: &[u8]) {
        let taken = self.with(peer, |connection| connection.send_datagram(bytes));
        self.metrics.packets_dropped += u64::from(!taken);
    }

    fn control(&mut self, peer: PeerId, bytes: &[u8]) {
        let backlog_max = self.backlog_max;
        self.with(peer, |connection| connection.send_control(bytes, backlog_max));
    }

    fn stream(&mut self, peer: PeerId, bytes: &[u8]) -> bool {
        self.with(peer, |connection| connection.send_stream(bytes))
    }

    fn close(&mut self, peer: PeerId, reason: Reason) {
        self.with(peer, |connection| connection.end(reason));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use portent_protocol::{FrameReader, internal::HelloData};

    use super::*;
    use crate::{
        DefaultLogic,
        admission::Directory,
        quic::{LogicFactory, schedule::Schedule},
    };

    #[test]
    fn a_restarted_room_keeps_its_seats_for_a_while_and_ends_if_nobody_comes_back() {
        let rules = SharedRules::new(&portent_content::arena()).unwrap();
        let (phase, start) = Schedule::new(rules.rules().tick_rate(), None, 0.0).take_phase(Duration::ZERO);
        let logic: LogicFactory = Box::new(|_| Box::new(DefaultLogic));
        let factory = RoomFactory {
            rules: Mutex::new(rules),
            config: Default::default(),
            extensions: Default::default(),
            level: None,
            recordings: None,
            logic,
        };
        let mut frames = FrameReader::for_server();
        frames.push(&HelloData::default().frame()).unwrap();
        let hello = Hello::decode(frames.next_frame().unwrap().unwrap()).unwrap();
        let directory = Directory::new(1, 10, 10, 0);
        let at = |elapsed| Now { instant: Instant::now(), elapsed };

        let seat = directory.seat_anonymous([1; 16], &[]).unwrap();
        let mut host = Host::open(&factory, RoomScope::new(&seat.room_name), "", 0, phase, start).unwrap();
        host.join(at(start), PeerId::new(1), seat, &hello, None).unwrap();
        host.restart(&factory, 0, phase, start, None);
        for (time, seated, outcome) in [(REJOIN_TIME / 2, true, None), (REJOIN_TIME, false, Some(Reason::RoomEnded))] {
            host.advance(at(start + time), &mut Peers::new(), &mut Metrics::default());
            assert_eq!((directory.resume([1; 16]).is_some(), host.outcome()), (seated, outcome));
        }
    }
}
