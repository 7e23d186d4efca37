//! A decoder, which acknowledges as the SDK does.

use portent_protocol::{
    WireError,
    internal::{CommandPacket, Header, Receiver, Sample, Sink, Timing},
};
use portent_sim::{EntityId, Tick};
use portent_workload::{ACK_DELAY, Actor};

use super::game::{self, Game};

/// Observed places are rounded to whole centimetres, so they may be off by half of one.
const ROUNDING: f32 = 0.0051;

pub struct Client {
    entity: EntityId,
    receiver: Receiver,
    packet: CommandPacket,
    received: Received,
}

#[derive(Default)]
struct Received {
    timing: Option<Timing>,
    /// A checksum has failed, even if the fault was mended since.
    diverged: bool,
}

impl Client {
    pub fn new(game: &Game, entity: EntityId) -> Self {
        let packet = CommandPacket { samples: vec![Sample::default(); ACK_DELAY], ..CommandPacket::default() };
        Self { entity, receiver: Receiver::new(&game.rules, entity), packet, received: Received::default() }
    }

    pub fn receive(&mut self, datagram: &[u8]) -> Result<(), WireError> {
        self.receiver.read_datagram(datagram, &mut self.received)?;
        if let Some(timing) = self.received.timing.take() {
            let age = self.packet.sequence.wrapping_sub(timing.sequence.into()) % Timing::SEQUENCES;
            self.receiver.ack_arrived(self.packet.sequence.saturating_sub(age));
        }
        Ok(())
    }

    /// The datagram that it sends on this tick of the trace.
    pub fn answer(&mut self, tick: u32) -> Vec<u8> {
        self.packet.sequence += 1;
        self.packet.tick = game::tick(tick + ACK_DELAY as u32);
        self.receiver.ack(self.packet.sequence, &mut self.packet.ack);
        let mut datagram = Vec::new();
        self.packet.write(self.receiver.schema(), usize::MAX, &mut datagram);
        datagram
    }

    /// Whether it holds these actors and no others, and never held a wrong state.
    pub fn holds(&self, game: &Game, actors: &[Actor<EntityId>]) -> bool {
        let holds = |actor: &Actor<EntityId>| {
            let (seen, slack) = match actor.id == self.entity {
                true => (self.receiver.own(), 0.0),
                false => (self.receiver.get(actor.id), ROUNDING),
            };
            seen.is_some_and(|seen| game.matches(seen.state(), actor, slack))
        };
        !self.received.diverged && self.receiver.others().count() + 1 == actors.len() && actors.iter().all(holds)
    }
}

impl Sink for Received {
    fn header(&mut self, header: &Header) {
        self.timing = header.timing;
    }

    fn checked(&mut self, _: Tick, _: EntityId, matches: bool) {
        if !matches {
            self.diverged = true;
        }
    }
}
