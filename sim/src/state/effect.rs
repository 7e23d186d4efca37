//! Specs, active effects and their cues.

use smallvec::SmallVec;

use super::{Derived, Num, Point, Values};
use crate::{
    id::*,
    time::{Moment, Span},
};

/// A few tags.
pub type TagList = SmallVec<[TagId; 4]>;

/// What passes from a spec or a spawn to what it applies and to the events that it sends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Heritage {
    /// What `level` reads.
    pub level: Num,
    /// What `caller.NAME` reads.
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
    /// Who caused it.
    pub source: Option<EntityId>,
    /// The ability that it came from.
    pub ability: Option<AbilityId>,
    /// The game's own number for the weapon or item behind it; 0 is none.
    pub source_object: u64,
    /// Where it hit, which is where its bursts show.
    pub hit: Option<Point>,
    /// A key of the source's player.
    pub key: Option<Key>,
    /// The run that it came from, and whose that is, if the run has a wait with `made`.
    pub run: Option<(EntityId, Identity)>,
    /// The game's own bytes.
    pub payload: SmallVec<[u8; 16]>,
}

/// A spec without its definition, which is also what a spawn carries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SpecData {
    /// Its level, caller values and extra tags.
    pub heritage: Heritage,
    /// Where it came from.
    pub context: Context,
    /// The frozen values of `snapshot(...)`.
    pub snapshots: Values<SnapshotId>,
    /// Those of the source's tags that some query asks about, as of the making.
    pub source_tags: TagList,
    /// Seeds `shared_random()`; 0 in a game that never uses it.
    pub luck: u32,
}

/// One instance of a lasting effect.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ActiveEffect {
    /// Unique on its holder.
    pub id: Identity,
    /// Its definition.
    pub def: EffectId,
    /// That of its latest application.
    pub spec: SpecData,
    /// 1 at least.
    pub stacks: u32,
    /// Applications after the first. It wraps.
    pub renewals: u16,
    /// Its first application.
    pub started: Moment,
    /// None if it is infinite.
    pub timer: Option<Timer>,
    /// With `expire = "each"`, the end of every stack, earliest first.
    pub stack_ends: SmallVec<[Moment; 2]>,
    /// None unless it is periodic.
    pub period: Option<Period>,
    /// The magnitude of each held modifier, or none while its `if` fails. Empty if all are constants.
    pub magnitudes: SmallVec<[Option<Num>; 2]>,
    /// What is left of each of its shields that has taken a loss. The others are full.
    pub pools: Values<AttributeId>,
    /// It is switched off: its clocks run, but it does nothing.
    pub inhibited: bool,
    /// Its magnitudes no longer follow anything, because they would close a cycle.
    pub frozen: bool,
    /// The instances of its `children`. When it goes, it takes a stack of each with it.
    pub children: SmallVec<[Identity; 4]>,
}

impl ActiveEffect {
    /// Seconds until it ends, which may be infinitely many.
    pub(crate) fn remaining(&self, now: Moment, rate: crate::TickRate) -> f32 {
        self.timer.map_or(f32::INFINITY, |timer| timer.ends.saturating_since(now).seconds(rate))
    }
}

/// When an active effect ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Timer {
    /// What the last application gave it, and what a renewal gives it again.
    pub duration: Span,
    /// When it runs out. With `expire = "each"`, when its last stack does.
    pub ends: Moment,
}

/// When a periodic effect executes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Period {
    /// The time between executions.
    pub every: Span,
    /// Executions fall at whole periods after this.
    pub anchor: Moment,
    /// Periods that have passed. It is derived, so that the passing of time does not change the effect.
    pub passed: Derived<u64>,
}

impl Period {
    /// When it next executes.
    pub fn next(&self) -> Moment {
        self.anchor + Span(self.every.0.saturating_mul(self.passed.0.saturating_add(1)))
    }
}

/// A cue that plays while an effect is active.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LastingCue {
    /// Unique on its entity.
    pub id: Identity,
    /// What the game should show.
    pub tag: TagId,
    /// Its effect's source.
    pub source: Option<EntityId>,
    /// The effect's level.
    pub magnitude: Num,
}
