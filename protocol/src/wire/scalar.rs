//! Numbers, ids, times and small containers.
//!
//! The last argument of `number`, `signed` and their readers is the order of the code: values below 2 to that power are
//! the shortest. Each is chosen for the values that are usual in its place.

use std::ops::Range;

use portent_sim::{
    AbilityId, ArchetypeId, AttributeId, CallerId, EffectId, EntityId, Identity, InputId, Key, SpawnId, TagId, TeamId,
    Tick, TimelineId,
    internal::{Derived, ExtensionId, LocalId, Moment, Num, Point, RulesInternal, SnapshotId, Span, Values, limits},
};
use smallvec::{Array, SmallVec};

use super::{COUNTER_ORDER, Read, Reader, Schema, WireFormat, Writer};
use crate::WireError;

/// Whole numbers below this are shorter as integers than as their 32 bits.
const SMALL: f32 = 65_536.0;
/// The biased exponents of the numbers from 1/16 up to 2,048, which most of a game's are. Each takes four bits in place
/// of eight, and the sixteenth code announces any other.
const USUAL_EXPONENTS: Range<u32> = 123..138;
const OTHER_EXPONENT: u32 = 15;
/// The bits of a float below its exponent.
const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

macro_rules! table_ids {
    ($($id:ident: $table:ident,)*) => {$(
        impl WireFormat for $id {
            fn write(&self, to: &mut Writer<'_>) {
                to.bits.push(self.index() as u64, Schema::width(to.context.schema.rules().data().$table.len()));
            }

            fn read(from: &mut Reader<'_>) -> Read<Self> {
                let len = from.context.schema.rules().data().$table.len();
                let index = from.bits.take(Schema::width(len))? as usize;
                if index < len { Ok(Self::from_index(index)) } else { Err(WireError::Invalid("an id of other rules")) }
            }
        }
    )*};
}

table_ids! {
    AbilityId: abilities,
    ArchetypeId: archetypes,
    AttributeId: attributes,
    CallerId: callers,
    EffectId: effects,
    ExtensionId: extensions,
    InputId: inputs,
    LocalId: locals,
    SnapshotId: snapshots,
    SpawnId: spawns,
    TagId: tags,
    TeamId: teams,
    TimelineId: timelines,
}

macro_rules! unsigned {
    ($($type:ty: $order:literal,)*) => {$(
        impl WireFormat for $type {
            fn write(&self, to: &mut Writer<'_>) {
                to.bits.number((*self).into(), $order);
            }

            fn read(from: &mut Reader<'_>) -> Read<Self> {
                from.bits.narrow($order)
            }
        }
    )*};
}

unsigned! {
    u8: 1,
    u16: 1,
    u32: 1,
    u64: 1,
}

impl WireFormat for bool {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.flag(*self);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.bits.flag()
    }
}

impl WireFormat for EntityId {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.number(self.get().into(), 6);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.bits.narrow(6).map(Self::new)
    }
}

impl WireFormat for Key {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.number(self.get(), 6);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.bits.counter(6).map(Self::new)
    }
}

impl WireFormat for Tick {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.number(self.get(), COUNTER_ORDER);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.bits.counter(COUNTER_ORDER).map(Self::new)
    }
}

/// Its 32 bits, or its place among the recent ones.
impl WireFormat for Identity {
    fn write(&self, to: &mut Writer<'_>) {
        if !to.context.identities {
            return;
        }
        let recent = &mut to.context.recent_identities;
        let place = recent.iter().position(|identity| identity == self);
        to.bits.flag(place.is_some());
        if let Some(place) = place {
            to.bits.push(place as u64, recent.len().ilog2());
        } else {
            to.bits.push(self.get().into(), 32);
            recent.rotate_right(1);
            recent[0] = *self;
        }
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        if !from.context.identities {
            return Ok(Self::default());
        }
        let recent = &mut from.context.recent_identities;
        if from.bits.flag()? {
            return Ok(recent[from.bits.take(recent.len().ilog2())? as usize]);
        }
        recent.rotate_right(1);
        recent[0] = Self::new(from.bits.take(32)? as u32);
        Ok(recent[0])
    }
}

/// Its exact bits, a small whole number, or the number before it again: a current value often repeats its base.
impl WireFormat for Num {
    fn write(&self, to: &mut Writer<'_>) {
        let value = self.get();
        if std::mem::replace(&mut to.context.previous, *self) == *self {
            to.bits.push(0b00, 2);
        } else if value.abs() < SMALL && value.fract() == 0.0 {
            to.bits.push(0b10, 2);
            to.bits.signed(value as i64, 4);
        } else {
            to.bits.flag(true);
            write_float(value, to);
        }
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        if from.bits.flag()? {
            from.context.previous = Self::new(read_float(from)?);
        } else if from.bits.flag()? {
            from.context.previous = Self::new(from.bits.signed(4)? as f32);
        }
        Ok(from.context.previous)
    }
}

