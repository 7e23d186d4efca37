//! Granted and running abilities.

use smallvec::SmallVec;

use super::{Heritage, Num, Point, Values};
use crate::{
    id::*,
    time::{Moment, Span},
};

/// An ability that an entity has from one giver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct GrantState {
    /// Unique on its entity.
    pub id: Identity,
    /// Which ability.
    pub ability: AbilityId,
    /// What `level` reads in its runs.
    pub level: Num,
    /// The input that starts it.
    pub input: Option<InputId>,
    /// The game's own number for the item that gave it; 0 is none.
    pub source_object: u64,
    /// The effect that gave it.
    pub effect: Option<Identity>,
    /// It starts no more, and goes when its runs have ended.
    pub leaving: bool,
    /// A press of it was refused, and is tried again until then.
    pub buffered: Option<Moment>,
}

/// Counts that outlive grants and runs. They wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AbilityCount {
    /// Which ability they are of.
    pub ability: AbilityId,
    /// Starts that had no key, which get their identity from this.
    pub starts: u32,
    /// How often it has paid, which seeds `shared_random()`.
    pub commits: u32,
}

/// One activation of an ability, from its start to its end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Run {
    /// Unique on its entity.
    pub id: Identity,
    /// Which ability.
    pub ability: AbilityId,
    /// The grant that it was started from.
    pub grant: Identity,
    /// The player's key that led to it.
    pub key: Option<Key>,
    /// Its place among the ability's states.
    pub state: u8,
    /// When it entered its state. `elapsed` counts from here.
    pub entered: Moment,
    /// How often each state has been entered, up to the last that has. They wrap.
    pub visits: SmallVec<[u16; 8]>,
    /// Those of `always`, then those of the state. One that is missing is not armed yet.
    pub waits: SmallVec<[WaitState; 3]>,
    /// Its names, targets and event.
    pub memory: Memory,
    /// Its `while_active` effects.
    pub held: SmallVec<[Identity; 4]>,
    /// The client cannot tell how it goes on, and leaves it to the server. Never set on the server.
    pub suspended: bool,
}

/// An armed wait of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WaitState {
    /// When a timed wait fires next. An `after` that has fired has none.
    pub due: Option<Moment>,
    /// The period of an `every`.
    pub every: Span,
    /// Whether what it watches held when last seen. It fires when this becomes true.
    pub holds: bool,
    /// How often it has fired, which tells the identities of its firings apart. It wraps.
    pub fired: u32,
}

/// What a run, or one execution of an effect, remembers between actions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Memory {
    /// The values of `let`.
    pub locals: Values<LocalId>,
    /// What the role `target` stands for.
    pub targets: Targets,
    /// The event at hand: the one that started the run, or that a wait last heard.
    pub event: Option<EventData>,
}

/// What a `find`, a choice or a hit gave.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Targets {
    /// Nearest first.
    pub entities: SmallVec<[EntityId; 12]>,
    /// A chosen point, or where a ray or a projectile ended.
    pub point: Option<Point>,
    /// A client has run a `find`. Never set on the server.
    pub unknown: bool,
}

/// A gameplay event, or the change that fired a wait, as a run reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct EventData {
    /// None for a change, and for the `activate` action.
    pub tag: Option<TagId>,
    /// Who caused it.
    pub instigator: Option<EntityId>,
    /// What `event.magnitude` reads.
    pub magnitude: Num,
    /// The sender's level, caller values and extra tags.
    pub heritage: Heritage,
}

/// The timeline that an entity plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Playing {
    /// Which timeline.
    pub timeline: TimelineId,
    /// When it began.
    pub started: Moment,
    /// Its seconds for each real second.
    pub rate: Num,
    /// The run that plays it, and that hears of its end.
    pub run: Identity,
    /// How many of its marks have been sent.
    pub marks: u8,
    /// Its run has been told that it blends out.
    pub blending_out: bool,
    /// If it outlives its run, the level that its marks then have.
    pub outliving_level: Option<Num>,
}
