//! The line between one client and the room, which carries one connection at a time.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use fastrand::Rng;
use portent_client::internal::{Incoming, Transport};
use portent_protocol::Reason;

use super::{
    Arrival, Network,
    lane::{Direction, Lane},
};

pub(crate) struct VirtualLink {
    pub up: Lane,
    pub down: Lane,
    network: Network,
    /// Seeds each connection's lanes.
    seeds: Rng,
    now: Duration,
    /// Counts the connections, so that the room's end can tell a new one from the last.
    connection: u64,
    /// Why the client's end is closed.
    closed: Option<Reason>,
    /// The line is cut, so each attempt to connect fails.
    cut: bool,
}

/// The client's transport. It ignores the times that the client gives it: that clock may drift.
#[derive(Clone)]
pub(crate) struct ClientEnd(Arc<Mutex<VirtualLink>>);

impl VirtualLink {
    pub fn connection(&self) -> u64 {
        self.connection
    }

    pub fn datagram_size(&self) -> usize {
        self.network.datagram_size
    }

    pub fn set_network(&mut self, network: Network) {
        self.network = network;
        self.up.set_network(network);
        self.down.set_network(network);
    }

    pub fn reseed(&mut self, seed: u64) {
        self.seeds.seed(seed);
        self.up.reseed(self.seeds.u64(..));
        self.down.reseed(self.seeds.u64(..));
    }

    /// Loses the connection and all that is under way.
    pub fn cut(&mut self) {
        self.cut = true;
        self.begin_connection();
    }

    pub fn mend(&mut self) {
        self.cut = false;
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.up.next_due().into_iter().chain(self.down.next_due()).min()
    }

    pub fn advance(&mut self, now: Duration) {
        self.now = now;
        self.up.advance(now);
        self.down.advance(now);
    }

    fn begin_connection(&mut self) {
        self.connection += 1;
        self.closed = if self.cut { Some(Reason::Lost) } else { None };
        self.up = Lane::new(Direction::Up, self.network, self.seeds.u64(..), self.now);
        self.down = Lane::new(Direction::Down, self.network, self.seeds.u64(..), self.now);
    }
}

impl ClientEnd {
    pub fn new(network: Network, seed: u64, now: Duration) -> Self {
        let mut seeds = Rng::with_seed(seed);
        let [up, down] =
            [Direction::Up, Direction::Down].map(|direction| Lane::new(direction, network, seeds.u64(..), now));
        Self(Arc::new(Mutex::new(VirtualLink {
            up,
            down,
            network,
            seeds,
            now,
            connection: 0,
            closed: None,
            cut: false,
        })))
    }

    /// The lock is never contended. It is there because a client, and so its transport, is `Send`.
    pub fn link(&self) -> MutexGuard<'_, VirtualLink> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open(&self) -> Option<MutexGuard<'_, VirtualLink>> {
        Some(self.link()).filter(|link| link.closed.is_none())
    }
}

impl Transport for ClientEnd {
    fn poll(&mut self, _: Duration, bytes: &mut Vec<u8>) -> Option<Incoming> {
        let mut link = self.open()?;
        let (incoming, received) = match link.down.receive()? {
            Arrival::Datagram(bytes) => (Incoming::Datagram, bytes),
            Arrival::Control(bytes) => (Incoming::Control, bytes),
            Arrival::Stream(bytes) => (Incoming::Stream, bytes),
            Arrival::Closed(reason) => {
                link.closed = Some(reason);
                return None;
            }
        };
        *bytes = received;
        Some(incoming)
    }

    fn datagram_size(&self) -> usize {
        self.open().map_or(0, |link| link.datagram_size())
    }

    fn send_datagram(&mut self, bytes: &[u8]) {
        if let Some(mut link) = self.open() {
            link.up.send_datagram(bytes);
        }
    }

    fn send_control(&mut self, bytes: &[u8]) -> bool {
        self.open().is_none_or(|mut link| link.up.send_control(bytes))
    }

    fn flush(&mut self, _: Duration) {}

    fn reconnect(&mut self, _: Duration) {
        self.link().begin_connection();
    }

    fn close(&mut self, _: Duration, reason: Reason) {
        if let Some(mut link) = self.open() {
            link.up.close(reason);
            link.closed = Some(reason);
        }
    }

    fn closed(&self) -> Option<(Reason, &str)> {
        self.link().closed.map(|reason| (reason, ""))
    }
}
