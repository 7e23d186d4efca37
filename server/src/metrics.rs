//! What a server has done, and what it holds now.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use crate::RoomStats;

/// A snapshot of a server's counters. Those that are not marked "now" count from its start.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Metrics {
    /// Players connected to a room now.
    pub players: u64,
    /// Spectators connected to a room.
    pub spectators: u64,
    /// QUIC connections now, with those that are opening or closing.
    pub connections: u64,
    /// Rooms now.
    pub rooms: u64,
    /// The share of its time that the busiest worker spends working now, from 0 to 1.
    pub load: f64,
    /// Ticks run, in all rooms.
    pub ticks: u64,
    /// Ticks that rooms skipped because they had fallen too far behind.
    pub slipped_ticks: u64,
    /// What a room's tick takes, with encoding and encrypting its packets.
    pub tick_time: Histogram,
    /// Processor time of the worker threads, on Linux.
    pub cpu_time: Duration,
    /// Keys and movement samples that were due.
    pub commands: u64,
    /// Those of them that had not arrived by their tick.
    pub late_commands: u64,
    /// Verdicts: `confirmed`, or the code of the refusal.
    pub verdicts: BTreeMap<&'static str, u64>,
    /// Clients that did not get into a room, by reason.
    pub refusals: BTreeMap<&'static str, u64>,
    /// Players' connections that ended, by reason.
    pub disconnects: BTreeMap<&'static str, u64>,
    /// Times that the simulation cut something in the rules short, by the code of the fault.
    pub faults: BTreeMap<&'static str, u64>,
    /// Rooms that were closed for staying over their budget of work.
    pub rooms_over_budget: u64,
    /// Rooms that were closed by a panic.
    pub room_panics: u64,
    /// Checkpoints written.
    pub checkpoints: u64,
    /// Checkpoints that could not be written.
    pub checkpoint_failures: u64,
    /// Characters written to the store.
    pub character_saves: u64,
    /// Calls to the store that failed, and characters that could not be read.
    pub store_failures: u64,
    /// Rooms that ended because the store had a newer claim or save.
    pub claims_lost: u64,
    /// Checkpoints that wait for the disk now.
    pub pending_checkpoints: u64,
    /// Bytes written to recordings.
    pub recorded_bytes: u64,
    /// Parts of recordings, of a second each, that could not be written.
    pub recording_failures: u64,
    /// Rooms' saves that wait for the store now.
    pub pending_saves: u64,
    /// When the server's certificate becomes valid. None if its dates cannot be read.
    pub certificate_start: Option<SystemTime>,
    /// When the server's certificate expires. None if its dates cannot be read.
    pub certificate_end: Option<SystemTime>,
    /// UDP packets received.
    pub packets_in: u64,
    /// UDP packets sent.
    pub packets_out: u64,
    /// Packets that were oversized, or that a full queue or the socket did not take.
    pub packets_dropped: u64,
    /// UDP payload received.
    pub bytes_in: u64,
    /// UDP payload sent.
    pub bytes_out: u64,
}

/// Durations, counted in buckets that are at most an eighth wide.
#[derive(Clone, Debug)]
pub struct Histogram {
    counts: [u64; BUCKETS],
    sum: Duration,
    max: Duration,
}

/// Each doubling of microseconds is split into `2^STEP_BITS` buckets.
const STEP_BITS: u32 = 3;
/// They reach 16 s; the last also takes all that is longer.
const BUCKETS: usize = 22 << STEP_BITS;

impl Metrics {
    pub(crate) fn add_room(&mut self, stats: &RoomStats) {
        self.ticks += stats.ticks;
        self.slipped_ticks += stats.slipped_ticks;
        self.commands += stats.keys + stats.samples;
        self.late_commands += stats.late_keys + stats.late_samples;
        for (verdict, count) in stats.rejected().chain([("confirmed", stats.confirmed)]) {
            *self.verdicts.entry(verdict).or_default() += count;
        }
        for (fault, count) in stats.faults_by_kind() {
            *self.faults.entry(fault).or_default() += count;
        }
    }

    pub(crate) fn count_refusal(&mut self, reason: &'static str) {
        *self.refusals.entry(reason).or_default() += 1;
    }

    pub(crate) fn count_disconnect(&mut self, reason: &'static str) {
        *self.disconnects.entry(reason).or_default() += 1;
    }

