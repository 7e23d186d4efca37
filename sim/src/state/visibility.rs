//! What each audience may see of an entity. Nothing else ever reaches the encoder.

use super::{
    ActiveEffect, AttributeState, Avatar, Context, Course, EntityState, Memory, Num, Playing, Run, SpecData, Steering,
    TagCount,
};
use crate::{
    EntityId, Rules,
    rules::{NetPolicy, Reads, Visibility},
};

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
                self.project_for_owner(rules, out);
                Visibility::Owner
            }
            Audience::Observer => {
                self.project_for_observer(rules, out);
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
        self.effects.iter_mut().filter_map(|effect| effect.spec.context.source.as_mut()).for_each(&mut visit);
        self.cues.iter_mut().filter_map(|cue| cue.source.as_mut()).for_each(&mut visit);
        for run in &mut self.runs {
            let Memory { locals: _, targets, event } = &mut run.memory;
            targets.entities.iter_mut().for_each(&mut visit);
            event.iter_mut().filter_map(|event| event.instigator.as_mut()).for_each(&mut visit);
        }
        if let Some(forced) = self.avatar.as_mut().and_then(|avatar| avatar.forced.as_mut()) {
            match &mut forced.course {
                Course::After { entity, within: _ } => visit(entity),
                Course::Along(_) | Course::To { .. } => {}
            }
        }
    }

    fn project_for_owner(&self, rules: &Rules, out: &mut Self) {
        out.clone_from(self);
        out.extension_slots.retain(|slot| rules.def(slot.extension).shared);
        for effect in &mut out.effects {
            let own = effect.spec.context.source == Some(self.id);
            effect.spec.context.key.take_if(|_| !own);
            for (id, value) in &mut effect.spec.snapshots.0 {
                let snapshot = rules.def(*id);
                let hidden = if own || snapshot.of_target { Reads::SECRET } else { Reads::SECRET | Reads::PRIVATE };
                if rules.links().reads[snapshot.value.index()].any_of(hidden) {
                    *value = Num::UNKNOWN;
                }
            }
            for (magnitude, modifier) in effect.magnitudes.iter_mut().zip(&rules.def(effect.def).modifiers) {
                magnitude.take_if(|_| rules.def(modifier.attribute).visible == Visibility::Server);
            }
        }
        // Of a run that is the server's alone, the owner needs to know only that it blocks others.
        let hidden = |run: &Run| rules.def(run.ability).net == NetPolicy::ServerOnly;
        out.runs.retain(|run| !hidden(run) || !rules.def(run.ability).blocks_abilities.is_empty());
        for run in &mut out.runs {
            if hidden(run) {
                let Run { id, ability, grant, .. } = *run;
                *run =
                    Run { id, ability, grant, held: std::mem::take(&mut run.held), suspended: true, ..Run::default() };
            }
            let secrets = &rules.links().abilities[run.ability.index()].secret_locals;
            run.memory
                .locals
                .0
                .iter_mut()
                .filter(|local| secrets.contains(&local.0))
                .for_each(|local| local.1 = Num::UNKNOWN);
        }
    }

    fn project_for_observer(&self, rules: &Rules, out: &mut Self) {
        // No `..`: a new field must be shown or hidden on purpose.
        let Self {
            id,
            archetype,
            team,
            owned,
            salt,
            attributes,
            tags,
            effects,
            cues,
            grants,
            counts,
            runs,
            inputs,
            timeline,
            avatar,
            extension_slots,
        } = out;
        (*id, *archetype, *team, *owned, *salt, *inputs) = (self.id, self.archetype, self.team, self.owned, 0, 0);
        attributes.clear();
        attributes.extend(self.attributes.iter().map(|it| AttributeState {
            shield: Num::ZERO,
            debt: Num::ZERO,
            ..*it
        }));
        tags.clear();
        tags.extend(self.tags.iter().map(|held| TagCount { loose: 0, ..*held }));
        effects.clear();
        if rules.def(self.archetype).full_replication {
            effects.extend(self.effects.iter().map(ActiveEffect::as_observed));
        }
        cues.clone_from(&self.cues);
        grants.clear();
        counts.clear();
        runs.clear();
        extension_slots.clear();
        *timeline = self.timeline.map(|Playing { timeline, started, rate, .. }| Playing {
            timeline,
            started,
            rate,
            ..Playing::default()
        });
        *avatar = self.avatar.map(|Avatar { position, grounded, steering, .. }| Avatar {
            position,
            grounded,
            steering: Steering { movement: [0; 2], ..steering },
            ..Avatar::default()
        });
    }
}

impl ActiveEffect {
    fn as_observed(&self) -> Self {
        let Self { id, def, stacks, started, timer, inhibited, .. } = *self;
        let context = Context { source: self.spec.context.source, ..Context::default() };
        let spec = SpecData { heritage: self.spec.heritage.clone(), context, ..SpecData::default() };
        Self { id, def, spec, stacks, started, timer, inhibited, ..Self::default() }
    }
}
