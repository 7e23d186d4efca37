//! What the bots of a slot are.

use crate::misdeed::Misdeed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Honest(Kind),
    Misbehaving(Misdeed),
}

/// The client that an honest bot plays on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The whole SDK.
    Full,
    /// One that does not predict.
    Light,
}

impl Role {
    /// None for a misbehaving bot.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Honest(kind) => Some(kind),
            Self::Misbehaving(_) => None,
        }
    }
}
