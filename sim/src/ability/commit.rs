//! Paying a cost, and starting a cooldown.

use crate::{
    AbilityChange, Refusal,
    effect::Application,
    expr::Frame,
    id::*,
    rules::{Cooldown, Cost, NetPolicy, Passed},
    time::Span,
    world::Sim,
};

impl Sim<'_> {
    /// The `commit` actions. Returns whether it paid; one that fails ends the run, if that is not over, as cancelled.
    pub fn commit_or_end(&mut self, frame: &Frame<'_>, cost: bool, cooldown: bool) -> bool {
        let Some((ability, state)) = frame.ability.zip(self.world.store.state(frame.holder)) else { return false };
        let ready = if cooldown { self.world.check_cooldown(state, ability) } else { Ok(()) };
        let ready = ready
            .and_then(|()| if cost { self.world.check_cost(state, frame, self.rules.def(ability)) } else { Ok(()) });
        match ready {
            Ok(()) => self.pay(frame, cost, cooldown),
            Err(Refusal::Unknown) => self.suspend(frame),
            Err(refusal) => {
                self.report_ability(frame.holder, frame.cause(), ability, AbilityChange::Refused(refusal));
                if let Some(run) = frame.run {
                    self.end_run(frame.holder, run.id, true);
                }
            }
        }
        ready.is_ok()
    }

    pub(super) fn pay(&mut self, frame: &Frame<'_>, cost: bool, cooldown: bool) {
        let Some(ability) = frame.ability else { return };
        let entity = frame.holder;
        let def = self.rules.def(ability);
        // A local ability must leave the state that the server knows as it is.
        if self.rules.links().luck
            && def.net != NetPolicy::LocalOnly
            && let Some(state) = self.world.store.state_mut(entity)
        {
            let count = state.count_mut(ability);
            count.commits = count.commits.wrapping_add(1);
        }
        self.report_ability(entity, frame.cause(), ability, AbilityChange::Committed);
        // Both are priced before either is paid.
        let steps =
            if cost && matches!(def.cost, Some(Cost::Amounts(_))) { self.world.cost(frame, def).ok() } else { None };
        if cooldown {
            let cooling = frame.step(1);
            match def.cooldown {
                Some(Cooldown::Time { effect, duration }) => self.start_cooldown(&cooling, effect, duration),
                Some(Cooldown::Effect(effect)) => self.apply_own(&cooling, effect),
                None => {}
            }
        }
        if let Some(steps) = steps {
            self.modify(&frame.step(2), &steps);
        } else if cost && let Some(Cost::Effect(effect)) = def.cost {
            self.apply_own(&frame.step(2), effect);
        }
    }

    fn start_cooldown(&mut self, frame: &Frame<'_>, effect: EffectId, duration: ExprId) {
        let Ok(seconds) = self.number(frame, duration) else { return };
        let duration = Span::from_seconds(seconds, self.rules.tick_rate());
        if duration > Span::default() {
            let spec = self.world.make_spec(frame, effect, frame.source, frame.heritage());
            let application = Application { effect, spec, stacks: 1, duration: Some(duration), lineage: frame.lineage };
            let _ = self.apply(frame.holder, application);
        }
    }

    fn apply_own(&mut self, frame: &Frame<'_>, effect: EffectId) {
        let _ = self.apply_from(frame, effect, frame.holder, frame.source, &Passed::default(), 1);
    }
}
