//! What a client acknowledges, and asks to be sent again.

use portent_sim::{EntityId, Tick};

use crate::{command::Ack, limits};

/// How many datagrams before the newest an acknowledgement covers: the bits of [`Ack::missing`].
const WINDOW: u64 = u64::BITS as u64;

/// The acknowledgement of one connection, kept up to date as datagrams arrive.
#[derive(Default)]
pub(super) struct Acks {
    ack: Ack,
    /// For each of `ack.skipped`, the first command packet that named it.
    skips_sent: Vec<Option<u64>>,
}

impl Acks {
    pub fn len(&self) -> usize {
        self.ack.skipped.len()
    }

    /// The share of the window's datagrams that did not arrive.
    pub fn loss(&self) -> f32 {
        self.ack.missing.count_ones() as f32 / self.ack.newest.clamp(1, WINDOW) as f32
    }

    /// Whether this datagram is neither a copy nor too old to acknowledge.
    pub fn is_new(&self, sequence: u64) -> bool {
        !self.ack.has(sequence) && sequence + WINDOW >= self.ack.newest
    }

    /// Acknowledges a datagram that [is new](Self::is_new).
    pub fn note_arrival(&mut self, sequence: u64) {
        let ack = &mut self.ack;
        if sequence > ack.newest {
            // The window moves on, and the datagrams that it passes over are missing.
            let step = (sequence - ack.newest).min(WINDOW + 1);
            let passed_over = (1 << (step - 1)) - 1;
            ack.missing = (u128::from(ack.missing) << step | passed_over) as u64;
            ack.newest = sequence;
        } else {
            ack.missing &= !(1 << (ack.newest - sequence - 1));
        }
        while ack.skipped.first().is_some_and(|&(skipped_in, _)| skipped_in + WINDOW < ack.newest) {
            ack.skipped.remove(0);
            self.skips_sent.remove(0);
        }
    }

    /// Notes that the delta of `id` in this datagram did not apply. Returns false if no more skips can be named.
    pub fn note_skip(&mut self, sequence: u64, id: EntityId) -> bool {
        if self.ack.skipped.len() >= limits::SKIPS {
            return false;
        }
        self.ack.skipped.push((sequence, id));
        self.skips_sent.push(None);
        true
    }

    /// Stops repeating the skips that went in the command packets up to `sequence`.
    pub fn forget_skips_through(&mut self, sequence: u64) {
        let told = self.skips_sent.iter().take_while(|sent| sent.is_some_and(|sent| sent <= sequence)).count();
        self.skips_sent.drain(..told);
        self.ack.skipped.drain(..told);
    }

    /// The owner update of `tick` has been applied.
    pub fn confirm(&mut self, tick: Tick) {
        self.ack.confirmed = Some(tick);
    }

    /// Whether the whole state of `id` has been asked for, and has not come.
    pub fn needs_resync(&self, id: EntityId) -> bool {
        self.ack.resync.contains(&id)
    }

    /// Asks for the whole state of `id`. Past the limit, a later checksum asks again.
    pub fn request_resync(&mut self, id: EntityId) {
        if self.ack.resync.len() < limits::RESYNCS {
            self.ack.resync.push(id);
        }
    }

    pub fn cancel_resync(&mut self, id: EntityId) {
        self.ack.resync.retain(|&wanted| wanted != id);
    }

    /// Copies the acknowledgement for the command packet `sequence` into `out`, whose lists keep their memory.
    pub fn write(&mut self, sequence: u64, out: &mut Ack) {
        for sent in &mut self.skips_sent {
            sent.get_or_insert(sequence);
        }
        let Ack { newest, missing, confirmed, skipped, resync } = &self.ack;
        out.newest = *newest;
        out.missing = *missing;
        out.confirmed = *confirmed;
        out.skipped.clone_from(skipped);
        out.resync.clone_from(resync);
    }
}
