//! The ways in which a misbehaving bot breaks the protocol. `docs/load-test.md` describes each.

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
