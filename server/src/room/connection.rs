//! One player's present connection.

use std::time::Duration;

use portent_protocol::{
    Reason,
    internal::{Bucket, CommandPacket, Replicas, Schema, Timing, Viewer, Welcome, limits},
};
use portent_sim::{Key, Tick};

use super::{PeerId, inbox::Inbox};

/// Twice what the SDK lets itself send at once, because messages may bunch up on the way.
const MESSAGE_BURST: Duration = Duration::from_secs(4);

pub(super) struct Connection {
    pub peer: PeerId,
    pub viewer: Viewer,
    pub inbox: Inbox,
    pub messages: Bucket,
    /// Silence is counted in ticks, so that a stall of the room's own is not held against its players.
    pub heard: Tick,
    /// None until its first send, which takes a whole look at the world.
    pub next_look: Option<Tick>,
    /// The bytes of the rules that the client says it has received.
    downloaded: usize,
    datagrams: Bucket,
    sequence: u64,
    /// When the newest packet arrived, until that is reported.
    arrival: Option<Arrival>,
}

/// A time between two ticks.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// The last tick that had run.
    pub after: Tick,
    /// Subticks until the time of the next. It is negative while that one waits for its batch.
    pub early: i64,
}

impl Connection {
    pub fn new(peer: PeerId, welcome: &Welcome, replicas: &Replicas) -> Self {
        Self {
            peer,
            viewer: Viewer::new(welcome.entity, Key::new(welcome.next_key.get() - 1), welcome.tick, replicas),
            inbox: Inbox::new(welcome.next_key, replicas.schema()),
            messages: Bucket::for_messages(MESSAGE_BURST),
            heard: welcome.tick,
            next_look: None,
            downloaded: 0,
            datagrams: Bucket::for_datagrams(replicas.schema().rules().tick_rate()),
            sequence: 0,
            arrival: None,
        }
    }

    /// Reads a datagram into `packet`, and takes in what it holds. An error ends the connection.
    pub fn receive(
        &mut self,
        bytes: &[u8],
        packet: &mut CommandPacket,
        schema: &Schema,
        arrival: Arrival,
        now: Duration,
    ) -> Result<(), Reason> {
        if !self.datagrams.take(1, now) {
            return Err(Reason::RateLimit);
        }
        packet.read(schema, bytes)?;
        // A newer packet has said all that this one does.
        if packet.sequence <= self.sequence {
            return Ok(());
        }
        (self.sequence, self.heard, self.arrival) = (packet.sequence, arrival.after, Some(arrival));
        self.viewer.acknowledge(&packet.ack, arrival.after)?;
        self.inbox.take(packet, self.viewer.owner.unacknowledged_verdicts(), arrival.after)
    }

    /// A client can send no datagram until it has the rules, so until then each advance of its download counts as one.
    /// An error ends the connection.
    pub fn note_download(&mut self, received: usize, tick: Tick, now: Duration) -> Result<(), Reason> {
        if !self.messages.take_message(0, now) {
            return Err(Reason::RateLimit);
        }
        if received > self.downloaded {
            self.downloaded = received;
            self.heard = tick;
        }
        Ok(())
    }

    /// What the send of `tick` tells the client's clock.
    pub fn take_timing(&mut self, tick: Tick) -> Option<Timing> {
        let Arrival { after, early } = self.arrival.take()?;
        let ticks = tick.saturating_since(after.next()).get();
        let held = (ticks * u64::from(limits::SUBTICKS)).saturating_add_signed(early);
        Some(Timing { sequence: (self.sequence % Timing::SEQUENCES) as u16, held: u16::try_from(held).ok()? })
    }
}
