//! Specs, active effects and their cues.

use smallvec::SmallVec;

use super::{Derived, Num, Point, Values};
use crate::{
    id::*,
    time::{Moment, Span},
};

pub type TagList = SmallVec<[TagId; 4]>;

/// What passes from a spec or a spawn to what it applies and to the events that it sends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Heritage {
    pub level: Num,
    pub caller: Values<CallerId>,
    /// Extra tags, in order of id.
    pub tags: TagList,
}

impl Default for Heritage {
    fn default() -> Self {
        Self { level: Num::ONE, caller: Values::default(), tags: TagList::new() }
    }
}

impl Heritage {
    pub(crate) fn add_tag(&mut self, tag: TagId) {
        if let Err(index) = self.tags.binary_search(&tag) {
            self.tags.insert(index, tag);
        }
    }
}

/// Where a spec came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Context {
    pub source: Option<EntityId>,
    pub ability: Option<AbilityId>,
    /// The game's own number for the weapon or item behind it; 0 is none.
    pub source_object: u64,
    pub hit: Option<Point>,
    /// A key of the source's player.
    pub key: Option<Key>,
    pub payload: SmallVec<[u8; 16]>,
}

/// A spec without its definition, which is also what a spawn carries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SpecData {
    pub heritage: Heritage,
    pub context: Context,
    pub snapshots: Values<SnapshotId>,
    /// Those of the source's tags that some query asks about, as of the making.
    pub source_tags: TagList,
    /// Seeds `shared_random()`; 0 in a game that never uses it.
    pub luck: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ActiveEffect {
    /// Unique on its holder.
    pub id: Identity,
    pub def: EffectId,
    pub spec: SpecData,
    pub stacks: u32,
    /// Applications after the first. It wraps.
    pub renewals: u16,
    /// Its first application.
    pub started: Moment,
    /// None if it is infinite.
    pub timer: Option<Timer>,
    /// With `expire = "each"`, the end of every stack, earliest first.
    pub stack_ends: SmallVec<[Moment; 2]>,
    pub period: Option<Period>,
    /// The magnitude of each held modifier, or none while its `if` fails. Empty if all are constants.
    pub magnitudes: SmallVec<[Option<Num>; 2]>,
    pub inhibited: bool,
    /// Its magnitudes no longer follow anything, because they would close a cycle.
    pub frozen: bool,
    /// It takes a stack of each with it.
    pub children: SmallVec<[Identity; 4]>,
}

impl ActiveEffect {
    /// Seconds until it ends, which may be infinitely many.
    pub(crate) fn remaining(&self, now: Moment, rate: crate::TickRate) -> f32 {
        self.timer.map_or(f32::INFINITY, |timer| timer.ends.saturating_since(now).seconds(rate))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Timer {
    /// What the last application gave it, and what a renewal gives it again.
    pub duration: Span,
    pub ends: Moment,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Period {
    pub every: Span,
    /// Executions fall at whole periods after this.
    pub anchor: Moment,
    /// Periods that have passed. It is derived, so that the passing of time does not change the effect.
    pub passed: Derived<u64>,
}

impl Period {
    pub fn next(&self) -> Moment {
        self.anchor + Span(self.every.0.saturating_mul(self.passed.0.saturating_add(1)))
    }
}

/// A cue that plays while an effect is active.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LastingCue {
    /// Unique on its entity.
    pub id: Identity,
    pub tag: TagId,
    pub source: Option<EntityId>,
    /// The effect's level.
    pub magnitude: Num,
}
