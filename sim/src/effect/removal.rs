//! Takes effects, or some of their stacks, away.

use smallvec::SmallVec;

use crate::{EffectChange, Removal, expr::Frame, id::*, rules::EffectQuery, state::ActiveEffect, world::Sim};

impl ActiveEffect {
    /// Those that would end first go.
    pub(super) fn drop_stacks(&mut self, count: u32) {
        self.stacks -= count;
        self.stack_ends.drain(..self.stack_ends.len().min(count as usize));
    }
}

impl Sim<'_> {
    /// The instances that match now, so that what their removal applies is not caught as well.
    pub fn matching(&self, holder: EntityId, query: &EffectQuery) -> SmallVec<[(Identity, EffectId); 8]> {
        let effects = self.world.store.state(holder).into_iter().flat_map(|state| query.among(self.rules, state));
        effects.map(|effect| (effect.id, effect.def)).collect()
    }

    pub fn remove_stacks(&mut self, holder: EntityId, id: Identity, count: u32, reason: Removal) {
        let Some(old) = self.effect(holder, id).filter(|_| count > 0) else { return };
        if count >= old.stacks {
            return self.remove_effect(holder, id, reason);
        }
        let (old, mut effect) = (old.clone(), old.clone());
        effect.drop_stacks(count);
        self.replace(holder, &old, effect);
    }

    /// Stores an instance whose stacks, time or spec have changed.
    pub(super) fn replace(&mut self, holder: EntityId, old: &ActiveEffect, mut new: ActiveEffect) {
        if new.spec == old.spec {
            self.refresh_magnitudes(holder, &mut new);
        } else {
            self.take_magnitudes(holder, &mut new);
        }
        if self.overwrite(holder, old, &new) {
            self.report_restack(holder, old, &new);
        }
    }

    /// Puts `new` in the place of `old`. Returns false if that is gone.
    pub(super) fn overwrite(&mut self, holder: EntityId, old: &ActiveEffect, new: &ActiveEffect) -> bool {
        let Some(stored) = self.effect_mut(holder, old.id) else { return false };
        stored.clone_from(new);
        if new.spec.context.source != old.spec.context.source {
            self.follow_source(holder, old.def, &new.spec.context, true);
            self.follow_source(holder, old.def, &old.spec.context, false);
        }
        true
    }

    /// A cut cascade still removes, so that no tag or modifier is left behind; only the actions are skipped.
    pub fn remove_effect(&mut self, holder: EntityId, id: Identity, reason: Removal) {
        let Some(state) = self.world.store.state_mut(holder) else { return };
        let Some(index) = state.effects.iter().position(|effect| effect.id == id) else { return };
        let effect = state.effects.remove(index);
        self.world.disturb(holder);
        if !effect.inhibited {
            self.switched(holder, &effect, false);
        }
        self.finish_removal(holder, &effect, reason);
    }

    /// Tells the game and the components of an effect that is gone.
    pub fn finish_removal(&mut self, holder: EntityId, effect: &ActiveEffect, reason: Removal) {
        let frame = Frame::of_effect(holder, effect);
        self.report_effect(&frame, EffectChange::Removed(reason));
        self.follow_source(holder, effect.def, &effect.spec.context, false);
        self.release(holder, &effect.children);
        self.each_component(&frame, |component, scope| component.removed(scope, reason));
    }
}
