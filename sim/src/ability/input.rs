//! Players' commands, and held inputs.

use smallvec::SmallVec;

use super::Start;
use crate::{
    Command, Refusal, Target,
    expr::{Frame, Lineage},
    id::*,
    rules::{NetPolicy, Role, RulesInternal, Topic, WaitKind},
    space,
    state::{EntityState, GrantState, Run, Targets},
    world::Sim,
};

/// What became of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The ability that it named or started, or that refused it.
    pub ability: Option<AbilityId>,
    /// A press is refused only if it started nothing and reached no wait, though something is bound to its input
    /// that does not `repeat`. The input is held either way.
    pub result: Result<(), Refusal>,
}

impl Verdict {
    const DONE: Self = Self { ability: None, result: Ok(()) };

    fn refused(refusal: Refusal) -> Self {
        Self { ability: None, result: Err(refusal) }
    }
}

impl Sim<'_> {
    pub fn command(&mut self, entity: EntityId, key: Key, command: Command) -> Verdict {
        let data = self.rules.data();
        let lineage = Lineage::of_key(entity, key);
        let Some(inputs) = self.world.store.state(entity).map(|state| state.inputs) else {
            return Verdict::refused(Refusal::NoSuchEntity);
        };
        let start = |ability, chosen| Start { by_client: true, chosen, ..Start::new(ability, Some(lineage)) };
        let (ability, result) = match command {
            Command::Activate(ability) | Command::ActivateAt(ability, _) | Command::Cancel(ability)
                if ability.index() >= data.abilities.len() =>
            {
                (None, Err(Refusal::Invalid))
            }
            Command::Press(input) | Command::Release(input) if input.index() >= data.inputs.len() => {
                (None, Err(Refusal::Invalid))
            }
            Command::Activate(ability) => (Some(ability), self.activate(entity, start(ability, None))),
            Command::ActivateAt(ability, target) => {
                (Some(ability), self.activate(entity, start(ability, Some(target))))
            }
            Command::Cancel(ability)
                if self.rules.def(ability).clients_may_end && self.rules.def(ability).cancellable =>
            {
                self.cancel_runs(entity, |run| run.ability == ability);
                (Some(ability), Ok(()))
            }
            Command::Cancel(ability) => (Some(ability), Err(Refusal::NotAllowed)),
            Command::Press(input) => {
                self.set_inputs(entity, inputs | 1 << input.index());
                return self.press(entity, input, lineage);
            }
            Command::Release(input) => {
                self.set_inputs(entity, inputs & !(1 << input.index()));
                (None, Ok(()))
            }
            Command::ChooseTarget(target) => return self.answer(entity, target),
            Command::CancelTarget => {
                self.queue_waits(entity, None, || None, |wait| *wait == WaitKind::TargetCancelled);
                (None, Ok(()))
            }
        };
        Verdict { ability, result }
    }

    pub fn set_inputs(&mut self, entity: EntityId, inputs: u64) {
        if let Some(state) = self.world.store.state_mut(entity) {
            state.inputs = inputs;
            self.world.mark_dirty(entity, &[Topic::Abilities]);
        }
    }

    /// The waits on the input hear it first. An ability that was running then is not started again by the same press.
    fn press(&mut self, entity: EntityId, input: InputId, lineage: Lineage) -> Verdict {
        if !self.world.pressed.contains(&(entity, input)) {
            self.world.pressed.push((entity, input));
        }
        let is_press = |wait: &WaitKind| *wait == WaitKind::Pressed(input);
        let runs = self.world.store.state(entity).map_or(&[][..], |state| &state.runs);
        let hearing =
            runs.iter().filter(|run| run.suspended || run.armed(self.rules).any(|(wait, _)| is_press(&wait.kind)));
        let hearing: SmallVec<[AbilityId; 4]> = hearing.map(|run| run.ability).collect();
        let reached_a_wait = self.queue_waits(entity, None, || None, is_press);
        let mut verdict = reached_a_wait.then(|| Verdict { ability: hearing.first().copied(), ..Verdict::DONE });
        for grant in self.bound(entity, |grant| grant.input == Some(input)) {
            let def = self.rules.def(grant.ability);
            if reached_a_wait && hearing.contains(&grant.ability) {
                continue;
            }
            let start = Start { grant: Some(grant.id), by_client: true, ..Start::new(grant.ability, Some(lineage)) };
            let result = match self.activate(entity, start) {
                Err(refusal) if refusal != Refusal::Unknown && def.repeat => continue,
                result => result,
            };
            // Of several abilities on one input, the verdict is that of one that started, or else of one that may have.
            let rank = |result: Result<(), Refusal>| (result.is_err(), result != Err(Refusal::Unknown));
            if def.net != NetPolicy::LocalOnly && verdict.is_none_or(|best| rank(result) < rank(best.result)) {
                verdict = Some(Verdict { ability: Some(grant.ability), result });
            }
        }
        verdict.unwrap_or(Verdict::DONE)
    }

    /// Tries again what `repeat`s, for each input that was held before this tick.
    pub fn repeat_inputs(&mut self, entity: EntityId) {
        let Some(state) = self.world.store.state(entity).filter(|state| state.inputs != 0) else { return };
        let held = |input| state.holds_input(input) && !self.world.pressed.contains(&(entity, input));
        for grant in self.bound(entity, |grant| self.rules.def(grant.ability).repeat && grant.input.is_some_and(held)) {
            // A local ability must leave the replicated counts as they are, and the server never hears of it.
            let local = self.rules.def(grant.ability).net == NetPolicy::LocalOnly;
            let lineage = local.then(|| Lineage::of_call(self.world.tick.get()));
            let start =
                Start { grant: Some(grant.id), by_client: true, quiet: true, ..Start::new(grant.ability, lineage) };
            let _ = self.activate(entity, start);
        }
    }

    /// The grants that `chosen` picks, one for each ability. The server leaves out what runs only on the client.
    fn bound(&self, entity: EntityId, chosen: impl Fn(&GrantState) -> bool) -> SmallVec<[GrantState; 2]> {
        let mut bound = SmallVec::<[GrantState; 2]>::new();
        let Some(state) = self.world.store.state(entity) else { return bound };
        for grant in state.grants.iter().filter(|grant| !grant.leaving && chosen(grant)) {
            if (self.world.predicts() || self.runs_here(state, grant.ability))
                && bound.iter().all(|it| it.ability != grant.ability)
            {
                bound.push(*grant);
            }
        }
        bound
    }

    /// Gives the player's choice to each run that waits for one and can take it.
    fn answer(&mut self, entity: EntityId, target: Target) -> Verdict {
        let is_choice = |wait: &WaitKind| *wait == WaitKind::TargetConfirmed;
        let mut verdict = Verdict::refused(Refusal::BadTarget);
        for id in self.runs_where(entity, |run| run.suspended || run.wants_target(self.rules)) {
            let Some(state) = self.world.store.state(entity) else { break };
            let Some(mut run) = state.run(id).cloned() else { continue };
            let result = if run.suspended { Err(Refusal::Unknown) } else { self.choose_later(state, &mut run, target) };
            if verdict.result.is_err() {
                verdict = Verdict { ability: Some(run.ability), result };
            }
            run.suspended = result == Err(Refusal::Unknown);
            if let (Ok(()) | Err(Refusal::Unknown), Some(stored)) = (result, self.run_mut(entity, id)) {
                *stored = run;
                self.notify_run(entity, id, is_choice);
            }
        }
        verdict
    }

    /// A choice for a run that has begun. Of `requires`, only what judges the target is asked: the rest held at the
    /// start, and the run's own cost or tags may have changed it since.
    fn choose_later(&self, state: &EntityState, run: &mut Run, target: Target) -> Result<(), Refusal> {
        self.choose(state, run, target)?;
        let requires = &self.rules.links().abilities[run.ability.index()].requires_of_target;
        self.scope(&Frame::of_run(self.rules, state, run)).check(requires, Role::Holder)
    }

    /// Makes a choice the run's target, and checks its kind, range and line of sight. An entity is judged where
    /// the player saw it.
    pub(super) fn choose(&self, state: &EntityState, run: &mut Run, target: Target) -> Result<(), Refusal> {
        run.memory.targets = Targets::default();
        match target {
            Target::Entity(id) => run.memory.targets.entities.push(id),
            Target::Point(point) => {
                run.memory.targets.point = Some(space::checked(point).ok_or(Refusal::Invalid)?.into())
            }
        }
        let targeting = self.rules.def(run.ability).targeting.as_ref();
        if targeting.is_some_and(|targeting| targeting.entity != matches!(target, Target::Entity(_))) {
            return Err(Refusal::BadTarget);
        }
        let frame = Frame::of_run(self.rules, state, run);
        let range = targeting.and_then(|targeting| targeting.range).map(|range| self.scope(&frame).finite(range));
        let line_of_sight = targeting.is_none_or(|targeting| targeting.line_of_sight);
        self.world.check_target(state, target, range.transpose()?, line_of_sight)
    }
}
