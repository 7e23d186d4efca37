//! Ids and other small values, as C has them.

use portent_client as sdk;

/// 0 or 1. It has 32 bits, so that structs need no padding.
pub type Bool = u32;
/// An entity. A room never uses an id twice.
pub type EntityId = u32;
/// A tag.
pub type TagId = u32;
/// An attribute.
pub type AttributeId = u32;
/// An effect's definition.
pub type EffectId = u32;
/// An ability's definition.
pub type AbilityId = u32;
/// An archetype.
pub type ArchetypeId = u32;
/// A named input.
pub type InputId = u32;
/// The name of a caller value.
pub type CallerId = u32;
/// A curve.
pub type CurveId = u32;
/// A timeline.
pub type TimelineId = u32;
/// The definition of a projectile or an area.
pub type SpawnId = u32;
/// A team.
pub type TeamId = u32;

/// Stands for the player's own entity, as predicted, wherever an entity is read.
pub const PORTENT_ME: EntityId = 0xFFFF_FFFE;
/// Stands for the player's own entity, as the server last told it, wherever an entity is read.
pub const PORTENT_CONFIRMED_ME: EntityId = 0xFFFF_FFFF;

/// A place or a direction. It never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec3 {
    /// Along the floor.
    pub x: f32,
    /// Up.
    pub y: f32,
    /// Along the floor.
    pub z: f32,
}

/// Bytes that the library lends. It never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Bytes {
    /// The first.
    pub data: *const u8,
    /// How many they are.
    pub length: usize,
}

impl From<[f32; 3]> for Vec3 {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Vec3> for [f32; 3] {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        [x, y, z]
    }
}

/// An id's number in C, where 0 is none.
pub(crate) trait Numbered {
    fn number(self) -> u32;
}

impl Numbered for sdk::EntityId {
    fn number(self) -> u32 {
        self.get()
    }
}

impl<T: Numbered> Numbered for Option<T> {
    fn number(self) -> u32 {
        self.map_or(0, T::number)
    }
}
