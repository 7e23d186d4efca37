//! A second replica of each entity, for its allies, in a game that has attributes which only they may see.
//!
//! The two share nothing, so neither the content nor the timing of what enemies are sent depends on such an attribute.

use portent_sim::{
    EntityId,
    internal::{Audience, EntityState, IdMap, Sections, Side},
};

use super::{Content, Replicas};
use crate::delta::Shadow;

#[derive(Default)]
pub(super) struct Allies {
    /// The side of each entity, and the slot of its replica for that side.
    entities: IdMap<(Side, u32)>,
}

impl Allies {
    #[inline]
    pub fn slot_of(&self, id: EntityId) -> Option<u32> {
        if self.entities.is_empty() { None } else { self.entities.get(id).map(|entry| entry.1) }
    }

    pub fn remove(&mut self, id: EntityId) -> Option<u32> {
        self.entities.remove(id).map(|entry| entry.1)
    }
}

impl Replicas {
    /// As [`Self::update`], with the projection for allies. Returns whether the entity has changed sides, in which case
    /// [`Self::note_new_sides`] must follow.
    pub fn update_for_allies(&mut self, state: &EntityState, sections: Sections, side: Side) -> bool {
        let known = self.allies.entities.get(state.id).copied();
        let slot = match known {
            Some((_, slot)) => slot,
            None => self.fill_slot(state.id, Content::Entity(Shadow::default())),
        };
        self.allies.entities.insert(state.id, (side, slot));
        self.update_slot(slot, state, sections);
        known.is_some_and(|known| known.0 != side)
    }

    /// Some viewers may now be due the other replica of some entities, and each must set its view again in this send.
    ///
    /// A delta of one replica must never apply to what a client holds of the other. So all count as changed now, and no
    /// baseline from then on is as old as what was sent before.
    pub fn note_new_sides(&mut self) {
        for (id, &(_, allied)) in self.allies.entities.iter() {
            for slot in self.index.get(id).copied().into_iter().chain([allied]) {
                self.slots[slot as usize].changed = self.tick;
            }
            self.changed.push(id);
        }
    }

    /// The slot of the replica that the player of `viewer` is sent.
    pub(in crate::replication) fn slot_seen_by(&self, viewer: EntityId, id: EntityId) -> Option<u32> {
        let own_side = self.allies.entities.get(viewer).map(|own| own.0);
        let allied = self.allies.entities.get(id).filter(|other| Some(other.0) == own_side);
        allied.map(|allied| allied.1).or_else(|| self.slot_of(id))
    }

    /// Whether `slot` is the one of the entity's two that the player of `viewer` is not to be sent.
    #[inline]
    pub(in crate::replication) fn is_for_other_side(&self, slot: u32, viewer: EntityId, id: EntityId) -> bool {
        self.allies.slot_of(id).is_some() && self.slot_seen_by(viewer, id) != Some(slot)
    }

    pub(in crate::replication) fn audience_of(&self, slot: u32, id: EntityId) -> Audience {
        if self.allies.slot_of(id) == Some(slot) { Audience::Ally } else { Audience::Observer }
    }
}
