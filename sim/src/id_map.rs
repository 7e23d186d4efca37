//! Finds things by their entity's id, at a cost that does not grow with how many there are.

use crate::{EntityId, prefetch::prefetch};

/// A map in order of id. Ids are given out in order, so it grows at its end. A removal leaves a gap, and the gaps are
/// closed together once they outnumber the values, so that removing many costs no more for each than removing one.
#[derive(Clone, Debug)]
pub struct IdMap<V> {
    /// Apart from the values, so that a search stays in the cache.
    ids: Vec<EntityId>,
    values: Vec<Option<V>>,
    gaps: usize,
}

impl<V> Default for IdMap<V> {
    fn default() -> Self {
        Self { ids: Vec::new(), values: Vec::new(), gaps: 0 }
    }
}

#[allow(missing_docs, reason = "each is as on the standard maps")]
impl<V> IdMap<V> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { ids: Vec::with_capacity(capacity), values: Vec::with_capacity(capacity), gaps: 0 }
    }

    pub fn len(&self) -> usize {
        self.ids.len() - self.gaps
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, id: EntityId) -> Option<&V> {
        self.values[self.find(id)?].as_ref()
    }

    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut V> {
        let index = self.find(id)?;
        self.values[index].as_mut()
    }

    pub fn get_or_insert_with(&mut self, id: EntityId, make: impl FnOnce() -> V) -> &mut V {
        self.place_to_fill(id).get_or_insert_with(make)
    }

    pub fn insert(&mut self, id: EntityId, value: V) {
        *self.place_to_fill(id) = Some(value);
    }

    pub fn remove(&mut self, id: EntityId) -> Option<V> {
        let index = self.find(id)?;
        let value = self.values[index].take()?;
        self.gaps += 1;
        if self.gaps > self.len() {
            self.retain(|_, _| true);
        }
        Some(value)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(EntityId, &V) -> bool) {
        let mut kept = 0;
        for index in 0..self.ids.len() {
            if self.values[index].as_ref().is_some_and(|value| keep(self.ids[index], value)) {
                self.ids.swap(kept, index);
                self.values.swap(kept, index);
                kept += 1;
            }
        }
        self.ids.truncate(kept);
        self.values.truncate(kept);
        self.gaps = 0;
    }

    /// Fetches its lists into the cache.
    pub fn prefetch(&self) {
        prefetch(self.ids.as_slice());
        prefetch(self.values.as_slice());
    }

    /// The entry with the least id above `id`, for a walk during which the map changes.
    pub fn first_after(&self, id: EntityId) -> Option<(EntityId, &V)> {
        let start = self.ids.partition_point(|&other| other <= id);
        (start..self.ids.len()).find_map(|index| Some((self.ids[index], self.values[index].as_ref()?)))
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &V)> {
        self.ids.iter().zip(&self.values).filter_map(|(&id, value)| Some((id, value.as_ref()?)))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (EntityId, &mut V)> {
        self.ids.iter().zip(&mut self.values).filter_map(|(&id, value)| Some((id, value.as_mut()?)))
    }

    pub fn keys(&self) -> impl Iterator<Item = EntityId> {
        self.iter().map(|(id, _)| id)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.values.iter().flatten()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.values.iter_mut().flatten()
    }

    fn find(&self, id: EntityId) -> Option<usize> {
        find_by_id(&self.ids, id, |&id| id)
    }

    /// The place of `id`. If it is empty the caller fills it, so it does not count as a gap.
    fn place_to_fill(&mut self, id: EntityId) -> &mut Option<V> {
        let Some(index) = self.find(id) else {
            // Gaps make room before the lists grow, unless they are too few to be worth a pass.
            if self.ids.len() == self.ids.capacity() && 8 * self.gaps >= self.ids.len() {
                self.retain(|_, _| true);
            }
            let index = self.ids.partition_point(|&other| other < id);
            self.ids.insert(index, id);
            self.values.insert(index, None);
            return &mut self.values[index];
        };
        if self.values[index].is_none() {
            self.gaps -= 1;
        }
        &mut self.values[index]
    }
}

/// A binary search of `items`, which are in order of id. No two have the same, so the ids at the two ends leave only
/// as many places to look as there are gaps: none, where no entity has gone.
#[inline]
pub fn find_by_id<T>(items: &[T], id: EntityId, id_of: impl Fn(&T) -> EntityId) -> Option<usize> {
    let from_first = id.get().checked_sub(id_of(items.first()?).get())? as usize;
    let to_last = id_of(items.last()?).get().checked_sub(id.get())? as usize;
    let least = (items.len() - 1).saturating_sub(to_last);
    let most = from_first.min(items.len() - 1);
    Some(least + items.get(least..=most)?.binary_search_by_key(&id, id_of).ok()?)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn an_id_is_found_whatever_the_gaps_around_it() {
        for present in 0..256u32 {
            let ids: Vec<_> = (0..8).filter(|bit| present >> bit & 1 == 1).map(|bit| EntityId::new(bit + 1)).collect();
            for id in (0..10).map(EntityId::new) {
                assert_eq!(find_by_id(&ids, id, |&id| id), ids.binary_search(&id).ok(), "{id:?} in {ids:?}");
            }
        }
    }

    #[test]
    fn it_agrees_with_a_standard_map() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut map = IdMap::default();
        let mut model = BTreeMap::new();
        for value in 0..2000 {
            let id = EntityId::new(random.u32(..40));
            match random.u8(..20) {
                0 => {
                    map.retain(|other, _| other.get() % 3 != id.get() % 3);
                    model.retain(|other: &EntityId, _| other.get() % 3 != id.get() % 3);
                }
                1..6 => assert_eq!(map.remove(id), model.remove(&id)),
                6..12 => assert_eq!(map.get_or_insert_with(id, || value), model.entry(id).or_insert(value)),
                _ => {
                    map.insert(id, value);
                    model.insert(id, value);
                }
            }
            assert!(map.iter().eq(model.iter().map(|(&id, value)| (id, value))));
            assert_eq!(map.len(), model.len());
            assert_eq!(map.first_after(id).map(|(next, _)| next), model.keys().copied().find(|&next| next > id));
        }
    }
}
