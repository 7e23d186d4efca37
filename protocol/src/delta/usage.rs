//! What the bits of deltas were spent on.

use std::ops::AddAssign;

/// Counts of bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StateUsage {
    /// Changes of attributes.
    pub attributes: u64,
    /// Active effects.
    pub effects: u64,
    /// Lasting cues and bursts.
    pub cues: u64,
    /// Tags, timelines, and what says which entity and which baseline a delta is for.
    pub rest: u64,
}

impl StateUsage {
    /// The sum of the parts.
    pub fn total(&self) -> u64 {
        let Self { attributes, effects, cues, rest } = self;
        attributes + effects + cues + rest
    }
}

impl AddAssign for StateUsage {
    fn add_assign(&mut self, Self { attributes, effects, cues, rest }: Self) {
        self.attributes += attributes;
        self.effects += effects;
        self.cues += cues;
        self.rest += rest;
    }
}
