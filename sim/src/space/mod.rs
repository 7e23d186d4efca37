//! A thin layer of space, in metres with Y up: just enough for abilities to know where things are.

mod area;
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
pub(crate) use self::{
    area::AreaEntry,
    level::{BoxLevel, stands_at},
    rewind::Trail,
    spawn::Aimed,
};
use self::{grid::Grid, spawn::LiveSpawn};
use crate::{Rules, id_map::IdMap, limits, rules::RulesInternal, time::Span};

#[derive(Clone)]
pub(crate) struct Space {
    pub grid: Grid,
    pub spawns: IdMap<LiveSpawn>,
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
            spawns: IdMap::default(),
            max_rewind,
            reach: radii.fold(0.0, f32::max),
            travel: VecDeque::new(),
        }
    }
}

/// A place from outside, if it is finite and within the extent of space.
pub(crate) fn checked(place: [f32; 3]) -> Option<Vec3> {
    place.iter().all(|part| part.abs() <= limits::EXTENT).then(|| place.into())
}

fn confined(place: Vec3) -> Vec3 {
    place.clamp(Vec3::splat(-limits::EXTENT), Vec3::splat(limits::EXTENT))
}
