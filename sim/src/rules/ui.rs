//! The texts that a game's interface shows.

use serde::{Deserialize, Serialize};

use super::Rules;
use crate::id::*;

/// A definition that may have a `ui` table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Subject {
    /// An ability.
    Ability(AbilityId),
    /// An effect.
    Effect(EffectId),
    /// An attribute.
    Attribute(AttributeId),
    /// An archetype.
    Archetype(ArchetypeId),
    /// A projectile or an area.
    Spawn(SpawnId),
}

/// [`Subject`] as the rules carry it, so that the public type has no trait of another crate.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Subject")]
enum StoredSubject {
    Ability(AbilityId),
    Effect(EffectId),
    Attribute(AttributeId),
    Archetype(ArchetypeId),
    Spawn(SpawnId),
}

/// One key of a `ui` table. A nested table gives dotted keys, and a list gives `key.0`, `key.1`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct UiText {
    #[serde(with = "StoredSubject")]
    pub subject: Subject,
    pub key: String,
    pub written: String,
    /// Empty if it has no braces.
    pub parts: Vec<UiPart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum UiPart {
    Text(String),
    Value(ExprId),
}

impl UiText {
    /// What the table is sorted by.
    pub fn place(&self) -> (Subject, &str) {
        (self.subject, &self.key)
    }
}

impl Rules {
    /// One key of a `ui` table, as it is written. A nested key is dotted.
    /// [`World::describe`](crate::World::describe) works out the expressions in it.
    pub fn ui(&self, subject: Subject, key: &str) -> Option<&str> {
        Some(&self.ui_text(subject, key)?.written)
    }

    /// One key of an effect's `ui` table, as text. A nested key is dotted.
    pub fn effect_ui(&self, effect: EffectId, key: &str) -> Option<&str> {
        self.ui(Subject::Effect(effect), key)
    }

    pub(crate) fn ui_text(&self, subject: Subject, key: &str) -> Option<&UiText> {
        let texts = &self.0.data.ui;
        Some(&texts[texts.binary_search_by(|text| text.place().cmp(&(subject, key))).ok()?])
    }
}
