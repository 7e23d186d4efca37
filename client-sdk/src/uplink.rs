//! Sends the player's samples and keys until they are acknowledged.

use std::{collections::VecDeque, time::Duration};

use portent_protocol::internal::{CommandPacket, Header, Receiver, Sample, SendRate, Timing, limits};
use portent_sim::{
    Key, Tick, TickRate, Ticks,
    internal::{prefetch, prefetch_deque},
};

use crate::{Stats, clock::Clock, prediction::PendingKey, transport::Transport};

pub(crate) struct Uplink {
    pub rate: SendRate,
    /// With no tick to send, acknowledgements still go this often.
    heartbeat: Duration,
    /// The last packet, from which the next is made. Its samples are those that are not acknowledged.
    packet: CommandPacket,
    /// The packets that the server has not answered, oldest first.
    sent: VecDeque<Sent>,
    /// The first key that the server is not known to have.
    next_key: Key,
    last_send: Option<Duration>,
    /// A tick that sends has been predicted since the last packet.
    due: bool,
    /// The encoded packet, kept for its memory.
    bytes: Vec<u8>,
}

/// What is remembered of a command packet until it is answered.
#[derive(Clone, Copy)]
struct Sent {
    sequence: u64,
    at: Duration,
    /// The tick of its newest sample.
    tick: Tick,
    /// The key after those that it carried.
    next_key: Key,
}

impl Uplink {
    pub fn new(rate: SendRate, ticks: TickRate, next_key: Key) -> Self {
        let heartbeat = ticks.duration(Ticks::new(2 * u64::from(rate.interval())));
        Self {
            rate,
            heartbeat,
            packet: CommandPacket::default(),
            sent: VecDeque::new(),
            next_key,
            last_send: None,
            due: false,
            bytes: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.sent.len() + self.packet.samples.len()
    }

    pub fn prefetch(&self) {
        prefetch_deque(&self.sent);
        prefetch(self.packet.samples.as_slice());
        prefetch(self.bytes.as_slice());
    }

    pub fn next_heartbeat(&self) -> Duration {
        self.last_send.map_or(Duration::ZERO, |last| last + self.heartbeat)
    }

    pub fn push_sample(&mut self, tick: Tick, sample: Sample) {
        let follows = tick == self.packet.tick.next();
        self.packet.samples.truncate(if follows { limits::SAMPLES - 1 } else { 0 });
        self.packet.samples.insert(0, sample);
        self.packet.tick = tick;
        if self.rate.includes(tick) {
            self.due = true;
        }
    }

    /// Measures the link by a datagram that arrived `now`. Gives the number of the packet that it newly answers.
    pub fn take_header(&mut self, header: &Header, now: Duration, clock: &mut Clock, stats: &mut Stats) -> Option<u64> {
        clock.measure_downlink(header.tick, now);
        let timing = header.timing?;
        let sent = self.acknowledge(timing)?;
        let held = f64::from(timing.held) / f64::from(limits::SUBTICKS);
        clock.measure_uplink(sent.at, header.tick.get() as f64 - held);
        stats.measure_round_trip(now.saturating_sub(sent.at + clock.duration(held)));
        Some(sent.sequence)
    }

    /// The packet that `timing` answers has arrived, and so has all that it carried.
    fn acknowledge(&mut self, timing: Timing) -> Option<Sent> {
        let index =
            self.sent.iter().rposition(|sent| sent.sequence % Timing::SEQUENCES == u64::from(timing.sequence))?;
        let sent = self.sent.drain(..=index).next_back()?;
        self.next_key = self.next_key.max(sent.next_key);
        self.packet.samples.truncate(self.packet.tick.saturating_since(sent.tick).get() as usize);
        Some(sent)
    }

    /// Sends a packet, if one is due.
    pub fn send(
        &mut self,
        now: Duration,
        pending: &VecDeque<PendingKey>,
        receiver: &mut Receiver,
        transport: &mut dyn Transport,
        stats: &mut Stats,
    ) {
        let size = transport.datagram_size();
        if size < limits::DATAGRAM_MIN || !(self.due || now >= self.next_heartbeat()) {
            return;
        }
        let packet = &mut self.packet;
        packet.sequence += 1;
        receiver.ack(packet.sequence, &mut packet.ack);
        let unsent = pending.range(pending.partition_point(|pending| pending.key < self.next_key)..);
        packet.first_key = unsent.clone().next().map_or(self.next_key, |pending| pending.key);
        packet.keys.clear();
        packet.keys.extend(unsent.map(|pending| (pending.tick, pending.command)));
        let keys = packet.write(receiver.schema(), size, &mut self.bytes);
        transport.send_datagram(&self.bytes);
        receiver.note_sent(packet);

        // Half of the numbers that an answer can tell apart.
        if self.sent.len() as u64 == Timing::SEQUENCES / 2 {
            self.sent.pop_front();
        }
        let next_key = Key::new(packet.first_key.get() + keys as u64);
        self.sent.push_back(Sent { sequence: packet.sequence, at: now, tick: packet.tick, next_key });
        self.last_send = Some(now);
        self.due = false;
        stats.datagrams_out += 1;
        stats.bytes_out += self.bytes.len() as u64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_finds_its_packet_across_the_wrap() {
        let rate = TickRate::default();
        let mut uplink = Uplink::new(SendRate::new(None, rate), rate, Key::new(1));
        let sent = |sequence| Sent { sequence, at: Duration::ZERO, tick: Tick::new(sequence), next_key: Key::new(1) };
        uplink.sent.extend((2040..2060).map(sent));
        let answered = [1023, 0, 1023, 5].map(|sequence| uplink.acknowledge(Timing { sequence, held: 0 }));
        assert_eq!(answered.map(|sent| sent.map(|sent| sent.sequence)), [Some(2047), Some(2048), None, Some(2053)]);
    }
}
