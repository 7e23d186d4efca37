//! The datagram that a client sends: what it has received, and what its player does.

use portent_sim::{Command, EntityId, Key, Tick, internal::Steering};

use crate::{
    WireError, limits,
    wire::{Bits, COUNTER_ORDER, Fields, Read, Reader, Schema, WireContext, WireFormat, Writer, fields},
};

/// One datagram from a client. It repeats all that is not yet acknowledged, so it needs no earlier one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CommandPacket {
    /// Counts this connection's packets from 1.
    pub sequence: u64,
    /// What the client has received.
    pub ack: Ack,
    /// The last tick that the client has predicted.
    pub tick: Tick,
    /// The samples of `tick` and of the ticks just before it, newest first.
    pub samples: Vec<Sample>,
    /// The number of the first of `keys`.
    pub first_key: Key,
    /// The commands of `first_key` and the keys after it, each with its tick.
    pub keys: Vec<(Tick, Command)>,
}

/// What a client holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ack {
    /// The highest sequence number received; 0 for none.
    pub newest: u64,
    /// Bit `n` is set if `newest - 1 - n` has not been received.
    pub missing: u64,
    /// The tick of the last owner update applied.
    pub confirmed: Option<Tick>,
    /// Deltas that could not be applied, by packet and entity.
    pub skipped: Vec<(u64, EntityId)>,
    /// Entities whose state is wrong, and is wanted whole.
    pub resync: Vec<EntityId>,
}

/// What is sampled on every tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    /// The player's movement and aim.
    pub steering: Steering,
    /// How far the others on screen are behind the sample's tick, in [`limits::SUBTICKS`].
    pub view_lag: u16,
}

fields! {
    Sample { fixed: ; common: steering, view_lag; rare: ; }
}

impl CommandPacket {
    /// Replaces `out`. To fit `max` bytes it leaves out the oldest samples and the newest keys. Returns how many keys
    /// went in.
    pub fn write(&self, schema: &Schema, max: usize, out: &mut Vec<u8>) -> usize {
        let mut samples = self.samples.len().min(limits::SAMPLES);
        let mut keys = self.keys.len();
        let mut bits = Bits::with_capacity(1024);
        loop {
            self.write_some(
                samples,
                keys,
                &mut Writer { bits: &mut bits, context: WireContext::new(schema, self.tick, false) },
            );
            if bits.len().div_ceil(8) <= max || samples + keys == 0 {
                bits.to_bytes(out);
                return keys;
            }
            // Keys give way only once the samples are down to two, which survive one lost packet.
            if samples > 2 || keys == 0 {
                samples /= 2;
            } else {
                keys /= 2;
            }
            bits.clear();
        }
    }

    /// Replaces this packet with the one in `bytes`, and keeps its lists' memory.
    pub fn read(&mut self, schema: &Schema, bytes: &[u8]) -> Result<(), WireError> {
        let from = &mut Reader::new(schema, bytes);
        self.sequence = from.bits.counter(COUNTER_ORDER)?;
        self.tick = from.get()?;
        from.context.tick = self.tick;
        self.ack.read(from)?;
        self.samples.clear();
        let mut sample = Sample::default();
        for _ in 0..from.bits.count(limits::SAMPLES)? {
            sample.read_some(from)?;
            self.samples.push(sample);
        }
        self.first_key = from.get()?;
        self.keys.clear();
        for _ in 0..from.bits.count(limits::PENDING_KEYS)? {
            self.keys.push((read_near(from)?, from.get()?));
        }
        from.bits.finish()
    }

    fn write_some(&self, samples: usize, keys: usize, to: &mut Writer<'_>) {
        to.bits.number(self.sequence, COUNTER_ORDER);
        to.put(&self.tick);
        self.ack.write(to);
        to.bits.number(samples as u64, 0);
        let mut previous = Sample::default();
        for sample in &self.samples[..samples] {
            sample.write_some(sample.differing(&previous), to);
            previous = *sample;
        }
        to.put(&self.first_key);
        to.bits.number(keys as u64, 0);
        for (tick, command) in &self.keys[..keys] {
            write_near(*tick, to);
            command.write(to);
        }
    }
}

impl Ack {
    /// Whether the datagram with this sequence number is known to have arrived.
    pub fn has(&self, sequence: u64) -> bool {
        match self.newest.checked_sub(sequence) {
            Some(0) => true,
            Some(age @ 1..=64) => self.missing >> (age - 1) & 1 == 0,
            _ => false,
        }
    }

    fn write(&self, to: &mut Writer<'_>) {
        let Self { newest, missing, confirmed, skipped, resync } = self;
        to.bits.number(*newest, COUNTER_ORDER);
        if to.bits.flag(*missing != 0) {
            to.bits.push(*missing, 64);
        }
        to.bits.flag(confirmed.is_some());
        if let Some(tick) = *confirmed {
            write_near(tick, to);
        }
        to.bits.number(skipped.len() as u64, 0);
        for &(sequence, entity) in skipped {
            to.put(&(newest.wrapping_sub(sequence), entity));
        }
        to.list(resync.iter());
    }

    fn read(&mut self, from: &mut Reader<'_>) -> Read<()> {
        self.newest = from.bits.counter(COUNTER_ORDER)?;
        self.missing = if from.bits.flag()? { from.bits.take(64)? } else { 0 };
        self.confirmed = if from.bits.flag()? { Some(read_near(from)?) } else { None };
        self.skipped.clear();
        for _ in 0..from.bits.count(limits::SKIPS)? {
            self.skipped.push((self.newest.wrapping_sub(from.get()?), from.get()?));
        }
        self.resync.clear();
        from.list(limits::RESYNCS, &mut self.resync)
    }
}

/// A tick on either side of the packet's.
fn write_near(tick: Tick, to: &mut Writer<'_>) {
    to.bits.signed(to.context.tick.get().wrapping_sub(tick.get()) as i64, 3);
}

fn read_near(from: &mut Reader<'_>) -> Read<Tick> {
    Ok(Tick::new(from.context.tick.get().wrapping_sub(from.bits.signed(3)? as u64)))
}
