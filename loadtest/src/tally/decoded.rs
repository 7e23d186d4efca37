//! What the bits that some bots decoded were spent on.

use std::collections::BTreeMap;

use portent_protocol::internal::{StateUsage, Usage};
use portent_sim::{ArchetypeId, Rules};
use serde::{Deserialize, Serialize};

use crate::counts::add;

/// As the decoder's [`Usage`], with names for ids.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Decoded {
    pub total: u64,
    pub headers: u64,
    pub own: u64,
    pub motion: u64,
    pub moves: u64,
    pub spawns: u64,
    pub archetypes: BTreeMap<String, DecodedStates>,
}

/// As the decoder's [`StateUsage`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct DecodedStates {
    pub attributes: u64,
    pub effects: u64,
    pub cues: u64,
    pub rest: u64,
}

impl Decoded {
    pub fn new(usage: &Usage, rules: &Rules) -> Self {
        let &Usage { total, own, motion, moves, spawns, archetypes: _ } = usage;
        let mut archetypes = BTreeMap::new();
        for (index, states) in usage.archetypes.iter().enumerate().filter(|(_, states)| states.total() > 0) {
            let StateUsage { attributes, effects, cues, rest } = *states;
            let name = rules.archetype_name(ArchetypeId::from_index(index));
            archetypes.insert(name.to_owned(), DecodedStates { attributes, effects, cues, rest });
        }
        Self { total, headers: usage.headers(), own, motion, moves, spawns, archetypes }
    }

    pub fn merge(&mut self, other: &Self) {
        let Self { total, headers, own, motion, moves, spawns, archetypes } = self;
        add(total, other.total);
        add(headers, other.headers);
        add(own, other.own);
        add(motion, other.motion);
        add(moves, other.moves);
        add(spawns, other.spawns);
        for (name, more) in &other.archetypes {
            let DecodedStates { attributes, effects, cues, rest } = archetypes.entry(name.clone()).or_default();
            add(attributes, more.attributes);
            add(effects, more.effects);
            add(cues, more.cues);
            add(rest, more.rest);
        }
    }
}
