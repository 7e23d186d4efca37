//! One process's part of a run that is spread over several.

use std::{fmt, str::FromStr};

/// The most shards of one run.
pub const SHARDS_MAX: usize = 1000;

/// A run's players and rooms are dealt out to its shards in turn, so no two have the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0, as Kubernetes numbers the pods of an indexed Job.
    pub index: usize,
    pub count: usize,
}

impl Shard {
    /// The only shard of a run that is not spread.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// None if there is no such shard.
    pub fn new(index: usize, count: usize) -> Option<Self> {
        (index < count && count <= SHARDS_MAX).then_some(Self { index, count })
    }

    /// How many of the run's `total` this shard is dealt.
    pub fn share(self, total: usize) -> usize {
        total.saturating_sub(self.index).div_ceil(self.count)
    }

    /// The number in the whole run of this shard's `number`th player, room or socket.
    pub fn in_run(self, number: usize) -> usize {
        number * self.count + self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let (index, count) = numbers.ok_or("write it as I/N, such as 0/4 for the first of four")?;
        if !(1..=SHARDS_MAX).contains(&count) {
            return Err(format!("a run has from 1 to {SHARDS_MAX} shards"));
        }
        Self::new(index, count).ok_or_else(|| format!("shards count from 0, so the last is {}/{count}", count - 1))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
