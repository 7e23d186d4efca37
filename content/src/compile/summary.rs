//! What the checks of a whole game need to know about each kind of action, wait and expression.
//!
//! The checks ask here, and never match on a kind themselves. Each match names every variant and every field, so a
//! new one does not compile until it has been given its answers.

use portent_sim::{
    AbilityId, AttributeId, CallerId, EffectId, SpawnId, TagId,
    internal::{AbilityQuery, ActionKind, Launch, Move, Node, Passed},
};

use crate::{
    source::Text,
    syntax::{MoveOutcome, TargetOutcome, WaitKind},
};

/// What an action does, apart from any actions nested in it.
#[derive(Clone, Copy, Default)]
pub struct ActionSummary<'a> {
    pub flow: Flow,
    /// What it always sets off at once, in whomever it goes to. A cycle of these never ends.
    pub sets_off: Option<SetsOff>,
    /// The effect that it applies, and what it gives that effect.
    pub applies: Option<(EffectId, &'a Passed)>,
    /// The projectile or area that it makes, and what it gives that.
    pub launches: Option<(SpawnId, &'a Passed)>,
    /// After it there may be no target.
    pub replaces_targets: bool,
    /// It grants abilities by their tags, which counts as a use of every ability that has tags.
    pub grants_by_tags: bool,
    pub plays_timeline: bool,
    /// Its timeline does not stop with the run.
    pub outlives_run: bool,
    /// It starts a motion that takes time, and that stops with the run.
    pub starts_motion: bool,
    /// It needs a navigation mesh.
    pub finds_path: bool,
    /// It is the game's own Rust code, which may commit, play or move unseen.
    pub is_opaque: bool,
    /// `to` and `from` mean nothing in it.
    pub goes_to_nobody: bool,
    /// It cannot change the game, so a "local_only" ability may have it.
    pub is_cosmetic: bool,
}

/// Whether the actions after this one run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Continues,
    /// They do unless an action nested in it leaves the state.
    Branches,
    /// They do unless the commit fails, which cancels the run.
    Commits,
    /// They do not: the run enters the state with this index.
    Goes(u8),
    /// They do not: the run is over.
    Ends,
}

#[derive(Clone, Copy)]
pub enum SetsOff {
    Application(EffectId),
    Execution(AttributeId),
    Activation(AbilityId),
    Event(TagId),
}

impl<'a> ActionSummary<'a> {
    pub fn of(kind: &'a ActionKind) -> Self {
        // It changes the entity that it goes to, and nothing more is known of it.
        let plain = Self::default();
        // It only steers the actions around it.
        let control = Self { goes_to_nobody: true, is_cosmetic: true, ..plain };
        match kind {
            ActionKind::Attribute { attribute, operation: _, magnitude: _ } => {
                Self { sets_off: Some(SetsOff::Execution(*attribute)), ..plain }
            }
            ActionKind::Apply { effect, stacks: _, passed } => {
                Self { sets_off: Some(SetsOff::Application(*effect)), applies: Some((*effect, passed)), ..plain }
            }
            ActionKind::Event { tag, magnitude: _, passed: _ } => {
                Self { sets_off: Some(SetsOff::Event(*tag)), ..plain }
            }
            ActionKind::Activate { abilities: AbilityQuery::Named(ability), magnitude: _ } => {
                Self { sets_off: Some(SetsOff::Activation(*ability)), ..plain }
            }
            ActionKind::Grant { abilities: AbilityQuery::Tagged(_), level: _ } => {
                Self { grants_by_tags: true, ..plain }
            }
            ActionKind::Cue { tag: _, magnitude: _ } => Self { is_cosmetic: true, ..plain },
            ActionKind::Find(_) => Self { replaces_targets: true, goes_to_nobody: true, ..plain },
            ActionKind::Move(
                Move::Dash { toward: _, speed: _, duration: _, follow_within: _, priority: _ }
                | Move::Walk { toward: _, speed: _, within: _, duration: _, path: false, priority: _ },
            ) => Self { starts_motion: true, ..plain },
            ActionKind::Move(Move::Walk { toward: _, speed: _, within: _, duration: _, path: true, priority: _ }) => {
                Self { starts_motion: true, finds_path: true, ..plain }
            }
            ActionKind::Summon(_) => Self { replaces_targets: true, ..plain },
            ActionKind::Spawn(Launch { spawn, place: _, offset: _, muzzle: _, toward: _, turn: _, passed }) => {
                Self { launches: Some((*spawn, passed)), ..plain }
            }
            ActionKind::Play { timeline: _, rate: _, outlives } => {
                Self { plays_timeline: true, outlives_run: *outlives, goes_to_nobody: true, ..plain }
            }
            ActionKind::Finish(_) => Self { goes_to_nobody: true, ..plain },
            ActionKind::Extension(_) => Self { is_opaque: true, ..plain },
            ActionKind::Commit { cost: _, cooldown: _ } => Self { flow: Flow::Commits, goes_to_nobody: true, ..plain },
            ActionKind::Let { name: _, value: _ } => control,
            ActionKind::If { condition: _, then: _, otherwise: _ } => Self { flow: Flow::Branches, ..control },
            ActionKind::Go(state) => Self { flow: Flow::Goes(*state), ..control },
            ActionKind::End => Self { flow: Flow::Ends, ..control },
            ActionKind::Remove { effects: _, stacks: _, count: _, newest_first: _ }
            | ActionKind::Adjust { effects: _, remaining: _ }
            | ActionKind::AddTag(_)
            | ActionKind::RemoveTag(_)
            | ActionKind::Activate { abilities: AbilityQuery::Tagged(_), magnitude: _ }
            | ActionKind::Cancel(_)
            | ActionKind::Grant { abilities: AbilityQuery::Named(_), level: _ }
            | ActionKind::Revoke(_)
            | ActionKind::Despawn
            | ActionKind::Become(_)
            | ActionKind::JoinTeam(_)
            | ActionKind::Move(
                Move::Jump { speed: _ } | Move::Face { toward: _ } | Move::Teleport { toward: _, distance: _ },
            ) => plain,
        }
    }
}

