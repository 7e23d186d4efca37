//! What each audience may see of an entity. Nothing else ever reaches the encoder.
//!
//! Both projections name every field of every part of the state, without `..`. So a new field, however deep, does not
//! compile until it has been shown or hidden on purpose.

mod observer;
mod owner;

use super::{AttributeState, Course, EntityState, Memory, Num};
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
    /// Everyone else.
    Observer,
}

impl EntityState {
    /// Makes `out` what the audience may see. A hidden number becomes unknown, and anything else its default.
    pub fn project(&self, rules: &Rules, audience: Audience, out: &mut Self) {
        let least = match audience {
            Audience::Owner => {
                out.clone_from(self);
                owner::redact(rules, out);
                Visibility::Owner
            }
            Audience::Observer => {
                observer::project(rules, self, out);
                Visibility::Everyone
            }
        };
        for attribute in out.attributes.iter_mut().filter(|attribute| rules.def(attribute.id).visible < least) {
            *attribute =
                AttributeState { id: attribute.id, base: Num::UNKNOWN, current: Num::UNKNOWN, ..Default::default() };
        }
    }

    /// Visits each entity that the state refers to, always in the same order. It may refer to itself.
    pub fn for_each_reference(&mut self, mut visit: impl FnMut(&mut EntityId)) {
        let sources_of_effects = self.effects.iter_mut().filter_map(|effect| effect.spec.context.source.as_mut());
        let sources_of_cues = self.cues.iter_mut().filter_map(|cue| cue.source.as_mut());
        for source in sources_of_effects.chain(sources_of_cues) {
            visit(source);
        }
        for run in &mut self.runs {
            let Memory { locals: _, targets, event } = &mut run.memory;
            let instigator = event.as_mut().and_then(|event| event.instigator.as_mut());
            for entity in targets.entities.iter_mut().chain(instigator) {
                visit(entity);
            }
        }
        if let Some(forced) = self.avatar.as_mut().and_then(|avatar| avatar.forced.as_mut()) {
            match &mut forced.course {
                Course::After { entity, within: _ } => visit(entity),
                Course::Along(_) | Course::To { .. } => {}
            }
        }
    }
}
