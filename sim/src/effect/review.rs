//! Keeps active effects true to the world: their live values, their inhibition, and their removal by a condition.

use smallvec::SmallVec;

use super::{EffectStanding, Opposed};
use crate::{
    Effect, EffectChange, Fault, Refusal, Removal, World,
    expr::{Frame, Gap, Scope},
    id::*,
    rules::{Bound, Modifier, Reads, Role, Visibility},
    state::{ActiveEffect, Num},
    world::Sim,
};

/// A modifier's magnitude for one stack, or none while its `if` fails.
pub(crate) fn held_magnitude(world: &World, frame: &Frame<'_>, modifier: &Modifier) -> Result<Option<f32>, Gap> {
    let scope = Scope::new(world, frame);
    scope.holds(&modifier.condition).ok_or(Gap::Unknown)?.then(|| scope.finite(modifier.magnitude)).transpose()
}

impl World {
    /// What the entity's active effects have against something, if anything.
    pub(crate) fn opposition(&self, entity: EntityId, opposed: Opposed<'_>) -> Result<(), Refusal> {
        let effects = self.store.state(entity).map_or(&[][..], |state| &state.effects);
        for effect in effects.iter().filter(|effect| !effect.inhibited && self.rules().linked(effect.def).opposes) {
            let frame = Frame::steady(entity, effect);
            for def in &self.rules().def(effect.def).components {
                if let Some(component) = self.setup.component(def) {
                    component.allows(&def.scope(Scope::new(self, &frame)), opposed)?;
                }
            }
        }
        Ok(())
    }

    /// What should become of an active effect. A client that cannot tell leaves it as it is.
    pub(crate) fn standing(&self, holder: EntityId, effect: &ActiveEffect) -> EffectStanding {
        let mut standing = EffectStanding::Active;
        if self.rules().linked(effect.def).conditional {
            let frame = Frame::steady(holder, effect);
            for def in &self.rules().def(effect.def).components {
                let said = self.setup.component(def).map(|it| it.standing(&def.scope(Scope::new(self, &frame))));
                standing = standing.and(said.unwrap_or(EffectStanding::Unknown));
            }
        }
        let view = Effect { rules: self.rules(), holder, effect, now: self.now };
        match self.opposition(holder, Opposed::Effect(view)) {
            Ok(()) => standing,
            Err(_) => standing.and(EffectStanding::Inhibited),
        }
    }
}

