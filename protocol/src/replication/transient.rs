//! What observers are told although no state that is sent holds it. Each is delivered at most once.

use portent_sim::{
    Cause, CuePhase, EffectChange, EffectId, EntityId, EventKind, Identity, TagId,
    internal::{Flight, HIDDEN, Num, Point},
};

use super::packet::EntryKind;
use crate::{
    WireError,
    wire::{Read, Reader, WireFormat, Writer, fields},
};

/// A cue that is shown once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Burst {
    /// The entity that it is on.
    pub entity: EntityId,
    /// What to show.
    pub tag: TagId,
    /// The entity behind it, unless that is hidden.
    pub source: Option<EntityId>,
    /// How strong it is.
    pub magnitude: Num,
    /// Where it is, if it has a place.
    pub place: Option<Point>,
}

/// Something that an entity gained and lost again between two sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Brief {
    /// The entity that had it.
    pub entity: EntityId,
    /// What it was. Its identity is not sent.
    pub what: Lasting,
    /// The entity behind it, unless that is hidden.
    pub source: Option<EntityId>,
    /// How strong it was, if it was a cue.
    pub magnitude: Num,
}

/// A projectile or an area that ended before the viewer had it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EndedSpawn {
    /// The id that it had in the world.
    pub id: EntityId,
    /// How it was launched.
    pub flight: Flight,
    /// Where it ended.
    pub place: Point,
}

fields! {
    Burst { fixed: entity, tag, source, place; common: magnitude; rare: ; }
    EndedSpawn { fixed: id, flight, place; common: ; rare: ; }
}

/// Something on an entity whose beginning and end a game is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lasting {
    /// An active effect.
    Effect(EffectId, Identity),
    /// A lasting cue.
    Cue(TagId, Identity),
    /// The entity has the tag or a descendant of it, in any number.
    Tag(TagId),
}

impl Lasting {
    /// What an event begins. An application that only adds a stack looks the same as the first.
    pub fn begun_by(cause: Cause, kind: &EventKind) -> Option<Self> {
        match *kind {
            EventKind::Effect { effect, handle: Some(handle), change: EffectChange::Applied } => {
                Some(Self::Effect(effect, handle.identity()))
            }
            EventKind::Cue { tag, phase: CuePhase::Start, .. } => Some(Self::Cue(tag, cause.identity)),
            EventKind::TagChanged { tag, old: 0, new: _ } => Some(Self::Tag(tag)),
            _ => None,
        }
    }

    /// What an event ends.
    pub fn ended_by(cause: Cause, kind: &EventKind) -> Option<Self> {
        match *kind {
            EventKind::Effect { effect, handle: Some(handle), change: EffectChange::Removed(_) } => {
                Some(Self::Effect(effect, handle.identity()))
            }
            EventKind::Cue { tag, phase: CuePhase::Stop, .. } => Some(Self::Cue(tag, cause.identity)),
            EventKind::TagChanged { tag, old: _, new: 0 } => Some(Self::Tag(tag)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Transient {
    Burst(Burst),
    Brief(Brief),
    /// `was_published` is true if the spawn existed at some send, so that viewers could watch it.
    Spawn {
        ended: EndedSpawn,
        was_published: bool,
    },
}

impl Transient {
    pub fn entry(&self) -> EntryKind {
        match self {
            Self::Burst(_) => EntryKind::Burst,
            Self::Brief(_) => EntryKind::Brief,
            Self::Spawn { .. } => EntryKind::EndedSpawn,
        }
    }

    /// The entity behind it.
    pub fn source(&self) -> Option<EntityId> {
        match self {
            Self::Burst(burst) => burst.source,
            Self::Brief(brief) => brief.source,
            Self::Spawn { ended, was_published: _ } => Some(ended.flight.maker),
        }
    }

    /// One that is `anonymous` is for a viewer from whom its source is hidden.
    pub fn write(&self, anonymous: bool, to: &mut Writer<'_>) {
        let source = if anonymous { None } else { self.source() };
        match *self {
            Self::Burst(burst) => to.put(&Burst { source, ..burst }),
            Self::Brief(brief) => to.put(&Brief { source, ..brief }),
            Self::Spawn { ended, was_published: _ } => {
                let flight = if anonymous { without_maker(ended.id, ended.flight) } else { ended.flight };
                to.context.identities = true;
                to.put(&EndedSpawn { flight, ..ended });
            }
        }
    }
}

/// A flight for a viewer from whom its maker is hidden. The identity is replaced too: it is a hash of the maker's id
/// and a key, which are few enough to guess.
pub(super) fn without_maker(id: EntityId, flight: Flight) -> Flight {
    Flight { maker: HIDDEN, identity: Identity::new(id.get()), ..flight }
}

impl WireFormat for Brief {
    fn write(&self, to: &mut Writer<'_>) {
        let Self { entity, what, source, magnitude } = *self;
        to.put(&entity);
        to.put(&what);
        to.put(&source);
        to.put(&magnitude);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        Ok(Self { entity: from.get()?, what: from.get()?, source: from.get()?, magnitude: from.get()? })
    }
}

impl WireFormat for Lasting {
    fn write(&self, to: &mut Writer<'_>) {
        match *self {
            Self::Effect(effect, identity) => to.put(&(0u8, (effect, identity))),
            Self::Cue(tag, identity) => to.put(&(1u8, (tag, identity))),
            Self::Tag(tag) => to.put(&(2u8, tag)),
        }
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        match from.get::<u8>()? {
            0 => Ok(Self::Effect(from.get()?, from.get()?)),
            1 => Ok(Self::Cue(from.get()?, from.get()?)),
            2 => Ok(Self::Tag(from.get()?)),
            _ => Err(WireError::Invalid("something lasting of no known kind")),
        }
    }
}
