//! A thin layer of space, in metres with Y up: just enough for abilities to know where things are.

mod find;
mod geometry;
mod grid;
mod level;
mod movement;
mod rewind;
mod spawn;

use std::collections::VecDeque;

use glam::Vec3;

pub use self::level::{Level, Slide};
use self::{grid::Grid, spawn::LiveSpawn};
pub(crate) use self::{
    level::{BoxLevel, stands_at},
    rewind::Trail,
    spawn::Aimed,
};
use crate::{Rules, id::EntityId, limits, rules::RulesInternal, time::Span};

#[derive(Clone)]
pub(crate) struct Space {
    pub grid: Grid,
    /// In order of id.
    pub spawns: Vec<LiveSpawn>,
    /// In ticks.
    pub max_rewind: f32,
    /// The radius of the widest avatar.
    reach: f32,
    /// For each recent tick, the farthest that any avatar moved. It bounds how far away a rewound one can be now.
    travel: VecDeque<(crate::Tick, f32)>,
}

impl Space {
    pub fn new(rules: &Rules) -> Self {
        let data = rules.data();
        let radii = data.archetypes.iter().filter_map(|archetype| Some(archetype.avatar.as_ref()?.radius));
        let max_rewind = Span::from_millis(data.room.max_rewind_millis, data.tick_rate).0 as f32 / Span::TICK.0 as f32;
        Self {
            grid: Grid::default(),
            spawns: Vec::new(),
            max_rewind,
            reach: radii.fold(0.0, f32::max),
            travel: VecDeque::new(),
        }
    }

    pub fn spawn(&self, id: EntityId) -> Option<&LiveSpawn> {
        Some(&self.spawns[self.spawns.binary_search_by_key(&id, |spawn| spawn.id).ok()?])
    }

    fn spawn_mut(&mut self, id: EntityId) -> Option<&mut LiveSpawn> {
        let index = self.spawns.binary_search_by_key(&id, |spawn| spawn.id).ok()?;
        Some(&mut self.spawns[index])
    }
}

/// A place from outside, if it is finite and within the extent of space.
pub(crate) fn checked(place: [f32; 3]) -> Option<Vec3> {
    place.iter().all(|part| part.abs() <= limits::EXTENT).then(|| place.into())
}

fn confined(place: Vec3) -> Vec3 {
    place.clamp(Vec3::splat(-limits::EXTENT), Vec3::splat(limits::EXTENT))
}
