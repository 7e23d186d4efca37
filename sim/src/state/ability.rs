//! Granted and running abilities.

use smallvec::SmallVec;

use super::{Heritage, Num, Point, Values};
use crate::{
    id::*,
    time::{Moment, Span},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct GrantState {
    /// Unique on its entity.
    pub id: Identity,
    pub ability: AbilityId,
    pub level: Num,
    pub input: Option<InputId>,
    /// The game's own number for the item that gave it; 0 is none.
    pub source_object: u64,
    /// The effect that gave it.
    pub effect: Option<Identity>,
    /// It starts no more, and goes when its runs have ended.
    pub leaving: bool,
}

/// Counts that outlive grants and runs. They wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AbilityCount {
    pub ability: AbilityId,
    /// Starts that had no key, which get their identity from this.
    pub starts: u32,
    /// Seeds `shared_random()`.
    pub commits: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Run {
    /// Unique on its entity.
    pub id: Identity,
    pub ability: AbilityId,
    pub grant: Identity,
    pub key: Option<Key>,
    /// Its place among the ability's states.
    pub state: u8,
    pub entered: Moment,
    /// How often each state has been entered, up to the last that has. They wrap.
    pub visits: SmallVec<[u16; 8]>,
    /// Those of `always`, then those of the state. One that is missing is not armed yet.
    pub waits: SmallVec<[WaitState; 3]>,
    pub memory: Memory,
    /// Its `while_active` effects.
    pub held: SmallVec<[Identity; 4]>,
    /// The client cannot tell how it goes on, and leaves it to the server. Never set on the server.
    pub suspended: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WaitState {
    /// When a timed wait fires next. An `after` that has fired has none.
    pub due: Option<Moment>,
    /// The period of an `every`.
    pub every: Span,
    /// Whether what it watches held when last seen. It fires when this becomes true.
    pub holds: bool,
    /// It wraps.
    pub fired: u32,
}

/// What a run, or one execution of an effect, remembers between actions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Memory {
    pub locals: Values<LocalId>,
    pub targets: Targets,
    /// The event at hand: the one that started the run, or that a wait last heard.
    pub event: Option<EventData>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Targets {
    pub entities: SmallVec<[EntityId; 12]>,
    /// A chosen point, or where a ray or a projectile ended.
    pub point: Option<Point>,
    /// A client has run a `find`. Never set on the server.
    pub unknown: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct EventData {
    pub tag: Option<TagId>,
    pub instigator: Option<EntityId>,
    pub magnitude: Num,
    pub heritage: Heritage,
}

/// The timeline that an entity plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Playing {
    pub timeline: TimelineId,
    pub started: Moment,
    pub rate: Num,
    pub run: Identity,
    /// Marks that have been sent.
    pub marks: u8,
    pub blending_out: bool,
}
