//! Effects that last for as long as a run, a parent effect or an area keeps them.
//!
//! Several keepers may share one instance that stacks. It has the level, source and caller values of the latest
//! application, so when that keeper lets go it takes those of one that remains.

use crate::{
    Removal,
    expr::Frame,
    id::*,
    rules::Passed,
    state::{ActiveEffect, EntityState, SpecData},
    world::{Sim, work},
};

impl Sim<'_> {
    /// Applies the effects that a parent, a run or an area holds, and tells `hold` of each instance. If that
    /// returns false the holder has gone, so the instance goes again and the rest are left out.
    pub fn apply_held(
        &mut self,
        frame: &Frame<'_>,
        effects: &[EffectId],
        target: EntityId,
        mut hold: impl FnMut(&mut Self, Identity) -> bool,
    ) {
        for (index, &effect) in effects.iter().enumerate() {
            let frame = frame.step(u64::MAX / 4 - index as u64);
            if let Ok(Some(id)) = self.apply_from(&frame, effect, target, frame.source, &Passed::default(), 1)
                && !hold(self, id)
            {
                return self.release(target, &[id]);
            }
        }
    }

    /// Gives up one stack of each instance. Where it has no more stacks than other keepers, it stays whole for those.
    pub fn release(&mut self, holder: EntityId, held: &[Identity]) {
        for &id in held {
            let Some(old) = self.effect(holder, id) else { continue };
            let (keepers, successor) = match self.rules.def(old.def).stacking {
                Some(_) => self.remaining_keepers(holder, old),
                None => (0, None),
            };
            if old.stacks == 1 && keepers == 0 {
                self.remove_effect(holder, id, Removal::Released);
                continue;
            }
            let old = old.clone();
            let mut new = old.clone();
            if old.stacks as usize > keepers {
                new.drop_stacks(1);
            }
            if let Some(spec) = successor {
                new.spec = spec;
            }
            if new != old {
                self.replace(holder, &old, new);
            }
            self.update_children(holder, &old.children);
        }
    }

    /// Children were made with their parent's first spec, whose keeper may be the one that has let go.
    fn update_children(&mut self, holder: EntityId, children: &[Identity]) {
        for &id in children {
            let Some(child) = self.effect(holder, id) else { continue };
            if let (_, Some(spec)) = self.remaining_keepers(holder, child) {
                let old = child.clone();
                self.replace(holder, &old, ActiveEffect { spec, ..old.clone() });
                self.update_children(holder, &old.children);
            }
        }
    }

    /// How many still keep the instance, and the spec that it must take if its own is none of theirs.
    fn remaining_keepers(&self, holder: EntityId, effect: &ActiveEffect) -> (usize, Option<SpecData>) {
        let Some(slot) = self.world.store.slot(holder) else { return (0, None) };
        self.world.count(slot.state.effects.len(), work::LOOK);
        let areas = slot.area_holds.get(effect.id);
        let count = areas.len() + self.own_keepers(&slot.state, effect.id).count();

        // Unless it keeps the strongest, only the latest of the areas can have made the spec.
        let keeps_strongest = self.rules.def(effect.def).stacking.as_ref().is_some_and(|it| it.keep_strongest);
        let skipped = if keeps_strongest { 0 } else { areas.len().saturating_sub(1) };
        self.world.count(areas.len() - skipped, work::TEST);
        let areas = areas.skip(skipped).filter_map(|arrival| self.world.area_frame(arrival, holder));
        let mut latest = None::<Frame<'_>>;
        for frame in self.own_keepers(&slot.state, effect.id).chain(areas) {
            if frame.source == effect.spec.context.source && frame.heritage() == effect.spec.heritage {
                return (count, None);
            }
            if !keeps_strongest || latest.as_ref().is_none_or(|best| frame.level.get() >= best.level.get()) {
                latest = Some(frame);
            }
        }
        let successor = latest.map(|frame| {
            let mut spec = self.world.make_spec(&frame, effect.def, frame.source, frame.heritage());
            spec.luck = effect.spec.luck;
            self.freeze_target(&mut spec, effect.def, holder);
            spec
        });
        (count, successor)
    }

    /// The frames of the holder's own effects and runs that keep the instance, oldest first.
    fn own_keepers<'a>(&'a self, state: &'a EntityState, id: Identity) -> impl Iterator<Item = Frame<'a>> {
        let parents = state.effects.iter().filter(move |parent| parent.children.contains(&id));
        let runs = state.runs.iter().filter(move |run| run.held.contains(&id));
        let parents = parents.map(|parent| Frame::of_effect(state.id, parent));
        parents.chain(runs.map(|run| Frame::of_run(self.rules, state, run)))
    }
}
