//! What a room counts.

use portent_protocol::internal::ViewerStats;
use portent_sim::{Fault, Refusal};

/// What a room has counted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoomStats {
    /// Ticks run.
    pub ticks: u64,
    /// Ticks given up because the room had fallen too far behind.
    pub slipped_ticks: u64,
    /// Keys that got a verdict.
    pub keys: u64,
    /// Keys that came after their tick.
    pub late_keys: u64,
    /// Keys confirmed.
    pub confirmed: u64,
    /// Movement samples that were due: one for each tick of each playing client.
    pub samples: u64,
    /// Samples that were missing when due.
    pub late_samples: u64,
    /// Datagrams received.
    pub datagrams_in: u64,
    /// Bytes received.
    pub bytes_in: u64,
    /// Datagrams sent.
    pub datagrams_out: u64,
    /// Bytes of state sent, in datagrams and on streams.
    pub bytes_out: u64,
    /// Updates too large for a datagram.
    pub streams: u64,
    /// Datagrams sent and not acknowledged in time.
    pub packets_lost: u64,
    /// Times that a viewer fell so far behind as to lose its baselines.
    pub full_resyncs: u64,
    /// Checksums sent.
    pub checksums: u64,
    /// Entities that a client asked for whole, because its state of them was wrong.
    pub diverged: u64,
    /// Times that the simulation cut something in the rules short.
    pub faults: u64,
    faults_by_kind: CountsByCode,
    rejected: CountsByCode,
}

/// How often each code came up. There are few, so a list does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct CountsByCode(Vec<(&'static str, u64)>);

impl CountsByCode {
    fn add(&mut self, code: &'static str) {
        match self.0.iter_mut().find(|(known, _)| *known == code) {
            Some((_, count)) => *count += 1,
            None => self.0.push((code, 1)),
        }
    }
}

impl RoomStats {
    /// Keys rejected, by [`Refusal::code`].
    pub fn rejected(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.rejected.0.iter().copied()
    }

    /// [`Self::faults`], by [`Fault::code`].
    pub fn faults_by_kind(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.faults_by_kind.0.iter().copied()
    }

    pub(super) fn count_fault(&mut self, fault: Fault) {
        self.faults += 1;
        self.faults_by_kind.add(fault.code());
    }

    pub(super) fn count_key(&mut self, result: Result<(), Refusal>, late: bool) {
        self.keys += 1;
        self.late_keys += u64::from(late);
        match result {
            Ok(()) => self.confirmed += 1,
            Err(refusal) => self.rejected.add(refusal.code()),
        }
    }

    pub(super) fn add_viewer(&mut self, viewer: ViewerStats) {
        let ViewerStats { datagrams, streams, bytes, lost, stalls, checksums, diverged } = viewer;
        self.datagrams_out += datagrams;
        self.streams += streams;
        self.bytes_out += bytes;
        self.packets_lost += lost;
        self.full_resyncs += stalls;
        self.checksums += checksums;
        self.diverged += diverged;
    }
}
