//! Several values for each key, in one sorted list.

use std::{collections::VecDeque, ops::Range};

use crate::prefetch::prefetch_deque;

/// More than the effects of an entity in an ordinary fight, so that a list seldom grows once it is in use.
const FIRST_CAPACITY: usize = 8;

/// Pairs in order of key, and then of value. Unlike a tree it keeps its memory, so a steady tick allocates nothing. A
/// change shifts the pairs towards the nearer end, and most changes are to the oldest pair or the newest.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Multimap<K, V>(VecDeque<(K, V)>);

impl<K, V> Default for Multimap<K, V> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<K: Ord + Copy, V: Ord + Copy> Multimap<K, V> {
    /// Adds the pair, even if it is there already.
    pub fn insert(&mut self, key: K, value: V) {
        if self.0.capacity() == 0 {
            self.0.reserve(FIRST_CAPACITY);
        }
        let index = self.0.partition_point(|&pair| pair <= (key, value));
        self.0.insert(index, (key, value));
    }

    /// Takes the pair out once, if it is there.
    pub fn remove(&mut self, key: K, value: V) {
        if let Ok(index) = self.0.binary_search(&(key, value)) {
            self.0.remove(index);
        }
    }

    /// The values of `key`, least first.
    pub fn get(&self, key: K) -> impl DoubleEndedIterator<Item = V> + ExactSizeIterator + Clone + use<'_, K, V> {
        self.0.range(self.range_of(key)).map(|&(_, value)| value)
    }

    /// The least pair of all.
    pub fn first(&self) -> Option<(K, V)> {
        self.0.front().copied()
    }

    pub fn prefetch(&self) {
        prefetch_deque(&self.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn range_of(&self, key: K) -> Range<usize> {
        self.0.partition_point(|pair| pair.0 < key)..self.0.partition_point(|pair| pair.0 <= key)
    }
}
