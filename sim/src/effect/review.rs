//! Keeps active effects true to the world: their live values, their inhibition, and their removal by a condition.

use std::ops::Range;

use super::{EffectIndex, EffectStanding, Opposed, Serial, index::DirtySet};
use crate::{
    Cause, Effect, EffectChange, Refusal, Removal, World,
    expr::{Frame, Lineage, Scope},
    id::*,
    rules::Against,
    state::ActiveEffect,
    world::{Sim, work},
};

impl World {
    /// What the entity's active effects have against something, if anything. The oldest gives the reason.
    pub(crate) fn opposition(&self, entity: EntityId, opposed: Opposed<'_>) -> Result<(), Refusal> {
        let against = match opposed {
            Opposed::Application(_) => Against::Applications,
            Opposed::Effect(_) => Against::ActiveEffects,
            Opposed::Ability(_) | Opposed::Input(_) => Against::Activations,
        };
        let Some(slot) = self.store.live_slot(entity) else { return Ok(()) };
        debug_assert!(
            slot.state.effects.last().is_none_or(|newest| {
                self.rules().linked(newest.def).opposes.contains(&against)
                    || self.objection(&Frame::steady(entity, newest), newest.def, opposed).is_ok()
            }),
            "a component refuses something that `EffectLinks::add_component` does not list in `opposes`"
        );
        if slot.effects.asked.is_empty() {
            return Ok(());
        }
        let mut frame = Frame::new(entity, None, Lineage::default());
        for effect in slot.effects.asked.get(against).filter_map(|serial| slot.effect_at(serial)) {
            self.count(1, work::TEST);
            // A built-in component reads only which effect it is on, and a whole frame would cost more than its answer.
            if self.rules().linked(effect.def).extended {
                frame = Frame::steady(entity, effect);
            } else {
                frame.effect = Some(effect.def);
            }
            self.objection(&frame, effect.def, opposed)?;
        }
        Ok(())
    }

    /// What should become of an active effect. A client that cannot tell leaves it as it is.
    pub(crate) fn standing(&self, holder: EntityId, effect: &ActiveEffect) -> EffectStanding {
        let mut standing = EffectStanding::Active;
        if self.rules().linked(effect.def).conditional {
            standing = self.verdict_of_components(holder, effect);
        } else {
            debug_assert!(
                self.verdict_of_components(holder, effect) == EffectStanding::Active,
                "a component has a `standing`, but `EffectLinks::add_component` does not make its effect `conditional`"
            );
        }
        let view = Effect { rules: self.rules(), holder, effect, now: self.now };
        match self.opposition(holder, Opposed::Effect(view)) {
            Ok(()) => standing,
            Err(_) => standing.and(EffectStanding::Inhibited),
        }
    }

    fn verdict_of_components(&self, holder: EntityId, effect: &ActiveEffect) -> EffectStanding {
        let frame = Frame::steady(holder, effect);
        let mut standing = EffectStanding::Active;
        for def in &self.rules().def(effect.def).components {
            let said = self.setup.component(def).map(|it| it.standing(&def.scope(Scope::new(self, &frame))));
            standing = standing.and(said.unwrap_or(EffectStanding::Unknown));
        }
        standing
    }

    /// What the components of the frame's effect have against something.
    fn objection(&self, frame: &Frame<'_>, effect: EffectId, opposed: Opposed<'_>) -> Result<(), Refusal> {
        for def in &self.rules().def(effect).components {
            if let Some(component) = self.setup.component(def) {
                component.allows(&def.scope(Scope::new(self, frame)), opposed)?;
            }
        }
        Ok(())
    }
}

