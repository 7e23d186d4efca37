//! When a room's ticks are due.

use std::time::Duration;

use portent_protocol::internal::limits;
use portent_sim::{Tick, TickRate, Ticks};

/// The most ticks that run together because only the last of them sends. With more, a game message would wait too long
/// for its tick.
pub(crate) const BATCH_MAX: u32 = 3;

/// When a packet came, as a time between two ticks.
#[derive(Clone, Copy)]
pub(super) struct ArrivalTime {
    /// The last tick that had run.
    pub after: Tick,
    /// Subticks until the time of the next. It is negative while that one waits for its batch.
    pub early: i64,
}

/// Each tick is due at a time counted from one origin, so that rounding never adds up.
pub(super) struct TickClock {
    rate: TickRate,
    /// When the room opened.
    origin: Duration,
    /// The ticks that have run or were given up.
    ticks: u64,
}

impl TickClock {
    pub fn new(rate: TickRate, origin: Duration) -> Self {
        Self { rate, origin, ticks: 0 }
    }

    /// The time of the tick that is this many `ahead` of the last.
    pub fn due(&self, ahead: u32) -> Duration {
        self.origin + self.rate.duration(Ticks::new(self.ticks + u64::from(ahead)))
    }

    /// Moves on by one tick.
    pub fn count_tick(&mut self) {
        self.ticks += 1;
    }

    /// Places `now` among the ticks. `after` is the last that has run, and the next `batch` run together.
    pub fn arrival(&self, after: Tick, batch: u32, now: Duration) -> ArrivalTime {
        // Past the end of the batch it is the room that is late, which must not look like a slower link.
        let seconds = self.due(1).as_secs_f64() - now.min(self.due(batch)).as_secs_f64();
        ArrivalTime { after, early: (seconds * f64::from(self.rate.get() * limits::SUBTICKS)).round() as i64 }
    }

    /// Gives up the ticks that are still due, and returns how many. It keeps its phase.
    pub fn slip(&mut self, now: Duration) -> u64 {
        let Some(behind) = now.checked_sub(self.due(1)) else { return 0 };
        let slipped = self.rate.ticks(behind + Duration::from_nanos(1)).get();
        self.ticks += slipped;
        slipped
    }
}
