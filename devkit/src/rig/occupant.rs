//! One client, with a clock of its own.

use std::time::Duration;

use portent_client::{
    Client, ClientBuilder,
    internal::{BuilderInternal, ClientInternal, Probe},
};
use portent_sim::Tick;

use super::{Director, Seat};
use crate::link::ClientEnd;

/// The longest that a client goes without an update, so that its timers run while it predicts nothing.
const FRAME: Duration = Duration::from_millis(20);

pub(super) struct Occupant {
    pub client: Client,
    pub end: ClientEnd,
    /// Until this time the client gets no update.
    pub stalled_until: Duration,
    clock: Clock,
    /// When the client wants its next update, on the rig's clock.
    next_update: Duration,
}

/// A client's clock, which may drift. It read `reading` at the rig's time `since`, and runs at `rate` times the rig's.
struct Clock {
    since: Duration,
    reading: Duration,
    rate: f64,
}

impl Occupant {
    pub fn new(builder: ClientBuilder, end: ClientEnd, now: Duration) -> Self {
        // It starts from zero, so it shares no origin with the room's.
        let clock = Clock { since: now, reading: Duration::ZERO, rate: 1.0 };
        Self { client: builder.over(Box::new(end.clone())), end, stalled_until: now, clock, next_update: now }
    }

    pub fn set_drift(&mut self, share: f32, now: Duration) {
        let share = if share.is_nan() { 0.0 } else { share.clamp(-0.5, 0.5) };
        self.clock = Clock { since: now, reading: self.clock.read(now), rate: 1.0 + f64::from(share) };
    }

    /// When the client or its link next needs the rig.
    pub fn next_due(&self, now: Duration) -> Duration {
        let update = if now < self.stalled_until { self.stalled_until } else { self.next_update };
        self.end.link().next_due().map_or(update, |due| due.min(update))
    }

    pub fn update(&mut self, seat: Seat, now: Duration, director: &mut impl Director) {
        if now < self.stalled_until || (now < self.next_update && !self.end.link().down.has_arrivals()) {
            return;
        }
        let reading = self.clock.read(now);
        self.client.update_with(reading, &mut Directed { seat, director });
        let wait = self.client.next_update().saturating_sub(reading);
        self.next_update = now + if wait.is_zero() { FRAME } else { wait.min(FRAME).div_f64(self.clock.rate) };
    }
}

impl Clock {
    fn read(&self, now: Duration) -> Duration {
        self.reading + (now - self.since).mul_f64(self.rate)
    }
}

/// Passes the ticks of one client on to the director.
struct Directed<'a, D> {
    seat: Seat,
    director: &'a mut D,
}

impl<D: Director> Probe for Directed<'_, D> {
    fn before(&mut self, client: &mut Client, tick: Tick) {
        self.director.before_prediction(self.seat, client, tick);
    }

    fn after(&mut self, client: &mut Client, tick: Tick) {
        self.director.after_prediction(self.seat, client, tick);
    }
}
