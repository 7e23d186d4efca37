//! Finds the avatars near a place without looking at the others.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::{id::EntityId, id_map::IdMap};

/// Metres along each side of a cell.
const CELL: f32 = 8.0;
/// The avatars that a cell's list first has room for.
const CROWD: usize = 16;

/// Cells are kept once they are empty, so that walking about allocates nothing, until they far outnumber the avatars.
#[derive(Clone, Default)]
pub(crate) struct Grid {
    cells: BTreeMap<[i32; 2], IdMap<()>>,
    /// The lists that no cell has now. An empty cell gives its own back.
    spare: Vec<IdMap<()>>,
    /// How many lists there are: one for each avatar, so they suffice however the avatars spread out.
    lists: usize,
    avatars: usize,
}

fn cell(place: Vec3) -> [i32; 2] {
    [place.x, place.z].map(|part| (part / CELL).floor() as i32)
}

impl Grid {
    pub fn insert(&mut self, entity: EntityId, place: Vec3) {
        self.avatars += 1;
        if self.lists < self.avatars {
            self.lists += 1;
            self.spare.reserve(self.lists - self.spare.len());
            self.spare.push(IdMap::with_capacity(CROWD));
        }
        self.enter(entity, cell(place));
    }

    pub fn remove(&mut self, entity: EntityId, place: Vec3) {
        if self.leave(entity, cell(place)) {
            self.avatars -= 1;
        }
    }

    pub fn relocate(&mut self, entity: EntityId, from: Vec3, to: Vec3) {
        if cell(from) != cell(to) {
            self.remove(entity, from);
            self.insert(entity, to);
        }
    }

    fn enter(&mut self, entity: EntityId, cell: [i32; 2]) {
        if self.cells.len() > 4 * self.avatars + 4096 {
            self.cells.retain(|_, entities| !entities.is_empty());
        }
        let entities = self.cells.entry(cell).or_default();
        if entities.is_empty() {
            *entities = self.spare.pop().unwrap_or_default();
        }
        entities.insert(entity, ());
    }

    /// Says whether it was there.
    fn leave(&mut self, entity: EntityId, cell: [i32; 2]) -> bool {
        let Some(entities) = self.cells.get_mut(&cell) else { return false };
        let was_there = entities.remove(entity).is_some();
        if was_there && entities.is_empty() {
            self.spare.push(std::mem::take(entities));
        }
        was_there
    }

    /// Visits at least those within `margin` of the box between two corners, in no set order.
    pub fn near(&self, corners: [Vec3; 2], margin: f32, mut visit: impl FnMut(EntityId)) {
        let low = cell(corners[0].min(corners[1]) - margin);
        let high = cell(corners[0].max(corners[1]) + margin);
        let mut next = Some(low);
        // Each search starts at a row that has cells, so a huge box costs no more than the cells in it.
        while let Some(from) = next.take() {
            for (&[x, z], entities) in self.cells.range(from..).take_while(|(cell, _)| cell[0] <= high[0]) {
                if (low[1]..=high[1]).contains(&z) {
                    entities.keys().for_each(&mut visit);
                } else {
                    next = if z < low[1] { Some([x, low[1]]) } else { x.checked_add(1).map(|x| [x, low[1]]) };
                    break;
                }
            }
        }
    }
}
