//! Commands, refusals and events.
//!
//! These enums are `non_exhaustive`, so a match here cannot demand an arm for a new variant. Instead, each table is
//! checked against the simulation's own count of variants when this file is compiled.

use portent_sim::{
    AbilityChange, Command, CuePhase, EffectChange, EffectHandle, EventKind, Refusal, Removal, Spawn, Target, Totals,
    internal::{AbilityChangeInternal, EventKindInternal, Exhaustive, Num, Point, SpawnInternal, limits},
};
use smallvec::SmallVec;

use super::{Read, Reader, WireFormat, Writer};
use crate::WireError;

/// Implements [`WireFormat`] for enums, as a code of `$width` bits and then the variant's fields.
///
/// Every variant needs a code, or a place under `unsent`. Sending one of those is a bug: it fails a debug build, and is
/// otherwise written as the harmless code after `else`. `by` names the constructor of a `non_exhaustive` variant.
macro_rules! variants {
    ($($name:ident in $width:literal bits {
        $($code:literal => $variant:ident $(($($part:ident),*))? $({$($field:ident),*} $(by $make:ident)?)?,)*
    } $(, unsent [$($unsent:ident),*] else $harmless:literal)?)*) => {$(
        const _: () = {
            let listed = [$(stringify!($variant),)* $($(stringify!($unsent),)*)?].len();
            assert!(listed == $name::COUNT, concat!("give each ", stringify!($name), " a code, or list it as unsent"));
            $(assert!(u64::pow(2, $width) > $code, concat!("the codes of ", stringify!($name), " need more bits"));)*
        };

        #[deny(unreachable_patterns, reason = "no variant and no code may be listed twice")]
        impl WireFormat for $name {
            fn write(&self, to: &mut Writer<'_>) {
                match self {
                    $(Self::$variant $(($($part),*))? $({$($field,)* ..})? => {
                        to.bits.push($code, $width);
                        $($(to.put($part);)*)?
                        $($(to.put($field);)*)?
                    })*
                    $($(Self::$unsent { .. })|* => {
                        debug_assert!(false, "{self:?} has no code on the wire");
                        to.bits.push($harmless, $width);
                    })?
                    _ => unreachable!("the variants were counted at compile time"),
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
    Command in 3 bits {
        0 => Activate(ability),
        1 => ActivateAt(ability, target),
        2 => Press(input),
        3 => Release(input),
        4 => Cancel(ability),
        5 => ChooseTarget(target),
        6 => CancelTarget,
    }
    Target in 2 bits {
        0 => Entity(entity),
        1 => Point(place),
    }
    Refusal in 5 bits {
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
    Removal in 4 bits {
        0 => Expired,
        1 => Removed,
        2 => Condition,
        3 => Overflow,
        4 => Released,
        5 => SourceGone,
        6 => Despawned,
        7 => Unknown,
        8 => Spent,
    }
    EffectChange in 2 bits {
        0 => Applied,
        1 => Refused(refusal),
        2 => Executed(totals),
        3 => Removed(removal),
    }, unsent [Inhibited, Resumed, StacksChanged, TimeChanged] else 0
    AbilityChange in 2 bits {
        0 => Activated,
        1 => Committed,
        2 => Ended { cancelled } by ended,
    }, unsent [Granted, Revoked, Refused] else 1
    CuePhase in 1 bits {
        0 => Burst,
        1 => Start,
    }, unsent [Present, Stop, Cancel] else 0
    EventKind in 3 bits {
        0 => Cue { tag, phase, magnitude, place } by cue,
        1 => Effect { effect, handle, change },
        2 => Ability { ability, change },
        3 => Launched { id, spawn } by launched,
        4 => Landed { id, spawn, place, hit } by landed,
        5 => Spawned,
        6 => TagChanged { tag, old, new },
    }, unsent [Despawned, AttributeChanged, BaseChanged, Signal, Fault, Became] else 5
}

/// What is not finite comes back as NaN.
impl WireFormat for f32 {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&Num::new(*self));
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.get().map(Num::get)
    }
}

impl WireFormat for [f32; 3] {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&Point::new(*self));
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.get().map(Point::get)
    }
}

impl WireFormat for Spawn {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&self.flight());
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.get().map(Self::of)
    }
}

impl WireFormat for EffectHandle {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&(self.holder(), self.identity()));
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        Ok(Self::new(from.get()?, from.get()?))
    }
}

impl WireFormat for Totals {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.number(self.iter().len() as u64, 0);
        for total in self.iter() {
            to.put(&total);
        }
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let mut totals = SmallVec::<[_; 2]>::new();
        from.list(limits::ATTRIBUTES, &mut totals)?;
        Ok(totals.into_iter().collect())
    }
}
