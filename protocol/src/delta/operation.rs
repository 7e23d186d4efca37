//! What one step of a delta does, and how it names its item.

use super::item::Item;
use crate::wire::{Read, Reader, Writer};

/// The low bits by which an item in order of age is named, if they tell it from all others that the receiver may hold.
/// Its whole id grows for as long as the entity lives.
const SHORT_ID_BITS: u32 = 4;
const SHORT_ID_MASK: u32 = (1 << SHORT_ID_BITS) - 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    /// Some fields of an item that the receiver has.
    Change,
    /// A whole item.
    Put,
    Remove,
}

impl Operation {
    /// Items in order of age mostly come and go, and the others mostly change. That usual operation takes one bit.
    fn usual_and_other<T: Item>() -> [Self; 2] {
        if T::AGED { [Self::Put, Self::Change] } else { [Self::Change, Self::Put] }
    }

    pub fn write<T: Item>(self, to: &mut Writer<'_>) {
        let [usual, _] = Self::usual_and_other::<T>();
        to.bits.unary(T::SECTION);
        if to.bits.flag(self != usual) {
            to.bits.flag(self == Self::Remove);
        }
    }

    /// The section has been read.
    pub fn read<T: Item>(from: &mut Reader<'_>) -> Read<Self> {
        let [usual, other] = Self::usual_and_other::<T>();
        if !from.bits.flag()? {
            return Ok(usual);
        }
        Ok(if from.bits.flag()? { Self::Remove } else { other })
    }
}

/// Names the items of one list that a delta changes or removes.
#[derive(Default)]
pub(super) struct Names {
    /// A bit for each short id that several items have.
    ambiguous: u32,
}

impl Names {
    /// `ids` are those of all items that have been in the list at any time since the baseline.
    pub fn new(ids: impl Iterator<Item = u32>) -> Self {
        let mut taken = 0;
        let mut ambiguous = 0;
        for bit in ids.map(|id| 1 << (id & SHORT_ID_MASK)) {
            ambiguous |= taken & bit;
            taken |= bit;
        }
        Self { ambiguous }
    }

    pub fn write<T: Item>(&self, id: u32, to: &mut Writer<'_>) {
        let short = id & SHORT_ID_MASK;
        if T::AGED && to.bits.flag(self.ambiguous >> short & 1 == 0) {
            to.bits.push(short.into(), SHORT_ID_BITS);
        } else {
            T::write_id(id, to);
        }
    }

    /// The index of the item that is named, if it is there. `ids` goes with `items` if they are in order of age.
    pub fn read<T: Item>(items: &[T], ids: &[u32], from: &mut Reader<'_>) -> Read<Option<usize>> {
        if !T::AGED {
            return Ok(items.binary_search_by_key(&T::read_id(from)?, T::key).ok());
        }
        if from.bits.flag()? {
            let short = from.bits.take(SHORT_ID_BITS)? as u32;
            return Ok(ids.iter().position(|id| id & SHORT_ID_MASK == short));
        }
        Ok(ids.binary_search(&T::read_id(from)?).ok())
    }
}
