//! A list that knows when each of its fields last changed.

use portent_sim::{Tick, internal::prefetch};

use super::{
    item::Item,
    operation::{Names, Operation},
};
use crate::wire::Writer;

#[derive(Default)]
pub(super) struct FastArray<T: Item> {
    /// In order of id.
    slots: Vec<Slot<T>>,
    /// Oldest first.
    tombstones: Vec<Tombstone>,
    /// The tick of the last change to any item.
    latest: Tick,
    /// The id that was last given to an item in order of age.
    last_id: u32,
}

/// Remembers a removal for the viewers that have not been told of it.
struct Tombstone {
    id: u32,
    removed: Tick,
}

struct Slot<T: Item> {
    id: u32,
    added: Tick,
    changed: Tick,
    /// The tick at which each field last changed.
    stamps: T::Stamps,
    value: T,
}

impl<T: Item> FastArray<T> {
    /// Takes on `items`, stamping whatever differs with `now`. Returns its latest change.
    pub fn update(&mut self, items: &[T], now: Tick) -> Tick {
        // The two lists are in the same order, so one pass pairs them: `index` items are done.
        let mut index = 0;
        while index < items.len().max(self.slots.len()) {
            match (self.slots.get_mut(index), items.get(index)) {
                (Some(slot), Some(item)) if slot.value.is_same(item) => {
                    if slot.update(item, now) {
                        self.latest = now;
                    }
                    index += 1;
                }
                (slot, Some(item)) if slot.as_ref().is_none_or(|slot| !T::AGED && item.key() < slot.id) => {
                    self.insert(index, item, now);
                    index += 1;
                }
                _ => {
                    self.tombstones.push(Tombstone { id: self.slots.remove(index).id, removed: now });
                    self.latest = now;
                }
            }
        }
        self.latest
    }

    pub fn prefetch(&self) {
        prefetch(self.slots.as_slice());
    }

    /// Drops the tombstones from before `cutoff`. Returns the earliest baseline that can do without them.
    pub fn forget(&mut self, cutoff: Tick) -> Tick {
        let old = self.tombstones.iter().take_while(|tombstone| tombstone.removed < cutoff).count();
        self.tombstones.drain(..old).next_back().map_or(Tick::default(), |tombstone| tombstone.removed)
    }

    /// Writes what changed after `baseline`; with none, every item.
    pub fn write_since(&self, baseline: Option<Tick>, to: &mut Writer<'_>) {
        let is_news = |tick: Tick| Some(tick) > baseline;
        if !is_news(self.latest) {
            return;
        }
        // A whole state starts from nothing, so it has nothing to remove.
        let known = self.tombstones.partition_point(|tombstone| baseline.is_none() || !is_news(tombstone.removed));
        let removed = self.tombstones[known..].iter().map(|tombstone| tombstone.id);
        let ids = self.slots.iter().map(|slot| slot.id).chain(removed.clone());
        let names = if T::AGED { Names::new(ids) } else { Names::default() };
        for id in removed {
            Operation::Remove.write::<T>(to);
            names.write::<T>(id, to);
        }
        for slot in self.slots.iter().filter(|slot| is_news(slot.changed)) {
            if is_news(slot.added) {
                Operation::Put.write::<T>(to);
                if T::AGED {
                    T::write_id(slot.id, to);
                }
                to.put(&slot.value);
            } else {
                Operation::Change.write::<T>(to);
                names.write::<T>(slot.id, to);
                let stamps = slot.stamps.as_ref().iter().rev();
                slot.value.write_change(stamps.fold(0, |mask, &stamp| mask << 1 | u32::from(is_news(stamp))), to);
            }
        }
    }

    fn insert(&mut self, index: usize, item: &T, now: Tick) {
        let id = if T::AGED {
            // At the limit of items on every tick, this would take nine hours; no game comes near.
            self.last_id = self.last_id.wrapping_add(1);
            self.last_id
        } else {
            self.tombstones.retain(|tombstone| tombstone.id != item.key());
            item.key()
        };
        if self.slots.len() == self.slots.capacity() {
            // Most lists hold a few large items, and each player has twenty lists: doubling would waste kilobytes.
            self.slots.reserve_exact(self.slots.len() / 4 + 1);
        }
        self.slots
            .insert(index, Slot { id, added: now, changed: now, stamps: Default::default(), value: item.clone() });
        self.latest = now;
    }
}

impl<T: Item> Slot<T> {
    /// Returns whether anything differed.
    fn update(&mut self, item: &T, now: Tick) -> bool {
        let mask = self.value.differing(item);
        if mask == 0 {
            return false;
        }
        for (field, stamp) in self.stamps.as_mut().iter_mut().enumerate() {
            if mask >> field & 1 == 1 {
                *stamp = now;
            }
        }
        self.changed = now;
        self.value.clone_from(item);
        true
    }
}
