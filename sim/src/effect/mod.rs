//! Effects: from a spec, through application, to an active effect and its removal.

mod apply;
mod component;
mod holding;
mod inhibition;
mod removal;
mod review;
mod spec;
mod stacking;
mod timers;

pub(crate) use self::{apply::Application, review::held_magnitude};
pub use self::{
    component::{Component, ComponentUse, EffectStanding, Opposed},
    inhibition::Inhibition,
    spec::{Spec, SpecRef},
};
use crate::{
    EffectChange, EffectHandle, EventKind,
    expr::Frame,
    id::*,
    rules::{EffectQuery, WaitKind},
    state::{ActiveEffect, Context},
    world::Sim,
};

impl Sim<'_> {
    pub fn effect(&self, entity: EntityId, id: Identity) -> Option<&ActiveEffect> {
        self.world.store.state(entity)?.effect(id)
    }

    fn effect_mut(&mut self, entity: EntityId, id: Identity) -> Option<&mut ActiveEffect> {
        self.world.store.state_mut(entity)?.effect_mut(id)
    }

    /// Reports a step in the life of the frame's effect, to the game and to the holder's waits.
    fn report_effect(&mut self, frame: &Frame<'_>, change: EffectChange) {
        let (Some(effect), Some(spec), rules) = (frame.effect, frame.spec, self.rules) else { return };
        let matches = |query: &EffectQuery| query.matches(rules, effect, spec);
        let stacks = if let EffectChange::StacksChanged { new, .. } = change { new } else { frame.stacks };
        self.notify(frame.holder, frame.source, stacks as f32, |wait| match (wait, &change) {
            (WaitKind::EffectApplied(query), EffectChange::Applied)
            | (WaitKind::EffectRemoved(query), EffectChange::Removed(_))
            | (WaitKind::StacksChanged(query), EffectChange::StacksChanged { .. }) => matches(query),
            _ => false,
        });
        let handle = frame.instance.map(|id| EffectHandle::new(frame.holder, id));
        self.world.emit(frame.holder, frame.cause(), EventKind::Effect { effect, handle, change });
    }

    /// Keeps an effect's source readable while the effect lasts, and has its changes reach the holder.
    fn follow_source(&mut self, holder: EntityId, effect: EffectId, context: &Context, follow: bool) {
        let Some(source) = context.source.filter(|&source| source != holder) else { return };
        let Some(slot) = self.world.store.slot_mut(source) else { return };
        slot.uses = slot.uses.saturating_add_signed(if follow { 1 } else { -1 });
        match slot.followers.iter().position(|&follower| follower == holder) {
            _ if !self.rules.linked(effect).is_reactive() => {}
            _ if follow => slot.followers.push(holder),
            Some(index) => drop(slot.followers.remove(index)),
            None => {}
        }
    }
}
