//! Structs that are sent field by field.

use portent_sim::Tick;

use super::{Read, Reader, WireFormat, Writer};

/// A struct of which any set of fields can be sent. A mask has a bit for each: the common ones, then the rare.
pub(crate) trait Fields: Clone + Default {
    const COMMON: u32;
    const RARE: u32;
    /// A tick for each field.
    type Stamps: Default + AsRef<[Tick]> + AsMut<[Tick]>;

    /// Whether the fixed fields are equal. They say which thing it is, and go only with the whole.
    fn is_same(&self, other: &Self) -> bool;
    fn differing(&self, other: &Self) -> u32;
    fn write_fixed(&self, to: &mut Writer<'_>);
    fn read_fixed(&mut self, from: &mut Reader<'_>) -> Read<()>;
    fn write_masked(&self, mask: u32, to: &mut Writer<'_>);
    fn read_masked(&mut self, mask: u32, from: &mut Reader<'_>) -> Read<()>;

    /// The mask, in which all rare fields together cost one bit while none is sent, and then its fields.
    fn write_some(&self, mask: u32, to: &mut Writer<'_>) {
        let common = mask & !(u32::MAX << Self::COMMON);
        let rare = mask >> Self::COMMON;
        to.bits.push(common.into(), Self::COMMON);
        if Self::RARE > 0 && to.bits.flag(rare != 0) {
            to.bits.push(rare.into(), Self::RARE);
        }
        self.write_masked(mask, to);
    }

    fn read_some(&mut self, from: &mut Reader<'_>) -> Read<()> {
        let mut mask = from.bits.take(Self::COMMON)?;
        if Self::RARE > 0 && from.bits.flag()? {
            mask |= from.bits.take(Self::RARE)? << Self::COMMON;
        }
        self.read_masked(mask as u32, from)
    }
}

/// The whole of it is the fixed fields, and those that differ from the default.
impl<T: Fields> WireFormat for T {
    fn write(&self, to: &mut Writer<'_>) {
        self.write_fixed(to);
        self.write_some(self.differing(&Self::default()), to);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let mut value = Self::default();
        value.read_fixed(from)?;
        value.read_some(from)?;
        Ok(value)
    }
}

/// Implements [`Fields`]. A field that is not listed is a compile error.
macro_rules! fields {
    ($($name:ident { fixed: $($fixed:ident),*; common: $($common:ident),*; rare: $($rare:ident),*; })*) => {$(
        // A field that is in none of the three groups is missing here, and so does not compile.
        const _: fn($name) -> $name =
            |all| $name { $($fixed: all.$fixed,)* $($common: all.$common,)* $($rare: all.$rare,)* };

        #[allow(unused_variables, unused_mut, unused_assignments, reason = "a group may be empty")]
        impl $crate::wire::Fields for $name {
            const COMMON: u32 = <[&str]>::len(&[$(stringify!($common)),*]) as u32;
            const RARE: u32 = <[&str]>::len(&[$(stringify!($rare)),*]) as u32;
            type Stamps = [portent_sim::Tick; <[&str]>::len(&[$(stringify!($common),)* $(stringify!($rare),)*])];

            fn is_same(&self, other: &Self) -> bool {
                ($(&self.$fixed,)*).eq(&($(&other.$fixed,)*))
            }

            fn differing(&self, other: &Self) -> u32 {
                let differs = [$(self.$common != other.$common,)* $(self.$rare != other.$rare,)*];
                differs.into_iter().rev().fold(0, |mask, differs: bool| mask << 1 | u32::from(differs))
            }

            fn write_fixed(&self, to: &mut $crate::wire::Writer<'_>) {
                $(to.put(&self.$fixed);)*
            }

            fn read_fixed(&mut self, from: &mut $crate::wire::Reader<'_>) -> $crate::wire::Read<()> {
                $(self.$fixed = from.get()?;)*
                Ok(())
            }

            fn write_masked(&self, mut mask: u32, to: &mut $crate::wire::Writer<'_>) {
                fields!(@each mask: $(to.put(&self.$common),)* $(to.put(&self.$rare),)*);
            }

            fn read_masked(&mut self, mut mask: u32, from: &mut $crate::wire::Reader<'_>) -> $crate::wire::Read<()> {
                fields!(@each mask: $(self.$common = from.get()?,)* $(self.$rare = from.get()?,)*);
                Ok(())
            }
        }
    )*};
    (@each $mask:ident: $($step:expr,)*) => {$(
        if $mask & 1 == 1 {
            $step;
        }
        $mask >>= 1;
    )*};
}

pub(crate) use fields;
