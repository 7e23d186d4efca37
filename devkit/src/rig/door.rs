//! The room's end of each link: what the QUIC server does for a real room, without admission.

use std::{
    hash::{DefaultHasher, Hasher},
    time::Duration,
};

use portent_protocol::{FrameReader, Hello, Reason};
use portent_server::{Outlet, PeerId, Player, Room};

use super::Seat;
use crate::{
    Network,
    link::{Arrival, ClientEnd, Wire},
};

/// One door for each seat.
#[derive(Default)]
pub(super) struct Doors {
    doors: Vec<Door>,
    sent: DefaultHasher,
}

struct Door {
    player: String,
    end: ClientEnd,
    /// The connection that the rest is about. The room is not told when a client begins another, as it would not be.
    peer: PeerId,
    stage: Stage,
    frames: FrameReader,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    AwaitingHello,
    Joined,
    /// Its control stream backed up, and the room has yet to be told.
    Overrun,
    Closed,
}

impl Doors {
    pub fn add(&mut self, player: &str, network: Network, seed: u64, now: Duration) -> ClientEnd {
        let end = ClientEnd::new(network, seed, now);
        let peer = peer_id(self.doors.len(), &end.wire());
        let (player, frames) = (player.to_owned(), FrameReader::for_server());
        self.doors.push(Door { player, end: end.clone(), peer, stage: Stage::AwaitingHello, frames });
        end
    }

    pub fn digest(&self) -> u64 {
        self.sent.finish()
    }

    pub fn player(&self, seat: Seat) -> &str {
        &self.doors[seat.0].player
    }

    pub fn hang_up(&mut self, seat: Seat, room: &mut Room, now: Duration) {
        self.doors[seat.0].hang_up(room, now);
    }

    /// Gives the room all that has arrived.
    pub fn receive(&mut self, room: &mut Room, now: Duration) {
        for (index, door) in self.doors.iter_mut().enumerate() {
            let peer = peer_id(index, &door.end.wire());
            if door.stage == Stage::Overrun {
                door.hang_up(room, now);
            }
            if peer != door.peer {
                (door.peer, door.stage, door.frames) = (peer, Stage::AwaitingHello, FrameReader::for_server());
            }
            while let Some(arrival) = door.next_arrival() {
                if let Err(reason) = door.take(arrival, room, now) {
                    door.end.wire().down.close(reason);
                    door.hang_up(room, now);
                }
            }
        }
    }

    /// The door of a connection that its client still has. What the room sends to any other is lost.
    fn open(&mut self, peer: PeerId) -> Option<&mut Door> {
        self.doors.get_mut((peer.get() >> 32) as usize).filter(|door| door.peer == peer && door.stage == Stage::Joined)
    }
}

impl Door {
    fn next_arrival(&self) -> Option<Arrival> {
        self.end.wire().up.receive()
    }

    fn take(&mut self, arrival: Arrival, room: &mut Room, now: Duration) -> Result<(), Reason> {
        match arrival {
            _ if self.stage == Stage::Closed => {}
            Arrival::Datagram(bytes) => room.handle_datagram(self.peer, &bytes, now),
            Arrival::Control(bytes) => {
                self.frames.push(&bytes)?;
                while let Some(frame) = self.frames.next_frame()? {
                    if self.stage == Stage::Joined {
                        room.handle_message(self.peer, frame, now);
                    } else {
                        room.join(self.peer, Player::new(&self.player), &Hello::decode(frame)?, now)?;
                        self.stage = Stage::Joined;
                    }
                }
            }
            Arrival::Stream(_) => return Err(Reason::Malformed),
            Arrival::Closed(_) => self.hang_up(room, now),
        }
        Ok(())
    }

    fn hang_up(&mut self, room: &mut Room, now: Duration) {
        room.disconnect(self.peer, now);
        self.stage = Stage::Closed;
    }
}

impl Outlet for Doors {
    fn datagram_size(&mut self, peer: PeerId) -> usize {
        self.open(peer).map_or(0, |door| door.end.wire().datagram_size())
    }

    fn allowance(&mut self, _: PeerId) -> usize {
        usize::MAX
    }

    fn datagram(&mut self, peer: PeerId, bytes: &[u8]) {
        self.sent.write(bytes);
        if let Some(door) = self.open(peer) {
            door.end.wire().down.send_datagram(bytes);
        }
    }

    fn control(&mut self, peer: PeerId, bytes: &[u8]) {
        if let Some(door) = self.open(peer)
            && !door.end.wire().down.send_control(bytes)
        {
            door.end.wire().down.close(Reason::TooSlow);
            door.stage = Stage::Overrun;
        }
    }

    fn stream(&mut self, peer: PeerId, bytes: &[u8]) -> bool {
        self.sent.write(bytes);
        self.open(peer).is_some_and(|door| door.end.wire().down.send_stream(bytes))
    }

    fn close(&mut self, peer: PeerId, reason: Reason) {
        if let Some(door) = self.open(peer) {
            door.end.wire().down.close(reason);
            door.stage = Stage::Closed;
        }
    }
}

/// The seat in the high half, and its count of connections in the low.
fn peer_id(seat: usize, wire: &Wire) -> PeerId {
    PeerId::new((seat as u64) << 32 | wire.connection())
}
