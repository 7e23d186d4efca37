//! What a world reports. Events are output only: reading them or not changes nothing.

use smallvec::SmallVec;

use crate::{Refusal, Tick, id::*, state::Flight};

/// Something that happened to an entity.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The entity that it is about: the holder of the attribute, tag, effect or ability, or a spawn's maker.
    pub entity: EntityId,
    /// The tick that it belongs to.
    pub tick: Tick,
    /// What led to it.
    pub cause: Cause,
    /// What it was.
    pub kind: EventKind,
}

impl Event {
    /// Whether `entity` is the one that it is about, or its source.
    pub fn concerns(&self, entity: EntityId) -> bool {
        self.entity == entity || self.cause.source == Some(entity)
    }
}

/// What led to an event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause {
    /// The entity behind it.
    pub source: Option<EntityId>,
    /// The ability that it came from.
    pub ability: Option<AbilityId>,
    /// The effect that did it.
    pub effect: Option<EffectId>,
    /// The key of the source's player that it came from.
    pub key: Option<Key>,
    /// Tells it from others of its kind, and is the same on both ends. A run's start and end share the run's,
    /// and a lasting cue's start and stop share the cue's.
    pub identity: Identity,
    /// For a fault, the kind of projectile or area in whose tick it happened.
    pub(crate) spawn: Option<SpawnId>,
}

/// The kinds of event.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's own line explains its fields")]
pub enum EventKind {
    /// The entity came into the world.
    Spawned,
    /// The entity left the world.
    Despawned,
    /// The current value changed.
    AttributeChanged { attribute: AttributeId, old: f32, new: f32 },
    /// The base changed.
    BaseChanged { attribute: AttributeId, old: f32, new: f32 },
    /// The count of a tag changed, its descendants included. It appeared if `old` is 0, and went if `new` is.
    TagChanged { tag: TagId, old: u32, new: u32 },
    /// A step in the life of an effect. Only a lasting one has a handle.
    Effect { effect: EffectId, handle: Option<EffectHandle>, change: EffectChange },
    /// A step in the life of an ability.
    Ability { ability: AbilityId, change: AbilityChange },
    /// The entity was sent a gameplay event. Its instigator is the cause's source.
    #[non_exhaustive]
    Signal { tag: TagId, magnitude: f32 },
    /// A cue. `place` is none where the entity has no avatar and nothing else gave one.
    #[non_exhaustive]
    Cue { tag: TagId, phase: CuePhase, magnitude: f32, place: Option<[f32; 3]> },
    /// A projectile or an area began. A client's own prediction of one has no id.
    #[non_exhaustive]
    Launched { id: Option<EntityId>, spawn: Spawn },
    /// A projectile or an area ended at `place`, having hit this entity or none.
    #[non_exhaustive]
    Landed { id: EntityId, spawn: Spawn, place: [f32; 3], hit: Option<EntityId> },
    /// The rules did something that had to be cut short.
    Fault(Fault),
    /// The entity got a new body.
    #[non_exhaustive]
    Became { old: ArchetypeId, new: ArchetypeId },
}

/// Finds an active effect, and its holder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EffectHandle {
    pub(crate) holder: EntityId,
    pub(crate) id: Identity,
}

impl EffectHandle {
    /// The handle with these parts.
    pub fn new(holder: EntityId, id: Identity) -> Self {
        Self { holder, id }
    }

    /// The entity that the effect is on.
    pub fn holder(self) -> EntityId {
        self.holder
    }

    /// What tells it from the holder's other effects.
    pub fn identity(self) -> Identity {
        self.id
    }
}

/// A step in the life of an effect.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's own line explains its fields")]
pub enum EffectChange {
    /// It was applied, whether it executed, stacked or was added.
    Applied,
    /// An application changed nothing.
    Refused(Refusal),
    /// It was switched off, or began so.
    Inhibited,
    /// It was switched on again.
    Resumed,
    /// It executed, once or for a period.
    Executed(Totals),
    /// Its number of stacks changed.
    StacksChanged { old: u32, new: u32 },
    /// Its end moved, and is this many seconds away.
    TimeChanged { remaining: f32 },
    /// It is gone.
    Removed(Removal),
}

/// An amount for each of a few attributes. For an execution it is what that did to its holder: the net change of each
/// base with its shields, and the amount given to each meta attribute.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals(SmallVec<[(AttributeId, f32); 4]>);

impl Totals {
    /// The total of one attribute.
    pub fn get(&self, attribute: AttributeId) -> f32 {
        self.iter().find(|total| total.0 == attribute).map_or(0.0, |total| total.1)
    }

    /// Each attribute that the execution touched, with its total.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (AttributeId, f32)> {
        self.0.iter().copied()
    }

    pub(crate) fn add(&mut self, attribute: AttributeId, amount: f32) {
        match self.0.iter_mut().find(|total| total.0 == attribute) {
            Some(total) => total.1 += amount,
            None => self.0.push((attribute, amount)),
        }
    }
}

impl FromIterator<(AttributeId, f32)> for Totals {
    fn from_iter<I: IntoIterator<Item = (AttributeId, f32)>>(amounts: I) -> Self {
        let mut totals = Self::default();
        for (attribute, amount) in amounts {
            totals.add(attribute, amount);
        }
        totals
    }
}

