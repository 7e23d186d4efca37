//! The definition of an ability, and of the timelines that abilities play.

use serde::{Deserialize, Serialize};

use super::{Condition, EffectQuery, ExtensionCall, TeamFilter};
use crate::id::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AbilityDef {
    pub name: String,
    pub input: Option<InputId>,
    pub repeat: bool,
    /// For how long a press that is refused is kept.
    pub buffer: Option<ExprId>,
    pub tags: Vec<TagId>,
    pub grants_tags: Vec<TagId>,
    pub requires: Condition,
    pub blocks_abilities: Vec<TagId>,
    pub cancels_abilities: Vec<TagId>,
    pub cancel_when: Option<Condition>,
    pub cost: Option<Cost>,
    pub cooldown: Option<Cooldown>,
    pub manual_commit: bool,
    pub while_active: Vec<EffectId>,
    pub triggers: Vec<Trigger>,
    pub targeting: Option<Targeting>,
    /// 1 unless it is instanced for each activation.
    pub max_runs: u8,
    pub retrigger: bool,
    /// With none, never.
    pub cancellable: Option<Condition>,
    pub net: NetPolicy,
    pub clients_may_start: bool,
    pub clients_may_end: bool,
    /// `start` is the first.
    pub states: Vec<StateDef>,
    pub always: Vec<Wait>,
    pub on_cancel: Option<BlockId>,
    pub on_end: Option<BlockId>,
    pub on_revoke: Option<BlockId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cost {
    /// What to take from each attribute.
    Amounts(Vec<(AttributeId, ExprId)>),
    /// An instant effect.
    Effect(EffectId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cooldown {
    /// `effect` is implicit and infinite; each commit applies it for `duration`.
    Time { effect: EffectId, duration: ExprId },
    /// A lasting effect. Its granted tags are the cooldown, or itself if it grants none.
    Effect(EffectId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trigger {
    pub kind: TriggerKind,
    pub condition: Condition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TriggerKind {
    Event(TagId),
    TagAdded(TagId),
    /// Starts it whenever the tag appears or is there at the grant, and cancels it when the tag goes.
    TagPresent(TagId),
    Granted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Targeting {
    /// An entity, and not a point.
    pub entity: bool,
    pub range: Option<ExprId>,
    /// What is chosen must be in sight.
    pub line_of_sight: bool,
    pub team: TeamFilter,
    /// Its `if`, with the choice as `target`.
    pub condition: Condition,
    /// A point beyond the range is moved into it.
    pub clamps: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum NetPolicy {
    #[default]
    Predicted,
    ServerInitiated,
    ServerOnly,
    LocalOnly,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StateDef {
    pub name: String,
    pub actions: Option<BlockId>,
    pub waits: Vec<Wait>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub kind: WaitKind,
    pub condition: Condition,
    pub actions: Option<BlockId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WaitKind {
    After(ExprId),
    Every(ExprId),
    EveryTick,
    Pressed(InputId),
    Released(InputId),
    Event(TagId),
    TagAdded(TagId),
    TagRemoved(TagId),
    When(Condition),
    AttributeChanged(AttributeId),
    EffectApplied(EffectWatch),
    EffectRemoved(EffectWatch),
    StacksChanged(EffectWatch),
    TargetConfirmed,
    TargetCancelled,
    TimelineBlendingOut,
    TimelineFinished,
    TimelineInterrupted,
    MoveFinished,
    Landed,
    Extension(ExtensionCall),
}

/// The effects that a wait hears of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EffectWatch {
    pub query: EffectQuery,
    /// Those that its run applied to anybody, in place of those on the run's owner.
    pub made: bool,
}

/// Its times are in milliseconds at a rate of 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimelineDef {
    pub name: String,
    pub length: u32,
    /// Evaluated in the ability that plays it; with none, 1.
    pub rate: Option<ExprId>,
    pub blend_out: u32,
    /// In order of time, and none past the length. Each sends an event.
    pub marks: Vec<(u32, TagId)>,
}