fn write_float(value: f32, to: &mut Writer<'_>) {
    // This puts the sign below the mantissa, and the exponent on top.
    let bits = value.to_bits().rotate_left(1);
    let exponent = bits >> (MANTISSA_BITS + 1);
    if USUAL_EXPONENTS.contains(&exponent) {
        let sign_and_mantissa = bits & !(u32::MAX << (MANTISSA_BITS + 1));
        to.bits.push((sign_and_mantissa << 4 | (exponent - USUAL_EXPONENTS.start)).into(), MANTISSA_BITS + 5);
    } else {
        to.bits.push(u64::from(bits) << 4 | u64::from(OTHER_EXPONENT), 36);
    }
}

fn read_float(from: &mut Reader<'_>) -> Read<f32> {
    let bits = match from.bits.take(4)? as u32 {
        OTHER_EXPONENT => from.bits.take(32)? as u32,
        code => (USUAL_EXPONENTS.start + code) << (MANTISSA_BITS + 1) | from.bits.take(MANTISSA_BITS + 1)? as u32,
    };
    Ok(f32::from_bits(bits.rotate_right(1)))
}

/// Most places are on the floor, and most velocities along it.
impl WireFormat for Point {
    fn write(&self, to: &mut Writer<'_>) {
        let [x, y, z] = &self.0;
        to.put(x);
        if to.bits.flag(*y != Num::ZERO) {
            to.put(y);
        }
        to.put(z);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let x = from.get()?;
        let y = if from.bits.flag()? { from.get()? } else { Num::ZERO };
        Ok(Self([x, y, from.get()?]))
    }
}

/// Relative to the context's tick, and in whole ticks where it can be. The arithmetic wraps, so any moment comes back.
impl WireFormat for Moment {
    fn write(&self, to: &mut Writer<'_>) {
        let offset = self.0.wrapping_sub(Self::of(to.context.tick).0) as i64;
        let tick = Span::TICK.0 as i64;
        if to.bits.flag(offset != 0) {
            let unit = if to.bits.flag(offset % tick == 0) { tick } else { 1 };
            to.bits.signed(offset / unit, 6);
        }
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let now = Self::of(from.context.tick);
        if !from.bits.flag()? {
            return Ok(now);
        }
        let unit = if from.bits.flag()? { Span::TICK.0 as i64 } else { 1 };
        Ok(Self(now.0.wrapping_add_signed(from.bits.signed(6)?.wrapping_mul(unit))))
    }
}

impl WireFormat for Span {
    fn write(&self, to: &mut Writer<'_>) {
        let unit = if to.bits.flag(self.0.is_multiple_of(Self::TICK.0)) { Self::TICK.0 } else { 1 };
        to.bits.number(self.0 / unit, 7);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let unit = if from.bits.flag()? { Self::TICK.0 } else { 1 };
        Ok(Self(from.bits.number(7)?.saturating_mul(unit)))
    }
}

impl<T: Default> WireFormat for Derived<T> {
    fn write(&self, _: &mut Writer<'_>) {}

    fn read(_: &mut Reader<'_>) -> Read<Self> {
        Ok(Self::default())
    }
}

impl<T: WireFormat> WireFormat for Option<T> {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.flag(self.is_some());
        if let Some(value) = self {
            to.put(value);
        }
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        if from.bits.flag()? { from.get().map(Some) } else { Ok(None) }
    }
}

impl WireFormat for i8 {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.push(self.cast_unsigned().into(), 8);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        Ok((from.bits.take(8)? as u8).cast_signed())
    }
}

impl<T: WireFormat> WireFormat for std::sync::Arc<T> {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&**self);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.get().map(Self::new)
    }
}

impl<A: WireFormat, B: WireFormat> WireFormat for (A, B) {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&self.0);
        to.put(&self.1);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        Ok((from.get()?, from.get()?))
    }
}

/// No list inside an item is longer than an entity's list of tags.
impl<A: Array<Item: WireFormat>> WireFormat for SmallVec<A> {
    fn write(&self, to: &mut Writer<'_>) {
        to.list(self.iter());
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let mut list = Self::new();
        from.list(limits::TAGS, &mut list)?;
        Ok(list)
    }
}

impl<K: WireFormat> WireFormat for Values<K> {
    fn write(&self, to: &mut Writer<'_>) {
        to.put(&self.0);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        from.get().map(Self)
    }
}