/// Why an effect is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Removal {
    /// Its time ran out.
    Expired,
    /// An action, another effect's `removes`, or a call took it.
    Removed,
    /// Its `remove_when`, or a component of the game's, said so.
    Condition,
    /// It overflowed, and clears on that.
    Overflow,
    /// The effect, run or area that held it ended.
    Released,
    /// Its source left the world.
    SourceGone,
    /// Its holder left the world.
    Despawned,
    /// A client saw it go and was not told why, or had predicted it wrongly.
    Unknown,
    /// Losses drained its shield.
    Spent,
}

/// A step in the life of an ability.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's own line explains its fields")]
pub enum AbilityChange {
    /// The entity got it.
    Granted,
    /// The entity lost it.
    Revoked,
    /// A run began.
    Activated,
    /// An activation or a commit failed a check.
    Refused(Refusal),
    /// A run paid its cost, began its cooldown, or both.
    Committed,
    /// A run ended.
    #[non_exhaustive]
    Ended { cancelled: bool },
}

/// What a cue asks the game to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CuePhase {
    /// Show it once.
    Burst,
    /// It begins, and lasts until its stop.
    Start,
    /// It began before this viewer could see it, and lasts until its stop.
    Present,
    /// It ends.
    Stop,
    /// A burst that was predicted did not happen.
    Cancel,
}

/// A projectile or an area, as it was launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spawn(pub(crate) Flight);

impl Spawn {
    /// Its definition.
    pub fn kind(&self) -> SpawnId {
        self.0.def
    }

    /// The same for a predicted one and for the server's.
    pub fn identity(&self) -> Identity {
        self.0.identity
    }

    /// The entity that made it. A client from which that is hidden gets the id 0, which no entity has.
    pub fn maker(&self) -> EntityId {
        self.0.maker
    }

    /// Metres a second, at its launch or its last change of course; zero for an area.
    pub fn velocity(&self) -> [f32; 3] {
        self.0.velocity.get()
    }

    /// The level unit vector along which the depth of a solid lies.
    pub fn facing(&self) -> [f32; 3] {
        crate::state::Steering { yaw: self.0.yaw, ..Default::default() }.aim()
    }

    /// Its radius in metres.
    pub fn radius(&self) -> f32 {
        self.0.radius.get()
    }
}

/// Something in the rules that the simulation cut short. The cause names the effect or ability.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// A step was skipped.
    #[error("a result was not finite, so its step was skipped")]
    NotFinite,
    /// The rest of the cascade was skipped.
    #[error("a cascade went too deep or did too much, and was cut")]
    Cascade,
    /// The effect that closed the cycle keeps the values that it was applied with.
    #[error("live values or conditions depend on each other, and were cut")]
    Cycle,
    /// The newest was dropped.
    #[error("a limit on effects, tags, values, spawns, summons or unread events was reached")]
    Limit,
    /// Timers, projectiles and areas wait for a later tick. At twice the budget, what runs is cut as well.
    #[error("a tick did more work than its budget allows")]
    Budget,
}

impl Fault {
    /// A stable name for the kind of fault, such as `not_finite`.
    pub fn code(self) -> &'static str {
        match self {
            Self::NotFinite => "not_finite",
            Self::Cascade => "cascade",
            Self::Cycle => "cycle",
            Self::Limit => "limit",
            Self::Budget => "budget",
        }
    }
}

/// An event, for a client to report what it has derived.
pub fn event(entity: EntityId, tick: Tick, cause: Cause, kind: EventKind) -> Event {
    Event { entity, tick, cause, kind }
}

/// Makes the kinds that may gain fields, for sibling crates.
#[allow(missing_docs, reason = "each makes the variant of its name")]
pub trait EventKindInternal {
    fn cue(tag: TagId, phase: CuePhase, magnitude: f32, place: Option<[f32; 3]>) -> EventKind {
        EventKind::Cue { tag, phase, magnitude, place }
    }

    fn launched(id: Option<EntityId>, spawn: Spawn) -> EventKind {
        EventKind::Launched { id, spawn }
    }

    fn landed(id: EntityId, spawn: Spawn, place: [f32; 3], hit: Option<EntityId>) -> EventKind {
        EventKind::Landed { id, spawn, place, hit }
    }
}

impl EventKindInternal for EventKind {}

/// As [`EventKindInternal`].
pub trait AbilityChangeInternal {
    /// Makes [`AbilityChange::Ended`].
    fn ended(cancelled: bool) -> AbilityChange {
        AbilityChange::Ended { cancelled }
    }
}

impl AbilityChangeInternal for AbilityChange {}

/// The way between a [`Spawn`] and its flight, for sibling crates.
pub trait SpawnInternal {
    /// The spawn on this flight.
    fn of(flight: Flight) -> Self;

    /// Its flight.
    fn flight(&self) -> Flight;
}

impl SpawnInternal for Spawn {
    fn of(flight: Flight) -> Self {
        Self(flight)
    }

    fn flight(&self) -> Flight {
        self.0
    }
}
