//! Changes bases: an instant or periodic execution, a cost, or an `attribute` action.

use smallvec::SmallVec;

use super::update::{Batch, Staged};
use crate::{Fault, Operation, Removal, Totals, expr::Frame, id::AttributeId, rules::Bonus, world::Sim};

impl Sim<'_> {
    /// Applies each operation by itself, in order, to the frame's holder. Bounds apply once all of them are in.
    pub fn modify(&mut self, frame: &Frame<'_>, steps: &[(AttributeId, Operation, f32)]) -> Totals {
        let entity = frame.holder;
        let mut totals = Totals::default();
        let Some(state) = self.world.store.state(entity) else { return totals };
        let mut batch = Batch::new();
        let mut ran = SmallVec::<[_; 4]>::new();
        let mut skipped = false;
        for &(attribute, operation, magnitude) in steps {
            if !self.setup.has_all_hooks(attribute) {
                continue;
            }
            let Some(stored) = state.attribute(attribute) else { continue };
            let Some(magnitude) = self.setup.hooks(attribute).try_fold(magnitude, |magnitude, (hooks, call)| {
                hooks.before_execute(&self.scope(frame).with_arguments(call), attribute, operation, magnitude)
            }) else {
                continue;
            };
            let done = match self.stage(&mut batch, state, attribute) {
                Some(staged) if self.rules.def(attribute).bonus == Bonus::Shield => {
                    staged.apply_behind(stored.shield.get(), operation, magnitude)
                }
                Some(staged) => staged.apply(operation, magnitude, stored.shield.get() > 0.0),
                None => magnitude.is_finite(),
            };
            if done {
                ran.push((attribute, operation, magnitude));
            } else {
                skipped = true;
            }
        }
        let worth = |sim: &Self, id| {
            let stored = sim.world.store.state(entity).and_then(|state| state.attribute(id));
            stored.map_or(0.0, |stored| stored.base.get() - stored.debt.get())
        };
        let before: SmallVec<[_; 8]> = batch.iter().map(|staged| (staged.id, worth(self, staged.id))).collect();
        let mut spent = SmallVec::<[_; 2]>::new();
        for staged in batch.iter().filter(|staged| staged.drained > 0.0) {
            totals.add(staged.id, -staged.drained);
            spent.extend(self.drain(entity, staged.id, staged.drained));
        }
        self.store_staged(frame, batch);
        for (attribute, before) in before {
            totals.add(attribute, worth(self, attribute) - before);
        }
        for effect in spent {
            self.remove_effect(entity, effect, Removal::Spent);
        }
        if skipped {
            self.world.fault(entity, frame.cause(), Fault::NotFinite);
        }
        for (index, (attribute, operation, magnitude)) in ran.into_iter().enumerate() {
            self.after_execute(frame, index, (attribute, operation, magnitude), &mut totals);
        }
        totals
    }

    fn after_execute(
        &mut self,
        frame: &Frame<'_>,
        index: usize,
        step: (AttributeId, Operation, f32),
        totals: &mut Totals,
    ) {
        let (attribute, operation, magnitude) = step;
        let def = self.rules.def(step.0);
        let value = if def.meta { operation.apply(0.0, magnitude) } else { magnitude };
        if def.meta {
            totals.add(attribute, value);
        }
        if def.on_execute.is_none() && self.setup.hook_calls(attribute).is_empty() {
            return;
        }
        let lineage = frame.lineage.step(u64::MAX / 2 - index as u64);
        let mut frame = Frame { value, lineage, ..frame.on(frame.holder, frame.source) };
        self.run_counting(&mut frame, def.on_execute, totals);
        for (index, (hooks, call)) in self.setup.hooks(attribute).enumerate() {
            let frame = frame.step(u64::MAX - index as u64);
            let _ = self.deeper(frame.holder, frame.cause(), |sim| {
                sim.with_scope(&frame, Some(call), |scope| hooks.after_execute(scope, attribute, operation, magnitude));
            });
        }
    }
}

impl Staged {
    /// A loss goes to the pools first, which have `shield` in all. Returns whether the result is finite.
    fn apply_behind(&mut self, shield: f32, operation: Operation, magnitude: f32) -> bool {
        let new = operation.apply(self.base, magnitude);
        if !new.is_finite() {
            return false;
        }
        let loss = if operation.adds() { -magnitude } else { self.base - new };
        let left = shield - self.drained;
        if operation == Operation::Override || loss <= 0.0 || left <= 0.0 {
            self.base = new;
        } else if loss < left {
            self.drained += loss;
        } else {
            self.drained = shield;
            self.base -= loss - left;
        }
        true
    }

    /// While a bonus absorbs, losses go to the debt, and gains pay it first. Returns whether the result is finite.
    fn apply(&mut self, operation: Operation, magnitude: f32, shielded: bool) -> bool {
        let new = operation.apply(self.base, magnitude);
        if !new.is_finite() {
            return false;
        }
        let gain = if operation.adds() { magnitude } else { new - self.base };
        if operation == Operation::Override {
            self.base = new;
            self.debt = 0.0;
        } else if !shielded {
            self.base = new;
        } else if gain <= self.debt {
            self.debt -= gain;
        } else {
            self.base += gain - self.debt;
            self.debt = 0.0;
        }
        true
    }
}
