//! Where the parts of abilities are written, for the notes of `portent check --prediction`.

use std::collections::HashMap;

use portent_sim::{
    AbilityId, Rules,
    internal::{AbilityPart, BlockId, Unpredicted, unpredicted},
};

use crate::{
    problems::Problems,
    source::{Span, Text},
    syntax::{Ability, Actions},
};

#[derive(Default)]
pub struct Places {
    /// The place of each one's name, and of each of its waits.
    abilities: HashMap<AbilityId, (Span, Vec<Span>)>,
    actions: HashMap<BlockId, Vec<Span>>,
}

impl Places {
    pub(super) fn note_ability(&mut self, id: AbilityId, name: &Text, ability: &Ability) {
        self.abilities.insert(id, (name.span, ability.waits().map(|wait| wait.span).collect()));
    }

    pub(super) fn note_actions(&mut self, block: BlockId, actions: &Actions) {
        self.actions.insert(block, actions.iter().map(|action| action.span).collect());
    }

    /// Adds a note for each place at which a client stops predicting an ability.
    pub fn note_unpredicted(&self, rules: &Rules, problems: &mut Problems) {
        for Unpredicted { ability, part, reason } in unpredicted(rules) {
            let (name, waits) = &self.abilities[&ability];
            let span = match part {
                AbilityPart::Start => *name,
                AbilityPart::Wait(index) => waits[index],
                AbilityPart::Action(block, index) => self.actions[&block][index],
            };
            problems.note(span, format!("`{}` is not wholly predicted: {reason}", rules.ability_name(ability)));
        }
    }
}
