//! A hash of the whole world that is the same on every platform.

use std::hash::{Hash, Hasher};

use super::World;
use crate::id::mix;

impl World {
    /// A hash of the tick and of every entity, projectile and area, for comparing two runs of one release.
    pub fn state_hash(&self) -> u64 {
        let mut hasher = Portable(0);
        self.tick.hash(&mut hasher);
        for state in self.store.states() {
            state.hash(&mut hasher);
        }
        for (id, spawn) in self.space.spawns.iter() {
            (id, spawn.flight, &spawn.spec).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// Takes integers by value, so that the width of `usize` makes no difference.
struct Portable(u64);

impl Hasher for Portable {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes.iter() {
            self.write_u64(byte.into());
        }
    }

    fn write_u32(&mut self, value: u32) {
        self.write_u64(value.into());
    }

    fn write_u64(&mut self, value: u64) {
        self.0 = mix(self.0 ^ value);
    }

    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    fn write_isize(&mut self, value: isize) {
        self.write_u64(value as u64);
    }
}
