//! Portent's deterministic simulation: tags, attributes, effects, abilities, cues and space.

#![allow(dead_code)]

mod command;
mod event;
mod id;
mod limits;
mod operation;
mod rules;
mod state;
mod time;

pub use crate::{
    command::{Command, Refusal, Target},
    event::{
        AbilityChange, Cause, CuePhase, EffectChange, EffectHandle, Event, EventKind, Fault, Removal, Spawn, Totals,
    },
    id::{
        AbilityId, ArchetypeId, AttributeId, CallerId, CurveId, EffectId, EntityId, Identity, InputId, Key, SpawnId,
        TagId, TeamId, TimelineId,
    },
    operation::Operation,
    rules::Rules,
    time::{Tick, TickRate, Ticks},
};

/// For Portent's own crates. Nothing here is covered by the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        id::{AnyId, BlockId, ExprId, ExtensionId, LocalId, QueryId, SetId, SnapshotId},
        rules::{RulesInternal, defs::*},
        state::*,
        time::{Moment, Span},
    };

    /// The bound on everything that can grow.
    pub mod limits {
        pub use crate::limits::*;
    }
}