impl Flow {
    /// Whether the actions after it never run.
    pub fn leaves_the_state(self) -> bool {
        match self {
            Self::Goes(_) | Self::Ends => true,
            Self::Continues | Self::Branches | Self::Commits => false,
        }
    }
}

/// What a game must have before a wait can fire.
#[derive(Clone, Copy)]
pub enum WaitNeed<'a> {
    Nothing,
    /// The wait declares this input, if nothing else does.
    Input(&'a Text),
    /// A `play` in the same ability.
    Timeline,
    /// A dash or a walk in the same ability.
    Motion,
    /// The ability's `targeting`.
    ChosenTarget,
}

impl<'a> WaitNeed<'a> {
    pub fn of(kind: &'a WaitKind) -> Self {
        match kind {
            WaitKind::Pressed(input) | WaitKind::Released(input) => Self::Input(input),
            WaitKind::Timeline(_) => Self::Timeline,
            WaitKind::Move(MoveOutcome::Finished) => Self::Motion,
            WaitKind::Target(TargetOutcome::Confirmed) => Self::ChosenTarget,
            WaitKind::After(_)
            | WaitKind::Every(_)
            | WaitKind::Event(_)
            | WaitKind::TagAdded(_)
            | WaitKind::TagRemoved(_)
            | WaitKind::When(_)
            | WaitKind::AttributeChanged(_)
            | WaitKind::EffectApplied(_)
            | WaitKind::EffectRemoved(_)
            | WaitKind::StacksChanged(_)
            | WaitKind::Target(TargetOutcome::Cancelled)
            | WaitKind::Move(MoveOutcome::Landed)
            | WaitKind::Extension(_) => Self::Nothing,
        }
    }
}

/// What one part of an expression does, apart from the parts within it.
#[derive(Clone, Copy, Default)]
pub struct NodeSummary {
    /// The caller value that it reads, which a spec must carry.
    pub reads_caller: Option<CallerId>,
    /// It draws a random number. Its id tells it from other draws, so two that are written alike must stay two.
    pub is_draw: bool,
}

impl NodeSummary {
    pub fn of(node: &Node) -> Self {
        let plain = Self::default();
        match node {
            Node::Caller(name) => Self { reads_caller: Some(*name), ..plain },
            Node::Random | Node::SharedRandom => Self { is_draw: true, ..plain },
            Node::Number(_)
            | Node::Unary(_, _)
            | Node::Binary(_, _, _)
            | Node::If(_, _, _)
            | Node::Level
            | Node::Stacks
            | Node::Elapsed
            | Node::Value
            | Node::Local(_)
            | Node::EventMagnitude
            | Node::EventLevel
            | Node::Attribute(_, _, _)
            | Node::Snapshot(_)
            | Node::Curve(_, _)
            | Node::HasTag(_, _)
            | Node::TagCount(_, _)
            | Node::StacksOf(_, _)
            | Node::Instances(_, _)
            | Node::Remaining(_, _)
            | Node::Running(_, _)
            | Node::Granted(_, _)
            | Node::Held(_)
            | Node::Same(_, _)
            | Node::Distance(_, _)
            | Node::Allies(_, _)
            | Node::Grounded(_)
            | Node::Count(_)
            | Node::Extension(_)
            | Node::Place(_, _)
            | Node::Speed(_)
            | Node::Sees(_, _)
            | Node::Angle(_, _)
            | Node::Probe(_) => plain,
        }
    }
}
