//! The definitions of avatars, spawns and the room. Lengths are in metres, with Y up.

use serde::{Deserialize, Serialize};

use super::Condition;
use crate::id::*;

/// An upright capsule that stands on its position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AvatarDef {
    pub radius: f32,
    pub height: f32,
    /// Metres a second, evaluated on each tick.
    pub speed: ExprId,
    pub moves_while: Condition,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpawnDef {
    pub name: String,
    /// A projectile has one, and an area has none.
    pub speed: Option<ExprId>,
    pub radius: ExprId,
    pub range: Option<ExprId>,
    pub duration: Option<ExprId>,
    pub team: TeamFilter,
    /// Its `if`, with the candidate as `target`.
    pub condition: Condition,
    /// It ends with the run or effect that made it, and an area follows its maker.
    pub attach: bool,
    /// When a projectile meets an entity, which is then the target, or the level.
    pub on_hit: Option<BlockId>,
    pub on_enter: Option<BlockId>,
    pub on_leave: Option<BlockId>,
    pub while_inside: Vec<EffectId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TeamFilter {
    #[default]
    Any,
    Ally,
    Enemy,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoomDef {
    pub player: Option<ArchetypeId>,
    /// A point without a team serves every team that has none of its own.
    pub spawn_points: Vec<(Option<TeamId>, [f32; 3])>,
    pub entities: Vec<Placement>,
    /// The least and the greatest X and Z of the floor, which lies at Y = 0.
    pub floor: [[f32; 2]; 2],
    /// The least and the greatest corner of each.
    pub boxes: Vec<[[f32; 3]; 2]>,
    pub gravity: f32,
    pub max_rewind_millis: u32,
}

impl Default for RoomDef {
    fn default() -> Self {
        Self {
            player: None,
            spawn_points: Vec::new(),
            entities: Vec::new(),
            floor: [[-100.0; 2], [100.0; 2]],
            boxes: Vec::new(),
            gravity: 20.0,
            max_rewind_millis: 400,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub archetype: ArchetypeId,
    pub team: Option<TeamId>,
    pub place: [f32; 3],
}
