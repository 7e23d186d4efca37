//! A room on a worker: its seats, its connections, and the wall that keeps its panics in.

use std::{
    collections::HashMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use portent_protocol::{Hello, Reason, SharedRules, internal::ServerMessage};
use tracing::Span;

use super::{
    RoomFactory,
    link::Link,
    packet::Inbound,
    peer::{Peer, Peers},
    schedule::Phase,
};
#[cfg(feature = "admin")]
use crate::inspector::{Journal, Question, Sight};
use crate::{Metrics, Outlet, PeerId, Player, Room, admission::Seat, room::RoomInternal};

/// What may wait for a client that does not read, besides the rules.
const BACKLOG_MAX: usize = 1 << 20;
/// How long the seats of a room that has restarted wait for their players.
const REJOIN_TIME: Duration = Duration::from_secs(15);

pub(super) struct Host {
    pub phase: Phase,
    /// The time under which it is in the schedule.
    pub due: Duration,
    /// The connections that play here.
    pub peers: Vec<PeerId>,
    pub name: Arc<str>,
    /// Names the room in every line that it logs.
    span: Span,
    room: Room,
    rules: SharedRules,
    seats: HashMap<Arc<str>, Arc<Seat>>,
    /// After a restart, when the seats of those who have not come back are freed.
    rejoin_by: Option<Duration>,
    journal: Journal,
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

/// A moment, for connections and for rooms.
#[derive(Clone, Copy)]
pub(super) struct Now {
    pub instant: Instant,
    pub elapsed: Duration,
}

impl Host {
    /// None if the game's code panics.
    pub fn open(factory: &RoomFactory, name: &Arc<str>, seed: u64, phase: Phase, start: Duration) -> Option<Self> {
        let rules = factory.rules();
        let room = contain(name, || factory.open(name, &rules, seed, start))?;
        let room = room.inspect_err(|error| tracing::error!(room = &**name, %error, "a room cannot open")).ok()?;
        tracing::info!(room = &**name, "a room opened");
        Some(Self {
            phase,
            due: Duration::ZERO,
            peers: Vec::new(),
            name: Arc::clone(name),
            span: tracing::error_span!("room", name = &**name),
            room,
            seats: HashMap::new(),
            rejoin_by: None,
            journal: Journal::default(),
            backlog_max: rules.frame().len() + BACKLOG_MAX,
            rules,
            failed: false,
        })
    }

    /// Replaces a room that has been dismissed with a new one, and keeps its seats.
    pub fn restart(&mut self, factory: &RoomFactory, seed: u64, phase: Phase, start: Duration) {
        let Some(new) = Self::open(factory, &self.name, seed, phase, start) else {
            (self.phase, self.failed) = (phase, true);
            return;
        };
        let old = std::mem::replace(self, new);
        (self.seats, self.rejoin_by) = (old.seats, Some(start + REJOIN_TIME));
        contain(&self.name, || drop(old.room));
    }

    pub fn runs(&self, rules: &SharedRules) -> bool {
        self.rules.hash() == rules.hash()
    }

    pub fn rules(&self) -> &SharedRules {
        &self.rules
    }

    pub fn has_players(&self) -> bool {
        self.room.players() > 0
    }

    /// Explaining a value runs the game's hooks, which may panic. They only read, so the room goes on.
    #[cfg(feature = "admin")]
    pub fn show(&mut self, now: Now, newest: &SharedRules, question: &mut Question) {
        let (outdated, players) = (!self.runs(newest), &mut self.seats.keys().map(|player| &**player));
        let sight = Sight { name: &self.name, room: &self.room, outdated, players, journal: &mut self.journal };
        contain(&self.name, || question.consider(sight, now.elapsed));
    }

    pub fn join(&mut self, now: Now, peer: PeerId, seat: Arc<Seat>, hello: &Hello) -> Result<(), Reason> {
        let player = Player::new(&*seat.player).with_resume(seat.ticket);
        self.guard(|room| room.join(peer, player, hello, now.elapsed)).unwrap_or(Err(Reason::RoomFailed))?;
        self.seats.insert(Arc::clone(&seat.player), seat);
        self.peers.push(peer);
        Ok(())
    }

    /// Reads a player's packet. The answer rides on the next tick's state.
    pub fn receive(&mut self, peer: &mut Peer, (came, packet): (Now, Inbound)) {
        peer.link.receive(came.instant, packet);
        self.listen(came, peer);
    }

    /// Gives the room what a player has sent.
    pub fn listen(&mut self, now: Now, Peer { id, link, .. }: &mut Peer) {
        self.guard(|room| {
            while let Some(datagram) = link.next_datagram() {
                room.handle_datagram(*id, &datagram, now.elapsed);
            }
            while let Some(frame) = link.next_frame() {
                room.handle_message(*id, frame, now.elapsed);
            }
        });
    }

    /// Reads the packets that have waited for the tick.
    pub fn catch_up(&mut self, peers: &mut Peers) {
        for index in 0..self.peers.len() {
            if let Some(peer) = peers.playing(self.peers[index])
                && let Some(packet) = peer.unread.take()
            {
                self.receive(peer, packet);
            }
        }
    }

    /// Runs the ticks that are due, and says how many there were. What the room says is queued on the links.
    pub fn advance(&mut self, now: Now, peers: &mut Peers, metrics: &mut Metrics) -> u32 {
        let mut outlet = Links { now: now.instant, backlog_max: self.backlog_max, peers, metrics };
        let mut journal = std::mem::take(&mut self.journal);
        #[cfg(feature = "admin")]
        journal.expire(now.elapsed);
        let ticks = self.guard(|room| room.advance_with(now.elapsed, &mut outlet, &mut journal));
        self.journal = journal;
        if self.rejoin_by.take_if(|deadline| *deadline <= now.elapsed).is_some() {
            self.seats.retain(|player, _| self.room.has_player(player));
        }
        while let Some(player) = self.room.poll_departed() {
            // A player may have come back since.
            if !self.room.has_player(player.id()) {
                self.seats.remove(player.id());
            }
        }
        ticks.unwrap_or(0)
    }

    /// Tells the room that a connection has ended. The caller takes it out of `peers`.
    pub fn disconnect(&mut self, now: Now, peer: PeerId, reason: Reason) {
        self.guard(|room| match reason {
            // A close may overtake the goodbye before it, and means the same.
            Reason::Left => room.leave(peer, now.elapsed),
            _ => room.disconnect(peer, now.elapsed),
        });
    }

    pub fn announce_drain(&mut self, within: Duration) {
        self.guard(|room| room.announce_drain(within));
    }

    /// Tells one who has joined since the announcement.
    pub fn repeat_drain(&self, peer: &mut Peer, within: Duration) {
        let mut frame = Vec::new();
        ServerMessage::Draining { millis: within.as_millis().try_into().unwrap_or(u32::MAX) }.write(&mut frame);
        peer.link.send_control(&frame, self.backlog_max);
    }

    /// Says goodbye to every player.
    pub fn dismiss(&mut self, now: Now, reason: Reason, peers: &mut Peers, metrics: &mut Metrics) {
        let mut outlet = Links { now: now.instant, backlog_max: self.backlog_max, peers, metrics };
        let _entered = self.span.enter();
        contain(&self.name, || self.room.close(reason, &mut outlet));
        // After a panic the room may have lost track of some.
        self.peers.iter().for_each(|&peer| outlet.close(peer, reason));
    }

    /// Why the room is over, if it is.
    pub fn outcome(&self) -> Option<Reason> {
        if self.failed {
            return Some(Reason::RoomFailed);
        }
        self.room.ending().or_else(|| self.seats.is_empty().then_some(Reason::RoomEnded))
    }

    pub fn next_tick(&self) -> Duration {
        self.room.next_tick()
    }

    pub fn collect(&mut self, metrics: &mut Metrics) {
        metrics.add_room(&self.room.take_stats());
    }

    pub fn close(mut self, reason: Reason, metrics: &mut Metrics) {
        tracing::info!(room = &*self.name, reason = reason.code(), "a room closed");
        self.collect(metrics);
        metrics.rooms_over_budget += u64::from(reason == Reason::OverBudget);
        metrics.room_panics += u64::from(self.failed);
        contain(&self.name, || drop(self.room)); // The game's destructors are the game's code too.
    }

    fn guard<T>(&mut self, call: impl FnOnce(&mut Room) -> T) -> Option<T> {
        let _entered = self.span.enter();
        let result = if self.failed { None } else { contain(&self.name, || call(&mut self.room)) };
        self.failed = result.is_none();
        result
    }
}

/// Rooms share nothing that they can change, so one that is never used again leaves nothing broken behind.
fn contain<T>(room: &str, call: impl FnOnce() -> T) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(call)).inspect_err(|panic| {
        let message = panic.downcast_ref::<&str>().copied().or_else(|| Some(panic.downcast_ref::<String>()?));
        tracing::error!(room, panic = message, "a room panicked");
    });
    result.ok()
}