    /// Adds another worker's.
    pub(crate) fn add(&mut self, other: &Self) {
        let Self {
            players,
            spectators,
            connections,
            rooms,
            load,
            ticks,
            slipped_ticks,
            tick_time,
            cpu_time,
            commands,
            late_commands,
            verdicts,
            refusals,
            disconnects,
            faults,
            rooms_over_budget,
            room_panics,
            checkpoints,
            checkpoint_failures,
            character_saves,
            store_failures,
            claims_lost,
            pending_checkpoints,
            recorded_bytes,
            recording_failures,
            pending_saves,
            certificate_start: _,
            certificate_end: _,
            packets_in,
            packets_out,
            packets_dropped,
            bytes_in,
            bytes_out,
        } = other;
        self.players += players;
        self.spectators += spectators;
        self.connections += connections;
        self.rooms += rooms;
        self.load = self.load.max(*load);
        self.ticks += ticks;
        self.slipped_ticks += slipped_ticks;
        self.tick_time.add(tick_time);
        self.cpu_time += *cpu_time;
        self.commands += commands;
        self.late_commands += late_commands;
        for (own, other) in [
            (&mut self.verdicts, verdicts),
            (&mut self.refusals, refusals),
            (&mut self.disconnects, disconnects),
            (&mut self.faults, faults),
        ] {
            for (reason, count) in other {
                *own.entry(reason).or_default() += count;
            }
        }
        self.rooms_over_budget += rooms_over_budget;
        self.room_panics += room_panics;
        self.checkpoints += checkpoints;
        self.checkpoint_failures += checkpoint_failures;
        self.character_saves += character_saves;
        self.store_failures += store_failures;
        self.claims_lost += claims_lost;
        self.pending_checkpoints += pending_checkpoints;
        self.recorded_bytes += recorded_bytes;
        self.recording_failures += recording_failures;
        self.pending_saves += pending_saves;
        self.packets_in += packets_in;
        self.packets_out += packets_out;
        self.packets_dropped += packets_dropped;
        self.bytes_in += bytes_in;
        self.bytes_out += bytes_out;
    }
}

impl Histogram {
    /// How many durations there are.
    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Their sum.
    pub fn sum(&self) -> Duration {
        self.sum
    }

    /// Their mean.
    pub fn mean(&self) -> Duration {
        self.sum.div_f64(self.count().max(1) as f64)
    }

    /// The longest.
    pub fn max(&self) -> Duration {
        self.max
    }

    /// The duration that this share of them, from 0 to 1, does not exceed; rounded up to the end of its bucket.
    pub fn quantile(&self, share: f64) -> Duration {
        let rank = ((self.count() as f64 * share).ceil() as u64).max(1);
        let mut seen = 0;
        let bucket = self.buckets().find(|(_, count)| {
            seen += count;
            seen >= rank
        });
        bucket.map_or(self.max, |(end, _)| end.min(self.max))
    }

    /// Those that were added after the snapshot `earlier` was taken, to leave a warm-up out of a measurement.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        let counts = std::array::from_fn(|index| self.counts[index].saturating_sub(earlier.counts[index]));
        let last = counts.iter().rposition(|&count| count > 0);
        let max = last.map_or(Duration::ZERO, |index| bucket_end(index).min(self.max));
        Self { counts, sum: self.sum.saturating_sub(earlier.sum), max }
    }

    pub(crate) fn record(&mut self, duration: Duration) {
        let micros = u64::try_from(duration.as_micros()).unwrap_or(u64::MAX);
        let shift = micros.max(1).ilog2().saturating_sub(STEP_BITS);
        let index = (u64::from(shift) << STEP_BITS) + (micros >> shift);
        self.counts[(index as usize).min(BUCKETS - 1)] += 1;
        self.sum += duration;
        self.max = self.max.max(duration);
    }

    /// Where each bucket ends, and how many it has.
    pub(crate) fn buckets(&self) -> impl Iterator<Item = (Duration, u64)> {
        self.counts.iter().enumerate().map(|(index, &count)| (bucket_end(index), count))
    }

    fn add(&mut self, other: &Self) {
        for (own, other) in self.counts.iter_mut().zip(other.counts) {
            *own += other;
        }
        self.sum += other.sum;
        self.max = self.max.max(other.max);
    }
}

impl Default for Histogram {
    fn default() -> Self {
        Self { counts: [0; BUCKETS], sum: Duration::ZERO, max: Duration::ZERO }
    }
}

fn bucket_end(index: usize) -> Duration {
    if index == BUCKETS - 1 {
        return Duration::MAX;
    }
    let shift = (index >> STEP_BITS).saturating_sub(1);
    Duration::from_micros(((index - (shift << STEP_BITS)) as u64 + 1) << shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantile_is_at_most_an_eighth_too_high() {
        let mut histogram = Histogram::default();
        for micros in 1..=10_000 {
            histogram.record(Duration::from_micros(micros));
        }
        for exact in [10, 100, 1_024, 5_000, 9_900, 10_000] {
            let found = histogram.quantile(exact as f64 / 10_000.0).as_micros();
            assert!((exact..=exact + exact / 8 + 1).contains(&found), "{found} for {exact}");
        }
    }

    #[test]
    fn a_warm_up_can_be_left_out() {
        let mut histogram = Histogram::default();
        histogram.record(Duration::from_secs(3_600));
        let warm = histogram.clone();
        histogram.record(Duration::from_micros(100));
        assert_eq!(warm.quantile(0.5), Duration::from_secs(3_600));
        let rest = histogram.since(&warm);
        assert_eq!((rest.count(), rest.mean().as_micros(), rest.max().as_micros()), (1, 100, 104));
    }
}
