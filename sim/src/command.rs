//! What a player asks of their entity, and why it may be refused.

use std::fmt;

use crate::{Rules, id::*};

/// One discrete action of a player. Each gets a prediction key.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Command {
    /// Starts an ability.
    Activate(AbilityId),
    /// Starts an ability whose target is already chosen.
    ActivateAt(AbilityId, Target),
    /// Holds an input, which reaches the waits on it and starts the abilities bound to it.
    Press(InputId),
    /// Lets an input go.
    Release(InputId),
    /// Cancels the runs of an ability.
    Cancel(AbilityId),
    /// Answers the abilities that wait for a target.
    ChooseTarget(Target),
    /// Tells the abilities that wait for a target that none will come.
    CancelTarget,
}

/// What a player picks for an ability.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// An entity.
    Entity(EntityId),
    /// A place.
    Point([f32; 3]),
}

/// Why a command, an activation or an application changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The entity does not exist.
    NoSuchEntity,
    /// An id is not of these rules, or a number is not finite.
    Invalid,
    /// The entity does not have the ability.
    NotGranted,
    /// The ability's `clients_may`, `net` or `cancellable` forbids it.
    NotAllowed,
    /// The ability already has as many runs as it may.
    AlreadyRunning,
    /// The ability is on cooldown, through this tag if the cooldown is one.
    OnCooldown(Option<TagId>),
    /// There is too little of this attribute.
    CannotAfford(AttributeId),
    /// A running ability or an effect blocks abilities with this tag.
    Blocked(Option<TagId>),
    /// An effect blocks this input.
    InputBlocked(InputId),
    /// `requires` needs this tag.
    MissingTag(TagId),
    /// `requires` forbids this tag.
    ForbiddenTag(TagId),
    /// An expression in `requires` is false.
    Requires,
    /// No ability waits for a target of this kind, or the target does not exist.
    BadTarget,
    /// The target is beyond the ability's range.
    OutOfRange,
    /// The level hides the target.
    NoLineOfSight,
    /// The effect reads this caller value, and it has no default.
    MissingCaller(CallerId),
    /// This active effect gives immunity.
    Immune(EffectId),
    /// The effect's `remove_when` already holds.
    WouldBeRemoved,
    /// The effect's `chance` failed.
    Chance,
    /// The effect's stacks overflowed, and it denies that.
    Overflow,
    /// One of the game's own components refused, with its own code.
    Custom(u32),
    /// A limit on effects, grants, runs, entities or the size of a cascade was reached.
    Limit,
    /// The key reached the server over a second late.
    TooLate,
    /// The key is dated too far ahead, or there are too many in its tick.
    TooMany,
    /// The answer depends on something that only the server knows. The server never gives it.
    Unknown,
}

impl Refusal {
    /// A stable name for the kind of refusal, such as `on_cooldown`.
    pub fn code(self) -> &'static str {
        self.words().0
    }

    /// A sentence for a person, which names the tag, attribute, input or effect.
    pub fn describe(self, rules: &Rules) -> String {
        let name = match self {
            Self::OnCooldown(Some(tag)) | Self::Blocked(Some(tag)) => rules.tag_name(tag),
            Self::MissingTag(tag) | Self::ForbiddenTag(tag) => rules.tag_name(tag),
            Self::CannotAfford(attribute) => rules.attribute_name(attribute),
            Self::InputBlocked(input) => rules.input_name(input),
            Self::MissingCaller(caller) => rules.caller_name(caller),
            Self::Immune(effect) => rules.effect_name(effect),
            Self::Custom(code) => return format!("{self}: code {code}"),
            _ => return self.to_string(),
        };
        format!("{self}: {name}")
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::NoSuchEntity => ("no_such_entity", "the entity does not exist"),
            Self::Invalid => ("invalid", "an id is unknown or a number is not finite"),
            Self::NotGranted => ("not_granted", "the ability is not granted"),
            Self::NotAllowed => ("not_allowed", "the ability does not allow it"),
            Self::AlreadyRunning => ("already_running", "the ability is already running"),
            Self::OnCooldown(_) => ("on_cooldown", "the ability is on cooldown"),
            Self::CannotAfford(_) => ("cannot_afford", "the cost cannot be paid"),
            Self::Blocked(_) => ("blocked", "the ability is blocked"),
            Self::InputBlocked(_) => ("input_blocked", "the input is blocked"),
            Self::MissingTag(_) => ("missing_tag", "a required tag is missing"),
            Self::ForbiddenTag(_) => ("forbidden_tag", "a tag forbids it"),
            Self::Requires => ("requires", "a requirement is not met"),
            Self::BadTarget => ("bad_target", "no such target is wanted"),
            Self::OutOfRange => ("out_of_range", "the target is out of range"),
            Self::NoLineOfSight => ("no_line_of_sight", "the target is out of sight"),
            Self::MissingCaller(_) => ("missing_caller", "a caller value is missing"),
            Self::Immune(_) => ("immune", "an effect gives immunity"),
            Self::WouldBeRemoved => ("would_be_removed", "the effect would be removed at once"),
            Self::Chance => ("chance", "its chance failed"),
            Self::Overflow => ("overflow", "the stacks would overflow"),
            Self::Custom(_) => ("custom", "a component refused"),
            Self::Limit => ("limit", "a limit was reached"),
            Self::TooLate => ("too_late", "the key arrived too late"),
            Self::TooMany => ("too_many", "too many keys, or one dated too far ahead"),
            Self::Unknown => ("unknown", "only the server can tell"),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.words().1)
    }
}
