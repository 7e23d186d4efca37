//! The parts of an entity's state that are tracked and shared one by one.

use super::EntityState;

bitflags::bitflags! {
    /// Some parts of a state.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Sections: u16 {
        /// [`EntityState::attributes`].
        const ATTRIBUTES = 1;
        /// [`EntityState::tags`].
        const TAGS = 1 << 1;
        /// [`EntityState::effects`].
        const EFFECTS = 1 << 2;
        /// [`EntityState::cues`].
        const CUES = 1 << 3;
        /// [`EntityState::grants`].
        const GRANTS = 1 << 4;
        /// [`EntityState::counts`].
        const COUNTS = 1 << 5;
        /// [`EntityState::runs`].
        const RUNS = 1 << 6;
        /// [`EntityState::extension_slots`].
        const EXTENSION_SLOTS = 1 << 7;
        /// All that is no list. It is small, so it always counts as changed.
        const REST = 1 << 8;
    }
}

impl EntityState {
    /// The sections that may have changed since the last call.
    pub fn take_touched(&mut self) -> Sections {
        let Self {
            id: _,
            archetype: _,
            team: _,
            summoner: _,
            owned: _,
            salt: _,
            attributes,
            tags,
            effects,
            cues,
            grants,
            counts,
            runs,
            inputs: _,
            timeline: _,
            avatar: _,
            route: _,
            extension_slots,
        } = self;
        let mut touched = Sections::REST;
        touched.set(Sections::ATTRIBUTES, attributes.take_touched());
        touched.set(Sections::TAGS, tags.take_touched());
        touched.set(Sections::EFFECTS, effects.take_touched());
        touched.set(Sections::CUES, cues.take_touched());
        touched.set(Sections::GRANTS, grants.take_touched());
        touched.set(Sections::COUNTS, counts.take_touched());
        touched.set(Sections::RUNS, runs.take_touched());
        touched.set(Sections::EXTENSION_SLOTS, extension_slots.take_touched());
        touched
    }

    /// Shares each list that is equal in `other`, so that the two need not be compared again until one changes.
    pub fn share_equal_lists(&mut self, other: &Self) {
        let Self {
            id: _,
            archetype: _,
            team: _,
            summoner: _,
            owned: _,
            salt: _,
            attributes,
            tags,
            effects,
            cues,
            grants,
            counts,
            runs,
            inputs: _,
            timeline: _,
            avatar: _,
            route: _,
            extension_slots,
        } = self;
        attributes.share_if_equal(&other.attributes);
        tags.share_if_equal(&other.tags);
        effects.share_if_equal(&other.effects);
        cues.share_if_equal(&other.cues);
        grants.share_if_equal(&other.grants);
        counts.share_if_equal(&other.counts);
        runs.share_if_equal(&other.runs);
        extension_slots.share_if_equal(&other.extension_slots);
    }
}
