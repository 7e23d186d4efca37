//! A list of an entity's state. Copies share it until one of them changes it, and it remembers being changed.

use std::{
    fmt,
    hash::{Hash, Hasher},
    ops::{Deref, DerefMut},
    slice,
};

use ecow::EcoVec;

/// A client keeps a dozen states of its entity, which mostly hold the same lists: to copy or compare those costs
/// nothing. A server has one, and looks only at the lists that have been touched.
///
/// Any mutable access counts as a change, and copies a list that is shared. So look before you take one.
pub struct List<T> {
    items: EcoVec<T>,
    /// It may have changed since the last call of [`Self::take_touched`].
    touched: bool,
}

impl<T> List<T> {
    /// Whether the two are one list in memory, and so are equal.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.items.as_slice(), other.items.as_slice())
    }

    pub(super) fn take_touched(&mut self) -> bool {
        std::mem::take(&mut self.touched)
    }

    fn items_mut(&mut self) -> &mut EcoVec<T> {
        self.touched = true;
        &mut self.items
    }
}

#[allow(missing_docs, reason = "each is as on `Vec`")]
impl<T: Clone> List<T> {
    pub fn push(&mut self, item: T) {
        self.items_mut().push(item);
    }

    pub fn insert(&mut self, index: usize, item: T) {
        self.items_mut().insert(index, item);
    }

    pub fn remove(&mut self, index: usize) -> T {
        self.items_mut().remove(index)
    }

    pub fn clear(&mut self) {
        if !self.is_empty() {
            self.items_mut().clear();
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        if !self.iter().all(&keep) {
            self.items_mut().retain(|item| keep(item));
        }
    }
}

impl<T: Clone + PartialEq> List<T> {
    /// If `other` is equal, shares it from now on.
    pub(super) fn share_if_equal(&mut self, other: &Self) {
        if self == other {
            self.clone_from(other);
        }
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { items: EcoVec::new(), touched: true }
    }
}

impl<T: Clone> Clone for List<T> {
    fn clone(&self) -> Self {
        Self { items: self.items.clone(), touched: true }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        if !self.is_shared_with(source) {
            *self = source.clone();
        }
    }
}

impl<T: PartialEq> PartialEq for List<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.is_shared_with(other) || self.items == other.items
    }
}

impl<T: Eq> Eq for List<T> {}

impl<T: Hash> Hash for List<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.items.as_slice().hash(state);
    }
}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items.fmt(f)
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T: Clone> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.items_mut().make_mut()
    }
}

impl<T: Clone> Extend<T> for List<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.items_mut().extend(items);
        }
    }
}

impl<T: Clone> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self { items: items.into_iter().collect(), touched: true }
    }
}

impl<'a, T> IntoIterator for &'a List<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_shared_until_either_changes() {
        let mut original = List::from_iter([1, 2, 3]);
        let copy = original.clone();
        original.retain(|&item| item < 9);
        original.extend([]);
        assert!(original.is_shared_with(&copy));
        original[0] = 7;
        assert_eq!((&original[..], &copy[..]), (&[7, 2, 3][..], &[1, 2, 3][..]));
        original[0] = 1;
        assert!(!original.is_shared_with(&copy));
        original.share_if_equal(&copy);
        assert!(original.is_shared_with(&copy));
    }

    #[test]
    fn every_way_to_change_it_touches_it() {
        let changes: [fn(&mut List<u8>); 9] = [
            |list| list.push(4),
            |list| list.insert(0, 4),
            |list| _ = list.remove(0),
            |list| list.clear(),
            |list| list.retain(|&item| item > 1),
            |list| list.extend([4]),
            |list| list[0] = 4,
            |list| list.clone_from(&List::from_iter([4])),
            |list| _ = std::mem::take(list),
        ];
        for change in changes {
            let mut list = List::from_iter([1, 2, 3]);
            assert!(list.take_touched() && !list.take_touched());
            change(&mut list);
            assert!(list.take_touched());
        }
    }
}
