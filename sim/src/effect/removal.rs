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
        if self.world.store.state(holder).is_none() {
            return SmallVec::new();
        }
        self.world.effects_matching(holder, query).map(|effect| (effect.id, effect.def)).collect()
    }

    pub fn remove_stacks(&mut self, holder: EntityId, id: Identity, count: u32, reason: Removal) {
        if count == 0 {
            return;
        }
        let Some(old) = self.effect(holder, id) else { return };
        if count >= old.stacks {
            return self.remove_effect(holder, id, reason);
        }
        let old = old.clone();
        let mut effect = old.clone();
        effect.drop_stacks(count);
        self.replace(holder, &old, effect);
    }

    /// Stores and reports an instance whose stacks, time or spec have changed.
    pub(super) fn replace(&mut self, holder: EntityId, old: &ActiveEffect, mut new: ActiveEffect) {
        if new.spec == old.spec {
            self.refresh_magnitudes(holder, &mut new);
        } else {
            self.take_magnitudes(holder, &mut new);
        }
        if self.overwrite(holder, &new) {
            self.report_restack(holder, old, &new);
        }
    }

    /// A cut cascade still removes, so that no tag or modifier is left behind; only the actions are skipped.
    pub fn remove_effect(&mut self, holder: EntityId, id: Identity, reason: Removal) {
        let Some(effect) = self.take_effect(holder, id) else { return };
        if !effect.inhibited {
            self.switched(holder, &effect, false);
        }
        self.finish_removal(holder, &effect, reason);
    }

    /// Tells the game and the components of an effect that is gone.
    pub fn finish_removal(&mut self, holder: EntityId, effect: &ActiveEffect, reason: Removal) {
        let frame = Frame::of_effect(holder, effect);
        self.report_effect(&frame, EffectChange::Removed(reason));
        self.release(holder, &effect.children);
        self.each_component(&frame, |component, scope| component.removed(scope, reason));
    }
}
