//! What Agones's `rooms` counter should be.
//!
//! An allocation raises the counter and names no room. So whatever it counts beyond the open rooms is either a room
//! that has ended, or one whose players have not come yet.

use std::time::{Duration, Instant};

use super::sidecar::Counter;
use crate::admission::RoomCount;

/// No server has more rooms, and a counter that says so must not cost memory.
const AWAITED_MAX: u64 = 1_000_000;

pub(super) struct Ledger {
    join_timeout: Duration,
    /// The server's rooms at the last correction.
    seen: RoomCount,
    /// When each room that nobody has joined is given up, the earliest first.
    awaited: Vec<Instant>,
    /// Rooms that have ended or were given up, and are still counted.
    owed: u64,
    /// Since when more rooms are open than counted.
    short_since: Option<Instant>,
}

impl Ledger {
    pub fn new(join_timeout: Duration) -> Self {
        Self { join_timeout, seen: RoomCount::default(), awaited: Vec::new(), owed: 0, short_since: None }
    }

    /// What to add to the counter. It is asked for again until [`Self::settle`].
    pub fn correction(&mut self, now: Instant, counter: Counter, room_count: RoomCount) -> i64 {
        let opened = room_count.opened - self.seen.opened;
        let ended = self.seen.open + opened - room_count.open;
        self.seen = room_count;

        // A room that opens takes the newest allocation. Were it the oldest, a busy server would never give one up.
        self.awaited.truncate(self.awaited.len().saturating_sub(opened as usize));
        let spare = counter.count.saturating_sub(room_count.open).min(AWAITED_MAX);
        self.owed = (self.owed + ended).min(spare);
        self.awaited.resize((spare - self.owed) as usize, now + self.join_timeout);
        let overdue = self.awaited.partition_point(|&deadline| deadline <= now);
        self.owed += self.awaited.drain(..overdue).count() as u64;

        // A late token opens a room that is not counted. But players may also outrun the news of their allocation.
        let short = room_count.open.min(counter.capacity).saturating_sub(counter.count);
        self.short_since = if short > 0 { self.short_since.or(Some(now)) } else { None };
        match self.short_since {
            Some(since) if now - since >= self.join_timeout => short as i64,
            _ => -(self.owed as i64),
        }
    }

    /// The correction was made, or may have been. If it was not, its rooms look allocated, and time out.
    pub fn settle(&mut self) {
        self.owed = 0;
        self.short_since = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step is (second, the counter, rooms ever opened, rooms open). The timeout is 60 s and the capacity 3.
    fn corrections<const N: usize>(steps: [(u64, u64, u64, u64); N]) -> [i64; N] {
        let start = Instant::now();
        let mut ledger = Ledger::new(Duration::from_secs(60));
        steps.map(|(second, count, opened, open)| {
            let now = start + Duration::from_secs(second);
            let change = ledger.correction(now, Counter { count, capacity: 3 }, RoomCount { opened, open });
            if change != 0 {
                ledger.settle();
            }
            change
        })
    }

    #[test]
    fn a_room_is_counted_for_as_long_as_it_runs() {
        let steps = [(0, 1, 0, 0), (5, 1, 1, 1), (900, 1, 1, 1), (901, 1, 1, 0), (902, 0, 1, 0)];
        assert_eq!(corrections(steps), [0, 0, 0, -1, 0]);
    }

    #[test]
    fn a_room_that_opens_and_ends_between_two_looks_is_freed() {
        assert_eq!(corrections([(0, 1, 1, 0)]), [-1]);
    }

    #[test]
    fn each_allocation_has_its_own_timeout() {
        let steps = [(0, 1, 0, 0), (30, 2, 0, 0), (59, 2, 0, 0), (60, 2, 0, 0), (89, 1, 0, 0), (90, 1, 0, 0)];
        assert_eq!(corrections(steps), [0, 0, 0, -1, 0, -1]);
    }

    #[test]
    fn rooms_that_keep_opening_do_not_hide_one_that_nobody_joined() {
        let steps = [(0, 1, 0, 0), (20, 2, 0, 0), (21, 2, 1, 1), (50, 3, 1, 1), (51, 3, 2, 2), (60, 3, 2, 2)];
        assert_eq!(corrections(steps), [0, 0, 0, 0, 0, -1]);
    }

    #[test]
    fn players_may_come_before_the_news_of_their_allocation() {
        assert_eq!(corrections([(0, 0, 1, 1), (2, 1, 1, 1), (900, 1, 1, 1)]), [0; 3]);
    }

    #[test]
    fn a_room_without_an_allocation_is_counted_up_to_the_capacity_and_never_below_zero() {
        assert_eq!(corrections([(0, 0, 5, 5), (60, 0, 5, 5), (900, 3, 5, 5)]), [0, 3, 0]);
        assert_eq!(corrections([(0, 0, 1, 1), (1, 0, 1, 0), (2, 1, 1, 0)]), [0; 3]);
    }

    #[test]
    fn an_absurd_count_costs_bounded_memory() {
        assert_eq!(corrections([(0, u64::MAX, 0, 0), (60, u64::MAX, 0, 0)]), [0, -(AWAITED_MAX as i64)]);
    }
}
