//! Periods, expiry, and changes to the time that an effect has left.

use crate::{
    Removal,
    expr::{Frame, Lineage},
    id::*,
    rules::{ComponentDef, StackExpiry},
    state::{Derived, Period, Timer},
    time::{Moment, Span},
    world::Sim,
};

impl Period {
    pub(super) fn starting(anchor: Moment, every: Span) -> Self {
        Self { every, anchor, passed: Derived(0) }
    }
}

impl Sim<'_> {
    /// A period passes whether or not the effect is inhibited.
    pub fn pass_period(&mut self, holder: EntityId, id: Identity) {
        self.edit_effect(holder, id, |effect| {
            if let Some(period) = &mut effect.period {
                period.passed.0 += 1;
            }
        });
        self.execute_period(holder, id);
    }

    pub(super) fn execute_period(&mut self, holder: EntityId, id: Identity) {
        self.settle();
        let Some(effect) = self.effect(holder, id).filter(|effect| !effect.inhibited).cloned() else { return };
        let def = self.rules.def(effect.def);
        let Some(period) = effect.period else { return };
        // An execution is known by its number since the period last began, and by what made it begin.
        let mut lineage = Lineage::of_spec(id, &effect.spec).step(u64::MAX).step(period.passed.0);
        if def.stacking.as_ref().is_some_and(|stacking| !stacking.keep_period) {
            lineage = lineage.step(effect.renewals.into());
        }
        if def.components.iter().any(|component| matches!(component, ComponentDef::IfResumed(_))) {
            lineage = lineage.step(period.anchor.saturating_since(effect.started).0);
        }
        let frame = Frame { lineage, ..Frame::of_effect(holder, &effect) };
        let _ = self.deeper(holder, frame.cause(), |sim| sim.execute(&frame));
    }

    pub(super) fn restart_period(&mut self, holder: EntityId, id: Identity) {
        let now = self.world.now;
        self.edit_effect(holder, id, |effect| {
            effect.period = effect.period.map(|old| Period::starting(now, old.every))
        });
    }

    /// The earliest timer of the effect has run out. A timer that starts again loses `excess`, which is the time that
    /// was taken off it beyond what it had left.
    pub fn expire(&mut self, holder: EntityId, id: Identity, excess: Span) {
        let Some(old) = self.effect(holder, id).cloned() else { return };
        let Some(timer) = old.timer else { return };
        let rule = self.rules.def(old.def).stacking.as_ref().map_or(StackExpiry::All, |stacking| stacking.expire);
        let dropped = match rule {
            StackExpiry::All => old.stacks,
            StackExpiry::One => u32::try_from(1 + excess.0 / timer.duration.0).unwrap_or(u32::MAX),
            StackExpiry::Renew => 0,
            StackExpiry::Each => old.stack_ends.partition_point(|&ends| ends <= self.world.now).max(1) as u32,
        };
        if dropped >= old.stacks {
            return self.remove_effect(holder, id, Removal::Expired);
        }
        let mut effect = old.clone();
        effect.drop_stacks(dropped);
        if rule != StackExpiry::Each {
            let ends = timer.ends + Span(timer.duration.0 - excess.0 % timer.duration.0);
            effect.timer = Some(Timer { ends, ..timer });
        }
        self.replace(holder, &old, effect);
    }

    /// Moves the effect's end, and that of each stack with it. With no time left it expires at once, and what is
    /// below zero comes off the timer that follows.
    pub fn set_remaining(&mut self, holder: EntityId, id: Identity, seconds: f32) {
        let Some(old) = self.effect(holder, id).cloned() else { return };
        let mut effect = old.clone();
        let now = self.world.now;
        let Some(timer) = &mut effect.timer else { return };
        // Time left is not a whole number of milliseconds, and rounding it to one could move the end by a tick.
        let ends = now + Span::nearest(seconds, self.rules.tick_rate());
        for stack in &mut effect.stack_ends {
            *stack = Moment(ends.0.saturating_sub(timer.ends.saturating_since(*stack).0)).max(now);
        }
        timer.ends = ends;
        let due = effect.stack_ends.first().map_or(ends, |&first| first) <= now;
        self.replace(holder, &old, effect);
        if due {
            self.expire(holder, id, Span::nearest(-seconds, self.rules.tick_rate()));
        }
    }
}
