//! The definition of an effect.

use serde::{Deserialize, Serialize};

use super::{Condition, EffectQuery, ExtensionCall, Modifier};
use crate::id::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EffectDef {
    pub name: String,
    /// Made by the loader for an ability's `cooldown = "1s"`. Only a `cooldown` query matches it.
    pub implicit: bool,
    pub lifetime: Lifetime,
    pub period: Option<ExprId>,
    pub execute_on_apply: bool,
    pub caller_defaults: Vec<(CallerId, f32)>,
    pub modifiers: Vec<Modifier>,
    pub scale_with_stacks: bool,
    pub on_execute: Option<BlockId>,
    pub cues: Vec<TagId>,
    pub stacking: Option<Stacking>,
    /// `if_holder_gone = "keep"`: it stays when its holder gets a new body.
    pub outlasts_body: bool,
    /// In any order: linking sorts them.
    pub components: Vec<ComponentDef>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lifetime {
    #[default]
    Instant,
    Infinite,
    For(ExprId),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stacking {
    pub by_source: bool,
    /// With none, as many as the limits allow.
    pub limit: Option<ExprId>,
    pub duration: StackDuration,
    pub keep_period: bool,
    /// An application of a lower level leaves the instance its spec.
    pub keep_strongest: bool,
    pub expire: StackExpiry,
    /// `rule = "full"`.
    pub overflow_only_when_full: bool,
    pub deny_overflow: bool,
    pub clear_on_overflow: bool,
    pub on_overflow: Option<BlockId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StackDuration {
    #[default]
    Refresh,
    Keep,
    Extend,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StackExpiry {
    #[default]
    All,
    One,
    Renew,
    Each,
}

/// One key of an effect, from `tags` down.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ComponentDef {
    Tags(Tags),
    GrantsTags(GrantsTags),
    BlocksAbilities(BlocksAbilities),
    BlocksInputs(BlocksInputs),
    GrantsAbilities(GrantsAbilities),
    Requires(Requires),
    Chance(Chance),
    ActiveWhile(ActiveWhile),
    IfResumed(IfResumed),
    RemoveWhen(RemoveWhen),
    ImmuneTo(ImmuneTo),
    Removes(Removes),
    Suppresses(Suppresses),
    Children(Children),
    OnApply(OnApply),
    OnRemoval(OnRemoval),
    /// `if_source_gone = "remove"`.
    NeedsSource(NeedsSource),
    Extension(ExtensionCall),
    OnChange(OnChange),
}

macro_rules! components {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name(pub $inner);
    )*};
}

components! {
    Tags(Vec<TagId>);
    GrantsTags(Vec<TagId>);
    BlocksAbilities(Vec<TagId>);
    BlocksInputs(Vec<InputId>);
    GrantsAbilities(Vec<AbilityGrant>);
    Requires(Condition);
    Chance(ExprId);
    ActiveWhile(Condition);
    RemoveWhen(Condition);
    ImmuneTo(Vec<EffectQuery>);
    Removes(Vec<EffectQuery>);
    Suppresses(Vec<EffectQuery>);
    Children(Vec<EffectId>);
    OnApply(BlockId);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NeedsSource;

/// What becomes of the period after inhibition. Without this component it keeps its phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IfResumed {
    Reset,
    Execute,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OnRemoval {
    pub on_expire: Option<BlockId>,
    pub on_interrupt: Option<BlockId>,
    pub on_end: Option<BlockId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OnChange {
    pub on_stack: Option<BlockId>,
    pub on_inhibit: Option<BlockId>,
    pub on_resume: Option<BlockId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AbilityGrant {
    pub ability: AbilityId,
    /// With none, 1.
    pub level: Option<ExprId>,
    /// The level follows its expression.
    pub live: bool,
    /// With none, the ability's own.
    pub input: Option<InputId>,
    pub if_lost: IfLost,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum IfLost {
    #[default]
    Cancel,
    Finish,
    Keep,
}
