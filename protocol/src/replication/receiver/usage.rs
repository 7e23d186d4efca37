//! What the bits from a server were spent on.

use portent_sim::ArchetypeId;

use crate::delta::StateUsage;

/// Counts of bits. Each part includes the kind and the entity of its entries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// All datagrams and streams, whole.
    pub total: u64,
    /// The player's own entity, with its verdicts and records.
    pub own: u64,
    /// The places and aims of other entities.
    pub motion: u64,
    /// How many samples `motion` was for.
    pub moves: u64,
    /// Projectiles and areas.
    pub spawns: u64,
    /// The states of other entities, by the index of their archetype. It may end early.
    pub archetypes: Vec<StateUsage>,
}

impl Usage {
    /// The rest: headers, checksums, entities that leave, and padding.
    pub fn headers(&self) -> u64 {
        let states: u64 = self.archetypes.iter().map(StateUsage::total).sum();
        self.total.saturating_sub(self.own + self.motion + self.spawns + states)
    }

    pub(super) fn of(&mut self, archetype: ArchetypeId) -> &mut StateUsage {
        if self.archetypes.len() <= archetype.index() {
            self.archetypes.resize(archetype.index() + 1, StateUsage::default());
        }
        &mut self.archetypes[archetype.index()]
    }
}
