//! The parts of an entity's state.

use portent_sim::internal::{
    AbilityCount, ActiveEffect, AttributeState, Avatar, Context, Course, EventData, ExtensionSlot, Flight, Forced,
    GrantState, Heritage, LastingCue, Memory, Moment, Period, Playing, Route, Run, Shove, SpecData, Steering, TagCount,
    Targets, Timer, WaitState,
};

use super::{Read, Reader, WireFormat, Writer, fields};

// Each field is `fixed` if it says which item this is, `common` if it is often set or changed, and otherwise `rare`.
fields! {
    AttributeState { fixed: id; common: base, current; rare: shield, debt; }
    TagCount { fixed: tag; common: count, loose; rare: ; }
    ExtensionSlot { fixed: extension, slot; common: value; rare: ; }
    AbilityCount { fixed: ability; common: starts, commits; rare: ; }
    ActiveEffect {
        fixed: id, def, started;
        common: spec, stacks, timer, magnitudes;
        rare: renewals, stack_ends, period, pools, inhibited, frozen, children;
    }
    SpecData { fixed: heritage, context; common: ; rare: snapshots, source_tags, luck; }
    Heritage { fixed: ; common: level; rare: caller, tags; }
    Context { fixed: source; common: ; rare: ability, source_object, hit, key, run, payload; }
    Period { fixed: every, anchor, passed; common: ; rare: ; }
    LastingCue { fixed: id, tag; common: source, magnitude; rare: ; }
    GrantState { fixed: id, ability; common: level, input; rare: source_object, effect, leaving, buffered; }
    Run { fixed: id, ability, grant; common: key, state, entered, visits, waits, memory, held; rare: suspended; }
    WaitState { fixed: holds; common: due, every, fired; rare: ; }
    Memory { fixed: ; common: locals, targets, event; rare: ; }
    Targets { fixed: unknown; common: entities, point; rare: ; }
    EventData { fixed: tag, instigator; common: magnitude, heritage; rare: ; }
    Playing { fixed: timeline, started, rate, run, marks, blending_out; common: ; rare: outliving_level; }
    Avatar { fixed: ; common: position, velocity, steering; rare: grounded, forced, home, shoved; }
    Shove { fixed: by, at; common: ; rare: ; }
    Forced { fixed: course, speed, ends, walking, imposed, run, waiting; common: ; rare: priority, path, corner, clockwise; }
    Route { fixed: origin, goal, found, corners, is_whole; common: ; rare: ; }
    Flight {
        fixed: identity, def, maker, origin, velocity, radius, started, ends, follows_maker;
        common: ;
        rare: gravity, turned, bounces, yaw;
    }
}

/// The end is left out if the timer has just started or been refreshed, since the duration then gives it.
impl WireFormat for Timer {
    fn write(&self, to: &mut Writer<'_>) {
        let Self { duration, ends } = self;
        to.put(duration);
        let has_just_started = *ends == Moment::of(to.context.tick) + *duration;
        to.put(&if has_just_started { None } else { Some(*ends) });
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let duration = from.get()?;
        Ok(Self { duration, ends: from.get::<Option<_>>()?.unwrap_or(Moment::of(from.context.tick) + duration) })
    }
}

/// In what an owner is sent, which is all that has identities, one bit can stand for the player's own sample.
impl WireFormat for Steering {
    fn write(&self, to: &mut Writer<'_>) {
        if to.context.identities && to.bits.flag(to.context.sampled == Some(*self)) {
            return;
        }
        let Self { movement: [x, z], yaw, pitch } = *self;
        for part in [u16::from_le_bytes([x as u8, z as u8]), yaw, pitch as u16] {
            if to.bits.flag(part != 0) {
                to.bits.push(part.into(), 16);
            }
        }
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        if from.context.identities && from.bits.flag()? {
            // A client has forgotten the sample only if the update is too old to apply.
            return Ok(from.context.sampled.unwrap_or_default());
        }
        let mut part = || -> Read<u16> { Ok(if from.bits.flag()? { from.bits.take(16)? as u16 } else { 0 }) };
        Ok(Self { movement: part()?.to_le_bytes().map(|byte| byte as i8), yaw: part()?, pitch: part()? as i16 })
    }
}

impl WireFormat for Course {
    fn write(&self, to: &mut Writer<'_>) {
        match *self {
            Self::Along(direction) => to.put(&(0u8, direction)),
            Self::To { place, within } => to.put(&(1u8, (place, within))),
            Self::After { entity, within } => to.put(&(2u8, (entity, within))),
        }
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        match from.get::<u8>()? {
            0 => Ok(Self::Along(from.get()?)),
            1 => Ok(Self::To { place: from.get()?, within: from.get()? }),
            2 => Ok(Self::After { entity: from.get()?, within: from.get()? }),
            _ => Err(crate::WireError::Invalid("a course of no known kind")),
        }
    }
}
