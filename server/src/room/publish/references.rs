//! The entities that each projected state refers to, and which of them it must not name.
//!
//! The room's logic may change its mind about an entity while no state changes, so it is asked again for each send.

use std::collections::BTreeSet;

use portent_sim::{
    EntityId,
    internal::{Avatar, EntityState, HIDDEN, IdMap, Sections},
};
use smallvec::SmallVec;

/// The references in one audience's projections.
#[derive(Default)]
pub(super) struct References {
    /// By the entity whose state holds them, each list in order of id. A state that names no other entity has no entry.
    by_holder: IdMap<SmallVec<[Reference; 4]>>,
}

/// An entity that a state names.
#[derive(Clone, Copy)]
struct Reference {
    id: EntityId,
    /// The audience must not learn its id.
    hidden: bool,
    /// The parts of the state that name it.
    sections: Sections,
}

impl References {
    pub fn len(&self) -> usize {
        self.by_holder.len()
    }

    pub fn prefetch(&self) {
        self.by_holder.prefetch();
    }

    /// Notes what these `sections` of a fresh projection refer to, and masks it. An entity that it did not refer to before
    /// counts as visible until the next [`Self::review`], which must come before the projection is sent.
    pub fn note(&mut self, projection: &mut EntityState, sections: Sections) {
        let holder = projection.id;
        let mut found = self.by_holder.get_mut(holder).map(std::mem::take).unwrap_or_default();
        for reference in &mut found {
            reference.sections.remove(sections);
        }
        projection.for_each_reference(|section, &mut id| {
            match found.binary_search_by_key(&id, |reference| reference.id) {
                Ok(index) => found[index].sections.insert(section),
                Err(_) if id == holder => {}
                Err(index) => found.insert(index, Reference { id, hidden: false, sections: section }),
            }
        });
        found.retain(|reference| !reference.sections.is_empty());
        if found.is_empty() {
            self.by_holder.remove(holder);
        } else {
            self.by_holder.insert(holder, found);
            self.mask(projection);
        }
    }

    /// Puts [`HIDDEN`] in place of each id that the audience must not get.
    pub fn mask(&self, projection: &mut EntityState) {
        let Some(references) = self.by_holder.get(projection.id) else { return };
        projection.for_each_reference(|_, id| {
            if is_hidden(references, *id) {
                *id = HIDDEN;
            }
        });
    }

    /// As [`Self::mask`], for an avatar that is sent without the rest of its state.
    pub fn mask_shove(&self, holder: EntityId, mut avatar: Avatar) -> Avatar {
        if let Some(by) = avatar.shoved.as_mut().and_then(|shove| shove.by.as_mut())
            && self.by_holder.get(holder).is_some_and(|references| is_hidden(references, *by))
        {
            *by = HIDDEN;
        }
        avatar
    }

    /// The entities that the state of `holder` refers to.
    pub fn of(&self, holder: EntityId) -> impl Iterator<Item = EntityId> {
        self.by_holder.get(holder).into_iter().flatten().map(|reference| reference.id)
    }

    /// Asks whether the state of each holder must hide each id. The holders for which an answer has changed are added
    /// to `outdated`.
    pub fn review(&mut self, hides: impl Fn(EntityId, EntityId) -> bool, outdated: &mut BTreeSet<EntityId>) {
        for (holder, references) in self.by_holder.iter_mut() {
            for reference in references {
                if reference.hidden != hides(holder, reference.id) {
                    reference.hidden = !reference.hidden;
                    outdated.insert(holder);
                }
            }
        }
    }

    pub fn remove(&mut self, holder: EntityId) {
        self.by_holder.remove(holder);
    }
}

fn is_hidden(references: &[Reference], id: EntityId) -> bool {
    references.binary_search_by_key(&id, |reference| reference.id).is_ok_and(|index| references[index].hidden)
}
