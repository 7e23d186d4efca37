//! The ways in which a misbehaving bot breaks the protocol. `docs/load-test.md` describes each.

use serde::{Deserialize, Serialize};

use crate::counts::{Counts, add};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Misdeed {
    Flood,
    ForgedKeys,
    FarFutureKeys,
    NotGranted,
    ImpossibleMovement,
    NotANumber,
    Oversized,
    Truncated,
    NeverAcknowledges,
    NeverReads,
}

/// What the bots with one misdeed did, and what came of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mischief {
    pub joins: u64,
    /// Bad datagrams and messages sent.
    pub sent: u64,
    /// Their connections that ended before the test did, by reason.
    pub closed: Counts,
}

impl Misdeed {
    pub const ALL: [Self; 10] = [
        Self::Flood,
        Self::ForgedKeys,
        Self::FarFutureKeys,
        Self::NotGranted,
        Self::ImpossibleMovement,
        Self::NotANumber,
        Self::Oversized,
        Self::Truncated,
        Self::NeverAcknowledges,
        Self::NeverReads,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Flood => "flood",
            Self::ForgedKeys => "forged_keys",
            Self::FarFutureKeys => "far_future_keys",
            Self::NotGranted => "not_granted",
            Self::ImpossibleMovement => "impossible_movement",
            Self::NotANumber => "not_a_number",
            Self::Oversized => "oversized",
            Self::Truncated => "truncated",
            Self::NeverAcknowledges => "never_acknowledges",
            Self::NeverReads => "never_reads",
        }
    }
}

impl Mischief {
    pub fn merge(&mut self, other: &Self) {
        let Self { joins, sent, closed } = self;
        add(joins, other.joins);
        add(sent, other.sent);
        closed.merge(&other.closed);
    }
}
