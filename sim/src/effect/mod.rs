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
    rules::WaitKind,
    state::{EventData, Num},
    world::Sim,
};

impl Sim<'_> {
    /// Reports a step in the life of the frame's effect, to the game, to the holder's waits and to the run that made it.
    fn report_effect(&mut self, frame: &Frame<'_>, change: EffectChange) {
        let (Some(effect), Some(spec)) = (frame.effect, frame.spec) else { return };
        let rules = self.rules;
        let stacks = if let EffectChange::StacksChanged { new, .. } = change { new } else { frame.stacks };
        let hears = |wait: &WaitKind, made: bool| match (wait, &change) {
            (WaitKind::EffectApplied(watch), EffectChange::Applied)
            | (WaitKind::EffectRemoved(watch), EffectChange::Removed(_))
            | (WaitKind::StacksChanged(watch), EffectChange::StacksChanged { .. }) => {
                watch.made == made && watch.query.matches(rules, effect, spec)
            }
            _ => false,
        };
        self.notify(frame.holder, frame.source, stacks as f32, |wait| hears(wait, false));
        if let Some((maker, run)) = spec.context.run {
            let magnitude = Num::new(stacks as f32);
            let event = || Some(EventData { instigator: Some(frame.holder), magnitude, ..EventData::default() });
            self.queue_waits(maker, Some(run), event, |wait| hears(wait, true));
        }
        let handle = frame.instance.map(|id| EffectHandle::new(frame.holder, id));
        self.world.emit(frame.holder, frame.cause(), EventKind::Effect { effect, handle, change });
    }
}
