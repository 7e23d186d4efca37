//! The one vocabulary of effects, attribute hooks, abilities, spawns and scenarios.

use serde::{Deserialize, Serialize};

use super::{AbilityQuery, Condition, EffectQuery, ExtensionCall, Role, TeamFilter};
use crate::{Operation, id::*};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub kind: ActionKind,
    /// With `Target`, the action runs once for each, and `target` in its expressions is that one.
    pub to: Role,
    pub from: Role,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ActionKind {
    Attribute {
        attribute: AttributeId,
        operation: Operation,
        magnitude: ExprId,
    },
    Let {
        name: LocalId,
        value: ExprId,
    },
    Apply {
        effect: EffectId,
        stacks: Option<ExprId>,
        passed: Passed,
    },
    Remove {
        effects: EffectQuery,
        stacks: Option<ExprId>,
        /// The most effects to take.
        count: Option<ExprId>,
        newest_first: bool,
    },
    Adjust {
        effects: EffectQuery,
        remaining: ExprId,
    },
    AddTag(TagId),
    RemoveTag(TagId),
    Event {
        tag: TagId,
        magnitude: Option<ExprId>,
        passed: Passed,
    },
    Cue {
        tag: TagId,
        magnitude: Option<ExprId>,
    },
    Activate {
        abilities: AbilityQuery,
        magnitude: Option<ExprId>,
    },
    Cancel(AbilityQuery),
    Grant {
        abilities: AbilityQuery,
        level: Option<ExprId>,
    },
    Revoke(AbilityQuery),
    If {
        condition: Condition,
        then: Option<BlockId>,
        otherwise: Option<BlockId>,
    },
    Find(Find),
    Move(Move),
    Spawn(Launch),
    /// By its place among the ability's states.
    Go(u8),
    /// `rate` multiplies the timeline's own.
    Play {
        timeline: TimelineId,
        rate: Option<ExprId>,
        outlives: bool,
    },
    Commit {
        cost: bool,
        cooldown: bool,
    },
    End,
    Extension(ExtensionCall),
    Summon(Summon),
    Despawn,
    Become(ArchetypeId),
    JoinTeam(TeamId),
    Finish(Option<Winner>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Winner {
    Team(TeamId),
    TeamOf(Role),
}

/// What an action gives to the spec, event or spawn that it makes, over what that inherits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Passed {
    pub level: Option<ExprId>,
    pub caller: Vec<(CallerId, ExprId)>,
    pub tags: Vec<TagId>,
}

/// Sets the targets, nearest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Find {
    pub shape: Shape,
    /// With none: the spawn at hand, or else the holder.
    pub around: Option<Role>,
    pub team: TeamFilter,
    /// Whose allies and enemies `team` means.
    pub team_of: Role,
    /// The level and solid spawns give cover.
    pub line_of_sight: bool,
    /// What to sort by in place of distance, with the candidate as `target`.
    pub lowest: Option<ExprId>,
    /// With none: all of them, but one for a ray.
    pub nearest: Option<ExprId>,
    /// With none, the holder is left out exactly when the search starts from it.
    pub include_self: Option<bool>,
    /// Its `if`, with the candidate as `target`.
    pub condition: Condition,
    /// A client runs it too, for the bursts that follow.
    pub predict: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Sphere {
        radius: ExprId,
    },
    /// Along the aim; `degrees` is the whole opening.
    Cone {
        degrees: ExprId,
        range: ExprId,
    },
    /// Along the aim, turned by `turn` degrees about the vertical, until the level stops it.
    Ray {
        range: ExprId,
        turn: Option<ExprId>,
    },
    /// Every entity, with or without an avatar.
    Everywhere,
    /// A width, a height and a length, from the origin along the aim.
    Box([ExprId; 3]),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Move {
    /// Straight and level, whatever the input.
    Dash {
        toward: Toward,
        speed: ExprId,
        duration: ExprId,
        /// With one, it keeps turning to its role, and ends this near to it.
        follow_within: Option<ExprId>,
        priority: i8,
    },
    /// `speed` is upwards.
    Jump {
        speed: ExprId,
    },
    /// Follows a role until it is `within` metres (default 0) or the time is up, at the avatar's speed by default.
    Walk {
        toward: Toward,
        speed: Option<ExprId>,
        within: Option<ExprId>,
        duration: Option<ExprId>,
        /// It goes round obstacles.
        path: bool,
        priority: i8,
    },
    Face {
        toward: Toward,
    },
    /// To the place of a role, a point or home. With a `distance`, that far in the direction, up to a wall.
    Teleport {
        toward: Toward,
        distance: Option<ExprId>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Toward {
    /// The movement input, or the aim while there is none.
    Input,
    #[default]
    Aim,
    Role(Role),
    AwayFrom(Role),
    /// Where the entity was spawned.
    Home,
    Point([f32; 3]),
    /// The way that the spawn at hand is going.
    Onward,
}

/// The `spawn` action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub spawn: SpawnId,
    /// With none: the spawn at hand, or else the holder.
    pub place: Option<Role>,
    /// In the world's axes.
    pub offset: Option<[ExprId; 3]>,
    /// To the right of the aim, above it and along it.
    pub muzzle: Option<[ExprId; 3]>,
    pub toward: Toward,
    /// Degrees about the vertical, for spread.
    pub turn: Option<ExprId>,
    pub passed: Passed,
}

/// The `summon` action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summon {
    pub archetype: ArchetypeId,
    /// With none: the spawn at hand, or else the summoner.
    pub place: Option<Role>,
    /// In the world's axes.
    pub offset: Option<[ExprId; 3]>,
    pub duration: Option<ExprId>,
    pub limit: Option<ExprId>,
    /// With none, the summoner's.
    pub team: Option<TeamId>,
}
