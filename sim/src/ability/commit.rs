//! Costs and cooldowns: checking them, and paying.

use smallvec::SmallVec;

use crate::{
    AbilityChange, Operation, Refusal,
    attribute::Limits,
    effect::{Application, held_magnitude},
    expr::{Frame, NoValue},
    id::*,
    rules::{AbilityDef, Cooldown, Cost, NetPolicy, Passed},
    state::{EntityState, Heritage},
    time::Span,
    world::Sim,
};

/// Ten costs of 0.1 must fit into 1, though `f32` leaves a little less for the last.
const ROUNDING: f32 = 1e-4;

type Steps = SmallVec<[(AttributeId, Operation, f32); 4]>;

impl Sim<'_> {
    pub(super) fn check_cooldown(&self, state: &EntityState, ability: AbilityId) -> Result<(), Refusal> {
        let (effect, tags) = match self.rules.def(ability).cooldown {
            None => return Ok(()),
            Some(Cooldown::Time { effect, .. }) => (effect, &[][..]),
            Some(Cooldown::Effect(effect)) => {
                self.check_callers(effect, &Heritage::default())?;
                (effect, &self.rules.linked(effect).grants_tags[..])
            }
        };
        match tags.iter().find(|&&tag| state.has_tag(self.rules, tag)) {
            Some(&tag) => Err(Refusal::OnCooldown(Some(tag))),
            None if tags.is_empty() && self.has_instance(state.id, effect) => Err(Refusal::OnCooldown(None)),
            None => Ok(()),
        }
    }

    /// Several costs on one attribute add up, and may take it to exactly its minimum.
    pub(super) fn check_cost(&self, state: &EntityState, frame: &Frame<'_>, def: &AbilityDef) -> Result<(), Refusal> {
        if let Some(Cost::Effect(effect)) = def.cost {
            self.check_callers(effect, &frame.heritage())?;
        }
        let steps = self.cost(frame, def)?;
        for &(attribute, ..) in steps.iter().filter(|step| !self.rules.def(step.0).meta) {
            let stored = state.attribute(attribute).copied().unwrap_or_default();
            let (base, current) = stored.base.known().zip(stored.current.known()).ok_or(Refusal::Unknown)?;
            // It is paid from the base. Where that stops at a minimum, a bonus would pay again and again.
            let floored = self.rules.def(attribute).min.is_some() && stored.shield.get() == 0.0;
            let have = if floored && base < current { base } else { current };
            let own = steps.iter().filter(|step| step.0 == attribute);
            let left = own.fold(have, |left, &(_, operation, magnitude)| operation.apply(left, magnitude));
            if left < have && left < Limits::of(self.rules, state, attribute).min.unwrap_or(0.0) - ROUNDING {
                return Err(Refusal::CannotAfford(attribute));
            }
        }
        Ok(())
    }

    fn cost(&self, frame: &Frame<'_>, def: &AbilityDef) -> Result<Steps, NoValue> {
        match &def.cost {
            None => Ok(Steps::new()),
            Some(Cost::Amounts(amounts)) => (amounts.iter())
                .map(|&(attribute, amount)| Ok((attribute, Operation::Add, -self.scope(frame).finite(amount)?)))
                .collect(),
            Some(Cost::Effect(effect)) => {
                let spec = self.make_spec(frame, *effect, frame.source, frame.heritage());
                let frame = Frame::of_spec(frame.holder, Some(*effect), &spec, frame.lineage);
                let steps = self.rules.def(*effect).modifiers.iter().map(|modifier| {
                    let magnitude = held_magnitude(self.world, &frame, modifier)?;
                    Ok(magnitude.map(|magnitude| (modifier.attribute, modifier.operation, magnitude)))
                });
                steps.filter_map(Result::transpose).collect()
            }
        }
    }

    /// The `commit` actions. Returns whether it paid; one that fails ends the run, if that is not over, as cancelled.
    pub fn commit_or_end(&mut self, frame: &Frame<'_>, cost: bool, cooldown: bool) -> bool {
        let Some((ability, state)) = frame.ability.zip(self.world.store.state(frame.holder)) else { return false };
        let ready = if cooldown { self.check_cooldown(state, ability) } else { Ok(()) };
        let ready =
            ready.and_then(|()| if cost { self.check_cost(state, frame, self.rules.def(ability)) } else { Ok(()) });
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
        let steps = if cost && matches!(def.cost, Some(Cost::Amounts(_))) { self.cost(frame, def).ok() } else { None };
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
            let spec = self.make_spec(frame, effect, frame.source, frame.heritage());
            let application = Application { effect, spec, stacks: 1, duration: Some(duration), lineage: frame.lineage };
            let _ = self.apply(frame.holder, application);
        }
    }

    fn apply_own(&mut self, frame: &Frame<'_>, effect: EffectId) {
        let _ = self.apply_from(frame, effect, frame.holder, frame.source, &Passed::default(), 1);
    }
}
