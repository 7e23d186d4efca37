//! How often each of some named things happened.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counts(pub BTreeMap<String, u64>);

impl Counts {
    pub fn add(&mut self, name: &str) {
        self.add_many(name, 1);
    }

    /// With a `count` of zero, the name is still listed.
    pub fn add_many(&mut self, name: &str, count: u64) {
        match self.0.get_mut(name) {
            Some(sum) => add(sum, count),
            None => _ = self.0.insert(name.to_owned(), count),
        }
    }

    pub fn total(&self) -> u64 {
        self.0.values().copied().fold(0, u64::saturating_add)
    }

    pub fn merge(&mut self, other: &Self) {
        for (name, &count) in &other.0 {
            self.add_many(name, count);
        }
    }
}

/// It cannot overflow, since a count that was read from a file may be any number.
pub fn add(sum: &mut u64, count: u64) {
    *sum = sum.saturating_add(count);
}
