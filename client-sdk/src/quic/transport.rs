//! The client's [`Transport`]: one QUIC connection after another, over a wire.

use std::{
    io, mem,
    time::{Duration, Instant},
};

use bytes::BytesMut;
use portent_protocol::Reason;

use super::{
    Conditioner, Destination, LinkConditions,
    connection::{Connection, Ending},
    streams::Streams,
};
use crate::transport::{Incoming, Transport};

/// Packets taken from the wire in one update, so that a flood cannot keep the game's frame from ending.
const PACKETS_PER_UPDATE: usize = 2048;

/// Carries packets between one client and its server: a UDP socket, a share of one, or a test's own network.
pub trait Wire: Send + Sync {
    /// Whether packets can be sent yet. An error ends this attempt to connect.
    fn poll_open(&mut self) -> io::Result<bool> {
        Ok(true)
    }

    /// Forgets the way to the server, so that the next connection finds it anew.
    fn reset(&mut self) {}

    /// A number that [`route_of`](super::route_of) finds in each packet for this client, so that many clients can share
    /// a socket.
    fn route(&self) -> u32 {
        0
    }

    /// Sends a packet, or loses it.
    fn send(&mut self, packet: &[u8]);

    /// The next packet from the server.
    fn receive(&mut self) -> Option<BytesMut>;
}

/// QUIC over any [`Wire`]. It keeps no time but what it is given, so it runs on a virtual clock too.
pub struct QuicTransport {
    destination: Destination,
    link: Link,
    stage: Stage,
    seed: Option<u64>,
    /// QUIC counts in instants, but only ever subtracts them: any one will do for the client's zero.
    epoch: Instant,
    now: Duration,
}

#[expect(clippy::large_enum_variant, reason = "there is one for each client, and it is nearly always the large one")]
enum Stage {
    /// The wire is not open yet.
    Waiting(Streams),
    Started(Connection),
    Failed(Ending),
}

impl QuicTransport {
    /// Connects from the first update on.
    pub fn new(destination: Destination, wire: Box<dyn Wire>) -> Self {
        Self {
            destination,
            link: Link { wire, conditioners: None, budget: PACKETS_PER_UPDATE },
            stage: Stage::Waiting(Streams::default()),
            seed: None,
            epoch: Instant::now(),
            now: Duration::ZERO,
        }
    }

    /// Makes QUIC's own choices repeatable, for tests. The keys stay random.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Notes the time, and starts the handshake as soon as the wire is open.
    fn advance(&mut self, now: Duration) -> Instant {
        self.now = self.now.max(now);
        let instant = self.epoch + self.now;
        if let Stage::Waiting(streams) = &mut self.stage {
            self.stage = match self.link.wire.poll_open() {
                Ok(false) => return instant,
                Ok(true) => {
                    // Each connection needs ids of its own.
                    self.seed = self.seed.map(|seed| fastrand::Rng::with_seed(seed).u64(..));
                    Connection::new(instant, &self.destination, self.link.wire.route(), self.seed, mem::take(streams))
                        .map_or_else(Stage::Failed, Stage::Started)
                }
                Err(error) => Stage::Failed((Reason::Unreachable, error.to_string())),
            };
        }
        instant
    }
}

impl Transport for QuicTransport {
    fn poll(&mut self, now: Duration, bytes: &mut Vec<u8>) -> Option<Incoming> {
        let instant = self.advance(now);
        let Stage::Started(connection) = &mut self.stage else { return None };
        // Packets are opened one at a time, so QUIC's buffers hold little however long the game paused.
        loop {
            if let Some(incoming) = connection.read(instant, bytes) {
                return Some(incoming);
            }
            connection.handle_packet(instant, self.link.receive(self.now)?);
        }
    }

    fn datagram_size(&self) -> usize {
        if let Stage::Started(connection) = &self.stage { connection.datagram_size() } else { 0 }
    }

    fn send_datagram(&mut self, bytes: &[u8]) {
        if let Stage::Started(connection) = &mut self.stage {
            connection.send_datagram(bytes);
        }
    }

    fn send_control(&mut self, bytes: &[u8]) -> bool {
        match &mut self.stage {
            Stage::Waiting(streams) => streams.queue(bytes),
            Stage::Started(connection) => connection.send_control(bytes),
            Stage::Failed(_) => false,
        }
    }

    fn flush(&mut self, now: Duration) {
        let instant = self.advance(now);
        self.link.budget = PACKETS_PER_UPDATE;
        if let Stage::Started(connection) = &mut self.stage {
            connection.transmit(instant, |packet| self.link.send(self.now, packet));
            // No update may follow the last packet, so it does not wait out its delay.
            self.link.release(if connection.ending().is_some() { Duration::MAX } else { self.now });
        }
    }

    fn reconnect(&mut self, now: Duration) {
        self.close(now, Reason::Lost);
        self.link.wire.reset();
        self.stage = Stage::Waiting(Streams::default());
    }

    fn close(&mut self, now: Duration, reason: Reason) {
        match &mut self.stage {
            Stage::Waiting(_) => self.stage = Stage::Failed((reason, String::new())),
            Stage::Started(connection) => connection.close(self.epoch + self.now.max(now), reason),
            Stage::Failed(_) => {}
        }
        self.flush(now);
    }

    fn set_conditions(&mut self, conditions: LinkConditions) {
        match &mut self.link.conditioners {
            Some(conditioners) => conditioners.iter_mut().for_each(|conditioner| conditioner.set(conditions)),
            none => *none = Some([0, 1].map(|lane| Conditioner::new(conditions, lane))),
        }
    }

    fn is_answered(&self) -> bool {
        matches!(&self.stage, Stage::Started(connection) if connection.is_answered())
    }

    fn closed(&self) -> Option<(Reason, &str)> {
        let (reason, detail) = match &self.stage {
            Stage::Waiting(_) => None,
            Stage::Started(connection) => connection.ending(),
            Stage::Failed(ending) => Some(ending),
        }?;
        Some((*reason, detail))
    }
}

/// Spares the server its timeout. The player has not said goodbye, so the entity gets its grace.
impl Drop for QuicTransport {
    fn drop(&mut self) {
        self.close(self.now, Reason::Lost);
    }
}

/// A wire, with conditioners on it once the game has asked for any.
struct Link {
    wire: Box<dyn Wire>,
    /// Up, then down.
    conditioners: Option<[Conditioner<BytesMut>; 2]>,
    budget: usize,
}

impl Link {
    fn send(&mut self, now: Duration, packet: &[u8]) {
        match &mut self.conditioners {
            Some([up, _]) => up.push(now, packet.into()),
            None => self.wire.send(packet),
        }
    }

    fn release(&mut self, now: Duration) {
        while let Some([up, _]) = &mut self.conditioners
            && let Some(packet) = up.pop(now)
        {
            self.wire.send(&packet);
        }
    }

    fn receive(&mut self, now: Duration) -> Option<BytesMut> {
        while self.budget > 0
            && let Some(packet) = self.wire.receive()
        {
            self.budget -= 1;
            match &mut self.conditioners {
                Some([_, down]) => down.push(now, packet),
                None => return Some(packet),
            }
        }
        let [_, down] = self.conditioners.as_mut()?;
        down.pop(now)
    }
}
