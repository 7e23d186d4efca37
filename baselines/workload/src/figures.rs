//! What a run reports.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Change, Step, TICK_RATE};

/// The figures of one library. Times are the server's processor time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    /// Every byte that the server hands to its transport, whether or not it arrives.
    pub bytes_per_client_s: f64,
    /// The messages or datagrams that hold them.
    pub messages_per_client_s: f64,
    /// What the trace would take with each change sent once, in fields of a fixed width, and with no header.
    pub floor_bytes_per_client_s: f64,
    /// What the viewers add to a tick: the total, less that of a run without any.
    pub net_us_per_tick: f64,
    /// Writing the changes, reading the acknowledgements, encoding, and taking the messages out.
    pub total_us_per_tick: f64,
    /// At the end, each decoder held exactly the true state.
    pub converged: bool,
}

/// Sums up the measured steps of one run.
#[derive(Debug, Default)]
pub struct Meter {
    actors: usize,
    ticks: u32,
    time: Duration,
    bytes: usize,
    messages: usize,
    floor_bits: usize,
}

impl Meter {
    /// For a trace with this many actors.
    pub fn new(actors: usize) -> Self {
        Self { actors, ..Self::default() }
    }

    /// Notes the server's time for a step, and the length of each message that it made.
    pub fn record<Id>(&mut self, step: &Step<Id>, time: Duration, messages: impl Iterator<Item = usize>) {
        if !step.measured {
            return;
        }
        self.ticks += 1;
        self.time += time;
        self.floor_bits += floor_bits(step, self.actors);
        for bytes in messages {
            self.messages += 1;
            self.bytes += bytes;
        }
    }

    /// The figures of this run, which had a viewer for each actor, given those of the same trace with none.
    pub fn figures(&self, unwatched: &Self, converged: bool) -> Figures {
        let seconds = f64::from(self.ticks) / f64::from(TICK_RATE);
        let per_client_s = |sum: usize| sum as f64 / seconds / self.actors as f64;
        let micros = |meter: &Self| meter.time.as_secs_f64() * 1e6 / f64::from(meter.ticks);
        let tenths = |figure: f64| (figure * 10.0).round() / 10.0;
        Figures {
            bytes_per_client_s: tenths(per_client_s(self.bytes)),
            messages_per_client_s: tenths(per_client_s(self.messages)),
            floor_bytes_per_client_s: tenths(self.floor_bits as f64 / 8.0 / seconds),
            net_us_per_tick: tenths(micros(self) - micros(unwatched)),
            total_us_per_tick: tenths(micros(self)),
            converged,
        }
    }
}

/// Start ticks and expiry follow from the number of the tick, so they are free.
fn floor_bits<Id>(step: &Step<Id>, actors: usize) -> usize {
    let id = actors.next_power_of_two().ilog2() as usize;
    let changes = step.changes.iter().map(|(_, change)| match change {
        Change::Set(..) => id + 2 + 4 + 32 + 1, // index, base, and that current is the same
        Change::Add(_) => id + 2 + 6 + 4 + 7 + id + 32, // kind, level, duration, instigator and magnitude
        Change::Restack(..) => id + 2 + 4 + 3,  // index and count
        Change::Expire(_) => 0,
    });
    // Two axes move by at most 20 cm a tick, which is 6 bits each.
    changes.sum::<usize>() + if step.moved { actors * 12 } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Trace;

    /// Figures of different releases compare only while the trace stays the same.
    #[test]
    fn the_trace_of_seed_1_keeps_its_size() {
        for (moving, floor) in [(false, 4134.0), (true, 8634.0)] {
            let mut trace = Trace::new(1, moving, 0..100);
            let mut meter = Meter::new(100);
            while let Some(step) = trace.step() {
                meter.record(&step, Duration::ZERO, [7, 3].into_iter().cycle().take(200));
            }
            let figures = meter.figures(&meter, true);
            assert_eq!(figures.floor_bytes_per_client_s.round(), floor);
            assert_eq!((figures.bytes_per_client_s, figures.messages_per_client_s), (300.0, 60.0));
        }
    }

    #[test]
    fn the_net_time_is_what_the_viewers_add_to_a_measured_tick() {
        let meter = |micros: u64| {
            let mut trace = Trace::new(1, false, 0..2);
            let mut meter = Meter::new(2);
            while let Some(step) = trace.step() {
                let time = if step.measured { Duration::from_micros(micros) } else { Duration::from_secs(1) };
                meter.record(&step, time, std::iter::empty());
            }
            meter
        };
        let figures = meter(50).figures(&meter(20), true);
        assert_eq!((figures.net_us_per_tick, figures.total_us_per_tick), (30.0, 50.0));
    }
}
