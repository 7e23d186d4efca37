//! Events, in words.

use portent_client::{AbilityId, Client, Event};

use crate::scene::{Note, Tone};

/// About as many as the panel can show.
const NOTES_MAX: usize = 16;

#[derive(Default)]
pub struct Log {
    pub notes: Vec<Note>,
}

impl Log {
    pub fn note_event(&mut self, event: &Event, client: &Client) {
        let Some(rules) = client.rules() else { return };
        let name = |ability: Option<AbilityId>| ability.map_or("a command", |ability| rules.ability_name(ability));
        let (tone, title, detail) = match *event {
            Event::Joined { resumed: false, .. } => (Tone::Plain, "Joined".into(), rules.name().into()),
            Event::Joined { resumed: true, .. } => (Tone::Plain, "Reconnected".into(), "with the same hero".into()),
            Event::Reconnecting { reason, .. } => (Tone::Plain, "Reconnecting".into(), reason.to_string()),
            Event::Draining { within, .. } => (Tone::Plain, "The server stops".into(), format!("within {within:.0?}")),
            // The client refused it by itself, and sent nothing.
            Event::Refused { ability, reason, .. } => {
                (Tone::Plain, format!("Cannot use {}", name(Some(ability))), reason.describe(rules))
            }
            Event::Rejected { ability, reason, .. } => {
                (Tone::Rejection, format!("Server rejected {}", name(ability)), reason.describe(rules))
            }
            Event::RolledBack { difference, .. } => (Tone::Rollback, "Rollback".into(), difference.describe(rules)),
            _ => return,
        };
        self.add(tone, title, detail);
    }

    pub fn add(&mut self, tone: Tone, title: String, detail: String) {
        // A repeat only makes the last note fresh again.
        self.notes.pop_if(|last| last.title == title && last.detail == detail);
        if self.notes.len() == NOTES_MAX {
            self.notes.remove(0);
        }
        self.notes.push(Note { tone, title, detail, age: 0.0 });
    }

    pub fn age(&mut self, elapsed: f32) {
        for note in &mut self.notes {
            note.age += elapsed;
        }
    }
}
