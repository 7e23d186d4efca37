//! Effects: from a spec, through application, to an active effect and its removal.

mod apply;
mod component;
mod holding;
mod index;
mod inhibition;
mod list;
mod magnitudes;
mod removal;
mod review;
mod spec;
mod stacking;
mod timers;

pub(crate) use self::{
    apply::Application,
    index::{EffectIndex, EffectTimer, Serial},
    list::Watcher,
    magnitudes::held_magnitude,
};
pub use self::{
    component::{Component, ComponentUse, EffectStanding, Opposed},
    inhibition::Inhibition,
    spec::{Spec, SpecRef},
};
use crate::{
    EffectChange, EffectHandle, EventKind,
    expr::Frame,
    rules::{EffectQuery, WaitKind},
    world::Sim,
};

impl Sim<'_> {
    /// Reports a step in the life of the frame's effect, to the game and to the holder's waits.
    fn report_effect(&mut self, frame: &Frame<'_>, change: EffectChange) {
        let (Some(effect), Some(spec)) = (frame.effect, frame.spec) else { return };
        let rules = self.rules;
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
}