impl Sim<'_> {
    /// Looks once at each of the entity's effects that is dirty, oldest first. Returns whether that changed anything.
    pub fn review(&mut self, entity: EntityId) -> bool {
        self.world.notice_motion(entity);
        let Some(slot) = self.world.store.slot_mut(entity).filter(|slot| !slot.departed) else { return false };
        if slot.effects.is_clean() {
            return false;
        }
        // One of the game's components may have changed its mind about any effect.
        if slot.effects.extended > 0 {
            slot.effects.mark_all_standings_dirty();
        }
        let present = slot.effects.present();

        let mut changed = false;
        let mut ahead = present.clone();
        while let Some(id) = self.next_dirty(entity, &mut ahead, |index| &mut index.dirty_values) {
            changed |= self.refresh_live_values(entity, id);
            self.refresh_live_grants(entity, id);
        }

        // An effect's removal may run actions, which settle. The rest of the list waits for them, or many removals
        // at once would nest as deep as they are many.
        let Some(slot) = self.world.store.slot_mut(entity).filter(|slot| !slot.reviewing) else { return changed };
        slot.reviewing = true;
        let mut ahead = present;
        while let Some(id) = self.next_dirty(entity, &mut ahead, |index| &mut index.dirty_standings) {
            changed |= self.enforce_standing(entity, id);
        }
        if let Some(slot) = self.world.store.slot_mut(entity) {
            slot.reviewing = false;
        }
        if changed {
            self.world.queue_review(entity);
        }
        changed
    }

    /// Takes the next effect of one dirty set. When the tick's work has run out, the rest wait for a later tick.
    fn next_dirty(
        &mut self,
        entity: EntityId,
        ahead: &mut Range<Serial>,
        set: impl Fn(&mut EffectIndex) -> &mut DirtySet,
    ) -> Option<Identity> {
        if self.world.meter.is_exhausted() {
            self.world.postpone_review(entity);
            return None;
        }
        let slot = self.world.store.slot_mut(entity).filter(|slot| !slot.departed)?;
        loop {
            let serial = set(&mut slot.effects).take_next(ahead)?;
            if let Some(&ActiveEffect { id, def, .. }) = slot.effect_at(serial) {
                self.world.charge(entity, Cause { effect: Some(def), ..Cause::default() }, work::REVIEW);
                return Some(id);
            }
        }
    }

    fn enforce_standing(&mut self, holder: EntityId, id: Identity) -> bool {
        let Some(effect) = self.effect(holder, id) else { return false };
        let standing = self.world.standing(holder, effect);
        let ActiveEffect { def, inhibited, .. } = *effect;
        if standing == EffectStanding::Remove {
            let reason = if self.needs_gone_source(effect) { Removal::SourceGone } else { Removal::Condition };
            self.remove_effect(holder, id, reason);
            return true;
        }
        self.review_siblings(holder, id, def, standing);
        let on = match standing {
            EffectStanding::Active if inhibited => true,
            EffectStanding::Inhibited if !inhibited => false,
            EffectStanding::Active | EffectStanding::Inhibited | EffectStanding::Unknown | EffectStanding::Remove => {
                return false;
            }
        };
        let Some(effect) = self.effect(holder, id).cloned() else { return false };
        let frame = Frame::of_effect(holder, &effect);
        self.report_effect(&frame, if on { EffectChange::Resumed } else { EffectChange::Inhibited });
        self.switch(holder, id, on);
        if on {
            self.each_component(&frame, |component, scope| component.resumed(scope));
        } else if self.effect(holder, id).is_some() {
            self.each_component(&frame, |component, scope| component.inhibited(scope));
        }
        true
    }

    /// Where the oldest instance watches for all, has the others reviewed that may be out of step with its standing.
    /// Its removal needs no such step, because the next oldest then takes over and is reviewed in turn.
    fn review_siblings(&mut self, holder: EntityId, id: Identity, def: EffectId, standing: EffectStanding) {
        let linked = self.rules.linked(def);
        if !(linked.conditional && linked.instances_agree) {
            return;
        }
        let Some(slot) = self.world.store.slot_mut(holder) else { return };
        if slot.instances(def).next().is_none_or(|oldest| oldest.id != id) {
            return;
        }
        let EffectIndex { by_def, inhibited, dirty_standings, .. } = &mut slot.effects;
        let oldest = by_def.get(def).next();
        let doubtful = if standing == EffectStanding::Active { inhibited } else { by_def };
        let siblings = doubtful.get(def);
        let marked = siblings.len();
        for serial in siblings.filter(|&serial| Some(serial) != oldest) {
            dirty_standings.insert(serial);
        }
        self.world.count(marked, work::LOOK);
    }

    pub(super) fn starts_active(&self, holder: EntityId, id: Identity) -> bool {
        self.effect(holder, id).is_some_and(|effect| self.world.standing(holder, effect) != EffectStanding::Inhibited)
    }

    pub(super) fn switch(&mut self, holder: EntityId, id: Identity, on: bool) {
        let switched = self.edit_effect(holder, id, |effect| {
            effect.inhibited = !on;
            effect.clone()
        });
        if let Some(effect) = switched {
            self.switched(holder, &effect, on);
        }
    }

    /// Puts in or takes out all that an effect gives while it is active.
    pub(super) fn switched(&mut self, holder: EntityId, effect: &ActiveEffect, on: bool) {
        let frame = Frame::of_effect(holder, effect);
        self.recompute_held(&frame);
        self.switch_cues(&frame, effect, on);
        self.each_component(&frame, |component, scope| component.inhibition_changed(scope, !on));
    }

    pub(super) fn recompute_held(&mut self, frame: &Frame<'_>) {
        self.world.mark_dirty(frame.holder, &[]);
        if let Some(effect) = frame.effect.filter(|&effect| !self.rules.linked(effect).holds.is_empty()) {
            self.recompute(frame, self.rules.def(effect).modifiers.iter().map(|modifier| modifier.attribute));
        }
    }
}
