//! Works out the expressions in a `ui` text for an entity.

use super::World;
use crate::{
    Subject,
    expr::{Frame, Lineage, Scope},
    id::EntityId,
    rules::UiPart,
};

impl World {
    /// One key of a `ui` table, with each `{expression}` worked out for the entity, to two decimals at most. What is
    /// not known becomes `?`.
    ///
    /// An ability has the level of the entity's grant. An effect has the level, stacks and caller values of its newest
    /// instance on the entity. Anything else has level 1.
    pub fn describe(&self, entity: EntityId, subject: Subject, key: &str) -> Option<String> {
        let text = self.rules().ui_text(subject, key)?;
        let slot = self.store.live_slot(entity)?;
        if text.parts.is_empty() {
            return Some(text.written.clone());
        }
        let plain = Frame::new(entity, Some(entity), Lineage::default());
        let frame = match subject {
            Subject::Ability(ability) => self.asking_frame(&slot.state, ability),
            Subject::Effect(effect) => match slot.instances(effect).last() {
                Some(instance) => Frame::of_effect(entity, instance),
                None => Frame { effect: Some(effect), ..plain },
            },
            Subject::Attribute(_) | Subject::Archetype(_) | Subject::Spawn(_) => plain,
        };
        let frame = Frame { asking: true, ..frame };
        let part = |part: &UiPart| match part {
            UiPart::Text(text) => text.clone(),
            UiPart::Value(expr) => Scope::new(self, &frame).finite(*expr).map_or_else(|_| "?".to_owned(), rounded),
        };
        Some(text.parts.iter().map(part).collect())
    }
}

fn rounded(value: f32) -> String {
    // Adding 0 takes the sign off a zero.
    ((f64::from(value) * 100.0).round() / 100.0 + 0.0).to_string()
}
