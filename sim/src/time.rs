//! Ticks, and the exact times between them.

use std::{
    fmt,
    ops::{Add, Sub},
    time::Duration,
};

use serde::{Deserialize, Serialize};

/// The number of a simulation step. It has 64 bits, so it cannot wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Tick(u64);

impl Tick {
    /// The tick with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u64 {
        self.0
    }

    /// The tick after this one.
    #[must_use]
    pub const fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// The ticks from `earlier` to this one; none if it is not earlier.
    pub const fn saturating_since(self, earlier: Self) -> Ticks {
        Ticks(self.0.saturating_sub(earlier.0))
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Add<Ticks> for Tick {
    type Output = Self;

    fn add(self, ticks: Ticks) -> Self {
        Self(self.0.saturating_add(ticks.0))
    }
}

/// Stops at tick 0.
impl Sub<Ticks> for Tick {
    type Output = Self;

    fn sub(self, ticks: Ticks) -> Self {
        Self(self.0.saturating_sub(ticks.0))
    }
}

/// A number of ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticks(u64);

impl Ticks {
    /// That many ticks.
    pub const fn new(count: u64) -> Self {
        Self(count)
    }

    /// How many they are.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// Ticks in a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TickRate(u32);

impl TickRate {
    /// The rate, if it is from 10 to 128.
    pub const fn new(per_second: u32) -> Option<Self> {
        if matches!(per_second, 10..=128) { Some(Self(per_second)) } else { None }
    }

    /// Ticks in a second.
    pub const fn get(self) -> u32 {
        self.0
    }

    /// The fewest ticks that last `duration`.
    pub fn ticks(self, duration: Duration) -> Ticks {
        let ticks = (duration.as_nanos() * u128::from(self.0)).div_ceil(1_000_000_000);
        Ticks(u64::try_from(ticks).unwrap_or(u64::MAX))
    }

    /// How long `ticks` last, rounded down to a nanosecond.
    pub fn duration(self, ticks: Ticks) -> Duration {
        let rate = u64::from(self.0);
        Duration::new(ticks.0 / rate, (ticks.0 % rate * 1_000_000_000 / rate) as u32)
    }

    pub(crate) fn seconds_per_tick(self) -> f32 {
        1.0 / self.0 as f32
    }
}

impl Default for TickRate {
    fn default() -> Self {
        Self(30)
    }
}

/// An exact time, in thousandths of a tick. Both ticks and milliseconds are whole numbers of these, so a repeat
/// that counts from its due time never drifts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment(pub u64);

impl Moment {
    /// The time of a tick.
    pub const fn of(tick: Tick) -> Self {
        Self(tick.0.saturating_mul(Span::TICK.0))
    }

    /// The tick on which something due at this time happens.
    pub const fn due_tick(self) -> Tick {
        Tick(self.0.div_ceil(Span::TICK.0))
    }

    /// The time from `earlier` to this; none if it is not earlier.
    pub const fn saturating_since(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }
}

impl Add<Span> for Moment {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

/// The time between two [`Moment`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(pub u64);

impl Span {
    /// One tick.
    pub const TICK: Self = Self(1000);

    /// Rounds to whole milliseconds. What is negative is no time, and what is over 49 days is 49 days.
    pub fn from_seconds(seconds: f32, rate: TickRate) -> Self {
        Self::from_millis((f64::from(seconds) * 1000.0).round() as u32, rate)
    }

    /// As [`Self::from_seconds`], without the rounding to milliseconds.
    pub(crate) fn nearest(seconds: f32, rate: TickRate) -> Self {
        Self((f64::from(seconds) * f64::from(rate.0 * 1000)).round() as u64).min(Self::from_millis(u32::MAX, rate))
    }

    /// That many milliseconds.
    pub fn from_millis(millis: u32, rate: TickRate) -> Self {
        Self(u64::from(millis) * u64::from(rate.0))
    }

    /// As [`Self::from_seconds`], but a millisecond at least, so that a timer which restarts itself lets time pass.
    pub(crate) fn delay(seconds: f32, rate: TickRate) -> Self {
        Self::from_seconds(seconds, rate).max(Self::from_millis(1, rate))
    }

    /// Its length in seconds.
    pub fn seconds(self, rate: TickRate) -> f32 {
        (self.0 as f64 / f64::from(rate.0 * 1000)) as f32
    }
}
