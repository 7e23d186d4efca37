//! The start of an ability.

use crate::{
    AbilityChange, Cause, Refusal, Target,
    expr::{Frame, Lineage},
    id::*,
    rules::{Topic, WaitKind},
    state::{Memory, Run},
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
    /// Somebody only asks whether it could start.
    pub asking: bool,
}

impl Start {
    pub fn new(ability: AbilityId, lineage: Option<Lineage>) -> Self {
        Self {
            ability,
            grant: None,
            lineage,
            by_client: false,
            quiet: false,
            chosen: None,
            memory: Memory::default(),
            asking: false,
        }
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
        let (run, checked) = self.world.judge_start(state, &start);
        // A held input is refused on most ticks, and needs no cause for that.
        if start.quiet {
            checked?;
        }
        let cause = Frame::of_run(self.rules, state, &run).cause();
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
        if def.buffer.is_some() {
            self.each_grant(entity, |it| it.ability == ability && it.buffered.is_some(), |it| it.buffered = None);
        }
        self.world.mark_dirty(entity, &[Topic::Abilities]);
        self.report_ability(entity, Cause { identity: id, ..frame.cause() }, ability, AbilityChange::Activated);
        for &tag in def.grants_tags.iter() {
            self.add_tag(entity, tag, false, frame.cause());
        }
        if def.cancel_when.as_ref().is_some_and(|condition| self.scope(&frame).holds(condition) == Some(true)) {
            return self.end_run(entity, id, true);
        }
        let _ = self.cancel_runs(entity, |other| {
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
