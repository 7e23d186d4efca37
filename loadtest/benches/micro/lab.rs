//! A real room and real clients, whose turns can be timed apart. Time is virtual, and no packet is lost.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{Arc, Mutex},
    time::Duration,
};

use portent_client::{
    Client, Status,
    internal::{BuilderInternal, ClientInternal, Incoming, Transport},
};
use portent_protocol::{FrameReader, Hello, Reason, SharedRules};
use portent_server::{Outlet, PeerId, Player, Room, RoomConfig, RoomLogic};
use portent_sim::Rules;

const DATAGRAM: usize = 1162;
/// Long enough for every clock to have found its lead.
const SETTLING_TICKS: u32 = 150;

pub struct Lab {
    pub room: Room,
    pub clients: Vec<Client>,
    now: Duration,
    lines: Vec<Arc<Mutex<Line>>>,
    /// Of the way down. The way up takes until the room's next turn.
    delay: Duration,
    /// What the room is about to be given, and what it has just said.
    commands: Vec<(PeerId, Vec<u8>)>,
    said: Said,
}

#[derive(Default)]
struct Line {
    control: Vec<u8>,
    up: Vec<Vec<u8>>,
    down: VecDeque<(Duration, Incoming, Vec<u8>)>,
}

#[derive(Default)]
struct Said {
    messages: Vec<(PeerId, Incoming, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Lab {
    /// Returns once all are playing. `play` is what each player does before each update.
    pub fn new(rules: &Rules, logic: impl RoomLogic, players: usize, delay: Duration, play: fn(&mut Client)) -> Self {
        let mut config = RoomConfig::default();
        config.max_players = players;
        let builder = Room::builder(&SharedRules::new(rules).unwrap()).config(config).logic(logic);
        let mut room = builder.build(Duration::ZERO).unwrap();
        let lines: Vec<Arc<Mutex<Line>>> = (0..players).map(|_| Arc::default()).collect();
        let clients = (0..).zip(&lines).map(|(number, line)| {
            let mut client = Client::builder().over(Box::new(Plug(Arc::clone(line))));
            client.update_at(Duration::ZERO);
            let mut frames = FrameReader::for_server();
            frames.push(&line.lock().unwrap().control).unwrap();
            let hello = Hello::decode(frames.next_frame().unwrap().unwrap()).unwrap();
            room.join(PeerId::new(number), Player::new(number.to_string()), &hello, Duration::ZERO).unwrap();
            client
        });
        let clients = clients.collect();
        let (now, commands, said) = Default::default();
        let mut lab = Self { room, clients, now, lines, delay, commands, said };
        for _ in 0..SETTLING_TICKS {
            lab.run_room();
            lab.deliver();
            lab.run_clients(play);
            lab.collect();
        }
        lab.check();
        lab
    }

    /// Reads the commands, runs one tick and sends its state.
    pub fn run_room(&mut self) {
        self.commands.iter().for_each(|(peer, bytes)| self.room.handle_datagram(*peer, bytes, self.now));
        self.now = self.room.next_tick();
        self.room.advance(self.now, &mut self.said);
    }

    pub fn deliver(&mut self) {
        for (peer, kind, range) in self.said.messages.drain(..) {
            let message = (self.now + self.delay, kind, self.said.bytes[range].to_vec());
            self.lines[peer.get() as usize].lock().unwrap().down.push_back(message);
        }
        self.said.bytes.clear();
    }

    pub fn run_clients(&mut self, play: fn(&mut Client)) {
        for client in &mut self.clients {
            play(client);
            client.update_at(self.now);
            client.events().for_each(drop);
        }
    }

    pub fn collect(&mut self) {
        self.commands.clear();
        for (number, line) in (0..).zip(&self.lines) {
            self.commands.extend(line.lock().unwrap().up.drain(..).map(|bytes| (PeerId::new(number), bytes)));
        }
    }

    /// A figure means nothing unless the game went on.
    pub fn check(&self) {
        assert!(self.clients.iter().all(|client| client.status() == Status::Playing && client.stats().diverged == 0));
    }
}

impl Said {
    fn push(&mut self, peer: PeerId, kind: Incoming, bytes: &[u8]) {
        self.messages.push((peer, kind, self.bytes.len()..self.bytes.len() + bytes.len()));
        self.bytes.extend_from_slice(bytes);
    }
}

impl Outlet for Said {
    fn datagram_size(&mut self, _: PeerId) -> usize {
        DATAGRAM
    }

    fn allowance(&mut self, _: PeerId) -> usize {
        usize::MAX
    }

    fn datagram(&mut self, peer: PeerId, bytes: &[u8]) {
        self.push(peer, Incoming::Datagram, bytes);
    }

    fn control(&mut self, peer: PeerId, bytes: &[u8]) {
        self.push(peer, Incoming::Control, bytes);
    }

    fn stream(&mut self, _: PeerId, _: &[u8]) -> bool {
        unreachable!("the arena's entities fit in a datagram")
    }

    fn close(&mut self, _: PeerId, reason: Reason) {
        panic!("the room dropped a player: {reason}");
    }
}

struct Plug(Arc<Mutex<Line>>);

impl Transport for Plug {
    fn poll(&mut self, now: Duration, bytes: &mut Vec<u8>) -> Option<Incoming> {
        let (_, kind, message) = self.0.lock().unwrap().down.pop_front_if(|message| message.0 <= now)?;
        *bytes = message;
        Some(kind)
    }

    fn datagram_size(&self) -> usize {
        DATAGRAM
    }

    fn send_datagram(&mut self, bytes: &[u8]) {
        self.0.lock().unwrap().up.push(bytes.to_vec());
    }

    fn send_control(&mut self, bytes: &[u8]) -> bool {
        self.0.lock().unwrap().control.extend_from_slice(bytes);
        true
    }

    fn flush(&mut self, _: Duration) {}

    fn reconnect(&mut self, _: Duration) {
        panic!("a client lost its room");
    }

    fn close(&mut self, _: Duration, _: Reason) {}

    fn closed(&self) -> Option<(Reason, &str)> {
        None
    }
}
