//! Secrets and seeds, all from one key, so that a test can repeat them.

use ring::{hmac, rand::SystemRandom};

/// HMAC in counter mode: unpredictable without the key.
pub(super) struct Entropy {
    key: hmac::Key,
    counter: u64,
}

impl Entropy {
    /// Keyed by `seed`, or else by the system, which may fail.
    pub fn new(seed: Option<u64>) -> Option<Self> {
        let key = match seed {
            Some(seed) => hmac::Key::new(hmac::HMAC_SHA256, &seed.to_le_bytes()),
            None => hmac::Key::generate(hmac::HMAC_SHA256, &SystemRandom::new()).ok()?,
        };
        Some(Self { key, counter: 0 })
    }

    /// An independent source.
    pub fn fork(&mut self) -> Self {
        Self { key: hmac::Key::new(hmac::HMAC_SHA256, &self.bytes::<32>()), counter: 0 }
    }

    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        const { assert!(N <= 32) };
        self.counter += 1;
        let block = hmac::sign(&self.key, &self.counter.to_le_bytes());
        std::array::from_fn(|index| block.as_ref()[index])
    }

    pub fn number(&mut self) -> u64 {
        u64::from_le_bytes(self.bytes())
    }
}
