//! Commands, refusals and events.
//!
//! These enums are open, so the compiler cannot demand an arm for a new variant. One without an arm is written as
//! something harmless, and the round-trip tests list them all.

use portent_sim::{
    AbilityChange, Cause, Command, CuePhase, EffectChange, EffectHandle, EventKind, Refusal, Removal, Spawn, Target,
    Totals,
    internal::{AbilityChangeInternal, EventKindInternal, Num, Point, SpawnInternal, limits},
};
use smallvec::SmallVec;

use super::{Read, Reader, Wire, Writer};
use crate::WireError;

/// Numbers the variants. `else` is written in place of one that is not listed. `by` names what makes an open one.
macro_rules! variants {
    ($($name:ident in $width:literal bits else $other:literal {
        $($code:literal => $variant:ident $(($($part:ident),*))? $({$($field:ident),*} $(by $make:ident)?)?,)*
    })*) => {$(
        impl Wire for $name {
            fn write(&self, to: &mut Writer<'_>) {
                match self {
                    $(Self::$variant $(($($part),*))? $({$($field,)* ..})? => {
                        to.bits.push($code, $width);
                        $($(to.put($part);)*)?
                        $($(to.put($field);)*)?
                    })*
                    _ => to.bits.push($other, $width),
                }
            }

            fn read(from: &mut Reader<'_>) -> Read<Self> {
                match from.bits.take($width)? {
                    $($code => {
                        $($(let $part = from.get()?;)*)?
                        $($(let $field = from.get()?;)*)?
                        Ok(variant!($variant $(($($part),*))? $({$($field),*} $(by $make)?)?))
                    })*
                    _ => Err(WireError::Invalid(concat!("an unknown kind of ", stringify!($name)))),
                }
            }
        }
    )*};
}

macro_rules! variant {
    ($variant:ident {$($field:ident),*} by $make:ident) => { Self::$make($($field),*) };
    ($($variant:tt)*) => { Self::$($variant)* };
}

variants! {
    Command in 3 bits else 7 {
        0 => Activate(ability),
        1 => ActivateAt(ability, target),
        2 => Press(input),
        3 => Release(input),
        4 => Cancel(ability),
        5 => ChooseTarget(target),
        6 => CancelTarget,
    }
    Target in 2 bits else 3 {
        0 => Entity(entity),
        1 => Point(place),
    }
    Refusal in 5 bits else 1 {
        0 => NoSuchEntity,
        1 => Invalid,
        2 => NotGranted,
        3 => NotAllowed,
        4 => AlreadyRunning,
        5 => OnCooldown(tag),
        6 => CannotAfford(attribute),
        7 => Blocked(tag),
        8 => InputBlocked(input),
        9 => MissingTag(tag),
        10 => ForbiddenTag(tag),
        11 => Requires,
        12 => BadTarget,
        13 => OutOfRange,
        14 => NoLineOfSight,
        15 => MissingCaller(caller),
        16 => Immune(effect),
        17 => WouldBeRemoved,
        18 => Chance,
        19 => Overflow,
        20 => Custom(code),
        21 => Limit,
        22 => TooLate,
        23 => TooMany,
        24 => Unknown,
    }
    Removal in 3 bits else 7 {
        0 => Expired,
        1 => Removed,
        2 => Condition,
        3 => Overflow,
        4 => Released,
        5 => SourceGone,
        6 => Despawned,
        7 => Unknown,
    }
    EffectChange in 2 bits else 0 {
        0 => Applied,
        1 => Refused(refusal),
        2 => Executed(totals),
        3 => Removed(removal),
    }
    AbilityChange in 2 bits else 1 {
        0 => Activated,
        1 => Committed,
        2 => Ended { cancelled } by ended,
    }
    CuePhase in 1 bits else 0 {
        0 => Burst,
        1 => Start,
    }
    EventKind in 3 bits else 5 {
        0 => Cue { tag, phase, magnitude, place } by cue,
        1 => Effect { effect, handle, change },
        2 => Ability { ability, change },
        3 => Launched { id, spawn } by launched,
        4 => Landed { id, spawn, place, hit } by landed,
        5 => Spawned,
        6 => TagChanged { tag, old, new },
    }
}

/// What is not finite comes back as NaN.
impl Wire for f32 {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&Num::new(*self));
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.get().map(Num::get)
    }
}

impl Wire for [f32; 3] {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&Point::new(*self));
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.get().map(Point::get)
    }
}

impl Wire for Spawn {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&self.flight());
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.get().map(Self::of)
    }
}

impl Wire for EffectHandle {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&(self.holder(), self.identity()));
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        Ok(Self::new(from.get()?, from.get()?))
    }
}

impl Wire for Totals {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.number(self.iter().len() as u64, 0);
        self.iter().for_each(|total| to.put(&total));
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let mut totals = SmallVec::<[_; 2]>::new();
        from.list(limits::ATTRIBUTES, &mut totals)?;
        Ok(totals.into_iter().collect())
    }
}

impl Wire for Cause {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&((self.source, self.ability), (self.effect, (self.key, self.identity))));
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let mut cause = Self::default();
        ((cause.source, cause.ability), (cause.effect, (cause.key, cause.identity))) = from.get()?;
        Ok(cause)
    }
}
