//! The way of one spawn, which is a new flight from each rebound or turn.

use std::collections::VecDeque;

use portent_sim::{
    Spawn, Tick, TickRate,
    internal::{Flight, Moment, SpawnInternal},
};

/// Earlier flights that are kept. A homing projectile may have one for each tick, and is drawn a few ticks in the past.
const EARLIER_MAX: usize = 32;
/// The most ticks of a flight that are foreseen at once, whatever start a server has given it.
const FORESEEN_MAX: usize = 256;

pub(super) struct Course {
    latest: Flight,
    /// Oldest first.
    earlier: VecDeque<Flight>,
    /// The last tick in which a rebound has been looked for.
    foreseen: Option<Tick>,
}

impl Course {
    pub fn new(spawn: Spawn) -> Self {
        Self { latest: spawn.flight(), earlier: VecDeque::new(), foreseen: None }
    }

    pub fn latest(&self) -> Flight {
        self.latest
    }

    /// The flight that it is on at `time`, with its place and velocity then.
    pub fn at(&self, time: Moment, rate: TickRate) -> Flight {
        let mut flights = [&self.latest].into_iter().chain(self.earlier.iter().rev());
        let flight = flights.find(|flight| flight.departure() <= time).or(self.earlier.front());
        flight.unwrap_or(&self.latest).as_of(time, rate)
    }

    /// Takes in a flight that the server has told of. Any that was foreseen after it is foreseen again.
    pub fn note(&mut self, flight: Flight) {
        let is_old = flight.departure() < self.latest.departure() && self.foreseen.is_none();
        if is_old || flight == self.latest || self.earlier.contains(&flight) {
            return;
        }
        self.push(flight);
        self.earlier.retain(|earlier| earlier.departure() < flight.departure());
        self.foreseen = None;
    }

    /// Adds the rebounds of the ticks up to `tick`.
    pub fn foresee(&mut self, tick: Tick, rebound: impl Fn(&Flight, Tick) -> Option<Flight>) {
        let first = self.foreseen.map_or(self.latest.departure().due_tick(), Tick::next);
        for tick in (first.get()..=tick.get()).take(FORESEEN_MAX).map(Tick::new) {
            if self.latest.bounces == 0 {
                break;
            }
            if let Some(onward) = rebound(&self.latest, tick) {
                self.push(onward);
            }
            self.foreseen = Some(tick);
        }
    }

    fn push(&mut self, flight: Flight) {
        if self.earlier.len() == EARLIER_MAX {
            self.earlier.pop_front();
        }
        self.earlier.push_back(std::mem::replace(&mut self.latest, flight));
    }
}
