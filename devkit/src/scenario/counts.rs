//! Counts events, for `events(e, 'kind', 'name')`.

use std::collections::HashMap;

use portent_content::internal::{Counted, Subject};
use portent_sim::{
    AbilityChange, AbilityId, CuePhase, EffectChange, Entity, EntityId, Event, EventKind, Rules, TagId, TeamId,
};

/// The events of one end since time 0. Each is counted without a name, and under each name that it answers to.
#[derive(Default)]
pub(super) struct EventCounts(HashMap<(EntityId, Counted, Option<Subject>), u32>);

impl EventCounts {
    pub fn count(&self, entity: EntityId, kind: Counted, subject: Option<Subject>) -> u32 {
        self.0.get(&(entity, kind, subject)).copied().unwrap_or(0)
    }

    pub fn add_event(&mut self, rules: &Rules, event: &Event) {
        let mut add = |kind, subject| self.add(event.entity, kind, [subject]);
        match event.kind {
            EventKind::AttributeChanged { attribute, .. } => {
                add(Counted::AttributeChanged, Subject::Attribute(attribute))
            }
            EventKind::TagChanged { tag, old: 0, .. } => add(Counted::TagAdded, Subject::Tag(tag)),
            EventKind::TagChanged { tag, new: 0, .. } => add(Counted::TagRemoved, Subject::Tag(tag)),
            EventKind::Effect { effect, ref change, .. } => match change {
                EffectChange::Applied => add(Counted::Applied, Subject::Effect(effect)),
                EffectChange::Refused(_) => add(Counted::Refused, Subject::Effect(effect)),
                EffectChange::Executed(_) => add(Counted::Executed, Subject::Effect(effect)),
                EffectChange::Removed(_) => add(Counted::Removed, Subject::Effect(effect)),
                _ => {}
            },
            EventKind::Ability { ability, change: AbilityChange::Activated } => {
                add(Counted::Activated, Subject::Ability(ability));
            }
            EventKind::Ability { ability, change: AbilityChange::Ended { cancelled, .. } } => {
                add(Counted::Ended, Subject::Ability(ability));
                if cancelled {
                    add(Counted::Cancelled, Subject::Ability(ability));
                }
            }
            EventKind::Cue { tag, phase, .. } => self.add_cue(rules, event.entity, tag, phase),
            _ => {}
        }
    }

    /// A cue answers to its tag's ancestors too, as it does for a handler. A tag's own events need no such thing:
    /// each ancestor has its own.
    pub fn add_cue(&mut self, rules: &Rules, entity: EntityId, tag: TagId, phase: CuePhase) {
        let kind = match phase {
            CuePhase::Burst => Counted::CueBurst,
            CuePhase::Start => Counted::CueStart,
            CuePhase::Present => Counted::CuePresent,
            CuePhase::Stop => Counted::CueStop,
            CuePhase::Cancel => Counted::CueCancel,
            _ => return,
        };
        self.add(entity, kind, rules.tag_lineage(tag).map(Subject::Tag));
    }

    pub fn add_verdict(&mut self, entity: EntityId, ability: Option<AbilityId>, confirmed: bool) {
        self.add(entity, if confirmed { Counted::Confirmed } else { Counted::Rejected }, ability.map(Subject::Ability));
    }

    pub fn add_rollback(&mut self, entity: EntityId) {
        self.add(entity, Counted::RolledBack, None);
    }

    /// Counts a win for each of the `entities` that is on the winning team.
    pub fn add_win<'a>(&mut self, entities: impl Iterator<Item = Entity<'a>>, winner: TeamId) {
        for entity in entities.filter(|entity| entity.team() == Some(winner)) {
            self.add(entity.id(), Counted::Won, None);
        }
    }

    fn add(&mut self, entity: EntityId, kind: Counted, names: impl IntoIterator<Item = Subject>) {
        for subject in names.into_iter().map(Some).chain([None]) {
            *self.0.entry((entity, kind, subject)).or_default() += 1;
        }
    }
}
