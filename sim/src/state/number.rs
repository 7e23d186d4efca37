//! Numbers and vectors as they are stored.

use std::fmt;

use glam::Vec3;
use smallvec::SmallVec;

/// A stored number, compared by its bits. It is finite, or unknown: hidden from a client, or not predictable by it.
#[derive(Clone, Copy, Default)]
pub struct Num(f32);

impl Num {
    /// 0.
    pub const ZERO: Self = Self(0.0);
    /// 1.
    pub const ONE: Self = Self(1.0);
    /// One fixed NaN, so that it equals itself.
    pub const UNKNOWN: Self = Self(f32::from_bits(0x7FC0_0000));

    /// What is not finite becomes unknown, and zero loses its sign, so that equal values have equal bits.
    pub fn new(value: f32) -> Self {
        if value.is_finite() { Self(value + 0.0) } else { Self::UNKNOWN }
    }

    /// The value, which is NaN if it is unknown.
    pub fn get(self) -> f32 {
        self.0
    }

    /// The value, unless it is unknown.
    pub fn known(self) -> Option<f32> {
        Some(self.0).filter(|value| !value.is_nan())
    }
}

impl PartialEq for Num {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Num {}

impl std::hash::Hash for Num {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u32(self.0.to_bits());
    }
}

impl fmt::Debug for Num {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.known() {
            Some(value) => value.fmt(f),
            None => f.write_str("unknown"),
        }
    }
}

/// A stored vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Point(pub [Num; 3]);

impl Point {
    /// From X, Y and Z.
    pub fn new(vector: [f32; 3]) -> Self {
        Self(vector.map(Num::new))
    }

    /// X, Y and Z.
    pub fn get(self) -> [f32; 3] {
        self.0.map(Num::get)
    }

    pub(crate) fn vec(self) -> Vec3 {
        self.get().into()
    }
}

impl From<Vec3> for Point {
    fn from(vector: Vec3) -> Self {
        Self::new(vector.into())
    }
}

/// A few numbers by name, in order of id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Values<K>(pub SmallVec<[(K, Num); 2]>);

impl<K: Ord + Copy> Values<K> {
    /// The number with this name.
    pub fn get(&self, name: K) -> Option<Num> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    /// Stores it even past the limit, for a builder whose result is checked later.
    pub(crate) fn insert(&mut self, name: K, value: Num) {
        match self.0.binary_search_by_key(&name, |entry| entry.0) {
            Ok(index) => self.0[index].1 = value,
            Err(index) => self.0.insert(index, (name, value)),
        }
    }

    /// Returns false, and stores nothing, if the name is new and the list is at its limit.
    pub fn set(&mut self, name: K, value: Num) -> bool {
        let fits = self.0.len() < crate::limits::CARRIED || self.get(name).is_some();
        if fits {
            self.insert(name, value);
        }
        fits
    }
}

/// Something that follows from the rest of the state and the tick. It is never sent, and never compared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Derived<T>(pub T);

impl<T> PartialEq for Derived<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Derived<T> {}

impl<T> std::hash::Hash for Derived<T> {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}
