//! Dense ids for what a game's files name, and ids for what exists while it runs.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! dense_ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
            pub struct $name(u32);

            impl $name {
                /// The id at this place in its table. It has a meaning only in rules that have that many.
                pub const fn from_index(index: usize) -> Self {
                    Self(index as u32)
                }

                /// Its place in its table, counted from 0.
                pub const fn index(self) -> usize {
                    self.0 as usize
                }
            }
        )*

        /// An id of any table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[allow(missing_docs)]
        pub enum AnyId {
            $($name($name),)*
        }

        impl AnyId {
            pub(crate) fn from_type_name(name: &str, raw: u32) -> Option<Self> {
                $(if name == stringify!($name) {
                    return Some(Self::$name($name(raw)));
                })*
                None
            }
        }
    };
}

dense_ids! {
    /// A tag.
    TagId,
    /// An attribute.
    AttributeId,
    /// An effect's definition.
    EffectId,
    /// An ability's definition.
    AbilityId,
    /// An archetype.
    ArchetypeId,
    /// A named input.
    InputId,
    /// The name of a caller value.
    CallerId,
    /// A curve.
    CurveId,
    /// A timeline.
    TimelineId,
    /// The definition of a projectile or an area.
    SpawnId,
    /// A team.
    TeamId,
    /// An attribute set.
    SetId,
    /// A name given by `let`.
    LocalId,
    /// A node of an expression.
    ExprId,
    /// A list of actions.
    BlockId,
    /// A tag query.
    QueryId,
    /// A value that specs freeze.
    SnapshotId,
    /// A declared extension.
    ExtensionId,
}

/// An entity, a projectile or an area. A world never uses an id twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId(u32);

impl EntityId {
    /// The id with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// Its number. A world counts from 1.
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// A prediction key: the number of one discrete action of a player, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(u64);

impl Key {
    /// The key with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u64 {
        self.0
    }

    /// The key after this one.
    #[must_use]
    pub const fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Names something that happened, alike on the server, on the client and after a replay.
///
/// It is a hash of the path that led there: origin, cause, place in the definition, target and count at that place.
/// What a player's key causes has no tick in its path, and nothing that another player did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Identity(u32);

impl Identity {
    /// The identity with these bits.
    pub const fn new(bits: u32) -> Self {
        Self(bits)
    }

    /// Its bits.
    pub const fn get(self) -> u32 {
        self.0
    }

    /// This identity or, if it is `taken`, the first after it that is not.
    pub(crate) fn unless(mut self, taken: impl Fn(Self) -> bool) -> Self {
        while taken(self) {
            self.0 = self.0.wrapping_add(1);
        }
        self
    }

    /// The identity one step further down the path.
    pub(crate) fn then(self, step: u64) -> Self {
        Self((mix(mix(u64::from(self.0)) ^ step) >> 32) as u32)
    }
}

/// The output function of SplitMix64.
pub(crate) fn mix(bits: u64) -> u64 {
    let z = bits.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}