/// The worker's links, as a room sees them.
struct Links<'a> {
    now: Instant,
    backlog_max: usize,
    peers: &'a mut Peers,
    metrics: &'a mut Metrics,
}

impl Links<'_> {
    fn with<T: Default>(&mut self, peer: PeerId, call: impl FnOnce(&mut Link) -> T) -> T {
        self.peers.playing(peer).map(|peer| call(&mut peer.link)).unwrap_or_default()
    }
}

impl Outlet for Links<'_> {
    fn datagram_size(&mut self, peer: PeerId) -> usize {
        self.with(peer, Link::datagram_size)
    }

    fn allowance(&mut self, peer: PeerId) -> usize {
        let now = self.now;
        self.with(peer, |link| link.allowance(now))
    }

    fn datagram(&mut self, peer: PeerId, bytes: &[u8]) {
        let taken = self.with(peer, |link| link.send_datagram(bytes));
        self.metrics.packets_dropped += u64::from(!taken);
    }

    fn control(&mut self, peer: PeerId, bytes: &[u8]) {
        let backlog_max = self.backlog_max;
        self.with(peer, |link| link.send_control(bytes, backlog_max));
    }

    fn stream(&mut self, peer: PeerId, bytes: &[u8]) -> bool {
        self.with(peer, |link| link.send_stream(bytes))
    }

    fn close(&mut self, peer: PeerId, reason: Reason) {
        self.with(peer, |link| link.end(reason));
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
        let (config, extensions) = Default::default();
        let logic: LogicFactory = Box::new(|_| Box::new(DefaultLogic));
        let factory = RoomFactory { rules: Mutex::new(rules), config, extensions, level: None, logic };
        let mut frames = FrameReader::for_server();
        frames.push(&HelloData::default().frame()).unwrap();
        let hello = Hello::decode(frames.next_frame().unwrap().unwrap()).unwrap();
        let (directory, at) = (Directory::new(1, 10, 10), |elapsed| Now { instant: Instant::now(), elapsed });

        let seat = directory.seat_anonymous([1; 16], &[]).unwrap();
        let mut host = Host::open(&factory, &seat.room_name, 0, phase, start).unwrap();
        host.join(at(start), PeerId::new(1), seat, &hello).unwrap();
        host.restart(&factory, 0, phase, start);
        for (time, seated, outcome) in [(REJOIN_TIME / 2, true, None), (REJOIN_TIME, false, Some(Reason::RoomEnded))] {
            host.advance(at(start + time), &mut Peers::new(), &mut Metrics::default());
            assert_eq!((directory.resume([1; 16]).is_some(), host.outcome()), (seated, outcome));
        }
    }
}