impl Sim<'_> {
    /// Brings the entity's effects up to date once. Returns whether that changed anything.
    pub fn review(&mut self, entity: EntityId) -> bool {
        let Some(state) = self.world.store.state(entity) else { return false };
        let linked = |effect: &ActiveEffect| self.rules.linked(effect.def);
        let opposed = state.effects.iter().any(|effect| effect.inhibited || linked(effect).opposes);
        let reviewed = state.effects.iter().filter(|effect| opposed || linked(effect).is_reactive());
        let reviewed: SmallVec<[Identity; 16]> = reviewed.map(|effect| effect.id).collect();
        if reviewed.is_empty() {
            return false;
        }
        let mut changed = self.refresh_live_values(entity, &reviewed);
        // An effect's removal may run actions, which settle. The rest of the list waits for them, or many removals
        // at once would nest as deep as they are many.
        let Some(slot) = self.world.store.slot_mut(entity) else { return changed };
        if std::mem::replace(&mut slot.reviewing, true) {
            return changed;
        }
        for id in reviewed {
            changed |= self.enforce_standing(entity, id);
        }
        if let Some(slot) = self.world.store.slot_mut(entity) {
            slot.reviewing = false;
        }
        if changed {
            self.world.cascade.unsettle(entity);
        }
        changed
    }

    fn refresh_live_values(&mut self, holder: EntityId, reviewed: &[Identity]) -> bool {
        let mut changed = false;
        for &id in reviewed {
            let live = |effect: &&ActiveEffect| !effect.frozen && self.rules.linked(effect.def).is_live();
            let Some(effect) = self.effect(holder, id).filter(live) else { continue };
            let (magnitudes, finite) = self.magnitudes(holder, effect);
            if magnitudes != effect.magnitudes {
                let effect = ActiveEffect { magnitudes, ..effect.clone() };
                let frame = Frame::of_effect(holder, &effect);
                if let Some(stored) = self.effect_mut(holder, id) {
                    stored.magnitudes.clone_from(&effect.magnitudes);
                }
                if !finite {
                    self.world.fault(holder, frame.cause(), Fault::NotFinite);
                }
                self.recompute_held(&frame);
                changed = true;
            }
        }
        changed
    }

    fn enforce_standing(&mut self, holder: EntityId, id: Identity) -> bool {
        let Some(effect) = self.effect(holder, id) else { return false };
        let on = match self.world.standing(holder, effect) {
            EffectStanding::Active if effect.inhibited => true,
            EffectStanding::Inhibited if !effect.inhibited => false,
            EffectStanding::Remove => {
                let source_gone = self.needs_gone_source(effect);
                self.remove_effect(holder, id, if source_gone { Removal::SourceGone } else { Removal::Condition });
                return true;
            }
            _ => return false,
        };
        let effect = effect.clone();
        let frame = Frame::of_effect(holder, &effect);
        self.report_effect(&frame, if on { EffectChange::Resumed } else { EffectChange::Inhibited });
        self.switch(holder, id, on);
        if on {
            self.each_component(&frame, |component, scope| component.resumed(scope));
        }
        true
    }

    pub(super) fn starts_active(&self, holder: EntityId, id: Identity) -> bool {
        self.effect(holder, id).is_some_and(|effect| self.world.standing(holder, effect) != EffectStanding::Inhibited)
    }

    pub(super) fn switch(&mut self, holder: EntityId, id: Identity, on: bool) {
        let Some(effect) = self.effect_mut(holder, id) else { return };
        effect.inhibited = !on;
        let effect = effect.clone();
        self.switched(holder, &effect, on);
    }

    /// Puts in or takes out all that an effect gives while it is active.
    pub(super) fn switched(&mut self, holder: EntityId, effect: &ActiveEffect, on: bool) {
        let frame = Frame::of_effect(holder, effect);
        self.recompute_held(&frame);
        self.switch_cues(&frame, effect, on);
        self.each_component(&frame, |component, scope| component.inhibition_changed(scope, !on));
    }

    pub(super) fn recompute_held(&mut self, frame: &Frame<'_>) {
        self.world.disturb(frame.holder);
        if let Some(effect) = frame.effect.filter(|&effect| self.rules.linked(effect).holds_modifiers) {
            self.recompute(frame, self.rules.def(effect).modifiers.iter().map(|modifier| modifier.attribute));
        }
    }

    /// Evaluates the modifiers of a new spec. If following them would close a cycle, they are frozen as they are.
    pub(super) fn take_magnitudes(&mut self, holder: EntityId, effect: &mut ActiveEffect) {
        effect.frozen = false;
        if self.closes_cycle(holder, effect) {
            self.world.fault(holder, Frame::of_effect(holder, effect).cause(), Fault::Cycle);
            self.refresh_magnitudes(holder, effect);
            effect.frozen = true;
        }
        self.refresh_magnitudes(holder, effect);
    }

    pub(super) fn refresh_magnitudes(&mut self, holder: EntityId, effect: &mut ActiveEffect) {
        let linked = self.rules.linked(effect.def);
        if linked.holds_modifiers && linked.reads != Reads::default() && !effect.frozen {
            let finite;
            (effect.magnitudes, finite) = self.magnitudes(holder, effect);
            if !finite {
                self.world.fault(holder, Frame::of_effect(holder, effect).cause(), Fault::NotFinite);
            }
        }
    }

    /// Also says whether all were finite. What a client cannot evaluate keeps the value that the server sent.
    fn magnitudes(&self, holder: EntityId, effect: &ActiveEffect) -> (SmallVec<[Option<Num>; 2]>, bool) {
        let (frame, mut finite) = (Frame::steady(holder, effect), true);
        let magnitudes = self.rules.def(effect.def).modifiers.iter().enumerate().map(|(index, modifier)| {
            match held_magnitude(self.world, &frame, modifier) {
                _ if self.world.predicts() && self.rules.def(modifier.attribute).visible == Visibility::Server => None,
                Ok(magnitude) => magnitude.map(Num::new),
                Err(Gap::Unknown) if self.world.predicts() => effect.magnitudes.get(index).copied().flatten(),
                Err(_) => {
                    finite = false;
                    None
                }
            }
        });
        (magnitudes.collect(), finite)
    }

    /// Whether a value that the effect follows depends, through other live values and bounds, on one that it modifies.
    fn closes_cycle(&self, holder: EntityId, new: &ActiveEffect) -> bool {
        let follows = |holder: EntityId, effect: &ActiveEffect| {
            let source = effect.spec.context.source;
            self.rules.linked(effect.def).follows.iter().filter_map(move |&(modified, role, read)| {
                let entity = if matches!(role, Role::Source | Role::Instigator) { source? } else { holder };
                Some((modified, (entity, read)))
            })
        };
        follows(holder, new).any(|(modified, read)| {
            let (mut reached, mut next) = (SmallVec::<[_; 16]>::from_slice(&[read]), 0);
            while let Some(&(entity, attribute)) = reached.get(next) {
                next += 1;
                let effects = self.world.store.state(entity).map_or(&[][..], |state| &state.effects);
                let others = effects.iter().filter(|other| !other.frozen && (entity, other.id) != (holder, new.id));
                let edges = others
                    .flat_map(|other| follows(entity, other))
                    .chain(follows(holder, new).filter(|_| entity == holder));
                let def = self.rules.def(attribute);
                let bounds = [def.min, def.max].into_iter().filter_map(|bound| match bound? {
                    Bound::Attribute(by) => Some((entity, by)),
                    Bound::Number(_) => None,
                });
                for node in edges.filter(|edge| edge.0 == attribute).map(|edge| edge.1).chain(bounds) {
                    if !reached.contains(&node) {
                        reached.push(node);
                    }
                }
            }
            reached.contains(&(holder, modified))
        })
    }
}
