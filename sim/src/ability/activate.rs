//! The checks before an ability starts, and its start.

use crate::{
    AbilityChange, Cause, Opposed, Refusal, Target,
    expr::{Frame, Lineage},
    id::*,
    limits,
    rules::{NetPolicy, Role, Topic, WaitKind},
    state::{EntityState, GrantState, Memory, Run, Targets},
    world::{Sim, work},
};

/// One attempt to start an ability.
pub(crate) struct Start {
    pub ability: AbilityId,
    /// With none, its oldest grant.
    pub grant: Option<Identity>,
    /// With none it has no key behind it, and takes its identity from the ability's count.
    pub lineage: Option<Lineage>,
    pub by_client: bool,
    /// A refusal is not reported.
    pub quiet: bool,
    /// A player's or a call's choice of target, which is checked.
    pub chosen: Option<Target>,
    pub memory: Memory,
}

impl Start {
    pub fn new(ability: AbilityId, lineage: Option<Lineage>) -> Self {
        Self { ability, grant: None, lineage, by_client: false, quiet: false, chosen: None, memory: Memory::default() }
    }
}

impl Sim<'_> {
    /// A refusal changes nothing.
    pub fn activate(&mut self, entity: EntityId, start: Start) -> Result<(), Refusal> {
        self.settle();
        // The checks cost as much whether or not they pass.
        self.world.count(1, work::REVIEW);
        let state = self.world.store.state(entity).ok_or(Refusal::NoSuchEntity)?;
        let ability = start.ability;
        let counted = start.lineage.is_none();
        let lineage = start.lineage.unwrap_or_else(|| Lineage::of_count(entity, state.count(ability).starts));
        let grant = state.grants.iter().find(|grant| {
            grant.ability == ability && !grant.leaving && start.grant.is_none_or(|wanted| wanted == grant.id)
        });
        let mut run = Run {
            id: lineage.step(ability.index() as u64).identity.unless(|id| state.run(id).is_some()),
            ability,
            grant: grant.map(|grant| grant.id).unwrap_or_default(),
            key: lineage.key_of(Some(entity)),
            entered: self.world.now,
            memory: start.memory.clone(),
            ..Run::default()
        };
        let cause = Frame::of_run(self.rules, state, &run).cause();
        let checked =
            grant.ok_or(Refusal::NotGranted).and_then(|grant| self.check_start(state, grant, &start, &mut run));
        let result = checked
            .and_then(|()| self.deeper(entity, cause, |sim| sim.start(entity, run, counted, start.chosen.is_some())));
        if let Err(refusal) = result
            && refusal != Refusal::Unknown
            && !start.quiet
        {
            self.report_ability(entity, cause, ability, AbilityChange::Refused(refusal));
        }
        result
    }

    /// Whether the ability is for this end to run.
    pub(super) fn runs_here(&self, state: &EntityState, ability: AbilityId) -> bool {
        match self.rules.def(ability).net {
            NetPolicy::Predicted => true,
            NetPolicy::ServerInitiated | NetPolicy::ServerOnly => !self.world.predicts(),
            NetPolicy::LocalOnly => self.world.predicts() || !state.owned,
        }
    }

    fn check_start(
        &self,
        state: &EntityState,
        grant: &GrantState,
        start: &Start,
        run: &mut Run,
    ) -> Result<(), Refusal> {
        let def = self.rules.def(run.ability);
        let here = self.runs_here(state, run.ability);
        if start.by_client && !def.clients_may_start || !here && !self.world.predicts() {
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
        let aimed = start.chosen.map_or(Ok(()), |target| self.choose(state, run, target));
        let frame = Frame::of_run(self.rules, state, run);
        pass(self.check_cooldown(state, run.ability))?;
        pass(self.check_cost(state, &frame, def))?;
        pass(self.check_blocks(state, grant))?;
        pass(aimed)?;
        // A target that is still to be chosen is judged when it is.
        let linked = &self.rules.links().abilities[run.ability.index()];
        let target_comes_later = linked.waits_for_target && run.memory.targets == Targets::default();
        let requires = if target_comes_later { &linked.requires_of_holder } else { &def.requires };
        pass(self.scope(&frame).check(requires, Role::Holder))?;
        if state.runs.len() >= limits::RUNS { Err(Refusal::Limit) } else { verdict }
    }

    fn check_blocks(&self, state: &EntityState, grant: &GrantState) -> Result<(), Refusal> {
        let def = self.rules.def(grant.ability);
        // A run that this start would end does not stand in its way.
        let others = state.runs.iter().filter(|run| !(def.retrigger && run.ability == grant.ability));
        let mut blocks = others.map(|run| &self.rules.def(run.ability).blocks_abilities);
        if let Some(tag) = blocks.find_map(|blocked| self.rules.first_match(&def.tags, blocked)) {
            return Err(Refusal::Blocked(Some(tag)));
        }
        self.world.opposition(state.id, Opposed::Ability(grant.ability))?;
        grant.input.map_or(Ok(()), |input| self.world.opposition(state.id, Opposed::Input(input)))
    }

    fn start(&mut self, entity: EntityId, run: Run, counted: bool, chosen: bool) {
        let rules = self.rules;
        let id = run.id;
        let ability = run.ability;
        let def = rules.def(ability);
        let Some(state) = self.world.store.state(entity) else { return };
        if state.running(ability) >= usize::from(def.max_runs.max(1))
            && let Some(oldest) = state.runs.iter().find(|other| other.ability == ability)
        {
            self.end_run(entity, oldest.id, false);
        }
        let Some(state) = self.world.store.state_mut(entity) else { return };
        // The end of the old run may have led anywhere.
        if state.running(ability) >= usize::from(def.max_runs.max(1))
            || !state.grants.iter().any(|it| it.id == run.grant)
        {
            return;
        }
        if counted {
            let count = state.count_mut(ability);
            count.starts = count.starts.wrapping_add(1);
        }
        let frame = Frame::of_run(rules, state, &run);
        state.runs.push(run);
        self.world.mark_dirty(entity, &[Topic::Abilities]);
        self.report_ability(entity, Cause { identity: id, ..frame.cause() }, ability, AbilityChange::Activated);
        for &tag in def.grants_tags.iter() {
            self.add_tag(entity, tag, false, frame.cause());
        }
        if def.cancel_when.as_ref().is_some_and(|condition| self.scope(&frame).holds(condition) == Some(true)) {
            return self.end_run(entity, id, true);
        }
        self.cancel_runs(entity, |other| {
            other.id != id && rules.first_match(&rules.def(other.ability).tags, &def.cancels_abilities).is_some()
        });
        if !def.manual_commit && self.run(entity, id).is_some() {
            self.pay(&frame, true, true);
        }
        if self.run(entity, id).is_some() {
            self.apply_held(&frame, &def.while_active, entity, |sim, effect| {
                sim.run_mut(entity, id).map(|run| run.held.push(effect)).is_some()
            });
        }
        self.enter(entity, id, 0);
        if chosen {
            self.notify_run(entity, id, |wait| *wait == WaitKind::TargetConfirmed);
        }
    }
}
