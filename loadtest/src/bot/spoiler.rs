//! Breaks the protocol. Each misdeed spoils one thing about a real client's traffic and leaves the rest right, so that
//! it gets past every check but the one that it is for.

use std::time::Duration;

use portent_client::internal::{QuicTransport, Transport};
use portent_protocol::internal::{Ack, ClientMessage, CommandPacket, Schema, limits, write_frame};
use portent_sim::{AbilityId, Command, Key, Target, Ticks};

use crate::misdeed::Misdeed;

/// Datagrams, or messages, that a flood sends in place of one: far past the server's rate limits.
const FLOOD: u64 = 50;

/// Commits one misdeed with each datagram of a client that has joined.
pub struct Spoiler {
    misdeed: Misdeed,
    schema: Schema,
    /// The game's abilities that this player lacks.
    ungranted: Vec<AbilityId>,
    /// A misdeed that suits both datagrams and the control stream is done on the stream.
    on_stream: bool,
    random: fastrand::Rng,
    /// The client's latest datagram, decoded.
    packet: CommandPacket,
    /// Space to encode in.
    bytes: Vec<u8>,
}

impl Spoiler {
    pub fn new(misdeed: Misdeed, schema: Schema, ungranted: Vec<AbilityId>, mut random: fastrand::Rng) -> Self {
        Self {
            misdeed,
            schema,
            ungranted,
            on_stream: random.bool(),
            random,
            packet: CommandPacket::default(),
            bytes: Vec::new(),
        }
    }

    /// Sends something in place of the client's `datagram`, and says how many bad things that was.
    pub fn spoil(&mut self, datagram: &[u8], to: &mut QuicTransport, now: Duration) -> u64 {
        self.packet.read(&self.schema, datagram).expect("the SDK writes valid packets");
        match self.misdeed {
            Misdeed::Flood => self.flood(to, now),
            Misdeed::Oversized => {
                to.send_datagram(datagram);
                self.send_frame(to, &[0; 2 * limits::CLIENT_FRAME])
            }
            Misdeed::Truncated if self.on_stream => {
                to.send_datagram(datagram);
                let mut frame = Vec::new();
                ClientMessage::Game(&[0; 100]).write(&mut frame);
                self.send_frame(to, &frame[size_of::<u32>()..frame.len() / 2])
            }
            Misdeed::Truncated => {
                to.send_datagram(&datagram[..self.random.usize(..datagram.len())]);
                1
            }
            Misdeed::ForgedKeys
            | Misdeed::FarFutureKeys
            | Misdeed::NotGranted
            | Misdeed::ImpossibleMovement
            | Misdeed::NotANumber
            | Misdeed::NeverAcknowledges
            | Misdeed::NeverReads => {
                let honest = self.packet.clone();
                self.falsify();
                self.send_packet(to);
                u64::from(self.packet != honest)
            }
        }
    }

    /// Sends the last datagram again, as that of the next tick.
    pub fn carry_on(&mut self, to: &mut QuicTransport) {
        self.packet.sequence += 1;
        self.packet.tick = self.packet.tick.next();
        self.send_packet(to);
    }

    fn falsify(&mut self) {
        let CommandPacket { ack, tick, samples, first_key, keys, .. } = &mut self.packet;
        match self.misdeed {
            // Numbers that have run already, or that skip some.
            Misdeed::ForgedKeys => {
                *first_key = Key::new(first_key.get().saturating_add_signed(self.random.i64(-8..=8)));
                keys.resize(4, (*tick, Command::CancelTarget));
            }
            Misdeed::FarFutureKeys => {
                for (date, _) in keys {
                    *date = *date + Ticks::new(1_000_000);
                }
            }
            Misdeed::NotGranted => {
                let abilities = self.ungranted.iter().cycle().skip(first_key.get() as usize);
                for ((_, command), &ability) in keys.iter_mut().zip(abilities) {
                    *command = Command::Activate(ability);
                }
            }
            // Faster than full speed, for ticks that have not come, against where the others were long ago.
            Misdeed::ImpossibleMovement => {
                let mut sample = samples.first().copied().unwrap_or_default();
                sample.steering.movement = [i8::MIN; 2];
                sample.view_lag = u16::MAX;
                *samples = vec![sample; limits::SAMPLES];
                *tick = *tick + Ticks::new(self.random.u64(..8 * limits::SAMPLES as u64));
            }
            Misdeed::NotANumber => {
                for (_, command) in keys {
                    *command = Command::ChooseTarget(Target::Point([f32::NAN; 3]));
                }
            }
            Misdeed::NeverAcknowledges => *ack = Ack::default(),
            Misdeed::Flood | Misdeed::Oversized | Misdeed::Truncated | Misdeed::NeverReads => {}
        }
    }

    fn flood(&mut self, to: &mut QuicTransport, now: Duration) -> u64 {
        let mut message = Vec::new();
        ClientMessage::Game(&[0; 100]).write(&mut message);
        self.packet.sequence *= FLOOD;
        self.send_packet(to);
        for _ in 1..FLOOD {
            if self.on_stream {
                to.send_control(&message);
            } else {
                to.flush(now);
                self.packet.sequence += 1;
                self.send_packet(to);
            }
        }
        FLOOD
    }

    fn send_packet(&mut self, to: &mut QuicTransport) {
        self.packet.write(&self.schema, to.datagram_size(), &mut self.bytes);
        to.send_datagram(&self.bytes);
    }

    fn send_frame(&mut self, to: &mut QuicTransport, message: &[u8]) -> u64 {
        self.bytes.clear();
        write_frame(&mut self.bytes, |out| out.extend(message));
        to.send_control(&self.bytes).into()
    }
}
