//! Players' commands, held inputs and buffered presses.

use smallvec::SmallVec;

use super::Start;
use crate::{
    Command, Refusal,
    expr::{Frame, Lineage},
    id::*,
    rules::{NetPolicy, RulesInternal, Topic, WaitKind},
    state::{GrantState, Run},
    time::Span,
    world::Sim,
};

/// What became of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The ability that it named or started, or that refused it.
    pub ability: Option<AbilityId>,
    /// A press is refused only if it started nothing and reached no wait, though something is bound to its input
    /// that has no `repeat` or `buffer`. The input is held either way.
    pub result: Result<(), Refusal>,
}

impl Verdict {
    pub(super) const DONE: Self = Self { ability: None, result: Ok(()) };

    pub(super) fn refused(refusal: Refusal) -> Self {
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
            Command::Cancel(ability) if self.rules.def(ability).clients_may_end => {
                (Some(ability), self.cancel_ability(entity, ability))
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
        let mut to_buffer = None;
        for grant in self.bound(entity, |grant| grant.input == Some(input)) {
            let def = self.rules.def(grant.ability);
            if reached_a_wait && hearing.contains(&grant.ability) {
                continue;
            }
            let start = Start { grant: Some(grant.id), by_client: true, ..Start::new(grant.ability, Some(lineage)) };
            let result = match self.activate(entity, start) {
                Err(refusal) if refusal != Refusal::Unknown && (def.repeat || def.buffer.is_some()) => {
                    to_buffer = to_buffer.or(def.buffer.map(|time| (grant, time)));
                    continue;
                }
                result => result,
            };
            // Of several abilities on one input, the verdict is that of one that started, or else of one that may have.
            let rank = |result: Result<(), Refusal>| (result.is_err(), result != Err(Refusal::Unknown));
            if def.net != NetPolicy::LocalOnly && verdict.is_none_or(|best| rank(result) < rank(best.result)) {
                verdict = Some(Verdict { ability: Some(grant.ability), result });
            }
        }
        // A press that has done something, or may have, is used up.
        let is_unused = verdict.is_none_or(|it| it.result.is_err_and(|refusal| refusal != Refusal::Unknown));
        if let Some((grant, time)) = to_buffer.filter(|_| is_unused) {
            self.buffer(entity, grant, time);
            return Verdict::DONE;
        }
        verdict.unwrap_or(Verdict::DONE)
    }

    /// Keeps a press of the grant for a time, in place of any older press.
    fn buffer(&mut self, entity: EntityId, grant: GrantState, time: ExprId) {
        let Some(state) = self.world.store.state(entity) else { return };
        let run = Run { ability: grant.ability, grant: grant.id, entered: self.world.now, ..Run::default() };
        let Ok(seconds) = self.number(&Frame::of_run(self.rules, state, &run), time) else { return };
        let until = self.world.now + Span::from_seconds(seconds, self.rules.tick_rate());
        self.each_grant(entity, |other| other.buffered.is_some(), |other| other.buffered = None);
        self.each_grant(entity, |other| other.id == grant.id, |grant| grant.buffered = Some(until));
    }

    /// Tries the buffered press again, or drops it if its time is up.
    pub fn retry_buffered(&mut self, entity: EntityId) {
        let grants = self.world.store.state(entity).map_or(&[][..], |state| &state.grants);
        let Some((grant, until)) = grants.iter().find_map(|grant| Some((*grant, grant.buffered?))) else { return };
        let start = Start { grant: Some(grant.id), by_client: true, quiet: true, ..Start::new(grant.ability, None) };
        if until < self.world.now {
            self.each_grant(entity, |other| other.id == grant.id, |grant| grant.buffered = None);
        } else {
            let _ = self.activate(entity, start);
        }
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
            if (self.world.predicts() || self.world.runs_here(state, grant.ability))
                && bound.iter().all(|it| it.ability != grant.ability)
            {
                bound.push(*grant);
            }
        }
        bound
    }
}
