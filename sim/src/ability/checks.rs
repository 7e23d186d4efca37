//! The checks before an ability starts or pays. They change nothing.

use smallvec::SmallVec;

use super::Start;
use crate::{
    Operation, Opposed, Refusal, World,
    attribute::Limits,
    effect::held_magnitude,
    expr::{Frame, Lineage, NoValue, Scope},
    id::*,
    limits,
    rules::{AbilityDef, Cooldown, Cost, NetPolicy, Role},
    state::{EntityState, GrantState, Heritage, Run, Targets},
};

/// Ten costs of 0.1 must fit into 1, though `f32` leaves a little less for the last.
const ROUNDING: f32 = 1e-4;

type Steps = SmallVec<[(AttributeId, Operation, f32); 4]>;

impl World {
    /// The run that a start would be, and whether it may.
    pub(super) fn judge_start(&self, state: &EntityState, start: &Start) -> (Run, Result<(), Refusal>) {
        let entity = state.id;
        let ability = start.ability;
        let lineage = start.lineage.unwrap_or_else(|| Lineage::of_count(entity, state.count(ability).starts));
        let grant = state.usable_grants(ability).find(|grant| start.grant.is_none_or(|wanted| wanted == grant.id));
        let mut run = Run {
            id: lineage.step(ability.index() as u64).identity.unless(|id| state.run(id).is_some()),
            ability,
            grant: grant.map(|grant| grant.id).unwrap_or_default(),
            key: lineage.key_of(Some(entity)),
            entered: self.now,
            memory: start.memory.clone(),
            ..Run::default()
        };
        let checked =
            grant.ok_or(Refusal::NotGranted).and_then(|grant| self.check_start(state, grant, start, &mut run));
        (run, checked)
    }

    /// Whether the ability is for this end to run.
    pub(super) fn runs_here(&self, state: &EntityState, ability: AbilityId) -> bool {
        match self.rules().def(ability).net {
            NetPolicy::Predicted => true,
            NetPolicy::ServerInitiated | NetPolicy::ServerOnly => !self.predicts(),
            NetPolicy::LocalOnly => self.predicts() || !state.owned,
        }
    }

    fn check_start(
        &self,
        state: &EntityState,
        grant: &GrantState,
        start: &Start,
        run: &mut Run,
    ) -> Result<(), Refusal> {
        let def = self.rules().def(run.ability);
        let here = self.runs_here(state, run.ability);
        if start.by_client && !def.clients_may_start || !here && !self.predicts() {
            return Err(Refusal::NotAllowed);
        }
        if state.running(run.ability) >= usize::from(def.max_runs.max(1)) && !def.retrigger {
            return Err(Refusal::AlreadyRunning);
        }
        // A check that surely fails is the answer, even after one that a client cannot make.
        let mut verdict = if here { Ok(()) } else { Err(Refusal::Unknown) };
        let mut pass = |checked| match checked {
            Err(Refusal::Unknown) => {
                verdict = checked;
                Ok(())
            }
            _ => checked,
        };
        let aimed = start.chosen.map_or(Ok(()), |target| self.choose(state, run, target, start.asking));
        let frame = Frame { asking: start.asking, ..Frame::of_run(self.rules(), state, run) };
        pass(self.check_cooldown(state, run.ability))?;
        pass(self.check_cost(state, &frame, def))?;
        pass(self.check_blocks(state, grant))?;
        pass(aimed)?;
        // A target that is still to be chosen is judged when it is.
        let linked = &self.rules().links().abilities[run.ability.index()];
        let target_comes_later = linked.waits_for_target && run.memory.targets == Targets::default();
        let requires = if target_comes_later { &linked.requires_of_holder } else { &def.requires };
        pass(Scope::new(self, &Frame { by_view: true, ..frame }).check(requires, Role::Holder))?;
        if state.runs.len() >= limits::RUNS { Err(Refusal::Limit) } else { verdict }
    }

    fn check_blocks(&self, state: &EntityState, grant: &GrantState) -> Result<(), Refusal> {
        let def = self.rules().def(grant.ability);
        // A run that this start would end does not stand in its way.
        let others = state.runs.iter().filter(|run| !(def.retrigger && run.ability == grant.ability));
        let mut blocks = others.map(|run| &self.rules().def(run.ability).blocks_abilities);
        if let Some(tag) = blocks.find_map(|blocked| self.rules().first_match(&def.tags, blocked)) {
            return Err(Refusal::Blocked(Some(tag)));
        }
        self.opposition(state.id, Opposed::Ability(grant.ability))?;
        grant.input.map_or(Ok(()), |input| self.opposition(state.id, Opposed::Input(input)))
    }

    pub(super) fn check_cooldown(&self, state: &EntityState, ability: AbilityId) -> Result<(), Refusal> {
        let (effect, tags) = match self.rules().def(ability).cooldown {
            None => return Ok(()),
            Some(Cooldown::Time { effect, .. }) => (effect, &[][..]),
            Some(Cooldown::Effect(effect)) => {
                self.check_callers(effect, &Heritage::default())?;
                (effect, &self.rules().linked(effect).grants_tags[..])
            }
        };
        match tags.iter().find(|&&tag| state.has_tag(self.rules(), tag)) {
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
        for &(attribute, ..) in steps.iter().filter(|step| !self.rules().def(step.0).meta) {
            let stored = state.attribute(attribute).copied().unwrap_or_default();
            let (base, current) = stored.base.known().zip(stored.current.known()).ok_or(Refusal::Unknown)?;
            // It is paid from the base. Where that stops at a minimum, a bonus would pay again and again.
            let floored = self.rules().def(attribute).min.is_some() && stored.shield.get() == 0.0;
            let have = if floored && base < current { base } else { current };
            let own = steps.iter().filter(|step| step.0 == attribute);
            let left = own.fold(have, |left, &(_, operation, magnitude)| operation.apply(left, magnitude));
            if left < have && left < Limits::of(self.rules(), state, attribute).min.unwrap_or(0.0) - ROUNDING {
                return Err(Refusal::CannotAfford(attribute));
            }
        }
        Ok(())
    }

    pub(super) fn cost(&self, frame: &Frame<'_>, def: &AbilityDef) -> Result<Steps, NoValue> {
        match &def.cost {
            None => Ok(Steps::new()),
            Some(Cost::Amounts(amounts)) => (amounts.iter())
                .map(|&(attribute, amount)| Ok((attribute, Operation::Add, -Scope::new(self, frame).finite(amount)?)))
                .collect(),
            Some(Cost::Effect(effect)) => {
                let spec = self.make_spec(frame, *effect, frame.source, frame.heritage());
                let frame =
                    Frame { asking: frame.asking, ..Frame::of_spec(frame.holder, Some(*effect), &spec, frame.lineage) };
                let steps = self.rules().def(*effect).modifiers.iter().map(|modifier| {
                    let magnitude = held_magnitude(self, &frame, modifier)?;
                    Ok(magnitude.map(|magnitude| (modifier.attribute, modifier.operation, magnitude)))
                });
                steps.filter_map(Result::transpose).collect()
            }
        }
    }
}
