//! What each audience may see of an entity. Nothing else ever reaches the encoder.
//!
//! Both projections name every field of every part of the state, without `..`. So a new field, however deep, does not
//! compile until it has been shown or hidden on purpose.

mod observer;
mod owner;

use super::{AttributeState, Course, EntityState, List, Memory, Num, Sections};
use crate::{EntityId, Rules, rules::Visibility};

/// Stands for an entity that the viewer may not see. No entity has this id, since a world counts from 1.
///
/// A prediction takes it for some other entity, whose values are unknown. With no entity in its place they would read 0.
pub const HIDDEN: EntityId = EntityId::new(0);

/// Who a projection is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Audience {
    /// The entity's player, who gets all that a replay needs.
    Owner,
    /// The players of its allies.
    Ally,
    /// Everyone else.
    Observer,
}

impl EntityState {
    /// Makes `out` what the audience may see. A hidden number becomes unknown, and anything else its default.
    pub fn project(&self, rules: &Rules, audience: Audience, out: &mut Self) {
        self.project_sections(rules, audience, Sections::all(), out);
    }

    /// As [`Self::project`], but the lists that are not among `sections` are left empty.
    pub fn project_sections(&self, rules: &Rules, audience: Audience, sections: Sections, out: &mut Self) {
        let least = match audience {
            Audience::Owner => {
                owner::project(rules, self, sections, out);
                Visibility::Owner
            }
            Audience::Ally => {
                observer::project(rules, self, sections, out);
                Visibility::Team
            }
            Audience::Observer => {
                observer::project(rules, self, sections, out);
                Visibility::Everyone
            }
        };
        for attribute in out.attributes.iter_mut().filter(|attribute| rules.def(attribute.id).visible < least) {
            *attribute =
                AttributeState { id: attribute.id, base: Num::UNKNOWN, current: Num::UNKNOWN, ..Default::default() };
        }
    }

    /// Visits each entity that the state refers to, with the section that does, always in the same order. It may refer
    /// to itself.
    pub fn for_each_reference(&mut self, mut visit: impl FnMut(Sections, &mut EntityId)) {
        for source in self.effects.iter_mut().filter_map(|effect| effect.spec.context.source.as_mut()) {
            visit(Sections::EFFECTS, source);
        }
        for source in self.cues.iter_mut().filter_map(|cue| cue.source.as_mut()) {
            visit(Sections::CUES, source);
        }
        for run in self.runs.iter_mut() {
            let Memory { locals: _, targets, event } = &mut run.memory;
            let instigator = event.as_mut().and_then(|event| event.instigator.as_mut());
            for entity in targets.entities.iter_mut().chain(instigator) {
                visit(Sections::RUNS, entity);
            }
        }
        if let Some(summoner) = &mut self.summoner {
            visit(Sections::REST, summoner);
        }
        if let Some(by) = self.avatar.as_mut().and_then(|avatar| avatar.shoved.as_mut()?.by.as_mut()) {
            visit(Sections::REST, by);
        }
        if let Some(forced) = self.avatar.as_mut().and_then(|avatar| avatar.forced.as_mut()) {
            match &mut forced.course {
                Course::After { entity, within: _ } => visit(Sections::REST, entity),
                Course::Along(_) | Course::To { .. } => {}
            }
        }
    }
}

/// Makes `out` hold `items` if they are `wanted`, and else nothing. It keeps its own memory: if it shared that of the
/// world's list, the world would copy that list on its next change.
fn fill<T: Clone>(out: &mut List<T>, wanted: bool, items: impl Iterator<Item = T>) {
    out.clear();
    if wanted {
        out.extend(items);
    }
}
