//! Several values for each key, in one sorted list.

use std::{collections::VecDeque, ops::Range};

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

    fn range_of(&self, key: K) -> Range<usize> {
        self.0.partition_point(|pair| pair.0 < key)..self.0.partition_point(|pair| pair.0 <= key)
    }
}
