//! When each of a worker's rooms ticks.
//!
//! Rooms that all tick at once would overflow the socket and then leave the core idle. Rooms that all tick apart would
//! each cost a wake-up and a system call. So they are spread evenly over a few phases of the period.

use std::{cmp::Reverse, collections::BinaryHeap, time::Duration};

use portent_sim::{TickRate, Ticks};

use crate::{admission::RoomId, room::BATCH_MAX};

/// About how far apart the phases are: a worker wakes at most 250 times a second for its ticks.
pub(super) const PHASE_WIDTH: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Phase(usize);

pub(super) struct Schedule {
    rate: TickRate,
    /// The ticks that a room runs together.
    cycle: u64,
    /// Shifts this worker's phases against the others', so that they take turns at the socket.
    stagger: f64,
    rooms_in_phase: Vec<u32>,
    due: BinaryHeap<Reverse<(Duration, RoomId)>>,
}

impl Schedule {
    pub fn new(rate: TickRate, send_rate: Option<u32>, stagger: f64) -> Self {
        let cycle = send_rate.map_or(1, |sends| rate.get() / sends).clamp(1, BATCH_MAX).into();
        let phases = rate.duration(Ticks::new(1)).div_duration_f64(PHASE_WIDTH).ceil() as usize * cycle as usize;
        Self { rate, cycle, stagger, rooms_in_phase: vec![0; phases], due: BinaryHeap::new() }
    }

    /// The emptiest phase, and the last time before `now` that it came round.
    pub fn take_phase(&mut self, now: Duration) -> (Phase, Duration) {
        let phases = self.rooms_in_phase.len();
        let phase = (0..phases).min_by_key(|&phase| self.rooms_in_phase[phase]).unwrap_or(0);
        self.rooms_in_phase[phase] += 1;

        let cycle = self.rate.duration(Ticks::new(self.cycle));
        let offset = cycle.mul_f64((phase as f64 + self.stagger) / phases as f64);
        let ticks = (now.saturating_sub(offset).as_secs_f64() * f64::from(self.rate.get())) as u64;
        (Phase(phase), (self.rate.duration(Ticks::new(ticks - ticks % self.cycle)) + offset).min(now))
    }

    pub fn leave_phase(&mut self, phase: Phase) {
        self.rooms_in_phase[phase.0] -= 1;
    }

    pub fn push(&mut self, due: Duration, room: RoomId) {
        self.due.push(Reverse((due, room)));
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.due.peek().map(|Reverse((due, _))| *due)
    }

    /// A room whose time has come, with that time. The room may have ended since.
    pub fn pop_due(&mut self, now: Duration) -> Option<(Duration, RoomId)> {
        if self.next_due()? > now {
            return None;
        }
        self.due.pop().map(|Reverse(entry)| entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rooms_fill_the_phases_evenly_whenever_they_open() {
        let mut schedule = Schedule::new(TickRate::new(50).unwrap(), Some(25), 0.0);
        let mut phases = [0; 10];
        for room in 0..30 {
            let now = Duration::from_millis(1_000 + 777 * room);
            let (_, start) = schedule.take_phase(now);
            assert!(now - start <= Duration::from_millis(40));
            let micros = (start.as_micros() + 1) % 40_000;
            assert!(micros % 4_000 <= 1, "{start:?} is between two phases");
            phases[(micros / 4_000) as usize] += 1;
        }
        assert_eq!(phases, [3; 10]);
    }
}
